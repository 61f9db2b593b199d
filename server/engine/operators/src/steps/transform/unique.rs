use samovar_compute::relational::{GroupSplitter, KeyEncoder, build_integer_column};
use samovar_shared::steps::transform::unique::{DuplicateHandling, Unique};

use crate::prelude::*;

impl Operator for Unique {
    fn get_field_access(&self) -> FieldAccess {
        FieldAccess::from_field_list(!self.keys.is_empty())
    }

    async fn run(&self, cx: &mut StepContext) -> StepResult {
        cx.set_validates_all_fields(self.keys.is_empty());
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let output = cx.build_output_fields(self, &input);
        let names: Vec<&str> = self.keys.iter().map(|key| key.field.as_str()).collect();
        let mut splitter = GroupSplitter::new(KeyEncoder::from_fields(
            &output,
            &find_key_columns(&input, &names)?,
            cx.format_settings(),
        )?);
        let error = build_duplicate_error(&self.duplicates, "UNR001", &names, cx);
        let append_counts =
            |rows: Batch, counts: Vec<i64>| rows.extend(&output, self.count_rows.then(|| build_integer_column(counts)));

        // A group's first row is emitted when the next group begins, because only then is its count known.
        let mut open_row: Option<Batch> = None;
        let mut open_count: i64 = 0;
        while let Some(batch) = cx.next().await? {
            let split = splitter.split(&batch)?;
            let mut rejects = Rejects::default();
            if let Some(error) = &error {
                (0..batch.len())
                    .filter(|row| !split.is_group_start(*row))
                    .for_each(|row| rejects.add(row, error.clone()));
            }
            let sources = [open_row.take().unwrap_or_else(|| batch.slice(0, 1)), batch.clone()];
            let mut first_rows: Vec<_> =
                [(0, 0)].into_iter().chain(split.start_rows.iter().map(|row| (1, *row as usize))).collect();
            let group_starts = || split.start_rows.iter().map(|row| i64::from(*row));
            let starts = [-open_count].into_iter().chain(group_starts());
            let mut counts: Vec<i64> =
                group_starts().chain([batch.len() as i64]).zip(starts).map(|(end, start)| end - start).collect();
            open_row = first_rows.pop().map(|(source, row)| sources[source].slice(row, 1));
            open_count = counts.pop().unwrap_or(0);
            let closed_rows = append_counts(Batch::interleave(&sources, &first_rows), counts);
            cx.emit_processed(ProcessedBatch::new(
                batch,
                BatchOutput::with_input_rows(closed_rows, split.start_rows),
                rejects,
            ))
            .await?;
        }
        match open_row {
            Some(row) => cx.emit(append_counts(row, vec![open_count])).await,
            None => Ok(()),
        }
    }
}

/// Returns the indexes of the columns in `names`, or of all columns if `names` is empty.
pub fn find_key_columns(input: &Fields, names: &[&str]) -> StepResult<Vec<usize>> {
    if names.is_empty() { Ok((0..input.len()).collect()) } else { find_column_indexes(input, names) }
}

/// Returns the error for a duplicate row, or `None` if duplicates do not go to an error hop.
pub fn build_duplicate_error(
    duplicates: &DuplicateHandling,
    code: &'static str,
    names: &[&str],
    cx: &StepContext,
) -> Option<RowError> {
    let error = RowError::new(code, duplicates.error_description.resolve(cx.variables()));
    let error = if names.is_empty() { error } else { error.with_fields(&names.join(",")) };
    (duplicates.are_rejected && cx.has_error_hop()).then_some(error)
}
