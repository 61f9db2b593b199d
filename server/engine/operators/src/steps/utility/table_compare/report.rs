//! Buffers differences for the error hop.

use samovar_core::batch::ColumnBuilder;

use crate::prelude::*;

/// Each difference is the input row, with a key and two values written into three of its fields.
pub struct DifferenceReport {
    row: Batch,
    detail_columns: Vec<usize>,
    differences: Vec<(RowError, [Option<String>; 3])>,
}

impl DifferenceReport {
    pub fn new(row: &Batch, detail_columns: &[usize]) -> Self {
        Self { row: row.clone(), detail_columns: detail_columns.to_vec(), differences: Vec::new() }
    }

    pub fn add(&mut self, error: RowError, details: [Option<String>; 3]) {
        self.differences.push((error, details));
    }

    /// Returns the number of buffered differences.
    pub fn len(&self) -> usize {
        self.differences.len()
    }

    /// Sends the buffered differences to the error hop. Without one, the first difference fails the step.
    pub async fn flush(&mut self, cx: &mut StepContext) -> StepResult {
        let fields = self.row.fields().clone();
        let row_count = self.len();
        if row_count == 0 {
            return Ok(());
        }
        let mut columns = self.row.take(&vec![0; row_count].into()).columns().to_vec();
        for (index, &column) in self.detail_columns.iter().enumerate() {
            let mut texts = ColumnBuilder::new(fields[column].kind, row_count);
            let push_result =
                self.differences.iter().try_for_each(|(_, details)| texts.push(&details[index].as_deref().into()));
            push_result.with_context(|| format!("{:?} must be a String field", fields[column].name))?;
            columns[column] = texts.finish();
        }
        let mut rejects = Rejects::default();
        self.differences.drain(..).enumerate().for_each(|(row, (error, _))| rejects.add(row, error));
        let empty_output = BatchOutput::with_routes(Batch::without_fields(row_count), Vec::new());
        cx.emit_processed(ProcessedBatch::new(Batch::new(fields, columns, row_count), empty_output, rejects)).await
    }
}
