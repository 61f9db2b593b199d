use super::text_fields::StringFieldMapping;
use crate::steps::prelude::*;

/// Extracts the substring between two positions.
#[derive(Clone, Debug, Step)]
#[step(id = "StringCut", name = "Strings cut", name_zh = "剪切字符串", family = Transform, icon = LuScissors, error_hop)]
pub struct StringCut {
    /// The substrings to extract. Each reads the field's original value.
    #[setting(xml = "fields/field")]
    pub fields: Vec<Cut>,
}

#[derive(Clone, Debug, Settings)]
pub struct Cut {
    pub route: StringFieldMapping,
    /// The position of the first character, counted from 0.
    #[setting(xml = "cut_from", integer)]
    pub from: Templated,
    /// The position after the last character. From 0 to -4 extracts the last four characters.
    #[setting(xml = "cut_to", integer)]
    pub to: Templated,
}

impl StepLogic for StringCut {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        for spec in &self.fields {
            spec.route.resolve_output_field(row, 100, cx.variables);
        }
    }
}
