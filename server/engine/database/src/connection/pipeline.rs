//! Groups statements for one round trip.

use super::Database;
use crate::driver::{MAX_STATEMENT_BYTES, Statement};
use crate::error::DbResult;

pub const MAX_PIPELINE_STATEMENTS: usize = 256;

/// At least one statement. If there are several, each has exactly one result.
pub struct Pipeline<'a>(Vec<Statement<'a>>);

impl<'a> From<Vec<Statement<'a>>> for Pipeline<'a> {
    fn from(statements: Vec<Statement<'a>>) -> Self {
        Self(statements)
    }
}

impl<'a> Pipeline<'a> {
    /// Calls `build_statement` for index 0, 1 and so on, until `max_statements` or the size limit is reached. Stops
    /// before a statement that fails to build, and returns that error only for index 0.
    pub fn from_fn(
        max_statements: usize,
        mut build_statement: impl FnMut(usize) -> DbResult<Statement<'a>>,
    ) -> DbResult<Self> {
        let mut statements = vec![build_statement(0)?];
        let mut byte_count = statements[0].estimate_byte_count();
        while statements.len() < max_statements.min(MAX_PIPELINE_STATEMENTS)
            && byte_count < MAX_STATEMENT_BYTES
            && let Ok(statement) = build_statement(statements.len())
        {
            byte_count += statement.estimate_byte_count();
            statements.push(statement);
        }
        Ok(Self(statements))
    }

    pub fn statements(&self) -> &[Statement<'a>] {
        &self.0
    }

    pub(super) fn into_statements(self) -> Vec<Statement<'a>> {
        self.0
    }

    /// In a preview, rejects statements that could write. For queries that contain a user's SQL.
    pub fn validate_read_only(&self, database: &Database) -> DbResult {
        self.0.iter().try_for_each(|statement| database.validate_read_only_query(statement))
    }
}
