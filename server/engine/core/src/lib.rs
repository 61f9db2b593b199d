//! The foundation of the engine: column batches, memory accounting, spilling, errors, logs and worker threads.

pub mod batch;
pub mod binding;
pub mod cleanup;
pub mod error;
pub mod executor;
pub mod log;
pub mod memory;
pub mod parallel;
pub mod platform;
pub mod rejects;
pub mod spill;
