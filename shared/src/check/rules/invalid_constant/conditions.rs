//! The constants in the conditions of Filter rows and Join rows.

use super::{ConstantChecker, Literal, OnError};
use crate::check::rules::differs_from_kettle;
use crate::check::rules::prelude::*;
use crate::settings::{Condition, Constant, Function, split_list_items};
use crate::steps::StepLogic;
use crate::steps::flow::filter_rows::FilterRows;
use crate::steps::joins::join_rows::JoinRows;
use crate::value::Converter;

pub(super) fn check_step(checker: &mut ConstantChecker<'_, '_>, logic: &dyn StepLogic) {
    let step: &dyn std::any::Any = logic;
    let filter_condition = step.downcast_ref::<FilterRows>().map(|step| &step.condition);
    if let Some(condition) = filter_condition.or(step.downcast_ref::<JoinRows>().map(|step| &step.condition)) {
        check_condition(checker, condition, "compare/condition");
    }
}

fn check_condition(checker: &mut ConstantChecker<'_, '_>, condition: &Condition, path: &str) {
    for (index, part) in condition.parts.iter().enumerate() {
        check_condition(checker, part, &format!("{path}/conditions/condition[{index}]"));
    }
    let is_comparison = condition.parts.is_empty() && condition.function.has_right_side();
    let Some(constant) = condition.constant.as_ref().filter(|constant| is_comparison && !constant.is_null) else {
        return;
    };
    let text_path = format!("{path}/value/text");
    let literal = Literal::new(&text_path, &constant.text);
    let format_settings = checker.format_settings;
    let previous_report_count = checker.report_count;
    checker.check_formatted(literal, &constant.build_stored_field(), OnError::UseNull);
    if checker.report_count > previous_report_count {
        return;
    }
    check_kettle_differences(checker.cx, condition.function, constant, path);

    let Some(left_field) = checker.find_input_field(&condition.left) else { return };
    if condition.function == Function::InList && constant.kind == ValueType::String {
        for item in split_list_items(&constant.text) {
            checker.check_text_match(Literal { text: &item, is_list_item: true, ..literal }, left_field);
        }
    } else if left_field.kind == ValueType::Date
        && constant.kind == ValueType::String
        && !can_match_date(condition.function, &constant.text)
    {
        let message = format!(
            "\"{}\" never matches: the Date field \"{}\" is compared as text of the form yyyy/MM/dd HH:mm:ss.SSS",
            constant.text, left_field.name
        );
        checker.report(Severity::Warning, literal, message, None);
    } else if !condition.function.compares_text() {
        // The comparison converts the constant to the type of the field, but for an Integer field and a Number.
        let field = constant.build_field();
        let converter = Converter::new(&field, left_field, format_settings);
        let format =
            checker.build_format(&Field { kind: left_field.kind, ..converter.get_parse_format().field().clone() });
        match (constant.kind, left_field.kind) {
            (ValueType::String, _) => {
                let parse = |text: &str| converter.convert(text.to_owned().into());
                checker.check_literal(literal, &format, OnError::FailRow, &parse);
            }
            (ValueType::BigNumber, ValueType::Integer) => {
                let parse = |text: &str| converter.convert(constant.parse_text(text, format_settings)?);
                checker.check_literal(literal, &format, OnError::FailRow, &parse);
            }
            _ => {}
        }
    }
}

/// False if `function` searches the text of a Date for a `pattern` that no such text contains.
fn can_match_date(function: Function, pattern: &str) -> bool {
    const DATE_SHAPE: &str = "0000/00/00 00:00:00.000";
    let shape = pattern.replace(|character: char| character.is_ascii_digit(), "0");
    match function {
        _ if has_variable(pattern) => true,
        Function::StartsWith => DATE_SHAPE.starts_with(&shape),
        Function::EndsWith => DATE_SHAPE.ends_with(&shape),
        Function::Contains => DATE_SHAPE.contains(&shape),
        Function::Like => shape.split(['%', '?', '_']).all(|part| DATE_SHAPE.contains(part)),
        _ => true,
    }
}

fn check_kettle_differences(cx: &mut CheckContext<'_>, function: Function, constant: &Constant, path: &str) {
    let code = differs_from_kettle::RULE.code;
    if constant.kind == ValueType::Timestamp && !constant.text.is_empty() {
        let message = "Kettle reads a Timestamp constant as null, and Samovar keeps its value; use the type Date";
        cx.report_warning(code, &format!("{path}/value/type"), message);
    } else if function == Function::Like && constant.text.contains('.') {
        let message = "in Kettle's LIKE a dot matches any character, and in Samovar's only a dot; write ? for any";
        cx.report_warning(code, &format!("{path}/value/text"), message);
    }
}
