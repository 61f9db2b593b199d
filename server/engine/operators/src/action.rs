//! The action API: how to implement a job entry.
//!
//! An action is an `impl` [`Action`] for the struct that declares the entry's settings in `samovar_shared::entries`, and
//! an element of its directory's `ACTIONS`. This is the action of Abort job:
//!
//! ```ignore
//! use crate::entries::prelude::*;
//!
//! impl Action for AbortJob {
//!     const INHERITS_ERROR_COUNT: bool = true;
//!
//!     async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
//!         cx.stop_job();
//!         let message = cx.substitute(&self.message);
//!         fail!(Abort, "{}", if message.is_empty() { "the job was aborted" } else { &message })
//!     }
//! }
//! ```
//!
//! # What the runner owns
//!
//! The order of entries, their hops and parallel branches; the result's `success`; the log lines for the start and end of
//! an entry; pausing and stopping. It logs a failure, adds the entry name to it, and redacts secrets from it.
//!
//! # What an action may rely on
//!
//! - [`Action::run`] is called each time a hop reaches the entry, with the job's variables as they are at that time.
//! - [`EntryContext::result`] starts as the previous entry's result. What the action leaves there goes to the next entries.
//! - When the job stops, the action has 0.8 seconds to clean up before its future is dropped.
//!
//! # What an action must never do
//!
//! - Return `Err` for a condition that is merely false: that is `Ok(false)`, which counts no error.
//! - Block a worker thread, bypass [`ExecutionContext::io`], or drop the members of an error. See [`crate::operator`].
//!
//! # Index of [`EntryContext`]
//!
//! It dereferences to [`ExecutionContext`], which steps share.
//!
//! - **Resolve settings:** [`substitute`](ExecutionContext::substitute), [`variables`](ExecutionContext::variables),
//!   [`parse_integer_setting`](ExecutionContext::parse_integer_setting),
//!   [`resolve_charset`](ExecutionContext::resolve_charset), [`arguments`](ExecutionContext::arguments),
//!   [`get_element`](EntryContext::get_element), [`get_explicit_parameters`](EntryContext::get_explicit_parameters).
//! - **Pass data to later entries:** [`result`](EntryContext::result),
//!   [`add_result_file`](EntryContext::add_result_file), [`set_variable`](EntryContext::set_variable).
//! - **Inspect the job:** [`entry_number`](EntryContext::entry_number),
//!   [`list_entry_results`](EntryContext::list_entry_results), [`get_job_depth`](ExecutionContext::get_job_depth),
//!   [`format_log_lines`](ExecutionContext::format_log_lines).
//! - **Do work:** [`files`](ExecutionContext::files), [`io`](ExecutionContext::io), [`jvm`](ExecutionContext::jvm),
//!   [`run_blocking`](ExecutionContext::run_blocking), [`logger`](ExecutionContext::logger).
//! - **Wait or stop:** [`sleep`](ExecutionContext::sleep), [`stop_token`](ExecutionContext::stop_token),
//!   [`stop_job`](EntryContext::stop_job).
//! - **Call another file:** [`load_document`](ExecutionContext::load_document),
//!   [`build_inherited_variables`](ExecutionContext::build_inherited_variables),
//!   [`build_call`](ExecutionContext::build_call), [`start_call`](EntryContext::start_call),
//!   [`wait_for_result`](EntryContext::wait_for_result), and for a resumed run
//!   [`restore_completed_calls`](EntryContext::restore_completed_calls) and [`complete_call`](EntryContext::complete_call).

use futures_util::FutureExt;
use samovar_core::error::StepResult;
#[cfg(doc)]
use samovar_runtime::ExecutionContext;
use samovar_runtime::{ActionRegistration, EntryContext};
use samovar_shared::steps::DeclaredStep;

/// One execution of a job entry.
pub trait Action: DeclaredStep {
    /// Whether success and failure hops can start at the entry. If false, only unconditional hops are followed.
    const EVALUATES: bool = true;
    /// Whether the entry inherits the previous entry's error count, which is otherwise reset to 0.
    const INHERITS_ERROR_COUNT: bool = false;

    /// Returns whether the success hops are followed. A false condition returns `Ok(false)`; an `Err` is logged and
    /// also counts as an error.
    fn run(&self, cx: &mut EntryContext) -> impl Future<Output = StepResult<bool>> + Send;
}

pub(crate) const fn register<A: Action>() -> ActionRegistration {
    ActionRegistration {
        entry_type: A::TYPE,
        evaluates: A::EVALUATES,
        inherits_error_count: A::INHERITS_ERROR_COUNT,
        run: |entry, cx| async move { A::from_element(entry).run(cx).await }.boxed(),
    }
}
