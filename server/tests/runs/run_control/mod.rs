//! Run-level behaviour: settings, signals, locks, counters, output paths and memory.

mod entry_counters;
mod input_types;
mod memory;
mod output_paths;
mod process;
mod settings;

use std::process::Command;

use crate::kettle::{Ktr, get_log};

/// Returns `command` as the arguments that follow the shell `script`, which ends in `exec` or a wrapper program.
fn wrap_in_shell(script: &str, command: &Command) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{script} \"$@\""), "sh"]).arg(command.get_program()).args(command.get_args());
    shell.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell
}

/// Returns the standard output and standard error of `command`, which must exit with 0.
#[track_caller]
fn assert_succeeds(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let log = String::from_utf8_lossy(&output.stdout).into_owned() + &get_log(&output);
    assert!(output.status.success(), "{:?}: {log}", output.status);
    log
}

/// Returns the settings of a Text file output. `file_settings` is added to its `<file>` element.
fn build_text_output(name: &str, file_settings: &str) -> String {
    format!("<format>UNIX</format><separator>,</separator><file>{file_settings}<name>{name}</name></file>")
}

/// Returns a transformation that writes the numbers from 1 to `row_count` with the step `write`.
fn build_writer(row_count: u64, kind: &str, settings: &str) -> Ktr {
    Ktr::new()
        .number_sequence("in", row_count, "<distribute>N</distribute>")
        .step("write", kind, settings)
        .hops(&["in", "write"])
}
