//! Evaluates formulas as libformula 9.2 does. Arithmetic is decimal, and reading a null field raises NA.

mod aggregates;
mod arrays;
mod columns;
mod dates;
mod formatting;
mod locale_formats;
mod logic;
mod message;
mod numbers;
mod operand;
mod quotients;
mod serial;
mod strings;

use std::borrow::Cow;

pub use locale_formats::{LocaleFormats, Patterns};
use operand::Operand;
use samovar_shared::expression::formula::Function;
use samovar_shared::expression::{Comparison, Literal, Node, Operator};
use samovar_shared::value::{Decimal, ValueError, ValueType};

use super::cache::EvaluationCache;
use super::columnar::Vector;
use super::lowering::Lowering;
use super::{Datum, EvaluationError, EvaluationResult, Language, Row, raise_error};

/// A separate function for each formula function keeps the stack frames of nested calls small.
type Implementation = for<'a> fn(&mut Call<'a, '_, '_>) -> EvaluationResult<Operand<'a>>;

impl Language for Function {
    const HAS_CASE_SENSITIVE_FIELD_NAMES: bool = false;

    fn has_dynamic_references(root: &Node<Self>) -> bool {
        root.contains_call(&Self::Lookup)
    }

    fn lower(root: &Node<Self>, lowering: &mut Lowering, kind: ValueType) -> Option<Vector> {
        columns::lower_root(lowering, root, kind)
    }

    fn evaluate<'a>(root: &'a Node<Self>, row: &mut Row<'a, '_>) -> EvaluationResult<Datum<'a>> {
        match evaluate_node(root, row)? {
            result if result.is_number() => Ok(numbers::round_result(result.to_number(row.cache)?).into()),
            result => Ok(result.into_datum()),
        }
    }
}

fn evaluate_node<'a>(node: &'a Node<Function>, row: &mut Row<'a, '_>) -> EvaluationResult<Operand<'a>> {
    match node {
        Node::Literal(Literal::Text(text)) => Ok(Operand::Text(text.into())),
        Node::Literal(Literal::Decimal(number)) => Ok(number.clone().into()),
        Node::Literal(_) => Ok(Operand::Omitted),
        Node::Field(field) => read_column(row.column_indices[*field], row),
        Node::Chain(first, operations) => {
            let mut left = evaluate_node(first, row)?;
            for (operator, right) in operations {
                left = apply_operator(*operator, left, evaluate_node(right, row)?, row.cache)?;
            }
            Ok(left)
        }
        Node::Call(function, arguments) => {
            let mut call = Call { function: *function, arguments, row };
            get_implementation(*function)(&mut call).map_err(|error| match error {
                EvaluationError::Failed(cause) => ValueError::new(format!("{}: {cause}", function.name())).into(),
                EvaluationError::NotAvailable => error,
            })
        }
    }
}

fn read_column<'a>(column_index: usize, row: &Row<'a, '_>) -> EvaluationResult<Operand<'a>> {
    Operand::from_field(row.get_value(column_index), &row.fields[column_index])
}

fn get_implementation(function: Function) -> Implementation {
    logic::find_implementation(function)
        .or_else(|| strings::find_implementation(function))
        .or_else(|| numbers::find_implementation(function))
        .or_else(|| dates::find_implementation(function))
        .or_else(|| aggregates::find_implementation(function))
        .or_else(|| formatting::find_implementation(function))
        .or_else(|| arrays::find_implementation(function))
        .unwrap_or(|_| raise_error("the function has no implementation"))
}

fn apply_operator<'a>(
    operator: Operator,
    left: Operand<'a>,
    right: Operand<'a>,
    cache: &mut EvaluationCache,
) -> EvaluationResult<Operand<'a>> {
    if matches!(left, Operand::Omitted) || matches!(right, Operand::Omitted) {
        return Err(EvaluationError::NotAvailable);
    }
    Ok(match operator {
        Operator::Concat => (left.into_text(cache)?.into_owned() + &*right.into_text(cache)?).into(),
        Operator::Compare(Comparison::Equal) => left.is_equal(&right, cache)?.into(),
        Operator::Compare(Comparison::NotEqual) => (!left.is_equal(&right, cache)?).into(),
        Operator::Compare(comparison) => comparison.is_satisfied_by(Some(left.compare(&right, cache)?)).into(),
        // An operand that is not convertible counts as 0.
        _ => numbers::apply_arithmetic(
            operator,
            &left.find_number(cache)?.unwrap_or_default(),
            &right.find_number(cache)?.unwrap_or_default(),
        )?,
    })
}

/// A function call. Each getter evaluates its argument, so call one at most once for each index.
struct Call<'a, 'r, 't> {
    function: Function,
    arguments: &'a [Node<Function>],
    row: &'r mut Row<'a, 't>,
}

impl<'a> Call<'a, '_, '_> {
    fn get(&mut self, index: usize) -> EvaluationResult<Operand<'a>> {
        evaluate_node(&self.arguments[index], self.row)
    }

    fn get_text(&mut self, index: usize) -> EvaluationResult<Cow<'a, str>> {
        self.get(index)?.into_text(self.row.cache)
    }

    fn get_logical(&mut self, index: usize) -> EvaluationResult<bool> {
        self.get(index)?.to_logical()
    }

    fn get_number(&mut self, index: usize) -> EvaluationResult<Decimal> {
        self.get(index)?.to_number(self.row.cache)
    }

    fn get_double(&mut self, index: usize) -> EvaluationResult<f64> {
        Ok(self.get_number(index)?.to_f64())
    }

    /// Truncates towards zero, and saturates at the limits of Java's int.
    fn get_int(&mut self, index: usize) -> EvaluationResult<i64> {
        let number = self.get_number(index)?;
        let integer = number.to_i64().unwrap_or(i64::from(number.signum()) * i64::MAX);
        Ok(integer.clamp(i32::MIN.into(), i32::MAX.into()))
    }

    /// Applies `getter` if the call has an argument at `index`.
    fn get_optional<T>(
        &mut self,
        index: usize,
        getter: fn(&mut Self, usize) -> EvaluationResult<T>,
    ) -> EvaluationResult<Option<T>> {
        (index < self.arguments.len()).then(|| getter(self, index)).transpose()
    }

    /// Applies `getter` to every argument.
    fn get_all<T>(&mut self, getter: fn(&mut Self, usize) -> EvaluationResult<T>) -> EvaluationResult<Vec<T>> {
        (0..self.arguments.len()).map(|index| getter(self, index)).collect()
    }
}

fn require_length(length: i64) -> EvaluationResult<usize> {
    usize::try_from(length).or_else(|_| raise_error(format!("the length must be at least 0, not {length}")))
}

/// Converts a 1-based `position` to an index.
fn require_position(position: i64) -> EvaluationResult<usize> {
    usize::try_from(position - 1).or_else(|_| raise_error(format!("the position must be at least 1, not {position}")))
}
