//! The format of Kettle's Serialize to file, without its gzip layer. Entry points: [`CubeReader`], [`encode_header`]
//! and [`encode_rows`].
//!
//! A file is a field count and a description of each field, and then rows up to its end. In a row, each value follows a
//! null flag. Numbers are big-endian, and text is UTF-8 after a 32-bit byte count, which is -1 for null.

mod read;
mod write;

pub use read::CubeReader;
pub use write::{encode_header, encode_rows};

const NORMAL_STORAGE: i32 = 0;
const NANOS_PER_SECOND: i128 = 1_000_000_000;
