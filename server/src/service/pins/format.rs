//! A step's pinned rows, and their JSON form, which both the data directory and a test case's `pins.json` use.
//!
//! Invariant: values round-trip exactly, whatever the time zone or the masks.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, ensure};
use samovar_core::batch::{Batch, BatchBuilder};
use samovar_runtime::PinnedOutput;
use samovar_shared::api::rows::StreamRole;
use samovar_shared::document::Step;
use samovar_shared::value::{Field, Value, ValueType};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::service::compute_digest;
use crate::service::recording::{ValueSerializer, format_json};
use crate::service::rows::RowTable;
use crate::service::snapshots::Snapshot;

const NANOS_PER_MILLI: i128 = 1_000_000;

#[derive(Clone, Serialize, Deserialize)]
pub struct Pin {
    pub step: String,
    /// Unix time in milliseconds.
    pub pin_time: i64,
    /// See [`compute_settings_digest`].
    pub settings_digest: String,
    /// By target step. The key is empty for rows that go to every next step.
    streams: BTreeMap<String, PinnedStream>,
}

#[derive(Clone, Serialize, Deserialize)]
struct PinnedStream {
    fields: Vec<Field>,
    rows: Vec<Vec<Json>>,
}

/// Returns a digest of the settings of `step`, which does not change when it is moved.
pub fn compute_settings_digest(step: &Step) -> String {
    let mut settings = String::new();
    step.element.visit_leaves(&|_| true, &mut |path, leaf| {
        if !path.starts_with("GUI/") {
            settings += &format!("{path}\0{}\0", leaf.get_text());
        }
    });
    compute_digest(settings.as_bytes())
}

impl Pin {
    /// Pins the output rows that `snapshot` retains.
    pub fn from_snapshot(snapshot: &Snapshot) -> anyhow::Result<Self> {
        let step = snapshot.run.document().find_step(&snapshot.step).context("the step did not run")?;
        ensure!(snapshot.hit.is_none(), "the rows at a pause cannot be pinned");
        let emitted_count = snapshot.run.get_samples(&step.name).map_or(0, |samples| samples.output.total_row_count);
        let sampled_count: u64 = snapshot.outputs.iter().map(|table| table.total_row_count).sum();
        ensure!(
            sampled_count >= emitted_count || !snapshot.is_finished,
            "{:?} sends only some of its rows to named targets, so they cannot be pinned. Pin the next steps",
            step.name
        );
        let mut streams = BTreeMap::new();
        for table in snapshot.outputs.iter().filter(|table| table.get_retained_row_count() > 0) {
            let target = match &table.role {
                StreamRole::To(target) => target.clone(),
                role => {
                    ensure!(*role != StreamRole::Rejected, "{:?} rejected rows, which cannot be pinned", step.name);
                    String::new()
                }
            };
            streams.insert(target, encode_table(table).with_context(|| format!("cannot pin {:?}", step.name))?);
        }
        let pin_time = jiff::Timestamp::now().as_millisecond();
        Ok(Self { step: step.name.clone(), pin_time, settings_digest: compute_settings_digest(step), streams })
    }

    pub fn count_rows(&self) -> usize {
        self.streams.values().map(|stream| stream.rows.len()).sum()
    }

    pub fn decode(&self) -> anyhow::Result<PinnedOutput> {
        let mut streams = Vec::new();
        for (target, stream) in &self.streams {
            let batch = decode_stream(stream).with_context(|| format!("the pinned rows of {:?}", self.step))?;
            streams.push((Some(target.clone()).filter(|target| !target.is_empty()), batch));
        }
        Ok(PinnedOutput { step: self.step.clone(), streams })
    }
}

/// Formats `pins` with one row on each line.
pub fn format_pins(pins: &[Pin]) -> anyhow::Result<String> {
    let format_pin = |pin: &Pin| Ok(format_json(&serde_json::to_value(pin)?, 0));
    Ok(format!("[{}]\n", pins.iter().map(format_pin).collect::<anyhow::Result<Vec<_>>>()?.join(", ")))
}

fn encode_table(table: &RowTable) -> anyhow::Result<PinnedStream> {
    let serializer = ValueSerializer::new(table.run.format_settings());
    let encode_cell = |row: usize, column: usize| {
        let location = || format!("row {}, field {:?}", row + 1, table.fields[column].name);
        Ok(match table.get_value(row, column) {
            Value::Date(millis) => format_instant(i128::from(millis) * NANOS_PER_MILLI),
            Value::Timestamp(nanos) => format_instant(nanos),
            // As text, because the JSON parser may round the last digit of a number.
            Value::Number(number) => format!("{number:?}").into(),
            Value::String(text) => {
                let is_secret = table.run.mask_project_secrets(text.to_string()) != text;
                ensure!(!is_secret, "{} contains a secret of the project", location());
                text.into()
            }
            Value::Null => {
                ensure!(table.is_converted(row, column), "{} does not convert to its type", location());
                Json::Null
            }
            value => serializer.to_json(value),
        })
    };
    let encode_row = |row| (0..table.fields.len()).map(|column| encode_cell(row, column)).collect();
    Ok(PinnedStream {
        fields: table.fields.iter().map(|field| Field { lazy: false, ..field.clone() }).collect(),
        rows: (0..table.get_retained_row_count()).map(encode_row).collect::<anyhow::Result<_>>()?,
    })
}

/// Returns a UTC time or, outside the range of one, the nanoseconds since 1970.
fn format_instant(nanos: i128) -> Json {
    let is_in_range = (jiff::Timestamp::MIN.as_nanosecond()..=jiff::Timestamp::MAX.as_nanosecond()).contains(&nanos);
    let time = is_in_range.then(|| jiff::Timestamp::from_nanosecond(nanos).ok()).flatten();
    time.map_or_else(|| nanos.to_string(), |time| time.to_string()).into()
}

fn decode_stream(stream: &PinnedStream) -> anyhow::Result<Batch> {
    let mut builder = BatchBuilder::new(Arc::new(stream.fields.iter().cloned().collect()));
    for (index, row) in stream.rows.iter().enumerate() {
        let field_count = stream.fields.len();
        ensure!(row.len() == field_count, "row {} has {} values, expected {field_count}", index + 1, row.len());
        let decode_cell = |(json, field): (&Json, &Field)| {
            let kind = field.kind.name();
            decode_value(json, field.kind)
                .with_context(|| format!("row {}, field {:?}: {json} is not a valid {kind}", index + 1, field.name))
        };
        builder.push(row.iter().zip(&stream.fields).map(decode_cell).collect::<anyhow::Result<Vec<_>>>()?)?;
    }
    Ok(builder.finish())
}

fn decode_value(json: &Json, kind: ValueType) -> Option<Value<'static>> {
    let parse_nanos = || {
        let text = json.as_str()?;
        text.parse::<i128>().ok().or_else(|| Some(text.parse::<jiff::Timestamp>().ok()?.as_nanosecond()))
    };
    Some(match kind {
        _ if json.is_null() => Value::Null,
        ValueType::Integer => Value::Integer(json.as_i64()?),
        ValueType::Number => Value::Number(json.as_f64().or_else(|| json.as_str()?.parse().ok())?),
        ValueType::BigNumber => Value::BigNumber(json.as_str()?.parse().ok()?),
        ValueType::Date => Value::Date(parse_nanos()?.div_euclid(NANOS_PER_MILLI).try_into().ok()?),
        ValueType::Timestamp => Value::Timestamp(parse_nanos()?),
        ValueType::Boolean => Value::Boolean(json.as_bool()?),
        ValueType::Binary => Value::Binary(hex::decode(json.as_str()?).ok()?.into()),
        ValueType::String | ValueType::InternetAddress | ValueType::None => {
            Value::String(json.as_str()?.to_owned().into())
        }
    })
}
