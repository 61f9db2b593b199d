//! Kettle's aggregate functions.

use std::collections::HashSet;

use foldhash::fast::RandomState;
use samovar_core::batch::Values;
use samovar_shared::value::{
    Decimal, SortOptions, Value, ValueError, compare_values, get_double_sort_key, write_sort_key,
};

use super::states::Fold;

/// Approximate allocator and hash table overhead of one retained value, in bytes.
const ENTRY_BYTES: usize = 48;

/// Kettle's `isNull`, which treats an empty string as null unless `empty_differs_from_null` is set.
#[inline]
fn is_null_or_empty(value: &Value, sort_options: SortOptions) -> bool {
    value.is_null() || !sort_options.empty_differs_from_null && value.as_str() == Some("")
}

/// Preserves the value type: an Integer average is truncated.
pub struct Sum {
    pub is_average: bool,
}

impl Fold for Sum {
    type State = (Value<'static>, i64);

    #[inline(always)]
    fn add(&self, (total, count): &mut Self::State, value: Value) -> Result<usize, ValueError> {
        match (&mut *total, &value) {
            (Value::Integer(total), Value::Integer(value)) => {
                *total = total.checked_add(*value).ok_or_else(|| build_overflow_error(*total, *value))?;
            }
            (Value::Number(total), Value::Number(value)) => *total += value,
            (Value::BigNumber(total), Value::BigNumber(value)) => *total = &*total + value,
            (_, Value::Null) => return Ok(0),
            (Value::Null, _) => *total = value.into_owned(),
            _ => return Err(ValueError::new("only numeric values can be summed")),
        }
        *count += 1;
        Ok(0)
    }

    #[inline(always)]
    fn add_vectorized(&self, states: &mut [Self::State], values: &Values, group_ids: &[u32], start: usize) -> usize {
        match values {
            Values::Integer(values) => add_while(states, group_ids, start, |total, row| {
                let Value::Integer(total) = total else { return None };
                *total = total.checked_add(values.values()[row])?;
                Some(())
            }),
            Values::Number(values) => add_while(states, group_ids, start, |total, row| {
                let Value::Number(total) = total else { return None };
                *total += values.values()[row];
                Some(())
            }),
            Values::BigNumber(values) => add_while(states, group_ids, start, |total, row| {
                let Value::BigNumber(total) = total else { return None };
                let (sum, scale) = total.as_small()?;
                let (addend, addend_scale) = values.get_small(row)?;
                *total = Decimal::new(sum.checked_add(addend).filter(|_| scale == addend_scale)?, scale);
                Some(())
            }),
            _ => 0,
        }
    }

    fn get_result<'a>(&self, (total, count): &'a mut Self::State) -> Value<'a> {
        match total {
            _ if !self.is_average => total.as_borrowed(),
            Value::Integer(total) => Value::Integer(*total / *count),
            Value::Number(total) => Value::Number(*total / *count as f64),
            Value::BigNumber(total) => total.divide(&Decimal::from(*count)).into(),
            _ => Value::Null,
        }
    }
}

/// Adds rows from `start` to their groups' totals until `add` returns `None`. Returns the number of rows added.
#[inline(always)]
fn add_while(
    states: &mut [(Value<'static>, i64)],
    group_ids: &[u32],
    start: usize,
    add: impl Fn(&mut Value, usize) -> Option<()>,
) -> usize {
    let added_rows = (start..group_ids.len()).map_while(|row| {
        let (total, count) = &mut states[group_ids[row] as usize];
        add(total, row).map(|()| *count += 1)
    });
    added_rows.count()
}

#[cold]
fn build_overflow_error(total: i64, value: i64) -> ValueError {
    ValueError::new(format!("{total} + {value} overflows an Integer; convert the field to BigNumber first"))
}

pub struct Count {
    pub skip_nulls: Option<SortOptions>,
}

impl Fold for Count {
    type State = i64;

    #[inline(always)]
    fn add(&self, count: &mut i64, value: Value) -> Result<usize, ValueError> {
        *count += i64::from(!self.skip_nulls.is_some_and(|sort_options| is_null_or_empty(&value, sort_options)));
        Ok(0)
    }

    #[inline(always)]
    fn add_vectorized(&self, counts: &mut [i64], values: &Values, group_ids: &[u32], start: usize) -> usize {
        if matches!(values, Values::String(_)) {
            return 0;
        }
        group_ids[start..].iter().for_each(|group| counts[*group as usize] += 1);
        group_ids.len() - start
    }

    fn get_result<'a>(&self, count: &'a mut i64) -> Value<'a> {
        Value::Integer(*count)
    }
}

/// Counts distinct values case-sensitively, regardless of the field's sort options.
pub struct Distinct(pub SortOptions);

/// Sort keys of the distinct values. Most fit in a `u128`, which needs no heap allocation.
#[derive(Default)]
pub struct DistinctKeys {
    short_keys: HashSet<u128, RandomState>,
    long_keys: HashSet<Vec<u8>, RandomState>,
}

impl Fold for Distinct {
    type State = DistinctKeys;

    fn add(&self, distinct_keys: &mut DistinctKeys, value: Value) -> Result<usize, ValueError> {
        if is_null_or_empty(&value, self.0) {
            return Ok(0);
        }
        let mut key = Vec::with_capacity(32);
        write_sort_key(&value, SortOptions { empty_differs_from_null: true, ..SortOptions::default() }, &mut key);
        key.resize(key.len().max(size_of::<u128>()), 0);
        let (bytes, is_new) = match key.as_slice().try_into() {
            Ok(word) => (2 * size_of::<u128>(), distinct_keys.short_keys.insert(u128::from_le_bytes(word))),
            Err(_) => (key.capacity() + ENTRY_BYTES, distinct_keys.long_keys.insert(key)),
        };
        Ok(if is_new { bytes } else { 0 })
    }

    fn get_result<'a>(&self, distinct_keys: &'a mut DistinctKeys) -> Value<'a> {
        Value::Integer((distinct_keys.short_keys.len() + distinct_keys.long_keys.len()) as i64)
    }
}

/// Selects one of a group's values as the result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Selection {
    First(SkipPolicy),
    Last(SkipPolicy),
    Min(SkipPolicy),
    Max,
    /// A second non-null value is an error.
    Single,
}

/// Which values are skipped. Kettle's steps differ in whether they skip empty strings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SkipPolicy {
    Nothing,
    Null,
    NullOrEmpty,
}

pub struct Selector(pub Selection, pub SortOptions);

impl Fold for Selector {
    /// `None` until the first row, whose value is stored unconditionally.
    type State = Option<Value<'static>>;

    #[inline(always)]
    fn add(&self, state: &mut Self::State, value: Value) -> Result<usize, ValueError> {
        let Self(selection, sort_options) = *self;
        let is_skipped = |skip_policy, value: &Value| match skip_policy {
            SkipPolicy::Nothing => false,
            SkipPolicy::Null => value.is_null(),
            SkipPolicy::NullOrEmpty => is_null_or_empty(value, sort_options),
        };
        let should_replace = match (&*state, selection) {
            (None, _) => true,
            (Some(_), Selection::First(skip_policy) | Selection::Last(skip_policy) | Selection::Min(skip_policy))
                if is_skipped(skip_policy, &value) =>
            {
                false
            }
            (Some(current), Selection::First(skip_policy)) => skip_policy != SkipPolicy::Nothing && current.is_null(),
            (Some(_), Selection::Last(_)) => true,
            (Some(current), Selection::Min(skip_policy)) => {
                is_skipped(skip_policy, current) || compare_values(&value, current, sort_options).is_lt()
            }
            (Some(current), Selection::Max) => compare_values(&value, current, sort_options).is_gt(),
            (Some(current), Selection::Single) if current.is_null() || value.is_null() => current.is_null(),
            (Some(_), Selection::Single) => {
                return Err(ValueError::new("multiple values can be concatenated only in a String field"));
            }
        };
        if !should_replace {
            return Ok(0);
        }
        let count_heap_bytes = |value: &Value| match value {
            Value::String(text) => text.len(),
            Value::Binary(bytes) => bytes.len(),
            _ => 0,
        };
        let added_bytes = count_heap_bytes(&value).saturating_sub(state.as_ref().map_or(0, count_heap_bytes));
        *state = Some(value.into_owned());
        Ok(added_bytes)
    }

    fn get_result<'a>(&self, state: &'a mut Self::State) -> Value<'a> {
        state.as_ref().map_or(Value::Null, Value::as_borrowed)
    }
}

pub struct Concat(pub String);

impl Fold for Concat {
    type State = Option<String>;

    fn add(&self, state: &mut Self::State, value: Value) -> Result<usize, ValueError> {
        let Some(text) = value.as_str() else { return Ok(0) };
        let joined = state.get_or_insert_default();
        let previous_capacity = joined.capacity();
        if !joined.is_empty() {
            joined.push_str(&self.0);
        }
        joined.push_str(text);
        Ok(joined.capacity() - previous_capacity)
    }

    fn get_result<'a>(&self, state: &'a mut Self::State) -> Value<'a> {
        state.as_deref().into()
    }
}

pub struct Deviation {
    pub is_sample: bool,
}

/// Running state of Welford's algorithm.
#[derive(Default)]
pub struct Moments {
    count: f64,
    mean: f64,
    squared_deviation_sum: f64,
}

impl Fold for Deviation {
    type State = Moments;

    #[inline]
    fn add(&self, moments: &mut Moments, value: Value) -> Result<usize, ValueError> {
        if let Value::Number(number) = value {
            let delta = number - moments.mean;
            moments.count += 1.0;
            moments.mean += delta / moments.count;
            moments.squared_deviation_sum += delta * (number - moments.mean);
        }
        Ok(0)
    }

    fn get_result<'a>(&self, moments: &'a mut Moments) -> Value<'a> {
        let divisor = moments.count - f64::from(self.is_sample);
        (divisor > 0.0).then(|| (moments.squared_deviation_sum / divisor).sqrt()).into()
    }
}

pub struct Quantile {
    pub percent: f64,
    pub nearest_rank: bool,
}

impl Fold for Quantile {
    type State = Vec<f64>;

    #[inline]
    fn add(&self, numbers: &mut Vec<f64>, value: Value) -> Result<usize, ValueError> {
        let Value::Number(number) = value else { return Ok(0) };
        let previous_capacity = numbers.capacity();
        numbers.push(number);
        Ok((numbers.capacity() - previous_capacity) * size_of::<f64>())
    }

    fn get_result<'a>(&self, numbers: &'a mut Vec<f64>) -> Value<'a> {
        if numbers.is_empty() {
            return Value::Null;
        }
        let count = numbers.len() as f64;
        // Ranks start at 1. A fractional rank interpolates between two values (commons-math's Percentile).
        let rank = if self.nearest_rank {
            (self.percent / 100.0 * count).ceil()
        } else {
            self.percent * (count + 1.0) / 100.0
        };
        let rank = rank.clamp(1.0, count);
        let (_, lower, greater_values) =
            numbers.select_nth_unstable_by_key(rank as usize - 1, |number| get_double_sort_key(*number));
        Value::Number(match greater_values.iter().min_by_key(|number| get_double_sort_key(**number)) {
            Some(upper) if rank.fract() > 0.0 => *lower + rank.fract() * (upper - *lower),
            _ => *lower,
        })
    }
}
