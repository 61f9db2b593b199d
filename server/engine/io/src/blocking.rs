//! Keeps blocking calls from stalling the async runtime.

use tokio::runtime::{Handle, RuntimeFlavor};

/// Runs `operation` on this thread. If that is a worker, its other tasks first move to another thread.
///
/// The caller cannot be cancelled meanwhile, so a call that may block indefinitely, such as reading a pipe, belongs in
/// `ExecutionContext::run_blocking`.
pub fn run_blocking_in_place<T>(operation: impl FnOnce() -> T) -> T {
    if Handle::try_current().is_ok_and(|runtime| runtime.runtime_flavor() == RuntimeFlavor::MultiThread) {
        tokio::task::block_in_place(operation)
    } else {
        operation()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::time::Duration;

    use super::run_blocking_in_place;

    #[test]
    fn other_tasks_run_while_the_only_worker_blocks() {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).build().unwrap();
        let blocked_task = runtime.spawn(async {
            let (sender, receiver) = mpsc::channel();
            tokio::spawn(async move { sender.send(()) });
            run_blocking_in_place(|| receiver.recv_timeout(Duration::from_secs(30)))
        });
        assert_eq!(runtime.block_on(blocked_task).unwrap(), Ok(()));
    }
}
