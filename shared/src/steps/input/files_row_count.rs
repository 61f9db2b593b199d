use crate::steps::common::files::FileEntry;
use crate::steps::prelude::*;

/// Counts the row separators in files. It outputs one total for the listed files, or a count for each input row.
#[derive(Clone, Debug, Step)]
#[step(id = "GetFilesRowsCount", name = "Get files rows count", name_zh = "获取文件行数", family = Input, icon = LuFileDigit)]
#[step(input = Optional)]
pub struct FilesRowCount {
    /// The files to read.
    #[setting(xml = "file/name", parallel, when = "!names_from_rows")]
    pub files: Vec<FileEntry>,
    /// Read the file name from a field of each input row.
    #[setting(xml = "filefield", label = "File names from rows")]
    pub names_from_rows: bool,
    /// The field that contains the file name.
    #[setting(xml = "filename_Field", label = "File name field", when = "names_from_rows", required)]
    pub name_field: InputField,
    /// The text that ends a row.
    #[setting(xml = "rowseparator_format", new = "LINEFEED")]
    pub row_separator: RowSeparator,
    /// Its first character ends a row.
    #[setting(xml = "row_separator", when = "row_separator=CUSTOM", required)]
    pub custom_separator: Templated,
    /// Also count a last row that has no separator.
    #[setting(xml = "smartCount", label = "Perform smart count")]
    pub counts_last_row: bool,
    /// The output field for the number of rows.
    #[setting(xml = "rows_count_fieldname", new = "rowscount", variables, required)]
    pub row_count_field: NewField,
    /// Also output the number of files read so far.
    #[setting(xml = "files_count")]
    pub add_file_count: bool,
    /// The output field for the number of files.
    #[setting(xml = "files_count_fieldname", when = "add_file_count", variables, required)]
    pub file_count_field: NewField,
    /// Add the files to the result files.
    #[setting(xml = "isaddresult", label = "Add to result files", absent = true)]
    pub add_to_result: bool,
}

/// The aliases are swapped, as in the files of old Kettle versions.
#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum RowSeparator {
    #[choice(code = "LINEFEED", alias = "CR")]
    LineFeed,
    #[choice(code = "CARRIAGERETURN", alias = "LF")]
    CarriageReturn,
    #[choice(code = "CRLF", label = "Carriage return and line feed")]
    CrLf,
    #[choice(code = "TAB")]
    Tab,
    #[choice(code = "CUSTOM", unknown)]
    Custom,
}

impl StepLogic for FilesRowCount {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        if !self.names_from_rows {
            cx.clear_fields(row);
        }
        let names = [&self.row_count_field].into_iter().chain(self.add_file_count.then_some(&self.file_count_field));
        row.extend(names.map(|name| Field::new(name.resolve(cx.variables), ValueType::Integer).with_size(10, 0)));
    }
}
