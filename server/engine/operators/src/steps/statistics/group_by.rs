use samovar_compute::relational::{
    Accumulator, Aggregates, Function, GroupSplitter, KeyEncoder, SkipPolicy, project_columns,
};
use samovar_core::spill::SpillQueue;
use samovar_runtime::Input;
use samovar_shared::steps::statistics::group_by::GroupBy;

use super::aggregate::{NullRules, create_accumulator, find_input_column, resolve_function};
use crate::prelude::*;

impl Operator for GroupBy {
    fn get_field_access(&self) -> FieldAccess {
        FieldAccess::Named { other_fields: Vec::new(), forwards_input: self.all_rows }
    }

    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let has_rows = cx.peek_input_fields().await?.is_some();
        if !has_rows && !self.should_always_output_row() {
            return Ok(());
        }
        let input = cx.resolve_input_fields(Input::MAIN).await?;
        let output = cx.build_output_fields(self, &input);
        let first_result_index = output.len() - self.aggregates.len() - usize::from(self.adds_line_number());

        let rules = NullRules::new(SkipPolicy::Null, cx);
        let mut group_aggregates = Vec::new();
        let mut running_aggregates = Vec::new();
        let mut is_running = Vec::new();
        for (aggregate, result_field) in self.aggregates.iter().zip(&output[first_result_index..]) {
            let function = resolve_function(aggregate, result_field, rules, cx)?;
            // Unless all rows are output, a running aggregate receives no values.
            let reads_input = has_rows && (self.all_rows || !aggregate.kind.is_cumulative());
            let column = if has_rows { find_input_column(aggregate, &input)? } else { None };
            let input_field = column.filter(|_| reads_input).map(|column| (column, &input[column]));
            is_running.push(self.all_rows && aggregate.kind.is_cumulative());
            if self.all_rows && aggregate.kind.is_cumulative() {
                running_aggregates.push(Accumulator::new(&function, input_field, result_field, cx.format_settings()));
            } else {
                group_aggregates.push(create_accumulator(&function, input_field, result_field, rules, cx));
            }
        }
        if self.adds_line_number() {
            is_running.push(true);
            running_aggregates.push(Accumulator::new(
                &Function::CountRows,
                None,
                &output[output.len() - 1],
                cx.format_settings(),
            ));
        }
        let mut group_aggregates: Aggregates = group_aggregates.into_iter().collect();

        if !has_rows {
            group_aggregates.ensure_group_count(1);
            let keys = output[..first_result_index].iter().map(|field| Column::new_null(field.kind, 1));
            let columns = keys.chain(group_aggregates.build_results(0..1)?).collect();
            return cx.emit(Batch::new(output, columns, 1)).await;
        }
        let group_columns = find_column_indexes(&input, &self.group)?;
        let splitter = GroupSplitter::new(KeyEncoder::from_fields(&input, &group_columns, cx.format_settings())?);
        if self.all_rows {
            let running_aggregates = running_aggregates.into_iter().collect();
            return AllRowsAggregator { group_aggregates, running_aggregates, is_running, output }
                .run(splitter, cx)
                .await;
        }
        emit_group_summaries(splitter, group_aggregates, &group_columns, &output, cx, |aggregates, batch, group_ids| {
            aggregates.add(batch, group_ids)
        })
        .await
    }
}

/// Emits one row for each group: the `retained_columns` of its last row, followed by its aggregate results.
pub async fn emit_group_summaries(
    mut splitter: GroupSplitter,
    mut aggregates: Aggregates,
    retained_columns: &[usize],
    output: &Arc<Fields>,
    cx: &mut StepContext,
    mut accumulate: impl FnMut(&mut Aggregates, &Batch, &[u32]),
) -> StepResult {
    while let Some(batch) = cx.next().await? {
        let split = splitter.split(&batch)?;
        aggregates.ensure_group_count(split.count_closed_groups() + 1);
        accumulate(&mut aggregates, &batch, &split.group_ids);
        let closed_count = aggregates.count_valid_groups(split.count_closed_groups());
        if closed_count > 0 {
            let last_rows = project_columns(&split.get_last_rows(&batch, closed_count), retained_columns);
            cx.emit(last_rows.extend(output, aggregates.take_results(closed_count)?)).await?;
        }
        aggregates.take_error()?;
    }
    let Some(last_row) = splitter.get_last_row() else { return Ok(()) };
    cx.emit(project_columns(last_row, retained_columns).extend(output, aggregates.take_results(1)?)).await
}

/// Emits every row with its group's results, so it buffers the rows of the open group.
struct AllRowsAggregator {
    group_aggregates: Aggregates,
    running_aggregates: Aggregates,
    /// For each added field, whether it comes from `running_aggregates` or from `group_aggregates`.
    is_running: Vec<bool>,
    output: Arc<Fields>,
}

impl AllRowsAggregator {
    async fn run(mut self, mut splitter: GroupSplitter, cx: &mut StepContext) -> StepResult {
        let added_fields = self.is_running.iter().zip(&self.output[self.output.len() - self.is_running.len()..]);
        let input_fields = self.output[..self.output.len() - self.is_running.len()].iter();
        let pending_fields: Vec<Field> = input_fields
            .chain(added_fields.filter(|(is_running, _)| **is_running).map(|(_, field)| field))
            .cloned()
            .collect();
        let pending_fields = Arc::new(Fields::from(pending_fields));

        let mut pending_rows = SpillQueue::new(cx.memory_pool());
        while let Some(batch) = cx.next().await? {
            let split = splitter.split(&batch)?;
            self.group_aggregates.ensure_group_count(split.count_closed_groups() + 1);
            self.running_aggregates.ensure_group_count(split.count_closed_groups() + 1);
            self.group_aggregates.add(&batch, &split.group_ids);
            let rows = batch.extend(&pending_fields, self.running_aggregates.add_running(&batch, &split.group_ids));
            let closed_count = self
                .running_aggregates
                .count_valid_groups(self.group_aggregates.count_valid_groups(split.count_closed_groups()));
            let open_start = closed_count.checked_sub(1).map_or(0, |last| split.start_rows[last] as usize);
            if closed_count > 0 {
                let results = self.group_aggregates.take_results(closed_count)?;
                self.running_aggregates.discard_groups(closed_count);
                self.emit_pending(&mut pending_rows, &results, cx).await?;
                cx.emit(self.append_results(
                    &rows.slice(0, open_start),
                    &results,
                    split.group_ids[..open_start].to_vec(),
                ))
                .await?;
            }
            self.group_aggregates.take_error()?;
            self.running_aggregates.take_error()?;
            pending_rows.push(&rows.slice(open_start, rows.len() - open_start))?;
        }
        let results = self.group_aggregates.take_results(1)?;
        self.emit_pending(&mut pending_rows, &results, cx).await
    }

    /// Emits `pending_rows`, which belong to the first group in `results`.
    async fn emit_pending(
        &self,
        pending_rows: &mut SpillQueue,
        results: &[Column],
        cx: &mut StepContext,
    ) -> StepResult {
        while let Some(rows) = pending_rows.pop()? {
            cx.emit(self.append_results(&rows, results, vec![0; rows.len()])).await?;
        }
        Ok(())
    }

    fn append_results(&self, rows: &Batch, results: &[Column], group_ids: Vec<u32>) -> Batch {
        let group_ids = group_ids.into();
        let (input_columns, running_aggregates) = rows.columns().split_at(self.output.len() - self.is_running.len());
        let mut running_aggregates = running_aggregates.iter().cloned();
        let mut group_aggregates = results.iter().map(|column| column.take(&group_ids));
        let added_columns = self
            .is_running
            .iter()
            .filter_map(|is_running| if *is_running { running_aggregates.next() } else { group_aggregates.next() });
        Batch::new(self.output.clone(), input_columns.iter().cloned().chain(added_columns).collect(), rows.len())
    }
}
