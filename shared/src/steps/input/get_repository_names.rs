use crate::steps::prelude::*;

/// Lists the transformations and jobs in the file repository of the project, or of Pan or Kitchen.
#[derive(Clone, Debug, Step)]
#[step(id = "GetRepositoryNames", name = "Get repository names", name_zh = "获取资源库配置", family = Input)]
#[step(icon = LuFolderTree, input = None)]
pub struct GetRepositoryNames {
    /// The kinds of objects to list.
    pub object_type: ObjectTypeFilter,
    /// The directories to search. One that does not exist is skipped.
    #[setting(xml = "file/directory", parallel)]
    pub directories: Vec<RepositoryDirectory>,
    /// Add a field that numbers the rows from 1.
    #[setting(xml = "rownum", new = true)]
    pub add_row_number: bool,
    /// The output field for the row number.
    #[setting(xml = "rownum_field", new = "rownr", when = "add_row_number", variables, required)]
    pub row_number_field: NewField,
}

#[derive(Clone, Debug, Settings)]
pub struct RepositoryDirectory {
    /// A directory of the repository, such as `/` or `/sales/daily`.
    #[setting(new = "/")]
    pub directory: Templated,
    /// A regular expression that must match the whole name, without its extension. If empty, all names.
    #[setting(new = ".*")]
    pub name_mask: Templated,
    /// A regular expression for the names to exclude.
    pub exclude_name_mask: Templated,
    /// Search subdirectories recursively.
    #[setting(xml = "include_subfolders", label = "Include subfolders", new = true)]
    pub include_subdirectories: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum ObjectTypeFilter {
    All,
    Transformations,
    Jobs,
}

impl StepLogic for GetRepositoryNames {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        cx.clear_fields(row);
        let build_text_field = |name: &str| Field::new(name, ValueType::String);
        row.extend(
            ["object", "directory", "name", "object_type"].map(|name| build_text_field(name).with_size(500, -1)),
        );
        row.extend(["object_id", "modified_by"].map(build_text_field));
        row.push(Field::new("modified_date", ValueType::Date));
        row.push(build_text_field("description").with_size(500, -1));
        if self.add_row_number {
            row.push(Field::new(self.row_number_field.resolve(cx.variables), ValueType::Integer).with_size(10, 0));
        }
    }
}
