use super::text_fields::StringFieldMapping;
use crate::steps::prelude::*;

/// Replaces every occurrence of some text, or of a regular expression.
#[derive(Clone, Debug, Step)]
#[step(id = "ReplaceString", name = "Replace in string", name_zh = "字符串替换", family = Transform, icon = LuReplace, error_hop)]
pub struct ReplaceString {
    /// The replacements, in order. Each operates on the result of preceding in-place replacements.
    #[setting(xml = "fields/field")]
    pub fields: Vec<Replacement>,
}

#[derive(Clone, Debug, Settings)]
pub struct Replacement {
    pub route: StringFieldMapping,
    /// The text to look for.
    #[setting(xml = "replace_string")]
    pub search: Templated,
    /// The replacement text. With a regular expression, `$1` is the first capture group.
    #[setting(xml = "replace_by_string")]
    pub replace_with: Templated,
    /// The search is a Java regular expression.
    #[setting(xml = "use_regex", label = "Regular expression", spelling = "yes/no")]
    pub is_regex: bool,
    /// Match only whole words.
    #[setting(spelling = "yes/no")]
    pub whole_word: bool,
    /// Match case-sensitively.
    #[setting(spelling = "yes/no")]
    pub case_sensitive: bool,
    /// Use Unicode instead of ASCII for case folding, `\w` and `\d`.
    #[setting(xml = "is_unicode", spelling = "yes/no")]
    pub unicode: bool,
    /// Read the replacement from this field.
    #[setting(xml = "replace_field_by_string")]
    pub replace_with_field: InputField,
    /// Delete the matches, ignoring the replacement text.
    #[setting(xml = "set_empty_string", label = "Set empty string")]
    pub set_empty_string: bool,
}

impl StepLogic for ReplaceString {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        for replacement in &self.fields {
            let encoding = row.find(&replacement.route.input).map(|field| field.encoding.clone()).unwrap_or_default();
            if let Some(field) = replacement.route.resolve_output_field(row, -1, cx.variables) {
                field.encoding = encoding;
            }
        }
    }
}
