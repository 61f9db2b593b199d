//! Computations over batches: sorting, joining, aggregation, conditions, expressions and regular expressions.
//!
//! Invariant: this crate performs no I/O except spilling, and does not know the graph of a run.

pub mod condition;
pub mod dates;
pub mod entities;
pub mod expression;
pub mod java_regex;
pub mod json_path;
pub mod relational;
pub mod similarity;
pub mod text_edits;
