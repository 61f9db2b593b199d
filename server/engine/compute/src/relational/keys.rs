//! Encodes key fields as bytes whose order matches Kettle's comparison of the fields.

use std::sync::Arc;

use icu_collator::options::{CollatorOptions, Strength};
use icu_collator::{Collator, CollatorBorrowed, CollatorPreferences};
use samovar_core::batch::{Batch, Values};
use samovar_core::error::{ErrorContext, StepError, StepResult};
use samovar_shared::value::{Collation, Converter, Field, Fields, FormatSettings, SortOptions, Value, write_sort_key};

/// One field of a key.
#[derive(Clone)]
pub struct KeyPart {
    pub(super) column_index: usize,
    pub(super) sort_options: SortOptions,
    converter: Option<Box<Converter>>,
    collator: Option<Arc<CollatorBorrowed<'static>>>,
}

impl KeyPart {
    /// Compares the column of `input_field` by the type and sort options of `sort_field`.
    pub fn new(
        column_index: usize,
        input_field: &Field,
        sort_field: &Field,
        format_settings: &FormatSettings,
    ) -> StepResult<Self> {
        let collator =
            sort_field.collator.as_ref().map(|collation| create_collator(collation, format_settings)).transpose()?;
        Ok(Self {
            column_index,
            sort_options: SortOptions::from_field(sort_field, format_settings),
            converter: (input_field.kind != sort_field.kind)
                .then(|| Box::new(Converter::new(input_field, sort_field, format_settings))),
            collator: collator.map(Arc::new),
        })
    }

    pub(super) fn has_converter(&self) -> bool {
        self.converter.is_some()
    }

    /// Sets `is_changed[row]` if this field's value differs between `row` and the next row.
    pub(super) fn mark_changes(&self, batch: &Batch, is_changed: &mut [bool]) -> StepResult {
        fn mark_rows(is_changed: &mut [bool], differs_from_next: impl Fn(usize) -> bool) {
            is_changed.iter_mut().enumerate().for_each(|(row, is_changed)| *is_changed |= differs_from_next(row));
        }
        let column = batch.column(self.column_index);
        let is_plain = self.is_exact() && column.validity().is_none_or(|validity| validity.null_count() == 0);
        match column.values() {
            Values::Integer(array) | Values::Date(array) if is_plain => {
                let numbers = array.values();
                mark_rows(is_changed, |row| numbers[row] != numbers[row + 1]);
            }
            Values::String(array) if is_plain => {
                let views = array.views();
                mark_rows(is_changed, |row| views[row] != views[row + 1] && array.value(row) != array.value(row + 1));
            }
            _ => {
                let keys = KeyEncoder::from_iter([self.clone()]).encode(batch)?;
                mark_rows(is_changed, |row| keys.get(row) != keys.get(row + 1));
            }
        }
        Ok(())
    }

    /// Returns whether only identical values compare equal.
    pub(super) fn is_exact(&self) -> bool {
        let exact_options = SortOptions {
            case_insensitive: false,
            trim: Default::default(),
            is_ip_address: false,
            ..self.sort_options
        };
        self.sort_options == exact_options && self.converter.is_none() && self.collator.is_none()
    }

    #[inline]
    fn write(&self, batch: &Batch, row: usize, output: &mut Vec<u8>) -> StepResult {
        if self.converter.is_none() && self.collator.is_none() {
            write_sort_key(&batch.column(self.column_index).get(row), self.sort_options, output);
            return Ok(());
        }
        self.write_converted(batch, row, output)
    }

    #[inline(never)]
    fn write_converted(&self, batch: &Batch, row: usize, output: &mut Vec<u8>) -> StepResult {
        let mut value = batch.column(self.column_index).get(row);
        if let Some(converter) = &self.converter {
            value = converter
                .convert(value)
                .with_context(|| format!("key field {:?}", batch.fields()[self.column_index].name))?;
        }
        match (&self.collator, &value) {
            (Some(collator), Value::String(text)) if !text.is_empty() => {
                let start = output.len();
                // Greater than the first byte of null and of an empty string. A collation key contains no zero, so zero
                // terminates it.
                output.push(2);
                let Ok(()) = collator.write_sort_key_to(self.sort_options.trim.apply(text), output);
                output.push(0);
                if self.sort_options.descending {
                    output[start..].iter_mut().for_each(|byte| *byte = !*byte);
                }
            }
            _ => write_sort_key(&value, self.sort_options, output),
        }
        Ok(())
    }
}

fn create_collator(collation: &Collation, format_settings: &FormatSettings) -> StepResult<CollatorBorrowed<'static>> {
    let language = if collation.locale.is_empty() { format_settings.get_language() } else { &collation.locale };
    let locale: icu_locale_core::Locale = language.replace('_', "-").parse().map_err(StepError::new)?;
    let mut options = CollatorOptions::default();
    options.strength = Some(match collation.strength {
        0 => Strength::Primary,
        1 => Strength::Secondary,
        2 => Strength::Tertiary,
        _ => Strength::Identical,
    });
    Collator::try_new(CollatorPreferences::from(locale), options).map_err(StepError::new)
}

/// Cheap to clone.
#[derive(Clone)]
pub struct KeyEncoder {
    pub(super) parts: Arc<[KeyPart]>,
}

impl FromIterator<KeyPart> for KeyEncoder {
    fn from_iter<I: IntoIterator<Item = KeyPart>>(parts: I) -> Self {
        Self { parts: parts.into_iter().collect() }
    }
}

impl KeyEncoder {
    /// Compares by each field's own sort options.
    pub fn from_fields(
        fields: &Fields,
        column_indexes: &[usize],
        format_settings: &FormatSettings,
    ) -> StepResult<Self> {
        column_indexes
            .iter()
            .map(|&column_index| {
                KeyPart::new(column_index, &fields[column_index], &fields[column_index], format_settings)
            })
            .collect()
    }

    /// Ignores the fields' sort options, as Kettle's hash tables do.
    pub fn new_exact(column_indexes: impl IntoIterator<Item = usize>, empty_differs_from_null: bool) -> Self {
        let sort_options = SortOptions { empty_differs_from_null, ..SortOptions::default() };
        column_indexes
            .into_iter()
            .map(|column_index| KeyPart { column_index, sort_options, converter: None, collator: None })
            .collect()
    }

    /// Returns this key followed by `other` as a tiebreaker.
    pub fn chain(&self, other: &Self) -> Self {
        self.parts.iter().chain(other.parts.iter()).cloned().collect()
    }

    #[inline]
    fn write(&self, batch: &Batch, row: usize, output: &mut Vec<u8>) -> StepResult {
        self.parts.iter().try_for_each(|part| part.write(batch, row, output))
    }

    pub fn encode_row(&self, batch: &Batch, row: usize) -> StepResult<Vec<u8>> {
        let mut key = Vec::with_capacity(TYPICAL_KEY_BYTES);
        self.write(batch, row, &mut key).map(|()| key)
    }

    pub fn encode(&self, batch: &Batch) -> StepResult<Keys> {
        let mut keys = Keys { bytes: Vec::with_capacity(batch.len() * TYPICAL_KEY_BYTES), offsets: Vec::new() };
        keys.offsets.reserve(batch.len() + 1);
        keys.offsets.push(0);
        for row in 0..batch.len() {
            self.write(batch, row, &mut keys.bytes)?;
            keys.offsets.push(keys.bytes.len());
        }
        keys.bytes.extend_from_slice(&[0; PADDING]);
        Ok(keys)
    }
}

const TYPICAL_KEY_BYTES: usize = 32;
/// Lets [`Keys::get_word`] read past the last key.
const PADDING: usize = size_of::<u128>();

/// The encoded keys of a batch's rows. No key is a prefix of another.
#[derive(Default)]
pub struct Keys {
    bytes: Vec<u8>,
    offsets: Vec<usize>,
}

impl Keys {
    pub fn row_count(&self) -> usize {
        self.offsets.len().saturating_sub(1)
    }

    #[inline]
    pub fn get(&self, row: usize) -> &[u8] {
        &self.bytes[self.offsets[row]..self.offsets[row + 1]]
    }

    /// Returns 16 bytes of the key of `row` from `byte_offset`, as a big-endian integer, zero-padded past the key's
    /// end.
    #[inline]
    pub(super) fn get_word(&self, row: usize, byte_offset: usize) -> u128 {
        let start = self.offsets[row] + byte_offset;
        let end = self.offsets[row + 1];
        let word = self.bytes[start..].first_chunk().map_or(0, |bytes| u128::from_be_bytes(*bytes));
        if end - start >= PADDING { word } else { word & !(u128::MAX >> (8 * (end - start))) }
    }
}
