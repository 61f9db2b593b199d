use samovar_mongodb::{Collection, Query, RowMapper};
use samovar_runtime::Counter;
use samovar_shared::steps::input::mongodb_input::MongoDbInput;

use crate::prelude::*;

impl Operator for MongoDbInput {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let fields = cx.build_output_fields(self, &Fields::new());
        let mut mapper = RowMapper::new(self, fields, cx.variables(), cx.format_settings(), cx.batch_rows())?;
        let fixed_query = (!self.for_each_row).then(|| Query::parse(self, cx.variables(), None)).transpose()?;
        let collection =
            Collection::connect(self.get_endpoint(), cx.variables(), cx.io(), cx.stop_token().clone()).await?;
        cx.wait_for_start().await?;
        if let Some(query) = fixed_query {
            // An upstream step may write what the query reads, and must not block on a full queue.
            while cx.has_input() && cx.next().await?.is_some() {}
            let result = read_documents(cx, &collection, query, &mut mapper).await;
            return emit_remaining_rows(cx, &mut mapper).await.and(result);
        }
        let mut row_number = 0;
        while let Some(batch) = cx.next().await? {
            let mut result = Ok(());
            for row in batch.chunks(1) {
                row_number += 1;
                result = match Query::parse(self, cx.variables(), Some((&row, cx.format_settings()))) {
                    Ok(query) => read_documents(cx, &collection, query, &mut mapper).await,
                    Err(cause) => Err(cause),
                };
                if result.is_err() {
                    break;
                }
            }
            emit_remaining_rows(cx, &mut mapper).await?;
            result.map_failure(|failure| failure.at_row(row_number))?;
        }
        Ok(())
    }
}

async fn read_documents(
    cx: &mut StepContext,
    collection: &Collection,
    query: Query,
    mapper: &mut RowMapper,
) -> StepResult {
    let mut cursor = collection.run_query(query).await?;
    while let Some(batch) = mapper.read_batch(&mut cursor).await? {
        emit_batch(cx, batch).await?;
    }
    Ok(())
}

async fn emit_remaining_rows(cx: &mut StepContext, mapper: &mut RowMapper) -> StepResult {
    for batch in mapper.take_remaining_batches() {
        emit_batch(cx, batch).await?;
    }
    Ok(())
}

async fn emit_batch(cx: &mut StepContext, batch: Batch) -> StepResult {
    cx.add_to_counter(Counter::Input, batch.len());
    cx.emit(batch).await
}
