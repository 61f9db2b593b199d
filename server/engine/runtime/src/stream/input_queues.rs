//! The input queues of one step copy.
//!
//! Invariant: no graph deadlocks. A full queue blocks its sender only while the receiver is working or is itself
//! blocked by a downstream step. While the receiver waits for anything else, the queue overflows into a [`SpillQueue`].

use std::collections::VecDeque;
use std::pin::pin;
use std::sync::Arc;

use parking_lot::Mutex;
use samovar_core::batch::{Batch, MAX_BATCH_BYTES};
use samovar_core::error::{StepError, StepResult};
use samovar_core::memory::MemoryPool;
use samovar_core::parallel::BatchSizeEstimate;
use samovar_core::spill::SpillQueue;
use tokio::sync::Notify;

/// A queue is full at two batches, or at this many if they are small.
const MAX_SMALL_BATCHES: usize = 128;
/// With coalescing enabled, a queue is full at this many full-size batches.
const MAX_COALESCED_BATCHES: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StreamEnd {
    Complete,
    /// The sender failed or was stopped, so the stream is incomplete.
    Aborted,
}

pub(crate) struct InputQueues {
    state: Mutex<QueueState>,
    batch_rows: usize,
    pub batch_size: Arc<BatchSizeEstimate>,
    data_available: Notify,
    space_available: Notify,
}

#[derive(Default)]
struct QueueState {
    channels: Vec<InputChannel>,
    is_receiver_waiting: bool,
    is_receiver_closed: bool,
    is_backpressure_disabled: bool,
    next_channel_index: usize,
}

/// The queue from one copy of one upstream step.
struct InputChannel {
    upstream_index: usize,
    /// Each batch with the bytes of its variable-length values.
    queue: VecDeque<(Batch, usize)>,
    row_count: usize,
    byte_count: usize,
    overflow: SpillQueue,
    end: Option<StreamEnd>,
    is_awaited: bool,
    is_coalescing: bool,
}

impl InputChannel {
    fn is_full(&self, batch_rows: usize) -> bool {
        let max_batch_count = if self.is_coalescing { MAX_COALESCED_BATCHES } else { 2 };
        !self.overflow.is_empty()
            || self.queue.len() >= MAX_SMALL_BATCHES
            || (self.queue.len() >= max_batch_count && self.row_count >= batch_rows)
            || self.byte_count > (max_batch_count - 1) * MAX_BATCH_BYTES
    }

    /// Pops the next batch, coalescing queued small batches so that they do not slow every downstream step.
    fn pop(&mut self, batch_rows: usize, batch_size: &BatchSizeEstimate) -> StepResult<Option<Batch>> {
        let Some((first, mut byte_count)) = self.queue.pop_front() else { return self.overflow.pop() };
        let mut row_count = first.len();
        let mut parts = vec![first];
        let max_rows = if self.is_coalescing { batch_rows * MAX_COALESCED_BATCHES } else { batch_rows / 4 };
        let max_bytes = if self.is_coalescing { MAX_COALESCED_BATCHES * MAX_BATCH_BYTES } else { MAX_BATCH_BYTES };
        while let Some((next, next_bytes)) = self.queue.pop_front_if(|(next, next_bytes)| {
            row_count + next.len() <= max_rows && byte_count + *next_bytes <= max_bytes
        }) {
            byte_count += next_bytes;
            row_count += next.len();
            parts.push(next);
        }
        self.row_count -= row_count;
        self.byte_count -= byte_count;
        batch_size.record_size(byte_count);
        Ok(if parts.len() == 1 { parts.pop() } else { Some(Batch::concat(&parts)) })
    }
}

impl InputQueues {
    pub fn new(batch_rows: usize) -> Self {
        Self {
            state: Mutex::default(),
            batch_rows,
            batch_size: Arc::default(),
            data_available: Notify::new(),
            space_available: Notify::new(),
        }
    }

    /// Adds a channel for rows from the step at `upstream_index`, and returns the channel's index.
    pub fn add_channel(&self, upstream_index: usize, pool: &MemoryPool) -> usize {
        let channels = &mut self.state.lock().channels;
        let overflow = SpillQueue::new(pool);
        channels.push(InputChannel {
            upstream_index,
            queue: VecDeque::new(),
            row_count: 0,
            byte_count: 0,
            overflow,
            end: None,
            is_awaited: false,
            is_coalescing: false,
        });
        channels.len() - 1
    }

    pub fn enable_coalescing(&self) {
        self.state.lock().channels.iter_mut().for_each(|channel| channel.is_coalescing = true);
    }

    pub async fn send(&self, channel_index: usize, batch: Batch) -> StepResult {
        let byte_count = batch.count_value_bytes();
        loop {
            let space_available = pin!(self.space_available.notified());
            {
                let state = &mut *self.state.lock();
                let channel = &mut state.channels[channel_index];
                if state.is_receiver_closed {
                    return Ok(());
                } else if !channel.is_full(self.batch_rows) {
                    channel.row_count += batch.len();
                    channel.byte_count += byte_count;
                    channel.queue.push_back((batch, byte_count));
                    self.data_available.notify_one();
                    return Ok(());
                } else if state.is_backpressure_disabled || state.is_receiver_waiting && !channel.is_awaited {
                    return channel.overflow.push(&batch);
                }
            }
            space_available.await;
        }
    }

    pub fn close(&self, channel_index: usize, end: StreamEnd) {
        self.state.lock().channels[channel_index].end.get_or_insert(end);
        self.data_available.notify_one();
    }

    /// Returns the next batch from any of `upstream_indexes`, with its upstream index. Cancel-safe.
    pub async fn receive(&self, upstream_indexes: &[usize]) -> StepResult<Option<(usize, Batch)>> {
        let _wait_guard = WaitGuard(self);
        loop {
            {
                let state = &mut *self.state.lock();
                let mut has_open = false;
                let mut has_aborted = false;
                for offset in 0..state.channels.len() {
                    let index = (state.next_channel_index + offset) % state.channels.len();
                    let channel = &mut state.channels[index];
                    channel.is_awaited = upstream_indexes.contains(&channel.upstream_index);
                    if !channel.is_awaited {
                        continue;
                    }
                    if let Some(batch) = channel.pop(self.batch_rows, &self.batch_size)? {
                        state.next_channel_index = index + 1;
                        self.space_available.notify_waiters();
                        return Ok(Some((channel.upstream_index, batch)));
                    }
                    has_open |= channel.end.is_none();
                    has_aborted |= channel.end == Some(StreamEnd::Aborted);
                }
                // Even if one input was aborted, the step that failed may still be sending the rows that precede its
                // error.
                if !has_open {
                    return if has_aborted { Err(StepError::Stopped) } else { Ok(None) };
                }
                state.is_receiver_waiting = true;
            }
            self.space_available.notify_waiters();
            self.data_available.notified().await;
        }
    }

    /// Waits until one of the `groups` of upstream steps has rows or has ended, and returns its index. Cancel-safe.
    pub async fn wait_for_ready_group(&self, groups: &[Vec<usize>]) -> usize {
        let wait_for_group = async {
            loop {
                let is_ready = |group: &Vec<usize>| {
                    let state = self.state.lock();
                    let iter_channels =
                        || state.channels.iter().filter(|channel| group.contains(&channel.upstream_index));
                    iter_channels().any(|channel| !channel.queue.is_empty() || !channel.overflow.is_empty())
                        || iter_channels().all(|channel| channel.end.is_some())
                };
                if let Some(group_index) = groups.iter().position(is_ready) {
                    return group_index;
                }
                self.data_available.notified().await;
            }
        };
        self.wait_with_spilling(wait_for_group).await
    }

    /// Awaits `future`, letting every full queue spill meanwhile.
    pub async fn wait_with_spilling<T>(&self, future: impl Future<Output = T>) -> T {
        let _wait_guard = WaitGuard(self);
        {
            let state = &mut *self.state.lock();
            state.is_receiver_waiting = true;
            state.channels.iter_mut().for_each(|channel| channel.is_awaited = false);
        }
        self.space_available.notify_waiters();
        future.await
    }

    /// From here on, a full queue spills and does not block its sender.
    pub fn disable_backpressure(&self) {
        self.state.lock().is_backpressure_disabled = true;
        self.space_available.notify_waiters();
    }

    /// Closes the receiving side. Upstream steps continue, and their rows are discarded.
    pub fn close_receiver(&self) {
        let state = &mut *self.state.lock();
        state.is_receiver_closed = true;
        for channel in &mut state.channels {
            channel.queue.clear();
            channel.overflow.clear();
        }
        self.space_available.notify_waiters();
    }
}

struct WaitGuard<'a>(&'a InputQueues);

impl Drop for WaitGuard<'_> {
    fn drop(&mut self) {
        self.0.state.lock().is_receiver_waiting = false;
    }
}
