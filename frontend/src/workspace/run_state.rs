//! The run history of one tab, and the state of the run that it shows.

use leptos::prelude::*;
use samovar_api::runs::{ResumePlan, RunId, RunState, RunSummary, ThroughputSample};
use samovar_shared::api::rows::BreakpointHit;
use samovar_shared::api::run::{LogLevel, LogLine};
use samovar_shared::document::Document;
use samovar_shared::preview::digests::StepDigests;

use super::results::StepTables;

#[derive(Clone, Copy)]
pub struct Runs {
    pub log_level: RwSignal<LogLevel>,
    /// Sorted by start time, descending.
    pub history: RwSignal<Vec<RunSummary>>,
    /// The run that Pause and Stop control: the watched run if it is active, or else the latest that is.
    pub active_id: Memo<Option<RunId>>,
    /// The run that the panes and the canvas show. The fields below describe this run.
    pub watched_id: RwSignal<Option<RunId>>,
    pub summary: Memo<Option<RunSummary>>,
    pub throughput_samples: RwSignal<Vec<ThroughputSample>>,
    pub log: RwSignal<Vec<LogLine>>,
    /// The run was loaded from the history, which stores no sample rows.
    pub is_archived: RwSignal<bool>,
    /// The socket is disconnected, so the counters are stale.
    pub is_disconnected: RwSignal<bool>,
    /// The selected step's sample rows.
    pub tables: RwSignal<StepTables>,
    /// The row at which the run is paused.
    pub breakpoint_hit: RwSignal<Option<BreakpointHit>>,
    /// The document that the run executed.
    pub executed_document: RwSignal<Option<Document>>,
    pub is_starting: RwSignal<bool>,
    /// Set, with the run's id, if it can be resumed.
    pub resume_plan: RwSignal<Option<(RunId, ResumePlan)>>,
}

impl Runs {
    pub fn new() -> Self {
        let history = RwSignal::<Vec<RunSummary>>::default();
        let watched_id = RwSignal::new(None);
        Self {
            log_level: RwSignal::default(),
            history,
            active_id: Memo::new(move |_| {
                let history = history.read();
                let list_active_ids = || history.iter().filter(|run| run.state.is_active()).map(|run| run.id);
                list_active_ids().find(|id| Some(*id) == watched_id.get()).or_else(|| list_active_ids().next())
            }),
            watched_id,
            summary: Memo::new(move |_| history.read().iter().find(|run| Some(run.id) == watched_id.get()).cloned()),
            throughput_samples: RwSignal::default(),
            log: RwSignal::default(),
            is_archived: RwSignal::new(false),
            is_disconnected: RwSignal::new(false),
            tables: RwSignal::default(),
            breakpoint_hit: RwSignal::default(),
            executed_document: RwSignal::default(),
            resume_plan: RwSignal::default(),
            is_starting: RwSignal::new(false),
        }
    }

    pub fn get_state(self) -> Option<RunState> {
        self.summary.read().as_ref().map(|summary| summary.state.clone())
    }

    pub fn is_active(self) -> bool {
        self.is_starting.get() || self.active_id.get().is_some()
    }

    pub fn get_active_state(self) -> Option<RunState> {
        let id = self.active_id.get()?;
        self.history.read().iter().find(|run| run.id == id).map(|run| run.state.clone())
    }

    /// Whether the history has a later run than the watched one.
    pub fn is_earlier_run(self) -> bool {
        self.watched_id.get().zip(self.history.read().first()).is_some_and(|(id, latest)| id < latest.id)
    }

    /// Whether `step` or an upstream step has been edited since the run.
    pub fn is_outdated(self, digests: &StepDigests, document: &Document, step: usize) -> bool {
        let compute_digest = |executed_document: &Document| {
            let index = executed_document.find_step_index(&document.steps()[step].name)?;
            Some(StepDigests::from_step(executed_document, index).get_output_digest(index))
        };
        self.executed_document.read().as_ref().is_some_and(|executed_document| {
            !executed_document.is_same_version(document)
                && compute_digest(executed_document) != Some(digests.get_output_digest(step))
        })
    }

    pub fn update_history(self, summary: RunSummary) {
        let mut history = self.history.write();
        match history.iter_mut().find(|run| run.id == summary.id) {
            Some(existing) if *existing == summary => history.untrack(),
            Some(existing) => *existing = summary,
            None => history.insert(0, summary),
        }
    }
}
