//! Reads the repository's tables as text, so that their column types, which differ by database, have no effect.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use samovar_database::Database;

/// Rows by the id in one of their columns.
pub type RowGroups = BTreeMap<i64, Vec<Row>>;
/// Rows by their own id.
pub type RowIndex = BTreeMap<i64, Row>;

pub struct Row {
    column_names: Arc<[String]>,
    cells: Vec<String>,
}

impl Row {
    /// Empty for null, and for a column that an older repository lacks.
    pub fn get_text(&self, column: &str) -> &str {
        let index = self.column_names.iter().position(|name| name.eq_ignore_ascii_case(column));
        index.and_then(|index| self.cells.get(index)).map_or("", String::as_str)
    }

    /// Returns a number without the zeros that a decimal column appends.
    pub fn get_number_text(&self, column: &str) -> &str {
        let text = self.get_text(column).trim();
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }
    }

    /// 0 for null.
    pub fn get_integer(&self, column: &str) -> i64 {
        self.get_number_text(column).parse().unwrap_or(0)
    }

    /// Returns the primary key, which is the first column of every table that has one.
    pub fn get_id(&self) -> i64 {
        self.column_names.first().map_or(0, |column| self.get_integer(column))
    }

    pub fn get_flag(&self, column: &str) -> bool {
        self.get_text(column).starts_with(['Y', 'y', 'T', 't', '1', '\u{1}'])
    }
}

pub struct TableReader<'a> {
    database: &'a Database,
    /// A MySQL dump from Windows has lowercase table names, and other systems match them by case.
    has_lowercase_names: bool,
}

impl<'a> TableReader<'a> {
    pub async fn open(database: &'a Database) -> Result<Self> {
        let mut reader = Self { database, has_lowercase_names: false };
        if let Err(error) = reader.read_rows("R_VERSION", "").await {
            reader.has_lowercase_names = true;
            let endpoint = database.config.format_endpoint();
            let retry = reader.read_rows("R_VERSION", "").await;
            retry.map_err(|_| error).with_context(|| format!("{endpoint} has no readable Kettle repository"))?;
        }
        Ok(reader)
    }

    pub fn quote_column(&self, column: &str) -> String {
        self.database.quote_identifier(column)
    }

    /// Returns the rows that satisfy the SQL `condition`, or all if it is empty, in the order of their ids.
    pub async fn read_rows(&self, table: &str, condition: &str) -> Result<Vec<Row>> {
        let name = if self.has_lowercase_names { table.to_lowercase() } else { table.to_owned() };
        let filter = if condition.is_empty() { String::new() } else { format!(" WHERE {condition}") };
        let sql = format!("SELECT * FROM {}{filter}", self.database.qualify_name("", &name));
        let query = async {
            let fields = self.database.describe_query_fields(&sql).await?;
            anyhow::Ok((fields, self.database.acquire_connection().await?.query_text_rows(sql.clone()).await?))
        };
        let (fields, rows) = query.await.with_context(|| format!("cannot read the table {table}"))?;
        let column_names: Arc<[String]> = fields.iter().map(|field| field.name.clone()).collect();
        let mut rows: Vec<_> =
            rows.into_iter().map(|cells| Row { column_names: column_names.clone(), cells }).collect();
        rows.sort_by_cached_key(Row::get_id);
        Ok(rows)
    }

    pub async fn read_index(&self, table: &str) -> Result<RowIndex> {
        Ok(self.read_rows(table, "").await?.into_iter().map(|row| (row.get_id(), row)).collect())
    }

    pub async fn read_groups(&self, table: &str, column: &str) -> Result<RowGroups> {
        Ok(group_rows(self.read_rows(table, "").await?, column))
    }
}

pub fn group_rows(rows: Vec<Row>, column: &str) -> RowGroups {
    let mut groups = RowGroups::new();
    for row in rows {
        groups.entry(row.get_integer(column)).or_default().push(row);
    }
    groups
}

pub fn get_group(groups: &RowGroups, id: i64) -> &[Row] {
    groups.get(&id).map_or(&[], Vec::as_slice)
}

/// Returns `column` of the row `id`, or an empty string if there is no such row.
pub fn look_up_text<'a>(index: &'a RowIndex, id: i64, column: &str) -> &'a str {
    index.get(&id).map_or("", |row| row.get_text(column))
}
