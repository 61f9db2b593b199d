use super::aggregate::{Aggregate, Aggregation, replace_with_group_fields, should_always_output_row};
use crate::steps::prelude::*;

/// Computes aggregates, such as sums and counts, for each group of adjacent rows with equal group fields. Sort by those
/// fields first.
#[derive(Clone, Debug, Step)]
#[step(id = "GroupBy", name = "Group by", name_zh = "分组", family = Statistics, icon = LuSigma)]
#[step(new_xml = "<ignore_aggregate>N</ignore_aggregate><field_ignore/>")]
pub struct GroupBy {
    /// The grouping fields. If empty, all rows form one group.
    #[setting(xml = "group/field", item = "name", item_label = "Field", label = "Group fields")]
    pub group: Vec<InputField>,
    /// The aggregates to compute for each group.
    #[setting(xml = "fields/field")]
    pub aggregates: Vec<Aggregate>,
    /// Output every row with the aggregates of its group. Cumulative sums and averages require this.
    #[setting(label = "Include all rows")]
    pub all_rows: bool,
    /// Number the rows of each group from 1.
    #[setting(xml = "add_linenr", label = "Add line number", when = "all_rows")]
    pub numbers_lines: bool,
    /// The output field for the row number.
    #[setting(xml = "linenr_fieldname", label = "Line number field", when = "all_rows & numbers_lines")]
    pub line_field: NewField,
    /// Output one row even if the input is empty.
    #[setting(xml = "give_back_row", label = "Always give back a result row", new = false, when = "!all_rows")]
    pub always_output_row: Option<bool>,

    /// The directory in which Kettle spills the rows of a large group.
    #[setting(section = "Kettle's tuning", new = "%%java.io.tmpdir%%", tuning)]
    pub directory: FilePath,
    /// The name prefix of Kettle's temporary files.
    #[setting(label = "File prefix", new = "grp", tuning)]
    pub prefix: String,
}

impl GroupBy {
    pub fn should_always_output_row(&self) -> bool {
        !self.all_rows && should_always_output_row(self.always_output_row, &self.aggregates)
    }

    pub fn adds_line_number(&self) -> bool {
        self.all_rows && self.numbers_lines && !self.line_field.is_empty()
    }
}

/// With "Include all rows", a result has the mask of its subject but not its length (`GroupByMeta.getFields`).
fn build_all_rows_field(aggregate: &Aggregate, input: &Fields) -> Field {
    let subject = input.find(&aggregate.subject);
    let kind = match (aggregate.kind, subject.map_or(ValueType::String, |subject| subject.kind)) {
        (Aggregation::CumulativeAverage, ValueType::Integer) => ValueType::Number,
        (Aggregation::CumulativeSum, kind) => kind,
        (function, kind) => function.get_result_type(kind),
    };
    let field = Field::new(&aggregate.name, kind);
    let field = if aggregate.kind.is_count() { field.with_size(10, 0) } else { field };
    match subject {
        Some(subject) => field.with_mask(&subject.mask),
        None => field,
    }
}

impl StepLogic for GroupBy {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        let build_field = if self.all_rows { build_all_rows_field } else { Aggregate::build_field };
        let results = self.aggregates.iter().map(|aggregate| build_field(aggregate, row)).collect();
        if !self.all_rows {
            row.clear_sql_timestamps();
            return replace_with_group_fields(row, &self.group, results, cx);
        }
        row.extend(results);
        if self.adds_line_number() {
            row.push(Field::new(&self.line_field, ValueType::Integer).with_size(10, 0));
        }
    }
}
