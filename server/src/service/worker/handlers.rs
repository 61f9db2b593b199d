//! The state of a worker process, and the service that answers each kind of request.

use std::sync::Arc;

use anyhow::Context;
use bytes::Bytes;
use samovar_api::encode_with_document;
use samovar_runtime::RunRequest;
use samovar_shared::api::rows::DocumentContext;
use tokio_util::sync::CancellationToken;

use super::protocol::{Request, WorkerConfig, encode_response};
use crate::service::pins::format::Pin;
use crate::service::pins::{FilePins, PinStore};
use crate::service::preview::{self, PreviewInputCache, revision};
use crate::service::runs::{RunEvent, RunHost};
use crate::service::snapshots::{SnapshotStore, export, query, sources};
use crate::service::workspace::Workspace;
use crate::service::{ServiceError, ServiceResult, database, run_blocking, run_context, step_tests};

pub struct WorkerState {
    pub workspace: Workspace,
    pub input_cache: PreviewInputCache,
    pub snapshots: SnapshotStore,
    pub digest_key: u64,
    pub(super) run_host: RunHost,
    pins: PinStore,
    user: Option<String>,
}

impl WorkerState {
    pub(super) fn open(config: WorkerConfig) -> anyhow::Result<Self> {
        let root = &config.workspace_root;
        let mut workspace = Workspace::open(root).with_context(|| format!("cannot open {}", root.display()))?;
        workspace.environment = config.environment;
        Ok(Self {
            workspace,
            input_cache: PreviewInputCache::default(),
            snapshots: SnapshotStore::default(),
            digest_key: config.digest_key,
            run_host: RunHost::default(),
            pins: PinStore::new(&config.data_directory),
            user: config.user,
        })
    }

    /// Returns the user's pins of the file at the workspace-relative `path`.
    pub fn load_pins(&self, path: &str) -> ServiceResult<Arc<FilePins>> {
        self.pins.load_pins(self.user.as_deref(), &self.workspace.resolve(path)?)
    }

    /// Builds a request to run the document `bytes`, on the blocking thread pool.
    pub async fn build_request(self: &Arc<Self>, context: DocumentContext, bytes: Bytes) -> ServiceResult<RunRequest> {
        let state = self.clone();
        run_blocking(move || run_context::build_workspace_request(&state.workspace, context, &bytes)).await
    }
}

/// Returns the response body. Only a run uses `cancel_token` and `send_event`.
pub async fn handle_request(
    state: Arc<WorkerState>,
    request: Request,
    document: Bytes,
    cancel_token: &CancellationToken,
    send_event: &(dyn Fn(RunEvent) + Sync),
) -> ServiceResult<Bytes> {
    match request {
        Request::Run { spec, masked_parameters } => {
            let execution = state.run_host.execute_run(&spec, &masked_parameters, &document, cancel_token, send_event);
            encode_response(&execution.await?)
        }
        Request::RunRows(step, id) => {
            let publish_snapshot = move || {
                let snapshot = state.run_host.create_snapshot(&step);
                encode_response(&snapshot.map(|snapshot| state.snapshots.publish(id, snapshot)).unwrap_or_default())
            };
            run_blocking(publish_snapshot).await
        }
        Request::Preview(options, id) => encode_response(&preview::run_preview(state, options, document, id).await?),
        Request::PreviewRevision(options) => {
            encode_response(&revision::preview_revision(state, options, document).await?)
        }
        Request::InferFields(options) => {
            let request = state.build_request(options.context, document).await?;
            run_blocking(move || encode_response(&run_context::infer_fields(&request, options.step_index)?)).await
        }
        Request::Database(options) => {
            let request = state.build_request(options.context, document).await?;
            encode_response(&database::run_operation(&request, &options.connection, options.operation).await?)
        }
        Request::SaveTest(options) => encode_response(&step_tests::save_test(state, options, document).await?),
        Request::QueryRows(options) => {
            let snapshot = state.snapshots.get_snapshot(options.snapshot_id)?;
            run_blocking(move || encode_response(&query::run_query(snapshot.get_table(&options.role)?, &options)?))
                .await
        }
        Request::ExportRows(options) => {
            let snapshot = state.snapshots.get_snapshot(options.query.snapshot_id)?;
            let export_rows = move || {
                let table = snapshot.get_table(&options.query.role)?;
                let bytes = export::export_rows(table, &query::select_rows(table, &options.query)?, options.format)?;
                Ok(encode_with_document(&table.get_retained_row_count(), &bytes).into())
            };
            run_blocking(export_rows).await
        }
        Request::TraceRow(options) => encode_response(&sources::trace_row(state, options).await?),
        Request::CreatePin(id) => {
            let snapshot = state.snapshots.get_snapshot(id)?;
            run_blocking(move || encode_response(&Pin::from_snapshot(&snapshot).map_err(ServiceError::invalid_input)?))
                .await
        }
    }
}
