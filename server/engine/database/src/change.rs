//! An INSERT, UPDATE or DELETE on one table, with its single-row and bulk forms.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use futures_util::future::join;
use samovar_core::batch::Batch;

use crate::connection::{ConnectionGuard, Database};
use crate::driver::{
    Assignment, ColumnMetadata, ConnectionConfig, MAX_STATEMENT_BYTES, RowSource, Statement, StatementKind, Table,
};
use crate::error::DbResult;
use crate::keys::KeyConditions;

/// Small enough that the server processes one chunk of a bulk load while the next is being encoded.
const LOAD_CHUNK_BYTES: usize = 32 << 10;

/// Declared in the order in which bulk writes are applied. That order fails whenever row order would.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ChangeKind {
    Insert,
    Update,
    Delete,
}

pub struct Change {
    pub kind: ChangeKind,
    pub assignments: Vec<Assignment>,
    keys: KeyConditions,
    /// The leading keywords of an INSERT statement.
    verb: &'static str,
    /// The column of the generated key to return, or `*` for the first column.
    generated_key_column: Option<String>,
    /// That column as the catalog spells it, if it was named.
    generated_key_name: Option<String>,
    /// The single-row statement, for rows with no null comparison.
    row_sql: OnceLock<String>,
}

impl Change {
    pub fn insert(table: &Arc<Table>, assignments: Vec<Assignment>) -> Self {
        Self {
            kind: ChangeKind::Insert,
            assignments,
            keys: KeyConditions::new(table),
            verb: "INSERT",
            generated_key_column: None,
            generated_key_name: None,
            row_sql: OnceLock::new(),
        }
    }

    pub fn update(keys: &KeyConditions, assignments: Vec<Assignment>) -> Self {
        Self { kind: ChangeKind::Update, keys: keys.clone(), ..Self::insert(&keys.table, assignments) }
    }

    pub fn delete(keys: &KeyConditions) -> Self {
        Self { kind: ChangeKind::Delete, ..Self::update(keys, Vec::new()) }
    }

    pub fn with_verb(self, verb: &'static str) -> Self {
        Self { verb, ..self }
    }

    pub fn with_generated_key(self, generated_key_column: Option<String>, database: &Database) -> Self {
        let metadata = generated_key_column.as_ref().and_then(|column| self.get_table().find_column(column, database));
        let generated_key_name = metadata.map(|metadata| metadata.name.clone());
        Self { generated_key_column, generated_key_name, ..self }
    }

    pub(super) fn get_table(&self) -> &Table {
        &self.keys.table
    }

    pub(super) fn returns_key(&self) -> bool {
        self.generated_key_column.is_some()
    }

    /// Whether an unassigned column defaults to the current time, which all rows of one statement would share.
    pub(super) fn stores_current_time(&self) -> bool {
        let is_set = |name: &String| {
            self.assignments.iter().flat_map(|assignment| &assignment.metadata).any(|metadata| metadata.name == *name)
        };
        self.kind == ChangeKind::Insert && !self.get_table().current_time_columns.iter().all(is_set)
    }

    /// Whether the single-row statements of any rows may be sent as a batch, which executes them in order.
    pub(super) fn allows_batches(&self) -> bool {
        !self.returns_key() && !self.get_table().is_non_transactional
    }

    /// Whether rows with different keys may be written by one statement.
    pub(super) fn allows_bulk(&self, config: &ConnectionConfig) -> bool {
        // Whether a unique value can move from one row to another depends on their order.
        let is_settable = |assignment: &Assignment| {
            let is_same_key_value = self.keys.iter_assignments().any(|key| {
                key.has_same_column(assignment) && key.parameter.column_index == assignment.parameter.column_index
            });
            let is_exact = |metadata: &ColumnMetadata| {
                config.dialect.is_join_lossless(assignment.parameter.binding, metadata)
                    && (is_same_key_value || !self.get_table().unique_columns.contains(&metadata.name))
            };
            assignment.metadata.as_ref().is_some_and(is_exact)
        };
        // A trigger sees the rows of one INSERT in order, but could change what an update or a lookup matches.
        (self.get_table().is_bulk_safe || self.get_table().may_hide_triggers && self.kind == ChangeKind::Insert)
            && match self.kind {
                ChangeKind::Insert => !self.returns_key() && !self.assignments.is_empty(),
                _ => {
                    self.keys.can_join() && self.keys.has_only_equalities() && self.assignments.iter().all(is_settable)
                }
            }
    }

    pub(super) fn build_statement<'a>(
        &'a self,
        batch: &'a Batch,
        row: u32,
        config: &ConnectionConfig,
    ) -> Statement<'a> {
        let sql: Cow<str> = match self.keys.can_join_row(batch, row) {
            true => self.row_sql.get_or_init(|| self.build_row_sql(batch, row, config)).into(),
            false => self.build_row_sql(batch, row, config).into(),
        };
        let kind = match &self.generated_key_column {
            None => StatementKind::Update,
            Some(column) if !config.dialect.build_returning_clause(column).is_empty() => StatementKind::Query,
            Some(_) => StatementKind::InsertWithKey(self.generated_key_name.as_deref().map(Cow::Borrowed)),
        };
        let values = self.assignments.iter().map(|assignment| assignment.parameter.bind_value(batch, row));
        Statement::new(sql, values.chain(self.keys.iter_values(batch, row)).collect()).with_kind(kind)
    }

    fn build_row_sql(&self, batch: &Batch, row: u32, config: &ConnectionConfig) -> String {
        let table = &self.get_table().name;
        let mut sql = match self.kind {
            ChangeKind::Insert => {
                let placeholders = vec!["?"; self.assignments.len()].join(", ");
                let returning =
                    self.generated_key_column.as_ref().map(|key| config.dialect.build_returning_clause(key));
                format!("{}({placeholders}){}", self.build_insert_prefix(), returning.unwrap_or_default())
            }
            ChangeKind::Update => {
                let set_clauses = self.assignments.iter().map(|assignment| format!("{} = ?", assignment.column));
                format!("UPDATE {table} SET {}", set_clauses.collect::<Vec<_>>().join(", "))
            }
            ChangeKind::Delete => format!("DELETE FROM {table}"),
        };
        self.keys.write_where(batch, row, &mut sql);
        sql
    }

    fn build_insert_prefix(&self) -> String {
        let columns: Vec<_> = self.assignments.iter().map(|assignment| assignment.column.as_str()).collect();
        format!("{} INTO {} ({}) VALUES ", self.verb, self.get_table().name, columns.join(", "))
    }

    /// Appends an INSERT for as many of `rows` as fit in `MAX_STATEMENT_BYTES`, and returns that row count.
    fn write_insert(
        &self,
        batch: &Batch,
        rows: &[u32],
        config: &ConnectionConfig,
        sql: &mut String,
    ) -> DbResult<usize> {
        sql.push_str(&self.build_insert_prefix());
        let mut row_count = 0;
        while row_count < rows.len() && (row_count == 0 || sql.len() < MAX_STATEMENT_BYTES) {
            sql.push_str(if row_count == 0 { "(" } else { ",(" });
            for (index, assignment) in self.assignments.iter().enumerate() {
                sql.extend((index > 0).then_some(','));
                assignment.parameter.write_literal(batch, rows[row_count], config, sql)?;
            }
            sql.push(')');
            row_count += 1;
        }
        Ok(row_count)
    }

    /// Returns a statement for a prefix of `rows`, and the length of that prefix.
    fn build_bulk_statement(
        &self,
        batch: &Batch,
        rows: &[u32],
        config: &ConnectionConfig,
    ) -> DbResult<(String, usize)> {
        let mut sql = String::new();
        let table = self.get_table();
        if rows.is_empty() {
            return Ok((sql, 0));
        }
        if self.kind == ChangeKind::Insert {
            let row_count = self.write_insert(batch, rows, config, &mut sql)?;
            return Ok((sql, row_count));
        }
        let columns: Vec<_> = self.keys.iter_assignments().chain(&self.assignments).collect();
        let key_count = self.keys.iter_assignments().count();
        let mut row_source = Statement::default();
        let row_count = config.dialect.write_rows(
            &RowSource { table, columns: &columns, key_count, batch, rows },
            config,
            &mut row_source,
        )?;
        let sql = row_source.sql;
        let condition = self.keys.build_join_condition()
            + &self.keys.build_dense_range_condition(batch, &rows[..row_count]).unwrap_or_default();
        if self.kind == ChangeKind::Delete {
            return Ok((config.dialect.build_join_delete(&table.name, &sql, &condition), row_count));
        }
        let set_clauses: Vec<_> = self
            .assignments
            .iter()
            .zip(key_count..)
            .map(|(assignment, index)| format!("{} = samovar_{index}", assignment.column))
            .collect();
        Ok((config.dialect.build_join_update(&table.name, &sql, &set_clauses.join(", "), &condition), row_count))
    }

    /// Returns the number of affected table rows.
    pub(super) async fn apply_in_bulk(
        &self,
        batch: &Batch,
        mut rows: &[u32],
        connection: &mut ConnectionGuard<'_>,
    ) -> DbResult<u64> {
        let config = &*connection.database.config;
        let load = (self.kind == ChangeKind::Insert)
            .then(|| config.dialect.build_bulk_load(self.get_table(), &self.assignments, config));
        if let Some(load) = load.flatten() {
            let mut remaining_rows = rows.iter();
            let mut header = load.header;
            let mut fill_chunk = |chunk: &mut Vec<u8>| {
                chunk.extend_from_slice(std::mem::take(&mut header));
                while chunk.len() < LOAD_CHUNK_BYTES {
                    let Some(row) = remaining_rows.next() else {
                        chunk.extend_from_slice(load.footer);
                        return Ok(false);
                    };
                    (load.write_row)(batch, *row, chunk)?;
                }
                Ok(true)
            };
            return connection.run_bulk_load(&load.statement, &mut fill_chunk).await.map(|()| rows.len() as u64);
        }
        let (mut sql, mut row_count) = self.build_bulk_statement(batch, rows, config)?;
        let mut affected_row_count = 0;
        while row_count > 0 {
            rows = &rows[row_count..];
            // The next statement is built while the server executes this one.
            let (result, next_statement) =
                join(connection.execute_generated(sql), async { self.build_bulk_statement(batch, rows, config) }).await;
            affected_row_count += result?;
            (sql, row_count) = next_statement?;
        }
        Ok(affected_row_count)
    }
}
