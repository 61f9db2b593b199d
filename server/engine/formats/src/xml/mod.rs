//! Reads XML with an [`EventReader`] or into a [`Tree`] to query with an [`XPath`], and writes it.
//!
//! Invariant: only [`validate_document`] opens resources that a document references. External entities are never
//! opened.

mod elements;
mod events;
mod hoist;
mod tree;
mod validate;
mod write;
mod xpath;

pub use elements::ElementRef;
pub use events::{Event, EventReader, open_as_utf8};
pub use tree::Tree;
pub use validate::validate_document;
pub use write::{XmlWriter, check_name};
pub use xmloxide::xpath::types::XPathNode as Node;
pub use xpath::{XPath, XPathCache, quote_literal};

/// Returns the prefix that `attribute` declares, if it is a namespace declaration. It is empty for the default
/// namespace.
pub fn get_declared_prefix(attribute: &str) -> Option<&str> {
    if attribute == "xmlns" { Some("") } else { attribute.strip_prefix("xmlns:") }
}

pub fn get_local_name(name: &str) -> &str {
    name.split_once(':').map_or(name, |(_, local)| local)
}

fn get_prefix(name: &str) -> &str {
    name.split_once(':').map_or("", |(prefix, _)| prefix)
}
