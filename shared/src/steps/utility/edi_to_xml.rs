use crate::names::is_same_name;
use crate::steps::prelude::*;

/// Converts an EDIFACT message to XML, with an element for each segment.
#[derive(Clone, Debug, Step)]
#[step(id = "TypeExitEdi2XmlStep", name = "EDI to XML", family = Utility, icon = LuCodeXml, error_hop)]
pub struct EdiToXml {
    /// The String field that contains the message. It must use EDIFACT's default separators.
    #[setting(xml = "inputfield", label = "EDI field", required, variables)]
    pub edi_field: InputField,
    /// The output field for the XML. If empty, the XML replaces the message.
    #[setting(xml = "outputfield", label = "XML field", new = "edi_xml", variables)]
    pub xml_field: NewField,
}

impl StepLogic for EdiToXml {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        if !self.xml_field.is_empty() {
            row.push(Field::new(cx.variables.substitute(&self.xml_field), ValueType::String));
        } else if let Some(field) =
            row.iter_mut().find(|field| is_same_name(&field.name, &cx.variables.substitute(&self.edi_field)))
        {
            field.lazy = false;
        }
    }
}
