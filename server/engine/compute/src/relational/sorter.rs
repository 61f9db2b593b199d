//! A stable, parallel external sort.
//!
//! Rows are sorted into runs as they arrive. A run is stored as small blocks, in memory while the pool allows and
//! otherwise on disk, and [`RunMerger`] merges the runs.

use std::collections::VecDeque;
use std::mem::take;
use std::sync::Arc;

use samovar_core::batch::Batch;
use samovar_core::error::StepResult;
use samovar_core::memory::Reservation;
use samovar_core::parallel::{OrderedTaskSet, TaskContext};
use samovar_core::spill::SpillFile;

use super::KeyEncoder;
use super::merge::{Block, RunMerger, SortedRun};
use super::order::sort_row_indexes;

/// A run that fits in the CPU cache sorts quickly.
const RUN_BYTES: usize = 16 << 20;
/// A merge holds one block of each run.
const BLOCK_BYTES: usize = 256 << 10;
/// Every slice of a column has a fixed cost, so wide rows get larger blocks.
const COLUMN_BYTES: usize = 8 << 10;
/// Smaller batches are concatenated even if sorted. Otherwise a chain of joins would fragment them further at each
/// step.
const LARGE_BATCH_ROWS: usize = 1024;
/// The memory that a merge may use for its blocks, regardless of the memory limit.
const MIN_MERGE_BYTES: usize = 32 << 20;
/// Sorting a run takes about this many times its size.
const WORKING_COPIES: usize = 3;

pub struct Sorter {
    run_builder: RunBuilder,
    context: TaskContext,
    pending: Vec<Batch>,
    pending_bytes: usize,
    pending_memory: Reservation,
    in_memory_bytes: usize,
    last_row: Option<Batch>,
    tasks: OrderedTaskSet<StepResult<(SortedRun, bool)>>,
    runs: Vec<SortedRun>,
    is_input_sorted: bool,
}

impl Sorter {
    pub fn new(encoder: KeyEncoder, cx: &TaskContext) -> Self {
        Self {
            run_builder: RunBuilder { encoder, is_unique: false, max_rows: cx.batch_rows, file: Arc::default() },
            context: cx.clone(),
            pending: Vec::new(),
            pending_bytes: 0,
            pending_memory: cx.memory_pool.reserve(),
            in_memory_bytes: 0,
            last_row: None,
            tasks: cx.create_task_set(),
            runs: Vec::new(),
            is_input_sorted: true,
        }
    }

    /// If `is_unique`, keeps only the first row of each key.
    pub fn with_unique(mut self, is_unique: bool) -> Self {
        self.run_builder.is_unique = is_unique;
        self
    }

    pub async fn add(&mut self, batch: &Batch) -> StepResult {
        if batch.is_empty() {
            return Ok(());
        }
        let bytes = batch.estimate_bytes();
        self.pending.push(batch.compact());
        self.pending_bytes += bytes;
        // While the pool is exhausted, runs are shorter, but not so short that merging them is slow.
        let limit = self.context.memory_pool.limit();
        let max_run_bytes = if self.pending_memory.try_grow(bytes) { RUN_BYTES.min(limit / 16) } else { limit / 256 };
        if self.pending_bytes >= max_run_bytes {
            self.start_run().await?;
        }
        Ok(())
    }

    async fn start_run(&mut self) -> StepResult {
        let batches = take(&mut self.pending);
        let bytes = take(&mut self.pending_bytes);
        let Some(last) = batches.last() else { return Ok(()) };
        let previous_row = self.last_row.replace(last.slice(last.len() - 1, 1));
        self.pending_memory.clear();

        // Half of the pool is left for other steps: the second input of a join is usually being sorted too.
        let mut run_reservation = self.context.memory_pool.reserve();
        let is_in_memory =
            self.in_memory_bytes + bytes <= self.context.memory_pool.limit() / 2 && run_reservation.try_grow(bytes);
        self.in_memory_bytes += run_reservation.bytes();
        let mut working_reservation = self.context.memory_pool.reserve();
        while !(self.tasks.has_capacity() && working_reservation.try_grow(WORKING_COPIES * bytes))
            && self.collect_run().await?
        {}

        let run_builder = self.run_builder.clone();
        self.tasks.push(move || {
            let (blocks, is_sorted) = run_builder.sort(batches, previous_row, is_in_memory)?;
            drop(working_reservation);
            Ok((SortedRun::new(blocks, run_reservation), is_sorted))
        });
        Ok(())
    }

    async fn collect_run(&mut self) -> StepResult<bool> {
        let Some((run, is_sorted)) = self.tasks.pop().await?.transpose()? else { return Ok(false) };
        self.runs.push(run);
        self.is_input_sorted &= is_sorted;
        Ok(true)
    }

    /// Ends the input. Returns whether it was already sorted.
    pub async fn finish_input(&mut self) -> StepResult<bool> {
        self.start_run().await?;
        while self.collect_run().await? {}
        Ok(self.is_input_sorted)
    }

    pub async fn finish(mut self) -> StepResult<RunMerger> {
        self.finish_input().await?;
        // A block has at least one row, so long rows make it larger than planned.
        let spilled_bytes =
            self.runs.iter().map(SortedRun::get_max_spilled_bytes).sum::<usize>() / self.runs.len().max(1);
        let block_bytes = self.last_row.as_ref().map_or(BLOCK_BYTES, get_block_bytes).max(spilled_bytes);
        let min_runs = (MIN_MERGE_BYTES / block_bytes).clamp(2, 16);
        let max_runs = (self.context.memory_pool.limit() / 4 / block_bytes).clamp(min_runs, 512);
        let mut runs = VecDeque::from(take(&mut self.runs));
        while runs.len() > max_runs {
            // Merges only adjacent runs, to keep the sort stable, and only as many as necessary.
            self.run_builder.file = Arc::default();
            let mut merged = VecDeque::new();
            while runs.len() > 1 && merged.len() + runs.len() > max_runs {
                let run_count = (merged.len() + runs.len() - max_runs + 1).min(max_runs).min(runs.len());
                let mut merger = self.create_merger(runs.drain(..run_count).collect());
                let mut blocks = Vec::new();
                while let Some(batch) = merger.next().await? {
                    for rows in batch.chunks(self.run_builder.get_rows_per_block(&batch)) {
                        blocks.push(self.run_builder.build_block(&rows, false)?);
                    }
                }
                merged.push_back(SortedRun::new(blocks, self.context.memory_pool.reserve()));
            }
            merged.append(&mut runs);
            runs = merged;
        }
        Ok(self.create_merger(runs.into()))
    }

    fn create_merger(&self, runs: Vec<SortedRun>) -> RunMerger {
        RunMerger::new(runs, self.run_builder.encoder.clone(), self.run_builder.is_unique, &self.context)
    }
}

fn get_block_bytes(batch: &Batch) -> usize {
    BLOCK_BYTES.max(COLUMN_BYTES * batch.columns().len())
}

#[derive(Clone)]
struct RunBuilder {
    encoder: KeyEncoder,
    is_unique: bool,
    max_rows: usize,
    file: Arc<SpillFile>,
}

impl RunBuilder {
    /// Sorts `batches` into blocks. Also returns whether they were already sorted, continuing from `previous_row`.
    fn sort(
        &self,
        batches: Vec<Batch>,
        previous_row: Option<Batch>,
        is_in_memory: bool,
    ) -> StepResult<(Vec<Block>, bool)> {
        let previous_key = previous_row.map(|row| self.encoder.encode_row(&row, 0)).transpose()?;
        let are_large = batches.iter().map(Batch::len).sum::<usize>() >= batches.len() * LARGE_BATCH_ROWS;
        if are_large && !self.is_unique && self.are_sorted(&batches, previous_key.clone())? {
            let blocks = batches.iter().flat_map(|batch| batch.chunks(self.get_rows_per_block(batch)));
            return Ok((blocks.map(|rows| self.build_block(&rows, is_in_memory)).collect::<StepResult<_>>()?, true));
        }
        let combined = Batch::concat(&batches);
        drop(batches);
        let rows = sort_row_indexes(&self.encoder, &combined, self.is_unique)?;
        let first_key = self.encoder.encode_row(&combined, 0)?;
        let is_sorted = rows.is_sorted() && previous_key.is_none_or(|key| key <= first_key);
        let blocks = rows
            .chunks(self.get_rows_per_block(&combined))
            .map(|rows| self.build_block(&combined.take(&rows.to_vec().into()), is_in_memory));
        Ok((blocks.collect::<StepResult<_>>()?, is_sorted))
    }

    /// Sorted input, which most joins have, needs no reordering. Unsorted input is usually detected in its first batch.
    fn are_sorted(&self, batches: &[Batch], mut previous_key: Option<Vec<u8>>) -> StepResult<bool> {
        for batch in batches {
            let keys = self.encoder.encode(batch)?;
            if !previous_key.as_deref().into_iter().chain((0..keys.row_count()).map(|row| keys.get(row))).is_sorted() {
                return Ok(false);
            }
            previous_key = Some(keys.get(keys.row_count() - 1).to_vec());
        }
        Ok(true)
    }

    fn get_rows_per_block(&self, batch: &Batch) -> usize {
        (get_block_bytes(batch) * batch.len() / batch.estimate_bytes()).clamp(1, self.max_rows)
    }

    fn build_block(&self, rows: &Batch, is_in_memory: bool) -> StepResult<Block> {
        let last_key = self.encoder.encode_row(rows, rows.len() - 1)?;
        if is_in_memory {
            Ok(Block::new_in_memory(last_key, rows))
        } else {
            Block::new_spilled(last_key, rows, &self.file)
        }
    }
}
