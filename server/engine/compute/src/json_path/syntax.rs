//! Parses JsonPath expressions.

use std::cmp::Ordering;

use samovar_core::error::{StepError, StepResult, fail};
use samovar_formats::json::Item;
use samovar_shared::error::ErrorCode;
use samovar_shared::value::quote_text;

use super::filter::{Filter, Operand, Relation};
use super::{Path, Segment};
use crate::java_regex;

/// Parsing a filter recurses once for each of its brackets and negations.
const MAX_NESTING_DEPTH: usize = 200;

/// An operator precedes any shorter operator that is its prefix.
const RELATIONS: [(&str, Relation); 16] = [
    ("===", Relation::Identical),
    ("!==", Relation::NotIdentical),
    ("==", Relation::Equal),
    ("!=", Relation::NotEqual),
    ("<=", Relation::Order(Ordering::is_le)),
    (">=", Relation::Order(Ordering::is_ge)),
    ("<", Relation::Order(Ordering::is_lt)),
    (">", Relation::Order(Ordering::is_gt)),
    ("in", Relation::In),
    ("nin", Relation::NotIn),
    ("contains", Relation::Contains),
    ("subsetof", Relation::SubsetOf),
    ("anyof", Relation::AnyOf),
    ("noneof", Relation::NoneOf),
    ("size", Relation::Size),
    ("empty", Relation::Empty),
];

pub fn parse_path(text: &str) -> StepResult<Path> {
    let text = text.trim();
    if text.is_empty() {
        fail!(InvalidSetting, "the expression is empty");
    }
    if text.matches(['(', '[', '!']).count() > MAX_NESTING_DEPTH {
        fail!(ResourceLimit, "the expression has more than {MAX_NESTING_DEPTH} brackets");
    }
    let segments = text.strip_prefix(['$', '@']).map_or_else(|| format!(".{text}"), str::to_owned);
    let mut parser = PathParser(&segments);
    let path = parser.parse_segments(false)?;
    if parser.0.is_empty() { Ok(path) } else { Err(parser.create_syntax_error("a dot or a bracket")) }
}

/// Wraps the remaining unparsed text.
struct PathParser<'a>(&'a str);

impl<'a> PathParser<'a> {
    /// Consumes `token`, after any whitespace, if it is next. Returns whether it was consumed.
    fn consume_token(&mut self, token: &str) -> bool {
        let rest =
            self.0.trim_start().split_at_checked(token.len()).filter(|(next, _)| next.eq_ignore_ascii_case(token));
        rest.map(|(_, rest)| self.0 = rest).is_some()
    }

    fn expect_token(&mut self, token: &str) -> StepResult {
        if self.consume_token(token) { Ok(()) } else { Err(self.create_syntax_error(token)) }
    }

    fn take_while(&mut self, predicate: impl Fn(char) -> bool) -> &'a str {
        let prefix;
        (prefix, self.0) = self.0.split_at(self.0.find(|c| !predicate(c)).unwrap_or(self.0.len()));
        prefix
    }

    fn create_syntax_error(&self, expected: &str) -> StepError {
        let actual = if self.0.is_empty() { "the end of the expression".to_owned() } else { quote_text(self.0) };
        StepError::from_code(ErrorCode::InvalidSetting, format!("expected {expected}, found {actual}"))
    }

    /// Parses one or more items delimited by `separator`.
    fn parse_list<T>(
        &mut self,
        separator: &str,
        parse_item: impl Fn(&mut Self) -> StepResult<T>,
    ) -> StepResult<Vec<T>> {
        let mut items = vec![parse_item(self)?];
        while self.consume_token(separator) {
            items.push(parse_item(self)?);
        }
        Ok(items)
    }

    fn parse_segments(&mut self, is_in_filter: bool) -> StepResult<Path> {
        let mut segments = Vec::new();
        while self.0.starts_with(['.', '[']) {
            if self.take_while(|c| c == '.').len() > 1 {
                segments.push(Segment::Descendants);
            }
            segments.push(if self.consume_token("[") { self.parse_bracket()? } else { self.parse_name(is_in_filter)? });
        }
        Ok(Path(segments))
    }

    fn parse_name(&mut self, is_in_filter: bool) -> StepResult<Segment> {
        let terminators = if is_in_filter { ".[( )],=!<>&|" } else { ".[(" };
        Ok(match self.take_while(|c| !terminators.contains(c)) {
            "" => return Err(self.create_syntax_error("a key")),
            "*" => Segment::All,
            "length" | "size" if self.consume_token("()") => Segment::Length,
            "sum" if self.consume_token("()") => Segment::Aggregate(|numbers| numbers.iter().sum()),
            "avg" if self.consume_token("()") => {
                Segment::Aggregate(|numbers| numbers.iter().sum::<f64>() / numbers.len() as f64)
            }
            "min" if self.consume_token("()") => {
                Segment::Aggregate(|numbers| numbers.iter().copied().fold(f64::MAX, f64::min))
            }
            "max" if self.consume_token("()") => {
                Segment::Aggregate(|numbers| numbers.iter().copied().fold(f64::MIN, f64::max))
            }
            name if self.0.starts_with('(') => fail!(Unsupported, "the function {name}() is not supported"),
            key => Segment::Key(key.to_owned()),
        })
    }

    fn parse_bracket(&mut self) -> StepResult<Segment> {
        let segment = if self.consume_token("*") {
            Segment::All
        } else if self.consume_token("?") {
            Segment::Filter(self.parse_condition()?)
        } else if self.0.trim_start().starts_with(['\'', '"']) {
            let mut keys = self.parse_list(",", Self::parse_string)?;
            if keys.len() == 1 { Segment::Key(keys.remove(0)) } else { Segment::Keys(keys) }
        } else {
            let numbers = self.take_while(|c| c.is_ascii_digit() || "-,: ".contains(c));
            let parse_bound = |text: &str| (!text.trim().is_empty()).then(|| text.trim().parse()).transpose();
            let segment = match numbers.split_once(':') {
                Some((from, to)) => parse_bound(from).and_then(|from| Ok(Segment::Slice(from, parse_bound(to)?))),
                None => {
                    numbers.split(',').map(|index| index.trim().parse()).collect::<Result<_, _>>().map(Segment::Indexes)
                }
            };
            segment.map_err(|_| self.create_syntax_error("an index, a key in quotes, * or a filter"))?
        };
        self.expect_token("]")?;
        Ok(segment)
    }

    fn parse_string(&mut self) -> StepResult<String> {
        let Some(quote) = ["'", "\""].into_iter().find(|quote| self.consume_token(quote)) else {
            return Err(self.create_syntax_error("a quote"));
        };
        let mut text = String::new();
        let mut characters = self.take_until(quote)?.chars();
        while let Some(c) = characters.next() {
            text.push(match (c == '\\').then(|| characters.next()).flatten() {
                Some('n') => '\n',
                Some('r') => '\r',
                Some('t') => '\t',
                Some('u') => u32::from_str_radix(&characters.by_ref().take(4).collect::<String>(), 16)
                    .ok()
                    .and_then(char::from_u32)
                    .ok_or_else(|| StepError::new("a \\u escape is not a valid code point"))?,
                escaped => escaped.unwrap_or(c),
            });
        }
        Ok(text)
    }

    /// Consumes and returns the text up to the next `delimiter` that is not escaped by a backslash.
    fn take_until(&mut self, delimiter: &str) -> StepResult<&'a str> {
        let is_unescaped =
            |offset: &usize| self.0[..*offset].bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 0;
        let Some(end) = self.0.match_indices(delimiter).map(|(offset, _)| offset).find(is_unescaped) else {
            fail!("missing closing {delimiter}");
        };
        let text = &self.0[..end];
        self.0 = &self.0[end + delimiter.len()..];
        Ok(text)
    }

    fn parse_condition(&mut self) -> StepResult<Filter> {
        self.parse_list("||", |parser| parser.parse_list("&&", Self::parse_predicate).map(Filter::All)).map(Filter::Any)
    }

    fn parse_predicate(&mut self) -> StepResult<Filter> {
        if self.consume_token("!") {
            return Ok(Filter::Not(Box::new(self.parse_predicate()?)));
        }
        if self.consume_token("(") {
            let condition = self.parse_condition()?;
            return self.expect_token(")").map(|()| condition);
        }
        let left = self.parse_operand()?;
        if self.consume_token("=~") {
            self.expect_token("/")?;
            let pattern = self.take_until("/")?;
            let flags = self.take_while(|c| c.is_ascii_alphabetic());
            let flags = if flags.is_empty() { String::new() } else { format!("(?{flags})") };
            return Ok(Filter::Matches(left, Box::new(java_regex::compile_full_match(&format!("{flags}{pattern}"))?)));
        }
        Ok(match RELATIONS.into_iter().find(|(operator, _)| self.consume_token(operator)) {
            Some((_, relation)) => Filter::Compare(left, relation, self.parse_operand()?),
            None => Filter::Exists(left),
        })
    }

    fn parse_operand(&mut self) -> StepResult<Operand> {
        self.0 = self.0.trim_start();
        if self.consume_token("@") {
            return self.parse_segments(true).map(Operand::Relative);
        }
        if self.consume_token("$") {
            return self.parse_segments(true).map(Operand::Absolute);
        }
        if self.consume_token("[") {
            if self.consume_token("]") {
                return Ok(Operand::List(Vec::new()));
            }
            let list = self.parse_list(",", Self::parse_constant)?;
            return self.expect_token("]").map(|()| Operand::List(list));
        }
        self.parse_constant().map(Operand::Constant)
    }

    fn parse_constant(&mut self) -> StepResult<Item<'static>> {
        self.0 = self.0.trim_start();
        if self.0.starts_with(['\'', '"']) {
            return Ok(Item::Text(self.parse_string()?.into()));
        }
        let error = self.create_syntax_error("a path, a number or text in quotes");
        Ok(match self.take_while(|c| c.is_ascii_alphanumeric() || "+-.".contains(c)) {
            "null" => Item::Null,
            "true" => Item::Boolean(true),
            "false" => Item::Boolean(false),
            digits if digits.parse::<f64>().is_ok() => Item::Number(digits.to_owned().into()),
            _ => return Err(error),
        })
    }
}
