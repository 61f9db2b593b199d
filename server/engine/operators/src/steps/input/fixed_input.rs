use std::ops::Range;

use samovar_formats::text::{
    CellsBuilder, ColumnParser, InputFile, Warning, compute_chunk_size, decode_slice, is_line_break, narrow_code_units,
};
use samovar_runtime::Counter;
use samovar_shared::steps::common::text::Compression;
use samovar_shared::steps::input::fixed_input::FixedInput;
use samovar_shared::steps::output::files_to_result::FileKind;
use samovar_shared::value::Charset;

use crate::common::pipeline::Pipeline;
use crate::prelude::*;

impl Operator for FixedInput {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let path = cx.files().resolve_url(&cx.substitute(&self.filename))?;
        let mut file = crate::common::input_file::open_input_file(cx, &path, Compression::None).await?;
        let fields = cx.build_output_fields(self, &Fields::new());
        let mut field_ranges = Vec::new();
        let mut record_width = 0;
        for column in &self.fields {
            let Ok(field_width) = usize::try_from(column.width) else {
                fail!(InvalidSetting, "field {:?} has no width", column.spec.name)
            };
            field_ranges.push(record_width..record_width + field_width);
            record_width += field_width;
        }
        if record_width == 0 {
            fail!(InvalidSetting, "no fields are listed, or all have a width of 0");
        }
        if self.add_to_result {
            cx.add_result_file(&path, FileKind::General, "File was read by a Fixed input step");
        }
        let parsers = fields.iter().map(|field| ColumnParser::new(field, cx.format_settings())).collect();
        let charset = file.skip_bom(cx.resolve_charset(&self.encoding)?);
        let layout = Arc::new(RecordLayout { path, fields, parsers, field_ranges, charset });
        cx.wait_for_start().await?;
        let mut pipeline = Pipeline::new(cx);
        let result = read_records(self, cx, &mut pipeline, file, (&layout, record_width)).await;
        pipeline.finish(cx, result).await
    }
}

async fn read_records(
    step: &FixedInput,
    cx: &mut StepContext,
    pipeline: &mut Pipeline,
    mut file: InputFile,
    (layout, record_width): (&Arc<RecordLayout>, usize),
) -> StepResult {
    let line_breaks = list_line_breaks(layout.charset);
    let is_break = |byte: u8| line_breaks[usize::from(byte)];
    // A file with no line end in its first bytes is read as Kettle reads it, regardless of `has_line_endings`.
    let has_lines =
        step.has_line_endings && (file.head().len() <= record_width || file.head().iter().any(|byte| is_break(*byte)));
    let record_range = compute_record_range(step, cx, &file, record_width, is_break);
    let mut bytes = Vec::new();
    let mut record_count = 0;
    let mut has_more = true;
    while has_more && record_count < record_range.end {
        (has_more, file, bytes) = crate::common::input_file::read_input_file(
            file,
            cx,
            bytes,
            compute_chunk_size(cx.batch_rows()).max(record_width),
        )
        .await
        .in_file(&layout.path)?;
        let mut records = Vec::new();
        let mut offset = 0;
        let mut failure = None;
        loop {
            offset += if has_lines { bytes[offset..].iter().take_while(|byte| is_break(**byte)).count() } else { 0 };
            if offset == bytes.len() || has_more && offset + record_width >= bytes.len() {
                break;
            }
            let mut end = (offset + record_width).min(bytes.len());
            let has_line_end = offset + record_width <= bytes.len()
                && (bytes.get(end).is_none_or(|next| is_break(*next)) || is_break(bytes[end - 1]));
            if has_lines && !has_line_end {
                // Kettle would continue into the next line, and shift every later field.
                match memchr::memchr2(b'\n', b'\r', &bytes[offset..end]) {
                    Some(length) => end = offset + length,
                    None if end < bytes.len() => {
                        failure = Some(format!(
                            "record {}: the line is longer than the {record_width} bytes of the fields",
                            record_count + records.len() + 1
                        ));
                        break;
                    }
                    None => {}
                }
            }
            records.push(offset..end);
            offset = end;
        }
        let rest = bytes.split_off(offset);
        let chunk = std::mem::replace(&mut bytes, rest);
        let first_record_index = record_count;
        record_count += records.len();
        let start = record_range.start.max(usize::from(step.header)).clamp(first_record_index, record_count);
        cx.add_to_counter(
            Counter::Input,
            usize::from(step.header && first_record_index == 0 && record_count > 0 && record_range.start == 0),
        );
        records.truncate(record_range.end.saturating_sub(first_record_index));
        records.drain(..(start - first_record_index).min(records.len()));
        let task_layout = layout.clone();
        pipeline.push(cx, records.len(), move || task_layout.convert(&chunk, &records, start)).await?;
        if let Some(failure) = failure {
            fail!(MalformedInput, "{}, {failure}; add a field for the rest, or use Text file input", layout.path);
        }
    }
    Ok(())
}

/// Returns, for each byte value, whether it ends a line. EBCDIC has its own line-end bytes.
fn list_line_breaks(charset: Charset) -> [bool; 256] {
    std::array::from_fn(|byte| {
        let byte = [byte as u8];
        is_line_break(byte[0]) || narrow_code_units(&byte, charset).0.iter().copied().any(is_line_break)
    })
}

/// Returns the zero-based indexes of the records that this copy reads.
fn compute_record_range(
    step: &FixedInput,
    cx: &StepContext,
    file: &InputFile,
    record_width: usize,
    is_break: impl Fn(u8) -> bool,
) -> Range<usize> {
    let line_end_length = file
        .head()
        .iter()
        .skip(record_width)
        .take(2)
        .take_while(|byte| step.has_line_endings && is_break(**byte))
        .count();
    let record_count = (file.size.unwrap_or(0) / (record_width + line_end_length) as u64) as f64;
    let (copy_index, copy_count) = if step.parallel { (cx.copy_index(), cx.copy_count()) } else { (0, 1) };
    let get_start_index = |copy_index: usize| {
        if copy_index == copy_count {
            usize::MAX
        } else {
            (copy_index as f64 * record_count / copy_count as f64).round() as usize
        }
    };
    get_start_index(copy_index)..get_start_index(copy_index + 1)
}

struct RecordLayout {
    path: FileUrl,
    fields: Arc<Fields>,
    parsers: Vec<ColumnParser>,
    /// The byte range of each field in a record.
    field_ranges: Vec<Range<usize>>,
    charset: Charset,
}

impl RecordLayout {
    /// `preceding_record_count` is the number of records before `records` in the file.
    fn convert(
        &self,
        chunk: &[u8],
        records: &[Range<usize>],
        preceding_record_count: usize,
    ) -> StepResult<(ProcessedBatch, Vec<Warning>)> {
        let locate = |row: usize| format!("{}, record {}", self.path, preceding_record_count + row + 1);
        let mut warnings = Vec::new();
        let mut columns = Vec::new();
        let mut rejects = Rejects::default();
        for (parser, range) in self.parsers.iter().zip(&self.field_ranges) {
            let mut reject = |row: usize, cause: Failure| {
                let cause =
                    cause.in_field(&parser.field().name).map_message(|message| format!("{}, {message}", locate(row)));
                rejects.add(row, RowError::fatal(cause));
            };
            let mut cells = CellsBuilder::default();
            for (row, record) in records.iter().enumerate() {
                let bytes = chunk[record.clone()].get(range.start..range.end.min(record.len())).unwrap_or_default();
                let text = decode_slice(bytes, self.charset)
                    .inspect_err(|cause| reject(row, Failure::new(ErrorCode::MalformedInput, cause)));
                cells.push(text.ok().as_deref());
            }
            let parsed = parser.parse(&cells.finish(), locate);
            parsed.invalid_cells.iter().for_each(|cell| reject(cell.row, cell.cause.clone().into()));
            columns.push(parsed.column);
            warnings.extend(parsed.warnings);
        }
        let batch = Batch::new(self.fields.clone(), columns, records.len());
        Ok((ProcessedBatch::new(batch.clone(), batch, rejects), warnings))
    }
}
