use crate::steps::common::formats::FileNameSuffixes;
use crate::steps::prelude::*;

/// Writes an INSERT statement for each row to a file, and forwards the rows.
#[derive(Clone, Debug, Step)]
#[step(id = "SQLFileOutput", name = "SQL file output", name_zh = "SQL 文件输出", family = Output, icon = LuFileCode)]
#[step(error_hop, new_xml = "<file><haspartno>N</haspartno></file>")]
#[settings(inert = "file/haspartno")]
pub struct SqlFileOutput {
    /// The connection whose SQL dialect is written. It is not opened.
    #[setting(required)]
    pub connection: ConnectionName,
    /// The table's schema.
    pub schema: SchemaName,
    /// The table that the statements name.
    #[setting(required)]
    pub table: TableName,
    /// Start with a CREATE TABLE statement.
    #[setting(xml = "create", label = "Add create table statement")]
    pub creates_table: bool,
    /// Start with a statement that empties the table.
    #[setting(xml = "truncate", label = "Add truncate table statement")]
    pub truncates_table: bool,
    /// Write each statement on its own line.
    #[setting(xml = "startnewline", label = "Start new line for each statement")]
    pub ends_lines: bool,
    /// The mask of Date values. Default: each field's mask.
    #[setting(xml = "dateformat")]
    pub date_format: Mask,
    /// The file to write, without its extension.
    #[setting(section = "File", xml = "file/name", required)]
    pub file: FilePath,
    /// The file extension, without the dot.
    #[setting(xml = "file/extention")]
    pub extension: Templated,
    /// The file's character encoding. A row with an unmappable character is rejected.
    pub encoding: EncodingName,
    /// Append to the file if it exists.
    #[setting(xml = "file/append")]
    pub append: bool,
    pub suffixes: FileNameSuffixes,
    /// Start a new, numbered file after this many rows. The first file has one row fewer. 0 means never.
    #[setting(xml = "file/splitevery")]
    pub split_every: i32,
    /// Create the parent directory if it does not exist.
    #[setting(xml = "file/create_parent_folder", label = "Create parent folder")]
    pub create_parent_directory: bool,
    /// Do not create or truncate the file until the first row arrives.
    #[setting(xml = "file/DoNotOpenNewFileInit", label = "Do not create file at start")]
    pub defer_creation: bool,
    /// Add the files to the result files.
    #[setting(xml = "addtoresult", label = "Add to result files")]
    pub add_to_result: bool,
}

impl StepLogic for SqlFileOutput {}
