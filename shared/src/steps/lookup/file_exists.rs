use crate::steps::prelude::*;

/// Adds a Boolean field that indicates whether the file or directory named in a field exists.
#[derive(Clone, Debug, Step)]
#[step(id = "FileExists", name = "File exists", name_zh = "检查文件是否存在", family = Lookup, icon = LuFileSearch, error_hop)]
pub struct FileExists {
    /// The field that contains the file name.
    #[setting(xml = "filenamefield", label = "File name field", required)]
    pub name_field: InputField,
    /// The output field for the result.
    #[setting(xml = "resultfieldname", new = "result", variables, required)]
    pub result_field: NewField,
    /// Also output the file type: `file` or `folder`.
    #[setting(xml = "includefiletype", label = "Add file type")]
    pub add_kind: bool,
    /// The output field for the file type.
    #[setting(xml = "filetypefieldname", label = "File type field", when = "add_kind", variables)]
    pub kind_field: NewField,
    /// Add each file that exists to the result files.
    #[setting(xml = "addresultfilenames", label = "Add to result files")]
    pub add_to_result: bool,
}

impl StepLogic for FileExists {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        if !self.result_field.is_empty() {
            row.push(Field::new(self.result_field.resolve(cx.variables), ValueType::Boolean));
        }
        if self.add_kind && !self.kind_field.is_empty() {
            row.push(Field::new(self.kind_field.resolve(cx.variables), ValueType::String));
        }
    }
}
