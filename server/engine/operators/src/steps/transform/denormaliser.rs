use foldhash::HashMap;
use samovar_compute::relational::{Accumulator, Function, GroupSplitter, KeyEncoder, Selection, SkipPolicy};
use samovar_shared::steps::transform::denormaliser::{Denormaliser, PivotAggregation, TargetField};

use crate::prelude::*;
use crate::steps::statistics::aggregate::{NullRules, get_sum_function};
use crate::steps::statistics::group_by::emit_group_summaries;

impl Operator for Denormaliser {
    fn get_field_access(&self) -> FieldAccess {
        FieldAccess::FORWARDING
    }

    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let key_index = find_column_index(&input, &self.key_field)?;
        let value_indexes = find_column_indexes(&input, self.targets.iter().map(|target| &target.value_field))?;
        if value_indexes.contains(&key_index) {
            fail!(
                InvalidSetting,
                "{:?} is both the key field and a value field; copy it to another field first",
                self.key_field
            );
        }
        let splitter = GroupSplitter::new(KeyEncoder::from_fields(
            &input,
            &find_column_indexes(&input, &self.group)?,
            cx.format_settings(),
        )?);
        let retained_columns: Vec<usize> =
            (0..input.len()).filter(|column| *column != key_index && !value_indexes.contains(column)).collect();
        let output = cx.build_output_fields(self, &input);

        let rules = NullRules::new(SkipPolicy::Null, cx);
        let create_accumulator = |(target, column): (&TargetField, &usize)| {
            let mut input_field = input[*column].clone();
            if target.kind.is_temporal() && !target.format.is_empty() {
                input_field.mask = target.format.to_string();
            }
            Accumulator::new(
                &resolve_function(target, rules),
                Some((*column, &input_field)),
                &target.build_field(),
                cx.format_settings(),
            )
            .with_nulls_as_zero(rules.is_null_zero)
        };
        let aggregates = self.targets.iter().zip(&value_indexes).map(create_accumulator).collect();

        // Targets with the same key value share a list of rows.
        let mut list_indexes: HashMap<String, usize> = HashMap::default();
        let mut get_list_index = |target: &TargetField| {
            let next_index = list_indexes.len();
            *list_indexes.entry(target.key_value.resolve(cx.variables())).or_insert(next_index)
        };
        let target_lists: Vec<usize> = self.targets.iter().map(&mut get_list_index).collect();
        let format = TextFormat::new(&input[key_index], cx.format_settings());
        emit_group_summaries(splitter, aggregates, &retained_columns, &output, cx, |aggregates, batch, group_ids| {
            let mut rows = vec![Vec::new(); list_indexes.len()];
            for (row, value) in batch.column(key_index).iter().enumerate() {
                if let Some(list_index) = format
                    .to_compatible_string(&value)
                    .filter(|key| !key.is_empty())
                    .and_then(|key| list_indexes.get(&*key))
                {
                    rows[*list_index].push(row as u32);
                }
            }
            for (target, list_index) in target_lists.iter().enumerate() {
                aggregates.add_rows(target, batch, group_ids, &rows[*list_index]);
            }
        })
        .await
    }
}

fn resolve_function(target: &TargetField, rules: NullRules) -> Function {
    match target.aggregation {
        PivotAggregation::Last => Function::Pick(Selection::Last(SkipPolicy::Nothing)),
        PivotAggregation::Sum => get_sum_function(target.kind),
        PivotAggregation::Average => Function::Average,
        PivotAggregation::Minimum => Function::Pick(Selection::Min(rules.min_skip_policy)),
        PivotAggregation::Maximum => Function::Pick(Selection::Max),
        PivotAggregation::Count => Function::CountRows,
        PivotAggregation::ConcatWithCommas if target.kind.or(ValueType::String) == ValueType::String => {
            Function::Concat(",".to_owned())
        }
        PivotAggregation::ConcatWithCommas => Function::Pick(Selection::Single),
    }
}
