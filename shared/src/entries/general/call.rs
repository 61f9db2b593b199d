use crate::settings::LogLevel;
use crate::steps::prelude::*;

/// The settings shared by the Transformation and Job entries.
#[derive(Clone, Debug, Settings)]
pub struct CallSettings {
    /// Run once for each result row of the previous entry, and stop at the first failure.
    #[setting(xml = "exec_per_row", label = "Execute for every input row")]
    pub per_row: bool,
    /// Values for the called file's parameters.
    #[setting(section = "Parameters", xml = "parameters/parameter")]
    pub parameters: Vec<PassedParameter>,
    /// Set the called file's other parameters from this job's values instead of their defaults.
    #[setting(xml = "parameters/pass_all_parameters", label = "Pass all parameters", absent = true)]
    pub pass_all: bool,
    /// For a job: copy this job's parameter values to the called job. Fields set parameters regardless of this option.
    #[setting(xml = "params_from_previous", label = "Copy results to parameters")]
    pub copy_parameters: bool,
    /// The values of the input row are the run's command-line arguments.
    #[setting(xml = "arg_from_previous", label = "Copy results to arguments")]
    pub row_as_arguments: bool,
    /// The run's command-line arguments, up to the first empty one. If there are none, it inherits this job's
    /// arguments.
    #[setting(xml = "argument", numbered = "", item_label = "Argument")]
    pub arguments: Vec<Templated>,

    /// An additional log file for the called file.
    pub log: LogFile,

    /// The Carte server that Kettle would send the run to.
    #[setting(xml = "slave_server_name", label = "Remote server", hidden, unsupported)]
    pub remote_server: Templated,
}

#[derive(Clone, Debug, Settings)]
pub struct LogFile {
    /// Also write this entry's log to a file.
    #[setting(section = "Log file", xml = "set_logfile", label = "Write a log file")]
    pub logs_to_file: bool,
    /// The file, without its extension.
    #[setting(xml = "logfile", label = "File", when = "logs_to_file", required)]
    pub log_file: FilePath,
    /// The file extension, without the dot.
    #[setting(xml = "logext", label = "Extension", when = "logs_to_file")]
    pub log_extension: Templated,
    /// Add `_yyyyMMdd` to the name.
    #[setting(when = "logs_to_file")]
    pub add_date: bool,
    /// Add `_HHmmss` to the name.
    #[setting(when = "logs_to_file")]
    pub add_time: bool,
    /// Append to the file instead of overwriting it.
    #[setting(xml = "set_append_logfile", label = "Append", when = "logs_to_file")]
    pub append_log: bool,
    /// Create the parent directory if it does not exist.
    #[setting(xml = "create_parent_folder", label = "Create parent folder", when = "logs_to_file")]
    pub create_parent_directory: bool,
    /// The log level of the log file.
    #[setting(xml = "loglevel", when = "logs_to_file")]
    pub log_level: LogLevel,
}

#[derive(Clone, Debug, Settings)]
pub struct PassedParameter {
    /// The name of the parameter.
    pub name: String,
    /// The field of the input row that supplies the value, when executing for every input row.
    #[setting(xml = "stream_name")]
    pub field: String,
    /// The value. If it expands to an empty string, the parameter's default applies.
    pub value: Templated,
}
