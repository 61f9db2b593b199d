//! The settings that the XSL transformation step and entry share.

use crate::steps::prelude::*;

pub const SAXON_CLASS: &str = "net.sf.saxon.TransformerFactoryImpl";
/// A class of the sidecar itself, which thus needs only a Java runtime.
pub const XML_SERVICE_CLASS: &str = "samovar.xml.XmlService";

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
#[choice(exact)]
pub enum XsltProcessor {
    #[choice(code = "JAXP", label = "JAXP (XSLT 1.0)")]
    Jaxp,
    #[choice(code = "SAXON", label = "Saxon (XSLT 2.0)")]
    Saxon,
}

impl XsltProcessor {
    pub fn list_java_classes(self) -> Vec<String> {
        vec![if self == Self::Saxon { SAXON_CLASS } else { XML_SERVICE_CLASS }.to_owned()]
    }
}

#[derive(Clone, Debug, Settings)]
pub struct OutputProperty {
    /// An attribute of `xsl:output`, such as `method`, `indent` or `encoding`.
    #[setting(required)]
    pub name: String,
    /// The value that overrides the stylesheet's.
    pub value: Templated,
}

impl OutputProperty {
    pub fn resolve(&self, variables: &Variables) -> (String, String) {
        (self.name.clone(), self.value.resolve(variables))
    }
}
