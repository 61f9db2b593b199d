use crate::steps::common::text::{Compression, OutputField};
use crate::steps::prelude::*;

/// Writes rows to a text file, with separators or at fixed widths, and forwards them.
#[derive(Clone, Debug, Step)]
#[step(id = "TextFileOutput", name = "Text file output", name_zh = "文本文件输出", family = Output, icon = LuFileOutput)]
#[settings(inert = "file/is_command")]
pub struct TextFileOutput {
    /// The file to write, without its extension.
    #[setting(xml = "file/name", label = "File", new = "file", when = "!name_in_field & !to_standard_output")]
    pub filename: FilePath,
    /// The file extension, without the dot.
    #[setting(xml = "file/extention", new = "txt")]
    pub extension: Templated,
    /// The field separator. Write a tab as `$[09]`.
    #[setting(new = ";")]
    pub separator: Templated,
    /// The quote string around a String that contains the separator or the enclosure.
    #[setting(new = "\"")]
    pub enclosure: Templated,
    /// Start with a line of field names.
    #[setting(label = "Header row", new = true)]
    pub header: bool,
    /// The file's character encoding. Unmappable characters are written as `?`.
    pub encoding: EncodingName,
    /// The fields to write. If the list is empty, all are written in their existing formats.
    #[setting(xml = "fields/field")]
    pub fields: Vec<OutputField>,

    /// The line ending to write.
    #[setting(section = "Content", xml = "format", label = "Line endings", new = "DOS")]
    pub line_ending: OutputLineEnding,
    /// Enclose every String value.
    #[setting(xml = "enclosure_forced", label = "Force the enclosure around fields")]
    pub force_enclosure: bool,
    /// Do not automatically enclose a String that contains the separator or the enclosure.
    #[setting(xml = "enclosure_fix_disabled", label = "Disable the enclosure fix", absent = true, new = false)]
    pub disable_enclosure_fix: bool,
    /// End with the field names again.
    pub footer: bool,
    /// Text to write last, with no line ending.
    #[setting(xml = "endedLine")]
    pub ending_line: Templated,
    /// Disables "Force the enclosure around fields" in data rows. A String with a length is padded regardless.
    #[setting(xml = "file/pad", label = "Right pad fields")]
    pub padded: bool,
    /// Write each value's plain text, without masks, lengths or trimming.
    #[setting(xml = "file/fast_dump")]
    pub fast_dump: bool,

    /// Append to the file if it exists. No header is written in that case.
    #[setting(section = "File", xml = "file/append")]
    pub append: bool,
    /// GZip adds `.gz` to the name, and Zip puts `.zip` instead of the extension.
    #[setting(new = "None")]
    pub compression: Option<Compression>,
    /// The legacy flag for Zip compression.
    #[setting(xml = "file/zipped", hidden)]
    pub zipped: bool,
    /// Create the parent directory if it does not exist.
    #[setting(xml = "create_parent_folder", label = "Create parent folder", absent = true)]
    pub create_parent_directory: bool,
    /// Do not create or truncate the file until the first row arrives.
    #[setting(xml = "file/do_not_open_new_file_init", label = "Do not create file at start")]
    pub defer_creation: bool,
    /// Start a new, numbered file after this many lines, the header included. 0 means never.
    #[setting(xml = "file/splitevery", new = "0", integer)]
    pub split_every: Templated,
    /// Add the file to the result files.
    #[setting(xml = "file/add_to_result_filenames", label = "Add to result files", absent = true)]
    pub add_to_result: bool,
    /// Write the rows to the standard output instead, with no header.
    #[setting(xml = "file/servlet_output")]
    pub to_standard_output: bool,

    /// Read the output file name of each row from a field.
    #[setting(section = "File name", xml = "fileNameInField", label = "Accept file name from field")]
    pub name_in_field: bool,
    /// The field that contains the file name.
    #[setting(xml = "fileNameField", label = "File name field", when = "name_in_field", required)]
    pub name_field: InputField,
    /// Add the date, as `_20240131`.
    #[setting(xml = "file/add_date")]
    pub add_date: bool,
    /// Add the time, as `_235959`.
    #[setting(xml = "file/add_time")]
    pub add_time: bool,
    /// Add the date and time in a custom format instead.
    #[setting(xml = "file/SpecifyFormat", label = "Specify date time format")]
    pub has_date_format: bool,
    /// The date mask for the file name.
    #[setting(xml = "file/date_time_format", when = "has_date_format")]
    pub date_format: Mask,
    /// Add the number of the step's copy.
    #[setting(xml = "file/split")]
    pub add_copy_number: bool,
    /// Add the name of the partition, which is `null` where there is none.
    #[setting(xml = "file/haspartno")]
    pub add_partition: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum OutputLineEnding {
    #[choice(code = "", label = "System default")]
    System,
    #[choice(code = "DOS", label = "DOS (CRLF)")]
    Dos,
    #[choice(code = "UNIX", label = "Unix (LF)")]
    Unix,
    #[choice(code = "CR", label = "CR")]
    Cr,
    None,
}

impl OutputLineEnding {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::System if cfg!(windows) => "\r\n",
            Self::Dos => "\r\n",
            Self::System | Self::Unix => "\n",
            Self::Cr => "\r",
            Self::None => "",
        }
    }
}

impl TextFileOutput {
    pub fn get_compression(&self) -> Compression {
        Compression::from_settings(self.compression, self.zipped)
    }
}

impl StepLogic for TextFileOutput {}
