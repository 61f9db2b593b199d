//! Runs XSLT and XML validation in the JVM, and serves its file accesses. Entry point: [`XmlProcessor`].

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{Read, Write};

use samovar_core::error::StepError;
use samovar_io::{FileReader, OutputFile};
use samovar_jvm::xml::{
    Callback, XmlOperation, XmlResult, XmlSource, XmlTask, build_request, open_xml_channel, read_results,
};
use samovar_jvm::{Channel, Decoder, Encoder, Event};
use samovar_runtime::ExecutionContext;

use crate::prelude::*;

/// The number of rows in one request. It bounds the results that the JVM holds.
pub const MAX_TASKS: usize = 128;
const CHUNK_BYTES: u64 = 256 << 10;

pub struct XmlProcessor {
    cx: ExecutionContext,
    channel: Channel,
    /// The files that Java is reading, by stream ID.
    readers: HashMap<i32, FileReader>,
    /// Receives the result of a transformation that streams its output.
    output: Option<OutputFile>,
}

impl XmlProcessor {
    pub async fn start(cx: &ExecutionContext, operation: XmlOperation<'_>) -> StepResult<Self> {
        let opening = open_xml_channel(cx.jvm(), cx.logger().clone(), operation);
        let channel = cx.stop_token().run_until_cancelled(opening).await.ok_or(StepError::Stopped)??;
        Ok(Self { cx: cx.clone(), channel, readers: HashMap::new(), output: None })
    }

    /// Returns the result of each task.
    pub async fn process(&mut self, tasks: &[XmlTask<'_>]) -> StepResult<Vec<XmlResult>> {
        self.channel.send_request(build_request(tasks));
        let stop_token = self.cx.stop_token().clone();
        loop {
            match stop_token.run_until_cancelled(self.channel.receive()).await.ok_or(StepError::Stopped)?? {
                Event::Response(mut response) => {
                    self.readers.clear();
                    return Ok(read_results(&mut response)?);
                }
                Event::Callback(arguments) => match self.serve_callback(arguments).await {
                    Ok(reply) => self.channel.send_reply(reply),
                    Err(StepError::Stopped) => return Err(StepError::Stopped),
                    Err(error) => self.channel.send_error_reply(&error.to_string()),
                },
            }
        }
    }

    /// Replaces `url` with the result of `task`, unless that fails. The operation must stream its output.
    pub async fn transform_to_file(&mut self, task: XmlTask<'_>, url: &FileUrl) -> StepResult {
        self.output = Some(self.cx.files().write(url, false)?);
        let result = self.process(&[task]).await.and_then(|mut results| match results.remove(0) {
            Ok(_) => Ok(()),
            Err(message) => fail!(MalformedInput, "{message}"),
        });
        match self.output.take() {
            Some(output) => self.cx.run_blocking(move || output.close_if_ok(result)).await,
            None => result,
        }
    }

    async fn serve_callback(&mut self, mut arguments: Decoder) -> StepResult<Encoder> {
        let mut reply = Encoder::new();
        let cx = self.cx.clone();
        match Callback::read(&mut arguments)? {
            Callback::ResolveFile => {
                let (base, reference) = (arguments.read_string()?, arguments.read_string()?);
                let url = self.cx.run_blocking(move || resolve_reference(&cx, &base, &reference)).await?;
                reply.write_str(&url.to_absolute().format_url());
            }
            Callback::ReadFile => {
                let (stream_id, name) = (arguments.read_i32()?, arguments.read_string()?);
                let reader = self.readers.remove(&stream_id);
                let (reader, chunk) = self.cx.run_blocking(move || read_chunk(&cx, reader, &name)).await?;
                let is_last = (chunk.len() as u64) < CHUNK_BYTES;
                self.readers.extend((!is_last).then_some((stream_id, reader)));
                reply.write_bytes(&chunk).write_bool(is_last);
            }
            Callback::CloseFile => _ = self.readers.remove(&arguments.read_i32()?),
            Callback::WriteOutput => {
                let Some(mut output) = self.output.take() else { fail!(Internal, "no output file is open") };
                let write_chunk = move || {
                    let result = arguments.read_bytes().map(|bytes| output.write_all(bytes));
                    Ok((output, result))
                };
                let (output, result) = self.cx.run_blocking(write_chunk).await?;
                self.output = Some(output);
                result??;
            }
        }
        Ok(reply)
    }
}

/// A relative `reference` starts at the directory of the file `base`. If no such file exists, it may also start at the
/// working directory, as a stylesheet's references do in Kettle.
fn resolve_reference(cx: &ExecutionContext, base: &str, reference: &str) -> StepResult<FileUrl> {
    let url = cx.files().resolve_url(reference)?;
    if base.is_empty() || reference.contains(':') {
        return Ok(url);
    }
    let relative_url = cx.files().resolve_url(base)?.get_parent().join(reference).normalize();
    Ok(if relative_url.exists() || !url.exists() { relative_url } else { url })
}

fn read_chunk(cx: &ExecutionContext, reader: Option<FileReader>, name: &str) -> StepResult<(FileReader, Vec<u8>)> {
    let mut reader = match reader {
        Some(reader) => reader,
        None => cx.files().open(&cx.files().resolve_url(name)?)?,
    };
    let mut chunk = Vec::new();
    (&mut reader).take(CHUNK_BYTES).read_to_end(&mut chunk)?;
    Ok((reader, chunk))
}

/// Returns the absolute URL of the file `name`, which must exist. `role` says what the file is for.
pub fn require_file(cx: &ExecutionContext, name: &str, role: &str) -> StepResult<String> {
    if name.is_empty() {
        fail!(InvalidSetting, "no {role} file is named");
    }
    let url = cx.files().resolve_url(name)?.to_absolute();
    if !url.try_is_file()? {
        let failure = Failure::new(ErrorCode::FileNotFound, format_args!("the {role} file {url} does not exist"));
        return Err(failure.with_path(&url).into());
    }
    Ok(url.format_url())
}

/// Where a step finds a document, a stylesheet or a schema for each row.
pub enum RowSource {
    /// The document names its own schema.
    None,
    File(String),
    Field {
        column_index: usize,
        format: Box<TextFormat>,
        is_path: bool,
    },
}

impl RowSource {
    pub fn from_field(cx: &ExecutionContext, fields: &Fields, name: &str, is_path: bool) -> StepResult<Self> {
        let column_index = find_column_index(fields, name)?;
        let format = Box::new(TextFormat::new(&fields[column_index], cx.format_settings()));
        Ok(Self::Field { column_index, format, is_path })
    }

    /// Null becomes empty text.
    pub fn get_source<'a>(&'a self, batch: &Batch, row_index: usize) -> XmlSource<'a> {
        match self {
            Self::None => XmlSource::None,
            Self::File(url) => XmlSource::File(Cow::Borrowed(url)),
            Self::Field { column_index, format, is_path } => {
                let text = format.format(&batch.column(*column_index).get(row_index)).unwrap_or_default().into();
                if *is_path { XmlSource::File(text) } else { XmlSource::Text(text) }
            }
        }
    }
}
