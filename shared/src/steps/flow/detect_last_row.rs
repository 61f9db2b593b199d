use crate::steps::prelude::*;

/// Adds a field that is true in the last row and false in all others.
#[derive(Clone, Debug, Step)]
#[step(id = "DetectLastRow", name = "Identify last row in a stream", name_zh = "识别流的最后一行")]
#[step(family = Flow, icon = LuArrowDownToLine)]
pub struct DetectLastRow {
    /// The output field for the flag.
    #[setting(xml = "resultfieldname", label = "New field", new = "result", variables)]
    pub field: NewField,
}

impl StepLogic for DetectLastRow {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        if !self.field.is_empty() {
            row.push(Field::new(self.field.resolve(cx.variables), ValueType::Boolean));
        }
    }
}
