use crate::steps::common::formats::{DocumentOptions, DocumentSource, build_input_field};
use crate::steps::prelude::*;

/// Reads a row from each node of an XML document that an XPath finds.
#[derive(Clone, Debug, Step)]
#[step(id = "getXMLData", name = "Get data from XML", name_zh = "从XML获取数据", family = Input, icon = LuFileCode)]
#[step(input = Optional, error_hop)]
pub struct GetXmlData {
    pub source: DocumentSource,
    /// The field that contains the document, or its file name or URL.
    #[setting(xml = "XmlField", when = "from_field", required)]
    pub source_field: InputField,
    /// The XPath of the nodes that each produce a row, such as `/orders/order`.
    #[setting(xml = "loopxpath", label = "Loop XPath", required)]
    pub loop_path: Templated,
    /// The values to read from each of those nodes.
    #[setting(xml = "fields/field")]
    pub fields: Vec<XmlField>,

    /// Let unprefixed names match elements in a default namespace. Prefixes that the document declares always work.
    #[setting(section = "Content", xml = "namespaceaware")]
    pub namespace_aware: bool,
    /// Drop comments while reading.
    #[setting(xml = "ignorecomments")]
    pub ignore_comments: bool,
    /// In a field's XPath, replace `@_name-` with the quoted value of an earlier field.
    #[setting(xml = "usetoken")]
    pub use_tokens: bool,
    /// For a large file: a simple path, such as `/orders/order`, whose elements are streamed one at a time.
    #[setting(xml = "prunePath", when = "!from_field")]
    pub prune_path: Templated,
    /// Validate the document against the DTD or schema that it references, which must be in its directory or a
    /// subdirectory.
    #[setting(xml = "validating")]
    pub validate: bool,
    /// Has no effect, as in Kettle: the XML declaration determines the encoding.
    #[setting(new = "UTF-8", tuning)]
    pub encoding: EncodingName,
    pub options: DocumentOptions,
}

#[derive(Clone, Debug, Settings)]
pub struct XmlField {
    /// The name of the field.
    #[setting(variables, required)]
    pub name: NewField,
    /// An XPath from the loop node, such as `customer/name`, `@id` or `count(line)`.
    #[setting(label = "XPath", required)]
    pub xpath: Templated,
    /// Attribute puts `@` before the path's last name.
    #[setting(xml = "element_type", label = "Element")]
    pub node_kind: NodeKind,
    /// Whether to return the text or the XML of the first match.
    #[setting(xml = "result_type")]
    pub result: XmlResult,
    pub format: FieldFormat,
    /// The side from which white space is trimmed.
    #[setting(xml = "trim_type")]
    pub trim: Trim,
    /// If the text is empty, repeat the value of the previous row.
    #[setting(absent = true, unknown = true, new = false)]
    pub repeat: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum NodeKind {
    #[choice(code = "node")]
    Node,
    #[choice(code = "attribute", alias = "attribut")]
    Attribute,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum XmlResult {
    #[choice(code = "valueof")]
    Text,
    #[choice(code = "singlenode", label = "XML")]
    Xml,
}

impl StepLogic for GetXmlData {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        if !self.source.from_field {
            cx.clear_fields(row);
        }
        row.extend(self.fields.iter().map(|spec| build_input_field(&spec.format, &spec.name.resolve(cx.variables))));
        self.options.append_fields(row, cx.variables);
    }
}
