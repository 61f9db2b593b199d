//! Java's `BigDecimal`: an arbitrary-precision unscaled integer, and a per-value scale.

mod arithmetic;
mod text;

use std::borrow::Cow;
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

pub use arithmetic::Rounding;
use bigdecimal::num_bigint::BigInt;
use bigdecimal::{Signed, ToPrimitive};

/// `unscaled × 10^-scale`. Equality and order are by value, so 1.0 equals 1.00.
#[derive(Clone)]
pub struct Decimal(Representation);

/// A value always uses the smallest representation that fits it.
#[derive(Clone)]
enum Representation {
    Small(i64, i32),
    /// An `i128`, as bytes so that it needs no alignment. Quotients, with their 34 digits, are of this size.
    Wide([u8; 16], i32),
    Large(Box<BigInt>, i32),
}

const SMALL_BYTES: usize = 12;

/// The powers of ten that a `u64` holds.
pub(super) const POWERS_OF_TEN: [u64; 20] = {
    let mut powers = [1; 20];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// Integers below this are exactly representable as a double.
pub(super) const EXACT_DOUBLE_LIMIT: u64 = 1 << 53;

/// Returns `10^exponent` if it fits an `i128`.
#[inline]
fn get_wide_power_of_ten(exponent: u32) -> Option<u128> {
    let low = exponent.min(19);
    let high = exponent.saturating_sub(19);
    Some(u128::from(POWERS_OF_TEN[low as usize]) * u128::from(*POWERS_OF_TEN.get(high as usize)?))
}

fn compute_power_of_ten(exponent: u32) -> BigInt {
    BigInt::from(10).pow(exponent)
}

impl Decimal {
    pub const ZERO: Self = Self::new(0, 0);
    pub const ONE: Self = Self::new(1, 0);
    /// The maximum digit count and exponent of parsed text. PostgreSQL's `numeric` stays within it.
    pub const MAX_DIGITS: usize = 200_000;

    #[inline]
    pub const fn new(unscaled: i64, scale: i32) -> Self {
        Self(Representation::Small(unscaled, scale))
    }

    #[inline]
    pub fn from_i128(unscaled: i128, scale: i32) -> Self {
        match i64::try_from(unscaled) {
            Ok(small) => Self::new(small, scale),
            Err(_) => Self(Representation::Wide(unscaled.to_le_bytes(), scale)),
        }
    }

    pub fn from_big(unscaled: BigInt, scale: i32) -> Self {
        match unscaled.to_i128() {
            Some(wide) => Self::from_i128(wide, scale),
            None => Self(Representation::Large(Box::new(unscaled), scale)),
        }
    }

    /// The unscaled value and the scale, if the first fits 64 bits.
    #[inline]
    pub fn as_small(&self) -> Option<(i64, i32)> {
        if let Representation::Small(unscaled, scale) = self.0 { Some((unscaled, scale)) } else { None }
    }

    /// The unscaled value, if it fits 128 bits.
    #[inline]
    fn as_i128(&self) -> Option<i128> {
        match self.0 {
            Representation::Small(unscaled, _) => Some(unscaled.into()),
            Representation::Wide(unscaled, _) => Some(i128::from_le_bytes(unscaled)),
            Representation::Large(..) => None,
        }
    }

    /// Returns the unscaled value at `scale`, which must be at least `self.scale()`, if it fits 128 bits.
    #[inline]
    fn rescale_to_i128(&self, scale: i32) -> Option<i128> {
        match scale.abs_diff(self.scale()) {
            0 => self.as_i128(),
            shift => self.as_i128()?.checked_mul(get_wide_power_of_ten(shift)? as i128),
        }
    }

    pub fn unscaled(&self) -> Cow<'_, BigInt> {
        match &self.0 {
            Representation::Small(unscaled, _) => Cow::Owned((*unscaled).into()),
            Representation::Wide(unscaled, _) => Cow::Owned(i128::from_le_bytes(*unscaled).into()),
            Representation::Large(unscaled, _) => Cow::Borrowed(unscaled),
        }
    }

    #[inline]
    pub fn scale(&self) -> i32 {
        let (Representation::Small(_, scale) | Representation::Wide(_, scale) | Representation::Large(_, scale)) =
            self.0;
        scale
    }

    /// The number of digits in the unscaled value.
    pub fn precision(&self) -> usize {
        self.with_digits(str::len)
    }

    #[inline]
    pub fn signum(&self) -> i32 {
        match &self.0 {
            Representation::Small(unscaled, _) => unscaled.signum() as i32,
            Representation::Wide(unscaled, _) => i128::from_le_bytes(*unscaled).signum() as i32,
            Representation::Large(unscaled, _) if unscaled.is_negative() => -1,
            Representation::Large(..) => 1,
        }
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        self.signum() == 0
    }

    /// The integer part, if it fits.
    pub fn to_i64(&self) -> Option<i64> {
        self.round(0, Rounding::Down).as_small().map(|(integer, _)| integer)
    }

    /// The nearest double.
    #[inline]
    pub fn to_f64(&self) -> f64 {
        match self.0 {
            // Both operands are exact, so the quotient is correctly rounded.
            Representation::Small(unscaled, scale @ 0..=19) if unscaled.unsigned_abs() < EXACT_DOUBLE_LIMIT => {
                unscaled as f64 / POWERS_OF_TEN[scale as usize] as f64
            }
            _ => self.to_string().parse().unwrap_or(f64::NAN),
        }
    }

    /// Twelve bytes for the small form (the unscaled value, then the scale, little-endian), and more for any other.
    #[inline]
    pub fn write_bytes(&self, output: &mut Vec<u8>) {
        match &self.0 {
            Representation::Small(unscaled, _) => output.extend_from_slice(&unscaled.to_le_bytes()),
            Representation::Wide(unscaled, _) => output.extend_from_slice(unscaled),
            Representation::Large(unscaled, _) => output.extend_from_slice(&unscaled.to_signed_bytes_le()),
        }
        output.extend_from_slice(&self.scale().to_le_bytes());
    }

    /// Reads what [`Self::write_bytes`] wrote. Fewer than twelve bytes, as in a null's empty slot, read as zero.
    #[inline]
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let Some((unscaled, scale)) = bytes.split_last_chunk().filter(|_| bytes.len() >= SMALL_BYTES) else {
            return Self::ZERO;
        };
        let scale = i32::from_le_bytes(*scale);
        match (unscaled.try_into(), unscaled.try_into()) {
            (Ok(small), _) => Self::new(i64::from_le_bytes(small), scale),
            (_, Ok(wide)) => Self::from_i128(i128::from_le_bytes(wide), scale),
            _ => Self::from_big(BigInt::from_signed_bytes_le(unscaled), scale),
        }
    }

    /// Both unscaled values at the larger scale, when that needs no allocation.
    #[inline]
    fn align_scales_i128(&self, other: &Self) -> Option<(i128, i128, i32)> {
        let scale = self.scale().max(other.scale());
        Some((self.rescale_to_i128(scale)?, other.rescale_to_i128(scale)?, scale))
    }

    fn align_scales(&self, other: &Self) -> (BigInt, BigInt, i32) {
        let scale = self.scale().max(other.scale());
        let rescale = |number: &Self| &*number.unscaled() * compute_power_of_ten(scale.abs_diff(number.scale()));
        (rescale(self), rescale(other), scale)
    }
}

impl Default for Decimal {
    fn default() -> Self {
        Self::ZERO
    }
}

impl From<i64> for Decimal {
    #[inline]
    fn from(integer: i64) -> Self {
        Self::new(integer, 0)
    }
}

impl Ord for Decimal {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match self.align_scales_i128(other) {
            Some((a, b, _)) => a.cmp(&b),
            None => self.signum().cmp(&other.signum()).then_with(|| {
                let (a, b, _) = self.align_scales(other);
                a.cmp(&b)
            }),
        }
    }
}

impl PartialOrd for Decimal {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Decimal {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Decimal {}

impl Hash for Decimal {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.strip_trailing_zeros().0 {
            Representation::Small(unscaled, scale) => (unscaled, scale).hash(state),
            Representation::Wide(unscaled, scale) => (unscaled, scale).hash(state),
            Representation::Large(unscaled, scale) => (unscaled, scale).hash(state),
        }
    }
}
