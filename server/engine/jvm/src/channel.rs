//! A sequence of requests to one Java service, during each of which the service may call back.

use std::sync::Arc;

use tokio::sync::mpsc;

use crate::frame::{CommandKind, Frame, FrameKind};
use crate::process::Process;
use crate::{Decoder, Encoder, JavaError, JavaException, JavaResult, Jvm};
use samovar_core::log::Logger;

/// Dropping it cancels the running request and closes the service.
pub struct Channel {
    _jvm: Jvm,
    process: Arc<Process>,
    id: u32,
    frames: mpsc::UnboundedReceiver<Frame>,
    /// All but the last of these requests were abandoned.
    unanswered_request_count: usize,
}

pub enum Event {
    /// The request has ended.
    Response(Decoder),
    /// The service is blocked until [`Channel::send_reply`] or [`Channel::send_error_reply`].
    Callback(Decoder),
}

impl Jvm {
    /// Creates an instance of the Java class `service_class`, which implements `samovar.sidecar.Service`. Its log lines
    /// go to `logger`.
    pub fn open_channel(&self, service_class: &str, logger: Logger) -> JavaResult<Channel> {
        let process = self.get_process()?;
        let (id, frames) = process.add_route(logger)?;
        let mut payload = Encoder::new();
        payload.write_str(service_class);
        process.send(id, CommandKind::Open, payload);
        Ok(Channel { _jvm: self.clone(), process, id, frames, unanswered_request_count: 0 })
    }
}

impl Channel {
    /// Executes a request that makes no callbacks. If the future is dropped, the next request cancels this one.
    pub async fn call(&mut self, request: Encoder) -> JavaResult<Decoder> {
        self.send_request(request);
        match self.receive().await? {
            Event::Response(response) => Ok(response),
            Event::Callback(_) => Err(JavaError::Protocol("unexpected callback")),
        }
    }

    /// Starts a request, and cancels any whose response was not received. Call [`Self::receive`] until it ends.
    pub fn send_request(&mut self, request: Encoder) {
        if self.unanswered_request_count > 0 {
            self.get_cancel_handle().cancel();
        }
        self.unanswered_request_count += 1;
        self.process.send(self.id, CommandKind::Request, request);
    }

    /// Waits for the next event of the last request. Any error ends that request. Cancel-safe.
    pub async fn receive(&mut self) -> JavaResult<Event> {
        loop {
            let Frame { kind, payload, .. } = self.frames.recv().await.ok_or_else(|| self.process.get_exit_error())?;
            let is_abandoned = self.unanswered_request_count > 1;
            if kind != FrameKind::Callback {
                self.unanswered_request_count = self.unanswered_request_count.saturating_sub(1);
            }
            return match kind {
                _ if is_abandoned => continue,
                FrameKind::Callback => Ok(Event::Callback(Decoder::new(payload))),
                FrameKind::Exception => {
                    Err(JavaError::Exception(Box::new(JavaException::read(&mut Decoder::new(payload))?)))
                }
                FrameKind::Response | FrameKind::Log => Ok(Event::Response(Decoder::new(payload))),
            };
        }
    }

    pub fn send_reply(&self, reply: Encoder) {
        self.process.send(self.id, CommandKind::Reply, reply);
    }

    /// Makes the callback throw a `CallbackException` with `message`.
    pub fn send_error_reply(&self, message: &str) {
        let mut reply = Encoder::new();
        reply.write_str(message);
        self.process.send(self.id, CommandKind::ReplyError, reply);
    }

    pub fn get_cancel_handle(&self) -> CancelHandle {
        CancelHandle { process: self.process.clone(), channel_id: self.id }
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        self.process.remove_route(self.id);
        self.process.send(self.id, CommandKind::Close, Encoder::new());
    }
}

#[derive(Clone)]
pub struct CancelHandle {
    process: Arc<Process>,
    channel_id: u32,
}

impl CancelHandle {
    /// Asks the service to abort the requests sent so far. Later requests are unaffected.
    pub fn cancel(&self) {
        self.process.send(self.channel_id, CommandKind::Cancel, Encoder::new());
    }
}
