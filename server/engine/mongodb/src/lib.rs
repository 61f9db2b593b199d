//! The MongoDB client, and the mapping between documents and rows.
//!
//! Entry points: [`Collection`] connects; [`Query`] and [`RowMapper`] read; [`DocumentWriter`] writes.
//!
//! Invariants: no type of the driver is public, so other crates instantiate none of its generics; a read-only run sends
//! no command that writes; every wait ends at the stop signal.

mod collection;
mod documents;
mod json;
mod query;
mod rows;
mod schema;
mod writer;

pub use collection::{Collection, Cursor};
pub use query::Query;
pub use rows::RowMapper;
pub use schema::{InferredField, infer_fields};
pub use writer::{DocumentWriter, WriteOptions, WriteProgress};
