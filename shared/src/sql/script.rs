//! Splits SQL scripts into statements, and statements at their placeholders.

use super::lexer::{get_first_line, scan_token};
use super::{Syntax, TokenKind, is_word_character, scan};

/// Splits `script` into statements and removes its comments, as Kettle does before execution.
///
/// Kettle removes `--text` on MySQL too, where the server reads two minus signs. Such text stays code in `1--1`, and is
/// an error where both readings are plausible.
pub fn split_statements(script: &str, syntax: Syntax) -> Result<Vec<String>, String> {
    let mut statements = Vec::new();
    let mut statement = String::new();
    let mut rest = script;
    while let Some((mut token, mut length)) = scan_token(rest, syntax) {
        if token == TokenKind::Symbol && rest.starts_with("--") && !is_double_minus(&statement, get_first_line(rest))? {
            token = TokenKind::Comment;
            length = get_first_line(rest).len();
        }
        let text;
        (text, rest) = rest.split_at(length);
        match token {
            TokenKind::Symbol if text == ";" && !is_inside_block(&statement, syntax) => {
                statement.extend(requires_terminator(&statement, syntax).then_some(';'));
                statements.push(std::mem::take(&mut statement));
            }
            TokenKind::Symbol if text == "/" && syntax == Syntax::Oracle && is_alone_on_line(&statement, rest) => {
                statements.push(std::mem::take(&mut statement));
            }
            TokenKind::Comment if !text.starts_with("/*+") => statement.push(' '),
            _ => statement.push_str(text),
        }
    }
    statements.push(statement);
    Ok(statements
        .iter()
        .map(|statement| statement.trim().to_owned())
        .filter(|statement| !statement.is_empty())
        .collect())
}

/// Whether `line`, which starts with `--` and no space, subtracts a negative value from the end of `preceding_sql`.
fn is_double_minus(preceding_sql: &str, line: &str) -> Result<bool, String> {
    const CONTINUATIONS: [&str; 18] = [
        "", ";", ",", ")", "+", "*", "WHERE", "AND", "OR", "FROM", "AS", "GROUP", "ORDER", "LIMIT", "WHEN", "THEN",
        "ELSE", "END",
    ];
    let ends_with_operand = |sql: &str| sql.ends_with(|c| is_word_character(c) || ")'\"`?".contains(c));
    let is_number_character = |c: char| c.is_ascii_digit() || c == '.';
    let text = &line[2..];
    if ends_with_operand(preceding_sql) && text.starts_with(|c| is_number_character(c) || c == '(' || c == '?') {
        return Ok(true);
    }
    let is_number = text.starts_with(is_number_character);
    let after_operand = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_' || c == '.');
    let next_token = scan(after_operand.trim_start(), Syntax::MySql).next().map_or("", |(_, text)| text);
    let is_expression = is_in_list(next_token, if is_number { &CONTINUATIONS } else { &["WHERE"] });
    if is_expression && ends_with_operand(preceding_sql.trim_end_matches([' ', '\t'])) {
        return Err(format!(
            "{line:?} is a comment to Kettle and a subtraction to MySQL; write \"-- \" for a comment, or \"- -\" to subtract"
        ));
    }
    Ok(false)
}

/// Whether the token between `before` and `after` has a line to itself, as does the `/` that ends a block in SQL*Plus.
fn is_alone_on_line(before: &str, after: &str) -> bool {
    let before = before.trim_end_matches([' ', '\t']);
    let follows_statement = before.trim_end().ends_with(';') || before.trim().is_empty() || after.trim().is_empty();
    follows_statement && before.ends_with(['\n', '\r']) && get_first_line(after).trim().is_empty()
}

/// Whether a semicolon after `statement` belongs to a nested statement.
fn is_inside_block(statement: &str, syntax: Syntax) -> bool {
    is_inside_trigger(statement, syntax) || is_pl_sql_block(statement, syntax)
}

/// A PL/SQL block extends to a line with only `/`, or to the end of the script.
fn is_pl_sql_block(statement: &str, syntax: Syntax) -> bool {
    const MODIFIERS: [&str; 4] = ["OR", "REPLACE", "EDITIONABLE", "NONEDITIONABLE"];
    let creates_routine = || {
        let mut words = iter_words(statement, syntax).skip(1).filter(|word| !is_in_list(word, &MODIFIERS));
        words.next().is_some_and(|word| {
            is_in_list(word, &["PROCEDURE", "FUNCTION", "PACKAGE", "TRIGGER"])
                || is_in_list(word, &["TYPE"]) && words.next().is_some_and(|word| is_in_list(word, &["BODY"]))
        })
    };
    syntax == Syntax::Oracle
        && (starts_with_keyword(statement, syntax, &["BEGIN", "DECLARE"])
            || starts_with_keyword(statement, syntax, &["CREATE"]) && creates_routine())
}

/// Whether the server rejects `statement` without its final semicolon.
fn requires_terminator(statement: &str, syntax: Syntax) -> bool {
    is_pl_sql_block(statement, syntax) || syntax == Syntax::TransactSql && has_keyword(statement, syntax, &["MERGE"])
}

/// The body of a SQLite trigger contains nested statements.
fn is_inside_trigger(statement: &str, syntax: Syntax) -> bool {
    syntax == Syntax::Sqlite
        && starts_with_keyword(statement, syntax, &["CREATE"])
        && iter_words(statement, syntax).take(3).any(|word| word.eq_ignore_ascii_case("TRIGGER"))
        && !statement.rsplit_once(';').is_some_and(|(_, last)| last.trim().eq_ignore_ascii_case("END"))
}

/// Returns `sql` without trailing semicolons and comments, so that text can be appended.
pub fn trim_statement_end(sql: &str, syntax: Syntax) -> &str {
    let mut offset = 0;
    let mut end = 0;
    for (token, text) in scan(sql, syntax) {
        offset += text.len();
        if token.is_code() && (text != ";" || requires_terminator(&sql[..offset], syntax)) {
            end = offset;
        }
    }
    &sql[..end]
}

/// Splits `sql` at its `?` placeholders. On PostgreSQL `??` is the operator `?`, as in JDBC.
pub fn split_at_placeholders(sql: &str, syntax: Syntax) -> Vec<String> {
    let mut segments = Vec::new();
    let mut segment = String::new();
    let mut tokens = scan(sql, syntax).map(|(_, text)| text).peekable();
    while let Some(text) = tokens.next() {
        if text == "?" && tokens.next_if(|next| syntax == Syntax::Postgres && *next == "?").is_none() {
            segments.push(std::mem::take(&mut segment));
        } else {
            segment.push_str(text);
        }
    }
    segments.push(segment);
    segments
}

pub fn iter_words(sql: &str, syntax: Syntax) -> impl Iterator<Item = &str> {
    scan(sql, syntax).filter(|(token, _)| *token == TokenKind::Word).map(|(_, text)| text)
}

pub(super) fn is_in_list(word: &str, list: &[&str]) -> bool {
    list.iter().any(|item| item.eq_ignore_ascii_case(word))
}

pub fn starts_with_keyword(sql: &str, syntax: Syntax, keywords: &[&str]) -> bool {
    iter_words(sql, syntax).next().is_some_and(|word| is_in_list(word, keywords))
}

pub fn has_keyword(sql: &str, syntax: Syntax, keywords: &[&str]) -> bool {
    iter_words(sql, syntax).any(|word| is_in_list(word, keywords))
}

/// Whether `sql` is one statement that an appended semicolon is certain to terminate, so that another can follow.
pub fn can_append_statement(sql: &str, syntax: Syntax) -> bool {
    let terminated_sql = format!("{sql};");
    let mut from_semicolon = scan(&terminated_sql, syntax).skip_while(|(_, text)| *text != ";");
    from_semicolon.next().is_some()
        && from_semicolon.next().is_none()
        && !sql.contains('\0')
        && !is_tokenization_ambiguous(sql, syntax)
}

/// Whether the end of a string or comment in `sql` depends on the server or its configuration.
pub fn is_tokenization_ambiguous(sql: &str, syntax: Syntax) -> bool {
    let is_ambiguous = |(token, text): (TokenKind, &str)| match token {
        TokenKind::Quoted | TokenKind::StringLiteral => text.contains("\\'") || text.contains("\\\""),
        TokenKind::Comment if text.starts_with("/*") => text[2..].contains("/*") || text[2..].starts_with(['!', 'M']),
        _ => false,
    };
    scan(sql, syntax).any(is_ambiguous) || sql.replace("\r\n", "").contains('\r')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_only_at_semicolons_in_code() {
        let script = "select ';' -- a;\n; do $f$ begin x; end $f$; /* ; */ ; select E'\\';'";
        assert_eq!(
            split_statements(script, Syntax::Postgres).unwrap(),
            ["select ';'", "do $f$ begin x; end $f$", "select E'\\';'"]
        );
        let trigger = "create trigger t after insert on a begin delete from b; end";
        assert_eq!(split_statements(&format!("{trigger}; select 1"), Syntax::Sqlite).unwrap(), [trigger, "select 1"]);
    }

    #[test]
    fn keeps_blocks_whole_and_required_terminators() {
        let block = "begin delete from t; commit; end;";
        let script =
            format!("drop table a; {block}\n/\nselect 4\n/\n2 from dual; create or replace procedure p as {block}");
        let procedure = format!("create or replace procedure p as {block}");
        assert_eq!(
            split_statements(&script, Syntax::Oracle).unwrap(),
            ["drop table a", block, "select 4\n/\n2 from dual", &procedure]
        );
        assert_eq!(trim_statement_end(block, Syntax::Oracle), block);
        assert_eq!(split_statements("merge t; select 1;", Syntax::TransactSql).unwrap(), ["merge t;", "select 1"]);
    }

    #[test]
    fn finds_placeholders_outside_strings_and_comments() {
        assert_eq!(split_at_placeholders("a ?? '?' /*?*/ = ?", Syntax::Postgres), ["a ? '?' /*?*/ = ", ""]);
        assert_eq!(split_at_placeholders("'\\'?' ? `?`", Syntax::MySql), ["'\\'?' ", " `?`"]);
    }

    #[test]
    fn cannot_append_after_unterminated_string_or_comment() {
        assert!(can_append_statement("update t set a = ';' /* ; */", Syntax::MySql));
        for sql in ["select 'O'Brien'", "select 1 -- why", "select 1 /*", "select $a$", "select 1; select 2"] {
            assert!(!can_append_statement(sql, Syntax::Postgres), "{sql}");
        }
    }
}
