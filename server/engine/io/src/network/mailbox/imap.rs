//! The IMAP client (RFC 3501).
//!
//! The library's FETCH, SEARCH and STORE methods ignore a `NO` response, so commands go through
//! [`ImapSession::execute`], which checks it. Mailbox names are decoded, and use the server's hierarchy delimiter.

use std::collections::HashSet;
use std::ops::{Range, RangeInclusive};

use async_imap::error::Error as ImapError;
use async_imap::imap_proto::{AttributeValue, MailboxDatum, NameAttribute, Response, Status};
use async_imap::{Authenticator, Client, Session};
use encodify::utf7::IMAP as MODIFIED_UTF7;
use samovar_core::error::{ErrorContext, StepError, StepResult, fail};
use tokio_util::sync::CancellationToken;

use super::{MailboxOptions, MessageFlags, StoredMessage, WRITE_EFFECT, open_transport};
use crate::network::Network;
use crate::network::socket::{ClientError, TimeoutPolicy, Transport};

/// One criterion of a SEARCH command.
pub struct SearchKey<'a> {
    /// Such as `UNSEEN` or `SUBJECT`.
    pub name: &'static str,
    pub argument: Option<&'a str>,
    pub is_negated: bool,
}

pub struct ImapSession {
    session: Session<Box<dyn Transport>>,
    timeout_policy: TimeoutPolicy,
    network: Network,
    /// The hierarchy delimiter of mailbox names.
    delimiter: String,
    supports_move: bool,
    supports_uid_expunge: bool,
    /// The number of messages in the selected mailbox.
    message_count: u32,
}

impl ClientError for ImapError {
    fn into_step_error(self) -> StepError {
        match self {
            // The library's text is the debug form of the response, in which only the server's message is quoted.
            ImapError::No(text) | ImapError::Bad(text) => {
                let message = text.split_once('"').and_then(|(_, rest)| rest.rsplit_once('"'));
                StepError::new(format!("the server responded with {}", message.map_or(&*text, |(message, _)| message)))
            }
            other => StepError::new(other),
        }
    }
}

/// The response of the SASL mechanism PLAIN (RFC 4616).
struct PlainAuthenticator(String);

impl Authenticator for PlainAuthenticator {
    type Response = String;

    fn process(&mut self, _challenge: &[u8]) -> String {
        std::mem::take(&mut self.0)
    }
}

impl ImapSession {
    /// Unless `authorization_id` is empty, the session acts on behalf of that user.
    pub async fn connect(
        network: &Network,
        options: &MailboxOptions,
        authorization_id: &str,
        stop_token: &CancellationToken,
    ) -> StepResult<Self> {
        let (transport, timeout_policy) = open_transport(network, options, stop_token).await?;
        let MailboxOptions { server, credentials: (user, password), .. } = options;
        let login = async {
            let mut client = Client::new(transport);
            client.read_response().await?.ok_or(ImapError::ConnectionLost)?;
            // The quoted strings of LOGIN are limited to ASCII.
            let result = if authorization_id.is_empty() && user.is_ascii() && password.is_ascii() {
                client.login(user, password).await
            } else {
                client
                    .authenticate("PLAIN", PlainAuthenticator(format!("{authorization_id}\0{user}\0{password}")))
                    .await
            };
            let mut session = result.map_err(|(error, _)| error)?;
            let capabilities = session.capabilities().await?;
            Ok::<_, ImapError>((session, capabilities))
        };
        let (session, capabilities) =
            timeout_policy.run(login).await.with_context(|| format!("cannot log in to {server} as {user}"))?;
        let mut imap = Self {
            session,
            timeout_policy,
            network: network.clone(),
            delimiter: String::new(),
            supports_move: capabilities.has_str("MOVE"),
            supports_uid_expunge: capabilities.has_str("UIDPLUS"),
            message_count: 0,
        };
        let mut delimiter = "/".to_owned();
        let read_delimiter = |response: &Response| {
            if let Response::MailboxData(MailboxDatum::List(mailbox)) = response
                && let Some(text) = &mailbox.delimiter
            {
                delimiter = unescape_text(text);
            }
        };
        imap.execute("LIST \"\" \"\"", read_delimiter).await.with_context(|| server)?;
        imap.delimiter = delimiter;
        Ok(imap)
    }

    /// Converts `path`, whose levels are separated by slashes, to a mailbox name.
    pub fn resolve_name(&self, path: &str) -> String {
        let name = path.trim_matches('/').replace('/', &self.delimiter);
        if name.eq_ignore_ascii_case("INBOX") { name.to_uppercase() } else { name }
    }

    /// Returns the last level of `name`.
    pub fn get_short_name<'a>(&self, name: &'a str) -> &'a str {
        name.rsplit_once(&self.delimiter).map_or(name, |(_, short_name)| short_name)
    }

    /// Returns the sorted names of all mailboxes below `parent`, or of the whole account if it is empty.
    pub async fn list_descendants(&mut self, parent: &str) -> StepResult<Vec<String>> {
        let prefix = if parent.is_empty() { String::new() } else { format!("{parent}{}", self.delimiter) };
        let mut names = self.list_mailboxes(&format!("{prefix}*")).await?;
        // A `%` or `*` in `parent` is a wildcard to the server.
        names.retain(|name| name.starts_with(&prefix));
        names.sort();
        Ok(names)
    }

    pub async fn has_mailbox(&mut self, name: &str) -> StepResult<bool> {
        Ok(self.list_mailboxes(name).await?.iter().any(|listed_name| listed_name == name))
    }

    /// Omits the names that cannot hold messages.
    async fn list_mailboxes(&mut self, pattern: &str) -> StepResult<Vec<String>> {
        let mut names = Vec::new();
        let collect_name = |response: &Response| {
            if let Response::MailboxData(MailboxDatum::List(mailbox)) = response
                && !mailbox.name_attributes.contains(&NameAttribute::NoSelect)
            {
                names.push(MODIFIED_UTF7.decode_lossy(unescape_text(&mailbox.name)));
            }
        };
        self.execute(&format!("LIST \"\" {}", quote_name(pattern)), collect_name).await.map(|()| names)
    }

    pub async fn create_mailbox(&mut self, name: &str) -> StepResult {
        let result = self.execute_write(&format!("CREATE {}", quote_name(name))).await;
        result.with_context(|| format!("cannot create the mailbox {name:?}"))
    }

    /// Unless `is_writable`, the server keeps even the `\Recent` flags.
    pub async fn select_mailbox(&mut self, name: &str, is_writable: bool) -> StepResult {
        if is_writable {
            self.network.access_mode.require_writes(WRITE_EFFECT)?;
        }
        let mut message_count = 0;
        let read_count = |response: &Response| {
            if let Response::MailboxData(MailboxDatum::Exists(count)) = response {
                message_count = *count;
            }
        };
        let command = format!("{} {}", if is_writable { "SELECT" } else { "EXAMINE" }, quote_name(name));
        self.execute(&command, read_count).await.with_context(|| format!("cannot open the mailbox {name:?}"))?;
        self.message_count = message_count;
        Ok(())
    }

    /// Returns the sorted UIDs of the messages whose number is in `numbers` and that match all of `keys`.
    pub async fn search_messages(
        &mut self,
        numbers: &RangeInclusive<u32>,
        keys: &[SearchKey<'_>],
    ) -> StepResult<Vec<u32>> {
        let first_number = *numbers.start();
        let last_number = self.message_count.min(*numbers.end());
        if first_number > last_number {
            return Ok(Vec::new());
        }
        let is_ascii = keys.iter().filter_map(|key| key.argument).all(str::is_ascii);
        let charset = if is_ascii { "" } else { " CHARSET UTF-8" };
        // Each argument is a literal, so it needs no escaping. The text after a literal's length is a new segment.
        let mut segments = Vec::new();
        let mut segment = format!("UID SEARCH{charset} {first_number}:{last_number}");
        for key in keys {
            segment.extend([if key.is_negated { " NOT " } else { " " }, key.name]);
            if let Some(argument) = key.argument {
                segments.push(format!("{segment} {{{}}}", argument.len()));
                segment = argument.to_owned();
            }
        }
        segments.push(segment);
        let mut uids = Vec::new();
        let collect_uids = |response: &Response| {
            if let Response::MailboxData(MailboxDatum::Search(matches)) = response {
                uids.extend_from_slice(matches);
            }
        };
        self.execute_segments(&segments, collect_uids).await.with_context(|| "the search failed")?;
        uids.sort_unstable();
        Ok(uids)
    }

    /// Returns the UIDs of the messages whose received time is in `period`. SEARCH compares only whole days.
    pub async fn find_received_in(&mut self, period: &Range<i64>) -> StepResult<HashSet<u32>> {
        let mut uids = HashSet::new();
        let collect_uid = |response: &Response| {
            let message = parse_message(response);
            let message = message.filter(|message| message.received_time.is_some_and(|time| period.contains(&time)));
            uids.extend(message.map(|message| message.id));
        };
        self.execute("UID FETCH 1:* (INTERNALDATE)", collect_uid).await.map(|()| uids)
    }

    /// Requests the messages `uids`. Call [`Self::read_message`] until it returns `None` before any other method.
    pub async fn request_messages(&mut self, uids: &[u32], includes_body: bool) -> StepResult {
        let uid_set = uids.iter().map(u32::to_string).collect::<Vec<_>>().join(",");
        let section = if includes_body { "" } else { "HEADER" };
        let command = format!("UID FETCH {uid_set} (FLAGS INTERNALDATE RFC822.SIZE BODY.PEEK[{section}])");
        self.timeout_policy.run(self.session.run_command(command)).await.map(drop)
    }

    /// A message that another client has deleted since the search is omitted.
    pub async fn read_message(&mut self) -> StepResult<Option<StoredMessage>> {
        loop {
            let Some(message) = self.read_response(parse_message).await? else { return Ok(None) };
            // A response without content only announces a change of flags.
            if let Some(message) = message.filter(|message| !message.content.is_empty()) {
                return Ok(Some(message));
            }
        }
    }

    pub async fn mark_seen(&mut self, uid: u32) -> StepResult {
        self.execute_write(&format!("UID STORE {uid} +FLAGS.SILENT (\\Seen)")).await
    }

    pub async fn delete_message(&mut self, uid: u32) -> StepResult {
        self.execute_write(&format!("UID STORE {uid} +FLAGS.SILENT (\\Deleted)")).await?;
        let command = if self.supports_uid_expunge { format!("UID EXPUNGE {uid}") } else { "EXPUNGE".to_owned() };
        self.execute_write(&command).await
    }

    /// The message is deleted only after the server has confirmed its copy.
    pub async fn move_message(&mut self, uid: u32, target_name: &str) -> StepResult {
        let verb = if self.supports_move { "MOVE" } else { "COPY" };
        let result = self.execute_write(&format!("UID {verb} {uid} {}", quote_name(target_name))).await;
        result.with_context(|| format!("cannot move a message to {target_name:?}"))?;
        if self.supports_move { Ok(()) } else { self.delete_message(uid).await }
    }

    /// The response to LOGOUT is ignored, since all changes are complete.
    pub async fn close(mut self) {
        _ = self.timeout_policy.run(self.session.logout()).await;
    }

    async fn execute_write(&mut self, command: &str) -> StepResult {
        self.network.access_mode.require_writes(WRITE_EFFECT)?;
        self.execute(command, |_| {}).await
    }

    /// Passes each untagged response to `on_response`, and fails unless the command completes with OK.
    async fn execute(&mut self, command: &str, on_response: impl FnMut(&Response)) -> StepResult {
        self.execute_segments(&[command.to_owned()], on_response).await
    }

    /// Sends each of `segments` after the first when the server requests a continuation.
    async fn execute_segments(&mut self, segments: &[String], mut on_response: impl FnMut(&Response)) -> StepResult {
        self.timeout_policy.run(self.session.run_command(&segments[0])).await?;
        let mut continuations = segments[1..].iter();
        let mut handle_response = |response: &Response| {
            on_response(response);
            matches!(response, Response::Continue(_))
        };
        while let Some(is_continuation) = self.read_response(&mut handle_response).await? {
            if is_continuation && let Some(segment) = continuations.next() {
                self.timeout_policy.run(self.session.run_command_untagged(segment)).await?;
            }
        }
        Ok(())
    }

    /// Returns the result of `parse` for the next response, or `None` if that completes the command with OK.
    async fn read_response<T>(&mut self, parse: impl FnOnce(&Response) -> T) -> StepResult<Option<T>> {
        let Some(response) = self.timeout_policy.run(self.session.read_response()).await? else {
            fail!(Connection, "the server closed the connection");
        };
        match response.parsed() {
            Response::Done { status: Status::Ok, .. } => Ok(None),
            Response::Done { outcome, .. } | Response::Data { status: Status::Bye, outcome } => {
                fail!(Request, "the server responded with {}", outcome.information.as_deref().unwrap_or("an error"))
            }
            response => Ok(Some(parse(response))),
        }
    }
}

/// Returns `None` unless `response` is a FETCH response.
fn parse_message(response: &Response) -> Option<StoredMessage> {
    let Response::Fetch(number, attributes) = response else { return None };
    let mut message = StoredMessage { number: *number, ..StoredMessage::default() };
    for attribute in attributes {
        match attribute {
            AttributeValue::Uid(uid) => message.id = *uid,
            AttributeValue::Rfc822Size(size) => message.size = u64::from(*size),
            AttributeValue::BodySection { data: Some(content), .. } => message.content = content.to_vec(),
            AttributeValue::InternalDate(text) => {
                let time = jiff::Timestamp::strptime("%d-%b-%Y %H:%M:%S %z", text.trim());
                message.received_time = time.ok().map(|time| time.as_millisecond());
            }
            AttributeValue::Flags(names) => {
                let has_flag = |flag: &str| names.iter().any(|name| name.eq_ignore_ascii_case(flag));
                message.flags = MessageFlags {
                    is_recent: has_flag("\\Recent"),
                    is_seen: has_flag("\\Seen"),
                    is_answered: has_flag("\\Answered"),
                    is_flagged: has_flag("\\Flagged"),
                    is_draft: has_flag("\\Draft"),
                    is_deleted: has_flag("\\Deleted"),
                };
            }
            _ => {}
        }
    }
    Some(message)
}

/// Modified UTF-7 encodes control characters, so no `name` can end the command.
fn quote_name(name: &str) -> String {
    format!("\"{}\"", MODIFIED_UTF7.encode(name).replace('\\', "\\\\").replace('"', "\\\""))
}

/// The parser leaves the backslashes of a quoted string in place.
fn unescape_text(text: &str) -> String {
    text.split("\\\\").map(|part| part.replace("\\\"", "\"")).collect::<Vec<_>>().join("\\")
}
