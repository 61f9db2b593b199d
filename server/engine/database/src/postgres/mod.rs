//! The PostgreSQL dialect: COPY for inserts, and arrays as the row source of a join.

mod copy;
mod session;
mod startup;
mod text;
mod tls;
mod transport;

use std::time::Duration;

use samovar_shared::connection::BOOLEANS;
use samovar_shared::dialect::DialectId;
use samovar_shared::sql::Syntax;
use samovar_shared::value::{Field, Value, ValueType};

pub use self::session::PostgresDriver;
use crate::driver::literals::write_quoted;
use crate::driver::{
    Assignment, Binding, BulkLoad, BulkLoader, Capabilities, CaseFolding, ColumnMetadata, ConnectionConfig, Dialect,
    ObjectKind, RoutineCall, RowSource, SqlType, Statement, Table, format_exact_numeric_type,
};
use crate::error::{DbError, DbResult, ServerError};

const MAX_VARCHAR_LENGTH: i32 = 10_485_760;
/// Lost connections, deadlocks, full disks, cancelled queries, internal errors, read-only servers and lock timeouts.
const FATAL_STATES: [&str; 8] = ["08", "40", "53", "57", "58", "XX", "25", "55P03"];
const QUERY_CANCELED: &str = "57014";

/// PostgreSQL, or a server that has its protocol. Greenplum lacks binary COPY and LATERAL. Redshift lacks COPY from the
/// client, arrays, savepoints, and most of the catalog.
pub struct Postgres {
    pub server: DialectId,
}

impl Postgres {
    fn is_redshift(&self) -> bool {
        self.server == DialectId::Redshift
    }
}

/// Returns None for the bindings that JDBC sends without a type.
fn get_type_name(binding: Binding) -> Option<&'static str> {
    match binding {
        Binding::Text => Some("varchar"),
        Binding::Integer => Some("int8"),
        Binding::Double => Some("float8"),
        Binding::Decimal => Some("numeric"),
        Binding::Boolean => Some("bool"),
        Binding::Bytes => Some("bytea"),
        Binding::Untyped | Binding::Date | Binding::Instant => None,
    }
}

fn write_string(text: &str, sql: &mut String) {
    if text.contains('\\') {
        sql.push('E');
        return write_quoted(&text.replace('\\', "\\\\"), '\'', sql);
    }
    write_quoted(text, '\'', sql);
}

fn classify_error(ServerError { sql_state, message, .. }: ServerError) -> DbError {
    if sql_state == QUERY_CANCELED && message.contains("timeout") {
        DbError::StatementTimeout(message)
    } else if FATAL_STATES.iter().any(|class| sql_state.starts_with(class)) {
        DbError::Fatal(message)
    } else {
        DbError::Statement(message)
    }
}

impl Dialect for Postgres {
    fn get_syntax(&self) -> Syntax {
        Syntax::Postgres
    }

    fn get_capabilities(&self) -> Capabilities {
        Capabilities {
            aborts_transaction_on_error: true,
            isolates_rows_with_savepoints: true,
            handles_batch_errors: true,
            prefers_sequences: true,
            lacks_savepoints: self.is_redshift(),
            lacks_row_source: self.is_redshift(),
            bulk_loader: Some(BulkLoader::Postgres),
            ..Capabilities::default()
        }
    }

    fn classify_error(&self, error: ServerError) -> DbError {
        classify_error(error)
    }

    /// After its first query, no function can make the transaction writable again. Nothing is set for the session, which
    /// a pooler would pass on to other clients.
    fn list_read_only_statements(&self) -> &'static [&'static str] {
        &["BEGIN READ ONLY", "SELECT 1"]
    }

    fn get_timeout_unit(&self) -> Duration {
        Duration::from_secs(1)
    }

    fn get_case_folding(&self) -> CaseFolding {
        CaseFolding::Lower
    }

    fn get_binary_type(&self) -> SqlType {
        SqlType::HexBinary
    }

    fn get_session_reset_sql(&self) -> Option<&'static str> {
        (!self.is_redshift()).then_some("SET client_encoding = 'UTF8'; SET DateStyle = 'ISO'; SET bytea_output = 'hex'")
    }

    fn is_reserved(&self, word: &str) -> bool {
        DialectId::Postgres.get_dialect().is_reserved(word)
    }

    fn write_literal(&self, value: &Value, binding: Binding, config: &ConnectionConfig, sql: &mut String) -> DbResult {
        if value.is_null() {
            sql.push_str("NULL");
        } else {
            let mut unquoted = String::new();
            text::write_value(value, binding, text::NO_ESCAPES, config, &mut unquoted)?;
            match self.is_redshift() {
                // A backslash is an escape character in every string there.
                true => write_quoted(&unquoted.replace('\\', "\\\\"), '\'', sql),
                false => write_string(&unquoted, sql),
            }
        }
        // Redshift's `varchar` has 256 bytes, and it has no `bytea` or unconstrained `numeric`.
        if self.is_redshift() && matches!(binding, Binding::Text | Binding::Bytes | Binding::Decimal) {
            return Ok(());
        }
        sql.extend(get_type_name(binding).into_iter().flat_map(|name| ["::", name]));
        Ok(())
    }

    fn write_rows<'a>(
        &self,
        source: &RowSource<'_, 'a>,
        config: &ConnectionConfig,
        statement: &mut Statement<'a>,
    ) -> DbResult<usize> {
        let sql = statement.sql.to_mut();
        let mut array = String::new();
        let mut names = String::new();
        for (index, column) in source.columns.iter().enumerate() {
            let binding = column.parameter.binding;
            let config = column.parameter.get_config(config);
            array.clear();
            for row in source.rows {
                array.push(if array.is_empty() { '{' } else { ',' });
                match column.parameter.get_value(source.batch, *row) {
                    Value::Null => array.push_str("NULL"),
                    number @ Value::Integer(_) => {
                        text::write_value(&number, binding, text::ARRAY_ESCAPES, config, &mut array)?
                    }
                    value => {
                        array.push('"');
                        text::write_value(&value, binding, text::ARRAY_ESCAPES, config, &mut array)?;
                        array.push('"');
                    }
                }
            }
            array.push('}');
            sql.push_str(if index == 0 { "unnest(" } else { "," });
            write_string(&array, sql);
            let column_type = column.metadata.as_ref().map(|metadata| metadata.type_name.as_str());
            sql.extend(["::", get_type_name(binding).or(column_type).unwrap_or("text"), "[]"]);
            names.push_str(&format!("samovar_{index},"));
        }
        sql.extend([") WITH ORDINALITY samovar_rows(", &names, "samovar_n)"]);
        Ok(source.rows.len())
    }

    fn is_join_lossless(&self, binding: Binding, column: &ColumnMetadata) -> bool {
        // `unnest` would flatten arrays and expand composite values.
        get_type_name(binding).is_some()
            || column.sql_type != SqlType::Other
            || column.type_name.starts_with("json") && !column.type_name.ends_with(']')
    }

    fn build_index_probe_query(&self, rows: &str, columns: &str, table: &str, condition: &str) -> Option<String> {
        (self.server != DialectId::Greenplum).then(|| format!(
            "SELECT samovar_n, found.* FROM {rows}, LATERAL (SELECT {columns} FROM {table} WHERE {condition} LIMIT 2) found"
        ))
    }

    fn build_join_delete(&self, table: &str, rows: &str, condition: &str) -> String {
        format!("DELETE FROM {table} USING {rows} WHERE {condition}")
    }

    fn build_bulk_load<'a>(
        &self,
        table: &Table,
        assignments: &'a [Assignment],
        config: &'a ConnectionConfig,
    ) -> Option<BulkLoad<'a>> {
        let allows_binary = self.server != DialectId::Greenplum;
        (!self.is_redshift()).then(|| copy::build_copy_load(table, assignments, allows_binary, config))?
    }

    fn build_lock_statement(&self, table: &str) -> Option<String> {
        Some(format!("LOCK TABLE {table}{}", if self.is_redshift() { "" } else { " IN SHARE ROW EXCLUSIVE MODE" }))
    }

    fn build_returning_clause(&self, key_column: &str) -> String {
        format!(" RETURNING {key_column}")
    }

    fn build_sequence_query(
        &self,
        sequence: &str,
        count: usize,
        config: &ConnectionConfig,
    ) -> DbResult<Option<String>> {
        Ok(Some(format!("SELECT nextval({}) FROM generate_series(1, {count})", config.quote_literal(sequence)?)))
    }

    fn build_procedure_check_query(&self, name: &str) -> Option<String> {
        if self.is_redshift() {
            return Some(format!("SELECT 1 FROM pg_proc_info WHERE proname = {name} AND prokind = 'p'"));
        }
        Some(format!(
            "SELECT 1 FROM pg_proc p WHERE proname = {name} AND row_to_json(p)::text LIKE '%\"prokind\":\"p\"%'"
        ))
    }

    fn build_call_statements<'a>(&self, call: RoutineCall<'_, 'a>) -> DbResult<Vec<Statement<'a>>> {
        let operands = call.arguments.iter().map(|argument| argument.input.is_some().then_some("?"));
        let operands: Vec<_> = operands.filter_map(|operand| operand.or(call.is_procedure.then_some("NULL"))).collect();
        let verb = if call.is_procedure { "CALL" } else { "SELECT * FROM" };
        let values = call.arguments.into_iter().filter_map(|argument| argument.input).collect();
        Ok(vec![Statement::new(format!("{verb} {}({})", call.name, operands.join(", ")), values)])
    }

    /// Catalog columns that PostgreSQL 9 lacks are read through `row_to_json`.
    fn build_table_properties_query(&self, schema: Option<&str>, name: &str) -> Option<String> {
        if self.is_redshift() {
            // This allows multi-row INSERTs, and no other bulk write.
            return Some("SELECT 'hidden triggers'::text, ''::text".to_owned());
        }
        let schema = schema.map_or("''".to_owned(), |schema| format!("quote_ident({schema}) || '.'"));
        Some(format!(
            "WITH RECURSIVE tree(id) AS (SELECT ({schema} || quote_ident({name}))::regclass::oid \
               UNION SELECT inhrelid FROM pg_inherits, tree WHERE inhparent = id) \
             SELECT 'irregular', '' FROM pg_class c JOIN tree ON c.oid = id \
             WHERE relkind NOT IN ('r', 'p') OR relhasrules OR relkind = 'r' AND relhassubclass \
               OR row_to_json(c) ->> 'relrowsecurity' = 'true' \
               OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = id AND NOT tgisinternal) \
               OR EXISTS (SELECT FROM pg_constraint WHERE conrelid = id AND (confrelid = id OR condeferrable OR contype = 'x')) \
               OR EXISTS (SELECT FROM pg_attribute JOIN pg_collation l ON l.oid = attcollation \
                 WHERE attrelid = id AND row_to_json(l) ->> 'collisdeterministic' = 'false') \
             UNION SELECT 'unique', attname::text FROM tree JOIN pg_index ON indrelid = id AND indisunique \
               JOIN pg_attribute ON attrelid = id AND (attnum = ANY (indkey) OR indexprs IS NOT NULL OR indpred IS NOT NULL) \
             UNION SELECT 'index', string_agg(attname::text, chr(10)) FROM tree JOIN pg_index ON indrelid = id \
               JOIN pg_attribute ON attrelid = id AND attnum = ANY (indkey) \
               WHERE indisunique AND indisvalid AND indexprs IS NULL AND indpred IS NULL GROUP BY indexrelid \
             UNION SELECT 'generated', attname::text FROM tree JOIN pg_attribute a ON attrelid = id \
               WHERE row_to_json(a) ->> 'attidentity' = 'a' \
             UNION SELECT 'clock', attname::text FROM tree JOIN pg_attrdef ON adrelid = id \
               JOIN pg_attribute ON attrelid = id AND attnum = adnum \
               WHERE pg_get_expr(adbin, id) ~* 'now|current_time|localtime|(transaction|statement)_timestamp'"
        ))
    }

    fn get_location_query(&self) -> Option<&'static str> {
        (!self.is_redshift()).then_some(
            "SELECT extract(epoch FROM pg_postmaster_start_time()) || ' ' || current_database(), current_schema()",
        )
    }

    fn list_lock_wait_queries(&self) -> Vec<String> {
        let before_9_6 = "SELECT w.pid, h.pid FROM pg_locks w JOIN pg_locks h ON h.granted AND h.locktype = w.locktype \
            AND (h.transactionid = w.transactionid OR h.relation = w.relation) WHERE NOT w.granted";
        vec![
            "SELECT pid, unnest(pg_blocking_pids(pid)) FROM pg_locks WHERE NOT granted".to_owned(),
            before_9_6.to_owned(),
        ]
    }

    /// Functions that write files, open connections, administer the server, or run SQL from a string.
    fn list_unsafe_function_prefixes(&self) -> &'static str {
        "lo_export lo_import pg_file_ dblink pg_background_ pg_cancel_backend pg_terminate_backend pg_reload_conf \
         pg_rotate_logfile pg_switch_ pg_create_ pg_drop_ pg_copy_ pg_backup_ pg_start_backup pg_stop_backup pg_promote \
         pg_stat_reset pg_logical_ pg_replication_ pg_sync_replication_ pg_wal_replay_ pg_xlog_replay_ pg_log_ \
         pg_import_ pg_restore_ pg_clear_ brin_ gin_clean_ query_to_xml cursor_to_xml table_to_xml schema_to_xml \
         database_to_xml ts_stat ts_rewrite crosstab connectby xpath_table"
    }

    /// OIDs from 16384 are those of users and extensions. Of their volatile functions, only SQL can be inspected.
    fn build_definition_queries(&self, names: &str) -> Vec<String> {
        if self.is_redshift() {
            return Vec::new();
        }
        vec![format!(
            "SELECT proname, CASE WHEN pronargs >= 1 AND pronargs - pronargdefaults <= 1 THEN 'unary' ELSE 'routine' END, \
               (p.oid >= 16384 AND provolatile = 'v' AND lanname NOT IN ('sql', 'plpgsql') \
                 AND proname !~ '^(uuid_|gen_|pgp_|st_|normal_rand|pg_stat_statements(_info)?$)')::int, \
               CASE WHEN p.oid < 16384 OR lanname NOT IN ('sql', 'plpgsql') THEN '' \
                 WHEN prosrc = '' THEN pg_get_functiondef(p.oid) ELSE prosrc END \
             FROM pg_proc p JOIN pg_language l ON l.oid = prolang WHERE proname IN ({names}) \
             UNION ALL SELECT relname, 'view', 0, pg_get_viewdef(oid) FROM pg_class \
               WHERE relkind = 'v' AND oid >= 16384 AND relname IN ({names})"
        )]
    }

    fn get_table_list_query(&self) -> Option<&'static str> {
        Some(
            "SELECT nspname, relname, (nspname = current_schema())::int FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace \
         WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^pg_' AND nspname <> 'information_schema' ORDER BY 1, 2",
        )
    }

    fn build_object_list_query(&self, kind: ObjectKind, _schema: &str, table: &str) -> Option<String> {
        let list_relations = |kinds: &str| {
            format!(
                "SELECT nspname, relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace \
                 WHERE relkind IN ({kinds}) AND nspname !~ '^pg_' AND nspname <> 'information_schema' ORDER BY 1, 2"
            )
        };
        Some(match kind {
            ObjectKind::Catalog => "SELECT '', datname FROM pg_database WHERE datallowconn ORDER BY 2".into(),
            ObjectKind::Schema => "SELECT '', nspname FROM pg_namespace WHERE nspname !~ '^pg_t(oast|emp)' ORDER BY 2".into(),
            ObjectKind::Table => list_relations("'r', 'p'"),
            ObjectKind::View => list_relations("'v'"),
            ObjectKind::Procedure => {
                "SELECT '', proname FROM pg_proc JOIN pg_user ON usesysid = proowner WHERE usename = session_user ORDER BY 2".into()
            }
            ObjectKind::Synonym => return None,
            ObjectKind::PrimaryKeyColumn { .. } => format!(
                "SELECT nspname, attname FROM pg_constraint JOIN pg_class c ON c.oid = conrelid \
                 JOIN pg_namespace n ON n.oid = relnamespace JOIN pg_attribute ON attrelid = c.oid AND attnum = ANY (conkey) \
                 WHERE contype = 'p' AND relname = {table} ORDER BY array_position(conkey, attnum)"
            ),
        })
    }

    fn format_column_type(&self, field: &Field, config: &ConnectionConfig) -> String {
        let type_name = match field.kind {
            ValueType::String if (1..=MAX_VARCHAR_LENGTH).contains(&field.length) => {
                return format!("VARCHAR({})", field.length);
            }
            ValueType::String | ValueType::None => "TEXT",
            ValueType::Integer | ValueType::BigNumber => {
                return format_exact_numeric_type(field, 1000).unwrap_or("NUMERIC".to_owned());
            }
            ValueType::Number => {
                return format_exact_numeric_type(field, 1000).unwrap_or("DOUBLE PRECISION".to_owned());
            }
            ValueType::Date | ValueType::Timestamp => "TIMESTAMP",
            ValueType::Boolean if config.connection.get_flag(BOOLEANS) => "BOOLEAN",
            ValueType::Boolean => "CHAR(1)",
            ValueType::Binary => "BYTEA",
            ValueType::InternetAddress => "INET",
        };
        type_name.to_owned()
    }
}
