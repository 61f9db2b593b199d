//! Reads and writes zip archives, for the Zip file step and the Zip file and Unzip file entries.

use std::collections::HashSet;
use std::io::{BufReader, BufWriter, Read, Write};

use samovar_core::error::StepError;
use samovar_formats::text::get_current_zip_time;
use samovar_io::FileReader;
use samovar_runtime::ExecutionContext;
use samovar_shared::entries::file_management::archives::Compression;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::prelude::*;

pub type Archive = ZipArchive<BufReader<FileReader>>;

pub fn open_archive(path: &FileUrl, cx: &ExecutionContext) -> StepResult<Archive> {
    ZipArchive::new(BufReader::new(cx.files().open(path)?))
        .map_err(StepError::new)
        .with_context(|| format!("cannot read {path}: it is not a zip archive, or is damaged"))
}

/// Copies `source` to `sink` and returns the byte count. Fails if the run is stopped.
pub fn copy_stream(source: &mut impl Read, sink: &mut impl Write, cx: &ExecutionContext) -> StepResult<u64> {
    let mut byte_count = 0;
    let mut buffer = Vec::new();
    while source.by_ref().take(1 << 20).read_to_end(&mut buffer)? > 0 {
        if cx.stop_token().is_cancelled() {
            return Err(StepError::Stopped);
        }
        sink.write_all(&buffer)?;
        byte_count += buffer.len() as u64;
        buffer.clear();
    }
    Ok(byte_count)
}

/// Replaces `target` atomically with the entries of `existing_archive`, except those named in `replaced_names`, followed
/// by `files`, which are pairs of a path and its entry name.
pub fn write_zip<'a>(
    target: &FileUrl,
    (existing_archive, replaced_names): (Option<Archive>, &[&str]),
    files: impl IntoIterator<Item = (&'a FileUrl, String)>,
    compression: Compression,
    cx: &ExecutionContext,
) -> StepResult {
    let write_result = cx.files().write_atomically(target, |output| {
        let mut zip = ZipWriter::new(BufWriter::with_capacity(1 << 18, output));
        if let Some(mut existing_archive) = existing_archive {
            let replaced_indexes: HashSet<_> =
                replaced_names.iter().filter_map(|name| existing_archive.index_for_name(name)).collect();
            for index in (0..existing_archive.len()).filter(|index| !replaced_indexes.contains(index)) {
                zip.raw_copy_file(existing_archive.by_index_raw(index).map_err(StepError::new)?)
                    .map_err(StepError::new)?;
            }
        }
        let options = build_zip_options(compression).last_modified_time(get_current_zip_time(cx.format_settings()));
        for (path, entry_name) in files {
            let mut file = cx.files().open(path)?;
            let is_large = file.get_size()?.is_some_and(|size| size > u64::from(u32::MAX / 2));
            zip.start_file(entry_name, options.large_file(is_large)).map_err(StepError::new)?;
            copy_stream(&mut file, &mut zip, cx)?;
        }
        Ok(zip.finish().map_err(StepError::new)?.flush()?)
    });
    write_result.with_context(|| format!("{target} is unchanged"))
}

fn build_zip_options(compression: Compression) -> SimpleFileOptions {
    let (method, level) = match compression {
        Compression::Stored => (CompressionMethod::Stored, None),
        Compression::Normal => (CompressionMethod::Deflated, None),
        Compression::BestCompression => (CompressionMethod::Deflated, Some(9)),
        Compression::BestSpeed => (CompressionMethod::Deflated, Some(1)),
    };
    SimpleFileOptions::default().compression_method(method).compression_level(level)
}

/// Returns the last `depth` components of `path`, or all if `depth` is 0, as the name of an entry.
pub fn format_entry_name(path: &std::path::Path, depth: usize) -> String {
    let parts = path.components().filter(|part| matches!(part, std::path::Component::Normal(_)));
    let parts: Vec<_> = parts.map(|part| part.as_os_str().to_string_lossy()).collect();
    parts[if depth == 0 { 0 } else { parts.len().saturating_sub(depth) }..].join("/")
}
