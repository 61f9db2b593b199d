//! Snapshots: the rows of one step, retained after a preview or sampled from a run. They hold typed, untruncated
//! values, and more rows than the web UI shows, so queries, downloads and pins use them instead of the displayed text.
//!
//! Entry point: [`SnapshotStore::publish`]. Invariant: a snapshot never changes, so a row index stays valid.

pub mod export;
pub mod query;
pub mod sources;

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use samovar_runtime::{Run, Sample};
use samovar_shared::api::rows::{SnapshotId, StepRows, StreamRole};
use samovar_shared::api::run::StepState;

use super::breakpoint::Hit;
use super::rows::{RowTable, build_step_rows, list_output_samples};
use super::{ServiceError, ServiceResult};

const MAX_SNAPSHOTS: usize = 64;
/// Each keystroke in a live preview adds a snapshot, which must not evict those of other steps.
const MAX_SNAPSHOTS_PER_STEP: usize = 4;
const MAX_BYTES: usize = 128 << 20;

pub struct Snapshot {
    pub run: Run,
    pub step: String,
    pub inputs: Vec<RowTable>,
    pub outputs: Vec<RowTable>,
    /// The step had processed the end of its input.
    pub is_finished: bool,
    /// If it is set, the only table holds the rows up to the one that met the condition.
    pub hit: Option<Hit>,
}

impl Snapshot {
    pub fn from_samples(run: &Run, step: &str) -> Self {
        // Read before the samples, which are final once the step has finished.
        let is_finished =
            run.get_progress().iter().any(|progress| progress.name == step && progress.state == StepState::Finished);
        let build_table = |(role, sample): (StreamRole, Sample)| RowTable::from_sample(run, role, sample);
        // Read before the inputs, so that those include the source of each output row.
        let outputs = list_output_samples(run, step).into_iter().map(build_table).collect();
        let inputs = run.get_samples(step).unwrap_or_default().inputs.into_iter();
        let inputs = inputs.map(|(sender, sample)| build_table((StreamRole::From(sender), sample))).collect();
        Self { run: run.clone(), step: step.to_owned(), inputs, outputs, is_finished, hit: None }
    }

    pub fn from_hit(run: &Run, hit: Hit) -> Self {
        Self {
            run: run.clone(),
            step: hit.summary.step.clone(),
            inputs: Vec::new(),
            outputs: vec![RowTable::new(run, StreamRole::Output, hit.batches.clone())],
            is_finished: false,
            hit: Some(hit),
        }
    }

    pub fn get_table(&self, role: &StreamRole) -> ServiceResult<&RowTable> {
        let table = self.inputs.iter().chain(&self.outputs).find(|table| table.role == *role);
        table.ok_or_else(|| ServiceError::invalid_input(format!("{:?} has no stream {role:?}", self.step)))
    }

    fn estimate_bytes(&self) -> usize {
        self.inputs
            .iter()
            .chain(&self.outputs)
            .flat_map(|table| &table.batches)
            .map(|batch| batch.estimate_bytes())
            .sum()
    }
}

#[derive(Default)]
pub struct SnapshotStore {
    /// Ordered from newest to oldest.
    entries: Mutex<VecDeque<(SnapshotId, Arc<Snapshot>)>>,
}

impl SnapshotStore {
    /// Retains `snapshot` as `snapshot_id`, and returns its first rows for the web UI.
    pub fn publish(&self, snapshot_id: SnapshotId, snapshot: Snapshot) -> StepRows {
        let rows = StepRows {
            snapshot_id,
            breakpoint_hit: snapshot.hit.as_ref().map(|hit| hit.summary.clone()),
            ..build_step_rows(&snapshot.step, &snapshot.inputs, &snapshot.outputs)
        };
        let snapshot = Arc::new(snapshot);
        let mut entries = self.entries.lock();
        let mut same_step_count = 1;
        let mut total_bytes = snapshot.estimate_bytes();
        entries.retain(|(_, other)| {
            if other.step == snapshot.step && other.run.path() == snapshot.run.path() {
                same_step_count += 1;
                if same_step_count > MAX_SNAPSHOTS_PER_STEP {
                    return false;
                }
            }
            total_bytes += other.estimate_bytes();
            total_bytes <= MAX_BYTES
        });
        entries.push_front((snapshot_id, snapshot));
        entries.truncate(MAX_SNAPSHOTS);
        rows
    }

    pub fn get_snapshot(&self, id: SnapshotId) -> ServiceResult<Arc<Snapshot>> {
        let entries = self.entries.lock();
        let snapshot = entries.iter().find(|(entry_id, _)| *entry_id == id).map(|(_, snapshot)| snapshot.clone());
        snapshot.ok_or_else(create_missing_snapshot_error)
    }
}

pub fn create_missing_snapshot_error() -> ServiceError {
    ServiceError::conflict("These rows are no longer in memory. Preview the step again.")
}
