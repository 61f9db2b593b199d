//! Java's primitive numbers: wrapping arithmetic, casts, parsing, and the class Math.

use samovar_shared::expression::Operator;
use samovar_shared::expression::java::Function;
use samovar_shared::value::{Rounding, double_to_string, get_digit_value, get_double_sort_key, quote_text};

use crate::expression::cache::EvaluationCache;
use crate::expression::doubles::raise_to_power;
use crate::expression::{Datum, EvaluationResult, raise_error};

/// In order of numeric promotion: a binary operation has the greater of its operands' types.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum NumericType {
    Int,
    Long,
    Float,
    Double,
}

impl Datum<'_> {
    pub(super) fn get_numeric_type(&self) -> Option<NumericType> {
        match self {
            Self::Char(_) | Self::Int(_) => Some(NumericType::Int),
            Self::Long(_) => Some(NumericType::Long),
            Self::Float(_) => Some(NumericType::Float),
            Self::Double(_) => Some(NumericType::Double),
            _ => None,
        }
    }

    fn require_numeric_type(&self) -> EvaluationResult<NumericType> {
        self.get_numeric_type().map_or_else(|| self.fail_type_mismatch("a number"), Ok)
    }

    pub(super) fn require_long(&self) -> EvaluationResult<i64> {
        match self {
            Self::Char(unit) => Ok((*unit).into()),
            Self::Int(number) => Ok((*number).into()),
            Self::Long(number) => Ok(*number),
            _ => self.fail_type_mismatch("an integer"),
        }
    }

    pub(super) fn require_double(&self) -> EvaluationResult<f64> {
        match self {
            Self::Float(number) => Ok((*number).into()),
            Self::Double(number) => Ok(*number),
            Self::Decimal(number) => Ok(number.to_f64()),
            _ => self.require_numeric_type().and(self.require_long()).map(|number| number as f64),
        }
    }

    fn cast(&self, numeric_type: NumericType) -> EvaluationResult<Datum<'static>> {
        Ok(match (self, numeric_type) {
            (_, NumericType::Double) => self.require_double()?.into(),
            (Self::Long(number), NumericType::Float) => Datum::Float(*number as f32),
            (_, NumericType::Float) => Datum::Float(self.require_double()? as f32),
            (Self::Float(_) | Self::Double(_), NumericType::Int) => (self.require_double()? as i32).into(),
            (Self::Float(_) | Self::Double(_), NumericType::Long) => (self.require_double()? as i64).into(),
            (Self::Decimal(number), _) => match number.round(0, Rounding::Down).to_i64() {
                Some(integer) => Datum::Long(integer).cast(numeric_type)?,
                None => return raise_error(format!("{number} does not fit a long")),
            },
            (_, NumericType::Int) => (self.require_long()? as i32).into(),
            (_, NumericType::Long) => self.require_long()?.into(),
        })
    }
}

pub fn apply_arithmetic(operator: Operator, left: &Datum, right: &Datum) -> EvaluationResult<Datum<'static>> {
    let mut numeric_type = left.require_numeric_type()?.max(right.require_numeric_type()?);
    if numeric_type >= NumericType::Float {
        let a = left.cast(numeric_type)?.require_double()?;
        let b = right.cast(numeric_type)?.require_double()?;
        let result = match operator {
            Operator::Compare(comparison) => return Ok(comparison.is_satisfied_by(a.partial_cmp(&b)).into()),
            Operator::Add => a + b,
            Operator::Subtract => a - b,
            Operator::Multiply => a * b,
            Operator::Divide => a / b,
            Operator::Remainder => a % b,
            _ => return raise_error("a bitwise operator requires integer operands"),
        };
        return Datum::Double(result).cast(numeric_type);
    }
    let a = left.require_long()?;
    let b = right.require_long()?;
    let result = match operator {
        Operator::Compare(comparison) => return Ok(comparison.is_satisfied_by(Some(a.cmp(&b))).into()),
        Operator::Divide | Operator::Remainder if b == 0 => return raise_error("division by zero"),
        Operator::Add => a.wrapping_add(b),
        Operator::Subtract => a.wrapping_sub(b),
        Operator::Multiply => a.wrapping_mul(b),
        Operator::Divide => a.wrapping_div(b),
        Operator::Remainder => a.wrapping_rem(b),
        Operator::And => a & b,
        Operator::Or => a | b,
        Operator::Xor => a ^ b,
        _ => {
            numeric_type = left.require_numeric_type()?;
            let (bits, shift) =
                if numeric_type == NumericType::Int { (u64::from(a as u32), b & 31) } else { (a as u64, b & 63) };
            match operator {
                Operator::ShiftLeft => a << shift,
                Operator::ShiftRight => a >> shift,
                _ => (bits >> shift) as i64,
            }
        }
    };
    Datum::Long(result).cast(numeric_type)
}

pub fn find_unary_math_function(function: Function) -> Option<fn(f64) -> f64> {
    Some(match function {
        Function::Floor => f64::floor,
        Function::Ceil => f64::ceil,
        Function::Rint => f64::round_ties_even,
        Function::Sqrt => f64::sqrt,
        Function::Exp => f64::exp,
        Function::Log => f64::ln,
        Function::Log10 => f64::log10,
        Function::Sin => f64::sin,
        Function::Cos => f64::cos,
        Function::Tan => f64::tan,
        Function::Asin => libm::asin,
        Function::Acos => libm::acos,
        Function::Atan => libm::atan,
        Function::ToRadians => f64::to_radians,
        Function::ToDegrees => f64::to_degrees,
        _ => return None,
    })
}

/// Java parses the decimal digits of every Unicode script.
fn to_ascii_digits(text: &str) -> std::borrow::Cow<'_, str> {
    if text.is_ascii() {
        text.into()
    } else {
        text.chars().map(|c| get_digit_value(c).map_or(c, |digit| (b'0' + digit).into())).collect()
    }
}

/// Java's decimal syntax: unlike Rust's, it has a type suffix, and only one spelling of NaN and of Infinity.
fn parse_floating_point<T: std::str::FromStr>(text: &str) -> Option<T> {
    let text = text.trim_matches(|c| c <= ' ');
    match text.trim_start_matches(['+', '-']) {
        "NaN" | "Infinity" => text.parse().ok(),
        unsigned if unsigned.starts_with(char::is_alphabetic) => None,
        _ => text.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(text).parse().ok(),
    }
}

/// Parses the first argument if it is text, with the second as the radix. Otherwise casts it to `numeric_type`.
fn parse_or_cast(arguments: &[Datum], numeric_type: NumericType) -> EvaluationResult<Datum<'static>> {
    let Datum::Text(text) = &arguments[0] else { return arguments[0].cast(numeric_type) };
    let radix = arguments.get(1).map_or(Ok(10), Datum::require_long)?;
    let number = match numeric_type {
        _ if !(2..=36).contains(&radix) => None,
        NumericType::Int => i32::from_str_radix(&to_ascii_digits(text), radix as u32).ok().map(Datum::Int),
        NumericType::Long => i64::from_str_radix(&to_ascii_digits(text), radix as u32).ok().map(Datum::Long),
        NumericType::Float => parse_floating_point(text).map(Datum::Float),
        NumericType::Double => parse_floating_point(text).map(Datum::Double),
    };
    number.map_or_else(|| raise_error(format!("{} is not a valid number of this type", quote_text(text))), Ok)
}

pub fn call_function<'a>(
    function: Function,
    arguments: &mut [Datum<'a>],
    cache: &mut EvaluationCache,
) -> EvaluationResult<Datum<'a>> {
    let first = arguments.first().unwrap_or(&Datum::Null);
    let is_primitive = !matches!(first, Datum::Decimal(_));
    Ok(match function {
        Function::Unbox if matches!(first, Datum::Null) => return first.fail_type_mismatch("an object"),
        Function::IdentityCast | Function::Unbox => std::mem::take(&mut arguments[0]),
        Function::NewArray => Datum::Array(arguments.iter_mut().map(std::mem::take).collect()),
        Function::IntegerToString => first.require_long()?.to_string().into(),
        Function::DoubleToString => double_to_string(first.require_double()?).into(),
        Function::Not => (!first.require_boolean()?).into(),
        Function::Negate => apply_arithmetic(Operator::Multiply, first, &Datum::Int(-1))?,
        Function::Complement => apply_arithmetic(Operator::Xor, first, &Datum::Int(-1))?,
        Function::AsInt => first.cast(NumericType::Int)?,
        Function::AsLong => first.cast(NumericType::Long)?,
        Function::AsFloat => first.cast(NumericType::Float)?,
        Function::AsDouble => first.cast(NumericType::Double)?,
        Function::AsChar => Datum::Char(first.cast(NumericType::Int)?.require_long()? as u16),
        Function::ParseInt => parse_or_cast(arguments, NumericType::Int)?,
        Function::ParseLong => parse_or_cast(arguments, NumericType::Long)?,
        Function::ParseFloat => parse_or_cast(arguments, NumericType::Float)?,
        Function::ParseDouble => parse_or_cast(arguments, NumericType::Double)?,
        Function::ParseBoolean => first
            .require_boolean()
            .unwrap_or_else(|_| first.require_text().is_ok_and(|text| text.eq_ignore_ascii_case("true")))
            .into(),
        Function::IsNan => first.require_double()?.is_nan().into(),
        Function::Abs if is_primitive => apply_arithmetic(
            Operator::Multiply,
            first,
            &Datum::Int(if first.require_double()?.is_sign_negative() { -1 } else { 1 }),
        )?,
        Function::Signum if is_primitive => {
            let number = first.require_double()?;
            Datum::Double(if number == 0.0 { number } else { number.signum() })
                .cast(first.require_numeric_type()?.max(NumericType::Float))?
        }
        Function::Min | Function::Max if is_primitive => {
            let numeric_type = first.require_numeric_type()?.max(arguments[1].require_numeric_type()?);
            let order = match [first.require_double()?, arguments[1].require_double()?] {
                _ if numeric_type < NumericType::Float => first.require_long()?.cmp(&arguments[1].require_long()?),
                [left, right] if left.is_nan() || right.is_nan() => return Datum::Double(f64::NAN).cast(numeric_type),
                [left, right] => get_double_sort_key(left).cmp(&get_double_sort_key(right)),
            };
            arguments[usize::from(order.is_lt() != (function == Function::Min))].cast(numeric_type)?
        }
        // Every argument but a double selects `round(float)`, which returns an int.
        Function::Round => {
            let numeric_type = first.require_numeric_type()?.max(NumericType::Float);
            let number = first.cast(numeric_type)?.require_double()?;
            let rounded = Datum::Double(number.floor() + f64::from(number - number.floor() >= 0.5));
            rounded.cast(if numeric_type == NumericType::Double { NumericType::Long } else { NumericType::Int })?
        }
        Function::Pow => raise_to_power(first.require_double()?, arguments[1].require_double()?).into(),
        Function::Atan2 => libm::atan2(first.require_double()?, arguments[1].require_double()?).into(),
        Function::Random => rand::random::<f64>().into(),
        _ => match find_unary_math_function(function) {
            Some(compute) => compute(first.require_double()?).into(),
            None => return super::objects::call_function(function, arguments, cache),
        },
    })
}
