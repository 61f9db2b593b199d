//! Parses extended JSON, and binds the row values that `?{field}` refers to.
//!
//! Invariant: a row value becomes one scalar, or a part of one string. It never adds a member, an operator or code.

use mongodb::bson::{self, Bson, DateTime, Document, doc};
use samovar_core::error::{StepError, StepResult, fail};
use samovar_shared::error::ErrorCode;

/// MongoDB itself accepts fewer levels.
const MAX_DEPTH: usize = 200;
/// The names that make a document the notation of a scalar. `$date` is parsed separately.
const TYPE_NAMES: [&str; 13] = [
    "$oid",
    "$numberInt",
    "$numberLong",
    "$numberDouble",
    "$numberDecimal",
    "$binary",
    "$uuid",
    "$timestamp",
    "$regularExpression",
    "$symbol",
    "$minKey",
    "$maxKey",
    "$undefined",
];

/// A field of the current row.
pub struct Parameter {
    pub value: Bson,
    /// The value formatted with the field's mask.
    pub text: String,
}

/// How the server interprets a string.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Position {
    Data,
    /// A string that starts with `$` is a reference to a member.
    Expression,
    /// The arguments of `$function` or `$accumulator`, which include JavaScript.
    Function,
    JavaScript,
}

impl Position {
    fn enter_member(self, name: &str) -> Self {
        match (self, name) {
            (_, "$where") => Self::JavaScript,
            (_, "$function" | "$accumulator") => Self::Function,
            (Self::Function, "args" | "initArgs" | "accumulateArgs") | (Self::Data, "$expr") => Self::Expression,
            (Self::Function, _) => Self::JavaScript,
            (Self::Expression, "$match" | "$literal") => Self::Data,
            _ => self,
        }
    }
}

type ParameterLookup<'a> = &'a dyn Fn(&str) -> StepResult<Parameter>;

pub struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    /// Without it, `?{field}` has no special meaning.
    find_parameter: Option<ParameterLookup<'a>>,
    depth: usize,
}

pub fn parse_document(text: &str) -> StepResult<Document> {
    Parser::new(text, None).parse_document(Position::Data)
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, find_parameter: Option<ParameterLookup<'a>>) -> Self {
        Self { text, rest: text, find_parameter, depth: 0 }
    }

    /// Parses the whole text as one document.
    pub fn parse_document(self, position: Position) -> StepResult<Document> {
        match self.parse_single_value(position)? {
            Bson::Document(document) => Ok(document),
            _ => fail!(MalformedInput, "expected a JSON object"),
        }
    }

    pub fn parse_single_value(mut self, position: Position) -> StepResult<Bson> {
        let value = self.parse_value(position)?;
        self.expect_end().map(|()| value)
    }

    /// Parses the whole text as values that are separated by commas, with or without enclosing brackets.
    pub fn parse_list(mut self, position: Position) -> StepResult<Vec<Bson>> {
        let mut values = Vec::new();
        if self.consume("[") {
            values = self.parse_elements(position)?;
        } else {
            while !self.rest.trim_start().is_empty() {
                values.push(self.parse_value(position)?);
                self.consume(",");
            }
        }
        self.expect_end().map(|()| values)
    }

    fn create_error(&self, expected: &str) -> StepError {
        let column = self.text[..self.text.len() - self.rest.len()].chars().count() + 1;
        StepError::from_code(
            ErrorCode::MalformedInput,
            format!("invalid JSON at character {column}: expected {expected}"),
        )
    }

    fn consume(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> StepResult {
        if self.consume(token) { Ok(()) } else { Err(self.create_error(token)) }
    }

    fn expect_end(&mut self) -> StepResult {
        self.rest = self.rest.trim_start();
        if self.rest.is_empty() { Ok(()) } else { Err(self.create_error("the end of the text")) }
    }

    fn parse_value(&mut self, position: Position) -> StepResult<Bson> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            fail!(ResourceLimit, "the JSON is nested more than {MAX_DEPTH} levels deep");
        }
        let (value, starts_with_parameter) = if self.consume("{") {
            (convert_type_notation(self.parse_members(position)?)?, false)
        } else if self.consume("[") {
            (Bson::Array(self.parse_elements(position)?), false)
        } else if let Some(parameter) = self.parse_parameter(position)? {
            // Without quotes, Kettle reads the text "42" as a number.
            (parameter.value.as_str().and_then(parse_scalar).unwrap_or(parameter.value), true)
        } else if let Some((text, starts_with_parameter)) = self.parse_string(position)? {
            (Bson::String(text), starts_with_parameter)
        } else {
            (self.parse_word_value()?, false)
        };
        self.depth -= 1;
        let is_reference = position == Position::Expression && value.as_str().is_some_and(|text| text.starts_with('$'));
        Ok(if starts_with_parameter && is_reference { doc! { "$literal": value }.into() } else { value })
    }

    fn parse_members(&mut self, position: Position) -> StepResult<Document> {
        let mut document = Document::new();
        while !self.consume("}") {
            let name = match self.parse_string(position)? {
                Some((name, true)) if name.starts_with('$') => {
                    fail!(InvalidValue, "a row value cannot be the operator {name:?}")
                }
                Some((name, _)) => name,
                None => self.parse_word("a name")?.to_owned(),
            };
            self.expect(":")?;
            let value = self.parse_value(position.enter_member(&name))?;
            document.insert(name, value);
            if !self.consume(",") {
                self.expect("}")?;
                break;
            }
        }
        Ok(document)
    }

    fn parse_elements(&mut self, position: Position) -> StepResult<Vec<Bson>> {
        let mut elements = Vec::new();
        while !self.consume("]") {
            elements.push(self.parse_value(position)?);
            if !self.consume(",") {
                self.expect("]")?;
                break;
            }
        }
        Ok(elements)
    }

    fn parse_word(&mut self, expected: &str) -> StepResult<&'a str> {
        let is_delimiter = |character: char| !character.is_alphanumeric() && !"_$.+-".contains(character);
        let (word, rest) = self.rest.split_at(self.rest.find(is_delimiter).unwrap_or(self.rest.len()));
        self.rest = rest;
        if word.is_empty() { Err(self.create_error(expected)) } else { Ok(word) }
    }

    fn parse_word_value(&mut self) -> StepResult<Bson> {
        let word_start = self.rest;
        let type_name = match self.parse_word("a value")? {
            "ObjectId" => "$oid",
            "ISODate" => "$date",
            word => {
                return parse_scalar(word).ok_or_else(|| {
                    self.rest = word_start;
                    self.create_error("a value")
                });
            }
        };
        self.expect("(")?;
        let argument = self.parse_value(Position::Data)?;
        self.expect(")")?;
        convert_type_notation(doc! { type_name: argument })
    }

    fn parse_parameter(&mut self, position: Position) -> StepResult<Option<Parameter>> {
        let reference = self.rest.strip_prefix("?{").and_then(|rest| rest.split_once('}'));
        let Some((find_parameter, (name, rest))) = self.find_parameter.zip(reference) else { return Ok(None) };
        if position == Position::JavaScript {
            fail!(InvalidSetting, "?{{{name}}} is inside JavaScript, where its value could run as code; use $expr");
        }
        self.rest = rest;
        find_parameter(name).map(Some)
    }

    /// Returns the string, and whether its first character comes from a row value.
    fn parse_string(&mut self, position: Position) -> StepResult<Option<(String, bool)>> {
        let Some(quote) = ["\"", "'"].into_iter().find(|quote| self.consume(quote)) else { return Ok(None) };
        let mut text = String::new();
        let mut starts_with_parameter = false;
        loop {
            if let Some(rest) = self.rest.strip_prefix(quote) {
                self.rest = rest;
                return Ok(Some((text, starts_with_parameter)));
            }
            if let Some(parameter) = self.parse_parameter(position)? {
                starts_with_parameter |= text.is_empty() && !parameter.text.is_empty();
                text.push_str(&parameter.text);
            } else if self.rest.starts_with("\\u") {
                text.push_str(&self.parse_unicode_escapes()?);
            } else {
                let character = self.read_character(quote)?;
                text.push(if character == '\\' { unescape_character(self.read_character(quote)?) } else { character });
            }
        }
    }

    fn read_character(&mut self, expected: &str) -> StepResult<char> {
        let character = self.rest.chars().next().ok_or_else(|| self.create_error(expected))?;
        self.rest = &self.rest[character.len_utf8()..];
        Ok(character)
    }

    /// Parses consecutive `\uXXXX`, which may form surrogate pairs.
    fn parse_unicode_escapes(&mut self) -> StepResult<String> {
        let mut units = Vec::new();
        while let Some(rest) = self.rest.strip_prefix("\\u") {
            let unit = rest.get(..4).and_then(|digits| u16::from_str_radix(digits, 16).ok());
            units.push(unit.ok_or_else(|| self.create_error("four hexadecimal digits"))?);
            self.rest = &rest[4..];
        }
        String::from_utf16(&units).map_err(|_| self.create_error("a complete surrogate pair"))
    }
}

fn unescape_character(character: char) -> char {
    match character {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'b' => '\u{8}',
        'f' => '\u{c}',
        other => other,
    }
}

fn parse_scalar(word: &str) -> Option<Bson> {
    match word {
        "null" => Some(Bson::Null),
        "true" | "false" => Some(Bson::Boolean(word == "true")),
        _ if !word.trim_start_matches('-').starts_with(|character: char| character.is_ascii_digit()) => None,
        _ => {
            word.parse().map(Bson::Int32).or(word.parse().map(Bson::Int64)).ok().or(word.parse().ok().map(Bson::Double))
        }
    }
}

/// Converts a document such as `{"$oid": "..."}` to its scalar, and returns any other unchanged.
fn convert_type_notation(document: Document) -> StepResult<Bson> {
    let Some((name, value)) = document.iter().next().filter(|_| document.len() == 1) else {
        return Ok(document.into());
    };
    let scalar = match (name.as_str(), value) {
        ("$date", Bson::DateTime(_)) => Some(value.clone()),
        ("$date", Bson::String(text)) => DateTime::parse_rfc3339_str(text)
            .or_else(|_| DateTime::parse_rfc3339_str(format!("{text}T00:00:00Z")))
            .ok()
            .map(Bson::DateTime),
        ("$date", _) => {
            value.as_i64().or(value.as_i32().map(i64::from)).map(|millis| DateTime::from_millis(millis).into())
        }
        _ if TYPE_NAMES.contains(&name.as_str()) => bson::deserialize_from_document(document.clone()).ok(),
        _ => return Ok(document.into()),
    };
    match scalar {
        Some(scalar) => Ok(scalar),
        None => fail!(MalformedInput, "{value} is not a valid {name}"),
    }
}
