use crate::steps::common::xslt::XML_SERVICE_CLASS;
use crate::steps::prelude::*;

/// Succeeds if an XML file is valid against an XML schema. It needs a Java runtime.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "XSD_VALIDATOR", name = "XSD validator", family = Xml, icon = LuCodeXml)]
pub struct XsdValidatorEntry {
    /// The document to validate.
    #[setting(xml = "xmlfilename", label = "XML file", required)]
    pub xml_file: FilePath,
    /// The schema.
    #[setting(xml = "xsdfilename", label = "XSD file", required)]
    pub schema_file: FilePath,
    /// Load the DTD and the entities that the document names. Enable it only for documents that you trust.
    #[setting(xml = "allowExternalEntities")]
    pub allow_external_entities: bool,
}

impl StepLogic for XsdValidatorEntry {
    fn list_java_classes(&self) -> Vec<String> {
        vec![XML_SERVICE_CLASS.to_owned()]
    }
}

/// Succeeds if an XML file is valid against a DTD. It needs a Java runtime.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "DTD_VALIDATOR", name = "DTD validator", family = Xml, icon = LuCodeXml)]
pub struct DtdValidator {
    /// The document to validate.
    #[setting(xml = "xmlfilename", label = "XML file", required)]
    pub xml_file: FilePath,
    /// Use the document's own DOCTYPE, which may name a local file.
    #[setting(xml = "dtdintern", label = "DTD intern")]
    pub uses_doctype: bool,
    /// The DTD, which replaces the one that the document names.
    #[setting(xml = "dtdfilename", label = "DTD file", when = "!uses_doctype", required)]
    pub dtd_file: FilePath,
}

impl StepLogic for DtdValidator {
    fn list_java_classes(&self) -> Vec<String> {
        vec![XML_SERVICE_CLASS.to_owned()]
    }
}
