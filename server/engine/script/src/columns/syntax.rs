//! Parses a subset of JavaScript: `var`, assignments, `if`, `switch`, and expressions without side effects.
//!
//! Invariant: all other text is rejected, so an accepted script is valid and has the same structure for QuickJS.

use std::collections::BTreeSet;

use samovar_shared::steps::scripting::tokens::{Token, TokenKind, Tokens};

/// These limits bound the recursion of parsing and lowering.
const MAX_TOKENS: usize = 4000;
const MAX_DEPTH: usize = 64;
/// Appended to the source. It is the last token only if every string and comment is terminated.
const END: &str = "#";
/// The words that the tokenizer reports as names, and that cannot be variables.
const RESERVED_WORDS: [&str; 14] = [
    "async", "await", "class", "enum", "export", "extends", "false", "import", "let", "null", "super", "this", "true",
    "yield",
];
/// Binary operators by ascending precedence.
const PRECEDENCE_LEVELS: [&[&str]; 6] =
    [&["||"], &["&&"], &["==", "!=", "===", "!=="], &["<", "<=", ">", ">="], &["+", "-"], &["*", "/", "%"]];

#[derive(Clone)]
pub enum Expression<'a> {
    Null,
    Boolean(bool),
    Number(f64),
    Text(String),
    /// The literal, with its slashes and flags.
    Regex(&'a str),
    Name(&'a str),
    Unary(&'a str, Box<Self>),
    /// Left-associative operators of one precedence level.
    Chain(Box<Self>, Vec<(&'a str, Self)>),
    /// The condition, and the values if it is true and false.
    Conditional(Box<[Self; 3]>),
    Property(Box<Self>, &'a str),
    /// The callee is a name or a property.
    Call(Box<Self>, Vec<Self>),
}

pub enum Statement<'a> {
    Assign(&'a str, Expression<'a>),
    /// The first arm whose condition is true runs, or else the last statements.
    If(Vec<Arm<'a>>, Vec<Self>),
}

pub type Arm<'a> = (Expression<'a>, Vec<Statement<'a>>);

pub struct Script<'a> {
    pub statements: Vec<Statement<'a>>,
    /// The variables that are declared or assigned anywhere.
    pub assigned_names: BTreeSet<&'a str>,
}

pub fn parse_script(source: &str) -> Option<Script<'_>> {
    // JavaScript and the tokenizer differ on whether these are white space or line breaks.
    if source.contains(['\0', '\u{85}', '\u{2028}', '\u{2029}']) {
        return None;
    }
    let terminated = format!("{source}\n{END}");
    let terminated_tokens = Tokens::new(&terminated);
    let tokens = Tokens::new(source);
    let is_terminated = terminated_tokens.len() == tokens.len() + 1 && terminated_tokens.last()?.text == END;
    if !is_terminated || tokens.len() > MAX_TOKENS {
        return None;
    }
    let mut parser = Parser { tokens, index: 0, depth: 0, assigned_names: BTreeSet::new() };
    let statements = parser.parse_statements(&[""])?;
    Some(Script { statements, assigned_names: parser.assigned_names })
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    index: usize,
    depth: usize,
    assigned_names: BTreeSet<&'a str>,
}

impl<'a> Parser<'a> {
    /// Returns the next token's text, which is empty at the end.
    fn peek(&self) -> &'a str {
        self.tokens.get_text(self.index)
    }

    fn read_token(&mut self) -> Option<Token<'a>> {
        self.index += 1;
        self.tokens.get(self.index - 1).copied()
    }

    fn consume(&mut self, text: &str) -> bool {
        let is_match = self.peek() == text;
        self.index += usize::from(is_match);
        is_match
    }

    fn expect(&mut self, text: &str) -> Option<()> {
        self.consume(text).then_some(())
    }

    fn starts_line(&self) -> bool {
        self.tokens.get(self.index).is_none_or(|token| token.starts_line)
    }

    /// Consumes a semicolon, or accepts a position at which JavaScript inserts one.
    fn end_statement(&mut self) -> Option<()> {
        (self.consume(";") || self.peek() == "}" || self.starts_line()).then_some(())
    }

    fn enter_nesting(&mut self) -> Option<()> {
        self.depth += 1;
        (self.depth <= MAX_DEPTH).then_some(())
    }

    fn read_name(&mut self) -> Option<&'a str> {
        let is_name_part = |c: char| c.is_ascii() || matches!(c, '\u{c0}'..='\u{24f}' | '\u{4e00}'..='\u{9fa5}');
        let token = self.read_token().filter(|token| token.kind == TokenKind::Name)?;
        Some(token.text).filter(|name| name.chars().all(is_name_part) && !RESERVED_WORDS.contains(name))
    }

    fn parse_statements(&mut self, terminators: &[&str]) -> Option<Vec<Statement<'a>>> {
        let mut statements = Vec::new();
        while !terminators.contains(&self.peek()) {
            statements.append(&mut self.parse_statement()?);
        }
        Some(statements)
    }

    fn parse_statement(&mut self) -> Option<Vec<Statement<'a>>> {
        self.enter_nesting()?;
        let mut statements = Vec::new();
        if self.consume("{") {
            statements = self.parse_statements(&["}"])?;
            self.expect("}")?;
        } else if self.consume("if") {
            statements.push(self.parse_if()?);
        } else if self.consume("switch") {
            statements.push(self.parse_switch()?);
        } else if self.consume("var") {
            loop {
                let name = self.read_name()?;
                self.assigned_names.insert(name);
                if self.consume("=") {
                    statements.push(Statement::Assign(name, self.parse_expression()?));
                }
                if !self.consume(",") {
                    break;
                }
            }
            self.end_statement()?;
        } else if !self.consume(";") {
            statements.push(self.parse_assignment()?);
            self.end_statement()?;
        }
        self.depth -= 1;
        Some(statements)
    }

    fn parse_assignment(&mut self) -> Option<Statement<'a>> {
        let name = self.read_name()?;
        self.assigned_names.insert(name);
        let operator = self.read_token()?;
        let variable = Box::new(Expression::Name(name));
        let value = match operator.text {
            "=" => self.parse_expression()?,
            "+=" | "-=" | "*=" | "/=" | "%=" => {
                Expression::Chain(variable, vec![(&operator.text[..1], self.parse_expression()?)])
            }
            "++" | "--" if !operator.starts_line => Expression::Chain(
                variable,
                vec![("-", Expression::Number(if operator.text == "++" { -1.0 } else { 1.0 }))],
            ),
            _ => return None,
        };
        Some(Statement::Assign(name, value))
    }

    fn parse_parenthesized(&mut self) -> Option<Expression<'a>> {
        self.expect("(")?;
        let expression = self.parse_expression()?;
        self.expect(")").map(|()| expression)
    }

    fn parse_if(&mut self) -> Option<Statement<'a>> {
        let mut arms = Vec::new();
        loop {
            arms.push((self.parse_parenthesized()?, self.parse_statement()?));
            if !self.consume("else") {
                return Some(Statement::If(arms, Vec::new()));
            }
            if !self.consume("if") {
                return Some(Statement::If(arms, self.parse_statement()?));
            }
        }
    }

    /// Accepts a `switch` in which no statement falls through to the next case, and `default` is last.
    fn parse_switch(&mut self) -> Option<Statement<'a>> {
        let discriminant = self.parse_parenthesized()?;
        self.expect("{")?;
        let mut arms = Vec::new();
        while self.peek() == "case" {
            let mut tests = Vec::new();
            while self.consume("case") {
                let test = Expression::Chain(discriminant.clone().into(), vec![("===", self.parse_expression()?)]);
                tests.push(("||", test));
                self.expect(":")?;
            }
            arms.push((Expression::Chain(Expression::Boolean(false).into(), tests), self.parse_case_body()?));
        }
        let default =
            if self.consume("default") { self.expect(":").and_then(|()| self.parse_case_body())? } else { Vec::new() };
        self.expect("}")?;
        (!arms.is_empty()).then_some(Statement::If(arms, default))
    }

    fn parse_case_body(&mut self) -> Option<Vec<Statement<'a>>> {
        let statements = self.parse_statements(&["break", "}"])?;
        if self.consume("break") {
            self.end_statement()?;
        }
        Some(statements)
    }

    fn parse_expression(&mut self) -> Option<Expression<'a>> {
        self.enter_nesting()?;
        let mut expression = self.parse_chain(0)?;
        if self.consume("?") {
            let if_true = self.parse_expression()?;
            self.expect(":")?;
            expression = Expression::Conditional(Box::new([expression, if_true, self.parse_expression()?]));
        }
        self.depth -= 1;
        Some(expression)
    }

    fn parse_chain(&mut self, min_level: usize) -> Option<Expression<'a>> {
        let mut left = self.parse_operand()?;
        for (level, operators) in PRECEDENCE_LEVELS.iter().enumerate().skip(min_level).rev() {
            let mut operations = Vec::new();
            while operators.contains(&self.peek()) {
                operations.push((self.read_token()?.text, self.parse_chain(level + 1)?));
            }
            if !operations.is_empty() {
                left = Expression::Chain(left.into(), operations);
            }
        }
        Some(left)
    }

    fn parse_operand(&mut self) -> Option<Expression<'a>> {
        let depth = self.depth;
        self.enter_nesting()?;
        let mut operand = if matches!(self.peek(), "!" | "-" | "+") {
            Expression::Unary(self.read_token()?.text, self.parse_operand()?.into())
        } else {
            self.parse_primary()?
        };
        while matches!(self.peek(), "." | "(") {
            self.enter_nesting()?;
            operand = if self.read_token()?.text == "." {
                Expression::Property(operand.into(), self.read_name()?)
            } else {
                let mut arguments = Vec::new();
                while !self.consume(")") {
                    if !arguments.is_empty() {
                        self.expect(",")?;
                    }
                    arguments.push(self.parse_expression()?);
                }
                Expression::Call(operand.into(), arguments)
            };
        }
        self.depth = depth;
        Some(operand)
    }

    fn parse_primary(&mut self) -> Option<Expression<'a>> {
        let token = *self.tokens.get(self.index)?;
        let literal = match (token.kind, token.text) {
            (_, "(") => return self.parse_parenthesized(),
            (_, "null") => Expression::Null,
            (_, "true" | "false") => Expression::Boolean(token.text == "true"),
            (TokenKind::String, text) => Expression::Text(decode_string(text)?),
            (TokenKind::Literal, text) if text.starts_with('/') => Expression::Regex(text),
            // A leading zero makes a number octal.
            (TokenKind::Literal, text) if !matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]) => {
                Expression::Number(text.parse().ok()?)
            }
            _ => return self.read_name().map(Expression::Name),
        };
        self.index += 1;
        Some(literal)
    }
}

fn decode_string(literal: &str) -> Option<String> {
    let quote = literal.chars().next().filter(|quote| *quote != '`')?;
    let mut characters = literal[1..].strip_suffix(quote)?.chars();
    let mut text = String::new();
    while let Some(character) = characters.next() {
        text.push(match character {
            '\r' => return None,
            '\\' => match characters.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'u' => {
                    let (digits, rest) = characters.as_str().split_at_checked(4)?;
                    characters = rest.chars();
                    char::from_u32(u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))?)?
                }
                escaped if escaped.is_ascii_punctuation() => escaped,
                _ => return None,
            },
            _ => character,
        });
    }
    Some(text)
}
