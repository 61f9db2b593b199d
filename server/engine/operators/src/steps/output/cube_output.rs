use std::io::Write;

use samovar_formats::cube::{encode_header, encode_rows};
use samovar_formats::text::TextSink;
use samovar_runtime::{Counter, Input};
use samovar_shared::steps::common::text::Compression;
use samovar_shared::steps::output::cube_output::CubeOutput;

use crate::common::output::OutputReservation;
use crate::prelude::*;

impl Operator for CubeOutput {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let path = cx.files().resolve_url(&cx.substitute(&self.file))?;
        cx.set_validates_all_fields(true);
        if self.defer_creation && cx.peek_input_fields().await?.is_none() {
            return Ok(());
        }
        let _reservation = OutputReservation::new(cx, &path, self.add_to_result)?;
        let mut sink = TextSink::open(cx.files(), &path, false, Compression::Gzip, "")?;
        let fields = cx.resolve_input_fields(Input::MAIN).await?;
        sink.write_all(&encode_header(&fields, cx.format_settings())?)?;
        while let Some(batch) = cx.next().await? {
            let rows = batch.clone();
            let write_rows = move || {
                sink.write_all(&encode_rows(&rows)?)?;
                Ok(sink)
            };
            sink = cx.run_blocking(write_rows).await?;
            cx.add_to_counter(Counter::Output, batch.len());
            cx.emit(batch).await?;
        }
        cx.run_blocking(move || sink.close()).await
    }
}
