//! Lowers a Java expression to column kernels. A row on which Java would throw is deferred.

use samovar_shared::expression::java::Function;
use samovar_shared::expression::{Comparison, Literal, Node, Operator};
use samovar_shared::value::{Decimal, Rounding, ValueType, equals_ignore_case};

use super::primitives::find_unary_math_function;
use crate::expression::columnar::{Builder, Miss, Register, TextRegister, Vector, find_utf16_index};
use crate::expression::doubles::raise_to_power;
use crate::expression::lowering::{Lowering, get_literal_text};
use crate::java_regex::{self, Template};

type JavaNode = Node<Function>;

/// A register, with the Java type of its values where the register's type does not determine it.
#[derive(Clone, Copy)]
enum Typed {
    Plain(Vector),
    Int(Register<i64>),
    /// A `java.sql.Timestamp`, truncated to milliseconds.
    Timestamp(Register<i64>),
}

impl Typed {
    fn as_vector(self) -> Vector {
        match self {
            Self::Plain(vector) => vector,
            Self::Int(number) => Vector::Integer(number),
            Self::Timestamp(date) => Vector::Date(date),
        }
    }

    /// Returns `vector` with the Java type of `self`.
    fn with_vector(self, vector: Vector) -> Self {
        match (self, vector) {
            (Self::Int(_), Vector::Integer(number)) => Self::Int(number),
            (Self::Timestamp(_), Vector::Date(date)) => Self::Timestamp(date),
            _ => Self::Plain(vector),
        }
    }

    fn has_same_class(self, other: Self) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&other)
            && self.as_vector().get_type() == other.as_vector().get_type()
    }
}

/// Returns the result if its type is `kind`.
pub fn lower_root(lowering: &mut Lowering, root: &JavaNode, kind: ValueType) -> Option<Vector> {
    Some(lower_node(lowering, root)?.as_vector()).filter(|result| result.get_type() == kind)
}

fn is_null_literal(node: &JavaNode) -> bool {
    matches!(node, Node::Literal(Literal::Null))
}

fn lower_node(lowering: &mut Lowering, node: &JavaNode) -> Option<Typed> {
    let builder = &mut lowering.builder;
    Some(Typed::Plain(match node {
        Node::Literal(Literal::Boolean(flag)) => Vector::Boolean(builder.add_constant(*flag)),
        Node::Literal(Literal::Text(text)) => Vector::Text(builder.add_constant_text(text)),
        Node::Literal(Literal::Int(number)) => return Some(Typed::Int(builder.add_constant(i64::from(*number)))),
        Node::Literal(Literal::Long(number)) => Vector::Integer(builder.add_constant(*number)),
        Node::Literal(Literal::Double(number)) => Vector::Number(builder.add_constant(*number)),
        Node::Literal(Literal::Decimal(number)) => Vector::Decimal(builder.add_constant(number.clone())),
        Node::Literal(_) => return None,
        Node::Field(field_index) => match lowering.load_field(*field_index)? {
            (Vector::Date(date), field) if field.holds_sql_timestamps() => return Some(Typed::Timestamp(date)),
            (vector, _) => vector,
        },
        Node::Chain(first, operations) => return lower_chain(lowering, first, operations),
        Node::Call(Function::Conditional, arguments) => return lower_conditional(lowering, arguments),
        Node::Call(function, arguments) => return lower_call(lowering, *function, arguments),
    }))
}

/// Like [`lower_node`], and defers the rows in which the value is null.
fn lower_required(lowering: &mut Lowering, node: &JavaNode) -> Option<Typed> {
    let value = lower_node(lowering, node)?;
    if !matches!(node, Node::Literal(_)) {
        lowering.builder.require_value(value.as_vector());
    }
    Some(value)
}

fn lower_boolean(lowering: &mut Lowering, node: &JavaNode) -> Option<Register<bool>> {
    if let Vector::Boolean(flag) = lower_required(lowering, node)?.as_vector() { Some(flag) } else { None }
}

fn lower_conditional(lowering: &mut Lowering, arguments: &[JavaNode]) -> Option<Typed> {
    let condition = lower_boolean(lowering, &arguments[0])?;
    let mut lower_branch = |expected: bool, node: &JavaNode| match is_null_literal(node) {
        true => Some(None),
        false => lowering.lower_branch(condition, expected, |lowering| lower_node(lowering, node)).map(Some),
    };
    let branches = [lower_branch(true, &arguments[1])?, lower_branch(false, &arguments[2])?];
    let class = branches[0].or(branches[1])?;
    let [if_true, if_false] = branches.map(|branch| match branch {
        Some(value) => class.has_same_class(value).then_some(value.as_vector()),
        None => lowering.builder.add_null(class.as_vector().get_type()),
    });
    Some(class.with_vector(lowering.builder.merge(condition, if_true?, if_false?)?))
}

fn lower_chain(lowering: &mut Lowering, first: &JavaNode, operations: &[(Operator, JavaNode)]) -> Option<Typed> {
    let mut left = lower_node(lowering, first)?;
    let mut operations = operations.iter().peekable();
    while let Some((operator, right)) = operations.next() {
        left = match (*operator, left.as_vector()) {
            (Operator::LogicalAnd | Operator::LogicalOr, Vector::Boolean(flag)) => {
                let is_and = *operator == Operator::LogicalAnd;
                lowering.builder.require_value(left.as_vector());
                let right = lowering.lower_branch(flag, is_and, |lowering| lower_boolean(lowering, right))?;
                Typed::Plain(Vector::Boolean(lowering.builder.merge_logical(is_and, flag, right)))
            }
            (Operator::Compare(comparison @ (Comparison::Equal | Comparison::NotEqual)), vector)
                if is_null_literal(right) =>
            {
                let is_equality = comparison == Comparison::Equal;
                Typed::Plain(Vector::Boolean(
                    lowering.builder.compute(move |row| Ok(row.is_null(vector) == is_equality)),
                ))
            }
            _ => {
                let right = lower_node(lowering, right)?;
                let operands = [left.as_vector(), right.as_vector()];
                if *operator == Operator::Add && operands.iter().any(|operand| matches!(operand, Vector::Text(_))) {
                    let mut parts = vec![to_text(&mut lowering.builder, left)?, to_text(&mut lowering.builder, right)?];
                    while let Some((_, part)) = operations.next_if(|(operator, _)| *operator == Operator::Add) {
                        let part = lower_node(lowering, part)?;
                        parts.push(to_text(&mut lowering.builder, part)?);
                    }
                    Typed::Plain(Vector::Text(lowering.builder.add_strings(operands.map(Some), parts)))
                } else {
                    operands.into_iter().for_each(|operand| lowering.builder.require_value(operand));
                    apply_arithmetic(&mut lowering.builder, *operator, left, right)?
                }
            }
        };
    }
    Some(left)
}

fn to_text(builder: &mut Builder, value: Typed) -> Option<TextRegister> {
    match value.as_vector() {
        Vector::Boolean(flag) => Some(builder.format_boolean(flag)),
        vector => builder.format_as_java(vector),
    }
}

fn to_double(builder: &mut Builder, value: Vector) -> Option<Register<f64>> {
    match value {
        Vector::Integer(number) => Some(builder.map(number, |number| number as f64)),
        Vector::Number(number) => Some(number),
        _ => None,
    }
}

fn truncate_to_int(builder: &mut Builder, number: Register<i64>) -> Typed {
    Typed::Int(builder.map(number, |number| i64::from(number as i32)))
}

fn apply_arithmetic(builder: &mut Builder, operator: Operator, left: Typed, right: Typed) -> Option<Typed> {
    if let (Vector::Integer(a), Vector::Integer(b)) = (left.as_vector(), right.as_vector()) {
        let result = match operator {
            Operator::Compare(comparison) => {
                return Some(Typed::Plain(Vector::Boolean(builder.compare(comparison, a, b))));
            }
            Operator::Add => builder.try_zip(a, b, |a, b| Some(a.wrapping_add(b))),
            Operator::Subtract => builder.try_zip(a, b, |a, b| Some(a.wrapping_sub(b))),
            Operator::Multiply => builder.try_zip(a, b, |a, b| Some(a.wrapping_mul(b))),
            Operator::Divide => builder.try_zip(a, b, i64::checked_div),
            Operator::Remainder => builder.try_zip(a, b, i64::checked_rem),
            _ => return None,
        };
        let is_int = matches!((left, right), (Typed::Int(_), Typed::Int(_)));
        return Some(if is_int { truncate_to_int(builder, result) } else { Typed::Plain(Vector::Integer(result)) });
    }
    let (a, b) = (to_double(builder, left.as_vector())?, to_double(builder, right.as_vector())?);
    Some(Typed::Plain(match operator {
        Operator::Compare(comparison) => Vector::Boolean(builder.compare(comparison, a, b)),
        _ => Vector::Number(builder.apply_double_arithmetic(operator, a, b)?),
    }))
}

fn lower_call(lowering: &mut Lowering, function: Function, arguments: &[JavaNode]) -> Option<Typed> {
    match (function, arguments) {
        (Function::IdentityCast, [value]) => lower_node(lowering, value),
        (Function::ValueOf, [value]) => {
            let value = lower_node(lowering, value)?;
            let text = to_text(&mut lowering.builder, value)?;
            Some(Typed::Plain(Vector::Text(lowering.builder.copy_text(move |row| Ok(row.get_string(text))))))
        }
        (Function::Equals | Function::EqualsIgnoreCase, [text, other]) => {
            let operands = (lower_required(lowering, text)?.as_vector(), lower_node(lowering, other)?.as_vector());
            let (Vector::Text(text), Vector::Text(other)) = operands else { return None };
            Some(Typed::Plain(Vector::Boolean(lowering.builder.compute(move |row| {
                let text = row.get_text(text)?;
                let is_equal =
                    |other| if function == Function::Equals { text == other } else { equals_ignore_case(text, other) };
                Ok(row.find_text(other).is_some_and(is_equal))
            }))))
        }
        (Function::FormatValue, [Node::Call(Function::NewDateFormat, mask), date]) => {
            let format = lowering.build_format(ValueType::Date, mask.first()?)?;
            let Vector::Date(date) = lower_required(lowering, date)?.as_vector() else { return None };
            Some(Typed::Plain(Vector::Text(lowering.builder.format_date(date, format))))
        }
        (Function::NewDecimal, [Node::Literal(Literal::Text(digits))]) => {
            Some(Typed::Plain(Vector::Decimal(lowering.builder.add_constant(digits.parse().ok()?))))
        }
        _ => {
            let values: Vec<_> =
                arguments.iter().map(|argument| lower_required(lowering, argument)).collect::<Option<_>>()?;
            let vectors: Vec<_> = values.iter().map(|value| value.as_vector()).collect();
            match *vectors.first()? {
                _ if function == Function::ToString => {
                    Some(Typed::Plain(Vector::Text(to_text(&mut lowering.builder, values[0])?)))
                }
                Vector::Boolean(flag) if function == Function::Not => {
                    Some(Typed::Plain(Vector::Boolean(lowering.builder.negate(flag))))
                }
                Vector::Boolean(_) => None,
                Vector::Text(text) => call_string_method(lowering, function, text, &vectors[1..], &arguments[1..]),
                Vector::Decimal(number) => call_decimal_method(&mut lowering.builder, function, number, &vectors[1..]),
                Vector::Date(date) => call_date_method(lowering, function, date, &values),
                Vector::Integer(_) | Vector::Number(_) => {
                    call_number_function(&mut lowering.builder, function, &values)
                }
            }
        }
    }
}

/// `vectors` are the lowered `arguments`, which exclude the receiver `text`.
fn call_string_method(
    lowering: &mut Lowering,
    function: Function,
    text: TextRegister,
    vectors: &[Vector],
    arguments: &[JavaNode],
) -> Option<Typed> {
    let builder = &mut lowering.builder;
    Some(Typed::Plain(match (function, vectors) {
        (Function::Length, []) => return Some(Typed::Int(builder.count_units(text))),
        (Function::IndexOf, &[Vector::Text(part)]) => {
            return Some(Typed::Int(builder.compute(move |row| {
                Ok(find_utf16_index(row.get_text(text)?, row.get_text(part)?, 0).map_or(-1, |index| index as i64))
            })));
        }
        (Function::ParseLong, []) => {
            Vector::Integer(builder.compute(move |row| row.get_text(text)?.parse().map_err(|_| Miss::Defer)))
        }
        (Function::IsEmpty, []) => Vector::Boolean(builder.compute(move |row| Ok(row.get_text(text)?.is_empty()))),
        (Function::Trim, []) => {
            Vector::Text(builder.copy_text(move |row| Ok(row.get_text(text)?.trim_matches(|c| c <= ' '))))
        }
        (Function::ToUpperCase | Function::ToLowerCase, []) => {
            Vector::Text(lowering.change_case(text, function == Function::ToUpperCase)?)
        }
        (Function::Substring, &[Vector::Integer(start)] | &[Vector::Integer(start), Vector::Integer(_)]) => {
            let end = if let [_, Vector::Integer(end)] = vectors { Some(*end) } else { None };
            Vector::Text(builder.slice_text(text, move |row, length| {
                let (start, end) = (row.get(start)?, end.map_or(Ok(length), |end| row.get(end))?);
                if start < 0 || start > end || end > length { Err(Miss::Defer) } else { Ok((start, end)) }
            }))
        }
        (Function::Contains, &[Vector::Text(part)]) => {
            Vector::Boolean(builder.test_texts(text, part, |text, part| text.contains(part)))
        }
        (Function::StartsWith, &[Vector::Text(part)]) => {
            Vector::Boolean(builder.test_texts(text, part, |text, part| text.starts_with(part)))
        }
        (Function::EndsWith, &[Vector::Text(part)]) => {
            Vector::Boolean(builder.test_texts(text, part, |text, part| text.ends_with(part)))
        }
        (Function::Concat, &[Vector::Text(suffix)]) => Vector::Text(builder.concatenate(vec![text, suffix])),
        (Function::Replace, &[Vector::Text(needle), Vector::Text(replacement)]) => {
            Vector::Text(builder.replace_text(text, needle, replacement))
        }
        (Function::Matches, [_]) => {
            let regex = java_regex::compile_full_match(get_literal_text(&arguments[0])?).ok()?;
            Vector::Boolean(builder.compute(move |row| regex.is_match(row.get_text(text)?).map_err(|_| Miss::Defer)))
        }
        (Function::ReplaceAll | Function::ReplaceFirst, [_, _]) => {
            let regex = java_regex::compile_partial_match(get_literal_text(&arguments[0])?).ok()?;
            let template = Template::new(get_literal_text(&arguments[1])?, &regex).ok()?;
            Vector::Text(builder.replace_matches(text, regex, template, function == Function::ReplaceAll))
        }
        _ => return None,
    }))
}

fn call_decimal_method(
    builder: &mut Builder,
    function: Function,
    number: Register<Decimal>,
    arguments: &[Vector],
) -> Option<Typed> {
    Some(Typed::Plain(Vector::Decimal(match (function, arguments) {
        (Function::Add, &[Vector::Decimal(other)]) => builder.try_zip(number, other, |a, b| Some(&a + &b)),
        (Function::Subtract, &[Vector::Decimal(other)]) => builder.try_zip(number, other, |a, b| Some(&a - &b)),
        (Function::Multiply, &[Vector::Decimal(other)]) => builder.try_zip(number, other, |a, b| Some(&a * &b)),
        (Function::NegateDecimal, []) => builder.map(number, |number| -&number),
        (Function::Abs, []) => builder.map(number, |number| number.abs()),
        (Function::SetScale, &[Vector::Integer(scale), Vector::Integer(mode)]) => builder.compute(move |row| {
            let mode: Rounding = *super::objects::ROUNDING_MODES.get(row.get(mode)? as usize).ok_or(Miss::Defer)?;
            let scale = Some(row.get(scale)?).filter(|scale| (-38..=38).contains(scale)).ok_or(Miss::Defer)?;
            Ok(row.get(number)?.round(scale as i32, mode))
        }),
        (Function::CompareTo, &[Vector::Decimal(other)]) => {
            return Some(Typed::Int(builder.try_zip(number, other, |a, b| Some(a.cmp(&b) as i64))));
        }
        (Function::AsDouble, []) => {
            return Some(Typed::Plain(Vector::Number(builder.map(number, |number| number.to_f64()))));
        }
        _ => return None,
    })))
}

/// `values` starts with the receiver `date`.
fn call_date_method(
    lowering: &mut Lowering,
    function: Function,
    date: Register<i64>,
    values: &[Typed],
) -> Option<Typed> {
    match (function, values) {
        (Function::GetTime, [_]) => Some(Typed::Plain(Vector::Integer(date))),
        (Function::After | Function::Before, &[Typed::Plain(_), Typed::Plain(Vector::Date(other))]) => {
            let comparison = if function == Function::After { Comparison::Greater } else { Comparison::Less };
            Some(Typed::Plain(Vector::Boolean(lowering.builder.compare(comparison, date, other))))
        }
        _ => {
            let name = function.name().strip_prefix('.')?;
            lowering.builder.call_date_getter(name, date, lowering.format_settings.zone()).map(Typed::Int)
        }
    }
}

fn call_number_function(builder: &mut Builder, function: Function, values: &[Typed]) -> Option<Typed> {
    let first = values[0].as_vector();
    Some(Typed::Plain(match (function, first) {
        (Function::Negate, _) => {
            let factor = Typed::Int(builder.add_constant(-1));
            return apply_arithmetic(builder, Operator::Multiply, values[0], factor);
        }
        (Function::AsInt, Vector::Integer(number)) => return Some(truncate_to_int(builder, number)),
        (Function::AsInt, Vector::Number(number)) => {
            return Some(Typed::Int(builder.map(number, |number| i64::from(number as i32))));
        }
        (Function::AsLong | Function::ParseLong, Vector::Integer(_)) => first,
        (Function::AsLong, Vector::Number(number)) => Vector::Integer(builder.map(number, |number| number as i64)),
        (Function::AsDouble | Function::ParseDouble, _) => Vector::Number(to_double(builder, first)?),
        (Function::NewDecimal | Function::DecimalOf, Vector::Integer(number)) => {
            Vector::Decimal(builder.map(number, Decimal::from))
        }
        (Function::DecimalOf, Vector::Number(number)) => Vector::Decimal(builder.try_map(number, Decimal::from_f64)),
        (Function::Abs, Vector::Number(number)) => Vector::Number(builder.map(number, f64::abs)),
        (Function::Abs, Vector::Integer(number)) if matches!(values[0], Typed::Plain(_)) => {
            Vector::Integer(builder.map(number, i64::wrapping_abs))
        }
        (Function::Round, Vector::Number(number)) => {
            Vector::Integer(builder.try_map(number, samovar_shared::value::round_to_integer))
        }
        (Function::Pow, _) => {
            let (base, exponent) = (to_double(builder, first)?, to_double(builder, values[1].as_vector())?);
            Vector::Number(builder.try_zip(base, exponent, |base, exponent| Some(raise_to_power(base, exponent))))
        }
        _ => {
            let compute = find_unary_math_function(function)?;
            let number = to_double(builder, first)?;
            Vector::Number(builder.map(number, compute))
        }
    }))
}
