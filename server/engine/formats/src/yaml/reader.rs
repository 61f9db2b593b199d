//! Builds one record at a time from the parser's events.

use std::collections::HashMap;
use std::sync::Arc;

use samovar_core::error::{StepError, StepResult, fail};
use samovar_shared::error::ErrorCode;
use samovar_shared::value::Value;
use saphyr_parser::{Event, Parser, ScalarStyle, StrInput, Tag};

use super::Node;
use super::scalar::resolve_scalar;
use crate::MAX_DEPTH;

/// The maximum size of a record with its aliases expanded: the bytes of its scalars, and `NODE_BYTES` for each node.
const MAX_RECORD_BYTES: usize = 256 << 20;
const NODE_BYTES: usize = 64;
const MERGE_KEY: &str = "<<";

/// A node with its expanded size and its height.
#[derive(Clone)]
struct Subtree {
    node: Node,
    byte_count: usize,
    height: usize,
}

/// A record is a document, or an item of a document that is a list. An empty document has none.
pub struct RecordReader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Subtree>,
    is_in_root_list: bool,
    /// The line of the last event.
    line: usize,
}

impl<'a> RecordReader<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { parser: Parser::new_from_str(text), anchors: HashMap::new(), is_in_root_list: false, line: 1 }
    }

    /// Returns the next record and the line at which it starts.
    pub fn read_record(&mut self) -> StepResult<Option<(Node, usize)>> {
        loop {
            match self.read_event()? {
                Event::StreamEnd => return Ok(None),
                Event::Nothing | Event::StreamStart | Event::DocumentStart(_) => {}
                Event::DocumentEnd => self.anchors.clear(),
                Event::SequenceStart(..) if !self.is_in_root_list => self.is_in_root_list = true,
                Event::SequenceEnd => self.is_in_root_list = false,
                event => {
                    let line = self.line;
                    let node = self.read_subtree(event, 0)?.node;
                    if self.is_in_root_list || !matches!(node, Node::Scalar(Value::Null)) {
                        return Ok(Some((node, line)));
                    }
                }
            }
        }
    }

    fn read_event(&mut self) -> StepResult<Event<'a>> {
        let Some(result) = self.parser.next_event() else { return Ok(Event::StreamEnd) };
        let (event, span) = result.map_err(|error| {
            let (line, column) = (error.marker().line(), error.marker().col() + 1);
            StepError::from_code(ErrorCode::MalformedInput, format!("line {line}, column {column}: {}", error.info()))
        })?;
        self.line = span.start.line();
        Ok(event)
    }

    /// Reads the node that starts with `event`, below `depth` ancestors.
    fn read_subtree(&mut self, event: Event<'a>, depth: usize) -> StepResult<Subtree> {
        self.check_limits(0, depth)?;
        let (subtree, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                let node = self.build_scalar(&text, style, tag.as_deref())?;
                (Subtree { node, byte_count: NODE_BYTES + text.len(), height: 0 }, anchor)
            }
            Event::SequenceStart(anchor, _) => (self.read_collection(depth, |items| Node::List(items.into()))?, anchor),
            Event::MappingStart(anchor, _) => (self.read_collection(depth, build_mapping)?, anchor),
            Event::Alias(anchor) => match self.anchors.get(&anchor) {
                Some(subtree) => return Ok(subtree.clone()),
                None => fail!(
                    MalformedInput,
                    "line {}: an alias refers to a node that contains it, or to another document",
                    self.line
                ),
            },
            _ => fail!(MalformedInput, "line {}: expected a value", self.line),
        };
        if anchor > 0 {
            self.anchors.insert(anchor, subtree.clone());
        }
        Ok(subtree)
    }

    fn read_collection(&mut self, depth: usize, build_node: fn(Vec<Node>) -> Node) -> StepResult<Subtree> {
        let (mut children, mut byte_count, mut height) = (Vec::new(), NODE_BYTES, 0);
        loop {
            let child = match self.read_event()? {
                Event::SequenceEnd | Event::MappingEnd => {
                    return Ok(Subtree { node: build_node(children), byte_count, height });
                }
                event => self.read_subtree(event, depth + 1)?,
            };
            byte_count += child.byte_count;
            height = height.max(child.height + 1);
            self.check_limits(byte_count, depth + height)?;
            children.push(child.node);
        }
    }

    fn check_limits(&self, byte_count: usize, depth: usize) -> StepResult {
        if depth > MAX_DEPTH {
            fail!(ResourceLimit, "line {}: the nesting exceeds the limit of {MAX_DEPTH} levels", self.line);
        }
        if byte_count > MAX_RECORD_BYTES {
            fail!(
                ResourceLimit,
                "line {}: a record exceeds the limit of {} MB, with its aliases expanded",
                self.line,
                MAX_RECORD_BYTES >> 20
            );
        }
        Ok(())
    }

    /// A tag outside the standard ones is ignored, and never constructs an object.
    fn build_scalar(&self, text: &str, style: ScalarStyle, tag: Option<&Tag>) -> StepResult<Node> {
        let node = match tag.filter(|tag| tag.is_yaml_core_schema()).map(|tag| tag.suffix.as_str()) {
            Some("binary") => {
                let digits: String = text.split_whitespace().collect();
                let Ok(bytes) = base64::Engine::decode(&base64::prelude::BASE64_STANDARD, digits) else {
                    fail!(MalformedInput, "line {}: a !!binary value is not Base64", self.line)
                };
                Some(Node::Scalar(bytes.into()))
            }
            Some("str") => None,
            None if style != ScalarStyle::Plain => None,
            _ => resolve_scalar(text),
        };
        Ok(node.unwrap_or_else(|| Node::Scalar(text.to_owned().into())))
    }
}

/// Pairs alternating keys and values. A merge key adds the members that no other key defines, and otherwise the last
/// value of a key wins.
fn build_mapping(children: Vec<Node>) -> Node {
    let mut members: Vec<(Node, Node)> = Vec::new();
    let mut indexes: HashMap<String, usize> = HashMap::new();
    let mut add_member = |key: &Node, value: &Node, is_merged: bool| {
        let index =
            key.to_key().map_or(members.len(), |text| *indexes.entry(text.into_owned()).or_insert(members.len()));
        match members.get_mut(index) {
            None => members.push((key.clone(), value.clone())),
            Some(member) if !is_merged => member.1 = value.clone(),
            Some(_) => {}
        }
    };
    for [key, value] in children.as_chunks::<2>().0 {
        let merged_nodes = match value {
            _ if key.to_key().as_deref() != Some(MERGE_KEY) => &[],
            Node::List(items) => &items[..],
            Node::Mapping(_) => std::slice::from_ref(value),
            _ => &[],
        };
        if merged_nodes.is_empty() {
            add_member(key, value, false);
        }
        for node in merged_nodes {
            if let Node::Mapping(merged_members) = node {
                merged_members.iter().for_each(|(key, value)| add_member(key, value, true));
            }
        }
    }
    Node::Mapping(Arc::from(members))
}
