//! A document in memory. Elements keep their prefixes in their names, so a path uses the document's own prefixes.

use samovar_core::error::{StepResult, fail};
use xmloxide::tree::{Attribute, Document, NodeId, NodeKind};

use super::{Event, EventReader, Node, get_declared_prefix, get_local_name, get_prefix};

/// Detached nodes stay in memory until there are this many.
const COMPACTION_SLACK_NODES: usize = 4096;
/// The maximum number of element and text nodes, each of which takes a few hundred bytes.
const MAX_NODES: usize = 20_000_000;

pub struct Tree {
    pub(super) document: Document,
    hides_default_namespace: bool,
    /// The innermost element that has not ended yet.
    current_element: NodeId,
    /// The namespace declarations in scope: the declaring element, the prefix and the URI.
    namespaces: Vec<(NodeId, String, String)>,
    has_strict_names: bool,
    /// The node count at which detached nodes are next freed.
    compaction_threshold: usize,
}

impl Tree {
    /// With `has_strict_names`, an unprefixed name matches only elements in no namespace, as the XPath standard
    /// specifies.
    pub fn new(has_strict_names: bool) -> Self {
        let document = Document::new();
        let current_element = document.root();
        let namespaces = Vec::new();
        Self {
            document,
            hides_default_namespace: false,
            current_element,
            namespaces,
            has_strict_names,
            compaction_threshold: COMPACTION_SLACK_NODES,
        }
    }

    pub fn get_root(&self) -> Node {
        Node::Node(self.document.root())
    }

    /// Adds the root element of another document to the end of the element `parent`.
    pub fn append_document(&mut self, parent: Node, mut events: EventReader) -> StepResult {
        self.current_element = parent.anchor();
        let is_whole_document = parent == self.get_root();
        while let Some(event) = events.next_event()? {
            if is_whole_document || self.current_element != parent.anchor() || matches!(event, Event::Start { .. }) {
                self.add_event(event)?;
            }
        }
        Ok(())
    }

    /// Whether the tree has elements in a default namespace, which unprefixed names in a path do not match.
    pub fn hides_default_namespace(&self) -> bool {
        self.hides_default_namespace
    }

    pub fn is_element(&self, node: Node) -> bool {
        node.as_tree_node().is_some_and(|node| self.document.is_element(node))
    }

    /// The names of the elements that are open, innermost first.
    pub fn iter_open_names(&self) -> impl Iterator<Item = &str> {
        std::iter::successors(Some(self.current_element), |node| self.document.parent(*node))
            .filter_map(|node| self.document.node_name(node))
    }

    /// Whether the path of unprefixed `names`, innermost first, matches the open element.
    pub fn is_open_at(&self, names: &[String]) -> bool {
        let mut ancestors = std::iter::successors(Some(self.current_element), |node| self.document.parent(*node));
        self.iter_open_names().eq(names)
            && !(self.hides_default_namespace && ancestors.any(|node| self.document.node_namespace(node).is_some()))
    }

    pub fn get_open_element(&self) -> Node {
        Node::Node(self.current_element)
    }

    pub fn add_event(&mut self, event: Event) -> StepResult {
        if self.document.node_count() > MAX_NODES {
            fail!(
                ResourceLimit,
                "the document exceeds the limit of {MAX_NODES} element and text nodes in memory; read it with a prune path"
            );
        }
        self.apply_event(event);
        Ok(())
    }

    fn apply_event(&mut self, event: Event) {
        let kind = match event {
            Event::Start { name, attributes } => return self.start_element(name, attributes),
            Event::End => {
                while self.namespaces.pop_if(|(owner, ..)| *owner == self.current_element).is_some() {}
                self.current_element = self.document.parent(self.current_element).unwrap_or(self.current_element);
                return;
            }
            Event::Text(content) => NodeKind::Text { content },
            Event::CData(content) => NodeKind::CData { content },
            Event::Comment(content) => NodeKind::Comment { content },
            Event::Instruction { target, data } => NodeKind::ProcessingInstruction { target, data: Some(data) },
            Event::DocType => return,
        };
        self.append_node(kind);
    }

    fn append_node(&mut self, kind: NodeKind) -> NodeId {
        let node = self.document.create_node(kind);
        self.document.append_child(self.current_element, node);
        node
    }

    fn start_element(&mut self, name: String, attributes: Vec<(String, String)>) {
        let outer_namespace_count = self.namespaces.len();
        for (name, uri) in &attributes {
            self.namespaces
                .extend(get_declared_prefix(name).map(|prefix| (self.current_element, prefix.to_owned(), uri.clone())));
        }
        let build_attribute = |(name, value): (String, String)| match get_prefix(&name) {
            "" => Attribute { name, value, prefix: None, namespace: None, raw_value: None },
            prefix => {
                let namespace = self.resolve_namespace(prefix);
                let prefix = Some(prefix.to_owned());
                Attribute { name: get_local_name(&name).to_owned(), value, prefix, namespace, raw_value: None }
            }
        };
        let attributes = attributes.into_iter().map(build_attribute).collect();
        let namespace = self.resolve_namespace(get_prefix(&name));
        self.hides_default_namespace |= self.has_strict_names && namespace.is_some() && get_prefix(&name).is_empty();
        self.current_element = self.append_node(NodeKind::Element { name, prefix: None, namespace, attributes });
        self.namespaces[outer_namespace_count..].iter_mut().for_each(|(owner, ..)| *owner = self.current_element);
    }

    fn resolve_namespace(&self, prefix: &str) -> Option<String> {
        let (.., uri) = self.namespaces.iter().rfind(|(_, candidate, _)| candidate == prefix)?;
        (!uri.is_empty()).then(|| uri.clone())
    }

    /// Ends the open element and removes it, with any blank text before it. Invalidates all previously returned nodes.
    pub fn drop_open_element(&mut self) {
        let element = self.current_element;
        self.apply_event(Event::End);
        let is_blank = |node: &NodeId| self.document.node_text(*node).is_some_and(|text| text.trim().is_empty());
        for node in self.document.prev_sibling(element).filter(is_blank).into_iter().chain([element]) {
            self.document.detach(node);
        }
        if self.document.node_count() >= self.compaction_threshold {
            let old_document = std::mem::replace(&mut self.document, Document::new());
            let previous_element = std::mem::replace(&mut self.current_element, self.document.root());
            let mut id_mapping = Vec::new();
            self.copy_children(&old_document, old_document.root(), &mut id_mapping);
            let remap_id = |node| id_mapping.iter().find(|(old_id, _)| *old_id == node).map(|(_, new_id)| *new_id);
            self.namespaces.iter_mut().for_each(|(owner, ..)| *owner = remap_id(*owner).unwrap_or(*owner));
            self.current_element = remap_id(previous_element).unwrap_or(self.document.root());
            self.compaction_threshold = 2 * self.document.node_count() + COMPACTION_SLACK_NODES;
        }
    }

    /// `id_mapping` receives the old and new ids of the last child at each depth, which include the open elements.
    fn copy_children(&mut self, old_document: &Document, source_node: NodeId, id_mapping: &mut Vec<(NodeId, NodeId)>) {
        let parent = self.current_element;
        let depth = id_mapping.len();
        for child in old_document.children(source_node) {
            self.current_element = parent;
            self.current_element = self.append_node(old_document.node(child).kind.clone());
            id_mapping.truncate(depth);
            id_mapping.push((child, self.current_element));
            self.copy_children(old_document, child, id_mapping);
        }
    }

    /// Removes the elements that have no attributes and no content other than such elements.
    pub fn drop_empty_elements(&mut self) {
        let nodes: Vec<_> = self.document.descendants(self.document.root()).collect();
        for node in nodes.into_iter().rev() {
            let document = &mut self.document;
            if document.is_element(node) && document.attributes(node).is_empty() && document.first_child(node).is_none()
            {
                document.detach(node);
            }
        }
    }

    /// Returns the XPath string value of `node`.
    pub fn get_text(&self, node: Node) -> String {
        match node {
            Node::Attribute { owner, index } => self.document.attributes(owner)[index as usize].value.clone(),
            Node::Node(node) => match self.document.node_text(node) {
                Some(text) => text.to_owned(),
                None => self.document.text_content(node),
            },
        }
    }
}
