use super::aggregate::{Aggregate, Aggregation, replace_with_group_fields, should_always_output_row};
use crate::steps::prelude::*;

const SUMS_ARE_NUMBERS: &str = "KETTLE_COMPATIBILITY_MEMORY_GROUP_BY_SUM_AVERAGE_RETURN_NUMBER_TYPE";

/// Computes aggregates, such as sums and counts, for each group of unsorted rows. Groups are output in the order of
/// their first rows.
#[derive(Clone, Debug, Step)]
#[step(id = "MemoryGroupBy", name = "Memory group by", name_zh = "在内存中分组", family = Statistics, icon = LuSquareSigma)]
pub struct MemoryGroupBy {
    /// The grouping fields, compared case-sensitively. If empty, all rows form one group.
    #[setting(xml = "group/field", item = "name", item_label = "Field", label = "Group fields")]
    pub group: Vec<InputField>,
    /// The aggregates to compute for each group.
    #[setting(xml = "fields/field")]
    pub aggregates: Vec<Aggregate>,
    /// Output one row even if the input is empty.
    #[setting(xml = "give_back_row", label = "Always give back a result row", new = false)]
    pub always_output_row: Option<bool>,
}

impl MemoryGroupBy {
    pub fn should_always_output_row(&self) -> bool {
        should_always_output_row(self.always_output_row, &self.aggregates)
    }

    /// Returns the index of the first aggregate that Kettle supports only in Group by, and the error message.
    pub fn find_unsupported_function(&self) -> Option<(usize, String)> {
        let is_group_by_only = |kind: Aggregation| {
            kind.is_cumulative() || matches!(kind, Aggregation::NearestRank | Aggregation::SampleDeviation)
        };
        let (index, aggregate) =
            self.aggregates.iter().enumerate().find(|(_, aggregate)| is_group_by_only(aggregate.kind))?;
        Some((index, format!("only Group by supports the function of the aggregate {:?}", aggregate.name)))
    }
}

impl StepLogic for MemoryGroupBy {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        let sums_are_numbers = cx.variables.is_enabled(SUMS_ARE_NUMBERS);
        let results = self.aggregates.iter().map(|aggregate| match (aggregate.kind, row.find(&aggregate.subject)) {
            (Aggregation::Sum | Aggregation::Average, Some(subject)) if subject.kind.is_numeric() => {
                let number = Field::new(&aggregate.name, ValueType::Number);
                if sums_are_numbers {
                    number.with_size(subject.length, subject.get_effective_precision())
                } else {
                    aggregate.build_from_subject(subject)
                }
            }
            _ => aggregate.build_field(row),
        });
        let results = results.collect();
        replace_with_group_fields(row, &self.group, results, cx);
        row.iter_mut().for_each(|field| field.lazy = false);
    }

    fn check(&self, cx: &mut CheckContext<'_>) {
        if let Some((index, message)) = self.find_unsupported_function() {
            cx.report_error("unknown-value", &format!("fields/field[{index}]/type"), message);
        }
    }
}
