//! The table of database types: each type's JDBC driver, URL and SQL, as Kettle has them. It does no I/O.
//!
//! Entry points: [`DatabaseType::find`] returns a row of [`DATABASE_TYPES`], and [`SqlGenerator`] applies that row's
//! [`SqlDialect`] with a connection's options. `Connection::build_jdbc_url` and `Connection::create_sql_generator`
//! supply both for a connection.
//!
//! Invariants:
//! - A database is described by data alone: no function here tests for a particular database.
//! - A [`DatabaseType`] refers to its [`SqlDialect`] by ID, so the web UI links neither SQL nor reserved words.
//! - `tests/model/dialects.rs` compares the table with values recorded from Kettle, and lists each difference.

mod column_types;
mod database_type;
mod database_types;
mod features;
mod generator;
mod result_columns;
mod sql_dialect;
mod sql_dialects;
mod template;

pub use database_type::{DatabaseType, OptionSyntax, UrlParts, Vendor};
pub use database_types::DATABASE_TYPES;
pub use features::Feature;
pub use generator::{DialectOptions, KeyColumns, SqlGenerator};
pub use result_columns::{ResultColumn, jdbc_type};
pub use sql_dialect::{DialectId, Qualification, SqlDialect};
pub use template::Template;

/// The length by which Kettle marks a String field as a CLOB.
pub const CLOB_LENGTH: i32 = 9_999_999;
