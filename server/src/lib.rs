//! The `samovar` program: the command-line interface and the HTTP server, which are adapters over the services.
//!
//! Entry point: [`cli::main`]. Dependencies point one way: `cli` -> `http` -> `service`.

pub mod cli;
mod http;
mod service;

/// The scheduler's decisions and their storage, which tests drive with a simulated clock.
pub mod scheduler {
    pub use crate::service::project_file::{ProjectFile, ScheduleSet};
    pub use crate::service::scheduler::{Claim, Observation, Store};
}
