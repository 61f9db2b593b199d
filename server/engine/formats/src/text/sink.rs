//! An output file, optionally compressed.

use std::io::{self, BufWriter, Write};

use flate2::write::GzEncoder;
use samovar_core::error::{StepError, StepResult, fail};
use samovar_io::{FileAccess, FileUrl, OutputFile};
use samovar_shared::steps::common::text::Compression;
use samovar_shared::value::FormatSettings;
use zip::ZipWriter;
use zip::write::{SimpleFileOptions, StreamWriter};

/// Buffered. A file that is being replaced appears at [`TextSink::close`].
pub struct TextSink(BufWriter<Compressor>);

enum Compressor {
    Plain(Box<OutputFile>),
    Gzip(Box<GzEncoder<OutputFile>>),
    Zip(Box<ZipWriter<StreamWriter<OutputFile>>>),
}

impl TextSink {
    /// `zip_entry_name` is the name of the single file inside a zip archive.
    pub fn open(
        file_access: &FileAccess,
        path: &FileUrl,
        append: bool,
        compression: Compression,
        zip_entry_name: &str,
    ) -> StepResult<Self> {
        let is_zip = compression == Compression::Zip;
        if is_zip && append && path.try_exists()? {
            fail!(FileUnwritable, "cannot append to the zip file {path}; turn Append off, or use GZip");
        }
        let file = file_access.write(path, append && !is_zip)?;
        Ok(Self(BufWriter::new(match compression {
            Compression::Gzip => Compressor::Gzip(Box::new(GzEncoder::new(file, flate2::Compression::default()))),
            Compression::Zip => {
                let mut archive = ZipWriter::new_stream(file);
                let now = get_current_zip_time(&FormatSettings::new(&|_| None));
                let options = SimpleFileOptions::default().large_file(true).last_modified_time(now);
                archive.start_file(zip_entry_name, options).map_err(StepError::new)?;
                Compressor::Zip(Box::new(archive))
            }
            _ => Compressor::Plain(Box::new(file)),
        })))
    }

    pub fn close(self) -> StepResult {
        match self.0.into_inner().map_err(io::IntoInnerError::into_error)? {
            Compressor::Plain(file) => *file,
            Compressor::Gzip(encoder) => encoder.finish()?,
            Compressor::Zip(archive) => archive.finish().map_err(StepError::new)?.into_inner(),
        }
        .close_synced()
    }
}

impl Write for TextSink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl Write for Compressor {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Plain(file) => file.write(bytes),
            Self::Gzip(encoder) => encoder.write(bytes),
            Self::Zip(archive) => archive.write(bytes),
        }
    }

    /// Flushing a compressor would only make its output larger.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Returns the current local time as a zip timestamp.
pub fn get_current_zip_time(format_settings: &FormatSettings) -> zip::DateTime {
    let now = format_settings.to_local_time(jiff::Timestamp::now().as_millisecond());
    let [month, day, hour, minute, second] =
        [now.month, now.day, now.hour, now.minute, now.second].map(|part| part as u8);
    zip::DateTime::from_date_and_time(now.year as u16, month, day, hour, minute, second).unwrap_or_default()
}
