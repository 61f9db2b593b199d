//! The read-only run behind a preview, and its timeout.

use std::time::{Duration, Instant};

use samovar_io::environment::{PREVIEW_TIMEOUT_VARIABLE, get_preview_timeout};
use samovar_runtime::{Preview, Run, RunRequest};
use samovar_shared::api::rows::Notice;
use samovar_shared::api::run::{RunCompletion, RunStatus};
use samovar_shared::error::{ErrorCode, Failure};

/// How often a waiting preview checks its timeouts.
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// Stops the run when dropped. The web UI aborts its request when a newer edit supersedes a preview.
pub struct PreviewRun {
    run: Run,
    step: String,
    start_time: Instant,
    timeout: Duration,
}

impl PreviewRun {
    pub fn start(mut request: RunRequest, preview: Preview) -> Self {
        let step = preview.step.clone();
        let timeout = get_preview_timeout(&request.variables);
        request.preview = Some(preview);
        Self { start_time: Instant::now(), run: Run::start(request), step, timeout }
    }

    pub fn run(&self) -> &Run {
        &self.run
    }

    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    pub fn count_output_rows(&self) -> u64 {
        self.run.get_samples(&self.step).map_or(0, |samples| samples.output.total_row_count)
    }

    /// Waits until the run ends. Stops it at the preview timeout, or once `partial_result_timeout` has passed and the
    /// step has output a row.
    ///
    /// The preview timeout is reported as a failure if there is no row, and otherwise as a notice.
    pub async fn wait(&self, partial_result_timeout: Duration) -> (RunCompletion, Option<Notice>) {
        let mut completion = loop {
            if let Ok(completion) = tokio::time::timeout(POLL_INTERVAL, self.run.wait()).await {
                break completion;
            }
            let elapsed = self.start_time.elapsed();
            if elapsed >= self.timeout || elapsed >= partial_result_timeout && self.count_output_rows() > 0 {
                self.run.stop();
            }
        };
        if completion.status != RunStatus::Stopped || self.start_time.elapsed() < self.timeout {
            return (completion, None);
        }
        let limit =
            format!("the limit of {} s for a preview, which {PREVIEW_TIMEOUT_VARIABLE} sets", self.timeout.as_secs());
        if self.count_output_rows() > 0 {
            return (
                completion,
                Some(Notice { step: None, message: format!("not all rows were read within {limit}") }),
            );
        }
        completion.failures.push(Failure::new(ErrorCode::ResourceLimit, format!("no row arrived within {limit}")));
        (completion, None)
    }
}

impl Drop for PreviewRun {
    fn drop(&mut self) {
        self.run.stop();
    }
}
