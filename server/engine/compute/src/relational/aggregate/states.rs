//! Applies a [`Fold`] to a column, with one state for each group.

use std::ops::Range;

use samovar_core::batch::{Column, ColumnBuilder, Values};
use samovar_core::error::{StepError, StepResult};
use samovar_shared::value::{Value, ValueError};

/// An aggregate function over the values of one group.
pub trait Fold: Send + Sync + 'static {
    type State: Default + Send + Sync;

    /// Adds `value` to `state`. Returns the number of heap bytes by which `state` grew.
    fn add(&self, state: &mut Self::State, value: Value) -> Result<usize, ValueError>;

    /// Fast path for a column without nulls. Adds rows from `start` up to the first that needs [`Fold::add`], and
    /// returns the number of rows added.
    #[inline(always)]
    fn add_vectorized(
        &self,
        _states: &mut [Self::State],
        _values: &Values,
        _group_ids: &[u32],
        _start: usize,
    ) -> usize {
        0
    }

    fn get_result<'a>(&self, state: &'a mut Self::State) -> Value<'a>;
}

pub struct AggregateError {
    pub row: usize,
    pub cause: StepError,
}

pub trait GroupStates: Send + Sync {
    fn ensure_group_count(&mut self, group_count: usize);
    /// If `column` is `None`, every value is null.
    fn add(
        &mut self,
        column: Option<&Column>,
        group_ids: &[u32],
        running_results: Option<&mut ColumnBuilder>,
    ) -> Result<(), AggregateError>;
    fn visit_results(&mut self, group_range: Range<usize>, visit: &mut dyn FnMut(Value) -> StepResult) -> StepResult;
    fn discard_groups(&mut self, group_count: usize);
    fn estimate_bytes(&self) -> usize;
}

pub fn create_states(fold: impl Fold) -> Box<dyn GroupStates> {
    Box::new(FoldStates { fold, states: Vec::new(), heap_bytes: 0 })
}

struct FoldStates<F: Fold> {
    fold: F,
    states: Vec<F::State>,
    heap_bytes: usize,
}

impl<F: Fold> GroupStates for FoldStates<F> {
    fn ensure_group_count(&mut self, group_count: usize) {
        self.states.resize_with(group_count.max(self.states.len()), F::State::default);
    }

    fn add(
        &mut self,
        column: Option<&Column>,
        group_ids: &[u32],
        running_results: Option<&mut ColumnBuilder>,
    ) -> Result<(), AggregateError> {
        let get_value = |row| column.map_or(Value::Null, |column| column.get(row));
        if let Some(running_results) = running_results {
            return group_ids.iter().enumerate().try_for_each(|(row, group)| {
                let state = &mut self.states[*group as usize];
                let add_result = self.fold.add(state, get_value(row)).map_err(StepError::from);
                add_result
                    .and_then(|_| running_results.push(&self.fold.get_result(state)))
                    .map_err(|cause| AggregateError { row, cause })
            });
        }
        let has_no_nulls = |column: &&Column| column.validity().is_none_or(|validity| validity.null_count() == 0);
        let values = column.filter(has_no_nulls).map(Column::values);
        let mut row = 0;
        while row < group_ids.len() {
            row += values.map_or(0, |values| self.fold.add_vectorized(&mut self.states, values, group_ids, row));
            if let Some(group) = group_ids.get(row) {
                let add_result = self.fold.add(&mut self.states[*group as usize], get_value(row));
                self.heap_bytes += add_result.map_err(|cause| AggregateError { row, cause: cause.into() })?;
                row += 1;
            }
        }
        Ok(())
    }

    fn visit_results(&mut self, group_range: Range<usize>, visit: &mut dyn FnMut(Value) -> StepResult) -> StepResult {
        self.states[group_range].iter_mut().try_for_each(|state| visit(self.fold.get_result(state)))
    }

    fn discard_groups(&mut self, group_count: usize) {
        self.states.drain(..group_count);
    }

    fn estimate_bytes(&self) -> usize {
        self.states.capacity() * size_of::<F::State>() + self.heap_bytes
    }
}
