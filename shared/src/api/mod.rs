//! The serializable values that the model and the engine produce: rows, progress, search results and reports.
//!
//! The crate `samovar-api` has the routes that carry them, and the types that only the server and the web UI use.

pub mod database;
pub mod files;
pub mod index;
pub mod java;
pub mod migration;
pub mod review;
pub mod rows;
pub mod run;
pub mod schema_inference;
