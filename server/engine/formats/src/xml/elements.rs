//! Navigates a [`Tree`] by local names, for protocols in which prefixes are arbitrary.

use samovar_core::error::StepResult;
use samovar_shared::value::Charset;
use xmloxide::tree::NodeId;

use super::{EventReader, Node, Tree, XmlWriter, get_local_name, open_as_utf8};

#[derive(Clone, Copy)]
pub struct ElementRef<'a> {
    tree: &'a Tree,
    id: NodeId,
}

impl Tree {
    /// The encoding is detected as in [`open_as_utf8`].
    pub fn parse(bytes: &[u8], charset_override: Option<Charset>) -> StepResult<Self> {
        let mut tree = Self::new(false);
        tree.append_document(tree.get_root(), EventReader::new(open_as_utf8(bytes, charset_override)?))?;
        Ok(tree)
    }

    /// Yields the elements with `local_name`, in document order.
    pub fn find_elements<'a>(&'a self, local_name: &str) -> impl Iterator<Item = ElementRef<'a>> {
        ElementRef { tree: self, id: self.document.root() }.find_descendants(local_name)
    }
}

impl<'a> ElementRef<'a> {
    pub fn get_local_name(self) -> &'a str {
        get_local_name(self.tree.document.node_name(self.id).unwrap_or_default())
    }

    pub fn get_namespace(self) -> Option<&'a str> {
        self.tree.document.node_namespace(self.id)
    }

    pub fn get_attribute(self, name: &str) -> Option<&'a str> {
        self.tree.document.attribute(self.id, name)
    }

    pub fn get_text(self) -> String {
        self.tree.get_text(Node::Node(self.id))
    }

    pub fn iter_children(self) -> impl Iterator<Item = Self> {
        self.select_elements(self.tree.document.children(self.id))
    }

    pub fn find_descendants(self, local_name: &str) -> impl Iterator<Item = Self> {
        let descendants = self.select_elements(self.tree.document.descendants(self.id));
        descendants.filter(move |element| element.get_local_name() == local_name)
    }

    fn select_elements(self, ids: impl Iterator<Item = NodeId>) -> impl Iterator<Item = Self> {
        ids.filter(move |id| self.tree.document.is_element(*id)).map(move |id| Self { tree: self.tree, id })
    }

    /// Serializes the element with the namespace declarations that it inherits.
    pub fn to_xml(self) -> StepResult<String> {
        let mut writer = XmlWriter::new(Charset::UTF_8);
        writer.write_fragment(self.tree, Node::Node(self.id)).map(|()| writer.take_text())
    }
}
