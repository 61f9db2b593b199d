//! The key conditions that match table rows, and the detection of batch rows whose writes are independent.

use std::sync::Arc;

use arrow_array::Array;
use hashbrown::HashSet;
use samovar_core::batch::{Batch, Values};
use samovar_shared::settings::Choice;
use samovar_shared::steps::output::keyed::KeyComparator;
use samovar_shared::value::{Decimal, MILLIS_PER_DAY, SortOptions, Value, write_sort_key};

use crate::connection::Database;
use crate::driver::{
    Assignment, Binding, BoundValue, ColumnMetadata, Parameter, RowSource, SqlType, Statement, Table, get_instant,
};
use crate::error::DbResult;

/// Scanning this many adjacent rows costs about as much as one index lookup.
const MAX_DENSE_KEY_SPACING: u64 = 16;

#[derive(Clone)]
pub struct KeyConditions {
    pub table: Arc<Table>,
    conditions: Vec<Condition>,
}

#[derive(Clone)]
struct Condition {
    /// Quoted for use in SQL.
    column: String,
    operator: KeyComparator,
    /// One for each operand of `operator`.
    assignments: Vec<Assignment>,
    /// A null in the column also matches.
    matches_null: bool,
}

impl Condition {
    fn is_equality(&self) -> bool {
        matches!(self.operator, KeyComparator::Equal | KeyComparator::EqualOrNull)
    }

    /// Appends the condition to `sql`, with the text from `format_operand` for each operand.
    fn write_sql(&self, sql: &mut String, mut format_operand: impl FnMut() -> String) {
        let operator = if self.is_equality() { "=" } else { self.operator.code() };
        sql.extend(["(", &self.column, " ", operator, " "]);
        for index in 0..self.assignments.len() {
            sql.extend([if index == 0 { "" } else { " AND " }, &format_operand()]);
        }
        sql.extend(if self.matches_null { [" OR ", &self.column, " IS NULL)"] } else { [")", "", ""] });
    }
}

impl KeyConditions {
    pub fn new(table: &Arc<Table>) -> Self {
        Self { table: table.clone(), conditions: Vec::new() }
    }

    pub fn add_condition(
        &mut self,
        column: &str,
        operator: KeyComparator,
        parameters: impl IntoIterator<Item = Parameter>,
        database: &Database,
    ) {
        let assignments =
            parameters.into_iter().map(|parameter| Assignment::new(&self.table, column, parameter, database)).collect();
        self.conditions.push(Condition {
            column: database.quote_identifier(column),
            operator,
            assignments,
            matches_null: false,
        });
    }

    /// Makes the last condition also match a null in its column.
    pub fn allow_null_in_last(&mut self) {
        self.conditions.iter_mut().rev().take(1).for_each(|condition| condition.matches_null = true);
    }

    pub(super) fn iter_assignments(&self) -> impl Iterator<Item = &Assignment> {
        self.conditions.iter().flat_map(|condition| &condition.assignments)
    }

    fn iter_equalities(&self) -> impl Iterator<Item = &Assignment> {
        self.conditions.iter().filter(|condition| condition.is_equality()).flat_map(|condition| &condition.assignments)
    }

    pub fn has_only_equalities(&self) -> bool {
        self.iter_assignments().count() == self.iter_equalities().count()
    }

    /// Appends the WHERE clause for `row`, with a placeholder for each value of [`Self::iter_values`].
    pub(super) fn write_where(&self, batch: &Batch, row: u32, sql: &mut String) {
        for (index, condition) in self.conditions.iter().enumerate() {
            sql.push_str(if index == 0 { " WHERE " } else { " AND " });
            if Self::is_null_comparison(condition, batch, row) {
                sql.extend([&condition.column, " IS NULL"]);
            } else {
                condition.write_sql(sql, || "?".to_owned());
            }
        }
    }

    pub(super) fn iter_values<'a>(&self, batch: &'a Batch, row: u32) -> impl Iterator<Item = BoundValue<'a>> {
        let conditions =
            self.conditions.iter().filter(move |condition| !Self::is_null_comparison(condition, batch, row));
        conditions.flat_map(|condition| &condition.assignments).map(move |key| key.parameter.bind_value(batch, row))
    }

    fn is_null_comparison(condition: &Condition, batch: &Batch, row: u32) -> bool {
        condition.operator == KeyComparator::EqualOrNull
            && condition.assignments[0].parameter.get_value(batch, row).is_null()
    }

    /// Whether a join compares as the WHERE clause does, and can use an index or a hash.
    pub(super) fn can_join(&self) -> bool {
        self.table.is_joinable
            && self.iter_equalities().next().is_some()
            && self.iter_assignments().all(is_native_comparison)
    }

    /// A join cannot match null with null.
    pub(super) fn can_join_row(&self, batch: &Batch, row: u32) -> bool {
        !self.conditions.iter().any(|condition| Self::is_null_comparison(condition, batch, row))
    }

    /// Returns the join condition on a [`RowSource`] whose first columns are [`Self::iter_assignments`].
    pub(super) fn build_join_condition(&self) -> String {
        let mut sql = String::new();
        let mut column_count = 0;
        for condition in &self.conditions {
            sql.push_str(if sql.is_empty() { "" } else { " AND " });
            condition.write_sql(&mut sql, || {
                column_count += 1;
                format!("samovar_{}", column_count - 1)
            });
        }
        sql
    }

    /// Returns a BETWEEN condition on the integer keys of `rows`, if they are dense. The planner then uses an index
    /// range scan instead of a table scan.
    pub(super) fn build_dense_range_condition(&self, batch: &Batch, rows: &[u32]) -> Option<String> {
        let key = self.iter_equalities().next()?;
        let Values::Integer(numbers) = batch.column(key.parameter.column_index).values() else { return None };
        let numbers =
            rows.iter().map(|row| *row as usize).filter(|row| numbers.is_valid(*row)).map(|row| numbers.value(row));
        let min_key = numbers.clone().min()?;
        let max_key = numbers.max()?;
        let is_dense = max_key.abs_diff(min_key) / MAX_DENSE_KEY_SPACING < rows.len() as u64;
        is_dense.then(|| format!(" AND {} BETWEEN {min_key} AND {max_key}", key.column))
    }

    /// Whether the equality conditions cover all columns of a unique index.
    pub(super) fn has_unique_index(&self) -> bool {
        let is_key = |name: &str| {
            self.iter_equalities().any(|key| key.metadata.as_ref().is_some_and(|metadata| metadata.name == name))
        };
        self.table.unique_indexes.iter().any(|columns| columns.split('\n').all(is_key))
    }

    /// Whether writing `assignments` for one row cannot change the matches of any row with a different key.
    pub fn are_preserved_by(&self, assignments: &[Assignment], is_insert: bool) -> bool {
        let is_preserved =
            |key: &Assignment| match assignments.iter().find(|assignment| assignment.has_same_column(key)) {
                Some(assignment) => assignment.parameter.column_index == key.parameter.column_index,
                // A default or a generated value could be any key.
                None => !is_insert,
            };
        self.table.is_bulk_safe && self.can_join() && self.iter_equalities().all(is_preserved)
    }

    /// Returns the number of leading rows whose keys are distinct under the database's comparison. At least 1.
    pub async fn count_leading_distinct_rows(&self, batch: &Batch, database: &Database) -> DbResult<usize> {
        let mut ascending_keys = Vec::new();
        let mut key_bytes = Vec::new();
        let mut keyed_rows = Vec::new();
        let mut distinct_keys = HashSet::new();
        let mut end = batch.len();
        for row in 0..batch.len() as u32 {
            key_bytes.clear();
            let mut values = self.iter_equalities().map(|key| key.parameter.get_value(batch, row));
            let is_comparable = self.can_join_row(batch, row)
                && self.iter_equalities().all(|key| write_key(key, batch, row, database, &mut key_bytes));
            if is_comparable && values.any(|value| value.is_null()) {
                continue;
            }
            // Strictly ascending keys, which are common, cannot contain a duplicate.
            let is_ascending =
                distinct_keys.is_empty() && ascending_keys.last().is_none_or(|last: &Vec<u8>| *last < key_bytes);
            if !is_ascending {
                distinct_keys.extend(ascending_keys.drain(..));
            }
            if !is_comparable || !is_ascending && !distinct_keys.insert(key_bytes.clone()) {
                end = row as usize;
                break;
            }
            ascending_keys.extend(is_ascending.then(|| key_bytes.clone()));
            keyed_rows.push(row);
        }
        if keyed_rows.len() > 1
            && database.get_capabilities().has_insensitive_collations
            && self.iter_equalities().any(Assignment::is_text)
        {
            end = self.find_first_duplicate(batch, &keyed_rows, database).await?.map_or(end, |row| row as usize);
        }
        Ok(end.max(1))
    }

    /// Queries the server for the first of `rows` that duplicates an earlier key, or that did not fit in the query.
    async fn find_first_duplicate(&self, batch: &Batch, rows: &[u32], database: &Database) -> DbResult<Option<u32>> {
        let columns: Vec<_> = self.iter_equalities().collect();
        let source = RowSource { table: &self.table, columns: &columns, key_count: columns.len(), batch, rows };
        let names: Vec<_> = (0..columns.len()).map(|index| format!("samovar_{index}")).collect();
        let mut query = Statement::from("SELECT MIN(samovar_n) FROM ");
        let first_occurrences = match database.config.dialect.write_rows(&source, &database.config, &mut query) {
            Ok(_) => {
                query.sql.to_mut().extend([" GROUP BY ", &names.join(", "), " ORDER BY 1"]);
                database.acquire_connection().await?.query_text_rows(query).await
            }
            Err(error) => Err(error),
        };
        let first_occurrences = first_occurrences.or_else(|error| database.log_retry(error).map(|()| Vec::new()))?;
        let distinct_count =
            first_occurrences.iter().zip(1_usize..).take_while(|(row, number)| row[0] == number.to_string()).count();
        Ok(rows.get(distinct_count).copied())
    }
}

/// Whether the value is compared in the column's own type.
fn is_native_comparison(key: &Assignment) -> bool {
    key.metadata.as_ref().is_some_and(|metadata| match (key.parameter.binding, metadata.sql_type) {
        (Binding::Integer | Binding::Decimal, SqlType::Integer | SqlType::UnsignedBigInteger | SqlType::Decimal) => {
            true
        }
        (Binding::Double, SqlType::Integer | SqlType::Decimal) => metadata.length <= 15 && metadata.length > 0,
        (Binding::Text | Binding::Untyped, SqlType::Text) | (Binding::Untyped, SqlType::Uuid) => true,
        (Binding::Date | Binding::Instant, SqlType::Date | SqlType::Timestamp) => true,
        (Binding::Boolean, SqlType::Boolean | SqlType::TinyIntBoolean) | (Binding::Bytes, SqlType::HexBinary) => true,
        _ => false,
    })
}

/// Appends bytes that are identical for any two values that could compare equal. Returns false if the column would
/// round or truncate the value, which changes the key.
fn write_key(key: &Assignment, batch: &Batch, row: u32, database: &Database, key_bytes: &mut Vec<u8>) -> bool {
    let Some(ColumnMetadata { sql_type, length, scale, .. }) = key.metadata else { return false };
    let fits_scale = |number: &Decimal| scale < 0 || number.strip_trailing_zeros().scale() <= scale;
    let (value, is_lossless) = match key.parameter.get_value(batch, row) {
        Value::String(text) => {
            let is_lossless = sql_type != SqlType::Uuid
                || text.len() == 36 && [8, 13, 18, 23].iter().all(|index| text.as_bytes()[*index] == b'-');
            (text.trim_end_matches(' ').to_ascii_lowercase().into(), is_lossless)
        }
        Value::Number(number) => {
            (Value::Number(number + 0.0), Decimal::from_f64_shortest(number).is_some_and(|number| fits_scale(&number)))
        }
        Value::BigNumber(number) => {
            let is_lossless = fits_scale(&number);
            (number.into(), is_lossless)
        }
        value => match get_instant(&value) {
            // Two instants can have the same wall-clock time.
            Some((millis, nanos)) => {
                let wall_millis =
                    key.parameter.get_config(&database.config).format_settings.zone().to_wall_millis(millis);
                let day = wall_millis.div_euclid(MILLIS_PER_DAY) * MILLIS_PER_DAY;
                let is_lossless = match sql_type {
                    _ if key.parameter.binding == Binding::Date => wall_millis == day,
                    SqlType::Date if length < 0 => wall_millis == day && nanos == 0,
                    _ => nanos % 10_u32.pow(9 - length.clamp(0, 6) as u32) == 0,
                };
                (Value::Timestamp(i128::from(wall_millis) * 1_000_000 + i128::from(nanos % 1_000_000)), is_lossless)
            }
            None => (value, true),
        },
    };
    write_sort_key(&value, SortOptions::default(), key_bytes);
    is_lossless
}
