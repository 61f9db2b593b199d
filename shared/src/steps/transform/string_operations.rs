use super::text_fields::StringFieldMapping;
use crate::steps::prelude::*;

/// Trims, changes the case of, pads, escapes or cleans text.
#[derive(Clone, Debug, Step)]
#[step(id = "StringOperations", name = "String operations", name_zh = "字符串操作", family = Transform, icon = LuCaseSensitive, error_hop)]
pub struct StringOperations {
    /// The operations of each row are applied from left to right. Every row reads the field's original value.
    #[setting(xml = "fields/field")]
    pub fields: Vec<StringOperation>,
}

#[derive(Clone, Debug, Settings)]
pub struct StringOperation {
    pub route: StringFieldMapping,
    /// The side from which white space is trimmed.
    #[setting(xml = "trim_type")]
    pub trim: Trim,
    /// The letter case to convert the text to.
    #[setting(xml = "lower_upper")]
    pub case: LetterCase,
    /// The side to pad. An empty string is not padded, and longer text is not truncated.
    #[setting(xml = "padding_type")]
    pub padding: Padding,
    /// The text to pad with.
    #[setting(xml = "pad_char", label = "Pad char", when = "padding!=none")]
    pub pad_character: Templated,
    /// The length to pad to.
    #[setting(xml = "pad_len", label = "Pad length", when = "padding!=none", integer)]
    pub padded_length: Templated,
    /// Start each word with a capital, and put the rest in lower case.
    #[setting(xml = "init_cap", label = "Capitalize words", spelling = "yes/no")]
    pub initial_capitals: bool,
    /// How to escape or unescape the text.
    #[setting(xml = "mask_xml")]
    pub escape: Escape,
    /// Keep only the digits, or remove them.
    pub digits: Digits,
    /// The characters to remove.
    #[setting(xml = "remove_special_characters")]
    pub remove: SpecialCharacters,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum LetterCase {
    #[choice(code = "none")]
    None,
    #[choice(code = "lower")]
    Lower,
    #[choice(code = "upper")]
    Upper,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum Padding {
    #[choice(code = "none")]
    None,
    #[choice(code = "left")]
    Left,
    #[choice(code = "right")]
    Right,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum Escape {
    #[choice(code = "none")]
    None,
    #[choice(code = "escapexml", alias = "Escape XML", label = "Escape XML")]
    Xml,
    #[choice(code = "unescapexml", alias = "Unescape XML", label = "Unescape XML")]
    FromXml,
    #[choice(code = "escapehtml", alias = "Escape HTML", label = "Escape HTML")]
    Html,
    #[choice(code = "unescapehtml", alias = "Unescape HTML", label = "Unescape HTML")]
    FromHtml,
    #[choice(code = "escapesql", alias = "Escape SQL", label = "Escape SQL")]
    Sql,
    #[choice(code = "cdata", alias = "Use CDATA", label = "Use CDATA")]
    Cdata,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum Digits {
    #[choice(code = "none")]
    None,
    #[choice(code = "digits_only", alias = "only")]
    Only,
    #[choice(code = "remove_digits", alias = "remove")]
    Remove,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum SpecialCharacters {
    #[choice(code = "none")]
    None,
    #[choice(code = "cr", alias = "carriage return (CR)")]
    CarriageReturns,
    #[choice(code = "lf", alias = "line feed (LF)")]
    LineFeeds,
    #[choice(code = "crlf", alias = "carriage return & line feed")]
    LineEndings,
    #[choice(code = "tab", alias = "horizontal tab")]
    Tabs,
    #[choice(code = "espace", alias = "space")]
    Spaces,
}

impl StringOperation {
    /// Returns 0 if padding is off.
    pub fn get_padded_length(&self, variables: &Variables) -> i32 {
        if self.padding == Padding::None { 0 } else { self.padded_length.resolve(variables).parse().unwrap_or(0) }
    }
}

impl StepLogic for StringOperations {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        for operation in &self.fields {
            let field = operation.route.resolve_output_field(row, 100, cx.variables);
            if let Some(field) =
                field.filter(|_| operation.route.output.is_empty() && operation.padding != Padding::None)
            {
                field.length = field.length.max(operation.get_padded_length(cx.variables));
            }
        }
    }
}
