use super::excel_output::ExcelColumn;
use crate::steps::common::formats::SplitFileNaming;
use crate::steps::prelude::*;

/// Writes rows to a sheet of a new or existing .xlsx or .xls workbook, and forwards them.
#[derive(Clone, Debug, Step)]
#[step(id = "TypeExitExcelWriterStep", name = "Microsoft Excel writer", name_zh = "Microsoft Excel 输出")]
#[step(family = Output, icon = LuTable2)]
pub struct ExcelWriter {
    /// The file to write, without its extension.
    #[setting(xml = "file/name", label = "File", new = "file", required)]
    pub filename: FilePath,
    /// `xlsx` or `xls`. Anything but `xlsx` means the .xls format.
    #[setting(xml = "file/extention", new = "xlsx")]
    pub extension: Templated,
    /// The action if the file already exists.
    #[setting(xml = "file/if_file_exists", label = "If file exists", new = "new")]
    pub if_file_exists: IfExists,
    /// The sheet to write.
    #[setting(xml = "file/sheetname", new = "Sheet1", required)]
    pub sheet: Templated,
    /// The action if the sheet already exists.
    #[setting(xml = "file/if_sheet_exists", label = "If the sheet exists", new = "new")]
    pub if_sheet_exists: IfExists,
    /// The fields to write. If the list is empty, all are written.
    #[setting(xml = "fields/field")]
    pub fields: Vec<WriterColumn>,

    /// The cell of the first value. Default: A1.
    #[setting(section = "Content", xml = "startingCell", new = "A1")]
    pub starting_cell: Templated,
    /// Whether existing cells are overwritten or shifted down.
    #[setting(xml = "rowWritingMethod", label = "When writing rows")]
    pub existing_cells: ExistingCells,
    /// Write a header row with the column titles.
    #[setting(label = "Header row", new = true)]
    pub header: bool,
    /// Write a footer row with the column titles.
    pub footer: bool,
    /// Set the width of each column to fit its longest value.
    #[setting(xml = "file/autosizecolums", label = "Auto size columns")]
    pub fit_columns: bool,
    /// Do not change the style of existing cells.
    #[setting(xml = "leaveExistingStylesUnchanged")]
    pub keep_styles: bool,
    /// Make the spreadsheet application recalculate all formulas when it opens the file.
    #[setting(xml = "forceFormulaRecalculation")]
    pub recalculate: bool,
    /// The workbook opens at this sheet.
    #[setting(xml = "makeSheetActive", label = "Make the sheet active", new = true)]
    pub make_active: bool,
    /// Lock an .xls sheet against changes. As in Kettle, this has no effect on .xlsx.
    #[setting(xml = "file/protect_sheet")]
    pub protect: bool,
    /// The password for the sheet protection.
    #[setting(xml = "file/password", when = "protect")]
    pub password: Password,

    /// Append below the last row of an existing sheet. The output is then never split.
    #[setting(section = "When writing to existing sheet", xml = "appendLines")]
    pub append: bool,
    /// Start this many rows lower, or higher if negative.
    #[setting(xml = "appendOffset")]
    pub offset: i32,
    /// Begin with this many empty rows.
    #[setting(xml = "appendEmpty")]
    pub empty_rows: i32,
    /// Do not write a header in an existing sheet.
    #[setting(xml = "appendOmitHeader")]
    pub omit_header: bool,

    /// A new file starts as a copy of another workbook.
    #[setting(section = "Template", xml = "template/enabled", label = "Use a template")]
    pub use_template: bool,
    /// The template workbook, in the same format as the output.
    #[setting(xml = "template/filename", new = "template.xlsx", when = "use_template", required)]
    pub template: FilePath,
    /// A new sheet starts as a copy of another sheet of the workbook.
    #[setting(xml = "template/sheet_enabled", label = "Use a template sheet")]
    pub use_template_sheet: bool,
    /// The name of the template sheet.
    #[setting(xml = "template/sheetname", when = "use_template_sheet", required)]
    pub template_sheet: Templated,
    /// Hide the template sheet in the output.
    #[setting(xml = "template/hidden", label = "Hide the template sheet", when = "use_template_sheet")]
    pub hide_template_sheet: bool,

    /// Add the file to the result files.
    #[setting(section = "File", xml = "add_to_result_filenames", label = "Add to result files", absent = true)]
    pub add_to_result: bool,
    pub naming: SplitFileNaming,
    /// Kettle keeps only the last rows in memory. Samovar always does, for a new .xlsx file.
    #[setting(xml = "file/stream_data", tuning)]
    pub stream: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
#[choice(exact)]
pub enum IfExists {
    #[choice(code = "reuse", label = "Use existing")]
    Keep,
    #[choice(code = "new", label = "Replace with new")]
    Replace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
#[choice(exact)]
pub enum ExistingCells {
    #[choice(code = "overwrite")]
    Overwrite,
    #[choice(code = "push")]
    ShiftDown,
}

#[derive(Clone, Debug, Settings)]
pub struct WriterColumn {
    pub column: ExcelColumn,
    /// The column title in the header. Default: the field's name.
    pub title: String,
    /// The cell whose style is copied to the title, such as `A1` or `Styles!A1`.
    #[setting(xml = "titleStyleCell")]
    pub title_style_cell: String,
    /// The cell whose style is copied to the values.
    #[setting(xml = "styleCell")]
    pub style_cell: String,
    /// The field contains a formula, such as `SUM(A1:A9)`. Otherwise it is written as text, even if it starts with `=`.
    pub formula: bool,
    /// The field that contains the URL of the cell's hyperlink.
    #[setting(xml = "hyperlinkField")]
    pub link_field: InputField,
    /// The field that contains the cell's comment, in .xlsx.
    #[setting(xml = "commentField")]
    pub comment_field: InputField,
    /// The field that contains the comment's author.
    #[setting(xml = "commentAuthorField")]
    pub author_field: InputField,
}

impl ExcelWriter {
    /// Returns a message for each configured feature that Samovar cannot write in the .xls format.
    pub fn list_unsupported_xls_features(&self) -> Vec<String> {
        let needs_xlsx = |field: &&WriterColumn| field.formula || !field.link_field.is_empty();
        let build_message = |field: &WriterColumn| {
            format!("a formula or link in an .xls file is not supported ({:?}); write .xlsx", &*field.column.field)
        };
        self.fields.iter().filter(needs_xlsx).map(build_message).collect()
    }
}

impl StepLogic for ExcelWriter {
    fn list_unsupported_features(&self) -> Vec<String> {
        let may_be_xlsx =
            self.extension.eq_ignore_ascii_case("xlsx") || crate::variables::has_variable(&self.extension);
        if may_be_xlsx { Vec::new() } else { self.list_unsupported_xls_features() }
    }
}
