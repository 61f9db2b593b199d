use samovar_shared::steps::output::s3_file_output::S3FileOutput;

use crate::common::s3_keys::apply_s3_keys;
use crate::prelude::*;

impl Operator for S3FileOutput {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        apply_s3_keys(cx, &self.access_key, &self.secret_key)?;
        self.output.run(cx).await
    }
}
