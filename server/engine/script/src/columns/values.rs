//! The static type of a script's value, and JavaScript's conversions between types.

use samovar_compute::expression::columnar::{Builder, Miss, Outcome, Register, TextRegister, Vector, write_integer};
use samovar_shared::value::{Decimal, ValueType};

use crate::call::MAX_DATE_MILLIS;

/// The assumed size of a field's value, for [`ScriptValue::size`].
pub const FIELD_SIZE: usize = 256;
const MAX_SAFE_INTEGER: f64 = (1_u64 << 53) as f64;

/// Whether a non-null value is an object, which is always truthy and is compared by identity.
#[derive(Clone, Copy, PartialEq)]
pub enum Boxing {
    Primitive,
    /// The wrapper object of the input column with this index.
    Field(usize),
    /// An object of unknown identity.
    Object,
    /// An object in some rows, and a primitive in others.
    Mixed,
}

#[derive(Clone, Copy, PartialEq)]
pub struct ScriptValue {
    /// A Number, Text, Boolean or Date register, whose nulls are JavaScript's `null`. `None` for the literal `null`.
    pub vector: Option<Vector>,
    pub boxing: Boxing,
    /// An estimate of the length of the value's text.
    pub size: usize,
}

impl ScriptValue {
    pub const NULL: Self = Self { vector: None, boxing: Boxing::Primitive, size: 4 };

    /// A date is an object, and any other value is a primitive.
    pub fn new(vector: Vector, size: usize) -> Self {
        let boxing = if matches!(vector, Vector::Date(_)) { Boxing::Object } else { Boxing::Primitive };
        Self { vector: Some(vector), boxing, size }
    }

    /// For a number, a Boolean or a date, whose text is short.
    pub fn from_scalar(vector: Vector) -> Self {
        Self::new(vector, 32)
    }

    pub fn as_date(self) -> Option<Register<i64>> {
        if let Some(Vector::Date(date)) = self.vector { Some(date) } else { None }
    }
}

/// Converts an input column to the type that the field's variable has.
pub fn convert_from_field(builder: &mut Builder, column: Vector) -> Vector {
    match column {
        Vector::Integer(number) => Vector::Number(builder.map(number, |number| number as f64)),
        Vector::Decimal(number) => Vector::Number(builder.map(number, |number| number.to_f64())),
        Vector::Date(date) => require_valid_date(builder, date),
        other => other,
    }
}

/// Defers the rows whose date is outside JavaScript's range.
pub fn require_valid_date(builder: &mut Builder, date: Register<i64>) -> Vector {
    Vector::Date(builder.try_map(date, |instant| (instant.unsigned_abs() <= MAX_DATE_MILLIS).then_some(instant)))
}

/// The column version of `conversions::to_field_value`.
pub fn convert_to_field(builder: &mut Builder, value: ScriptValue, kind: ValueType) -> Option<Vector> {
    let Some(vector) = value.vector else { return builder.add_null(kind) };
    Some(match (vector, kind) {
        _ if vector.get_type() == kind => vector,
        (_, ValueType::String) => Vector::Text(to_text(builder, value)?),
        (Vector::Number(number), ValueType::Integer) => Vector::Integer(builder.map(number, |number| number as i64)),
        (Vector::Number(number), ValueType::BigNumber) => Vector::Decimal(builder.try_map(number, Decimal::from_f64)),
        (Vector::Text(text), ValueType::Integer) => {
            Vector::Integer(builder.compute(move |row| row.get_text(text)?.parse().map_err(|_| Miss::Defer)))
        }
        _ => return None,
    })
}

/// `String(value)`, except that null stays null. `Row::get_string` completes the conversion.
pub fn to_text(builder: &mut Builder, value: ScriptValue) -> Option<TextRegister> {
    Some(match value.vector {
        None => builder.compute_text(|_, _| Err(Miss::Null)),
        Some(Vector::Text(text)) => text,
        Some(Vector::Boolean(flag)) => builder.format_boolean(flag),
        Some(Vector::Number(number)) => builder.compute_text(move |row, output| write_number(row.get(number)?, output)),
        Some(_) => return None,
    })
}

/// Defers exponent notation, and numbers that may have two equally close shortest forms.
#[inline]
fn write_number(number: f64, output: &mut String) -> Outcome<()> {
    const TIE_SCALE: f64 = (1_u64 << 24) as f64;
    let integer = number as i64;
    if number.is_nan() {
        output.push_str("NaN");
    } else if integer as f64 == number && number.abs() < MAX_SAFE_INTEGER {
        write_integer(integer, output);
    } else {
        let is_unambiguous = |decimal: &Decimal| decimal.precision() < 16 || (number * TIE_SCALE).fract() != 0.0;
        let decimal = Decimal::from_f64_shortest(number).filter(|_| (1e-6..1e15).contains(&number.abs()));
        output.push_str(&decimal.filter(is_unambiguous).ok_or(Miss::Defer)?.to_plain_string());
    }
    Ok(())
}

/// `Number(value)`, except that null stays null.
pub fn to_nullable_number(builder: &mut Builder, value: ScriptValue) -> Register<f64> {
    match value.vector {
        Some(Vector::Number(number)) => number,
        Some(Vector::Boolean(flag)) => builder.map(flag, f64::from),
        Some(Vector::Date(date)) => builder.map(date, |instant| instant as f64),
        Some(Vector::Text(text)) => builder.compute(move |row| match row.get_text(text)? {
            "" => Ok(0.0),
            text => parse_plain_number(text),
        }),
        _ => builder.compute(|_| Err(Miss::Null)),
    }
}

/// `Number(value)`, in which null is 0.
pub fn to_number(builder: &mut Builder, value: ScriptValue) -> Register<f64> {
    let number = to_nullable_number(builder, value);
    replace_null(builder, number, 0.0)
}

pub fn replace_null(builder: &mut Builder, number: Register<f64>, default: f64) -> Register<f64> {
    builder.compute(move |row| Ok(row.find(number).unwrap_or(default)))
}

/// Parses a short decimal or a word, on which `Number` and `parseFloat` agree. Other text is deferred.
#[inline]
pub fn parse_plain_number(text: &str) -> Outcome<f64> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    if digits.starts_with(|c: char| c.is_ascii_alphabetic() && c != 'I') {
        return Ok(f64::NAN);
    }
    let is_plain = digits.len() <= 18
        && digits.starts_with(|c: char| c.is_ascii_digit())
        && digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    text.parse().ok().filter(|_| is_plain).ok_or(Miss::Defer)
}

/// `Boolean(value)`.
pub fn to_boolean(builder: &mut Builder, value: ScriptValue) -> Option<Register<bool>> {
    Some(match (value.vector, value.boxing) {
        (None, _) => builder.add_constant(false),
        (Some(vector), Boxing::Field(_) | Boxing::Object) => builder.compute(move |row| Ok(!row.is_null(vector))),
        (Some(Vector::Boolean(flag)), Boxing::Primitive) => {
            builder.compute(move |row| Ok(row.find(flag) == Some(true)))
        }
        (Some(Vector::Number(number)), Boxing::Primitive) => {
            builder.compute(move |row| Ok(row.find(number).is_some_and(|number| number.abs() > 0.0)))
        }
        (Some(Vector::Text(text)), Boxing::Primitive) => {
            builder.compute(move |row| Ok(row.find_text(text).is_some_and(|text| !text.is_empty())))
        }
        _ => return None,
    })
}

/// Selects each row's value from one of two branches. Returns `None` if their types differ.
pub fn merge_values(
    builder: &mut Builder,
    condition: Register<bool>,
    if_true: ScriptValue,
    if_false: ScriptValue,
) -> Option<ScriptValue> {
    if if_true == if_false {
        return Some(if_true);
    }
    let kind = if_true.vector.or(if_false.vector)?.get_type();
    let boxing = match (if_true.boxing, if_false.boxing) {
        (_, boxing) if if_true.vector.is_none() => boxing,
        (boxing, other) if if_false.vector.is_none() || boxing == other => boxing,
        (Boxing::Field(_) | Boxing::Object, Boxing::Field(_) | Boxing::Object) => Boxing::Object,
        _ => Boxing::Mixed,
    };
    let [first, second] = [if_true, if_false].map(|value| value.vector.or_else(|| builder.add_null(kind)));
    let vector = builder.merge(condition, first?, second?)?;
    Some(ScriptValue { vector: Some(vector), boxing, size: if_true.size.max(if_false.size) })
}
