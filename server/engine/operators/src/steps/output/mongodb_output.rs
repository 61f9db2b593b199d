use std::time::Duration;

use samovar_mongodb::{Collection, DocumentWriter, WriteOptions, WriteProgress};
use samovar_runtime::Counter;
use samovar_shared::steps::output::mongodb_output::MongoDbOutput;
use tokio::sync::OnceCell;

use crate::common::output::parse_integer_or;
use crate::prelude::*;

/// Lets the first copy of a step truncate the collection, while the other copies wait.
#[derive(Default)]
struct Truncation(OnceCell<()>);

impl Operator for MongoDbOutput {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let options = WriteOptions {
            batch_size: parse_integer_or(cx, "Batch size", &self.batch_size, 100)?,
            retry_count: parse_integer_or(cx, "Retry count", &self.retry_count, 5)?,
            retry_delay: Duration::from_secs(parse_integer_or(cx, "Retry delay", &self.retry_delay, 10)?),
        };
        let collection = match cx.io().allows_writes() {
            true => {
                Some(Collection::connect(self.get_endpoint(), cx.variables(), cx.io(), cx.stop_token().clone()).await?)
            }
            false => None,
        };
        let mut writer = DocumentWriter::open(self, collection, cx.variables(), options).await?;
        if let Some(input) = cx.peek_input_fields().await? {
            writer.bind_fields(&input, cx.variables(), cx.format_settings())?;
            if self.truncate {
                let truncation = cx.get_or_create_shared(cx.name(), Truncation::default);
                truncation.0.get_or_try_init(|| writer.delete_all()).await?;
            }
        }
        while let Some(mut remaining_rows) = cx.next().await? {
            while !remaining_rows.is_empty() {
                let WriteProgress { row_count, rejection } = writer.write_rows(&remaining_rows).await?;
                let rows = remaining_rows.slice(0, row_count);
                remaining_rows = remaining_rows.slice(row_count, remaining_rows.len() - row_count);
                cx.add_to_counter(Counter::Output, row_count - usize::from(rejection.is_some()));
                let mut rejects = Rejects::default();
                if let Some(cause) = rejection {
                    rejects.add(row_count - 1, RowError::new("MongoDbOutput", cause));
                }
                cx.emit_processed(ProcessedBatch::new(rows.clone(), rows, rejects)).await?;
            }
        }
        writer.apply_indexes().await
    }
}
