//! Compares a case's actual results with the expected ones.

use serde::Deserialize;
use serde_json::Value as Json;

use crate::service::recording::{RecordedStep, Recording};

const NUMBER_TOLERANCE: f64 = 1e-12;

/// A recording, with the files and tables that the run wrote. In an expected result, an absent part is not compared.
#[derive(Deserialize)]
pub struct CaseResult {
    #[serde(flatten)]
    recording: Recording,
    files: Option<Json>,
    tables: Option<Json>,
}

#[derive(Default)]
pub struct Differences {
    pub results: Vec<String>,
    pub counters: Vec<String>,
}

impl Differences {
    pub fn from_message(difference: String) -> Self {
        Self { results: vec![difference], counters: Vec::new() }
    }
}

pub fn find_differences(expected: &CaseResult, actual: &CaseResult, log: &str) -> Differences {
    let expected_recording = &expected.recording;
    let actual_recording = &actual.recording;
    if expected_recording.status != actual_recording.status {
        return Differences::from_message(format!(
            "status {:?}, expected {:?} {log}",
            actual_recording.status, expected_recording.status
        ));
    }
    let mut differences = Differences::default();
    if !expected_recording.failed_steps.is_empty()
        && !expected_recording.failed_steps.iter().any(|step| actual_recording.failed_steps.contains(step))
    {
        differences.results.push(format!(
            "failed at {:?}, expected {:?} {log}",
            actual_recording.failed_steps, expected_recording.failed_steps
        ));
    }
    for (name, expected_step) in &expected_recording.steps {
        let Some(actual_step) = actual_recording.steps.get(name) else {
            differences.results.push(format!("{name}: did not run"));
            continue;
        };
        if !actual_step.rows_omitted {
            let step_differences = find_step_differences(expected_step, actual_step).into_iter();
            differences.results.extend(step_differences.map(|difference| format!("{name}: {difference}")));
        }
        if let Some((expected_counters, actual_counters)) = expected_step
            .counters
            .zip(actual_step.counters)
            .filter(|(expected_counters, actual_counters)| expected_counters != actual_counters)
        {
            differences.counters.push(format!("{name}: {actual_counters:?}, expected {expected_counters:?}"));
        }
    }
    if expected_recording.entries.is_some() && expected_recording.entries != actual_recording.entries {
        differences
            .results
            .push(format!("entries {:?}, expected {:?} {log}", actual_recording.entries, expected_recording.entries));
    }
    let empty_object = Json::Object(Default::default());
    let parts = [("files", &expected.files, &actual.files), ("tables", &expected.tables, &actual.tables)];
    for (part, expected_part, actual_part) in parts {
        let actual_part = actual_part.as_ref().unwrap_or(&empty_object);
        if let Some(expected_part) = expected_part {
            find_content_differences(part, expected_part, actual_part, &mut differences.results);
        }
    }
    differences
}

/// Adds the first difference within each file, sheet or table below `location`.
fn find_content_differences(location: &str, expected: &Json, actual: &Json, differences: &mut Vec<String>) {
    fn find_first_difference<T: PartialEq + Clone + Into<Json>>(expected: &[T], actual: &[T]) -> String {
        let index = expected.iter().zip(actual).take_while(|(expected, actual)| expected == actual).count();
        let format_item =
            |items: &[T]| items.get(index).map_or("nothing".to_owned(), |item| item.clone().into().to_string());
        format!("{}: {}, expected {}", index + 1, format_item(actual), format_item(expected))
    }
    match (expected, actual) {
        _ if expected == actual => {}
        (Json::Object(expected), Json::Object(actual)) => {
            for (name, expected_member) in expected {
                match actual.get(name) {
                    Some(member) => {
                        find_content_differences(&format!("{location}: {name}"), expected_member, member, differences);
                    }
                    None => differences.push(format!("{location}: {name} was not written")),
                }
            }
            let unexpected_names = actual.keys().filter(|name| !expected.contains_key(*name));
            differences.extend(unexpected_names.map(|name| format!("{location}: {name} is not expected")));
        }
        (Json::Array(expected), Json::Array(actual)) => {
            differences.push(format!("{location}: row {}", find_first_difference(expected, actual)));
        }
        (Json::String(expected), Json::String(actual)) => {
            let [expected, actual] = [expected, actual].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
            differences.push(format!("{location}: line {}", find_first_difference(&expected, &actual)));
        }
        _ => differences.push(format!("{location}: {actual}, expected {expected}")),
    }
}

fn find_step_differences(expected: &RecordedStep, actual: &RecordedStep) -> Vec<String> {
    if expected.rows.len() != actual.rows.len() {
        return vec![format!("{} rows, expected {}", actual.rows.len(), expected.rows.len())];
    }
    let [expected_fields, actual_fields] = [expected, actual]
        .map(|step| step.fields.iter().map(|field| format!("{} {}", field.name, field.kind)).collect::<Vec<_>>());
    if expected_fields != actual_fields && !expected.rows.is_empty() {
        return vec![format!("fields {actual_fields:?}, expected {expected_fields:?}")];
    }
    let [expected_rows, actual_rows] = [expected, actual].map(|step| normalize_rows(&step.rows, expected));
    let mut differences = Vec::new();
    for (index, (expected_row, actual_row)) in expected_rows.iter().zip(&actual_rows).enumerate() {
        for ((field, expected_value), actual_value) in expected.fields.iter().zip(expected_row).zip(actual_row) {
            if !is_approximately_equal(expected_value, actual_value) {
                differences.push(format!(
                    "row {}, {}: {actual_value}, expected {expected_value}",
                    index + 1,
                    field.name
                ));
            }
        }
    }
    differences
}

fn normalize_rows(rows: &[Vec<Json>], expected: &RecordedStep) -> Vec<Vec<Json>> {
    let normalize_row = |row: &Vec<Json>| {
        let cells = expected.fields.iter().enumerate().map(|(index, field)| {
            let value = canonicalize_value(row.get(index).unwrap_or(&Json::Null), &field.kind);
            if expected.unchecked.contains(&field.name) { value.is_null().into() } else { value }
        });
        cells.collect::<Vec<Json>>()
    };
    let mut rows: Vec<_> = rows.iter().map(normalize_row).collect();
    if expected.any_order {
        // Numbers that are equal within the tolerance must have the same sort key.
        let to_sort_key = |cell: &Json| {
            cell.as_f64().filter(|_| cell.is_f64()).map_or(cell.to_string(), |n| format!("{:.9e}", n + 0.0))
        };
        rows.sort_by_cached_key(|row| row.iter().map(to_sort_key).collect::<Vec<_>>());
    }
    rows
}

/// Returns the canonical representation of `value`, so that equivalent values compare equal.
fn canonicalize_value(value: &Json, kind: &str) -> Json {
    match (value, kind) {
        (Json::String(text), _) if text.is_empty() => Json::Null,
        (Json::String(text), "BigNumber") if text.contains('.') => {
            text.trim_end_matches('0').trim_end_matches('.').into()
        }
        (Json::Number(number), "Number") => number.as_f64().into(),
        _ => value.clone(),
    }
}

fn is_approximately_equal(a: &Json, b: &Json) -> bool {
    match a.as_f64().zip(b.as_f64()).filter(|_| a.is_f64() && b.is_f64()) {
        Some((a, b)) => (a - b).abs() <= NUMBER_TOLERANCE * a.abs().max(b.abs()),
        None => a == b,
    }
}
