use crate::steps::common::files::{FileAttributeFields, FileEntry};
use crate::steps::common::formats::build_input_field;
use crate::steps::prelude::*;

/// Reads rows from the sheets of .xlsx, .xls and .ods workbooks. Columns become fields by position.
#[derive(Clone, Debug, Step)]
#[step(id = "ExcelInput", name = "Microsoft Excel input", name_zh = "Excel输入", family = Input, icon = LuSheet)]
#[step(input = Optional)]
pub struct ExcelInput {
    /// The files to read.
    #[setting(xml = "file/name", parallel, when = "!from_step")]
    pub files: Vec<FileEntry>,
    /// The sheets to read, in order. A missing sheet is skipped. If no name is listed, all sheets are read.
    #[setting(xml = "sheets/sheet")]
    pub sheets: Vec<SheetEntry>,
    /// Skip each sheet's first row, counted from its start row.
    #[setting(label = "Header row", new = true)]
    pub header: bool,
    /// The columns, from the start column on.
    #[setting(xml = "fields/field")]
    pub fields: Vec<ExcelField>,

    /// Skip rows in which every cell is empty. If not set, such a row is skipped and also ends the sheet.
    #[setting(section = "Content", xml = "noempty", new = true)]
    pub skip_empty_rows: Option<bool>,
    /// An empty row ends the sheet.
    #[setting(xml = "stoponempty", label = "Stop at an empty row")]
    pub stop_at_empty_row: bool,
    /// The maximum number of rows to read. 0 means no limit.
    pub limit: i64,
    /// The library that Kettle reads with. Samovar detects a workbook's format from its content.
    #[setting(xml = "spreadsheet_type", label = "Spreadsheet type (engine)", new = "POI")]
    pub engine: Engine,
    /// The encoding that Kettle's JXL engine assumes. A workbook specifies its encoding itself.
    #[setting(tuning)]
    pub encoding: EncodingName,
    /// The password of an encrypted workbook. Samovar does not support encrypted workbooks, and reports an error for
    /// one.
    #[setting(hidden)]
    pub password: Password,

    /// Read the file names from the rows of another step instead of the list.
    #[setting(section = "Files", xml = "accept_filenames", label = "File names from a step")]
    pub from_step: bool,
    /// The step that supplies the file names.
    #[setting(xml = "accept_stepname", label = "Step", when = "from_step", required)]
    pub names_step: SourceStep,
    /// The field that contains the file names.
    #[setting(xml = "accept_field", label = "Field", source = "names_step", when = "from_step", required)]
    pub names_field: InputField,
    /// Add the files to the result files.
    #[setting(xml = "add_to_result_filenames", label = "Add to result files", absent = true)]
    pub add_to_result: bool,

    /// A cell must be of its field's type, or be read as a String.
    #[setting(section = "Errors")]
    pub strict_types: bool,
    /// A cell that cannot be converted is null, and a required file may be missing.
    #[setting(xml = "error_ignored")]
    pub ignore_errors: bool,
    /// Skip a row that has a cell that cannot be converted.
    #[setting(xml = "error_line_skipped", label = "Skip error lines", when = "ignore_errors")]
    pub skip_bad_rows: bool,
    /// The directory for files that list the numbers of the failing rows, one file per sheet with errors.
    #[setting(
        xml = "line_number_files_destination_directory",
        label = "Failing line numbers files directory",
        when = "ignore_errors"
    )]
    pub line_numbers_directory: FilePath,
    /// The extension of the line number files.
    #[setting(xml = "line_number_files_extension", new = "line", when = "ignore_errors & line_numbers_directory")]
    pub line_numbers_extension: String,
    /// The directory for error files, one for each required file that is missing.
    #[setting(xml = "error_line_files_destination_directory", when = "ignore_errors")]
    pub error_files_directory: FilePath,
    /// The extension of the error files.
    #[setting(xml = "error_line_files_extension", new = "error", when = "ignore_errors & error_files_directory")]
    pub error_files_extension: String,

    /// The output field for the file's path.
    #[setting(section = "Added fields", xml = "filefield", label = "File name field")]
    pub filename_field: NewField,
    /// The output field for the sheet's name.
    #[setting(xml = "sheetfield")]
    pub sheet_field: NewField,
    /// The output field for the row's number in its sheet.
    #[setting(xml = "sheetrownumfield")]
    pub sheet_row_field: NewField,
    /// A field that numbers the rows, over all sheets.
    #[setting(xml = "rownumfield")]
    pub row_number_field: NewField,
    pub file_attributes: FileAttributeFields,
}

#[derive(Clone, Debug, Default, Settings)]
pub struct SheetEntry {
    /// The sheet's name.
    pub name: String,
    /// The first row to read, from 0.
    #[setting(xml = "startrow")]
    pub start_row: i32,
    /// The first column to read, from 0.
    #[setting(xml = "startcol")]
    pub start_column: i32,
}

#[derive(Clone, Debug, Settings)]
pub struct ExcelField {
    pub spec: FieldSpec,
    /// If the cell is empty, repeat the value of the previous row in the same sheet.
    pub repeat: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum Engine {
    #[choice(code = "JXL", label = "JXL (.xls)")]
    Jxl,
    #[choice(code = "POI", label = "Apache POI (.xlsx and .xls)")]
    Poi,
    #[choice(code = "SAX_POI", label = "Apache POI, streaming (.xlsx)")]
    StreamingPoi,
    #[choice(code = "ODS", label = "ODFDOM (.ods)")]
    Ods,
}

impl StepLogic for ExcelInput {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        cx.clear_fields(row);
        row.extend(self.fields.iter().map(|field| build_input_field(&field.spec.format, &field.spec.name)));
        let text = (ValueType::String, 250, -1);
        let number = (ValueType::Integer, 10, 0);
        let names = [&self.filename_field, &self.sheet_field, &self.sheet_row_field, &self.row_number_field];
        let additional_fields =
            names.into_iter().zip([text, text, number, number]).filter(|(name, _)| !name.is_empty());
        row.extend(
            additional_fields
                .map(|(name, (kind, length, precision))| Field::new(name, kind).with_size(length, precision)),
        );
        self.file_attributes.append_fields(row, cx.variables);
    }

    fn check(&self, cx: &mut CheckContext<'_>) {
        if self.fields.is_empty() {
            cx.report_error("missing-setting", "fields/field", "no field is listed");
        }
    }
}
