//! Encodes the columns of a row group in parallel.
//!
//! Three stages overlap: the step collects a slice of rows, one task per column encodes the previous slice, and a
//! thread writes the previous row group.

use arrow_array::ArrayRef;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, ready};
use samovar_core::parallel::OrderedTaskSet;
use samovar_formats::parquet::{ColumnEncoder, EncoderFactory, ParquetWriter};

use crate::prelude::*;

const SLICE_ROWS: usize = 32 << 10;
const SLICE_BYTES: usize = 8 << 20;
/// Readers work in parallel by row group, so a row group also ends at this row count.
const MAX_ROW_GROUP_ROWS: usize = 256 << 10;

pub struct RowGroupBuilder {
    /// Yields the writer once the previous row group is written.
    writer: Option<BoxFuture<'static, StepResult<ParquetWriter>>>,
    factory: EncoderFactory,
    /// One task for each column, or none at the start of a row group.
    tasks: OrderedTaskSet<StepResult<ColumnEncoder>>,
    /// The arrays of the slice, by column.
    slice: Vec<Vec<ArrayRef>>,
    slice_rows: usize,
    slice_bytes: usize,
    row_group_rows: usize,
    max_row_group_bytes: usize,
}

impl RowGroupBuilder {
    pub fn new(cx: &StepContext, writer: ParquetWriter, factory: EncoderFactory, max_row_group_bytes: usize) -> Self {
        Self {
            writer: Some(ready(Ok(writer)).boxed()),
            factory,
            tasks: cx.create_task_set(),
            slice: Vec::new(),
            slice_rows: 0,
            slice_bytes: 0,
            row_group_rows: 0,
            max_row_group_bytes,
        }
    }

    /// `arrays` has one element for each column, with the rows of `batch`.
    pub async fn push_arrays(&mut self, cx: &mut StepContext, arrays: Vec<ArrayRef>, batch: &Batch) -> StepResult {
        self.slice.resize_with(arrays.len(), Vec::new);
        // A filtered batch retains the buffers of all its original rows.
        let retained_bytes: usize = arrays.iter().map(|array| array.get_buffer_memory_size()).sum();
        self.slice.iter_mut().zip(arrays).for_each(|(column, array)| column.push(array));
        self.slice_rows += batch.len();
        self.slice_bytes += retained_bytes;
        if self.slice_rows >= SLICE_ROWS || self.slice_bytes >= SLICE_BYTES {
            self.encode_slice(cx).await?;
        }
        Ok(())
    }

    pub async fn close(mut self, cx: &mut StepContext) -> StepResult {
        if self.slice_rows > 0 {
            self.encode_slice(cx).await?;
        }
        let encoders = collect_results(&mut self.tasks).await?;
        if !encoders.is_empty() {
            self.write_row_group(cx, encoders).await?;
        }
        let writer = self.take_writer().await?;
        cx.run_blocking(move || writer.close()).await
    }

    async fn encode_slice(&mut self, cx: &mut StepContext) -> StepResult {
        let mut encoders = collect_results(&mut self.tasks).await?;
        let memory_size: usize = encoders.iter().map(ColumnEncoder::get_memory_size).sum();
        if memory_size >= self.max_row_group_bytes || self.row_group_rows >= MAX_ROW_GROUP_ROWS {
            self.write_row_group(cx, std::mem::take(&mut encoders)).await?;
        }
        if encoders.is_empty() {
            encoders = self.factory.create_encoders()?;
        }
        for (mut encoder, arrays) in encoders.into_iter().zip(std::mem::take(&mut self.slice)) {
            self.tasks.push(move || arrays.iter().try_for_each(|array| encoder.append_array(array)).map(|()| encoder));
        }
        self.row_group_rows += std::mem::take(&mut self.slice_rows);
        self.slice_bytes = 0;
        Ok(())
    }

    async fn write_row_group(&mut self, cx: &mut StepContext, encoders: Vec<ColumnEncoder>) -> StepResult {
        let mut tasks = cx.create_task_set();
        encoders.into_iter().for_each(|encoder| tasks.push(move || encoder.finish()));
        let chunks = collect_results(&mut tasks).await?;
        let mut writer = self.take_writer().await?;
        self.writer = Some(cx.run_blocking(move || writer.write_row_group(chunks).map(|()| writer)).boxed());
        self.row_group_rows = 0;
        Ok(())
    }

    async fn take_writer(&mut self) -> StepResult<ParquetWriter> {
        self.writer.take().expect("only a failure or the end leaves the builder without a writer").await
    }
}

async fn collect_results<T: Send + 'static>(tasks: &mut OrderedTaskSet<StepResult<T>>) -> StepResult<Vec<T>> {
    let mut results = Vec::new();
    while let Some(result) = tasks.pop().await? {
        results.push(result?);
    }
    Ok(results)
}
