//! Looks up rows in a hash table, or by sorting both inputs if the lookup rows exceed the memory limit.

mod defaults;
mod sorted;

use arrow_array::UInt32Array;
use defaults::Defaults;
use samovar_compute::relational::{HashTableReservation, KeyEncoder, KeyIndex, convert_column, project_columns};
use samovar_runtime::Input;
use samovar_shared::steps::StepLogic;
use samovar_shared::steps::lookup::stream_lookup::StreamLookup;

use crate::prelude::*;

impl Operator for StreamLookup {
    fn get_field_access(&self) -> FieldAccess {
        FieldAccess::FORWARDING
    }

    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let source = cx.find_input(&self.source)?;
        cx.set_validated_fields(self.keys.iter().map(|key| key.lookup_field.to_string()).collect());
        let Some(fields) = cx.peek_fields(source).await? else { return add_defaults(self, cx).await };
        let lookup = LookupInput::new(self, source, fields, cx)?;

        let mut table =
            LookupTable { index: KeyIndex::new(lookup.encoder.clone()), rows: Vec::new(), last_rows: Vec::new() };
        let mut reservation = HashTableReservation::new(cx.memory_pool());
        let mut byte_count = 0;
        while let Some(batch) = lookup.next(cx).await? {
            // The rows are copied once more when the table is complete.
            byte_count += 2 * batch.estimate_bytes();
            table.add(batch.compact())?;
            if !reservation.try_resize(byte_count + table.index.estimate_bytes()) {
                let rows = table.rows;
                drop((table.index, reservation));
                return sorted::run_sorted_lookup(self, &lookup, rows, cx).await;
            }
        }

        let Some(probe) = Probe::new(self, &lookup, cx).await? else { return Ok(()) };
        let (index, values) = table.finish(&probe);
        cx.map(move |batch, rejects| {
            let mut rows = index.find(&probe.build_keys(batch, rejects)?)?;
            probe.defaults.reject_invalid_default(&rows, rejects);
            rows.iter_mut().for_each(|row| *row = (*row).min(index.key_count() as u32));
            let rows = UInt32Array::from(rows);
            Ok(batch.extend(&probe.output_fields, values.columns().iter().map(|column| column.take(&rows))))
        })
        .await
    }
}

/// With no lookup rows, the added fields have the types of their defaults.
async fn add_defaults(step: &StreamLookup, cx: &mut StepContext) -> StepResult {
    let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
    find_column_indexes(&input, step.keys.iter().map(|key| &key.field))?;
    cx.set_validated_fields(step.keys.iter().map(|key| key.field.to_string()).collect());
    let output = cx.build_output_fields(step, &input);
    let defaults = Defaults::new(step, &output[input.len()..], cx.format_settings())?;
    cx.map(
        move |batch, _| Ok(batch.extend(&output, defaults.row.take(&vec![0; batch.len()].into()).columns().to_vec())),
    )
    .await
}

/// The lookup step's rows, projected to the key fields followed by the value fields.
struct LookupInput {
    input: Input,
    all_fields: Arc<Fields>,
    columns: Vec<usize>,
    fields: Arc<Fields>,
    encoder: KeyEncoder,
}

impl LookupInput {
    fn new(step: &StreamLookup, input: Input, all_fields: Arc<Fields>, cx: &StepContext) -> StepResult<Self> {
        let names = step.keys.iter().map(|key| &key.lookup_field).chain(step.values.iter().map(|value| &value.field));
        let columns =
            find_column_indexes(&all_fields, names).with_context(|| format!("rows from {:?}", step.source))?;
        let fields = Fields::from(columns.iter().map(|column| all_fields[*column].clone()).collect::<Vec<_>>());
        let is_pair =
            step.keys.len() == 1 && fields.len() == 2 && fields.iter().all(|field| field.kind == ValueType::Integer);
        if step.preserve_memory && !step.sorted_list && step.integer_pair && !is_pair {
            fail!(
                InvalidSetting,
                "\"Integer pair\" needs exactly one key and one field to add, both Integers; turn it off"
            );
        }
        let keys: Vec<usize> = (0..step.keys.len()).collect();
        let encoder = if step.preserve_memory && step.sorted_list {
            KeyEncoder::from_fields(&fields, &keys, cx.format_settings())?
        } else {
            KeyEncoder::new_exact(keys, step.preserve_memory || cx.format_settings().empty_differs_from_null)
        };
        Ok(Self { input, all_fields, columns, fields: Arc::new(fields), encoder })
    }

    async fn next(&self, cx: &mut StepContext) -> StepResult<Option<Batch>> {
        Ok(cx.next_from(self.input).await?.map(|batch| project_columns(&batch, &self.columns)))
    }
}

struct LookupTable {
    index: KeyIndex,
    rows: Vec<Batch>,
    /// The (batch index, row index) of each key's last occurrence.
    last_rows: Vec<(usize, usize)>,
}

impl LookupTable {
    fn add(&mut self, batch: Batch) -> StepResult {
        let (keys, _) = self.index.insert(&batch)?;
        self.last_rows.resize(self.index.key_count(), (0, 0));
        keys.iter().enumerate().for_each(|(row, key)| self.last_rows[*key as usize] = (self.rows.len(), row));
        self.rows.push(batch);
        Ok(())
    }

    /// Returns the index, and the values for each of its keys followed by the defaults.
    fn finish(mut self, probe: &Probe) -> (KeyIndex, Batch) {
        self.index.seal();
        self.last_rows.push((self.rows.len(), 0));
        let values: Vec<Batch> =
            self.rows.iter().map(|rows| probe.select_values(rows)).chain([probe.defaults.row.clone()]).collect();
        (self.index, Batch::interleave(&values, &self.last_rows).compact())
    }
}

/// The probe side of the lookup: the main input's keys, defaults and output fields.
struct Probe {
    /// Each key's column, and its format if it has to be converted.
    keys: Vec<(usize, Option<TextFormat>)>,
    key_fields: Arc<Fields>,
    defaults: Defaults,
    output_fields: Arc<Fields>,
}

impl Probe {
    /// Returns `None` if the main input is empty.
    async fn new(step: &StreamLookup, lookup: &LookupInput, cx: &mut StepContext) -> StepResult<Option<Self>> {
        cx.set_validated_fields(step.keys.iter().map(|key| key.field.to_string()).collect());
        let Some(input) = cx.peek_input_fields().await? else { return Ok(None) };
        if step.keys.is_empty() {
            fail!(InvalidSetting, "there is no key to look rows up by; add one");
        }
        let key_fields = Fields::from(lookup.fields[..step.keys.len()].to_vec());
        let columns = find_column_indexes(&input, step.keys.iter().map(|key| &key.field))?;
        let keys = columns.into_iter().zip(&key_fields).map(|(column, key_field)| {
            (
                column,
                (input[column].kind != key_field.kind).then(|| TextFormat::new(&input[column], cx.format_settings())),
            )
        });
        let keys = keys.collect();
        let output = Arc::new(step.build_output_fields(
            cx.name(),
            &input,
            &[(&step.source, &lookup.all_fields)],
            cx.variables(),
        ));
        let defaults = Defaults::new(step, &output[input.len()..], cx.format_settings())?;
        Ok(Some(Self { keys, key_fields: Arc::new(key_fields), defaults, output_fields: output }))
    }

    /// Returns the keys of `batch` in the lookup's types. Strings are formatted without masks
    /// (`convertDataCompatible`).
    fn build_keys(&self, batch: &Batch, rejects: &mut Rejects) -> StepResult<Batch> {
        let columns = self.keys.iter().zip(self.key_fields.iter()).map(|((column, format), key_field)| {
            let Some(format) = format else { return Ok(batch.column(*column).clone()) };
            convert_column(batch, *column, key_field.kind, rejects, |value| match key_field.kind {
                ValueType::String => Ok(Value::from(format.to_compatible_string(&value)).into_owned()),
                kind => format.convert(value, kind),
            })
        });
        Ok(Batch::new(self.key_fields.clone(), columns.collect::<StepResult<_>>()?, batch.len()))
    }

    /// Returns the value columns of the lookup `rows`.
    fn select_values(&self, rows: &Batch) -> Batch {
        let fields = self.defaults.row.fields();
        Batch::new(fields.clone(), rows.columns()[self.keys.len()..][..fields.len()].to_vec(), rows.len())
    }
}
