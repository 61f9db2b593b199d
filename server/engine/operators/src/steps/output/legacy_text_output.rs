use samovar_core::cleanup::Resource;
use samovar_io::process::Program;
use samovar_shared::settings::{FilePath, Templated};
use samovar_shared::steps::output::legacy_text_output::LegacyTextOutput;
use samovar_shared::steps::output::text_file_output::TextFileOutput;

use crate::common::connect::pass_rows_through;
use crate::prelude::*;

impl Operator for LegacyTextOutput {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        if !self.runs_command {
            self.output.run(cx).await
        } else if cx.io().allows_writes() {
            write_to_command(&self.output, cx).await
        } else {
            pass_rows_through(cx).await
        }
    }
}

/// Collects the lines in a temporary file, so that the command never receives the partial output of a failed run.
async fn write_to_command(step: &TextFileOutput, cx: &mut StepContext) -> StepResult {
    let command = cx.substitute(&step.filename);
    if command.trim().is_empty() {
        fail!(InvalidSetting, "the command is empty");
    }
    let directory = tempfile::tempdir()?;
    let _tracked_directory = Resource::TempDirectory(directory.path().to_owned()).track();
    let path = directory.path().join("lines");
    let file_output = TextFileOutput {
        filename: FilePath(FileUrl::from_local_path(&path).format_url()),
        extension: Templated::default(),
        split_every: Templated::default(),
        header: false,
        footer: false,
        append: false,
        compression: None,
        zipped: false,
        add_to_result: false,
        to_standard_output: false,
        name_in_field: false,
        add_date: false,
        add_time: false,
        has_date_format: false,
        add_copy_number: false,
        add_partition: false,
        ..step.clone()
    };
    file_output.run(cx).await?;
    if !FileUrl::from_local_path(&path).exists() {
        return Ok(());
    }
    let shell: &[&str] = if cfg!(windows) { &["cmd.exe", "/C"] } else { &[] };
    let words: Vec<String> = shell.iter().copied().chain(command.split_whitespace()).map(str::to_owned).collect();
    let mut program = Program::new(&words[0]);
    program.standard_input = Some(path);
    let logger = cx.logger();
    let log_line = |_, line: &str| {
        logger.info(line);
        Ok(())
    };
    match cx.io().processes().run_program(&program, &words[1..], cx.stop_token(), &log_line).await? {
        0 => {}
        status => logger.notice(format!("{} exited with status {status}", words[0])),
    }
    Ok(())
}
