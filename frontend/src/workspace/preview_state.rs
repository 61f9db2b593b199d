//! The state of one tab's live preview.

use std::collections::{HashMap, HashSet};

use futures_util::future::AbortHandle;
use leptos::prelude::*;
use samovar_shared::api::rows::{BreakpointRequest, DocumentContext, Preview, PreviewRequest};

use super::results::StepTables;

pub const SOURCE_ROW_LIMITS: [Option<u64>; 3] = [Some(1000), Some(10_000), None];

#[derive(Clone, Copy)]
pub struct Previews {
    pub source_row_limit: RwSignal<Option<u64>>,
    pub status: RwSignal<PreviewStatus>,
    /// The last response, whose rows are moved to `tables`.
    pub response: RwSignal<Option<Preview>>,
    pub tables: RwSignal<StepTables>,
    /// Applies while its step is selected.
    pub breakpoint: RwSignal<Option<BreakpointRequest>>,
    /// The XML of the last condition that was entered for each step, by step name.
    pub breakpoint_conditions: StoredValue<HashMap<String, String>>,
    /// The step digests and the parameters at the user's last explicit request.
    pub approved_state: StoredValue<(HashSet<u64>, DocumentContext)>,
    /// The digests of the steps with code at the last explicit request, once the user has allowed Java code to run.
    pub java_consent: StoredValue<Option<HashSet<u64>>>,
    /// The step digest and the content of the last request.
    pub last_request: StoredValue<Option<(u64, PreviewRequest)>>,
    pub request_handle: StoredValue<Option<AbortHandle>>,
}

#[derive(Clone, PartialEq)]
pub enum PreviewStatus {
    Off,
    Loading,
    Current,
    /// The named step connects to a server, and it or an upstream step was edited.
    NeedsConfirmation(String),
    Failed(String),
}

impl Previews {
    pub fn new() -> Self {
        Self {
            source_row_limit: RwSignal::new(SOURCE_ROW_LIMITS[0]),
            status: RwSignal::new(PreviewStatus::Off),
            response: RwSignal::new(None),
            tables: RwSignal::default(),
            breakpoint: RwSignal::default(),
            breakpoint_conditions: StoredValue::default(),
            approved_state: StoredValue::default(),
            java_consent: StoredValue::default(),
            last_request: StoredValue::default(),
            request_handle: StoredValue::default(),
        }
    }

    pub fn cancel_request(self) {
        self.request_handle.read_value().iter().for_each(AbortHandle::abort);
        self.last_request.set_value(None);
    }

    /// Stops the live preview.
    pub fn disable(self) {
        self.cancel_request();
        self.status.set(PreviewStatus::Off);
    }
}
