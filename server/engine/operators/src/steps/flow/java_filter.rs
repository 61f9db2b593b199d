use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};
use samovar_compute::expression::columnar::ColumnResults;
use samovar_compute::expression::{Datum, Program};
use samovar_jvm::expressions::{Evaluation, JavaExpression};
use samovar_shared::expression::{ParseError, java};
use samovar_shared::steps::flow::java_filter::JavaFilter;

use crate::common::janino::evaluate_batches;
use crate::prelude::*;

impl Operator for JavaFilter {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let source = self.condition.resolve(cx.variables());
        let native_condition = match java::parse(&source) {
            Err(ParseError::Unsupported(_)) => None,
            parsed => Some(parsed.map_err(|problem| problem.to_string()).with_context(|| "the condition")?),
        };
        // An unknown step name is treated as an empty one (JavaFilterMeta.searchInfoAndTargetSteps).
        let is_step = |name: &str| cx.document().find_step(name).is_some();
        let has_target_steps = is_step(&self.true_step);
        if has_target_steps != is_step(&self.false_step) {
            fail!(InvalidSetting, "specify a target step for both the true and the false rows, or for neither");
        }
        cx.set_validated_fields(
            native_condition.as_ref().map(|condition| condition.fields.clone()).unwrap_or_default(),
        );
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let targets = if has_target_steps {
            vec![cx.find_target(&self.true_step)?, cx.find_target(&self.false_step)?]
        } else {
            vec![Target::All]
        };
        let Some(condition) = native_condition else { return filter_in_jvm(&source, &input, &targets, cx).await };
        let program = Program::bind(condition, &input, cx.format_settings())?;
        let column_program = program.compile_columns(ValueType::Boolean);
        cx.map(move |batch, rejects| {
            let results =
                column_program.as_ref().map(|program| program.run(batch.columns(), batch.len())).transpose()?;
            let (mut matches, pending_rows) = split_results(results, batch.len());
            program.run(batch.columns(), pending_rows.into_iter(), |row_index, result| {
                matches.set_bit(row_index, result == Ok(Datum::Boolean(true)));
                match result {
                    Ok(Datum::Boolean(_)) => {}
                    Ok(other) => rejects.add(
                        row_index,
                        RowError::fatal(format_args!(
                            "the condition returns {}, not true or false",
                            other.get_java_class_name()
                        )),
                    ),
                    Err(cause) => rejects.add(row_index, RowError::fatal(format_args!("the condition: {cause}"))),
                }
                Ok(())
            })?;
            Ok(route_rows(batch, &targets, &matches.finish()))
        })
        .await
    }
}

/// Returns the matches in `results`, and the rows that the row evaluator must decide: the deferred and the null ones.
fn split_results(results: Option<ColumnResults>, row_count: usize) -> (BooleanBufferBuilder, Vec<usize>) {
    let mut matches = BooleanBufferBuilder::new(row_count);
    if let Some(ColumnResults { columns, deferred_rows }) = results
        && let Values::Boolean(flags) = columns[0].values()
    {
        matches.append_buffer(flags.values());
        let mut pending_rows: Vec<_> = deferred_rows.into_iter().map(|row_index| row_index as usize).collect();
        if let Some(validity) = columns[0].validity() {
            pending_rows.extend((0..row_count).filter(|row_index| validity.is_null(*row_index)));
            pending_rows.sort_unstable();
            pending_rows.dedup();
        }
        return (matches, pending_rows);
    }
    matches.append_n(row_count, false);
    (matches, (0..row_count).collect())
}

/// `targets` has the target of the true rows, and optionally that of the false rows.
fn route_rows(batch: &Batch, targets: &[Target], matches: &BooleanBuffer) -> BatchOutput {
    BatchOutput::with_routes(batch.clone(), targets.iter().copied().zip([matches.clone(), !matches]).collect())
}

async fn filter_in_jvm(source: &str, input: &Fields, targets: &[Target], cx: &mut StepContext) -> StepResult {
    let fields: Fields = input.iter().cloned().chain([Field::new("", ValueType::Boolean)]).collect();
    let expressions = [JavaExpression { source, result_column: input.len() }];
    let build_output = |batch: &Batch, evaluation: Evaluation, rejects: &mut Rejects| {
        let results = &evaluation.results[0];
        let mut failures = evaluation.failures.into_iter().peekable();
        for row_index in (0..batch.len()).filter(|row_index| results.get(*row_index).is_null()) {
            let error = match failures.next_if(|(failed_index, _)| *failed_index == row_index) {
                Some((_, failure)) => format!("the condition: {}", failure.message),
                None => "the condition returns null, not true or false".to_owned(),
            };
            rejects.add(row_index, RowError::fatal(error));
        }
        let is_match = |row_index| matches!(results.get(row_index), Value::Boolean(true));
        route_rows(batch, targets, &BooleanBuffer::collect_bool(batch.len(), is_match))
    };
    evaluate_batches(cx, &expressions, &fields, input.len(), |_| "the condition".to_owned(), build_output).await
}
