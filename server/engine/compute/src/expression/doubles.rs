//! Double arithmetic where Java and Rust differ.

use samovar_shared::value::Decimal;

/// Java's `new BigDecimal(double)`, which keeps every binary digit. `None` for NaN and infinity.
pub fn to_exact_decimal(number: f64) -> Option<Decimal> {
    if number == 0.0 || !number.is_finite() {
        return number.is_finite().then_some(Decimal::ZERO);
    }
    let biased_exponent = (number.to_bits() >> 52 & 0x7ff) as i32;
    let mantissa = (number.to_bits() & ((1 << 52) - 1)) as i64 | i64::from(biased_exponent > 0) << 52;
    let exponent = biased_exponent.max(1) - 1075 + mantissa.trailing_zeros() as i32;
    let base = if exponent < 0 { Decimal::new(5, 1) } else { Decimal::from(2) };
    let mut power = Decimal::ONE;
    for bit in (0..11).rev() {
        power = &power * &power;
        if exponent.abs() >> bit & 1 == 1 {
            power = &power * &base;
        }
    }
    Some(&power * &Decimal::from((mantissa >> mantissa.trailing_zeros()) * number.signum() as i64))
}

/// Java's `Math.pow`: unlike in C, ±1 to a power that is not finite is NaN.
pub fn raise_to_power(base: f64, exponent: f64) -> f64 {
    if base.abs() == 1.0 && !exponent.is_finite() { f64::NAN } else { base.powf(exponent) }
}
