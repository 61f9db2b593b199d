//! JavaScript's arithmetic and comparison operators.

use samovar_compute::expression::columnar::{Builder, Miss, Register, Vector};
use samovar_shared::expression::{Comparison, Operator};

use super::values::{Boxing, ScriptValue, to_nullable_number, to_number};

/// Applies any binary `operator` but `&&`, `||`, and `+` with a string.
pub fn apply_operator(builder: &mut Builder, operator: &str, left: ScriptValue, right: ScriptValue) -> Option<Vector> {
    let operator = match operator {
        "==" | "===" | "!=" | "!==" => {
            let is_equal = test_equality(builder, left, right, operator.len() == 3)?;
            return Some(Vector::Boolean(if operator.starts_with('!') { builder.negate(is_equal) } else { is_equal }));
        }
        "<" => Operator::Compare(Comparison::Less),
        "<=" => Operator::Compare(Comparison::LessOrEqual),
        ">" => Operator::Compare(Comparison::Greater),
        ">=" => Operator::Compare(Comparison::GreaterOrEqual),
        // `+` converts a date to a string.
        "+" if left.as_date().or(right.as_date()).is_none() => Operator::Add,
        "-" => Operator::Subtract,
        "*" => Operator::Multiply,
        "/" => Operator::Divide,
        "%" => Operator::Remainder,
        _ => return None,
    };
    if let (Operator::Compare(comparison), Some(Vector::Text(left)), Some(Vector::Text(right))) =
        (operator, left.vector, right.vector)
    {
        let is_satisfied = builder.compare_texts(comparison, left, right);
        // A null operand makes the comparison numeric.
        return Some(Vector::Boolean(builder.compute(move |row| row.find(is_satisfied).ok_or(Miss::Defer))));
    }
    let (left, right) = (to_number(builder, left), to_number(builder, right));
    Some(match operator {
        Operator::Compare(comparison) => Vector::Boolean(builder.compare(comparison, left, right)),
        _ => Vector::Number(builder.apply_double_arithmetic(operator, left, right)?),
    })
}

fn test_equality(
    builder: &mut Builder,
    left: ScriptValue,
    right: ScriptValue,
    is_strict: bool,
) -> Option<Register<bool>> {
    let (first, second) = match (left.vector, right.vector) {
        (Some(first), Some(second)) => (first, second),
        (Some(vector), None) | (None, Some(vector)) => return Some(builder.test_null(vector)),
        (None, None) => return Some(builder.add_constant(true)),
    };
    // The result for the rows in which neither operand is null.
    let is_equal = match (left.boxing, right.boxing) {
        (Boxing::Field(left_index), Boxing::Field(right_index)) => builder.add_constant(left_index == right_index),
        (Boxing::Primitive, Boxing::Field(_) | Boxing::Object)
        | (Boxing::Field(_) | Boxing::Object, Boxing::Primitive)
            if is_strict =>
        {
            builder.add_constant(false)
        }
        (Boxing::Primitive, Boxing::Primitive) if is_strict && first.get_type() != second.get_type() => {
            builder.add_constant(false)
        }
        (Boxing::Mixed, _) | (_, Boxing::Mixed) if is_strict => return None,
        (Boxing::Primitive, _) | (_, Boxing::Primitive) => match (first, second) {
            (Vector::Date(_), _) | (_, Vector::Date(_)) => return None,
            (Vector::Text(first), Vector::Text(second)) => builder.compare_texts(Comparison::Equal, first, second),
            _ => {
                let (left, right) = (to_nullable_number(builder, left), to_nullable_number(builder, right));
                builder.compare(Comparison::Equal, left, right)
            }
        },
        _ => return None,
    };
    Some(builder.compute(move |row| match (row.is_null(first), row.is_null(second)) {
        (false, false) => row.get(is_equal),
        (is_first_null, is_second_null) => Ok(is_first_null && is_second_null),
    }))
}
