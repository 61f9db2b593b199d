//! MongoDB's extended JSON, with the leniency of its shell: unquoted names, single quotes, `ObjectId()` and `ISODate()`.
//!
//! Entry points: [`Parser`], [`parse_document`] and [`format_json`].

mod format;
mod parse;

pub use format::format_json;
pub use parse::{Parameter, Parser, Position, parse_document};
