//! Resolves the result columns of a SELECT to the table columns that they come from, without a database catalogue.
//!
//! Invariant: a source is [`Resolution::Exact`] only if the SQL alone determines its table.

use std::collections::HashMap;

use super::{Token, TokenKind};
use crate::names::{fold_name, is_same_name};

/// The name that stands for columns whose names are unknown.
pub const STAR: &str = "*";
const MAX_NESTING_DEPTH: usize = 24;
/// Common table expressions that each use the previous one twice double their columns and sources.
const MAX_LIST_LENGTH: usize = 2_000;

const SET_OPERATORS: &[&str] = &["union", "intersect", "except", "minus"];
const CLAUSE_KEYWORDS: &[&str] =
    &["where", "group", "having", "order", "limit", "offset", "fetch", "window", "qualify", "connect", "start", "for"];
const JOIN_MODIFIERS: &[&str] = &["inner", "left", "right", "full", "cross", "outer", "natural", "lateral", "only"];
/// Words that are never an unquoted column, table or alias.
const RESERVED_WORDS: &str = "all and any as asc between binary by cascade case collate cross current current_date \
    current_time current_timestamp current_user default desc distinct div else end escape exists false following for \
    from full group having ilike in inner interval into is join left like limit localtime localtimestamp natural not \
    null nulls offset on or order outer over partition preceding regexp right rlike rowid rownum rows select separator \
    set sysdate systimestamp then true unbounded union using values when where with within";
/// Functions whose first argument may be a date part or a type.
const KEYWORD_ARGUMENT_FUNCTIONS: &[&str] =
    &["extract", "dateadd", "datediff", "datepart", "datename", "timestampadd", "timestampdiff", "convert", "trim"];
const ARGUMENT_KEYWORDS: &str = "year yy yyyy quarter qq q month mm m week wk ww weekday dw dow doy day dd d dy dayofyear \
    hour hh minute mi n second ss s epoch both leading trailing char nchar varchar nvarchar int bigint float decimal \
    numeric money bit date time datetime smalldatetime";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct QualifiedTable {
    /// Empty if the table is named without one.
    pub schema: String,
    pub name: String,
}

impl QualifiedTable {
    /// Reads the name whose last part is the token at `index`.
    pub(super) fn from_tokens(tokens: &[Token<'_>], index: usize) -> Self {
        let has_schema = index > 1 && tokens[index - 1].is_keyword(".") && tokens[index - 2].kind != TokenKind::Symbol;
        let schema = if has_schema { tokens[index - 2].text } else { "" };
        Self { schema: schema.to_owned(), name: tokens[index].text.to_owned() }
    }
}

impl std::fmt::Display for QualifiedTable {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}{}{}", self.schema, if self.schema.is_empty() { "" } else { "." }, self.name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resolution {
    Exact,
    /// An unqualified column of a query with several tables.
    Ambiguous,
    /// A column behind `select *`.
    Star,
    /// The syntax is not understood.
    Unparsed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ColumnSource {
    pub resolution: Resolution,
    /// One table if `resolution` is exact, and otherwise the candidates.
    pub tables: Vec<QualifiedTable>,
    pub column: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResultColumn {
    /// [`STAR`] for any number of columns, and empty if the database chooses the name.
    pub name: String,
    pub sources: Vec<ColumnSource>,
    /// It is an expression, and not a copy of its source.
    pub is_computed: bool,
}

impl ResultColumn {
    pub(super) fn new_unparsed(name: &str, tables: Vec<QualifiedTable>) -> Self {
        let source = ColumnSource { resolution: Resolution::Unparsed, tables, column: STAR.into() };
        Self { name: name.to_owned(), sources: vec![source], is_computed: false }
    }
}

/// An item of a FROM clause.
struct Relation {
    alias: String,
    /// The table, or `None` for a subquery.
    table: Option<QualifiedTable>,
    columns: Vec<ResultColumn>,
}

pub(super) struct QueryResolver<'t, 'a> {
    /// The column list and the body of each common table expression, by folded name.
    pub common_tables: HashMap<String, (&'t [Token<'a>], &'t [Token<'a>])>,
    resolved_common_tables: HashMap<String, Vec<ResultColumn>>,
    /// Every column that the resolved queries name, in any clause.
    pub used_columns: Vec<ColumnSource>,
    /// The columns that decide which rows are returned: those in joins, filters and groups.
    pub condition_columns: Vec<ColumnSource>,
    /// The relations of each enclosing query, outermost first.
    scopes: Vec<Vec<Relation>>,
    depth: usize,
}

pub(super) fn is_any_keyword(token: Option<&Token<'_>>, words: &[&str]) -> bool {
    token.is_some_and(|token| words.iter().any(|word| token.is_keyword(word)))
}

fn is_listed(token: &Token<'_>, words: &str) -> bool {
    words.split(' ').any(|word| token.is_keyword(word))
}

pub(super) fn is_identifier(token: &Token<'_>) -> bool {
    match token.kind {
        TokenKind::Quoted => !token.text.is_empty(),
        TokenKind::Word => {
            !token.text.starts_with(|first: char| first.is_ascii_digit() || first == '@')
                && !is_listed(token, RESERVED_WORDS)
        }
        _ => false,
    }
}

/// Returns the index of the first of `words` that is outside parentheses, or the length of `tokens`.
pub(super) fn find_keyword(tokens: &[Token<'_>], words: &[&str]) -> usize {
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate() {
        let is_in_name = index > 0 && tokens[index - 1].is_keyword(".");
        if depth == 0 && !is_in_name && is_any_keyword(Some(token), words) {
            return index;
        }
        depth += i32::from(token.is_keyword("(")) - i32::from(token.is_keyword(")"));
    }
    tokens.len()
}

pub(super) fn split_at_keywords<'t, 'a>(mut tokens: &'t [Token<'a>], words: &[&str]) -> Vec<&'t [Token<'a>]> {
    let mut parts = Vec::new();
    loop {
        let end = find_keyword(tokens, words);
        parts.push(&tokens[..end]);
        match tokens.get(end + 1..) {
            Some(rest) => tokens = rest,
            None => return parts,
        }
    }
}

/// If `tokens` start with a parenthesis, returns those inside it and those after it.
pub(super) fn split_parentheses<'t, 'a>(tokens: &'t [Token<'a>]) -> Option<(&'t [Token<'a>], &'t [Token<'a>])> {
    let inner = tokens.first().filter(|first| first.is_keyword("(")).map(|_| &tokens[1..])?;
    let end = find_keyword(inner, &[")"]);
    Some((&inner[..end], inner.get(end + 1..).unwrap_or_default()))
}

pub(super) fn is_query(tokens: &[Token<'_>]) -> bool {
    is_any_keyword(tokens.iter().take(MAX_NESTING_DEPTH).find(|token| !token.is_keyword("(")), &["select", "with"])
}

fn skip_keywords<'t, 'a>(tokens: &'t [Token<'a>], words: &[&str]) -> &'t [Token<'a>] {
    &tokens[tokens.iter().take_while(|token| is_any_keyword(Some(token), words)).count()..]
}

/// Returns the index of the last part of the dotted name that starts at `start`.
fn find_name_end(tokens: &[Token<'_>], start: usize) -> usize {
    let mut end = start;
    while end + 2 < tokens.len() && (tokens[end + 1].is_keyword(".") || tokens[end].is_keyword(".")) {
        end += if tokens[end + 1].is_keyword(".") { 2 } else { 1 };
    }
    end
}

fn extend_sources(sources: &mut Vec<ColumnSource>, others: impl IntoIterator<Item = ColumnSource>) {
    for source in others {
        if sources.len() < MAX_LIST_LENGTH && !sources.contains(&source) {
            sources.push(source);
        }
    }
}

impl<'t, 'a> QueryResolver<'t, 'a> {
    pub fn new(tokens: &'t [Token<'a>]) -> Self {
        let mut common_tables = HashMap::new();
        for index in (0..tokens.len()).filter(|index| tokens[*index].is_keyword("with")) {
            let mut rest = skip_keywords(&tokens[index + 1..], &["recursive"]);
            while let Some((name, after_name)) = rest.split_first() {
                let (columns, after_columns) = split_parentheses(after_name).unwrap_or((&[], after_name));
                let body = split_parentheses(skip_keywords(after_columns, &["as", "not", "materialized"]));
                let Some((body, after_body)) = body.filter(|(body, _)| is_query(body)) else { break };
                common_tables.insert(fold_name(name.text), (columns, body));
                rest = if is_any_keyword(after_body.first(), &[","]) { &after_body[1..] } else { &[] };
            }
        }
        let (resolved_common_tables, used_columns, condition_columns, scopes) = Default::default();
        Self { common_tables, resolved_common_tables, used_columns, condition_columns, scopes, depth: 0 }
    }

    /// Returns the result columns of the query `tokens`, which may combine several with UNION and the like.
    pub fn resolve_query(&mut self, tokens: &'t [Token<'a>]) -> Vec<ResultColumn> {
        if self.depth >= MAX_NESTING_DEPTH {
            return vec![ResultColumn::new_unparsed(STAR, Vec::new())];
        }
        self.depth += 1;
        let mut columns: Vec<ResultColumn> = Vec::new();
        for (index, branch) in split_at_keywords(tokens, SET_OPERATORS).into_iter().enumerate() {
            let branch = skip_keywords(branch, &["all", "distinct"]);
            let branch_columns = match split_parentheses(branch) {
                Some((inner, _)) => self.resolve_query(inner),
                None => self.resolve_select(branch),
            };
            let has_star = columns.iter().chain(&branch_columns).any(|column| column.name == STAR);
            if index == 0 {
                columns = branch_columns;
            } else if has_star || branch_columns.len() != columns.len() {
                let tables =
                    branch_columns.into_iter().flat_map(|column| column.sources).flat_map(|source| source.tables);
                let resolution = if has_star { Resolution::Star } else { Resolution::Unparsed };
                let source =
                    ColumnSource { resolution, tables: tables.take(MAX_LIST_LENGTH).collect(), column: STAR.into() };
                columns.iter_mut().for_each(|column| extend_sources(&mut column.sources, [source.clone()]));
            } else {
                for (column, other) in columns.iter_mut().zip(branch_columns) {
                    column.is_computed |= other.is_computed;
                    extend_sources(&mut column.sources, other.sources);
                }
            }
        }
        self.depth -= 1;
        columns
    }

    fn resolve_select(&mut self, tokens: &'t [Token<'a>]) -> Vec<ResultColumn> {
        let body = tokens.get(find_keyword(tokens, &["select"]) + 1..);
        let Some(body) = body.filter(|body| find_keyword(body, &["select", "pivot", "unpivot"]) == body.len()) else {
            return vec![ResultColumn::new_unparsed(STAR, Vec::new())];
        };
        let (head, tail) = body.split_at(find_keyword(body, CLAUSE_KEYWORDS));
        let (mut items, from_clause) = head.split_at(find_keyword(head, &["from"]));
        items = skip_keywords(&items[..find_keyword(items, &["into"])], &["distinct", "all"]);
        if is_any_keyword(items.first(), &["top", "on"]) && items.len() > 2 {
            items = split_parentheses(&items[1..]).map_or(&items[2..], |(_, rest)| rest);
        }
        let mut relations = Vec::new();
        let mut conditions = vec![tail];
        self.collect_relations(from_clause.get(1..).unwrap_or_default(), &mut relations, &mut conditions);
        self.scopes.push(relations);
        let mut columns = Vec::new();
        for item in split_at_keywords(items, &[","]) {
            columns.extend(self.resolve_item(item));
            if columns.len() > MAX_LIST_LENGTH {
                columns = vec![ResultColumn::new_unparsed(STAR, Vec::new())];
                break;
            }
        }
        let start_index = self.used_columns.len();
        for condition in conditions {
            self.resolve_expression(condition);
        }
        // GROUP BY and ORDER BY may name a result column.
        let mut condition_columns = self.used_columns.split_off(start_index);
        condition_columns.retain(|source| {
            !columns.iter().any(|column| is_same_name(&column.name, &source.column) && !column.sources.contains(source))
        });
        self.condition_columns.extend(condition_columns.iter().cloned());
        self.used_columns.extend(condition_columns);
        self.scopes.pop();
        columns
    }

    fn collect_relations(
        &mut self,
        tokens: &'t [Token<'a>],
        relations: &mut Vec<Relation>,
        conditions: &mut Vec<&'t [Token<'a>]>,
    ) {
        for item in split_at_keywords(tokens, &[",", "join", "apply", "straight_join"]) {
            let (item, condition) = item.split_at(find_keyword(item, &["on", "using"]));
            conditions.push(condition);
            let item = skip_keywords(item, JOIN_MODIFIERS);
            let (mut relation, rest) = match split_parentheses(item) {
                _ if item.is_empty() => continue,
                Some((inner, rest)) if is_query(inner) || self.depth >= MAX_NESTING_DEPTH => {
                    (Relation { alias: String::new(), table: None, columns: self.resolve_query(inner) }, rest)
                }
                Some((inner, _)) => {
                    self.depth += 1;
                    self.collect_relations(inner, relations, conditions);
                    self.depth -= 1;
                    continue;
                }
                None => self.resolve_named_relation(item),
            };
            if let Some(alias) = skip_keywords(rest, &["as"]).first().filter(|alias| is_identifier(alias)) {
                relation.alias = alias.text.to_owned();
            }
            relations.push(relation);
        }
    }

    /// Returns the table, common table expression or function that `item` starts with, and the remaining tokens.
    fn resolve_named_relation(&mut self, item: &'t [Token<'a>]) -> (Relation, &'t [Token<'a>]) {
        let end = find_name_end(item, 0);
        let table = QualifiedTable::from_tokens(item, end);
        let alias = table.name.clone();
        let key = fold_name(&alias);
        let rest = &item[end + 1..];
        let unparsed_columns = vec![ResultColumn::new_unparsed(STAR, Vec::new())];
        let arguments = split_parentheses(rest).filter(|(inner, _)| !is_any_keyword(inner.first(), &["nolock"]));
        if arguments.is_some() || !is_identifier(&item[end]) {
            return (
                Relation { alias, table: None, columns: unparsed_columns },
                arguments.map_or(rest, |(_, rest)| rest),
            );
        }
        let Some(&(names, body)) = self.common_tables.get(&key).filter(|_| end == 0) else {
            let source =
                ColumnSource { resolution: Resolution::Star, tables: vec![table.clone()], column: STAR.into() };
            let columns = vec![ResultColumn { name: STAR.into(), sources: vec![source], is_computed: false }];
            return (Relation { alias, table: Some(table), columns }, rest);
        };
        if !self.resolved_common_tables.contains_key(&key) {
            // A recursive reference finds this placeholder.
            self.resolved_common_tables.insert(key.clone(), unparsed_columns);
            let mut columns = self.resolve_query(body);
            let names = names.iter().filter(|name| is_identifier(name));
            for (column, name) in columns.iter_mut().take_while(|column| column.name != STAR).zip(names) {
                column.name = name.text.to_owned();
            }
            self.resolved_common_tables.insert(key.clone(), columns);
        }
        (Relation { alias, table: None, columns: self.resolved_common_tables[&key].clone() }, rest)
    }

    /// Resolves one item of a select list.
    fn resolve_item(&mut self, item: &'t [Token<'a>]) -> Vec<ResultColumn> {
        let (expression, alias) = match item {
            [] => return Vec::new(),
            [.., star] if star.is_keyword("*") => {
                let qualifier = item.len().checked_sub(3).map(|index| item[index].text);
                let relations = self.scopes.last().into_iter().flatten();
                let relations =
                    relations.filter(|relation| qualifier.is_none_or(|name| is_same_name(name, &relation.alias)));
                return relations.flat_map(|relation| relation.columns.clone()).collect();
            }
            [expression @ .., keyword, alias] if keyword.is_keyword("as") => (expression, Some(alias)),
            // T-SQL's `alias = expression`.
            [alias, equals, expression @ ..] if equals.is_keyword("=") && is_identifier(alias) => {
                (expression, Some(alias))
            }
            [.., previous, alias]
                if (is_identifier(alias) || alias.kind == TokenKind::StringLiteral)
                    && (previous.kind != TokenKind::Symbol || previous.is_keyword(")"))
                    && (!is_listed(previous, RESERVED_WORDS) || is_listed(previous, "end null true false sysdate")) =>
            {
                (&item[..item.len() - 1], Some(alias))
            }
            _ => (item, None),
        };
        let mut column = self.resolve_expression(expression);
        let last_part = expression
            .last()
            .filter(|last| is_identifier(last) && find_name_end(expression, 0) + 1 == expression.len());
        column.is_computed |= last_part.is_none();
        column.name = alias.or(last_part).map_or_else(String::new, |name| name.text.to_owned());
        vec![column]
    }

    fn resolve_expression(&mut self, tokens: &'t [Token<'a>]) -> ResultColumn {
        let mut result = ResultColumn { name: String::new(), sources: Vec::new(), is_computed: false };
        let mut index = 0;
        while let Some(token) = tokens.get(index) {
            if token.is_keyword("(")
                && is_any_keyword(tokens.get(index + 1), &["select", "with"])
                && let Some((query, rest)) = split_parentheses(&tokens[index..])
            {
                let columns = self.resolve_query(query);
                extend_sources(&mut result.sources, columns.into_iter().flat_map(|column| column.sources));
                index = tokens.len() - rest.len();
                continue;
            }
            let end = if is_identifier(token) { find_name_end(tokens, index) } else { index };
            if token.is_keyword("?") || token.text.contains("${") && token.kind == TokenKind::Word && end == index {
                // A parameter or a variable may be any value or expression.
                extend_sources(&mut result.sources, ResultColumn::new_unparsed("", Vec::new()).sources);
            } else if is_column_reference(tokens, index, end) {
                let column = self.resolve_column((end >= index + 2).then(|| tokens[end - 2].text), tokens[end].text);
                self.used_columns.extend(column.sources.iter().cloned());
                result.is_computed |= column.is_computed;
                extend_sources(&mut result.sources, column.sources);
            }
            index = end + 1;
        }
        result
    }

    fn resolve_column(&self, qualifier: Option<&str>, name: &str) -> ResultColumn {
        for scope in self.scopes.iter().rev() {
            let relations =
                scope.iter().filter(|relation| qualifier.is_none_or(|alias| is_same_name(alias, &relation.alias)));
            let columns = relations.clone().flat_map(|relation| &relation.columns);
            if let Some(column) = columns.clone().find(|column| is_same_name(&column.name, name)) {
                return column.clone();
            }
            let candidates: Vec<&Relation> =
                relations.filter(|relation| relation.columns.iter().any(|column| column.name == STAR)).collect();
            let stars = columns.filter(|column| column.name == STAR).flat_map(|column| &column.sources);
            let resolution = match candidates[..] {
                [] => continue,
                [Relation { table: Some(_), .. }] => Resolution::Exact,
                [_] if stars.clone().all(|source| source.resolution == Resolution::Star) => Resolution::Star,
                [_] => Resolution::Unparsed,
                _ => Resolution::Ambiguous,
            };
            let tables = stars.flat_map(|source| source.tables.clone()).take(MAX_LIST_LENGTH).collect();
            let sources = vec![ColumnSource { resolution, tables, column: name.to_owned() }];
            return ResultColumn { name: name.to_owned(), sources, is_computed: false };
        }
        ResultColumn::new_unparsed(name, Vec::new())
    }
}

/// Whether the dotted name from `start` to `end` is a column, and not a function, a type or a date part.
fn is_column_reference(tokens: &[Token<'_>], start: usize, end: usize) -> bool {
    let get_previous = |distance: usize| tokens.get(start.checked_sub(distance)?);
    let next = tokens.get(end + 1);
    let is_keyword_argument = start == end
        && is_listed(&tokens[start], ARGUMENT_KEYWORDS)
        && is_any_keyword(get_previous(1), &["("])
        && is_any_keyword(get_previous(2), KEYWORD_ARGUMENT_FUNCTIONS);
    // An operand is never directly followed by a column, so this is a unit or the second word of a type.
    let follows_operand = get_previous(1).is_some_and(|previous| {
        previous.is_keyword(")") || previous.kind != TokenKind::Symbol && !is_listed(previous, RESERVED_WORDS)
    });
    is_identifier(&tokens[start])
        && tokens[end].kind != TokenKind::Symbol
        && !is_keyword_argument
        && !follows_operand
        && !is_any_keyword(get_previous(1), &["as", ":", "collate", "nulls", "current", "over"])
        && !is_any_keyword(next, &["("])
        && !next.is_some_and(|next| next.kind == TokenKind::StringLiteral)
}
