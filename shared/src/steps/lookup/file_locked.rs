use crate::steps::prelude::*;

/// Adds a Boolean field that indicates whether a local file cannot be renamed, as on Windows while a program has it
/// open. A missing or remote file is not locked.
#[derive(Clone, Debug, Step)]
#[step(id = "FileLocked", name = "Check if file is locked", name_zh = "检查文件是否已被锁定", family = Lookup)]
#[step(icon = LuFileLock, error_hop)]
pub struct FileLocked {
    /// The field that contains the file name.
    #[setting(xml = "filenamefield", label = "File name field", required)]
    pub name_field: InputField,
    /// The output field for the result.
    #[setting(xml = "resultfieldname", new = "result", required)]
    pub result_field: NewField,
    /// Add each file to the result files.
    #[setting(xml = "addresultfilenames", label = "Add to result files")]
    pub add_to_result: bool,
}

impl StepLogic for FileLocked {
    fn derive_fields(&self, row: &mut Fields, _: &mut FieldContext<'_>) {
        row.push(Field::new(&self.result_field, ValueType::Boolean));
    }
}
