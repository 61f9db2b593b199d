//! Rows that a step could not process.

use std::fmt::Display;

use samovar_shared::error::{ErrorCode, Failure};

/// The error of one row.
#[derive(Clone, Debug)]
pub struct RowError {
    /// Its message is the description that the error hop receives.
    pub failure: Box<Failure>,
    /// The invalid field, or several as Kettle lists them for this step.
    pub fields: Option<String>,
    /// Kettle's code for this kind of error.
    pub code: &'static str,
    /// A code from the step's settings, which overrides `code`.
    pub custom_code: Option<String>,
    pub count: i64,
    /// Fails the step even where it has an error hop.
    pub is_fatal: bool,
}

impl RowError {
    pub fn new(code: &'static str, cause: impl Into<Failure>) -> Self {
        Self { failure: Box::new(cause.into()), fields: None, code, custom_code: None, count: 1, is_fatal: false }
    }

    /// Creates the error of a row that the database rejected with `message`.
    pub fn from_sql_error(code: &'static str, message: impl Display) -> Self {
        Self::new(code, Failure::new(ErrorCode::Sql, message))
    }

    pub fn fatal(cause: impl Into<Failure>) -> Self {
        Self { is_fatal: true, ..Self::new("", cause) }
    }

    pub fn with_fields(self, fields: &str) -> Self {
        Self { fields: Some(fields.to_owned()), ..self }
    }
}

/// The rejected rows of one batch. They may be added in any order, such as one column at a time.
#[derive(Default, Debug)]
pub struct Rejects {
    errors: Vec<(usize, RowError)>,
    is_rejected: Vec<bool>,
}

impl Rejects {
    /// Records only a row's first error, because Kettle stops processing a row there.
    #[cold]
    pub fn add(&mut self, row: usize, error: RowError) {
        if !self.contains(row) {
            self.add_duplicate(row, error);
        }
    }

    /// Records `error` even if `row` is already rejected, so the row goes to the error hop again.
    pub fn add_duplicate(&mut self, row: usize, error: RowError) {
        if self.is_rejected.len() <= row {
            self.is_rejected.resize(row + 1, false);
        }
        self.is_rejected[row] = true;
        self.errors.push((row, error));
    }

    #[inline]
    pub fn contains(&self, row: usize) -> bool {
        self.is_rejected.get(row).is_some_and(|is_rejected| *is_rejected)
    }

    /// Returns the errors with their row indexes.
    pub fn errors(&self) -> &[(usize, RowError)] {
        &self.errors
    }

    pub fn is_empty(&self) -> bool {
        self.errors.is_empty()
    }

    /// Returns the rejected row with the lowest index.
    pub fn first(&self) -> Option<&(usize, RowError)> {
        self.errors.iter().min_by_key(|(row, _)| *row)
    }

    pub fn sort(&mut self) {
        self.errors.sort_by_key(|(row, _)| *row);
    }
}
