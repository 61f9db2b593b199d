use crate::steps::prelude::*;

/// Waits until a file or directory exists.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "WAIT_FOR_FILE", name = "Wait for file", name_zh = "等待文件", family = FileManagement, icon = LuFileClock)]
pub struct WaitForFile {
    /// The file or directory.
    #[setting(xml = "filename", required)]
    pub file: FilePath,
    /// The timeout in seconds. 0 means no limit.
    #[setting(xml = "maximum_timeout", label = "Maximum timeout", new = "0", integer)]
    pub timeout: Templated,
    /// The polling interval in seconds. If less than 1, 60.
    #[setting(xml = "check_cycle_time", label = "Check cycle time", new = "60")]
    pub poll_interval: Templated,
    /// Succeed even if the timeout expires.
    #[setting(xml = "success_on_timeout", label = "Success on timeout")]
    pub succeeds_on_timeout: bool,
    /// Also wait until the file size is equal in two consecutive polls.
    #[setting(xml = "file_size_check", label = "File size check")]
    pub checks_size: bool,
    /// Add the file to the result files.
    #[setting(xml = "add_filename_result", label = "Add to result files")]
    pub add_to_result: bool,
}

impl StepLogic for WaitForFile {}
