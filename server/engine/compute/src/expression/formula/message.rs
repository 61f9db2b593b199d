//! Java's `MessageFormat`, for the function MESSAGE.

use samovar_shared::expression::MAX_NESTING;
use samovar_shared::value::{Value, quote_text};

use super::formatting::{set_fraction_digits, to_formattable_number};
use super::locale_formats::{FULL, LONG, MEDIUM, SHORT};
use super::operand::Operand;
use crate::expression::cache::EvaluationCache;
use crate::expression::{EvaluationResult, raise_error};

pub fn format_message(mut pattern: &str, values: &[Operand], cache: &mut EvaluationCache) -> EvaluationResult<String> {
    let mut message = String::new();
    while let Some(start) = find_unquoted(pattern, |c| c == '{') {
        message += &remove_quotes(&pattern[..start]);
        let mut depth = 0;
        let mut max_depth = 0;
        let length = find_unquoted(&pattern[start..], |c| {
            depth = depth + usize::from(c == '{') - usize::from(c == '}');
            max_depth = max_depth.max(depth);
            depth == 0
        });
        let Some(length) = length.filter(|_| max_depth <= MAX_NESTING) else {
            return raise_error(format!(
                "the braces in {} are unmatched, or nested more than {MAX_NESTING} deep",
                quote_text(pattern)
            ));
        };
        message += &format_element(&pattern[start + 1..start + length], values, cache)?;
        pattern = &pattern[start + length + 1..];
    }
    Ok(message + &remove_quotes(pattern))
}

fn find_unquoted(text: &str, mut predicate: impl FnMut(char) -> bool) -> Option<usize> {
    let mut is_quoted = false;
    text.find(|c| {
        is_quoted ^= c == '\'';
        !is_quoted && predicate(c)
    })
}

/// Removes single quotes. A doubled quote is an escaped quote.
fn remove_quotes(text: &str) -> String {
    text.split("''").map(|part| part.replace('\'', "")).collect::<Vec<_>>().join("'")
}

/// `element` is `index[,type[,style]]`.
fn format_element(element: &str, values: &[Operand], cache: &mut EvaluationCache) -> EvaluationResult<String> {
    let mut segments = element.splitn(3, ',');
    let [index, format_type, style] = std::array::from_fn(|_| segments.next().unwrap_or_default());
    let Ok(index) = index.parse::<usize>() else { return raise_error(format!("{{{element}}} has no argument index")) };
    let Some(value) = values.get(index).cloned() else { return Ok(format!("{{{index}}}")) };
    let patterns = cache.get_locale_formats().patterns;
    let keyword = style.trim().to_ascii_lowercase();
    let mask = match (format_type.trim().to_ascii_lowercase().as_str(), &value) {
        ("" | "number", _) if value.is_number() => match keyword.as_str() {
            "" => patterns.number.into(),
            "integer" => set_fraction_digits(patterns.number, 0),
            "currency" => patterns.currency.into(),
            "percent" => patterns.percent.into(),
            _ => style.into(),
        },
        ("", Operand::Date(..)) => patterns.get_date_time(SHORT),
        ("", _) | (_, Operand::Omitted) => return value.into_java_string(cache),
        (format_type @ ("date" | "time"), Operand::Date(..)) => {
            let masks = if format_type == "date" { patterns.dates } else { patterns.times };
            match keyword.as_str() {
                "full" => masks[FULL],
                "long" => masks[LONG],
                "" | "medium" => masks[MEDIUM],
                "short" => masks[SHORT],
                _ => style,
            }
            .into()
        }
        ("choice", _) if value.is_number() => {
            let choice = remove_quotes(select_choice(style, value.to_number(cache)?.to_f64())?);
            return if choice.contains('{') { format_message(&choice, values, cache) } else { Ok(choice) };
        }
        _ => return raise_error(format!("{{{element}}} does not apply to the type of argument {index}")),
    };
    let value = match value {
        Operand::Date(_, instant) => Value::Date(instant),
        number => to_formattable_number(number, cache)?,
    };
    cache.format_value(&value, &mask)
}

/// `choices` is `limit#text|limit<text…`. Returns the last choice whose limit `number` reaches, or else the first.
fn select_choice(mut choices: &str, number: f64) -> EvaluationResult<&str> {
    let mut selected = None;
    while !choices.is_empty() {
        let end = find_unquoted(choices, |c| c == '|').unwrap_or(choices.len());
        let choice = &choices[..end];
        let parts = choice.split_once(['#', '<', '≤']);
        let limit = parts.and_then(|(limit, _)| limit.trim().replace('∞', "inf").parse::<f64>().ok());
        let Some(((prefix, text), limit)) = parts.zip(limit) else {
            return raise_error(format!("the choice {} has no limit", quote_text(choice)));
        };
        if selected.is_none() || number > limit || number == limit && !choice[prefix.len()..].starts_with('<') {
            selected = Some(text);
        }
        choices = choices.get(end + 1..).unwrap_or_default();
    }
    Ok(selected.unwrap_or_default())
}
