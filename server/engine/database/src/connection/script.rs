//! Executes user-supplied SQL scripts, and reads sequences.

use samovar_shared::sql::read_only::{is_read_only_query, is_session_setting};
use samovar_shared::sql::{Syntax, scan, script};

use super::{ConnectionGuard, Database, Pipeline, StatementResult};
use crate::driver::{Statement, StatementKind};
use crate::error::{DbError, DbResult};

/// Affected row counts, classified by each statement's first keyword (`Database.execStatement`).
#[derive(Clone, Copy, Debug, Default)]
pub struct RowCounts {
    pub updated: u64,
    pub inserted: u64,
    pub deleted: u64,
    pub read: u64,
}

impl RowCounts {
    /// Counts the rows that a statement returned, or else those that it affected.
    pub(crate) fn add_statement(&mut self, verb: &str, result: &StatementResult) {
        let affected_row_count = if result.row_count == 0 { result.completion.affected_row_count } else { 0 };
        match verb {
            "UPDATE" => self.updated += affected_row_count,
            "INSERT" => self.inserted += affected_row_count,
            "DELETE" => self.deleted += affected_row_count,
            "SELECT" => self.read += result.row_count,
            _ => {}
        }
    }

    /// Kettle counts the rows of a query only in a script that it splits.
    pub(crate) fn into_script_counts(self, is_single_statement: bool) -> Self {
        Self { read: if is_single_statement { 0 } else { self.read }, ..self }
    }
}

/// The statements that read or change rows, and nothing else.
pub const ROW_VERBS: [&str; 5] = ["INSERT", "UPDATE", "DELETE", "REPLACE", "SELECT"];

pub fn get_statement_verb(sql: &str, syntax: Syntax) -> String {
    script::iter_words(sql, syntax).next().unwrap_or_default().to_ascii_uppercase()
}

/// Prefixes a statement error with the statement's number in a script of `count` statements.
pub fn add_statement_context(error: DbError, index: usize, count: usize) -> DbError {
    match error {
        DbError::Statement(cause) if count > 1 => {
            DbError::Statement(format!("statement {} of {count}: {cause}", index + 1))
        }
        other => other,
    }
}

impl ConnectionGuard<'_> {
    /// Runs one statement, or text that is sent as one.
    async fn run_statement(&mut self, statement: Statement<'_>, counts: &mut RowCounts) -> DbResult {
        let syntax = self.database.get_syntax();
        self.database.validate_read_only_query(&statement)?;
        let verb = get_statement_verb(&statement.sql, syntax);
        let has_multiple_statements = || scan(&statement.sql, syntax).any(|(_, text)| text == ";");
        // The body of a routine has semicolons of its own.
        let is_plain = ROW_VERBS.contains(&verb.as_str()) || verb == "TRUNCATE";
        if is_plain
            && !self.database.config.dialect.allows_multiple_statements(&self.database.config)
            && has_multiple_statements()
        {
            let advice = "turn off the \"single statement\" setting, or set the connection's option allowMultiQueries";
            return Err(DbError::Statement(format!("the SQL holds several statements; {advice}")));
        }
        let reset_sql = self.database.get_session_reset_sql(&statement.sql);
        let statement = if verb == "SELECT" { statement } else { statement.with_kind(StatementKind::Update) };
        counts.add_statement(&verb, &self.execute_single(statement, 0).await?);
        self.reset_session(reset_sql).await
    }

    async fn reset_session(&mut self, reset_sql: Option<&str>) -> DbResult {
        let Some(sql) = reset_sql.filter(|_| !self.database.config.driver.is_jdbc()) else { return Ok(()) };
        self.execute_controls(&[]).await?;
        self.execute_generated(sql.to_owned()).await.map(drop).map_err(DbError::into_fatal)
    }

    /// Runs a script up to its first failure. Outside a transaction, each statement commits by itself.
    pub async fn run_script(&mut self, sql: &str, is_single_statement: bool) -> DbResult<RowCounts> {
        self.run_statements(&self.database.split_statements(sql, is_single_statement)?, is_single_statement).await
    }

    pub(crate) async fn run_statements(
        &mut self,
        statements: &[Statement<'_>],
        is_single_statement: bool,
    ) -> DbResult<RowCounts> {
        let mut counts = RowCounts::default();
        for (index, statement) in statements.iter().enumerate() {
            let result = self.run_statement(statement.clone(), &mut counts).await;
            result.map_err(|error| add_statement_context(error, index, statements.len()))?;
        }
        Ok(counts.into_script_counts(is_single_statement))
    }
}

impl Database {
    pub fn split_statements(&self, sql: &str, is_single_statement: bool) -> DbResult<Vec<Statement<'static>>> {
        let statements = script::split_statements(sql, self.get_syntax()).map_err(DbError::Statement)?;
        if !is_single_statement || statements.len() <= 1 {
            return Ok(statements.into_iter().map(Statement::from).collect());
        }
        if self.config.driver.is_jdbc() {
            return Ok(vec![sql.to_owned().into()]);
        }
        let parts =
            statements.iter().flat_map(|sql| std::iter::once(sql.as_str()).chain(self.get_session_reset_sql(sql)));
        Ok(vec![parts.collect::<Vec<_>>().join(";\n").into()])
    }

    /// Returns the SQL to send after `statement` if that changes the encoding or a format that the driver relies on.
    fn get_session_reset_sql(&self, statement: &str) -> Option<&'static str> {
        const SETTING_PREFIXES: [&str; 6] =
            ["names", "char", "collation_connection", "client_encoding", "datestyle", "bytea_output"];
        let is_setting =
            |word: &str| SETTING_PREFIXES.iter().any(|prefix| word.to_ascii_lowercase().starts_with(prefix));
        let changes_setting = script::starts_with_keyword(statement, self.get_syntax(), &["SET"])
            && script::iter_words(statement, self.get_syntax()).any(is_setting);
        self.config.dialect.get_session_reset_sql().filter(|_| changes_setting)
    }

    pub(super) async fn run_connect_sql(&self) -> DbResult {
        let config = &self.config;
        let syntax = self.get_syntax();
        let option_sql = config.dialect.build_option_sql(config).filter(|_| !config.driver.is_jdbc());
        let scripts = option_sql.into_iter().chain([config.connect_sql.clone()]);
        let statements: Vec<_> = scripts.map(|sql| self.split_statements(&sql, false)).collect::<DbResult<_>>()?;
        let mut connection = self.acquire_connection().await?;
        for statement in statements.concat() {
            let sql = &*statement.sql;
            if self.allows_writes() || is_read_only_query(sql, syntax) || is_session_setting(sql, syntax) {
                connection.execute(sql).await?;
                connection.reset_session(config.dialect.get_session_reset_sql()).await?;
            } else {
                let verb = script::iter_words(sql, syntax).next().unwrap_or_default();
                config.logger.notice(format!(
                    "{}: a preview skips the {verb} statement that is run after connecting",
                    config.title
                ));
            }
        }
        Ok(())
    }

    pub async fn fetch_sequence_values(&self, schema: &str, sequence: &str, count: usize) -> DbResult<Vec<i64>> {
        let query =
            self.config.dialect.build_sequence_query(&self.qualify_name(schema, sequence), count, &self.config)?;
        let query = query.ok_or_else(|| DbError::Fatal("this database has no sequences".to_owned()))?;
        let mut connection = self.acquire_connection().await?;
        let mut rows = connection.query_text_rows(query.as_str()).await?;
        while !rows.is_empty() && rows.len() < count {
            let pipeline =
                Pipeline::from_fn(count - rows.len(), |_| Ok(Statement::from(query.as_str()).with_max_rows(1)))?;
            rows.append(&mut connection.send_pipeline(pipeline).await?.collect_text_rows().await?);
        }
        let values: Vec<i64> = rows.iter().filter_map(|row| row[0].trim_end_matches(".0").parse().ok()).collect();
        if values.len() != count {
            return Err(DbError::Fatal(format!("expected {count} Integer values, and received {}", values.len())));
        }
        Ok(values)
    }
}
