use super::prelude::*;
use crate::settings::{ParseLiteral, is_exact_conversion, normalize_literal};
use crate::value::{FormatSettings, TextFormat, Value, quote_text};
use crate::variables::{Origin, list_variable_names};

mod conditions;
mod numeric_settings;
mod typed_values;

pub(super) const RULE: Rule = Rule {
    code: "invalid-constant",
    explanation: "The text of a constant does not convert exactly to its type. The step fails, or it reads null, drops \
        a fraction or a time of day, or shifts the date. At most 100 are reported for each step.",
    check: Check::StepOrEntry(check_constants),
};

fn check_constants(cx: &mut CheckContext<'_>, summary: &StepSummary) {
    let Some((_, logic)) = &summary.declaration else { return };
    // Constants are compared as wall-clock times, so the result is the same in every time zone.
    let get_variable = |name: &str| match name {
        "user.timezone" => Some("UTC".to_owned()),
        _ => cx.variables.get(name).map(str::to_owned),
    };
    let format_settings = FormatSettings::new(&get_variable);
    let mut checker = ConstantChecker { cx, format_settings: &format_settings, report_count: 0 };
    typed_values::check_step(&mut checker, &**logic);
    conditions::check_step(&mut checker, &**logic);
    numeric_settings::check_step(&mut checker, summary);
}

/// What a step does with a constant that does not convert.
#[derive(Clone, Copy, PartialEq)]
enum OnError {
    Fail,
    /// It fails only for the rows that need the constant.
    FailRow,
    UseNull,
    /// It uses a default, or fails later.
    Unspecified,
}

/// The text of a constant, and where it is stored.
#[derive(Clone, Copy)]
struct Literal<'a> {
    path: &'a str,
    text: &'a str,
    takes_variables: bool,
    /// The text is one item of the setting, so no fix replaces the setting with it.
    is_list_item: bool,
}

impl<'a> Literal<'a> {
    fn new(path: &'a str, text: &'a str) -> Self {
        Self { path, text, takes_variables: false, is_list_item: false }
    }

    fn with_variables(path: &'a str, text: &'a str) -> Self {
        Self { takes_variables: true, ..Self::new(path, text) }
    }
}

struct ConstantChecker<'c, 'a> {
    cx: &'c mut CheckContext<'a>,
    format_settings: &'c FormatSettings,
    report_count: usize,
}

impl<'a> ConstantChecker<'_, 'a> {
    fn build_format(&self, field: &Field) -> TextFormat {
        TextFormat::new(field, self.format_settings)
    }

    fn find_input_field(&self, name: &str) -> Option<&'a Field> {
        self.cx.input.fields.find(name)
    }

    /// Checks a constant that is parsed with the mask and symbols of `field`.
    fn check_formatted(&mut self, literal: Literal<'_>, field: &Field, on_error: OnError) {
        let format = self.build_format(field);
        self.check_literal(literal, &format, on_error, &|text| format.parse(text).map(Value::into_owned));
    }

    /// `parse` converts the text as the run does, and `format` writes a value in the way that `parse` reads.
    fn check_literal(&mut self, literal: Literal<'_>, format: &TextFormat, on_error: OnError, parse: ParseLiteral<'_>) {
        let kind = format.field().kind;
        let is_typed = !matches!(kind, ValueType::None | ValueType::String | ValueType::Binary);
        if !is_typed || literal.text.trim().is_empty() || self.report_count >= MAX_SUGGESTIONS {
            return;
        }
        if literal.takes_variables && has_variable(literal.text) {
            return self.check_parameter_value(literal, format, parse);
        }
        let text =
            if literal.takes_variables { self.cx.variables.substitute(literal.text) } else { literal.text.into() };
        let (severity, message) = match parse(&text) {
            Ok(value) if is_exact_conversion(&text, &value, format) => return,
            Ok(value) => {
                let actual = self.describe_value(&value);
                (Severity::Warning, format!("the {kind} {} is read as {actual}", quote_text(&text)))
            }
            Err(error) => {
                let consequence = match on_error {
                    OnError::Fail | OnError::Unspecified => "",
                    OnError::FailRow => ", so each row that needs it fails",
                    OnError::UseNull => ", so it is read as null",
                };
                (get_severity(on_error == OnError::Fail), format!("{error}{consequence}"))
            }
        };
        self.report(severity, literal, message, normalize_literal(&text, format, parse));
    }

    /// Checks a constant whose variables are all parameters with a value. A caller may pass another value, so this is a
    /// warning. The value may be a secret, so the message leaves it out.
    fn check_parameter_value(&mut self, literal: Literal<'_>, format: &TextFormat, parse: ParseLiteral<'_>) {
        let variables = self.cx.variables;
        let has_parameter_value = |name: &String| {
            matches!(variables.get_origin(name), Some(Origin::Default | Origin::Supplied))
                && variables.get(name) != Some("")
        };
        let text = variables.substitute(literal.text);
        if !list_variable_names(literal.text).iter().all(has_parameter_value)
            || has_variable(&text)
            || parse(&text).is_ok_and(|value| is_exact_conversion(&text, &value, format))
        {
            return;
        }
        let kind = format.field().kind;
        let mask =
            if kind.is_temporal() { format!(" in the format {}", format.get_output_mask()) } else { String::new() };
        let message = format!("the value of {} does not convert exactly to {kind}{mask}", quote_text(literal.text));
        self.report(Severity::Warning, literal, message, None);
    }

    /// Checks a constant that is compared with the text of `field`'s values, such as `1.0` or `2026/03/10 00:00:00.000`.
    fn check_text_match(&mut self, literal: Literal<'_>, field: &Field) {
        let has_canonical_text = matches!(field.kind, ValueType::Integer | ValueType::Number | ValueType::Date);
        if !has_canonical_text || literal.text.is_empty() || self.report_count >= MAX_SUGGESTIONS {
            return;
        }
        // Java writes a large Number with an exponent, which the default mask reads too.
        let format = self.build_format(&Field::new("", field.kind).with_symbols(".", ",", ""));
        let parse = |text: &str| format.parse(text).map(Value::into_owned);
        let normalize_text = |text: &str| Some(format.to_compatible_string(&parse(text).ok()?)?.into_owned());
        if normalize_text(literal.text).as_deref() != Some(literal.text) {
            let corrected_text =
                normalize_literal(literal.text, &format, &parse).and_then(|text| normalize_text(&text));
            let example =
                corrected_text.as_ref().map_or_else(String::new, |text| format!("; write {}", quote_text(text)));
            let message = format!(
                "{} never matches: it is compared as text with the {} field \"{}\"{example}",
                quote_text(literal.text),
                field.kind,
                field.name
            );
            self.report(Severity::Warning, literal, message, corrected_text);
        }
    }

    fn describe_value(&self, value: &Value) -> String {
        let format = self.build_format(&Field::new("", value.kind()));
        let text =
            if value.kind().is_temporal() { format.to_text(value) } else { self.format_settings.to_java_string(value) };
        text.map_or_else(|| "null".to_owned(), Into::into)
    }

    fn report(&mut self, severity: Severity, literal: Literal<'_>, message: String, corrected_text: Option<String>) {
        self.report_count += 1;
        let index = self.cx.step_index;
        let diagnostic = self.cx.report(severity, RULE.code, literal.path, message);
        if let Some(corrected_text) = corrected_text.filter(|_| !literal.is_list_item) {
            diagnostic.suggest_fix(format!("use \"{corrected_text}\""), Edit::set(index, literal.path, corrected_text));
        }
    }
}
