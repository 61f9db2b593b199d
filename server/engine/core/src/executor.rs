//! The worker threads of the engine.

use std::num::NonZero;
use std::sync::LazyLock;

use tokio::runtime::Runtime;

/// Returns the runtime shared by all runs. It is separate from the caller's, so busy steps never starve the caller.
pub fn get_runtime() -> &'static Runtime {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        // Tasks here run for about a millisecond, so I/O and timers are polled after fewer tasks than by default.
        builder.event_interval(8);
        builder
            .worker_threads(get_core_count())
            .thread_name("engine")
            .enable_all()
            .build()
            .expect("cannot start the engine's worker threads")
    });
    &RUNTIME
}

pub fn get_core_count() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));
    *CORES
}
