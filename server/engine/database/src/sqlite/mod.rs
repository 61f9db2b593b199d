//! The SQLite dialect.

mod session;

use std::fmt::Write;

use samovar_shared::connection::BOOLEANS;
use samovar_shared::sql::Syntax;
use samovar_shared::value::{Field, Value, ValueType};

pub use self::session::SqliteDriver;
use crate::driver::literals::{write_hex_literal, write_integer, write_local_time, write_quoted};
use crate::driver::{
    Binding, Capabilities, ConnectionConfig, Control, Dialect, ObjectKind, RowSource, Statement, get_instant,
    get_standard_control_sql, write_literal_rows,
};
use crate::error::{DbError, DbResult, ServerError};

/// The keywords that are invalid as identifiers. Other identifiers stay unquoted, since SQLite parses a misspelled
/// quoted one as a string.
const RESERVED_WORDS: &str = "add all alter and as autoincrement between case check collate commit constraint create default \
    deferrable delete distinct drop else escape except exists foreign from group having in index insert intersect into is \
    isnull join limit not nothing notnull null on or order primary references returning select set table then to \
    transaction union unique update using values when where";
/// SQLITE_BUSY to SQLITE_CANTOPEN, and SQLITE_NOTADB.
const FATAL_CODES: [i32; 10] = [5, 6, 7, 8, 9, 10, 11, 13, 14, 26];

pub struct Sqlite;

impl Dialect for Sqlite {
    fn get_syntax(&self) -> Syntax {
        Syntax::Sqlite
    }

    fn get_capabilities(&self) -> Capabilities {
        Capabilities { is_single_file: true, generated_unknown_key: 1, ..Capabilities::default() }
    }

    fn classify_error(&self, ServerError { code, message, .. }: ServerError) -> DbError {
        if FATAL_CODES.contains(&(code & 0xff)) { DbError::Fatal(message) } else { DbError::Statement(message) }
    }

    /// A transaction that starts as a reader fails at once, and does not wait, when another process is writing.
    fn get_control_sql(&self, control: Control) -> &'static str {
        if control == Control::Begin { "BEGIN IMMEDIATE" } else { get_standard_control_sql(control) }
    }

    fn is_reserved(&self, word: &str) -> bool {
        RESERVED_WORDS.split(' ').any(|reserved| reserved.eq_ignore_ascii_case(word))
    }

    fn write_literal(&self, value: &Value, _: Binding, config: &ConnectionConfig, sql: &mut String) -> DbResult {
        match value {
            Value::String(text) if text.contains('\0') => {
                sql.push_str("CAST(");
                write_hex_literal(text.as_bytes(), sql);
                sql.push_str(" AS TEXT)");
            }
            Value::String(text) => write_quoted(text, '\'', sql),
            Value::Integer(number) => write_integer(*number, sql),
            Value::Number(number) if number.is_infinite() => {
                sql.push_str(if *number < 0.0 { "-9e999" } else { "9e999" })
            }
            Value::Number(number) if !number.is_nan() => sql.push_str(zmij::Buffer::new().format(*number)),
            Value::BigNumber(number) => write_quoted(&number.to_string(), '\'', sql),
            Value::Boolean(flag) => write_integer(u8::from(*flag), sql),
            Value::Binary(bytes) => write_hex_literal(bytes, sql),
            _ => match get_instant(value) {
                Some((millis, _)) if config.jdbc_url.has_option_value("date_class", "text") => {
                    let time = config.format_settings.to_local_time(millis);
                    sql.push('\'');
                    write_local_time(&time, Some(0), sql);
                    write!(sql, ".{:03}'", time.milli).ok();
                }
                // As the JDBC driver stores a date.
                Some((millis, _)) => write_integer(millis, sql),
                None => sql.push_str("NULL"),
            },
        }
        Ok(())
    }

    fn write_rows<'a>(
        &self,
        source: &RowSource<'_, 'a>,
        config: &ConnectionConfig,
        statement: &mut Statement<'a>,
    ) -> DbResult<usize> {
        let sql = statement.sql.to_mut();
        sql.push_str("(SELECT column1 samovar_n");
        sql.extend((0..source.columns.len()).map(|index| format!(", column{} samovar_{index}", index + 2)));
        sql.push_str(" FROM (VALUES ");
        let row_count = write_literal_rows(source, ("(", "),"), usize::MAX, config, sql)?;
        sql.pop();
        sql.push_str(")) samovar_rows");
        Ok(row_count)
    }

    fn build_join_delete(&self, table: &str, rows: &str, condition: &str) -> String {
        format!("DELETE FROM {table} WHERE _rowid_ IN (SELECT {table}._rowid_ FROM {table} JOIN {rows} ON {condition})")
    }

    fn build_truncate_statement(&self, table: &str) -> String {
        format!("DELETE FROM {table}")
    }

    fn build_sequence_query(&self, _: &str, _: usize, _: &ConnectionConfig) -> DbResult<Option<String>> {
        Ok(None)
    }

    fn build_table_properties_query(&self, schema: Option<&str>, name: &str) -> Option<String> {
        Some(format!(
            "SELECT 'irregular', '' WHERE {} <> 'main' \
               OR EXISTS (SELECT 1 FROM sqlite_master WHERE tbl_name = {name} COLLATE NOCASE \
                 AND (type IN ('view', 'trigger') OR sql LIKE '%conflict%' OR sql LIKE '%deferred%' OR sql LIKE '%virtual%')) \
               OR EXISTS (SELECT 1 FROM pragma_foreign_key_list({name}) WHERE \"table\" = {name} COLLATE NOCASE) \
             UNION ALL SELECT 'unique', name FROM pragma_table_info({name}) WHERE pk \
             UNION ALL SELECT iif(c.name IS NULL, 'irregular', 'unique'), c.name \
               FROM pragma_index_list({name}) i, pragma_index_info(i.name) c WHERE i.\"unique\"",
            schema.unwrap_or("'main'")
        ))
    }

    fn get_location_query(&self) -> Option<&'static str> {
        Some("SELECT file, name FROM pragma_database_list WHERE name = 'main'")
    }

    fn get_table_list_query(&self) -> Option<&'static str> {
        Some(
            "SELECT 'main', name, 1 FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite~_%' ESCAPE '~' ORDER BY 2",
        )
    }

    fn build_object_list_query(&self, kind: ObjectKind, _schema: &str, table: &str) -> Option<String> {
        let list_tables = |table_type: &str| {
            format!(
                "SELECT '', name FROM sqlite_master WHERE type = '{table_type}' AND name NOT LIKE 'sqlite~_%' ESCAPE '~' ORDER BY 2"
            )
        };
        match kind {
            ObjectKind::Table => Some(list_tables("table")),
            ObjectKind::View => Some(list_tables("view")),
            ObjectKind::PrimaryKeyColumn { .. } => {
                Some(format!("SELECT '', name FROM pragma_table_info({table}) WHERE pk > 0 ORDER BY pk"))
            }
            _ => None,
        }
    }

    fn format_column_type(&self, field: &Field, config: &ConnectionConfig) -> String {
        let type_name = match field.kind {
            ValueType::Integer => "INTEGER",
            ValueType::Number => "REAL",
            ValueType::BigNumber => "NUMERIC",
            ValueType::Date | ValueType::Timestamp => "DATETIME",
            ValueType::Boolean if config.connection.get_flag(BOOLEANS) => "BOOLEAN",
            ValueType::Binary => "BLOB",
            ValueType::Boolean | ValueType::String | ValueType::None | ValueType::InternetAddress => "TEXT",
        };
        type_name.to_owned()
    }
}
