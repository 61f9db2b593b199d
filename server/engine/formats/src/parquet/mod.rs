//! Parquet files with flat columns. Entry points: [`ParquetFile`] and [`ParquetWriter`].
//!
//! Invariant: row groups are decoded, and columns encoded, independently of each other, so the caller chooses the
//! threads.

mod decode;
mod read;
mod source;
mod write;

use parquet::errors::ParquetError;
pub use read::{ParquetColumn, ParquetFile, RowGroupReader};
use samovar_core::error::StepError;
use samovar_shared::error::{ErrorCode, Failure};
pub use write::{ColumnChunk, ColumnEncoder, EncoderFactory, ParquetWriter, WriteOptions};

/// An I/O error keeps its own code, and any other error gets `code`.
fn convert_error(error: ParquetError, code: ErrorCode) -> StepError {
    match error {
        ParquetError::External(source) => match source.downcast::<std::io::Error>() {
            Ok(cause) => Failure::from(*cause).with_default_code(code).into(),
            Err(cause) => StepError::from_code(code, cause),
        },
        other => StepError::from_code(code, other),
    }
}
