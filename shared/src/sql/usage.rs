//! The tables and columns that an SQL script reads and writes.

use super::query::{
    QueryResolver, find_keyword, is_any_keyword, is_identifier, is_query, split_at_keywords, split_parentheses,
};
use super::tables::{Role, classify_tokens};
use super::{ColumnSource, QualifiedTable, ResultColumn, STAR, Token, TokenKind, tokenize};
use crate::names::fold_name;

/// T-SQL needs no semicolon between statements.
const STATEMENT_BOUNDARIES: &[&str] =
    &[";", "insert", "update", "delete", "create", "drop", "alter", "truncate", "go", "conflict", "duplicate"];
const WRITE_KEYWORDS: &[&str] = &["into", "update", "table", "tables", "truncate", "insert", "replace", "copy"];
/// Longer scripts are data dumps. Only their tables are listed, because resolving columns is not linear in time.
const MAX_RESOLVED_TOKENS: usize = 50_000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SqlUsage {
    pub read_tables: Vec<QualifiedTable>,
    /// Each table that a statement modifies, with the columns that it assigns.
    pub written_tables: Vec<(QualifiedTable, Vec<ResultColumn>)>,
    pub read_columns: Vec<ColumnSource>,
    /// The part of `read_columns` that decides which rows are returned.
    pub condition_columns: Vec<ColumnSource>,
    /// The result of the script, if it is run as a query.
    pub result_columns: Vec<ResultColumn>,
}

impl SqlUsage {
    /// If `is_mysql` is set, text in double quotes is a string and not a name.
    pub fn from_sql(sql: &str, is_mysql: bool) -> Self {
        let mut tokens = tokenize(sql);
        for token in tokens.iter_mut().filter(|token| is_mysql && token.kind == TokenKind::Quoted) {
            if sql[..token.range.start].ends_with('"') {
                token.kind = TokenKind::StringLiteral;
            }
        }
        let resolved_tokens = if tokens.len() > MAX_RESOLVED_TOKENS { &[] } else { &tokens[..] };
        let mut resolver = QueryResolver::new(resolved_tokens);
        let mut usage = Self::default();
        let mut writes = Vec::new();
        for (index, role) in classify_tokens(&tokens) {
            let Role::Table { keyword_index } = role else { continue };
            let keyword = tokens.get(keyword_index);
            let table = QualifiedTable::from_tokens(&tokens, index);
            let is_written = is_any_keyword(keyword, WRITE_KEYWORDS)
                || is_any_keyword(tokens.get(keyword_index.wrapping_sub(1)), &["delete"]);
            let is_function = is_any_keyword(keyword, &["from", "join"])
                && is_any_keyword(tokens.get(index + 1), &["("])
                && !is_any_keyword(tokens.get(index + 2), &["nolock"]);
            let is_common_table =
                table.schema.is_empty() && resolver.common_tables.contains_key(&fold_name(&table.name));
            if !is_identifier(&tokens[index]) || tokens[index].is_keyword("dual") || is_function || is_common_table {
            } else if is_written {
                writes.push((table, keyword_index, index));
            } else if !usage.read_tables.contains(&table) {
                usage.read_tables.push(table);
            }
        }
        let mut results = Vec::new();
        for statement in split_at_keywords(resolved_tokens, STATEMENT_BOUNDARIES) {
            let start = if is_query(statement) { 0 } else { find_keyword(statement, &["select"]) };
            results.extend((start < statement.len()).then(|| resolver.resolve_query(&statement[start..])));
        }
        let build_unparsed = |name: &str| ResultColumn::new_unparsed(name, usage.read_tables.clone());
        usage.result_columns =
            results.pop().filter(|_| results.is_empty()).unwrap_or_else(|| vec![build_unparsed(STAR)]);
        for (table, keyword_index, index) in writes {
            let columns = match resolved_tokens.get(index + 1..) {
                Some(rest) => list_assigned_columns(&mut resolver, &tokens[keyword_index], rest, &build_unparsed),
                None => vec![build_unparsed(STAR)],
            };
            let write = (table, columns);
            if usage.written_tables.last() != Some(&write) {
                usage.written_tables.push(write);
            }
        }
        usage.read_columns = resolver.used_columns;
        usage.condition_columns = resolver.condition_columns;
        usage
    }
}

/// Returns the columns that a statement assigns. `keyword` precedes its table, and `rest` follows it.
fn list_assigned_columns<'t, 'a>(
    resolver: &mut QueryResolver<'t, 'a>,
    keyword: &Token<'a>,
    rest: &'t [Token<'a>],
    build_unparsed: &dyn Fn(&str) -> ResultColumn,
) -> Vec<ResultColumn> {
    let rest = &rest[..find_keyword(rest, STATEMENT_BOUNDARIES)];
    if keyword.is_keyword("update") {
        let assignments = rest.get(find_keyword(rest, &["set"]) + 1..).unwrap_or_default();
        let assignments = split_at_keywords(&assignments[..find_keyword(assignments, &["from", "where"])], &[","]);
        let targets = assignments.into_iter().filter_map(|tokens| tokens[..find_keyword(tokens, &["="])].last());
        return targets.map(|target| build_unparsed(if is_identifier(target) { target.text } else { STAR })).collect();
    }
    if !is_any_keyword(Some(keyword), &["insert", "into", "replace", "copy"]) {
        let is_created_from_query = is_any_keyword(rest.first(), &["as", "select"]);
        return if is_created_from_query {
            resolver.resolve_query(&rest[usize::from(rest[0].is_keyword("as"))..])
        } else {
            Vec::new()
        };
    }
    let Some((names, values)) = split_parentheses(rest).filter(|_| !is_query(rest)) else {
        return vec![build_unparsed(STAR)];
    };
    let names: Vec<&str> = names.iter().filter(|name| !name.is_keyword(",")).map(|name| name.text).collect();
    let is_literal = is_any_keyword(values.first(), &["values"])
        && !values.iter().any(|token| token.is_keyword("select") || token.text == "?");
    let columns = if is_query(values) { resolver.resolve_query(values) } else { Vec::new() };
    let is_aligned = columns.len() == names.len() && columns.iter().all(|column| column.name != STAR);
    let build_column = |(index, name): (usize, &str)| match () {
        () if is_aligned => ResultColumn { name: name.to_owned(), ..columns[index].clone() },
        () if is_literal => ResultColumn { name: name.to_owned(), sources: Vec::new(), is_computed: true },
        () => build_unparsed(name),
    };
    names.into_iter().enumerate().map(build_column).collect()
}
