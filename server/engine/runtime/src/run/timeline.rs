//! The tree of the files and job entries that a run has executed. Entry point: [`Run::get_timeline`].
//!
//! Invariant: its size is bounded. The later iterations of a loop share one span, and so do their descendants.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use samovar_shared::api::run::{Counters, RunStatus, StepState};

use crate::run::handle::Run;
use crate::run::nesting::row_totals::add_counters;
use crate::run::state::RunState;

/// How many executions of the same subject under one parent get a span each.
const MAX_SEPARATE_EXECUTIONS: usize = 20;
/// From this many spans on, a new span is shared by all later executions of its subject.
const MAX_SEPARATE_SPANS: usize = 2000;
const MAX_SPANS: usize = 5000;

/// One or more executions of a file or of a job entry.
#[derive(Clone)]
pub struct Span {
    pub subject: SpanSubject,
    pub state: StepState,
    /// Since the start of the outermost run.
    pub start_time: Duration,
    pub end_time: Duration,
    pub execution_count: u64,
    pub failure_count: u64,
    pub counters: Counters,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SpanSubject {
    /// The index of the parent span.
    pub parent: Option<usize>,
    pub name: String,
    /// `None` for a job entry.
    pub path: Option<PathBuf>,
}

/// The index of a span, or `None` for an execution that a full timeline omits.
pub(crate) type SpanIndex = Option<usize>;

pub(crate) struct TimelineRecorder {
    start_time: Instant,
    state: Mutex<TimelineState>,
}

#[derive(Default)]
struct TimelineState {
    spans: Vec<RecordedSpan>,
    /// For each subject: the number of its spans, and the index of the latest.
    latest_spans: HashMap<SpanSubject, (usize, usize)>,
    omitted_count: u64,
}

#[derive(Clone)]
struct RecordedSpan {
    /// Its counters exclude `active_runs`.
    span: Span,
    is_shared: bool,
    active_count: usize,
    active_runs: Vec<Weak<RunState>>,
}

impl TimelineState {
    /// Returns the span for another execution of `subject`, which is added unless a shared one exists.
    fn select_span(&mut self, subject: SpanSubject, now: Duration) -> SpanIndex {
        let (span_count, latest_index) = self.latest_spans.get(&subject).copied().unwrap_or_default();
        if span_count > 0 && self.spans[latest_index].is_shared {
            return Some(latest_index);
        }
        let index = self.spans.len();
        if index >= MAX_SPANS || (index > 0 && subject.parent.is_none()) {
            return None;
        }
        let is_shared = span_count >= MAX_SEPARATE_EXECUTIONS
            || index >= MAX_SEPARATE_SPANS
            || subject.parent.is_some_and(|parent| self.spans[parent].is_shared);
        self.latest_spans.insert(subject.clone(), (span_count + 1, index));
        let span = Span {
            subject,
            state: StepState::Running,
            start_time: now,
            end_time: now,
            execution_count: 0,
            failure_count: 0,
            counters: Counters::default(),
        };
        self.spans.push(RecordedSpan { span, is_shared, active_count: 0, active_runs: Vec::new() });
        Some(index)
    }
}

impl TimelineRecorder {
    pub fn new() -> Self {
        Self { start_time: Instant::now(), state: Mutex::default() }
    }

    pub fn record_start(&self, subject: SpanSubject) -> SpanIndex {
        let mut state = self.state.lock();
        let Some(index) = state.select_span(subject, self.start_time.elapsed()) else {
            state.omitted_count += 1;
            return None;
        };
        state.spans[index].span.execution_count += 1;
        state.spans[index].active_count += 1;
        Some(index)
    }

    pub fn record_end(&self, index: SpanIndex, final_state: StepState) {
        self.update_span(index, |recorded| {
            recorded.active_count -= 1;
            recorded.span.state = final_state;
            recorded.span.end_time = self.start_time.elapsed();
            recorded.span.failure_count += u64::from(final_state == StepState::Failed);
        });
    }

    /// Includes the current counters of `run_state` in its span, until [`Self::record_run_end`].
    pub fn attach_run(&self, run_state: &Arc<RunState>) {
        self.update_span(run_state.nesting.span, |recorded| recorded.active_runs.push(Arc::downgrade(run_state)));
    }

    pub fn record_run_end(&self, run_state: &Arc<RunState>, status: RunStatus) {
        let totals = run_state.get_row_totals();
        self.update_span(run_state.nesting.span, |recorded| {
            recorded.active_runs.retain(|active| active.as_ptr() != Arc::as_ptr(run_state));
            recorded.span.counters = add_counters(recorded.span.counters, totals);
        });
        let final_state = match status {
            RunStatus::Ok => StepState::Finished,
            RunStatus::Stopped => StepState::Stopped,
            RunStatus::Failed | RunStatus::Unsupported => StepState::Failed,
        };
        self.record_end(run_state.nesting.span, final_state);
    }

    fn update_span(&self, index: SpanIndex, update: impl FnOnce(&mut RecordedSpan)) {
        if let Some(index) = index {
            update(&mut self.state.lock().spans[index]);
        }
    }
}

impl Run {
    /// Returns the spans of the outermost run in order of start, and the number of executions that they omit.
    pub fn get_timeline(&self) -> (Vec<Span>, u64) {
        let recorder = &self.run_state.nesting.root.timeline;
        let (recorded_spans, omitted_count) = {
            let state = recorder.state.lock();
            (state.spans.clone(), state.omitted_count)
        };
        let now = recorder.start_time.elapsed();
        let mut spans: Vec<Span> = Vec::with_capacity(recorded_spans.len());
        for RecordedSpan { mut span, active_count, active_runs, .. } in recorded_spans {
            if active_count > 0 {
                span.state = StepState::Running;
                span.end_time = now;
            }
            let active_totals = active_runs.iter().filter_map(Weak::upgrade).map(|run| run.get_row_totals());
            span.counters = active_totals.fold(span.counters, add_counters);
            // An entry's counters are those of the files that it called.
            if let Some(parent) = span.subject.parent.filter(|parent| spans[*parent].subject.path.is_none()) {
                spans[parent].counters = add_counters(spans[parent].counters, span.counters);
            }
            spans.push(span);
        }
        (spans, omitted_count)
    }
}
