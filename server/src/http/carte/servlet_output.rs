//! The output of the steps with "Pass output to servlet" during an executeTrans request.

use std::path::Path;

use anyhow::Result;
use axum::body::Body;
use axum::http::header;
use axum::response::Response;
use futures_util::stream;
use samovar_shared::document::Document;
use tempfile::NamedTempFile;
use tokio::io::AsyncReadExt;

const CHUNK_BYTES: u64 = 1 << 16;

/// Buffered in a file until the run ends, so that a failed run responds with its error and no partial output.
pub struct ServletOutput(NamedTempFile);

impl ServletOutput {
    pub fn new() -> Result<Self> {
        Ok(Self(NamedTempFile::new()?))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// `None` if nothing was written, and no step of `document` has the setting.
    pub fn into_response(self, document: &Document) -> Result<Option<Response>> {
        let file = self.0.into_file();
        let length = file.metadata()?.len();
        let step = document.steps().iter().find(|step| step.element.get_flag("file/servlet_output", false));
        if length == 0 && step.is_none() {
            return Ok(None);
        }
        let is_token =
            |name: &String| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        let charset =
            step.map(|step| step.element.get_string("encoding")).filter(is_token).unwrap_or_else(|| "UTF-8".into());
        let chunks = stream::try_unfold(tokio::fs::File::from_std(file), |mut file| async move {
            let mut chunk = Vec::new();
            let byte_count = (&mut file).take(CHUNK_BYTES).read_to_end(&mut chunk).await?;
            std::io::Result::Ok((byte_count > 0).then_some((chunk, file)))
        });
        let response = Response::builder()
            .header(header::CONTENT_TYPE, format!("text/plain; charset={charset}"))
            .header(header::CONTENT_LENGTH, length);
        Ok(Some(response.body(Body::from_stream(chunks))?))
    }
}
