//! The methods of strings, numbers and Java dates, and the functions of `Math`.

use std::fmt::Write;

use samovar_compute::expression::columnar::{Builder, Miss, Register, TextRegister, Vector, find_utf16_index};
use samovar_compute::java_regex::Template;
use samovar_compute::text_edits::{convert_to_lowercase, convert_to_uppercase};
use samovar_shared::value::{FormatSettings, count_utf16_units, equals_ignore_case};

use super::patterns::{compile_regex_literal, has_same_matches};
use super::syntax::Expression;
use super::values::{ScriptValue, to_number, to_text};

/// `values` are the receiver and the lowered `arguments`, without a regular expression.
pub fn call_method(
    builder: &mut Builder,
    format_settings: &FormatSettings,
    name: &str,
    values: &[ScriptValue],
    arguments: &[Expression],
) -> Option<Vector> {
    let receiver = values[0].vector?;
    builder.require_value(receiver);
    Some(match (receiver, name, arguments) {
        (Vector::Text(_) | Vector::Number(_), "toString", []) => Vector::Text(to_text(builder, values[0])?),
        (Vector::Text(text), "replace", [Expression::Regex(literal), Expression::Text(replacement)]) => {
            let (regex, is_global) = compile_regex_literal(literal).filter(|_| !replacement.contains('$'))?;
            let text = builder.copy_text(move |row| {
                Some(row.get_text(text)?).filter(|text| has_same_matches(text)).ok_or(Miss::Defer)
            });
            Vector::Text(builder.replace_matches(text, regex, Template::from_literal(replacement), is_global))
        }
        _ if values.len() != arguments.len() + 1 => return None,
        (Vector::Text(text), ..) => call_string_method(builder, name, text, &values[1..])?,
        (Vector::Number(number), "toFixed", &[Expression::Number(digit_count @ 0.0..=10.0)]) => {
            Vector::Text(format_fixed(builder, number, digit_count as usize))
        }
        (Vector::Date(date), _, []) => {
            let part =
                if name == "getTime" { date } else { builder.call_date_getter(name, date, format_settings.zone())? };
            Vector::Number(builder.map(part, |part| part as f64))
        }
        _ => return None,
    })
}

/// Rust rounds a tie to even, and JavaScript away from zero, so a tie is deferred.
fn format_fixed(builder: &mut Builder, number: Register<f64>, digit_count: usize) -> TextRegister {
    let tie_scale = f64::from(2_u32 << digit_count);
    builder.compute_text(move |row, output| {
        let number = row.get(number)? + 0.0;
        if !(0.0..1e15).contains(&number.abs()) || (number.abs() * tie_scale) % 2.0 == 1.0 {
            return Err(Miss::Defer);
        }
        write!(output, "{number:.digit_count$}").map_err(|_| Miss::Defer)
    })
}

fn call_string_method(
    builder: &mut Builder,
    name: &str,
    text: TextRegister,
    arguments: &[ScriptValue],
) -> Option<Vector> {
    Some(match (name, arguments) {
        ("toUpperCase", []) => Vector::Text(change_case(builder, text, convert_to_uppercase)),
        ("toLowerCase", []) => Vector::Text(change_case(builder, text, convert_to_lowercase)),
        ("trim", []) => Vector::Text(builder.copy_text(move |row| {
            Ok(row.get_text(text)?.trim_matches(|c: char| c.is_whitespace() && c != '\u{85}' || c == '\u{feff}'))
        })),
        ("charAt", &[index]) => {
            let index = to_number(builder, index);
            Vector::Text(builder.slice_text(text, move |row, _| {
                let index = row.get(index)? as i64;
                Ok((index, index.saturating_add(1)))
            }))
        }
        ("substring" | "substr" | "slice", [_] | [_, _]) => {
            let first = to_number(builder, arguments[0]);
            let second = match arguments.get(1) {
                Some(second) => to_number(builder, *second),
                None => builder.add_constant(f64::INFINITY),
            };
            let (is_substring, has_length) = (name == "substring", name == "substr");
            Vector::Text(builder.slice_text(text, move |row, length| {
                let (first, second) = (row.get(first)? as i64, row.get(second)? as i64);
                let resolve_index = |index: i64| if index < 0 { (length + index).max(0) } else { index };
                Ok(match (is_substring, has_length) {
                    (true, _) => (first.min(second), first.max(second)),
                    (_, true) => (resolve_index(first), resolve_index(first).saturating_add(second)),
                    _ => (resolve_index(first), resolve_index(second)),
                })
            }))
        }
        ("replace", &[needle, replacement]) => {
            let (needle, replacement) = (to_text(builder, needle)?, to_text(builder, replacement)?);
            Vector::Text(builder.compute_text(move |row, output| {
                let (text, replacement) = (row.get_text(text)?, row.get_string(replacement));
                match text.split_once(row.get_string(needle)) {
                    Some(_) if replacement.contains('$') => return Err(Miss::Defer),
                    Some((prefix, suffix)) => output.extend([prefix, replacement, suffix]),
                    None => output.push_str(text),
                }
                Ok(())
            }))
        }
        (_, &[other]) => {
            let other = to_text(builder, other)?;
            match name {
                "concat" => Vector::Text(builder.add_strings([Some(Vector::Text(text)), None], vec![text, other])),
                "indexOf" => Vector::Number(
                    builder.compute(move |row| Ok(find_index(row.get_text(text)?, row.get_string(other)))),
                ),
                "lastIndexOf" => Vector::Number(builder.compute(move |row| {
                    let text = row.get_text(text)?;
                    Ok(text
                        .rfind(row.get_string(other))
                        .map_or(-1.0, |offset| count_utf16_units(&text[..offset]) as f64))
                })),
                "equals" => test_strings(builder, text, other, |text, other| text == other),
                "equalsIgnoreCase" => test_strings(builder, text, other, equals_ignore_case),
                "includes" => test_strings(builder, text, other, |text, other| text.contains(other)),
                "startsWith" => test_strings(builder, text, other, |text, other| text.starts_with(other)),
                "endsWith" => test_strings(builder, text, other, |text, other| text.ends_with(other)),
                _ => return None,
            }
        }
        _ => return None,
    })
}

/// `text.indexOf(part)`.
pub fn find_index(text: &str, part: &str) -> f64 {
    find_utf16_index(text, part, 0).map_or(-1.0, |index| index as f64)
}

fn test_strings(
    builder: &mut Builder,
    text: TextRegister,
    other: TextRegister,
    predicate: impl Fn(&str, &str) -> bool + Send + Sync + 'static,
) -> Vector {
    Vector::Boolean(builder.compute(move |row| Ok(predicate(row.get_text(text)?, row.get_string(other)))))
}

/// Defers text outside Latin-1 and the caseless CJK blocks, on which the Unicode versions of Rust and QuickJS may differ.
fn change_case(
    builder: &mut Builder,
    text: TextRegister,
    convert: impl Fn(&str, &mut String) + Send + Sync + 'static,
) -> TextRegister {
    builder.compute_text(move |row, output| {
        let text = row.get_text(text)?;
        if !text.is_ascii() && !text.chars().all(|c| matches!(c, '\0'..='\u{ff}' | '\u{3000}'..='\u{9fff}')) {
            return Err(Miss::Defer);
        }
        convert(text, output);
        Ok(())
    })
}

pub fn call_math_function(builder: &mut Builder, name: &str, arguments: &[ScriptValue]) -> Option<Vector> {
    let numbers: Vec<_> = arguments.iter().map(|argument| to_number(builder, *argument)).collect();
    Some(Vector::Number(match (name, numbers.as_slice()) {
        ("abs", &[number]) => builder.map(number, f64::abs),
        ("ceil", &[number]) => builder.map(number, f64::ceil),
        ("floor", &[number]) => builder.map(number, f64::floor),
        ("trunc", &[number]) => builder.map(number, f64::trunc),
        ("sqrt", &[number]) => builder.map(number, f64::sqrt),
        ("round", &[number]) => builder.map(number, |number| {
            let floor = number.floor();
            (floor + f64::from(number - floor >= 0.5)).copysign(number)
        }),
        ("pow", &[base, exponent]) => {
            builder.try_zip(base, exponent, |base, exponent| exponent.is_finite().then(|| base.powf(exponent)))
        }
        ("min" | "max", [first, rest @ ..]) => {
            let is_min = name == "min";
            rest.iter().fold(*first, |extreme, candidate| {
                builder.try_zip(extreme, *candidate, move |extreme, candidate| {
                    let is_retained = extreme.total_cmp(&candidate).is_lt() == is_min;
                    let has_nan = extreme.is_nan() || candidate.is_nan();
                    Some(if has_nan {
                        f64::NAN
                    } else if is_retained {
                        extreme
                    } else {
                        candidate
                    })
                })
            })
        }
        _ => return None,
    }))
}
