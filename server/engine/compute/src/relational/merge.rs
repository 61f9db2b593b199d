//! Merges sorted runs into one sorted stream.
//!
//! The key range is divided into windows of a few blocks each. A window takes a slice from every run and is independent
//! of other windows, so each is sorted by a separate task.

use std::collections::VecDeque;
use std::sync::Arc;

use samovar_core::batch::Batch;
use samovar_core::error::StepResult;
use samovar_core::memory::Reservation;
use samovar_core::parallel::{OrderedTaskSet, TaskContext};
use samovar_core::spill::{SpillFile, SpillLocation};

use super::KeyEncoder;
use super::order::sort_row_indexes;

pub(super) struct Block {
    last_key: Vec<u8>,
    rows: BlockStorage,
}

enum BlockStorage {
    InMemory(Batch),
    Spilled(Arc<SpillFile>, SpillLocation),
}

impl Block {
    pub fn new_in_memory(last_key: Vec<u8>, rows: &Batch) -> Self {
        Self { last_key, rows: BlockStorage::InMemory(rows.compact()) }
    }

    pub fn new_spilled(last_key: Vec<u8>, rows: &Batch, file: &Arc<SpillFile>) -> StepResult<Self> {
        Ok(Self { last_key, rows: BlockStorage::Spilled(file.clone(), file.write(rows)?) })
    }

    fn load(&self) -> StepResult<Batch> {
        match &self.rows {
            BlockStorage::InMemory(batch) => Ok(batch.clone()),
            BlockStorage::Spilled(file, location) => file.read(location),
        }
    }
}

pub(super) struct SortedRun {
    blocks: VecDeque<Block>,
    memory: Reservation,
}

impl SortedRun {
    pub fn new(blocks: Vec<Block>, memory: Reservation) -> Self {
        Self { blocks: blocks.into(), memory }
    }

    /// Returns the size of the largest block that a merge will load from disk.
    pub fn get_max_spilled_bytes(&self) -> usize {
        let sizes = self.blocks.iter().map(|block| match &block.rows {
            BlockStorage::InMemory(_) => 0,
            BlockStorage::Spilled(_, location) => location.byte_count(),
        });
        sizes.max().unwrap_or(0)
    }

    fn take_blocks(&mut self, block_count: usize, slices: &mut Vec<Batch>) -> StepResult {
        self.memory.shrink(self.memory.bytes() * block_count / self.blocks.len().max(1));
        self.blocks.drain(..block_count).try_for_each(|block| block.load().map(|rows| slices.push(rows)))
    }

    /// Moves the leading rows whose keys satisfy `is_in_window` to `slices`.
    fn take_window(
        &mut self,
        encoder: &KeyEncoder,
        is_in_window: impl Fn(&[u8]) -> bool,
        slices: &mut Vec<Batch>,
    ) -> StepResult {
        self.take_blocks(self.blocks.iter().take_while(|block| is_in_window(&block.last_key)).count(), slices)?;
        let Some(block) = self.blocks.front_mut() else { return Ok(()) };
        let rows = block.load()?;
        // With presorted input most runs have no rows in a window, so the binary search probes the first row first.
        let mut taken_count = 0;
        let mut end = rows.len() - 1;
        let mut middle = 0;
        while taken_count < end {
            (taken_count, end) = if is_in_window(&encoder.encode_row(&rows, middle)?) {
                (middle + 1, end)
            } else {
                (taken_count, middle)
            };
            middle = taken_count.midpoint(end);
        }
        if taken_count == 0 {
            block.rows = BlockStorage::InMemory(rows);
        } else {
            slices.push(rows.slice(0, taken_count));
            block.rows = BlockStorage::InMemory(rows.slice(taken_count, rows.len() - taken_count));
        }
        Ok(())
    }
}

/// The upper bound of a window, which is always the end of a block.
struct WindowBound {
    key: Vec<u8>,
    run_index: usize,
    remaining_block_count: usize,
}

/// The output of a [`Sorter`](super::Sorter).
pub struct RunMerger {
    runs: Vec<SortedRun>,
    bounds: VecDeque<WindowBound>,
    encoder: KeyEncoder,
    is_unique: bool,
    tasks: OrderedTaskSet<StepResult<Batch>>,
}

impl RunMerger {
    pub(super) fn new(runs: Vec<SortedRun>, encoder: KeyEncoder, is_unique: bool, cx: &TaskContext) -> Self {
        let mut block_ends = Vec::new();
        for (run_index, run) in runs.iter().enumerate() {
            block_ends.extend(
                run.blocks
                    .iter()
                    .zip((0..run.blocks.len()).rev())
                    .map(|(block, remaining_block_count)| (block, run_index, remaining_block_count)),
            );
        }
        block_ends.sort_by_key(|(block, ..)| &block.last_key);
        // More runs need a wider window, so that each slice is long enough to amortize its overhead.
        let are_runs_sequential =
            block_ends.len() >= 2 * runs.len() && block_ends.is_sorted_by_key(|(_, run_index, _)| *run_index);
        let blocks_per_window = if runs.len() == 1 || are_runs_sequential { 1 } else { (runs.len() / 8).max(3) };
        let bounds = block_ends.chunks(blocks_per_window).filter_map(<[_]>::last);
        let bounds = bounds
            .map(|&(block, run_index, remaining_block_count)| WindowBound {
                key: block.last_key.clone(),
                run_index,
                remaining_block_count,
            })
            .collect();
        Self { runs, bounds, encoder, is_unique, tasks: cx.create_task_set() }
    }

    /// Returns the next sorted batch, which is never empty.
    pub async fn next(&mut self) -> StepResult<Option<Batch>> {
        while self.tasks.has_capacity()
            && let Some(slices) = self.next_window()?
        {
            self.tasks.record_task_size(slices.iter().map(Batch::count_value_bytes).sum());
            let encoder = self.encoder.clone();
            let is_unique = self.is_unique;
            self.tasks.push(move || match slices.as_slice() {
                [single] => Ok(single.clone()),
                _ => {
                    let combined = Batch::concat(&slices);
                    Ok(combined.take(&sort_row_indexes(&encoder, &combined, is_unique)?.into()))
                }
            });
        }
        self.tasks.pop().await?.transpose()
    }

    fn next_window(&mut self) -> StepResult<Option<Vec<Batch>>> {
        let mut slices = Vec::new();
        while slices.is_empty() {
            let Some(bound) = self.bounds.pop_front() else { return Ok(None) };
            for (run_index, run) in self.runs.iter_mut().enumerate() {
                // For stability, equal keys of later runs go to a later window, unless duplicates are being removed.
                let includes_equal = run_index < bound.run_index || self.is_unique;
                let is_in_window = |key: &[u8]| key < bound.key.as_slice() || includes_equal && key == bound.key;
                if run_index == bound.run_index {
                    run.take_blocks(run.blocks.len().saturating_sub(bound.remaining_block_count), &mut slices)?;
                } else {
                    run.take_window(&self.encoder, is_in_window, &mut slices)?;
                }
            }
        }
        Ok(Some(slices))
    }
}
