//! Vectorized aggregation over groups identified by dense integer ids.
//!
//! Each group accumulates its values in row order, so a floating-point sum equals that of row-by-row evaluation.

mod folds;
mod states;

use std::ops::Range;

use folds::{Concat, Count, Deviation, Distinct, Quantile, Selector, Sum};
pub use folds::{Selection, SkipPolicy};
use samovar_core::batch::{Batch, Column, ColumnBuilder};
use samovar_core::error::{ErrorContext, StepError, StepResult};
use samovar_shared::value::{Converter, Decimal, Field, FormatSettings, SortOptions, Value, ValueError, ValueType};
use states::{AggregateError, GroupStates, create_states};

#[derive(Clone, Debug, PartialEq)]
pub enum Function {
    Sum,
    Average,
    CountRows,
    CountValues,
    CountDistinct,
    Pick(Selection),
    /// Concatenation with the given separator.
    Concat(String),
    Deviation {
        is_sample: bool,
    },
    Percentile {
        percent: f64,
        nearest_rank: bool,
    },
}

impl Function {
    /// Whether a group's state grows with its rows.
    pub fn is_state_unbounded(&self) -> bool {
        matches!(self, Self::CountDistinct | Self::Concat(_) | Self::Percentile { .. })
    }
}

/// Computes one aggregate function over one column, for every group.
pub struct Accumulator {
    /// `None` if the function only counts rows.
    input_index: Option<usize>,
    states: Box<dyn GroupStates>,
    /// Converts input values to the function's argument type.
    input_converter: Option<Converter>,
    /// Converts the function's return type to the type of `result_field`.
    output_converter: Option<Converter>,
    result_field: Field,
    /// The value that replaces a null result.
    null_replacement: Result<Value<'static>, ValueError>,
}

impl Accumulator {
    pub fn new(
        function: &Function,
        input_field: Option<(usize, &Field)>,
        result_field: &Field,
        format_settings: &FormatSettings,
    ) -> Self {
        let field = input_field.map_or(result_field, |(_, field)| field);
        let sort_options = SortOptions { descending: false, ..SortOptions::from_field(field, format_settings) };
        let input_type = field.kind;
        let result_type = result_field.kind;
        let (states, argument_type, return_type) = match function {
            Function::Sum => (create_states(Sum { is_average: false }), result_type, result_type),
            Function::Average => (create_states(Sum { is_average: true }), result_type, result_type),
            Function::CountRows => (create_states(Count { skip_nulls: None }), input_type, ValueType::Integer),
            Function::CountValues => {
                (create_states(Count { skip_nulls: Some(sort_options) }), input_type, ValueType::Integer)
            }
            Function::CountDistinct => (create_states(Distinct(sort_options)), input_type, ValueType::Integer),
            Function::Pick(selection) => (create_states(Selector(*selection, sort_options)), input_type, input_type),
            Function::Concat(separator) => {
                (create_states(Concat(separator.clone())), ValueType::String, ValueType::String)
            }
            &Function::Deviation { is_sample } => {
                (create_states(Deviation { is_sample }), ValueType::Number, ValueType::Number)
            }
            &Function::Percentile { percent, nearest_rank } => {
                (create_states(Quantile { percent, nearest_rank }), ValueType::Number, ValueType::Number)
            }
        };
        let build_converter =
            |from: &Field, kind| Converter::new(from, &Field { kind, ..result_field.clone() }, format_settings);
        let should_trim = matches!(function, Function::Concat(_)) && (field.trim != Default::default() || field.padded);
        let return_field =
            if matches!(function, Function::Pick(_)) { field.clone() } else { Field::new("", return_type) };
        Self {
            input_index: input_field.map(|(column, _)| column),
            states,
            input_converter: (argument_type != input_type || should_trim)
                .then(|| build_converter(field, argument_type)),
            output_converter: (return_type != result_type).then(|| build_converter(&return_field, result_type)),
            result_field: result_field.clone(),
            null_replacement: Ok(Value::Null),
        }
    }

    /// If `is_enabled`, replaces a null result with zero or an empty string.
    pub fn with_nulls_as_zero(mut self, is_enabled: bool) -> Self {
        self.null_replacement = match self.result_field.kind {
            _ if !is_enabled => Ok(Value::Null),
            ValueType::Integer => Ok(Value::Integer(0)),
            ValueType::Number => Ok(Value::Number(0.0)),
            ValueType::BigNumber => Ok(Value::BigNumber(Decimal::ZERO)),
            ValueType::String => Ok("".into()),
            kind => {
                Err(ValueError::new(format!("KETTLE_AGGREGATION_ALL_NULLS_ARE_ZERO is set, but a {kind} has no zero")))
            }
        };
        self
    }

    /// Also appends each row's cumulative result to `running_results`, if given.
    fn add(
        &mut self,
        column: Option<&Column>,
        group_ids: &[u32],
        running_results: Option<&mut ColumnBuilder>,
    ) -> Result<(), AggregateError> {
        let (Some(converter), Some(column)) = (&self.input_converter, column) else {
            return self.states.add(column, group_ids, running_results);
        };
        let mut converted = ColumnBuilder::new(converter.target().kind, column.len());
        let conversion_error = column.iter().enumerate().find_map(|(row, value)| {
            let push_result =
                converter.convert(value).map_err(StepError::from).and_then(|value| converted.push(&value));
            push_result.err().map(|cause| AggregateError { row, cause })
        });
        let converted = converted.finish();
        self.states.add(Some(&converted), &group_ids[..converted.len()], running_results)?;
        conversion_error.map_or(Ok(()), Err)
    }

    fn build_results(&mut self, group_range: Range<usize>) -> StepResult<Column> {
        let mut column = ColumnBuilder::new(self.result_field.kind, group_range.len());
        self.states.visit_results(group_range, &mut |mut value| {
            if let Some(converter) = &self.output_converter {
                value = converter.convert(value)?;
            }
            if value.is_null() {
                column.push(self.null_replacement.as_ref().map_err(Clone::clone)?)
            } else {
                column.push(&value)
            }
        })?;
        Ok(column.finish())
    }
}

/// A step's accumulators. The error for an invalid value is deferred, so that earlier groups can still be emitted.
pub struct Aggregates {
    accumulators: Vec<Accumulator>,
    /// The earliest failing row, its group id, and the error.
    first_error: Option<(usize, u32, StepError)>,
}

impl FromIterator<Accumulator> for Aggregates {
    fn from_iter<I: IntoIterator<Item = Accumulator>>(accumulators: I) -> Self {
        Self { accumulators: accumulators.into_iter().collect(), first_error: None }
    }
}

impl Aggregates {
    /// Ensures that at least `group_count` groups exist.
    pub fn ensure_group_count(&mut self, group_count: usize) {
        self.accumulators.iter_mut().for_each(|accumulator| accumulator.states.ensure_group_count(group_count));
    }

    /// `group_ids` contains the group id of each row.
    pub fn add(&mut self, batch: &Batch, group_ids: &[u32]) {
        for accumulator_index in 0..self.accumulators.len() {
            self.add_to_accumulator(accumulator_index, batch, group_ids, None);
        }
    }

    /// Like [`Self::add`], and returns each row's cumulative results. They are null from the first failing row.
    pub fn add_running(&mut self, batch: &Batch, group_ids: &[u32]) -> Vec<Column> {
        let columns = (0..self.accumulators.len()).map(|accumulator_index| {
            let mut column =
                ColumnBuilder::new(self.accumulators[accumulator_index].result_field.kind, group_ids.len());
            let added_count = self.add_to_accumulator(accumulator_index, batch, group_ids, Some(&mut column));
            (added_count..group_ids.len()).for_each(|_| column.push_null());
            column.finish()
        });
        columns.collect()
    }

    /// Returns the number of rows before the first error.
    fn add_to_accumulator(
        &mut self,
        accumulator_index: usize,
        batch: &Batch,
        group_ids: &[u32],
        running_results: Option<&mut ColumnBuilder>,
    ) -> usize {
        let accumulator = &mut self.accumulators[accumulator_index];
        let add_result =
            accumulator.add(accumulator.input_index.map(|column| batch.column(column)), group_ids, running_results);
        add_result.err().map_or(group_ids.len(), |error| self.record_error(accumulator_index, error, group_ids))
    }

    /// Adds only `rows`, and only to the accumulator at `accumulator_index`.
    pub fn add_rows(&mut self, accumulator_index: usize, batch: &Batch, group_ids: &[u32], rows: &[u32]) {
        let accumulator = &mut self.accumulators[accumulator_index];
        let column = accumulator.input_index.map(|column| batch.column(column).take(&rows.to_vec().into()));
        let selected_group_ids: Vec<u32> = rows.iter().map(|row| group_ids[*row as usize]).collect();
        if let Err(error) = accumulator.add(column.as_ref(), &selected_group_ids, None) {
            self.record_error(accumulator_index, AggregateError { row: rows[error.row] as usize, ..error }, group_ids);
        }
    }

    fn record_error(
        &mut self,
        accumulator_index: usize,
        AggregateError { row, cause }: AggregateError,
        group_ids: &[u32],
    ) -> usize {
        if self.first_error.as_ref().is_none_or(|(earliest_row, ..)| row < *earliest_row) {
            let name = &self.accumulators[accumulator_index].result_field.name;
            let cause =
                cause.map_failure(|cause| cause.with_field(name).with_context(format!("cannot compute {name:?}")));
            self.first_error = Some((row, group_ids[row], cause));
        }
        row
    }

    /// Returns how many of the first `group_count` groups precede the first error.
    pub fn count_valid_groups(&self, group_count: usize) -> usize {
        self.first_error.as_ref().map_or(group_count, |(_, group, _)| group_count.min(*group as usize))
    }

    pub fn take_error(&mut self) -> StepResult {
        self.first_error.take().map_or(Ok(()), |(.., cause)| Err(cause))
    }

    /// Returns one column for each accumulator.
    pub fn build_results(&mut self, group_range: Range<usize>) -> StepResult<Vec<Column>> {
        let results = self.accumulators.iter_mut().map(|accumulator| {
            accumulator
                .build_results(group_range.clone())
                .with_context(|| format!("cannot compute {:?}", accumulator.result_field.name))
        });
        results.collect()
    }

    /// Returns the results of the first `group_count` groups and discards those groups.
    pub fn take_results(&mut self, group_count: usize) -> StepResult<Vec<Column>> {
        let results = self.build_results(0..group_count);
        self.discard_groups(group_count);
        results
    }

    /// Discards the first `group_count` groups and renumbers the rest from 0.
    pub fn discard_groups(&mut self, group_count: usize) {
        self.accumulators.iter_mut().for_each(|accumulator| accumulator.states.discard_groups(group_count));
    }

    /// Returns the memory usage. Accurate only if no group has been discarded.
    pub fn estimate_bytes(&self) -> usize {
        self.accumulators.iter().map(|accumulator| accumulator.states.estimate_bytes()).sum()
    }
}
