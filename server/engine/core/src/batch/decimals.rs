//! BigNumber columns.
//!
//! Each value has its own scale and arbitrary precision. A small value occupies the 12 bytes that Arrow stores inline
//! in a view, so a typical column is fixed-width and large values need no separate array type.

use arrow_array::builder::BinaryViewBuilder;
use arrow_array::{Array, BinaryViewArray};
use arrow_buffer::{NullBuffer, ScalarBuffer};
use samovar_shared::value::Decimal;

const SMALL_BYTES: u32 = 12;

#[derive(Clone, Debug)]
pub struct DecimalArray(pub(super) BinaryViewArray);

impl DecimalArray {
    /// Creates an array from (unscaled value, scale) pairs.
    pub fn from_small(values: impl Iterator<Item = (i64, i32)>, nulls: Option<NullBuffer>) -> Self {
        let views: ScalarBuffer<u128> = values.map(|(unscaled, scale)| encode_small_view(unscaled, scale)).collect();
        Self(BinaryViewArray::new(views, Vec::new(), nulls))
    }

    pub fn nulls(&self) -> Option<&NullBuffer> {
        self.0.nulls()
    }

    /// Returns the unscaled value and the scale, or `None` for a large value. The result for a null row is unspecified.
    #[inline]
    pub fn get_small(&self, row: usize) -> Option<(i64, i32)> {
        let view = self.0.views()[row];
        (view as u32 == SMALL_BYTES).then_some(((view >> 32) as i64, (view >> 96) as i32))
    }

    #[inline]
    pub fn get(&self, row: usize) -> Option<Decimal> {
        self.0.is_valid(row).then(|| match self.get_small(row) {
            Some((unscaled, scale)) => Decimal::new(unscaled, scale),
            None => Decimal::from_bytes(self.0.value(row)),
        })
    }
}

#[inline]
fn encode_small_view(unscaled: i64, scale: i32) -> u128 {
    u128::from(SMALL_BYTES) | u128::from(unscaled as u64) << 32 | u128::from(scale as u32) << 96
}

pub struct DecimalBuilder {
    views: BinaryViewBuilder,
    large_value_buffer: Vec<u8>,
}

impl DecimalBuilder {
    pub fn with_capacity(row_count: usize) -> Self {
        Self { views: BinaryViewBuilder::with_capacity(row_count), large_value_buffer: Vec::new() }
    }

    #[inline]
    pub fn append_value(&mut self, value: &Decimal) {
        if let Some((unscaled, scale)) = value.as_small() {
            self.views.append_value(&encode_small_view(unscaled, scale).to_le_bytes()[4..]);
        } else {
            self.large_value_buffer.clear();
            value.write_bytes(&mut self.large_value_buffer);
            self.views.append_value(&self.large_value_buffer);
        }
    }

    #[inline]
    pub fn append_null(&mut self) {
        self.views.append_null();
    }

    pub fn finish(&mut self) -> DecimalArray {
        DecimalArray(self.views.finish())
    }
}
