//! Binds the rows of a batch as a derived table, on Oracle and SQL Server.
//!
//! The row count is padded to a power of two, so the server parses and caches only a few distinct statements.

use samovar_shared::sql::Syntax;
use samovar_shared::value::Value;

use crate::driver::{BoundValue, RowSource, Statement};

const MAX_ROWS: usize = 256;
/// SQL Server accepts 2,100 parameters.
const MAX_PARAMETERS: usize = 2048;

/// See [`Dialect::write_rows`](crate::driver::Dialect::write_rows).
pub fn write_bound_rows<'a>(source: &RowSource<'_, 'a>, syntax: Syntax, statement: &mut Statement<'a>) -> usize {
    let max_rows = 1 << (MAX_PARAMETERS / source.columns.len().max(1)).clamp(1, MAX_ROWS).ilog2();
    let row_count = source.rows.len().min(max_rows);
    let row_numbers = 1..=row_count.next_power_of_two();
    for number in row_numbers.clone() {
        let values = source
            .columns
            .iter()
            .map(|column| column.parameter.bind_value(source.batch, source.rows[number.min(row_count) - 1]));
        statement.parameters.extend(
            values.map(|value| if number <= row_count { value } else { BoundValue { value: Value::Null, ..value } }),
        );
    }
    let placeholders = ", ?".repeat(source.columns.len());
    let sql = statement.sql.to_mut();
    // An empty first SELECT names the columns, and applies the table's collations to text keys.
    sql.push_str("(SELECT 0 samovar_n");
    sql.extend(source.columns.iter().enumerate().map(|(index, key)| format!(", {} samovar_{index}", key.column)));
    sql.extend([" FROM ", &source.table.name, " WHERE 1 = 0"]);
    if syntax == Syntax::Oracle {
        sql.extend(row_numbers.map(|number| format!(" UNION ALL SELECT {number}{placeholders} FROM DUAL")));
    } else {
        let rows: Vec<_> = row_numbers.map(|number| format!("({number}{placeholders})")).collect();
        let names: Vec<_> = (0..=source.columns.len()).map(|index| format!("c{index}")).collect();
        sql.extend([
            " UNION ALL SELECT * FROM (VALUES ",
            &rows.join(", "),
            ") samovar_values (",
            &names.join(", "),
            ")",
        ]);
    }
    sql.push_str(") samovar_rows");
    row_count
}
