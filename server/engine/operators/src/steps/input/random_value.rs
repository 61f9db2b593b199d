use std::sync::atomic::{AtomicU64, Ordering};

use rand::RngExt;
use samovar_shared::steps::input::random_value::{RandomValue, RandomValueKind};
use uuid::Builder;

use crate::common::columns::compute_column;
use crate::prelude::*;

impl Operator for RandomValue {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let Some(input) = cx.peek_input_fields_or_empty_row().await? else { return Ok(()) };
        let fields = cx.build_output_fields(self, &input);
        let lines = self.fields.clone();
        let clock = UuidClock::new();
        cx.map(move |batch, _| {
            let mut rng = rand::rng();
            let added_columns = lines.iter().zip(&fields[input.len()..]).map(|(line, field)| {
                compute_column(field.kind, batch.len(), &mut |_, _| {}, |_| {
                    Ok(generate_value(line.value, &mut rng, &clock))
                })
            });
            Ok(batch.extend(&fields, added_columns.collect::<StepResult<Vec<_>>>()?))
        })
        .await
    }
}

fn generate_value(kind: RandomValueKind, rng: &mut impl RngExt, clock: &UuidClock) -> Value<'static> {
    match kind {
        RandomValueKind::None => Value::Null,
        RandomValueKind::Number => rng.random::<f64>().into(),
        RandomValueKind::Integer => i64::from(rng.random::<i32>()).into(),
        RandomValueKind::Text => {
            let number = rng.random::<u64>() >> 1;
            let digit_indexes = (0..=number.checked_ilog(32).unwrap_or(0)).rev();
            digit_indexes
                .filter_map(|digit_index| char::from_digit((number >> (5 * digit_index) & 31) as u32, 32))
                .collect::<String>()
                .into()
        }
        RandomValueKind::TimeUuid => clock.generate_uuid().to_string().into(),
        RandomValueKind::Uuid => Builder::from_random_bytes(rng.random()).into_uuid().to_string().into(),
        // The HMAC of an empty message under a discarded random key is equivalent to random bytes.
        RandomValueKind::HmacMd5 => hex::encode(rng.random::<[u8; 16]>()).into(),
        RandomValueKind::HmacSha1 => hex::encode(rng.random::<[u8; 20]>()).into(),
    }
}

/// Generates version 1 UUIDs with a random node ID, so they do not reveal the machine's MAC address.
struct UuidClock {
    ticks: AtomicU64,
    sequence: u16,
    node: [u8; 6],
}

impl UuidClock {
    fn new() -> Self {
        let mut node: [u8; 6] = rand::random();
        // The multicast bit marks a node ID that is not a MAC address (RFC 9562).
        node[0] |= 1;
        let now = jiff::Timestamp::now();
        let (ticks, _) =
            uuid::Timestamp::from_unix(uuid::NoContext, now.as_second() as u64, now.subsec_nanosecond() as u32)
                .to_gregorian();
        Self { ticks: ticks.into(), sequence: rand::random(), node }
    }

    fn generate_uuid(&self) -> uuid::Uuid {
        Builder::from_gregorian_timestamp(self.ticks.fetch_add(1, Ordering::Relaxed), self.sequence, &self.node)
            .into_uuid()
    }
}
