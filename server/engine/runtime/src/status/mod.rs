//! The status of a running step: its state, its counters and its first rows.

pub(crate) mod samples;
pub(crate) mod step;
