//! Arithmetic for the three numeric types.

use arrow_array::{Float64Array, Int64Array};
use arrow_buffer::NullBuffer;
use samovar_core::batch::DecimalBuilder;
use samovar_shared::value::{Decimal, Rounding, round_to_integer};

use super::ValueResult;
use crate::prelude::*;

/// The precision and rounding mode of a BigNumber quotient, if the run's variables set them.
pub type DivisionPrecision = Option<(usize, Rounding)>;

/// The maximum absolute scale for rounding. A double has no digit this far from the decimal point.
const MAX_SCALE: i64 = 1000;

pub trait Number: Clone + Default + Send + Sync + 'static {
    /// Returns an accessor for a column of this type. The value of a null row is unspecified.
    fn create_reader(column: &Column) -> impl Fn(usize) -> Self;
    fn build_column(values: Vec<Self>, nulls: Option<NullBuffer>) -> Column;
    fn from_integer(number: i64) -> Self;
    fn to_f64(&self) -> f64;
    fn from_root(root: f64) -> ValueResult<Self>;
    fn try_add(&self, other: &Self) -> ValueResult<Self>;
    fn try_subtract(&self, other: &Self) -> ValueResult<Self>;
    fn try_multiply(&self, other: &Self) -> ValueResult<Self>;
    fn try_divide(&self, other: &Self, division: DivisionPrecision) -> ValueResult<Self>;
    fn try_remainder(&self, other: &Self) -> ValueResult<Self>;
    fn try_abs(&self) -> ValueResult<Self>;
    fn try_round(&self, scale: i64, mode: Rounding) -> ValueResult<Self>;

    /// CEIL or FLOOR.
    fn round_to_integral(&self, mode: Rounding) -> Self {
        self.try_round(0, mode).unwrap_or_default()
    }
}

#[cold]
fn build_overflow_error() -> ValueError {
    ValueError::new("the result is too large for an Integer: make A a BigNumber")
}

#[cold]
fn build_division_by_zero_error() -> ValueError {
    ValueError::new(Failure::new_data_free(ErrorCode::InvalidValue, "division by zero"))
}

impl Number for i64 {
    fn create_reader(column: &Column) -> impl Fn(usize) -> Self {
        let values: &[i64] = if let Values::Integer(array) = column.values() { array.values() } else { &[] };
        move |row| values[row]
    }

    fn build_column(values: Vec<Self>, nulls: Option<NullBuffer>) -> Column {
        Values::Integer(Int64Array::new(values.into(), nulls)).into()
    }

    fn from_integer(number: i64) -> Self {
        number
    }

    fn to_f64(&self) -> f64 {
        *self as f64
    }

    fn from_root(root: f64) -> ValueResult<Self> {
        round_to_integer(root).ok_or_else(build_overflow_error)
    }

    #[inline]
    fn try_add(&self, other: &Self) -> ValueResult<Self> {
        self.checked_add(*other).ok_or_else(build_overflow_error)
    }

    #[inline]
    fn try_subtract(&self, other: &Self) -> ValueResult<Self> {
        self.checked_sub(*other).ok_or_else(build_overflow_error)
    }

    #[inline]
    fn try_multiply(&self, other: &Self) -> ValueResult<Self> {
        self.checked_mul(*other).ok_or_else(build_overflow_error)
    }

    #[inline]
    fn try_divide(&self, other: &Self, _: DivisionPrecision) -> ValueResult<Self> {
        self.checked_div(*other).ok_or_else(if *other == 0 {
            build_division_by_zero_error
        } else {
            build_overflow_error
        })
    }

    fn try_remainder(&self, other: &Self) -> ValueResult<Self> {
        if *other == 0 { Err(build_division_by_zero_error()) } else { Ok(self.wrapping_rem(*other)) }
    }

    fn try_abs(&self) -> ValueResult<Self> {
        self.checked_abs().ok_or_else(build_overflow_error)
    }

    fn try_round(&self, scale: i64, mode: Rounding) -> ValueResult<Self> {
        if scale >= 0 {
            Ok(*self)
        } else {
            Decimal::from(*self).try_round(scale, mode)?.to_i64().ok_or_else(build_overflow_error)
        }
    }
}

impl Number for f64 {
    fn create_reader(column: &Column) -> impl Fn(usize) -> Self {
        let values: &[f64] = if let Values::Number(array) = column.values() { array.values() } else { &[] };
        move |row| values[row]
    }

    fn build_column(values: Vec<Self>, nulls: Option<NullBuffer>) -> Column {
        Values::Number(Float64Array::new(values.into(), nulls)).into()
    }

    fn from_integer(number: i64) -> Self {
        number as f64
    }

    fn to_f64(&self) -> f64 {
        *self
    }

    fn from_root(root: f64) -> ValueResult<Self> {
        Ok(root)
    }

    #[inline]
    fn try_add(&self, other: &Self) -> ValueResult<Self> {
        Ok(self + other)
    }

    #[inline]
    fn try_subtract(&self, other: &Self) -> ValueResult<Self> {
        Ok(self - other)
    }

    #[inline]
    fn try_multiply(&self, other: &Self) -> ValueResult<Self> {
        Ok(self * other)
    }

    #[inline]
    fn try_divide(&self, other: &Self, _: DivisionPrecision) -> ValueResult<Self> {
        Ok(self / other)
    }

    fn try_remainder(&self, other: &Self) -> ValueResult<Self> {
        Ok(self % other)
    }

    fn try_abs(&self) -> ValueResult<Self> {
        Ok(self.abs())
    }

    /// The ceiling of -0.5 is -0.0, which is formatted with its sign.
    fn round_to_integral(&self, mode: Rounding) -> Self {
        if mode == Rounding::Ceiling { self.ceil() } else { self.floor() }
    }

    /// Rounds the shortest decimal representation, which Java prints, so 1.005 rounds to 1.01.
    #[inline]
    fn try_round(&self, scale: i64, mode: Rounding) -> ValueResult<Self> {
        match find_rounding_equivalent(*self, scale).or_else(|| Decimal::from_f64_shortest(*self)) {
            Some(decimal) => Ok(decimal.try_round(scale, mode)?.to_f64()),
            None => Ok(*self),
        }
    }
}

/// Returns a decimal that rounds to `scale` like the shortest representation of `number`, without formatting it. A
/// short decimal is the shortest representation of a double if and only if it parses back to that double.
#[inline]
fn find_rounding_equivalent(number: f64, scale: i64) -> Option<Decimal> {
    let power = *[1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9].get(usize::try_from(scale).ok()?)?;
    let scaled = Some(number * power).filter(|scaled| scaled.abs() < 1e14)?;
    let nearest = (scaled + 0.5f64.copysign(scaled)) as i64;
    let sticky_digit = number.partial_cmp(&(nearest as f64 / power))? as i64;
    Some(Decimal::new(nearest * 10 + sticky_digit, scale as i32 + 2))
}

/// An integral product or quotient gets scale 0 (ValueDataUtil.removeTrailingZeroFractionOrScale).
#[inline]
fn normalize_result(number: Decimal) -> ValueResult<Decimal> {
    if number.scale().unsigned_abs() as usize > Decimal::MAX_DIGITS
        || number.as_small().is_none() && number.unscaled().bits() > 4 * Decimal::MAX_DIGITS as u64
    {
        return Err(ValueError::new(format!("a number may have at most {} digits", Decimal::MAX_DIGITS)));
    }
    let integer = number.round(0, Rounding::Down);
    Ok(if integer == number { integer } else { number })
}

impl Number for Decimal {
    fn create_reader(column: &Column) -> impl Fn(usize) -> Self {
        let array = if let Values::BigNumber(array) = column.values() { Some(array) } else { None };
        move |row| array.and_then(|array| array.get(row)).unwrap_or_default()
    }

    fn build_column(values: Vec<Self>, nulls: Option<NullBuffer>) -> Column {
        let mut builder = DecimalBuilder::with_capacity(values.len());
        for (row, value) in values.iter().enumerate() {
            if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
                builder.append_null()
            } else {
                builder.append_value(value)
            }
        }
        Values::BigNumber(builder.finish()).into()
    }

    fn from_integer(number: i64) -> Self {
        number.into()
    }

    fn to_f64(&self) -> f64 {
        self.to_f64()
    }

    fn from_root(root: f64) -> ValueResult<Self> {
        Self::from_f64(root).ok_or_else(|| ValueError::new("the square root is not representable as a BigNumber"))
    }

    #[inline]
    fn try_add(&self, other: &Self) -> ValueResult<Self> {
        Ok(self + other)
    }

    #[inline]
    fn try_subtract(&self, other: &Self) -> ValueResult<Self> {
        Ok(self - other)
    }

    #[inline]
    fn try_multiply(&self, other: &Self) -> ValueResult<Self> {
        normalize_result(self * other)
    }

    fn try_divide(&self, other: &Self, division: DivisionPrecision) -> ValueResult<Self> {
        let quotient =
            division.map_or_else(|| self.divide(other), |(digits, mode)| self.divide_to_digits(other, digits, mode));
        normalize_result(quotient.ok_or_else(build_division_by_zero_error)?)
    }

    fn try_remainder(&self, other: &Self) -> ValueResult<Self> {
        normalize_result(self.remainder(other).ok_or_else(build_division_by_zero_error)?)
    }

    fn try_abs(&self) -> ValueResult<Self> {
        Ok(self.abs())
    }

    #[inline]
    fn try_round(&self, scale: i64, mode: Rounding) -> ValueResult<Self> {
        if !(-MAX_SCALE..=MAX_SCALE).contains(&scale) {
            return Err(ValueError::new(format!("the rounding scale {scale} exceeds the limit of {MAX_SCALE}")));
        }
        Ok(self.round(scale as i32, mode))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn double_rounds_like_its_shortest_decimal() {
        let modes = [Rounding::Up, Rounding::Floor, Rounding::HalfUp, Rounding::HalfEven, Rounding::HalfCeiling];
        for number in (-3000..3000).flat_map(|n| [f64::from(n) / 1000.0, f64::from(n) * 0.001, f64::from(n) * 1.105]) {
            for (scale, mode) in (0..4).flat_map(|scale| modes.map(|mode| (scale, mode))) {
                let printed = Decimal::from_f64_shortest(number).unwrap().round(scale, mode).to_f64();
                assert_eq!(number.try_round(scale.into(), mode), Ok(printed), "{number} to {scale} in {mode:?}");
            }
        }
    }
}
