use crate::steps::common::formats::{XmlValue, check_xml_name};
use crate::steps::prelude::*;

/// Adds a field with some of the row's values as an XML element.
#[derive(Clone, Debug, Step)]
#[step(id = "AddXML", name = "Add XML", name_zh = "增加XML列", family = Transform, icon = LuCode)]
pub struct AddXml {
    /// The output field for the XML.
    #[setting(xml = "valueName", new = "xmlvaluename", required)]
    pub output_field: NewField,
    /// The name of the root element.
    #[setting(xml = "xml_repeat_element", new = "Row", required)]
    pub root_element: String,
    /// The fields to write. A field with the root's name becomes the text of the root element.
    #[setting(xml = "fields/field")]
    pub fields: Vec<AddXmlField>,
    /// Omit the fields that are null.
    #[setting(xml = "file/omitNullValues")]
    pub omit_nulls: bool,
    /// Omit the `<?xml ...?>` declaration.
    #[setting(xml = "file/omitXMLheader", label = "Omit XML header", new = true)]
    pub omit_declaration: bool,
    /// The encoding in the XML declaration. Unmappable characters are written as character references.
    #[setting(new = "UTF-8")]
    pub encoding: EncodingName,
}

#[derive(Clone, Debug, Settings)]
pub struct AddXmlField {
    pub value: XmlValue,
    /// Write the field as an attribute.
    pub attribute: bool,
    /// The preceding element to which the attribute is added. Default: the root.
    #[setting(xml = "attributeParentName", label = "Attribute of")]
    pub parent: String,
}

impl StepLogic for AddXml {
    fn derive_fields(&self, row: &mut Fields, _: &mut FieldContext<'_>) {
        row.push(Field::new(&self.output_field, ValueType::String));
    }

    fn check(&self, cx: &mut CheckContext<'_>) {
        check_xml_name(cx, "xml_repeat_element", &self.root_element);
        for (index, field) in self.fields.iter().enumerate() {
            check_xml_name(cx, &format!("fields/field[{index}]/element"), field.value.get_xml_name());
        }
    }
}
