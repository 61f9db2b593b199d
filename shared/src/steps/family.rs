use serde::{Deserialize, Serialize};

/// The palette category of a step or job entry, which also determines its colour and its source directory.
///
/// Steps use `Input` to `Utility`. Job entries use `Scripting` to `Xml`, which are Spoon's categories.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Family {
    Input,
    Output,
    Transform,
    Flow,
    Lookup,
    Joins,
    Statistics,
    Scripting,
    Utility,
    General,
    BulkLoading,
    Conditions,
    FileEncryption,
    FileManagement,
    FileTransfer,
    Mail,
    Repository,
    Xml,
}

impl Family {
    pub const ALL: [Self; 18] = [
        Self::Input,
        Self::Output,
        Self::Transform,
        Self::Flow,
        Self::Lookup,
        Self::Joins,
        Self::Statistics,
        Self::Scripting,
        Self::Utility,
        Self::General,
        Self::BulkLoading,
        Self::Conditions,
        Self::FileEncryption,
        Self::FileManagement,
        Self::FileTransfer,
        Self::Mail,
        Self::Repository,
        Self::Xml,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Input => "Input",
            Self::Output => "Output",
            Self::Transform => "Transform",
            Self::Flow => "Flow",
            Self::Lookup => "Lookup",
            Self::Joins => "Joins",
            Self::Statistics => "Statistics",
            Self::Scripting => "Scripting",
            Self::Utility => "Utility",
            Self::General => "General",
            Self::BulkLoading => "Bulk loading",
            Self::Conditions => "Conditions",
            Self::FileEncryption => "File encryption",
            Self::FileManagement => "File management",
            Self::FileTransfer => "File transfer",
            Self::Mail => "Mail",
            Self::Repository => "Repository",
            Self::Xml => "XML",
        }
    }
}
