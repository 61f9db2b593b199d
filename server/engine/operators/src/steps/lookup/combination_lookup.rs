use hashbrown::{HashMap, HashSet};
use samovar_core::batch::compute_java_hash;
use samovar_database::{Assignment, Change, Database, KeyConditions, Lookup, MAX_PIPELINE_STATEMENTS, Writer};
use samovar_runtime::Counter;
use samovar_shared::steps::lookup::combination_lookup::CombinationLookup;
use samovar_shared::steps::output::keyed::KeyComparator;

use super::preloaded::{CacheModel, compute_cache_limit, encode_keys};
use super::technical_keys::{KeyGenerator, append_columns, build_appended_parameter, to_integer_key};
use crate::common::connect::{build_assignments, build_parameter, connect, convert_column};
use crate::prelude::*;
use crate::steps::output::truncation::wait_for_truncations;
use crate::steps::output::write_executor::{WriteExecutor, WritePlan};

const ERROR_CODE: &str = "CBL001";
/// The approximate size of one cached combination.
const CACHE_ENTRY_BYTES: usize = 128;

impl Operator for CombinationLookup {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let database = connect(cx, &self.dimension.connection).await?;
        let mut executor =
            WriteExecutor::new(Writer::new(&database, self.dimension.commit_size.max(0) as u64), ERROR_CODE);
        let process_rows = async {
            let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
            let schema = cx.substitute(&self.dimension.schema);
            let table = cx.substitute(&self.dimension.table);
            wait_for_truncations(cx, &database, &schema, &table).await?;
            let mut resolver = CombinationResolver::new(self, &input, &database, &mut executor, cx).await?;
            while let Some(batch) = cx.next().await? {
                resolver.process_batch(&batch, &database, &mut executor, cx).await?;
            }
            Ok(())
        };
        let result = process_rows.await;
        executor.finish(cx, result).await
    }
}

/// Its parameters read the input columns, followed by the hash, the current time and the technical key.
struct CombinationResolver {
    fields: Arc<Fields>,
    /// The input columns that are copied to the output.
    output_column_indexes: Vec<usize>,
    key_column_indexes: Vec<usize>,
    lookup: Lookup,
    key_generator: KeyGenerator,
    has_independent_keys: bool,
    /// Each combination's technical key, and its load number for `cache_model`.
    cache: HashMap<Box<[u8]>, (Option<i64>, u64)>,
    cache_model: CacheModel,
}

impl CombinationResolver {
    async fn new(
        step: &CombinationLookup,
        input: &Fields,
        database: &Database,
        executor: &mut WriteExecutor,
        cx: &StepContext,
    ) -> StepResult<Self> {
        let dimension = &step.dimension;
        if dimension.keys.is_empty() {
            fail!(InvalidSetting, "no keys are selected");
        }
        let table =
            database.describe_table(&cx.substitute(&dimension.schema), &cx.substitute(&dimension.table)).await?;
        let mut keys = KeyConditions::new(&table);
        let key_generator = KeyGenerator::from_dimension(dimension, &table, database, cx);
        let build_extra_parameter =
            |offset: usize, kind| build_appended_parameter(input.len() + offset, kind, database);
        let mut assignments =
            build_assignments(&table, dimension.keys.iter().map(|key| (&*key.column, &*key.field)), input, database)?;
        let extra_columns = [
            (step.uses_hash, &step.hash_column, build_extra_parameter(0, ValueType::Integer)),
            (!step.time_column.is_empty(), &step.time_column, build_extra_parameter(1, ValueType::Date)),
            (!key_generator.is_auto_increment(), &dimension.key_column, build_extra_parameter(2, ValueType::Integer)),
        ];
        assignments.extend(
            extra_columns
                .into_iter()
                .filter(|(is_used, ..)| *is_used)
                .map(|(_, column, parameter)| Assignment::new(&table, column, parameter, database)),
        );
        if step.uses_hash {
            keys.add_condition(
                &step.hash_column,
                KeyComparator::Equal,
                [build_extra_parameter(0, ValueType::Integer)],
                database,
            );
        }
        for key in &dimension.keys {
            keys.add_condition(
                &key.column,
                KeyComparator::EqualOrNull,
                [build_parameter(input, &key.field, database)?],
                database,
            );
        }
        let key_column_indexes = find_column_indexes(input, dimension.keys.iter().map(|key| &key.field))?;
        let output_column_indexes: Vec<_> = (0..input.len())
            .filter(|column_index| !step.removes_keys || !key_column_indexes.contains(column_index))
            .collect();
        let has_independent_keys = keys.are_preserved_by(&assignments, true);
        executor.key_column = key_generator.is_auto_increment().then_some(output_column_indexes.len());
        executor.add_change(Change::insert(&table, assignments).with_generated_key(
            key_generator.is_auto_increment().then(|| database.quote_identifier(&dimension.key_column)),
            database,
        ));
        let mut resolver = Self {
            fields: cx.build_output_fields(step, input),
            lookup: Lookup::new(keys, [&*dimension.key_column], database).await?,
            cache: HashMap::new(),
            cache_model: CacheModel::new(step.cache_size.try_into().ok()),
            output_column_indexes,
            key_column_indexes,
            key_generator,
            has_independent_keys,
        };
        if step.preload_cache && step.cache_size >= 0 {
            resolver.preload(step, input, database, cx).await?;
        }
        Ok(resolver)
    }

    async fn preload(
        &mut self,
        step: &CombinationLookup,
        input: &Fields,
        database: &Database,
        cx: &StepContext,
    ) -> StepResult {
        let columns: Vec<_> =
            step.dimension.keys.iter().map(|key| &*key.column).chain([&*step.dimension.key_column]).collect();
        let lookup = Lookup::new(self.lookup.keys.clone(), columns, database)
            .await?
            .with_order_by(&database.quote_identifier(&step.dimension.key_column));
        let rows = lookup.read_table(step.cache_size as u64, database).await?;
        let mut conversion_errors = Rejects::default();
        let mut converted_columns = Vec::new();
        for (index, field) in self.key_column_indexes.iter().map(|field| &input[*field]).enumerate() {
            let converter = Converter::new(&rows.fields()[index], field, cx.format_settings());
            converted_columns.push((
                field.kind,
                convert_column(rows.column(index), &converter, ERROR_CODE, &mut conversion_errors)?,
            ));
        }
        let keys = encode_keys(
            &append_columns(&Batch::without_fields(rows.len()), converted_columns),
            (0..self.key_column_indexes.len()).collect(),
            cx.format_settings(),
        )?;
        for (row, key) in keys.into_iter().enumerate().filter(|(row, _)| !conversion_errors.contains(*row)) {
            let (_, load_number) = self
                .cache
                .entry(key)
                .or_insert((to_integer_key(&rows.column(self.key_column_indexes.len()).get(row)), 0));
            cx.add_to_counter(Counter::Input, self.cache_model.record_access(load_number).into());
        }
        Ok(())
    }

    async fn process_batch(
        &mut self,
        batch: &Batch,
        database: &Database,
        executor: &mut WriteExecutor,
        cx: &mut StepContext,
    ) -> StepResult {
        if self.cache.len() * CACHE_ENTRY_BYTES > compute_cache_limit(cx) {
            self.cache.clear();
        }
        let keys = encode_keys(batch, self.key_column_indexes.clone(), cx.format_settings())?;
        let hashes = (0..batch.len()).map(|row| {
            self.key_column_indexes
                .iter()
                .fold(0, |hash, column_index| hash ^ compute_java_hash(batch, *column_index, row, cx.format_settings()))
        });
        let hashes = Values::Integer(hashes.map(i64::from).collect::<Vec<_>>().into());
        let now = Column::repeat(ValueType::Date, &Value::Date(jiff::Timestamp::now().as_millisecond()), batch.len())?;
        let values = append_columns(batch, vec![(ValueType::Integer, hashes.into()), (ValueType::Date, now)]);
        let mut start_row = 0;
        while start_row < batch.len() {
            let (lookup_rows, row_count) = self
                .find_next_chunk(&values.slice(start_row, batch.len() - start_row), &keys[start_row..], database)
                .await?;
            self.process_chunk(
                &batch.slice(start_row, row_count),
                &values.slice(start_row, row_count),
                &keys[start_row..],
                &lookup_rows,
                executor,
                cx,
            )
            .await?;
            start_row += row_count;
        }
        Ok(())
    }

    /// Returns the leading rows whose combinations are uncached and distinct, and the length of the chunk that holds
    /// them.
    async fn find_next_chunk(
        &self,
        values: &Batch,
        keys: &[Box<[u8]>],
        database: &Database,
    ) -> StepResult<(Vec<u32>, usize)> {
        let mut lookup_rows = Vec::new();
        let mut seen_keys = HashSet::new();
        let mut end = values.len();
        for (row, key) in keys.iter().enumerate().filter(|(_, key)| !self.cache.contains_key(*key)) {
            if lookup_rows.len() == MAX_PIPELINE_STATEMENTS || !seen_keys.insert(key) {
                end = row;
                break;
            }
            lookup_rows.push(row as u32);
        }
        let distinct_count = match self.has_independent_keys && lookup_rows.len() > 1 {
            true => {
                self.lookup
                    .keys
                    .count_leading_distinct_rows(&values.take(&lookup_rows.clone().into()), database)
                    .await?
            }
            false => 1,
        };
        let end = lookup_rows.get(distinct_count).map_or(end, |row| *row as usize);
        lookup_rows.truncate(distinct_count);
        Ok((lookup_rows, end))
    }

    async fn process_chunk(
        &mut self,
        input: &Batch,
        values: &Batch,
        keys: &[Box<[u8]>],
        lookup_rows: &[u32],
        executor: &mut WriteExecutor,
        cx: &mut StepContext,
    ) -> StepResult {
        let lookup_result = self.lookup.find(values, lookup_rows, &executor.writer.database).await?;
        let mut technical_keys: Vec<_> =
            keys[..input.len()].iter().map(|key| self.cache.get(key).and_then(|(key, _)| *key)).collect();
        let mut plan = WritePlan::new(input, true);
        for (row, lookup_match) in lookup_rows.iter().map(|row| *row as usize).zip(&lookup_result.matches) {
            match lookup_match.get_row_index() {
                Ok(Some(match_index)) => {
                    technical_keys[row] = to_integer_key(&lookup_result.rows.column(0).get(match_index))
                }
                Ok(None) => plan.add_write(row, 0),
                Err(message) => plan.rejects.push((row, RowError::from_sql_error(ERROR_CODE, message))),
            }
        }
        for (write, key) in
            plan.writes.iter().zip(self.key_generator.allocate_keys(plan.writes.len(), &mut executor.writer).await?)
        {
            technical_keys[write.row as usize] = key;
        }
        let column = Column::from(Values::Integer(technical_keys.clone().into()));
        plan.parameter_values = append_columns(values, vec![(ValueType::Integer, column.clone())]);
        let output_columns = self.output_column_indexes.iter().map(|column_index| input.column(*column_index).clone());
        plan.output = Batch::new(self.fields.clone(), output_columns.chain([column]).collect(), input.len());
        let failed_rows: Vec<_> = plan.rejects.iter().map(|(row, _)| *row).collect();
        let insert_results = executor.execute_plan(cx, plan).await?;
        insert_results.generated_keys.iter().for_each(|(row, key)| technical_keys[*row] = Some(*key));
        let mut lookup_count = insert_results.rejected_rows.len();
        for (row, key) in technical_keys
            .into_iter()
            .enumerate()
            .filter(|(row, _)| !failed_rows.contains(row) && !insert_results.rejected_rows.contains(row))
        {
            lookup_count += usize::from(
                self.cache_model.record_access(&mut self.cache.entry(keys[row].clone()).or_insert((key, 0)).1),
            );
        }
        cx.add_to_counter(Counter::Input, lookup_count);
        Ok(())
    }
}
