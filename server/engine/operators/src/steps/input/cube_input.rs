use samovar_formats::cube::CubeReader;
use samovar_runtime::Counter;
use samovar_shared::steps::common::text::Compression;
use samovar_shared::steps::input::cube_input::CubeInput;
use samovar_shared::steps::output::files_to_result::FileKind;

use crate::common::input_file::open_input_file;
use crate::prelude::*;

impl Operator for CubeInput {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let limit = cx.substitute(&self.limit).trim().parse().ok().filter(|limit| *limit > 0);
        let mut remaining_count: usize = limit.unwrap_or(usize::MAX);
        let path = cx.files().resolve_url(&cx.substitute(&self.file))?;
        let file = open_input_file(cx, &path, Compression::None).await?;
        if file.compression != Compression::Gzip {
            fail!(MalformedInput, "{path} is not a file of Serialize to file: it is not compressed with gzip");
        }
        let format_settings = cx.format_settings().clone();
        let mut reader = cx.run_blocking(move || CubeReader::new(file, &format_settings)).await.in_file(&path)?;
        if self.add_to_result {
            cx.add_result_file(&path, FileKind::General, "File was read by a Cube Input step");
        }
        while remaining_count > 0 {
            cx.wait_for_start().await?;
            let max_rows = remaining_count.min(cx.batch_rows());
            let batch;
            (batch, reader) =
                cx.run_blocking(move || Ok((reader.read_batch(max_rows)?, reader))).await.in_file(&path)?;
            let Some(batch) = batch else { break };
            remaining_count -= batch.len();
            cx.add_to_counter(Counter::Input, batch.len());
            cx.emit(batch).await?;
        }
        Ok(())
    }
}
