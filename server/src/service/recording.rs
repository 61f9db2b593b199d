//! The output format of `samovar run --record`, which is also a test case's expected result. See docs/guides/testing.md.

use std::collections::BTreeMap;

use samovar_core::batch::Batch;
use samovar_runtime::Run;
use samovar_shared::api::rows::StreamRole;
use samovar_shared::api::run::{Counters, RunCompletion, RunStatus, StepProgress};
use samovar_shared::document::Kind;
use samovar_shared::error::Failure;
use samovar_shared::value::{Field, FormatSettings, TextFormat, Value, ValueType};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::rows::list_output_samples;

pub const EXPECTED_FILE: &str = "expected.json";
pub const SETTINGS_FILE: &str = "case.json";
/// The version of the recordings that are written. From 2 on, they hold the content of workbooks, archives and databases.
pub const RECORDING_VERSION: u64 = 2;

#[derive(Serialize, Deserialize)]
pub struct Recording {
    pub status: RunStatus,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failed_steps: Vec<String>,
    /// Not compared with an expectation.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failures: Vec<Failure>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub steps: BTreeMap<String, RecordedStep>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entries: Option<Vec<RecordedEntry>>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct RecordedEntry {
    name: String,
    success: bool,
}

#[derive(Serialize, Deserialize)]
pub struct RecordedStep {
    #[serde(default)]
    pub fields: Vec<RecordedField>,
    pub rows: Vec<Vec<Json>>,
    pub counters: Option<Counters>,
    /// The step has rows that were not recorded.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rows_omitted: bool,
    /// In an expectation: the row order is not compared.
    #[serde(default, skip_serializing)]
    pub any_order: bool,
    /// In an expectation: fields that are compared only for whether they are null.
    #[serde(default, skip_serializing)]
    pub unchecked: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct RecordedField {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(skip_deserializing)]
    length: i32,
    #[serde(skip_deserializing)]
    precision: i32,
    #[serde(skip_deserializing)]
    mask: String,
}

impl Recording {
    pub fn without_run(status: RunStatus) -> Self {
        Self { status, failed_steps: Vec::new(), failures: Vec::new(), steps: BTreeMap::new(), entries: None }
    }

    pub fn from_run(run: &Run, completion: &RunCompletion) -> Self {
        let is_job = run.document().kind() == Kind::Job;
        let entries = run.list_finished_entries().into_iter().map(|(name, success)| RecordedEntry { name, success });
        let step_progress = if completion.status == RunStatus::Ok && !is_job { run.get_progress() } else { Vec::new() };
        Self {
            status: if completion.status == RunStatus::Stopped { RunStatus::Failed } else { completion.status },
            failed_steps: completion.failures.iter().filter_map(|failure| failure.step.clone()).collect(),
            failures: completion.failures.clone(),
            entries: is_job.then(|| entries.collect()),
            steps: step_progress.iter().map(|step| (step.name.clone(), record_step(run, step))).collect(),
        }
    }

    /// Records only the previewed `step`, with an entry for each of its targets and for its rejected rows.
    pub fn from_preview(run: &Run, completion: &RunCompletion, step: &str) -> Self {
        let record_stream = |(role, sample): (StreamRole, samovar_runtime::Sample)| {
            let name = match role {
                StreamRole::To(target) => format!("{step} -> {target}"),
                StreamRole::Rejected => format!("{step} (rejected)"),
                StreamRole::Output | StreamRole::From(_) => step.to_owned(),
            };
            (name, record_rows(run, &sample.batches))
        };
        let samples = list_output_samples(run, step).into_iter().filter(|_| completion.status == RunStatus::Ok);
        Self { steps: samples.map(record_stream).collect(), ..Self::from_run(run, completion) }
    }
}

fn record_step(run: &Run, step: &StepProgress) -> RecordedStep {
    let sample = run.get_samples(&step.name).map(|samples| samples.output).unwrap_or_default();
    let rows_omitted = sample.batches.is_empty() && sample.total_row_count > 0;
    RecordedStep { counters: Some(step.counters), rows_omitted, ..record_rows(run, &sample.batches) }
}

fn record_rows(run: &Run, batches: &[Batch]) -> RecordedStep {
    let serializer = ValueSerializer::new(run.format_settings());
    let rows = batches.iter().flat_map(|batch| (0..batch.len()).map(move |row| batch.iter_row(row)));
    let fields = batches.iter().take(1).flat_map(|batch| batch.fields().iter()).map(|field| RecordedField {
        name: field.name.clone(),
        kind: field.kind.name().to_owned(),
        length: field.length,
        precision: field.precision,
        mask: field.mask.clone(),
    });
    RecordedStep {
        fields: fields.collect(),
        rows: rows.map(|row| row.map(|value| serializer.to_json(value)).collect()).collect(),
        counters: None,
        rows_omitted: false,
        any_order: false,
        unchecked: Vec::new(),
    }
}

/// Serializes values for a recording, regardless of their fields' masks.
pub struct ValueSerializer {
    date: TextFormat,
    timestamp: TextFormat,
}

impl ValueSerializer {
    pub fn new(format_settings: &FormatSettings) -> Self {
        let create_format = |kind, mask| TextFormat::new(&Field::new("", kind).with_mask(mask), format_settings);
        Self {
            date: create_format(ValueType::Date, "yyyy-MM-dd'T'HH:mm:ss.SSS"),
            timestamp: create_format(ValueType::Timestamp, "yyyy-MM-dd'T'HH:mm:ss.SSSSSSSSS"),
        }
    }

    pub fn to_json(&self, value: Value) -> Json {
        match value {
            Value::Null => Json::Null,
            Value::String(text) => text.into(),
            Value::Integer(number) => number.into(),
            Value::Number(number) if number.is_finite() => number.into(),
            Value::Number(number) => number.to_string().replace("inf", "Infinity").into(),
            Value::BigNumber(number) => number.to_plain_string().into(),
            Value::Date(_) => self.date.format(&value).into(),
            Value::Timestamp(_) => self.timestamp.format(&value).into(),
            Value::Boolean(flag) => flag.into(),
            Value::Binary(bytes) => hex::encode(bytes).into(),
        }
    }
}

/// Formats `value` with one row or field on each line, so that a diff of two recordings is readable.
pub fn format_json(value: &Json, depth: usize) -> String {
    let (brackets, members): (_, Vec<String>) = match value {
        Json::Object(members) if !members.is_empty() && depth <= 3 => {
            let format_member = |(name, member): (&String, &Json)| {
                format!("{}: {}", Json::from(name.as_str()), format_json(member, depth + 1))
            };
            (["{", "}"], members.iter().map(format_member).collect())
        }
        Json::Array(items) if !items.is_empty() => (["[", "]"], items.iter().map(Json::to_string).collect()),
        _ => return value.to_string(),
    };
    let indent = "  ".repeat(depth);
    format!("{}\n{indent}  {}\n{indent}{}", brackets[0], members.join(&format!(",\n{indent}  ")), brackets[1])
}
