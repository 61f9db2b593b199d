//! Java's operators and methods. Values are dynamically typed, so type errors are reported during row evaluation.

mod columns;
mod formatter;
mod objects;
mod primitives;
mod promotion;
mod strings;

use std::borrow::Cow;

use samovar_shared::expression::java::Function;
use samovar_shared::expression::{Comparison, Node, Operator};
use samovar_shared::value::{Decimal, Fields, ValueError, ValueType};

use super::cache::EvaluationCache;
use super::columnar::Vector;
use super::lowering::Lowering;
use super::{Datum, EvaluationError, EvaluationResult, Language, Row, raise_error};

impl Language for Function {
    const HAS_CASE_SENSITIVE_FIELD_NAMES: bool = true;

    fn prepare(root: &mut Node<Self>, fields: &Fields) {
        promotion::add_casts(root, fields);
    }

    fn lower(root: &Node<Self>, lowering: &mut Lowering, kind: ValueType) -> Option<Vector> {
        columns::lower_root(lowering, root, kind)
    }

    fn evaluate<'a>(node: &'a Node<Self>, row: &mut Row<'a, '_>) -> EvaluationResult<Datum<'a>> {
        match node {
            Node::Literal(literal) => Ok(literal.into()),
            Node::Field(field) => Ok(row.get_value(row.column_indices[*field]).into()),
            Node::Chain(first, operations) => evaluate_chain(first, operations, row),
            Node::Call(Self::Conditional, arguments) => {
                let branch_index = if Self::evaluate(&arguments[0], row)?.require_boolean()? { 1 } else { 2 };
                Self::evaluate(&arguments[branch_index], row)
            }
            Node::Call(function, arguments) => evaluate_call(*function, arguments, row),
        }
    }
}

fn evaluate_chain<'a>(
    first: &'a Node<Function>,
    operations: &'a [(Operator, Node<Function>)],
    row: &mut Row<'a, '_>,
) -> EvaluationResult<Datum<'a>> {
    let mut left = Function::evaluate(first, row)?;
    for (operator, right) in operations {
        if !matches!(
            (operator, &left),
            (Operator::LogicalAnd, Datum::Boolean(false)) | (Operator::LogicalOr, Datum::Boolean(true))
        ) {
            left = apply_operator(*operator, left, Function::evaluate(right, row)?, row.cache)?;
        }
    }
    Ok(left)
}

fn evaluate_call<'a>(
    function: Function,
    arguments: &'a [Node<Function>],
    row: &mut Row<'a, '_>,
) -> EvaluationResult<Datum<'a>> {
    let stack_start = row.stack.len();
    for argument in arguments {
        let value = Function::evaluate(argument, row)?;
        row.stack.push(value);
    }
    let result = primitives::call_function(function, &mut row.stack[stack_start..], row.cache);
    row.stack.truncate(stack_start);
    result.map_err(|cause| match cause {
        EvaluationError::Failed(cause) => {
            ValueError::new(format!("{}: {cause}", function.name().trim_start_matches('.'))).into()
        }
        other => other,
    })
}

fn apply_operator<'a>(
    operator: Operator,
    left: Datum<'a>,
    right: Datum<'a>,
    cache: &mut EvaluationCache,
) -> EvaluationResult<Datum<'a>> {
    Ok(match (operator, left, right) {
        (Operator::Add, Datum::Text(left), right) => (left.into_owned() + &*stringify_datum(&right, cache)?).into(),
        (Operator::Add, left, Datum::Text(right)) => (stringify_datum(&left, cache)?.into_owned() + &*right).into(),
        (Operator::LogicalAnd | Operator::LogicalOr, left, right) => {
            left.require_boolean().and(right.require_boolean())?.into()
        }
        (Operator::And, Datum::Boolean(left), right) => (left & right.require_boolean()?).into(),
        (Operator::Or, Datum::Boolean(left), right) => (left | right.require_boolean()?).into(),
        (Operator::Xor, Datum::Boolean(left), right) => (left ^ right.require_boolean()?).into(),
        (Operator::Compare(comparison @ (Comparison::Equal | Comparison::NotEqual)), left, right)
            if left.get_numeric_type().is_none() || right.get_numeric_type().is_none() =>
        {
            if left.get_java_class_name() != right.get_java_class_name() && left != Datum::Null && right != Datum::Null
            {
                return raise_error(format!(
                    "a {} cannot be compared with a {}",
                    left.get_java_class_name(),
                    right.get_java_class_name()
                ));
            }
            ((left == right) == (comparison == Comparison::Equal)).into()
        }
        (_, left, right) => primitives::apply_arithmetic(operator, &left, &right)?,
    })
}

impl Datum<'_> {
    fn fail_type_mismatch<T>(&self, expected: &str) -> EvaluationResult<T> {
        raise_error(format!("expected {expected}, but found {}", self.get_java_class_name()))
    }

    fn require_boolean(&self) -> EvaluationResult<bool> {
        if let Self::Boolean(flag) = self { Ok(*flag) } else { self.fail_type_mismatch("a Boolean") }
    }

    fn require_text(&self) -> EvaluationResult<&str> {
        if let Self::Text(text) = self { Ok(text) } else { self.fail_type_mismatch("a String") }
    }

    fn require_decimal(&self) -> EvaluationResult<&Decimal> {
        if let Self::Decimal(number) = self { Ok(number) } else { self.fail_type_mismatch("a BigDecimal") }
    }

    /// Nanoseconds since 1970.
    fn to_nanos(&self) -> EvaluationResult<i128> {
        if let Self::Timestamp(nanos) = self {
            Ok(*nanos)
        } else {
            Ok(i128::from(self.require_epoch_millis()?) * samovar_shared::value::NANOS_PER_MILLI)
        }
    }

    fn require_epoch_millis(&self) -> EvaluationResult<i64> {
        self.as_epoch_millis().map_or_else(|| self.fail_type_mismatch("a Date"), Ok)
    }
}

fn stringify_datum<'v>(value: &'v Datum, cache: &EvaluationCache) -> EvaluationResult<Cow<'v, str>> {
    Ok(value.to_java_string(&cache.format_settings)?)
}
