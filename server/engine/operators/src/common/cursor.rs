//! Reads inputs in key order, sorting them if necessary.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use samovar_compute::relational::merge::RunMerger;
use samovar_compute::relational::{KeyEncoder, KeyPart, Keys, Sorter, infer_sort_order};
use samovar_core::batch::Batch;
use samovar_core::binding::find_column_indexes;
use samovar_core::error::{ErrorContext, StepResult, fail};
use samovar_runtime::{Input, StepContext};
use samovar_shared::value::{Field, Fields, ValueType};

/// A position in a sorted stream.
pub struct Cursor {
    /// After the end of the stream this is one row of nulls, so that [`Batch::take`] always has a source row.
    pub batch: Batch,
    pub row: usize,
    keys: Keys,
    encoder: KeyEncoder,
    source: Source,
}

enum Source {
    Input(Input),
    Sorted(Box<RunMerger>),
    Ended,
}

impl Cursor {
    fn new(source: Source, fields: Arc<Fields>, encoder: KeyEncoder) -> Self {
        Self { batch: Batch::new_null(fields, 1), row: 0, keys: Keys::default(), encoder, source }
    }

    /// Reads the output of `sorter`. `encoder` must encode the sorter's keys or a prefix of them.
    pub async fn from_sorter(sorter: Sorter, fields: Arc<Fields>, encoder: KeyEncoder) -> StepResult<Self> {
        Ok(Self::new(Source::Sorted(Box::new(sorter.finish().await?)), fields, encoder))
    }

    /// Loads the next batch if the current one is exhausted. Returns whether there is a current row.
    pub async fn load_next_batch(&mut self, cx: &mut StepContext) -> StepResult<bool> {
        if self.get_key().is_some() {
            return Ok(true);
        }
        let next = match &mut self.source {
            Source::Input(input) => cx.next_from(*input).await?,
            Source::Sorted(merge) => merge.next().await?,
            Source::Ended => return Ok(false),
        };
        match next {
            Some(batch) => (self.keys, self.batch, self.row) = (self.encoder.encode(&batch)?, batch, 0),
            None => *self = Self::new(Source::Ended, self.batch.fields().clone(), self.encoder.clone()),
        }
        Ok(self.get_key().is_some())
    }

    /// Returns the current row's key, or `None` at the end of the batch.
    #[inline]
    pub fn get_key(&self) -> Option<&[u8]> {
        (self.row < self.keys.row_count()).then(|| self.keys.get(self.row))
    }

    pub fn get_last_key(&self) -> Option<&[u8]> {
        self.keys.row_count().checked_sub(1).map(|row| self.keys.get(row))
    }

    /// Returns the range of consecutive rows in this batch, from the current row, whose key equals `key`.
    #[inline]
    pub fn find_rows_with_key(&self, key: &[u8]) -> Range<usize> {
        self.row
            ..(self.row..self.keys.row_count()).find(|row| self.keys.get(*row) != key).unwrap_or(self.keys.row_count())
    }

    fn has_ended(&self) -> bool {
        matches!(self.source, Source::Ended)
    }
}

/// Row indexes of two inputs, paired by equal key. An unmatched row pairs with `None`, and duplicate keys pair in
/// order.
pub struct RowPairs(pub Vec<(Option<usize>, Option<usize>)>);

impl RowPairs {
    /// Returns the next pairs, which index the cursors' current batches.
    pub async fn next(left: &mut Cursor, right: &mut Cursor, cx: &mut StepContext) -> StepResult<Option<Self>> {
        left.load_next_batch(cx).await?;
        right.load_next_batch(cx).await?;
        let mut pairs = Vec::new();
        loop {
            let ordering = match (left.get_key(), right.get_key()) {
                (Some(left_key), Some(right_key)) => left_key.cmp(right_key),
                (Some(_), None) if right.has_ended() => Ordering::Less,
                (None, Some(_)) if left.has_ended() => Ordering::Greater,
                _ => return Ok((!pairs.is_empty()).then_some(Self(pairs))),
            };
            pairs.push((ordering.is_le().then_some(left.row), ordering.is_ge().then_some(right.row)));
            left.row += usize::from(ordering.is_le());
            right.row += usize::from(ordering.is_ge());
        }
    }
}

/// One of the inputs of a merging step.
pub struct SortedInput {
    pub step: String,
    input: Input,
    pub fields: Arc<Fields>,
    pub has_rows: bool,
    key_indexes: Vec<usize>,
}

impl SortedInput {
    /// Waits for the first batch from each of `steps`, which are (step name, key field names) pairs.
    pub async fn resolve_all<'a, K: AsRef<str> + 'a>(
        steps: impl IntoIterator<Item = (&'a str, &'a [K])>,
        cx: &mut StepContext,
    ) -> StepResult<Vec<Self>> {
        let mut named_inputs: Vec<(&str, &[K], Input)> = Vec::new();
        for (step, keys) in steps {
            let input = cx.find_input(step)?;
            if named_inputs.iter().any(|(.., other)| *other == input) {
                fail!(InvalidSetting, "the step {step:?} is selected for two inputs; copy its rows to a second step");
            }
            named_inputs.push((step, keys, input));
        }
        cx.set_validated_fields(
            named_inputs.iter().flat_map(|(_, keys, _)| keys.iter().map(|key| key.as_ref().to_owned())).collect(),
        );
        let mut inputs = Vec::new();
        for (step, keys, input) in named_inputs {
            let has_rows = cx.peek_fields(input).await?.is_some();
            let fields = cx.resolve_input_fields(input).await?;
            let key_indexes = find_column_indexes(&fields, keys.iter().filter(|_| has_rows))
                .with_context(|| format!("rows from {step:?}"))?;
            inputs.push(Self { step: step.to_owned(), input, fields, has_rows, key_indexes });
        }
        Ok(inputs)
    }

    pub fn get_key_fields(&self) -> impl Iterator<Item = &Field> {
        self.key_indexes.iter().map(|column| &self.fields[*column])
    }

    /// Returns the fields whose types and sort options order all inputs: the keys of the first non-empty input, as in
    /// Kettle.
    pub fn get_common_order(inputs: &[Self]) -> Vec<Field> {
        let mut non_empty_inputs = inputs.iter().filter(|input| input.has_rows);
        // With fewer than two non-empty inputs nothing matches, so no sort is needed.
        if non_empty_inputs.clone().count() < 2 {
            return Vec::new();
        }
        let mut order: Vec<Field> =
            non_empty_inputs.next().into_iter().flat_map(Self::get_key_fields).cloned().collect();
        for input in non_empty_inputs {
            order.truncate(input.key_indexes.len());
            order.iter_mut().zip(input.get_key_fields()).for_each(|(sort_field, key)| widen_key_type(sort_field, key));
        }
        order
    }

    /// Returns whether an upstream sort guarantees that the rows are in `order`.
    fn is_presorted(&self, order: &[Field], cx: &StepContext) -> bool {
        let sort_key_names = infer_sort_order(cx.document(), &self.step);
        let get_sort_options =
            |field: &Field| (field.kind, field.case_insensitive, field.descending, field.collator.clone(), field.trim);
        sort_key_names.len() >= order.len()
            && self.key_indexes.iter().zip(order).zip(&sort_key_names).all(|((column, sort_field), name)| {
                self.fields.find_index(name) == Some(*column)
                    && get_sort_options(&self.fields[*column]) == get_sort_options(sort_field)
            })
    }

    async fn open(self, order: &[Field], cx: &mut StepContext) -> StepResult<Cursor> {
        let parts = self.key_indexes.iter().zip(order);
        let parts = parts
            .map(|(column, sort_field)| KeyPart::new(*column, &self.fields[*column], sort_field, cx.format_settings()));
        let encoder = parts.collect::<StepResult<KeyEncoder>>()?;
        if !self.has_rows || self.is_presorted(order, cx) {
            return Ok(Cursor::new(Source::Input(self.input), self.fields, encoder));
        }
        // Even the last row may be out of order, so the whole input must be read first.
        let mut sorter = Sorter::new(encoder.clone(), &cx.create_task_context());
        while let Some(batch) = cx.next_from(self.input).await? {
            sorter.add(&batch).await?;
        }
        if !sorter.finish_input().await? {
            let names: Vec<&str> = self.get_key_fields().map(|field| field.name.as_str()).collect();
            cx.logger().notice(format!(
                "sorted the rows from {:?}, which were not in order of {}",
                self.step,
                names.join(", ")
            ));
        }
        Cursor::from_sorter(sorter, self.fields, encoder).await
    }
}

/// Widens an Integer `sort_field` to the numeric type of `other`, so that 2 does not match 2.4.
pub fn widen_key_type(sort_field: &mut Field, other: &Field) {
    if sort_field.kind == ValueType::Integer && other.kind.is_numeric() {
        sort_field.kind = other.kind;
    }
}

/// Opens a cursor for each of `inputs`, all sorted by `order`.
pub async fn open_sorted_cursors(
    inputs: Vec<SortedInput>,
    order: &[Field],
    cx: &mut StepContext,
) -> StepResult<Vec<Cursor>> {
    let mut cursors = Vec::with_capacity(inputs.len());
    for input in inputs {
        cursors.push(input.open(order, cx).await?);
    }
    Ok(cursors)
}
