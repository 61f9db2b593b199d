use crate::steps::prelude::*;

/// Adds values from preceding or following rows (lag and lead) within each group of adjacent rows with equal group
/// fields.
#[derive(Clone, Debug, Step)]
#[step(id = "AnalyticQuery", name = "Analytic query", name_zh = "分析查询", family = Statistics, icon = LuArrowUpDown)]
pub struct AnalyticQuery {
    /// The grouping fields. If empty, all rows form one group.
    #[setting(xml = "group/field", item = "name", item_label = "Field", label = "Group fields")]
    pub group: Vec<InputField>,
    /// The fields to add. Each is null if the group has no row at that offset.
    #[setting(xml = "fields/field", label = "Fields to add")]
    pub functions: Vec<AnalyticFunction>,
}

#[derive(Clone, Debug, Settings)]
pub struct AnalyticFunction {
    /// The output field for the value.
    #[setting(xml = "aggregate", required)]
    pub name: NewField,
    /// The field to read from the other row.
    #[setting(required)]
    pub subject: InputField,
    /// Whether the other row precedes or follows the current row.
    #[setting(xml = "type", new = "LAG")]
    pub direction: Direction,
    /// The offset in rows.
    #[setting(xml = "valuefield", new = 1)]
    pub offset: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum Direction {
    #[choice(code = "LEAD", label = "Lead (following row)")]
    Lead,
    #[choice(code = "LAG", label = "Lag (preceding row)")]
    Lag,
}

impl StepLogic for AnalyticQuery {
    fn derive_fields(&self, row: &mut Fields, _: &mut FieldContext<'_>) {
        let build_field = |function: &AnalyticFunction| {
            crate::steps::common::fields::copy_source_field(
                Some(row),
                &function.subject,
                &function.name,
                ValueType::String,
            )
        };
        let new_fields: Vec<Field> = self.functions.iter().map(build_field).collect();
        row.extend(new_fields);
    }
}
