use crate::steps::prelude::*;

/// Inserts the XML fragments of many rows into the XML document of one row, and outputs that row with the result.
#[derive(Clone, Debug, Step)]
#[step(id = "XMLJoin", name = "XML join", name_zh = "XML连接", family = Joins, icon = LuCombine, input = Separate)]
pub struct XmlJoin {
    /// The step whose first row has the document.
    #[setting(xml = "targetXMLstep", hop = "target", required)]
    pub target_step: SourceStep,
    /// The field that contains the document.
    #[setting(xml = "targetXMLfield", source = "target_step", required)]
    pub target_field: InputField,
    /// The step whose rows contain the fragments to insert.
    #[setting(xml = "sourceXMLstep", hop = "source", required)]
    pub source_step: SourceStep,
    /// The field that contains each fragment.
    #[setting(xml = "sourceXMLfield", source = "source_step", required)]
    pub source_field: InputField,
    /// The XPath of the element to which the fragments are appended. The first match is used.
    #[setting(xml = "targetXPath", label = "XPath", required)]
    pub xpath: String,
    /// Evaluate the XPath for each fragment, with each `?` replaced by the value of the comparison field.
    #[setting(xml = "complexJoin", label = "Complex join")]
    pub by_field: bool,
    /// The field whose value replaces `?` in the XPath.
    #[setting(xml = "joinCompareField", source = "source_step", when = "by_field", required)]
    pub compare_field: InputField,

    /// The output field for the joined document.
    #[setting(section = "Result", xml = "valueXMLfield", required)]
    pub output_field: NewField,
    /// The encoding in the XML declaration. Unmappable characters are written as character references.
    #[setting(new = "UTF-8")]
    pub encoding: EncodingName,
    /// Omit the `<?xml ...?>` declaration.
    #[setting(xml = "omitXMLHeader", label = "Omit XML header")]
    pub omit_declaration: bool,
    /// Omit the elements that have no attributes and no content.
    #[setting(xml = "omitNullValues", label = "Omit empty elements")]
    pub omit_empty: bool,
}

impl StepLogic for XmlJoin {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        cx.clear_fields(row);
        cx.append_source_fields(row, &self.target_step);
        row.push(Field::new(&self.output_field, ValueType::String));
    }
}
