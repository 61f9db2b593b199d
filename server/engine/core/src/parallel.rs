//! Parallel tasks whose results are returned in submission order.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::task::Poll;
use std::time::Instant;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::task::AbortOnDropHandle;

use crate::error::StepResult;
use crate::memory::MemoryPool;

/// A step's tasks in flight may hold this many bytes, or a quarter of the memory limit if that is more.
const MIN_IN_FLIGHT_BYTES: usize = 8 << 20;

/// Estimates the batch size of one step copy, as a decaying maximum of recent sizes.
#[derive(Default)]
pub struct BatchSizeEstimate(AtomicUsize);

impl BatchSizeEstimate {
    pub fn record_size(&self, byte_count: usize) {
        self.0.store(byte_count.max(self.0.load(Ordering::Relaxed) / 8 * 7), Ordering::Relaxed);
    }
}

/// The resources that one step copy computes with.
#[derive(Clone)]
pub struct TaskContext {
    pub memory_pool: MemoryPool,
    pub batch_rows: usize,
    /// Limits the tasks in flight across the run.
    pub semaphore: Arc<Semaphore>,
    /// The step's total busy time.
    pub busy_nanos: Arc<AtomicU64>,
    pub batch_size: Arc<BatchSizeEstimate>,
}

impl TaskContext {
    pub fn create_task_set<T: Send + 'static>(&self) -> OrderedTaskSet<T> {
        OrderedTaskSet::new(self)
    }
}

/// A step's tasks in flight. Each should take about a millisecond; longer work belongs in
/// `ExecutionContext::run_blocking`.
///
/// A step may always have one task. Each further task needs a permit, of which a run has a few per core, so the rows in
/// flight do not grow with the number of steps times the number of cores.
pub struct OrderedTaskSet<T> {
    tasks: VecDeque<AbortOnDropHandle<T>>,
    permits: Vec<OwnedSemaphorePermit>,
    semaphore: Arc<Semaphore>,
    max_task_count: usize,
    busy_nanos: Arc<AtomicU64>,
    batch_size: Arc<BatchSizeEstimate>,
    max_in_flight_bytes: usize,
}

impl<T: Send + 'static> OrderedTaskSet<T> {
    fn new(context: &TaskContext) -> Self {
        Self {
            tasks: VecDeque::new(),
            permits: Vec::new(),
            semaphore: context.semaphore.clone(),
            max_task_count: 2 * crate::executor::get_core_count() + 1,
            busy_nanos: context.busy_nanos.clone(),
            batch_size: context.batch_size.clone(),
            max_in_flight_bytes: MIN_IN_FLIGHT_BYTES.max(context.memory_pool.limit() / 4),
        }
    }

    /// Records the input size of a task. The runner does this for the batches that a step receives and sends.
    pub fn record_task_size(&self, byte_count: usize) {
        self.batch_size.record_size(byte_count);
    }

    /// Returns whether another task should be pushed before one is popped.
    pub fn has_capacity(&mut self) -> bool {
        let in_flight_bytes = (self.tasks.len() + 1) * self.batch_size.0.load(Ordering::Relaxed);
        if !self.tasks.is_empty() && in_flight_bytes > self.max_in_flight_bytes {
            return false;
        }
        if self.permits.len() < self.tasks.len() && self.tasks.len() < self.max_task_count {
            self.permits.extend(self.semaphore.clone().try_acquire_owned());
        }
        self.permits.len() >= self.tasks.len()
    }

    pub fn is_empty(&self) -> bool {
        self.tasks.is_empty()
    }

    pub fn push(&mut self, task: impl FnOnce() -> T + Send + 'static) {
        let busy_nanos = self.busy_nanos.clone();
        self.tasks.push_back(AbortOnDropHandle::new(tokio::spawn(async move {
            let start_time = Instant::now();
            let result = task();
            busy_nanos.fetch_add(start_time.elapsed().as_nanos() as u64, Ordering::Relaxed);
            result
        })));
        // Tokio keeps a worker's newest task in a LIFO slot that cannot be stolen. An empty task moves ours out of it.
        tokio::spawn(async {});
    }

    /// Returns the result of the oldest task, or `None` if there are no tasks. Cancel-safe.
    pub async fn pop(&mut self) -> StepResult<Option<T>> {
        let Some(oldest) = self.tasks.front_mut() else { return Ok(None) };
        let result = oldest.await;
        self.tasks.pop_front();
        self.permits.truncate(self.tasks.len().saturating_sub(1));
        Ok(Some(result?))
    }
}

/// Reschedules the task at the back of the run queue, where any worker can steal it. With `tokio::task::yield_now` it
/// would wait for this worker, however long the worker's next task takes.
pub async fn yield_to_any_worker() {
    let mut has_yielded = false;
    let yield_once = std::future::poll_fn(|cx| {
        if std::mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    });
    yield_once.await;
}
