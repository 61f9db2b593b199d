//! Converts the rows that the engine sampled into the web UI's tables.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use samovar_core::batch::{Batch, Column as BatchColumn};
use samovar_runtime::{Run, Sample};
use samovar_shared::api::rows::{Column, ColumnChange, ColumnProfile, RowSample, StepRows, StreamRole};
use samovar_shared::names::is_same_name;
use samovar_shared::value::{Fields, TextFormat, Value, ValueType};

const MAX_ROWS: usize = 1000;
/// However wide a table is, this many rows are sent, which includes all rows of a breakpoint's hit.
pub const MIN_ROWS: usize = 50;
/// Limits the row count of wide tables, so that a response stays fast to send and parse.
const MAX_CELLS: usize = 50_000;
const MAX_CELL_BYTES: usize = 1000;
const MAX_HISTOGRAM_BINS: usize = 12;

/// The retained rows of one stream, with random access to their cells.
pub struct RowTable {
    pub run: Run,
    pub role: StreamRole,
    pub fields: Arc<Fields>,
    pub batches: Vec<Batch>,
    /// The number of rows in the stream, whether retained or not.
    pub total_row_count: u64,
    /// The index of the first row of each batch, followed by the number of retained rows.
    offsets: Vec<usize>,
    formats: Vec<TextFormat>,
}

impl RowTable {
    pub fn new(run: &Run, role: StreamRole, batches: Vec<Batch>) -> Self {
        let fields = batches.first().map(|batch| batch.fields().clone()).unwrap_or_default();
        let formats = fields.iter().map(|field| TextFormat::new(field, run.format_settings())).collect();
        let mut offsets = vec![0];
        batches.iter().for_each(|batch| offsets.push(offsets[offsets.len() - 1] + batch.len()));
        Self {
            run: run.clone(),
            role,
            fields,
            total_row_count: offsets[batches.len()] as u64,
            batches,
            offsets,
            formats,
        }
    }

    pub fn from_sample(run: &Run, role: StreamRole, sample: Sample) -> Self {
        Self { total_row_count: sample.total_row_count, ..Self::new(run, role, sample.batches) }
    }

    pub fn get_retained_row_count(&self) -> usize {
        self.offsets[self.batches.len()]
    }

    pub fn is_complete(&self) -> bool {
        self.get_retained_row_count() as u64 == self.total_row_count
    }

    fn locate_cell(&self, row: usize, column: usize) -> Option<(&BatchColumn, usize)> {
        let batch_index = self.offsets.partition_point(|offset| *offset <= row) - 1;
        Some((self.batches.get(batch_index)?.columns().get(column)?, row - self.offsets[batch_index]))
    }

    /// Returns false for a lazy value that does not convert to its type.
    pub fn is_converted(&self, row: usize, column: usize) -> bool {
        self.locate_cell(row, column).is_none_or(|(values, index)| values.get_unconverted(index).is_none())
    }

    /// A lazy value that does not convert is null.
    pub fn get_value(&self, row: usize, column: usize) -> Value<'_> {
        let cell = self.locate_cell(row, column).filter(|_| self.is_converted(row, column));
        cell.map_or(Value::Null, |(values, index)| values.get(index))
    }

    /// Returns the value as Kettle formats it, with the project's secrets masked.
    pub fn get_text(&self, row: usize, column: usize) -> Option<String> {
        let (values, index) = self.locate_cell(row, column)?;
        let (text, _) = read_cell(values, index, |value| self.formats[column].format(value));
        text.map(|text| self.run.mask_project_secrets(text))
    }
}

pub fn build_step_rows(step: &str, inputs: &[RowTable], outputs: &[RowTable]) -> StepRows {
    let inputs: Vec<_> = inputs.iter().map(build_stream).collect();
    let mut outputs: Vec<_> = outputs.iter().map(build_stream).collect();
    if !inputs.is_empty() {
        for output in &mut outputs {
            let aligned_input = inputs.iter().find(|input| are_rows_aligned(input, output));
            output
                .columns
                .iter_mut()
                .for_each(|column| column.change = detect_change(column, step, &inputs, aligned_input));
        }
    }
    StepRows { inputs, outputs, ..StepRows::default() }
}

/// Returns the rows that `step` sent to each target, or to all targets, followed by the rows that it rejected.
pub fn list_output_samples(run: &Run, step: &str) -> Vec<(StreamRole, Sample)> {
    let Some(samples) = run.get_samples(step) else { return Vec::new() };
    let mut outputs: Vec<_> =
        samples.targets.into_iter().map(|(target, sample)| (StreamRole::To(target), sample)).collect();
    if outputs.is_empty() {
        outputs.push((StreamRole::Output, samples.output));
    } else {
        let hops = run
            .get_progress()
            .into_iter()
            .filter(|progress| progress.name == step)
            .flat_map(|progress| progress.sent_row_counts);
        for role in hops.filter(|(_, sent_count)| *sent_count == 0).map(|(target, _)| StreamRole::To(target)) {
            if outputs.iter().all(|(other_role, _)| *other_role != role) {
                outputs.push((role, Sample::default()));
            }
        }
    }
    if samples.rejected.total_row_count > 0 {
        outputs.push((StreamRole::Rejected, samples.rejected));
    }
    outputs
}

/// How many of `row_count` rows with `column_count` columns are sent to the web UI.
pub fn limit_visible_rows(row_count: usize, column_count: usize) -> usize {
    row_count.min(MAX_ROWS).min((MAX_CELLS / column_count.max(1)).max(MIN_ROWS))
}

/// The text and the value of each cell in the column `index`.
pub fn read_cells(
    sample: &Sample,
    index: usize,
    format_value: impl Fn(&Value) -> Option<String> + Copy,
) -> impl Iterator<Item = (Option<String>, Value<'_>)> {
    sample.batches.iter().flat_map(move |batch| {
        (0..batch.len()).map(move |row| match batch.columns().get(index) {
            Some(column) => read_cell(column, row, format_value),
            None => (format_value(&Value::Null), Value::Null),
        })
    })
}

/// A lazy value that does not convert shows its source text.
fn read_cell(
    column: &BatchColumn,
    row: usize,
    format_value: impl Fn(&Value) -> Option<String>,
) -> (Option<String>, Value<'_>) {
    if let Some(unconverted) = column.get_unconverted(row) {
        return (Some(unconverted.to_preview_text()), Value::Null);
    }
    let value = column.get(row);
    (format_value(&value), value)
}

fn build_stream(table: &RowTable) -> RowSample {
    let visible_row_count = limit_visible_rows(table.get_retained_row_count(), table.fields.len());
    let columns = table.fields.iter().enumerate().map(|(index, field)| {
        let (cells, numbers): (Vec<_>, Vec<_>) = (0..visible_row_count)
            .map(|row| (table.get_text(row, index).map(truncate_cell), to_number(&table.get_value(row, index))))
            .unzip();
        Column {
            name: field.name.clone(),
            kind: field.kind,
            mask: field.mask.clone(),
            origin: field.origin.clone(),
            change: None,
            profile: compute_profile(field.kind, &cells, &numbers),
            cells,
        }
    });
    RowSample {
        role: table.role.clone(),
        row_count: table.total_row_count,
        sample_row_count: visible_row_count,
        columns: columns.collect(),
    }
}

pub fn truncate_cell(mut text: String) -> String {
    if text.len() > MAX_CELL_BYTES {
        text.truncate(text.floor_char_boundary(MAX_CELL_BYTES));
        text.push('…');
    }
    text
}

/// Converts a numeric or temporal `value` to a finite `f64`. Returns `None` for other types.
fn to_number(value: &Value) -> Option<f64> {
    let number = match value {
        Value::Integer(number) | Value::Date(number) => *number as f64,
        Value::Number(number) => *number,
        Value::BigNumber(number) => number.to_f64(),
        Value::Timestamp(nanos) => *nanos as f64,
        _ => return None,
    };
    number.is_finite().then_some(number)
}

fn compute_profile(kind: ValueType, cells: &[Option<String>], numbers: &[Option<f64>]) -> ColumnProfile {
    let mut counts: HashMap<&String, usize> = HashMap::new();
    cells.iter().flatten().for_each(|text| *counts.entry(text).or_default() += 1);
    let mut value_counts: Vec<_> = counts.into_iter().collect();
    value_counts.sort_unstable_by_key(|&(text, count)| (std::cmp::Reverse(count), text));

    let mut sorted_values: Vec<(f64, &String)> =
        numbers.iter().zip(cells).filter_map(|(number, text)| number.zip(text.as_ref())).collect();
    sorted_values.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut histogram = Vec::new();
    if let (Some((min, _)), Some((max, _))) = (sorted_values.first(), sorted_values.last()) {
        let range_width = max - min;
        // An integer column has no more bins than possible values, since some bins would always be empty.
        let max_bin_count = if kind == ValueType::Integer || range_width == 0.0 { range_width + 1.0 } else { f64::MAX };
        let bin_count = MAX_HISTOGRAM_BINS.min(max_bin_count as usize);
        histogram.resize(bin_count, 0);
        for (number, _) in &sorted_values {
            histogram[(((number - min) / range_width * bin_count as f64) as usize).min(bin_count - 1)] += 1;
        }
    }
    let bounds = sorted_values.first().zip(sorted_values.last()).map(|(min, max)| (min.1, max.1));
    let bounds = bounds.or_else(|| cells.iter().flatten().min().zip(cells.iter().flatten().max()));
    ColumnProfile {
        null_count: cells.iter().filter(|cell| cell.is_none()).count(),
        distinct_count: value_counts.len(),
        range: bounds.map(|(min, max)| (min.clone(), max.clone())),
        histogram,
        top_values: value_counts.iter().take(MAX_HISTOGRAM_BINS).map(|&(text, count)| (text.clone(), count)).collect(),
    }
}

fn find_matching_column<'a>(stream: &'a RowSample, column: &Column) -> Option<&'a Column> {
    stream.columns.iter().find(|other| is_same_name(&other.name, &column.name))
}

fn has_same_cells(a: &Column, b: &Column) -> bool {
    a.cells.iter().zip(&b.cells).all(|(a, b)| a == b)
}

/// Returns whether each output row corresponds to the input row at the same index, which is assumed if the column with
/// the most distinct values is unchanged.
fn are_rows_aligned(input: &RowSample, output: &RowSample) -> bool {
    let max_distinct_count = input.columns.iter().map(|column| column.profile.distinct_count).max();
    let mut key_columns =
        input.columns.iter().filter(|column| Some(column.profile.distinct_count) == max_distinct_count);
    input.row_count == output.row_count
        && key_columns.any(|key| {
            find_matching_column(output, key).is_some_and(|output_column| has_same_cells(key, output_column))
        })
}

fn detect_change(
    column: &Column,
    step: &str,
    inputs: &[RowSample],
    aligned_input: Option<&RowSample>,
) -> Option<ColumnChange> {
    let input_columns: Vec<&Column> = inputs.iter().filter_map(|input| find_matching_column(input, column)).collect();
    let Some(first) = input_columns.first() else { return Some(ColumnChange::New) };
    let is_redefined = column.origin == step || (column.kind, &column.mask) != (first.kind, &first.mask);
    // A step that modifies values in place leaves the field metadata unchanged, so the values must be compared.
    let has_changed_values = || match aligned_input.and_then(|input| find_matching_column(input, column)) {
        Some(input_column) => !has_same_cells(input_column, column),
        None => {
            let input_values: HashSet<_> = input_columns.iter().flat_map(|other| &other.cells).collect();
            inputs.iter().all(|input| input.sample_row_count as u64 == input.row_count)
                && column.cells.iter().any(|cell| !input_values.contains(cell))
        }
    };
    (is_redefined || has_changed_values()).then_some(ColumnChange::Changed)
}
