//! Reads one entry of a zip archive.

use std::io::{self, BufReader, ErrorKind, Read, Seek, SeekFrom, Take};

use flate2::CrcReader;
use flate2::bufread::DeflateDecoder;
use samovar_shared::value::FormatSettings;
use zip::CompressionMethod;
use zip::read::{ZipFileEntry, ZipReadOptions};

use super::COMPRESSED_BUFFER_BYTES;
use crate::mounts::seekable::BoxedReader;

/// Returns a reader that owns `archive_file`, which the library's reader only borrows. It verifies the checksum.
pub fn open_zip_entry(
    entry: ZipFileEntry<'_>,
    mut archive_file: impl Read + Seek + Send + Sync + 'static,
) -> io::Result<Box<dyn Read + Send + Sync>> {
    let (size, compressed_size, checksum, method) =
        (entry.size(), entry.compressed_size(), entry.crc32(), entry.compression());
    let start = entry.with_reader(&mut archive_file, ZipReadOptions::default())?.data_start();
    archive_file.seek(SeekFrom::Start(start.ok_or_else(|| create_damage_error("an entry has no data"))?))?;
    let data = BufReader::with_capacity(COMPRESSED_BUFFER_BYTES, archive_file.take(compressed_size));
    let reader: BoxedReader = match method {
        CompressionMethod::Stored => Box::new(data),
        CompressionMethod::Deflated => Box::new(DeflateDecoder::new(data)),
        _ => return Err(io::Error::new(ErrorKind::Unsupported, format!("the zip method {method} is not supported"))),
    };
    Ok(Box::new(ChecksumReader { reader: CrcReader::new(reader.take(size)), checksum }))
}

struct ChecksumReader {
    reader: CrcReader<Take<BoxedReader>>,
    checksum: u32,
}

impl Read for ChecksumReader {
    /// The read that returns the last byte verifies the checksum, since a caller that knows the size reads no further.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let byte_count = self.reader.read(buffer)?;
        let is_at_end = self.reader.get_ref().limit() == 0 || byte_count == 0 && !buffer.is_empty();
        if is_at_end && self.reader.crc().sum() != self.checksum {
            return Err(create_damage_error("its checksum does not match"));
        }
        Ok(byte_count)
    }
}

fn create_damage_error(cause: &str) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, format!("the zip file is damaged: {cause}"))
}

/// Returns milliseconds since the epoch. A zip file stores times in the local time zone.
pub fn convert_zip_time(time: zip::DateTime, format_settings: &FormatSettings) -> Option<i64> {
    let [month, day, hour, minute, second] =
        [time.month(), time.day(), time.hour(), time.minute(), time.second()].map(|part| part as i8);
    let local_time = jiff::civil::DateTime::new(time.year() as i16, month, day, hour, minute, second, 0).ok()?;
    let wall_millis = jiff::tz::Offset::UTC.to_timestamp(local_time).ok()?.as_millisecond();
    Some(format_settings.zone().resolve_wall_millis(wall_millis))
}
