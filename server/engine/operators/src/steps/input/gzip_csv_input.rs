use samovar_shared::steps::common::text::Compression;
use samovar_shared::steps::input::gzip_csv_input::GzipCsvInput;

use super::csv_input::{CsvSource, read_csv_files};
use crate::prelude::*;

impl Operator for GzipCsvInput {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let source =
            CsvSource { build_url: &str::to_owned, matches_columns_by_name: false, compression: Compression::Gzip };
        read_csv_files(&self.to_csv_input(), &source, cx).await
    }
}
