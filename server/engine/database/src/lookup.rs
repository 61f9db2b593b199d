//! Finds the first match for each row of a batch, with the same results as one query per row.

use samovar_core::batch::Batch;
use samovar_shared::value::Fields;

use crate::connection::{ConnectionGuard, Database, Pipeline};
use crate::decode::Decoder;
use crate::driver::{ColumnMetadata, ConnectionConfig, Row, RowSource, SqlType, Statement};
use crate::error::{DbError, DbResult};
use crate::keys::KeyConditions;

/// Fewer rows are looked up with one query each, pipelined in one round trip.
const MIN_JOINED_ROWS: usize = 8;
/// A second match shows that the first is not the only one.
const MAX_MATCHES: usize = 2;

pub struct Lookup {
    pub keys: KeyConditions,
    /// The select list, quoted for use in SQL.
    columns: String,
    /// An error holds the message with which every query would fail.
    pub column_metadata: Result<Vec<ColumnMetadata>, String>,
    order_by: String,
    can_join: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum LookupMatch {
    Missing,
    /// An index into [`LookupResult::rows`].
    Single(u32),
    FirstOfSeveral(u32),
    Failed(Box<str>),
}

impl LookupMatch {
    /// Returns the index of the first match, or the database's error message.
    pub fn get_row_index(&self) -> Result<Option<usize>, &str> {
        match self {
            Self::Missing => Ok(None),
            Self::Single(row) | Self::FirstOfSeveral(row) => Ok(Some(*row as usize)),
            Self::Failed(message) => Err(message),
        }
    }
}

pub struct LookupResult {
    pub rows: Batch,
    /// One for each requested row.
    pub matches: Vec<LookupMatch>,
}

impl Lookup {
    pub async fn new<'a>(
        keys: KeyConditions,
        columns: impl IntoIterator<Item = &'a str>,
        database: &Database,
    ) -> DbResult<Self> {
        let columns: Vec<_> = columns.into_iter().map(|column| database.quote_identifier(column)).collect();
        let columns = if columns.is_empty() { "1".to_owned() } else { columns.join(", ") };
        let mut column_metadata = match database
            .acquire_connection()
            .await?
            .describe(&format!("SELECT {columns} FROM {}", keys.table.name).into())
            .await
        {
            Ok(column_metadata) => Ok(column_metadata),
            Err(error) => Err(error.into_statement_message()?),
        };
        for untyped_column in
            column_metadata.iter_mut().flatten().filter(|metadata| metadata.sql_type == SqlType::Untyped)
        {
            untyped_column.sql_type = SqlType::Other;
        }
        Ok(Self {
            can_join: keys.can_join() && keys.has_only_equalities(),
            keys,
            columns,
            column_metadata,
            order_by: String::new(),
        })
    }

    pub fn with_order_by(self, order: &str) -> Self {
        Self { order_by: if order.trim().is_empty() { String::new() } else { format!(" ORDER BY {order}\n") }, ..self }
    }

    /// Declares that the range conditions match few rows, so a join does not fetch many that are discarded.
    pub fn with_narrow_ranges(self) -> Self {
        Self { can_join: self.keys.can_join(), ..self }
    }

    pub fn get_fields(&self, database: &Database) -> DbResult<Fields> {
        let column_metadata = self.column_metadata.clone().map_err(DbError::Statement)?;
        Ok(column_metadata.iter().map(|metadata| metadata.to_field(&database.config)).collect())
    }

    /// Reads the lookup columns of up to `limit` table rows. A `limit` of 0 means all rows.
    pub async fn read_table(&self, limit: u64, database: &Database) -> DbResult<Batch> {
        let sql = database
            .add_row_limit(&format!("SELECT {} FROM {}{}", self.columns, self.keys.table.name, self.order_by), limit);
        database.validate_read_only_query(&sql.as_str().into())?;
        let mut decoder = Decoder::new(&database.config, self.column_metadata.clone().map_err(DbError::Statement)?);
        let mut connection = database.acquire_connection().await?;
        let mut results = connection.send(Statement::from(sql).with_max_rows(limit as usize)).await?;
        while let Some(row) = results.next_row().await? {
            decoder.push(row)?;
        }
        decoder.finish()
    }

    fn build_query<'a>(&self, batch: &'a Batch, row: u32, config: &ConnectionConfig) -> Statement<'a> {
        let mut sql = format!("SELECT {} FROM {}", self.columns, self.keys.table.name);
        self.keys.write_where(batch, row, &mut sql);
        sql.push_str(&self.order_by);
        let sql = config.dialect.build_limited_query(&sql, MAX_MATCHES as u64).unwrap_or(sql);
        Statement::new(sql, self.keys.iter_values(batch, row).collect()).with_max_rows(MAX_MATCHES)
    }

    pub async fn find(&self, batch: &Batch, rows: &[u32], database: &Database) -> DbResult<LookupResult> {
        let column_metadata = match &self.column_metadata {
            Ok(column_metadata) => column_metadata.clone(),
            Err(cause) => {
                return Ok(LookupResult {
                    rows: Batch::without_fields(0),
                    matches: vec![LookupMatch::Failed(cause.as_str().into()); rows.len()],
                });
            }
        };
        let mut batch_lookup = BatchLookup {
            lookup: self,
            batch,
            rows,
            matches: vec![None; rows.len()],
            decoder: Decoder::new(&database.config, column_metadata),
        };
        let mut connection = database.acquire_connection().await?;
        if self.can_join && rows.len() >= MIN_JOINED_ROWS {
            batch_lookup.match_by_join(&mut connection).await?;
        }
        batch_lookup.match_individually(&mut connection).await?;
        Ok(LookupResult {
            rows: batch_lookup.decoder.finish()?,
            matches: batch_lookup.matches.into_iter().flatten().collect(),
        })
    }
}

struct BatchLookup<'a> {
    lookup: &'a Lookup,
    batch: &'a Batch,
    rows: &'a [u32],
    /// None for a row that still needs an individual query.
    matches: Vec<Option<LookupMatch>>,
    decoder: Decoder,
}

impl BatchLookup<'_> {
    /// Resolves the rows that have at most one match. Only an individual query determines the first of several.
    async fn match_by_join(&mut self, connection: &mut ConnectionGuard<'_>) -> DbResult {
        let indexes = (0..self.rows.len()).filter(|index| self.lookup.keys.can_join_row(self.batch, self.rows[*index]));
        let (indexes, rows): (Vec<_>, Vec<_>) = indexes.map(|index| (index, self.rows[index])).unzip();
        self.decoder.skip_cells(1);
        let mut completed_count = 0;
        while completed_count < rows.len() {
            let matches = match self.join_chunk(&rows[completed_count..], connection).await {
                Ok(matches) => matches,
                Err(error) => return connection.database.log_retry(error),
            };
            for lookup_match in matches {
                self.matches[indexes[completed_count]] =
                    Some(lookup_match).filter(|lookup_match| !matches!(lookup_match, LookupMatch::FirstOfSeveral(_)));
                completed_count += 1;
            }
        }
        Ok(())
    }

    async fn join_chunk(&mut self, rows: &[u32], connection: &mut ConnectionGuard<'_>) -> DbResult<Vec<LookupMatch>> {
        let keys = &self.lookup.keys;
        let config = &connection.database.config;
        let columns: Vec<_> = keys.iter_assignments().collect();
        let source =
            RowSource { table: &keys.table, columns: &columns, key_count: columns.len(), batch: self.batch, rows };
        let mut row_source = Statement::default();
        let mut matches = vec![LookupMatch::Missing; config.dialect.write_rows(&source, config, &mut row_source)?];
        let Statement { sql: rows_sql, parameters, .. } = row_source;
        let select_list = &self.lookup.columns;
        let table = &keys.table.name;
        let condition = keys.build_join_condition();
        // Its literals would make the server parse a prepared query again for every chunk.
        let range_condition =
            keys.build_dense_range_condition(self.batch, &rows[..matches.len()]).filter(|_| parameters.is_empty());
        let probe_query = (range_condition.is_none() && keys.has_unique_index())
            .then(|| config.dialect.build_index_probe_query(&rows_sql, select_list, table, &condition));
        let sql = probe_query.flatten().unwrap_or_else(|| {
            format!(
                "SELECT samovar_n, {select_list} FROM {rows_sql} JOIN {table} ON {condition}{}",
                range_condition.unwrap_or_default()
            )
        });
        let mut results = connection.send(Statement::new(sql, parameters)).await?;
        while let Some(row) = results.next_row().await? {
            let lookup_match = row.get_cell(0).to_integer().and_then(|number| matches.get_mut(number as usize - 1));
            add_match(
                lookup_match.ok_or_else(|| {
                    DbError::Fatal("the lookup query returned an invalid row number in samovar_n".to_owned())
                })?,
                row,
                &mut self.decoder,
            )?;
        }
        Ok(matches)
    }

    async fn match_individually(&mut self, connection: &mut ConnectionGuard<'_>) -> DbResult {
        let pending_indexes: Vec<_> = (0..self.rows.len()).filter(|index| self.matches[*index].is_none()).collect();
        let config = &connection.database.config;
        let mut pending_indexes = pending_indexes.as_slice();
        self.decoder.skip_cells(0);
        while !pending_indexes.is_empty() {
            let build_query =
                |index| Ok(self.lookup.build_query(self.batch, self.rows[pending_indexes[index]], config));
            let pipeline = Pipeline::from_fn(pending_indexes.len(), build_query)?;
            for result in connection.execute_pipeline(pipeline, MAX_MATCHES).await {
                let mut lookup_match = LookupMatch::Missing;
                match result {
                    Ok(result) => result
                        .rows
                        .into_iter()
                        .try_for_each(|row| add_match(&mut lookup_match, row, &mut self.decoder))?,
                    Err(error) => lookup_match = LookupMatch::Failed(error.into_statement_message()?.into()),
                }
                let Some(index) = pending_indexes.split_off_first() else { break };
                self.matches[*index] = Some(lookup_match);
            }
        }
        Ok(())
    }
}

fn add_match(lookup_match: &mut LookupMatch, row: Box<dyn Row>, decoder: &mut Decoder) -> DbResult {
    match *lookup_match {
        LookupMatch::Missing => {
            *lookup_match = match decoder.push(row) {
                Ok(()) => LookupMatch::Single(decoder.count_rows() as u32 - 1),
                Err(error) => LookupMatch::Failed(error.into_statement_message()?.into()),
            };
        }
        LookupMatch::Single(first) => *lookup_match = LookupMatch::FirstOfSeveral(first),
        _ => {}
    }
    Ok(())
}
