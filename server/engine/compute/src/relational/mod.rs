//! Shared components of the steps that sort, group and join.
//!
//! A [`KeyEncoder`] defines row equality and order. It is used by the [`Sorter`], the hash table [`KeyIndex`] and
//! the [`GroupSplitter`] for adjacent equal keys.
//!
//! Invariant: results and their order do not depend on the batch size, memory limit or number of cores. A step whose
//! hash table exceeds the memory limit numbers its rows, falls back to sorting, and restores the order by row number.

mod aggregate;
mod columns;
mod groups;
mod index;
mod keys;
pub mod merge;
mod order;
mod ordering;
mod ranks;
mod row_buffer;
mod sorter;
mod table;

pub use aggregate::{Accumulator, Aggregates, Function, Selection, SkipPolicy};
pub use columns::{
    RowNumbers, append_column, build_integer_column, concat_columns, convert_column, project_columns,
    take_and_concat_columns,
};
pub use groups::GroupSplitter;
pub use index::{HashTableReservation, KeyIndex};
pub use keys::{KeyEncoder, KeyPart, Keys};
pub use merge::RunMerger;
pub use ordering::infer_sort_order;
pub use row_buffer::{CartesianProduct, ProductOrder, RewindableRowBuffer};
pub use sorter::Sorter;
pub use table::MISSING;
