use std::io::Write;

use samovar_core::error::StepError;
use samovar_formats::text::{ChunkReader, InputFile, decode_slice, find_last_line};
use samovar_runtime::ExecutionContext;
use samovar_shared::steps::common::text::Compression;
use samovar_shared::steps::utility::change_file_encoding::ChangeFileEncoding;
use samovar_shared::value::Charset;

use super::file_operation::{apply_to_each_row, resolve_source_file, resolve_target_file};
use crate::prelude::*;

const CHUNK_BYTES: usize = 256 << 10;
const BYTE_ORDER_MARK: char = '\u{feff}';

impl Operator for ChangeFileEncoding {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        if cx.substitute(&self.target_encoding).is_empty() {
            fail!(InvalidSetting, "Target encoding is empty");
        }
        let charsets = (cx.resolve_charset(&self.source_encoding)?, cx.resolve_charset(&self.target_encoding)?);
        let step = self.clone();
        let convert_file = move |cx: &ExecutionContext, [source, target]: [String; 2]| {
            let source = resolve_source_file(cx, &source, &step.name_field)?;
            let target = resolve_target_file(cx, &target, &step.target_field, step.create_parent_directory)?;
            cx.files().create_parent_directory(&target)?;
            let file = InputFile::open(cx.files(), cx.logger(), &source, Compression::None)?;
            if file.compression != Compression::None {
                fail!(MalformedInput, "{source} is compressed, not text");
            }
            cx.files().write_atomically(&target, |output| transcode(file, output, charsets, cx).in_file(&source))?;
            let paths = [step.add_source_to_result.then_some(source), step.add_target_to_result.then_some(target)];
            Ok(paths.into_iter().flatten().collect())
        };
        let create_error = |cause| RowError::new("ChangeFileEncoding001", cause).with_fields(&self.name_field);
        apply_to_each_row(cx, [Some(&*self.name_field), Some(&*self.target_field)], create_error, convert_file).await
    }
}

/// A byte-order mark that `source` does not consume is kept, unless `target` writes its own or has none.
fn transcode(
    mut file: InputFile,
    output: &mut impl Write,
    (source, target): (Charset, Charset),
    cx: &ExecutionContext,
) -> StepResult {
    let consumes_bom = matches!(source, Charset::Utf16WithBom | Charset::Utf16LeWithBom | Charset::Utf32 { .. });
    let source = if consumes_bom { file.skip_bom(source) } else { source };
    let (bom, target) = target.split_bom();
    let keeps_bom = bom.is_empty() && target.find_unmappable(&BYTE_ORDER_MARK.to_string()).is_none();
    let mut reader = ChunkReader::new(file, source);
    let mut line_number = 1;
    let mut is_at_start = true;
    while !cx.stop_token().is_cancelled() {
        let chunk = reader.read_chunk(CHUNK_BYTES, find_last_line)?;
        let decoded = decode_slice(&chunk.bytes, source).map_failure(|cause| {
            let valid_text = source.decode(&chunk.bytes);
            let valid_text = valid_text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
            cause
                .with_code(ErrorCode::MalformedInput)
                .with_context(format!("line {}", line_number + count_line_feeds(valid_text)))
        })?;
        let mut text = &*decoded;
        if std::mem::take(&mut is_at_start) && !text.is_empty() {
            output.write_all(bom)?;
            text = text.strip_prefix(BYTE_ORDER_MARK).filter(|_| !keeps_bom).unwrap_or(text);
        }
        if let Some(character) = target.find_unmappable(text) {
            line_number += count_line_feeds(text.split(character).next().unwrap_or_default());
            fail!(Conversion, "line {line_number}: {} cannot encode {character:?}", target.name());
        }
        output.write_all(&target.encode(text))?;
        line_number += count_line_feeds(text);
        if chunk.is_last {
            return Ok(());
        }
    }
    Err(StepError::Stopped)
}

fn count_line_feeds(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}
