//! Locates the documents of JSON input and Get data from XML: in files, in a field, or at the path or URL in a field.

use samovar_core::error::StepError;
use samovar_formats::text::decode_strictly;
use samovar_io::network::http::{HttpClient, HttpOptions, HttpRequest, Method};
use samovar_shared::steps::common::files::FileTypeFilter;
use samovar_shared::steps::common::formats::{DocumentOptions, DocumentSource};
use samovar_shared::support::{FileScheme, Protocol, split_file_scheme};
use samovar_shared::value::Charset;

use super::{Document, DocumentParser, DocumentProcessor, OutputLayout, read_document};
use crate::common::file_list::FileList;
use crate::prelude::*;

impl OutputLayout {
    /// `repeat_flags` yields the "repeat" setting of each of the parser's fields.
    pub fn from_options(
        options: &DocumentOptions,
        input_indexes: Vec<usize>,
        repeat_flags: impl Iterator<Item = bool>,
    ) -> Self {
        Self {
            input_indexes,
            repeated_indexes: repeat_flags
                .enumerate()
                .filter(|(_, is_repeated)| *is_repeated)
                .map(|(index, _)| index)
                .collect(),
            has_file_name: options.include_filename,
            has_row_number: options.include_row_number,
            file_attributes: Some(options.file_attributes.clone()),
            limit: options.limit,
            add_to_result: options.add_to_result,
        }
    }
}

impl<R: DocumentParser> DocumentProcessor<R> {
    /// `field` is the source field's name in `input`.
    pub async fn read_all(
        mut self,
        cx: &mut StepContext,
        (source, options): (&DocumentSource, &DocumentOptions),
        (input, field): (&Fields, &str),
    ) -> StepResult {
        if !source.from_field {
            let files = FileList::from_entries(cx, &source.files, FileTypeFilter::Files)?.into_checked_paths()?;
            if files.is_empty() && !options.allow_no_files {
                fail!(
                    FileNotFound,
                    "no file matches the file list; correct the path or wildcard, or enable \"Allow no files\""
                );
            }
            for path in files {
                if !self.is_done && has_content(cx, &path, options)? {
                    self.read_file(cx, &Batch::without_fields(1), path).await?;
                }
            }
            return Ok(());
        }
        let column_index = find_column_index(input, field)?;
        if !source.field_is_file && !source.field_is_url {
            return self.read_texts(cx, input, column_index).await;
        }
        let format = TextFormat::new(&input[column_index], cx.format_settings());
        let client = HttpClient::new(cx.io().network(), HttpOptions::default());
        while !self.is_done
            && let Some(batch) = cx.next().await?
        {
            for row in batch.chunks(1) {
                let name = cx.substitute(&format.format(&row.column(column_index).get(0)).unwrap_or_default());
                let is_file = source.field_is_file || name.starts_with("file:") || is_file_system_url(&name);
                match is_file.then(|| cx.files().resolve_url(&name)) {
                    _ if self.is_done => break,
                    Some(Ok(path)) if has_content(cx, &path, options)? => self.read_file(cx, &row, path).await?,
                    Some(Ok(_)) => {}
                    Some(Err(cause)) => self.read_fetched(cx, &row, Err(cause)).await?,
                    None => {
                        let body = cx.stop_token().run_until_cancelled(fetch_document(&client, &name)).await;
                        self.read_fetched(cx, &row, body.ok_or(StepError::Stopped)?).await?;
                    }
                }
            }
        }
        Ok(())
    }

    async fn read_fetched(
        &mut self,
        cx: &mut StepContext,
        row: &Batch,
        body: StepResult<(Vec<u8>, bool)>,
    ) -> StepResult {
        self.read_in_background(cx, row, None, move |parser, rows| match body {
            Ok((body, is_utf8)) => read_document(parser, &Document::Fetched { body: &body, is_utf8 }, rows),
            Err(cause) => rows.reject([], parser.to_row_error(cause.into())),
        })
        .await
    }
}

fn has_content(cx: &StepContext, path: &FileUrl, options: &DocumentOptions) -> StepResult<bool> {
    if !path.get_metadata().is_ok_and(|file| file.is_file() && file.size == 0) {
        return Ok(true);
    }
    if !options.ignore_empty_files {
        fail!(MalformedInput, "{path} is empty; enable \"Ignore empty files\" to skip it");
    }
    cx.logger().info(format!("{path} is empty"));
    Ok(false)
}

/// Returns the body at `url`, and whether it was transcoded to UTF-8 from the charset that the response declared.
async fn fetch_document(client: &HttpClient, url: &str) -> StepResult<(Vec<u8>, bool)> {
    let mut response = client.send(HttpRequest::new(Method::GET, url)?).await?.require_success()?;
    let body = response.read_body().await?;
    Ok(match response.get_charset() {
        Some(name) => (decode_strictly(body, Charset::from_name(name)?)?.into_bytes(), true),
        None => (body, false),
    })
}

/// Returns the input fields, which are empty for a file source. `None` if the source is a field and no rows arrive.
pub async fn get_input_fields(source: &DocumentSource, cx: &mut StepContext) -> StepResult<Option<Arc<Fields>>> {
    if source.from_field { cx.peek_input_fields().await } else { Ok(Some(Arc::default())) }
}

/// Whether `name` is the URL of a file in an archive or on a server other than a web server.
fn is_file_system_url(name: &str) -> bool {
    !matches!(split_file_scheme(name), None | Some((FileScheme::Server(Protocol::Http | Protocol::Https), _)))
}
