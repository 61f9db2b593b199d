//! The imports that most operators use.

pub use std::sync::Arc;

pub use samovar_core::batch::{Batch, BatchBuilder, Column, Values};
pub use samovar_core::binding::{find_column_index, find_column_indexes};
pub use samovar_core::error::{ErrorContext, StepResult, fail};
pub use samovar_core::rejects::{Rejects, RowError};
pub use samovar_io::FileUrl;
pub use samovar_runtime::{BatchOutput, FieldAccess, ProcessedBatch, StepContext, Target};
pub use samovar_shared::error::{ErrorCode, Failure};
pub use samovar_shared::value::{
    Converter, Field, Fields, FormatSettings, TextFormat, Trim, Value, ValueError, ValueType,
};

pub use crate::operator::Operator;
