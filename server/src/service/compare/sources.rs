//! Reads a file or a query on a thread of its own.

use anyhow::{Result, anyhow, bail};
use samovar_core::executor::get_runtime;
use samovar_core::parallel::TaskContext;
use samovar_database::{Database, Decoder, Statement};
use samovar_runtime::{DEFAULT_BATCH_ROWS, RunRequest};
use samovar_shared::sql::read_only::is_read_only_query;
use samovar_shared::sql::script::trim_statement_end;
use samovar_shared::value::FormatSettings;
use tokio::sync::mpsc;

use super::files::FileSource;
use super::messages::{Block, Message, Sender, SourceSchema, send_message};
use crate::service::database_source::connect_by_name;

pub enum Source {
    File(FileSource),
    Database { connection: String, table_or_query: String },
}

type ReadRows = Box<dyn FnOnce(&Sender) -> Result<()> + Send>;

pub struct SourceReader {
    /// The source's name in messages.
    pub label: String,
    pub schema: SourceSchema,
    receiver: mpsc::Receiver<Result<Message>>,
}

impl SourceReader {
    pub async fn open(
        source: Source,
        request: &RunRequest,
        format_settings: &FormatSettings,
        context: &TaskContext,
    ) -> Result<Self> {
        let (label, read): (String, ReadRows) = match source {
            Source::File(file) => {
                let format_settings = format_settings.clone();
                let context = context.clone();
                let label = file.path.display().to_string();
                (label, Box::new(move |sender| file.read_rows(&format_settings, &context, sender)))
            }
            Source::Database { connection, table_or_query } => {
                let database = connect_by_name(request, &connection).await?;
                let sql = build_query(&database, &table_or_query);
                let label = format!("{table_or_query:?} on {}", database.config.format_endpoint());
                (label, Box::new(move |sender| get_runtime().block_on(read_query(database, &sql, sender))))
            }
        };
        let (sender, mut receiver) = mpsc::channel(2);
        std::thread::spawn(move || sender.blocking_send(read(&sender).map(|()| Message::End)).is_ok());
        let Message::Schema(schema) = receive_message(&mut receiver, &label).await? else {
            bail!("{label} has no header row");
        };
        Ok(Self { label, schema, receiver })
    }

    pub async fn next_block(&mut self) -> Result<Option<Block>> {
        Ok(match receive_message(&mut self.receiver, &self.label).await? {
            Message::Block(block) => Some(block),
            Message::Schema(_) | Message::End => None,
        })
    }
}

async fn receive_message(receiver: &mut mpsc::Receiver<Result<Message>>, label: &str) -> Result<Message> {
    let message = receiver.recv().await.unwrap_or_else(|| Err(anyhow!("the reader panicked")));
    message.map_err(|error| match error.to_string().contains(label) {
        true => error,
        false => error.context(format!("cannot read {label}")),
    })
}

/// Any text that is not a single read-only query is quoted as a table name, and so is never executed.
fn build_query(database: &Database, table_or_query: &str) -> String {
    let text = trim_statement_end(table_or_query, database.get_syntax());
    if is_read_only_query(text, database.get_syntax()) {
        return text.to_owned();
    }
    let (schema, table) = text.split_once('.').unwrap_or(("", text));
    format!("SELECT * FROM {}", database.qualify_name(schema, table))
}

async fn read_query(database: Database, sql: &str, sender: &Sender) -> Result<()> {
    let query = Statement::from(sql);
    let mut connection = database.acquire_connection().await?;
    let columns = connection.describe_before_execution(&query).await?;
    let mut results = connection.send(query).await?;
    let mut row = results.next_row().await?;
    let columns = columns.unwrap_or_else(|| results.get_columns().unwrap_or_default().to_vec());
    let mut decoder = Decoder::new(&database.config, columns);
    let mut has_sent_schema = false;
    loop {
        let has_ended = row.is_none();
        if let Some(row) = row {
            decoder.push(row)?;
        }
        if has_ended || decoder.is_full(DEFAULT_BATCH_ROWS) {
            let batch = decoder.finish()?;
            if !std::mem::replace(&mut has_sent_schema, true) {
                let schema = SourceSchema::new(batch.fields().clone(), true);
                send_message(sender, Message::Schema(schema)).await?;
            }
            send_message(sender, Message::Block(Block::Values(batch))).await?;
        }
        if has_ended {
            return Ok(());
        }
        row = results.next_row().await?;
    }
}
