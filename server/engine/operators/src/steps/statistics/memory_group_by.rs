//! Hash aggregation. Once the table exceeds the memory limit it accepts no new groups, and their rows are sorted
//! instead.

use samovar_compute::relational::{
    Accumulator, Aggregates, Function, GroupSplitter, HashTableReservation, KeyEncoder, KeyIndex, MISSING, RowNumbers,
    Selection, SkipPolicy, Sorter, project_columns,
};
use samovar_core::spill::SpillQueue;
use samovar_runtime::Input;
use samovar_shared::steps::statistics::memory_group_by::MemoryGroupBy;

use super::aggregate::{NullRules, create_accumulator, find_input_column, resolve_function};
use crate::prelude::*;

impl Operator for MemoryGroupBy {
    fn get_field_access(&self) -> FieldAccess {
        FieldAccess::Named { other_fields: Vec::new(), forwards_input: false }
    }

    async fn run(&self, cx: &mut StepContext) -> StepResult {
        if let Some((_, message)) = self.find_unsupported_function() {
            fail!("{message}");
        }
        let Some(input) = cx.peek_input_fields().await? else { return emit_empty_input_row(self, cx).await };
        let plan = GroupingPlan::new(self, &input, cx)?;
        let mut table = GroupTable::new(&plan, cx);
        let mut reservation = HashTableReservation::new(cx.memory_pool());
        // Unbounded states grow even when the table accepts no new groups, so all their rows may have to be sorted.
        let has_unbounded_state = plan.functions.iter().any(|(function, _)| function.is_state_unbounded());
        let mut replay_queue = (has_unbounded_state && plan.key_count > 0).then(|| SpillQueue::new(cx.memory_pool()));
        let mut overflow_sorter: Option<Sorter> = None;
        let mut row_numbers = RowNumbers::default();

        while let Some(batch) = cx.next().await? {
            let batch = project_columns(&batch, &plan.columns);
            if let Some(overflow_sorter) = &mut overflow_sorter {
                overflow_sorter.add(&row_numbers.append_to(&table.add_to_existing_groups(&batch)?)).await?;
                continue;
            }
            table.add(&batch, plan.key_count)?;
            replay_queue.iter_mut().try_for_each(|replay_queue| replay_queue.push(&batch))?;
            if plan.key_count > 0 && !reservation.try_resize(table.estimate_bytes()) {
                let sorter = overflow_sorter.insert(Sorter::new(plan.encoder.clone(), &cx.create_task_context()));
                if let Some(mut replay_queue) = replay_queue.take() {
                    table = GroupTable::new(&plan, cx);
                    reservation = HashTableReservation::new(cx.memory_pool());
                    while let Some(batch) = replay_queue.pop()? {
                        sorter.add(&row_numbers.append_to(&batch)).await?;
                    }
                }
            }
        }
        drop(replay_queue);
        table.emit(&plan.output, cx).await?;
        drop(reservation);
        match overflow_sorter {
            Some(sorter) => group_sorted(sorter, &plan, cx).await,
            None => Ok(()),
        }
    }
}

async fn emit_empty_input_row(step: &MemoryGroupBy, cx: &mut StepContext) -> StepResult {
    if !step.should_always_output_row() {
        return Ok(());
    }
    let input = cx.resolve_input_fields(Input::MAIN).await?;
    let output = cx.build_output_fields(step, &input);
    let mut row = vec![Value::Null; output.len() - step.aggregates.len()];
    row.extend(step.aggregates.iter().map(|aggregate| Value::from(aggregate.kind.is_count().then_some(0))));
    cx.emit(Batch::repeat(output, &row, 1)?).await
}

struct GroupingPlan {
    /// The indexes of the input columns that are used, and their fields. The first `key_count` are the group keys.
    columns: Vec<usize>,
    fields: Vec<Field>,
    key_count: usize,
    encoder: KeyEncoder,
    /// Each function with the index of its input in `columns`.
    functions: Vec<(Function, Option<usize>)>,
    rules: NullRules,
    output: Arc<Fields>,
}

impl GroupingPlan {
    fn new(step: &MemoryGroupBy, input: &Fields, cx: &StepContext) -> StepResult<Self> {
        let mut columns = find_column_indexes(input, &step.group)?;
        let key_count = columns.len();
        let output = cx.build_output_fields(step, input);
        let rules = NullRules::new(SkipPolicy::NullOrEmpty, cx);
        let mut functions = Vec::new();
        for (aggregate, result_field) in step.aggregates.iter().zip(&output[key_count..]) {
            let input_index = find_input_column(aggregate, input)?.map(|column| {
                columns.iter().position(|used_column| *used_column == column).unwrap_or_else(|| {
                    columns.push(column);
                    columns.len() - 1
                })
            });
            functions.push((resolve_function(aggregate, result_field, rules, cx)?, input_index));
        }
        let fields = columns.iter().map(|column| input[*column].clone()).collect();
        let encoder = KeyEncoder::new_exact(0..key_count, cx.format_settings().empty_differs_from_null);
        Ok(Self { columns, fields, key_count, encoder, functions, rules, output })
    }

    fn create_accumulators(&self, cx: &StepContext) -> Vec<Accumulator> {
        let accumulators =
            self.functions.iter().zip(&self.output[self.key_count..]).map(|((function, input_index), result_field)| {
                create_accumulator(
                    function,
                    input_index.map(|input_index| (input_index, &self.fields[input_index])),
                    result_field,
                    self.rules,
                    cx,
                )
            });
        accumulators.collect()
    }
}

struct GroupTable {
    index: KeyIndex,
    /// The group fields of each group's first row.
    keys: Vec<Batch>,
    key_bytes: usize,
    aggregates: Aggregates,
}

impl GroupTable {
    fn new(plan: &GroupingPlan, cx: &StepContext) -> Self {
        let aggregates = plan.create_accumulators(cx).into_iter().collect();
        Self { index: KeyIndex::new(plan.encoder.clone()), keys: Vec::new(), key_bytes: 0, aggregates }
    }

    fn add(&mut self, batch: &Batch, key_count: usize) -> StepResult {
        let (group_ids, new_rows) = self.index.insert(batch)?;
        if !new_rows.is_empty() {
            let new_rows = new_rows.into();
            let columns =
                batch.columns()[..key_count].iter().map(|column| column.without_source().take(&new_rows).compact());
            let new_keys =
                Batch::new(Arc::new(batch.fields()[..key_count].to_vec().into()), columns.collect(), new_rows.len());
            self.key_bytes += new_keys.estimate_bytes();
            self.keys.push(new_keys);
            self.aggregates.ensure_group_count(self.index.key_count());
        }
        self.aggregates.add(batch, &group_ids);
        self.aggregates.take_error()
    }

    /// Aggregates the rows whose groups are in the table, and returns the other rows.
    fn add_to_existing_groups(&mut self, batch: &Batch) -> StepResult<Batch> {
        let mut group_ids = self.index.find(batch)?;
        let is_existing = group_ids.iter().map(|group| *group != MISSING).collect();
        group_ids.retain(|group| *group != MISSING);
        self.aggregates.add(&batch.filter(&is_existing), &group_ids);
        self.aggregates.take_error().map(|()| batch.filter(&!&is_existing))
    }

    fn estimate_bytes(&self) -> usize {
        self.index.estimate_bytes() + self.key_bytes + self.aggregates.estimate_bytes()
    }

    async fn emit(mut self, output: &Arc<Fields>, cx: &mut StepContext) -> StepResult {
        drop(self.index);
        let mut first_group = 0;
        for keys in self.keys {
            cx.emit(keys.extend(output, self.aggregates.build_results(first_group..first_group + keys.len())?)).await?;
            first_group += keys.len();
        }
        Ok(())
    }
}

/// Aggregates the numbered rows that `sorter` orders by key, and emits the groups in order of their first rows.
async fn group_sorted(sorter: Sorter, plan: &GroupingPlan, cx: &mut StepContext) -> StepResult {
    let row_number_field = Field::new("", ValueType::Integer);
    let create_first_accumulator = |column, field| {
        Accumulator::new(
            &Function::Pick(Selection::First(SkipPolicy::Nothing)),
            Some((column, field)),
            field,
            cx.format_settings(),
        )
    };
    let keys =
        plan.fields[..plan.key_count].iter().enumerate().map(|(column, field)| create_first_accumulator(column, field));
    let mut aggregates: Aggregates = keys
        .chain(plan.create_accumulators(cx))
        .chain([create_first_accumulator(plan.columns.len(), &row_number_field)])
        .collect();
    let fields: Arc<Fields> =
        Arc::new(plan.output.iter().cloned().chain([row_number_field]).collect::<Vec<_>>().into());

    let mut splitter = GroupSplitter::new(plan.encoder.clone());
    let mut group_sorter = RowNumbers::create_sorter(plan.output.len(), &cx.create_task_context());
    let mut merger = sorter.finish().await?;
    while let Some(batch) = merger.next().await? {
        let split = splitter.split(&batch)?;
        aggregates.ensure_group_count(split.count_closed_groups() + 1);
        aggregates.add(&batch, &split.group_ids);
        aggregates.take_error()?;
        group_sorter
            .add(&Batch::new(
                fields.clone(),
                aggregates.take_results(split.count_closed_groups())?,
                split.count_closed_groups(),
            ))
            .await?;
    }
    if splitter.get_last_row().is_some() {
        group_sorter.add(&Batch::new(fields, aggregates.take_results(1)?, 1)).await?;
    }
    crate::common::sorting::emit_sorted(group_sorter, &plan.output, cx).await
}
