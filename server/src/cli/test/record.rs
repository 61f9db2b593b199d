//! `samovar test --record`: writes each case's actual result as its expected one.

use std::process::ExitCode;

use anyhow::{Context, ensure};
use serde_json::Value as Json;

use super::Args;
use super::case::Case;
use crate::cli::table::escape_control_characters;
use crate::cli::{format_count, print_text};
use crate::service::recording::{RECORDING_VERSION, format_json};

/// The keys that users add to a step, which a new recording retains.
const STEP_ANNOTATIONS: [&str; 2] = ["any_order", "unchecked"];

pub fn record_cases(cases: &[Case], args: &Args) -> anyhow::Result<ExitCode> {
    let mut has_failure = false;
    for case in cases {
        let line = match record_case(case, args) {
            Ok(description) => format!("recorded {}: {description}", case.get_name()),
            Err(error) => {
                has_failure = true;
                format!("FAIL {}: {error:#}", case.get_name())
            }
        };
        print_text(&(escape_control_characters(&line) + "\n"))?;
    }
    Ok(ExitCode::from(u8::from(has_failure)))
}

/// Returns a description of the recording.
fn record_case(case: &Case, args: &Args) -> anyhow::Result<String> {
    let (mut recording, log) = case.run_in_sandbox(&args.run_options, &args.servers, RECORDING_VERSION)?;
    ensure!(recording["status"] != "unsupported", "nothing was recorded: {log}");
    let path = case.get_expected_path();
    let old_recording: Json =
        std::fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
    ensure!(
        recording["status"] == "ok" || old_recording["status"] != "ok",
        "the run failed, so the recording of a successful run is retained. To record the failure, delete it. {log}"
    );
    for (name, step) in recording.get_mut("steps").and_then(Json::as_object_mut).into_iter().flatten() {
        for key in STEP_ANNOTATIONS {
            if let Some(annotation) = old_recording["steps"][name].get(key) {
                step[key] = annotation.clone();
            }
        }
    }
    recording["version"] = RECORDING_VERSION.into();
    samovar_io::replace_file(&path, (format_json(&recording, 0) + "\n").as_bytes())
        .with_context(|| format!("cannot write {}", path.display()))?;

    let count_members = |object: &Json| object.as_object().map_or(0, |members| members.len());
    let table_count =
        recording["tables"].as_object().into_iter().flatten().map(|(_, tables)| count_members(tables)).sum();
    let file_count = format_count(count_members(&recording["files"]), "file");
    let outcome = if recording["status"] == "ok" { String::new() } else { format!(", and that the run fails: {log}") };
    Ok(format!("{file_count}, {}{outcome}", format_count(table_count, "table")))
}
