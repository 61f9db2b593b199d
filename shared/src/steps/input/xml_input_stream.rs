use crate::steps::prelude::*;

/// Reads XML of any size as a row for each start tag, attribute, text and end tag.
#[derive(Clone, Debug, Step)]
#[step(id = "XMLInputStream", name = "XML input stream (StAX)", name_zh = "XML 输入流 (StAX)", family = Input)]
#[step(icon = LuListTree, input = Optional)]
pub struct XmlInputStream {
    /// The file to read, or the name of an input field that contains file names.
    #[setting(label = "File", when = "!from_field", required)]
    pub filename: FilePath,
    /// Read each document from a field of the input rows.
    #[setting(xml = "sourceFromInput", label = "Read from a field")]
    pub from_field: bool,
    /// The field that contains the document.
    #[setting(xml = "sourceFieldName", when = "from_field", required)]
    pub source_field: InputField,
    /// The file's character encoding. With UTF-8, the XML declaration determines the encoding.
    #[setting(absent = "UTF-8", when = "!from_field")]
    pub encoding: EncodingName,
    /// The number of rows to skip at the start of each document.
    #[setting(xml = "nrRowsToSkip", absent = "0", integer)]
    pub rows_to_skip: Templated,
    /// The maximum number of rows per document, including skipped rows. 0 means no limit.
    #[setting(xml = "rowLimit", absent = "0", integer)]
    pub limit: Templated,
    /// Keep namespace prefixes, and output a row for each namespace declaration.
    #[setting(xml = "enableNamespaces")]
    pub namespaces: bool,
    /// Trim white space around text, and output no row for text that is only white space.
    #[setting(xml = "enableTrim", new = true)]
    pub trim: bool,
    /// The length in the metadata of the name and value fields. Values are not truncated.
    #[setting(xml = "defaultStringLen", absent = "1024", integer)]
    pub text_length: Templated,
    /// Add the file to the result files.
    #[setting(xml = "addResultFile", label = "Add to result files")]
    pub add_to_result: bool,

    /// Add a field that contains the file's name.
    #[setting(section = "Fields", xml = "includeFilenameField")]
    pub include_filename: bool,
    /// The output field for the file name.
    #[setting(xml = "filenameField", absent = "xml_filename", variables, when = "include_filename")]
    pub filename_field: NewField,
    /// Add a field that contains the row's number in its document.
    #[setting(xml = "includeRowNumberField")]
    pub include_row_number: bool,
    /// The output field for the row number.
    #[setting(xml = "rowNumberField", absent = "xml_row_number", variables, when = "include_row_number")]
    pub row_number_field: NewField,
    /// Add a field that contains the kind of event as a number.
    #[setting(xml = "includeDataTypeNumericField")]
    pub include_type_number: bool,
    /// The output field for the numeric event type.
    #[setting(xml = "dataTypeNumericField", absent = "xml_data_type_numeric", variables, when = "include_type_number")]
    pub type_number_field: NewField,
    /// Add a field that contains the kind of event, such as START_ELEMENT.
    #[setting(xml = "includeDataTypeDescriptionField", new = true)]
    pub include_type_name: bool,
    /// The output field for the event type name.
    #[setting(
        xml = "dataTypeDescriptionField",
        absent = "xml_data_type_description",
        variables,
        when = "include_type_name"
    )]
    pub type_name_field: NewField,
    /// Add a field that contains the line on which the event ends.
    #[setting(xml = "includeXmlLocationLineField")]
    pub include_line: bool,
    /// The output field for the line number.
    #[setting(xml = "xmlLocationLineField", absent = "xml_location_line", variables, when = "include_line")]
    pub line_field: NewField,
    /// Add a field that contains the column after the event.
    #[setting(xml = "includeXmlLocationColumnField")]
    pub include_column: bool,
    /// The output field for the column number.
    #[setting(xml = "xmlLocationColumnField", absent = "xml_location_column", variables, when = "include_column")]
    pub column_field: NewField,
    /// Add the field `xml_element_id`, with the element's number.
    #[setting(xml = "includeXmlElementIDField", new = true)]
    pub include_id: bool,
    /// Add the field `xml_parent_element_id`, with its parent's number.
    #[setting(xml = "includeXmlParentElementIDField", new = true)]
    pub include_parent_id: bool,
    /// Add the field `xml_element_level`, with its depth.
    #[setting(xml = "includeXmlElementLevelField", new = true)]
    pub include_level: bool,
    /// Add the field `xml_path`, with its path.
    #[setting(xml = "includeXmlPathField", new = true)]
    pub include_path: bool,
    /// Add the field `xml_parent_path`, with its parent's path.
    #[setting(xml = "includeXmlParentPathField", new = true)]
    pub include_parent_path: bool,
    /// Add the field `xml_data_name`, with the name of the element or attribute.
    #[setting(xml = "includeXmlDataNameField", new = true)]
    pub include_name: bool,
    /// Add the field `xml_data_value`, with the text or the attribute's value.
    #[setting(xml = "includeXmlDataValueField", new = true)]
    pub include_value: bool,
}

/// An attribute of a parser event that can be output as a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventAttribute {
    FileName,
    RowNumber,
    TypeNumber,
    TypeName,
    Line,
    Column,
    Id,
    ParentId,
    Level,
    Path,
    ParentPath,
    Name,
    Value,
}

impl XmlInputStream {
    /// Returns each selected attribute with its field name. Kettle allows only the first six to be renamed.
    pub fn iter_selected_attributes(&self) -> impl Iterator<Item = (EventAttribute, &str)> {
        let attributes: [(bool, EventAttribute, &str); 13] = [
            (self.include_filename, EventAttribute::FileName, &self.filename_field),
            (self.include_row_number, EventAttribute::RowNumber, &self.row_number_field),
            (self.include_type_number, EventAttribute::TypeNumber, &self.type_number_field),
            (self.include_type_name, EventAttribute::TypeName, &self.type_name_field),
            (self.include_line, EventAttribute::Line, &self.line_field),
            (self.include_column, EventAttribute::Column, &self.column_field),
            (self.include_id, EventAttribute::Id, "xml_element_id"),
            (self.include_parent_id, EventAttribute::ParentId, "xml_parent_element_id"),
            (self.include_level, EventAttribute::Level, "xml_element_level"),
            (self.include_path, EventAttribute::Path, "xml_path"),
            (self.include_parent_path, EventAttribute::ParentPath, "xml_parent_path"),
            (self.include_name, EventAttribute::Name, "xml_data_name"),
            (self.include_value, EventAttribute::Value, "xml_data_value"),
        ];
        attributes.into_iter().filter(|(is_selected, ..)| *is_selected).map(|(_, attribute, name)| (attribute, name))
    }
}

impl StepLogic for XmlInputStream {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        let text_length = self.text_length.resolve(cx.variables).parse().unwrap_or(1024);
        row.extend(self.iter_selected_attributes().map(|(attribute, name)| {
            let (kind, length) = match attribute {
                EventAttribute::FileName => (ValueType::String, 256),
                EventAttribute::TypeName => (ValueType::String, 25),
                EventAttribute::Path | EventAttribute::ParentPath => (ValueType::String, 1024),
                EventAttribute::Name | EventAttribute::Value => (ValueType::String, text_length),
                _ => (ValueType::Integer, 10),
            };
            Field { length, ..Field::new(cx.variables.substitute(name), kind) }
        }));
    }
}
