//! The results of one tab's previews and runs. [`crate::runs`] updates them, and [`crate::panes`] renders them.

use std::sync::Arc;

use leptos::prelude::*;
use samovar_api::runs::RunId;
use samovar_shared::api::rows::{BreakpointHit, RowSample, SnapshotId, StepRows};
use samovar_shared::error::Failure;
use serde::{Deserialize, Serialize};

use super::preview_state::Previews;
use super::run_state::Runs;
use crate::current_user::{can_edit, can_operate};

/// One tab's previews and runs.
#[derive(Clone, Copy)]
pub struct Results {
    /// Setting it expands the pane.
    pub pane: RwSignal<Pane>,
    pub is_expanded: RwSignal<bool>,
    /// The source of the rows in the data pane.
    pub source: RwSignal<RowSource>,
    /// The values that the user entered. They may be passwords, so they are stored only in memory, here and on the
    /// server.
    pub parameters: RwSignal<Vec<(String, String)>>,
    pub previews: Previews,
    pub runs: Runs,
    /// The failure that the user has followed here from the Runs page.
    pub run_failure: RwSignal<Option<RunFailure>>,
}

/// A failure of a recorded run, whose `step` is in the tab's file.
#[derive(Clone)]
pub struct RunFailure {
    pub run_id: RunId,
    pub failure: Failure,
}

impl Results {
    pub fn new() -> Self {
        Self {
            pane: RwSignal::new(if can_edit() { Pane::Data } else { Pane::Metrics }),
            is_expanded: RwSignal::new(false),
            source: RwSignal::new(RowSource::Preview),
            parameters: RwSignal::default(),
            previews: Previews::new(),
            runs: Runs::new(),
            run_failure: RwSignal::new(None),
        }
    }
}

/// Expands the pane whenever one of its tabs is activated or a run is shown.
pub fn expand_on_results(results: Results) {
    Effect::watch(
        move || (results.pane.track(), results.runs.watched_id.track()),
        move |_, _, _| results.is_expanded.set(true),
        false,
    );
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum RowSource {
    Preview,
    Run,
}

/// A step's rows, in a form that views can clone cheaply.
#[derive(Clone, Default)]
pub struct StepTables {
    pub step: String,
    pub inputs: Vec<Arc<RowSample>>,
    pub outputs: Vec<Arc<RowSample>>,
    pub snapshot_id: SnapshotId,
    pub breakpoint_hit: Option<BreakpointHit>,
}

impl StepTables {
    pub fn new(step: String, rows: StepRows) -> Self {
        let wrap_in_arcs = |streams: Vec<RowSample>| streams.into_iter().map(Arc::new).collect();
        Self {
            step,
            inputs: wrap_in_arcs(rows.inputs),
            outputs: wrap_in_arcs(rows.outputs),
            snapshot_id: rows.snapshot_id,
            breakpoint_hit: rows.breakpoint_hit,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Pane {
    Data,
    Metrics,
    Log,
    Problems,
    History,
}

impl Pane {
    /// Whether the user's role may see the pane.
    pub fn is_permitted(self) -> bool {
        match self {
            Self::Data => can_edit(),
            Self::Log => can_operate(),
            Self::Metrics | Self::Problems | Self::History => true,
        }
    }
}
