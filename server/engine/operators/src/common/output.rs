//! Names, opens and splits the files of the text, JSON, XML and workbook writers.

use std::io::Write;

use samovar_formats::text::{LineColumn, TextSink, format_current_time};
use samovar_io::{OutputPathLock, WriteMode};
use samovar_runtime::Counter;
use samovar_shared::steps::common::formats::{FileNameSuffixes, SplitFileNaming};
use samovar_shared::steps::common::text::{Compression, OutputField};
use samovar_shared::steps::output::files_to_result::FileKind;
use samovar_shared::value::Charset;

use crate::prelude::*;

/// Returns the file name up to, but excluding, the part number.
pub fn build_file_stem(
    cx: &StepContext,
    name: &str,
    parts: &FileNameSuffixes,
    mask: Option<&str>,
) -> StepResult<String> {
    let name = cx.substitute(name);
    if name.is_empty() {
        fail!(InvalidSetting, "the file name is empty");
    }
    let copy_suffix = if parts.copy_number { format!("_{}", cx.copy_index()) } else { String::new() };
    Ok(name + &format_current_time(cx.format_settings(), mask, parts.date, parts.time)? + &copy_suffix)
}

/// Returns the file name without its extension. `part_index` is appended if the output is split.
pub fn build_split_file_stem(
    cx: &StepContext,
    name: &str,
    naming: &SplitFileNaming,
    part_index: impl std::fmt::Display,
) -> StepResult<String> {
    let stem = build_file_stem(cx, name, &naming.parts, naming.has_mask.then_some(&naming.mask))?;
    Ok(if naming.split_every > 0 { format!("{stem}_{part_index}") } else { stem })
}

/// Returns a column for each of `output_fields`, or for each field of `input` if there are none.
pub fn bind_line_columns(input: &Fields, output_fields: &[OutputField]) -> StepResult<Vec<LineColumn>> {
    if output_fields.is_empty() {
        let bind_input_field = |(input_index, field): (usize, &Field)| LineColumn {
            input_index,
            name: field.name.clone(),
            field: field.clone(),
            null_text: String::new(),
        };
        return Ok(input.iter().enumerate().map(bind_input_field).collect());
    }
    let bind_output_field = |output_field: &OutputField| {
        let input_index = find_column_index(input, &output_field.name)?;
        let field = output_field.apply_to_field(&input[input_index]);
        Ok(LineColumn {
            input_index,
            name: output_field.name.to_string(),
            field,
            null_text: output_field.null_text.to_string(),
        })
    };
    output_fields.iter().map(bind_output_field).collect()
}

/// Reserves a path before its file is read or opened. Otherwise the last writer to close it would overwrite another
/// writer's output.
pub struct OutputReservation {
    path: FileUrl,
    _lock: OutputPathLock,
}

impl OutputReservation {
    pub fn new(cx: &StepContext, path: &FileUrl, add_to_result: bool) -> StepResult<Self> {
        let lock = cx.files().writer().lock_path(path, WriteMode::Reserve)?;
        if add_to_result && !path.is_standard_output() {
            cx.add_result_file(path, FileKind::General, "This file was written by a transformation");
        }
        Ok(Self { path: path.clone(), _lock: lock })
    }
}

/// A text output file with its encoding.
pub struct TextFile {
    sink: TextSink,
    charset: Charset,
    _reservation: OutputReservation,
}

impl TextFile {
    /// With a `zip_entry_name`, the file is a zip archive that contains the text under that name.
    pub fn open(
        cx: &StepContext,
        reservation: OutputReservation,
        charset: Charset,
        append: bool,
        zip_entry_name: Option<&str>,
    ) -> StepResult<Self> {
        let compression = if zip_entry_name.is_some() { Compression::Zip } else { Compression::None };
        let sink =
            TextSink::open(cx.files(), &reservation.path, append, compression, zip_entry_name.unwrap_or_default())?;
        Ok(Self { sink, charset, _reservation: reservation })
    }

    pub fn write(&mut self, text: &str) -> StepResult {
        // XML and JSON escape unmappable characters in values, so any that remain are in markup.
        if let Some(character) = self.charset.find_unmappable(text) {
            let encoding = self.charset.name();
            return Err(format!(
                "{encoding} cannot encode {character:?}, which occurs in a name; set Encoding to UTF-8"
            )
            .into());
        }
        self.sink.write_all(&self.charset.encode(text))?;
        if !text.is_empty() {
            self.charset = self.charset.split_bom().1;
        }
        Ok(())
    }

    pub fn close(self) -> StepResult {
        self.sink.close()
    }
}

/// A writer that forwards its input rows, and whose output may be split into numbered files.
pub trait SplitWriter: Sync {
    type File: Send + 'static;

    fn open(&self, cx: &StepContext, part_index: usize) -> impl Future<Output = StepResult<Self::File>> + Send;

    /// `write` and `close` run on a blocking thread, and return the number of lines to add to the output counter.
    fn write(file: &mut Self::File, rows: &Batch) -> StepResult<usize>;
    fn close(file: Self::File) -> StepResult<usize>;
}

/// Writes all rows, `rows_per_file` to each file. `file` is the first part, if it must be created even without rows.
pub async fn write_parts<W: SplitWriter>(
    cx: &mut StepContext,
    (writer, step): (&W, &dyn samovar_shared::steps::StepLogic),
    mut file: Option<W::File>,
    rows_per_file: i32,
) -> StepResult {
    let rows_per_file =
        usize::try_from(rows_per_file).ok().filter(|rows_per_file| *rows_per_file > 0).unwrap_or(usize::MAX);
    let fields = cx.peek_input_fields().await?.map(|input| cx.build_output_fields(step, &input)).unwrap_or_default();
    let mut written_count = 0;
    while let Some(mut remaining_rows) = cx.next().await? {
        while !remaining_rows.is_empty() {
            if let Some(full_file) = file.take_if(|_| written_count > 0 && written_count % rows_per_file == 0) {
                cx.add_to_counter(Counter::Output, cx.run_blocking(move || W::close(full_file)).await?);
            }
            let mut open_file = match file {
                Some(open_file) => open_file,
                None => writer.open(cx, written_count / rows_per_file).await?,
            };
            let row_count = remaining_rows.len().min(rows_per_file - written_count % rows_per_file);
            let rows = remaining_rows.slice(0, row_count);
            let (open_file, rows, line_count) = cx
                .run_blocking(move || W::write(&mut open_file, &rows).map(|line_count| (open_file, rows, line_count)))
                .await?;
            file = Some(open_file);
            remaining_rows = remaining_rows.slice(row_count, remaining_rows.len() - row_count);
            written_count += row_count;
            cx.add_to_counter(Counter::Output, line_count);
            cx.emit(rows.extend(&fields, [])).await?;
        }
    }
    if let Some(last_file) = file {
        cx.add_to_counter(Counter::Output, cx.run_blocking(move || W::close(last_file)).await?);
    }
    Ok(())
}

/// Parses the integer setting `text`, or returns `default` if it is empty once its variables are expanded.
pub fn parse_integer_or<N: std::str::FromStr>(cx: &StepContext, label: &str, text: &str, default: N) -> StepResult<N> {
    if cx.substitute(text).trim().is_empty() { Ok(default) } else { cx.parse_integer_setting(label, text) }
}
