use crate::steps::prelude::*;

/// Adds the file that each row names to a zip archive.
#[derive(Clone, Debug, Step)]
#[step(id = "ZipFile", name = "Zip file", name_zh = "Zip 文件", family = Utility, icon = LuFileArchive, error_hop)]
pub struct ZipFile {
    /// The field that contains the name of the file to add.
    #[setting(xml = "sourcefilenamefield", label = "Source file name field", required)]
    pub name_field: InputField,
    /// The field that contains the name of the archive. Rows that name the same archive add to it.
    #[setting(xml = "targetfilenamefield", label = "Zip file name field", required)]
    pub zip_name_field: InputField,
    /// Keep the entries of an archive that existed before the run, except one with the new entry's name. If off, that
    /// archive is replaced.
    #[setting(xml = "overwritezipentry", label = "Update an existing archive")]
    pub updates_archive: bool,
    /// Create the archive's directory if it does not exist.
    #[setting(xml = "createparentfolder", label = "Create parent folder")]
    pub create_parent_directory: bool,
    /// Name the entry with the file's path, not only its short name.
    #[setting(xml = "keepsourcefolder", label = "Keep source folder")]
    pub keeps_path: bool,
    /// The field that contains the directory to which that path is relative.
    #[setting(xml = "baseFolderField", when = "keeps_path")]
    pub base_directory_field: InputField,
    /// The action on the source file once the archive is complete.
    #[setting(xml = "operation_type", label = "After zipping")]
    pub source_action: ZippedFileAction,
    /// The field that contains the directory to move the file to. It is created if necessary.
    #[setting(xml = "movetofolderfield", when = "source_action=move", required)]
    pub move_to_field: InputField,
    /// Add each archive to the result files.
    #[setting(xml = "addresultfilenames", label = "Add to result files")]
    pub add_to_result: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum ZippedFileAction {
    #[choice(code = "")]
    Keep,
    #[choice(code = "move")]
    Move,
    #[choice(code = "delete")]
    Delete,
}

impl StepLogic for ZipFile {}
