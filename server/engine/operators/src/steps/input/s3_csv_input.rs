use samovar_shared::steps::common::text::Compression;
use samovar_shared::steps::input::s3_csv_input::S3CsvInput;

use super::csv_input::{CsvSource, read_csv_files};
use crate::common::s3_keys::apply_s3_keys;
use crate::prelude::*;

impl Operator for S3CsvInput {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        apply_s3_keys(cx, &self.access_key, &self.secret_key)?;
        let bucket = cx.substitute(&self.bucket);
        if bucket.is_empty() {
            fail!(InvalidSetting, "Bucket is empty");
        }
        let build_url = |key: &str| match key {
            "" => String::new(),
            _ => format!("s3://{bucket}/{}", key.replace('%', "%25").replace('\\', "%5C")),
        };
        let source =
            CsvSource { build_url: &build_url, matches_columns_by_name: false, compression: Compression::None };
        read_csv_files(&self.to_csv_input(), &source, cx).await
    }
}
