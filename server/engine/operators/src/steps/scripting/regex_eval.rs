use std::borrow::Cow;

use samovar_compute::java_regex;
use samovar_compute::java_regex::JavaRegex;
use samovar_shared::steps::scripting::regex_eval::RegexEval;
use samovar_shared::steps::transform::text_fields::SubstringField;
use unicode_normalization::UnicodeNormalization;

use crate::common::columns::{compute_column, create_reject_handler};
use crate::prelude::*;

const ERROR_CODE: &str = "REGEX001";

impl Operator for RegexEval {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let regex = java_regex::compile_full_match(&build_pattern(self, cx))?;
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let output_indexes = self.insert_fields(&mut Fields::clone(&input), cx.variables());
        if output_indexes[0].is_none() && !self.capture_groups {
            fail!(InvalidSetting, "specify a result field, or enable Capture groups");
        }
        let fields = cx.build_output_fields(self, &input);
        let evaluation = Evaluation {
            step: self.clone(),
            regex,
            input_index: find_column_index(&input, &self.field)?,
            input_formats: cx.build_text_formats(&input),
            output_formats: cx.build_text_formats(&fields),
            output_indexes,
            fields,
        };
        cx.map(move |batch, rejects| evaluation.apply(batch, rejects)).await
    }
}

fn build_pattern(step: &RegexEval, cx: &StepContext) -> String {
    let flags = [
        (step.ignore_case, "(?i)"),
        (step.allow_comments, "(?x)"),
        (step.dot_matches_all, "(?s)"),
        (step.multiline, "(?m)"),
        (step.unicode_case, "(?u)"),
        (step.unix_lines, "(?d)"),
    ];
    let body = if step.use_variables { cx.substitute(&step.pattern) } else { step.pattern.to_string() };
    let body = if step.canonical_equivalence { body.nfc().collect() } else { body };
    flags.into_iter().filter_map(|(is_enabled, flag)| is_enabled.then_some(flag)).chain([body.as_str()]).collect()
}

struct Evaluation {
    step: RegexEval,
    regex: JavaRegex,
    input_index: usize,
    input_formats: Vec<TextFormat>,
    output_formats: Vec<TextFormat>,
    /// The column index of the result field, then of each capture group's field.
    output_indexes: Vec<Option<usize>>,
    fields: Arc<Fields>,
}

impl Evaluation {
    fn apply(&self, batch: &Batch, rejects: &mut Rejects) -> StepResult<Batch> {
        let values: Vec<_> = batch.column(self.input_index).iter().collect();
        let texts: Vec<_> = values.iter().map(|value| self.get_text(value)).collect();
        // For each row, the byte ranges of the match and of each group.
        let width = self.output_indexes.len();
        let mut ranges = vec![None; texts.len() * width];
        let mut group_ranges = Vec::new();
        for (row, text) in texts.iter().enumerate() {
            match text.as_deref().map(|text| self.match_text(text, &mut group_ranges)) {
                Some(Ok(true)) => ranges[row * width..][..width].clone_from_slice(&group_ranges),
                Some(Err(cause)) => create_reject_handler(rejects, ERROR_CODE, &self.step.field)(row, cause),
                _ => {}
            }
        }
        let mut columns = batch.columns().to_vec();
        for (group_index, column_index) in self
            .output_indexes
            .iter()
            .enumerate()
            .filter_map(|(group_index, column_index)| Some((group_index, (*column_index)?)))
        {
            let on_error = &mut create_reject_handler(rejects, ERROR_CODE, &self.fields[column_index].name);
            let column = compute_column(self.fields[column_index].kind, batch.len(), on_error, |row| {
                let range = ranges[row * width + group_index].clone();
                match (
                    group_index.checked_sub(1).map(|setting_index| &self.step.groups[setting_index]),
                    texts[row].as_deref().zip(range),
                ) {
                    (None, matched) => Ok(matched.is_some().into()),
                    (Some(group_field), Some((text, range))) => {
                        self.parse_group(column_index, group_field, Some(&text[range]))
                    }
                    (Some(group_field), None) => {
                        self.get_unmatched_value(batch, row, column_index, texts[row].is_some().then_some(group_field))
                    }
                }
            })?;
            if column_index < columns.len() { columns[column_index] = column } else { columns.push(column) }
        }
        Ok(Batch::new(self.fields.clone(), columns, batch.len()))
    }

    fn get_text<'a>(&self, value: &'a Value) -> Option<Cow<'a, str>> {
        let format = &self.input_formats[self.input_index];
        let text = format.to_text(value).filter(|_| !format.format_settings().is_null(value))?;
        Some(if self.step.canonical_equivalence { text.nfc().collect() } else { text })
    }

    fn match_text(
        &self,
        text: &str,
        group_ranges: &mut Vec<Option<std::ops::Range<usize>>>,
    ) -> Result<bool, ValueError> {
        let group_count = self.regex.group_count();
        let configured_count = self.step.groups.len();
        if !self.step.capture_groups {
            group_ranges.resize(1, Some(0..0));
            self.regex.is_match(text)
        } else if group_count == configured_count {
            self.regex.capture_groups(text, group_ranges)
        } else {
            Err(ValueError::new(format!(
                "the regular expression has {group_count} groups, but Groups lists {configured_count}"
            )))
        }
    }

    fn parse_group<'a>(
        &self,
        column_index: usize,
        group_field: &'a SubstringField,
        text: Option<&'a str>,
    ) -> Result<Value<'a>, ValueError> {
        self.output_formats[column_index].parse_cell(text, &group_field.null_if, &group_field.if_null, group_field.trim)
    }

    /// A replaced field keeps its value. The group's default applies only if the input text was not null.
    fn get_unmatched_value(
        &self,
        batch: &Batch,
        row: usize,
        column_index: usize,
        group_field: Option<&SubstringField>,
    ) -> Result<Value<'static>, ValueError> {
        let old_value = batch.columns().get(column_index).map_or(Value::Null, |column| column.get(row));
        let is_same_type = old_value.is_null() || old_value.kind() == self.fields[column_index].kind;
        let format = if is_same_type { &self.output_formats[column_index] } else { &self.input_formats[column_index] };
        match group_field {
            Some(group_field) => self
                .parse_group(column_index, group_field, format.to_text(&old_value).as_deref())
                .map(Value::into_owned),
            None => Ok(if is_same_type { old_value.into_owned() } else { Value::Null }),
        }
    }
}
