//! The lexical rules of each family of SQL dialects.

/// Selects the rules for quotes, comments and statement terminators.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// Accepts the quotes of every dialect. A Kettle variable is part of the word that contains it.
    Unknown,
    /// Standard SQL, with the `$$` strings of H2 and Snowflake.
    Standard,
    Postgres,
    MySql,
    Sqlite,
    Oracle,
    /// SQL Server and Sybase.
    TransactSql,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A keyword, a number or an unquoted name.
    Word,
    /// A name in double quotes, backticks or brackets.
    Quoted,
    StringLiteral,
    Comment,
    Space,
    /// Any other single character.
    Symbol,
}

impl TokenKind {
    pub fn is_code(self) -> bool {
        !matches!(self, Self::Space | Self::Comment)
    }
}

/// Returns every token of `sql`, with its quotes. Their concatenation is `sql`.
pub fn scan(sql: &str, syntax: Syntax) -> impl Iterator<Item = (TokenKind, &str)> {
    let mut rest = sql;
    std::iter::from_fn(move || {
        let (kind, length) = scan_token(rest, syntax)?;
        let text;
        (text, rest) = rest.split_at(length);
        Some((kind, text))
    })
}

pub fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

/// Returns the kind and the byte length of the first token of `sql`. An unterminated token extends to the end.
pub(super) fn scan_token(sql: &str, syntax: Syntax) -> Option<(TokenKind, usize)> {
    let first_character = sql.chars().next()?;
    let find_end = |start: usize, end: &str| find_end(sql, start, end);
    Some(match (first_character, syntax) {
        _ if starts_line_comment(sql, syntax) => (TokenKind::Comment, get_first_line(sql).len()),
        ('/', Syntax::TransactSql) if sql.starts_with("/*") => (TokenKind::Comment, measure_nested_comment(sql)),
        ('/', _) if sql.starts_with("/*") => (TokenKind::Comment, find_end(2, "*/")),
        ('\'', Syntax::Unknown) => (TokenKind::StringLiteral, measure_string_literal(sql)),
        ('\'', _) => (TokenKind::StringLiteral, measure_quoted_token(sql, b'\'', syntax == Syntax::MySql)),
        ('"' | '`', Syntax::Unknown) => (TokenKind::Quoted, find_end(1, &sql[..1])),
        ('"', _) => (TokenKind::Quoted, measure_quoted_token(sql, b'"', syntax == Syntax::MySql)),
        ('`', Syntax::MySql | Syntax::Sqlite | Syntax::Standard) => {
            (TokenKind::Quoted, measure_quoted_token(sql, b'`', false))
        }
        ('[', Syntax::Sqlite | Syntax::Unknown) => (TokenKind::Quoted, find_end(1, "]")),
        ('[', Syntax::TransactSql) => (TokenKind::Quoted, measure_quoted_token(sql, b']', false)),
        ('E' | 'e', Syntax::Postgres) if sql[1..].starts_with('\'') => {
            (TokenKind::StringLiteral, 1 + measure_quoted_token(&sql[1..], b'\'', true))
        }
        ('Q' | 'q' | 'N' | 'n', Syntax::Oracle) if let Some(length) = measure_q_quote(sql) => {
            (TokenKind::StringLiteral, length)
        }
        ('$', Syntax::Postgres) => match sql[1..].find(|c: char| !c.is_alphanumeric() && c != '_') {
            Some(end) if sql[end + 1..].starts_with('$') => {
                (TokenKind::StringLiteral, find_end(end + 2, &sql[..end + 2]))
            }
            _ => (TokenKind::Symbol, 1),
        },
        ('$', Syntax::Standard) if sql.starts_with("$$") => (TokenKind::StringLiteral, find_end(2, "$$")),
        _ if first_character.is_whitespace() => (TokenKind::Space, sql.len() - sql.trim_start().len()),
        _ => match measure_word(sql, syntax) {
            0 => (TokenKind::Symbol, first_character.len_utf8()),
            length => (TokenKind::Word, length),
        },
    })
}

/// Returns the offset after the first `terminator` from `start`, or the length of `sql`.
fn find_end(sql: &str, start: usize, terminator: &str) -> usize {
    sql[start..].find(terminator).map_or(sql.len(), |offset| start + offset + terminator.len())
}

/// On MySQL, `--` starts a comment only before whitespace or a control character.
fn starts_line_comment(sql: &str, syntax: Syntax) -> bool {
    match sql.strip_prefix("--") {
        Some(rest) => syntax != Syntax::MySql || rest.bytes().next().is_none_or(|byte| byte <= b' ' || byte == 0x7f),
        None => syntax == Syntax::MySql && sql.starts_with('#'),
    }
}

fn measure_nested_comment(sql: &str) -> usize {
    let mut depth = 0;
    let mut offset = 0;
    while let Some(pair) = sql.as_bytes().get(offset..offset + 2) {
        let depth_change = i32::from(pair == b"/*") - i32::from(pair == b"*/");
        depth += depth_change;
        offset += if depth_change == 0 { 1 } else { 2 };
        if depth == 0 {
            return offset;
        }
    }
    sql.len()
}

/// Measures Oracle's `q'[it's]'` or `nq'!it's!'`.
fn measure_q_quote(sql: &str) -> Option<usize> {
    let body = sql.strip_prefix(['n', 'N']).unwrap_or(sql).strip_prefix(['q', 'Q'])?.strip_prefix('\'')?;
    let opening = body.chars().next()?;
    let closing = "[{(<".find(opening).map_or(opening, |index| char::from(b"]})>"[index]));
    Some(find_end(sql, sql.len() - body.len() + opening.len_utf8(), &format!("{closing}'")))
}

fn measure_word(text: &str, syntax: Syntax) -> usize {
    let is_word_part = |c: char| {
        is_word_character(c)
            || matches!((c, syntax), ('#' | '@', Syntax::Unknown | Syntax::TransactSql) | ('#', Syntax::Oracle))
    };
    let mut rest = text;
    loop {
        let variable =
            rest.strip_prefix("${").filter(|_| syntax == Syntax::Unknown).and_then(|name| name.split_once('}'));
        match variable.map(|(_, after)| after).or_else(|| rest.strip_prefix(is_word_part)) {
            Some(after) => rest = after,
            None => return text.len() - rest.len(),
        }
    }
}

pub(super) fn get_first_line(sql: &str) -> &str {
    &sql[..sql.find(['\n', '\r']).unwrap_or(sql.len())]
}

fn measure_quoted_token(sql: &str, closing_quote: u8, has_escapes: bool) -> usize {
    let bytes = sql.as_bytes();
    let mut offset = 1;
    while offset < bytes.len() {
        let is_quote = bytes[offset] == closing_quote;
        if is_quote && bytes.get(offset + 1) != Some(&closing_quote) {
            return offset + 1;
        }
        offset += if is_quote || has_escapes && bytes[offset] == b'\\' { 2 } else { 1 };
    }
    sql.len()
}

/// MySQL escapes a quote with a backslash, and other dialects may end a string with one (`'C:\'`). The next character
/// disambiguates.
fn measure_string_literal(text: &str) -> usize {
    let is_escaped = |offset: usize| {
        let backslash_count = text[..offset].bytes().rev().take_while(|&byte| byte == b'\\').count();
        backslash_count % 2 == 1 && text[offset + 1..].starts_with(char::is_alphanumeric)
    };
    text.match_indices('\'')
        .skip(1)
        .find(|(offset, _)| !is_escaped(*offset))
        .map_or(text.len(), |(offset, _)| offset + 1)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn list_code(sql: &str, syntax: Syntax) -> Vec<&str> {
        scan(sql, syntax).filter(|(kind, _)| kind.is_code()).map(|(_, text)| text).collect()
    }

    #[test]
    fn reads_each_dialects_quotes_and_comments() {
        assert_eq!(list_code("[a]];b] /* /* ; */ ; */ #t @v", Syntax::TransactSql), ["[a]];b]", "#t", "@v"]);
        assert_eq!(list_code("q'[it's;]' Nq'!'!' q", Syntax::Oracle), ["q'[it's;]'", "Nq'!'!'", "q"]);
        assert_eq!(list_code("$$a;b$$ x[1]", Syntax::Standard), ["$$a;b$$", "x", "[", "1", "]"]);
    }

    proptest! {
        #[test]
        fn tokens_cover_any_text(sql in "[-'\"`\\\\$/*#;?{}\\[\\]EeqN é\n]{0,24}") {
            use Syntax::*;
            for syntax in [Unknown, Standard, Postgres, MySql, Sqlite, Oracle, TransactSql] {
                prop_assert_eq!(&scan(&sql, syntax).map(|(_, text)| text).collect::<String>(), &sql);
            }
        }
    }
}
