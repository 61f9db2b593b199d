//! Reads the cells of .xlsx, .xlsb, .xls and .ods workbooks. An .xlsx sheet is streamed.

use std::io::{BufReader, Read, Seek};

use calamine::{Data, NumberFormat, Ods, Reader, Sheets, Xls, Xlsb, Xlsx};
use samovar_core::error::{StepError, StepResult, fail};
use samovar_io::FileReader;
use samovar_shared::error::ErrorCode;

use super::expansion::open_checked_archive;
use super::number_format::is_date_format;
use super::whitespace::copy_with_preserved_spaces;
use super::xls::XlsReader;
use super::{CellPosition, serial_day_to_local_millis};

/// The serial day number of the epoch of the 1904 date system, which old Mac workbooks use.
const MAC_EPOCH_DAY: f64 = 1462.0;
const COMPOUND_FILE_MAGIC: [u8; 4] = [0xd0, 0xcf, 0x11, 0xe0];

/// The value of a cell. A formula cell has its cached result, and an error cell is empty.
#[derive(Clone, Default)]
pub enum CellContent {
    #[default]
    Empty,
    Text(String),
    Number(f64),
    Boolean(bool),
    /// Milliseconds since 1970 in local time.
    Date(i64),
}

pub enum WorkbookReader {
    Biff8(XlsReader),
    Calamine(Box<Sheets<BufReader<FileReader>>>),
}

impl WorkbookReader {
    /// Detects the format from the file's content, not its name.
    pub fn open(mut file: FileReader) -> StepResult<Self> {
        let mut magic = Vec::new();
        file.by_ref().take(4).read_to_end(&mut magic)?;
        file.rewind()?;
        let mut file = BufReader::new(file);
        Ok(Self::Calamine(Box::new(match magic[..] {
            [b'P', b'K', ..] => {
                let mut archive = open_checked_archive(&mut file)?;
                let [is_ods, is_binary] =
                    ["content.xml", "xl/workbook.bin"].map(|name| archive.index_for_name(name).is_some());
                let copy = if is_ods || is_binary { None } else { copy_with_preserved_spaces(&mut archive)? };
                file.rewind()?;
                match (is_ods, is_binary) {
                    (true, _) => Sheets::Ods(Ods::new(file).map_err(create_corruption_error)?),
                    (_, true) => Sheets::Xlsb(Xlsb::new(file).map_err(create_corruption_error)?),
                    _ => Sheets::Xlsx(Xlsx::new(copy.map_or(file, BufReader::new)).map_err(create_corruption_error)?),
                }
            }
            _ if magic == COMPOUND_FILE_MAGIC => {
                if let Ok(mut container) = cfb::CompoundFile::open(&mut file) {
                    if container.exists("/EncryptedPackage") {
                        fail!(
                            Unsupported,
                            "the workbook is encrypted, which is not supported; save it without a password"
                        );
                    }
                    if let Some(reader) = XlsReader::open(&mut container)? {
                        return Ok(Self::Biff8(reader));
                    }
                }
                file.rewind()?;
                Sheets::Xls(Xls::new(file).map_err(create_corruption_error)?)
            }
            [] => fail!(MalformedInput, "the file is empty"),
            _ => {
                fail!(
                    "the file is not a workbook; text or HTML with a workbook extension must be saved as .xlsx, or read as text"
                )
            }
        })))
    }

    pub fn list_sheet_names(&self) -> Vec<String> {
        match self {
            Self::Biff8(reader) => reader.sheets.iter().map(|(name, _)| name.clone()).collect(),
            Self::Calamine(sheets) => sheets.sheet_names(),
        }
    }

    /// Calls `visit` for each cell of `sheet` in row order, until it returns false.
    pub fn read_sheet(
        &mut self,
        sheet: &str,
        mut visit: impl FnMut(CellPosition, CellContent) -> StepResult<bool>,
    ) -> StepResult {
        let sheets = match self {
            Self::Calamine(sheets) => &mut **sheets,
            Self::Biff8(reader) => {
                let epoch_day = if reader.has_1904_epoch { MAC_EPOCH_DAY } else { 0.0 };
                for (position, content, is_date) in reader.read_cells(sheet)? {
                    if !visit(position, apply_style(content, is_date, epoch_day))? {
                        break;
                    }
                }
                return Ok(());
            }
        };
        let epoch_day = match &*sheets {
            Sheets::Xls(workbook) if workbook.has_1904_epoch() => MAC_EPOCH_DAY,
            Sheets::Xlsx(workbook) if workbook.has_1904_epoch() => MAC_EPOCH_DAY,
            Sheets::Xlsb(workbook) if workbook.has_1904_epoch() => MAC_EPOCH_DAY,
            _ => 0.0,
        };
        let mut visit = |(row, column), content| visit(CellPosition { row, column }, content);
        if let Sheets::Xlsx(workbook) = sheets {
            let mut cells = match workbook.worksheet_cells_reader(sheet) {
                Err(calamine::XlsxError::NotAWorksheet(_)) => return Ok(()),
                cells => cells.map_err(create_corruption_error)?,
            };
            let date_styles: Vec<bool> =
                cells.styles().iter().map(|style| style.number_format.as_ref().is_some_and(is_xlsx_date)).collect();
            while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(create_corruption_error)? {
                let content = match Data::from(cell.get_value().clone()) {
                    Data::DateTime(time) => {
                        let is_date = date_styles.get(style).is_none_or(|is_date| *is_date);
                        apply_style(CellContent::Number(time.as_f64()), is_date, epoch_day)
                    }
                    data => convert_cell_data(data, epoch_day),
                };
                if !visit(cell.get_position(), content)? {
                    break;
                }
            }
            return Ok(());
        }
        let range = sheets.worksheet_range(sheet).map_err(create_corruption_error)?;
        let (top, left) = range.start().unwrap_or_default();
        for (row, column, data) in range.used_cells() {
            if !visit((top + row as u32, left + column as u32), convert_cell_data(data.clone(), epoch_day))? {
                break;
            }
        }
        Ok(())
    }
}

pub(super) fn create_corruption_error(cause: impl std::fmt::Display) -> StepError {
    StepError::from_code(ErrorCode::MalformedInput, format!("the workbook cannot be read: {cause}"))
}

/// `calamine` reports a built-in format whose code it lacks as General.
fn is_xlsx_date(format: &NumberFormat) -> bool {
    is_date_format(format.format_id.unwrap_or(0), Some(format.format_code.as_str()).filter(|code| *code != "General"))
}

/// As in Kettle, a negative number is never a date, regardless of its style.
fn apply_style(content: CellContent, is_date: bool, epoch_day: f64) -> CellContent {
    match content {
        CellContent::Number(day) if is_date && day >= 0.0 => {
            CellContent::Date(serial_day_to_local_millis(day + epoch_day))
        }
        content => content,
    }
}

fn convert_cell_data(data: Data, epoch_day: f64) -> CellContent {
    let to_epoch_millis =
        |time: jiff::civil::DateTime| time.duration_since(jiff::civil::date(1970, 1, 1).into()).as_millis() as i64;
    match data {
        Data::Empty | Data::Error(_) => CellContent::Empty,
        Data::String(text) => CellContent::Text(text),
        Data::Int(number) => CellContent::Number(number as f64),
        Data::Float(number) => CellContent::Number(number),
        Data::Bool(flag) => CellContent::Boolean(flag),
        Data::DateTime(time) => CellContent::Date(serial_day_to_local_millis(time.as_f64() + epoch_day)),
        Data::DateTimeIso(text) => {
            text.parse().map_or(CellContent::Text(text), |time| CellContent::Date(to_epoch_millis(time)))
        }
        Data::DurationIso(text) => match text.parse::<jiff::SignedDuration>() {
            Ok(time) => CellContent::Date(serial_day_to_local_millis(0.0) + time.as_millis() as i64),
            Err(_) => CellContent::Text(text),
        },
    }
}
