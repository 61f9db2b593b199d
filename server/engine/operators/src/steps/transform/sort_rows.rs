use samovar_compute::relational::{GroupSplitter, KeyEncoder, Sorter, append_column, build_integer_column};
use samovar_shared::steps::transform::sort_rows::SortRows;

use crate::common::sorting::emit_sorted;
use crate::prelude::*;

impl Operator for SortRows {
    fn get_field_access(&self) -> FieldAccess {
        FieldAccess::FORWARDING
    }

    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let output = cx.build_output_fields(self, &input);
        let columns = find_column_indexes(&input, self.keys.iter().map(|key| &key.field))?;
        let mut encoder = KeyEncoder::from_fields(&output, &columns, cx.format_settings())?;

        let presorted =
            find_column_indexes(&input, self.keys.iter().filter(|key| key.presorted).map(|key| &key.field))?;
        let mut presorted_groups = None;
        if !presorted.is_empty() {
            presorted_groups =
                Some(PresortedGroups::new(KeyEncoder::from_fields(&input, &presorted, cx.format_settings())?));
            encoder = KeyEncoder::new_exact([input.len()], false).chain(&encoder);
        }
        let create_sorter =
            |cx: &StepContext| Sorter::new(encoder.clone(), &cx.create_task_context()).with_unique(self.unique);

        let mut sorter = create_sorter(cx);
        while let Some(batch) = cx.next().await? {
            // Key fields lose lazy conversion: they are written from their values, not from their source text.
            let strip_key_source = |(index, column): (usize, &Column)| {
                if columns.contains(&index) { column.without_source() } else { column.clone() }
            };
            let mut batch = Batch::new(
                output.clone(),
                batch.columns().iter().enumerate().map(strip_key_source).collect(),
                batch.len(),
            );
            if let Some(presorted_groups) = &mut presorted_groups {
                let last_start;
                (batch, last_start) = presorted_groups.append_group_ids(&batch)?;
                if let Some(start) = last_start {
                    sorter.add(&batch.slice(0, start)).await?;
                    emit_sorted(std::mem::replace(&mut sorter, create_sorter(cx)), &output, cx).await?;
                    batch = batch.slice(start, batch.len() - start);
                }
            }
            sorter.add(&batch).await?;
        }
        emit_sorted(sorter, &output, cx).await
    }
}

/// Finds the groups of rows with equal presorted keys. Each group is sorted separately.
struct PresortedGroups {
    splitter: GroupSplitter,
    group_count: i64,
    is_group_start: bool,
}

impl PresortedGroups {
    fn new(encoder: KeyEncoder) -> Self {
        Self { splitter: GroupSplitter::new(encoder), group_count: 0, is_group_start: true }
    }

    /// Appends each row's group id. Also returns the first row of the last group, if that group starts in `batch`.
    fn append_group_ids(&mut self, batch: &Batch) -> StepResult<(Batch, Option<usize>)> {
        let split = self.splitter.split(batch)?;
        let mut last_start = None;
        let group_ids = build_integer_column((0..batch.len()).map(|row| {
            // SortRows.processRow never compares the second row of a later group with its first.
            self.is_group_start = !self.is_group_start && split.is_group_start(row);
            if self.is_group_start {
                self.group_count += 1;
                last_start = Some(row);
            }
            self.group_count
        }));
        Ok((append_column(batch, ValueType::Integer, group_ids), last_start))
    }
}
