use samovar_shared::value::{Decimal, Rounding, Value, double_to_string, quote_text};

use super::NullHandling::{NaN, Null, PassThrough};
use super::{Builtin, BuiltinResult, Primitive, return_value};
use crate::{Call, ScriptResult};

pub const FUNCTIONS: &[Builtin] = &[
    ("abs", (1, 1), NaN(1), |call| return_value(call.get_number(0)?.abs())),
    ("ceil", (1, 1), NaN(1), |call| return_value(call.get_number(0)?.ceil())),
    ("floor", (1, 1), NaN(1), |call| return_value(call.get_number(0)?.floor())),
    ("trunc", (1, 1), Null(1), |call| return_value(call.get_number(0)?.trunc() + 0.0)),
    ("isNum", (1, 1), Null(1), is_number),
    ("num2str", (1, 3), Null(3), format_number),
    ("str2num", (1, 3), NaN(3), |call| {
        if call.arguments().len() == 2 && call.get_text(0)? == "null" { Ok(Value::Null) } else { parse_number(call) }
    }),
    ("LuhnCheck", (1, 1), PassThrough, check_luhn),
];

pub const PRIMITIVES: &[Primitive] = &[
    ("formatNumber", format_number),
    ("parseNumber", parse_number),
    ("doubleText", |call| return_value(double_to_string(call.get_number(0)?))),
    ("BigDecimal", call_big_decimal_method),
];

/// Rhino converts a JavaScript date to a number, but not a Java date.
fn is_number(call: &Call) -> BuiltinResult {
    let is_java_date = matches!(call.get_value(0)?, Value::Date(_) | Value::Timestamp(_))
        && call.get_argument(0).into_object().map(|date| date.contains_key("getFullYear")).transpose()? == Some(false);
    return_value(!is_java_date && !call.get_number(0)?.is_nan())
}

fn format_number(call: &Call) -> BuiltinResult {
    let format = call.get_number_format(1)?;
    let mut text = Vec::new();
    match (call.get_value(0)?, call.get_number(0)?) {
        (_, number) if number.is_nan() => {
            return Err(format!("{} is not a number", quote_text(&call.get_text(0)?)).into());
        }
        (Value::BigNumber(number), _) => format.write_big_number(number, &mut text),
        (Value::Integer(number), _) => format.write_integer(number, &mut text),
        (_, number) => format.write_number(number, &mut text),
    }
    return_value(String::from_utf8_lossy(&text).into_owned())
}

fn parse_number(call: &Call) -> BuiltinResult {
    let text = call.get_text(0)?;
    let number =
        call.get_number_format(1)?.parse_number(if call.has_argument(1) { &text } else { text.trim_start() })?;
    return_value(number.ok_or_else(|| "empty text is not a number".to_owned())?)
}

fn check_luhn(call: &Call) -> BuiltinResult {
    let text = call.get_text(0)?;
    let weigh_digit =
        |(index, c): (usize, char)| c.to_digit(10).map(|digit| digit << (index % 2)).map(|sum| sum / 10 + sum % 10);
    return_value(text.chars().rev().enumerate().map(weigh_digit).sum::<Option<u32>>().is_some_and(|sum| sum % 10 == 0))
}

/// Arguments: the method name, one or two numbers as text, a scale, and a BigDecimal `ROUND_*` constant.
fn call_big_decimal_method(call: &Call) -> BuiltinResult {
    const MAX_SCALE: i32 = 100_000;
    let check_scale = |scale: i32| -> ScriptResult<i32> {
        if (-MAX_SCALE..=MAX_SCALE).contains(&scale) {
            Ok(scale)
        } else {
            Err(format!("the scale {scale} is too large").into())
        }
    };
    let a: Decimal = call.get_text(1)?.parse()?;
    let b: Decimal = call.get_text_or(2, "0")?.parse()?;
    check_scale(a.scale()).and(check_scale(b.scale()))?;
    let scale = if call.has_argument(3) { check_scale(call.get_int(3)? as i32)? } else { a.scale() };
    let modes = {
        use Rounding::{Ceiling, Down, Floor, HalfDown, HalfEven, HalfUp, Up};
        [Up, Down, Ceiling, Floor, HalfUp, HalfDown, HalfEven]
    };
    let mode = if call.has_argument(4) { modes.get(call.get_int(4)? as usize).copied() } else { None };
    let division_by_zero_error = || "division by zero".to_owned();
    let require_exact = |result: Decimal, is_exact: bool| -> ScriptResult<Decimal> {
        if is_exact || mode.is_some() { Ok(result) } else { Err("the result needs a rounding mode".to_owned().into()) }
    };
    let result = match call.get_text(0)?.as_str() {
        "add" => &a + &b,
        "subtract" => &a - &b,
        "multiply" => &a * &b,
        "remainder" => a.remainder(&b).ok_or_else(division_by_zero_error)?,
        "divide" => {
            let quotient = mode.map_or_else(|| a.divide(&b), |mode| a.divide_to_scale(&b, scale, mode));
            let quotient = quotient.ok_or_else(division_by_zero_error)?;
            require_exact(quotient.clone(), &quotient * &b == a)?
        }
        "setScale" => {
            let rounded = a.round(scale, mode.unwrap_or(Rounding::Down));
            require_exact(rounded.clone(), rounded == a)?
        }
        "negate" => -&a,
        "abs" => a.abs(),
        "stripTrailingZeros" => a.strip_trailing_zeros(),
        "compareTo" => return return_value(a.cmp(&b) as i64),
        "scale" => return return_value(i64::from(a.scale())),
        "precision" => return return_value(a.precision() as i64),
        "toPlainString" => return return_value(a.to_plain_string()),
        _ => a,
    };
    return_value(result.to_string())
}
