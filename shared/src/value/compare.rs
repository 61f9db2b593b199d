//! Kettle's ordering of values, and byte-comparable sort keys with the same ordering.

use std::cmp::Ordering;

use super::{Converter, Decimal, Field, FormatSettings, Trim, Value, ValueError, ValueType, address, fold_case};

/// The field settings that affect the ordering of its values. Null sorts first, unless descending.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct SortOptions {
    pub case_insensitive: bool,
    pub descending: bool,
    pub empty_differs_from_null: bool,
    /// Kettle compares text after the field's trimming.
    pub trim: Trim,
    /// The text is an Internet Address, which sorts as a number.
    pub is_ip_address: bool,
}

impl SortOptions {
    pub fn from_field(field: &Field, format_settings: &FormatSettings) -> Self {
        Self {
            case_insensitive: field.case_insensitive,
            descending: field.descending,
            empty_differs_from_null: format_settings.empty_differs_from_null,
            trim: field.trim,
            is_ip_address: field.kind == ValueType::InternetAddress,
        }
    }

    #[inline]
    fn is_null(self, value: &Value) -> bool {
        value.is_null() || !self.empty_differs_from_null && value.as_str() == Some("")
    }
}

/// Compares two values of the same type. Use [`Comparator`] for fields of different types.
#[inline]
pub fn compare_values(a: &Value, b: &Value, sort_options: SortOptions) -> Ordering {
    let order = match (a, b) {
        _ if sort_options.is_null(a) || sort_options.is_null(b) => {
            sort_options.is_null(b).cmp(&sort_options.is_null(a))
        }
        (Value::String(a), Value::String(b)) if sort_options.is_ip_address => {
            get_ip_address_number(a).cmp(&get_ip_address_number(b))
        }
        (Value::String(a), Value::String(b)) => {
            compare_text(sort_options.trim.apply(a), sort_options.trim.apply(b), sort_options.case_insensitive)
        }
        (Value::Integer(a), Value::Integer(b)) | (Value::Date(a), Value::Date(b)) => a.cmp(b),
        (Value::Number(a), Value::Number(b)) => get_double_sort_key(*a).cmp(&get_double_sort_key(*b)),
        (Value::BigNumber(a), Value::BigNumber(b)) => a.cmp(b),
        (Value::Timestamp(a), Value::Timestamp(b)) => a.cmp(b),
        (Value::Boolean(a), Value::Boolean(b)) => a.cmp(b),
        (Value::Binary(a), Value::Binary(b)) => {
            a.len().cmp(&b.len()).then_with(|| to_signed_order(a).cmp(to_signed_order(b)))
        }
        _ => a.kind().cmp(&b.kind()),
    };
    if sort_options.descending { order.reverse() } else { order }
}

/// Java's `compareTo` and `compareToIgnoreCase`, which compare UTF-16 units.
#[inline]
pub fn compare_text(a: &str, b: &str, case_insensitive: bool) -> Ordering {
    if case_insensitive {
        // Only U+E000 to U+FFFF differ from code point order: they sort after the surrogate pairs of higher characters.
        let get_sort_key = |c| (('\u{e000}'..='\u{ffff}').contains(&c), c);
        return a.chars().map(fold_case).map(get_sort_key).cmp(b.chars().map(fold_case).map(get_sort_key));
    }
    match a.bytes().zip(b.bytes()).find(|(a, b)| a != b) {
        Some((a, b)) => get_byte_sort_key(a).cmp(&get_byte_sort_key(b)),
        None => a.len().cmp(&b.len()),
    }
}

/// Maps a UTF-8 byte so that strings sort in UTF-16 order. 0 is reserved as the key terminator.
#[inline]
fn get_byte_sort_key(byte: u8) -> u8 {
    byte.wrapping_add(if byte & 0xfe == 0xee { 8 } else { 1 })
}

/// Returns a key with the order of Java's `Double.compare`: -0.0 is less than 0.0, and NaN is the greatest value.
#[inline]
pub fn get_double_sort_key(number: f64) -> u64 {
    match number.to_bits() {
        _ if number.is_nan() => u64::MAX,
        bits if number.is_sign_negative() => !bits,
        bits => bits | 1 << 63,
    }
}

fn to_signed_order(bytes: &[u8]) -> impl Iterator<Item = u8> {
    bytes.iter().map(|byte| byte ^ 0x80)
}

fn get_ip_address_number(text: &str) -> u128 {
    address::to_number(text).unwrap_or(0)
}

/// Appends a key whose byte order matches [`compare_values`]. Keys are prefix-free, so the keys of several fields can
/// be concatenated.
#[inline]
pub fn write_sort_key(value: &Value, sort_options: SortOptions, output: &mut Vec<u8>) {
    let start = output.len();
    output.push(u8::from(!sort_options.is_null(value)));
    match value {
        Value::Null => {}
        Value::String(_) if sort_options.is_null(value) => {}
        Value::String(text) if sort_options.is_ip_address => {
            output.extend_from_slice(&get_ip_address_number(text).to_be_bytes())
        }
        Value::String(text) => write_text_key(sort_options.trim.apply(text), sort_options.case_insensitive, output),
        Value::Integer(number) | Value::Date(number) => output.extend_from_slice(&(number ^ i64::MIN).to_be_bytes()),
        Value::Number(number) => output.extend_from_slice(&get_double_sort_key(*number).to_be_bytes()),
        Value::BigNumber(number) => write_decimal_key(number, output),
        Value::Timestamp(nanos) => output.extend_from_slice(&(nanos ^ i128::MIN).to_be_bytes()),
        Value::Boolean(flag) => output.push(u8::from(*flag)),
        Value::Binary(bytes) => {
            output.extend((bytes.len() as u32).to_be_bytes().into_iter().chain(to_signed_order(bytes)))
        }
    }
    if sort_options.descending {
        invert_bytes(&mut output[start..]);
    }
}

#[inline]
fn invert_bytes(bytes: &mut [u8]) {
    bytes.iter_mut().for_each(|byte| *byte = !*byte);
}

#[inline]
fn write_text_key(text: &str, case_insensitive: bool, output: &mut Vec<u8>) {
    if !case_insensitive {
        output.extend(text.as_bytes().iter().map(|&byte| get_byte_sort_key(byte)));
    } else if text.is_ascii() {
        output.extend(text.as_bytes().iter().map(|byte| byte.to_ascii_lowercase() + 1));
    } else {
        text.chars().for_each(|c| output.extend(fold_case(c).encode_utf8(&mut [0; 4]).bytes().map(get_byte_sort_key)));
    }
    output.push(0);
}

/// Writes the sign, the exponent of the first digit, and the digits without trailing zeros.
fn write_decimal_key(number: &Decimal, output: &mut Vec<u8>) {
    output.push((number.signum() + 1) as u8);
    if number.is_zero() {
        return;
    }
    let start = output.len();
    number.with_digits(|digits| {
        output.extend_from_slice(&((digits.len() as i32).saturating_sub(number.scale()) ^ i32::MIN).to_be_bytes());
        output.extend_from_slice(digits.trim_end_matches('0').as_bytes());
    });
    output.push(0);
    if number.signum() < 0 {
        invert_bytes(&mut output[start..]);
    }
}

/// Compares values of two fields. The right one is converted to the left one's type, except that an Integer on the
/// left is compared with a Number as a Number (ValueMetaBase.compare).
#[derive(Debug, Clone)]
pub struct Comparator {
    sort_options: SortOptions,
    conversion: Conversion,
}

#[derive(Debug, Clone)]
enum Conversion {
    None,
    Left(Box<Converter>),
    Right(Box<Converter>),
}

impl Comparator {
    pub fn new(left: &Field, right: &Field, format_settings: &FormatSettings) -> Self {
        let build_converter = |from, to| Box::new(Converter::new(from, to, format_settings));
        let (governing_field, conversion) = match (left.kind, right.kind) {
            (ValueType::Integer, ValueType::Number) => (right, Conversion::Left(build_converter(left, right))),
            _ if left.kind == right.kind => (left, Conversion::None),
            _ => (left, Conversion::Right(build_converter(right, left))),
        };
        Self { sort_options: SortOptions::from_field(governing_field, format_settings), conversion }
    }

    #[inline]
    pub fn compare(&self, left: &Value, right: &Value) -> Result<Ordering, ValueError> {
        Ok(match &self.conversion {
            Conversion::None => compare_values(left, right, self.sort_options),
            Conversion::Left(converter) => {
                compare_values(&converter.convert(left.as_borrowed())?, right, self.sort_options)
            }
            Conversion::Right(converter) => {
                compare_values(left, &converter.convert(right.as_borrowed())?, self.sort_options)
            }
        })
    }
}
