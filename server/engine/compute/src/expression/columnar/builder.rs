//! Assembles a program from kernels, inputs, constants and conditionals.

use std::marker::PhantomData;

use arrow_array::Array;
use foldhash::HashMap;
use samovar_core::batch::Values;
use samovar_shared::value::{ValueType, split_timestamp};

use super::frame::Frame;
use super::{ColumnProgram, Kernel, Miss, Outcome, Register, Row, Scalar, TextRegister, Vector};

/// Bounds the memory of the registers. A longer program is not compiled.
const MAX_KERNELS: usize = 2048;

/// A subset of the rows. The default has all rows.
#[derive(Clone, Copy, Default)]
pub struct Selection(usize);

/// A register's index is that of the kernel that fills it.
#[derive(Default)]
pub struct Builder {
    kernels: Vec<Kernel>,
    /// The rows for which the next kernel runs.
    selection: Selection,
    loaded_columns: HashMap<usize, Vector>,
}

impl Builder {
    pub fn finish(self, outputs: Vec<Vector>) -> Option<ColumnProgram> {
        (self.kernels.len() <= MAX_KERNELS).then_some(ColumnProgram { kernels: self.kernels, outputs })
    }

    /// `kernel` receives its own index, which this also returns.
    fn push_kernel(&mut self, kernel: impl Fn(&mut Frame, usize) + Send + Sync + 'static) -> usize {
        let index = self.kernels.len();
        self.kernels.push(Box::new(move |frame| kernel(frame, index)));
        index
    }

    pub fn compute<T: Scalar>(&mut self, kernel: impl Fn(Row) -> Outcome<T> + Send + Sync + 'static) -> Register<T> {
        let selection = self.selection.0;
        Register(self.push_kernel(move |frame, register| frame.fill(register, selection, &kernel)), PhantomData)
    }

    /// `kernel` appends the row's value to a buffer that holds the values of the preceding rows.
    pub fn compute_text(
        &mut self,
        kernel: impl Fn(Row, &mut String) -> Outcome<()> + Send + Sync + 'static,
    ) -> TextRegister {
        let selection = self.selection.0;
        TextRegister::Computed(self.push_kernel(move |frame, register| frame.fill_text(register, selection, &kernel)))
    }

    /// Like [`Builder::compute_text`], for a `kernel` that returns a slice of an operand.
    pub fn copy_text(
        &mut self,
        kernel: impl for<'f> Fn(Row<'f>) -> Outcome<&'f str> + Send + Sync + 'static,
    ) -> TextRegister {
        self.compute_text(move |row, output| kernel(row).map(|text| output.push_str(text)))
    }

    pub fn add_constant<T: Scalar>(&mut self, value: T) -> Register<T> {
        self.add_nullable_constant(Some(value))
    }

    fn add_nullable_constant<T: Scalar>(&mut self, value: Option<T>) -> Register<T> {
        Register(self.push_kernel(move |frame, register| frame.fill_constant(register, &value)), PhantomData)
    }

    pub fn add_constant_text(&mut self, text: &str) -> TextRegister {
        let text = text.to_owned();
        TextRegister::Computed(self.push_kernel(move |frame, register| frame.fill_constant_text(register, &text)))
    }

    /// Returns `None` if no register has the type `kind`.
    pub fn add_null(&mut self, kind: ValueType) -> Option<Vector> {
        Some(match kind {
            ValueType::Integer => Vector::Integer(self.add_nullable_constant(None)),
            ValueType::Number => Vector::Number(self.add_nullable_constant(None)),
            ValueType::BigNumber => Vector::Decimal(self.add_nullable_constant(None)),
            ValueType::Boolean => Vector::Boolean(self.add_nullable_constant(None)),
            ValueType::Date => Vector::Date(self.add_nullable_constant(None)),
            ValueType::String => Vector::Text(self.compute_text(|_, _| Err(Miss::Null))),
            _ => return None,
        })
    }

    /// Reads an input column of type `kind` for all rows. A Timestamp is truncated to a date.
    pub fn load_column(&mut self, column_index: usize, kind: ValueType) -> Option<Vector> {
        if let Some(vector) = self.loaded_columns.get(&column_index) {
            return Some(*vector);
        }
        macro_rules! load {
            ($variant:ident, $convert:expr) => {
                self.compute(move |row| match row.get_input(column_index) {
                    (Values::$variant(array), index) if array.is_valid(index) => Ok($convert(array.value(index))),
                    _ => Err(Miss::Null),
                })
            };
        }
        let to_millis = |nanos: i128| split_timestamp(nanos).0;
        let outer = std::mem::take(&mut self.selection);
        let vector = match kind {
            ValueType::String => Some(Vector::Text(TextRegister::Input(column_index))),
            ValueType::Integer => Some(Vector::Integer(load!(Integer, std::convert::identity))),
            ValueType::Number => Some(Vector::Number(load!(Number, std::convert::identity))),
            ValueType::Boolean => Some(Vector::Boolean(load!(Boolean, std::convert::identity))),
            ValueType::Date => Some(Vector::Date(load!(Date, std::convert::identity))),
            ValueType::Timestamp => Some(Vector::Date(load!(Timestamp, to_millis))),
            ValueType::BigNumber => Some(Vector::Decimal(self.compute(move |row| match row.get_input(column_index) {
                (Values::BigNumber(array), index) => array.get(index).ok_or(Miss::Null),
                _ => Err(Miss::Null),
            }))),
            _ => None,
        };
        self.selection = outer;
        self.loaded_columns.insert(column_index, vector?);
        vector
    }

    /// Restricts the next kernels to the rows in which `condition` is `expected`, until [`Builder::leave_branch`]
    /// receives the result.
    pub fn enter_branch(&mut self, condition: Register<bool>, expected: bool) -> Selection {
        let outer = self.selection;
        let index =
            self.push_kernel(move |frame, index| frame.fill_selection(index + 1, outer.0, condition.0, expected));
        self.selection = Selection(index + 1);
        outer
    }

    pub fn leave_branch(&mut self, outer: Selection) {
        self.selection = outer;
    }

    /// Selects each row's value from one of two branches. A null `condition` yields null.
    pub fn select<T: Scalar>(
        &mut self,
        condition: Register<bool>,
        if_true: Register<T>,
        if_false: Register<T>,
    ) -> Register<T> {
        self.compute(move |row| row.get(if row.get(condition)? { if_true } else { if_false }))
    }

    /// [`Builder::select`] for any type. Returns `None` if the types of the branches differ.
    pub fn merge(&mut self, condition: Register<bool>, if_true: Vector, if_false: Vector) -> Option<Vector> {
        Some(match (if_true, if_false) {
            (Vector::Integer(first), Vector::Integer(second)) => Vector::Integer(self.select(condition, first, second)),
            (Vector::Number(first), Vector::Number(second)) => Vector::Number(self.select(condition, first, second)),
            (Vector::Decimal(first), Vector::Decimal(second)) => Vector::Decimal(self.select(condition, first, second)),
            (Vector::Boolean(first), Vector::Boolean(second)) => Vector::Boolean(self.select(condition, first, second)),
            (Vector::Date(first), Vector::Date(second)) => Vector::Date(self.select(condition, first, second)),
            (Vector::Text(first), Vector::Text(second)) => {
                Vector::Text(self.copy_text(move |row| row.get_text(if row.get(condition)? { first } else { second })))
            }
            _ => return None,
        })
    }

    /// Completes a short-circuit AND or OR, whose `right` operand was computed in the branch where `left` is `is_and`.
    pub fn merge_logical(&mut self, is_and: bool, left: Register<bool>, right: Register<bool>) -> Register<bool> {
        self.compute(move |row| if row.get(left)? == is_and { row.get(right) } else { Ok(!is_and) })
    }
}
