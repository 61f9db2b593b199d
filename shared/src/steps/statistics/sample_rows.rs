use crate::steps::prelude::*;

/// Forwards the rows at the listed positions.
#[derive(Clone, Debug, Step)]
#[step(id = "SampleRows", name = "Sample rows", name_zh = "样本行", family = Statistics, icon = LuListFilter)]
pub struct SampleRows {
    /// Positions from 1, and ranges of them, such as `1,5..10`.
    #[setting(xml = "linesrange", label = "Lines range", new = "1", required)]
    pub ranges: Templated,
    /// The output field for each row's position in the input.
    #[setting(xml = "linenumfield", label = "Position field", variables)]
    pub position_field: NewField,
}

impl StepLogic for SampleRows {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        let name = self.position_field.resolve(cx.variables);
        if !name.is_empty() {
            row.push(Field::new(name, ValueType::Integer).with_size(10, 0));
        }
    }
}
