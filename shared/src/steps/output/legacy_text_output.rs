use super::text_file_output::TextFileOutput;
use crate::steps::prelude::*;

/// Text file output that can also send its lines to a command. Kettle has deprecated it.
#[derive(Clone, Debug, Step)]
#[step(id = "TextFileOutputLegacy", name = "Text file output (deprecated)", family = Output, icon = LuFileOutput)]
pub struct LegacyTextOutput {
    /// The file name is a command, which receives the lines on its standard input, without header or footer. Its
    /// arguments are separated by white space.
    #[setting(xml = "file/is_command", label = "Run this as a command instead")]
    pub runs_command: bool,
    pub output: TextFileOutput,
}

impl StepLogic for LegacyTextOutput {}
