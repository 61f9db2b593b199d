//! The global functions: JavaScript's conversions, and Kettle's functions with the null handling of `builtins`.

use samovar_compute::expression::columnar::{Builder, Miss, Register, TextRegister, Vector};
use samovar_compute::java_regex::{Template, compile_partial_match};
use samovar_compute::text_edits;
use samovar_shared::value::{FormatSettings, TextFormat, Trim, count_utf16_units};

use super::methods::find_index;
use super::syntax::Expression;
use super::values::{
    FIELD_SIZE, ScriptValue, parse_plain_number, replace_null, require_valid_date, to_nullable_number, to_number,
    to_text,
};
use crate::builtins::JAVA_WHITESPACE;
use crate::builtins::dates::{add_units, count_units_between, truncate_to_level};
use crate::call::{DEFAULT_NUMBER_MASK, build_date_format, build_number_format};

/// `values` are the lowered `arguments`.
pub fn call_function(
    builder: &mut Builder,
    format_settings: &FormatSettings,
    name: &str,
    values: &[ScriptValue],
    arguments: &[Expression],
) -> Option<Vector> {
    let (&first, other_values) = values.split_first()?;
    let call = FunctionCall { format_settings, name, first, other_values, other_arguments: &arguments[1..] };
    call_date_function(builder, &call)
        .or_else(|| call_number_function(builder, &call))
        .or_else(|| call_text_function(builder, &call))
}

struct FunctionCall<'a> {
    format_settings: &'a FormatSettings,
    name: &'a str,
    first: ScriptValue,
    other_values: &'a [ScriptValue],
    other_arguments: &'a [Expression<'a>],
}

impl FunctionCall<'_> {
    /// Returns the arguments after the first, padded with empty strings, if they are at most `max_count` literals.
    fn get_literals<const COUNT: usize>(&self, max_count: usize) -> Option<[String; COUNT]> {
        let mut texts = [const { String::new() }; COUNT];
        for (index, argument) in self.other_arguments.iter().enumerate() {
            let Expression::Text(text) = argument else { return None };
            texts[..max_count].get_mut(index)?.clone_from(text);
        }
        Some(texts)
    }

    fn build_date_format(&self) -> Option<TextFormat> {
        self.other_arguments.first()?;
        build_date_format(self.get_literals(3)?, true, self.format_settings).ok()
    }

    fn build_number_format(&self) -> Option<TextFormat> {
        let mut settings: [String; 5] = self.get_literals(2)?;
        if self.other_arguments.is_empty() {
            settings[0] = DEFAULT_NUMBER_MASK.into();
        }
        build_number_format(&settings, self.format_settings).ok()
    }
}

fn call_date_function(builder: &mut Builder, call: &FunctionCall) -> Option<Vector> {
    let zone = call.format_settings.zone().clone();
    if call.name == "str2date" {
        let (text, format) = (to_text(builder, call.first)?, call.build_date_format()?);
        let date = builder.compute(move |row| format.parse_date(row.get_text(text)?).ok().flatten().ok_or(Miss::Defer));
        return Some(require_valid_date(builder, date));
    }
    let date = call.first.as_date()?;
    let part = match (call.name, call.other_arguments) {
        ("date2str", _) => return Some(Vector::Text(builder.format_date(date, call.build_date_format()?))),
        ("dateAdd", [Expression::Text(unit), _]) => {
            let (unit, count) = (unit.to_lowercase(), to_nullable_number(builder, call.other_values[1]));
            let sum = builder.compute(move |row| {
                add_units(&zone, row.get(date)?, &unit, i64::from(row.get(count)? as i32)).ok_or(Miss::Defer)
            });
            return Some(require_valid_date(builder, sum));
        }
        ("dateDiff", [_, Expression::Text(unit)]) => {
            let (unit, end) = (unit.to_lowercase(), call.other_values[0].as_date()?);
            let count_units = move |start, end| Some(count_units_between(&zone, start, end, &unit) as f64);
            return Some(Vector::Number(builder.try_zip(date, end, count_units)));
        }
        ("truncDate", &[Expression::Number(level @ 0.0..=5.0)]) => {
            let truncated = builder.map(date, move |instant| truncate_to_level(&zone, instant, level as i64));
            return Some(require_valid_date(builder, truncated));
        }
        ("year", []) => builder.extract_date_part(date, &zone, |time| time.get_year_of_era().into()),
        ("month", []) => builder.extract_date_part(date, &zone, |time| i64::from(time.month) - 1),
        ("quarter", []) => builder.extract_date_part(date, &zone, |time| time.month.div_ceil(3).into()),
        _ => return None,
    };
    Some(Vector::Number(builder.compute(move |row| Ok(row.find(part).map_or(f64::NAN, |part| part as f64)))))
}

fn call_number_function(builder: &mut Builder, call: &FunctionCall) -> Option<Vector> {
    // Some of these functions treat a date as an object, and others as its time.
    if call.first.as_date().is_some() {
        return None;
    }
    Some(Vector::Number(match (call.name, call.other_arguments) {
        ("Number", []) => to_number(builder, call.first),
        ("isNaN", []) => {
            let number = to_number(builder, call.first);
            return Some(Vector::Boolean(builder.map(number, f64::is_nan)));
        }
        ("isNum", []) => {
            let number = to_nullable_number(builder, call.first);
            return Some(Vector::Boolean(builder.map(number, |number| !number.is_nan())));
        }
        ("abs" | "ceil" | "floor", []) => {
            let number = to_nullable_number(builder, call.first);
            let number = replace_null(builder, number, f64::NAN);
            match call.name {
                "abs" => builder.map(number, f64::abs),
                "ceil" => builder.map(number, f64::ceil),
                _ => builder.map(number, f64::floor),
            }
        }
        ("trunc", []) => {
            let number = to_nullable_number(builder, call.first);
            builder.map(number, |number| number.trunc() + 0.0)
        }
        ("parseFloat", []) => parse_float(builder, call.first)?,
        ("parseInt", [] | [Expression::Number(10.0)]) => {
            let number = parse_float(builder, call.first)?;
            // Truncation is exact unless the double was rounded up to an integer, which takes 16 digits.
            builder.try_map(number, |number| {
                Some(number.trunc()).filter(|integer| integer.to_bits() != (-0.0_f64).to_bits())
            })
        }
        ("str2num", _) => {
            let (text, format) = (to_text(builder, call.first)?, call.build_number_format()?);
            let argument_count = call.other_arguments.len() + 1;
            builder.compute(move |row| match row.find_text(text) {
                None => Ok(f64::NAN),
                Some("null") if argument_count == 2 => Err(Miss::Null),
                Some(text) => {
                    let text = if argument_count == 1 { text.trim_start() } else { text };
                    format.parse_number(text).ok().flatten().ok_or(Miss::Defer)
                }
            })
        }
        ("num2str", _) => {
            let (Vector::Number(number), format) = (call.first.vector?, call.build_number_format()?) else {
                return None;
            };
            return Some(Vector::Text(builder.compute_text(move |row, output| {
                let number = Some(row.get(number)?).filter(|number| !number.is_nan()).ok_or(Miss::Defer)?;
                row.write_bytes(output, |bytes| format.write_number(number, bytes))
            })));
        }
        _ => return None,
    }))
}

/// `parseFloat(value)`. Text with more than 15 characters, and a number with an exponent, are deferred.
fn parse_float(builder: &mut Builder, value: ScriptValue) -> Option<Register<f64>> {
    if let Some(Vector::Number(number)) = value.vector {
        return Some(builder.compute(move |row| match row.find(number).unwrap_or(f64::NAN) {
            number if number == 0.0 || number.is_nan() || (1e-6..1e15).contains(&number.abs()) => Ok(number + 0.0),
            _ => Err(Miss::Defer),
        }));
    }
    let text = to_text(builder, value)?;
    Some(builder.compute(move |row| match row.get_string(text) {
        "" => Ok(f64::NAN),
        text if text.len() > 15 => Err(Miss::Defer),
        text => parse_plain_number(text),
    }))
}

fn call_text_function(builder: &mut Builder, call: &FunctionCall) -> Option<Vector> {
    let text = to_text(builder, call.first)?;
    Some(Vector::Text(match (call.name, call.other_arguments) {
        ("String", []) => complete_string(builder, text),
        ("upper", []) => builder.edit_text(text, text_edits::convert_to_uppercase),
        ("lower", []) => builder.edit_text(text, text_edits::convert_to_lowercase),
        ("removeCRLF", []) => builder.edit_text(text, text_edits::remove_line_breaks),
        ("initCap" | "getDigitsOnly" | "removeDigits", []) => {
            let text = complete_string(builder, text);
            match call.name {
                "initCap" => builder.edit_text(text, text_edits::capitalize_words),
                "getDigitsOnly" => builder.edit_text(text, text_edits::retain_digits),
                _ => builder.edit_text(text, text_edits::remove_digits),
            }
        }
        ("trim", []) => builder.copy_text(move |row| Ok(Trim::Both.apply(row.get_text(text)?))),
        ("ltrim", []) => builder.copy_text(move |row| Ok(row.get_text(text)?.trim_start_matches(JAVA_WHITESPACE))),
        ("rtrim", []) => builder.copy_text(move |row| Ok(row.get_text(text)?.trim_end_matches(JAVA_WHITESPACE))),
        ("lpad" | "rpad", [Expression::Text(filler), Expression::Number(width)]) => {
            let filler = filler.chars().next().filter(|_| count_utf16_units(filler) == 1)?;
            let width = Some(*width as usize).filter(|width| *width <= FIELD_SIZE)?;
            let is_left = call.name == "lpad";
            builder.edit_text(text, move |text, output| {
                output.push_str(if is_left { "" } else { text });
                output.extend(std::iter::repeat_n(filler, width.saturating_sub(count_utf16_units(text))));
                output.push_str(if is_left { text } else { "" });
            })
        }
        ("substr", [_] | [_, _]) => {
            let start = to_number(builder, call.other_values[0]);
            let count = call.other_values.get(1).map(|count| to_number(builder, *count));
            builder.slice_text(text, move |row, length| {
                let get_rounded = |number: Register<f64>| row.get(number).map(|number| (number + 0.5).floor() as i64);
                let start =
                    Some(get_rounded(start)?).filter(|start| (0..=length).contains(start)).ok_or(Miss::Defer)?;
                Ok((start, start.saturating_add(count.map_or(Ok(length), get_rounded)?)))
            })
        }
        ("replace", [Expression::Text(pattern), Expression::Text(replacement)]) => {
            let regex = compile_partial_match(pattern).ok()?;
            let template = Template::new(replacement, &regex).ok()?;
            builder.replace_matches(text, regex, template, true)
        }
        ("indexOf", [_]) => {
            let part = to_text(builder, call.other_values[0])?;
            return Some(Vector::Number(builder.compute(move |row| {
                Ok(row.find_text(text).zip(row.find_text(part)).map_or(-1.0, |(text, part)| find_index(text, part)))
            })));
        }
        ("isEmpty", []) => {
            return Some(Vector::Boolean(
                builder.compute(move |row| Ok(row.find_text(text).is_none_or(str::is_empty))),
            ));
        }
        _ => return None,
    }))
}

/// Converts the nulls of `text` to the string `null`.
pub fn complete_string(builder: &mut Builder, text: TextRegister) -> TextRegister {
    builder.copy_text(move |row| Ok(row.get_string(text)))
}
