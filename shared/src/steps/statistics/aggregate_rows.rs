use crate::steps::prelude::*;

/// Reduces all rows to one row of aggregates. Kettle has deprecated it in favour of Group by.
#[derive(Clone, Debug, Step)]
#[step(id = "AggregateRows", name = "Aggregate rows (deprecated)", family = Statistics, icon = LuSigma)]
pub struct AggregateRows {
    /// The aggregates, which are the only output fields.
    #[setting(xml = "fields/field")]
    pub aggregates: Vec<RowAggregate>,
}

#[derive(Clone, Debug, Settings)]
pub struct RowAggregate {
    /// The field to aggregate.
    #[setting(xml = "name", required)]
    pub field: InputField,
    /// The output field for the result. Default: the name of the aggregated field.
    #[setting(xml = "rename", label = "New name")]
    pub result: NewField,
    /// The aggregate function. Nulls are skipped unless its name says otherwise.
    #[setting(xml = "type", new = "SUM")]
    pub function: RowAggregation,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum RowAggregation {
    #[choice(code = "FIRST", alias = "NONE(=first value)")]
    First,
    #[choice(code = "LAST")]
    Last,
    #[choice(code = "FIRST INCLUDING NULL")]
    FirstIncludingNull,
    #[choice(code = "LAST INCLUDING NULL")]
    LastIncludingNull,
    #[choice(code = "SUM")]
    Sum,
    #[choice(code = "AVERAGE")]
    Average,
    #[choice(code = "COUNT")]
    Count,
    #[choice(code = "MIN")]
    Minimum,
    #[choice(code = "MAX")]
    Maximum,
}

impl StepLogic for AggregateRows {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        let build_field = |aggregate: &RowAggregate| {
            let (name, result) = (&aggregate.field, &aggregate.result);
            let field = crate::steps::common::fields::copy_source_field(Some(row), name, result, ValueType::String);
            let field = Field { lazy: false, ..field };
            match aggregate.function {
                RowAggregation::Sum | RowAggregation::Average | RowAggregation::Count => {
                    field.clone_with_type(ValueType::Number).with_size(-1, -1)
                }
                _ => field,
            }
        };
        let fields: Vec<Field> = self.aggregates.iter().map(build_field).collect();
        cx.clear_fields(row);
        row.extend(fields);
    }
}
