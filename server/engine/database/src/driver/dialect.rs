//! The `Dialect` trait: all SQL that differs between databases.

use std::time::Duration;

use samovar_core::batch::Batch;
use samovar_core::error::StepResult;
use samovar_shared::connection::JdbcUrl;
use samovar_shared::dialect::SqlGenerator;
use samovar_shared::sql::Syntax;
use samovar_shared::value::{Field, FormatSettings, Value, ValueType};

use super::literals::write_integer;
use super::{
    Assignment, Binding, BoundValue, ColumnMetadata, ConnectionConfig, Control, MAX_STATEMENT_BYTES, ObjectKind,
    Savepoint, SqlType, Statement, Table,
};
use crate::error::{DbError, DbResult, ServerError};

/// The facts about a database on which steps may depend.
#[derive(Clone, Copy, Default)]
pub struct Capabilities {
    /// The database is a file that admits one writer at a time.
    pub is_single_file: bool,
    /// A transaction rejects all further statements after one has failed.
    pub(crate) aborts_transaction_on_error: bool,
    pub(crate) lacks_savepoints: bool,
    /// [`Dialect::write_rows`] is unavailable, so each lookup is a query of its own.
    pub(crate) lacks_row_source: bool,
    pub(crate) stores_empty_text_as_null: bool,
    /// The connection's option for the Boolean type has no effect.
    pub(crate) always_binds_booleans: bool,
    /// Kettle binds a Date with `setDate` (`DatabaseInterface.supportsTimeStampToDateConversion`).
    pub(crate) binds_dates_without_time: bool,
    /// Table output does not batch rows if it has an error hop (`DatabaseInterface.useSafePoints`).
    pub isolates_rows_with_savepoints: bool,
    /// Synchronize after merge does not batch rows if it has an error hop
    /// (`DatabaseInterface.supportsErrorHandlingOnBatchUpdates`).
    pub handles_batch_errors: bool,
    /// Collations can equate strings that differ in more than ASCII case and trailing spaces, so that only the server
    /// can compare them.
    pub(crate) has_insensitive_collations: bool,
    /// Kettle generates dimension keys from sequences.
    pub prefers_sequences: bool,
    /// The technical key of a dimension's unknown member if the database generates keys
    /// (`DatabaseInterface.getNotFoundTK`).
    pub generated_unknown_key: i64,
    /// The bulk loader step that is made for this database.
    pub bulk_loader: Option<BulkLoader>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BulkLoader {
    Postgres,
    MySql,
}

/// How the server treats unquoted identifiers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CaseFolding {
    Lower,
    Upper,
    /// Identifiers keep their letter case, and match in any.
    Insensitive,
}

impl CaseFolding {
    /// Returns the unquoted identifier `name` as the catalog spells it.
    pub fn fold_identifier(self, name: &str) -> String {
        match self {
            Self::Lower => name.to_ascii_lowercase(),
            Self::Upper => name.to_uppercase(),
            Self::Insensitive => name.to_owned(),
        }
    }
}

/// Rows of a batch, to be joined to a table as the table `samovar_rows`. Its column `samovar_n` counts them from 1, and
/// `samovar_0` and so on hold the values.
pub struct RowSource<'s, 'a> {
    pub table: &'s Table,
    /// Keys come first.
    pub columns: &'s [&'s Assignment],
    pub key_count: usize,
    pub batch: &'a Batch,
    pub rows: &'s [u32],
}

/// A statement for [`Session::run_bulk_load`], and the encoding of its data.
pub struct BulkLoad<'a> {
    pub statement: String,
    pub header: &'static [u8],
    pub write_row: Box<WriteRow<'a>>,
    pub footer: &'static [u8],
}

type WriteRow<'a> = dyn Fn(&Batch, u32, &mut Vec<u8>) -> DbResult + Send + Sync + 'a;

/// A call of a stored routine.
pub struct RoutineCall<'n, 'a> {
    pub name: &'n str,
    pub has_result: bool,
    pub is_procedure: bool,
    pub arguments: Vec<RoutineArgument<'a>>,
}

pub struct RoutineArgument<'a> {
    pub input: Option<BoundValue<'a>>,
    pub is_output: bool,
}

/// The defaults are standard SQL.
pub trait Dialect: Send + Sync {
    fn get_syntax(&self) -> Syntax;

    fn get_capabilities(&self) -> Capabilities;

    /// Decides whether `error` rejects one statement, or ends the step.
    fn classify_error(&self, error: ServerError) -> DbError;

    /// Whether the server rolls back the whole transaction on `error`, although only one statement is at fault.
    fn rolls_back_transaction(&self, _error: &ServerError) -> bool {
        false
    }

    /// Statements that start a preview's read-only transaction.
    fn list_read_only_statements(&self) -> &'static [&'static str] {
        &[]
    }

    /// Kettle's rules for identifiers and DDL, if they replace those of this trait.
    fn get_generator(&self) -> Option<&SqlGenerator> {
        None
    }

    /// Inserts a dimension's unknown member, if the database generates keys and may reject the key 0.
    fn build_unknown_member_insert(&self, _table: &str, _key_column: &str, _version_column: &str) -> Option<String> {
        None
    }

    /// Reads the driver's timeout option `name`. 0 means none.
    fn get_timeout_option(&self, jdbc_url: &JdbcUrl, name: &str) -> Option<Duration> {
        let count: u32 = jdbc_url.get_option(name)?.trim().parse().ok().filter(|count| *count > 0)?;
        Some(self.get_timeout_unit() * count)
    }

    fn get_timeout_unit(&self) -> Duration {
        Duration::from_millis(1)
    }

    fn get_control_sql(&self, control: Control) -> &'static str {
        get_standard_control_sql(control)
    }

    fn get_case_folding(&self) -> CaseFolding {
        CaseFolding::Insensitive
    }

    /// The type of a column whose values are bytes.
    fn get_binary_type(&self) -> SqlType {
        SqlType::Binary
    }

    /// Limits `query`, which has no locking or limiting clause, to `row_limit` rows. None if there is no syntax for it.
    fn build_limited_query(&self, query: &str, row_limit: u64) -> Option<String> {
        Some(format!("{query} LIMIT {row_limit}"))
    }

    fn build_table_alias(&self, table: &str, alias: &str) -> String {
        format!("{table} AS {alias}")
    }

    /// None if the database cannot add a column.
    fn build_add_column_statement(
        &self,
        table: &str,
        column: &str,
        field: &Field,
        config: &ConnectionConfig,
    ) -> Option<String> {
        Some(format!("ALTER TABLE {table} ADD COLUMN {column} {}", self.format_column_type(field, config)))
    }

    /// Whether a column of `column_type`, from [`Self::format_column_type`], can be part of an index.
    fn is_indexable(&self, _column_type: &str) -> bool {
        true
    }

    /// The time zone of timestamps without an offset, if the driver's options override the run's time zone.
    fn resolve_connection_zone(&self, _jdbc_url: &JdbcUrl) -> StepResult<Option<FormatSettings>> {
        Ok(None)
    }

    /// SQL required by the driver's options, which runs before the user's connect SQL.
    fn build_option_sql(&self, _config: &ConnectionConfig) -> Option<String> {
        None
    }

    /// SQL that restores the session settings that Samovar relies on, which the user's SQL may have changed.
    fn get_session_reset_sql(&self) -> Option<&'static str> {
        None
    }

    /// Whether the JDBC driver accepts several statements in one string.
    fn allows_multiple_statements(&self, _config: &ConnectionConfig) -> bool {
        true
    }

    fn get_identifier_quote(&self) -> char {
        '"'
    }

    /// Whether Kettle quotes `word`, or quoting it is harmless.
    fn is_reserved(&self, word: &str) -> bool;

    /// Appends a literal whose meaning is independent of the server's settings.
    fn write_literal(&self, value: &Value, binding: Binding, config: &ConnectionConfig, sql: &mut String) -> DbResult;

    /// Appends as many leading rows of `source` as fit in one statement, and returns that row count. It may
    /// add rows of nulls after them. A native dialect adds no parameters.
    fn write_rows<'a>(
        &self,
        source: &RowSource<'_, 'a>,
        config: &ConnectionConfig,
        statement: &mut Statement<'a>,
    ) -> DbResult<usize>;

    /// Whether a value that passes through a [`RowSource`] is stored as its literal would be.
    fn is_join_lossless(&self, _binding: Binding, _column: &ColumnMetadata) -> bool {
        true
    }

    /// A query for `samovar_n` and `columns` of each row's first two matches that forces an index lookup, where the
    /// planner might otherwise scan the table for every batch.
    fn build_index_probe_query(&self, _rows: &str, _columns: &str, _table: &str, _condition: &str) -> Option<String> {
        None
    }

    fn build_join_update(&self, table: &str, rows: &str, set_clauses: &str, condition: &str) -> String {
        format!("UPDATE {table} SET {set_clauses} FROM {rows} WHERE {condition}")
    }

    fn build_join_delete(&self, table: &str, rows: &str, condition: &str) -> String {
        format!("DELETE FROM {table} WHERE EXISTS (SELECT 1 FROM {rows} WHERE {condition})")
    }

    /// A bulk load that is faster than INSERT, if one stores these assignments as an INSERT would.
    fn build_bulk_load<'a>(
        &self,
        _table: &Table,
        _assignments: &'a [Assignment],
        _config: &'a ConnectionConfig,
    ) -> Option<BulkLoad<'a>> {
        None
    }

    /// A clause that makes an INSERT return a row starting with the generated key. Empty if the response always
    /// contains that key.
    fn build_returning_clause(&self, _key_column: &str) -> String {
        String::new()
    }

    /// A statement that blocks other writers until the transaction ends or the connection closes. None if starting the
    /// transaction already does so.
    fn build_lock_statement(&self, _table: &str) -> Option<String> {
        None
    }

    fn build_truncate_statement(&self, table: &str) -> String {
        format!("TRUNCATE TABLE {table}")
    }

    /// A query for the next `count` values of `sequence`, or for only the next one. None if the database has no sequences.
    fn build_sequence_query(&self, sequence: &str, count: usize, config: &ConnectionConfig)
    -> DbResult<Option<String>>;

    /// A query that returns a row if the routine is a procedure, where that changes the call syntax. `name` is a
    /// literal.
    fn build_procedure_check_query(&self, _name: &str) -> Option<String> {
        None
    }

    /// Statements of which the last returns a row with the result, followed by each output argument. A JDBC driver
    /// has its own call syntax.
    fn build_call_statements<'a>(&self, _call: RoutineCall<'_, 'a>) -> DbResult<Vec<Statement<'a>>> {
        Err(DbError::Fatal("this database has no stored procedures".to_owned()))
    }

    /// A query whose rows are `irregular`, `hidden triggers` or `final`; `unique`, `generated` or `clock` and a column;
    /// or `index` and its columns: see [`Table`]. `schema` and `name` are literals.
    fn build_table_properties_query(&self, schema: Option<&str>, name: &str) -> Option<String>;

    /// A query for a text that identifies the server and database, and for the default schema.
    fn get_location_query(&self) -> Option<&'static str> {
        None
    }

    /// Queries for the ID of each session that waits for a lock, and that of a session that blocks it (empty if
    /// unknown). They are alternatives for different server versions.
    fn list_lock_wait_queries(&self) -> Vec<String> {
        Vec::new()
    }

    /// The space-separated name prefixes of functions with side effects outside the transaction.
    fn list_unsafe_function_prefixes(&self) -> &'static str {
        ""
    }

    /// Queries for the views and routines among `names`, a list of literals. Each row has the name; `view`, `unary` or
    /// `routine`; 1 if it may have side effects that its definition does not show; and that definition.
    fn build_definition_queries(&self, _names: &str) -> Vec<String> {
        Vec::new()
    }

    /// A query for the schema and the name of every table and view, and whether that schema is the default.
    fn get_table_list_query(&self) -> Option<&'static str> {
        None
    }

    /// Returns a query for the schema and name of each object of `kind`, or None if there are no such objects. `schema`
    /// and `table` are literals. A JDBC driver needs no query.
    fn build_object_list_query(&self, _kind: ObjectKind, _schema: &str, _table: &str) -> Option<String> {
        None
    }

    fn format_column_type(&self, field: &Field, config: &ConnectionConfig) -> String;
}

pub fn get_standard_control_sql(control: Control) -> &'static str {
    match control {
        Control::Begin => "BEGIN",
        Control::Commit => "COMMIT",
        Control::Rollback => "ROLLBACK",
        Control::CreateSavepoint(Savepoint::Statement) => "SAVEPOINT samovar_statement",
        Control::CreateSavepoint(Savepoint::Chunk) => "SAVEPOINT samovar_chunk",
        Control::ReleaseSavepoint(Savepoint::Statement) => "RELEASE SAVEPOINT samovar_statement",
        Control::ReleaseSavepoint(Savepoint::Chunk) => "RELEASE SAVEPOINT samovar_chunk",
        Control::RollBackToSavepoint(Savepoint::Statement) => "ROLLBACK TO SAVEPOINT samovar_statement",
        Control::RollBackToSavepoint(Savepoint::Chunk) => "ROLLBACK TO SAVEPOINT samovar_chunk",
    }
}

/// Appends up to `max_rows` rows, each as `prefix`, its row number, its literals and `suffix`. Returns the row count.
pub fn write_literal_rows(
    source: &RowSource,
    (prefix, suffix): (&str, &str),
    max_rows: usize,
    config: &ConnectionConfig,
    sql: &mut String,
) -> DbResult<usize> {
    let mut row_count = 0;
    while row_count < source.rows.len().min(max_rows) && (row_count == 0 || sql.len() < MAX_STATEMENT_BYTES) {
        sql.push_str(prefix);
        write_integer(row_count + 1, sql);
        for column in source.columns {
            sql.push(',');
            column.parameter.write_literal(source.batch, source.rows[row_count], config, sql)?;
        }
        sql.push_str(suffix);
        row_count += 1;
    }
    Ok(row_count)
}

/// Returns the SQL type of an Integer field, or of a numeric field whose size is known.
pub fn format_exact_numeric_type(field: &Field, max_digits: i32) -> Option<String> {
    match (field.kind, field.length, field.precision) {
        (ValueType::Integer, 1..=8, _) => Some("INTEGER".to_owned()),
        (ValueType::Integer, ..) => Some("BIGINT".to_owned()),
        (_, length @ 1.., scale @ 0..=30) if length + scale <= max_digits => {
            Some(format!("NUMERIC({}, {scale})", length + scale))
        }
        _ => None,
    }
}
