//! Caches the input rows of previewed steps, so that editing a step does not rerun its upstream steps.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};

use parking_lot::Mutex;
use samovar_core::batch::Batch;
use samovar_runtime::{Run, RunRequest, Sample, Samples};
use samovar_shared::api::rows::{Notice, PreviewRequest};
use samovar_shared::api::run::StepState;
use samovar_shared::preview::digests::StepDigests;

use crate::service::pins::FilePins;
use crate::service::run_context::resolve_variables;

const MAX_CACHE_BYTES: usize = 64 << 20;
const MAX_CACHE_ENTRIES: usize = 64;

#[derive(Clone)]
pub struct CachedInput {
    pub batches_by_upstream_step: Vec<(String, Vec<Batch>)>,
    pub is_truncated: bool,
    /// The notices of the steps that produced the rows.
    pub notices: Vec<Notice>,
    /// When the rows were read, in milliseconds since the Unix epoch.
    pub read_time: i64,
}

/// Ordered from newest to oldest.
#[derive(Default)]
pub struct PreviewInputCache(Mutex<VecDeque<(u64, CachedInput)>>);

impl PreviewInputCache {
    pub fn get(&self, key: u64) -> Option<CachedInput> {
        self.0.lock().iter().find(|(entry_key, _)| *entry_key == key).map(|(_, input)| input.clone())
    }

    pub fn insert(&self, key: u64, input: CachedInput) {
        let mut entries = self.0.lock();
        entries.push_front((key, input));
        entries.truncate(MAX_CACHE_ENTRIES);
        let mut total_bytes = 0;
        entries.retain(|(_, input)| {
            total_bytes += input
                .batches_by_upstream_step
                .iter()
                .flat_map(|(_, batches)| batches)
                .map(Batch::estimate_bytes)
                .sum::<usize>();
            total_bytes <= MAX_CACHE_BYTES
        });
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }
}

/// Returns a hash of everything that determines the previewed step's input rows.
pub fn compute_cache_key(request: &RunRequest, preview_request: &PreviewRequest, pins: &FilePins) -> Option<u64> {
    let step_index = request.document.find_step_index(&preview_request.step)?;
    let input_digest = StepDigests::from_step(&request.document, step_index).get_input_digest(step_index);
    let variables = resolve_variables(request);
    let mut variables: Vec<_> = variables.iter().map(|(name, value, _)| (name, value)).collect();
    variables.sort_unstable();
    let mut hasher = DefaultHasher::new();
    (input_digest, preview_request.source_row_limit, &request.path, variables, request.variables.project())
        .hash(&mut hasher);
    pins.pins.iter().for_each(|pin| (&pin.step, pin.pin_time).hash(&mut hasher));
    Some(hasher.finish())
}

/// Returns the input rows of `step`, if all were sampled and no upstream step had more rows to send.
pub fn collect_complete_inputs(run: &Run, samples: Samples, step: &str) -> Option<Vec<(String, Vec<Batch>)>> {
    let progress = run.get_progress();
    let get_complete_input = |(name, sample): (String, Sample)| {
        let upstream_step = progress.iter().find(|upstream_step| upstream_step.name == name)?;
        let (_, sent_count) = upstream_step.sent_row_counts.iter().find(|(target, _)| target == step)?;
        let is_finished = upstream_step.state == StepState::Finished || run.is_truncated();
        // An entry without rows could not provide the step's input schema.
        (is_finished && *sent_count > 0 && *sent_count == sample.get_retained_row_count() as u64)
            .then_some((name, sample.batches))
    };
    samples.inputs.into_iter().map(get_complete_input).collect::<Option<Vec<_>>>().filter(|inputs| !inputs.is_empty())
}
