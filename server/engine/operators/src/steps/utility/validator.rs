use std::cmp::Ordering;

use hashbrown::{HashMap, HashSet};
use samovar_compute::java_regex;
use samovar_shared::names::fold_name;
use samovar_shared::steps::utility::validator::{Validation, Validator};
use samovar_shared::value::{Comparator, SortOptions, count_utf16_units, quote_text, write_sort_key};

use crate::prelude::*;

impl Operator for Validator {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let mut sources: HashMap<String, Vec<Batch>> = HashMap::new();
        for validation in self.validations.iter().filter(|validation| validation.allowed_from_step) {
            let source = cx.find_input(&validation.source_step)?;
            let batches = sources.entry(fold_name(&validation.source_step)).or_default();
            while let Some(batch) = cx.next_from(source).await? {
                batches.push(batch.compact());
            }
        }
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let bind = |validation: &Validation| {
            let source = sources.get(&fold_name(&validation.source_step)).map_or(&[][..], Vec::as_slice);
            BoundValidation::new(validation, &input, source, cx)
                .with_context(|| format!("the rules for {:?}", validation.field))
        };
        let validations: Vec<_> = self.validations.iter().map(bind).collect::<StepResult<_>>()?;
        drop(sources);
        let step = self.clone();
        cx.map(move |batch, rejects| {
            let mut errors = Vec::new();
            for row in 0..batch.len() {
                for validation in &validations {
                    if let Err(cause) = validation.apply(&batch.column(validation.column_index).get(row), &mut errors) {
                        rejects.add(row, RowError::fatal(cause.in_field(&validation.field)));
                    }
                }
                errors.truncate(if step.report_all { errors.len() } else { 1 });
                if step.join_errors && errors.len() > 1 {
                    errors = vec![join_errors(&errors, &step.separator)];
                }
                errors.drain(..).for_each(|error| rejects.add_duplicate(row, error));
            }
            Ok(batch.clone())
        })
        .await
    }
}

fn join_errors(errors: &[RowError], separator: &str) -> RowError {
    let join = |part: fn(&RowError) -> Option<&str>| errors.iter().filter_map(part).collect::<Vec<_>>().join(separator);
    RowError {
        fields: Some(join(|error| error.fields.as_deref())),
        custom_code: Some(join(|error| error.custom_code.as_deref().or(Some(error.code)))),
        count: errors.len() as i64,
        ..RowError::new("", join(|error| Some(&error.failure.message)))
    }
}

type Predicate = Box<dyn Fn(&Value, &str) -> Result<bool, ValueError> + Send + Sync>;

struct Rule {
    code: &'static str,
    /// The error description that follows the value, such as "is not null".
    violation: String,
    /// Takes the value and its text.
    is_valid: Predicate,
}

/// One validation, as rules in the order in which Kettle evaluates them.
struct BoundValidation {
    column_index: usize,
    field: String,
    format: TextFormat,
    null_rules: Vec<Rule>,
    non_null_rules: Vec<Rule>,
    custom_code: Option<String>,
    custom_description: Option<String>,
}

fn build_rule(
    code: &'static str,
    violation: String,
    is_valid: impl Fn(&Value, &str) -> Result<bool, ValueError> + Send + Sync + 'static,
) -> Rule {
    Rule { code, violation, is_valid: Box::new(is_valid) }
}

fn resolve_non_empty(text: &str, cx: &StepContext) -> Option<String> {
    Some(cx.substitute(text)).filter(|text| !text.is_empty())
}

impl BoundValidation {
    fn new(validation: &Validation, input: &Fields, source: &[Batch], cx: &StepContext) -> StepResult<Self> {
        let column_index = find_column_index(input, &validation.field)?;
        let field = &input[column_index];
        let build_failing_rule = |is_enabled: bool, code, violation: &str| {
            is_enabled.then(|| build_rule(code, violation.into(), |_, _| Ok(false)))
        };
        let has_type_mismatch = validation.check_type && validation.kind.or(field.kind) != field.kind;
        let build_type_rule = || {
            build_failing_rule(
                has_type_mismatch,
                "KVD004",
                &format!("is of type {}, not {}", field.kind, validation.kind),
            )
        };
        let null_rules = [build_failing_rule(!validation.null_allowed, "KVD001", "is not allowed"), build_type_rule()];
        let mut non_null_rules: Vec<_> =
            [build_failing_rule(validation.only_null, "KVD015", "is not null"), build_type_rule()]
                .into_iter()
                .flatten()
                .collect();
        non_null_rules.extend(build_length_rules(validation, cx)?);
        non_null_rules.extend(build_value_rules(validation, field, source, cx)?);
        non_null_rules.extend(build_text_rules(validation, field, cx)?);
        Ok(Self {
            column_index,
            field: validation.field.to_string(),
            format: TextFormat::new(field, cx.format_settings()),
            null_rules: null_rules.into_iter().flatten().collect(),
            non_null_rules,
            custom_code: resolve_non_empty(&validation.error_code, cx),
            custom_description: resolve_non_empty(&validation.error_description, cx),
        })
    }

    fn apply(&self, value: &Value, errors: &mut Vec<RowError>) -> Result<(), ValueError> {
        let is_null = self.format.format_settings().is_null(value);
        let rules = if is_null { &self.null_rules } else { &self.non_null_rules };
        let text = if rules.is_empty() { None } else { self.format.to_text(value) }.unwrap_or_default();
        for rule in rules {
            if !(rule.is_valid)(value, &text)? {
                let display_text = if is_null { "null".into() } else { quote_text(&text) };
                let description = self
                    .custom_description
                    .clone()
                    .unwrap_or_else(|| format!("field {:?}: {display_text} {}", self.field, rule.violation));
                errors.push(RowError {
                    custom_code: self.custom_code.clone(),
                    ..RowError::new(
                        rule.code,
                        Failure::new(ErrorCode::InvalidValue, description).with_field(&self.field),
                    )
                    .with_fields(&self.field)
                });
            }
        }
        Ok(())
    }
}

fn build_length_rules(validation: &Validation, cx: &StepContext) -> StepResult<Vec<Rule>> {
    let mut rules = Vec::new();
    for (label, setting, code, comparative, failing_order) in [
        ("Minimum length", &validation.min_length, "KVD003", "fewer", Ordering::Less),
        ("Maximum length", &validation.max_length, "KVD002", "more", Ordering::Greater),
    ] {
        let limit =
            resolve_non_empty(setting, cx).map(|text| cx.parse_integer_setting::<i32>(label, &text)).transpose()?;
        if let Some(limit) = limit.and_then(|limit| usize::try_from(limit).ok()) {
            let violation = format!("has {comparative} than {limit} characters");
            rules.push(build_rule(code, violation, move |_, text| {
                Ok(count_utf16_units(text).cmp(&limit) != failing_order)
            }));
        }
    }
    Ok(rules)
}

fn build_value_rules(
    validation: &Validation,
    field: &Field,
    source: &[Batch],
    cx: &StepContext,
) -> StepResult<Vec<Rule>> {
    let constant_field = Field::new("", validation.kind.or(ValueType::String)).with_mask(&validation.mask);
    let constant_field = constant_field.with_symbols(&validation.decimal, &validation.group, "");
    let format = TextFormat::new(&constant_field, cx.format_settings());
    let mut rules = Vec::new();
    for (setting, code, comparative, failing_order) in [
        (&validation.minimum, "KVD005", "below", Ordering::Less),
        (&validation.maximum, "KVD006", "above", Ordering::Greater),
    ] {
        if let Some(text) = resolve_non_empty(setting, cx) {
            let limit = format.parse(&text)?.into_owned();
            let comparator = Comparator::new(field, &constant_field, cx.format_settings());
            rules.push(build_rule(code, format!("is {comparative} {text}"), move |value, _| {
                Ok(comparator.compare(value, &limit)? != failing_order)
            }));
        }
    }
    if let Some(first) = source.first().filter(|_| validation.allowed_from_step) {
        let column_index = find_column_index(first.fields(), &validation.source_field)?;
        let values = source.iter().flat_map(|batch| batch.column(column_index).iter()).map(Ok);
        rules.push(build_list_rule(field, &first.fields()[column_index], values, cx.format_settings())?);
    } else if validation.allowed_from_step || !validation.allowed_values.is_empty() {
        let texts = validation
            .allowed_values
            .iter()
            .filter_map(|text| resolve_non_empty(text, cx))
            .filter(|_| !validation.allowed_from_step);
        rules.push(build_list_rule(
            field,
            &constant_field,
            texts.map(|text| format.parse(&text).map(Value::into_owned)),
            cx.format_settings(),
        )?);
    }
    Ok(rules)
}

fn build_list_rule<'a>(
    field: &Field,
    list_field: &Field,
    values: impl Iterator<Item = Result<Value<'a>, ValueError>>,
    format_settings: &FormatSettings,
) -> StepResult<Rule> {
    let common_field =
        if (field.kind, list_field.kind) == (ValueType::Integer, ValueType::Number) { list_field } else { field };
    let sort_options = SortOptions::from_field(common_field, format_settings);
    let build_key = move |converter: &Converter, value: Value| {
        let mut key = Vec::new();
        converter.convert(value).map(|value| write_sort_key(&value, sort_options, &mut key)).map(|()| key)
    };
    let [field_converter, list_converter] =
        [field, list_field].map(|source_field| Converter::new(source_field, common_field, format_settings));
    let allowed: HashSet<_> = values.map(|value| build_key(&list_converter, value?)).collect::<Result<_, _>>()?;
    Ok(build_rule("KVD007", "is not an allowed value".into(), move |value, _| {
        Ok(allowed.contains(&build_key(&field_converter, value.as_borrowed())?))
    }))
}

fn build_text_rules(validation: &Validation, field: &Field, cx: &StepContext) -> StepResult<Vec<Rule>> {
    let mut rules = Vec::new();
    if validation.only_digits && !field.kind.is_numeric() {
        rules.push(build_rule("KVD008", "is not all digits".into(), |_, text| {
            Ok(text.bytes().all(|byte| byte.is_ascii_digit()))
        }));
    }
    for (setting, code, violation, is_prefix, should_match) in [
        (&validation.starts_with, "KVD009", "does not start with", true, true),
        (&validation.ends_with, "KVD010", "does not end with", false, true),
        (&validation.never_starts_with, "KVD011", "starts with", true, false),
        (&validation.never_ends_with, "KVD012", "ends with", false, false),
    ] {
        if let Some(affix) = resolve_non_empty(setting, cx) {
            let violation = format!("{violation} {affix:?}");
            rules.push(build_rule(code, violation, move |_, text| {
                Ok(should_match == if is_prefix { text.starts_with(&affix) } else { text.ends_with(&affix) })
            }));
        }
    }
    for (setting, code, violation, should_match) in [
        (&validation.matches, "KVD013", "does not match", true),
        (&validation.never_matches, "KVD014", "matches", false),
    ] {
        if let Some(pattern) = resolve_non_empty(setting, cx) {
            let regex = java_regex::compile_full_match(&pattern)?;
            rules.push(build_rule(code, format!("{violation} {pattern}"), move |_, text| {
                Ok(regex.is_match(text)? == should_match)
            }));
        }
    }
    Ok(rules)
}
