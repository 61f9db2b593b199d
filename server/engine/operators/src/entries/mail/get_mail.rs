use std::collections::HashMap;
use std::io::Write;

use samovar_formats::received_mail::ParsedMessage;
use samovar_formats::text::format_time;
use samovar_io::run_blocking_in_place;
use samovar_shared::entries::mail::get_mail::{GetMail, MailAction, Pop3Selection, PostRetrievalAction};
use samovar_shared::steps::common::mailbox::MailProtocol;

use crate::common::mailbox::{INBOX, MailReader, MailStore, MessageFilter, ReadOptions, TextPart};
use crate::common::network::parse_positive_setting;
use crate::entries::file_action::{Wildcards, resolve_directory};
use crate::entries::file_management::names::get_current_millis;
use crate::entries::prelude::*;

impl Action for GetMail {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        cx.io().require_writes("save, move or delete mail")?;
        let mut filter = MessageFilter::new(&self.filters, self.account.protocol, cx)?;
        filter.add_text(TextPart::Recipient, cx.substitute(&self.recipient), self.negates_recipient);
        filter.add_text(TextPart::Body, cx.substitute(&self.body), self.negates_body);
        let mut saver = (self.action == MailAction::Save).then(|| MessageSaver::new(self, cx)).transpose()?;
        let options = ReadOptions { includes_body: saver.is_some(), is_writable: true };
        let mut reader = MailReader::connect(&self.account, filter, options, cx).await?;
        let mut message_count = 0;
        let result = process_mailboxes(self, &mut reader, saver.as_mut(), &mut message_count, cx).await;
        // After a failure too, so that the messages that were saved are not fetched again.
        let close_result = reader.close().await;
        let source_action = self.get_source_action();
        let count_if = |is_counted: bool| if is_counted { message_count } else { 0 };
        cx.result.fetched_file_count = saver.as_ref().map_or(0, |saver| saver.attachment_count);
        cx.result.counters.written = count_if(saver.is_some() && self.saves_messages);
        cx.result.counters.updated = count_if(source_action == PostRetrievalAction::Move);
        result.and(close_result)?;
        cx.logger().info(format!(
            "Messages saved: {}, moved: {}, deleted: {}. Attachments saved: {}",
            cx.result.counters.written,
            cx.result.counters.updated,
            count_if(source_action == PostRetrievalAction::Delete),
            cx.result.fetched_file_count
        ));
        Ok(true)
    }
}

/// Adds each completely processed message to `message_count`.
async fn process_mailboxes(
    entry: &GetMail,
    reader: &mut MailReader,
    mut saver: Option<&mut MessageSaver<'_>>,
    message_count: &mut u64,
    cx: &ExecutionContext,
) -> StepResult {
    let limit = match (entry.account.protocol, entry.pop3_selection) {
        (MailProtocol::Pop3, Pop3Selection::All) => None,
        (MailProtocol::Pop3, Pop3Selection::First) => parse_positive_setting(cx, "POP3 limit", &entry.pop3_limit)?,
        _ => parse_positive_setting(cx, "Limit", &entry.limit)?,
    };
    let location = reader.location().to_owned();
    let source_action = entry.get_source_action();
    let target_name = prepare_target_mailbox(entry, &mut reader.store, cx).await.with_context(|| &location)?;
    let path = Some(cx.substitute(&entry.mailbox)).filter(|path| !path.trim_matches('/').is_empty());
    let names = reader.list_mailboxes(path.as_deref().unwrap_or(INBOX), entry.includes_descendants).await?;
    for name in names.iter().filter(|name| Some(*name) != target_name.as_ref()) {
        reader.open_mailbox(name, limit.map_or(usize::MAX, |limit| limit as usize), cx).await?;
        let mut file_number = 0;
        while let Some(message) = reader.read_message(cx).await? {
            file_number += 1;
            let processing = async {
                if let Some(saver) = &mut saver {
                    run_blocking_in_place(|| saver.save_message(&message.content, file_number, cx))?;
                    if let MailStore::Imap(session) = &mut reader.store {
                        session.mark_seen(message.id).await?;
                    }
                }
                match (&mut reader.store, &target_name) {
                    _ if source_action == PostRetrievalAction::Keep => Ok(()),
                    (MailStore::Imap(session), Some(target_name)) => {
                        session.move_message(message.id, target_name).await
                    }
                    (MailStore::Imap(session), None) => session.delete_message(message.id).await,
                    (MailStore::Pop3(session), _) => session.delete_message(message.id),
                    (MailStore::Mbox(_), _) => fail!(Unsupported, "an mbox file cannot be changed"),
                }
            };
            processing.await.with_context(|| format!("message {} in {name} of {location}", message.number))?;
            *message_count += 1;
        }
    }
    Ok(())
}

/// Returns the name of the existing mailbox that messages are moved to, or None if they are not moved.
async fn prepare_target_mailbox(
    entry: &GetMail,
    store: &mut MailStore,
    cx: &ExecutionContext,
) -> StepResult<Option<String>> {
    let (PostRetrievalAction::Move, MailStore::Imap(session)) = (entry.get_source_action(), store) else {
        return Ok(None);
    };
    let name = session.resolve_name(&cx.substitute(&entry.target_mailbox));
    if name.is_empty() {
        fail!(InvalidSetting, "\"Move to folder\" is empty");
    }
    if !session.has_mailbox(&name).await? {
        if !entry.create_target_mailbox {
            fail!(Request, "the mailbox {name:?}, to which the messages are to be moved, does not exist");
        }
        session.create_mailbox(&name).await?;
    }
    Ok(Some(name))
}

struct MessageSaver<'a> {
    entry: &'a GetMail,
    message_directory: FileUrl,
    attachment_directory: FileUrl,
    attachment_wildcards: Wildcards,
    /// For each name that was taken, the numeric suffix at which the search for a free name resumes.
    next_suffixes: HashMap<String, u32>,
    attachment_count: u64,
}

impl<'a> MessageSaver<'a> {
    fn new(entry: &'a GetMail, cx: &ExecutionContext) -> StepResult<Self> {
        let message_directory = resolve_directory(cx, &entry.output_directory, entry.create_directory)?;
        let attachment_directory = match entry.saves_attachments && entry.separates_attachments {
            true => resolve_directory(cx, &entry.attachment_directory, entry.create_directory)?,
            false => message_directory.clone(),
        };
        Ok(Self {
            entry,
            message_directory,
            attachment_directory,
            attachment_wildcards: Wildcards::new(cx, &entry.attachment_wildcard, "")?,
            next_suffixes: HashMap::new(),
            attachment_count: 0,
        })
    }

    /// Returns once all files of the message are synced to disk.
    fn save_message(&mut self, content: &[u8], file_number: u32, cx: &ExecutionContext) -> StepResult {
        if self.entry.saves_messages {
            let name = expand_name_pattern(&cx.substitute(&self.entry.file_name_pattern), file_number, cx)?;
            let path = self.message_directory.join(name.trim_start_matches('/'));
            cx.files().create_parent_directory(&path)?;
            self.write_new_file(&path, content, cx)?;
        }
        if self.entry.saves_attachments {
            for attachment in ParsedMessage::parse(content)?.list_attachments() {
                if self.attachment_wildcards.is_match(&attachment.file_name) {
                    let path = self.attachment_directory.join(&attachment.file_name);
                    self.write_new_file(&path, &attachment.decode_content(), cx)?;
                    self.attachment_count += 1;
                }
            }
        }
        Ok(())
    }

    /// If `path` is taken, inserts a number before its extension, as in `report1.csv`.
    fn write_new_file(&mut self, path: &FileUrl, content: &[u8], cx: &ExecutionContext) -> StepResult {
        let name = path.get_file_name();
        let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
        let mut free_path = path.clone();
        while free_path.try_exists()? || free_path.is_symlink() {
            let suffix = self.next_suffixes.entry(path.to_string()).or_insert(1);
            free_path = path.with_file_name(&format!("{stem}{suffix}{extension}"));
            *suffix += 1;
        }
        let mut file = cx.files().write(&free_path, false)?;
        let write_result = file.write_all(content).map_err(StepError::from);
        file.close_if_ok(write_result)?;
        cx.logger().write(LogLevel::Detailed, &format!("Saved {free_path}"));
        Ok(())
    }
}

/// Replaces `#IdFile#` with `file_number`, and each `{SYS|mask|}` with the current time.
fn expand_name_pattern(pattern: &str, file_number: u32, cx: &ExecutionContext) -> StepResult<String> {
    let pattern = pattern.replace("#IdFile#", &file_number.to_string());
    let mut name = String::new();
    let mut rest = &*pattern;
    while let Some((prefix, tail)) = rest.split_once("{SYS|")
        && let Some((mask, suffix)) = tail.split_once("|}")
    {
        name += prefix;
        name += &format_time(cx.format_settings(), mask, get_current_millis())?;
        rest = suffix;
    }
    Ok(name + rest)
}
