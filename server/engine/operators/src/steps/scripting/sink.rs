//! Collects the rows that a script produces, in order.

use std::mem::take;

use arrow_array::UInt32Array;
use samovar_core::batch::ColumnBuilder;
use samovar_core::error::StepError;
use tokio::sync::mpsc::Sender;

use super::rows::ScriptPlan;
use crate::prelude::*;

/// A request from the script thread to its operator.
pub enum Event {
    RequestBatch,
    Processed(Box<ProcessedBatch>),
    /// Rows from `putRow` that are emitted even if their input row is later rejected.
    Put(Batch),
    Abort,
}

const FORWARDED_SOURCE: usize = 0;
const PUT_SOURCE: usize = 1;
/// The output is sent when the text and binary values that the script has produced reach this size.
const MAX_PENDING_BYTES: usize = 4 << 20;

pub struct Sink {
    pub fields: Arc<Fields>,
    input: Batch,
    /// The index of the first input row that has not been sent, and of the row that the script is processing.
    start_index: usize,
    row_index: usize,
    /// The input rows that are forwarded, and the columns that the script computes for them.
    forwarded_indexes: Vec<u32>,
    result_builders: Vec<(usize, ColumnBuilder)>,
    put_rows: BatchBuilder,
    /// For each output row: its source and index in that source, and its input row relative to `start_index`.
    output_sources: Vec<(usize, usize)>,
    input_indexes: Vec<u32>,
    rejects: Rejects,
    max_batch_rows: usize,
    pending_bytes: usize,
    event_sender: Sender<Event>,
    pub read_count: u64,
    pub written_count: u64,
    pub rejected_count: u64,
}

impl Sink {
    pub fn new(plan: &ScriptPlan, max_batch_rows: usize, event_sender: Sender<Event>) -> Self {
        let create_builder = |column: usize| (column, ColumnBuilder::new(plan.output[column].kind, 0));
        Self {
            fields: plan.output.clone(),
            input: Batch::without_fields(0),
            start_index: 0,
            row_index: 0,
            forwarded_indexes: Vec::new(),
            result_builders: plan.results.iter().map(|result| create_builder(result.column_index)).collect(),
            put_rows: BatchBuilder::new(plan.output.clone()),
            output_sources: Vec::new(),
            input_indexes: Vec::new(),
            rejects: Rejects::default(),
            max_batch_rows,
            pending_bytes: 0,
            event_sender,
            read_count: 0,
            written_count: 0,
            rejected_count: 0,
        }
    }

    pub fn send_event(&self, event: Event) -> StepResult {
        self.event_sender.blocking_send(event).map_err(|_| StepError::Stopped)
    }

    pub fn begin_batch(&mut self, input: Batch) {
        self.input = input;
        self.start_index = 0;
        self.row_index = 0;
    }

    /// Returns the row that the script is processing; for the end script, the last row.
    pub fn get_current_row(&self) -> Batch {
        self.input.slice(self.row_index.min(self.input.len() - 1), 1)
    }

    pub fn advance(&mut self) -> StepResult {
        self.row_index += 1;
        if self.pending_bytes >= MAX_PENDING_BYTES { self.flush() } else { Ok(()) }
    }

    /// Forwards the current row, with a value for each of the plan's result columns.
    pub fn forward_row(&mut self, values: &[Value]) -> StepResult {
        self.result_builders.iter_mut().zip(values).try_for_each(|((_, column), value)| column.push(value))?;
        self.pending_bytes += count_bytes(values);
        self.record_output_row(FORWARDED_SOURCE, self.forwarded_indexes.len());
        self.forwarded_indexes.push(self.row_index as u32);
        Ok(())
    }

    pub fn put_row(&mut self, values: Vec<Value>) -> StepResult {
        self.pending_bytes += count_bytes(&values);
        self.put_rows.push(values)?;
        self.record_output_row(PUT_SOURCE, self.put_rows.len() - 1);
        if self.put_rows.len() >= self.max_batch_rows || self.pending_bytes >= MAX_PENDING_BYTES {
            self.flush()
        } else {
            Ok(())
        }
    }

    pub fn reject_row(&mut self, error: RowError) -> StepResult {
        if self.input_indexes.last() == Some(&((self.row_index - self.start_index) as u32)) {
            self.flush()?;
        }
        self.rejected_count += 1;
        self.rejects.add(self.row_index - self.start_index, error);
        Ok(())
    }

    fn record_output_row(&mut self, source: usize, index: usize) {
        self.output_sources.push((source, index));
        self.input_indexes.push((self.row_index - self.start_index) as u32);
        self.written_count += 1;
    }

    /// Sends the completed input rows with their output, and then the `putRow` output of the current row so far.
    pub fn flush(&mut self) -> StepResult {
        let output = self.take_output();
        let mut input_indexes = take(&mut self.input_indexes);
        let completed_count = self.row_index - self.start_index;
        let completed_output_count =
            input_indexes.partition_point(|input_index| (*input_index as usize) < completed_count);
        if completed_count > 0 {
            input_indexes.truncate(completed_output_count);
            let input = self.input.slice(self.start_index, completed_count);
            let rows = output.slice(0, completed_output_count);
            let processed =
                ProcessedBatch::new(input, BatchOutput::with_input_rows(rows, input_indexes), take(&mut self.rejects));
            self.send_event(Event::Processed(Box::new(processed)))?;
        }
        self.start_index = self.row_index;
        self.pending_bytes = 0;
        if completed_output_count < output.len() {
            self.send_event(Event::Put(output.slice(completed_output_count, output.len() - completed_output_count)))?;
        }
        Ok(())
    }

    fn take_output(&mut self) -> Batch {
        let forwarded_indexes = take(&mut self.forwarded_indexes);
        let output_sources = take(&mut self.output_sources);
        let forwarded_input = if forwarded_indexes.len() == self.input.len() {
            self.input.clone()
        } else {
            self.input.take(&UInt32Array::from(forwarded_indexes))
        };
        let columns = (0..self.fields.len()).map(|column_index| {
            match self.result_builders.iter_mut().find(|(column, _)| *column == column_index) {
                Some((_, builder)) => builder.finish(),
                None => forwarded_input.column(column_index).clone(),
            }
        });
        let forwarded_batch = Batch::new(self.fields.clone(), columns.collect(), forwarded_input.len());
        if self.put_rows.is_empty() {
            forwarded_batch
        } else {
            Batch::interleave(&[forwarded_batch, self.put_rows.finish()], &output_sources)
        }
    }
}

fn count_bytes(values: &[Value]) -> usize {
    let get_length = |value: &Value| match value {
        Value::String(text) => text.len(),
        Value::Binary(bytes) => bytes.len(),
        _ => 0,
    };
    values.iter().map(get_length).sum()
}
