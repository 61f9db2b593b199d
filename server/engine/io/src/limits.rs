//! The size limits of input that is loaded into memory whole.

use std::io::Read;

use samovar_core::error::{StepError, StepResult};
use samovar_shared::error::ErrorCode;

use crate::file_system::FileReader;

/// The maximum size of a document that is loaded into memory.
pub const MAX_DOCUMENT_BYTES: usize = 1 << 30;
/// The maximum size of a line of a program's output. A longer line is split into several.
pub const MAX_LINE_BYTES: usize = 64 << 20;

pub fn create_size_limit_error() -> StepError {
    StepError::from_code(
        ErrorCode::ResourceLimit,
        format!("the document is larger than the in-memory limit of {} GB", MAX_DOCUMENT_BYTES >> 30),
    )
}

pub fn read_file(file: FileReader) -> StepResult<Vec<u8>> {
    let expected_size = file.get_size()?.unwrap_or(0);
    read_to_vec(file, expected_size)
}

/// Reads `source` to its end, and fails beyond `MAX_DOCUMENT_BYTES`. `expected_size` is in bytes.
pub fn read_to_vec(source: impl Read, expected_size: u64) -> StepResult<Vec<u8>> {
    if expected_size > MAX_DOCUMENT_BYTES as u64 {
        return Err(create_size_limit_error());
    }
    let mut bytes = Vec::with_capacity(expected_size as usize);
    source.take(MAX_DOCUMENT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_DOCUMENT_BYTES { Err(create_size_limit_error()) } else { Ok(bytes) }
}
