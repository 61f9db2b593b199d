//! Run errors as data.
//!
//! Entry point: [`Failure`], which `ValueError` and the engine's `StepError` and `RowError` all contain. The code that
//! detects an error creates it, and each caller adds the members that it knows: the field, the row, the step.
//!
//! Invariant: `message` is for display only. Code that inspects an error reads its structured members.

mod code;

use std::borrow::Cow;
use std::fmt::{self, Display};

pub use code::ErrorCode;
use serde::{Deserialize, Serialize};

/// The message reported for a panic. The panic payload may contain row data, so it goes only to standard error.
pub const INTERNAL_ERROR_MESSAGE: &str = "Internal error (panic). See standard error for details";

/// A longer [`Failure::value`] is truncated.
const MAX_VALUE_BYTES: usize = 1000;

/// An error of a run. Every member but `message` is optional in JSON.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Failure {
    pub code: ErrorCode,
    /// The step or job entry. `None` if the error applies to the whole file.
    pub step: Option<String>,
    /// If `step` failed because a file that it called did: the chain of called files, outermost first.
    pub callees: Vec<FailedCallee>,
    /// The one-based number of the row among those that the innermost failing step has read.
    pub row: Option<u64>,
    pub field: Option<String>,
    /// The invalid value of a row or of a setting.
    pub value: Option<String>,
    /// The file or directory that the step could not use.
    pub path: Option<String>,
    /// The one-based line in that file.
    pub line: Option<u64>,
    /// The complete text. It may contain row data, also from a database or a script.
    pub message: String,
    /// The cause in words that cannot contain row data, if the source of the error has such words.
    pub summary: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FailedCallee {
    /// The name of the called transformation or job.
    pub name: String,
    pub step: Option<String>,
}

impl Failure {
    #[cold]
    pub fn new(code: ErrorCode, message: impl Display) -> Self {
        Self { code, message: message.to_string(), ..Self::default() }
    }

    /// Creates an error whose `message` depends only on documents and counters, so that the run history may store it.
    #[cold]
    pub fn new_data_free(code: ErrorCode, message: impl Display) -> Self {
        let message = message.to_string();
        Self { code, summary: Some(message.clone()), message, ..Self::default() }
    }

    /// Creates the error that is reported for a panic.
    pub fn new_internal() -> Self {
        Self::new_data_free(ErrorCode::Internal, INTERNAL_ERROR_MESSAGE)
    }

    pub fn with_code(self, code: ErrorCode) -> Self {
        Self { code, ..self }
    }

    /// Sets `code` unless the source of the error has set one.
    pub fn with_default_code(self, code: ErrorCode) -> Self {
        if self.code == ErrorCode::Unclassified { self.with_code(code) } else { self }
    }

    pub fn with_step(self, step: &str) -> Self {
        Self { step: Some(step.to_owned()), ..self }
    }

    /// Sets `field` and leaves the message as it is. See also [`Self::in_field`].
    pub fn with_field(self, field: &str) -> Self {
        Self { field: Some(field.to_owned()), ..self }
    }

    pub fn with_value(self, value: &str) -> Self {
        Self { value: Some(value.to_owned()), ..self }
    }

    pub fn with_path(self, path: impl Display) -> Self {
        Self { path: Some(path.to_string()), ..self }
    }

    /// Prefixes the message with `context`, such as the operation that failed.
    pub fn with_context(self, context: impl Display) -> Self {
        self.map_message(|message| format!("{context}: {message}"))
    }

    /// Rewrites the message and retains all other members.
    pub fn map_message(self, rewrite: impl FnOnce(String) -> String) -> Self {
        Self { message: rewrite(self.message), ..self }
    }

    /// Sets `field`, and prefixes the message with it.
    pub fn in_field(self, field: &str) -> Self {
        self.with_field(field).with_context(format_args!("field {field:?}"))
    }

    /// Sets `path`, and prefixes the message with it.
    pub fn in_file(self, path: impl Display) -> Self {
        self.with_context(&path).with_path(path)
    }

    /// Sets `path` and the one-based `line`, and prefixes the message with them.
    pub fn at_line(self, path: impl Display, line: u64) -> Self {
        let located = self.map_message(|message| format!("{path}, line {line}, {message}"));
        Self { line: Some(line), ..located.with_path(path) }
    }

    /// Converts the failure of the called file `name` to a failure of its caller, which has yet to set `step`.
    pub fn in_callee(mut self, name: &str) -> Self {
        let step = self.step.take();
        let location = step.as_ref().map(|step| format!(" at {step:?}")).unwrap_or_default();
        self.callees.insert(0, FailedCallee { name: name.to_owned(), step });
        self.with_context(format_args!("{name:?} failed{location}"))
    }

    /// Sets the one-based `row`, and prefixes the message with it.
    pub fn at_row(self, row: u64) -> Self {
        Self { row: Some(row), ..self.with_context(format_args!("row {row}")) }
    }

    /// Prepares the error to leave the engine: applies `redact` to every member that could contain a secret, and only
    /// then truncates `value`, so that no prefix of a secret remains.
    pub fn redact_secrets(mut self, redact: impl Fn(&str) -> String) -> Self {
        let optional_texts = [&mut self.field, &mut self.value, &mut self.path, &mut self.summary];
        for text in optional_texts.into_iter().flatten().chain([&mut self.message]) {
            *text = redact(text);
        }
        if let Some(value) = &mut self.value {
            value.truncate(value.floor_char_boundary(MAX_VALUE_BYTES));
        }
        self
    }

    /// Returns the error as the run history stores it. `value` and `message` are never copied: the new message is built
    /// from the other members.
    pub fn without_row_data(&self) -> Self {
        let description = self.summary.as_deref().unwrap_or(self.code.get_description());
        let mut stored = Self { summary: self.summary.clone(), ..Self::new(self.code, description) };
        if let Some(field) = &self.field {
            stored = stored.in_field(field);
        }
        stored = match (&self.path, self.line) {
            (Some(path), Some(line)) => stored.at_line(path, line),
            (Some(path), None) => stored.in_file(path),
            (None, _) => stored,
        };
        if let Some(row) = self.row {
            stored = stored.at_row(row);
        }
        for callee in self.callees.iter().rev() {
            stored = Self { step: callee.step.clone(), ..stored }.in_callee(&callee.name);
        }
        Self { step: self.step.clone(), ..stored }
    }
}

impl Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

impl From<fmt::Arguments<'_>> for Failure {
    /// A message without run-time arguments is data-free.
    fn from(message: fmt::Arguments<'_>) -> Self {
        match message.as_str() {
            Some(literal) => Self::new_data_free(ErrorCode::Unclassified, literal),
            None => Self::new(ErrorCode::Unclassified, message),
        }
    }
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self { message, ..Self::default() }
    }
}

impl From<&String> for Failure {
    fn from(message: &String) -> Self {
        message.clone().into()
    }
}

impl From<&str> for Failure {
    fn from(message: &str) -> Self {
        message.to_owned().into()
    }
}

impl From<Cow<'_, str>> for Failure {
    fn from(message: Cow<'_, str>) -> Self {
        message.into_owned().into()
    }
}

impl From<Box<Self>> for Failure {
    fn from(failure: Box<Self>) -> Self {
        *failure
    }
}

impl From<std::io::Error> for Failure {
    /// A `Failure` that passed through `Read` or `Write` as `io::Error::other(failure)` retains its members.
    fn from(error: std::io::Error) -> Self {
        error.downcast().unwrap_or_else(|error| Self::new(error.kind().into(), error))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_conversion_failure() -> Failure {
        Failure::new(ErrorCode::Conversion, "Ann is not an Integer").with_value("Ann").in_field("age").at_row(3)
    }

    #[test]
    fn context_extends_the_message_and_retains_the_members() {
        let failure = build_conversion_failure().with_context("lookup").with_default_code(ErrorCode::Sql);
        assert_eq!(failure.message, r#"lookup: row 3: field "age": Ann is not an Integer"#);
        assert_eq!(Failure { message: build_conversion_failure().message, ..failure }, build_conversion_failure());
    }

    #[test]
    fn a_stored_failure_has_no_text_from_the_message_or_the_value() {
        let stored = build_conversion_failure().with_context("key Ann").without_row_data();
        assert_eq!(stored.message, r#"row 3: field "age": A value cannot be converted to the field's type."#);
        assert!(!serde_json::to_string(&stored).unwrap().contains("Ann"));
    }

    #[test]
    fn a_stored_failure_names_the_called_files() {
        let failure = build_conversion_failure().with_step("Parse").in_callee("load").with_step("Run").in_callee("job");
        let stored = failure.without_row_data();
        let prefix = r#""job" failed at "Run": "load" failed at "Parse": row 3: field "age": "#;
        assert!(failure.message.starts_with(prefix) && stored.message.starts_with(prefix), "{failure}; {stored}");
        assert_eq!(stored.callees, failure.callees);
    }

    #[test]
    fn only_a_literal_message_is_data_free() {
        let name = String::from("Ann");
        let literal = Failure::from(format_args!("no key is set")).with_context(&name);
        assert_eq!(literal.without_row_data().message, "no key is set");
        assert_eq!(Failure::from(format_args!("no key for {name}")).summary, None);
    }

    #[test]
    fn secrets_are_redacted_in_every_member() {
        let failure = Failure::new_data_free(ErrorCode::Sql, "s3cret").with_value("s3cret").in_field("s3cret");
        let redacted = failure.in_file("s3cret").redact_secrets(|text| text.replace("s3cret", "*"));
        assert!(!serde_json::to_string(&redacted).unwrap().contains("s3cret"));
    }

    #[test]
    fn json_without_members_or_with_an_unknown_code_loads() {
        let expected = Failure::from("failed").with_step("Sort");
        for json in [r#"{"step":"Sort","message":"failed"}"#, r#"{"step":"Sort","message":"failed","code":"new"}"#] {
            assert_eq!(serde_json::from_str::<Failure>(json).unwrap(), expected);
        }
    }

    #[test]
    fn members_survive_an_io_error() {
        assert_eq!(Failure::from(std::io::Error::other(build_conversion_failure())), build_conversion_failure());
    }
}
