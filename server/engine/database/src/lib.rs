//! Native clients for PostgreSQL, MySQL, MariaDB and SQLite, and JDBC for any database.
//! Entry point: [`Database::open`].
//!
//! A step hands a connection [`Statement`]s, and gets their results by index. [`Lookup`] and [`Writer`] process a batch
//! at a time, with the same result as row-by-row execution.
//!
//! Invariant: all that differs between databases is behind the traits of the `driver` module. Steps test
//! [`Capabilities`], never the vendor.

mod availability;
mod catalog;
mod change;
mod connection;
mod ddl;
mod decode;
mod definition;
mod driver;
mod error;
mod jdbc;
mod keys;
mod lookup;
mod mysql;
mod objects;
mod postgres;
mod query;
mod routine;
mod row_scripts;
mod sqlite;
mod sqlx_adapter;
mod writer;

pub use catalog::TableIdentity;
pub use change::{Change, ChangeKind};
pub use connection::{
    ConnectionGuard, Database, LockProbe, MAX_PIPELINE_STATEMENTS, Pipeline, RowCounts, SessionState, SessionWatcher,
};
pub use decode::Decoder;
pub use definition::{Definition, Definitions, get_shared_objects_path};
pub use driver::{
    Assignment, BoundValue, BulkLoader, Capabilities, ColumnMetadata, ConnectionConfig, DatabaseObject, ObjectKind,
    Parameter, RoutineArgument, SqlTemplate, SqlType, Statement, Table,
};
pub use error::{DbError, DbResult};
pub use jdbc::UserConnection;
pub use keys::KeyConditions;
pub use lookup::{Lookup, LookupMatch, LookupResult};
pub use routine::Routine;
pub use row_scripts::{RowScript, RowScriptRunner};
pub use writer::{MIN_BULK_ROWS, RowWrite, Writer};
