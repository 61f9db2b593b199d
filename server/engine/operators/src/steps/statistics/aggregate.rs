//! Builds accumulators from the aggregates of Group by and Memory group by.

use samovar_compute::relational::{Accumulator, Function, Selection, SkipPolicy};
use samovar_shared::steps::statistics::aggregate::{Aggregate, Aggregation};

use crate::prelude::*;

/// A step's null handling, from its own default and Kettle's two aggregation variables.
#[derive(Clone, Copy)]
pub struct NullRules {
    pub is_null_zero: bool,
    pub skip_policy: SkipPolicy,
    /// The values that the minimum skips.
    pub min_skip_policy: SkipPolicy,
}

impl NullRules {
    pub fn new(skip_policy: SkipPolicy, cx: &StepContext) -> Self {
        let min_skip_policy = if cx.variables().is_enabled("KETTLE_AGGREGATION_MIN_NULL_IS_VALUED") {
            SkipPolicy::Nothing
        } else {
            skip_policy
        };
        Self {
            is_null_zero: cx.variables().is_enabled("KETTLE_AGGREGATION_ALL_NULLS_ARE_ZERO"),
            skip_policy,
            min_skip_policy,
        }
    }
}

/// Kettle's `plus` also concatenates strings, and computes the OR of Booleans.
pub fn get_sum_function(kind: ValueType) -> Function {
    match kind {
        ValueType::String => Function::Concat(String::new()),
        ValueType::Boolean => Function::Pick(Selection::Max),
        _ => Function::Sum,
    }
}

pub fn resolve_function(
    aggregate: &Aggregate,
    result_field: &Field,
    rules: NullRules,
    cx: &StepContext,
) -> StepResult<Function> {
    let name = &aggregate.name;
    let value = aggregate.value.resolve(cx.variables());
    let parse_percentile = |nearest_rank| match value.trim().parse() {
        Ok(percent) if percent > 0.0 && percent <= 100.0 => Ok(Function::Percentile { percent, nearest_rank }),
        _ => fail!(InvalidSetting, "the percentile of {name:?} is {value:?}; give a number above 0 and at most 100"),
    };
    Ok(match aggregate.kind {
        Aggregation::None => fail!(InvalidSetting, "the aggregate {name:?} has no function; choose one"),
        Aggregation::Sum | Aggregation::CumulativeSum => get_sum_function(result_field.kind),
        Aggregation::Average | Aggregation::CumulativeAverage => Function::Average,
        Aggregation::Median => Function::Percentile { percent: 50.0, nearest_rank: false },
        Aggregation::Percentile => parse_percentile(false)?,
        Aggregation::NearestRank => parse_percentile(true)?,
        Aggregation::Minimum => Function::Pick(Selection::Min(rules.min_skip_policy)),
        Aggregation::Maximum => Function::Pick(Selection::Max),
        Aggregation::CountRows => Function::CountRows,
        Aggregation::CountValues => Function::CountValues,
        Aggregation::CountDistinct => Function::CountDistinct,
        Aggregation::ConcatWithCommas => Function::Concat(", ".to_owned()),
        Aggregation::Concat => Function::Concat(value),
        Aggregation::First => Function::Pick(Selection::First(rules.skip_policy)),
        Aggregation::Last => Function::Pick(Selection::Last(rules.skip_policy)),
        Aggregation::FirstOrNull => Function::Pick(Selection::First(SkipPolicy::Nothing)),
        Aggregation::LastOrNull => Function::Pick(Selection::Last(SkipPolicy::Nothing)),
        Aggregation::StandardDeviation => Function::Deviation { is_sample: false },
        Aggregation::SampleDeviation => Function::Deviation { is_sample: true },
    })
}

/// Returns the index of the column that `aggregate` reads, or `None` if it only counts rows.
pub fn find_input_column(aggregate: &Aggregate, input: &Fields) -> StepResult<Option<usize>> {
    (aggregate.kind != Aggregation::CountRows).then(|| find_column_index(input, &aggregate.subject)).transpose()
}

pub fn create_accumulator(
    function: &Function,
    input_field: Option<(usize, &Field)>,
    result_field: &Field,
    rules: NullRules,
    cx: &StepContext,
) -> Accumulator {
    // Concatenating no values yields an empty string.
    let is_null_zero = rules.is_null_zero || matches!(function, Function::Concat(_));
    Accumulator::new(function, input_field, result_field, cx.format_settings()).with_nulls_as_zero(is_null_zero)
}
