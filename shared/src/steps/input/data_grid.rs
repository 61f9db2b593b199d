use crate::steps::prelude::*;
use crate::xml::Element;

/// The path of a column's definition, for code that works on the step's XML.
pub(crate) const COLUMN_PATH: &str = "fields/field";
/// The path of a row. Its `item` tags are the cells, in column order.
pub(crate) const ROW_PATH: &str = "data/line";

/// Outputs rows from a table of values that is stored in the step.
#[derive(Clone, Debug, Step)]
#[step(id = "DataGrid", name = "Data grid", name_zh = "自定义常量数据", family = Input, icon = LuTable, input = None)]
#[step(new_xml = "<data/>")]
pub struct DataGrid {
    /// The columns of the table.
    #[setting(xml = "fields/field")]
    pub fields: Vec<GridField>,
    /// The rows, as text in each field's format.
    #[setting(xml = "data/line", label = "Data")]
    pub lines: Vec<GridLine>,
}

#[derive(Clone, Debug, Settings)]
pub struct GridField {
    /// The name of the field.
    #[setting(required)]
    pub name: NewField,
    pub format: FieldFormat,
    /// The text that represents null, compared case-insensitively.
    #[setting(xml = "field_null_if")]
    pub null_if: String,
    /// Output an empty string in every row, ignoring the data.
    #[setting(xml = "set_empty_string", label = "Set empty string")]
    pub always_empty: bool,
}

#[derive(Clone, Debug, Settings)]
pub struct GridLine {
    /// One value for each field.
    #[setting(xml = "item", label = "Values")]
    pub items: Vec<String>,
}

impl StepLogic for DataGrid {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        cx.clear_fields(row);
        for spec in self.fields.iter().filter(|spec| !spec.name.is_empty()) {
            row.push(spec.format.build_field(&spec.name).clone_with_type(spec.format.kind.or(ValueType::String)));
        }
    }
}

pub(crate) fn is_data_grid(step: &Element) -> bool {
    step.has_name("step") && step.get_string("type").eq_ignore_ascii_case(DataGrid::TYPE.id())
}

pub(crate) fn list_column_names(step: &Element) -> Vec<String> {
    step.find_all(COLUMN_PATH).map(|column| column.get_string("name")).collect()
}
