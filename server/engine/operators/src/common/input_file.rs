//! Opens and reads an input file on blocking threads. A stop ends the wait, even for a pipe that has no writer.

use samovar_core::error::StepError;
use samovar_formats::text::{Chunk, ChunkReader, InputFile};
use samovar_shared::steps::common::text::Compression;
use tokio::sync::mpsc::{self, Receiver};
use tokio::task::JoinHandle;

use crate::prelude::*;

/// The number of chunks that may wait for the step.
const PREFETCHED_CHUNK_COUNT: usize = 2;

/// [`InputFile::open`] for an operator.
pub async fn open_input_file(cx: &mut StepContext, path: &FileUrl, declared: Compression) -> StepResult<InputFile> {
    let file_access = cx.files().clone();
    let log = cx.logger().clone();
    let path = path.clone();
    cx.run_blocking(move || InputFile::open(&file_access, &log, &path, declared)).await
}

/// [`InputFile::read_into`] for an operator.
pub async fn read_input_file(
    mut file: InputFile,
    cx: &mut StepContext,
    mut bytes: Vec<u8>,
    byte_count: usize,
) -> StepResult<(bool, InputFile, Vec<u8>)> {
    let is_in_memory = file.is_in_memory();
    let read = move || Ok((file.read_into(&mut bytes, byte_count)?, file, bytes));
    if is_in_memory { read() } else { cx.run_blocking(read).await }
}

/// Reads, decompresses and splits a file ahead of its step. Dropping it ends the thread after its current read.
pub struct ChunkPrefetcher {
    chunks: Receiver<std::io::Result<Chunk>>,
    task: JoinHandle<()>,
}

impl ChunkPrefetcher {
    /// `size` and `find_boundary` are passed to [`ChunkReader::read_chunk`].
    pub fn start(
        mut reader: ChunkReader,
        size: usize,
        find_boundary: impl Fn(&[u8]) -> Option<usize> + Send + 'static,
    ) -> Self {
        let (sender, chunks) = mpsc::channel(PREFETCHED_CHUNK_COUNT);
        let task = tokio::task::spawn_blocking(move || {
            loop {
                let chunk = reader.read_chunk(size, &find_boundary);
                let has_more = chunk.as_ref().is_ok_and(|chunk| !chunk.is_last);
                if sender.blocking_send(chunk).is_err() || !has_more {
                    break;
                }
            }
        });
        Self { chunks, task }
    }

    /// Whether [`Self::next_chunk`] would return without waiting.
    pub fn is_ready(&self) -> bool {
        !self.chunks.is_empty()
    }

    /// Must not be called after the last chunk or an error.
    pub async fn next_chunk(&mut self, cx: &StepContext) -> StepResult<Chunk> {
        match cx.stop_token().run_until_cancelled(self.chunks.recv()).await.ok_or(StepError::Stopped)? {
            Some(chunk) => Ok(chunk?),
            None => Err((&mut self.task).await.expect_err("only a panic ends the thread early").into()),
        }
    }
}
