//! Entries that write to the log.

use crate::settings::LogLevel;
use crate::steps::prelude::*;

/// Writes a message to the log.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "WRITE_TO_LOG", name = "Write to log", name_zh = "写日志", family = Utility, icon = LuScrollText)]
pub struct WriteToLog {
    /// The message is written if the run logs at this level or a more verbose one.
    #[setting(xml = "loglevel", label = "Log level")]
    pub level: LogLevel,
    /// The prefix of the log line. If empty, the entry's name.
    #[setting(xml = "logsubject")]
    pub subject: Templated,
    /// The text to write.
    #[setting(xml = "logmessage", language = "text", variables)]
    pub message: Code,
}

/// Logs the message that Spoon shows in a message box. It does not wait for user input.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "MSGBOX_INFO", name = "Display msgbox info", name_zh = "显示消息对话框", family = Utility, icon = LuMessageSquare)]
pub struct MessageBox {
    /// The prefix of the log line.
    #[setting(xml = "titremessage")]
    pub title: Templated,
    /// The text to write.
    #[setting(xml = "bodymessage", language = "text", variables)]
    pub message: Code,
}

impl StepLogic for WriteToLog {}

impl StepLogic for MessageBox {}
