//! The operators of steps and the actions of job entries. Entry point: [`REGISTRY`].
//!
//! [`operator`] describes how to implement a step, and [`action`] how to implement a job entry.

pub mod action;
mod common;
mod entries;
#[cfg(any(test, feature = "fuzzing"))]
pub mod fuzzing;
pub mod operator;
mod prelude;
pub mod schema_inference;
mod steps;

use samovar_runtime::Registry;

/// Every step and job entry that Samovar can run.
pub static REGISTRY: Registry = Registry { operators: steps::OPERATORS, actions: entries::ACTIONS };
