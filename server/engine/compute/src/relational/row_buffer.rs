//! A rewindable row buffer, and the Cartesian product of such buffers.

use arrow_array::UInt32Array;
use samovar_core::batch::{Batch, MAX_BATCH_BYTES};
use samovar_core::error::{StepError, StepResult};
use samovar_core::parallel::TaskContext;
use samovar_core::spill::SpillQueue;

/// Stores rows in blocks that can spill. The last block stays in memory, so a small input costs no more than a batch.
pub struct RewindableRowBuffer {
    blocks: SpillQueue,
    full_block_count: usize,
    tail: Vec<Batch>,
    tail_row_count: usize,
    tail_byte_count: usize,
    rows_per_block: usize,
}

impl RewindableRowBuffer {
    pub fn new(cx: &TaskContext) -> Self {
        Self {
            blocks: SpillQueue::new(&cx.memory_pool),
            full_block_count: 0,
            tail: Vec::new(),
            tail_row_count: 0,
            tail_byte_count: 0,
            rows_per_block: cx.batch_rows,
        }
    }

    pub fn push(&mut self, batch: Batch) -> StepResult {
        if self.tail_row_count >= self.rows_per_block || self.tail_byte_count >= MAX_BATCH_BYTES {
            self.blocks.push(&Batch::concat(&self.tail))?;
            self.full_block_count += 1;
            self.tail.clear();
            self.tail_row_count = 0;
            self.tail_byte_count = 0;
        }
        self.tail_row_count += batch.len();
        self.tail_byte_count += batch.count_value_bytes();
        self.tail.push(batch);
        Ok(())
    }

    pub fn count_blocks(&self) -> usize {
        self.full_block_count + usize::from(self.tail_row_count > 0)
    }

    pub fn get_block(&self, index: usize) -> StepResult<Batch> {
        match self.blocks.get(index)? {
            Some(block) => Ok(block),
            None if self.tail.is_empty() => {
                Err(StepError::new(format!("block index {index} is past the end of the row buffer")))
            }
            None => Ok(Batch::concat(&self.tail)),
        }
    }
}

/// Iterates over every combination of one row from each buffer.
pub struct CartesianProduct<'a> {
    inputs: Vec<ProductInput<'a>>,
    product_order: ProductOrder,
    is_done: bool,
}

struct ProductInput<'a> {
    buffer: &'a RewindableRowBuffer,
    block_index: usize,
    rows: Batch,
    row: usize,
}

impl<'a> CartesianProduct<'a> {
    pub fn new(
        buffers: impl IntoIterator<Item = &'a RewindableRowBuffer>,
        product_order: ProductOrder,
    ) -> StepResult<Self> {
        let buffers: Vec<&RewindableRowBuffer> = buffers.into_iter().collect();
        if buffers.iter().any(|buffer| buffer.count_blocks() == 0) {
            return Ok(Self { inputs: Vec::new(), product_order, is_done: true });
        }
        let inputs = buffers
            .into_iter()
            .map(|buffer| Ok(ProductInput { buffer, block_index: 0, rows: buffer.get_block(0)?, row: 0 }));
        Ok(Self { inputs: inputs.collect::<StepResult<_>>()?, product_order, is_done: false })
    }

    /// Returns the parts of up to `max_rows` rows, for [`take_and_concat_columns`](super::take_and_concat_columns).
    pub fn next(&mut self, max_rows: usize) -> StepResult<Option<Vec<(Batch, UInt32Array)>>> {
        if self.is_done {
            return Ok(None);
        }
        let blocks: Vec<Batch> = self.inputs.iter().map(|input| input.rows.clone()).collect();
        let mut indices = vec![Vec::new(); blocks.len()];
        for _ in 0..max_rows {
            indices.iter_mut().zip(&self.inputs).for_each(|(indices, input)| indices.push(input.row as u32));
            if !self.advance()? {
                break;
            }
        }
        Ok(Some(blocks.into_iter().zip(indices.into_iter().map(Into::into)).collect()))
    }

    /// Advances to the next combination. Returns whether it exists and lies within the same blocks.
    #[inline]
    fn advance(&mut self) -> StepResult<bool> {
        let mut is_in_same_blocks = true;
        for input_index in self.product_order.iter_fastest_first(self.inputs.len()) {
            let input = &mut self.inputs[input_index];
            input.row += 1;
            if input.row < input.rows.len() {
                return Ok(is_in_same_blocks);
            }
            input.row = 0;
            if input.buffer.count_blocks() > 1 {
                input.block_index = (input.block_index + 1) % input.buffer.count_blocks();
                input.rows = input.buffer.get_block(input.block_index)?;
                is_in_same_blocks = false;
                if input.block_index > 0 {
                    return Ok(false);
                }
            }
        }
        self.is_done = true;
        Ok(false)
    }
}

/// Which input varies fastest in the Cartesian product of rows with a duplicate key.
#[derive(Clone, Copy)]
pub enum ProductOrder {
    FirstFastest,
    LastFastest,
}

impl ProductOrder {
    #[inline]
    pub fn iter_fastest_first(self, input_count: usize) -> impl Iterator<Item = usize> {
        (0..input_count).map(move |input_index| match self {
            Self::FirstFastest => input_index,
            Self::LastFastest => input_count - 1 - input_index,
        })
    }
}
