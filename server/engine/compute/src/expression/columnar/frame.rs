//! The registers of one evaluation, and the loops that fill them.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::mem::take;

use arrow_array::Array;
use samovar_core::batch::{Column, ColumnBuilder, Values};
use samovar_core::error::StepResult;
use samovar_shared::value::{Decimal, ValueType};

/// The limit on the text that the registers hold for one chunk. Rows that exceed it are deferred.
const MAX_TEXT_BYTES: usize = 16 << 20;

/// The reason that a kernel has no value for a row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Miss {
    Null,
    /// The row evaluator must compute the whole row.
    Defer,
}

pub type Outcome<T> = Result<T, Miss>;

/// The index of a nullable, fixed-width intermediate column.
pub struct Register<T>(pub(super) usize, pub(super) PhantomData<fn() -> T>);

impl<T> Clone for Register<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Register<T> {}

impl<T> PartialEq for Register<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum TextRegister {
    /// The index of an input column, which is read without a copy.
    Input(usize),
    Computed(usize),
}

/// A register of any type.
#[derive(Clone, Copy, PartialEq)]
pub enum Vector {
    Integer(Register<i64>),
    Number(Register<f64>),
    Decimal(Register<Decimal>),
    Boolean(Register<bool>),
    /// Milliseconds since 1970.
    Date(Register<i64>),
    Text(TextRegister),
}

impl Vector {
    pub fn get_type(self) -> ValueType {
        match self {
            Self::Integer(_) => ValueType::Integer,
            Self::Number(_) => ValueType::Number,
            Self::Decimal(_) => ValueType::BigNumber,
            Self::Boolean(_) => ValueType::Boolean,
            Self::Date(_) => ValueType::Date,
            Self::Text(_) => ValueType::String,
        }
    }
}

/// The registers of one type, by register index.
type Bank<T> = Vec<Vec<Option<T>>>;

/// The element type of a [`Register`].
pub trait Scalar: Clone + PartialOrd + Send + Sync + 'static {
    fn get_bank(frame: &Frame) -> &Bank<Self>;
    fn get_bank_mut(frame: &mut Frame) -> &mut Bank<Self>;
}

macro_rules! impl_scalar {
    ($($scalar:ty => $bank:ident),+) => {$(
        impl Scalar for $scalar {
            #[inline]
            fn get_bank(frame: &Frame) -> &Bank<Self> {
                &frame.$bank
            }

            fn get_bank_mut(frame: &mut Frame) -> &mut Bank<Self> {
                &mut frame.$bank
            }
        }
    )+};
}
impl_scalar!(i64 => integers, f64 => numbers, Decimal => decimals, bool => booleans);

#[derive(Clone, Default)]
struct TextBuffer {
    text: String,
    /// The start and end offset of each row's value.
    ranges: Vec<Option<(u32, u32)>>,
}

/// A register is valid only for the rows of the selection in which it was computed.
pub struct Frame {
    columns: Vec<Column>,
    /// The index in `columns` of the chunk's first row.
    start: usize,
    row_count: usize,
    integers: Bank<i64>,
    numbers: Bank<f64>,
    decimals: Bank<Decimal>,
    booleans: Bank<bool>,
    texts: Vec<TextBuffer>,
    text_byte_count: usize,
    /// Row indexes in the chunk. Selection 0 has all rows.
    selections: Vec<Vec<u16>>,
    is_deferred: Vec<bool>,
    format_buffer: RefCell<Vec<u8>>,
}

impl Frame {
    pub(super) fn new(columns: &[Column], register_count: usize) -> Self {
        Self {
            columns: columns.to_vec(),
            start: 0,
            row_count: 0,
            integers: vec![Vec::new(); register_count],
            numbers: vec![Vec::new(); register_count],
            decimals: vec![Vec::new(); register_count],
            booleans: vec![Vec::new(); register_count],
            texts: vec![TextBuffer::default(); register_count],
            text_byte_count: 0,
            selections: vec![Vec::new(); register_count + 1],
            is_deferred: Vec::new(),
            format_buffer: RefCell::default(),
        }
    }

    pub(super) fn begin_chunk(&mut self, start: usize, row_count: usize) {
        self.start = start;
        self.row_count = row_count;
        self.text_byte_count = 0;
        self.selections[0].clear();
        self.selections[0].extend(0..row_count as u16);
        self.is_deferred.clear();
        self.is_deferred.resize(row_count, false);
    }

    /// A constant is written for the first chunk only, which is the largest.
    pub(super) fn fill_constant<T: Scalar>(&mut self, register: usize, value: &Option<T>) {
        let row_count = self.row_count;
        T::get_bank_mut(self)[register].resize(row_count, value.clone());
    }

    pub(super) fn fill_constant_text(&mut self, register: usize, text: &str) {
        let buffer = &mut self.texts[register];
        if buffer.ranges.is_empty() {
            *buffer = TextBuffer { text: text.into(), ranges: vec![Some((0, text.len() as u32)); self.row_count] };
        }
    }

    #[inline]
    pub(super) fn fill<T: Scalar>(&mut self, register: usize, selection: usize, kernel: impl Fn(Row) -> Outcome<T>) {
        let mut values = take(&mut T::get_bank_mut(self)[register]);
        values.resize(self.row_count, None);
        let mut is_deferred = take(&mut self.is_deferred);
        for index in self.selections[selection].iter().map(|index| usize::from(*index)) {
            values[index] = match kernel(Row { frame: self, index }) {
                Ok(value) => Some(value),
                Err(miss) => {
                    is_deferred[index] |= miss == Miss::Defer;
                    None
                }
            };
        }
        self.is_deferred = is_deferred;
        T::get_bank_mut(self)[register] = values;
    }

    #[inline]
    pub(super) fn fill_text(
        &mut self,
        register: usize,
        selection: usize,
        kernel: impl Fn(Row, &mut String) -> Outcome<()>,
    ) {
        let TextBuffer { mut text, mut ranges } = take(&mut self.texts[register]);
        text.clear();
        ranges.resize(self.row_count, None);
        let max_length = MAX_TEXT_BYTES - self.text_byte_count;
        let mut is_deferred = take(&mut self.is_deferred);
        for index in self.selections[selection].iter().map(|index| usize::from(*index)) {
            let start = text.len();
            ranges[index] = match kernel(Row { frame: self, index }, &mut text) {
                Ok(()) if text.len() <= max_length => Some((start as u32, text.len() as u32)),
                outcome => {
                    is_deferred[index] |= outcome != Err(Miss::Null);
                    text.truncate(start);
                    None
                }
            };
        }
        self.is_deferred = is_deferred;
        self.text_byte_count += text.len();
        self.texts[register] = TextBuffer { text, ranges };
    }

    /// Fills `selection` with the rows of `parent` in which `condition` is `expected`.
    pub(super) fn fill_selection(&mut self, selection: usize, parent: usize, condition: usize, expected: bool) {
        let mut indexes = take(&mut self.selections[selection]);
        indexes.resize(self.selections[parent].len(), 0);
        let flags = &self.booleans[condition];
        let mut count = 0;
        // The unconditional store avoids a branch on data.
        for index in &self.selections[parent] {
            indexes[count] = *index;
            count += usize::from(flags[usize::from(*index)] == Some(expected));
        }
        indexes.truncate(count);
        self.selections[selection] = indexes;
    }

    pub(super) fn append_output(&self, output: Vector, builder: &mut ColumnBuilder) -> StepResult {
        let rows = (0..self.row_count).map(|index| Row { frame: self, index });
        match (output, builder) {
            (Vector::Integer(register), ColumnBuilder::Integer(builder))
            | (Vector::Date(register), ColumnBuilder::Date(builder)) => {
                rows.for_each(|row| builder.append_option(row.find(register)));
            }
            (Vector::Number(register), ColumnBuilder::Number(builder)) => {
                rows.for_each(|row| builder.append_option(row.find(register)));
            }
            (Vector::Boolean(register), ColumnBuilder::Boolean(builder)) => {
                rows.for_each(|row| builder.append_option(row.find(register)));
            }
            (Vector::Decimal(register), ColumnBuilder::BigNumber(builder)) => {
                rows.for_each(|row| match row.find(register) {
                    Some(number) => builder.append_value(&number),
                    None => builder.append_null(),
                });
            }
            (Vector::Text(register), ColumnBuilder::String(builder)) => {
                for row in rows {
                    match row.find_text(register) {
                        Some(text) => builder.try_append_value(text)?,
                        None => builder.append_null(),
                    }
                }
            }
            _ => unreachable!("the builder has the type of its output"),
        }
        Ok(())
    }

    pub(super) fn iter_deferred_rows(&self) -> impl Iterator<Item = u32> {
        (0..self.row_count).filter(|index| self.is_deferred[*index]).map(|index| (self.start + index) as u32)
    }
}

/// A kernel's view of one row. The `get` methods return [`Miss::Null`] for null, so `?` propagates it.
#[derive(Clone, Copy)]
pub struct Row<'f> {
    frame: &'f Frame,
    index: usize,
}

impl<'f> Row<'f> {
    #[inline]
    pub fn find<T: Scalar>(self, register: Register<T>) -> Option<T> {
        T::get_bank(self.frame)[register.0][self.index].clone()
    }

    #[inline]
    pub fn get<T: Scalar>(self, register: Register<T>) -> Outcome<T> {
        self.find(register).ok_or(Miss::Null)
    }

    #[inline]
    pub fn find_text(self, register: TextRegister) -> Option<&'f str> {
        match register {
            TextRegister::Input(column_index) => match self.get_input(column_index) {
                (Values::String(texts), index) if texts.is_valid(index) => Some(texts.value(index)),
                _ => None,
            },
            TextRegister::Computed(register) => {
                let buffer = &self.frame.texts[register];
                buffer.ranges[self.index].map(|(start, end)| &buffer.text[start as usize..end as usize])
            }
        }
    }

    #[inline]
    pub fn get_text(self, register: TextRegister) -> Outcome<&'f str> {
        self.find_text(register).ok_or(Miss::Null)
    }

    /// Java's and JavaScript's conversion to a string, in which null is `null`.
    #[inline]
    pub fn get_string(self, register: TextRegister) -> &'f str {
        self.find_text(register).unwrap_or("null")
    }

    #[inline]
    pub fn is_null(self, vector: Vector) -> bool {
        match vector {
            Vector::Integer(register) | Vector::Date(register) => self.find(register).is_none(),
            Vector::Number(register) => self.find(register).is_none(),
            Vector::Decimal(register) => self.find(register).is_none(),
            Vector::Boolean(register) => self.find(register).is_none(),
            Vector::Text(register) => self.find_text(register).is_none(),
        }
    }

    /// Appends to `output` the UTF-8 bytes that `write` produces, for the methods of `TextFormat`.
    #[inline]
    pub fn write_bytes(self, output: &mut String, write: impl FnOnce(&mut Vec<u8>)) -> Outcome<()> {
        let mut bytes = self.frame.format_buffer.borrow_mut();
        bytes.clear();
        write(&mut bytes);
        output.push_str(str::from_utf8(&bytes).map_err(|_| Miss::Defer)?);
        Ok(())
    }

    /// Returns an input column, and this row's index in it.
    #[inline]
    pub(super) fn get_input(self, column_index: usize) -> (&'f Values, usize) {
        (self.frame.columns[column_index].values(), self.frame.start + self.index)
    }
}
