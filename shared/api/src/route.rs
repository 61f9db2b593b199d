//! The route table. The server registers exactly these routes, and its authentication is tested on each.

use crate::accounts::Role;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Get,
    Post,
    /// A GET that upgrades to a WebSocket.
    Socket,
}

/// The encoding of a request or response body, and the schema of its JSON.
#[cfg(feature = "schema")]
pub enum BodySchema {
    Json(schemars::Schema),
    /// As [`super::encode_with_document`] encodes it.
    JsonWithDocument(schemars::Schema),
    /// The text messages of a WebSocket.
    Messages(schemars::Schema),
    /// The query parameter `id`.
    QueryId(schemars::Schema),
}

#[cfg(feature = "schema")]
pub struct RouteSchema {
    pub description: &'static str,
    pub request: Option<BodySchema>,
    pub response: BodySchema,
}

/// `Public` in place of a role declares a route that a server with accounts serves before a login.
macro_rules! required_role {
    (Public) => {
        None
    };
    ($role:ident) => {
        Some(Role::$role)
    };
}

/// Each line is `Name = Role Method "path" Encoding(RequestType) => Encoding(ResponseType)`, with the encodings of
/// `BodySchema`.
macro_rules! routes {
    ($(
        $(#[doc = $doc:literal])+
        $name:ident = $role:ident $method:ident $path:literal $($request_encoding:ident($request:ty))?
            => $response_encoding:ident($response:ty),
    )*) => {
        /// An API endpoint.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Route {
            $($(#[doc = $doc])+ $name,)*
        }

        impl Route {
            pub const ALL: &[Route] = &[$(Route::$name,)*];

            pub fn method(self) -> Method {
                match self {
                    $(Route::$name => Method::$method,)*
                }
            }

            /// Returns the least role that may call the route, or `None` if it needs no login.
            pub fn role(self) -> Option<Role> {
                match self {
                    $(Route::$name => required_role!($role),)*
                }
            }

            pub fn path(self) -> &'static str {
                match self {
                    $(Route::$name => concat!("/api/", $path),)*
                }
            }

            /// Returns the schemas of the route's bodies, and adds the types that they reference to `generator`.
            #[cfg(feature = "schema")]
            pub fn build_schema(self, generator: &mut schemars::SchemaGenerator) -> RouteSchema {
                use super::{history::*, project::*, runs::*, settings_files::*, snapshots::*};
                use super::{alerts::*, schedules::*};
                use samovar_shared::api::{database::*, files::*, index::*, java::*, migration::*};
                use samovar_shared::api::{review::*, rows::*, schema_inference::*};
                use samovar_shared::{preview::resources::ExternalResource, support::HostInfo, variables::Variables};
                use crate::accounts::*;
                match self {
                    $(Route::$name => RouteSchema {
                        description: concat!($($doc),+).trim_start(),
                        request: None$(.or(Some(BodySchema::$request_encoding(generator.subschema_for::<$request>()))))?,
                        response: BodySchema::$response_encoding(generator.subschema_for::<$response>()),
                    },)*
                }
            }
        }
    };
}

routes! {
    /// Returns the sender's identity, and the ways to log in.
    LoginState = Public Get "login/state" => Json(LoginState),
    /// Starts a session. The status is 401 for a wrong name or password, and 429 after too many of them.
    LogIn = Public Post "login/password" Json(AccountPassword) => Json(NewSession),
    /// Returns the URL at which the OpenID Connect provider authenticates the user.
    StartOidcLogin = Public Post "login/oidc/start" Json(()) => Json(OidcRedirect),
    /// Exchanges the provider's authorization code for a session. The status is 403 if the user has no role.
    FinishOidcLogin = Public Post "login/oidc/finish" Json(OidcCallback) => Json(NewSession),
    /// Revokes the sender's session.
    LogOut = Viewer Post "account/logout" Json(()) => Json(()),
    /// Returns the sender's account, sessions and API tokens. Like every route under `account`, it needs a session.
    ReadAccount = Viewer Get "account/details" => Json(AccountDetails),
    /// Changes the sender's password, and revokes the account's other sessions.
    ChangePassword = Viewer Post "account/password" Json(PasswordChange) => Json(()),
    /// Creates an API token, and returns its secret, which the server does not store.
    CreateToken = Viewer Post "account/tokens" Json(TokenRequest) => Json(String),
    /// Revokes one of the sender's sessions or API tokens.
    RevokeCredential = Viewer Post "account/revoke" Json(CredentialId) => Json(()),
    /// Lists every account.
    ListAccounts = Admin Get "accounts/list" => Json(Vec<Account>),
    /// Creates an account. The status is 409 if its name is in use.
    AddAccount = Admin Post "accounts/add" Json(NewAccount) => Json(()),
    /// Changes the role of an account. The status is 409 for the last admin.
    AssignRole = Admin Post "accounts/role" Json(RoleAssignment) => Json(()),
    /// Replaces the password of an account, and revokes its sessions.
    ResetPassword = Admin Post "accounts/password" Json(AccountPassword) => Json(()),
    /// Revokes every session and API token of an account.
    RevokeAccess = Admin Post "accounts/revoke" Json(AccountName) => Json(()),
    /// Deletes an account with its sessions, API tokens and autosaves. The status is 409 for the last admin.
    RemoveAccount = Admin Post "accounts/remove" Json(AccountName) => Json(()),
    /// Lists up to 100 entries of the audit log, the latest first.
    ListAuditEntries = Admin Post "accounts/audit" Json(AuditQuery) => Json(Vec<AuditEntry>),
    /// Lists the workspace's files, its orphaned autosaves and the examples.
    Workspace = Viewer Get "workspace" => Json(WorkspaceListing),
    /// Lists a directory of the workspace, without hidden entries. The empty path is the workspace directory.
    ListDirectory = Editor Post "files/list" Json(FilePath) => Json(Vec<DirectoryEntry>),
    /// Reads a file. Below the role editor, it returns a copy without secrets.
    ReadFile = Viewer Post "files/read" Json(FilePath) => JsonWithDocument(FileVersion),
    /// Saves a file. The status is 409 if the file is not at `base_version`.
    SaveFile = Editor Post "files/save" JsonWithDocument(FilePrecondition) => Json(FileVersion),
    /// Lists the files that a rename of a file affects.
    ListReferences = Editor Post "files/references" Json(FilePath) => Json(Vec<FileReference>),
    /// Reads one version of a conflicted file. The status is 404 if git's index has no such version.
    ReadMergeStage = Editor Post "git/stage" Json(StageRequest) => JsonWithDocument(()),
    /// Renames a file, without updating references to it. The status is 409 if the new path exists.
    RenameFile = Editor Post "files/rename" Json(RenameRequest) => Json(()),
    /// Deletes a file. The status is 409 if the file is not at `base_version`.
    DeleteFile = Editor Post "files/delete" Json(FilePrecondition) => Json(()),
    /// Returns the version of each of a list of paths, or null for a missing file.
    FileVersions = Viewer Post "files/versions" Json(Vec<String>) => Json(Vec<Option<ContentVersion>>),
    /// Returns a number that changes when a Kettle file of the workspace does.
    IndexRevision = Viewer Get "index/revision" => Json(u64),
    /// Searches the names and settings of every file.
    Search = Viewer Post "index/search" Json(SearchQuery) => Json(SearchResults),
    /// Returns the jobs, transformations, tables and data files, with the calls, reads and writes between them.
    ProjectGraph = Viewer Get "index/graph" => Json(ProjectGraph),
    /// Traces a column of a table or a data file back to its sources.
    Lineage = Viewer Post "index/lineage" Json(LineageRequest) => Json(Lineage),
    /// Lists the other files that a change to a file reaches. The document is both versions, the earlier first.
    ProjectImpact = Viewer Post "index/impact" JsonWithDocument(ImpactRequest) => Json(Vec<FileImpact>),
    /// Checks every file, and lists those with problems.
    ProjectProblems = Viewer Get "index/problems" => Json(Vec<FileDiagnostics>),
    /// Returns the changes that a rename across the workspace would make.
    PlanRename = Editor Post "renames/plan" Json(ProjectRename) => Json(RenamePlan),
    /// Makes all changes of a rename, or none. The status is 409 if a file has changed since the plan.
    ApplyRename = Editor Post "renames/apply" Json(ApplyRename) => Json(()),
    /// Reads an autosave. The status is 404 if there is none.
    ReadAutosave = Editor Post "autosaves/read" Json(AutosaveKey) => JsonWithDocument(Autosave),
    /// Stores an autosave.
    StoreAutosave = Editor Post "autosaves/write" JsonWithDocument(Autosave) => Json(()),
    /// Deletes an autosave.
    DeleteAutosave = Editor Post "autosaves/delete" Json(AutosaveKey) => Json(()),
    /// Sends the text `connected`. While the socket is open, the autosaves of the browser session `id` are not orphaned.
    ConnectSession = Editor Socket "session/connect" QueryId(String) => Messages(String),
    /// Returns the values of a file's Run form.
    ReadRunOptions = Operator Post "session/run-options/read" Json(SessionFile) => Json(RunOptions),
    /// Stores the values of a file's Run form in memory.
    WriteRunOptions = Operator Post "session/run-options/write" Json((SessionFile, RunOptions)) => Json(()),
    /// Copies the examples into the workspace, and returns the path of the requested one.
    CopyExample = Editor Post "examples/copy" Json(FilePath) => Json(FilePath),
    /// Returns the environments of a project file. It reads no secret.
    ProjectSummary = Viewer Post "project" Json(ProjectContext) => Json(ProjectSummary),
    /// Reads `samovar.toml`, `kettle.properties` or `shared.xml`, with any passwords that it holds.
    ReadSettingsFile = Editor Post "project/settings/read" Json(SettingsFileKey) => Json(SettingsFile),
    /// Saves one of those files. The status is 409 if the file is not at `base_version`.
    SaveSettingsFile = Editor Post "project/settings/save" Json(SaveSettingsFile) => Json(SettingsFile),
    /// Returns what the workspace's files need in order to run, as `samovar migrate` does.
    MigrationReport = Editor Post "migration/report" Json(MigrationRequest) => Json(MigrationReport),
    /// Creates `samovar.toml` with the settings that can be inferred. The status is 409 if one applies already.
    CreateProjectFile = Editor Post "migration/write" Json(()) => Json(()),
    /// Lists the schedules and alert targets of the project file, with their state.
    ListSchedules = Viewer Get "schedules/list" => Json(ScheduleOverview),
    /// Returns the next five times of a cron expression.
    ListNextTimes = Viewer Post "schedules/times" Json(NextTimesRequest) => Json(Vec<ZonedTime>),
    /// Creates, changes or deletes a schedule. The status is 409 if the project file does not have `previous`.
    ChangeSchedule = Editor Post "schedules/change" Json(TableChange<ScheduleSettings>) => Json(()),
    /// Queues a run of a schedule now. The status is 409 if its overlap rule forbids that.
    RunSchedule = Operator Post "schedules/run" Json(TableName) => Json(RunId),
    /// Creates, changes or deletes an alert target. The status is 409 if the project file does not have `previous`.
    ChangeAlertTarget = Editor Post "alerts/change" Json(TableChange<AlertSettings>) => Json(()),
    /// Sends a test alert to a target. The status is 503 if the delivery fails.
    SendTestAlert = Operator Post "alerts/test" Json(TableName) => Json(()),
    /// Returns the initial variables of a run, with passwords masked. Below the role editor, those of the saved file.
    Variables = Viewer Post "variables" JsonWithDocument(DocumentContext) => Json(Variables),
    /// Returns the host information that the checks need.
    HostInfo = Viewer Post "check/host" JsonWithDocument(DocumentContext) => Json(HostInfo),
    /// Infers the settings of a step from the file that it reads.
    InferFields = Editor Post "fields/infer" JsonWithDocument(StepRequest) => Json(SchemaProposal),
    /// Compiles the classes of a User defined Java class step, and returns the first error, or null.
    CompileJava = Editor Post "java/compile" JsonWithDocument(StepRequest) => Json(Option<CompileError>),
    /// Executes an operation on one of the document's connections.
    Database = Editor Post "database" JsonWithDocument(DatabaseRequest) => Json(DatabaseResponse),
    /// Previews a step. Closing the connection cancels the preview.
    Preview = Editor Post "preview" JsonWithDocument(PreviewRequest) => Json(Preview),
    /// Sorts, filters and searches the rows of a preview or a run. The status is 409 if they are no longer in memory.
    QueryRows = Editor Post "rows/query" Json(RowQuery) => Json(QueriedRows),
    /// Returns the rows that match a query as a CSV or .xlsx file, after the number of rows that were searched.
    ExportRows = Editor Post "rows/export" Json(ExportRequest) => JsonWithDocument(usize),
    /// Returns the input rows that produced an output row.
    TraceRow = Editor Post "rows/sources" Json(TraceRequest) => Json(RowSources),
    /// Lists the pinned steps of a file.
    ListPins = Editor Post "pins/list" Json(FilePath) => Json(Vec<PinSummary>),
    /// Pins or unpins a step, and lists the pinned steps of its file.
    ChangePin = Editor Post "pins/change" Json(PinRequest) => Json(Vec<PinSummary>),
    /// Writes a test case for a step. The status is 409 if its directory exists, or the document is not saved.
    SaveTest = Editor Post "tests/save" JsonWithDocument(SaveTestRequest) => Json(()),
    /// Lists the files with uncommitted changes; null outside a git repository.
    GitStatus = Viewer Get "git/status" => Json(Option<Vec<ChangedFile>>),
    /// Lists the files that revisions change, or the changes to one file.
    ChangedFiles = Viewer Post "git/changes" Json(ReviewTarget) => Json(Vec<ChangedFile>),
    /// Reads one version of a file.
    ReadRevision = Viewer Post "git/read" Json(Revision) => JsonWithDocument(()),
    /// Lists the external resources that a run of the document would access.
    ListResources = Editor Post "resources" JsonWithDocument(RevisionContext) => Json(Vec<ExternalResource>),
    /// Previews a step in one version of a file. Closing the connection cancels the preview.
    PreviewRevision = Editor Post "git/preview" JsonWithDocument(RevisionRowsRequest) => Json(RevisionRows),
    /// Queues a run of the document, or else of the saved file, and returns its id. The status is 503 if the queue is full.
    StartRun = Operator Post "runs/start" JsonWithDocument(StartRun) => Json(RunId),
    /// Returns what is needed to continue a job that did not succeed, or null if it has no checkpoint to continue from.
    ReadResumePlan = Operator Post "runs/resume-plan" Json(RunId) => Json(Option<ResumePlan>),
    /// Queues a run of the saved job that continues an earlier one, and returns its id. The status is 409 if that run has
    /// no checkpoint, or if an entry that would be skipped has changed.
    ResumeRun = Operator Post "runs/resume" Json(ResumeRun) => Json(RunId),
    /// Pauses, resumes or stops a run.
    ControlRun = Operator Post "runs/control" Json(ControlRun) => Json(()),
    /// Returns the sample rows of a step in a run.
    RunRows = Editor Post "runs/rows" Json(RunStep) => Json(StepRows),
    /// Returns the document that the run with this id executed. The status is 404 if the run is only in the history.
    RunDocument = Viewer Post "runs/document" Json(RunId) => JsonWithDocument(()),
    /// Lists a page of the workspace's runs that match a filter, the latest first.
    ListRuns = Viewer Post "history/list" Json(RunQuery) => Json(RunPage),
    /// Lists the files, users and environments that occur in the workspace's runs.
    ListRunFilterValues = Viewer Get "history/filter-values" => Json(RunFilterValues),
    /// Returns a run with its timeline and failures. That of an active run changes about twice per second.
    ReadRunDetail = Viewer Post "history/run" Json(RunId) => Json(RunDetail),
    /// Returns a page of a run's log.
    ReadRunLog = Operator Post "history/log" Json(RunLogQuery) => Json(RunLogPage),
    /// Returns the duration and rows of the latest 200 runs of a file that have ended, the earliest first.
    ReadRunTrend = Viewer Post "history/trend" Json(FilePath) => Json(Vec<TrendPoint>),
    /// Lists the runs of a file, the latest first.
    RunHistory = Viewer Post "runs/history" Json(FilePath) => Json(Vec<RunSummary>),
    /// Sends each update of the run `id` as JSON, and closes when the run has ended.
    WatchRun = Viewer Socket "runs/watch" QueryId(RunId) => Messages(RunUpdate),
}
