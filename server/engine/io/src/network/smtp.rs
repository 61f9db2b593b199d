//! An SMTP session that accepts what JavaMail accepts: replies in any encoding, and servers without EHLO.

use base64::prelude::{BASE64_STANDARD, Engine};
use lettre::address::Envelope;
use lettre::transport::smtp::extension::ClientId;
use samovar_core::error::{ErrorContext, StepResult, fail};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufStream};

use super::http::Credentials;
use super::socket::{Transport, connect_tls};

const MAX_REPLY_BYTES: u64 = 1 << 16;

struct Reply {
    code: u16,
    /// The text after the code, for each line.
    lines: Vec<String>,
}

impl Reply {
    /// `class` is the expected first digit of the code.
    fn require_class(self, class: u16) -> StepResult {
        if self.code / 100 != class {
            fail!(Request, "the server replied {} {}", self.code, self.lines.join(" "));
        }
        Ok(())
    }
}

pub(super) struct SmtpSession {
    stream: BufStream<Box<dyn Transport>>,
    /// The lines of the EHLO reply, in upper case.
    extensions: Vec<String>,
}

impl SmtpSession {
    pub fn new(transport: impl Transport + 'static) -> Self {
        Self { stream: BufStream::new(Box::new(transport)), extensions: Vec::new() }
    }

    /// Discards any buffered plaintext, so that it cannot be mistaken for a reply sent over TLS.
    pub async fn upgrade_to_tls(self, host: &str) -> StepResult<Self> {
        Ok(Self::new(connect_tls(self.stream.into_inner(), host).await?))
    }

    pub async fn read_greeting(&mut self) -> StepResult {
        self.read_reply().await?.require_class(2)
    }

    /// Sends EHLO, and HELO if the server rejects that (RFC 5321, section 3.2).
    pub async fn send_hello(&mut self) -> StepResult {
        let client_id = ClientId::default();
        let reply = self.send_command(&format!("EHLO {client_id}")).await?;
        if reply.code / 100 != 2 {
            return self.send_command(&format!("HELO {client_id}")).await?.require_class(2);
        }
        self.extensions = reply.lines.iter().skip(1).map(|line| line.to_ascii_uppercase()).collect();
        Ok(())
    }

    /// Whether one line of the EHLO reply has all of `words`. Old servers write `AUTH=LOGIN`.
    fn has_extension(&self, words: &[&str]) -> bool {
        self.extensions.iter().any(|line| words.iter().all(|word| line.split([' ', '=']).any(|token| token == *word)))
    }

    pub async fn start_tls(mut self, host: &str) -> StepResult<Self> {
        if !self.has_extension(&["STARTTLS"]) {
            fail!("the server does not offer STARTTLS, and \"Encrypt\" is on");
        }
        self.send_command("STARTTLS").await?.require_class(2)?;
        let mut session = self.upgrade_to_tls(host).await?;
        session.send_hello().await.map(|()| session)
    }

    /// As in JavaMail, LOGIN is preferred, and a server that offers no mechanism gets no credentials.
    pub async fn authenticate(&mut self, (user, password): &Credentials) -> StepResult {
        let credentials = if self.has_extension(&["AUTH", "LOGIN"]) {
            self.send_command("AUTH LOGIN").await?.require_class(3)?;
            self.send_command(&BASE64_STANDARD.encode(user)).await?.require_class(3)?;
            BASE64_STANDARD.encode(password)
        } else if self.has_extension(&["AUTH", "PLAIN"]) {
            format!("AUTH PLAIN {}", BASE64_STANDARD.encode(format!("\0{user}\0{password}")))
        } else {
            return Ok(());
        };
        self.send_command(&credentials).await?.require_class(2)
    }

    pub async fn send_message(&mut self, envelope: &Envelope, message: &[u8]) -> StepResult {
        let sender = envelope.from().map(ToString::to_string).unwrap_or_default();
        let mut command = format!("MAIL FROM:<{sender}>");
        if !sender.is_ascii() || envelope.to().iter().any(|recipient| !recipient.to_string().is_ascii()) {
            if !self.has_extension(&["SMTPUTF8"]) {
                fail!("an address has non-ASCII characters, and the server does not offer SMTPUTF8");
            }
            command += " SMTPUTF8";
        }
        if !message.is_ascii() && self.has_extension(&["8BITMIME"]) {
            command += " BODY=8BITMIME";
        }
        self.send_command(&command).await?.require_class(2)?;
        for recipient in envelope.to() {
            self.send_command(&format!("RCPT TO:<{recipient}>")).await?.require_class(2)?;
        }
        self.send_command("DATA").await?.require_class(3)?;
        // Every line end becomes CRLF and a leading period is doubled, so that no text can end the message.
        for line in message.split_inclusive(|byte| *byte == b'\n') {
            let line = line.strip_suffix(b"\n").unwrap_or(line);
            for line in line.strip_suffix(b"\r").unwrap_or(line).split(|byte| *byte == b'\r') {
                let stuffing: &[u8] = if line.starts_with(b".") { b"." } else { b"" };
                self.stream.write_all(&[stuffing, line, b"\r\n"].concat()).await?;
            }
        }
        self.send_command(".").await?.require_class(2)
    }

    /// Starts a transaction for one recipient, which fails unless the server accepts both addresses.
    pub async fn send_envelope(&mut self, sender: &str, recipient: &str) -> StepResult {
        self.send_command(&format!("MAIL FROM:<{sender}>"))
            .await?
            .require_class(2)
            .with_context(|| "sender rejected")?;
        self.send_command(&format!("RCPT TO:<{recipient}>")).await?.require_class(2)
    }

    pub async fn quit(mut self) -> StepResult {
        self.send_command("QUIT").await.map(drop)
    }

    async fn send_command(&mut self, command: &str) -> StepResult<Reply> {
        if command.contains(['\r', '\n']) {
            fail!("an SMTP command must not contain a line break");
        }
        self.stream.write_all(format!("{command}\r\n").as_bytes()).await?;
        self.stream.flush().await?;
        self.read_reply().await
    }

    async fn read_reply(&mut self) -> StepResult<Reply> {
        let mut reader = (&mut self.stream).take(MAX_REPLY_BYTES);
        let mut lines = Vec::new();
        loop {
            let mut line = Vec::new();
            reader.read_until(b'\n', &mut line).await?;
            if !line.ends_with(b"\n") {
                fail!("the server closed the connection, or its reply is longer than {MAX_REPLY_BYTES} bytes");
            }
            let line = String::from_utf8_lossy(&line);
            let Some(code) = line.get(..3).and_then(|digits| digits.parse().ok()) else {
                fail!("the server's reply is not SMTP: {}", samovar_shared::value::quote_text(line.trim()));
            };
            lines.push(line.get(4..).unwrap_or_default().trim().to_owned());
            if !line[3..].starts_with('-') {
                return Ok(Reply { code, lines });
            }
        }
    }
}
