//! Formats one column's values as Text file output writes them.

use arrow_array::{Array, StringViewArray};
use memchr::memchr2;
use samovar_core::batch::{Column, Values};
use samovar_core::error::{StepResult, fail};
use samovar_shared::value::{
    Charset, Field, FormatSettings, TextFormat, Trim, Value, ValueError, ValueType, pad_or_truncate,
};

use super::Warning;

/// The maximum length of a string that Arrow stores inline in a view, after the four-byte length.
const INLINE_BYTES: usize = 12;

/// The concatenated cells of one column.
pub struct ColumnText {
    pub bytes: Vec<u8>,
    /// The start offset of each cell, followed by the end offset of the last.
    pub bounds: Vec<u32>,
}

impl ColumnText {
    #[inline]
    fn collect<T>(
        cells: impl ExactSizeIterator<Item = T>,
        capacity: usize,
        mut write: impl FnMut(T, &mut Vec<u8>),
    ) -> Self {
        let mut bytes = Vec::with_capacity(capacity + 64);
        let mut bounds = Vec::with_capacity(cells.len() + 1);
        bounds.push(0);
        bounds.extend(cells.map(|cell| {
            write(cell, &mut bytes);
            bytes.len() as u32
        }));
        Self { bytes, bounds }
    }

    fn iter_ranges(&self) -> impl ExactSizeIterator<Item = std::ops::Range<usize>> {
        self.bounds.windows(2).map(|pair| pair[0] as usize..pair[1] as usize)
    }
}

#[derive(Clone)]
pub struct Quoting {
    pub separator: String,
    pub enclosure: String,
    pub is_forced: bool,
    pub is_on_demand: bool,
}

pub struct ColumnWriter {
    format: TextFormat,
    null_text: String,
    fast_dump: bool,
    uses_source_text: bool,
    /// For a String that may be enclosed.
    quoting: Option<Quoting>,
}

impl ColumnWriter {
    /// `input_field` is the field in the input stream, and `field` specifies the output format.
    pub fn new(
        (input_field, mut field): (&Field, Field),
        null_text: &str,
        fast_dump: bool,
        quoting: &Quoting,
        format_settings: &FormatSettings,
    ) -> Result<Self, ValueError> {
        let uses_source_text = input_field.lazy && (fast_dump || is_same_format(input_field, &field));
        let is_quoted = field.kind == ValueType::String && !quoting.enclosure.is_empty();
        let quoting = (is_quoted && (quoting.is_forced || quoting.is_on_demand)).then(|| quoting.clone());
        if fast_dump {
            field =
                Field::new(field.name, field.kind).with_mask(if field.kind == ValueType::Integer { "0" } else { "" });
        }
        let format = TextFormat::new(&field, format_settings);
        format.validate()?;
        Ok(Self { format, null_text: null_text.to_owned(), fast_dump, uses_source_text, quoting })
    }

    pub fn field(&self) -> &Field {
        self.format.field()
    }

    /// Whether a lazily converted value is written as it was read.
    pub fn uses_source_text(&self) -> bool {
        self.uses_source_text
    }

    pub fn write(&self, column: &Column, charset: Charset, warnings: &mut Vec<Warning>) -> StepResult<ColumnText> {
        let mut text = self.format_values(column);
        if text.bytes.len() > u32::MAX as usize / 8 {
            fail!(ResourceLimit, "field {:?} has more than 500 MB of text in {} rows", self.field().name, column.len());
        }
        if let Some(quoting) = &self.quoting {
            text = quoting.apply(text);
        }
        let is_unchanged = charset == Charset::UTF_8 || charset.is_ascii_compatible() && text.bytes.is_ascii();
        if is_unchanged || self.field().kind == ValueType::Binary {
            return Ok(text);
        }
        let mut unmappable = None;
        let encoded = ColumnText::collect(text.iter_ranges(), text.bytes.len(), |cell, out| {
            out.extend_from_slice(&charset.encode_with(
                &String::from_utf8_lossy(&text.bytes[cell]),
                &mut |character| {
                    unmappable.get_or_insert(character);
                    "?".into()
                },
            ));
        });
        let subject = format!("field {:?}", self.field().name);
        warnings.extend(unmappable.map(|character| Warning::from_unmappable(&subject, character, charset)));
        Ok(encoded)
    }

    fn format_values(&self, column: &Column) -> ColumnText {
        let format = &self.format;
        let field = self.field();
        let source = column.source().filter(|_| self.uses_source_text);
        let needs_formatting = field.trim != Trim::None || field.length >= 0 || !self.null_text.is_empty();
        match column.values() {
            _ if self.fast_dump && field.kind != ValueType::String || source.is_some() => {
                ColumnText::collect(0..column.len(), 0, |row, out| match source.filter(|source| source.is_valid(row)) {
                    Some(source) if self.null_text.is_empty() || !column.get(row).is_null() => {
                        let text = column.get_unconverted(row).map_or(source.value(row), |value| value.text);
                        out.extend_from_slice(text.as_bytes());
                    }
                    _ => self.write_value(&column.get(row), out),
                })
            }
            Values::String(array) if !needs_formatting => copy_strings(array),
            Values::Integer(array) => self.format_typed(array.iter(), 8, |value, out| format.write_integer(value, out)),
            Values::Number(array) => self.format_typed(array.iter(), 12, |value, out| format.write_number(value, out)),
            Values::Date(array) => self.format_typed(array.iter(), 24, |value, out| format.write_date(value, out)),
            Values::Timestamp(array) => {
                self.format_typed(array.iter(), 30, |value, out| format.write_timestamp(value, out))
            }
            Values::BigNumber(array) => {
                let values = (0..column.len()).map(|row| array.get(row));
                self.format_typed(values, 12, |value, out| format.write_big_number(value, out))
            }
            _ => ColumnText::collect(0..column.len(), 0, |row, out| self.write_value(&column.get(row), out)),
        }
    }

    #[inline]
    fn format_typed<T>(
        &self,
        values: impl ExactSizeIterator<Item = Option<T>>,
        typical_value_bytes: usize,
        write: impl Fn(T, &mut Vec<u8>),
    ) -> ColumnText {
        let capacity = values.len() * typical_value_bytes;
        ColumnText::collect(values, capacity, |value, out| match value {
            Some(value) => write(value, out),
            None => out.extend_from_slice(self.null_text.as_bytes()),
        })
    }

    fn write_value(&self, value: &Value, out: &mut Vec<u8>) {
        let field = self.field();
        match value {
            _ if !self.null_text.is_empty() && self.format.format_settings().is_null(value) => {
                out.extend_from_slice(self.null_text.as_bytes());
            }
            _ if self.fast_dump => self.write_java_string(value, out),
            Value::String(text) if field.kind == ValueType::String => match (field.trim.apply(text), field.length) {
                (text, ..0) => out.extend_from_slice(text.as_bytes()),
                (text, length) if text.is_ascii() => {
                    let text = text.as_bytes();
                    let length = length as usize;
                    out.extend_from_slice(&text[..text.len().min(length)]);
                    out.resize(out.len() + length.saturating_sub(text.len()), b' ');
                }
                (text, length) => out.extend_from_slice(pad_or_truncate(text, length as usize).as_bytes()),
            },
            Value::Null if field.kind == ValueType::String && field.padded => {
                out.resize(out.len() + field.length.max(0) as usize, b' ');
            }
            _ => self.format.write(value, out),
        }
    }

    /// Writes the result of Java's `toString`.
    fn write_java_string(&self, value: &Value, out: &mut Vec<u8>) {
        match value {
            Value::Integer(_) | Value::Binary(_) => self.format.write(value, out),
            _ => out.extend_from_slice(self.format.to_java_string(value).unwrap_or_default().as_bytes()),
        }
    }
}

/// Whether Kettle outputs the source text of a lazily converted field unchanged (ValueMetaBase.identicalFormat).
fn is_same_format(input_field: &Field, output_field: &Field) -> bool {
    let is_untrimmed = input_field.trim == Trim::None && output_field.trim == Trim::None;
    let get_symbols =
        |field: &'_ Field| [&field.decimal_symbol, &field.grouping_symbol, &field.currency_symbol].map(String::clone);
    is_untrimmed
        && match input_field.kind {
            ValueType::Boolean | ValueType::Binary | ValueType::InternetAddress => true,
            ValueType::Date | ValueType::Timestamp => input_field.mask == output_field.mask,
            ValueType::Number | ValueType::BigNumber => {
                let has_explicit_format = !input_field.mask.is_empty() && !input_field.grouping_symbol.is_empty();
                let is_unsized = (output_field.length, output_field.precision) == (-1, -1);
                has_explicit_format
                    && is_unsized
                    && input_field.mask == output_field.mask
                    && get_symbols(input_field) == get_symbols(output_field)
            }
            _ => false,
        }
}

fn copy_strings(array: &StringViewArray) -> ColumnText {
    let views = array.views();
    let nulls = array.nulls();
    let capacity = views.iter().map(|view| *view as u32 as usize).sum();
    ColumnText::collect(views.iter().enumerate(), capacity, |(row, view), out| {
        let length = *view as u32 as usize * usize::from(nulls.is_none_or(|nulls| nulls.is_valid(row)));
        if length <= INLINE_BYTES {
            let end = out.len() + length;
            out.extend_from_slice(&(view >> 32).to_le_bytes());
            out.truncate(end);
        } else {
            out.extend_from_slice(array.value(row).as_bytes());
        }
    })
}

impl Quoting {
    fn apply(&self, text: ColumnText) -> ColumnText {
        let quote = self.enclosure.as_bytes();
        let separator = self.separator.as_bytes();
        let second_byte = if self.is_forced { quote[0] } else { *separator.first().unwrap_or(&quote[0]) };
        let find_special = |start: usize| {
            memchr2(quote[0], second_byte, &text.bytes[start..]).map_or(usize::MAX, |offset| start + offset)
        };
        let mut next_special = find_special(0);
        if next_special == usize::MAX && !self.is_forced {
            return text;
        }
        let mut out = ColumnText { bytes: Vec::with_capacity(text.bytes.len() * 5 / 4), bounds: text.bounds.clone() };
        // Consecutive unchanged cells are copied together.
        let mut copied_end = 0;
        for (row, cell) in text.iter_ranges().enumerate() {
            if next_special < cell.end || self.is_forced && !cell.is_empty() {
                out.bytes.extend_from_slice(&text.bytes[copied_end..cell.start]);
                copied_end = cell.start;
                let start = out.bytes.len();
                let mut is_needed = self.is_forced;
                out.bytes.extend_from_slice(quote);
                while next_special < cell.end {
                    let starts_with = |token: &[u8]| {
                        !token.is_empty() && text.bytes[next_special..cell.end].iter().take(token.len()).eq(token)
                    };
                    let is_quote = starts_with(quote);
                    is_needed |= is_quote || starts_with(separator);
                    if is_quote {
                        out.bytes.extend_from_slice(&text.bytes[copied_end..next_special]);
                        out.bytes.extend_from_slice(quote);
                        copied_end = next_special;
                    }
                    next_special = find_special(next_special + if is_quote { quote.len() } else { 1 });
                }
                if is_needed {
                    out.bytes.extend_from_slice(&text.bytes[copied_end..cell.end]);
                    out.bytes.extend_from_slice(quote);
                    copied_end = cell.end;
                } else {
                    out.bytes.truncate(start);
                }
            }
            out.bounds[row + 1] = (out.bytes.len() + cell.end - copied_end) as u32;
        }
        out.bytes.extend_from_slice(&text.bytes[copied_end..]);
        out
    }
}
