//! Reads the metadata of tables and queries from the database catalog.

use std::sync::Arc;

use samovar_shared::api::database::TableEntry;
use samovar_shared::sql::read_only::is_read_only_query;
use samovar_shared::sql::script;
use samovar_shared::value::Fields;

use crate::connection::Database;
use crate::decode::{Decoder, MAX_TYPE_INFERENCE_ROWS};
use crate::driver::{Assignment, CaseFolding, ColumnMetadata, Parameter, SqlType, Table};
use crate::error::{DbError, DbResult};

/// Identifies a table independently of the connection, host name and default schema used to access it.
#[derive(PartialEq, Eq)]
pub struct TableIdentity {
    server: String,
    schema: String,
    name: String,
}

impl Assignment {
    pub fn new(table: &Table, column: &str, parameter: Parameter, database: &Database) -> Self {
        let column = database.quote_identifier(column);
        Self { metadata: table.find_column(&column, database).cloned(), column, parameter }
    }
}

impl Table {
    /// Finds the column for `quoted_name`, an identifier returned by [`Database::quote_identifier`].
    pub fn find_column(&self, quoted_name: &str, database: &Database) -> Option<&ColumnMetadata> {
        let name = database.parse_qualified_name(quoted_name)?.pop()?;
        let columns = self.columns.as_ref().ok()?;
        // The case folding of some databases depends on their settings.
        let ignores_case = database.config.dialect.get_case_folding() != CaseFolding::Lower;
        let find_ignoring_case =
            || columns.iter().find(|column| ignores_case && column.name.eq_ignore_ascii_case(&name));
        columns.iter().find(|column| column.name == name).or_else(find_ignoring_case)
    }

    pub fn get_fields(&self, database: &Database) -> DbResult<Fields> {
        let columns = self
            .columns
            .as_ref()
            .map_err(|error| DbError::Statement(format!("cannot read the table {}: {error}", self.name)))?;
        Ok(columns.iter().map(|column| column.to_field(&database.config)).collect())
    }
}

impl Database {
    pub async fn describe_table(&self, schema: &str, name: &str) -> DbResult<Arc<Table>> {
        if name.is_empty() {
            return Err(DbError::Fatal("no table name is set".to_owned()));
        }
        let name = self.qualify_name(schema, name);
        let mut connection = self.acquire_connection().await?;
        let columns = match connection.describe(&format!("SELECT * FROM {name}").into()).await {
            Ok(columns) => Ok(columns),
            Err(error) => Err(DbError::Statement(error.into_statement_message()?)),
        };
        let mut property_rows = vec![vec!["irregular".to_owned(), String::new()]];
        if columns.is_ok()
            && let Some(query) = self.build_table_properties_query(&name)?
        {
            // A server that is only protocol-compatible may lack the catalog tables. Rows are then written one by one.
            property_rows = connection
                .query_text_rows(query)
                .await
                .or_else(|error| error.into_statement_message().map(|_| property_rows))?;
        }
        let list_property_values = |kind: &str| {
            property_rows.iter().filter(|row| row[0] == kind).map(|row| row[1].clone()).collect::<Vec<_>>()
        };
        let is_non_transactional = !list_property_values("final").is_empty();
        let appears_bulk_safe = !is_non_transactional && list_property_values("irregular").is_empty();
        let may_hide_triggers = appears_bulk_safe && !list_property_values("hidden triggers").is_empty();
        Ok(Arc::new(Table {
            name,
            columns,
            is_bulk_safe: appears_bulk_safe && !may_hide_triggers,
            is_joinable: !self.get_capabilities().lacks_row_source,
            may_hide_triggers,
            is_non_transactional,
            unique_columns: list_property_values("unique"),
            unique_indexes: list_property_values("index"),
            generated_columns: list_property_values("generated"),
            current_time_columns: list_property_values("clock"),
        }))
    }

    fn build_table_properties_query(&self, qualified_name: &str) -> DbResult<Option<String>> {
        let quote = |part: &str| self.config.quote_literal(part);
        Ok(match self.parse_qualified_name(qualified_name).as_deref() {
            Some([name]) => self.config.dialect.build_table_properties_query(None, &quote(name)?),
            Some([schema, name]) => {
                self.config.dialect.build_table_properties_query(Some(&quote(schema)?), &quote(name)?)
            }
            _ => None,
        })
    }

    pub async fn identify_table(&self, schema: &str, table: &str) -> DbResult<TableIdentity> {
        let dialect = &self.config.dialect;
        let rows = match dialect.get_location_query() {
            Some(query) => self.acquire_connection().await?.query_text_rows(query).await,
            None => Ok(Vec::new()),
        };
        let location = rows.or_else(|error| error.into_statement_message().map(|_| Vec::new()))?.concat();
        let [server, default_schema] =
            location.try_into().unwrap_or_else(|_| [self.config.format_endpoint(), String::new()]);
        let qualified_name = self.qualify_name(schema, table);
        let mut parts = self.parse_qualified_name(&qualified_name).unwrap_or_else(|| vec![qualified_name]);
        let name = parts.pop().unwrap_or_default();
        let name = if dialect.get_case_folding() == CaseFolding::Insensitive { name.to_lowercase() } else { name };
        Ok(TableIdentity { server, schema: parts.pop().unwrap_or(default_schema), name })
    }

    /// Whether the table can be read, which is how Kettle tests for existence.
    pub async fn table_exists(&self, schema: &str, table: &str) -> DbResult<bool> {
        self.can_select("*", schema, table).await
    }

    pub async fn column_exists(&self, schema: &str, table: &str, column: &str) -> DbResult<bool> {
        // The table alias prevents SQLite from parsing a quoted column name as a string literal.
        self.can_select(&format!("samovar_table.{}", self.quote_identifier(column)), schema, table).await
    }

    async fn can_select(&self, columns: &str, schema: &str, table: &str) -> DbResult<bool> {
        let table = self.config.dialect.build_table_alias(&self.qualify_name(schema, table), "samovar_table");
        let query = format!("SELECT {columns} FROM {table} WHERE 1 = 0");
        self.acquire_connection()
            .await?
            .execute(query)
            .await
            .map(|_| true)
            .or_else(|error| error.into_statement_message().map(|_| false))
    }

    /// Returns the INSERT of a dimension's unknown member. The names are quoted.
    pub fn build_unknown_member_insert(&self, table: &str, key: &str, version: &str, generates_keys: bool) -> String {
        let insert = self.config.dialect.build_unknown_member_insert(table, key, version).filter(|_| generates_keys);
        insert.unwrap_or_else(|| format!("INSERT INTO {table} ({key}, {version}) VALUES (0, 1)"))
    }

    /// Starts a transaction that blocks other writers of `table`, a qualified name.
    pub async fn lock_table(&self, table: &str) -> DbResult {
        let mut connection = self.acquire_connection().await?;
        connection.begin().await?;
        if let Some(lock) = self.config.dialect.build_lock_statement(table) {
            connection.execute(lock).await?;
        }
        Ok(())
    }

    /// Uses DELETE inside a run-wide transaction, since MySQL's TRUNCATE would commit.
    pub async fn truncate_table(&self, schema: &str, table: &str) -> DbResult {
        self.config.io.require_writes("empty a table")?;
        let table = self.qualify_name(schema, table);
        let mut connection = self.acquire_connection().await?;
        let sql = if connection.is_run_transaction() {
            format!("DELETE FROM {table}")
        } else {
            self.config.dialect.build_truncate_statement(&table)
        };
        connection.execute(sql).await.map(drop)
    }

    /// Lists all tables and views.
    pub async fn list_tables(&self) -> DbResult<Vec<TableEntry>> {
        // A name keeps its letter case only in quotes.
        let to_sql_identifier = |name: &str| match self.quote_identifier(name) {
            quoted_name if self.parse_qualified_name(&quoted_name).is_some_and(|parts| parts == [name]) => quoted_name,
            _ => self.quote_identifier_verbatim(name),
        };
        let build_entry = |row: Vec<String>| {
            let schema = row[0].clone();
            let name = row[1].clone();
            let is_in_default_schema = row[2] == "1";
            let in_sql = if is_in_default_schema {
                to_sql_identifier(&name)
            } else {
                format!("{}.{}", to_sql_identifier(&schema), to_sql_identifier(&name))
            };
            let to_setting_value = |name: &str| {
                if to_sql_identifier(name) == self.quote_identifier(name) {
                    name.to_owned()
                } else {
                    to_sql_identifier(name)
                }
            };
            let in_settings =
                (if is_in_default_schema { String::new() } else { to_setting_value(&schema) }, to_setting_value(&name));
            TableEntry { schema, name, is_in_default_schema, quoted_name: in_sql, schema_and_table: in_settings }
        };
        let rows = self.acquire_connection().await?.list_tables().await?;
        Ok(rows.into_iter().map(build_entry).collect())
    }

    /// Returns the output fields of the query `sql`. Its `?` placeholders are replaced with NULL.
    pub async fn describe_query_fields(&self, sql: &str) -> DbResult<Arc<Fields>> {
        Ok(Decoder::new(&self.config, self.describe_query_columns(sql).await?).finish()?.fields().clone())
    }

    pub async fn describe_query_columns(&self, sql: &str) -> DbResult<Vec<ColumnMetadata>> {
        let fragments =
            script::split_at_placeholders(script::trim_statement_end(sql, self.get_syntax()), self.get_syntax());
        let mut sql = fragments.join(" NULL ");
        let mut connection = self.acquire_connection().await?;
        let mut description = connection.describe(&sql.as_str().into()).await;
        if description.is_err() && fragments.len() > 1 {
            // On PostgreSQL, `?` may be part of an operator.
            sql = fragments.join("?");
            description = connection.describe(&sql.as_str().into()).await.or(description);
        }
        let columns = description?;
        let needs_rows = columns.is_empty() || columns.iter().any(|column| column.sql_type == SqlType::Untyped);
        let mut decoder = Decoder::new(&self.config, columns);
        if needs_rows {
            let mut results = connection.send(self.add_row_limit(&sql, MAX_TYPE_INFERENCE_ROWS as u64)).await?;
            while let Some(row) = results.next_row().await? {
                if !decoder.has_fields() {
                    decoder.push(row)?;
                }
            }
        }
        Ok(decoder.into_column_metadata())
    }

    /// Adds a limiting clause to `sql` if it is a simple query, and the dialect has one. A `row_limit` of 0 means no
    /// limit.
    pub fn add_row_limit(&self, sql: &str, row_limit: u64) -> String {
        const TRAILING_CLAUSES: [&str; 8] = ["LIMIT", "FETCH", "OFFSET", "FOR", "LOCK", "INTO", "PROCEDURE", "VALUES"];
        let syntax = self.get_syntax();
        let sql = script::trim_statement_end(sql, self.get_syntax());
        let is_simple = script::starts_with_keyword(sql, syntax, &["SELECT"]) && is_read_only_query(sql, syntax);
        let can_limit = row_limit > 0 && is_simple && !script::has_keyword(sql, syntax, &TRAILING_CLAUSES);
        let limited_query = can_limit.then(|| self.config.dialect.build_limited_query(sql, row_limit));
        limited_query.flatten().unwrap_or_else(|| sql.to_owned())
    }
}
