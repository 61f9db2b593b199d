use std::collections::HashSet;

use crate::names::fold_name;
use crate::steps::common::text::OutputField;
use crate::steps::prelude::*;

/// Concatenates fields into one, formatted as a line of a text file.
#[derive(Clone, Debug, Step)]
#[step(id = "ConcatFields", name = "Concat fields", family = Transform, icon = LuCombine)]
#[step(new_xml = "<format>DOS</format><compression>None</compression>")]
#[settings(inert = "file")]
pub struct ConcatFields {
    /// The output field for the joined text.
    #[setting(xml = "ConcatFields/targetFieldName", required)]
    pub new_field: NewField,
    /// The field separator. Write a tab as `$[09]`.
    #[setting(new = ";")]
    pub separator: Templated,
    /// The quote string around a String that contains the separator or the enclosure.
    #[setting(new = "\"")]
    pub enclosure: Templated,
    /// The fields to join. If the list is empty, all are joined in their existing formats.
    #[setting(xml = "fields/field")]
    pub fields: Vec<OutputField>,
    /// Remove the concatenated fields from the output.
    #[setting(xml = "ConcatFields/removeSelectedFields")]
    pub remove_joined_fields: bool,

    /// The length in the new field's metadata. The text is not truncated.
    #[setting(section = "More", xml = "ConcatFields/targetFieldLength")]
    pub length: i32,
    /// Enclose every String value.
    #[setting(xml = "enclosure_forced", label = "Force the enclosure around fields")]
    pub force_enclosure: bool,
    /// Do not automatically enclose a String that contains the separator or the enclosure.
    #[setting(xml = "enclosure_fix_disabled", label = "Disable the enclosure fix", absent = true, new = false)]
    pub disable_enclosure_fix: bool,
    /// Disables "Force the enclosure around fields". A String with a length is padded regardless.
    #[setting(xml = "file/pad", label = "Right pad fields")]
    pub padded: bool,
    /// Join each value's plain text, without masks, lengths or trimming.
    #[setting(xml = "file/fast_dump")]
    pub fast_dump: bool,
    /// The character encoding. Unmappable characters become `?`.
    pub encoding: EncodingName,
    /// Start with a row that contains the field names.
    #[setting(label = "Header row")]
    pub header: bool,
    /// End with a row that contains the field names.
    #[setting(label = "Footer row")]
    pub footer: bool,
    /// Kettle repeats the footer after this many rows.
    #[setting(xml = "file/splitevery", label = "Repeating the footer", when = "footer", unsupported)]
    pub split_every: i64,
    /// Text for one more row at the end.
    #[setting(xml = "endedLine")]
    pub ending_line: Templated,
}

impl ConcatFields {
    pub fn build_removal_predicate(&self) -> impl Fn(&Field) -> bool {
        let joined_names: HashSet<String> = self.fields.iter().map(|spec| fold_name(&spec.name)).collect();
        move |field| {
            self.remove_joined_fields && (joined_names.is_empty() || joined_names.contains(&fold_name(&field.name)))
        }
    }
}

impl StepLogic for ConcatFields {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        let is_removed = self.build_removal_predicate();
        row.retain(|field| !is_removed(field));
        crate::steps::common::fields::disable_lazy_conversion(row, &self.new_field);
        let target_field = Field::new(&self.new_field, ValueType::String).with_size(self.length, 0);
        row.push(Field { encoding: self.encoding.resolve(cx.variables), ..target_field });
    }
}
