use crate::steps::common::xslt::{OutputProperty, XsltProcessor};
use crate::steps::prelude::*;

/// Transforms the XML in a field with an XSLT stylesheet. It needs a Java runtime.
#[derive(Clone, Debug, Step)]
#[step(id = "XSLT", name = "XSL transformation", family = Transform, icon = LuCodeXml, error_hop)]
pub struct Xslt {
    /// The field that contains the XML document.
    #[setting(xml = "fieldname", label = "XML field", required, variables = false)]
    pub xml_field: InputField,
    /// The output field for the result.
    #[setting(xml = "resultfieldname", new = "result", required, variables)]
    pub result_field: NewField,

    /// Each row supplies its own stylesheet.
    #[setting(section = "Stylesheet", xml = "xslfilefielduse", label = "XSL source defined in a field")]
    pub uses_stylesheet_field: bool,
    /// The field that contains the stylesheet or its path.
    #[setting(xml = "xslfilefield", label = "XSL source field", when = "uses_stylesheet_field")]
    #[setting(required, variables = false)]
    pub stylesheet_field: InputField,
    /// The field contains the path of the stylesheet, and not its text.
    #[setting(xml = "xslfieldisafile", label = "XSL source is a file", absent = true, when = "uses_stylesheet_field")]
    pub field_is_path: bool,
    /// The stylesheet for all rows.
    #[setting(xml = "xslfilename", label = "XSL file", when = "!uses_stylesheet_field", required)]
    pub stylesheet_file: FilePath,
    /// The XSLT processor. Saxon needs its jar in `SAMOVAR_CLASSPATH`.
    #[setting(xml = "xslfactory", label = "XSLT factory")]
    pub processor: XsltProcessor,
    /// The values of the stylesheet's `xsl:param` elements.
    #[setting(xml = "parameters/parameter")]
    pub parameters: Vec<FieldParameter>,
    /// The options of the serializer.
    #[setting(xml = "outputproperties/outputproperty")]
    pub output_properties: Vec<OutputProperty>,
}

#[derive(Clone, Debug, Settings)]
pub struct FieldParameter {
    /// The field that contains the value.
    #[setting(required, variables)]
    pub field: InputField,
    /// The name of the parameter.
    pub name: Templated,
}

impl StepLogic for Xslt {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        row.push(Field::new(cx.variables.substitute(&self.result_field), ValueType::String));
    }

    fn list_java_classes(&self) -> Vec<String> {
        self.processor.list_java_classes()
    }
}
