//! Resuming a job, and starting it at an entry.

mod command_line;
mod random_jobs;

/// The settings of a Job entry that runs `file` for each row, with the field `n` as its parameter `ROW`.
fn build_per_row_call(file: &str) -> String {
    format!(
        "<filename>{file}</filename><exec_per_row>Y</exec_per_row><parameters><parameter><name>ROW</name>\
         <stream_name>n</stream_name></parameter></parameters>"
    )
}

fn declare_parameters(names: &[&str]) -> String {
    let parameters: String = names.iter().map(|name| format!("<parameter><name>{name}</name></parameter>")).collect();
    format!("<parameters>{parameters}</parameters>")
}

fn build_log_message(message: &str) -> String {
    format!("<loglevel>Basic</loglevel><logmessage>{message}</logmessage>")
}

/// The settings of a Simple evaluation that succeeds unless the variable `name` equals `value`.
fn build_inequality(name: &str, value: &str) -> String {
    format!(
        "<valuetype>variable</valuetype><variablename>${{{name}}}</variablename><fieldtype>string</fieldtype>\
         <comparevalue>{value}</comparevalue><successcondition>different</successcondition>"
    )
}
