//! An operator's output for one input batch.

use arrow_buffer::BooleanBuffer;
use samovar_core::batch::Batch;
use samovar_core::rejects::Rejects;

/// The destination of output rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// Distributed or copied to all downstream steps, according to the step's setting.
    All,
    /// The downstream step that [`StepContext::find_target`](crate::StepContext::find_target) returned.
    Hop(usize),
}

/// Output rows, each traceable to the input row that produced it.
///
/// This lets the runner drop the output of rejected rows, and of all rows after a fatal error, so an operator only
/// writes a placeholder for an invalid row. A plain [`Batch`] converts if it has one row for each input row.
pub struct BatchOutput {
    batch: Batch,
    input_rows: Option<Vec<u32>>,
    routes: Option<Vec<(Target, BooleanBuffer)>>,
}

impl From<Batch> for BatchOutput {
    fn from(batch: Batch) -> Self {
        Self { batch, input_rows: None, routes: None }
    }
}

impl BatchOutput {
    /// Creates output with any number of rows for each input row. `input_rows` has the input row index of each.
    pub fn with_input_rows(batch: Batch, input_rows: Vec<u32>) -> Self {
        Self { batch, input_rows: Some(input_rows), routes: None }
    }

    /// Creates output with one row for each input row, sent to every target whose mask selects it, or else dropped.
    pub fn with_routes(batch: Batch, routes: Vec<(Target, BooleanBuffer)>) -> Self {
        Self { batch, input_rows: None, routes: Some(routes) }
    }

    /// Returns, for each route, a mask of the rows that come from valid input rows before `end_row`.
    fn build_masks(&self, rejects: &Rejects, end_row: Option<usize>) -> Vec<(Target, BooleanBuffer)> {
        let valid_mask = if rejects.is_empty() && end_row.is_none() {
            BooleanBuffer::new_set(self.batch.len())
        } else {
            BooleanBuffer::collect_bool(self.batch.len(), |row| {
                let input_row = self.input_rows.as_ref().map_or(row, |input_rows| input_rows[row] as usize);
                !rejects.contains(input_row) && end_row.is_none_or(|end_row| input_row < end_row)
            })
        };
        match &self.routes {
            Some(routes) => routes.iter().map(|(target, mask)| (*target, mask & &valid_mask)).collect(),
            None => vec![(Target::All, valid_mask)],
        }
    }
}

/// A batch that is ready for [`StepContext::emit_processed`](crate::StepContext::emit_processed). Construction copies
/// the rows, so construct it in the worker task.
pub struct ProcessedBatch {
    pub(crate) input: Batch,
    pub(crate) rejects: Rejects,
    pub(crate) parts: Vec<RoutedRows>,
    output: BatchOutput,
}

pub(crate) struct RoutedRows {
    pub target: Target,
    pub rows: Batch,
    mask: BooleanBuffer,
}

impl ProcessedBatch {
    /// `input` supplies the error hop's rows for the entries in `rejects`.
    pub fn new(input: Batch, output: impl Into<BatchOutput>, mut rejects: Rejects) -> Self {
        rejects.sort();
        let mut processed = Self { input, rejects, parts: Vec::new(), output: output.into() };
        processed.split_by_target(None);
        processed
    }

    pub(crate) fn split_by_target(&mut self, end_row: Option<usize>) {
        let build_part = |(target, mask)| RoutedRows { target, rows: self.output.batch.filter(&mask), mask };
        self.parts = self.output.build_masks(&self.rejects, end_row).into_iter().map(build_part).collect();
    }

    /// Returns the rows of all parts, in the order in which Kettle would have written them.
    pub(crate) fn merge_in_row_order(&self) -> Batch {
        let mut rows: Vec<u32> = self.parts.iter().flat_map(|part| part.mask.set_indices_u32()).collect();
        rows.sort_unstable();
        self.output.batch.take(&rows.into())
    }
}
