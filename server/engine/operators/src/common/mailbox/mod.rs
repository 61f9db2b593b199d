//! Reads the messages of an IMAP or POP3 account or an mbox file through one type, [`MailReader`].
//!
//! Invariant: one message is in memory at a time, apart from the IDs of the open mailbox.

mod filter;

use std::collections::VecDeque;

pub use filter::{MessageFilter, TextPart};
use samovar_core::error::StepError;
use samovar_formats::received_mail::MboxReader;
use samovar_io::network::mailbox::{ImapSession, MailboxOptions, Pop3Session, StoredMessage};
use samovar_io::network::socket::Endpoint;
use samovar_io::run_blocking_in_place;
use samovar_runtime::ExecutionContext;
use samovar_shared::password;
use samovar_shared::steps::common::mailbox::{MailAccount, MailProtocol};

use crate::prelude::*;

pub const INBOX: &str = "INBOX";
/// The number of UIDs in one IMAP command, whose length servers limit.
const MAX_REQUEST_MESSAGES: usize = 500;

pub enum MailStore {
    Imap(Box<ImapSession>),
    Pop3(Box<Pop3Session>),
    Mbox(FileUrl),
}

/// The messages of the open mailbox that have not been read yet.
enum PendingMessages {
    /// `is_requested` while the response to a request is being read.
    Imap {
        uids: VecDeque<u32>,
        is_requested: bool,
    },
    /// Each message's number and size.
    Pop3(VecDeque<(u32, u64)>),
    Mbox(Box<MboxReader>),
}

#[derive(Clone, Copy)]
pub struct ReadOptions {
    pub includes_body: bool,
    /// Lets the caller change each message through [`MailReader::store`] before it reads the next.
    pub is_writable: bool,
}

pub struct MailReader {
    pub store: MailStore,
    /// The server or the file, for error messages.
    location: String,
    filter: MessageFilter,
    options: ReadOptions,
    pending_messages: Option<PendingMessages>,
    /// How many more messages of the open mailbox may be returned.
    remaining_count: usize,
}

impl MailReader {
    pub async fn connect(
        account: &MailAccount,
        filter: MessageFilter,
        options: ReadOptions,
        cx: &ExecutionContext,
    ) -> StepResult<Self> {
        let host = cx.substitute(&account.server);
        let build_options = |plain_port, tls_port| {
            let default_port = if account.uses_tls { tls_port } else { plain_port };
            Endpoint::new(&host, &cx.substitute(&account.port), default_port).map(|server| MailboxOptions {
                server,
                uses_tls: account.uses_tls,
                credentials: (cx.substitute(&account.user), password::resolve(&account.password, cx.variables())),
            })
        };
        let network = cx.io().network();
        let (store, location) = match account.protocol {
            MailProtocol::Imap => {
                let options = build_options(143, 993)?;
                let authorization_id =
                    if account.uses_proxy { cx.substitute(&account.proxy_user) } else { String::new() };
                let session = ImapSession::connect(network, &options, &authorization_id, cx.stop_token()).await?;
                (MailStore::Imap(Box::new(session)), options.server.to_string())
            }
            MailProtocol::Pop3 => {
                let options = build_options(110, 995)?;
                let session = Pop3Session::connect(network, &options, cx.stop_token()).await?;
                (MailStore::Pop3(Box::new(session)), options.server.to_string())
            }
            MailProtocol::Mbox => {
                let file = cx.files().resolve_url(&host)?;
                (MailStore::Mbox(file.clone()), file.to_string())
            }
        };
        Ok(Self { store, location, filter, options, pending_messages: None, remaining_count: 0 })
    }

    pub fn location(&self) -> &str {
        &self.location
    }

    /// Returns the name of the mailbox at `path`, which defaults to INBOX, and then those of its descendants if
    /// requested. The descendants of an empty `path` are all other mailboxes.
    pub async fn list_mailboxes(&mut self, path: &str, includes_descendants: bool) -> StepResult<Vec<String>> {
        let MailStore::Imap(session) = &mut self.store else { return Ok(vec![INBOX.to_owned()]) };
        let parent = session.resolve_name(path);
        let first_name = if parent.is_empty() { INBOX.to_owned() } else { parent.clone() };
        if !includes_descendants {
            return Ok(vec![first_name]);
        }
        let mut names = session.list_descendants(&parent).await.with_context(|| &self.location)?;
        names.retain(|name| *name != first_name);
        // A parent may be only a level of the hierarchy, which cannot be opened.
        if names.is_empty() || session.has_mailbox(&first_name).await.with_context(|| &self.location)? {
            names.insert(0, first_name);
        }
        Ok(names)
    }

    /// Opens `name`, from which at most `max_count` messages are then read, and returns its last level.
    pub async fn open_mailbox(&mut self, name: &str, max_count: usize, cx: &ExecutionContext) -> StepResult<String> {
        self.remaining_count = max_count;
        let (pending_messages, short_name) = match &mut self.store {
            MailStore::Imap(session) => {
                session.select_mailbox(name, self.options.is_writable).await.with_context(|| &self.location)?;
                let mut uids = self.filter.search_imap(session).await.with_context(|| &self.location)?;
                uids.truncate(max_count);
                (
                    PendingMessages::Imap { uids: uids.into(), is_requested: false },
                    session.get_short_name(name).to_owned(),
                )
            }
            MailStore::Pop3(session) => {
                let mut entries = session.list_messages().await.with_context(|| &self.location)?;
                entries.retain(|(number, _)| self.filter.numbers.contains(number));
                (PendingMessages::Pop3(entries.into()), INBOX.to_owned())
            }
            MailStore::Mbox(file) => {
                (PendingMessages::Mbox(Box::new(MboxReader::new(cx.files().open(file)?))), file.get_file_name())
            }
        };
        self.pending_messages = Some(pending_messages);
        Ok(short_name)
    }

    /// Returns the next selected message of the open mailbox.
    pub async fn read_message(&mut self, cx: &ExecutionContext) -> StepResult<Option<StoredMessage>> {
        if let MailStore::Imap(_) = self.store {
            let message = self.read_imap_message().await;
            return message.with_context(|| format!("cannot read a message from {}", self.location));
        }
        while self.remaining_count > 0 {
            if cx.stop_token().is_cancelled() {
                return Err(StepError::Stopped);
            }
            let message = self.read_unfiltered_message().await;
            let Some(message) = message.with_context(|| format!("cannot read a message from {}", self.location))?
            else {
                break;
            };
            if self.filter.is_match(&message) {
                self.remaining_count -= 1;
                return Ok(Some(message));
            }
        }
        Ok(None)
    }

    async fn read_imap_message(&mut self) -> StepResult<Option<StoredMessage>> {
        let (MailStore::Imap(session), Some(PendingMessages::Imap { uids, is_requested })) =
            (&mut self.store, &mut self.pending_messages)
        else {
            return Ok(None);
        };
        while *is_requested || !uids.is_empty() {
            if !std::mem::replace(is_requested, true) {
                let request_size = if self.options.is_writable { 1 } else { uids.len().min(MAX_REQUEST_MESSAGES) };
                let requested_uids: Vec<u32> = uids.drain(..request_size).collect();
                session.request_messages(&requested_uids, self.options.includes_body).await?;
            }
            let message = session.read_message().await?;
            if message.is_some() && self.options.is_writable {
                // The command must be complete before the caller sends another.
                while session.read_message().await?.is_some() {}
            }
            *is_requested = message.is_some() && !self.options.is_writable;
            if message.is_some() {
                return Ok(message);
            }
        }
        Ok(None)
    }

    async fn read_unfiltered_message(&mut self) -> StepResult<Option<StoredMessage>> {
        match (&mut self.store, &mut self.pending_messages) {
            (MailStore::Pop3(session), Some(PendingMessages::Pop3(entries))) => {
                let Some((number, size)) = entries.pop_front() else { return Ok(None) };
                let includes_body = self.options.includes_body || self.filter.needs_body();
                session.fetch_message(number, size, includes_body).await.map(Some)
            }
            (_, Some(PendingMessages::Mbox(reader))) => run_blocking_in_place(|| reader.read_message()),
            _ => Ok(None),
        }
    }

    /// Commits POP3 deletions.
    pub async fn close(self) -> StepResult {
        match self.store {
            MailStore::Imap(session) => session.close().await,
            MailStore::Pop3(session) => session.close().await.with_context(|| &self.location)?,
            MailStore::Mbox(_) => {}
        }
        Ok(())
    }
}
