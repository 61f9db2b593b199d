//! The state of one side of the Data pane: the stream that it shows, its sort order and filters, and its selection.
//!
//! The server evaluates the criteria, because it has the typed values, and more rows than a preview sends.

use std::sync::Arc;

use leptos::prelude::*;
use samovar_api::Route;
use samovar_api::snapshots::{QueriedRows, RowCriteria, RowQuery, RowSources, TraceRequest};
use samovar_shared::api::rows::{RowSample, SnapshotId, StreamRole};

use super::cell_range::CellRange;
use crate::api;
use crate::runs::build_document_context;
use crate::ui::time::sleep;
use crate::workspace::Tab;
use crate::workspace::results::StepTables;

/// Lets a burst of keystrokes cause one request.
const DEBOUNCE_MS: u64 = 40;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Input,
    Output,
}

/// The rows that a grid shows, in display order.
#[derive(Clone)]
pub struct VisibleRows {
    pub sample: Arc<RowSample>,
    pub queried: Option<Arc<QueriedRows>>,
    snapshot_id: SnapshotId,
    /// The number of the row at which a breakpoint paused, which is the last one of `sample`.
    pub hit_row_number: Option<u64>,
}

impl VisibleRows {
    pub fn count_rows(&self) -> usize {
        self.queried.as_ref().map_or(self.sample.sample_row_count, |queried| queried.row_indexes.len())
    }

    /// `None` is null.
    pub fn get_cell(&self, row: usize, column: usize) -> Option<&str> {
        let cells = match &self.queried {
            Some(queried) => queried.cells.get(column)?,
            None => &self.sample.columns.get(column)?.cells,
        };
        cells.get(row)?.as_deref()
    }

    /// Returns the index in the snapshot of the displayed `row`.
    fn get_row_index(&self, row: usize) -> Option<usize> {
        match &self.queried {
            Some(queried) => queried.row_indexes.get(row).copied(),
            None => (row < self.sample.sample_row_count).then_some(row),
        }
    }

    /// Returns the one-based position in the stream of the displayed `row`.
    pub fn get_row_number(&self, row: usize) -> Option<u64> {
        let offset = self.hit_row_number.map_or(0, |row_number| row_number.saturating_sub(self.sample.row_count));
        Some(offset + self.get_row_index(row)? as u64 + 1)
    }
}

/// The sources of the selected output row.
#[derive(Clone, PartialEq)]
pub struct Trace {
    snapshot_id: SnapshotId,
    pub row_number: u64,
    pub sources: RowSources,
}

impl Trace {
    /// Returns the source rows in the input stream `role`, if they are known.
    pub fn get_row_indexes(&self, role: &StreamRole) -> Option<&Vec<usize>> {
        let RowSources::Known(streams) = &self.sources else { return None };
        streams.iter().find(|(stream_role, _)| stream_role == role).map(|(_, row_indexes)| row_indexes)
    }
}

#[derive(Clone, Copy)]
pub struct StreamView {
    pub tab: Tab,
    pub side: Side,
    pub tables: Signal<StepTables>,
    pub selected_role: RwSignal<Option<StreamRole>>,
    pub criteria: RwSignal<RowCriteria>,
    pub rows: RwSignal<VisibleRows>,
    /// Why the criteria could not be applied.
    pub error: RwSignal<Option<String>>,
    pub selection: RwSignal<Option<CellRange>>,
    pub trace: RwSignal<Option<Trace>>,
}

fn create_empty_sample() -> Arc<RowSample> {
    Arc::new(RowSample { role: StreamRole::Output, row_count: 0, sample_row_count: 0, columns: Vec::new() })
}

impl StreamView {
    /// Both sides share `trace`: the output side sets it, and the input side shows its rows.
    pub fn new(tab: Tab, side: Side, tables: Signal<StepTables>, trace: RwSignal<Option<Trace>>) -> Self {
        let rows = VisibleRows { sample: create_empty_sample(), queried: None, snapshot_id: 0, hit_row_number: None };
        let view = Self {
            tab,
            side,
            tables,
            selected_role: RwSignal::default(),
            criteria: RwSignal::default(),
            rows: RwSignal::new(rows),
            error: RwSignal::default(),
            selection: RwSignal::default(),
            trace,
        };
        let step = Memo::new(move |_| tables.read().step.clone());
        Effect::new(move || {
            step.with(|_| ());
            view.criteria.set(RowCriteria::default());
        });
        Effect::new(move || {
            view.criteria.track();
            view.selected_role.track();
            view.selection.set(None);
        });
        view.load_rows();
        if side == Side::Output {
            view.trace_selected_row();
        }
        view
    }

    pub fn get_title(self) -> &'static str {
        if self.side == Side::Input { tr!("Input") } else { tr!("Output") }
    }

    pub fn list_streams(self) -> Vec<Arc<RowSample>> {
        self.tables.with(|tables| if self.side == Side::Input { tables.inputs.clone() } else { tables.outputs.clone() })
    }

    pub fn get_stream(self) -> Arc<RowSample> {
        let streams = self.list_streams();
        let selected_role = self.selected_role.get();
        let stream = streams.iter().find(|stream| Some(&stream.role) == selected_role.as_ref()).or(streams.first());
        stream.cloned().unwrap_or_else(create_empty_sample)
    }

    pub fn build_query(self) -> RowQuery {
        let snapshot_id = self.tables.read().snapshot_id;
        let role = self.get_stream().role.clone();
        let trace = if self.side == Side::Input { self.trace.get() } else { None };
        let trace = trace.filter(|trace| trace.snapshot_id == snapshot_id);
        let row_indexes = trace.and_then(|trace| trace.get_row_indexes(&role).cloned());
        RowQuery { snapshot_id, role, criteria: self.criteria.get(), row_indexes }
    }

    fn load_rows(self) {
        let create_request = move || {
            let query = self.build_query();
            let hit_row_number = self.tables.read().breakpoint_hit.as_ref().map(|hit| hit.row_number);
            let rows = VisibleRows {
                sample: self.get_stream(),
                queried: None,
                snapshot_id: query.snapshot_id,
                hit_row_number,
            };
            async move {
                if rows.sample.row_count == 0 || query.criteria == RowCriteria::default() && query.row_indexes.is_none()
                {
                    return (rows, None);
                }
                sleep(DEBOUNCE_MS).await;
                match api::send_json::<QueriedRows>(Route::QueryRows, &query).await {
                    Ok(queried) => (VisibleRows { queried: Some(Arc::new(queried)), ..rows }, None),
                    Err(error) => (rows, Some(error.message)),
                }
            }
        };
        api::load_latest(create_request, move |(rows, error)| {
            self.rows.set(rows);
            self.error.set(error);
        });
    }

    fn trace_selected_row(self) {
        let selected_row = Memo::new(move |_| {
            let rows = self.rows.read();
            let row = self.selection.get().filter(|range| range.anchor.row == range.focus.row)?.anchor.row;
            let row_index = rows.get_row_index(row).filter(|_| !self.tables.read().inputs.is_empty())?;
            Some((rows.snapshot_id, rows.sample.role.clone(), row_index))
        });
        let create_request = move || {
            let selected_row = selected_row.get();
            let context = untrack(|| build_document_context(self.tab));
            async move {
                let (snapshot_id, role, row_index) = selected_row?;
                sleep(DEBOUNCE_MS).await;
                let request = TraceRequest { context, snapshot_id, role, row_index };
                let sources = api::send_json::<RowSources>(Route::TraceRow, &request).await;
                let sources = sources.unwrap_or_else(|error| RowSources::Unknown(error.message));
                Some(Trace { snapshot_id, row_number: row_index as u64 + 1, sources })
            }
        };
        api::load_latest(create_request, move |trace| self.trace.set(trace));
    }
}
