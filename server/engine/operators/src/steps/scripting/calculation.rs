//! The Formula and Janino steps, which differ in their language and in how a result is converted to its field's type.

use std::sync::OnceLock;

use samovar_compute::expression::columnar::{ColumnProgram, ColumnResults};
use samovar_compute::expression::{Datum, Language, Program};
use samovar_core::batch::ColumnBuilder;
use samovar_jvm::expressions::{Evaluation, JavaExpression};
use samovar_shared::api::run::LogLevel;
use samovar_shared::expression::{Expression, ParseError, formula, java};
use samovar_shared::steps::StepLogic;
use samovar_shared::steps::scripting::calculation::{ExpressionSpec, Formula, Janino};

use crate::common::columns::replace_listed_rows;
use crate::common::janino::evaluate_batches;
use crate::prelude::*;

const JANINO_ERROR_CODE: &str = "UJE001";

struct LanguageRules<L> {
    parse: fn(&str) -> Result<Expression<L>, ParseError>,
    /// Whether a result of this type is converted to the type of its field.
    is_convertible: fn(ValueType) -> bool,
    build_row_error: fn(Failure) -> RowError,
    /// Whether the first row's result decides how later results are converted (Formula.calcFields).
    depends_on_first_row: bool,
}

impl Operator for Formula {
    fn get_field_access(&self) -> FieldAccess {
        let expressions = self.formulas.iter().filter_map(|line| formula::parse(&line.formula).ok());
        FieldAccess::Named {
            other_fields: expressions.flat_map(|expression| expression.fields).collect(),
            forwards_input: true,
        }
    }

    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let is_convertible = |source_type| source_type != ValueType::Binary;
        let rules = LanguageRules {
            parse: formula::parse,
            is_convertible,
            build_row_error: RowError::fatal,
            depends_on_first_row: true,
        };
        evaluate_lines(self, self.list_expressions(), rules, cx).await
    }
}

impl Operator for Janino {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        if self.expressions.iter().any(|spec| java::needs_jvm(&spec.expression)) {
            return evaluate_in_jvm(self, cx).await;
        }
        let is_convertible = |_| false;
        let rules = LanguageRules {
            parse: java::parse,
            is_convertible,
            build_row_error: |cause| RowError::new(JANINO_ERROR_CODE, cause),
            depends_on_first_row: false,
        };
        evaluate_lines(self, self.list_expressions(), rules, cx).await
    }
}

struct BoundExpression<L> {
    program: Program<L>,
    /// Set if the expression has kernels. Its result has one type, so it does not depend on the first row.
    column_program: Option<ColumnProgram>,
    column_index: usize,
    /// A converter to the field's type for each other type that a result may have.
    converters: Vec<(ValueType, Converter)>,
    /// Whether the line declares the type String.
    declares_string: bool,
    /// Whether results go through Java's `toString` instead of a converter. Unset until the first row.
    uses_to_string: OnceLock<bool>,
}

impl<L> BoundExpression<L> {
    fn convert<'a>(
        &self,
        result: Datum<'a>,
        kind: ValueType,
        format_settings: &FormatSettings,
    ) -> Result<Value<'a>, ValueError> {
        if self.uses_to_string.get().is_none() {
            let is_text = matches!(result, Datum::Null | Datum::Text(_));
            self.uses_to_string.get_or_init(|| is_text && self.declares_string && kind == ValueType::String);
            if matches!(result, Datum::Boolean(_)) && kind != ValueType::Boolean {
                return Err(build_type_error(ValueType::Boolean, kind));
            }
        }
        if !matches!(result, Datum::Null | Datum::Text(_)) && self.uses_to_string.get() == Some(&true) {
            return Ok(result.to_java_string(format_settings)?.into_owned().into());
        }
        // A `java.sql.Timestamp` is also a `java.util.Date`.
        let value = match result.as_epoch_millis() {
            Some(instant) if kind != ValueType::Timestamp => Value::Date(instant),
            _ => result.into_value()?,
        };
        let result_type = value.kind();
        if value.is_null() || result_type == kind {
            return Ok(value);
        }
        let converter = self.converters.iter().find(|(source_type, _)| *source_type == result_type);
        converter.ok_or_else(|| build_type_error(result_type, kind))?.1.convert(value)
    }
}

fn build_type_error(actual: ValueType, expected: ValueType) -> ValueError {
    ValueError::new(format!("the result is of type {actual}, but the field is of type {expected}"))
}

fn describe_line(line: &ExpressionSpec) -> String {
    format!("the expression for {:?}", line.name)
}

/// Returns the index in `output` of each line's result.
fn find_result_columns(lines: &[ExpressionSpec], input: &Fields, output: &Fields) -> StepResult<Vec<usize>> {
    let mut new_column_indexes = input.len()..;
    let mut result_columns = Vec::new();
    for line in lines {
        let replaced_name = Some(&line.result.replace).filter(|name| !name.is_empty());
        let column_index = replaced_name
            .map(|name| find_column_index(input, name))
            .transpose()?
            .or_else(|| new_column_indexes.next())
            .unwrap_or(0);
        if line.name.is_empty() || output[column_index].kind == ValueType::None {
            fail!(InvalidSetting, "the result of {:?} needs a name and a type", line.text);
        }
        result_columns.push(column_index);
    }
    Ok(result_columns)
}

async fn evaluate_in_jvm(step: &Janino, cx: &mut StepContext) -> StepResult {
    cx.set_validated_fields(Vec::new());
    let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
    let fields = cx.build_output_fields(step, &input);
    let lines = step.list_expressions();
    let result_columns = find_result_columns(&lines, &input, &fields)?;
    let expressions: Vec<_> = std::iter::zip(&lines, &result_columns)
        .map(|(line, column_index)| JavaExpression { source: line.text, result_column: *column_index })
        .collect();
    let build_output = |batch: &Batch, evaluation: Evaluation, rejects: &mut Rejects| -> BatchOutput {
        for (row_index, failure) in evaluation.failures {
            let name = &fields[result_columns[failure.expression_index]].name;
            rejects.add(row_index, RowError::new(JANINO_ERROR_CODE, ValueError::new(failure.message).in_field(name)));
        }
        let mut columns = batch.columns().to_vec();
        for (column_index, results) in result_columns.iter().zip(evaluation.results) {
            match columns.get_mut(*column_index) {
                Some(replaced_column) => *replaced_column = results,
                None => columns.push(results),
            }
        }
        Batch::new(fields.clone(), columns, batch.len()).into()
    };
    evaluate_batches(cx, &expressions, &fields, input.len(), |index| describe_line(&lines[index]), build_output).await
}

async fn evaluate_lines<L: Language>(
    step: &impl StepLogic,
    lines: Vec<ExpressionSpec<'_>>,
    rules: LanguageRules<L>,
    cx: &mut StepContext,
) -> StepResult {
    let parse = |line: &ExpressionSpec| {
        (rules.parse)(line.text).map_err(|problem| problem.to_string()).with_context(|| describe_line(line))
    };
    let expressions = lines.iter().map(parse).collect::<StepResult<Vec<_>>>()?;
    if expressions.iter().any(|expression| L::has_dynamic_references(&expression.root)) {
        cx.set_validates_all_fields(true);
    } else {
        cx.set_validated_fields(expressions.iter().flat_map(|expression| expression.fields.clone()).collect());
    }
    let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
    let fields = cx.build_output_fields(step, &input);
    let mut bound_expressions = Vec::new();
    let result_columns = find_result_columns(&lines, &input, &fields)?;
    for ((line, expression), column_index) in lines.iter().zip(expressions).zip(result_columns) {
        let source_types = ValueType::ALL.into_iter().filter(|source_type| (rules.is_convertible)(*source_type));
        let build_converter = |source_type| {
            (source_type, Converter::new(&Field::new("", source_type), &fields[column_index], cx.format_settings()))
        };
        let program = Program::bind(expression, &fields, cx.format_settings()).with_context(|| describe_line(line))?;
        let column_program = program.compile_columns(fields[column_index].kind);
        if column_program.is_some() {
            cx.logger().write(LogLevel::Debug, &format!("The expression for {:?} is evaluated by column.", line.name));
        }
        bound_expressions.push(BoundExpression {
            program,
            column_program,
            column_index,
            converters: source_types.map(build_converter).collect(),
            declares_string: line.result.kind == ValueType::String,
            uses_to_string: if rules.depends_on_first_row { OnceLock::new() } else { false.into() },
        });
    }
    let format_settings = cx.format_settings().clone();
    let transform = move |batch: &Batch, rejects: &mut Rejects| -> StepResult<Batch> {
        // The result column of a later line is null until that line is evaluated.
        let null_columns = fields[input.len()..].iter().map(|field| Column::new_null(field.kind, batch.len()));
        let mut columns: Vec<_> = batch.columns().iter().cloned().chain(null_columns).collect();
        for expression in &bound_expressions {
            let Field { name, kind, .. } = &fields[expression.column_index];
            let mut evaluate_rows = |row_indexes: &[u32]| -> StepResult<Column> {
                let mut results = ColumnBuilder::new(*kind, row_indexes.len());
                expression.program.run(
                    &columns,
                    row_indexes.iter().map(|index| *index as usize),
                    |row_index, result| {
                        let value = result.and_then(|result| expression.convert(result, *kind, &format_settings));
                        results.push(&value.unwrap_or_else(|cause| {
                            rejects.add(row_index, (rules.build_row_error)(cause.in_field(name)));
                            Value::Null
                        }))
                    },
                )?;
                Ok(results.finish())
            };
            let results = match expression
                .column_program
                .as_ref()
                .map(|program| program.run(&columns, batch.len()))
                .transpose()?
            {
                Some(ColumnResults { mut columns, deferred_rows }) if deferred_rows.is_empty() => columns.remove(0),
                Some(ColumnResults { columns, deferred_rows }) => {
                    replace_listed_rows(&columns[0], &evaluate_rows(&deferred_rows)?, &deferred_rows)
                }
                None => evaluate_rows(&Vec::from_iter(0..batch.len() as u32))?,
            };
            columns[expression.column_index] = results;
        }
        Ok(Batch::new(fields.clone(), columns, batch.len()))
    };
    // `map` evaluates batches in any order, so the batch with the first row is evaluated before it starts.
    if rules.depends_on_first_row
        && let Some(batch) = cx.next().await?
    {
        let mut rejects = Rejects::default();
        let output = transform(&batch, &mut rejects)?;
        cx.emit_processed(ProcessedBatch::new(batch, output, rejects)).await?;
    }
    cx.map(transform).await
}
