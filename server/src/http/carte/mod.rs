//! Carte's execute, status and stop endpoints. They share the web UI's run queue, and use basic authentication instead
//! of the token. With accounts, every endpoint needs the role operator, and an operator's limits apply.

mod credentials;
mod responses;
mod servlet_output;

use std::collections::VecDeque;
use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Form, FromRequest, Query, Request, State};
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
pub use credentials::CarteCredentials;
use parking_lot::Mutex;
use samovar_api::accounts::{Identity, Role};
use samovar_api::carte::CarteEndpoint;
use samovar_api::runs::{RunAction, RunOrigin, Trigger};
use samovar_shared::api::run::{LogLevel, RunStatus};
use samovar_shared::document::Kind;
use serde_json::{Value, json};
use servlet_output::ServletOutput;

use super::route_policy::require_role;
use super::{ApiError, ApiResult, AuthMiddleware, AuthMode};
use crate::service::accounts::AuditEvent;
use crate::service::project_file;
use crate::service::run_permissions::restrict_run;
use crate::service::runs::{self, CarteOptions, LiveRun, RunSpec};
use crate::service::{ServiceError, Services};

/// The number of finished runs whose status a client can still query.
const MAX_RETAINED_RUNS: usize = 200;
/// Every other key of an execute request is a parameter or a variable.
const RESERVED_KEYS: [&str; 7] = ["rep", "user", "pass", "level", "xml", "job", "trans"];

struct CarteState {
    services: Arc<Services>,
    auth: Arc<AuthMiddleware>,
    credentials: CarteCredentials,
    /// Ordered from newest to oldest.
    runs: Mutex<VecDeque<Arc<LiveRun>>>,
}

struct Caller {
    identity: Identity,
    address: IpAddr,
}

/// The key-value pairs of a request's query string and form body.
struct RequestParameters(Vec<(String, String)>);

impl RequestParameters {
    async fn from_request(request: Request) -> ApiResult<Self> {
        let Query(mut pairs): Query<Vec<_>> = Query::try_from_uri(request.uri()).map_err(ApiError::bad_request)?;
        // As in a servlet, a body of any other type, such as JSON, is not parsed for parameters.
        let content_type = request.headers().get(header::CONTENT_TYPE);
        let is_form =
            content_type.is_some_and(|name| name.as_bytes().starts_with(b"application/x-www-form-urlencoded"));
        if request.method() == Method::POST && is_form {
            pairs.extend(Form::<Vec<_>>::from_request(request, &()).await.map_err(ApiError::bad_request)?.0);
        }
        Ok(Self(pairs))
    }

    fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|(name, value)| name == key && !value.is_empty()).map(|(_, value)| value.as_str())
    }
}

pub fn build_router(services: Arc<Services>, auth: Arc<AuthMiddleware>, credentials: CarteCredentials) -> Router {
    Router::new().fallback(handle_request).with_state(Arc::new(CarteState {
        services,
        auth,
        credentials,
        runs: Mutex::default(),
    }))
}

/// The only handler, so that every endpoint requires authentication.
async fn handle_request(State(carte): State<Arc<CarteState>>, request: Request) -> Response {
    // Runs in a separate task, so that a client disconnect cannot leave a run partially started.
    let result = tokio::spawn(async move { carte.dispatch_request(request).await })
        .await
        .unwrap_or_else(|error| Err(ServiceError::from(error).into()));
    result.unwrap_or_else(|error| {
        build_xml_response(error.status, &responses::format_web_result(false, &error.message, None))
    })
}

fn build_xml_response(status: StatusCode, xml: &str) -> Response {
    let headers =
        [(header::CONTENT_TYPE, "text/xml; charset=UTF-8"), (header::WWW_AUTHENTICATE, "Basic realm=\"Kettle\"")];
    (status, headers, format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{xml}\n")).into_response()
}

impl CarteState {
    async fn dispatch_request(&self, request: Request) -> ApiResult<Response> {
        // The Host header is the only header that reveals a DNS rebinding request.
        self.auth.origins.validate_host(request.headers())?;
        let identity = self.credentials.authenticate(request.headers(), &self.auth.mode).await?;
        require_role(&identity, Role::Operator)?;
        let caller = Caller { identity, address: self.auth.identify_client(&request).address };
        let name = request.uri().path().trim_matches('/');
        let endpoint = CarteEndpoint::from_name(name)
            .ok_or_else(|| ApiError::not_found(format!("Unknown endpoint /kettle/{name}.")))?;
        let request_parameters = RequestParameters::from_request(request).await?;
        let xml = match endpoint {
            CarteEndpoint::Execute(Kind::Job) => responses::format_web_result(
                true,
                "Job started",
                Some(self.start_run(&caller, Kind::Job, &request_parameters, None).await?.get_id()),
            ),
            CarteEndpoint::Execute(Kind::Transformation) => {
                return self.execute_transformation(&caller, &request_parameters).await;
            }
            CarteEndpoint::RunStatus(kind) => {
                let first_log_line = request_parameters.get("from").and_then(|line| line.parse().ok()).unwrap_or(0);
                responses::format_run_status(&*self.find_run(kind, &request_parameters)?, first_log_line)
                    .map_err(ApiError::internal)?
            }
            CarteEndpoint::Stop(kind) => {
                let live_run = self.find_run(kind, &request_parameters)?;
                live_run.apply_action(RunAction::Stop);
                let details = vec![("run", json!(live_run.get_id())), ("action", json!(RunAction::Stop))];
                self.record_event(&caller, "run.control", details).await;
                responses::format_web_result(true, "Stop requested", Some(live_run.get_id()))
            }
            CarteEndpoint::ServerStatus => {
                responses::format_server_status(self.runs.lock().iter().map(Arc::as_ref)).map_err(ApiError::internal)?
            }
        };
        Ok(build_xml_response(StatusCode::OK, &xml))
    }

    async fn record_event(&self, caller: &Caller, action: &'static str, mut details: Vec<(&'static str, Value)>) {
        if let AuthMode::Accounts(authenticator) = &self.auth.mode {
            details.push(("api", json!("carte")));
            let (user, address) = (caller.identity.user.clone(), Some(caller.address));
            authenticator.store.record_event(AuditEvent { user, address, action, details, error_status: None }).await;
        }
    }

    async fn execute_transformation(&self, caller: &Caller, parameters: &RequestParameters) -> ApiResult<Response> {
        let output = ServletOutput::new().map_err(ApiError::internal)?;
        let live_run = self.start_run(caller, Kind::Transformation, parameters, Some(output.path().to_owned())).await?;
        let completion = live_run.wait_for_completion().await;
        if completion.status != RunStatus::Ok {
            let cause = completion.failures.first().map_or("it was stopped", |failure| &failure.message);
            return Err(ApiError::new(
                StatusCode::INTERNAL_SERVER_ERROR,
                format!("The transformation failed: {cause}"),
            ));
        }
        Ok(output.into_response(&live_run.document).map_err(ApiError::internal)?.unwrap_or_else(|| {
            build_xml_response(
                StatusCode::OK,
                &responses::format_web_result(true, "Transformation finished", Some(live_run.get_id())),
            )
        }))
    }

    async fn start_run(
        &self,
        caller: &Caller,
        kind: Kind,
        request_parameters: &RequestParameters,
        stdout_path: Option<PathBuf>,
    ) -> ApiResult<Arc<LiveRun>> {
        let (key, extension) = if kind == Kind::Job { ("job", ".kjb") } else { ("trans", ".ktr") };
        let name = request_parameters
            .get(key)
            .ok_or_else(|| ApiError::bad_request(format!("The request has no \"{key}\".")))?;
        // Accepts an absolute path inside the workspace, or else a workspace-relative path, as in a repository.
        let root = self.services.workspace.root();
        let variables = project_file::load_variables(root, self.services.workspace.environment.as_deref());
        let name = &variables.unwrap_or_default().project().path_mappings.apply(name);
        let full_path = samovar_io::resolve_path(root, name).map_err(ApiError::bad_request)?;
        let path = full_path.strip_prefix(root).unwrap_or(&full_path).to_string_lossy();
        let path = format!("{}{extension}", path.trim_start_matches('/').trim_end_matches(extension));

        let parameters =
            request_parameters.0.iter().filter(|(name, _)| !RESERVED_KEYS.contains(&name.as_str())).cloned().collect();
        let origin = RunOrigin { trigger: Trigger::Carte, user: caller.identity.user.clone() };
        let spec = RunSpec {
            parameters,
            log_level: LogLevel::from_code(request_parameters.get("level").unwrap_or_default()),
            carte: Some(CarteOptions { default_repository: root.to_owned(), stdout_path }),
            ..RunSpec::new(self.services.workspace.resolve(&path)?, origin)
        };
        let spec = restrict_run(self.services.clone(), spec, caller.identity.role).await?;
        let live_run = runs::start_run(self.services.clone(), spec).await?;
        self.record_event(caller, "run.start", vec![("path", json!(path)), ("run", json!(live_run.get_id()))]).await;

        let mut runs = self.runs.lock();
        runs.push_front(live_run.clone());
        let mut finished_count = 0;
        runs.retain(|live_run| {
            finished_count += usize::from(!live_run.is_active());
            live_run.is_active() || finished_count <= MAX_RETAINED_RUNS
        });
        Ok(live_run)
    }

    /// Finds a run by `id`, or else the latest run whose document name or file stem equals `name`.
    fn find_run(&self, kind: Kind, request_parameters: &RequestParameters) -> ApiResult<Arc<LiveRun>> {
        let is_match = |live_run: &&Arc<LiveRun>| match (request_parameters.get("id"), request_parameters.get("name")) {
            _ if live_run.document.kind() != kind => false,
            (Some(id), _) => live_run.get_id().to_string() == id,
            (None, Some(name)) => {
                live_run.document.name() == name || live_run.path.file_stem().is_some_and(|stem| stem == name)
            }
            (None, None) => false,
        };
        self.runs
            .lock()
            .iter()
            .find(is_match)
            .cloned()
            .ok_or_else(|| ApiError::not_found("No run has this id or name."))
    }
}
