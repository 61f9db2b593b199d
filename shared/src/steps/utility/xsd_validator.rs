use crate::steps::common::xslt::XML_SERVICE_CLASS;
use crate::steps::prelude::*;

/// Validates an XML document for each row against an XML schema. It needs a Java runtime.
#[derive(Clone, Debug, Step)]
#[step(id = "XSDValidator", name = "XSD validator", family = Utility, icon = LuCodeXml, error_hop)]
pub struct XsdValidator {
    /// The field that contains the document or its path.
    #[setting(xml = "xmlstream", label = "XML field", required, variables = false)]
    pub xml_field: InputField,
    /// The field contains the path of the document, and not its text.
    #[setting(xml = "xmlsourcefile", label = "XML source is a file")]
    pub field_is_path: bool,

    /// Where the path of the schema comes from.
    #[setting(section = "Schema", xml = "xsdsource", label = "XSD source")]
    pub schema_source: SchemaSource,
    /// The schema for all rows.
    #[setting(xml = "xdsfilename", label = "XSD file", when = "schema_source=filename", required)]
    pub schema_file: FilePath,
    /// The field that contains the path of the schema.
    #[setting(xml = "xsddefinedfield", label = "XSD file field", when = "schema_source=fieldname")]
    #[setting(required, variables = false)]
    pub schema_field: InputField,
    /// Load the DTDs, entities and schemas that a document names. Enable it only for documents that you trust.
    #[setting(xml = "allowExternalEntities")]
    pub allow_external_entities: bool,

    /// The output field that tells whether the document is valid.
    #[setting(section = "Output", xml = "resultfieldname", new = "result", required, variables)]
    pub result_field: NewField,
    /// The result is one of two texts, and not a Boolean.
    #[setting(xml = "outputstringfield", label = "Output String field")]
    pub outputs_text: bool,
    /// The result for a valid document.
    #[setting(xml = "ifxmlvalid", label = "Value when XML is valid", when = "outputs_text")]
    pub valid_text: Templated,
    /// The result for an invalid document.
    #[setting(xml = "ifxmlunvalid", label = "Value when XML is invalid", when = "outputs_text")]
    pub invalid_text: Templated,
    /// Add a field with the first validation error.
    #[setting(xml = "addvalidationmsg", label = "Add validation message")]
    pub adds_message: bool,
    /// The output field for the message.
    #[setting(xml = "validationmsgfield", new = "ValidationMsgField", when = "adds_message", variables)]
    pub message_field: NewField,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum SchemaSource {
    #[choice(code = "filename", label = "A file")]
    File,
    #[choice(code = "fieldname", label = "A file that a field names")]
    Field,
    #[choice(code = "noneed", label = "The schema location in the document")]
    Document,
}

impl XsdValidator {
    pub fn has_message_field(&self) -> bool {
        self.adds_message && !self.message_field.is_empty()
    }
}

impl StepLogic for XsdValidator {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        let result_type = if self.outputs_text { ValueType::String } else { ValueType::Boolean };
        row.push(Field::new(cx.variables.substitute(&self.result_field), result_type));
        if self.has_message_field() {
            row.push(Field::new(cx.variables.substitute(&self.message_field), ValueType::String));
        }
    }

    fn list_java_classes(&self) -> Vec<String> {
        vec![XML_SERVICE_CLASS.to_owned()]
    }
}
