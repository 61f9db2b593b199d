//! Rejects a zipped workbook whose uncompressed size exceeds a limit, because much of a workbook is loaded into memory.

use std::io::{BufRead, BufReader, Read, Seek};

use quick_xml::events::{BytesStart, Event};
use samovar_core::error::{StepResult, fail};
use zip::ZipArchive;

use super::read::create_corruption_error;

const MAX_UNCOMPRESSED_BYTES: u64 = 4 << 30;
/// The uncompressed size that is allowed regardless of the compression ratio.
const MIN_SIZE_LIMIT_BYTES: u64 = 256 << 20;
/// The maximum compression ratio above `MIN_SIZE_LIMIT_BYTES`. Kettle's library allows 100.
const MAX_COMPRESSION_RATIO: u64 = 200;
/// The reader's memory overhead per cell of an .ods sheet, excluding its text.
const CELL_BYTES: f64 = 32.0;

/// Checks the declared sizes only: the zip library enforces each part's declared size while reading.
pub(super) fn open_checked_archive<R: Read + Seek>(mut source: R) -> StepResult<ZipArchive<R>> {
    let max_size = source
        .seek(std::io::SeekFrom::End(0))?
        .saturating_mul(MAX_COMPRESSION_RATIO)
        .clamp(MIN_SIZE_LIMIT_BYTES, MAX_UNCOMPRESSED_BYTES);
    let mut archive = ZipArchive::new(source).map_err(create_corruption_error)?;
    let mut size = 0u64;
    for index in 0..archive.len() {
        size = size.saturating_add(archive.by_index_raw(index).map_err(create_corruption_error)?.size());
    }
    if size <= max_size
        && let Ok(content) = archive.by_name("content.xml")
    {
        size = estimate_ods_size(BufReader::new(content)).map_err(create_corruption_error)? as u64;
    }
    if size > max_size {
        fail!(
            ResourceLimit,
            "the uncompressed workbook exceeds the limit of {} MB for a file of its size",
            max_size >> 20
        );
    }
    Ok(archive)
}

/// Estimates the memory size of an .ods file's sheets with repeated rows and columns expanded. Each sheet is loaded as
/// a dense grid, up to its last value.
fn estimate_ods_size(content: impl BufRead) -> quick_xml::Result<f64> {
    // Floats are used because the product of repeat counts can overflow any integer type.
    let get_repeat_count = |tag: &BytesStart, name: &str| {
        let count = tag.try_get_attribute(name).ok().flatten().and_then(|count| count.value.parse::<u64>().ok());
        count.unwrap_or(1).max(1) as f64
    };
    let mut reader = quick_xml::Reader::from_reader(content);
    let mut buffer = Vec::new();
    reader.config_mut().expand_empty_elements = true;
    let mut total_bytes = 0.0;
    let mut row_repeat_count = 1.0;
    let mut cell = None;
    let mut row = 0.0;
    let mut column = 0.0;
    let mut height = 0.0;
    let mut width = 0.0_f64;
    loop {
        buffer.clear();
        let offset = reader.buffer_position();
        match reader.read_event_into(&mut buffer)? {
            Event::Start(tag) if tag.name().0 == "table:table-row" => {
                row_repeat_count = get_repeat_count(&tag, "table:number-rows-repeated");
                row += row_repeat_count;
                column = 0.0;
            }
            Event::Start(tag) if tag.name().0.ends_with("table-cell") => {
                let column_repeat_count = get_repeat_count(&tag, "table:number-columns-repeated");
                column += column_repeat_count;
                let is_value = |name: &str| name.starts_with("office:") || name == "table:formula";
                cell = tag
                    .attributes()
                    .flatten()
                    .any(|attribute| is_value(attribute.key.0))
                    .then_some((offset, column_repeat_count));
            }
            Event::End(tag) if tag.name().0.ends_with("table-cell") => {
                if let Some((start, column_repeat_count)) = cell.take() {
                    total_bytes += (offset - start) as f64 * column_repeat_count * row_repeat_count;
                    height = row;
                    width = width.max(column);
                }
            }
            Event::End(tag) if tag.name().0 == "table:table" => {
                total_bytes += height * width * CELL_BYTES;
                row = 0.0;
                height = 0.0;
                width = 0.0;
            }
            Event::Eof => return Ok(total_bytes + height * width * CELL_BYTES),
            _ => {}
        }
    }
}
