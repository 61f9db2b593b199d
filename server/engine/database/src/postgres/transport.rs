//! Carries the messages of PostgreSQL's frontend/backend protocol, which `postgres_protocol` encodes and parses.

use std::future::poll_fn;
use std::io;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, ready};

use bytes::{Buf, BytesMut};
use fallible_iterator::FallibleIterator;
use postgres_protocol::message::backend::{ErrorResponseBody, Message};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};

use crate::error::ServerError;

const READ_BUFFER_BYTES: usize = 64 << 10;

pub trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Socket for T {}

pub struct Transport {
    socket: Box<dyn Socket>,
    /// Encoded messages that are not yet written.
    pub output: BytesMut,
    input: BytesMut,
}

impl Transport {
    pub fn new(socket: Box<dyn Socket>) -> Self {
        Self { socket, output: BytesMut::new(), input: BytesMut::new() }
    }

    /// Returns the next message. It writes `output` meanwhile, since the server stops reading a long pipeline until
    /// its responses are read. Cancel-safe.
    pub async fn receive(&mut self) -> io::Result<Message> {
        poll_fn(|context| self.poll_receive(context)).await
    }

    pub fn poll_receive(&mut self, context: &mut Context<'_>) -> Poll<io::Result<Message>> {
        loop {
            match Message::parse(&mut self.input)? {
                Some(Message::NoticeResponse(_) | Message::NotificationResponse(_) | Message::ParameterStatus(_)) => {}
                Some(message) => return Poll::Ready(Ok(message)),
                None => {
                    // After a write error, the read returns the server's last message or the end of the stream.
                    _ = self.poll_write(context);
                    ready!(self.poll_read(context))?;
                }
            }
        }
    }

    /// Writes all of `output`, and buffers what the server sends meanwhile.
    pub async fn flush(&mut self) -> io::Result<()> {
        poll_fn(|context| {
            loop {
                if let Poll::Ready(result) = self.poll_write(context) {
                    return Poll::Ready(result);
                }
                ready!(self.poll_read(context))?;
            }
        })
        .await
    }

    fn poll_read(&mut self, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        if self.input.capacity() - self.input.len() < READ_BUFFER_BYTES / 16 {
            self.input.reserve(READ_BUFFER_BYTES);
        }
        let byte_count = ready!(pin!(self.socket.read_buf(&mut self.input)).poll(context))?;
        Poll::Ready(match byte_count {
            0 => Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the server closed the connection")),
            _ => Ok(()),
        })
    }

    fn poll_write(&mut self, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        while !self.output.is_empty() {
            match ready!(Pin::new(&mut self.socket).poll_write(context, &self.output))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                byte_count => self.output.advance(byte_count),
            }
        }
        Pin::new(&mut self.socket).poll_flush(context)
    }
}

/// Reads the SQLSTATE, and joins the message, the detail and the hint.
pub fn parse_error(body: &ErrorResponseBody) -> ServerError {
    let get_field = |tag: u8| {
        let field = body.fields().find(|field| Ok(field.type_() == tag)).ok()??;
        Some(String::from_utf8_lossy(field.value_bytes()).into_owned())
    };
    let parts: Vec<_> = (*b"MDH").into_iter().filter_map(get_field).collect();
    ServerError { sql_state: get_field(b'C').unwrap_or_default(), code: 0, message: parts.join(". ") }
}
