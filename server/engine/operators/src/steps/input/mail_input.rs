use samovar_formats::received_mail::ParsedMessage;
use samovar_io::network::mailbox::StoredMessage;
use samovar_runtime::Counter;
use samovar_shared::api::run::LogLevel;
use samovar_shared::steps::common::mailbox::MailProtocol;
use samovar_shared::steps::input::mail_input::{MailInput, MessageColumn, MessageField};

use super::file_rows::{FileRows, get_field_text};
use crate::common::mailbox::{MailReader, MessageFilter, ReadOptions, TextPart};
use crate::common::network::parse_positive_setting;
use crate::prelude::*;

impl Operator for MailInput {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        use MessageColumn::{AttachmentCount, Body, BodyContentType};
        let includes_body =
            self.fields.iter().any(|field| matches!(field.column, Body | BodyContentType | AttachmentCount));
        let options = ReadOptions { includes_body, is_writable: false };
        let filter = build_filter(self, cx)?;
        let mut remaining_count = resolve_row_limit(self, cx)?.map_or(usize::MAX, |limit| limit as usize);
        let mut reader = MailReader::connect(&self.account, filter, options, cx).await?;
        let Some(mut rows) = FileRows::start(cx, self, (!self.mailbox_from_rows).then(Vec::new)).await? else {
            return reader.close().await;
        };
        let result = async {
            if !self.mailbox_from_rows {
                let path = cx.substitute(&self.mailbox);
                return read_mailboxes(self, &mut reader, &path, &mut remaining_count, &mut rows, cx).await;
            }
            while rows.next_row(cx).await? {
                let path = get_field_text(cx, &rows.row, &self.mailbox_field)?;
                read_mailboxes(self, &mut reader, &path, &mut remaining_count, &mut rows, cx).await?;
            }
            Ok(())
        };
        let result = result.await;
        rows.finish(cx, result).await?;
        reader.close().await
    }
}

fn build_filter(step: &MailInput, cx: &StepContext) -> StepResult<MessageFilter> {
    let mut filter = MessageFilter::new(&step.filters, step.account.protocol, cx)?;
    filter.add_text(TextPart::Recipient, cx.substitute(&step.recipient), step.negates_recipient);
    let (start_number, end_number) = match step.uses_range {
        true => (
            parse_positive_setting(cx, "Start number", &step.start_number)?,
            parse_positive_setting(cx, "End number", &step.end_number)?,
        ),
        false => (None, parse_positive_setting(cx, "Retrieve the first", &step.first_message_count)?),
    };
    filter.numbers = start_number.unwrap_or(1)..=end_number.unwrap_or(u32::MAX);
    Ok(filter)
}

fn resolve_row_limit(step: &MailInput, cx: &StepContext) -> StepResult<Option<u32>> {
    if step.mailbox_from_rows {
        return Ok(None);
    }
    match parse_positive_setting(cx, "Limit", &step.limit)? {
        None if step.account.protocol == MailProtocol::Imap => {
            parse_positive_setting(cx, "IMAP limit", &step.imap_limit)
        }
        limit => Ok(limit),
    }
}

/// Adds a row for each selected message at `path`, until `remaining_count` is 0.
async fn read_mailboxes(
    step: &MailInput,
    reader: &mut MailReader,
    path: &str,
    remaining_count: &mut usize,
    rows: &mut FileRows,
    cx: &mut StepContext,
) -> StepResult {
    for name in reader.list_mailboxes(path, step.includes_descendants).await? {
        if *remaining_count == 0 {
            break;
        }
        let short_name = reader.open_mailbox(&name, *remaining_count, cx).await?;
        while let Some(message) = reader.read_message(cx).await? {
            let describe_message = || format!("message {} in {short_name} of {}", message.number, reader.location());
            let parsed = match ParsedMessage::parse(&message.content).with_context(describe_message) {
                Err(error) if !step.stops_on_error => {
                    cx.logger().write(LogLevel::Error, &error.to_string());
                    None
                }
                parsed => Some(parsed?),
            };
            let get_value = |field| get_field_value(field, &message, parsed.as_ref(), &short_name, cx);
            let values: Vec<_> = step.fields.iter().map(get_value).collect();
            cx.add_to_counter(Counter::Input, 1);
            rows.push(cx, &values).await?;
            *remaining_count -= 1;
        }
    }
    Ok(())
}

fn get_field_value<'a>(
    field: &MessageField,
    message: &StoredMessage,
    parsed: Option<&'a ParsedMessage<'_>>,
    mailbox_name: &'a str,
    cx: &StepContext,
) -> Value<'a> {
    use MessageColumn::*;
    match (field.column, parsed) {
        (MessageNumber, _) => i64::from(message.number).into(),
        (ReceivedDate, _) => message.received_time.map(Value::Date).unwrap_or_default(),
        (MailboxName, _) => mailbox_name.into(),
        (Size, _) => (message.size as i64).into(),
        (IsNew, _) => message.flags.is_recent.into(),
        (IsRead, _) => message.flags.is_seen.into(),
        (IsFlagged, _) => message.flags.is_flagged.into(),
        (IsDraft, _) => message.flags.is_draft.into(),
        (IsDeleted, _) => message.flags.is_deleted.into(),
        (_, None) => Value::Null,
        (Subject, Some(parsed)) => parsed.get_subject().into(),
        (Sender, Some(parsed)) => parsed.format_senders().into(),
        (ReplyTo, Some(parsed)) => parsed.format_reply_addresses().into(),
        (Recipients, Some(parsed)) => parsed.format_recipients().into(),
        (Description, Some(parsed)) => parsed.get_description().into(),
        (Body, Some(parsed)) => parsed.decode_body().into(),
        (SentDate, Some(parsed)) => parsed.get_sent_time().map(Value::Date).unwrap_or_default(),
        (ContentType, Some(parsed)) => parsed.get_content_type().into(),
        (AttachmentCount, Some(parsed)) => (parsed.list_attachments().len() as i64).into(),
        (Header, Some(parsed)) => parsed.format_header(&cx.substitute(&field.name)).into(),
        (BodyContentType, Some(parsed)) => parsed.get_body_content_type().into(),
    }
}
