//! Evaluates formulas, Java expressions and scripts a column at a time. Entry points: [`Builder`] and [`ColumnProgram`].
//!
//! A program is a flat list of kernels. Each is a monomorphized loop that fills one typed register for the rows of a
//! selection, so dispatch and allocation occur per chunk of rows. A conditional splits a selection and merges the
//! registers of its branches.
//!
//! Invariant: the row evaluators and QuickJS define every result and error. A kernel either computes exactly their
//! value, or defers the row to them with [`Miss::Defer`]. It never raises an error.

mod builder;
mod frame;
mod kernels;

pub use builder::{Builder, Selection};
use frame::Frame;
pub use frame::{Miss, Outcome, Register, Row, Scalar, TextRegister, Vector};
pub use kernels::write_integer;
use samovar_core::batch::{Column, ColumnBuilder};
use samovar_core::error::StepResult;

pub use super::text::find_utf16_index;

/// The registers of this many rows stay in the CPU cache.
const CHUNK_ROWS: usize = 1024;

type Kernel = Box<dyn Fn(&mut Frame) + Send + Sync>;

/// Returns false if `SAMOVAR_EXPRESSIONS` is `rows`, which selects the row evaluators and QuickJS for all rows.
pub fn is_enabled() -> bool {
    std::env::var_os("SAMOVAR_EXPRESSIONS").is_none_or(|value| value != "rows")
}

pub struct ColumnProgram {
    kernels: Vec<Kernel>,
    outputs: Vec<Vector>,
}

pub struct ColumnResults {
    /// One column for each output. The values of deferred rows are arbitrary.
    pub columns: Vec<Column>,
    /// The ascending indexes of the rows that the caller must evaluate individually.
    pub deferred_rows: Vec<u32>,
}

impl ColumnProgram {
    pub fn run(&self, columns: &[Column], row_count: usize) -> StepResult<ColumnResults> {
        let mut frame = Frame::new(columns, self.kernels.len());
        let mut builders: Vec<_> =
            self.outputs.iter().map(|output| ColumnBuilder::new(output.get_type(), row_count)).collect();
        let mut deferred_rows = Vec::new();
        for start in (0..row_count).step_by(CHUNK_ROWS) {
            frame.begin_chunk(start, CHUNK_ROWS.min(row_count - start));
            for kernel in &self.kernels {
                kernel(&mut frame);
            }
            for (output, builder) in self.outputs.iter().zip(&mut builders) {
                frame.append_output(*output, builder)?;
            }
            deferred_rows.extend(frame.iter_deferred_rows());
        }
        Ok(ColumnResults { columns: builders.iter_mut().map(ColumnBuilder::finish).collect(), deferred_rows })
    }
}
