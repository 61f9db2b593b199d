use crate::entries::general::call::LogFile;
use crate::steps::prelude::*;

/// Runs a script, with the job's variables in its environment. It fails unless the exit status is 0.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "SHELL", name = "Shell", name_zh = "Shell", family = Scripting, icon = LuTerminal)]
pub struct Shell {
    /// Run the inline script instead of a file.
    #[setting(xml = "insertScript", label = "Insert script", new = true)]
    pub is_inline: bool,
    /// The inline script. It is run by `/bin/sh`, unless a `#!` line specifies another interpreter.
    #[setting(language = "text", variables, when = "is_inline")]
    pub script: Code,
    /// The script to run.
    #[setting(xml = "filename", when = "!is_inline", required)]
    pub file: FilePath,
    /// The working directory of the script.
    #[setting(xml = "work_directory")]
    pub working_directory: FilePath,
    /// Run once for each result row of the previous entry, and stop at the first failure.
    #[setting(xml = "exec_per_row", label = "Execute for every input row")]
    pub per_row: bool,
    /// Each value of the result rows is one argument of the script.
    #[setting(xml = "arg_from_previous", label = "Copy results to arguments")]
    pub rows_as_arguments: bool,
    /// The script's arguments, up to the first empty one.
    #[setting(xml = "argument", numbered = "", item_label = "Argument", when = "!rows_as_arguments")]
    pub arguments: Vec<Templated>,
    /// An additional log file for the script's output.
    pub log: LogFile,
}

impl StepLogic for Shell {}
