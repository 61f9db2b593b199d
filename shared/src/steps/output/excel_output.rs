use super::excel_style::ExcelStyle;
use crate::steps::common::formats::SplitFileNaming;
use crate::steps::prelude::*;

/// Writes rows to an .xls workbook, and forwards them. For .xlsx, use Microsoft Excel writer.
#[derive(Clone, Debug, Step)]
#[step(id = "ExcelOutput", name = "Microsoft Excel output", name_zh = "Excel输出", family = Output, icon = LuTable)]
pub struct ExcelOutput {
    /// The file to write, without its extension.
    #[setting(xml = "file/name", label = "File", new = "file", required)]
    pub filename: FilePath,
    /// The file extension, without the dot. The format is .xls regardless of the extension.
    #[setting(xml = "file/extention", new = "xls")]
    pub extension: Templated,
    /// The sheet to write. Default: Sheet1.
    #[setting(xml = "file/sheetname", new = "Sheet1")]
    pub sheet: Templated,
    /// The fields to write. If the list is empty, all are written.
    #[setting(xml = "fields/field")]
    pub fields: Vec<ExcelColumn>,

    /// Write the field names first in a template's sheet. As in Kettle, a new sheet always gets them.
    #[setting(section = "Content", label = "Header row", new = true)]
    pub header: bool,
    /// End with the field names again.
    pub footer: bool,
    /// Set the width of each column to fit its longest value.
    #[setting(xml = "file/autosizecolums", label = "Auto size columns")]
    pub fit_columns: bool,
    /// Write a blank cell for null instead of an empty string.
    #[setting(xml = "file/nullisblank")]
    pub null_is_blank: bool,
    /// Lock the sheet against changes. This does not encrypt it.
    #[setting(xml = "file/protect_sheet")]
    pub protect: bool,
    /// The password for the sheet protection.
    #[setting(xml = "file/password", when = "protect")]
    pub password: Password,

    /// If the workbook exists, append below the existing rows of the sheet.
    #[setting(section = "File")]
    pub append: bool,
    /// Start from a copy of another workbook.
    #[setting(xml = "template/enabled", label = "Use a template")]
    pub use_template: bool,
    /// The template workbook. If it does not contain the sheet, its first sheet is copied.
    #[setting(xml = "template/filename", new = "template.xls", when = "use_template", required)]
    pub template: FilePath,
    /// Has no effect, as in Kettle: rows always go below those of the template.
    #[setting(xml = "template/append", tuning)]
    pub append_to_template: bool,
    /// Create the parent directory if it does not exist.
    #[setting(xml = "file/create_parent_folder", label = "Create parent folder")]
    pub create_parent_directory: bool,
    pub naming: SplitFileNaming,
    /// Add the file to the result files.
    #[setting(xml = "add_to_result_filenames", label = "Add to result files", absent = true)]
    pub add_to_result: bool,
    /// The encoding that Kettle passes to its library. Text is always stored as Unicode.
    #[setting(tuning)]
    pub encoding: EncodingName,
    /// Kettle keeps the workbook in temporary files while it writes.
    #[setting(xml = "file/usetempfiles", tuning)]
    pub use_temporary_files: bool,
    /// The directory for Kettle's temporary files.
    #[setting(xml = "file/tempdirectory", tuning)]
    pub temporary_directory: Templated,

    #[setting(section = "Style", xml = "custom")]
    pub style: ExcelStyle,
}

#[derive(Clone, Debug, Settings)]
pub struct ExcelColumn {
    /// The field to write.
    #[setting(xml = "name", required)]
    pub field: InputField,
    /// The type of the field when it was listed. The actual type of the input field is used.
    #[setting(xml = "type", label = "Type", tuning)]
    pub kind: ValueType,
    /// The format of its cells, such as `0.00` or `yyyy-MM-dd`.
    pub format: Mask,
}

impl StepLogic for ExcelOutput {
    fn check(&self, cx: &mut CheckContext<'_>) {
        if self.extension.eq_ignore_ascii_case("xlsx") {
            let message =
                "this step writes the .xls format, which Excel rejects with the extension .xlsx; use Excel writer";
            cx.report_warning("unknown-value", "file/extention", message);
        }
    }
}
