//! Preserves leading and trailing whitespace in the text of .xlsx cells.
//!
//! `calamine` trims a `<t>` element that lacks `xml:space="preserve"`, which many exporters omit. Kettle does not. So a
//! workbook that has such text is read from a copy with that attribute.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::sync::LazyLock;

use regex::bytes::Regex;
use samovar_core::error::{StepError, StepResult};
use samovar_io::FileReader;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::read::create_corruption_error;

const CHUNK_BYTES: u64 = 256 << 10;

static PADDED_TEXT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)<(?:\w+:)?t>(?:\s|&#|[^<]*(?:\s|&#\w+;)</)").expect("a valid pattern"));
static START_TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)(<(?:\w+:)?t)>").expect("a valid pattern"));

/// Returns a temporary copy of `archive` with `xml:space="preserve"` on all text, or `None` if no text needs it.
pub(super) fn copy_with_preserved_spaces(archive: &mut ZipArchive<impl Read + Seek>) -> StepResult<Option<FileReader>> {
    let mut padded_parts = Vec::new();
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(create_corruption_error)?;
        let name = String::from_utf8_lossy(part.name_raw()).to_ascii_lowercase();
        let mut is_padded = false;
        if name.ends_with(".xml") && (name.contains("sheet") || name.contains("strings")) {
            for_each_chunk(part, |chunk| {
                is_padded = is_padded || PADDED_TEXT.is_match(chunk);
                Ok(())
            })
            .map_err(create_corruption_error)?;
        }
        padded_parts.push(is_padded);
    }
    if !padded_parts.contains(&true) {
        return Ok(None);
    }
    let mut writer = ZipWriter::new(BufWriter::new(tempfile::tempfile()?));
    for (index, is_padded) in padded_parts.into_iter().enumerate() {
        if !is_padded {
            writer.raw_copy_file(archive.by_index_raw(index).map_err(StepError::new)?).map_err(StepError::new)?;
            continue;
        }
        let part = archive.by_index(index).map_err(StepError::new)?;
        let options = SimpleFileOptions::default().compression_level(Some(1)).large_file(true);
        writer.start_file(&*part.name().map_err(StepError::new)?, options).map_err(StepError::new)?;
        for_each_chunk(part, |chunk| {
            writer.write_all(&START_TAG.replace_all(chunk, &br#"$1 xml:space="preserve">"#[..]))
        })?;
    }
    let mut file = writer.finish().map_err(StepError::new)?.into_inner().map_err(io::IntoInnerError::into_error)?;
    file.rewind()?;
    Ok(Some(Box::new(file)))
}

/// Each chunk ends after an end tag, so none splits a `<t>` element.
fn for_each_chunk(part: impl Read, mut visit: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
    let mut reader = BufReader::new(part);
    let mut chunk = Vec::new();
    while reader.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk)? > 0 {
        loop {
            let start = chunk.len();
            if reader.read_until(b'>', &mut chunk)? == 0 || memchr::memmem::find(&chunk[start..], b"</").is_some() {
                break;
            }
        }
        visit(&chunk)?;
        chunk.clear();
    }
    Ok(())
}
