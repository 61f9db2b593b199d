//! A JSON document as a flat list of nodes that reference its source text.

use std::borrow::Cow;

use samovar_core::error::StepResult;
use samovar_io::limits::MAX_DOCUMENT_BYTES;
use samovar_shared::value::{Decimal, double_to_string};

use super::{write_key, write_list, write_string};

/// The maximum length of a fractional number that Kettle's parser reads as a double.
const MAX_DOUBLE_LENGTH: usize = 18;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Null,
    True,
    False,
    Number,
    Text,
    /// A string that contained escapes, and is stored in `Document::unescaped`.
    Unescaped,
    Array,
    Object,
}

/// For a scalar, `start..end` is the byte range of its text. An array or object is followed by its keys and values, up
/// to the node index `end`.
#[derive(Clone, Copy)]
pub(super) struct Node {
    pub kind: Kind,
    pub start: u32,
    pub end: u32,
}

pub struct Document<'a> {
    pub(super) text: &'a str,
    pub(super) unescaped: String,
    pub(super) nodes: Vec<Node>,
}

/// A JSON value. An array or object is represented by its node index.
#[derive(Clone, Debug, PartialEq)]
pub enum Item<'a> {
    Null,
    Boolean(bool),
    Number(Cow<'a, str>),
    Text(Cow<'a, str>),
    Array(u32),
    Object(u32),
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> StepResult<Self> {
        if text.len() > MAX_DOCUMENT_BYTES {
            return Err(samovar_io::limits::create_size_limit_error());
        }
        super::parser::parse_document(text)
    }

    /// Creates a document whose root is the string `text`.
    pub fn from_string_value(text: &'a str) -> Self {
        let nodes = vec![Node { kind: Kind::Text, start: 0, end: text.len() as u32 }];
        Self { text, unescaped: String::new(), nodes }
    }

    pub fn get_root(&self) -> Item<'_> {
        self.get_item(0)
    }

    #[inline]
    fn get_item(&self, index: u32) -> Item<'_> {
        match self.nodes[index as usize].kind {
            Kind::Null => Item::Null,
            Kind::True => Item::Boolean(true),
            Kind::False => Item::Boolean(false),
            Kind::Number => Item::Number(self.get_text(index).into()),
            Kind::Text | Kind::Unescaped => Item::Text(self.get_text(index).into()),
            Kind::Array => Item::Array(index),
            Kind::Object => Item::Object(index),
        }
    }

    #[inline]
    fn get_text(&self, index: u32) -> &str {
        let Node { kind, start, end } = self.nodes[index as usize];
        &(if kind == Kind::Unescaped { &self.unescaped } else { self.text })[start as usize..end as usize]
    }

    /// Returns the node indexes of the values in `container`. In an object, each value's key is the preceding node.
    #[inline]
    fn iter_child_indexes(&self, container: u32) -> impl Iterator<Item = u32> {
        let Node { kind, end, .. } = self.nodes[container as usize];
        let key_offset = u32::from(kind == Kind::Object);
        let mut next_index = container + 1;
        std::iter::from_fn(move || {
            let value_index = (next_index < end).then_some(next_index + key_offset)?;
            let node = self.nodes[value_index as usize];
            next_index = if matches!(node.kind, Kind::Array | Kind::Object) { node.end } else { value_index + 1 };
            Some(value_index)
        })
    }

    /// The values of an array or object.
    pub fn iter_children(&self, container: u32) -> impl Iterator<Item = Item<'_>> {
        self.iter_child_indexes(container).map(|index| self.get_item(index))
    }

    /// The keys of an object.
    pub fn iter_keys(&self, object: u32) -> impl Iterator<Item = &str> {
        self.iter_child_indexes(object).map(|value_index| self.get_text(value_index - 1))
    }

    /// Returns the value of `key` in `object`. For duplicate keys, the last one wins.
    #[inline]
    pub fn find_member(&self, object: u32, key: &str) -> Option<Item<'_>> {
        let has_key = |value_index: &u32| {
            let node = self.nodes[*value_index as usize - 1];
            (node.end - node.start) as usize == key.len() && self.get_text(value_index - 1) == key
        };
        self.iter_child_indexes(object).filter(has_key).last().map(|index| self.get_item(index))
    }

    /// Appends the item as compact JSON.
    pub fn write(&self, item: &Item, out: &mut String) {
        match item {
            Item::Null => out.push_str("null"),
            Item::Boolean(flag) => out.push_str(if *flag { "true" } else { "false" }),
            Item::Number(digits) => out.push_str(&format_java_number(digits)),
            Item::Text(text) => write_string(text, out),
            Item::Array(array) => {
                write_list(['[', ']'], self.iter_children(*array), out, |item, out| self.write(&item, out))
            }
            Item::Object(object) => {
                write_list(['{', '}'], self.iter_child_indexes(*object), out, |value_index, out| {
                    write_key(self.get_text(value_index - 1), out);
                    self.write(&self.get_item(value_index), out);
                })
            }
        }
    }
}

/// Formats `digits` as Java prints the parsed number: `1.50` becomes `1.5`, and `1e2` becomes `100.0`.
pub fn format_java_number(digits: &str) -> Cow<'_, str> {
    if !digits.contains(['.', 'e', 'E']) {
        let has_leading_zero = digits.len() > 1 && digits.trim_start_matches('-').starts_with('0');
        let normalized = has_leading_zero.then(|| digits.parse::<Decimal>().ok()).flatten();
        return normalized.map_or(digits.into(), |number| number.to_string().into());
    }
    let formatted = match digits.len() {
        ..=MAX_DOUBLE_LENGTH => digits.parse().ok().map(double_to_string),
        _ => digits.parse::<Decimal>().ok().map(|number| number.to_string()),
    };
    formatted.map_or(digits.into(), Cow::Owned)
}
