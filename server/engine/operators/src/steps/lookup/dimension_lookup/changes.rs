//! Inserts new members and versions into a dimension, and updates existing ones.

use samovar_database::{Assignment, Change, Database, KeyConditions};
use samovar_shared::steps::lookup::dimension_lookup::{AttributeChange, DimensionLookup, KeySource, VersionStart};
use samovar_shared::steps::output::keyed::KeyComparator;
use samovar_shared::value::{Comparator, LocalTime};

use super::versions::{LEADING_COLUMN_COUNT, Version, VersionLookup, iter_read_attributes, to_epoch_millis};
use crate::common::connect::{build_assignments, build_parameter};
use crate::prelude::*;
use crate::steps::lookup::technical_keys::{KeyGenerator, append_columns, build_appended_parameter};
use crate::steps::output::write_executor::{WriteExecutor, WritePlan};

const INSERT: usize = 0;
/// Ends the validity of the version that precedes the inserted one.
const CLOSE: usize = 1;
const UPDATE: usize = 2;
const PUNCH_THROUGH: usize = 3;

/// The parameter columns that are appended to the input columns.
#[derive(Clone, Copy)]
enum ExtraColumn {
    RowDate,
    Key,
    Version,
    OldVersion,
    ValidFrom,
    ValidTo,
    ClosedAt,
    Now,
    True,
    False,
}

impl ExtraColumn {
    fn get_value_type(self) -> ValueType {
        match self {
            Self::Key | Self::Version | Self::OldVersion => ValueType::Integer,
            Self::True | Self::False => ValueType::Boolean,
            _ => ValueType::Date,
        }
    }
}

pub struct DimensionUpdater {
    pub has_independent_keys: bool,
    /// Each attribute's column index and change type, and its comparators for a stored value and for an earlier row's.
    compared_attributes: Vec<(usize, AttributeChange, [Comparator; 2])>,
    key_generator: KeyGenerator,
    start: VersionStart,
    start_field: Option<usize>,
    /// The first millisecond of the minimum year, and the last of the maximum year.
    date_range: (i64, i64),
}

impl DimensionUpdater {
    pub async fn new(
        step: &DimensionLookup,
        versions: &VersionLookup,
        input: &Fields,
        unknown_key: i64,
        executor: &mut WriteExecutor,
        cx: &StepContext,
    ) -> StepResult<Self> {
        let database = &executor.writer.database.clone();
        let format_settings = cx.format_settings();
        let key_generator = KeyGenerator::from_dimension(&step.dimension, &versions.lookup.keys.table, database, cx);
        executor.changes =
            build_changes(step, &versions.lookup.keys, input, key_generator.is_auto_increment(), database)?;
        executor.uncounted_change = Some(CLOSE);
        executor.key_column = key_generator.is_auto_increment().then_some(input.len());
        let mut compared_attributes = Vec::new();
        for (attribute, column) in
            iter_read_attributes(step).zip(&versions.lookup.get_fields(database)?[LEADING_COLUMN_COUNT..])
        {
            let column_index = find_column_index(input, &attribute.field)?;
            compared_attributes.push((
                column_index,
                attribute.change,
                [column, &input[column_index]]
                    .map(|other| Comparator::new(&input[column_index], other, format_settings)),
            ));
        }
        if cx.copy_index() == 0 && database.allows_writes() {
            insert_unknown_member_row(step, &versions.lookup.keys.table.name, unknown_key, database).await?;
        }
        let start = if step.uses_alternative_start { step.start } else { VersionStart::Default };
        Ok(Self {
            has_independent_keys: versions.lookup.keys.are_preserved_by(&executor.changes[INSERT].assignments, true),
            compared_attributes,
            key_generator,
            start,
            start_field: (start == VersionStart::Field)
                .then(|| find_column_index(input, &step.start_field))
                .transpose()?,
            date_range: (
                compute_year_start(step.min_year, format_settings),
                compute_year_start(step.max_year + 1, format_settings) - 1,
            ),
        })
    }

    /// Writes the changes for `input`, whose rows are distinct members, and emits the rows. Returns the changed and
    /// added versions.
    pub async fn apply_changes(
        &self,
        input: &Batch,
        lookup_input: &Batch,
        current_versions: &[Option<Arc<Version>>],
        fields: &Arc<Fields>,
        executor: &mut WriteExecutor,
        cx: &mut StepContext,
    ) -> StepResult<Vec<(usize, Version)>> {
        let mut plan = WritePlan::new(input, true);
        let mut changed_versions = Vec::new();
        let dates: Vec<_> = lookup_input.column(input.columns().len()).iter().map(to_epoch_millis).collect();
        for (row, version) in current_versions.iter().enumerate() {
            let Some(version) = version else {
                plan.add_write(row, INSERT);
                continue;
            };
            let required_changes = match self.list_required_changes(input, row, version) {
                Ok(required_changes) => required_changes,
                Err(cause) => {
                    plan.rejects.push((row, RowError::fatal(cause)));
                    break;
                }
            };
            let collect_values = || {
                self.compared_attributes
                    .iter()
                    .map(|(column_index, ..)| input.column(*column_index).get(row).into_owned())
                    .collect()
            };
            if required_changes.contains(&AttributeChange::NewVersion) {
                [INSERT, CLOSE].into_iter().for_each(|change| plan.add_write(row, change));
                let number = version.number.map(|number| number + 1);
                let valid_to = Some(self.date_range.1);
                changed_versions.push((
                    row,
                    Version {
                        key: None,
                        number,
                        valid_from: dates[row],
                        valid_to,
                        values: collect_values(),
                        is_from_stream: true,
                    },
                ));
            } else if !required_changes.is_empty() {
                plan.add_write(row, UPDATE);
                changed_versions.push((row, Version { values: collect_values(), is_from_stream: true, ..**version }));
            }
            if required_changes.contains(&AttributeChange::PunchThrough) {
                plan.add_write(row, PUNCH_THROUGH);
            }
        }
        let mut keys: Vec<_> = current_versions.iter().map(|version| version.as_ref()?.key).collect();
        let inserted_rows: Vec<_> =
            plan.writes.iter().filter(|write| write.change_index == INSERT).map(|write| write.row as usize).collect();
        inserted_rows
            .iter()
            .zip(self.key_generator.allocate_keys(inserted_rows.len(), &mut executor.writer).await?)
            .for_each(|(row, key)| keys[*row] = key);
        plan.parameter_values = self.build_parameter_batch(lookup_input, current_versions, &dates, &keys, cx)?;
        plan.output = input.extend(fields, [Values::Integer(keys.clone().into()).into()]);
        executor.execute_plan(cx, plan).await?.generated_keys.into_iter().for_each(|(row, key)| keys[row] = Some(key));
        Ok(changed_versions.into_iter().map(|(row, version)| (row, Version { key: keys[row], ..version })).collect())
    }

    /// Returns the change type of each attribute that differs from `version`.
    fn list_required_changes(
        &self,
        input: &Batch,
        row: usize,
        version: &Version,
    ) -> Result<Vec<AttributeChange>, ValueError> {
        let mut required_changes = Vec::new();
        for ((column_index, change, comparators), stored) in self.compared_attributes.iter().zip(&version.values) {
            let ordering = comparators[usize::from(version.is_from_stream)]
                .compare(&input.column(*column_index).get(row), stored)?;
            required_changes.extend(ordering.is_ne().then_some(*change));
        }
        Ok(required_changes)
    }

    /// Appends the remaining [`ExtraColumn`]s to `lookup_input`.
    fn build_parameter_batch(
        &self,
        lookup_input: &Batch,
        current_versions: &[Option<Arc<Version>>],
        dates: &[Option<i64>],
        keys: &[Option<i64>],
        cx: &StepContext,
    ) -> StepResult<Batch> {
        let row_count = lookup_input.len();
        let now = jiff::Timestamp::now().as_millisecond();
        let date_column = |dates: Vec<Option<i64>>| (ValueType::Date, Column::from(Values::Date(dates.into())));
        let constant_date_column = |millis: Option<i64>| date_column(vec![millis; row_count]);
        let integer_column =
            |numbers: Vec<Option<i64>>| (ValueType::Integer, Column::from(Values::Integer(numbers.into())));
        let boolean_column =
            |value: bool| (ValueType::Boolean, Column::from(Values::Boolean(vec![value; row_count].into())));
        let (valid_from, closed_at) = match (self.start, self.start_field) {
            (_, Some(column_index)) => {
                let start_column = (ValueType::Date, super::convert_to_dates(lookup_input, column_index, cx)?);
                (start_column.clone(), start_column)
            }
            (VersionStart::RowDate, _) => (date_column(dates.to_vec()), constant_date_column(Some(now))),
            (VersionStart::RangeStart, _) => (
                constant_date_column(Some(compute_year_start(1900, cx.format_settings()))),
                constant_date_column(Some(cx.format_settings().start_time())),
            ),
            (VersionStart::Null, _) => (constant_date_column(None), constant_date_column(None)),
            _ => {
                let starts = current_versions
                    .iter()
                    .zip(dates)
                    .map(|(version, date)| if version.is_some() { *date } else { Some(self.date_range.0) });
                (date_column(starts.collect()), date_column(dates.to_vec()))
            }
        };
        let old_numbers: Vec<_> = current_versions.iter().map(|version| version.as_ref()?.number).collect();
        let new_numbers = old_numbers.iter().map(|old_number| Some(old_number.unwrap_or(0) + 1)).collect();
        let valid_to = constant_date_column(Some(self.date_range.1));
        Ok(append_columns(
            lookup_input,
            vec![
                integer_column(keys.to_vec()),
                integer_column(new_numbers),
                integer_column(old_numbers),
                valid_from,
                valid_to,
                closed_at,
                constant_date_column(Some(now)),
                boolean_column(true),
                boolean_column(false),
            ],
        ))
    }
}

fn compute_year_start(year: i32, format_settings: &FormatSettings) -> i64 {
    format_settings.to_instant(&LocalTime { year, month: 1, day: 1, hour: 0, minute: 0, second: 0, milli: 0 })
}

/// [`INSERT`], [`CLOSE`], [`UPDATE`] and [`PUNCH_THROUGH`].
fn build_changes(
    step: &DimensionLookup,
    lookup: &KeyConditions,
    input: &Fields,
    generates_key: bool,
    database: &Database,
) -> StepResult<Vec<Change>> {
    let table = &lookup.table;
    let key_column = &step.dimension.key_column;
    let build_extra_parameter =
        |extra: ExtraColumn| build_appended_parameter(input.len() + extra as usize, extra.get_value_type(), database);
    let assign =
        |column: &str, value: ExtraColumn| Assignment::new(table, column, build_extra_parameter(value), database);
    let build_field_assignments = |is_written: fn(AttributeChange) -> bool| {
        let attributes = step.attributes.iter().filter(|attribute| is_written(attribute.change));
        build_assignments(table, attributes.map(|attribute| (&*attribute.column, &*attribute.field)), input, database)
    };
    let build_audit_assignments =
        |timestamp_change: AttributeChange, timestamp_column: ExtraColumn, is_last: Option<ExtraColumn>| {
            step.attributes.iter().filter_map(move |attribute| match attribute.change {
                AttributeChange::IsLast => Some(assign(&attribute.column, is_last?)),
                change => (change == timestamp_change || change == AttributeChange::TimeWritten)
                    .then(|| assign(&attribute.column, timestamp_column)),
            })
        };
    let mut insert_assignments =
        build_assignments(table, step.dimension.keys.iter().map(|key| (&*key.column, &*key.field)), input, database)?;
    insert_assignments.extend([
        assign(&step.version_column, ExtraColumn::Version),
        assign(&step.from_column, ExtraColumn::ValidFrom),
        assign(&step.to_column, ExtraColumn::ValidTo),
    ]);
    insert_assignments.extend(
        (!generates_key)
            .then(|| assign(key_column, ExtraColumn::Key))
            .into_iter()
            .chain(build_field_assignments(AttributeChange::requires_field)?),
    );
    insert_assignments.extend(build_audit_assignments(
        AttributeChange::TimeInserted,
        ExtraColumn::Now,
        Some(ExtraColumn::True),
    ));
    let close_assignments = [assign(&step.to_column, ExtraColumn::ClosedAt)]
        .into_iter()
        .chain(build_audit_assignments(AttributeChange::TimeUpdated, ExtraColumn::Now, Some(ExtraColumn::False)));
    // For an in-place update, Kettle writes the row's date instead of the current time.
    let update_assignments = build_field_assignments(AttributeChange::requires_field)?
        .into_iter()
        .chain(build_audit_assignments(AttributeChange::TimeUpdated, ExtraColumn::RowDate, None));
    let punch_through_assignments = build_field_assignments(|change| change == AttributeChange::PunchThrough)?
        .into_iter()
        .chain(build_audit_assignments(AttributeChange::TimeUpdated, ExtraColumn::Now, None));

    let mut member_keys = KeyConditions::new(table);
    let mut version_keys = KeyConditions::new(table);
    for key in &step.dimension.keys {
        member_keys.add_condition(
            &key.column,
            KeyComparator::Equal,
            [build_parameter(input, &key.field, database)?],
            database,
        );
    }
    let mut old_version_keys = member_keys.clone();
    old_version_keys.add_condition(
        &step.version_column,
        KeyComparator::Equal,
        [build_extra_parameter(ExtraColumn::OldVersion)],
        database,
    );
    version_keys.add_condition(key_column, KeyComparator::Equal, [build_extra_parameter(ExtraColumn::Key)], database);
    Ok(vec![
        Change::insert(table, insert_assignments)
            .with_generated_key(generates_key.then(|| database.quote_identifier(key_column)), database),
        Change::update(&old_version_keys, close_assignments.collect()),
        Change::update(&version_keys, update_assignments.collect()),
        Change::update(&member_keys, punch_through_assignments.collect()),
    ])
}

/// Inserts the row that fact rows with no matching member reference, unless it exists.
async fn insert_unknown_member_row(step: &DimensionLookup, table: &str, key: i64, database: &Database) -> StepResult {
    let key_column = database.quote_identifier(&step.dimension.key_column);
    let version_column = database.quote_identifier(&step.version_column);
    let mut connection = database.acquire_connection().await?;
    if connection.query_text_rows(format!("SELECT 1 FROM {table} WHERE {key_column} = {key}")).await?.is_empty() {
        if step.dimension.commit_size > 0 {
            connection.begin().await?;
        }
        let generates_keys = step.dimension.key_source == KeySource::Database;
        let insert = database.build_unknown_member_insert(table, &key_column, &version_column, generates_keys);
        connection.execute(insert).await.with_context(|| "cannot add the row for unknown members")?;
    }
    Ok(())
}
