//! The observable status of a running step: its state, counters and samples.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use samovar_shared::api::run::{Counters, StepProgress, StepState};
use samovar_shared::value::Fields;
use tokio_util::sync::CancellationToken;

use crate::status::samples::Samples;

#[derive(Clone, Copy)]
pub enum Counter {
    Input,
    Output,
    Read,
    Written,
    Updated,
    Rejected,
}

/// The totals of one copy of a step that has finished.
pub struct CopyMetrics {
    pub name: String,
    pub counters: Counters,
    /// The time from the start of the run until the step's last copy ended.
    pub elapsed_ms: u64,
}

/// Shared by the copies of a step.
pub(crate) struct StepStatus {
    pub name: String,
    pub samples: Mutex<Samples>,
    /// The output fields, once they are known.
    pub fields: OnceLock<Arc<Fields>>,
    /// Signalled when every copy has ended.
    pub ended: CancellationToken,
    /// By copy index.
    counters: Vec<[AtomicU64; 6]>,
    /// The row count of the last input batch, which the step may still be processing.
    current_batch_row_count: AtomicU64,
    sent_row_counts: Vec<(String, AtomicU64)>,
    pub busy_nanos: Arc<AtomicU64>,
    running_copy_count: AtomicUsize,
    final_state: Mutex<StepState>,
    end_time: OnceLock<Instant>,
}

impl StepStatus {
    pub fn new(name: String, copy_count: usize, targets: Vec<String>, samples: Samples) -> Arc<Self> {
        Arc::new(Self {
            name,
            samples: Mutex::new(samples),
            fields: OnceLock::new(),
            ended: CancellationToken::new(),
            counters: (0..copy_count).map(|_| Default::default()).collect(),
            current_batch_row_count: AtomicU64::new(0),
            sent_row_counts: targets.into_iter().map(|target| (target, AtomicU64::new(0))).collect(),
            busy_nanos: Default::default(),
            running_copy_count: AtomicUsize::new(copy_count),
            final_state: Mutex::new(StepState::Finished),
            end_time: OnceLock::new(),
        })
    }

    pub fn add_to_counter(&self, copy_index: usize, counter: Counter, row_count: usize) {
        if matches!(counter, Counter::Read) {
            self.current_batch_row_count.store(row_count as u64, Relaxed);
        }
        self.counters[copy_index][counter as usize].fetch_add(row_count as u64, Relaxed);
    }

    pub fn get_counter(&self, counter: Counter) -> u64 {
        self.counters.iter().map(|counters| counters[counter as usize].load(Relaxed)).sum()
    }

    fn sum_counters(&self, copy_indexes: std::ops::Range<usize>) -> Counters {
        let copies = &self.counters[copy_indexes];
        let [input, output, read, written, updated, rejected] =
            std::array::from_fn(|index| copies.iter().map(|counters| counters[index].load(Relaxed)).sum::<u64>());
        Counters { input, output, read, written, updated, rejected }
    }

    /// `copy_index` must be that of a copy of this step.
    pub fn get_copy_metrics(&self, copy_index: usize, start_time: Instant) -> CopyMetrics {
        CopyMetrics {
            name: self.name.clone(),
            counters: self.sum_counters(copy_index..copy_index + 1),
            elapsed_ms: self.get_progress(start_time, true).elapsed_ms,
        }
    }

    pub fn add_sent_rows(&self, hop_index: usize, row_count: usize) {
        self.sent_row_counts[hop_index].1.fetch_add(row_count as u64, Relaxed);
    }

    pub fn add_busy_time(&self, duration: Duration) {
        self.busy_nanos.fetch_add(duration.as_nanos() as u64, Relaxed);
    }

    pub fn record_copy_end(&self, state: StepState) {
        let mut final_state = self.final_state.lock();
        if *final_state != StepState::Failed && state != StepState::Finished {
            *final_state = state;
        }
        if self.running_copy_count.fetch_sub(1, Relaxed) == 1 {
            self.end_time.get_or_init(Instant::now);
            self.ended.cancel();
        }
    }

    pub fn has_finished(&self) -> bool {
        self.ended.is_cancelled() && *self.final_state.lock() == StepState::Finished
    }

    pub fn get_progress(&self, start_time: Instant, has_started: bool) -> StepProgress {
        let end_time = self.end_time.get();
        let state = match end_time {
            Some(_) => *self.final_state.lock(),
            None if has_started => StepState::Running,
            None => StepState::Starting,
        };
        let counters = self.sum_counters(0..self.counters.len());
        let pending_count = if state == StepState::Finished { 0 } else { self.current_batch_row_count.load(Relaxed) };
        let emitted_count = self.samples.lock().output.total_row_count + counters.rejected;
        StepProgress {
            name: self.name.clone(),
            state,
            counters,
            elapsed_ms: end_time.map_or_else(|| start_time.elapsed(), |end| *end - start_time).as_millis() as u64,
            busy_ms: self.busy_nanos.load(Relaxed) / 1_000_000,
            sent_row_counts: self
                .sent_row_counts
                .iter()
                .map(|(target, row_count)| (target.clone(), row_count.load(Relaxed)))
                .collect(),
            processed_row_count: Some(counters.read.saturating_sub(pending_count).max(emitted_count)),
        }
    }
}
