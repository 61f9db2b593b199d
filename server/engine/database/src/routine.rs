//! Calls a stored routine for each row. Function calls are pipelined in one round trip.
//!
//! Procedure calls are sent individually, since a procedure may commit or return any number of results.

use samovar_shared::value::{Fields, Value, ValueType};

use crate::connection::{ConnectionGuard, Database, StatementResult};
use crate::decode::Decoder;
use crate::driver::{CallPlaceholder, RoutineArgument, RoutineCall, SqlType, Statement, StatementKind};
use crate::error::{DbError, DbResult};
use crate::row_scripts::{RowScript, compute_next_window_size, take_pipeline_prefix};

pub struct Routine {
    database: Database,
    name: String,
    has_result: bool,
    is_procedure: bool,
    /// Decodes the output values.
    decoder: Decoder,
    /// The types of the output values.
    value_types: Vec<ValueType>,
    /// Whether calls may be sent before the results of earlier ones are read. None until that is determined.
    allows_pipelining: Option<bool>,
    /// The number of calls to build for the next round trip. It is 1 until a call has succeeded.
    pub window_size: usize,
}

impl Routine {
    /// `output_fields` has a field for the result, followed by one for each output argument.
    pub async fn find(database: &Database, name: String, has_result: bool, output_fields: Fields) -> DbResult<Self> {
        let unqualified_name =
            database.parse_qualified_name(name.trim()).and_then(|mut parts| parts.pop()).unwrap_or_default();
        let is_procedure = match database
            .config
            .dialect
            .build_procedure_check_query(&database.config.quote_literal(&unqualified_name)?)
        {
            Some(query) if !database.config.driver.is_jdbc() => {
                !database.acquire_connection().await?.query_text_rows(query).await?.is_empty()
            }
            _ => false,
        };
        Ok(Self {
            database: database.clone(),
            name,
            has_result,
            is_procedure,
            value_types: output_fields.iter().map(|field| field.kind).collect(),
            decoder: Decoder::for_fields(&database.config, output_fields),
            allows_pipelining: None,
            window_size: 1,
        })
    }

    /// Declares that an unreadable result leaves no later call committed by mistake: the step either continues after
    /// it, or rolls back.
    pub fn tolerate_unreadable_results(&mut self) {
        self.allows_pipelining = Some(true);
    }

    /// Returns the statements of one call.
    pub fn build_statements<'a>(&self, arguments: Vec<RoutineArgument<'a>>) -> RowScript<'a> {
        if self.database.config.driver.is_jdbc() {
            return Ok(vec![self.build_call_escape(arguments)]);
        }
        let call =
            RoutineCall { name: &self.name, has_result: self.has_result, is_procedure: self.is_procedure, arguments };
        self.database.config.dialect.build_call_statements(call)
    }

    /// Returns `{ ? = call name (?, ?)}`, as `Database.setProcLookup` writes it.
    fn build_call_escape<'a>(&self, arguments: Vec<RoutineArgument<'a>>) -> Statement<'a> {
        let mut output_types = self.value_types.iter().copied();
        let directions = arguments.iter().map(|argument| (argument.input.is_some(), argument.is_output));
        let placeholders = self.has_result.then_some((false, true)).into_iter().chain(directions);
        let placeholders = placeholders.map(|(is_input, is_output)| CallPlaceholder {
            is_input,
            output_type: if is_output { output_types.next() } else { None },
        });
        let kind = StatementKind::Call(placeholders.collect());
        let result = if self.has_result { "? = " } else { "" };
        let list =
            if arguments.is_empty() { String::new() } else { format!("({})", vec!["?"; arguments.len()].join(", ")) };
        let values = arguments.into_iter().filter_map(|argument| argument.input).collect();
        Statement::new(format!("{{ {result}call {} {list}}}", self.name), values).with_kind(kind)
    }

    /// Returns the output values of a prefix of `calls`: at least one, and none after a call that fails.
    pub async fn call(
        &mut self,
        connection: &mut ConnectionGuard<'_>,
        calls: &[RowScript<'_>],
    ) -> Vec<DbResult<Vec<Value<'static>>>> {
        let mut queries = take_pipeline_prefix(calls, self.database.get_syntax());
        queries.truncate(queries.iter().take_while(|statements| statements.len() == 1).count());
        if queries.len() > 1 && self.allows_pipelining.is_none() {
            self.allows_pipelining = Some(is_always_readable(connection, &queries[0][0], &self.value_types).await);
        }
        if self.allows_pipelining != Some(true) {
            queries.clear();
        }
        let call_results = match queries.len() {
            0 | 1 => vec![call_single(connection, &calls[0]).await],
            _ => connection.execute_pipeline(queries.concat().into(), 1).await,
        };
        let results: Vec<_> = call_results.into_iter().map(|result| self.decode_values(result?)).collect();
        let success_count = results.iter().take_while(|result| result.is_ok()).count();
        self.window_size = compute_next_window_size(self.window_size, calls.len(), success_count).max(1);
        results
    }

    fn decode_values(&mut self, mut result: StatementResult) -> DbResult<Vec<Value<'static>>> {
        let Some(row) = result.rows.pop().filter(|_| !self.value_types.is_empty()) else { return Ok(Vec::new()) };
        if row.get_column_count() != self.value_types.len() {
            let name = &self.name;
            let actual = row.get_column_count();
            let expected = self.value_types.len();
            return Err(DbError::Statement(format!("{name} returns {actual} values, and the step expects {expected}")));
        }
        let push_result = self.decoder.push(row);
        let values = self.decoder.finish()?;
        push_result.map(|()| values.iter_row(0).map(Value::into_owned).collect())
    }
}

/// Whether every value that `query` can return converts to its type in `value_types`.
async fn is_always_readable(
    connection: &mut ConnectionGuard<'_>,
    query: &Statement<'_>,
    value_types: &[ValueType],
) -> bool {
    let Ok(columns) = connection.describe(query).await else { return false };
    columns.iter().zip(value_types).all(|(column, value_type)| {
        matches!(
            (value_type, column.sql_type),
            (ValueType::String, _)
                | (ValueType::Integer | ValueType::BigNumber | ValueType::Number, SqlType::Integer)
                | (ValueType::Number, SqlType::Decimal | SqlType::Float)
                | (ValueType::Boolean, SqlType::Boolean | SqlType::TinyIntBoolean | SqlType::Integer)
        )
    })
}

/// Returns the result of the last statement of `call`.
async fn call_single(connection: &mut ConnectionGuard<'_>, call: &RowScript<'_>) -> DbResult<StatementResult> {
    let mut result = StatementResult::default();
    for statement in call.clone()? {
        result = connection.execute_single(statement, 1).await?;
    }
    Ok(result)
}
