use crate::steps::prelude::*;

/// Succeeds if the run has a file repository.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "CONNECTED_TO_REPOSITORY", name = "Check if connected to repository")]
#[step(name_zh = "检查是否连接到资源库", family = Repository, icon = LuLibrary)]
#[step(new_xml = "<repname/><isspecificuser>N</isspecificuser><username/>")]
pub struct ConnectedToRepository {
    /// The repository must have a certain name. A user name has no effect, since a file repository has no users.
    #[setting(xml = "isspecificrep", label = "Specific repository", unsupported)]
    pub requires_name: bool,
}

impl StepLogic for ConnectedToRepository {}
