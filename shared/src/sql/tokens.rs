//! The significant tokens of SQL for an unknown database, for finding whole identifiers outside strings and comments.

use std::ops::Range;

use super::{Syntax, TokenKind, scan};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    pub kind: TokenKind,
    /// Without its quotes.
    pub text: &'a str,
    /// The byte range of `text` in the SQL.
    pub range: Range<usize>,
}

impl Token<'_> {
    /// Whether it is this keyword or symbol, in any case.
    pub fn is_keyword(&self, word: &str) -> bool {
        matches!(self.kind, TokenKind::Word | TokenKind::Symbol) && self.text.eq_ignore_ascii_case(word)
    }

    /// Whether it is this name, quoted or not, in any case.
    pub fn matches_name(&self, name: &str) -> bool {
        matches!(self.kind, TokenKind::Word | TokenKind::Quoted) && crate::names::is_same_name(self.text, name)
    }
}

/// The tokens of `sql`, without its spaces and comments.
pub fn tokenize(sql: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut offset = 0;
    for (kind, text) in scan(sql, Syntax::Unknown) {
        let content = match kind {
            TokenKind::Quoted | TokenKind::StringLiteral => {
                let closing_quote = if text.starts_with('[') { "]" } else { &text[..1] };
                1..text.len() - usize::from(text[1..].ends_with(closing_quote))
            }
            _ => 0..text.len(),
        };
        if kind.is_code() {
            tokens.push(Token { kind, range: offset + content.start..offset + content.end, text: &text[content] });
        }
        offset += text.len();
    }
    tokens
}
