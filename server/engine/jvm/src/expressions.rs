//! Evaluates Java expressions with Janino. The client of Java's `ExpressionService`.

use std::collections::BTreeSet;

use samovar_core::batch::{Batch, Column, ColumnBuilder};
use samovar_core::log::Logger;
use samovar_shared::value::{Fields, Value, ValueType};

use crate::{Channel, Decoder, Encoder, JavaError, JavaResult, Jvm, Library};

pub struct JavaExpression<'a> {
    pub source: &'a str,
    /// The column that receives the result, which later expressions can read.
    pub result_column: usize,
}

pub struct ExpressionFailure {
    pub expression_index: usize,
    pub message: String,
}

pub struct Evaluation {
    /// A column for each expression. It is null in the rows that failed.
    pub results: Vec<Column>,
    /// By row index.
    pub failures: Vec<(usize, ExpressionFailure)>,
}

pub struct ExpressionEvaluator {
    channel: Channel,
    input_columns: Vec<usize>,
    result_types: Vec<ValueType>,
}

impl ExpressionEvaluator {
    /// `fields` starts with the `input_count` fields of the input. As in Kettle, an expression's parameters are the fields
    /// whose names occur in its text. The inner error is a compile error.
    pub async fn compile(
        jvm: &Jvm,
        logger: Logger,
        expressions: &[JavaExpression<'_>],
        fields: &Fields,
        input_count: usize,
    ) -> JavaResult<Result<Self, ExpressionFailure>> {
        jvm.installation().require(&[Library::JANINO])?;
        let list_parameters = |expression: &JavaExpression| -> Vec<usize> {
            let names = fields.iter().map(|field| field.name.as_str()).enumerate();
            let used_names = names.filter(|(_, name)| !name.is_empty() && expression.source.contains(name));
            used_names.map(|(column_index, _)| column_index).collect()
        };
        let used_columns: BTreeSet<usize> = expressions.iter().flat_map(list_parameters).collect();
        let input_columns: Vec<usize> = used_columns.range(..input_count).copied().collect();

        let mut request = Encoder::new();
        request.write_count(fields.len()).write_count(input_columns.len());
        for column_index in &input_columns {
            request.write_count(*column_index);
        }
        request.write_count(expressions.len());
        for expression in expressions {
            let JavaExpression { source, result_column } = *expression;
            request.write_str(source).write_count(result_column).write_type(fields[result_column].kind);
            let parameters = list_parameters(expression);
            request.write_bool(result_column >= input_count).write_count(parameters.len());
            for column_index in parameters {
                let field = &fields[column_index];
                request.write_count(column_index).write_str(&field.name).write_type(field.kind);
            }
        }
        let result_types = expressions.iter().map(|expression| fields[expression.result_column].kind).collect();
        let mut channel = jvm.open_channel("samovar.expression.ExpressionService", logger)?;
        let failure = read_failure(&mut channel.call(request).await?)?;
        Ok(failure.map_or(Ok(Self { channel, input_columns, result_types }), Err))
    }

    /// The input columns that the expressions read. The caller validates their lazily converted values.
    pub fn input_columns(&self) -> &[usize] {
        &self.input_columns
    }

    /// Evaluates the expressions in order for each row, up to the first that fails.
    pub async fn evaluate(&mut self, batch: &Batch) -> JavaResult<Evaluation> {
        let mut request = Encoder::new();
        request.write_count(batch.len());
        for row_index in 0..batch.len() {
            for &column_index in &self.input_columns {
                let value = batch.column(column_index).get(row_index);
                request.write_value(&batch.fields()[column_index].to_java_value(value));
            }
        }
        let mut response = self.channel.call(request).await?;
        let mut builders: Vec<_> =
            self.result_types.iter().map(|kind| ColumnBuilder::new(*kind, batch.len())).collect();
        let mut failures = Vec::new();
        for row_index in 0..batch.len() {
            let failure = read_failure(&mut response)?;
            for builder in &mut builders {
                let value = if failure.is_some() { Value::Null } else { response.read_value()? };
                builder.push(&value).map_err(|_| JavaError::Protocol("a result does not match its field"))?;
            }
            failures.extend(failure.map(|failure| (row_index, failure)));
        }
        Ok(Evaluation { results: builders.iter_mut().map(ColumnBuilder::finish).collect(), failures })
    }
}

fn read_failure(response: &mut Decoder) -> JavaResult<Option<ExpressionFailure>> {
    if !response.read_bool()? {
        return Ok(None);
    }
    Ok(Some(ExpressionFailure { expression_index: response.read_count()?, message: response.read_string()? }))
}
