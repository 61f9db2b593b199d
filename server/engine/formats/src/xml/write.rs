//! Writes XML text.

use std::fmt::Write;

use samovar_core::error::{StepResult, fail};
use samovar_shared::value::{Charset, quote_text};
use xmloxide::tree::{Attribute, NodeId, NodeKind};

use super::{Node, Tree, get_declared_prefix, get_prefix};

pub fn check_name(name: &str) -> StepResult {
    if !samovar_shared::xml::is_valid_name(name) {
        fail!(InvalidValue, "{} is not a valid element or attribute name", quote_text(name));
    }
    Ok(())
}

/// Builds XML text. An element without content is written as a self-closing tag.
pub struct XmlWriter {
    text: String,
    /// Characters that it cannot encode are written as character references.
    charset: Charset,
    /// Whether the last start tag is still open for attributes.
    is_in_tag: bool,
}

impl XmlWriter {
    pub fn new(charset: Charset) -> Self {
        Self { text: String::new(), charset, is_in_tag: false }
    }

    /// Returns the written text, and clears the buffer.
    pub fn take_text(&mut self) -> String {
        std::mem::take(&mut self.text)
    }

    pub fn write_declaration(&mut self, encoding: &str) {
        let encoding = if encoding.is_empty() { "UTF-8" } else { encoding };
        self.write_raw(&["<?xml version=\"1.0\" encoding=\"", encoding, "\"?>"]);
    }

    /// Writes `fragments` without escaping.
    pub fn write_raw(&mut self, fragments: &[&str]) {
        if std::mem::take(&mut self.is_in_tag) {
            self.text.push('>');
        }
        self.text.extend(fragments.iter().copied());
    }

    pub fn start_element(&mut self, name: &str) {
        self.write_raw(&["<", name]);
        self.is_in_tag = true;
    }

    pub fn write_attribute(&mut self, name: &str, value: &str) -> StepResult {
        self.text.extend([" ", name, "=\""]);
        self.write_escaped(value, true)?;
        self.text.push('"');
        Ok(())
    }

    /// Even an empty `text` forces an explicit end tag.
    pub fn write_content(&mut self, text: &str) -> StepResult {
        self.write_raw(&[]);
        self.write_escaped(text, false)
    }

    pub fn end_element(&mut self, name: &str) {
        if std::mem::take(&mut self.is_in_tag) { self.text.push_str("/>") } else { self.write_raw(&["</", name, ">"]) }
    }

    fn write_escaped(&mut self, text: &str, is_attribute: bool) -> StepResult {
        if text.bytes().all(|byte| matches!(byte, b' '..=b'~') && !b"&<>\"".contains(&byte)) {
            self.text.push_str(text);
            return Ok(());
        }
        let is_utf8 = self.charset == Charset::UTF_8;
        for c in text.chars() {
            match c {
                '&' => self.text.push_str("&amp;"),
                '<' => self.text.push_str("&lt;"),
                '>' => self.text.push_str("&gt;"),
                '"' if is_attribute => self.text.push_str("&quot;"),
                '\t' | '\n' if !is_attribute => self.text.push(c),
                '\t' | '\n' | '\r' => self.write_char_reference(c),
                '\0'..' ' | '\u{fffe}' | '\u{ffff}' => {
                    fail!(
                        "{} contains U+{:04X}, which XML does not allow; remove it first",
                        quote_text(text),
                        u32::from(c)
                    );
                }
                _ if !is_utf8 && self.charset.find_unmappable(c.encode_utf8(&mut [0; 4])).is_some() => {
                    self.write_char_reference(c);
                }
                _ => self.text.push(c),
            }
        }
        Ok(())
    }

    fn write_char_reference(&mut self, c: char) {
        let _ = write!(self.text, "&#{};", u32::from(c));
    }

    /// Writes `node` standalone, as dom4j does: an element declares the namespaces that it inherits from its ancestors.
    pub fn write_fragment(&mut self, tree: &Tree, node: Node) -> StepResult {
        match node {
            Node::Attribute { owner, index } => {
                let attribute = &tree.document.attributes(owner)[index as usize];
                self.write_attribute(&get_qualified_name(attribute), &attribute.value)?;
                self.text.remove(0);
                Ok(())
            }
            Node::Node(id) => match &tree.document.node(id).kind {
                NodeKind::Text { content } => {
                    self.write_raw(&[content]);
                    Ok(())
                }
                _ => self.write_node(tree, id, false, &mut Vec::new()),
            },
        }
    }

    /// Writes the whole document, with attributes sorted by name, as in Java's DOM.
    pub fn write_document(&mut self, tree: &Tree) -> StepResult {
        self.write_node(tree, tree.document.root(), true, &mut Vec::new())
    }

    /// `declared_prefixes` are the prefixes that the ancestor elements have declared in the output.
    fn write_node(
        &mut self,
        tree: &Tree,
        id: NodeId,
        should_sort: bool,
        declared_prefixes: &mut Vec<String>,
    ) -> StepResult {
        let mut children = tree.document.children(id);
        match &tree.document.node(id).kind {
            NodeKind::Element { name, namespace, attributes, .. } => {
                let outer_prefix_count = declared_prefixes.len();
                let mut output_attributes: Vec<_> = attributes
                    .iter()
                    .map(|attribute| (get_qualified_name(attribute), attribute.value.as_str()))
                    .collect();
                declared_prefixes.extend(
                    output_attributes.iter().filter_map(|(name, _)| get_declared_prefix(name)).map(str::to_owned),
                );
                let attribute_namespaces = attributes
                    .iter()
                    .map(|attribute| (attribute.prefix.as_deref().unwrap_or_default(), &attribute.namespace));
                for (prefix, uri) in [(get_prefix(name), namespace)].into_iter().chain(attribute_namespaces) {
                    if let Some(uri) =
                        uri.as_ref().filter(|_| !declared_prefixes.iter().any(|candidate| candidate == prefix))
                    {
                        output_attributes
                            .push((if prefix.is_empty() { "xmlns".into() } else { format!("xmlns:{prefix}") }, uri));
                        declared_prefixes.push(prefix.to_owned());
                    }
                }
                if should_sort {
                    output_attributes.sort();
                }
                output_attributes.sort_by_key(|(name, _)| get_declared_prefix(name).is_none());
                self.start_element(name);
                output_attributes.iter().try_for_each(|(name, value)| self.write_attribute(name, value))?;
                children.try_for_each(|child| self.write_node(tree, child, should_sort, declared_prefixes))?;
                self.end_element(name);
                declared_prefixes.truncate(outer_prefix_count);
            }
            NodeKind::Text { content } => self.write_content(content)?,
            NodeKind::CData { content } => self.write_raw(&["<![CDATA[", content, "]]>"]),
            NodeKind::Comment { content } => self.write_raw(&["<!--", content, "-->"]),
            NodeKind::ProcessingInstruction { target, data } => {
                self.write_raw(&["<?", target, " ", data.as_deref().unwrap_or_default(), "?>"]);
            }
            _ => children.try_for_each(|child| self.write_node(tree, child, should_sort, declared_prefixes))?,
        }
        Ok(())
    }
}

fn get_qualified_name(attribute: &Attribute) -> String {
    attribute.prefix.as_ref().map_or_else(|| attribute.name.clone(), |prefix| format!("{prefix}:{}", attribute.name))
}
