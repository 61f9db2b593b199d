//! The single implementation of Kettle's types, masks, conversion and comparison.
//!
//! A [`Field`] describes a column and a [`Value`] is one cell of it. [`TextFormat`] parses and formats a field's text,
//! [`Converter`] changes a value's type, and [`compare_values`] and [`write_sort_key`] define the ordering.
//!
//! Invariant: this module depends on neither user files nor Arrow, so the web UI applies the same rules as the engine.

mod address;
mod charset;
mod compare;
mod convert;
mod date;
mod decimal;
mod digits;
#[cfg(any(test, feature = "fuzzing"))]
pub(crate) mod fast_path_checks;
mod field;
mod format;
mod format_settings;
mod kind;
mod number;
mod scalar;
#[cfg(test)]
mod tests;
mod text;

pub use address::format_ip_address;
pub use charset::Charset;
pub use compare::{Comparator, SortOptions, compare_text, compare_values, get_double_sort_key, write_sort_key};
pub use convert::{Converter, round_to_integer};
pub use date::{
    FastDateParser, LocalTime, Locale, MILLIS_PER_DAY, NANOS_PER_MILLI, WeekRules, Zone, compute_epoch_day,
    get_last_day_of_month, split_epoch_day, split_timestamp,
};
pub use decimal::{Decimal, Rounding};
pub use digits::get_digit_value;
pub use field::{Collation, Field, Fields};
pub use format::{TextFormat, parse_boolean, quote_text};
pub use format_settings::FormatSettings;
pub use kind::{Trim, ValueType};
pub use number::{FastNumberParser, PackedNumber, double_to_string};
pub use scalar::{Value, ValueError};
pub use text::{count_utf16_units, equals_ignore_case, fold_case, is_space, pad_or_truncate};
