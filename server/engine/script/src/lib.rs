//! Runs JavaScript on QuickJS with the semantics of Kettle's Rhino. Entry point: [`spawn`].
//!
//! Kettle's functions, and everything that needs a mask, a calendar or a Java regular expression, are in `builtins`.
//! The emulations of Java classes are in `js`, and most of those files are compiled on first use.
//! A script that needs more of Java runs on [`Rhino`], and calls back for Kettle's functions.
//! [`compile_script`] turns a stateless script into column kernels instead.
//!
//! Invariant: a script on QuickJS can perform I/O only through the functions defined here, which use the `IoContext`.

mod builtins;
mod call;
mod columns;
pub mod conversions;
mod engine;
mod error;
mod globals;
mod job;
mod program;
mod rhino;
mod rhino_syntax;
mod thread;

pub use builtins::add_kettle_functions;
pub use call::Call;
pub use columns::{compile_script, is_blank_script};
pub use engine::Engine;
pub use error::{ScriptError, ScriptResult};
pub use globals::JsValue;
pub use job::evaluate_job_script;
pub use program::Program;
pub use rhino::{Rhino, RowLayout};
pub use thread::spawn;
