//! The messages between the server and a worker, which are always the same build.
//!
//! A frame is one line of JSON, `[message, payload length]`, followed by the payload. The first frame to a worker is a
//! [`WorkerConfig`], and each later one a [`Command`].

use std::collections::HashSet;
use std::io;
use std::path::PathBuf;

use anyhow::Context;
use bytes::Bytes;
use samovar_api::runs::RunAction;
use samovar_api::snapshots::{ExportRequest, RowQuery, SaveTestRequest, TraceRequest};
use samovar_core::cleanup::{Resource, ResourceEvent};
use samovar_shared::api::database::DatabaseRequest;
use samovar_shared::api::review::RevisionRowsRequest;
use samovar_shared::api::rows::{PreviewRequest, SnapshotId, StepRequest};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

use crate::service::ServiceResult;
use crate::service::runs::{RunEvent, RunSpec};

pub type CallId = u64;

#[derive(Clone, Serialize, Deserialize)]
pub struct WorkerConfig {
    pub workspace_root: PathBuf,
    pub environment: Option<String>,
    pub data_directory: PathBuf,
    /// The owner of the pins that previews use.
    pub user: Option<String>,
    /// The random key of cell digests. It is the same in every worker, so that their digests can be compared.
    pub digest_key: u64,
}

/// A message from the server.
#[derive(Serialize, Deserialize)]
pub enum Command {
    /// The payload is the request's document, if it has one.
    Call(CallId, Box<Request>),
    Cancel(CallId),
    ControlRun(RunAction),
    ClearInputCache,
}

/// A request that has the name of a route is answered with the response body of that route.
#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Answered with a `RunOutcome`, when the run has ended. A worker executes at most one.
    Run {
        spec: Box<RunSpec>,
        masked_parameters: Vec<(String, String)>,
    },
    RunRows(String, SnapshotId),
    Preview(PreviewRequest, SnapshotId),
    PreviewRevision(RevisionRowsRequest),
    InferFields(StepRequest),
    Database(DatabaseRequest),
    SaveTest(SaveTestRequest),
    QueryRows(RowQuery),
    ExportRows(ExportRequest),
    TraceRow(TraceRequest),
    /// Answered with a `Pin`.
    CreatePin(SnapshotId),
}

impl Request {
    pub(super) fn executes_preview(&self) -> bool {
        matches!(self, Self::Preview(..) | Self::PreviewRevision(_) | Self::SaveTest(_) | Self::TraceRow(_))
    }
}

/// A message from a worker.
#[derive(Serialize, Deserialize)]
pub enum Message {
    /// The payload is the response body.
    Response(CallId, ServiceResult<()>),
    Run(RunEvent),
    Resource(ResourceEvent),
}

pub fn encode_frame(message: &impl Serialize, payload: &[u8]) -> io::Result<Vec<u8>> {
    let mut frame = serde_json::to_vec(&(message, payload.len()))?;
    frame.push(b'\n');
    frame.extend_from_slice(payload);
    Ok(frame)
}

/// Fails with `UnexpectedEof` at the end of the input, and with `InvalidData` if the frame is malformed.
pub async fn read_frame<T: DeserializeOwned>(reader: &mut (impl AsyncBufRead + Unpin)) -> io::Result<(T, Bytes)> {
    let mut line = Vec::new();
    reader.read_until(b'\n', &mut line).await?;
    if line.last() != Some(&b'\n') {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    // The parser's message may quote a value.
    let (message, payload_length): (T, usize) =
        serde_json::from_slice(&line).map_err(|_| io::Error::from(io::ErrorKind::InvalidData))?;
    let mut payload = vec![0; payload_length];
    reader.read_exact(&mut payload).await?;
    Ok((message, payload.into()))
}

pub fn encode_response(response: &impl Serialize) -> ServiceResult<Bytes> {
    Ok(serde_json::to_vec(response).context("cannot encode the response of a worker process")?.into())
}

pub fn decode_response<T: DeserializeOwned>(body: &[u8]) -> ServiceResult<T> {
    Ok(serde_json::from_slice(body).context("cannot decode the response of a worker process")?)
}

/// The resources that a worker holds. Both processes keep a copy.
#[derive(Default)]
pub struct ResourceSet(HashSet<Resource>);

impl ResourceSet {
    pub fn apply_event(&mut self, event: ResourceEvent) {
        match event {
            ResourceEvent::Acquired(resource) => self.0.insert(resource),
            ResourceEvent::Released(resource) => self.0.remove(&resource),
        };
    }

    /// Kills the programs first, because Windows cannot delete a file that one has open.
    pub fn remove_all(&mut self) {
        let (groups, files): (Vec<_>, Vec<_>) =
            self.0.drain().partition(|resource| matches!(resource, Resource::ProcessGroup(_)));
        groups.iter().chain(&files).for_each(Resource::remove);
    }
}
