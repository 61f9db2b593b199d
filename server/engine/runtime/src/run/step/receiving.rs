//! The methods by which an operator receives rows from upstream steps.

use std::sync::Arc;
use std::time::Duration;

use samovar_core::batch::{Batch, Column};
use samovar_core::error::{StepError, StepResult};
use samovar_core::rejects::{Rejects, RowError};
use samovar_shared::error::{ErrorCode, Failure};
use samovar_shared::names::is_same_name;
use samovar_shared::value::Fields;

use super::StepContext;
use crate::status::step::Counter;
use crate::stream::input_queues::InputQueues;
use crate::stream::union::{TypeResolver, conform_batch};

/// How long to wait for the next input in reading order. After one timeout, rows are taken in arrival order.
const INPUT_ORDER_TIMEOUT: Duration = Duration::from_millis(100);
/// BaseStep reads this many rows from one input before it switches to the next.
const ROWS_PER_INPUT_BLOCK: u64 = 500;

/// A stream of rows into a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Input(usize);

impl Input {
    /// The rows of all upstream steps that the settings do not name as a source.
    pub const MAIN: Self = Self(0);
}

/// The input fields whose values a step may copy for each row. A batch is split so that such a copy stays small, even
/// of a long value that its rows share.
pub enum MaterializedFields {
    Nothing,
    Named(Vec<String>),
    All,
}

pub(crate) struct InputState {
    pub input_queues: Arc<InputQueues>,
    /// The names of the upstream steps, in hop order.
    upstream_steps: Vec<String>,
    /// The main stream, then one for each upstream step.
    streams: Vec<Stream>,
    named_fields: Vec<String>,
    validates_all_fields: bool,
    materialized: MaterializedFields,
}

#[derive(Default)]
struct Stream {
    upstream_steps: Vec<usize>,
    /// How many of `upstream_steps` have been read to their end in reading order.
    drained_step_count: usize,
    fields: Option<Arc<Fields>>,
    /// The indexes of the fields that no step reads from here on.
    pruned_indexes: Option<Vec<usize>>,
    /// Set while rows are buffered because the upstream steps disagree on a field's type.
    type_resolver: Option<TypeResolver>,
    peeked: Option<Batch>,
    row_count: u64,
    /// Raised after the rows that precede it have been returned.
    error: Option<StepError>,
}

impl InputState {
    /// `sources` and `named_fields` are the steps and fields that the settings name.
    pub fn new(
        input_queues: Arc<InputQueues>,
        upstream_steps: Vec<String>,
        sources: &[String],
        named_fields: Vec<String>,
    ) -> Self {
        let main_indexes = (0..upstream_steps.len())
            .filter(|upstream_index| !sources.iter().any(|name| is_same_name(name, &upstream_steps[*upstream_index])));
        let streams = [sort_in_reading_order(main_indexes.collect())]
            .into_iter()
            .chain((0..upstream_steps.len()).map(|upstream_index| vec![upstream_index]));
        let streams = streams.map(|upstream_steps| Stream { upstream_steps, ..Stream::default() }).collect();
        let materialized = if named_fields.is_empty() {
            MaterializedFields::All
        } else {
            MaterializedFields::Named(named_fields.clone())
        };
        Self {
            input_queues,
            upstream_steps,
            streams,
            validates_all_fields: named_fields.is_empty(),
            named_fields,
            materialized,
        }
    }

    /// Returns the rows of `batch` that the step can materialize at once, and keeps the rest for the next call.
    fn take_prefix(&mut self, input: Input, batch: Batch) -> Batch {
        let prefix = batch.measure_mapped_prefix(|index| match &self.materialized {
            MaterializedFields::Nothing => false,
            MaterializedFields::Named(names) => {
                self.validates_all_fields || names.iter().any(|name| is_same_name(name, &batch.fields()[index].name))
            }
            MaterializedFields::All => true,
        });
        if prefix.byte_count > 0 {
            self.input_queues.batch_size.record_size(prefix.byte_count);
        }
        if prefix.row_count == batch.len() {
            return batch;
        }
        self.streams[input.0].peeked = Some(batch.slice(prefix.row_count, batch.len() - prefix.row_count));
        batch.slice(0, prefix.row_count)
    }
}

/// BaseStep removes an exhausted input and then increments its index, so it skips every second input.
fn sort_in_reading_order(mut upstream_steps: Vec<usize>) -> Vec<usize> {
    let mut order = Vec::with_capacity(upstream_steps.len());
    let mut index = 0;
    while !upstream_steps.is_empty() {
        order.push(upstream_steps.remove(index));
        index = if index + 1 < upstream_steps.len() { index + 1 } else { 0 };
    }
    order
}

impl StepContext {
    /// Returns whether the step has an incoming hop.
    pub fn has_input(&self) -> bool {
        !self.receiving.upstream_steps.is_empty()
    }

    /// Returns each upstream step's name and stream, in hop order.
    pub fn iter_inputs(&self) -> impl Iterator<Item = (&str, Input)> {
        self.receiving
            .upstream_steps
            .iter()
            .enumerate()
            .map(|(upstream_index, name)| (name.as_str(), Input(upstream_index + 1)))
    }

    /// Returns the stream from the upstream step `step_name`.
    pub fn find_input(&self, step_name: &str) -> StepResult<Input> {
        match self.iter_inputs().find(|(name, _)| is_same_name(name, step_name)) {
            Some((_, input)) => Ok(input),
            None => {
                let message = format!("no enabled hop leads here from a step named {step_name:?}");
                Err(Failure::new(ErrorCode::InvalidSetting, message).with_value(step_name).into())
            }
        }
    }

    /// Sets whether a conversion error in any lazily converted field is raised in this step, or only one in a field
    /// that the settings name. The default is the latter if the settings name any fields, and in [`StepContext::map`].
    pub fn set_validates_all_fields(&mut self, is_enabled: bool) {
        self.receiving.validates_all_fields = is_enabled;
    }

    /// Raises lazy conversion errors only for `fields`.
    pub fn set_validated_fields(&mut self, fields: Vec<String>) {
        self.receiving.named_fields = fields;
        self.receiving.validates_all_fields = false;
    }

    /// The default is the fields that the settings name, or all fields if they name none.
    pub fn set_materialized_fields(&mut self, fields: MaterializedFields) {
        self.receiving.materialized = fields;
    }

    /// For a step with a high cost per batch: lets several batches queue up, and receives them as one.
    pub fn enable_coalescing(&mut self) {
        self.receiving.input_queues.enable_coalescing();
    }

    /// Returns the fields of the main input's first batch, or `None` if the input is empty.
    pub async fn peek_input_fields(&mut self) -> StepResult<Option<Arc<Fields>>> {
        self.peek_fields(Input::MAIN).await
    }

    /// Like [`StepContext::peek_input_fields`], for a step that processes one empty row if it has no incoming hop. That
    /// row counts as read.
    pub async fn peek_input_fields_or_empty_row(&mut self) -> StepResult<Option<Arc<Fields>>> {
        if !self.has_input() {
            self.wait_for_start().await?;
            let main_stream = &mut self.receiving.streams[Input::MAIN.0];
            let row = Batch::without_fields(1);
            main_stream.fields = Some(row.fields().clone());
            main_stream.peeked = Some(row);
        }
        self.peek_input_fields().await
    }

    /// Like [`StepContext::peek_fields`], but returns the declared fields if `input` is empty.
    pub async fn resolve_input_fields(&mut self, input: Input) -> StepResult<Arc<Fields>> {
        let actual_fields = self.peek_fields(input).await?;
        let upstream_index = self.receiving.streams[input.0]
            .upstream_steps
            .first()
            .map(|index| self.run_state.plan.steps[self.step_index].upstream_steps[*index]);
        Ok(actual_fields
            .or_else(|| {
                upstream_index.map(|upstream_index| self.run_state.resolve_hop_fields(upstream_index, self.step_index))
            })
            .unwrap_or_default())
    }

    /// Returns the fields that the upstream steps declare for the main input, without waiting for a row.
    pub fn predict_main_input_fields(&self) -> Arc<Fields> {
        let upstream_steps = &self.run_state.plan.steps[self.step_index].upstream_steps;
        let sender = self.receiving.streams[Input::MAIN.0].upstream_steps.first().map(|index| upstream_steps[*index]);
        self.run_state.predict_input_fields(sender.as_slice(), self.step_index).pop().unwrap_or_default()
    }

    pub async fn peek_fields(&mut self, input: Input) -> StepResult<Option<Arc<Fields>>> {
        if self.receiving.streams[input.0].fields.is_none() {
            self.receiving.streams[input.0].peeked = self.receive(input).await?;
        }
        Ok(self.receiving.streams[input.0].fields.clone())
    }

    /// Returns the next batch of the main input, which is never empty.
    pub async fn next(&mut self) -> StepResult<Option<Batch>> {
        self.next_from(Input::MAIN).await
    }

    pub async fn next_from(&mut self, input: Input) -> StepResult<Option<Batch>> {
        while let Some(batch) = self.next_unchecked(input).await? {
            let rejects = find_conversion_errors(&batch, &self.find_validated_columns(&batch));
            if rejects.is_empty() {
                return Ok(Some(batch));
            }
            let row_offset = self.receiving.streams[input.0].row_count - batch.len() as u64;
            let (valid_rows, error) = self.reject_input_rows(batch, rejects, row_offset).await?;
            self.receiving.streams[input.0].error = error;
            if !valid_rows.is_empty() {
                return Ok(Some(valid_rows));
            }
        }
        Ok(None)
    }

    /// Returns the next batch from any of `inputs`, with that input's index. An exhausted input is reported once, with
    /// no batch, and must then be omitted. Cancel-safe.
    pub async fn next_from_any(&mut self, inputs: &[Input]) -> StepResult<(usize, Option<Batch>)> {
        self.wait_for_start().await?;
        if let Some(ready_index) = inputs.iter().position(|input| self.receiving.streams[input.0].peeked.is_some()) {
            return Ok((ready_index, self.next_unchecked(inputs[ready_index]).await?));
        }
        let upstream_steps =
            inputs.iter().map(|input| self.receiving.streams[input.0].upstream_steps.clone()).collect::<Vec<_>>();
        let input_queues = self.receiving.input_queues.clone();
        let ready_index = self.wait_idle(input_queues.wait_for_ready_group(&upstream_steps)).await?;
        Ok((ready_index, self.next_unchecked(inputs[ready_index]).await?))
    }

    /// Returns the next batch without validating lazily converted fields. Cancel-safe.
    pub(super) async fn next_unchecked(&mut self, input: Input) -> StepResult<Option<Batch>> {
        let stream = &mut self.receiving.streams[input.0];
        if let Some(error) = stream.error.take() {
            return Err(error);
        }
        let batch = match stream.peeked.take() {
            Some(batch) => Some(batch),
            None => self.receive(input).await?,
        };
        let batch = batch.map(|batch| self.receiving.take_prefix(input, batch));
        let row_count = batch.as_ref().map_or(0, Batch::len);
        self.receiving.streams[input.0].row_count += row_count as u64;
        self.add_to_counter(Counter::Read, row_count);
        Ok(batch)
    }

    async fn receive(&mut self, input: Input) -> StepResult<Option<Batch>> {
        self.wait_for_start().await?;
        let Some((upstream_index, mut batch)) = self.receive_resolved(input).await? else { return Ok(None) };
        self.status.samples.lock().inputs[upstream_index].1.add(&batch);
        let stream = &mut self.receiving.streams[input.0];
        let fields = stream.fields.get_or_insert_with(|| batch.fields().clone());
        if !Arc::ptr_eq(fields, batch.fields()) {
            let upstream_step = &self.receiving.upstream_steps[upstream_index];
            batch = conform_batch(&batch, fields, upstream_step, self.execution_context.format_settings())?;
        }
        let needed_fields = &self.execution_context.run_state.plan.steps[self.step_index].needed_inputs;
        let pruned_indexes = stream.pruned_indexes.get_or_insert_with(|| needed_fields.find_excluded_indexes(fields));
        Ok(Some(batch.prune_columns(pruned_indexes)))
    }

    /// Like [`Self::receive_in_order`], but first resolves the stream's fields if its upstream steps disagree on a
    /// type. Cancel-safe.
    async fn receive_resolved(&mut self, input: Input) -> StepResult<Option<(usize, Batch)>> {
        loop {
            let stream = &mut self.receiving.streams[input.0];
            if let Some(resolver) = stream.type_resolver.as_mut().filter(|resolver| resolver.is_resolved()) {
                stream.fields.get_or_insert_with(|| resolver.get_fields());
                if let Some(buffered) = resolver.pop()? {
                    return Ok(Some(buffered));
                }
                if let Some(end) = stream.type_resolver.take().and_then(|resolver| resolver.end) {
                    return end.map(|()| None);
                }
            }
            let is_first = stream.fields.is_none() && stream.type_resolver.is_none();
            let received = self.receive_in_order(input).await;
            if is_first && let Ok(Some((_, batch))) = &received {
                self.receiving.streams[input.0].type_resolver = self.create_type_resolver(input, batch.fields());
            }
            let Some(resolver) = &mut self.receiving.streams[input.0].type_resolver else { return received };
            match received {
                Ok(Some((upstream_index, batch))) => resolver.push(upstream_index, &batch)?,
                end => resolver.end = Some(end.map(drop)),
            }
        }
    }

    fn create_type_resolver(&self, input: Input, first_fields: &Fields) -> Option<TypeResolver> {
        let plan = &self.run_state.plan;
        let upstream_steps = self.receiving.streams[input.0]
            .upstream_steps
            .iter()
            .map(|index| plan.steps[self.step_index].upstream_steps[*index]);
        let upstream_steps: Vec<usize> = upstream_steps.collect();
        if upstream_steps.len() < 2 {
            return None;
        }
        let predicted_schemas = self.run_state.predict_input_fields(&upstream_steps, self.step_index);
        let resolver = TypeResolver::new(first_fields, &predicted_schemas, self.memory_pool())?;
        // Buffering would let the rest of the run continue past the row at which it must abort.
        let is_downstream = plan.compute_downstream_flags(self.step_index);
        let mut dependents = (0..plan.steps.len()).filter(|index| *index == self.step_index || is_downstream[*index]);
        (!dependents.any(|index| plan.steps[index].implementation.has_type("Abort"))).then_some(resolver)
    }

    /// Reads small inputs sequentially, as Kettle usually does, so the first input supplies the field names and format
    /// masks. After a timeout, or for large inputs, rows are taken in arrival order.
    async fn receive_in_order(&mut self, input: Input) -> StepResult<Option<(usize, Batch)>> {
        let input_queues = self.receiving.input_queues.clone();
        let upstream_steps = self.receiving.streams[input.0].upstream_steps.clone();
        loop {
            let stream = &self.receiving.streams[input.0];
            let current_index = stream.drained_step_count;
            if current_index + 1 >= upstream_steps.len()
                || stream.row_count > ROWS_PER_INPUT_BLOCK * upstream_steps.len() as u64
            {
                return self.wait_idle(input_queues.receive(&upstream_steps)).await?;
            }
            let timed_receive = tokio::time::timeout(
                INPUT_ORDER_TIMEOUT,
                input_queues.receive(&upstream_steps[current_index..=current_index]),
            );
            self.receiving.streams[input.0].drained_step_count = match self.wait_idle(timed_receive).await? {
                Ok(Ok(Some(rows))) => return Ok(Some(rows)),
                Ok(Ok(None)) => current_index + 1,
                Ok(Err(error @ StepError::Failed(_))) => return Err(error),
                Ok(Err(StepError::Stopped)) | Err(_) => upstream_steps.len(),
            };
        }
    }

    /// Returns the indexes of the lazily converted columns whose values this step uses.
    pub(super) fn find_validated_columns(&self, batch: &Batch) -> Vec<usize> {
        let named_indexes = || self.receiving.named_fields.iter().filter_map(|name| batch.fields().find_index(name));
        let may_have_unconverted = |column: &Column| column.validity().is_some() && column.source().is_some();
        (0..batch.columns().len())
            .filter(|index| may_have_unconverted(batch.column(*index)))
            .filter(|index| {
                self.receiving.validates_all_fields || named_indexes().any(|named_index| named_index == *index)
            })
            .collect()
    }
}

/// Returns a reject for each row in which one of the lazily converted `column_indexes` failed to convert.
pub(super) fn find_conversion_errors(batch: &Batch, column_indexes: &[usize]) -> Rejects {
    let mut rejects = Rejects::default();
    for &index in column_indexes {
        for row in 0..batch.len() {
            if let Some(value) = batch.column(index).get_unconverted(row) {
                let name = &batch.fields()[index].name;
                let cause = Failure::new(ErrorCode::Conversion, value.error).with_field(name).with_value(value.text);
                rejects.add(row, RowError::new("LAZY001", cause).with_fields(name));
            }
        }
    }
    rejects
}
