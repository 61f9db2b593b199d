//! What a database implements: a [`Dialect`] for its SQL, and a [`Driver`] that opens [`Session`]s. The other types
//! here are those that cross these traits.

mod column_metadata;
mod config;
mod dialect;
mod inlining;
pub mod literals;
mod objects;
mod parameter;
mod session;
mod statement;
mod table;

pub use column_metadata::{ColumnMetadata, SqlType};
pub use config::ConnectionConfig;
pub use dialect::{
    BulkLoad, BulkLoader, Capabilities, CaseFolding, Dialect, RoutineArgument, RoutineCall, RowSource,
    format_exact_numeric_type, get_standard_control_sql, write_literal_rows,
};
pub use inlining::{inline_parameters, send_inlined};
pub use objects::{DatabaseObject, ObjectKind};
pub use parameter::{Binding, Parameter, get_instant};
pub use session::{
    BatchFailure, Cell, Command, Control, Driver, FillChunk, KEEPALIVE, QueryEvent, QueryEventStream, Row, Savepoint,
    Session, StatementComplete, collect_text_rows,
};
pub use statement::{BoundValue, CallPlaceholder, MAX_STATEMENT_BYTES, SqlTemplate, Statement, StatementKind};
pub use table::{Assignment, Table};
