use crate::steps::prelude::*;

/// Writes the values of each row to the log, and forwards the row.
#[derive(Clone, Debug, Step)]
#[step(id = "WriteToLog", name = "Write to log", name_zh = "写日志", family = Utility, icon = LuScrollText)]
pub struct WriteToLog {
    /// Rows are logged if the run logs at this level or a more verbose one.
    #[setting(xml = "loglevel", label = "Log level", absent = "log_level_basic")]
    pub level: Level,
    /// Text to write above each row's values.
    #[setting(xml = "logmessage", language = "text", variables)]
    pub message: Code,
    /// Write each field's name before its value.
    #[setting(xml = "displayHeader", label = "Print field names", new = true)]
    pub print_names: bool,
    /// Log only the first rows.
    #[setting(xml = "limitRows")]
    pub limit_rows: bool,
    /// The number of rows to log. The first is always logged.
    #[setting(xml = "limitRowsNumber", label = "Rows to log", absent = 5, new = 0, when = "limit_rows")]
    pub limit: i32,
    /// The fields to write. If none are listed, all are.
    #[setting(xml = "fields/field", item = "name", item_label = "Field")]
    pub fields: Vec<InputField>,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
#[choice(exact)]
pub enum Level {
    #[choice(code = "log_level_nothing")]
    Nothing,
    #[choice(code = "log_level_error")]
    Error,
    #[choice(code = "log_level_minimal")]
    Minimal,
    #[choice(code = "log_level_basic")]
    Basic,
    #[choice(code = "log_level_detailed")]
    Detailed,
    #[choice(code = "log_level_debug")]
    Debug,
    #[choice(code = "log_level_rowlevel", unknown)]
    RowLevel,
}

impl StepLogic for WriteToLog {}
