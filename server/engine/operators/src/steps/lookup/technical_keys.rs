//! Key generation for dimensions, and for Add sequence with a database sequence.

use samovar_database::{Database, Parameter, Table, Writer};
use samovar_shared::steps::lookup::dimension_lookup::{DimensionTable, KeySource};
use samovar_shared::steps::transform::sequence::Sequence;
use tokio::sync::Mutex;

use crate::common::connect::connect;
use crate::prelude::*;

pub async fn add_sequence_values(step: &Sequence, cx: &mut StepContext) -> StepResult {
    let mut writer = Writer::new(&connect(cx, &step.connection).await?, 1);
    let key_generator =
        KeyGenerator::Sequence { schema: cx.substitute(&step.schema), name: cx.substitute(&step.sequence) };
    cx.set_validates_all_fields(false);
    let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
    let fields = cx.build_output_fields(step, &input);
    while let Some(batch) = cx.next().await? {
        let numbers = Values::Integer(key_generator.allocate_keys(batch.len(), &mut writer).await?.into());
        cx.emit(batch.extend(&fields, [numbers.into()])).await?;
    }
    Ok(())
}

pub enum KeyGenerator {
    /// Increments from the table's maximum key. The counter is shared by the run's steps that write that table.
    Counter {
        query: String,
        last_key: Arc<Mutex<Option<i64>>>,
    },
    Sequence {
        schema: String,
        name: String,
    },
    /// The database generates the key on insert.
    Generated,
}

impl KeyGenerator {
    pub fn from_dimension(dimension: &DimensionTable, table: &Table, database: &Database, cx: &StepContext) -> Self {
        match dimension.key_source {
            KeySource::Database => Self::Generated,
            KeySource::Sequence if database.get_capabilities().prefers_sequences => {
                Self::Sequence { schema: cx.substitute(&dimension.schema), name: cx.substitute(&dimension.sequence) }
            }
            _ => {
                let query =
                    format!("SELECT MAX({}) FROM {}", database.quote_identifier(&dimension.key_column), table.name);
                Self::Counter {
                    last_key: cx.get_or_create_shared(
                        &format!("{} {query}", database.config.format_endpoint()),
                        Mutex::default,
                    ),
                    query,
                }
            }
        }
    }

    pub fn is_auto_increment(&self) -> bool {
        matches!(self, Self::Generated)
    }

    /// Returns `count` keys, which are None if the database generates them on insert.
    pub async fn allocate_keys(&self, count: usize, writer: &mut Writer) -> StepResult<Vec<Option<i64>>> {
        let database = writer.database.clone();
        let keys = match self {
            _ if count == 0 || self.is_auto_increment() => return Ok(vec![None; count]),
            Self::Sequence { schema, name } if database.allows_writes() => database
                .fetch_sequence_values(schema, name, count)
                .await
                .with_context(|| format!("the sequence {name:?}"))?,
            Self::Counter { query, last_key } if database.allows_writes() => {
                let mut last_key = last_key.lock().await;
                if last_key.is_none() {
                    let max_key =
                        database.acquire_connection().await?.query_text_rows(query.clone()).await?.concat().concat();
                    let integer_part = max_key.split('.').next().filter(|digits| !digits.is_empty()).unwrap_or("0");
                    *last_key = Some(
                        integer_part
                            .parse()
                            .map_err(|_| format!("the largest technical key, {max_key}, is not an Integer"))?,
                    );
                }
                let previous_key = last_key.unwrap_or_default();
                let Some(end) = previous_key.checked_add(count as i64) else {
                    fail!(InvalidValue, "the technical keys exceed the maximum Integer value")
                };
                *last_key = Some(end);
                (previous_key + 1..=end).collect()
            }
            _ => (0..count).map(|_| writer.next_placeholder_key()).collect(),
        };
        Ok(keys.into_iter().map(Some).collect())
    }
}

/// Converts a technical key or a version number from a column of any numeric type.
pub fn to_integer_key(value: &Value) -> Option<i64> {
    match value {
        Value::Integer(number) => Some(*number),
        Value::Number(number) => Some(*number as i64),
        Value::BigNumber(number) => number.to_i64(),
        _ => value.as_str()?.trim().parse().ok(),
    }
}

/// Returns `batch` with `columns` appended as unnamed fields.
pub fn append_columns(batch: &Batch, columns: Vec<(ValueType, Column)>) -> Batch {
    let fields = batch.fields().iter().cloned().chain(columns.iter().map(|(kind, _)| Field::new("", *kind)));
    batch.extend(&Arc::new(fields.collect::<Vec<_>>().into()), columns.into_iter().map(|(_, column)| column))
}

/// Returns the parameter for a column added by [`append_columns`].
pub fn build_appended_parameter(column_index: usize, kind: ValueType, database: &Database) -> Parameter {
    Parameter::new(column_index, &Field::new("", kind), &database.config)
}
