//! Writes parameters into SQL as literals of the types that JDBC would bind, so that the native drivers can send many
//! statements in one round trip.

use futures_util::{StreamExt, stream};
use samovar_shared::sql::escapes::translate_escapes;
use samovar_shared::sql::script::split_at_placeholders;

use super::{Command, ConnectionConfig, QueryEventStream, Statement};
use crate::error::DbResult;

/// Remembers where the placeholders of the last SQL are.
struct Inliner<'a> {
    config: &'a ConnectionConfig,
    last_sql: &'a str,
    fragments: Vec<String>,
}

impl<'a> Inliner<'a> {
    fn new(config: &'a ConnectionConfig) -> Self {
        Self { config, last_sql: "", fragments: Vec::new() }
    }

    fn render_statement(&mut self, statement: &'a Statement) -> DbResult<String> {
        let dialect = &self.config.dialect;
        if statement.parameters.is_empty() {
            return Ok(translate_escapes(statement.sql.to_string(), dialect.get_syntax()));
        }
        if self.last_sql != statement.sql {
            self.last_sql = &statement.sql;
            self.fragments = split_at_placeholders(&statement.sql, dialect.get_syntax());
        }
        let mut sql = String::with_capacity(statement.estimate_byte_count());
        let mut parameters = statement.parameters.iter();
        for fragment in &self.fragments {
            sql.push_str(fragment);
            if let Some(parameter) = parameters.next() {
                let config = parameter.zoned_config.as_deref().unwrap_or(self.config);
                // Without the space, a minus sign on each side would start a comment.
                sql.push(' ');
                dialect.write_literal(&parameter.value, parameter.binding, config, &mut sql)?;
                sql.push(' ');
            }
        }
        // The translation of an escape may repeat or reorder its arguments, so it follows the inlining.
        Ok(if statement.sql.contains('{') { translate_escapes(sql, dialect.get_syntax()) } else { sql })
    }
}

/// Returns the text of `statement`, with its JDBC escapes translated.
pub fn inline_parameters(statement: &Statement, config: &ConnectionConfig) -> DbResult<String> {
    Inliner::new(config).render_statement(statement)
}

/// Calls `send` with the text of each command. A value with no literal is an error of its statement, which follows the
/// events of the preceding ones.
pub fn send_inlined<'s>(
    commands: Vec<Command>,
    config: &ConnectionConfig,
    send: impl FnOnce(Vec<String>) -> QueryEventStream<'s>,
) -> QueryEventStream<'s> {
    let mut inliner = Inliner::new(config);
    let mut texts = Vec::with_capacity(commands.len());
    let result = commands.into_iter().try_for_each(|command| {
        texts.push(match command {
            Command::Statement(statement) => inliner.render_statement(statement)?,
            Command::Generated(sql) => sql,
            Command::Control(control) => config.dialect.get_control_sql(control).to_owned(),
        });
        Ok(())
    });
    let events = if texts.is_empty() { stream::empty().boxed() } else { send(texts) };
    match result {
        Ok(()) => events,
        Err(error) => events.chain(stream::iter([Err(error)])).boxed(),
    }
}
