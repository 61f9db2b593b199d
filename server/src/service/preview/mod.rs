//! Previews: runs one step and its upstream steps in read-only mode.

mod input_cache;
mod notices;
pub mod revision;
mod run;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use input_cache::CachedInput;
pub use input_cache::PreviewInputCache;
pub use run::PreviewRun;
use samovar_runtime::DEFAULT_BATCH_ROWS;
use samovar_shared::api::rows::{Preview, PreviewRequest, SnapshotId};
use samovar_shared::api::run::RunStatus;

use super::breakpoint::Breakpoint;
use super::run_context::build_workspace_request;
use super::snapshots::Snapshot;
use super::worker::WorkerState;
use super::{ServiceResult, run_blocking};

/// A preview with a source limit ends once its step has output this many rows. It is above the largest limit that the
/// web UI offers, so that such a preview usually runs to completion and its input can be cached.
pub const MAX_OUTPUT_ROWS: usize = 20_000;
const MAX_INPUT_ROWS: usize = 100_000;
/// How long a limited preview continues before it is stopped with the rows that it has, as after a Delay or a slow
/// service.
const PARTIAL_RESULT_TIMEOUT: Duration = Duration::from_secs(2);

/// Previews a step of the document `bytes`, and retains its rows as `snapshot_id`. Dropping the future stops the preview.
pub async fn run_preview(
    state: Arc<WorkerState>,
    mut options: PreviewRequest,
    bytes: Bytes,
    snapshot_id: SnapshotId,
) -> ServiceResult<Preview> {
    let task_state = state.clone();
    let context = options.context.clone();
    let (mut request, pins) = run_blocking(move || {
        let pins = task_state.load_pins(&context.path)?;
        Ok((build_workspace_request(&task_state.workspace, context, &bytes)?, pins))
    })
    .await?;
    let breakpoint =
        options.breakpoint.as_ref().map(|options| Breakpoint::attach(&mut request, options)).transpose()?;
    if breakpoint.is_some() {
        options.source_row_limit = None;
    }
    if options.should_refresh {
        state.input_cache.clear();
    }
    let cache_key = input_cache::compute_cache_key(&request, &options, &pins);
    let cached_input = cache_key.and_then(|cache_key| state.input_cache.get(cache_key));
    let cached_batches = cached_input.as_ref().map(|input| input.batches_by_upstream_step.clone()).unwrap_or_default();
    let should_run_to_end = options.source_row_limit.is_none();
    let preview = samovar_runtime::Preview {
        step: options.step.clone(),
        max_source_rows: options.source_row_limit,
        runs_to_end: should_run_to_end,
        allows_java: options.allows_java,
        cached_inputs: cached_batches,
        pinned_outputs: pins.outputs.clone(),
    };
    request.batch_rows =
        options.source_row_limit.map_or(DEFAULT_BATCH_ROWS, |rows| (rows as usize).clamp(1, DEFAULT_BATCH_ROWS));
    request.max_sample_rows = MAX_OUTPUT_ROWS;
    request.max_input_sample_rows = MAX_INPUT_ROWS;
    let logged_notices = notices::collect_notices(&mut request);

    let read_time = jiff::Timestamp::now().as_millisecond();
    let preview_run = PreviewRun::start(request, preview);
    let stop_at_hit = async {
        if let Some(breakpoint) = &breakpoint {
            _ = breakpoint.hit.subscribe().wait_for(Option::is_some).await;
            preview_run.run().stop();
        }
        std::future::pending::<Infallible>().await
    };
    let (completion, timeout_notice) = tokio::select! {
        result = preview_run.wait(if should_run_to_end { Duration::MAX } else { PARTIAL_RESULT_TIMEOUT }) => result,
        never = stop_at_hit => match never {},
    };
    let run = preview_run.run();
    let samples = run.get_samples(&options.step).unwrap_or_default();
    let mut notices = cached_input.as_ref().map(|input| input.notices.clone()).unwrap_or_default();
    notices.append(&mut logged_notices.lock());
    notices.extend(timeout_notice);
    let is_sample_full = samples.output.total_row_count >= MAX_OUTPUT_ROWS as u64;
    let has_ended_early = !should_run_to_end && is_sample_full || completion.status == RunStatus::Stopped;
    let is_truncated = run.is_truncated() || cached_input.as_ref().is_some_and(|input| input.is_truncated);
    if let Some(cache_key) =
        cache_key.filter(|_| cached_input.is_none() && completion.status == RunStatus::Ok && !has_ended_early)
        && let Some(batches_by_upstream_step) = input_cache::collect_complete_inputs(run, samples, &options.step)
    {
        let notices = notices.iter().filter(|notice| notice.step.as_ref() != Some(&options.step)).cloned().collect();
        state.input_cache.insert(cache_key, CachedInput { batches_by_upstream_step, is_truncated, notices, read_time });
    }
    let needs_java_consent = run.needs_java_consent();
    notices.extend(pins.list_outdated_notices(run.document(), &options.step));
    let snapshot = match breakpoint.and_then(|breakpoint| breakpoint.get_hit()) {
        Some(hit) => Snapshot::from_hit(run, hit),
        None => Snapshot::from_samples(run, &options.step),
    };
    let rows = run_blocking(move || Ok(state.snapshots.publish(snapshot_id, snapshot)));
    let cached_input_time = cached_input.map(|input| input.read_time);
    Ok(Preview {
        rows: rows.await?,
        failures: completion.failures,
        notices,
        is_truncated,
        is_output_truncated: has_ended_early,
        cache_time: cached_input_time,
        needs_java_consent,
    })
}
