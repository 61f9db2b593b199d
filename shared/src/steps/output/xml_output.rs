use crate::steps::common::formats::{SplitFileNaming, XmlValue, check_xml_name};
use crate::steps::prelude::*;

/// Writes rows to an XML file, and forwards them.
#[derive(Clone, Debug, Step)]
#[step(id = "XMLOutput", name = "XML output", name_zh = "XML输出", family = Output, icon = LuCodeXml)]
pub struct XmlOutput {
    /// The file to write, without its extension.
    #[setting(xml = "file/name", label = "File", new = "file", when = "!to_standard_output", required)]
    pub filename: FilePath,
    /// The file extension, without the dot.
    #[setting(xml = "file/extention", new = "xml")]
    pub extension: Templated,
    /// The name of the root element.
    #[setting(xml = "xml_main_element", new = "Rows", required)]
    pub root_element: String,
    /// The name of the element for each row.
    #[setting(xml = "xml_repeat_element", new = "Row", required)]
    pub row_element: String,
    /// The fields to write. If the list is empty, each field is an element, in its existing format.
    #[setting(xml = "fields/field")]
    pub fields: Vec<XmlOutputField>,

    /// The document's default namespace.
    #[setting(section = "Content", xml = "name_space")]
    pub namespace: String,
    /// The file's character encoding. Unmappable characters are written as character references.
    #[setting(new = "UTF-8")]
    pub encoding: EncodingName,
    /// Omit the element of a listed field that is null.
    #[setting(xml = "file/omit_null_values")]
    pub omit_nulls: bool,

    /// Put the file in a zip, whose name has `.zip` instead of the extension.
    #[setting(section = "File", xml = "file/zipped")]
    pub zipped: bool,
    pub naming: SplitFileNaming,
    /// Add the file to the result files.
    #[setting(xml = "file/add_to_result_filenames", label = "Add to result files")]
    pub add_to_result: bool,
    /// Write to the standard output instead.
    #[setting(xml = "file/servlet_output")]
    pub to_standard_output: bool,
}

#[derive(Clone, Debug, Settings)]
pub struct XmlOutputField {
    pub value: XmlValue,
    /// Whether the field is a child element or an attribute of the row element.
    #[setting(xml = "content_type", label = "Content type")]
    pub content_type: XmlContentType,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum XmlContentType {
    Element,
    Attribute,
}

impl StepLogic for XmlOutput {
    fn derive_fields(&self, row: &mut Fields, _: &mut FieldContext<'_>) {
        for XmlOutputField { value, .. } in &self.fields {
            if let Some(index) = row.find_index(&value.field) {
                let field = row.get_attributes_mut(index);
                field.length = value.format.length;
                field.precision = value.format.precision;
            }
        }
    }

    fn check(&self, cx: &mut CheckContext<'_>) {
        check_xml_name(cx, "xml_main_element", &self.root_element);
        check_xml_name(cx, "xml_repeat_element", &self.row_element);
        for (index, field) in self.fields.iter().enumerate() {
            check_xml_name(cx, &format!("fields/field[{index}]/element"), field.value.get_xml_name());
        }
    }
}
