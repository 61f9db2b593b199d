use samovar_compute::relational::{KeyEncoder, KeyIndex};
use samovar_database::{Database, KeyConditions, Lookup, LookupMatch, Parameter};
use samovar_runtime::Counter;
use samovar_shared::steps::lookup::database_lookup::{DatabaseLookup, ReturnedColumn};
use samovar_shared::steps::output::keyed::KeyComparator;
use samovar_shared::value::{LocalTime, SortOptions, compare_values};

use super::preloaded::{CacheModel, PreloadedTable, compute_cache_limit, encode_keys};
use crate::common::connect::{connect, convert_column, list_compared_fields};
use crate::prelude::*;

const ERROR_CODE: &str = "DBLOOKUPD001";
/// A Date key with one of these masks is looked up without its time (`DatabaseLookup.isTimelessMask`).
const DATE_ONLY_MASKS: [&str; 9] = [
    "yyyy/MM/dd",
    "yyyy-MM-dd",
    "yyyyMMdd",
    "MM/dd/yyyy",
    "MM-dd-yyyy",
    "MM/dd/yy",
    "MM-dd-yy",
    "dd/MM/yyyy",
    "dd-MM-yyyy",
];
/// The cost of interleaving an output batch grows with the number of result batches.
const MAX_RESULT_BATCHES: usize = 128;

impl Operator for DatabaseLookup {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let database = connect(cx, &self.connection).await?;
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let mut executor = LookupExecutor::new(self, &input, &database, cx).await?;
        while let Some(batch) = cx.next().await? {
            let mut rejects = Rejects::default();
            let keys = executor.convert_keys(&batch, cx.format_settings(), &mut rejects)?;
            let key_results = if executor.preloaded.is_some() {
                executor.find_in_memory(&keys, cx)?
            } else {
                executor.find_in_database(&keys, &rejects, &database, cx).await?
            };
            let mut selections = Vec::with_capacity(batch.len());
            let mut output_rows = Vec::with_capacity(batch.len());
            for (row, key_result) in key_results.into_iter().enumerate() {
                let selection = match key_result {
                    KeyResult::Found(batch_index, row_index) => (batch_index as usize, row_index as usize),
                    KeyResult::Missing if self.drops_misses => continue,
                    KeyResult::Missing if !cx.has_error_hop() => (0, 0),
                    KeyResult::Missing => {
                        rejects.add(row, RowError::new("DBL001", "No lookup found"));
                        continue;
                    }
                    KeyResult::Error(error_index) => {
                        rejects.add(
                            row,
                            RowError::from_sql_error(ERROR_CODE, &executor.error_messages[error_index as usize]),
                        );
                        continue;
                    }
                };
                selections.push(selection);
                output_rows.push(row as u32);
            }
            let matched_input =
                if output_rows.len() == batch.len() { batch.clone() } else { batch.take(&output_rows.clone().into()) };
            let output = matched_input.extend(
                &executor.fields,
                Batch::interleave(&executor.result_batches, &selections).columns().iter().cloned(),
            );
            cx.emit_processed(ProcessedBatch::new(batch, BatchOutput::with_input_rows(output, output_rows), rejects))
                .await?;
        }
        Ok(())
    }
}

fn create_key_index(key_count: usize, cx: &StepContext) -> KeyIndex {
    KeyIndex::new(KeyEncoder::new_exact(0..key_count, cx.format_settings().empty_differs_from_null))
}

#[derive(Clone, Copy)]
enum KeyResult {
    Missing,
    /// A batch index into [`LookupExecutor::result_batches`], and a row index.
    Found(u32, u32),
    /// An index into [`LookupExecutor::error_messages`].
    Error(u32),
}

struct LookupExecutor<'a> {
    step: &'a DatabaseLookup,
    fields: Arc<Fields>,
    lookup: Lookup,
    /// For each compared field: its column index, its converter to the column's type, and whether its time is dropped.
    sources: Vec<(usize, Converter, bool)>,
    key_fields: Arc<Fields>,
    /// Convert each returned column to its output field.
    output_converters: Vec<Converter>,
    /// The returned values. The first batch holds the defaults.
    result_batches: Vec<Batch>,
    error_messages: Vec<String>,
    preloaded: Option<PreloadedTable>,
    /// Maps each key to an index into `entries`, which hold its result and its load number for `cache_model`.
    index: KeyIndex,
    entries: Vec<(KeyResult, u64)>,
    cache_model: CacheModel,
    cache_bytes: usize,
    /// 0 clears the cache after each batch.
    max_cache_bytes: usize,
}

impl<'a> LookupExecutor<'a> {
    async fn new(step: &'a DatabaseLookup, input: &Fields, database: &Database, cx: &StepContext) -> StepResult<Self> {
        if step.keys.is_empty() {
            fail!(InvalidSetting, "no keys are selected");
        }
        let table = database.describe_table(&cx.substitute(&step.schema), &cx.substitute(&step.table)).await?;
        let columns = table.get_fields(database)?;
        let mut keys = KeyConditions::new(&table);
        let mut sources = Vec::new();
        let mut key_fields = Vec::new();
        for key in &step.keys {
            let Some(column) = columns.find(&key.column) else {
                fail!(Sql, "the table {} has no column {:?}", table.name, key.column)
            };
            let mut parameters = Vec::new();
            for column_index in find_column_indexes(input, list_compared_fields(key))? {
                let input_field = &input[column_index];
                let key_field = input[column_index].clone_with_type(column.kind);
                let is_date_only = parameters.is_empty()
                    && input_field.kind == ValueType::Date
                    && DATE_ONLY_MASKS.contains(&input_field.mask.as_str());
                parameters.push(Parameter::new(sources.len(), &key_field, &database.config));
                sources.push((
                    column_index,
                    Converter::new(input_field, &key_field, cx.format_settings()),
                    is_date_only,
                ));
                key_fields.push(key_field);
            }
            keys.add_condition(&key.column, key.comparator, parameters, database);
        }
        let should_preload =
            step.cache && step.loads_all && step.keys.iter().all(|key| key.comparator != KeyComparator::Like);
        let names = step
            .returned
            .iter()
            .map(|returned_column| &*returned_column.column)
            .chain(step.keys.iter().filter(|_| should_preload).map(|key| &*key.column));
        let lookup = Lookup::new(keys, names.collect::<Vec<_>>(), database).await?.with_order_by(&step.order_by);

        let mut fields = input.clone();
        step.append_returned_fields(&mut fields, Some(&columns), cx.variables());
        let added_fields = &mut fields[input.len()..];
        added_fields.iter_mut().for_each(|field| field.origin = cx.name().to_owned());
        let output_converters = lookup
            .get_fields(database)?
            .iter()
            .zip(&*added_fields)
            .map(|(column, field)| Converter::new(column, field, cx.format_settings()))
            .collect();
        let convert_default = |(returned_column, field): (&'a ReturnedColumn, &Field)| {
            let text = Value::from(Some(returned_column.default.as_str()).filter(|text| !text.is_empty()));
            let converter = Converter::new(&Field::new("", ValueType::String), field, cx.format_settings());
            converter.convert(text).with_context(|| format!("the default of {:?}", field.name))
        };
        let defaults = step.returned.iter().zip(&*added_fields).map(convert_default).collect::<StepResult<Vec<_>>>()?;
        let result_batches = vec![Batch::repeat(Arc::new(added_fields.to_vec().into()), &defaults, 1)?];

        // Kettle caches only where every key is compared for equality.
        let uses_cache = step.cache
            && step.keys.iter().all(|key| matches!(key.comparator, KeyComparator::Equal | KeyComparator::IsNull));
        let mut executor = Self {
            step,
            fields: Arc::new(fields),
            lookup,
            index: create_key_index(key_fields.len(), cx),
            sources,
            key_fields: Arc::new(key_fields.into()),
            output_converters,
            result_batches,
            error_messages: Vec::new(),
            preloaded: None,
            entries: Vec::new(),
            cache_model: CacheModel::new(uses_cache.then_some(step.cache_size.max(0) as u64)),
            cache_bytes: 0,
            max_cache_bytes: if uses_cache { compute_cache_limit(cx) } else { 0 },
        };
        if should_preload {
            let rows = executor.lookup.read_table(0, database).await?;
            cx.add_to_counter(Counter::Input, rows.len());
            executor.add_result_batch(&rows)?;
            let equalities = executor
                .iter_key_conditions()
                .filter(|(test, ..)| *test == KeyComparator::Equal)
                .map(|(_, column, _)| column);
            executor.preloaded = Some(PreloadedTable::new(rows, equalities.collect(), cx.format_settings())?);
        }
        Ok(executor)
    }

    /// Yields each key's operator, its column index in the preloaded rows, and its first column index in the key batch.
    fn iter_key_conditions(&self) -> impl Iterator<Item = (KeyComparator, usize, usize)> + use<'a> {
        let mut next_key_index = 0;
        self.step.keys.iter().zip(self.step.returned.len()..).map(move |(key, column)| {
            let key_index = next_key_index;
            next_key_index += list_compared_fields(key).len();
            (
                if key.comparator == KeyComparator::EqualOrNull { KeyComparator::Equal } else { key.comparator },
                column,
                key_index,
            )
        })
    }

    fn convert_keys(
        &self,
        batch: &Batch,
        format_settings: &FormatSettings,
        rejects: &mut Rejects,
    ) -> StepResult<Batch> {
        let truncate_to_midnight = |millis| {
            format_settings.to_instant(&LocalTime {
                hour: 0,
                minute: 0,
                second: 0,
                milli: 0,
                ..format_settings.to_local_time(millis)
            })
        };
        let columns = self.sources.iter().map(|(column_index, converter, is_date_only)| {
            match batch.column(*column_index).values() {
                Values::Date(dates) if *is_date_only => convert_column(
                    &Values::Date(dates.unary(truncate_to_midnight)).into(),
                    converter,
                    ERROR_CODE,
                    rejects,
                ),
                _ => convert_column(batch.column(*column_index), converter, ERROR_CODE, rejects),
            }
        });
        Ok(Batch::new(self.key_fields.clone(), columns.collect::<StepResult<_>>()?, batch.len()))
    }

    /// Converts and stores `rows`, and returns those that cannot be converted.
    fn add_result_batch(&mut self, rows: &Batch) -> StepResult<Rejects> {
        let mut conversion_errors = Rejects::default();
        let columns = rows
            .columns()
            .iter()
            .zip(&self.output_converters)
            .map(|(column, converter)| convert_column(column, converter, ERROR_CODE, &mut conversion_errors));
        let result_batch =
            Batch::new(self.result_batches[0].fields().clone(), columns.collect::<StepResult<_>>()?, rows.len());
        self.cache_bytes += result_batch.estimate_bytes();
        self.result_batches.push(result_batch);
        Ok(conversion_errors)
    }

    fn merge_result_batches(&mut self) {
        let lengths = self.result_batches[1..].iter().map(|result_batch| result_batch.len() as u32);
        let offsets: Vec<_> =
            lengths.scan(0, |offset, length| Some(std::mem::replace(offset, *offset + length))).collect();
        for (key_result, _) in &mut self.entries {
            if let KeyResult::Found(batch_index, row) = *key_result {
                *key_result = KeyResult::Found(1, offsets[batch_index as usize - 1] + row);
            }
        }
        self.result_batches = vec![self.result_batches[0].clone(), Batch::concat(&self.result_batches[1..])];
    }

    fn record_error(&mut self, message: &str) -> KeyResult {
        self.cache_bytes += message.len();
        self.error_messages.push(message.to_owned());
        KeyResult::Error(self.error_messages.len() as u32 - 1)
    }

    async fn find_in_database(
        &mut self,
        keys: &Batch,
        rejects: &Rejects,
        database: &Database,
        cx: &StepContext,
    ) -> StepResult<Vec<KeyResult>> {
        if self.cache_bytes + self.index.estimate_bytes() + size_of_val(&*self.entries) > self.max_cache_bytes {
            self.result_batches.truncate(1);
            self.index = create_key_index(keys.columns().len(), cx);
            (self.entries, self.error_messages, self.cache_bytes) = Default::default();
        }
        if self.result_batches.len() > MAX_RESULT_BATCHES {
            self.merge_result_batches();
        }
        let (entries, lookup_rows) = self.index.insert(keys)?;
        if !lookup_rows.is_empty() {
            let lookup_result = self.lookup.find(keys, &lookup_rows, database).await?;
            let conversion_errors = self.add_result_batch(&lookup_result.rows)?;
            let batch_index = self.result_batches.len() as u32 - 1;
            for lookup_match in lookup_result.matches {
                let key_result = match lookup_match {
                    LookupMatch::Missing => KeyResult::Missing,
                    LookupMatch::Failed(message) => self.record_error(&message),
                    LookupMatch::FirstOfSeveral(_) if self.step.fails_on_multiple => {
                        self.record_error("more than one row of the table matches")
                    }
                    LookupMatch::Single(row) | LookupMatch::FirstOfSeveral(row)
                        if conversion_errors.contains(row as usize) =>
                    {
                        self.record_error("a returned value is not of its field's type")
                    }
                    LookupMatch::Single(row) | LookupMatch::FirstOfSeveral(row) => KeyResult::Found(batch_index, row),
                };
                self.entries.push((key_result, 0));
            }
        }
        let caches_misses = !self.step.drops_misses && !cx.has_error_hop();
        let mut fetched_count = 0;
        let key_results = entries.into_iter().enumerate().map(|(row, entry)| {
            if rejects.contains(row) {
                return KeyResult::Missing;
            }
            let (key_result, load_number) = &mut self.entries[entry as usize];
            match key_result {
                KeyResult::Found(..) => fetched_count += usize::from(self.cache_model.record_access(load_number)),
                KeyResult::Missing if caches_misses => _ = self.cache_model.record_access(load_number),
                _ => {}
            }
            *key_result
        });
        let key_results = key_results.collect();
        cx.add_to_counter(Counter::Input, fetched_count);
        Ok(key_results)
    }

    fn find_in_memory(&self, keys: &Batch, cx: &StepContext) -> StepResult<Vec<KeyResult>> {
        let Some(table) = &self.preloaded else { return Ok(Vec::new()) };
        let (equalities, other_conditions): (Vec<_>, Vec<_>) =
            self.iter_key_conditions().partition(|(test, ..)| *test == KeyComparator::Equal);
        let sort_options = SortOptions::from_field(&Field::new("", ValueType::String), cx.format_settings());
        let matches_condition = |row: usize, candidate: usize, (test, column, key): &(KeyComparator, usize, usize)| {
            let stored = table.rows.column(*column).get(candidate);
            let compare_with_key = |key: usize| compare_values(&stored, &keys.column(key).get(row), sort_options);
            match test {
                KeyComparator::NotEqual => compare_with_key(*key).is_ne(),
                KeyComparator::Less => compare_with_key(*key).is_lt(),
                KeyComparator::LessOrEqual => compare_with_key(*key).is_le(),
                KeyComparator::Greater => compare_with_key(*key).is_gt(),
                KeyComparator::GreaterOrEqual => compare_with_key(*key).is_ge(),
                KeyComparator::Between => compare_with_key(*key).is_ge() && compare_with_key(key + 1).is_le(),
                _ => cx.format_settings().is_null(&stored) == (*test == KeyComparator::IsNull),
            }
        };
        let encoded_keys = encode_keys(keys, equalities.iter().map(|(.., key)| *key).collect(), cx.format_settings())?;
        let find_first_match = |(row, key): (usize, &[u8])| {
            table
                .find_candidates(key)
                .find(|candidate| other_conditions.iter().all(|test| matches_condition(row, *candidate, test)))
        };
        Ok(encoded_keys
            .iter()
            .map(Box::as_ref)
            .enumerate()
            .map(find_first_match)
            .map(|matched_row| matched_row.map_or(KeyResult::Missing, |row| KeyResult::Found(1, row as u32)))
            .collect())
    }
}
