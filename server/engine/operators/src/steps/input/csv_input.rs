use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ops::Range;

use samovar_formats::text::delimited::{Dialect, EmptyLines, LineEnds, Records, find_separator_mismatch, may_be_title};
use samovar_formats::text::inference::{Hints, infer_schema_from_head};
use samovar_formats::text::{Cells, ColumnParser, Warning};
use samovar_io::run_blocking_in_place;
use samovar_runtime::Counter;
use samovar_shared::steps::common::text::{Compression, InputLineEnding};
use samovar_shared::steps::input::csv_input::CsvInput;
use samovar_shared::steps::output::files_to_result::FileKind;
use samovar_shared::value::{Charset, quote_text};

use crate::common::pipeline::Pipeline;
use crate::common::record_reader::RecordReader;
use crate::prelude::*;

const SHORT_ROW_REMEDY: &str = "turn off \"New line possible in fields\" to read a short line as a separate row";

/// What differs between CSV file input, GZIP CSV input and S3 CSV input.
pub(super) struct CsvSource<'a> {
    /// Converts a file name, as the step has it, to a path or a URL.
    pub build_url: &'a (dyn Fn(&str) -> String + Sync),
    /// If false, the header is skipped and the columns are read in order.
    pub matches_columns_by_name: bool,
    /// `Gzip` for GZIP CSV input, which does not even count the columns of its header.
    pub compression: Compression,
}

impl Operator for CsvInput {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        read_csv_files(
            self,
            &CsvSource { build_url: &str::to_owned, matches_columns_by_name: true, compression: Compression::None },
            cx,
        )
        .await
    }
}

pub(super) async fn read_csv_files(step: &CsvInput, source: &CsvSource<'_>, cx: &mut StepContext) -> StepResult {
    let fields = cx.build_output_fields(step, &Fields::new());
    let create_parser =
        |field: &Field| ColumnParser::new(field, cx.format_settings()).with_pruning(!cx.is_output_needed(&field.name));
    let parsers = fields[..step.fields.len()].iter().map(create_parser);
    let is_unix = step.line_ending == InputLineEnding::Unix;
    let file_reader = CsvFileReader {
        step,
        matches_columns_by_name: source.matches_columns_by_name,
        compression: source.compression,
        parsers: parsers.collect(),
        fields,
        charset: cx.resolve_charset(&step.encoding)?,
        dialect: Dialect {
            separator: cx.substitute(&step.separator),
            enclosure: cx.substitute(&step.enclosure),
            line_ends: if is_unix { LineEnds::Unpaired } else { LineEnds::Any },
            empty_lines: if is_unix { EmptyLines::Keep } else { EmptyLines::KeepCrLf },
            ..Dialect::default()
        },
    };
    if file_reader.dialect.separator.is_empty() {
        fail!(InvalidSetting, "Separator is empty");
    }
    let names = collect_file_names(step, source, cx).await?;
    let paths =
        names.iter().map(|name| cx.files().resolve_url(&(source.build_url)(name))).collect::<StepResult<Vec<_>>>()?;
    let file_count = paths.len();
    let byte_ranges =
        compute_byte_ranges(&paths, if step.parallel { (cx.copy_index(), cx.copy_count()) } else { (0, 1) });
    let mut pipeline = Pipeline::new(cx);
    let result = async {
        for ((name, path), byte_range) in names.into_iter().zip(paths).zip(byte_ranges) {
            if !byte_range.is_empty() {
                file_reader.read_file(cx, &mut pipeline, (name, path), byte_range).await?;
            }
        }
        Ok(())
    };
    let result = result.await;
    if source.compression == Compression::Gzip {
        // Kettle counts each closed file, and the last one twice.
        cx.add_to_counter(Counter::Updated, file_count + usize::from(file_count > 0));
    }
    pipeline.finish(cx, result).await
}

async fn collect_file_names(step: &CsvInput, source: &CsvSource<'_>, cx: &mut StepContext) -> StepResult<Vec<String>> {
    if !cx.has_input() {
        let name = cx.substitute(&step.filename);
        cx.files().resolve_url(&(source.build_url)(&name))?;
        cx.wait_for_start().await?;
        return Ok(vec![name]);
    }
    let mut names = Vec::new();
    while let Some(batch) = cx.next().await? {
        let column_index = find_column_index(batch.fields(), &cx.substitute(&step.filename_field))?;
        let format = TextFormat::new(&batch.fields()[column_index], cx.format_settings());
        names.extend(batch.column(column_index).iter().map(|name| format.format(&name).unwrap_or_default()));
    }
    Ok(names)
}

/// Returns, for each file, the range of offsets at which this copy's records start. Every copy scans from the start of
/// the file, since that is the only way to know whether a line end is inside a field.
fn compute_byte_ranges(paths: &[FileUrl], (copy_index, copy_count): (usize, usize)) -> Vec<Range<u64>> {
    let sizes: Vec<u64> =
        paths.iter().map(|path| path.get_metadata().map_or(0, |metadata| metadata.size).max(1)).collect();
    let bytes_per_copy = (sizes.iter().sum::<u64>() as f64 / copy_count as f64).round() as u64;
    let start = bytes_per_copy * copy_index as u64;
    let end = if copy_index + 1 == copy_count { u64::MAX } else { bytes_per_copy * (copy_index as u64 + 1) };
    let mut file_offset = 0;
    // The length of decoded or decompressed text differs from the file size, so the range that contains the end of the
    // file is unbounded.
    let next_range = |size: &u64| {
        let to_relative_offset =
            |offset: u64| Some(offset.saturating_sub(file_offset)).filter(|offset| offset < size).unwrap_or(u64::MAX);
        let byte_range = to_relative_offset(start)..to_relative_offset(end);
        file_offset += size;
        byte_range
    };
    sizes.iter().map(next_range).collect()
}

struct CsvFileReader<'a> {
    step: &'a CsvInput,
    matches_columns_by_name: bool,
    compression: Compression,
    fields: Arc<Fields>,
    parsers: Arc<[ColumnParser]>,
    charset: Charset,
    dialect: Dialect,
}

impl CsvFileReader<'_> {
    fn build_hints(&self, cx: &StepContext) -> Hints {
        Hints { encoding: cx.substitute(&self.step.encoding), separator: self.dialect.separator.clone() }
    }

    async fn read_file(
        &self,
        cx: &mut StepContext,
        pipeline: &mut Pipeline,
        (name, path): (String, FileUrl),
        byte_range: Range<u64>,
    ) -> StepResult {
        let step = self.step;
        let mut reader = RecordReader::open(cx, &path, (self.compression, self.charset), self.dialect.clone()).await?;
        if step.add_to_result {
            cx.add_result_file(&path, FileKind::General, "File was read by a Csv input step");
        }
        let names: Vec<&str> = step.fields.iter().map(|field| field.name.trim_start_matches('\u{feff}')).collect();
        let mut column_indexes: Vec<_> = (0..names.len()).map(Some).collect();
        let mut column_count = names.len();
        cx.add_to_counter(Counter::Input, usize::from(step.header && byte_range.start == 0));
        if step.header && self.compression == Compression::Gzip {
            reader.read_header(cx).await?;
        } else if step.header {
            let Some(header) = reader.read_header(cx).await? else { return Ok(()) };
            if let Some(cause) =
                find_separator_mismatch(header.get_line(0), &self.dialect.separator).filter(|_| names.len() > 1)
            {
                fail!("{path}: {cause}");
            }
            let header = header.get_names();
            let header: Vec<&str> = header.iter().map(|name| name.trim_matches(|c| c <= ' ')).collect();
            column_indexes = match self.matches_columns_by_name {
                true => match_columns(&names, &header),
                false => (0..names.len()).map(|index| (index < header.len()).then_some(index)).collect(),
            };
            column_count = header.len();
            if may_be_title(&header, &names)
                && let Ok(inferred) = run_blocking_in_place(|| {
                    infer_schema_from_head(cx.files(), cx.logger(), &path, &self.build_hints(cx))
                })
                && inferred.has_header
                && inferred.title_line_count > 0
            {
                fail!(
                    MalformedInput,
                    "{path}: the file starts with the title {}, not with its header; read it with Text file input, which can \
                     skip lines",
                    quote_text(header[0])
                );
            }
            if let Some(differences) =
                describe_differences(&names, &header, &column_indexes).filter(|_| byte_range.start == 0)
            {
                cx.logger().notice(format!("{path}: {differences}"));
            }
        }
        let mut column_names = vec![None; column_count];
        column_indexes.iter().zip(&names).for_each(|(column_index, name)| {
            column_index.iter().for_each(|column_index| column_names[*column_index] = Some(name.to_string()))
        });
        reader.set_column_names(column_names);
        reader.dialect_mut().max_fields = Some(column_count);
        if step.newline_possible.unwrap_or(!step.parallel) {
            reader.dialect_mut().min_fields = column_count;
        }
        let converter = Arc::new(RowConverter {
            fields: self.fields.clone(),
            parsers: self.parsers.clone(),
            column_indexes,
            column_count,
            name: (step.include_filename && !step.filename_field.is_empty()).then_some(name),
            is_numbered: !step.row_number_field.is_empty(),
            path,
        });
        let mut preceding_row_count = 0;
        while let Some(mut records) = reader.read_records(cx).await? {
            let mut is_done = false;
            if byte_range != (0..u64::MAX) {
                let [start, end] = [byte_range.start, byte_range.end]
                    .map(|limit| records.iter_offsets().take_while(|offset| *offset < limit).count());
                is_done = !records.split_off(end).is_empty();
                records = records.split_off(start);
            }
            let error = converter.find_fatal_error(&records).map(|(row, error)| {
                let line = records.create_line_locator()(row);
                records.split_off(row);
                format!("{}, line {line}{error}", converter.path)
            });
            let converter = converter.clone();
            let row_count = records.len();
            if row_count > 0 {
                pipeline.push(cx, row_count, move || converter.convert(&records, preceding_row_count)).await?;
            }
            if let Some(error) = error {
                fail!("{error}");
            }
            preceding_row_count += row_count as i64;
            if is_done {
                break;
            }
        }
        Ok(())
    }
}

/// Returns the column index of each field: the column with its name, or else the next unmatched column
/// (NamedFieldsMapping).
fn match_columns(fields: &[&str], header: &[&str]) -> Vec<Option<usize>> {
    let mut by_name: HashMap<&str, VecDeque<usize>> = HashMap::new();
    header.iter().enumerate().for_each(|(column_index, name)| by_name.entry(name).or_default().push_back(column_index));
    let mut column_indexes: Vec<_> = fields.iter().map(|name| by_name.get_mut(name)?.pop_front()).collect();
    let mut unmatched_indexes: Vec<usize> = by_name.into_values().flatten().collect();
    unmatched_indexes.sort_unstable();
    column_indexes
        .iter_mut()
        .filter(|column_index| column_index.is_none())
        .zip(unmatched_indexes)
        .for_each(|(column_index, next_index)| *column_index = Some(next_index));
    column_indexes
}

fn describe_differences(fields: &[&str], header: &[&str], column_indexes: &[Option<usize>]) -> Option<String> {
    const MAX_REPORTED_DIFFERENCES: usize = 10;
    let field_messages =
        fields.iter().zip(column_indexes).filter_map(|(field, column)| match column.map(|column| header[column]) {
            None => Some(format!("no column is left for {field:?}, which is null")),
            Some(name) => (name != *field).then(|| format!("{field:?} is read from the column {name:?}")),
        });
    let unread = header.iter().enumerate().filter(|(column_index, _)| !column_indexes.contains(&Some(*column_index)));
    let mut messages = field_messages.chain(unread.map(|(_, name)| format!("the column {name:?} is not read")));
    let summary = messages.by_ref().take(MAX_REPORTED_DIFFERENCES).collect::<Vec<_>>().join("; ");
    let suffix = if messages.next().is_some() { "; and more" } else { "" };
    (!summary.is_empty()).then(|| format!("the header differs from the fields: {summary}{suffix}"))
}

/// Converts one file's records to rows.
struct RowConverter {
    fields: Arc<Fields>,
    parsers: Arc<[ColumnParser]>,
    /// The column index of each parser.
    column_indexes: Vec<Option<usize>>,
    /// The number of columns in the header, or else the number of fields.
    column_count: usize,
    path: FileUrl,
    /// The file name, if it is added to each row.
    name: Option<String>,
    is_numbered: bool,
}

impl RowConverter {
    /// Returns the first row that fails the step, and the part of the error message that follows its line number.
    fn find_fatal_error(&self, records: &Records) -> Option<(usize, String)> {
        let columns = self.parsers.iter().zip(&self.column_indexes);
        let columns =
            columns.filter_map(|(parser, column)| Some((&*parser.field().name, records.get_cells((*column)?))));
        let malformed = records.find_malformed(columns).map(|(row, error)| (row, format!(", {error}")));
        // Kettle would join the two lines, and drop the excess columns.
        let short_row = records.find_continued_rows().find(|row| records.get_field_count(*row) > self.column_count);
        let short_row = short_row.map(|row| {
            let column_count = self.column_count;
            (
                row,
                format!(": the line has fewer than {column_count} columns, and with the next it has more; {SHORT_ROW_REMEDY}"),
            )
        });
        malformed.into_iter().chain(short_row).min_by_key(|(row, _)| *row)
    }

    fn convert(&self, records: &Records, preceding_row_count: i64) -> StepResult<(ProcessedBatch, Vec<Warning>)> {
        let mut get_line = records.create_line_locator();
        let mut locate = |row: usize| format!("{}, line {}", self.path, get_line(row));
        let mut warnings = Vec::from_iter(records.find_continued_rows().next().map(|row| {
            let message = format!(
                "{}: the line has fewer than {} columns, so its line end is read as part of a value; {SHORT_ROW_REMEDY}",
                locate(row),
                self.column_count
            );
            Warning::new("continued row", &self.path.to_string(), message)
        }));
        let row_count = records.len();
        let mut columns = Vec::with_capacity(self.fields.len());
        let mut errors: BTreeMap<usize, Vec<_>> = BTreeMap::new();
        for (parser, &column) in self.parsers.iter().zip(&self.column_indexes) {
            let cells = column.map_or_else(|| Cells::new_missing(row_count), |column| records.get_cells(column));
            let parsed = parser.parse(&cells, &mut locate);
            columns.push(parsed.column);
            warnings.extend(parsed.warnings);
            parsed
                .invalid_cells
                .into_iter()
                .for_each(|cell| errors.entry(cell.row).or_default().push((column, parser.field(), cell.cause)));
        }
        if let Some(name) = &self.name {
            columns.push(Column::repeat(ValueType::String, &name.as_str().into(), row_count)?);
        }
        if self.is_numbered {
            columns.push(Values::Integer((1..=row_count as i64).map(|row| preceding_row_count + row).collect()).into());
        }
        let mut rejects = Rejects::default();
        for (row, mut errors) in errors {
            errors.sort_by_key(|(column, ..)| *column);
            let causes: Vec<_> =
                errors.iter().map(|(_, field, cause)| format!("field {:?}: {cause}", field.name)).collect();
            let types: Vec<_> = errors.iter().map(|(_, field, _)| describe_field_type(field)).collect();
            let description = format!("{}, {}", locate(row), causes.join(", "));
            let (_, first_field, first_cause) = &errors[0];
            let cause = first_cause.clone().into_failure().with_field(&first_field.name).map_message(|_| description);
            let error = RowError::new("CSVINPUT001", cause).with_fields(&types.join(", "));
            rejects.add(row, RowError { count: errors.len() as i64, ..error });
        }
        let batch = Batch::new(self.fields.clone(), columns, row_count);
        Ok((ProcessedBatch::new(batch.clone(), batch, rejects), warnings))
    }
}

/// Kettle identifies an invalid field by its type, not by its name (ValueMetaBase.toStringMeta).
fn describe_field_type(field: &Field) -> String {
    let size = match (field.length, field.get_effective_precision()) {
        (length, _) if length <= 0 || !field.kind.is_numeric() => String::new(),
        (length, ..=0) => format!("({length})"),
        (length, precision) => format!("({length}, {precision})"),
    };
    format!("{}{size}<binary-string>", field.kind)
}
