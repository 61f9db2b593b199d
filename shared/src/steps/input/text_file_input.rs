use crate::steps::common::files::{FileAttributeFields, FileEntry};
use crate::steps::common::text::{Compression, InputLineEnding};
use crate::steps::prelude::*;

/// Reads rows from delimited or fixed-width text files, skipping headers, footers and filtered lines.
#[derive(Clone, Debug, Step)]
#[step(id = "TextFileInput", id = "OldTextFileInput", name = "Text file input", name_zh = "文本文件输入")]
#[step(family = Input, icon = LuFileText, input = Optional, error_hop)]
#[step(new_xml = "<enclosure_breaks>N</enclosure_breaks><bad_line_files_destination_directory/>\
                  <bad_line_files_extension>warning</bad_line_files_extension>")]
pub struct TextFileInput {
    /// The files to read.
    #[setting(xml = "file/name", parallel, when = "!names_from_step")]
    pub files: Vec<FileEntry>,
    /// How a line is split into fields.
    #[setting(xml = "file/type", new = "CSV")]
    pub layout: Layout,
    /// The field separator. Write a tab as `$[09]`.
    #[setting(new = ";", when = "layout=CSV")]
    pub separator: Templated,
    /// The quote string around a field that contains the separator or a line ending.
    #[setting(new = "\"", when = "layout=CSV")]
    pub enclosure: Templated,
    /// The first lines of each file are not data.
    #[setting(label = "Header row", new = true)]
    pub header: bool,
    /// The number of header lines.
    #[setting(xml = "nr_headerlines", absent = 1, when = "header")]
    pub header_lines: i32,
    /// The files' character encoding. A byte-order mark takes precedence.
    pub encoding: EncodingName,
    /// The columns, in the files' order.
    #[setting(xml = "fields/field")]
    pub fields: Vec<TextField>,

    /// The line endings of the files. DOS fails on any other line ending.
    #[setting(section = "Content", xml = "format", label = "Line endings", new = "mixed")]
    pub line_ending: InputLineEnding,
    /// The escape character for the separator, the enclosure and itself.
    #[setting(xml = "escapechar", when = "layout=CSV")]
    pub escape: Templated,
    /// The unit of field positions and lengths.
    #[setting(xml = "length", label = "Widths in", when = "layout=Fixed")]
    pub unit: WidthUnit,
    /// The last lines of each file are not data.
    pub footer: bool,
    /// The number of footer lines.
    #[setting(xml = "nr_footerlines", absent = 1, when = "footer")]
    pub footer_lines: i32,
    /// Skip empty lines.
    #[setting(xml = "noempty", absent = true)]
    pub skip_empty_lines: bool,
    /// Each row spans several lines.
    #[setting(xml = "line_wrapped", label = "Wrapped lines")]
    pub wrapped: bool,
    /// The number of continuation lines per row.
    #[setting(xml = "nr_wraps", label = "Number of times wrapped", absent = 1, when = "wrapped")]
    pub wraps: i32,
    /// The header and the footer repeat on every page, as in a printout.
    #[setting(xml = "layout_paged", label = "Paged layout (printout)")]
    pub paged: bool,
    /// The number of rows per page.
    #[setting(xml = "nr_lines_per_page", absent = 1, new = 80, when = "paged")]
    pub rows_per_page: i32,
    /// The number of lines before the first page.
    #[setting(xml = "nr_lines_doc_header", label = "Document header lines", absent = 1, new = 0, when = "paged")]
    pub title_lines: i32,
    /// The compression format. Only the first entry of a zip file is read.
    #[setting(xml = "file/compression", new = "None")]
    pub compression: Option<Compression>,
    /// The legacy flag for Zip compression.
    #[setting(xml = "file/zipped", hidden)]
    pub zipped: bool,
    /// Stop reading a file once this many lines have been read in total, including headers. 0 means no limit.
    pub limit: i64,
    /// Parse dates leniently: 30 February rolls over into March.
    #[setting(xml = "date_format_lenient", absent = true, unknown = true)]
    pub lenient_dates: bool,
    /// The language of month and day names, such as `fr_FR`.
    #[setting(xml = "date_format_locale", new = "en_US")]
    pub date_locale: String,
    /// Filters that exclude or select lines.
    #[setting(xml = "filters/filter")]
    pub filters: Vec<LineFilter>,
    /// Enables the single filter of older files, if not empty.
    #[setting(xml = "filter", hidden)]
    pub has_old_filter: String,
    /// The single filter of older files.
    #[setting(hidden)]
    pub old_filter: LineFilter,

    /// Read the file names from the input rows.
    #[setting(
        section = "File names from a step",
        xml = "accept_filenames",
        label = "Accept filenames from previous step"
    )]
    pub names_from_step: bool,
    /// The step that supplies the file names.
    #[setting(xml = "accept_stepname", label = "Step", when = "names_from_step")]
    pub name_step: StepName,
    /// The field that contains the name of a file or a directory.
    #[setting(xml = "accept_field", label = "File name field", when = "names_from_step", required)]
    pub name_field: InputField,
    /// Prepend the fields of the input row that supplied the file name.
    #[setting(
        xml = "passing_through_fields",
        label = "Pass through fields from previous step",
        when = "names_from_step"
    )]
    pub pass_through: bool,

    /// An invalid value becomes null, and a missing file is skipped.
    #[setting(section = "Errors", xml = "error_ignored")]
    pub ignore_errors: bool,
    /// Skip rows that have an invalid value.
    #[setting(xml = "error_line_skipped", label = "Skip error lines", when = "ignore_errors")]
    pub skip_bad_lines: bool,
    /// The output field for the number of invalid values in the row.
    #[setting(when = "ignore_errors")]
    pub error_count_field: NewField,
    /// The output field for the tab-separated names of the invalid fields.
    #[setting(when = "ignore_errors")]
    pub error_fields_field: NewField,
    /// The output field for the error messages.
    #[setting(when = "ignore_errors")]
    pub error_text_field: NewField,
    /// Skip a file that cannot be opened, and send a row that describes it to the error hop.
    #[setting(label = "Skip error files", when = "ignore_errors")]
    pub skip_bad_files: bool,
    /// The field of the error row for the file name.
    #[setting(xml = "file_error_field", when = "ignore_errors & skip_bad_files")]
    pub error_file_field: Templated,
    /// The field of the error row for the error message.
    #[setting(
        xml = "file_error_message_field",
        label = "File error message field",
        when = "ignore_errors & skip_bad_files"
    )]
    pub error_message_field: Templated,
    /// The directory for error files, one for each missing file.
    #[setting(xml = "error_line_files_destination_directory", when = "ignore_errors")]
    pub error_files_directory: FilePath,
    /// The extension of the error files.
    #[setting(xml = "error_line_files_extension", new = "error", when = "ignore_errors & error_files_directory")]
    pub error_files_extension: String,
    /// The directory for files that list the zero-based numbers of the failing lines, one per input file.
    #[setting(
        xml = "line_number_files_destination_directory",
        label = "Failing line numbers files directory",
        when = "ignore_errors"
    )]
    pub line_numbers_directory: FilePath,
    /// The extension of the line number files.
    #[setting(xml = "line_number_files_extension", new = "line", when = "ignore_errors & line_numbers_directory")]
    pub line_numbers_extension: String,

    /// Add the file's path to each row.
    #[setting(section = "Added fields", xml = "include", label = "Add the file name")]
    pub add_filename: bool,
    /// The output field for the file path.
    #[setting(xml = "include_field", label = "File name field", when = "add_filename", required)]
    pub filename_field: NewField,
    /// Add a row number field.
    #[setting(xml = "rownum")]
    pub add_row_number: bool,
    /// The output field for the row number.
    #[setting(xml = "rownum_field", when = "add_row_number", required)]
    pub row_number_field: NewField,
    /// Start again at 1 in each file.
    #[setting(xml = "rownumByFile", label = "Reset row number per file", when = "add_row_number")]
    pub number_by_file: bool,
    pub file_attributes: FileAttributeFields,
    /// Add the files to the result files.
    #[setting(xml = "add_to_result_filenames", label = "Add to result files", absent = true)]
    pub add_to_result: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum Layout {
    #[choice(code = "CSV", label = "Separated")]
    Separated,
    #[choice(label = "Fixed widths", unknown)]
    Fixed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum WidthUnit {
    Characters,
    Bytes,
}

#[derive(Clone, Debug, Settings)]
pub struct TextField {
    pub spec: FieldSpec,
    /// The zero-based start position of the field in a fixed-width line. The field's length is its width.
    #[setting(absent = -1)]
    pub position: i32,
    /// Text that means null, in any letter case.
    #[setting(xml = "nullif")]
    pub null_if: String,
    /// The text to read instead of an empty value, or of one that means null.
    #[setting(xml = "ifnull")]
    pub default: String,
    /// If the value is null, repeat the last non-null value.
    pub repeat: bool,
}

#[derive(Clone, Debug, Settings)]
pub struct LineFilter {
    /// The text to look for. Spoon saves it encoded, after `Base64: `.
    #[setting(xml = "filter_string")]
    pub text: Templated,
    /// The zero-based position at which the text must match, case-insensitively; or -1 for a case-sensitive match
    /// anywhere.
    #[setting(xml = "filter_position", absent = -1)]
    pub position: i32,
    /// Stop reading the file at a matching line.
    #[setting(xml = "filter_is_last_line", label = "Stop on filter")]
    pub stop: bool,
    /// Keep only the lines that match this filter or another positive filter.
    #[setting(xml = "filter_is_positive", label = "Positive match")]
    pub keep: bool,
}

impl TextFileInput {
    pub fn get_compression(&self) -> Compression {
        Compression::from_settings(self.compression, self.zipped)
    }

    /// Returns the field names for the count, the names and the error messages of a row's invalid values.
    pub fn get_error_field_names(&self) -> [Option<&NewField>; 3] {
        [&self.error_count_field, &self.error_fields_field, &self.error_text_field]
            .map(|name| (self.ignore_errors && !name.is_empty()).then_some(name))
    }
}

impl StepLogic for TextFileInput {
    fn list_unsupported_features(&self) -> Vec<String> {
        let has_dates = self.fields.iter().any(|column| column.spec.format.kind.is_temporal());
        crate::value::Locale::explain_unsupported(&self.date_locale).filter(|_| has_dates).into_iter().collect()
    }

    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        if !(self.names_from_step && self.pass_through) {
            cx.clear_fields(row);
        }
        row.extend(self.fields.iter().map(|column| Field {
            kind: column.spec.format.kind.or(ValueType::String),
            lenient_date: self.lenient_dates,
            date_locale: self.date_locale.clone(),
            ..column.spec.build_field()
        }));
        let [count_field, names_field, messages_field] = self.get_error_field_names();
        row.extend(count_field.map(|name| Field::new(name, ValueType::Integer).with_size(10, 0)));
        row.extend([names_field, messages_field].into_iter().flatten().map(|name| Field::new(name, ValueType::String)));
        if self.add_filename {
            row.push(Field::new(&self.filename_field, ValueType::String).with_size(100, -1));
        }
        if self.add_row_number {
            row.push(Field::new(&self.row_number_field, ValueType::Integer).with_size(10, 0));
        }
        self.file_attributes.append_fields(row, cx.variables);
    }
}
