use crate::steps::prelude::*;

/// Aborts the run when the number of input rows exceeds a threshold.
#[derive(Clone, Debug, Step)]
#[step(id = "Abort", name = "Abort", name_zh = "中止", family = Flow, icon = LuOctagonX)]
pub struct Abort {
    /// Whether the run fails, stops as a success, or stops reading and finishes the rows already read.
    #[setting(xml = "abort_option", new = "ABORT_WITH_ERROR")]
    pub abort_mode: Option<AbortMode>,
    /// The legacy flag for whether the run fails.
    #[setting(absent = true, when = "!abort_mode", hidden)]
    pub abort_with_error: bool,
    /// The number of rows to forward before aborting. With 0, the first row aborts the run.
    #[setting(xml = "row_threshold", new = "0", integer)]
    pub threshold: Templated,
    /// The message to log on abort.
    pub message: Templated,
    /// Also log the rows that pass.
    #[setting(new = true)]
    pub always_log_rows: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum AbortMode {
    #[choice(code = "ABORT_WITH_ERROR", label = "Abort and log as an error")]
    Fail,
    #[choice(code = "ABORT", label = "Abort the running transformation")]
    Stop,
    #[choice(code = "SAFE_STOP", label = "Stop input processing")]
    StopSources,
}

impl Abort {
    pub fn get_abort_mode(&self) -> AbortMode {
        self.abort_mode.unwrap_or(if self.abort_with_error { AbortMode::Fail } else { AbortMode::Stop })
    }
}

impl StepLogic for Abort {
    fn list_normalized_settings(&self) -> Vec<(&'static str, String)> {
        vec![("abort_option", self.get_abort_mode().code().into()), ("abort_with_error", String::new())]
    }
}
