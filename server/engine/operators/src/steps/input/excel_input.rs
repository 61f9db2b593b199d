use std::io::Write;

use parking_lot::Mutex;
use samovar_formats::text::{Warning, WarningLog, append_extension, format_current_time};
use samovar_formats::workbook::{CellContent, CellPosition, WorkbookReader, serial_day_to_local_millis};
use samovar_runtime::ExecutionContext;
use samovar_shared::steps::common::files::{FileAttribute, FileTypeFilter};
use samovar_shared::steps::input::excel_input::{Engine, ExcelInput, SheetEntry};
use samovar_shared::steps::output::files_to_result::FileKind;
use samovar_shared::value::{MILLIS_PER_DAY, equals_ignore_case, round_to_integer};

use super::file_rows::read_input_paths;
use crate::common::documents::{Document, DocumentParser, DocumentProcessor, OutputLayout, RowCollector};
use crate::common::file_attributes::get_file_attribute;
use crate::common::file_list::FileList;
use crate::common::grouping::GroupingCheck;
use crate::prelude::*;

/// Excel's serial day number of the day after 31 December 9999.
const SERIAL_DAY_LIMIT: f64 = 2_958_466.0;

impl Operator for ExcelInput {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        if self.fields.is_empty() {
            fail!(InvalidSetting, "no field is listed");
        }
        let layout = OutputLayout {
            has_row_number: !self.row_number_field.is_empty(),
            file_attributes: Some(self.file_attributes.clone()),
            limit: self.limit,
            add_to_result: self.add_to_result,
            ..OutputLayout::default()
        };
        let mut processor =
            DocumentProcessor::new(cx.build_output_fields(self, &Fields::new()), layout, |parser_fields| {
                let columns = parser_fields
                    .iter()
                    .take(self.fields.len())
                    .map(|field| CellConverter::new(field, cx.format_settings()));
                Ok(SheetReader {
                    step: self.clone(),
                    columns: columns.collect(),
                    warning_log: WarningLog::new(cx.logger()),
                    cx: ExecutionContext::clone(cx),
                })
            })?;
        for path in if self.from_step {
            read_input_paths(cx, &self.names_step, &self.names_field).await?
        } else {
            list_configured_files(self, cx)?
        } {
            if !processor.is_done() {
                processor.read_file(cx, &Batch::without_fields(1), path).await?;
            }
        }
        get_report_paths(cx).lock().drain(..).for_each(|path| cx.add_result_file(&path, FileKind::General, ""));
        Ok(())
    }
}

/// Returns the paths that [`write_report`] has written, which are added to the result files.
fn get_report_paths(cx: &ExecutionContext) -> Arc<Mutex<Vec<FileUrl>>> {
    cx.get_or_create_shared("workbook reports", Mutex::default)
}

fn list_configured_files(step: &ExcelInput, cx: &StepContext) -> StepResult<Vec<FileUrl>> {
    let list = FileList::from_entries(cx, &step.files, FileTypeFilter::Files)?;
    if !step.ignore_errors || list.files.is_empty() {
        return list.into_checked_paths();
    }
    for path in list.missing.iter().chain(&list.unmatched) {
        cx.logger().notice(format!("the required file {path} is missing"));
        write_report(
            cx,
            (&step.error_files_directory, &step.error_files_extension),
            (path, ""),
            "This file does not exist\n",
        )?;
    }
    Ok(list.files)
}

/// Writes an error report for `path`, named as by Kettle's error handlers. Does nothing if `directory` or `text` is
/// empty.
fn write_report(
    cx: &ExecutionContext,
    (directory, extension): (&str, &str),
    (path, suffix): (&FileUrl, &str),
    text: &str,
) -> StepResult {
    if directory.is_empty() || text.is_empty() {
        return Ok(());
    }
    let timestamp = format_current_time(cx.format_settings(), Some("ddMMyyyy-HHmmss"), false, false)?;
    let name = format!("{}{}.{timestamp}", path.get_file_name(), suffix.replace(['/', '\\'], "_"));
    let report_path = cx.files().resolve_url(&cx.substitute(directory))?.join(append_extension(name, extension));
    get_report_paths(cx).lock().push(report_path.clone());
    let mut file = cx.files().write(&report_path, false)?;
    file.write_all(text.as_bytes())?;
    file.close()
}

struct SheetReader {
    step: ExcelInput,
    columns: Vec<CellConverter>,
    warning_log: WarningLog,
    cx: ExecutionContext,
}

impl DocumentParser for SheetReader {
    fn read(&self, document: &Document, rows: &mut RowCollector) -> StepResult {
        let Document::File(path, _) = document else { fail!("a workbook must be a file") };
        let mut workbook = WorkbookReader::open(self.cx.files().open(path)?)?;
        for entry in self.resolve_sheets(&workbook.list_sheet_names(), document) {
            let first_row = entry.start_row.max(0) as u32 + u32::from(self.step.header);
            let mut assembler = RowAssembler {
                reader: self,
                rows,
                file: get_file_attribute(path, FileAttribute::Path),
                entry: &entry,
                row_index: first_row,
                cells: vec![CellContent::Empty; self.columns.len()],
                state: RowState::NoCells,
                previous: Vec::new(),
                rejected_row_numbers: String::new(),
            };
            workbook.read_sheet(&entry.name, |position, content| assembler.add_cell(position, content))?;
            if matches!(assembler.state, RowState::Empty | RowState::Filled) {
                assembler.end_row()?;
            }
            let report_location = (&*self.step.line_numbers_directory, &*self.step.line_numbers_extension);
            write_report(
                &self.cx,
                report_location,
                (path, &format!("_{}", entry.name)),
                &assembler.rejected_row_numbers,
            )?;
        }
        Ok(())
    }
}

impl SheetReader {
    /// Returns the sheets to read, with their names as spelled in the workbook.
    fn resolve_sheets(&self, names: &[String], document: &Document) -> Vec<SheetEntry> {
        let with_name = |entry: &SheetEntry, name: &String| SheetEntry { name: name.clone(), ..*entry };
        let find_sheet = |entry: &SheetEntry| {
            let is_case_insensitive_match =
                |name: &&String| self.step.engine != Engine::Jxl && equals_ignore_case(name, &entry.name);
            let matched_name =
                names.iter().find(|name| **name == entry.name).or_else(|| names.iter().find(is_case_insensitive_match));
            if matched_name.is_none() {
                self.cx.logger().notice(
                    document.locate_error(format!("there is no sheet {:?}, only {names:?}", entry.name)).message,
                );
            }
            matched_name.map(|name| with_name(entry, name))
        };
        match &self.step.sheets[..] {
            [] => names.iter().map(|name| with_name(&SheetEntry::default(), name)).collect(),
            [entry] if entry.name.is_empty() => names.iter().map(|name| with_name(entry, name)).collect(),
            entries => entries.iter().filter_map(find_sheet).collect(),
        }
    }
}

#[derive(PartialEq)]
enum RowState {
    NoCells,
    Empty,
    /// At least one cell has a value, even outside the configured columns.
    Filled,
    /// An empty row has ended the sheet.
    Stopped,
}

/// Assembles one sheet's cells into rows.
struct RowAssembler<'a> {
    reader: &'a SheetReader,
    rows: &'a mut RowCollector,
    file: Value<'static>,
    entry: &'a SheetEntry,
    /// The zero-based index of the current row.
    row_index: u32,
    cells: Vec<CellContent>,
    state: RowState,
    previous: Vec<Value<'static>>,
    rejected_row_numbers: String,
}

impl RowAssembler<'_> {
    /// Returns whether to continue reading cells.
    fn add_cell(&mut self, position: CellPosition, content: CellContent) -> StepResult<bool> {
        if let CellContent::Text(title) = &content
            && self.reader.step.header
            && position.row == self.entry.start_row.max(0) as u32
        {
            self.check_header_position(position, title);
        }
        while position.row > self.row_index && self.state != RowState::Stopped {
            self.end_row()?;
        }
        if position.row == self.row_index && self.state != RowState::Stopped {
            let is_empty = matches!(&content, CellContent::Empty)
                || matches!(&content, CellContent::Text(text) if text.is_empty());
            self.state = if is_empty && self.state != RowState::Filled { RowState::Empty } else { RowState::Filled };
            let column = position.column.checked_sub(self.entry.start_column.max(0) as u32);
            if let Some(cell) = column.and_then(|column| self.cells.get_mut(column as usize)) {
                *cell = content;
            }
        }
        Ok(self.state != RowState::Stopped)
    }

    /// Columns are read by position, so a header that matches another column's field indicates that the columns have
    /// moved.
    fn check_header_position(&self, position: CellPosition, title: &str) {
        let mut columns = (self.entry.start_column.max(0) as u32..).zip(&self.reader.step.fields);
        if let Some((column, _)) = columns.find(|(_, field)| equals_ignore_case(&field.spec.name, title))
            && column != position.column
        {
            let file = self.file.as_str().unwrap_or_default();
            let expected = CellPosition { column, ..position };
            self.reader.cx.logger().notice(format!(
                "{file}: sheet {:?} has the title {title:?} in {position}, but that field is read from the column of {expected}",
                self.entry.name
            ));
        }
    }

    fn end_row(&mut self) -> StepResult {
        let step = &self.reader.step;
        let is_empty = self.state != RowState::Filled;
        let values = self.take_values()?.filter(|_| !is_empty || step.skip_empty_rows == Some(false));
        self.row_index += 1;
        let should_stop = is_empty && (step.stop_at_empty_row || step.skip_empty_rows.is_none());
        self.state = if should_stop { RowState::Stopped } else { RowState::NoCells };
        let Some(mut values) = values else { return Ok(()) };
        for ((value, previous), field) in values.iter_mut().zip(&self.previous).zip(&step.fields) {
            if field.repeat && self.reader.cx.format_settings().is_null(value) {
                *value = previous.clone();
            }
        }
        let extra_values = [
            (&step.filename_field, self.file.as_borrowed()),
            (&step.sheet_field, self.entry.name.as_str().into()),
            (&step.sheet_row_field, i64::from(self.row_index).into()),
        ];
        let extra_values = extra_values.into_iter().filter(|(name, _)| !name.is_empty()).map(|(_, value)| value);
        self.rows.push(values.iter().map(Value::as_borrowed).chain(extra_values))?;
        self.previous = values;
        Ok(())
    }

    /// Converts and clears the cells. Returns `None` for an invalid row that is skipped.
    fn take_values(&mut self) -> StepResult<Option<Vec<Value<'static>>>> {
        let step = &self.reader.step;
        let mut is_invalid = false;
        let mut values = Vec::with_capacity(self.cells.len());
        for (index, (cell, column)) in self.cells.iter_mut().zip(&self.reader.columns).enumerate() {
            let cell = std::mem::take(cell);
            let spec = &step.fields[index].spec;
            let type_error = if step.strict_types { column.find_type_error(&cell) } else { None };
            let number = if let CellContent::Number(number) = cell { number } else { 0.0 };
            let value = column.convert_cell(cell, spec.trim, step.engine);
            if let Ok(Value::Integer(integer)) = value
                && number.fract() != 0.0
            {
                let location = format!("sheet {:?}, row {}", self.entry.name, self.row_index + 1);
                let warning = Warning::from_fraction(&spec.name, number, integer).with_location(location);
                self.reader.warning_log.write([warning]);
            }
            if let Some(cause) = type_error.as_ref().or(value.as_ref().err()) {
                if !step.ignore_errors {
                    let position = CellPosition {
                        row: self.row_index,
                        column: self.entry.start_column.max(0) as u32 + index as u32,
                    };
                    let locate = |message| format!("sheet {:?}, cell {position}, {message}", self.entry.name);
                    return Err(cause.clone().in_field(&spec.name).map_message(locate).into());
                }
                is_invalid = true;
            }
            values.push(value.unwrap_or(Value::Null));
        }
        if is_invalid && !step.line_numbers_directory.is_empty() {
            self.rejected_row_numbers += &format!("{}\n", self.row_index + 1);
        }
        Ok((!(is_invalid && step.skip_bad_rows)).then_some(values))
    }
}

/// Converts each cell type to one field's type, using that field's mask and symbols.
struct CellConverter {
    text: Converter,
    number: Converter,
    date: Converter,
    boolean: Converter,
    grouping: GroupingCheck,
}

impl CellConverter {
    fn new(field: &Field, format_settings: &FormatSettings) -> Self {
        let create_converter =
            |kind| Converter::new(&Field { kind, length: -1, precision: -1, ..field.clone() }, field, format_settings);
        Self {
            text: create_converter(ValueType::String),
            number: create_converter(ValueType::Number),
            date: create_converter(ValueType::Date),
            boolean: create_converter(ValueType::Boolean),
            grouping: GroupingCheck::from_format(&TextFormat::new(field, format_settings)),
        }
    }

    /// Returns the error that the "strict types" setting raises for `cell`, if any.
    fn find_type_error(&self, cell: &CellContent) -> Option<ValueError> {
        let kind = self.text.target().kind;
        let cell_type = match cell {
            _ if kind == ValueType::String => return None,
            CellContent::Text(_)
                if matches!(kind, ValueType::Boolean | ValueType::Date | ValueType::Integer | ValueType::Number) =>
            {
                "text"
            }
            CellContent::Number(_) if !kind.is_numeric() => "a number",
            CellContent::Boolean(_) if kind != ValueType::Boolean => "a Boolean",
            CellContent::Date(_) if kind != ValueType::Date => "a date",
            _ => return None,
        };
        Some(ValueError::new(format!("the cell contains {cell_type}, but the field is a {kind} and types are strict")))
    }

    fn convert_cell(&self, cell: CellContent, trim: Trim, engine: Engine) -> Result<Value<'static>, ValueError> {
        let convert_date = |local_millis| {
            self.date
                .convert(Value::Date(self.date.source().format_settings().zone().resolve_wall_millis(local_millis)))
        };
        match cell {
            CellContent::Empty => Ok(Value::Null),
            CellContent::Text(text) => {
                self.grouping.check(&text)?;
                self.text.convert(trim.apply(&text).into()).map(Value::into_owned)
            }
            CellContent::Boolean(flag) => self.boolean.convert(flag.into()),
            // JXL rounds to whole seconds, and places a time without a date one day earlier than POI does.
            CellContent::Date(local_millis) if engine == Engine::Jxl => {
                let day_offset = if local_millis < serial_day_to_local_millis(1.0) { MILLIS_PER_DAY } else { 0 };
                convert_date((local_millis + 500).div_euclid(1000) * 1000 - day_offset)
            }
            CellContent::Date(local_millis) => convert_date(local_millis),
            // Kettle treats every such number as milliseconds. Here it is first tried as digits in the field's mask,
            // then as an Excel serial day.
            CellContent::Number(number) if self.text.target().kind.is_temporal() => {
                let digits = round_to_integer(number)
                    .filter(|integer| *integer as f64 == number && !self.text.target().mask.is_empty());
                match digits.and_then(|digits| self.text.convert(digits.to_string().into()).ok()) {
                    Some(value) => Ok(value),
                    None if (0.0..SERIAL_DAY_LIMIT).contains(&number) => {
                        convert_date(serial_day_to_local_millis(number))
                    }
                    None if number.abs() < MILLIS_PER_DAY as f64 * 2.0 => Err(ValueError::new(format!(
                        "{number} is not a date; set the field's format, such as yyyyMMdd"
                    ))),
                    None => self.number.convert(number.into()),
                }
            }
            CellContent::Number(number) => self.number.convert(number.into()),
        }
    }
}
