//! A formula's arithmetic and mathematical functions.

use samovar_shared::expression::Operator;
use samovar_shared::expression::formula::Function;
use samovar_shared::value::{Decimal, Rounding, quote_text};

use super::operand::Operand;
use super::{Call, Implementation};
use crate::expression::doubles::{raise_to_power, to_exact_decimal};
use crate::expression::{EvaluationResult, raise_error};

/// The scale of a quotient (LibFormulaBoot.GLOBAL_SCALE).
pub const DIVISION_SCALE: i32 = 40;
/// The maximum scale of a formula's result (NumberUtil.ROUND_SCALE).
const RESULT_SCALE: i32 = 34;
const MAX_ROUND_SCALE: i64 = 1000;

pub fn require_finite(number: f64, convert: fn(f64) -> Option<Decimal>) -> EvaluationResult<Decimal> {
    convert(number).map_or_else(|| raise_error(format!("{number} is not a finite number")), Ok)
}

/// A mathematical function's result keeps every binary digit of its double.
pub fn from_double(number: f64) -> EvaluationResult<Operand<'static>> {
    require_finite(number, to_exact_decimal).map(Operand::Decimal)
}

fn strip_fraction_zeros(number: &Decimal) -> Decimal {
    let stripped = number.strip_trailing_zeros();
    if stripped.scale() < 0 { stripped.round(0, Rounding::Down) } else { stripped }
}

/// Returns integers with the quotient of `dividend` and `divisor`, if they fit 64 bits and the divisor is not zero.
#[inline]
pub fn to_integer_ratio(dividend: &Decimal, divisor: &Decimal) -> Option<(i64, i64)> {
    let scale = dividend.scale().max(divisor.scale());
    let rescale = |number: &Decimal| {
        let (unscaled, own_scale) = number.as_small()?;
        unscaled.checked_mul(10_i64.checked_pow(scale.abs_diff(own_scale))?)
    };
    Some((rescale(dividend)?, rescale(divisor).filter(|divisor| *divisor != 0)?))
}

pub fn divide(dividend: &Decimal, divisor: &Decimal) -> EvaluationResult<Decimal> {
    /// A quotient with at most this many decimals, such as a percentage, needs no arbitrary precision.
    const SHORT_SCALE: u32 = 9;
    if let Some((dividend, divisor)) = to_integer_ratio(dividend, divisor) {
        let (dividend, divisor) = (i128::from(dividend) * 10_i128.pow(SHORT_SCALE), i128::from(divisor));
        if dividend % divisor == 0 {
            return Ok(strip_fraction_zeros(&Decimal::from_i128(dividend / divisor, SHORT_SCALE as i32)));
        }
    }
    let quotient = dividend.divide_to_scale(divisor, DIVISION_SCALE, Rounding::HalfUp);
    quotient.map_or_else(|| raise_error("division by zero"), |quotient| Ok(strip_fraction_zeros(&quotient)))
}

/// Adds `tolerance` to the magnitude of `number`, then rounds towards negative infinity.
fn floor_to_scale(number: &Decimal, scale: i32, tolerance: &Decimal) -> Decimal {
    if number.signum() < 0 { number - tolerance } else { number + tolerance }.round(scale, Rounding::Floor)
}

/// `INT`, for which `1/3*3` is 1 (NumberUtil.performIntRounding).
pub fn floor_with_tolerance(number: &Decimal) -> Decimal {
    let floor = number.round(0, Rounding::Floor);
    if floor == *number || number.scale() < 39 { floor } else { floor_to_scale(number, 0, &Decimal::new(5, 39)) }
}

/// Shortens a result that has more than [`RESULT_SCALE`] significant decimals (NumberUtil.performTuneRounding).
pub fn round_result(number: Decimal) -> Decimal {
    if number.scale() <= RESULT_SCALE || number.round(RESULT_SCALE, Rounding::Down) == number {
        return number;
    }
    strip_fraction_zeros(&floor_to_scale(&number, RESULT_SCALE, &Decimal::new(5, RESULT_SCALE + 1)))
}

pub fn apply_arithmetic(operator: Operator, left: &Decimal, right: &Decimal) -> EvaluationResult<Operand<'static>> {
    Ok(match operator {
        Operator::Add => (left + right).into(),
        Operator::Subtract => (left - right).into(),
        Operator::Multiply => (left * right).into(),
        Operator::Divide => divide(left, right)?.into(),
        _ => Operand::Double(libm::pow(left.to_f64(), right.to_f64())),
    })
}

// `libm` is used where Java's result is that of fdlibm, which `libm` reproduces.
pub fn find_implementation(function: Function) -> Option<Implementation> {
    Some(match function {
        Function::Negate => |call| Ok((&Decimal::ZERO - &get_unary_operand(call)?).into()),
        Function::Percent => |call| Ok(divide(&get_unary_operand(call)?, &100.into())?.into()),
        Function::N => |call| match call.get(0)? {
            value if value.is_number() => Ok(value),
            value => Ok(value.find_number(call.row.cache)?.unwrap_or_default().into()),
        },
        Function::Value => |call| Ok(Operand::Text(call.get_text(0)?).to_number(call.row.cache)?.into()),
        Function::Abs => |call| Ok(call.get_number(0)?.abs().into()),
        Function::Int => |call| Ok(floor_with_tolerance(&call.get_number(0)?).into()),
        Function::Round => |call| {
            let number = call.get_number(0)?;
            let scale = call.get_optional(1, Call::get_int)?.unwrap_or(0).clamp(-MAX_ROUND_SCALE, MAX_ROUND_SCALE);
            Ok(number.round(scale as i32, Rounding::HalfUp).into())
        },
        Function::IsEven | Function::IsOdd => |call| {
            let integer = call.get_number(0)?.round(0, Rounding::Down);
            Ok((is_even(&integer) == (call.function == Function::IsEven)).into())
        },
        Function::Even | Function::Odd => |call| {
            let integer = call.get_number(0)?.round(0, Rounding::Up);
            let step = Decimal::from(if integer.signum() < 0 { -1 } else { 1 });
            Ok(if is_even(&integer) == (call.function == Function::Even) { integer } else { &integer + &step }.into())
        },
        Function::Mod => |call| {
            let dividend = call.get_number(0)?;
            let divisor = call.get_number(1)?;
            let Some(quotient) = dividend.divide_to_scale(&divisor, 0, Rounding::Floor) else {
                return raise_error("division by zero");
            };
            Ok((&dividend - &(&divisor * &quotient)).into())
        },
        Function::Pi => |_| from_double(std::f64::consts::PI),
        Function::Power => |call| from_double(raise_to_power(call.get_double(0)?, call.get_double(1)?)),
        Function::Sqrt => |call| from_double(call.get_double(0)?.sqrt()),
        Function::Exp => |call| from_double(call.get_double(0)?.exp()),
        Function::Ln => |call| from_double(call.get_double(0)?.ln()),
        Function::Log => |call| {
            let logarithm = call.get_double(0)?.log10();
            from_double(logarithm / call.get_optional(1, Call::get_double)?.map_or(1.0, f64::log10))
        },
        Function::Log10 => |call| {
            let compute_log = |number| require_finite(libm::log(number), to_exact_decimal);
            Ok(divide(&compute_log(call.get_double(0)?)?, &compute_log(10.0)?)?.into())
        },
        Function::Sin => |call| from_double(call.get_double(0)?.sin()),
        Function::Cos => |call| from_double(call.get_double(0)?.cos()),
        Function::Asin => |call| from_double(libm::asin(call.get_double(0)?)),
        Function::Acos => |call| from_double(libm::acos(call.get_double(0)?)),
        Function::Atan => |call| from_double(libm::atan(call.get_double(0)?)),
        Function::Atan2 => |call| from_double(libm::atan2(call.get_double(0)?, call.get_double(1)?)),
        Function::Acosh => |call| {
            let number = call.get_double(0)?;
            from_double((number + (number * number - 1.0).sqrt()).ln())
        },
        _ => return None,
    })
}

/// Unlike the binary operators, `-` and `%` do not convert text.
fn get_unary_operand(call: &mut Call) -> EvaluationResult<Decimal> {
    match call.get(0)? {
        Operand::Text(text) => raise_error(format!("{} is text: convert it with VALUE", quote_text(&text))),
        value => value.to_number(call.row.cache),
    }
}

fn is_even(integer: &Decimal) -> bool {
    integer.remainder(&2.into()).is_some_and(|remainder| remainder.is_zero())
}
