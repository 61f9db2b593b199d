//! Why a run was stopped, other than by a user's Stop. Entry point: [`StopCause::apply_to`].

use std::time::Duration;

use samovar_shared::api::run::{RunCompletion, RunStatus};
use samovar_shared::error::{ErrorCode, Failure};

#[derive(Clone, Copy)]
pub enum StopCause {
    Timeout(Duration),
    /// A termination signal to the command that executes the run.
    CommandSignal,
    /// A termination signal to a worker process, while its server continues.
    WorkerSignal,
    ServerShutdown,
}

impl StopCause {
    /// Makes this the first failure of `completion`, and returns that failure. Returns `None` if the run ended by itself.
    pub fn apply_to(self, completion: &mut RunCompletion) -> Option<&Failure> {
        if completion.status != RunStatus::Stopped {
            return None;
        }
        let build_failure = |message: &str| Failure::new_data_free(ErrorCode::Process, message);
        let (status, failure) = match self {
            Self::Timeout(timeout) => {
                let message = format!("the run exceeded its timeout of {} s", timeout.as_secs_f64());
                (RunStatus::Failed, Failure::new_data_free(ErrorCode::Timeout, message))
            }
            Self::CommandSignal => (RunStatus::Stopped, build_failure("the command received a termination signal")),
            Self::WorkerSignal => {
                (RunStatus::Failed, build_failure("the worker process received a termination signal"))
            }
            Self::ServerShutdown => (RunStatus::Stopped, build_failure("the server was shut down")),
        };
        completion.status = status;
        completion.failures.insert(0, failure);
        completion.failures.first()
    }
}
