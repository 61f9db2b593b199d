//! Works around a defect of sqlx 0.9: it misreads a row whose first value has 16 MB or more as the end of the result.
//!
//! A query whose first column can be that large gets a constant column in front, where that keeps its meaning.
//! Otherwise the false end of the result is an error.

use samovar_shared::sql::read_only::is_read_only_query;
use samovar_shared::sql::{Syntax, TokenKind, scan, script};

use crate::driver::{Cell, ColumnMetadata, QueryEvent, Row, SqlType};
use crate::error::{DbError, DbResult};

/// 16 MB at four bytes a character.
const MIN_LARGE_TEXT_LENGTH: i32 = 4 << 20;

/// Returns `query` with a constant before `first_column`, if that column needs one and the query allows it.
pub fn prepend_column(query: &str, first_column: &ColumnMetadata) -> Option<String> {
    const MODIFIERS: [&str; 6] = ["*", "ALL", "DISTINCT", "DISTINCTROW", "HIGH_PRIORITY", "STRAIGHT_JOIN"];
    let can_be_large = match first_column.sql_type {
        SqlType::Text => first_column.length >= MIN_LARGE_TEXT_LENGTH,
        sql_type => matches!(sql_type, SqlType::Binary | SqlType::Other),
    };
    let (keyword, rest) = query.trim_start().split_at_checked("SELECT".len())?;
    let is_simple_query = keyword.eq_ignore_ascii_case("SELECT")
        && !rest.contains("/*")
        && is_read_only_query(query, Syntax::MySql)
        && !script::has_keyword(rest, Syntax::MySql, &["UNION", "INTERSECT", "EXCEPT", "PROCEDURE"]);
    if !can_be_large || !is_simple_query {
        return None;
    }
    let code = scan(rest, Syntax::MySql).filter(|(token, _)| token.is_code());
    let code: Vec<String> = code.map(|(_, text)| text.to_ascii_uppercase()).collect();
    let has_modifier = code.first().is_none_or(|text| MODIFIERS.contains(&text.as_str()) || text.starts_with("SQL_"));
    // As in ORDER BY 2.
    let has_column_position = code
        .iter()
        .skip_while(|text| text.as_str() != "BY")
        .collect::<Vec<_>>()
        .windows(2)
        .any(|pair| matches!(pair[0].as_str(), "BY" | "," | "(" | "+") && pair[1].parse::<u32>().is_ok());
    (!has_modifier && !has_column_position).then(|| format!("SELECT 0 AS samovar_first, {rest}"))
}

/// Hides the column that [`prepend_column`] added.
pub fn remove_first_column(event: DbResult<QueryEvent>) -> DbResult<QueryEvent> {
    match event {
        Ok(QueryEvent::Row(row)) => Ok(QueryEvent::Row(Box::new(RowWithoutFirstColumn(row)))),
        event => event,
    }
}

struct RowWithoutFirstColumn(Box<dyn Row>);

impl Row for RowWithoutFirstColumn {
    fn get_column_count(&self) -> usize {
        self.0.get_column_count() - 1
    }

    fn get_cell(&self, column_index: usize) -> Cell<'_> {
        self.0.get_cell(column_index + 1)
    }

    fn get_column_metadata(&self) -> Vec<ColumnMetadata> {
        self.0.get_column_metadata().split_off(1)
    }
}

/// Whether no statement of `sql` reports affected rows or a generated key.
pub fn has_only_queries(sql: &str) -> bool {
    let mut is_first_word = true;
    scan(sql, Syntax::MySql).all(|(token, text)| {
        is_first_word |= text == ";";
        let is_word = |keywords: &[&str]| keywords.iter().any(|keyword| text.eq_ignore_ascii_case(keyword));
        token != TokenKind::Word
            || (!std::mem::take(&mut is_first_word) || is_word(&["SELECT", "WITH"]))
                && !is_word(&["INTO", "UPDATE", "DELETE"])
    })
}

/// For query responses. sqlx reads the low bytes of the large value's length as the affected rows and the key.
pub fn reject_false_end_of_result(event: DbResult<QueryEvent>) -> DbResult<QueryEvent> {
    match event {
        Ok(QueryEvent::StatementComplete(completion))
            if completion.affected_row_count > 0 || completion.generated_key.is_some() =>
        {
            Err(DbError::Fatal(
                "the query's first column holds a value of 16 MB or more; select another column before it".to_owned(),
            ))
        }
        event => event,
    }
}
