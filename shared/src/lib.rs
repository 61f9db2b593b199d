//! The model of Kettle files. It does no I/O, and builds for the browser and the server.

#[macro_use]
extern crate samovar_translation;

pub mod api;
pub mod canvas;
pub mod check;
pub mod connection;
pub mod diagnostic;
pub mod dialect;
pub mod diff;
pub mod document;
pub mod editing;
pub mod entries;
pub mod error;
pub mod expression;
#[cfg(any(test, feature = "fuzzing"))]
pub mod fuzzing;
pub mod graph;
pub mod index;
pub mod merge;
pub mod names;
pub mod password;
pub mod preview;
pub mod project_settings;
pub mod refactor;
pub mod registry;
pub mod review;
pub mod secrets;
pub mod settings;
pub mod sql;
pub mod steps;
pub mod support;
pub mod value;
pub mod variables;
pub mod xml;
