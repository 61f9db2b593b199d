//! Codecs for delimited and fixed-width text.
//!
//! Reading goes from an [`InputFile`], through [`delimited::Records`] to [`Cells`] of text, and
//! through a [`ColumnParser`] to columns. Writing goes through a [`LineFormat`] to a [`TextSink`].
//!
//! Invariant: text is UTF-8 between decoding and encoding, so a separator never matches inside a multi-byte character.

mod cells;
mod chunks;
mod column_text;
mod decode;
pub mod delimited;

mod file_name;
pub mod inference;
mod input;
mod line_format;
mod parse;
mod sink;
mod text_column;
mod warnings;

pub use cells::{Cells, CellsBuilder};
pub use chunks::{Chunk, ChunkReader, compute_chunk_size, find_last_line, find_second_line, is_line_break};
pub use decode::{MalformedInput, decode_leniently, decode_slice, decode_strictly, narrow_code_units};
pub use file_name::{append_extension, format_current_time, format_time};
pub use input::InputFile;
pub use line_format::{LineColumn, LineFormat, LineStyle, Lines};
pub use parse::{ColumnParser, InvalidCell, ParsedColumn};
pub use sink::{TextSink, get_current_zip_time};
pub use text_column::TextColumn;
pub use warnings::{Warning, WarningLog};
