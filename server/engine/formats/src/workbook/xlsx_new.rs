//! A new single-sheet .xlsx workbook, whose rows are written in order and streamed to a temporary file.

use std::io::Write;

use rust_xlsxwriter::{Format, Workbook, Worksheet};
use samovar_core::error::{StepError, StepResult};

use super::{Cell, CellPosition, Sheet, StyleId, XLSX_SIZE};

pub struct NewXlsx {
    workbook: Workbook,
    /// The first is the default.
    formats: Vec<Format>,
}

impl NewXlsx {
    pub fn new(sheet_name: &str) -> StepResult<Self> {
        let mut workbook = Workbook::new();
        let worksheet =
            workbook.add_worksheet_with_constant_memory().and_then(|worksheet| worksheet.set_name(sheet_name));
        // Without a cached result, LibreOffice also recalculates the formula when it opens the file.
        worksheet.map_err(StepError::new)?.set_formula_result_default("");
        Ok(Self { workbook, formats: vec![Format::new()] })
    }
}

fn get_worksheet(workbook: &mut Workbook) -> &mut Worksheet {
    &mut workbook.worksheets_mut()[0]
}

impl Sheet for NewXlsx {
    fn create_style(&mut self, _: (&str, CellPosition), format: &str) -> StepResult<StyleId> {
        self.formats.push(if format.is_empty() { Format::new() } else { Format::new().set_num_format(format) });
        Ok(StyleId(self.formats.len() - 1))
    }

    fn set_cell(&mut self, position: CellPosition, cell: Cell, style: Option<StyleId>) -> StepResult {
        position.check_bounds(XLSX_SIZE, ".xlsx")?;
        let sheet = get_worksheet(&mut self.workbook);
        let format = &self.formats[style.map_or(0, |style| style.0)];
        let row = position.row;
        let column = position.column as u16;
        let result = match cell {
            Cell::Blank => sheet.write_blank(row, column, format),
            Cell::Text(text) => sheet.write_string_with_format(row, column, text, format),
            Cell::Number(number) => sheet.write_number_with_format(row, column, number, format),
            Cell::Boolean(flag) => sheet.write_boolean_with_format(row, column, flag, format),
            Cell::Formula(formula) => sheet.write_formula_with_format(row, column, &*formula, format),
        };
        result.map(drop).map_err(StepError::new)
    }

    fn set_width(&mut self, column: u32, width: usize) -> StepResult {
        get_worksheet(&mut self.workbook)
            .set_column_width(column as u16, width as f64)
            .map(drop)
            .map_err(StepError::new)
    }

    fn save(mut self: Box<Self>, out: &mut (dyn Write + Send)) -> StepResult {
        self.workbook.save_to_writer(out).map_err(StepError::new)
    }
}
