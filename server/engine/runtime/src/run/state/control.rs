//! The signals that start, pause and stop the steps of a run.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, WaitForCancellationFutureOwned};

/// Blocks all rows until every step copy has finished its initialization.
pub(crate) struct StartBarrier {
    initializing_copy_count: AtomicUsize,
    /// Signalled when `initializing_copy_count` reaches 0.
    opened: CancellationToken,
    has_failed: AtomicBool,
}

impl StartBarrier {
    pub(super) fn new(copy_count: usize) -> Self {
        Self { initializing_copy_count: copy_count.into(), opened: CancellationToken::new(), has_failed: false.into() }
    }

    pub fn mark_copy_ready(&self) {
        if self.initializing_copy_count.fetch_sub(1, Ordering::AcqRel) == 1 {
            self.opened.cancel();
        }
    }

    pub fn is_open(&self) -> bool {
        self.opened.is_cancelled()
    }

    pub fn wait_until_open(&self) -> WaitForCancellationFutureOwned {
        self.opened.clone().cancelled_owned()
    }

    /// Records that planning, or the initialization of a step, has failed.
    pub fn mark_failed(&self) {
        self.has_failed.store(true, Ordering::Relaxed);
    }

    pub fn has_failed(&self) -> bool {
        self.has_failed.load(Ordering::Relaxed)
    }
}

#[derive(Default)]
pub(crate) struct RunControl {
    pub stop: CancellationToken,
    pub paused: watch::Sender<bool>,
    is_interrupted: AtomicBool,
    are_sources_stopped: AtomicBool,
    is_truncated: AtomicBool,
}

impl RunControl {
    /// Returns the control of a called run, which pauses with this run and stops with `caller_stop`.
    pub(super) fn create_child(&self, caller_stop: &CancellationToken) -> Self {
        Self { stop: caller_stop.child_token(), paused: self.paused.clone(), ..Self::default() }
    }

    /// Stops the run on an external request, unless it is already stopping.
    pub fn interrupt(&self) {
        if !self.stop.is_cancelled() {
            self.is_interrupted.store(true, Ordering::Relaxed);
            self.stop.cancel();
        }
    }

    /// Returns whether the run was stopped externally, not by a step or by a preview whose sample is full.
    pub fn is_interrupted(&self) -> bool {
        self.is_interrupted.load(Ordering::Relaxed)
    }

    /// Makes source steps stop sending rows. The other steps finish normally.
    pub fn stop_sources(&self) {
        self.are_sources_stopped.store(true, Ordering::Relaxed);
    }

    pub fn are_sources_stopped(&self) -> bool {
        self.are_sources_stopped.load(Ordering::Relaxed)
    }

    /// Records that a preview stopped a source early, so that blocking steps saw only part of their input.
    pub fn mark_truncated(&self) {
        self.is_truncated.store(true, Ordering::Relaxed);
    }

    pub fn is_truncated(&self) -> bool {
        self.is_truncated.load(Ordering::Relaxed)
    }
}
