//! Step tests: cases that preview one step of a workspace file on pinned rows. Entry point: [`save_test`].
//!
//! Invariant: a step test executes no step that uses a connection, a URL or another Kettle file.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use bytes::Bytes;
use samovar_api::snapshots::SaveTestRequest;
use samovar_runtime::{PinnedOutput, Preview, RunRequest};
use samovar_shared::api::run::{RunCompletion, RunStatus};
use samovar_shared::document::Document;
use samovar_shared::graph::StepGraph;
use samovar_shared::preview::digests::StepDigests;
use samovar_shared::preview::pins::partition_previewed_steps;
use samovar_shared::secrets::Secrets;
use samovar_shared::variables::{Origin, list_variable_names};
use serde_json::json;

use super::pins::FilePins;
use super::pins::format::{Pin, format_pins};
use super::preview::{MAX_OUTPUT_ROWS, PreviewRun};
use super::recording::{EXPECTED_FILE, RECORDING_VERSION, Recording, SETTINGS_FILE, format_json};
use super::run_context::resolve_variables;
use super::snapshots::Snapshot;
use super::worker::WorkerState;
use super::{ServiceError, ServiceResult, run_blocking};

pub const PINS_FILE: &str = "pins.json";

/// Returns the preview that tests `step` of `document` on `pinned_outputs`.
pub fn build_test_preview(
    document: &Document,
    step: &str,
    pinned_outputs: Vec<PinnedOutput>,
) -> anyhow::Result<Preview> {
    let step_index = document.find_step_index(step).with_context(|| format!("no step is named {step:?}"))?;
    let is_pinned = |index: usize| pinned_outputs.iter().any(|output| output.step == document.steps()[index].name);
    let (executed_steps, _) = partition_previewed_steps(document, step_index, is_pinned);
    if let Some(index) = list_remote_steps(document).into_iter().find(|index| executed_steps.contains(index)) {
        bail!(
            "{:?} uses a connection, a URL or another Kettle file, and has no pinned rows in this test. Save a test of \
             a step before or after it",
            document.steps()[index].name
        );
    }
    Ok(Preview { step: step.to_owned(), runs_to_end: true, pinned_outputs, ..Preview::default() })
}

fn list_remote_steps(document: &Document) -> Vec<usize> {
    StepDigests::from_document(document).iter_remote_steps().map(|(index, _)| index).collect()
}

/// Writes a case that tests a step of the document `bytes`. Sources and remote steps without a pin are read now.
pub async fn save_test(state: Arc<WorkerState>, options: SaveTestRequest, bytes: Bytes) -> ServiceResult<()> {
    let workspace = &state.workspace;
    let directory = options.directory.trim().trim_end_matches('/').to_owned();
    if workspace.resolve_within_root(&directory)?.exists() {
        return Err(ServiceError::conflict(format!("{directory} already exists. Choose another directory.")));
    }
    if !workspace.read(&options.context.path).is_ok_and(|saved_bytes| saved_bytes == bytes) {
        return Err(ServiceError::conflict("Save the file first, because the test runs the file on disk."));
    }
    let files = build_case(&state, &options, &directory, &bytes).await.map_err(ServiceError::invalid_input)?;
    run_blocking(move || {
        let add_file = |(name, text): &(&str, String)| {
            state.workspace.add_if_absent(&format!("{directory}/{name}"), text.as_bytes())
        };
        files.iter().try_for_each(add_file)
    })
    .await
}

/// Returns the name and text of each file of the case.
async fn build_case(
    state: &Arc<WorkerState>,
    options: &SaveTestRequest,
    directory: &str,
    bytes: &Bytes,
) -> anyhow::Result<[(&'static str, String); 3]> {
    let build_request = || state.build_request(options.context.clone(), bytes.clone());
    let request = build_request().await?;
    let document = request.document.clone();
    let step = &options.step;
    let step_index = document.find_step_index(step).with_context(|| format!("no step is named {step:?}"))?;
    let stored_pins = state.load_pins(&options.context.path)?;
    let (executed_steps, input_steps) = {
        let (graph, remote_steps) = (StepGraph::from_document(&document), list_remote_steps(&document));
        partition_previewed_steps(&document, step_index, |index| {
            let is_external = remote_steps.contains(&index) || graph.get_incoming_edges(index).is_empty();
            index != step_index && (is_external || stored_pins.find_pin(&document.steps()[index].name).is_some())
        })
    };
    let mut pins = Vec::new();
    for index in input_steps {
        let name = &document.steps()[index].name;
        if let Some(pin) = stored_pins.find_pin(name) {
            pins.push(pin.clone());
            continue;
        }
        let preview = Preview {
            step: name.clone(),
            max_source_rows: options.source_row_limit,
            pinned_outputs: stored_pins.outputs.clone(),
            ..Preview::default()
        };
        let (preview_run, _) = run_to_completion(build_request().await?, preview, options).await?;
        pins.push(Pin::from_snapshot(&Snapshot::from_samples(preview_run.run(), name))?);
    }
    let FilePins { pins, outputs } = FilePins::new(pins)?;
    let settings = build_settings(&request, options, directory, &executed_steps);
    let preview = Preview { runs_to_end: false, ..build_test_preview(&document, step, outputs)? };
    let (preview_run, completion) = run_to_completion(request, preview, options).await?;
    let run = preview_run.run();
    let mut recording = serde_json::to_value(Recording::from_preview(run, &completion, step))?;
    recording["version"] = RECORDING_VERSION.into();
    let recording = format_json(&recording, 0) + "\n";
    ensure!(run.mask_project_secrets(recording.clone()) == recording, "the rows of {step:?} contain a secret");
    // The recording is last, because it marks the directory as a case.
    Ok([(SETTINGS_FILE, settings), (PINS_FILE, format_pins(&pins)?), (EXPECTED_FILE, recording)])
}

/// Fails unless `preview` succeeds with all of its rows sampled.
async fn run_to_completion(
    mut request: RunRequest,
    preview: Preview,
    options: &SaveTestRequest,
) -> anyhow::Result<(PreviewRun, RunCompletion)> {
    request.max_sample_rows = MAX_OUTPUT_ROWS + 1;
    let step = preview.step.clone();
    let preview_run = PreviewRun::start(request, Preview { allows_java: options.allows_java, ..preview });
    let (completion, _) = preview_run.wait(Duration::MAX).await;
    let cause = completion.failures.first().map_or("it reached the timeout", |failure| &failure.message);
    ensure!(completion.status == RunStatus::Ok, "the preview of {step:?} failed: {cause}");
    let is_complete = Snapshot::from_samples(preview_run.run(), &step).outputs.iter().all(|table| table.is_complete());
    ensure!(
        is_complete && preview_run.count_output_rows() <= MAX_OUTPUT_ROWS as u64,
        "{step:?} outputs more than {MAX_OUTPUT_ROWS} rows, the limit for a test. Pin fewer rows"
    );
    Ok((preview_run, completion))
}

/// Returns the case's settings, with the values that `executed_steps` use, except secrets.
fn build_settings(
    request: &RunRequest,
    options: &SaveTestRequest,
    directory: &str,
    executed_steps: &[usize],
) -> String {
    let document = &request.document;
    let list_names = |index: &usize| list_variable_names(&document.steps()[*index].element.to_xml());
    let used_names: Vec<String> = executed_steps.iter().flat_map(list_names).collect();
    let secrets = Secrets::from_documents(&[document]);
    let variables = resolve_variables(request);
    let mut parameters = BTreeMap::new();
    let mut values = BTreeMap::new();
    for (name, value, origin) in variables.iter() {
        let is_used = used_names.iter().any(|used_name| used_name == name);
        if secrets.is_secret(name) || secrets.redact_value(name, value) != value {
            continue;
        }
        match origin {
            Origin::Supplied if is_used => _ = parameters.insert(name, value),
            Origin::Properties | Origin::Project if is_used || name.starts_with("KETTLE_") => {
                values.insert(name, value);
            }
            _ => {}
        }
    }
    let settings = json!({
        "file": "../".repeat(Path::new(directory).components().count()) + &options.context.path,
        "step": options.step,
        "params": parameters,
        "variables": values,
        "timezone": jiff::tz::TimeZone::system().iana_name(),
    });
    format_json(&settings, 0) + "\n"
}
