use crate::steps::common::xslt::{OutputProperty, XsltProcessor};
use crate::steps::prelude::*;

/// Transforms an XML file with an XSLT stylesheet. It needs a Java runtime.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "XSLT", name = "XSL transformation", family = Xml, icon = LuCodeXml)]
pub struct XsltEntry {
    /// Each result row supplies the XML file, the stylesheet and the output file, in its first three fields.
    #[setting(xml = "filenamesfromprevious", label = "Get file names from previous")]
    pub from_rows: bool,
    /// The document to transform.
    #[setting(xml = "xmlfilename", label = "XML file", when = "!from_rows", required)]
    pub xml_file: FilePath,
    /// The stylesheet.
    #[setting(xml = "xslfilename", label = "XSL file", when = "!from_rows", required)]
    pub stylesheet_file: FilePath,
    /// The file to write.
    #[setting(xml = "outputfilename", when = "!from_rows", required)]
    pub output_file: FilePath,
    /// What happens if the output file exists.
    #[setting(xml = "iffileexists", label = "If file exists", new = "1")]
    pub existing_output: ExistingOutput,
    /// Add the output file to the result files.
    #[setting(xml = "addfiletoresult", label = "Add file to result")]
    pub add_to_result: bool,
    /// The XSLT processor. Saxon needs its jar in `SAMOVAR_CLASSPATH`.
    #[setting(xml = "xsltfactory", label = "XSLT factory")]
    pub processor: XsltProcessor,
    /// The values of the stylesheet's `xsl:param` elements.
    #[setting(xml = "parameters/parameter")]
    pub parameters: Vec<ConstantParameter>,
    /// The options of the serializer.
    #[setting(xml = "outputproperties/outputproperty")]
    pub output_properties: Vec<OutputProperty>,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum ExistingOutput {
    #[choice(code = "0", label = "Create a file with a unique name")]
    UniqueName,
    #[choice(code = "1", label = "Do nothing")]
    Skip,
    #[choice(code = "2")]
    Fail,
    #[choice(code = "-1", unknown)]
    Overwrite,
}

#[derive(Clone, Debug, Settings)]
pub struct ConstantParameter {
    /// The value of the parameter.
    #[setting(xml = "field", required)]
    pub value: Templated,
    /// The name of the parameter.
    pub name: Templated,
}

impl StepLogic for XsltEntry {
    fn list_java_classes(&self) -> Vec<String> {
        self.processor.list_java_classes()
    }
}
