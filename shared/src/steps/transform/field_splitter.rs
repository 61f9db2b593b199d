use super::text_fields::SubstringField;
use crate::steps::prelude::*;

/// Splits a field's text at a delimiter, and replaces the field with the parts.
#[derive(Clone, Debug, Step)]
#[step(id = "FieldSplitter", name = "Split fields", name_zh = "拆分字段", family = Transform, icon = LuColumns3)]
pub struct FieldSplitter {
    /// The String field to split.
    #[setting(xml = "splitfield", required)]
    pub field: InputField,
    /// The delimiter between parts.
    #[setting(new = ",")]
    pub delimiter: Templated,
    /// A delimiter between two enclosures does not split the text. The enclosures remain in the value.
    pub enclosure: Templated,
    /// The parts, in order. If the first has an ID, all are found by their IDs.
    #[setting(xml = "fields/field")]
    pub parts: Vec<SplitPart>,
}

#[derive(Clone, Debug, Settings)]
pub struct SplitPart {
    pub piece: SubstringField,
    /// The prefix that identifies this part.
    #[setting(label = "ID")]
    pub id: String,
    /// Remove the ID from the value.
    #[setting(xml = "idrem", label = "Remove ID")]
    pub remove_id: bool,
}

impl StepLogic for FieldSplitter {
    fn derive_fields(&self, row: &mut Fields, _: &mut FieldContext<'_>) {
        let source_index = row.find_index(&self.field);
        if let Some(index) = source_index {
            row.remove(index);
        }
        let start_index = source_index.unwrap_or(row.len());
        row.extend(self.parts.iter().map(|part| part.piece.build_field()));
        row[start_index..].rotate_right(self.parts.len());
    }
}
