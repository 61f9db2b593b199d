//! Moves batches between step copies. Nothing here knows a run, a plan or an operator.
//!
//! A batch passes from [`batch_output`] through [`error_policy`] and the [`distributor`] to the [`input_queues`] of each
//! target, where [`union`] combines several hops into one stream.

pub(crate) mod batch_output;
pub(crate) mod distributor;
pub(crate) mod error_policy;
pub(crate) mod input_queues;
pub(crate) mod partitions;
pub(crate) mod union;
