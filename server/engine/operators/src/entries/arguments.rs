//! An entry's arguments: the rows configured in the entry, or the result rows of the previous entry.

use samovar_shared::settings::Templated;

use super::prelude::*;

/// Formats the field `name` of `row` with its format mask. Returns empty text for null, or if `row` is None.
pub fn format_field(row: Option<&Batch>, name: &str, cx: &ExecutionContext) -> StepResult<String> {
    let Some(row) = row else { return Ok(String::new()) };
    let column_index = find_column_index(row.fields(), name)?;
    Ok(TextFormat::new(&row.fields()[column_index], cx.format_settings())
        .format(&row.column(column_index).get(0))
        .unwrap_or_default())
}

/// Formats each field of `row` with its format mask. Null becomes empty text.
pub fn format_row(row: &Batch, cx: &ExecutionContext) -> Vec<String> {
    let format_value = |(field, value): (&Field, Value)| {
        TextFormat::new(field, cx.format_settings()).format(&value).unwrap_or_default()
    };
    row.fields().iter().zip(row.iter_row(0)).map(format_value).collect()
}

/// Returns the first `N` fields of each row of `previous_result` ("copy results to arguments"), or `configured_rows` if
/// that is None. Variables are not substituted.
pub fn collect_argument_rows<'a, const N: usize>(
    cx: &ExecutionContext,
    previous_result: Option<&RunResult>,
    configured_rows: impl Iterator<Item = [&'a str; N]>,
) -> StepResult<Vec<[String; N]>> {
    let Some(result) = previous_result else {
        return Ok(configured_rows.map(|arguments| arguments.map(str::to_owned)).collect());
    };
    let to_argument_row = |row: Batch| match format_row(&row, cx).first_chunk() {
        Some(arguments) => Ok(arguments.clone()),
        None => fail!(
            IncompatibleFields,
            "the result rows need {N} fields to be used as arguments, and have {}",
            row.fields().len()
        ),
    };
    result.iter_rows().map(to_argument_row).collect()
}

/// Substitutes variables in `arguments`. As in Kettle, stops at the first empty argument.
pub fn build_command_line(arguments: &[Templated], cx: &ExecutionContext) -> Vec<String> {
    arguments.iter().take_while(|argument| !argument.is_empty()).map(|argument| cx.substitute(argument)).collect()
}

/// Kettle's `Const.toInt`.
pub fn parse_integer_setting(cx: &ExecutionContext, setting: &str, default_value: i64) -> i64 {
    cx.substitute(setting).trim().parse().unwrap_or(default_value)
}

/// Returns `is_satisfied`. A false condition is an error only if `COMPATIBILITY_VARIABLE` is enabled.
pub fn apply_error_compatibility(is_satisfied: bool, cx: &ExecutionContext) -> StepResult<bool> {
    const COMPATIBILITY_VARIABLE: &str = "KETTLE_COMPATIBILITY_SET_ERROR_ON_SPECIFIC_JOB_ENTRIES";
    if !is_satisfied && cx.variables().is_enabled(COMPATIBILITY_VARIABLE) {
        fail!("the condition is false, which {COMPATIBILITY_VARIABLE} makes an error");
    }
    Ok(is_satisfied)
}
