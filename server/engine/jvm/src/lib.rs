//! The Java sidecar: a child JVM that hosts JDBC drivers and users' Java code.
//!
//! Entry points: [`JavaInstallation`] reports what is missing without starting a process, and [`Jvm::open_channel`]
//! connects to a Java `Service`. [`jdbc`], [`expressions`], [`user_class`] and [`xml`] are clients of such services.
//!
//! The Java source is in `java/src`. After editing it, or to resolve a conflict in `java/sidecar.jar`, run
//! `scripts/sidecar.sh build`.
//!
//! Invariants:
//! - A channel has one outstanding request or callback, so its buffers are bounded, and both processes can always drain
//!   their pipe. A slow channel therefore never blocks another.
//! - The JVM exits at the end of its standard input, so it does not outlive this process.
//! - Nothing here enforces a preview's read-only mode. The caller decides whether Java may run.

mod channel;
mod codec;
mod error;
pub mod expressions;
mod frame;
mod installation;
pub mod jdbc;
mod launch;
mod process;
#[cfg(test)]
mod tests;
pub mod user_class;
pub mod xml;

pub use channel::{CancelHandle, Channel, Event};
pub use codec::{Decoder, Encoder};
pub use error::{JavaError, JavaException, JavaResult};
pub use installation::{JavaInstallation, Library, MissingDependency};
pub use launch::JvmConfig;
pub use process::Jvm;
