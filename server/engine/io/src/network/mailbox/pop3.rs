//! The POP3 client (RFC 1939).

use samovar_core::error::{ErrorContext, StepResult, fail};
use samovar_shared::value::quote_text;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufStream};
use tokio_util::sync::CancellationToken;

use super::{
    MAX_MESSAGE_BYTES, MailboxOptions, StoredMessage, WRITE_EFFECT, create_message_size_error, open_transport,
};
use crate::network::Network;
use crate::network::socket::{TimeoutPolicy, Transport};

const MAX_STATUS_LINE_BYTES: usize = 1 << 16;

pub struct Pop3Session {
    stream: BufStream<Box<dyn Transport>>,
    timeout_policy: TimeoutPolicy,
    network: Network,
    /// The numbers of the messages that [`Self::close`] deletes.
    pending_deletions: Vec<u32>,
}

impl Pop3Session {
    pub async fn connect(
        network: &Network,
        options: &MailboxOptions,
        stop_token: &CancellationToken,
    ) -> StepResult<Self> {
        let (transport, timeout_policy) = open_transport(network, options, stop_token).await?;
        let stream = BufStream::new(transport);
        let mut session = Self { stream, timeout_policy, network: network.clone(), pending_deletions: Vec::new() };
        let MailboxOptions { server, credentials: (user, password), .. } = options;
        let login = async {
            session.read_status().await??;
            session.send_command(&format!("USER {user}")).await??;
            session.send_command(&format!("PASS {password}")).await?
        };
        login.await.with_context(|| format!("cannot log in to {server} as {user}"))?;
        Ok(session)
    }

    /// Returns the number and the size in bytes of each message.
    pub async fn list_messages(&mut self) -> StepResult<Vec<(u32, u64)>> {
        self.send_command("LIST").await??;
        let parse_line = |line: &str| {
            let mut words = line.split_whitespace();
            match words.next().and_then(|word| word.parse().ok()).zip(words.next().and_then(|word| word.parse().ok())) {
                Some(entry) => Ok(entry),
                None => fail!(Request, "the response to LIST has the invalid line {}", quote_text(line)),
            }
        };
        String::from_utf8_lossy(&self.read_multiline_response().await?).lines().map(parse_line).collect()
    }

    /// `number` and `size` come from [`Self::list_messages`].
    pub async fn fetch_message(&mut self, number: u32, size: u64, includes_body: bool) -> StepResult<StoredMessage> {
        // TOP is an optional command.
        if includes_body || self.send_command(&format!("TOP {number} 0")).await?.is_err() {
            if size > MAX_MESSAGE_BYTES as u64 {
                return Err(create_message_size_error());
            }
            self.send_command(&format!("RETR {number}")).await??;
        }
        let content = self.read_multiline_response().await?;
        Ok(StoredMessage { number, id: number, content, size, ..StoredMessage::default() })
    }

    /// Takes effect in [`Self::close`].
    pub fn delete_message(&mut self, number: u32) -> StepResult {
        self.network.access_mode.require_writes(WRITE_EFFECT)?;
        self.pending_deletions.push(number);
        Ok(())
    }

    /// Commits the deletions. A session that is dropped instead changes nothing.
    pub async fn close(mut self) -> StepResult {
        // Without RSET, some servers mark the retrieved messages as read.
        self.send_command("RSET").await??;
        for number in std::mem::take(&mut self.pending_deletions) {
            self.send_command(&format!("DELE {number}"))
                .await?
                .with_context(|| format!("cannot delete message {number}"))?;
        }
        self.send_command("QUIT").await?
    }

    /// The inner error is the server's rejection, after which the session remains usable.
    async fn send_command(&mut self, command: &str) -> StepResult<StepResult> {
        if command.contains(['\r', '\n']) {
            fail!(InvalidSetting, "the user name and the password must not contain a line break");
        }
        self.timeout_policy.run(self.stream.write_all(format!("{command}\r\n").as_bytes())).await?;
        self.timeout_policy.run(self.stream.flush()).await?;
        self.read_status().await
    }

    async fn read_status(&mut self) -> StepResult<StepResult> {
        let mut line = Vec::new();
        self.append_line(&mut line, MAX_STATUS_LINE_BYTES).await?;
        let check_status = |status: &str| {
            if !status.starts_with("+OK") {
                fail!(Request, "the server responded with {}", quote_text(status.trim()));
            }
            Ok(())
        };
        Ok(check_status(&String::from_utf8_lossy(&line)))
    }

    /// Reads up to the line with only a period, and removes the period that escapes other lines.
    async fn read_multiline_response(&mut self) -> StepResult<Vec<u8>> {
        let mut content = Vec::new();
        loop {
            let line_start = content.len();
            self.append_line(&mut content, MAX_MESSAGE_BYTES).await?;
            if matches!(&content[line_start..], b".\r\n" | b".\n") {
                content.truncate(line_start);
                return Ok(content);
            }
            if content[line_start] == b'.' {
                content.remove(line_start);
            }
        }
    }

    /// Fails if `buffer` would grow beyond `max_bytes`.
    async fn append_line(&mut self, buffer: &mut Vec<u8>, max_bytes: usize) -> StepResult {
        let mut reader = (&mut self.stream).take(max_bytes.saturating_sub(buffer.len()) as u64);
        let byte_count = self.timeout_policy.run(reader.read_until(b'\n', buffer)).await?;
        match byte_count > 0 && buffer.ends_with(b"\n") {
            true => Ok(()),
            false if buffer.len() >= max_bytes => fail!(ResourceLimit, "a response is longer than {max_bytes} bytes"),
            false => fail!(Connection, "the server closed the connection"),
        }
    }
}
