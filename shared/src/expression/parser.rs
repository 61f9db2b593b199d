//! State that the two parsers share: the position in the text, the nesting limit, and operator precedence.

use super::{Expression, MAX_NESTING, Node, Operator, ParseError};

pub type ParseResult<T> = Result<T, ParseError>;

pub struct Grammar<F: 'static> {
    /// Each operator with its precedence. A spelling must precede any spelling that is a prefix of it.
    pub operators: &'static [(&'static str, Operator, u8)],
    pub parse_operand: fn(&mut Parser<'_, F>) -> ParseResult<Node<F>>,
    /// Returns the text after a leading comment, or `None` if there is no comment.
    pub skip_comment: fn(&str) -> Option<&str>,
}

pub struct Parser<'a, F: 'static> {
    text: &'a str,
    pub rest: &'a str,
    pub depth: usize,
    fields: Vec<String>,
    grammar: &'static Grammar<F>,
}

impl<'a, F> Parser<'a, F> {
    pub fn new(text: &'a str, grammar: &'static Grammar<F>) -> Self {
        Self { text, rest: text, depth: 0, fields: Vec::new(), grammar }
    }

    pub fn finish(mut self, root: Node<F>) -> ParseResult<Expression<F>> {
        if self.peek().is_some() {
            return self.fail_expected("an operator");
        }
        Ok(Expression { root, fields: self.fields })
    }

    /// The next character after white space and comments.
    pub fn peek(&mut self) -> Option<char> {
        loop {
            self.rest = self.rest.trim_start();
            let Some(rest) = (self.grammar.skip_comment)(self.rest) else { return self.rest.chars().next() };
            self.rest = rest;
        }
    }

    pub fn consume_token(&mut self, token: &str) -> bool {
        self.peek();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    pub fn expect(&mut self, token: &str) -> ParseResult<()> {
        if self.consume_token(token) { Ok(()) } else { self.fail_expected(&format!("\"{token}\"")) }
    }

    pub fn take_while(&mut self, mut predicate: impl FnMut(char) -> bool) -> &'a str {
        let (prefix, rest) = self.rest.split_at(self.rest.find(|c| !predicate(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        prefix
    }

    pub fn read_identifier(&mut self) -> &'a str {
        self.peek();
        self.take_while(|c| c.is_alphanumeric() || c == '_' || c == '$')
    }

    /// Reads a numeric literal, including its exponent and any letters in it.
    pub fn read_numeral(&mut self) -> &'a str {
        let mut previous_char = ' ';
        let is_hex = self.rest.starts_with("0x");
        self.take_while(|c| {
            let after_exponent = matches!(std::mem::replace(&mut previous_char, c), 'e' | 'E') && !is_hex;
            c.is_ascii_alphanumeric() || c == '.' || c == '_' || after_exponent && matches!(c, '+' | '-')
        })
    }

    pub fn fail_syntax<T>(&self, message: String) -> ParseResult<T> {
        let consumed = &self.text[..self.text.len() - self.rest.len()];
        let column = consumed.chars().rev().take_while(|c| *c != '\n').count() + 1;
        Err(ParseError::Syntax { line: consumed.matches('\n').count() + 1, column, message })
    }

    pub fn fail_expected<T>(&mut self, expected: &str) -> ParseResult<T> {
        let actual = self.peek().map_or_else(|| "the end".into(), |c| format!("\"{c}\""));
        self.fail_syntax(format!("expected {expected}, but found {actual}"))
    }

    pub fn intern_field(&mut self, name: &str) -> Node<F> {
        Node::Field(self.fields.iter().position(|field_name| field_name == name).unwrap_or_else(|| {
            self.fields.push(name.into());
            self.fields.len() - 1
        }))
    }

    pub fn enter_nesting(&mut self) -> ParseResult<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return self.fail_syntax(format!(
                "the expression is nested more than {MAX_NESTING} deep; compute a subexpression in a separate field"
            ));
        }
        Ok(())
    }

    /// Parses operands joined by operators whose precedence is at least `min_precedence`.
    pub fn parse_chain(&mut self, min_precedence: u8) -> ParseResult<Node<F>> {
        let depth = self.depth;
        self.enter_nesting()?;
        let first = (self.grammar.parse_operand)(self)?;
        let mut operations = Vec::new();
        self.depth = depth + 1;
        while let Some((operator, precedence)) = self.parse_operator(min_precedence) {
            operations.push((operator, self.parse_chain(precedence + 1)?));
        }
        self.depth = depth;
        Ok(if operations.is_empty() { first } else { Node::Chain(first.into(), operations) })
    }

    fn parse_operator(&mut self, min_precedence: u8) -> Option<(Operator, u8)> {
        self.peek();
        let entry = self.grammar.operators.iter().find(|(spelling, ..)| self.rest.starts_with(spelling));
        entry
            .filter(|(spelling, _, precedence)| *precedence >= min_precedence && self.consume_token(spelling))
            .map(|entry| (entry.1, entry.2))
    }

    /// Parses the arguments after an opening parenthesis, including the closing one.
    pub fn parse_arguments(
        &mut self,
        separator: &str,
        parse_argument: fn(&mut Self) -> ParseResult<Node<F>>,
    ) -> ParseResult<Vec<Node<F>>> {
        let mut arguments = Vec::new();
        while !self.consume_token(")") {
            if !arguments.is_empty() && !self.consume_token(separator) {
                return self.fail_expected(&format!("\"{separator}\" or \")\""));
            }
            arguments.push(parse_argument(self)?);
        }
        Ok(arguments)
    }
}
