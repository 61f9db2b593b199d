//! What the thread that reads a source sends to the comparison.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use samovar_core::batch::Batch;
use samovar_core::executor::get_runtime;
use samovar_formats::text::delimited::Records;
use samovar_shared::value::Fields;
use tokio::sync::mpsc;

/// Consecutive rows of a source.
pub enum Block {
    Text(Records),
    Values(Batch),
}

pub struct SourceSchema {
    pub fields: Arc<Fields>,
    /// Whether the source states the types. Otherwise they are inferred, and a cell may not have its field's type.
    pub is_typed: bool,
    /// The columns that are not in `fields`, because they cannot be read.
    pub unreadable_columns: Vec<String>,
}

impl SourceSchema {
    pub fn new(fields: Arc<Fields>, is_typed: bool) -> Self {
        Self { fields, is_typed, unreadable_columns: Vec::new() }
    }
}

/// A reader sends the schema, the blocks and the end, in that order, or stops after an error.
pub enum Message {
    Schema(SourceSchema),
    Block(Block),
    End,
}

pub type Sender = mpsc::Sender<Result<Message>>;

pub async fn send_message(sender: &Sender, message: Message) -> Result<()> {
    sender.send(Ok(message)).await.map_err(|_| anyhow!("the comparison has ended"))
}

pub fn send_blocking(sender: &Sender, message: Message) -> Result<()> {
    get_runtime().block_on(send_message(sender, message))
}
