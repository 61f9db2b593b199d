use crate::steps::common::formats::FileNameSuffixes;
use crate::steps::prelude::*;

/// Serializes rows into JSON blocks, such as `{"data":[{"id":1}]}`, and writes them to a field, a file or both.
#[derive(Clone, Debug, Step)]
#[step(id = "JsonOutput", name = "JSON output", name_zh = "JSON 输出", family = Output, icon = LuBraces)]
pub struct JsonOutput {
    /// The destination of the blocks. With a field, each block outputs one row: its last row, or nulls for an
    /// incomplete block.
    #[setting(xml = "operation_type", label = "Write to", new = "writetofile")]
    pub destination: Destination,
    /// The key that contains the rows.
    #[setting(xml = "jsonBloc", new = "data")]
    pub block_name: Templated,
    /// The number of rows per block. 0 puts all rows in one block. Otherwise each block has a separate file, numbered
    /// from 0.
    #[setting(xml = "nrRowsInBloc", label = "Rows in a block", new = "1", integer)]
    pub block_rows: Templated,
    /// The output field for each block.
    #[setting(xml = "outputValue", new = "outputValue", variables, when = "destination!=writetofile", required)]
    pub output_field: NewField,
    /// The fields to write, in this order.
    #[setting(xml = "fields/field")]
    pub fields: Vec<JsonMember>,
    /// Write an object for each field, not for each row, as Kettle 4.1 did.
    pub compatibility_mode: bool,

    /// The file to write, without its extension.
    #[setting(section = "File", xml = "file/name", label = "File", required)]
    #[setting(when = "destination!=outputvalue & !to_standard_output")]
    pub filename: FilePath,
    /// The file extension, without the dot.
    #[setting(xml = "file/extention", new = "js", when = "destination!=outputvalue")]
    pub extension: Templated,
    /// The file's character encoding.
    #[setting(new = "UTF-8", when = "destination!=outputvalue")]
    pub encoding: EncodingName,
    /// Append to the file if it exists.
    #[setting(xml = "file/append", when = "destination!=outputvalue")]
    pub append: bool,
    /// Create the parent directory if it does not exist.
    #[setting(xml = "file/create_parent_folder", label = "Create parent folder", when = "destination!=outputvalue")]
    pub create_parent_directory: bool,
    /// Do not create or truncate the file until the first row arrives.
    #[setting(
        xml = "file/DoNotOpenNewFileInit",
        label = "Do not create file at start",
        when = "destination!=outputvalue"
    )]
    pub defer_creation: bool,
    pub name_parts: FileNameSuffixes,
    /// Add the partition name to the file name.
    #[setting(xml = "file/haspartno", hidden, unsupported)]
    pub partition_in_name: bool,
    /// Add the file to the result files.
    #[setting(xml = "AddToResult", label = "Add to result files", when = "destination!=outputvalue")]
    pub add_to_result: bool,
    /// Write to the standard output instead.
    #[setting(xml = "file/servlet_output", when = "destination!=outputvalue")]
    pub to_standard_output: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum Destination {
    #[choice(code = "outputvalue", label = "A field")]
    Field,
    #[choice(code = "writetofile", label = "A file")]
    File,
    #[choice(code = "both", label = "A field and a file")]
    Both,
}

#[derive(Clone, Debug, Settings)]
pub struct JsonMember {
    /// The field to write.
    #[setting(xml = "name", required)]
    pub field: InputField,
    /// The JSON key. Default: the field's name.
    #[setting(xml = "element")]
    pub key: Templated,
}

impl StepLogic for JsonOutput {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        if self.destination != Destination::File {
            row.push(Field::new(self.output_field.resolve(cx.variables), ValueType::String));
        }
    }
}
