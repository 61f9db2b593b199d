//! Runs a user's script for each row, pipelining the scripts of many rows in one round trip.

use samovar_shared::sql::{Syntax, script};

use crate::connection::{
    ConnectionGuard, MAX_PIPELINE_STATEMENTS, ROW_VERBS, RowCounts, add_statement_context, get_statement_verb,
};
use crate::driver::{MAX_STATEMENT_BYTES, Statement};
use crate::error::DbResult;

/// One row's statements, or the error from building them.
pub type RowScript<'a> = DbResult<Vec<Statement<'a>>>;

pub struct RowScriptRunner {
    is_single_statement: bool,
    /// The number of scripts to build for the next call. It doubles while all of them are executed.
    pub window_size: usize,
}

impl RowScriptRunner {
    pub fn new(is_single_statement: bool) -> Self {
        Self { is_single_statement, window_size: 1 }
    }

    /// Returns the results of a prefix of `scripts`: at least one, and none after a script that fails.
    pub async fn run(
        &mut self,
        connection: &mut ConnectionGuard<'_>,
        scripts: &[RowScript<'_>],
    ) -> Vec<DbResult<RowCounts>> {
        let results = match (take_pipeline_prefix(scripts, connection.database.get_syntax()), &scripts[0]) {
            (pipelined, _) if pipelined.len() > 1 => self.run_pipelined(connection, &pipelined).await,
            (_, Ok(statements)) => vec![connection.run_statements(statements, self.is_single_statement).await],
            (_, Err(error)) => vec![Err(error.clone())],
        };
        self.window_size = compute_next_window_size(self.window_size, scripts.len(), results.len());
        results
    }

    async fn run_pipelined(
        &self,
        connection: &mut ConnectionGuard<'_>,
        scripts: &[&[Statement<'_>]],
    ) -> Vec<DbResult<RowCounts>> {
        let syntax = connection.database.get_syntax();
        let mut statement_results = connection.execute_pipeline(scripts.concat().into(), 0).await.into_iter();
        let count_script_rows = |statements: &&[Statement]| {
            let mut counts = RowCounts::default();
            for (index, statement) in statements.iter().enumerate() {
                match statement_results.next()? {
                    Ok(result) => counts.add_statement(&get_statement_verb(&statement.sql, syntax), &result),
                    Err(error) => return Some(Err(add_statement_context(error, index, statements.len()))),
                }
            }
            Some(Ok(counts.into_script_counts(self.is_single_statement)))
        };
        scripts.iter().map_while(count_script_rows).collect()
    }
}

/// Returns the number of scripts to build next, after `executed_count` of `built_count` were executed.
pub(super) fn compute_next_window_size(window_size: usize, built_count: usize, executed_count: usize) -> usize {
    let next_size = if executed_count == built_count { window_size * 2 } else { executed_count };
    next_size.min(MAX_PIPELINE_STATEMENTS)
}

/// Returns the leading scripts that fit in one round trip and produce one result per statement.
pub(super) fn take_pipeline_prefix<'s, 'a>(scripts: &'s [RowScript<'a>], syntax: Syntax) -> Vec<&'s [Statement<'a>]> {
    let mut byte_count = 0;
    let mut fits_pipeline = |statement: &Statement| {
        byte_count += statement.estimate_byte_count();
        byte_count < MAX_STATEMENT_BYTES
            && script::starts_with_keyword(&statement.sql, syntax, &ROW_VERBS)
            && script::can_append_statement(&statement.sql, syntax)
    };
    let valid_scripts = scripts.iter().map_while(|script| script.as_deref().ok());
    valid_scripts.take_while(|statements| !statements.is_empty() && statements.iter().all(&mut fits_pipeline)).collect()
}
