//! Codecs for text, JSON, XML, workbooks and mail.
//!
//! Invariant: a codec knows neither the run nor the step that uses it.

pub mod access;
pub mod avro;
pub mod cube;
pub mod dbf;
pub mod edifact;
pub mod feed;
pub mod json;
pub mod mail;
pub mod parquet;
pub mod received_mail;
pub mod text;
pub mod typed_columns;
pub mod workbook;
pub mod xml;
pub mod yaml;

/// The maximum nesting depth of JSON and XML. Document traversal recurses once per level.
const MAX_DEPTH: usize = 500;

/// Returns the double with the digits of `number`, so that 0.1 stays 0.1 and does not become 0.10000000149011612.
fn widen_float(number: f32) -> f64 {
    zmij::Buffer::new().format(number).parse().unwrap_or(number.into())
}
