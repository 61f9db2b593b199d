use super::called::PassedVariables;
use crate::names::is_same_name;
use crate::steps::input::rows_from_result::ExpectedField;
use crate::steps::prelude::*;

/// The settings shared by the Transformation executor and the Job executor.
#[derive(Clone, Debug, Settings)]
pub struct Execution {
    /// The number of rows per execution; 0 means all. Leave it empty to group by a field or by time.
    #[setting(section = "Row grouping", label = "Rows per execution", new = "1", integer)]
    pub group_size: Templated,
    /// Start a run each time that this field changes.
    #[setting(variables)]
    pub group_field: InputField,
    /// Start an execution after collecting rows for this many milliseconds.
    #[setting(integer)]
    pub group_time: Templated,
    #[setting(section = "Parameters", xml = "parameters")]
    pub variables: PassedVariables,

    /// The step that receives each run's result rows.
    #[setting(
        section = "Result rows",
        xml = "result_rows_target_step",
        label = "Send to",
        hop = "result rows",
        lenient
    )]
    pub rows_target: TargetStep,
    /// The fields of the result rows.
    #[setting(xml = "result_rows_field", label = "Fields", when = "rows_target")]
    pub row_fields: Vec<ExpectedField>,
    /// The step that receives a row for each of a run's result files.
    #[setting(
        section = "Result files",
        xml = "result_files_target_step",
        label = "Send to",
        hop = "result files",
        lenient
    )]
    pub files_target: TargetStep,
    /// The output field for the file's URL.
    #[setting(xml = "result_files_file_name_field", label = "Field", new = "FileName", when = "files_target")]
    pub file_field: NewField,

    /// The step that receives one row of results per execution. A failed execution is reported only there, and does not
    /// fail this run.
    #[setting(
        section = "Execution results",
        xml = "execution_result_target_step",
        label = "Send to",
        hop = "report",
        lenient
    )]
    pub report_target: TargetStep,
    /// The output field for the execution time in milliseconds.
    #[setting(xml = "execution_time_field", new = "ExecutionTime", when = "report_target")]
    pub time: NewField,
    /// The output field that indicates whether the execution succeeded.
    #[setting(xml = "execution_result_field", new = "ExecutionResult", when = "report_target")]
    pub result: NewField,
    /// The output field for the number of errors.
    #[setting(xml = "execution_errors_field", new = "ExecutionNrErrors", when = "report_target")]
    pub errors: NewField,
    /// The output field for the number of rows read.
    #[setting(xml = "execution_lines_read_field", new = "ExecutionLinesRead", when = "report_target")]
    pub lines_read: NewField,
    /// The output field for the number of rows written.
    #[setting(xml = "execution_lines_written_field", new = "ExecutionLinesWritten", when = "report_target")]
    pub lines_written: NewField,
    /// The output field for the number of input rows.
    #[setting(xml = "execution_lines_input_field", new = "ExecutionLinesInput", when = "report_target")]
    pub lines_input: NewField,
    /// The output field for the number of output rows.
    #[setting(xml = "execution_lines_output_field", new = "ExecutionLinesOutput", when = "report_target")]
    pub lines_output: NewField,
    /// The output field for the number of rejected rows.
    #[setting(xml = "execution_lines_rejected_field", new = "ExecutionLinesRejected", when = "report_target")]
    pub lines_rejected: NewField,
    /// The output field for the number of updated rows.
    #[setting(xml = "execution_lines_updated_field", new = "ExecutionLinesUpdated", when = "report_target")]
    pub lines_updated: NewField,
    /// The output field for the number of deleted rows.
    #[setting(xml = "execution_lines_deleted_field", new = "ExecutionLinesDeleted", when = "report_target")]
    pub lines_deleted: NewField,
    /// The output field for the number of files retrieved.
    #[setting(xml = "execution_files_retrieved_field", new = "ExecutionFilesRetrieved", when = "report_target")]
    pub files_retrieved: NewField,
    /// The output field for the exit status of the last shell command.
    #[setting(xml = "execution_exit_status_field", new = "ExecutionExitStatus", when = "report_target")]
    pub exit_status: NewField,
    /// The output field for the log text.
    #[setting(xml = "execution_log_text_field", new = "ExecutionLogText", when = "report_target")]
    pub log_text: NewField,
    /// The output field for the log channel ID.
    #[setting(xml = "execution_log_channelid_field", new = "ExecutionLogChannelId", when = "report_target")]
    pub log_channel_id: NewField,
}

impl Execution {
    /// Returns all possible execution result fields. Fields without a name are omitted from the output.
    pub fn build_report_fields(&self) -> [Field; 14] {
        let build_integer_field = |name: &NewField, length| Field::new(name, ValueType::Integer).with_size(length, 0);
        [
            build_integer_field(&self.time, 15),
            Field::new(&self.result, ValueType::Boolean),
            build_integer_field(&self.errors, 9),
            build_integer_field(&self.lines_read, 9),
            build_integer_field(&self.lines_written, 9),
            build_integer_field(&self.lines_input, 9),
            build_integer_field(&self.lines_output, 9),
            build_integer_field(&self.lines_rejected, 9),
            build_integer_field(&self.lines_updated, 9),
            build_integer_field(&self.lines_deleted, 9),
            build_integer_field(&self.files_retrieved, 9),
            build_integer_field(&self.exit_status, 3),
            Field::new(&self.log_text, ValueType::String),
            Field::new(&self.log_channel_id, ValueType::String).with_size(50, 0),
        ]
    }

    /// Returns the fields of the rows sent to `target`, if it is one of the target steps. `file_field` is the field for
    /// result files.
    pub fn build_target_fields(&self, target: &str, file_field: Field) -> Option<Fields> {
        let is_target = |target_step: &TargetStep| !target_step.is_empty() && is_same_name(target_step, target);
        if is_target(&self.report_target) {
            Some(self.build_report_fields().into_iter().filter(|field| !field.name.is_empty()).collect())
        } else if is_target(&self.files_target) {
            Some([file_field].into_iter().collect())
        } else {
            is_target(&self.rows_target).then(|| self.row_fields.iter().map(ExpectedField::build_field).collect())
        }
    }
}
