//! Worker processes: children of the server, which execute everything that a user's file or data can make crash.
//!
//! Each run has its own worker. Each user has one more, for previews, field inference and database operations. A worker
//! keeps its typed rows and serves requests about them, so only formatted results cross the channel.
//!
//! Entry points: [`WorkerPool`] in the server, and [`serve_parent`] in the child.
//!
//! Invariants: a worker exits when its channel closes, so it never outlives the server by more than a few seconds.
//! Whichever of the two processes survives the other removes the worker's temporary files and programs.

mod child;
mod exit;
mod handlers;
mod pool;
mod process;
mod protocol;

pub use child::serve_parent;
pub use handlers::WorkerState;
pub use pool::WorkerPool;
pub use process::{CallError, Worker};
pub use protocol::{Command, Request, decode_response, encode_response};

/// The hidden subcommand that starts a worker. It must not be a likely name of a directory to serve.
pub const WORKER_SUBCOMMAND: &str = "__worker";
const PROGRAM_NAME: &str = "samovar";
