//! Collects the rows that a document parser produces, and passes them to its step.

use std::sync::Arc;

use samovar_core::batch::{Batch, BatchBuilder};
use samovar_core::error::{StepError, StepResult};
use samovar_core::rejects::RowError;
use samovar_shared::value::{Fields, Value};
use tokio::sync::mpsc::Sender;

/// A batch of the parser's fields, with its metadata.
pub(super) struct ParsedBatch {
    pub rows: Batch,
    pub metadata: BatchMetadata,
}

#[derive(Default)]
pub(super) struct BatchMetadata {
    /// The index of the input row that each row came from.
    pub input_row_indexes: Vec<u32>,
    /// Row indexes and their errors, in row order.
    pub errors: Vec<(usize, RowError)>,
    pub input_count: usize,
    pub is_last: bool,
}

pub struct RowCollector {
    builder: BatchBuilder,
    pub(super) metadata: BatchMetadata,
    /// The index of the input row whose document is being parsed.
    pub(super) input_row_index: u32,
    /// For a parser on a dedicated thread: the sender for batches, and the maximum rows per batch.
    pub(super) channel: Option<(Sender<ParsedBatch>, usize)>,
}

impl RowCollector {
    pub(super) fn new(fields: &Arc<Fields>) -> Self {
        Self {
            builder: BatchBuilder::new(fields.clone()),
            metadata: BatchMetadata::default(),
            input_row_index: 0,
            channel: None,
        }
    }

    /// Adds a row. Missing trailing values are null.
    pub fn push<'a>(&mut self, values: impl IntoIterator<Item = Value<'a>>) -> StepResult {
        self.builder.push(values)?;
        self.metadata.input_row_indexes.push(self.input_row_index);
        if self.channel.as_ref().is_some_and(|(_, max_rows)| self.builder.is_full(*max_rows)) {
            self.send_batch()
        } else {
            Ok(())
        }
    }

    /// Adds a rejected row, with the `values` that were read before the `error`.
    pub fn reject<'a>(&mut self, values: impl IntoIterator<Item = Value<'a>>, error: RowError) -> StepResult {
        self.metadata.errors.push((self.builder.len(), error));
        self.push(values)
    }

    /// Buffers the rows that `read` produces from a file, and discards them if it fails.
    pub fn read_atomically(&mut self, read: impl FnOnce(&mut Self) -> StepResult) -> StepResult {
        let channel = self.channel.take();
        let result = read(self).inspect_err(|_| drop(self.take_batch()));
        self.channel = channel;
        result
    }

    /// Increments the input counter of a step that does not count output rows as input.
    pub fn increment_input_count(&mut self) {
        self.metadata.input_count += 1;
    }

    /// Ends the step after the rows collected so far.
    pub fn end_step(&mut self) {
        self.metadata.is_last = true;
    }

    pub(super) fn take_batch(&mut self) -> ParsedBatch {
        ParsedBatch { rows: self.builder.finish(), metadata: std::mem::take(&mut self.metadata) }
    }

    /// Blocks while the channel is full, and returns [`StepError::Stopped`] once the receiver is dropped.
    pub(super) fn send_batch(&mut self) -> StepResult {
        let parsed_batch = self.take_batch();
        self.channel.as_ref().and_then(|(sender, _)| sender.blocking_send(parsed_batch).ok()).ok_or(StepError::Stopped)
    }
}
