use crate::steps::prelude::*;

/// Writes keys and values to a Java properties file. A row with a duplicate key is dropped.
#[derive(Clone, Debug, Step)]
#[step(id = "PropertyOutput", name = "Properties output", name_zh = "配置文件输出", family = Output, icon = LuFileCog)]
#[step(error_hop, new_xml = "<file><haspartno>N</haspartno></file>")]
pub struct PropertyOutput {
    /// The field that contains the key.
    #[setting(xml = "keyfield", required)]
    pub key_field: InputField,
    /// The field that contains the value.
    #[setting(xml = "valuefield", required)]
    pub value_field: InputField,
    /// A comment for the top of the file.
    pub comment: Templated,
    /// The file to write, without its extension.
    #[setting(xml = "file/name", label = "File", when = "!name_in_field")]
    pub filename: FilePath,
    /// The file extension, without the dot.
    #[setting(xml = "file/extention", when = "!name_in_field")]
    pub extension: String,
    /// Keep the file's other keys.
    #[setting(xml = "file/append")]
    pub append: bool,
    /// Create the parent directory if it does not exist.
    #[setting(xml = "file/create_parent_folder", label = "Create parent folder")]
    pub create_parent_directory: bool,
    /// Add the file to the result files.
    #[setting(xml = "file/addtoresult", label = "Add to result files")]
    pub add_to_result: bool,

    /// Read the output file name of each row from a field.
    #[setting(section = "File name", xml = "fileNameInField", label = "Accept file name from field")]
    pub name_in_field: bool,
    /// The field that contains the file name.
    #[setting(xml = "fileNameField", label = "File name field", when = "name_in_field", variables, required)]
    pub name_field: InputField,
    /// Add the date, as `_20240131`.
    #[setting(xml = "file/add_date", when = "!name_in_field")]
    pub add_date: bool,
    /// Add the time, as `_235959`.
    #[setting(xml = "file/add_time", when = "!name_in_field")]
    pub add_time: bool,
    /// Add the number of the step's copy.
    #[setting(xml = "file/split", when = "!name_in_field")]
    pub add_copy_number: bool,
}

impl StepLogic for PropertyOutput {}
