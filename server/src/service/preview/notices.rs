//! Collects the notices that steps log during a preview, such as that SQL was skipped or keys are placeholders.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;
use samovar_runtime::RunRequest;
use samovar_shared::api::rows::Notice;
use samovar_shared::api::run::{LogLevel, LogLine};

/// Prevents a step that logs for each row from hiding the notices of other steps.
const MAX_NOTICES_PER_STEP: usize = 3;

/// Sets the log level and listener of `request`, and returns the list that the run fills.
pub fn collect_notices(request: &mut RunRequest) -> Arc<Mutex<Vec<Notice>>> {
    // These steps log the user's own text, at any level.
    let logging_steps = request.document.steps().iter().filter(|step| step.type_id == "WriteToLog");
    let ignored_steps: HashSet<String> = logging_steps.map(|step| step.name.clone()).collect();
    let shared_notices = Arc::new(Mutex::new(Vec::<Notice>::new()));
    let notices = shared_notices.clone();
    request.log_level = LogLevel::Minimal;
    request.log_listener = Some(Box::new(move |line: &LogLine| {
        if line.level != LogLevel::Minimal || line.step.as_ref().is_some_and(|step| ignored_steps.contains(step)) {
            return;
        }
        let mut notices = notices.lock();
        let iter_step_notices = || notices.iter().filter(|notice| notice.step == line.step);
        if iter_step_notices().count() < MAX_NOTICES_PER_STEP
            && iter_step_notices().all(|notice| notice.message != line.text)
        {
            notices.push(Notice { step: line.step.clone(), message: line.text.clone() });
        }
    }));
    shared_notices
}
