//! Converts line endings at the byte level, so the encoding must be ASCII-compatible. A lone CR is kept.

use std::io::{self, Write};

use samovar_shared::entries::common::SuccessCondition;
use samovar_shared::entries::file_management::line_endings::{
    ConversionSuccess, ConvertLineEndings, ConvertedFileSelection, LineEndingConversion,
};
use samovar_shared::settings::Choice;

use crate::common::zip_archive::copy_stream;
use crate::entries::file_action::{FileAction, FileActionContext, Wildcards, resolve_url};
use crate::entries::prelude::*;

impl FileAction for ConvertLineEndings {
    fn run_blocking(&self, cx: &mut FileActionContext) -> StepResult<bool> {
        let limit = parse_integer_setting(cx, &self.limit, 10).max(0) as u64;
        if self.success_condition == ConversionSuccess::NoErrors {
            cx.counters = ItemCounters::with_success_condition(SuccessCondition::NoErrors, "", cx);
        }
        let max_failed_count =
            if self.success_condition == ConversionSuccess::FailedCountBelowLimit { limit.max(1) } else { u64::MAX };
        let (mut converted_count, mut failed_count) = (0, 0);
        let configured_rows = self
            .files
            .iter()
            .map(|files| [&*files.selection.source, &files.selection.wildcard, files.conversion.code()]);
        for [source, wildcard, conversion] in cx.collect_argument_rows(self.from_rows, configured_rows)? {
            cx.process_item(|cx| {
                let source = resolve_url(cx, &source)?;
                let wildcards = Wildcards::new(cx, &wildcard, "")?;
                for file in cx.list_files(&source, "", self.include_subdirectories)? {
                    if failed_count < max_failed_count && (file == source || wildcards.is_match(&file.format_url())) {
                        cx.process_item(|cx| {
                            let result = convert_file(&file, LineEndingConversion::from_code(&conversion), cx);
                            let (count, selection) = match result {
                                Ok(()) => (&mut converted_count, ConvertedFileSelection::Converted),
                                Err(_) => (&mut failed_count, ConvertedFileSelection::Failed),
                            };
                            *count += 1;
                            if [ConvertedFileSelection::All, selection].contains(&self.add_to_result) {
                                cx.add_to_result(&file);
                            }
                            result
                        })?;
                    }
                }
                Ok(())
            })?;
        }
        cx.result.counters.written = converted_count;
        cx.result.counters.rejected = failed_count;
        // Errors that the condition allows are not reported, and a missing source is not a failed file.
        match self.success_condition {
            ConversionSuccess::MinConvertedCount if converted_count >= limit => Ok(true),
            ConversionSuccess::FailedCountBelowLimit if failed_count < limit => Ok(true),
            condition => Ok(cx.evaluate_success()? && condition == ConversionSuccess::NoErrors),
        }
    }
}

fn convert_file(path: &FileUrl, conversion: LineEndingConversion, cx: &ExecutionContext) -> StepResult {
    let is_target_unix = match conversion {
        LineEndingConversion::Guess => {
            let mut scanner = LineEndingWriter::new(io::sink(), b"");
            copy_stream(&mut cx.files().open(path)?, &mut scanner, cx).in_file(path)?;
            !scanner.has_unpaired_byte
        }
        conversion => conversion == LineEndingConversion::ToUnix,
    };
    let mut source = cx.files().open(path)?;
    cx.files().write_atomically(path, move |output| {
        let mut writer = LineEndingWriter::new(output, if is_target_unix { b"\n" } else { b"\r\n" });
        copy_stream(&mut source, &mut writer, cx).in_file(path)?;
        Ok(writer.finish()?)
    })
}

/// Replaces each LF or CRLF with `line_ending`.
struct LineEndingWriter<W> {
    output: W,
    line_ending: &'static [u8],
    /// The last byte was a CR, which is not yet written.
    has_pending_cr: bool,
    /// A CR or LF was not part of a CRLF.
    has_unpaired_byte: bool,
}

impl<W: Write> LineEndingWriter<W> {
    fn new(output: W, line_ending: &'static [u8]) -> Self {
        Self { output, line_ending, has_pending_cr: false, has_unpaired_byte: false }
    }

    fn finish(mut self) -> io::Result<()> {
        self.output.write_all(if self.has_pending_cr { b"\r" } else { b"" })
    }
}

impl<W: Write> Write for LineEndingWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut converted = Vec::with_capacity(bytes.len());
        for &byte in bytes {
            let follows_cr = std::mem::replace(&mut self.has_pending_cr, byte == b'\r');
            self.has_unpaired_byte |= follows_cr != (byte == b'\n');
            if byte == b'\n' {
                converted.extend_from_slice(self.line_ending);
            } else {
                converted.extend(follows_cr.then_some(b'\r'));
                converted.extend((byte != b'\r').then_some(byte));
            }
        }
        self.output.write_all(&converted).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}
