use samovar_compute::java_regex;
use samovar_shared::entries::conditions::simple_eval::{
    BooleanCondition, Comparison, OperandType, SimpleEval, Source, TextComparison,
};
use samovar_shared::steps::constant_parsing::{build_java_date_field, parse_java_double};
use samovar_shared::value::{parse_boolean, quote_text};

use crate::entries::arguments::format_field;
use crate::entries::prelude::*;

impl Action for SimpleEval {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        let name = parse_variable_name(&self.variable);
        let is_unset = self.source == Source::Variable && cx.variables().get(name).is_none();
        let text = match self.source {
            Source::Field => {
                let Some(row) = cx.result.iter_rows().next() else { fail!("there is no result row to evaluate") };
                format_field(Some(&row), &cx.substitute(&self.field), cx)?
            }
            Source::Variable if name.is_empty() => fail!(InvalidSetting, "no variable name is set"),
            Source::Variable if self.tests_presence => return Ok(!is_unset),
            Source::Variable
                if ["${", "%%", "$[", "}", "]"].iter().any(|delimiter| self.variable.contains(delimiter)) =>
            {
                cx.substitute(&self.variable)
            }
            Source::Variable => cx.substitute(&format!("${{{}}}", self.variable)),
        };
        let operands = [&self.value, &self.minimum, &self.maximum].map(|setting| cx.substitute(setting));
        match self.kind {
            OperandType::Text
                if is_unset && self.text_comparison == TextComparison::Equals && operands[0].is_empty() =>
            {
                Ok(true)
            }
            OperandType::Text => evaluate_text_test(self.text_comparison, &text, &operands[0]),
            OperandType::Number => parse_and_compare(self.comparison, &text, &operands, parse_number),
            OperandType::Date => {
                let field = build_java_date_field(&cx.substitute(&self.mask));
                let format = TextFormat::new(&field, cx.format_settings());
                parse_and_compare(self.comparison, &text, &operands, |text| {
                    format.parse_date(text)?.ok_or_else(|| StepError::new("empty text is not a date"))
                })
            }
            OperandType::Boolean => match parse_boolean(&text) {
                Some(flag) => Ok(flag == (self.boolean_condition == BooleanCondition::True)),
                None => fail!(InvalidValue, "{} is neither true nor false", quote_text(&text)),
            },
        }
    }
}

fn parse_variable_name(setting: &str) -> &str {
    let name =
        ["${", "%%", "$["].iter().find_map(|prefix| setting.trim().strip_prefix(prefix)).unwrap_or(setting.trim());
    ["}", "%%", "]"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name)
}

/// Splits `list` as Java's `split` does: trailing empty items are dropped, unless the whole text is empty.
fn split_list(list: &str) -> impl Iterator<Item = &str> {
    list.trim_end_matches(',').split(',').map(str::trim)
}

fn evaluate_text_test(test: TextComparison, text: &str, operand: &str) -> StepResult<bool> {
    Ok(match test {
        TextComparison::Equals => text == operand,
        TextComparison::Differs => text != operand,
        TextComparison::Contains => text.contains(operand),
        TextComparison::DoesNotContain => !text.contains(operand),
        TextComparison::StartsWith => text.starts_with(operand),
        TextComparison::DoesNotStartWith => !text.starts_with(operand),
        TextComparison::EndsWith => text.ends_with(operand),
        TextComparison::DoesNotEndWith => !text.ends_with(operand),
        TextComparison::Matches => java_regex::compile_full_match(operand)?.is_match(text)?,
        TextComparison::IsInList => split_list(operand).any(|item| item == text),
        TextComparison::IsNotInList => split_list(operand).all(|item| item != text),
    })
}

/// Parses `text` as `Double.parseDouble` does.
pub fn parse_number(text: &str) -> StepResult<f64> {
    Ok(parse_java_double(text)?)
}

fn parse_and_compare<T: PartialOrd>(
    comparison: Comparison,
    text: &str,
    operands: &[String; 3],
    parse: impl Fn(&str) -> StepResult<T>,
) -> StepResult<bool> {
    let [_, minimum, maximum] = operands;
    if comparison == Comparison::IsBetween && parse(minimum)? >= parse(maximum)? {
        fail!(InvalidSetting, "the minimum {minimum} is not below the maximum {maximum}");
    }
    evaluate_comparison(comparison, &parse(text)?, operands, parse)
}

/// Parses only the operands that `comparison` uses.
pub fn evaluate_comparison<T: PartialOrd>(
    comparison: Comparison,
    value: &T,
    [operand, minimum, maximum]: &[String; 3],
    parse: impl Fn(&str) -> StepResult<T>,
) -> StepResult<bool> {
    let is_listed =
        || split_list(operand).try_fold(false, |has_match, item| StepResult::Ok(has_match || parse(item)? == *value));
    Ok(match comparison {
        Comparison::Equals => *value == parse(operand)?,
        Comparison::Differs => *value != parse(operand)?,
        Comparison::IsLess => *value < parse(operand)?,
        Comparison::IsAtMost => *value <= parse(operand)?,
        Comparison::IsGreater => *value > parse(operand)?,
        Comparison::IsAtLeast => *value >= parse(operand)?,
        Comparison::IsBetween => (parse(minimum)?..=parse(maximum)?).contains(value),
        Comparison::IsInList => is_listed()?,
        Comparison::IsNotInList => !is_listed()?,
    })
}
