//! The text files that configure a project: `samovar.toml`, `kettle.properties` and `shared.xml`.

use serde::{Deserialize, Serialize};

use samovar_shared::api::files::ContentVersion;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum SettingsFileKind {
    ProjectFile,
    KettleProperties,
    SharedXml,
}

impl SettingsFileKind {
    pub const ALL: [Self; 3] = [Self::ProjectFile, Self::KettleProperties, Self::SharedXml];

    pub fn get_file_name(self) -> &'static str {
        match self {
            Self::ProjectFile => samovar_shared::project_settings::PROJECT_FILE_NAME,
            Self::KettleProperties => "kettle.properties",
            Self::SharedXml => "shared.xml",
        }
    }
}

/// Selects the file of that kind which a run in the workspace's directory reads.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SettingsFileKey {
    pub kind: SettingsFileKind,
    pub environment: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SettingsFile {
    /// Absolute.
    pub path: String,
    /// Every line ends in LF, whatever its ending on disk.
    pub text: String,
    /// `None` if the file does not exist.
    pub version: Option<ContentVersion>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SaveSettingsFile {
    pub key: SettingsFileKey,
    pub base_version: Option<ContentVersion>,
    pub text: String,
}
