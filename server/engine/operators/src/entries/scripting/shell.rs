use samovar_io::process::{OutputStream, Program};
use samovar_shared::entries::scripting::shell::Shell;

use crate::entries::arguments::{build_command_line, format_row};
use crate::entries::file_action::resolve_url;
use crate::entries::general::call::create_logger;
use crate::entries::prelude::*;

impl Action for Shell {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        let log = create_logger(&self.log, cx)?;
        let configured_arguments = build_command_line(&self.arguments, cx);
        let invocations: Vec<Vec<String>> = match (self.per_row, self.rows_as_arguments) {
            (true, true) => cx.result.iter_rows().map(|row| format_row(&row, cx)).collect(),
            (true, false) => vec![configured_arguments; cx.result.row_count()],
            (false, true) => vec![cx.result.iter_rows().flat_map(|row| format_row(&row, cx)).collect()],
            (false, false) => vec![configured_arguments],
        };
        if invocations.is_empty() {
            return Ok(cx.result.success);
        }
        let program = build_program(self, cx)?;
        let log_line = |stream: OutputStream, line: &str| {
            match stream {
                OutputStream::Stdout => log.info(format!("(stdout) {line}")),
                OutputStream::Stderr => log.write(LogLevel::Error, &format!("(stderr) {line}")),
            }
            Ok(())
        };
        for arguments in invocations {
            cx.result.exit_status =
                cx.io().processes().run_program(&program, &arguments, cx.stop_token(), &log_line).await?;
            if cx.result.exit_status != 0 {
                fail!(Process, "the script ended with status {}", cx.result.exit_status);
            }
        }
        Ok(true)
    }
}

fn build_program(shell: &Shell, cx: &ExecutionContext) -> StepResult<Program> {
    let mut program = if shell.is_inline {
        Program::from_script_text(&cx.substitute(&shell.script))?
    } else {
        Program::from_script_file(&resolve_url(cx, &shell.file)?, cx.files())?
    };
    if !cx.substitute(&shell.working_directory).trim().is_empty() {
        program.working_directory = Some(resolve_url(cx, &shell.working_directory)?.into_local_path()?);
    }
    let ignored_names = cx.variables().get("SHELL_STEP_ENVIRONMENT_VARIABLES_TO_IGNORE").unwrap_or_default();
    for (name, value, _) in cx.variables().iter() {
        let is_valid_env_entry = !name.contains(['=', '\0']) && !value.contains('\0');
        if is_valid_env_entry && ignored_names.split(',').all(|ignored_name| ignored_name != name) {
            program.environment.push((name.to_owned(), value.to_owned()));
        }
    }
    Ok(program)
}
