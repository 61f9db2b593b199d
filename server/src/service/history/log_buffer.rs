//! A run's log on its way to the history, which retains its head and its tail.
//!
//! Invariant: memory is bounded too, however long the history cannot be written.

use std::collections::VecDeque;

use anyhow::Result;
use samovar_api::runs::RunId;
use samovar_core::log::truncate_text;
use samovar_shared::api::run::LogLine;
use serde::{Deserialize, Serialize};
use sqlx::SqliteConnection;

const MAX_HEAD_BYTES: usize = 1 << 20;
const MAX_TAIL_BYTES: usize = 1 << 20;
const MAX_LINE_BYTES: usize = 64 << 10;
/// The size at which a chunk ends. The stored tail is trimmed by whole chunks.
const CHUNK_BYTES: usize = 64 << 10;
/// The size of a line's JSON, apart from its step and text.
const LINE_OVERHEAD_BYTES: usize = 80;

/// The lines that have not been written yet.
#[derive(Default)]
pub struct LogBuffer {
    head: Vec<LogLine>,
    /// Includes the lines that have been written.
    head_byte_count: usize,
    tail: VecDeque<LogLine>,
    tail_byte_count: usize,
    next_line: u64,
}

/// Consecutive retained lines, which are one row of the database.
#[derive(Serialize, Deserialize)]
pub struct LogChunk {
    is_tail: bool,
    lines: Vec<LogLine>,
}

fn get_stored_size(line: &LogLine) -> usize {
    LINE_OVERHEAD_BYTES + line.text.len() + line.step.as_ref().map_or(0, String::len)
}

impl LogBuffer {
    /// Returns the sequence number after that of the latest line.
    pub fn next_line(&self) -> u64 {
        self.next_line
    }

    /// Appends `line`, unless it has been appended before.
    pub fn push(&mut self, line: &LogLine) {
        if line.sequence_number < self.next_line {
            return;
        }
        self.next_line = line.sequence_number + 1;
        let line = LogLine { step: line.step.clone(), text: truncate_text(&line.text, MAX_LINE_BYTES), ..*line };
        if self.head_byte_count < MAX_HEAD_BYTES {
            self.head_byte_count += get_stored_size(&line);
            return self.head.push(line);
        }
        self.tail_byte_count += get_stored_size(&line);
        self.tail.push_back(line);
        while self.tail_byte_count > MAX_TAIL_BYTES {
            self.tail_byte_count -= self.tail.pop_front().as_ref().map_or(0, get_stored_size);
        }
    }

    pub fn build_chunks(&self) -> Vec<LogChunk> {
        let mut chunks: Vec<LogChunk> = Vec::new();
        let mut byte_count = 0;
        for (line, is_tail) in
            self.head.iter().map(|line| (line, false)).chain(self.tail.iter().map(|line| (line, true)))
        {
            match chunks.last_mut().filter(|chunk| chunk.is_tail == is_tail && byte_count < CHUNK_BYTES) {
                Some(chunk) => chunk.lines.push(line.clone()),
                None => {
                    chunks.push(LogChunk { is_tail, lines: vec![line.clone()] });
                    byte_count = 0;
                }
            }
            byte_count += get_stored_size(line);
        }
        chunks
    }

    /// Discards the lines numbered below `next_line`, which have been written.
    pub fn discard_before(&mut self, next_line: u64) {
        self.head.retain(|line| line.sequence_number >= next_line);
        self.tail.retain(|line| line.sequence_number >= next_line);
        self.tail_byte_count = self.tail.iter().map(get_stored_size).sum();
    }
}

impl LogChunk {
    /// Appends the lines of `chunks` that the log of the run `id` does not have yet, and trims its tail.
    pub async fn write_all(chunks: &[Self], id: RunId, connection: &mut SqliteConnection) -> Result<()> {
        if chunks.is_empty() {
            return Ok(());
        }
        let select = sqlx::query_scalar("SELECT coalesce(max(last_line) + 1, 0) FROM log_chunks WHERE run_id = ?");
        let next_line: i64 = select.bind(id).fetch_one(&mut *connection).await?;
        for chunk in chunks {
            let lines = &chunk.lines[chunk.lines.partition_point(|line| line.sequence_number < next_line as u64)..];
            let Some(last_line) = lines.last() else { continue };
            let tail_byte_count: usize = if chunk.is_tail { lines.iter().map(get_stored_size).sum() } else { 0 };
            let insert = sqlx::query("INSERT INTO log_chunks VALUES (?, ?, ?, ?)")
                .bind(id)
                .bind(last_line.sequence_number as i64)
                .bind(tail_byte_count as i64)
                .bind(serde_json::to_string(lines)?);
            insert.execute(&mut *connection).await?;
        }
        if chunks.iter().any(|chunk| chunk.is_tail) {
            let trim_tail = "
                DELETE FROM log_chunks WHERE run_id = ?1 AND tail_byte_count > 0 AND last_line <= (
                    SELECT max(last_line) FROM (
                        SELECT last_line, sum(tail_byte_count) OVER (ORDER BY last_line DESC) AS retained_byte_count
                        FROM log_chunks WHERE run_id = ?1)
                    WHERE retained_byte_count > ?2)";
            sqlx::query(trim_tail).bind(id).bind(MAX_TAIL_BYTES as i64).execute(connection).await?;
        }
        Ok(())
    }
}
