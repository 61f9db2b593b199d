//! Reads the response to a request, and attributes each row and count to its statement.

use std::sync::Arc;

use futures_util::StreamExt;

use super::Database;
use super::handle::ProtocolState;
use crate::driver::{ColumnMetadata, Control, QueryEvent, QueryEventStream, Row, StatementComplete};
use crate::error::DbResult;

/// The commands sent around each statement of a pipeline, so that it succeeds or fails independently.
#[derive(Clone, Copy, Default)]
pub(super) struct StatementWrapper {
    pub before: &'static [Control],
    pub after: &'static [Control],
    pub on_error: &'static [Control],
}

#[derive(Default)]
pub struct StatementResult {
    /// The leading rows.
    pub rows: Vec<Box<dyn Row>>,
    pub row_count: u64,
    pub completion: StatementComplete,
}

pub struct StatementResults<'a> {
    events: QueryEventStream<'a>,
    state: &'a mut ProtocolState,
    database: &'a Database,
    wrapper: StatementWrapper,
    is_single_statement: bool,
    /// The index, within its wrapper, of the command whose events are being read.
    command_index: usize,
    /// That of the current statement, until the commands after it have completed too.
    pending_completion: StatementComplete,
    completions: Vec<StatementComplete>,
    columns: Option<Arc<[ColumnMetadata]>>,
}

impl<'a> StatementResults<'a> {
    pub(super) fn new(
        events: QueryEventStream<'a>,
        state: &'a mut ProtocolState,
        database: &'a Database,
        wrapper: StatementWrapper,
        is_single_statement: bool,
    ) -> Self {
        state.is_busy = true;
        Self {
            events,
            state,
            database,
            wrapper,
            is_single_statement,
            command_index: 0,
            pending_completion: StatementComplete::default(),
            completions: Vec::new(),
            columns: None,
        }
    }

    /// Returns the number of complete results, which is the index of the statement that produced the last row or error.
    /// Only a statement that is sent alone can have several results.
    pub fn count_completed(&self) -> usize {
        self.completions.len()
    }

    /// Returns the columns of the first result that has been reached, if the driver reports them.
    pub fn get_columns(&self) -> Option<&[ColumnMetadata]> {
        self.columns.as_deref()
    }

    /// Returns None once every statement has completed.
    pub async fn next_row(&mut self) -> DbResult<Option<Box<dyn Row>>> {
        loop {
            match self.database.await_response(self.events.next()).await? {
                Some(Ok(QueryEvent::Row(row))) => return Ok(Some(row)),
                Some(Ok(QueryEvent::Columns(columns))) => _ = self.columns.get_or_insert(columns),
                Some(Ok(QueryEvent::StatementComplete(completion))) => self.complete_command(completion),
                Some(Err(error)) => {
                    return Err(self.state.record_error(error, self.wrapper.on_error, self.database));
                }
                None => {
                    self.state.is_busy = false;
                    return Ok(None);
                }
            }
        }
    }

    fn complete_command(&mut self, completion: StatementComplete) {
        let StatementWrapper { before, after, .. } = self.wrapper;
        if self.command_index == before.len() {
            self.pending_completion = completion;
        }
        self.command_index = (self.command_index + 1) % (before.len() + 1 + after.len());
        if self.command_index == 0 {
            self.completions.push(self.pending_completion);
        }
    }

    /// Returns a result by statement index, with up to `max_rows` rows each. The results end at the first error. A
    /// statement with several results has the rows of all, and the counts of the first.
    pub(crate) async fn collect(mut self, max_rows: usize) -> Vec<DbResult<StatementResult>> {
        let mut results = Vec::<StatementResult>::new();
        let error = loop {
            let row = match self.next_row().await {
                Ok(Some(row)) => row,
                end => break end.err(),
            };
            let index = if self.is_single_statement { 0 } else { self.count_completed() };
            results.resize_with(index + 1, StatementResult::default);
            let result = &mut results[index];
            result.row_count += 1;
            result.rows.extend((result.rows.len() < max_rows).then_some(row));
        };
        let success_count =
            if self.is_single_statement { usize::from(error.is_none()) } else { self.count_completed() };
        results.resize_with(success_count, StatementResult::default);
        for (result, completion) in results.iter_mut().zip(self.completions) {
            result.completion = completion;
        }
        results.into_iter().map(Ok).chain(error.map(Err)).collect()
    }

    pub(super) async fn collect_text_rows(mut self) -> DbResult<Vec<Vec<String>>> {
        let mut rows = Vec::new();
        while let Some(row) = self.next_row().await? {
            rows.push(row.to_texts());
        }
        Ok(rows)
    }

    /// Discards the remaining rows, and returns the number of affected rows.
    pub(crate) async fn finish(mut self) -> DbResult<u64> {
        while self.next_row().await?.is_some() {}
        Ok(self.completions.iter().map(|completion| completion.affected_row_count).sum())
    }
}
