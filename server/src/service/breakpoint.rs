//! A breakpoint: holds a step's output when a row meets a Filter rows condition.
//!
//! Invariant: while a hit is pending, neither the matching row nor a later one has been sent to the next step.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use samovar_compute::condition::BoundCondition;
use samovar_core::batch::Batch;
use samovar_core::rejects::Rejects;
use samovar_runtime::{OutputHook, RunRequest};
use samovar_shared::api::rows::{BreakpointHit, BreakpointRequest};
use samovar_shared::settings::{Condition, Settings};
use samovar_shared::value::FormatSettings;
use samovar_shared::xml::Element;
use tokio::sync::{Mutex, watch};

use super::{ServiceError, ServiceResult};

/// How many rows a hit holds: the matching row and those before it.
const MAX_CONTEXT_ROWS: usize = super::rows::MIN_ROWS;

#[derive(Clone)]
pub struct Hit {
    pub summary: BreakpointHit,
    /// The last row is the one that met the condition.
    pub batches: Vec<Batch>,
}

pub struct Breakpoint {
    step: String,
    condition: Condition,
    /// Locked while a hit is pending, which also holds the other copies of the step.
    stream: Mutex<StreamState>,
    is_disabled: AtomicBool,
    pub hit: watch::Sender<Option<Hit>>,
}

#[derive(Default)]
struct StreamState {
    bound_condition: Option<BoundCondition>,
    row_count: u64,
    remaining_skip_count: u64,
    /// The last rows before the current batch.
    recent_batches: VecDeque<Batch>,
}

impl StreamState {
    /// Returns the last rows of the stream once `batch` is appended to it.
    fn collect_context(&self, batch: Batch) -> VecDeque<Batch> {
        let mut batches = VecDeque::new();
        let mut remaining_count = MAX_CONTEXT_ROWS;
        for batch in std::iter::once(&batch).chain(self.recent_batches.iter().rev()) {
            let row_count = batch.len().min(remaining_count);
            if row_count > 0 {
                batches.push_front(batch.slice(batch.len() - row_count, row_count));
            }
            remaining_count -= row_count;
        }
        batches
    }
}

impl Breakpoint {
    /// Adds the breakpoint `options` to `request`.
    pub fn attach(request: &mut RunRequest, options: &BreakpointRequest) -> ServiceResult<Arc<Self>> {
        let Some(step) = request.document.find_step(&options.step) else {
            return Err(ServiceError::invalid_input(format!("no step is named {:?}", options.step)));
        };
        let element = Element::parse(&options.condition_xml).map_err(ServiceError::invalid_input)?;
        let breakpoint = Arc::new(Self {
            step: step.name.clone(),
            condition: Condition::from_element(&element),
            stream: Mutex::new(StreamState { remaining_skip_count: options.skip_count, ..StreamState::default() }),
            is_disabled: AtomicBool::new(false),
            hit: watch::Sender::new(None),
        });
        let hook_breakpoint = breakpoint.clone();
        request.output_hook = Some(OutputHook {
            step: breakpoint.step.clone(),
            inspect: Arc::new(move |batch, format_settings| {
                Box::pin(hook_breakpoint.clone().inspect_batch(batch, format_settings))
            }),
        });
        Ok(breakpoint)
    }

    /// Lets the step continue to the next matching row.
    pub fn release(&self) {
        self.hit.send_replace(None);
    }

    /// Makes the step ignore all later rows.
    pub fn disable(&self) {
        self.is_disabled.store(true, Ordering::Relaxed);
    }

    pub fn get_hit(&self) -> Option<Hit> {
        self.hit.borrow().clone()
    }

    async fn inspect_batch(self: Arc<Self>, batch: Batch, format_settings: FormatSettings) {
        let mut stream = self.stream.lock().await;
        let is_disabled = || self.is_disabled.load(Ordering::Relaxed);
        if batch.is_empty() || is_disabled() {
            return;
        }
        let (matching_rows, failure) = self.find_matches(&mut stream, &batch, &format_settings);
        let skip_count = stream.remaining_skip_count.min(matching_rows.len() as u64);
        stream.remaining_skip_count -= skip_count;
        let matches = matching_rows.into_iter().skip(skip_count as usize).map(|row| (row, None));
        let stops: Vec<_> = matches.chain(failure.map(|(row, message)| (row, Some(message)))).collect();
        for (row, error) in stops {
            if is_disabled() {
                return;
            }
            if error.is_some() {
                self.disable();
            }
            let summary =
                BreakpointHit { step: self.step.clone(), row_number: stream.row_count + row as u64 + 1, error };
            let batches = stream.collect_context(batch.slice(0, row + 1)).into();
            self.hit.send_replace(Some(Hit { summary, batches }));
            _ = self.hit.subscribe().wait_for(Option::is_none).await;
        }
        stream.row_count += batch.len() as u64;
        stream.recent_batches = stream.collect_context(batch);
    }

    /// Returns the rows that meet the condition, up to the first row for which it cannot be evaluated, and that row with
    /// its error. Such an error pauses the run, and never fails it.
    fn find_matches(
        &self,
        stream: &mut StreamState,
        batch: &Batch,
        format_settings: &FormatSettings,
    ) -> (Vec<usize>, Option<(usize, String)>) {
        let bind_condition = || BoundCondition::bind(&self.condition, batch.fields(), format_settings);
        let condition = match stream.bound_condition.take().map_or_else(bind_condition, Ok) {
            Ok(condition) => stream.bound_condition.insert(condition),
            Err(error) => return (Vec::new(), Some((0, error.to_string()))),
        };
        let mut rejects = Rejects::default();
        let mask = condition.evaluate(batch, &mut rejects);
        let failure = rejects.errors().iter().min_by_key(|(row, _)| *row);
        let end = failure.map_or(batch.len(), |(row, _)| *row);
        let matching_rows = mask.set_indices().take_while(|row| *row < end).collect();
        (matching_rows, failure.map(|(row, error)| (*row, error.failure.message.clone())))
    }
}
