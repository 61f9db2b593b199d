//! A webhook receiver on loopback.

use std::sync::Arc;

use axum::Router;
use axum::http::{HeaderMap, StatusCode, Uri};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::runtime::Runtime;

/// A part of the receiver's URL that must appear in no response.
pub const URL_SECRET: &str = "T0pS3cretPath";

#[derive(Clone)]
pub struct ReceivedRequest {
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: String,
}

pub struct Receiver {
    pub url: String,
    /// The status and the body of each response.
    pub response: Arc<Mutex<(u16, String)>>,
    /// The requests that were answered with status 200.
    pub requests: Arc<Mutex<Vec<ReceivedRequest>>>,
    _runtime: Runtime,
}

impl Receiver {
    pub fn start() -> Self {
        let response = Arc::new(Mutex::new((200, r#"{"errcode":0,"code":0}"#.to_owned())));
        let requests = Arc::new(Mutex::new(Vec::new()));
        let handler_response = response.clone();
        let handler_requests = requests.clone();
        let handle_request = move |uri: Uri, headers: HeaderMap, body: String| {
            let (status, text) = handler_response.lock().clone();
            handler_requests.lock().extend((status == 200).then_some(ReceivedRequest { uri, headers, body }));
            async move { (StatusCode::from_u16(status).unwrap(), text) }
        };
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}/{URL_SECRET}", listener.local_addr().unwrap());
        runtime.spawn(axum::serve(listener, Router::new().fallback(handle_request)).into_future());
        Self { url, response, requests, _runtime: runtime }
    }

    /// Returns the bodies that have this `event`.
    pub fn list_events(&self, event: &str) -> Vec<Value> {
        let requests = self.requests.lock().clone();
        let bodies = requests.iter().map(|request| serde_json::from_str::<Value>(&request.body).unwrap());
        bodies.filter(|body| body["event"] == event).collect()
    }
}
