use parking_lot::Mutex;
use samovar_core::error::StepError;
use samovar_io::limits::MAX_LINE_BYTES;
use samovar_io::process::{OutputStream, Program};
use samovar_runtime::ExecutionContext;
use samovar_shared::steps::utility::exec_process::ExecProcess;

use crate::prelude::*;

impl Operator for ExecProcess {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        cx.io().require_writes("run programs")?;
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let mut columns = vec![find_column_index(&input, &self.command_field)?];
        if self.arguments_in_fields {
            columns.extend(find_column_indexes(&input, &self.arguments)?);
        }
        let formats = cx.build_text_formats(&input);
        let fields = cx.build_output_fields(self, &input);
        let enabled_outputs =
            [&self.output_field, &self.error_field, &self.status_field].map(|name| !cx.substitute(name).is_empty());
        while let Some(batch) = cx.next().await? {
            // One row at a time, so that no program starts after the row that fails the step.
            for row in batch.chunks(1) {
                let format_column =
                    |column: &usize| formats[*column].format(&row.column(*column).get(0)).unwrap_or_default();
                let mut command_line: Vec<String> = columns.iter().map(format_column).collect();
                if !self.arguments_in_fields {
                    command_line = command_line[0].split_ascii_whitespace().map(str::to_owned).collect();
                }
                let mut rejects = Rejects::default();
                let mut output = BatchBuilder::new(fields.clone());
                let added_values = match run_command(self, &command_line, cx).await {
                    Ok(added_values) => added_values,
                    Err(StepError::Stopped) => return Err(StepError::Stopped),
                    Err(error) => {
                        let cause = Failure::from(error).with_code(ErrorCode::Process);
                        rejects.add(0, RowError::new("ExecProcess001", cause).with_fields(&self.output_field));
                        Default::default()
                    }
                };
                let added_values = added_values.iter().zip(enabled_outputs).filter(|(_, is_enabled)| *is_enabled);
                output.push(row.iter_row(0).chain(added_values.map(|(value, _)| value.as_borrowed())))?;
                cx.emit_processed(ProcessedBatch::new(row, output.finish(), rejects)).await?;
            }
        }
        Ok(())
    }
}

/// Runs `command_line` and returns its standard output, standard error and exit status.
async fn run_command(
    step: &ExecProcess,
    command_line: &[String],
    cx: &ExecutionContext,
) -> StepResult<[Value<'static>; 3]> {
    let Some((program, arguments)) = command_line.split_first().filter(|(program, _)| !program.is_empty()) else {
        fail!(InvalidValue, "the field {:?} contains no command", step.command_field);
    };
    let delimiter = cx.substitute(&step.line_delimiter);
    let texts = Mutex::new([String::new(), String::new()]);
    let append_line = |stream: OutputStream, line: &str| {
        let text = &mut texts.lock()[stream as usize];
        if !text.is_empty() {
            text.push_str(&delimiter);
        }
        text.push_str(line);
        if text.len() >= MAX_LINE_BYTES {
            fail!(ResourceLimit, "{program} wrote more than the limit of {} MB", MAX_LINE_BYTES >> 20);
        }
        Ok(())
    };
    let mut command = Program::new(program);
    command.fallback_charset = cx.resolve_charset("")?;
    let exit_result = cx.io().processes().run_program(&command, arguments, cx.stop_token(), &append_line).await;
    let [output, error_output] = texts.into_inner();
    let to_value = |string: String| Value::String(string.into());
    match exit_result {
        Ok(status) if status != 0 && step.must_succeed => {
            fail!(
                Process,
                "{program} ended with status {status}: {}",
                if error_output.is_empty() { output } else { error_output }
            )
        }
        Ok(status) => Ok([to_value(output), to_value(error_output), Value::Integer(status.into())]),
        // Kettle reports a program that cannot start as exit status 1.
        Err(StepError::Failed(error)) if !step.must_succeed && output.is_empty() && error_output.is_empty() => {
            Ok([Value::Null, to_value(error.message), Value::Integer(1)])
        }
        Err(error) => Err(error),
    }
}
