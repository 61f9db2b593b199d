//! A lossless XML tree: what is parsed and not edited is written back byte for byte.
//!
//! Entry point: [`Tree::parse`]. An [`Element`] is a shared pointer, so a tree is cheap to clone, an edit copies only
//! the ancestors of the edited element, and [`Element::ptr_eq`] detects unchanged subtrees.
//!
//! Tags are matched case-insensitively, as in Kettle's `XMLHandler`. A *path* refers to a descendant, with zero-based
//! indexes: `fields/field[2]/name`. Entities other than the five predefined ones are rejected and never fetched.

mod charset;
mod element;
mod parse;
mod patch;

use std::io::Read;
use std::sync::Arc;

use charset::Charset;
pub use element::{Element, join_path, normalize_path};
pub use parse::is_valid_name;
pub use patch::{Layout, escape_text, find_invalid_character};

/// The maximum file size, in bytes.
pub const MAX_BYTES: usize = 64 << 20;
/// The maximum nesting depth of elements.
pub const MAX_DEPTH: usize = 200;
/// About twice the element count of a real file of [`MAX_BYTES`].
pub const MAX_ELEMENTS: usize = 3_000_000;
/// The maximum number of steps or entries in a file. Like `MAX_HOPS`, it bounds the checks that take quadratic time.
pub const MAX_STEPS: usize = 5_000;
pub const MAX_HOPS: usize = 10_000;

/// Reads at most [`MAX_BYTES`] + 1 bytes, enough to detect an oversized file. A symbolic link may point to an endless
/// device.
pub fn read_bounded(file: impl Read) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
}

/// The reason why a file cannot be opened, and the line number.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {kind}")]
pub struct OpenError {
    /// One-based.
    pub line: usize,
    pub kind: OpenErrorKind,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OpenErrorKind {
    #[error("the file is empty")]
    Empty,
    #[error("the file is not well-formed XML: {0}")]
    MalformedXml(String),
    #[error("the file is truncated: it ends inside <{0}>")]
    Truncated(String),
    #[error("this is not a Kettle file: it starts with <{0}>, not <transformation> or <job>")]
    NotKettle(String),
    #[error("the file contains git conflict markers; resolve the conflict that starts here")]
    ConflictMarkers,
    #[error(
        "the text is not valid {0}; save the file in that encoding, or correct the encoding in its XML declaration"
    )]
    InvalidText(String),
    #[error("the file declares the encoding \"{0}\", which is not supported")]
    UnknownEncoding(String),
    #[error("the file is larger than the limit of {} MB", MAX_BYTES >> 20)]
    TooLarge,
    #[error("elements are nested more than {MAX_DEPTH} deep")]
    TooDeep,
    #[error("the file has more than the limit of {0} {1}")]
    TooMany(usize, &'static str),
}

impl OpenError {
    fn from_offset(text: &[u8], offset: usize, kind: OpenErrorKind) -> Self {
        Self { line: 1 + count_newlines(&text[..offset.min(text.len())]), kind }
    }
}

fn count_newlines(text: &[u8]) -> usize {
    text.iter().filter(|&&byte| byte == b'\n').count()
}

/// A whole XML file.
#[derive(Clone, Debug)]
pub struct Tree {
    pub root: Element,
    /// The text after the root element.
    trailer: Arc<str>,
    charset: Charset,
    layout: Layout,
}

impl Tree {
    pub fn parse(bytes: &[u8]) -> Result<Self, OpenError> {
        if bytes.len() > MAX_BYTES {
            return Err(OpenError { line: 1, kind: OpenErrorKind::TooLarge });
        }
        let (text, charset) = Charset::decode(bytes)?;
        Self::from_text(&text, charset)
    }

    /// Parses `text`, to be saved in the encoding that it declares. Keeps this file's byte-order mark if it is still
    /// compatible.
    pub fn reparse(&self, text: &str) -> Result<Self, OpenError> {
        Self::from_text(text, self.charset.resolve_for_text(text)?)
    }

    fn from_text(text: &str, charset: Charset) -> Result<Self, OpenError> {
        let (root, trailer) = parse::parse_document(text)?;
        let layout = Layout::from_document(&root, text);
        Ok(Self { root, trailer: trailer.into(), charset, layout })
    }

    /// The line ending and indentation of the file.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn to_text(&self) -> String {
        let mut text = String::new();
        self.root.write(true, &mut text);
        text + &self.trailer
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.encode(self.to_text())
    }

    /// Encodes `text` in this file's encoding.
    pub fn encode(&self, text: String) -> Vec<u8> {
        self.charset.encode(text)
    }

    /// The text before and after the root element.
    pub fn get_prolog_and_trailer(&self) -> (&str, &str) {
        (self.root.0.get_leading_text(), &self.trailer)
    }
}
