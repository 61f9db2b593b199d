//! The aggregates of Group by and Memory group by.

use crate::steps::prelude::*;

#[derive(Clone, Debug, Settings)]
pub struct Aggregate {
    /// The output field for the result.
    #[setting(xml = "aggregate", required)]
    pub name: NewField,
    /// The field to aggregate.
    #[setting(when = "kind!=COUNT_ANY", required)]
    pub subject: InputField,
    /// The aggregate function. Nulls are skipped, except by "Number of rows", "First value" and "Last value".
    #[setting(xml = "type", label = "Function", new = "SUM")]
    pub kind: Aggregation,
    /// The separator, or the percentile (greater than 0 and at most 100).
    #[setting(xml = "valuefield", when = "kind=CONCAT_STRING|PERCENTILE|PERCENTILE_NEAREST_RANK")]
    pub value: Templated,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum Aggregation {
    #[choice(code = "-")]
    None,
    #[choice(code = "SUM")]
    Sum,
    #[choice(code = "AVERAGE")]
    Average,
    #[choice(code = "MEDIAN")]
    Median,
    #[choice(code = "PERCENTILE")]
    Percentile,
    #[choice(code = "PERCENTILE_NEAREST_RANK", label = "Percentile by nearest rank")]
    NearestRank,
    #[choice(code = "MIN")]
    Minimum,
    #[choice(code = "MAX")]
    Maximum,
    #[choice(code = "COUNT_ANY", label = "Number of rows")]
    CountRows,
    #[choice(code = "COUNT_ALL", label = "Number of values")]
    CountValues,
    #[choice(code = "COUNT_DISTINCT", label = "Number of distinct values")]
    CountDistinct,
    #[choice(code = "CONCAT_COMMA", label = "Concatenate with commas")]
    ConcatWithCommas,
    #[choice(code = "CONCAT_STRING", label = "Concatenate with a separator")]
    Concat,
    #[choice(code = "FIRST", label = "First non-null value")]
    First,
    #[choice(code = "LAST", label = "Last non-null value")]
    Last,
    #[choice(code = "FIRST_INCL_NULL", label = "First value")]
    FirstOrNull,
    #[choice(code = "LAST_INCL_NULL", label = "Last value")]
    LastOrNull,
    #[choice(code = "CUM_SUM")]
    CumulativeSum,
    #[choice(code = "CUM_AVG")]
    CumulativeAverage,
    #[choice(code = "STD_DEV", label = "Standard deviation (population)")]
    StandardDeviation,
    #[choice(code = "STD_DEV_SAMPLE", label = "Standard deviation (sample)")]
    SampleDeviation,
}

impl Aggregation {
    pub fn is_count(self) -> bool {
        matches!(self, Self::CountRows | Self::CountValues | Self::CountDistinct)
    }

    pub fn is_cumulative(self) -> bool {
        matches!(self, Self::CumulativeSum | Self::CumulativeAverage)
    }

    /// Whether the result is one of the group's values.
    pub fn is_selection(self) -> bool {
        matches!(self, Self::Minimum | Self::Maximum | Self::First | Self::Last | Self::FirstOrNull | Self::LastOrNull)
    }

    pub fn get_result_type(self, subject_type: ValueType) -> ValueType {
        match self {
            _ if self.is_count() => ValueType::Integer,
            _ if self.is_selection() => subject_type,
            Self::Concat | Self::ConcatWithCommas => ValueType::String,
            Self::Sum | Self::Average | Self::CumulativeSum | Self::CumulativeAverage if subject_type.is_numeric() => {
                subject_type
            }
            _ => ValueType::Number,
        }
    }
}

impl Aggregate {
    /// The result's field in a row for each group (`GroupBy.newAggregate`).
    pub fn build_field(&self, input: &Fields) -> Field {
        let subject = input.find(&self.subject).cloned().unwrap_or_else(|| Field::new("", ValueType::String));
        let field = Field::new(&self.name, self.kind.get_result_type(subject.kind));
        match self.kind {
            kind if kind.is_count() => field,
            kind if kind.is_selection() => self.build_from_subject(&subject),
            _ => field.with_size(subject.length, subject.get_effective_precision()),
        }
    }

    /// Returns a copy of `subject` with the result's name.
    pub fn build_from_subject(&self, subject: &Field) -> Field {
        Field { name: self.name.to_string(), origin: String::new(), lazy: false, ..subject.clone() }
    }
}

/// Whether a step with empty input still outputs a row. Files without the setting do if an aggregate is a count.
pub(crate) fn should_always_output_row(setting: Option<bool>, aggregates: &[Aggregate]) -> bool {
    setting.unwrap_or_else(|| aggregates.iter().any(|aggregate| aggregate.kind.is_count()))
}

/// Replaces the row with its group fields and the results.
pub(crate) fn replace_with_group_fields(
    row: &mut Fields,
    group: &[InputField],
    results: Vec<Field>,
    cx: &mut FieldContext<'_>,
) {
    let group_fields: Vec<Field> = group.iter().filter_map(|name| row.find(name).cloned()).collect();
    if group_fields.len() == group.len() {
        cx.clear_fields(row);
    }
    *row = group_fields.into_iter().chain(results).collect();
}
