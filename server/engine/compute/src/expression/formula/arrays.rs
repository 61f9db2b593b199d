//! A formula's array literals and the functions on them.

use samovar_shared::expression::Node;
use samovar_shared::expression::formula::Function;
use samovar_shared::value::quote_text;

use super::operand::Operand;
use super::{Call, Implementation, evaluate_node, require_length, require_position};
use crate::expression::{EvaluationResult, raise_error};

pub fn find_implementation(function: Function) -> Option<Implementation> {
    Some(match function {
        Function::Array => |call| call.get_all(Call::get).map(Operand::Array),
        Function::Index => get_element,
        Function::ArrayConcatenate => |call| Ok(Operand::Array(call.get_all(get_elements)?.concat())),
        Function::NormalizeArray => |call| get_elements(call, 0).map(Operand::Array),
        Function::ArrayLeft | Function::ArrayRight => |call| {
            let elements = get_elements(call, 0)?;
            let length = require_length(call.get_optional(1, Call::get_int)?.unwrap_or(1))?;
            let start = if call.function == Function::ArrayLeft { 0 } else { elements.len().saturating_sub(length) };
            Ok(Operand::Array(elements.into_iter().skip(start).take(length).collect()))
        },
        Function::ArrayMid => |call| {
            let elements = get_elements(call, 0)?.into_iter().skip(require_position(call.get_int(1)?)?);
            Ok(Operand::Array(elements.take(require_length(call.get_int(2)?)?).collect()))
        },
        Function::ArrayContains => contains_all,
        Function::CsvArray => |call| {
            let text = call.get_text(0)?;
            let is_quoted = call.get_optional(1, Call::get_logical)?.unwrap_or(false);
            let [separator, quote] = get_delimiters(call, 2)?;
            let tokens = match is_quoted {
                true => split_quoted(&text, &separator, &quote)?,
                false => {
                    text.split(|c| separator.contains(c)).filter(|token| !token.is_empty()).map(String::from).collect()
                }
            };
            Ok(Operand::Array(tokens.into_iter().map(Operand::from).collect()))
        },
        Function::CsvText => |call| {
            let texts = get_element_texts(call)?;
            let is_quoted = call.get_optional(1, Call::get_logical)?.unwrap_or(false);
            let [separator, quote] = get_delimiters(call, 2)?;
            let Some(quote) = quote.chars().next().filter(|_| is_quoted) else {
                return Ok(texts.join(&separator).into());
            };
            let add_quotes =
                |text: &String| format!("{quote}{}{quote}", text.replace(quote, &format!("{quote}{quote}")));
            Ok(texts.iter().map(add_quotes).collect::<Vec<_>>().join(&separator).into())
        },
        Function::SequenceQuoter => |call| {
            let texts = get_element_texts(call)?;
            let [separator, quote] = get_delimiters(call, 1)?;
            Ok(texts.iter().map(|text| format!("{quote}{text}{quote}")).collect::<Vec<_>>().join(&separator).into())
        },
        _ => return None,
    })
}

fn get_elements<'a>(call: &mut Call<'a, '_, '_>, index: usize) -> EvaluationResult<Vec<Operand<'a>>> {
    Ok(call.get(index)?.into_elements())
}

fn get_element_texts(call: &mut Call) -> EvaluationResult<Vec<String>> {
    get_elements(call, 0)?.into_iter().map(|element| element.into_java_string(call.row.cache)).collect()
}

/// The optional separator at `index`, and the optional quote after it.
fn get_delimiters(call: &mut Call, index: usize) -> EvaluationResult<[String; 2]> {
    let separator = call.get_optional(index, Call::get_text)?.unwrap_or(",".into());
    let quote = call.get_optional(index + 1, Call::get_text)?.unwrap_or("\"".into());
    Ok([separator.into(), quote.into()])
}

/// Of an array literal, only the selected element is evaluated.
fn get_element<'a>(call: &mut Call<'a, '_, '_>) -> EvaluationResult<Operand<'a>> {
    let arguments = call.arguments;
    let mut get_index = |index: usize| match arguments.get(index) {
        None | Some(Node::Literal(samovar_shared::expression::Literal::Null)) => Ok(0),
        Some(_) => require_position(call.get_int(index)?),
    };
    let row_index = get_index(1)?;
    let column_index = get_index(2)?;
    let element = match &arguments[0] {
        Node::Call(Function::Array, rows) => match rows.get(row_index) {
            Some(Node::Call(_, nodes)) => {
                nodes.get(column_index).map(|node| evaluate_node(node, call.row)).transpose()?
            }
            _ => None,
        },
        _ => {
            let select = |value: Operand<'a>, index: usize| match value {
                Operand::Array(elements) => elements.into_iter().nth(index),
                scalar => (index == 0).then_some(scalar),
            };
            select(call.get(0)?, row_index).and_then(|row| select(row, column_index))
        }
    };
    element
        .map_or_else(|| raise_error(format!("the array has no row {}, column {}", row_index + 1, column_index + 1)), Ok)
}

/// Whether the first argument holds every element of the others.
fn contains_all<'a>(call: &mut Call<'a, '_, '_>) -> EvaluationResult<Operand<'a>> {
    let mut arrays = call.get_all(get_elements)?.into_iter();
    let elements = arrays.next().unwrap_or_default();
    'needles: for needle in arrays.flatten() {
        for element in &elements {
            if element.is_equal(&needle, call.row.cache)? {
                continue 'needles;
            }
        }
        return Ok(false.into());
    }
    Ok(true.into())
}

/// A token that starts with `quote` ends at the next unpaired `quote`. A doubled `quote` is an escaped one.
fn split_quoted(text: &str, separator: &str, quote: &str) -> EvaluationResult<Vec<String>> {
    let mut tokens = Vec::new();
    let mut remainder = Some(text).filter(|text| !text.is_empty() && !separator.is_empty());
    while let Some(mut rest) = remainder {
        let mut parts = Vec::new();
        while let Some(body) = rest.strip_prefix(quote).filter(|_| !quote.is_empty()) {
            let Some((part, suffix)) = body.split_once(quote) else {
                return raise_error(format!("a quote in {} is not closed", quote_text(text)));
            };
            parts.push(part);
            rest = suffix;
        }
        let split = rest.split_once(separator);
        tokens.push(parts.join(quote) + split.map_or(rest, |(token, _)| token));
        remainder = split.map(|(_, suffix)| suffix);
    }
    Ok(tokens)
}
