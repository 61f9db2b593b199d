//! The parts that writers add to a file's name.

use samovar_core::error::{ErrorContext, StepResult};
use samovar_shared::value::{Field, FormatSettings, TextFormat, Value, ValueType};

/// Formats the current time with `mask`, or else as `_yyyyMMdd` if `has_date` and `_HHmmss` if `has_time`.
pub fn format_current_time(
    format_settings: &FormatSettings,
    mask: Option<&str>,
    has_date: bool,
    has_time: bool,
) -> StepResult<String> {
    let mask = match mask.filter(|mask| !mask.is_empty()) {
        Some(mask) => mask.to_owned(),
        None => [if has_date { "_yyyyMMdd" } else { "" }, if has_time { "_HHmmss" } else { "" }].concat(),
    };
    if mask.is_empty() {
        return Ok(mask);
    }
    format_time(format_settings, &mask, jiff::Timestamp::now().as_millisecond())
}

pub fn format_time(format_settings: &FormatSettings, mask: &str, millis: i64) -> StepResult<String> {
    let format = TextFormat::new(&Field::new("", ValueType::Date).with_mask(mask), format_settings);
    format.validate().with_context(|| "the date format of the file name")?;
    Ok(format.format(&Value::Date(millis)).unwrap_or_default())
}

/// Appends a dot and `extension` to `name`, unless `extension` is empty.
pub fn append_extension(name: String, extension: &str) -> String {
    if extension.is_empty() { name } else { format!("{name}.{extension}") }
}
