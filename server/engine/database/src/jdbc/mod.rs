//! Any database through its JDBC driver, in the Java sidecar.
//!
//! [`JdbcDriver`] works with every dialect. [`JdbcDialect`] serves the databases that have no native one.

mod columns;
mod dialect;
mod driver;
mod objects;
mod operations;
mod row_source;
mod session;
mod user_connection;

pub use dialect::JdbcDialect;
pub use driver::{JdbcDriver, require_driver_class};
pub use user_connection::UserConnection;
