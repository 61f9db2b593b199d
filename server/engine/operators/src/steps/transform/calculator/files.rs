//! Functions of the file whose path is argument A.

use std::io::{BufRead, BufReader, Read};

use encoding_rs::Encoding;
use samovar_formats::xml;
use samovar_formats::xml::EventReader;
use samovar_io::limits::{read_file, read_to_vec};
use samovar_io::{FileReader, run_blocking_in_place};
use samovar_shared::steps::transform::check_sum::{Algorithm, DigestEncoding};

use super::{Binding, Formula, Function};
use crate::prelude::*;
use crate::steps::transform::check_sum::Hasher;

/// The number of bytes that Kettle reads to detect an encoding.
const ENCODING_SAMPLE_BYTES: u64 = 4096;

type FileFunction = fn(FileReader) -> StepResult<Value<'static>>;

pub fn build_formula(binding: &Binding, should_fail_on_missing: bool) -> StepResult<Formula> {
    let (read, missing_file_value): (FileFunction, Value) = match binding.function {
        Function::FileContent => (|file| Ok(read_file(file)?.into()), Value::Null),
        Function::FileIsXml => (|file| Ok(is_well_formed(file).into()), false.into()),
        Function::FileEncoding => {
            (|file| Ok(detect_encoding(&read_to_vec(file.take(ENCODING_SAMPLE_BYTES), 0)?).into()), Value::Null)
        }
        Function::FileCrc32 => (|file| compute_checksum(file, Algorithm::Crc32), Value::Integer(0)),
        Function::FileAdler32 => (|file| compute_checksum(file, Algorithm::Adler32), Value::Integer(0)),
        Function::FileMd5 => (|file| compute_checksum(file, Algorithm::Md5), Value::Null),
        Function::FileSha1 => (|file| compute_checksum(file, Algorithm::Sha1), Value::Null),
        other => fail!("{other:?} has no formula"),
    };
    let file_access = binding.cx.files().clone();
    let format_settings = binding.cx.format_settings().clone();
    let read_by_name = move |name: &str| -> StepResult<Option<Value<'static>>> {
        let path = file_access.resolve_url(name)?;
        if !should_fail_on_missing && !path.try_is_file()? {
            return Ok(None);
        }
        read(file_access.open(&path)?).map(Some).with_context(|| format!("reading {path}"))
    };
    Ok(Formula::from_row_function(binding.function.get_default_type(), move |[a, ..]| {
        let result =
            format_settings.to_java_string(&a).map_or(Ok(None), |name| run_blocking_in_place(|| read_by_name(&name)));
        Ok(result.map_err(ValueError::new)?.unwrap_or_else(|| missing_file_value.clone()))
    }))
}

fn compute_checksum(file: FileReader, algorithm: Algorithm) -> StepResult<Value<'static>> {
    let mut hasher = Hasher::new(algorithm);
    let mut file = BufReader::new(file);
    while let chunk @ [_, ..] = file.fill_buf()? {
        let length = chunk.len();
        hasher.update(chunk);
        file.consume(length);
    }
    Ok(hasher.finish(DigestEncoding::Hexadecimal))
}

/// Without a byte-order mark, non-ASCII content is assumed to be in the platform's encoding (CharsetToolkit).
fn detect_encoding(sample: &[u8]) -> &'static str {
    Encoding::for_bom(sample)
        .map_or(if sample.is_ascii() { "US-ASCII" } else { "UTF-8" }, |(encoding, _)| encoding.name())
}

pub fn is_well_formed(source: impl Read) -> bool {
    let Ok(mut events) = xml::open_as_utf8(source, None).map(EventReader::new) else { return false };
    std::iter::from_fn(|| events.next_event().transpose()).all(|event| event.is_ok())
}
