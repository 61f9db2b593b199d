use crate::steps::prelude::*;

/// Outputs one row for each input field: position, name, type, size and origin step.
#[derive(Clone, Debug, Step)]
#[step(id = "StepMetastructure", name = "Metadata structure of stream", name_zh = "流的元数据", family = Utility, icon = LuTableProperties)]
pub struct StepMetastructure {
    /// Also output the number of input rows.
    #[setting(xml = "outputRowcount")]
    pub count_rows: bool,
    /// The output field for the row count.
    #[setting(xml = "rowcountField", when = "count_rows")]
    pub count_field: NewField,
}

impl StepLogic for StepMetastructure {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        cx.clear_fields(row);
        let text = ValueType::String;
        let number = ValueType::Integer;
        let names = ["Position", "Fieldname", "Comments", "Type", "Length", "Precision", "Origin"];
        row.extend(
            names
                .into_iter()
                .zip([number, text, text, text, number, number, text])
                .map(|(name, kind)| Field::new(name, kind)),
        );
        row.extend(self.count_rows.then(|| Field::new(&self.count_field, number)));
    }
}
