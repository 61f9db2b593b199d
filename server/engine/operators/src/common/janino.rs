//! Evaluates Java expressions in the JVM, for the steps whose expressions have no native version.

use samovar_core::error::StepError;
use samovar_jvm::expressions::{Evaluation, ExpressionEvaluator, JavaExpression};

use crate::prelude::*;

/// Evaluates `expressions` for each input batch, and emits the output of `build_output`.
///
/// `fields` starts with the `input_count` fields of the input. `describe_expression` names an expression by its index.
pub async fn evaluate_batches(
    cx: &mut StepContext,
    expressions: &[JavaExpression<'_>],
    fields: &Fields,
    input_count: usize,
    describe_expression: impl Fn(usize) -> String,
    build_output: impl Fn(&Batch, Evaluation, &mut Rejects) -> BatchOutput,
) -> StepResult {
    cx.require_java_consent()?;
    let stop_token = cx.stop_token().clone();
    let jvm = cx.jvm().clone();
    let compilation = ExpressionEvaluator::compile(&jvm, cx.logger().clone(), expressions, fields, input_count);
    let mut evaluator = match stop_token.run_until_cancelled(compilation).await.ok_or(StepError::Stopped)?? {
        Ok(evaluator) => evaluator,
        Err(failure) => fail!(InvalidSetting, "{}: {}", describe_expression(failure.expression_index), failure.message),
    };
    cx.set_validated_fields(evaluator.input_columns().iter().map(|column| fields[*column].name.clone()).collect());
    while let Some(batch) = cx.next().await? {
        let evaluation =
            stop_token.run_until_cancelled(evaluator.evaluate(&batch)).await.ok_or(StepError::Stopped)??;
        let mut rejects = Rejects::default();
        let output = build_output(&batch, evaluation, &mut rejects);
        cx.emit_processed(ProcessedBatch::new(batch, output, rejects)).await?;
    }
    Ok(())
}
