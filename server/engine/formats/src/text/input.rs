//! An input file, decompressed if necessary.

use std::io::{self, BufReader, Chain, Cursor, Read};

use flate2::bufread::MultiGzDecoder;
use samovar_core::error::{ErrorContext, StepError, StepResult, fail};
use samovar_core::log::Logger;
use samovar_io::{FileAccess, FileReader, FileUrl, open_zip_entry};
use samovar_shared::error::ErrorCode;
use samovar_shared::steps::common::text::Compression;
use samovar_shared::value::Charset;
use zip::ZipArchive;

use super::decode::resolve_bom;

const HEAD_BYTES: u64 = 4096;
const COMPRESSED_BUFFER_BYTES: usize = 64 << 10;
/// The entries that identify a zip file as a workbook instead of compressed text.
const WORKBOOK_ENTRIES: [&str; 2] = ["xl/workbook.xml", "META-INF/manifest.xml"];

type BoxedReader = Box<dyn Read + Send + Sync>;

/// Opening and reading block.
pub struct InputFile {
    reader: Chain<Cursor<Vec<u8>>, BoxedReader>,
    /// The size on disk. `None` for a pipe or a device.
    pub size: Option<u64>,
    pub compression: Compression,
}

impl InputFile {
    /// Detects gzip and zip by their magic bytes. Fails if a compression is `declared` but the file is not compressed.
    pub fn open(file_access: &FileAccess, log: &Logger, path: &FileUrl, declared: Compression) -> StepResult<Self> {
        let file = file_access.open_snapshot(path)?;
        Self::decompress(file, log, path, declared).with_context(|| format!("cannot read {path}"))
    }

    fn decompress(
        mut file: io::Take<FileReader>,
        log: &Logger,
        path: &FileUrl,
        declared: Compression,
    ) -> StepResult<Self> {
        let size = file.get_ref().get_size()?;
        let head = read_head(&mut file)?;
        let detected = match head[..] {
            [0x1f, 0x8b, 8, ..] => Compression::Gzip,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Compression::Zip,
            [0xd0, 0xcf, 0x11, 0xe0, 0xa1, 0xb1, ..] => return Err(create_workbook_error()),
            _ => Compression::None,
        };
        let mut reader: BoxedReader = match detected {
            Compression::Zip => open_first_entry(file.into_inner(), log, path)?,
            Compression::Gzip => Box::new(MultiGzDecoder::new(create_buffered_reader(Cursor::new(head).chain(file)))),
            _ if declared == Compression::None => {
                return Ok(Self::from_head(head, Box::new(file), size, detected));
            }
            _ => fail!(MalformedInput, "the file is not compressed; set Compression to None"),
        };
        Ok(Self::from_head(read_head(&mut reader)?, reader, size, detected))
    }

    fn from_head(head: Vec<u8>, rest: BoxedReader, size: Option<u64>, compression: Compression) -> Self {
        let rest = if head.len() < HEAD_BYTES as usize { Box::new(io::empty()) } else { rest };
        Self { reader: Cursor::new(head).chain(rest), size, compression }
    }

    /// Whether the head is the whole content, so that reading does no I/O.
    pub fn is_in_memory(&self) -> bool {
        self.head().len() < HEAD_BYTES as usize
    }

    /// The first few kilobytes.
    pub fn head(&self) -> &[u8] {
        self.reader.get_ref().0.get_ref()
    }

    /// Skips a byte-order mark, and returns its encoding, or else the `declared` one.
    pub fn skip_bom(&mut self, declared: Charset) -> Charset {
        let (charset, length) = resolve_bom(self.head(), declared);
        self.reader.get_mut().0.set_position(length as u64);
        charset
    }

    /// Appends up to `byte_count` bytes to `bytes`, and returns whether that many were read.
    pub fn read_into(&mut self, bytes: &mut Vec<u8>, byte_count: usize) -> io::Result<bool> {
        bytes.reserve_exact(self.size.map_or(byte_count, |size| byte_count.min(size as usize + 1)));
        Ok(self.reader.by_ref().take(byte_count as u64).read_to_end(bytes)? == byte_count)
    }
}

impl Read for InputFile {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.reader.read(bytes)
    }
}

fn read_head(reader: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::with_capacity(HEAD_BYTES as usize);
    reader.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}

fn create_buffered_reader<R: Read>(reader: R) -> BufReader<R> {
    BufReader::with_capacity(COMPRESSED_BUFFER_BYTES, reader)
}

fn create_workbook_error() -> StepError {
    StepError::from_code(
        ErrorCode::MalformedInput,
        "the file is an office document, not text; read a workbook with Microsoft Excel input",
    )
}

fn open_first_entry(file: FileReader, log: &Logger, path: &FileUrl) -> StepResult<BoxedReader> {
    let archive = ZipArchive::new(create_buffered_reader(file))
        .map_err(|error| StepError::new(format!("the file is not a zip archive, or is damaged: {error}")))?;
    if WORKBOOK_ENTRIES.iter().any(|name| archive.index_for_name(name).is_some()) {
        return Err(create_workbook_error());
    }
    let mut files = archive.file_names_raw().enumerate().filter(|(_, name)| !name.ends_with(b"/"));
    let Some((index, name)) = files.next() else { return Ok(Box::new(io::empty())) };
    if files.next().is_some() {
        log.notice(format!("{path}: only the first file, {}, is read", String::from_utf8_lossy(name)));
    }
    drop(files);
    let directory = archive.metadata();
    Ok(open_zip_entry(directory.entry(index).map_err(StepError::new)?, archive.into_inner())?)
}
