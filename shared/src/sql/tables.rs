//! Finds the references to a table in SQL.

use super::{Token, tokenize};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// A table, in the clause that the token at `keyword_index` starts.
    Table {
        keyword_index: usize,
    },
    /// The part of a column's name before the dot.
    Qualifier,
    Alias,
}

/// The tokens that name `table` as a table, and not a column or an alias of that name: those that follow FROM, JOIN
/// and the like, and those that qualify a column. `table` may have a schema, which then has to be written too.
pub fn find_table_references<'a>(sql: &'a str, table: &str) -> Vec<Token<'a>> {
    let (schema, name) = table.rsplit_once('.').map_or((None, table), |(schema, name)| (Some(schema), name));
    let tokens = tokenize(sql);
    let mut references = Vec::new();
    let mut qualifiers = Vec::new();
    let mut is_alias = false;
    for (index, role) in classify_tokens(&tokens).into_iter().filter(|(index, _)| tokens[*index].matches_name(name)) {
        let is_after_dot = index > 0 && tokens[index - 1].is_keyword(".");
        let is_in_schema =
            schema.is_none_or(|schema| is_after_dot && index > 1 && tokens[index - 2].matches_name(schema));
        match role {
            Role::Table { .. } if is_in_schema => references.push(tokens[index].clone()),
            Role::Qualifier if is_in_schema || !is_after_dot => qualifiers.push(tokens[index].clone()),
            Role::Alias => is_alias = true,
            _ => {}
        }
    }
    if !references.is_empty() && !is_alias {
        references.extend(qualifiers);
        references.sort_by_key(|token| token.range.start);
    }
    references
}

/// Returns the index and the role of each token that is in the position of a table, a qualifier or a table's alias.
pub(super) fn classify_tokens(tokens: &[Token<'_>]) -> Vec<(usize, Role)> {
    const TABLE_KEYWORDS: [&str; 14] = [
        "from",
        "join",
        "into",
        "update",
        "table",
        "tables",
        "truncate",
        "references",
        "using",
        "copy",
        "analyze",
        "vacuum",
        "insert",
        "replace",
    ];
    const LIST_END_KEYWORDS: [&str; 12] =
        ["select", "where", "set", "values", "group", "order", "having", "limit", "returning", "window", "add", ";"];
    const IGNORED_KEYWORDS: [&str; 8] = ["if", "not", "exists", "only", "ignore", "lateral", "into", "table"];
    let is_any_at = |index: usize, words: &[&str]| {
        tokens.get(index).is_some_and(|token| words.iter().any(|word| token.is_keyword(word)))
    };
    // For each open bracket: whether a comma there is followed by a table, and whether it holds a function's arguments.
    let mut levels = vec![(false, false)];
    let mut expects_table = false;
    let mut expects_on_clause = false;
    let mut keyword_index = 0;
    let mut roles = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let is_after_dot = index > 0 && is_any_at(index - 1, &["."]);
        let is_before_dot = is_any_at(index + 1, &["."]);
        let depth = levels.len() - 1;
        if token.is_keyword(".") || expects_table && is_any_at(index, &IGNORED_KEYWORDS) {
        } else if token.is_keyword("(") {
            let is_function =
                index > 0 && is_any_at(index - 1, &["extract", "substring", "trim", "overlay", "replace", "insert"]);
            expects_table &= index > 0 && is_any_at(index - 1, &["from", "join", ",", "("]) && !is_function;
            levels.push((expects_table, is_function));
        } else if token.is_keyword(")") {
            levels.truncate(depth.max(1));
            expects_table = false;
        } else if token.is_keyword(",") {
            expects_table = levels[depth].0;
        } else if !is_after_dot && (is_any_at(index, &TABLE_KEYWORDS) || expects_on_clause && token.is_keyword("on")) {
            let is_clause = !(levels[depth].1 || index > 0 && is_any_at(index - 1, &["distinct", "key", "for", "do"]));
            expects_table = is_clause;
            keyword_index = index;
            levels[depth].0 =
                is_clause && is_any_at(index, &["from", "join", "update", "truncate", "table", "tables", "using"]);
            expects_on_clause = false;
        } else if !is_after_dot && is_any_at(index, &LIST_END_KEYWORDS) {
            expects_table = false;
            levels[depth].0 = false;
            expects_on_clause = false;
        } else {
            expects_on_clause |= is_any_at(index, &["index", "trigger", "grant"]);
            let is_alias =
                || levels[depth].0 && !is_after_dot && !is_any_at(index.wrapping_sub(1), &["on", "and", "or", "="]);
            match (expects_table, is_before_dot) {
                (true, false) => roles.push((index, Role::Table { keyword_index })),
                (false, true) => roles.push((index, Role::Qualifier)),
                (false, false) if is_alias() => roles.push((index, Role::Alias)),
                _ => {}
            }
            expects_table &= is_before_dot;
        }
    }
    roles
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Replaces each reference to `table` with `#`.
    fn mask_references(sql: &str, table: &str) -> String {
        let mut masked_sql = sql.to_owned();
        find_table_references(sql, table)
            .into_iter()
            .rev()
            .for_each(|token| masked_sql.replace_range(token.range, "#"));
        masked_sql
    }

    #[test]
    fn finds_a_table_by_whole_identifier() {
        for expected in [
            "select #.id, t_err.x from # join t_err on t_err.id = #.id",
            "select 't', t from a, s.\"#\" x where t = 1 -- from t\n/* from t */",
            "insert into `#` (t, b) select t, extract(year from t) from (select * from [#]) x",
            "update # set t = 1, b = 2; truncate table #; drop table if exists a, #",
            "create index i on # (t); create table x (t int, y int references # (id))",
            "select t.id from # t",
            "select * from t.other, ${prefix}t where x = 'it\\'s from t' and y in (select y from #)",
            "insert into a values (1) on duplicate key update t = 1",
        ] {
            assert_eq!(mask_references(&expected.replace('#', "t"), "T"), expected);
        }
        assert_eq!(mask_references("select * from a.t, b.t", "b.t"), "select * from a.t, b.#");
    }

    proptest::proptest! {
        #[test]
        fn tokenizes_any_text(sql in "[a-c'\"`\\[\\]/*\\-${}.,()\\\\ é\n]{0,30}") {
            for token in tokenize(&sql) {
                proptest::prop_assert_eq!(&sql[token.range], token.text);
            }
            find_table_references(&sql, "a");
        }
    }
}
