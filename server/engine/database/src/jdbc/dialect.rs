//! The dialect of every database that has no native one, from the table in `samovar_shared::dialect`.

use samovar_shared::connection::{CUSTOM_DIALECT, Connection, JdbcUrl};
use samovar_shared::dialect::{DatabaseType, DialectId, Feature, KeyColumns, SqlGenerator};
use samovar_shared::sql::Syntax;
use samovar_shared::value::{Field, Value};
use samovar_shared::variables::Variables;

use super::row_source::write_bound_rows;
use crate::driver::{Binding, Capabilities, CaseFolding, ConnectionConfig, Dialect, RowSource, Statement};
use crate::error::{DbError, DbResult, ServerError};

/// Invalid transaction states, rollbacks, exhausted resources, cancelled statements, system errors and timeouts.
const FATAL_STATES: [&str; 8] = ["25", "40", "53", "57", "58", "XX", "HYT", "HY008"];
/// Killed sessions, lock timeouts, deadlocks, shutdowns, cancellation, full tablespaces and lost connections.
const ORACLE_FATAL_CODES: [i32; 16] =
    [28, 54, 60, 1012, 1013, 1089, 1536, 1555, 1652, 1653, 1654, 3113, 3114, 17002, 17008, 30036];
/// Killed sessions, full files, deadlocks, lock timeouts, read-only databases and doomed transactions.
const SQL_SERVER_FATAL_CODES: [i32; 8] = [596, 1105, 1205, 1222, 3906, 3930, 3971, 9002];
/// Failed conversions, and a rollback in a trigger.
const SQL_SERVER_ROLLBACK_CODES: [i32; 11] = [232, 235, 241, 244, 245, 248, 295, 3609, 3616, 8114, 8169];
/// I/O errors, and a broken connection or closed database.
const H2_FATAL_CODES: [i32; 5] = [90028, 90031, 90067, 90098, 90121];

pub struct JdbcDialect {
    /// Kettle's rules for the connection's type.
    generator: SqlGenerator,
    /// The database that the server is. For a Generic connection, its URL may identify it.
    server: DialectId,
}

impl JdbcDialect {
    pub fn new(connection: &Connection, jdbc_url: &JdbcUrl, variables: &Variables) -> Self {
        let types = [connection.find_type(), DatabaseType::find(connection.get_attribute(CUSTOM_DIALECT))];
        let declared_type = types.into_iter().flatten().find(|database_type| !database_type.is_generic());
        Self {
            generator: connection.create_sql_generator(variables),
            server: declared_type.unwrap_or(jdbc_url.server_type).dialect,
        }
    }

    fn has_feature(&self, feature: Feature) -> bool {
        self.generator.dialect.has_feature(feature)
    }

    fn is_sql_server(&self) -> bool {
        matches!(self.server, DialectId::SqlServer | DialectId::SqlServerNative)
    }
}

impl Dialect for JdbcDialect {
    fn get_syntax(&self) -> Syntax {
        self.server.get_dialect().syntax
    }

    fn get_capabilities(&self) -> Capabilities {
        Capabilities {
            aborts_transaction_on_error: self.get_syntax() == Syntax::Postgres,
            lacks_savepoints: matches!(self.server, DialectId::Netezza | DialectId::Redshift),
            lacks_row_source: self.server != DialectId::Oracle && !self.is_sql_server(),
            stores_empty_text_as_null: self.server.get_dialect().has_feature(Feature::EmptyStringIsNull),
            always_binds_booleans: self.has_feature(Feature::AlwaysBooleans),
            binds_dates_without_time: !self.has_feature(Feature::TimestampToDate),
            isolates_rows_with_savepoints: self.has_feature(Feature::RowSavepoints),
            handles_batch_errors: self.has_feature(Feature::BatchErrorHandling),
            has_insensitive_collations: true,
            prefers_sequences: self.has_feature(Feature::Sequences),
            generated_unknown_key: self.generator.dialect.generated_unknown_key,
            ..Capabilities::default()
        }
    }

    fn classify_error(&self, ServerError { sql_state, code, message }: ServerError) -> DbError {
        let fatal_codes: &[i32] = match self.server {
            DialectId::Oracle => &ORACLE_FATAL_CODES,
            DialectId::H2 => &H2_FATAL_CODES,
            _ if self.is_sql_server() => &SQL_SERVER_FATAL_CODES,
            _ => &[],
        };
        let is_fatal = fatal_codes.contains(&code) || FATAL_STATES.iter().any(|class| sql_state.starts_with(class));
        if is_fatal { DbError::Fatal(message) } else { DbError::Statement(message) }
    }

    fn rolls_back_transaction(&self, error: &ServerError) -> bool {
        self.is_sql_server() && SQL_SERVER_ROLLBACK_CODES.contains(&error.code)
    }

    fn list_read_only_statements(&self) -> &'static [&'static str] {
        if self.server == DialectId::Oracle { &["SET TRANSACTION READ ONLY"] } else { &[] }
    }

    fn get_generator(&self) -> Option<&SqlGenerator> {
        Some(&self.generator)
    }

    fn build_unknown_member_insert(&self, table: &str, key_column: &str, version_column: &str) -> Option<String> {
        let arguments = [("table", table), ("key", key_column), ("version", version_column)];
        self.generator.dialect.insert_unknown_member.expand(&arguments)
    }

    fn get_case_folding(&self) -> CaseFolding {
        use DialectId::*;
        match self.server {
            Db2 | Derby | Firebird | H2 | Hsqldb | Netezza | Oracle | Snowflake => CaseFolding::Upper,
            Greenplum | Postgres | Redshift | MonetDb => CaseFolding::Lower,
            _ => CaseFolding::Insensitive,
        }
    }

    /// The driver applies `Statement::max_rows` instead.
    fn build_limited_query(&self, _: &str, _: u64) -> Option<String> {
        None
    }

    /// Oracle rejects `AS` before a table alias.
    fn build_table_alias(&self, table: &str, alias: &str) -> String {
        format!("{table} {alias}")
    }

    fn build_add_column_statement(&self, table: &str, _: &str, field: &Field, _: &ConnectionConfig) -> Option<String> {
        self.generator.build_add_column(table, field, KeyColumns::default())
    }

    fn is_indexable(&self, column_type: &str) -> bool {
        !["TEXT", "LOB", "(MAX)"].iter().any(|large_type| column_type.contains(large_type))
    }

    fn get_identifier_quote(&self) -> char {
        self.generator.dialect.identifier_quote
    }

    fn is_reserved(&self, word: &str) -> bool {
        self.generator.dialect.is_reserved(word)
    }

    /// Only text is ever inlined: the driver binds parameters.
    fn write_literal(&self, value: &Value, _: Binding, _: &ConnectionConfig, sql: &mut String) -> DbResult {
        let text = value
            .as_str()
            .ok_or_else(|| DbError::Fatal(format!("a {} has no literal in this dialect", value.kind())))?;
        sql.push_str(&self.server.get_dialect().format_string_literal(text));
        Ok(())
    }

    fn write_rows<'a>(
        &self,
        source: &RowSource<'_, 'a>,
        _: &ConnectionConfig,
        statement: &mut Statement<'a>,
    ) -> DbResult<usize> {
        Ok(write_bound_rows(source, self.get_syntax(), statement))
    }

    fn build_lock_statement(&self, table: &str) -> Option<String> {
        self.generator.dialect.lock_table.expand(&[("table", table)])
    }

    fn build_truncate_statement(&self, table: &str) -> String {
        self.generator
            .dialect
            .truncate_table
            .expand(&[("table", table)])
            .unwrap_or_else(|| format!("DELETE FROM {table}"))
    }

    fn build_sequence_query(&self, sequence: &str, _: usize, _: &ConnectionConfig) -> DbResult<Option<String>> {
        let dialects = [self.generator.dialect, self.server.get_dialect()];
        Ok(dialects.into_iter().find_map(|dialect| dialect.next_sequence_value.expand(&[("sequence", sequence)])))
    }

    /// Batches execute in order, so only what could change a later row's lookup matters: a view, a trigger or a
    /// self-referencing foreign key.
    fn build_table_properties_query(&self, schema: Option<&str>, name: &str) -> Option<String> {
        if self.is_sql_server() {
            let schema = schema.map(|schema| format!("QUOTENAME({schema}) + '.' + ")).unwrap_or_default();
            let id = format!("OBJECT_ID({schema}QUOTENAME({name}))");
            return Some(format!(
                "SELECT 'irregular', '' WHERE NOT EXISTS (SELECT 1 FROM sys.tables WHERE object_id = {id}) \
                 OR EXISTS (SELECT 1 FROM sys.triggers WHERE parent_id = {id}) \
                 OR EXISTS (SELECT 1 FROM sys.foreign_keys WHERE parent_object_id = {id} AND referenced_object_id = {id})"
            ));
        }
        let owner = schema.unwrap_or("SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA')");
        (self.server == DialectId::Oracle).then(|| {
            format!(
                "SELECT 'irregular', '' FROM DUAL \
                 WHERE NOT EXISTS (SELECT 1 FROM all_tables WHERE owner = {owner} AND table_name = {name}) \
                 OR EXISTS (SELECT 1 FROM all_triggers WHERE table_owner = {owner} AND table_name = {name}) \
                 OR EXISTS (SELECT 1 FROM all_constraints f JOIN all_constraints k \
                   ON k.owner = f.r_owner AND k.constraint_name = f.r_constraint_name \
                   WHERE f.owner = {owner} AND f.table_name = {name} AND k.owner = f.owner AND k.table_name = f.table_name)"
            )
        })
    }

    /// The functions and packages of H2, Oracle and Snowflake that write files, open connections or end sessions.
    fn list_unsafe_function_prefixes(&self) -> &'static str {
        "csvwrite file_write link_schema abort_session cancel_session utl_file utl_http utl_mail utl_smtp utl_tcp \
         httpuritype dbms_java dbms_job dbms_lock dbms_pipe dbms_scheduler dbms_sql dbms_xmlgen dbms_xmlquery system$"
    }

    fn format_column_type(&self, field: &Field, _: &ConnectionConfig) -> String {
        self.generator.format_column_type(field, KeyColumns::default())
    }
}
