use samovar_database::{Database, Parameter, Routine, RoutineArgument};
use samovar_shared::steps::lookup::procedure::{CallProcedure, Direction};

use crate::common::connect::{RowResultCollector, build_parameter, connect};
use crate::prelude::*;

impl Operator for CallProcedure {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        cx.io().require_writes("call stored procedures")?;
        let database = connect(cx, &self.connection).await?;
        let result = call_for_each_row(self, cx, &database).await;
        let database = database.with_stop_token(&Default::default());
        let mut connection = database.acquire_connection().await?;
        result.inspect_err(|_| connection.schedule_rollback())?;
        Ok(connection.commit().await?)
    }
}

async fn call_for_each_row(step: &CallProcedure, cx: &mut StepContext, database: &Database) -> StepResult {
    let Some(input) = cx.peek_input_fields_or_empty_row().await? else { return Ok(()) };
    let name = cx.substitute(&step.procedure);
    let fields = cx.build_output_fields(step, &input);
    let has_result = !step.result_field.is_empty();
    // Each argument's parameter and whether it is an output, and the column index of each output value.
    let mut arguments = Vec::new();
    let mut added_indexes = input.len()..;
    let mut output_indexes: Vec<usize> = has_result.then(|| added_indexes.next()).flatten().into_iter().collect();
    for argument in &step.arguments {
        let parameter = (argument.direction != Direction::Out)
            .then(|| build_parameter(&input, &argument.name, database))
            .transpose()?;
        if argument.direction != Direction::In {
            output_indexes
                .extend(parameter.as_ref().map(|parameter| parameter.column_index).or_else(|| added_indexes.next()));
        }
        arguments.push((parameter, argument.direction != Direction::In));
    }
    let output_fields: Vec<_> = output_indexes.iter().map(|column_index| fields[*column_index].clone()).collect();
    let mut routine = Routine::find(database, name, has_result, output_fields.into()).await?;
    if !step.auto_commit || cx.allows_unlimited_rejects() {
        routine.tolerate_unreadable_results();
    }
    while let Some(batch) = cx.next().await? {
        let mut collector = RowResultCollector::new(&batch, &fields);
        while !collector.get_pending_rows().is_empty() {
            let build_call = |row: usize| routine.build_statements(bind_arguments(&arguments, &batch, row));
            let calls: Vec<_> = collector.get_pending_rows().take(routine.window_size).map(build_call).collect();
            let mut connection = database.acquire_connection().await?;
            if !step.auto_commit {
                connection.begin().await?;
            }
            let results = routine.call(&mut connection, &calls).await;
            drop(connection);
            for (row, values) in collector.get_pending_rows().zip(results) {
                let output = match values {
                    Ok(values) => Ok(build_output_row(&batch, row, &fields, &output_indexes, values)),
                    Err(error) => Err(RowError::from_sql_error("DBP001", error.into_statement_message()?)),
                };
                collector.push_result(cx, output).await?;
            }
        }
    }
    Ok(())
}

/// Returns the input `row`, with each of `values` stored at the corresponding `output_indexes` element.
fn build_output_row<'a>(
    batch: &'a Batch,
    row: usize,
    fields: &Fields,
    output_indexes: &[usize],
    values: Vec<Value<'static>>,
) -> Vec<Value<'a>> {
    let mut output: Vec<_> = batch.iter_row(row).collect();
    output.resize(fields.len(), Value::Null);
    for (column_index, value) in output_indexes.iter().zip(values) {
        output[*column_index] = replace_null_with_zero(value, fields[*column_index].kind);
    }
    output
}

fn bind_arguments<'a>(
    arguments: &[(Option<Parameter>, bool)],
    batch: &'a Batch,
    row: usize,
) -> Vec<RoutineArgument<'a>> {
    let bind_argument = |(parameter, is_output): &(Option<Parameter>, bool)| RoutineArgument {
        input: parameter.as_ref().map(|parameter| parameter.bind_value(batch, row as u32)),
        is_output: *is_output,
    };
    arguments.iter().map(bind_argument).collect()
}

/// Kettle never checks whether a returned number or Boolean was null (`Database.callProcedure`).
fn replace_null_with_zero(value: Value<'static>, kind: ValueType) -> Value<'static> {
    match (value, kind) {
        (Value::Null, ValueType::Integer) => Value::Integer(0),
        (Value::Null, ValueType::Number) => Value::Number(0.0),
        (Value::Null, ValueType::Boolean) => Value::Boolean(false),
        (value, _) => value,
    }
}
