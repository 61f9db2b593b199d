//! Lowers a formula to column kernels. NA is a null, and an Integer register holds a decimal whose scale is 0.

use samovar_shared::expression::formula::Function;
use samovar_shared::expression::{Comparison, Literal, Node, Operator};
use samovar_shared::value::{Decimal, LocalTime, Rounding, Trim, ValueType};

use super::numbers::{divide, floor_with_tolerance, round_result};
use super::quotients::{divide_to_double, divide_to_scale};
use super::strings::collapse_spaces;
use crate::expression::columnar::{Builder, Miss, Register, TextRegister, Vector};
use crate::expression::lowering::Lowering;

type Formula = Node<Function>;

/// Returns the result as a `kind`, converted as the Formula step converts it.
pub fn lower_root(lowering: &mut Lowering, root: &Formula, kind: ValueType) -> Option<Vector> {
    if kind == ValueType::Number && is_quotient(root) {
        let (dividend, divisor) = lower_quotient(lowering, root)?;
        return Some(Vector::Number(lowering.builder.try_zip(dividend, divisor, |a, b| divide_to_double(&a, &b))));
    }
    let result = lower_node(lowering, root)?;
    let builder = &mut lowering.builder;
    Some(match (result, kind) {
        (Vector::Integer(_) | Vector::Text(_) | Vector::Boolean(_) | Vector::Date(_), _)
            if result.get_type() == kind =>
        {
            result
        }
        (_, ValueType::Integer | ValueType::Number | ValueType::BigNumber) => {
            let number = to_decimal(builder, result)?;
            match kind {
                ValueType::Integer => Vector::Integer(builder.try_map(number, |number| round_result(number).to_i64())),
                ValueType::Number => Vector::Number(builder.map(number, |number| round_result(number).to_f64())),
                _ => Vector::Decimal(builder.map(number, round_result)),
            }
        }
        _ => return None,
    })
}

fn lower_node(lowering: &mut Lowering, node: &Formula) -> Option<Vector> {
    match node {
        Node::Literal(Literal::Text(text)) => Some(Vector::Text(lowering.builder.add_constant_text(text))),
        Node::Literal(Literal::Decimal(number)) => Some(match number.as_small() {
            Some((integer, 0)) => Vector::Integer(lowering.builder.add_constant(integer)),
            _ => Vector::Decimal(lowering.builder.add_constant(number.clone())),
        }),
        Node::Literal(_) => None,
        Node::Field(field_index) => match lowering.load_field(*field_index)? {
            (Vector::Text(_), field) if field.padded => None,
            (Vector::Text(text), field) if field.trim != Trim::None => {
                let trim = field.trim;
                Some(Vector::Text(lowering.builder.copy_text(move |row| Ok(trim.apply(row.get_text(text)?)))))
            }
            (vector, _) => Some(vector),
        },
        Node::Chain(first, operations) => lower_chain(lowering, first, operations),
        Node::Call(function, arguments) => lower_call(lowering, *function, arguments),
    }
}

fn lower_chain(lowering: &mut Lowering, first: &Formula, operations: &[(Operator, Formula)]) -> Option<Vector> {
    let mut left = lower_node(lowering, first)?;
    for run in operations.chunk_by(|a, b| a.0 == Operator::Concat && b.0 == Operator::Concat) {
        let (operator, right) = &run[0];
        left = if *operator == Operator::Concat {
            let mut parts = vec![lowering.builder.format_as_java(left)?];
            for (_, part) in run {
                parts.push(lower_text(lowering, part)?);
            }
            Vector::Text(lowering.builder.concatenate(parts))
        } else {
            let right = lower_node(lowering, right)?;
            apply_operator(&mut lowering.builder, *operator, left, right)?
        };
    }
    Some(left)
}

fn is_quotient(node: &Formula) -> bool {
    matches!(node, Node::Chain(_, operations) if matches!(operations.last(), Some((Operator::Divide, _))))
}

/// Returns the dividend and the divisor of a `node` for which [`is_quotient`] is true.
fn lower_quotient(lowering: &mut Lowering, node: &Formula) -> Option<(Register<Decimal>, Register<Decimal>)> {
    let Node::Chain(first, operations) = node else { return None };
    let ((_, divisor), operations) = operations.split_last()?;
    let dividend = lower_chain(lowering, first, operations)?;
    Some((to_decimal(&mut lowering.builder, dividend)?, lower_decimal(lowering, divisor)?))
}

fn lower_text(lowering: &mut Lowering, node: &Formula) -> Option<TextRegister> {
    lower_node(lowering, node).and_then(|vector| lowering.builder.format_as_java(vector))
}

fn lower_decimal(lowering: &mut Lowering, node: &Formula) -> Option<Register<Decimal>> {
    lower_node(lowering, node).and_then(|vector| to_decimal(&mut lowering.builder, vector))
}

/// Lowers a position, a length or a scale. The rows in which it is outside `range` are deferred.
fn lower_int(lowering: &mut Lowering, node: &Formula, range: std::ops::Range<i64>) -> Option<Register<i64>> {
    let Vector::Integer(number) = lower_node(lowering, node)? else { return None };
    Some(lowering.builder.try_map(number, move |number| range.contains(&number).then_some(number)))
}

fn lower_logical(lowering: &mut Lowering, node: &Formula) -> Option<Register<bool>> {
    match lower_node(lowering, node)? {
        Vector::Boolean(flag) => Some(flag),
        Vector::Integer(number) => Some(lowering.builder.map(number, |number| number != 0)),
        _ => None,
    }
}

fn to_decimal(builder: &mut Builder, operand: Vector) -> Option<Register<Decimal>> {
    match operand {
        Vector::Integer(number) => Some(builder.map(number, Decimal::from)),
        Vector::Number(number) => Some(builder.try_map(number, Decimal::from_f64)),
        Vector::Decimal(number) => Some(number),
        _ => None,
    }
}

fn apply_operator(builder: &mut Builder, operator: Operator, left: Vector, right: Vector) -> Option<Vector> {
    Some(match (operator, left, right) {
        (Operator::Compare(comparison), ..) => Vector::Boolean(compare_vectors(builder, comparison, left, right)?),
        (Operator::Add, Vector::Integer(a), Vector::Integer(b)) => {
            Vector::Integer(builder.try_zip(a, b, i64::checked_add))
        }
        (Operator::Subtract, Vector::Integer(a), Vector::Integer(b)) => {
            Vector::Integer(builder.try_zip(a, b, i64::checked_sub))
        }
        (Operator::Multiply, Vector::Integer(a), Vector::Integer(b)) => {
            Vector::Integer(builder.try_zip(a, b, i64::checked_mul))
        }
        _ => {
            let (left, right) = (to_decimal(builder, left)?, to_decimal(builder, right)?);
            match operator {
                Operator::Add => Vector::Decimal(builder.try_zip(left, right, |a, b| Some(&a + &b))),
                Operator::Subtract => Vector::Decimal(builder.try_zip(left, right, |a, b| Some(&a - &b))),
                Operator::Multiply => Vector::Decimal(builder.try_zip(left, right, |a, b| Some(&a * &b))),
                Operator::Divide => Vector::Decimal(builder.try_zip(left, right, |a, b| divide(&a, &b).ok())),
                Operator::Power => {
                    Vector::Number(builder.try_zip(left, right, |a, b| Some(libm::pow(a.to_f64(), b.to_f64()))))
                }
                _ => return None,
            }
        }
    })
}

fn compare_vectors(
    builder: &mut Builder,
    comparison: Comparison,
    left: Vector,
    right: Vector,
) -> Option<Register<bool>> {
    // In this range, doubles and integers have the same order as their decimals.
    const MAX_EXACT: f64 = (1_u64 << 53) as f64;
    let mut to_double = |operand: Vector| match operand {
        Vector::Integer(number) => Some(builder.try_map(number, |n| Some(n as f64).filter(|n| n.abs() < MAX_EXACT))),
        Vector::Number(number) => {
            Some(builder.try_map(number, |n| (n.abs() < MAX_EXACT && n.to_bits() != (-0.0_f64).to_bits()).then_some(n)))
        }
        _ => None,
    };
    Some(match (left, right) {
        (Vector::Integer(a), Vector::Integer(b)) | (Vector::Date(a), Vector::Date(b)) => {
            builder.compare(comparison, a, b)
        }
        (Vector::Boolean(a), Vector::Boolean(b)) => builder.compare(comparison, a, b),
        (Vector::Text(a), Vector::Text(b)) => builder.compare_texts(comparison, a, b),
        (Vector::Integer(_) | Vector::Number(_), Vector::Integer(_) | Vector::Number(_)) => {
            let (left, right) = (to_double(left)?, to_double(right)?);
            builder.compare(comparison, left, right)
        }
        _ => {
            let (left, right) = (to_decimal(builder, left)?, to_decimal(builder, right)?);
            builder.compare(comparison, left, right)
        }
    })
}

/// Merges two branches. Numbers of different types become decimals.
fn merge_branches(
    lowering: &mut Lowering,
    condition: Register<bool>,
    if_true: Vector,
    if_false: Vector,
) -> Option<Vector> {
    if if_true.get_type() == if_false.get_type() {
        return lowering.builder.merge(condition, if_true, if_false);
    }
    let mut widen = |expected: bool, operand: Vector| {
        lowering.lower_branch(condition, expected, |lowering| match operand {
            // Outside this range, a double and its decimal differ in their text.
            Vector::Number(number) => Some(lowering.builder.try_map(number, |number| {
                Decimal::from_f64(number).filter(|_| number.to_bits() == 0 || (1e-3..1e7).contains(&number.abs()))
            })),
            _ => to_decimal(&mut lowering.builder, operand),
        })
    };
    let (if_true, if_false) = (widen(true, if_true)?, widen(false, if_false)?);
    Some(Vector::Decimal(lowering.builder.select(condition, if_true, if_false)))
}

fn lower_call(lowering: &mut Lowering, function: Function, arguments: &[Formula]) -> Option<Vector> {
    Some(match (function, arguments) {
        (Function::If, [condition, if_true, if_false]) => {
            let condition = lower_logical(lowering, condition)?;
            let if_true = lowering.lower_branch(condition, true, |lowering| lower_node(lowering, if_true))?;
            let if_false = lowering.lower_branch(condition, false, |lowering| lower_node(lowering, if_false))?;
            merge_branches(lowering, condition, if_true, if_false)?
        }
        (Function::IfNa, [value, default]) => {
            let value = lower_node(lowering, value)?;
            let is_null = lowering.builder.test_null(value);
            let default = lowering.lower_branch(is_null, true, |lowering| lower_node(lowering, default))?;
            merge_branches(lowering, is_null, default, value)?
        }
        (Function::And | Function::Or, [first, rest @ ..]) => {
            let is_and = function == Function::And;
            let mut left = lower_logical(lowering, first)?;
            for operand in rest {
                let right = lowering.lower_branch(left, is_and, |lowering| lower_logical(lowering, operand))?;
                left = lowering.builder.merge_logical(is_and, left, right);
            }
            Vector::Boolean(left)
        }
        (Function::Not, [operand]) => {
            let operand = lower_logical(lowering, operand)?;
            Vector::Boolean(lowering.builder.negate(operand))
        }
        (Function::True | Function::False, []) => {
            Vector::Boolean(lowering.builder.add_constant(function == Function::True))
        }
        (Function::IsBlank | Function::IsNa | Function::IsError, [operand]) => {
            let operand = lower_node(lowering, operand)?;
            Vector::Boolean(lowering.builder.test_null(operand))
        }
        _ => lower_number_call(lowering, function, arguments)
            .or_else(|| lower_text_call(lowering, function, arguments))
            .or_else(|| lower_date_call(lowering, function, arguments))?,
    })
}

fn lower_number_call(lowering: &mut Lowering, function: Function, arguments: &[Formula]) -> Option<Vector> {
    Some(match (function, arguments) {
        (Function::Negate | Function::Sum, _) => {
            let operator = if function == Function::Sum { Operator::Add } else { Operator::Subtract };
            let mut total = Vector::Integer(lowering.builder.add_constant(0));
            for argument in arguments {
                let term = lower_node(lowering, argument)?;
                total = apply_operator(&mut lowering.builder, operator, total, term)?;
            }
            total
        }
        (Function::Percent, [number]) => {
            let number = lower_decimal(lowering, number)?;
            Vector::Decimal(lowering.builder.try_map(number, |number| divide(&number, &100.into()).ok()))
        }
        (Function::Abs, [number]) => {
            let number = lower_decimal(lowering, number)?;
            Vector::Decimal(lowering.builder.map(number, |number| number.abs()))
        }
        (Function::Int, [number]) => {
            let number = lower_decimal(lowering, number)?;
            Vector::Integer(lowering.builder.try_map(number, |number| floor_with_tolerance(&number).to_i64()))
        }
        (Function::Round, [number, scale @ ..]) => {
            let scale = match scale.first() {
                Some(scale) => lower_int(lowering, scale, -18..19)?,
                None => lowering.builder.add_constant(0),
            };
            Vector::Decimal(if is_quotient(number) {
                let (dividend, divisor) = lower_quotient(lowering, number)?;
                lowering.builder.compute(move |row| {
                    let (dividend, divisor) = (row.get(dividend)?, row.get(divisor)?);
                    // A division by zero precedes the NA of the scale.
                    let scale = row.find(scale).ok_or(Miss::Defer)?;
                    divide_to_scale(&dividend, &divisor, scale as i32).ok_or(Miss::Defer)
                })
            } else {
                let number = lower_decimal(lowering, number)?;
                lowering
                    .builder
                    .compute(move |row| Ok(row.get(number)?.round(row.get(scale)? as i32, Rounding::HalfUp)))
            })
        }
        (Function::Mod, [dividend, divisor]) => match (lower_node(lowering, dividend)?, lower_node(lowering, divisor)?)
        {
            (Vector::Integer(dividend), Vector::Integer(divisor)) => {
                Vector::Integer(lowering.builder.try_zip(dividend, divisor, |dividend, divisor| {
                    let remainder = dividend.checked_rem_euclid(divisor)?;
                    Some(if divisor < 0 && remainder != 0 { remainder + divisor } else { remainder })
                }))
            }
            _ => return None,
        },
        (Function::Min | Function::Max, [first, rest @ ..]) => {
            let is_min = function == Function::Min;
            let mut extreme = lower_decimal(lowering, first)?;
            for argument in rest {
                let candidate = lower_decimal(lowering, argument)?;
                extreme = lowering.builder.try_zip(extreme, candidate, move |extreme, candidate| {
                    let is_more_extreme = if is_min { candidate < extreme } else { candidate > extreme };
                    Some(if is_more_extreme { candidate } else { extreme })
                });
            }
            Vector::Decimal(extreme)
        }
        _ => return None,
    })
}

fn lower_text_call(lowering: &mut Lowering, function: Function, arguments: &[Formula]) -> Option<Vector> {
    const MAX_INT: i64 = i32::MAX as i64;
    use Function::{
        BeginsWith, Concatenate, Contains, EndsWith, Left, Len, Lower, Mid, Right, Substitute, Trim, Upper,
    };
    if !matches!(
        function,
        BeginsWith | Concatenate | Contains | EndsWith | Left | Len | Lower | Mid | Right | Substitute | Trim | Upper
    ) {
        return None;
    }
    let (text, rest) = arguments.split_first()?;
    let text = lower_text(lowering, text)?;
    Some(Vector::Text(match (function, rest) {
        (Len, []) => return Some(Vector::Integer(lowering.builder.count_units(text))),
        (Contains | BeginsWith | EndsWith, [part]) => {
            let part = lower_text(lowering, part)?;
            return Some(Vector::Boolean(match function {
                Contains => lowering.builder.test_texts(text, part, |text, part| text.contains(part)),
                BeginsWith => lowering.builder.test_texts(text, part, |text, part| text.starts_with(part)),
                _ => lowering.builder.test_texts(text, part, |text, part| text.ends_with(part)),
            }));
        }
        (Upper | Lower, []) => lowering.change_case(text, function == Upper)?,
        (Trim, []) => lowering.builder.edit_text(text, collapse_spaces),
        (Left | Right, [count]) => {
            let count = lower_int(lowering, count, 0..MAX_INT)?;
            lowering.builder.slice_text(text, move |row, length| {
                Ok(if function == Left { (0, row.get(count)?) } else { (length - row.get(count)?, length) })
            })
        }
        (Mid, [position, count]) => {
            let position = lower_int(lowering, position, 1..MAX_INT)?;
            let count = lower_int(lowering, count, 0..MAX_INT)?;
            lowering.builder.slice_text(text, move |row, _| {
                let start = row.get(position)? - 1;
                Ok((start, start + row.get(count)?))
            })
        }
        (Substitute, [needle, replacement]) => {
            let (needle, replacement) = (lower_text(lowering, needle)?, lower_text(lowering, replacement)?);
            lowering.builder.replace_text(text, needle, replacement)
        }
        (Concatenate, _) => {
            let parts = std::iter::once(Some(text)).chain(rest.iter().map(|part| lower_text(lowering, part)));
            let parts = parts.collect::<Option<_>>()?;
            lowering.builder.concatenate(parts)
        }
        _ => return None,
    }))
}

fn lower_date_call(lowering: &mut Lowering, function: Function, arguments: &[Formula]) -> Option<Vector> {
    use Function::{Day, Days, Hour, Minute, Month, Second, Text, Weekday, Year};
    if !matches!(function, Day | Days | Hour | Minute | Month | Second | Text | Weekday | Year) {
        return None;
    }
    let (date, rest) = arguments.split_first()?;
    let Vector::Date(date) = lower_node(lowering, date)? else { return None };
    let zone = lowering.format_settings.zone();
    let builder = &mut lowering.builder;
    Some(Vector::Integer(match (function, rest) {
        (Year, []) => builder.extract_date_part(date, zone, |time| time.get_year_of_era().into()),
        (Month, []) => builder.extract_date_part(date, zone, |time| time.month.into()),
        (Day, []) => builder.extract_date_part(date, zone, |time| time.day.into()),
        (Hour, []) => builder.extract_date_part(date, zone, |time| time.hour.into()),
        (Minute, []) => builder.extract_date_part(date, zone, |time| time.minute.into()),
        (Second, []) => builder.extract_date_part(date, zone, |time| time.second.into()),
        (Weekday, []) => builder.extract_date_part(date, zone, |time| time.get_weekday().into()),
        (Days, [end]) => {
            let Vector::Date(end) = lower_node(lowering, end)? else { return None };
            let [start, end] =
                [date, end].map(|date| lowering.builder.extract_date_part(date, zone, LocalTime::get_epoch_day));
            lowering.builder.try_zip(end, start, i64::checked_sub)
        }
        (Text, [mask]) => {
            let format = lowering.build_format(ValueType::Date, mask)?;
            return Some(Vector::Text(lowering.builder.format_date(date, format)));
        }
        _ => return None,
    }))
}
