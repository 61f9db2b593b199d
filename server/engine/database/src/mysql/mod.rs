//! The MySQL and MariaDB dialect: multi-row INSERTs, and UNION ALL as the row source of a join.

mod large_values;
mod session;
mod time_zone;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use samovar_core::error::StepResult;
use samovar_shared::connection::{BOOLEANS, JdbcUrl};
use samovar_shared::sql::{Syntax, is_word_character};
use samovar_shared::value::{Field, FormatSettings, Value, ValueType, double_to_string};

pub use self::session::MySqlDriver;
use crate::driver::literals::{write_hex_literal, write_integer, write_local_time, write_quoted};
use crate::driver::{
    Binding, BulkLoader, Capabilities, ColumnMetadata, ConnectionConfig, Control, Dialect, ObjectKind, RoutineCall,
    RowSource, SqlType, Statement, format_exact_numeric_type, get_instant, get_standard_control_sql,
    write_literal_rows,
};
use crate::error::{DbError, DbResult, ServerError};

/// The server's cost per row of a union grows with the row count.
const MAX_UNION_ROWS: usize = 500;
/// Longer strings use LONGTEXT, which is stored off-row, since a row is limited to 64 kB.
const MAX_VARCHAR_LENGTH: i32 = 255;
/// A longer value could exceed `max_allowed_packet` in hexadecimal, although it fits otherwise.
const MAX_HEX_LITERAL_BYTES: usize = 64 << 10;
const FATAL_CODES: [i32; 13] = [1020, 1021, 1030, 1037, 1053, 1114, 1153, 1205, 1213, 1290, 1317, 1792, 1927];
/// MariaDB's `max_statement_time` and MySQL's `max_execution_time`.
const STATEMENT_TIMEOUT_CODES: [i32; 2] = [1969, 3024];

pub struct MySql;

/// Writes text that has a backslash or a NUL. What a backslash means in quotes depends on the SQL mode.
fn write_special_text(text: &str, sql: &mut String) {
    let mut placeholders = ('\x01'..'\t').filter(|placeholder| !text.contains(*placeholder));
    if text.len() > MAX_HEX_LITERAL_BYTES
        && let Some(backslash) = placeholders.next()
        && let Some(nul) = placeholders.next()
    {
        sql.push_str("REPLACE(REPLACE(_utf8mb4 ");
        write_quoted(&text.replace('\\', &backslash.to_string()).replace('\0', &nul.to_string()), '\'', sql);
        sql.push_str(&format!(", _utf8mb4 '{backslash}', _utf8mb4 X'5c'), _utf8mb4 '{nul}', _utf8mb4 X'00')"));
    } else {
        sql.push_str("_utf8mb4 ");
        write_hex_literal(text.as_bytes(), sql);
    }
}

impl Dialect for MySql {
    fn get_syntax(&self) -> Syntax {
        Syntax::MySql
    }

    fn get_capabilities(&self) -> Capabilities {
        Capabilities {
            handles_batch_errors: true,
            has_insensitive_collations: true,
            generated_unknown_key: 1,
            bulk_loader: Some(BulkLoader::MySql),
            ..Capabilities::default()
        }
    }

    fn classify_error(&self, ServerError { sql_state, code, message }: ServerError) -> DbError {
        if STATEMENT_TIMEOUT_CODES.contains(&code) {
            DbError::StatementTimeout(message)
        } else if FATAL_CODES.contains(&code) || sql_state.starts_with("08") || sql_state.starts_with("40") {
            DbError::Fatal(message)
        } else {
            DbError::Statement(message)
        }
    }

    /// Unlike BEGIN, disabling autocommit persists after the implicit commit of TRUNCATE and other DDL.
    fn get_control_sql(&self, control: Control) -> &'static str {
        match control {
            Control::Begin => "SET autocommit = 0",
            Control::Commit => "COMMIT; SET autocommit = 1",
            Control::Rollback => "ROLLBACK; SET autocommit = 1",
            _ => get_standard_control_sql(control),
        }
    }

    fn list_read_only_statements(&self) -> &'static [&'static str] {
        &["SET SESSION TRANSACTION READ ONLY", "START TRANSACTION READ ONLY"]
    }

    fn is_indexable(&self, column_type: &str) -> bool {
        !column_type.starts_with("LONG")
    }

    fn resolve_connection_zone(&self, jdbc_url: &JdbcUrl) -> StepResult<Option<FormatSettings>> {
        time_zone::resolve_connection_zone(jdbc_url)
    }

    fn build_option_sql(&self, config: &ConnectionConfig) -> Option<String> {
        let zone_setting = config.jdbc_url.has_option_value("forceConnectionTimeZoneToSession", "true").then(|| {
            let zone_id =
                time_zone::get_zone_option(&config.jdbc_url).unwrap_or(config.format_settings.zone().id().to_owned());
            let offset = zone_id.trim_start_matches("GMT").trim_start_matches("UTC");
            let session_zone = match offset {
                "" => "+00:00".to_owned(),
                _ if offset.starts_with(['+', '-']) && !offset.contains(':') => format!("{offset}:00"),
                _ => offset.to_owned(),
            };
            let mut sql = "SET time_zone = ".to_owned();
            write_quoted(&session_zone, '\'', &mut sql);
            sql + ";"
        });
        let variables = config.jdbc_url.get_option("sessionVariables").map(|settings| format!("SET {settings}"));
        Some(zone_setting.into_iter().chain(variables).collect())
    }

    /// Literals are converted to the connection's character set, which replaces the characters that it lacks.
    fn get_session_reset_sql(&self) -> Option<&'static str> {
        Some(
            "SET character_set_client = utf8mb4, character_set_results = utf8mb4, collation_connection = \
             IF(@@character_set_connection = 'utf8mb4', @@collation_connection, \
               IF(INSTR(@@collation_connection, 'bin'), 'utf8mb4_bin', 'utf8mb4_general_ci'))",
        )
    }

    fn allows_multiple_statements(&self, config: &ConnectionConfig) -> bool {
        config.jdbc_url.has_option_value("allowMultiQueries", "true")
    }

    fn get_identifier_quote(&self) -> char {
        '`'
    }

    /// Quoting never changes an identifier's meaning in MySQL, and each release reserves more words.
    fn is_reserved(&self, word: &str) -> bool {
        word.chars().all(is_word_character) && word.parse::<i64>().is_err()
    }

    #[inline]
    fn write_literal(&self, value: &Value, binding: Binding, config: &ConnectionConfig, sql: &mut String) -> DbResult {
        match value {
            Value::String(text) if memchr::memchr2(b'\\', 0, text.as_bytes()).is_some() => {
                write_special_text(text, sql)
            }
            Value::String(text) => write_quoted(text, '\'', sql),
            Value::Integer(number) => write_integer(*number, sql),
            Value::Number(number) if (1e-3..1e7).contains(&number.abs()) => {
                sql.push_str(zmij::Buffer::new().format(*number))
            }
            Value::Number(number) if number.is_finite() => sql.push_str(&double_to_string(*number)),
            Value::Number(number) => {
                return Err(DbError::Statement(format!("MySQL cannot store {}", double_to_string(*number))));
            }
            Value::BigNumber(number) => sql.push_str(&number.to_plain_string()),
            Value::Boolean(flag) => write_integer(u8::from(*flag), sql),
            Value::Binary(bytes) if bytes.len() > MAX_HEX_LITERAL_BYTES => {
                sql.extend(["FROM_BASE64('", &BASE64_STANDARD.encode(bytes), "')"]);
            }
            Value::Binary(bytes) => {
                sql.push_str("_binary ");
                write_hex_literal(bytes, sql);
            }
            _ => match get_instant(value) {
                Some((millis, nanos)) => {
                    sql.push('\'');
                    write_local_time(
                        &config.format_settings.to_local_time(millis),
                        (binding != Binding::Date).then_some(nanos),
                        sql,
                    );
                    sql.push('\'');
                }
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
        // An empty first SELECT names the columns, and applies the table's collations to text keys.
        sql.push_str("(SELECT 0 samovar_n");
        for (index, column) in source.columns.iter().enumerate() {
            let is_text_key = index < source.key_count && column.is_text();
            sql.push_str(&format!(", {} samovar_{index}", if is_text_key { &column.column } else { "NULL" }));
        }
        sql.extend([" FROM ", &source.table.name, " WHERE FALSE"]);
        let row_count = write_literal_rows(source, (" UNION ALL SELECT ", ""), MAX_UNION_ROWS, config, sql)?;
        sql.push_str(") samovar_rows");
        Ok(row_count)
    }

    /// A union coerces all numbers of a column to one scale.
    fn is_join_lossless(&self, binding: Binding, column: &ColumnMetadata) -> bool {
        !matches!(binding, Binding::Double | Binding::Decimal)
            || matches!(column.sql_type, SqlType::Decimal | SqlType::Float)
            || binding == Binding::Decimal && matches!(column.sql_type, SqlType::Integer | SqlType::UnsignedBigInteger)
    }

    fn build_join_update(&self, table: &str, rows: &str, set_clauses: &str, condition: &str) -> String {
        format!("UPDATE {table} JOIN {rows} ON {condition} SET {set_clauses}")
    }

    fn build_join_delete(&self, table: &str, rows: &str, condition: &str) -> String {
        format!("DELETE {table} FROM {table} JOIN {rows} ON {condition}")
    }

    fn build_lock_statement(&self, table: &str) -> Option<String> {
        Some(format!("LOCK TABLES {table} WRITE"))
    }

    /// MySQL has no sequences. TiDB has them, but not the `seq_` tables of MariaDB.
    fn build_sequence_query(
        &self,
        sequence: &str,
        count: usize,
        config: &ConnectionConfig,
    ) -> DbResult<Option<String>> {
        let query = format!("SELECT NEXTVAL({sequence})");
        Ok(Some(if config.jdbc_url.server_type.code == "TIDB" {
            query
        } else {
            format!("{query} FROM seq_1_to_{count}")
        }))
    }

    fn build_call_statements<'a>(&self, call: RoutineCall<'_, 'a>) -> DbResult<Vec<Statement<'a>>> {
        let mut statements = Vec::new();
        let mut operands = Vec::new();
        let mut values = Vec::new();
        let mut variables = Vec::new();
        for (index, argument) in call.arguments.into_iter().enumerate() {
            let operand = if argument.input.is_some() { "?" } else { "NULL" };
            if argument.is_output {
                let variable = format!("@samovar_{index}");
                statements.push(Statement::new(format!("SET {variable} = {operand}"), Vec::from_iter(argument.input)));
                variables.push(variable.clone());
                operands.push(variable);
            } else {
                operands.push(operand.to_owned());
                values.extend(argument.input);
            }
        }
        let verb = if call.has_result { "SELECT" } else { "CALL" };
        statements.push(Statement::new(format!("{verb} {}({})", call.name, operands.join(", ")), values));
        statements.extend((!variables.is_empty()).then(|| format!("SELECT {}", variables.join(", ")).into()));
        Ok(statements)
    }

    /// Outside strict mode, a multi-row INSERT converts a null that it should reject into a zero. MySQL, unlike
    /// MariaDB, lists triggers only to a user with the TRIGGER privilege.
    fn build_table_properties_query(&self, schema: Option<&str>, name: &str) -> Option<String> {
        let schema = schema.unwrap_or("DATABASE()");
        let table_filter = format!("table_schema = {schema} AND table_name = {name}");
        let has_privilege = "privilege_type = 'TRIGGER' AND REPLACE(grantee, '''', '') = CURRENT_USER()";
        Some(format!(
            "SELECT 'irregular', '' FROM DUAL WHERE @@sql_mode NOT LIKE '%STRICT%' \
               OR NOT EXISTS (SELECT 1 FROM information_schema.tables WHERE {table_filter} AND table_type = 'BASE TABLE') \
               OR EXISTS (SELECT 1 FROM information_schema.triggers WHERE event_object_schema = {schema} AND event_object_table = {name}) \
               OR EXISTS (SELECT 1 FROM information_schema.key_column_usage WHERE {table_filter} AND referenced_table_name = {name}) \
             UNION ALL SELECT 'final', '' FROM information_schema.tables t JOIN information_schema.engines e ON e.engine = t.engine \
               WHERE {table_filter} AND e.savepoints <> 'YES' \
             UNION ALL SELECT IF(column_name IS NULL, 'irregular', 'unique'), column_name FROM information_schema.statistics \
               WHERE {table_filter} AND non_unique = 0 \
             UNION ALL SELECT 'clock', column_name FROM information_schema.columns \
               WHERE {table_filter} AND datetime_precision > 0 AND UPPER(column_default) LIKE 'CURRENT_TIMESTAMP%' \
             UNION ALL SELECT 'hidden triggers', '' FROM DUAL WHERE VERSION() NOT LIKE '%MariaDB%' \
               AND NOT EXISTS (SELECT 1 FROM information_schema.user_privileges WHERE {has_privilege}) \
               AND NOT EXISTS (SELECT 1 FROM information_schema.schema_privileges WHERE {has_privilege} AND {schema} LIKE table_schema) \
               AND NOT EXISTS (SELECT 1 FROM information_schema.table_privileges WHERE {has_privilege} AND {table_filter})"
        ))
    }

    fn get_location_query(&self) -> Option<&'static str> {
        Some("SELECT CONCAT(@@hostname, ':', @@port), DATABASE()")
    }

    /// For MySQL 8, and for MySQL 5 and MariaDB. Both need the PROCESS privilege.
    fn list_lock_wait_queries(&self) -> Vec<String> {
        let build_query = |(table, id_column): (&str, &str)| {
            format!(
                "SELECT waiter.trx_mysql_thread_id, holder.trx_mysql_thread_id FROM {table} \
                 JOIN information_schema.innodb_trx waiter ON waiter.trx_id = requesting_{id_column} \
                 JOIN information_schema.innodb_trx holder ON holder.trx_id = blocking_{id_column} \
                 UNION ALL SELECT id, NULL FROM information_schema.processlist WHERE state LIKE 'Waiting for table%lock'"
            )
        };
        [
            ("performance_schema.data_lock_waits", "engine_transaction_id"),
            ("information_schema.innodb_lock_waits", "trx_id"),
        ]
        .map(build_query)
        .into()
    }

    /// Common loadable functions, since few users may read `mysql.func`.
    fn list_unsafe_function_prefixes(&self) -> &'static str {
        "sys_exec sys_eval sys_set spider_ http_post http_put http_delete group_replication_ \
         asynchronous_connection_failover_ keyring_key_ audit_log_ version_tokens_"
    }

    fn build_definition_queries(&self, names: &str) -> Vec<String> {
        vec![
            format!("SELECT name, 'routine', 1, '' FROM mysql.func WHERE name IN ({names})"),
            format!(
                "SELECT routine_name, 'routine', 0, routine_definition FROM information_schema.routines \
                 WHERE routine_name IN ({names})"
            ),
            format!(
                "SELECT table_name, 'view', 0, view_definition FROM information_schema.views WHERE table_name IN ({names})"
            ),
        ]
    }

    fn get_table_list_query(&self) -> Option<&'static str> {
        Some(
            "SELECT table_schema, table_name, table_schema = DATABASE() FROM information_schema.tables \
         WHERE table_schema NOT IN ('information_schema', 'performance_schema', 'mysql', 'sys') ORDER BY 1, 2",
        )
    }

    fn build_object_list_query(&self, kind: ObjectKind, schema: &str, table: &str) -> Option<String> {
        let in_schema = format!("table_schema = COALESCE(NULLIF({schema}, ''), DATABASE())");
        let list_tables = |table_type: &str| {
            format!(
                "SELECT table_schema, table_name FROM information_schema.tables \
                 WHERE {in_schema} AND table_type = '{table_type}' ORDER BY 2"
            )
        };
        Some(match kind {
            ObjectKind::Catalog => "SELECT '', schema_name FROM information_schema.schemata ORDER BY 2".into(),
            ObjectKind::Schema | ObjectKind::Synonym => return None,
            ObjectKind::Table => list_tables("BASE TABLE"),
            ObjectKind::View => list_tables("VIEW"),
            ObjectKind::Procedure => {
                "SELECT '', CONCAT(routine_schema, '.', routine_name) FROM information_schema.routines \
                 WHERE routine_schema = DATABASE() ORDER BY 2"
                    .into()
            }
            ObjectKind::PrimaryKeyColumn { .. } => format!(
                "SELECT table_schema, column_name FROM information_schema.statistics \
                 WHERE {in_schema} AND table_name = {table} AND index_name = 'PRIMARY' ORDER BY seq_in_index"
            ),
        })
    }

    fn format_column_type(&self, field: &Field, config: &ConnectionConfig) -> String {
        let type_name = match field.kind {
            ValueType::String if (1..=MAX_VARCHAR_LENGTH).contains(&field.length) => {
                return format!("VARCHAR({})", field.length);
            }
            ValueType::String | ValueType::None => "LONGTEXT",
            ValueType::Integer | ValueType::BigNumber => {
                return format_exact_numeric_type(field, 65).unwrap_or("NUMERIC(65, 20)".to_owned());
            }
            ValueType::Number => return format_exact_numeric_type(field, 65).unwrap_or("DOUBLE".to_owned()),
            ValueType::Date => "DATETIME(3)",
            ValueType::Timestamp => "DATETIME(6)",
            ValueType::Boolean if config.connection.get_flag(BOOLEANS) => "BOOLEAN",
            ValueType::Boolean => "CHAR(1)",
            ValueType::Binary => "LONGBLOB",
            ValueType::InternetAddress => "VARCHAR(49)",
        };
        type_name.to_owned()
    }
}
