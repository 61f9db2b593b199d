//! The endpoints of Carte's API that `samovar carte` serves under `/kettle/`.

use samovar_shared::document::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CarteEndpoint {
    Execute(Kind),
    RunStatus(Kind),
    Stop(Kind),
    ServerStatus,
}

impl CarteEndpoint {
    pub const ALL: [Self; 7] = [
        Self::Execute(Kind::Job),
        Self::Execute(Kind::Transformation),
        Self::RunStatus(Kind::Job),
        Self::RunStatus(Kind::Transformation),
        Self::Stop(Kind::Job),
        Self::Stop(Kind::Transformation),
        Self::ServerStatus,
    ];

    /// The last segment of the endpoint's path.
    pub fn name(self) -> &'static str {
        match self {
            Self::Execute(Kind::Job) => "executeJob",
            Self::Execute(Kind::Transformation) => "executeTrans",
            Self::RunStatus(Kind::Job) => "jobStatus",
            Self::RunStatus(Kind::Transformation) => "transStatus",
            Self::Stop(Kind::Job) => "stopJob",
            Self::Stop(Kind::Transformation) => "stopTrans",
            Self::ServerStatus => "status",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|endpoint| endpoint.name() == name)
    }
}
