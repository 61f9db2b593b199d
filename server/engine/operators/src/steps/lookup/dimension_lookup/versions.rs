//! Finds the version of each row's member at that row's date.

use hashbrown::HashMap;
use samovar_database::{Database, KeyConditions, Lookup, Table};
use samovar_runtime::Counter;
use samovar_shared::steps::lookup::dimension_lookup::{DimensionAttribute, DimensionLookup, VersionStart};
use samovar_shared::steps::output::keyed::KeyComparator;
use samovar_shared::value::split_timestamp;

use crate::common::connect::{build_parameter, convert_column};
use crate::prelude::*;
use crate::steps::lookup::preloaded::{PreloadedTable, compute_cache_limit, encode_keys};
use crate::steps::lookup::technical_keys::{append_columns, build_appended_parameter, to_integer_key};

/// The technical key, the version and the two dates come before the attributes in a lookup's rows.
pub const LEADING_COLUMN_COUNT: usize = 4;
/// The approximate size of one cached version.
const CACHE_ENTRY_BYTES: usize = 512;

pub struct Version {
    pub key: Option<i64>,
    pub number: Option<i64>,
    pub valid_from: Option<i64>,
    pub valid_to: Option<i64>,
    /// The values of the attributes that are read from an input field.
    pub values: Vec<Value<'static>>,
    /// Whether `values` have the input fields' types rather than the table columns'.
    pub is_from_stream: bool,
}

impl Version {
    fn from_row(rows: &Batch, row: usize, attribute_count: usize) -> Self {
        let get_value = |column: usize| rows.column(column).get(row);
        let values = (0..attribute_count).map(|index| get_value(LEADING_COLUMN_COUNT + index).into_owned()).collect();
        Self {
            key: to_integer_key(&get_value(0)),
            number: to_integer_key(&get_value(1)),
            valid_from: to_epoch_millis(get_value(2)),
            valid_to: to_epoch_millis(get_value(3)),
            values,
            is_from_stream: false,
        }
    }

    fn is_valid_at(&self, date: Option<i64>) -> bool {
        self.valid_from <= date && self.valid_to.is_none_or(|valid_to| date < Some(valid_to))
    }
}

pub fn to_epoch_millis(value: Value) -> Option<i64> {
    match value {
        Value::Date(millis) | Value::Integer(millis) => Some(millis),
        Value::Timestamp(nanos) => Some(split_timestamp(nanos).0),
        _ => None,
    }
}

/// The attributes whose columns are read.
pub fn iter_read_attributes(step: &DimensionLookup) -> impl Iterator<Item = &DimensionAttribute> + Clone {
    step.attributes.iter().filter(|attribute| !step.update || attribute.change.requires_field())
}

pub struct VersionLookup {
    /// Its parameters read the input, and then the row's date.
    pub lookup: Lookup,
    attribute_count: usize,
    /// The preloaded table, and each key's column index and converter to the table column's type.
    preloaded: Option<(PreloadedTable, Vec<(usize, Converter)>)>,
    /// The most recently used version of each member.
    cache: HashMap<Box<[u8]>, Arc<Version>>,
    cache_size: usize,
}

impl VersionLookup {
    pub async fn new(
        step: &DimensionLookup,
        table: &Arc<Table>,
        input: &Fields,
        database: &Database,
        cx: &StepContext,
    ) -> StepResult<Self> {
        let mut keys = KeyConditions::new(table);
        let date_parameter = build_appended_parameter(input.len(), ValueType::Date, database);
        for key in &step.dimension.keys {
            keys.add_condition(
                &key.column,
                KeyComparator::Equal,
                [build_parameter(input, &key.field, database)?],
                database,
            );
        }
        keys.add_condition(&step.from_column, KeyComparator::LessOrEqual, [date_parameter.clone()], database);
        if step.start == VersionStart::Field || step.uses_alternative_start && step.start == VersionStart::Null {
            keys.allow_null_in_last();
        }
        keys.add_condition(&step.to_column, KeyComparator::Greater, [date_parameter], database);

        let should_preload = step.preload_cache && !step.update;
        let attribute_count = iter_read_attributes(step).count();
        let leading_columns = [&step.dimension.key_column, &step.version_column, &step.from_column, &step.to_column];
        let natural_key_columns = step.dimension.keys.iter().filter(|_| should_preload).map(|key| &key.column);
        let columns = leading_columns
            .into_iter()
            .chain(iter_read_attributes(step).map(|attribute| &attribute.column))
            .chain(natural_key_columns);
        let lookup = Lookup::new(keys, columns.map(|name| name.as_str()).collect::<Vec<_>>(), database)
            .await?
            .with_narrow_ranges();
        let columns = lookup.get_fields(database)?;
        let mut preloaded = None;
        if should_preload {
            let natural_key_indexes = LEADING_COLUMN_COUNT + attribute_count..columns.len();
            let rows = lookup.read_table(0, database).await?;
            let sources = find_column_indexes(input, step.dimension.keys.iter().map(|key| &key.field))?
                .into_iter()
                .zip(natural_key_indexes.clone());
            let sources = sources
                .map(|(field, column)| (field, Converter::new(&input[field], &columns[column], cx.format_settings())))
                .collect();
            preloaded =
                Some((PreloadedTable::new(rows, natural_key_indexes.collect(), cx.format_settings())?, sources));
        }
        let max_entries = compute_cache_limit(cx) / CACHE_ENTRY_BYTES;
        let cache_size = if step.cache_size == 0 {
            max_entries
        } else {
            max_entries.min((step.cache_size.max(0) * 11 / 10) as usize)
        };
        Ok(Self { lookup, attribute_count, preloaded, cache: HashMap::new(), cache_size })
    }

    pub fn cache_version(&mut self, key: &[u8], version: Arc<Version>) {
        if self.cache.len() >= self.cache_size && !self.cache.contains_key(key) {
            self.cache.clear();
        }
        if self.cache_size > 0 {
            self.cache.insert(key.into(), version);
        }
    }

    /// `lookup_input` has each row's date as its last column.
    pub async fn find_versions(
        &mut self,
        lookup_input: &Batch,
        keys: &[Box<[u8]>],
        database: &Database,
        cx: &StepContext,
    ) -> StepResult<Vec<Option<Arc<Version>>>> {
        let get_date = |row: usize| to_epoch_millis(lookup_input.column(lookup_input.columns().len() - 1).get(row));
        if let Some((table, sources)) = &self.preloaded {
            let mut conversion_errors = Rejects::default();
            let converted_columns = sources.iter().map(|(field, converter)| {
                Ok((
                    converter.target().kind,
                    convert_column(lookup_input.column(*field), converter, "", &mut conversion_errors)?,
                ))
            });
            let key_batch = append_columns(
                &Batch::without_fields(lookup_input.len()),
                converted_columns.collect::<StepResult<_>>()?,
            );
            if !conversion_errors.is_empty() {
                fail!(IncompatibleFields, "a key is not of its column's type");
            }
            let list_candidates = |key| {
                table
                    .find_candidates(key)
                    .map(|candidate| Version::from_row(&table.rows, candidate, self.attribute_count))
            };
            let keys = encode_keys(&key_batch, (0..sources.len()).collect(), cx.format_settings())?;
            return Ok(keys
                .iter()
                .enumerate()
                .map(|(row, key)| list_candidates(key).find(|version| version.is_valid_at(get_date(row))).map(Arc::new))
                .collect());
        }
        let get_cached = |cache: &HashMap<Box<[u8]>, Arc<Version>>, row: usize| {
            cache.get(&keys[row]).filter(|version| version.is_valid_at(get_date(row))).cloned()
        };
        let mut versions: Vec<_> = (0..lookup_input.len()).map(|row| get_cached(&self.cache, row)).collect();
        let lookup_rows: Vec<_> =
            (0..lookup_input.len() as u32).filter(|row| versions[*row as usize].is_none()).collect();
        let lookup_result = self.lookup.find(lookup_input, &lookup_rows, database).await?;
        for (row, lookup_match) in lookup_rows.iter().zip(&lookup_result.matches) {
            versions[*row as usize] = lookup_match
                .get_row_index()
                .map_err(str::to_owned)?
                .map(|match_index| Arc::new(Version::from_row(&lookup_result.rows, match_index, self.attribute_count)));
        }
        // Kettle counts the misses of its cache, which it fills one row at a time.
        for (row, version) in versions.iter().enumerate() {
            if get_cached(&self.cache, row).is_none() {
                cx.add_to_counter(Counter::Input, 1);
                version.iter().for_each(|version| self.cache_version(&keys[row], version.clone()));
            }
        }
        Ok(versions)
    }
}
