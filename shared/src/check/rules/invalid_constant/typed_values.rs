//! The constants that a step or a job entry converts to the type of a field.

use std::any::Any;

use super::{ConstantChecker, Literal, OnError};
use crate::check::rules::prelude::*;
use crate::entries::conditions::files_metrics::FilesMetrics;
use crate::entries::conditions::simple_eval::{Comparison, OperandType, SimpleEval, Source};
use crate::settings::Templated;
use crate::steps::StepLogic;
use crate::steps::constant_parsing::{build_java_date_field, parse_java_double};
use crate::steps::flow::switch_case::SwitchCase;
use crate::steps::input::data_grid::DataGrid;
use crate::steps::input::get_variable::GetVariable;
use crate::steps::input::row_generator::RowGenerator;
use crate::steps::input::text_file_input::TextFileInput;
use crate::steps::lookup::database_lookup::DatabaseLookup;
use crate::steps::lookup::stream_lookup::StreamLookup;
use crate::steps::scripting::regex_eval::RegexEval;
use crate::steps::transform::calculator::Calculator;
use crate::steps::transform::calculator_function::CalculatorFunction;
use crate::steps::transform::constant::Constant;
use crate::steps::transform::field_splitter::FieldSplitter;
use crate::steps::transform::set_value::SetValueConstant;
use crate::steps::transform::text_fields::SubstringField;
use crate::steps::transform::value_mapper::ValueMapper;
use crate::steps::utility::if_null::IfNull;
use crate::steps::utility::null_if::NullIf;
use crate::steps::utility::validator::Validator;
use crate::value::{Converter, Trim, Value};

type Checker<'c, 'a> = ConstantChecker<'c, 'a>;

pub(super) fn check_step(checker: &mut Checker<'_, '_>, logic: &dyn StepLogic) {
    fn dispatch_check<S: Any>(checker: &mut Checker<'_, '_>, step: &dyn Any, check: fn(&mut Checker<'_, '_>, &S)) {
        if let Some(step) = step.downcast_ref() {
            check(checker, step);
        }
    }
    dispatch_check(checker, logic, check_add_constants);
    dispatch_check(checker, logic, check_calculator);
    dispatch_check(checker, logic, check_data_grid);
    dispatch_check(checker, logic, check_database_lookup);
    dispatch_check(checker, logic, check_files_metrics);
    dispatch_check(checker, logic, check_generate_rows);
    dispatch_check(checker, logic, check_get_variables);
    dispatch_check(checker, logic, check_if_null);
    dispatch_check(checker, logic, check_null_if);
    dispatch_check(checker, logic, check_regex_evaluation);
    dispatch_check(checker, logic, check_set_constant);
    dispatch_check(checker, logic, check_simple_evaluation);
    dispatch_check(checker, logic, check_split_fields);
    dispatch_check(checker, logic, check_stream_lookup);
    dispatch_check(checker, logic, check_switch_case);
    dispatch_check(checker, logic, check_text_file_input);
    dispatch_check(checker, logic, check_validator);
    dispatch_check(checker, logic, check_value_mapper);
}

/// The path of `tag` in a row of the usual grid.
fn build_field_path(index: usize, tag: &str) -> String {
    format!("fields/field[{index}]/{tag}")
}

/// Checks a constant that is converted as a value of the String field `source` would be.
fn check_converted(
    checker: &mut Checker<'_, '_>,
    literal: Literal<'_>,
    source: &Field,
    target: &Field,
    on_error: OnError,
) {
    let converter = Converter::new(source, target, checker.format_settings);
    let format = checker.build_format(&Field { kind: target.kind, ..converter.get_parse_format().field().clone() });
    checker.check_literal(literal, &format, on_error, &|text| converter.convert(text.to_owned().into()));
}

/// Checks a constant that overwrites values of `field`. If `mask` is empty, the field's mask is used.
fn check_replacement(checker: &mut Checker<'_, '_>, literal: Literal<'_>, field: &Field, mask: &str) {
    let mask = checker.cx.variables.substitute(mask);
    if !has_variable(&mask) {
        let field = if mask.is_empty() { field.clone() } else { field.clone().with_mask(mask) };
        checker.check_formatted(literal, &field, OnError::FailRow);
    }
}

fn check_add_constants(checker: &mut Checker<'_, '_>, step: &Constant) {
    let format_settings = checker.format_settings;
    for (index, row) in step.fields.iter().enumerate().filter(|(_, row)| !row.name.is_empty() && !row.set_empty_string)
    {
        let field = if row.format.kind == ValueType::Date {
            build_java_date_field(&row.format.mask)
        } else {
            row.build_field()
        };
        let format = checker.build_format(&field);
        let path = build_field_path(index, "nullif");
        let parse = |text: &str| row.parse_value(text, format_settings);
        checker.check_literal(Literal::new(&path, &row.value), &format, OnError::Fail, &parse);
    }
}

fn check_generate_rows(checker: &mut Checker<'_, '_>, step: &RowGenerator) {
    for (index, row) in step.fields.iter().enumerate().filter(|(_, row)| !row.name.is_empty() && !row.set_empty_string)
    {
        let path = build_field_path(index, "nullif");
        checker.check_formatted(Literal::new(&path, &row.value), &row.format.build_field(&row.name), OnError::Fail);
    }
}

fn check_data_grid(checker: &mut Checker<'_, '_>, step: &DataGrid) {
    for (column_index, column) in step.fields.iter().enumerate() {
        if column.always_empty || column.format.kind == ValueType::String {
            continue;
        }
        let format = checker.build_format(&column.format.build_field(&column.name));
        let parse = |text: &str| format.parse(text).map(Value::into_owned);
        for (row_index, row) in step.lines.iter().enumerate() {
            let cell = row.items.get(column_index).map(String::as_str);
            if let Some(text) = format.normalize_cell_text(cell, &column.null_if, "") {
                let path = format!("data/line[{row_index}]/item[{column_index}]");
                checker.check_literal(Literal::new(&path, text), &format, OnError::Fail, &parse);
            }
        }
    }
}

fn check_get_variables(checker: &mut Checker<'_, '_>, step: &GetVariable) {
    for (index, row) in step.fields.iter().enumerate() {
        let path = build_field_path(index, "variable");
        checker.check_formatted(Literal::with_variables(&path, &row.variable), &row.field.build_field(), OnError::Fail);
    }
}

fn check_calculator(checker: &mut Checker<'_, '_>, step: &Calculator) {
    for (index, row) in step.calculations.iter().enumerate() {
        if row.function == CalculatorFunction::Constant {
            let target = row.build_field();
            let source = Field { kind: ValueType::String, ..target.clone() };
            let path = format!("calculation[{index}]/field_a");
            check_converted(checker, Literal::new(&path, &row.constant), &source, &target, OnError::Fail);
        }
    }
}

fn check_switch_case(checker: &mut Checker<'_, '_>, step: &SwitchCase) {
    let field = Field::new("", step.kind).with_mask(&step.mask).with_symbols(&step.decimal, &step.group, "");
    for (index, case) in step.cases.iter().enumerate() {
        let path = format!("cases/case[{index}]/value");
        checker.check_formatted(Literal::new(&path, &case.value), &field, OnError::Fail);
    }
}

fn check_null_if(checker: &mut Checker<'_, '_>, step: &NullIf) {
    for (index, row) in step.fields.iter().enumerate() {
        if let Some(target) = checker.find_input_field(&row.name) {
            let source = Field::new("", ValueType::String).with_mask(&target.mask);
            let path = build_field_path(index, "value");
            check_converted(checker, Literal::new(&path, &row.value), &source, target, OnError::Fail);
        }
    }
}

fn check_if_null(checker: &mut Checker<'_, '_>, step: &IfNull) {
    if step.by_field {
        for (index, row) in step.fields.iter().enumerate().filter(|(_, row)| !row.set_empty_string) {
            if let Some(field) = checker.find_input_field(&row.name) {
                let path = build_field_path(index, "value");
                check_replacement(
                    checker,
                    Literal::with_variables(&path, &row.default.value),
                    field,
                    &row.default.mask,
                );
            }
        }
        return;
    }
    // Check one field of each type, so that a constant is reported once.
    let input = checker.cx.input;
    for field in ValueType::ALL.iter().filter_map(|kind| input.fields.iter().find(|field| field.kind == *kind)) {
        if !step.by_type {
            let is_temporal = field.kind.is_temporal();
            if is_temporal || !step.set_empty_string {
                let mask = if is_temporal { step.mask.as_str() } else { "" };
                check_replacement(checker, Literal::with_variables("replaceAllByValue", &step.value), field, mask);
            }
        } else if let Some((index, row)) = step.types.iter().enumerate().rfind(|(_, row)| row.kind == field.kind)
            && !row.set_empty_string
        {
            let path = format!("valuetypes/valuetype[{index}]/value");
            check_replacement(checker, Literal::with_variables(&path, &row.default.value), field, &row.default.mask);
        }
    }
}

fn check_set_constant(checker: &mut Checker<'_, '_>, step: &SetValueConstant) {
    for (index, row) in step.fields.iter().enumerate().filter(|(_, row)| !row.set_empty_string) {
        if let Some(field) = checker.find_input_field(&row.name) {
            let path = build_field_path(index, "value");
            let literal = Literal { takes_variables: step.use_variables, ..Literal::new(&path, &row.value) };
            check_replacement(checker, literal, field, &row.mask);
        }
    }
}

fn check_value_mapper(checker: &mut Checker<'_, '_>, step: &ValueMapper) {
    let Some(field) = checker.find_input_field(&step.field) else { return };
    let source = Field::new("", ValueType::String);
    let is_in_place = step.new_field.is_empty();
    for (index, row) in step.values.iter().enumerate() {
        checker.check_text_match(Literal::new(&build_field_path(index, "source_value"), &row.source), field);
        if is_in_place {
            let path = build_field_path(index, "target_value");
            check_converted(checker, Literal::new(&path, &row.target), &source, field, OnError::FailRow);
        }
    }
    if is_in_place {
        check_converted(checker, Literal::new("non_match_default", &step.default), &source, field, OnError::FailRow);
    }
}

fn check_validator(checker: &mut Checker<'_, '_>, step: &Validator) {
    for (index, row) in step.validations.iter().enumerate() {
        let source = Field::new("", row.kind.or(ValueType::String)).with_mask(&row.mask);
        let source = source.with_symbols(&row.decimal, &row.group, "");
        let bounds = [("min_value".to_owned(), &row.minimum), ("max_value".to_owned(), &row.maximum)];
        let allowed_values = row.allowed_values.iter().enumerate().filter(|_| !row.allowed_from_step);
        let allowed_values = allowed_values.map(|(index, text)| (format!("allowed_value/value[{index}]"), text));
        for (tag, text) in bounds.into_iter().chain(allowed_values) {
            let path = format!("validator_field[{index}]/{tag}");
            let literal = Literal::with_variables(&path, text);
            match checker.find_input_field(&row.field).filter(|_| source.kind == ValueType::String) {
                Some(target) => check_converted(checker, literal, &source, target, OnError::FailRow),
                None => checker.check_formatted(literal, &source, OnError::Fail),
            }
        }
    }
}

fn check_stream_lookup(checker: &mut Checker<'_, '_>, step: &StreamLookup) {
    let format_settings = checker.format_settings;
    for (index, row) in step.values.iter().enumerate() {
        let path = format!("lookup/value[{index}]/default");
        let literal = Literal::new(&path, &row.default);
        let target = checker.cx.find_source_fields(&step.source).and_then(|source| source.fields.find(&row.field));
        if let Some(target) = target.filter(|_| row.kind == ValueType::String) {
            check_converted(checker, literal, &Field::new("", ValueType::String), target, OnError::FailRow);
        } else {
            let field = if row.kind == ValueType::Date { build_java_date_field("") } else { Field::new("", row.kind) };
            let format = checker.build_format(&field);
            checker.check_literal(literal, &format, OnError::Fail, &|text| row.parse_default(text, format_settings));
        }
    }
}

fn check_database_lookup(checker: &mut Checker<'_, '_>, step: &DatabaseLookup) {
    for (index, row) in step.returned.iter().enumerate() {
        // The column's type overrides the declared one, and only the database knows it.
        let path = format!("lookup/value[{index}]/default");
        let source = Field::new("", ValueType::String);
        let target = Field::new("", row.kind);
        check_converted(checker, Literal::new(&path, &row.default), &source, &target, OnError::Unspecified);
    }
}

/// Checks the text that a reader converts in place of an empty value.
fn check_cell_default(checker: &mut Checker<'_, '_>, index: usize, text: &str, null_if: &str, field: &Field) {
    let format = checker.build_format(field);
    if format.normalize_cell_text(None, null_if, text).is_some() {
        let path = build_field_path(index, "ifnull");
        let parse = |text: &str| format.parse_cell(None, null_if, text, Trim::None).map(Value::into_owned);
        checker.check_literal(Literal::new(&path, text), &format, OnError::FailRow, &parse);
    }
}

fn check_pieces<'p>(checker: &mut Checker<'_, '_>, pieces: impl Iterator<Item = &'p SubstringField>) {
    for (index, piece) in pieces.enumerate().filter(|(_, piece)| !piece.if_null.is_empty()) {
        check_cell_default(checker, index, &piece.if_null, &piece.null_if, &piece.build_field());
    }
}

fn check_split_fields(checker: &mut Checker<'_, '_>, step: &FieldSplitter) {
    check_pieces(checker, step.parts.iter().map(|part| &part.piece));
}

fn check_regex_evaluation(checker: &mut Checker<'_, '_>, step: &RegexEval) {
    check_pieces(checker, step.get_capture_fields().iter());
}

fn check_text_file_input(checker: &mut Checker<'_, '_>, step: &TextFileInput) {
    for (index, column) in step.fields.iter().enumerate().filter(|(_, column)| !column.default.is_empty()) {
        let date_locale = step.date_locale.clone();
        let field = Field { lenient_date: step.lenient_dates, date_locale, ..column.spec.build_field() };
        check_cell_default(checker, index, &column.default, &column.null_if, &field);
    }
}

fn check_simple_evaluation(checker: &mut Checker<'_, '_>, entry: &SimpleEval) {
    let mask = entry.mask.resolve(checker.cx.variables);
    let field = match entry.kind {
        _ if entry.source == Source::Variable && entry.tests_presence => return,
        OperandType::Number => Field::new("", ValueType::Number),
        OperandType::Date if !has_variable(&mask) => build_java_date_field(&mask),
        _ => return,
    };
    check_operands(checker, entry.comparison, [&entry.value, &entry.minimum, &entry.maximum], &field);
}

fn check_files_metrics(checker: &mut Checker<'_, '_>, entry: &FilesMetrics) {
    let field = Field::new("", ValueType::Number);
    check_operands(checker, entry.comparison, [&entry.value, &entry.minimum, &entry.maximum], &field);
}

/// Checks the operands that a job entry's `comparison` uses. A failure hop may handle their error.
fn check_operands(checker: &mut Checker<'_, '_>, comparison: Comparison, operands: [&Templated; 3], field: &Field) {
    let [value, minimum, maximum] = operands;
    let literals = match comparison {
        Comparison::IsBetween => {
            vec![Literal::with_variables("minvalue", minimum), Literal::with_variables("maxvalue", maximum)]
        }
        Comparison::IsInList | Comparison::IsNotInList if has_variable(value) => Vec::new(),
        Comparison::IsInList | Comparison::IsNotInList => value
            .split(',')
            .map(|item| Literal { is_list_item: true, ..Literal::new("comparevalue", item.trim()) })
            .collect(),
        _ => vec![Literal::with_variables("comparevalue", value)],
    };
    let format = checker.build_format(field);
    let parse = |text: &str| match field.kind {
        ValueType::Number => parse_java_double(text).map(Value::Number),
        _ => format.parse(text).map(Value::into_owned),
    };
    for literal in literals {
        checker.check_literal(literal, &format, OnError::Unspecified, &parse);
    }
}
