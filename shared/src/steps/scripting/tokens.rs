//! A JavaScript tokenizer that accepts any text, including Rhino's extensions. It reports no syntax errors.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// An identifier, or any word after a dot.
    Name,
    Keyword,
    String,
    /// A number or a regular expression.
    Literal,
    Punctuation,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    /// The byte offset of `text` in the source.
    pub offset: usize,
    /// A line break precedes it.
    pub starts_line: bool,
    /// A binary operator may follow it. False for `}`, which mostly ends a statement.
    pub ends_operand: bool,
    /// The index of the next token; for an opening bracket, of the token after the closing bracket.
    pub next_index: usize,
}

pub struct Tokens<'a>(Vec<Token<'a>>);

const KEYWORDS: [&str; 26] = [
    "break",
    "case",
    "catch",
    "const",
    "continue",
    "default",
    "delete",
    "do",
    "else",
    "finally",
    "for",
    "function",
    "if",
    "in",
    "instanceof",
    "new",
    "return",
    "switch",
    "throw",
    "try",
    "typeof",
    "var",
    "void",
    "while",
    "with",
    "debugger",
];
/// Longest first. Any other punctuation is one character.
const OPERATORS: [&str; 28] = [
    ">>>=", "===", "!==", ">>>", "<<=", ">>=", "**=", "...", "==", "!=", "<=", ">=", "&&", "||", "++", "--", "+=",
    "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<", ">>", "**", "=>",
];

impl<'a> Tokens<'a> {
    pub fn new(source: &'a str) -> Self {
        let mut tokens = Self(Vec::new());
        let mut open_brackets = Vec::new();
        let mut end_offset = 0;
        loop {
            let rest = skip_trivia(&source[end_offset..]);
            let offset = source.len() - rest.len();
            let Some((kind, length)) = scan_token(rest, tokens.0.last()) else { return tokens };
            let text = &rest[..length];
            let index = tokens.0.len();
            let starts_line = source[end_offset..offset].contains(['\n', '\r']);
            let mut ends_operand = !matches!(kind, TokenKind::Keyword | TokenKind::Punctuation);
            match text {
                "(" | "[" | "{" => open_brackets.push(index),
                ")" | "]" | "}" => {
                    if let Some(open_index) = open_brackets.pop() {
                        tokens.0[open_index].next_index = index + 1;
                        ends_operand = text != "}" && !tokens.opens_statement_header(open_index);
                    }
                }
                "++" | "--" => ends_operand = !starts_line && tokens.0.last().is_some_and(|last| last.ends_operand),
                _ => {}
            }
            tokens.0.push(Token { kind, text, offset, starts_line, ends_operand, next_index: index + 1 });
            end_offset = offset + length;
        }
    }

    /// The text of the token at `index`, or the empty string past the end.
    pub fn get_text(&self, index: usize) -> &'a str {
        self.0.get(index).map_or("", |token| token.text)
    }

    /// The text of the token before `index`, or the empty string at the start.
    pub fn get_previous_text(&self, index: usize) -> &'a str {
        index.checked_sub(1).map_or("", |previous| self.get_text(previous))
    }

    pub fn follows_operand(&self, index: usize) -> bool {
        index.checked_sub(1).is_some_and(|previous| self.0[previous].ends_operand)
    }

    /// Whether the token at `index` is an identifier, and not a property name after a dot.
    pub fn is_identifier(&self, index: usize) -> bool {
        self.0.get(index).is_some_and(|token| token.kind == TokenKind::Name) && self.get_previous_text(index) != "."
    }

    /// Whether an expression that ends before `index` is complete: no operator continues it.
    pub fn is_expression_end(&self, index: usize) -> bool {
        self.0.get(index).is_none_or(|token| {
            matches!(token.text, ";" | "," | ")" | "]" | "}")
                || token.starts_line && token.kind != TokenKind::Punctuation
        })
    }

    /// The indices of the tokens directly inside the brackets that open at `open_index`.
    pub fn list_children(&self, open_index: usize) -> impl Iterator<Item = usize> {
        let close_index = self.0[open_index].next_index - 1;
        std::iter::successors(Some(open_index + 1), |index| Some(self.0.get(*index)?.next_index))
            .take_while(move |index| *index < close_index)
    }

    /// Whether the bracket at `open_index` belongs to `if`, `for`, `for each`, `while` or `with`.
    fn opens_statement_header(&self, open_index: usize) -> bool {
        let keyword_index = open_index - usize::from(self.get_previous_text(open_index) == "each");
        let keyword = keyword_index.checked_sub(1).map(|index| &self.0[index]);
        self.get_text(open_index) == "("
            && keyword.is_some_and(|token| {
                token.kind == TokenKind::Keyword && matches!(token.text, "if" | "for" | "while" | "with")
            })
    }
}

impl<'a> std::ops::Deref for Tokens<'a> {
    type Target = [Token<'a>];

    fn deref(&self) -> &[Token<'a>] {
        &self.0
    }
}

/// Removes leading white space and comments.
fn skip_trivia(mut rest: &str) -> &str {
    loop {
        rest = rest.trim_start_matches(|character: char| character.is_whitespace() || character == '\u{feff}');
        rest = match (rest.strip_prefix("//"), rest.strip_prefix("/*")) {
            (Some(comment), _) => &comment[comment.find(['\n', '\r']).unwrap_or(comment.len())..],
            (_, Some(comment)) => comment.split_once("*/").map_or("", |(_, after)| after),
            _ => return rest,
        };
    }
}

/// The kind and byte length of the token with which `rest` starts.
fn scan_token(rest: &str, previous: Option<&Token>) -> Option<(TokenKind, usize)> {
    let first = rest.chars().next()?;
    let is_name_part = |character: char| character.is_alphanumeric() || matches!(character, '_' | '$');
    let is_number = rest.strip_prefix('.').unwrap_or(rest).starts_with(|character: char| character.is_ascii_digit());
    Some(match first {
        '"' | '\'' | '`' => (TokenKind::String, measure_quoted(rest, first)),
        '/' if !previous.is_some_and(|token| token.ends_operand) => {
            let flags = &rest[measure_quoted(rest, first)..];
            (TokenKind::Literal, rest.len() - flags.trim_start_matches(is_name_part).len())
        }
        _ if is_number => {
            let is_hexadecimal = rest.starts_with("0x") || rest.starts_with("0X");
            let is_end = |&(offset, character): &(usize, char)| match character {
                '+' | '-' => is_hexadecimal || !rest[..offset].ends_with(['e', 'E']),
                _ => character != '.' && !is_name_part(character),
            };
            (TokenKind::Literal, rest.char_indices().find(is_end).map_or(rest.len(), |(offset, _)| offset))
        }
        _ if is_name_part(first) => {
            let length = rest.len() - rest.trim_start_matches(is_name_part).len();
            let is_keyword = KEYWORDS.contains(&&rest[..length]) && previous.is_none_or(|token| token.text != ".");
            (if is_keyword { TokenKind::Keyword } else { TokenKind::Name }, length)
        }
        _ => {
            let operator = OPERATORS.iter().find(|operator| rest.starts_with(**operator));
            (TokenKind::Punctuation, operator.map_or(first.len_utf8(), |operator| operator.len()))
        }
    })
}

/// The byte length of a string or regular expression. An unterminated one ends with its line.
fn measure_quoted(rest: &str, delimiter: char) -> usize {
    let mut characters = rest.char_indices().skip(1).peekable();
    let mut is_in_class = false;
    while let Some((offset, character)) = characters.next() {
        match character {
            '\\' => {
                if let Some((_, '\r')) = characters.next() {
                    characters.next_if(|(_, next)| *next == '\n');
                }
            }
            '\n' if delimiter != '`' => return offset,
            '[' | ']' if delimiter == '/' => is_in_class = character == '[',
            _ if character == delimiter && !is_in_class => return offset + 1,
            _ => {}
        }
    }
    rest.len()
}
