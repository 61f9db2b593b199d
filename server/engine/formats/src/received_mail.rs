//! Decodes received mail: one message as a [`ParsedMessage`], and an mbox file with an [`MboxReader`].
//!
//! Invariant: an attachment's name is a plain file name, whatever the sender wrote.

use std::borrow::Cow;
use std::io::{self, BufReader, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use mail_parser::mailbox::mbox::MessageIterator;
use mail_parser::{AddressList, Mailbox, Message, MessageParser, MessagePart};
use samovar_core::error::{StepResult, fail};
use samovar_io::FileReader;
use samovar_io::network::mailbox::{MAX_MESSAGE_BYTES, MessageFlags, StoredMessage, create_message_size_error};

/// Leaves room below the usual limit of 255 bytes for a numeric suffix and the affixes of a temporary file.
const MAX_FILE_NAME_BYTES: usize = 200;
/// Windows opens a device for these names, with any extension.
const DEVICE_NAMES: [&str; 6] = ["CON", "PRN", "AUX", "NUL", "COM", "LPT"];

pub struct ParsedMessage<'a>(Message<'a>);

pub struct Attachment<'a> {
    pub file_name: String,
    part: MessagePart<'a>,
}

impl Attachment<'_> {
    pub fn decode_content(&self) -> Cow<'_, [u8]> {
        self.part.decoded()
    }
}

impl<'a> ParsedMessage<'a> {
    pub fn parse(content: &'a [u8]) -> StepResult<Self> {
        let Some(message) = MessageParser::default().parse(content) else {
            fail!(MalformedInput, "the message has no headers");
        };
        Ok(Self(message))
    }

    pub fn get_subject(&self) -> Option<&str> {
        self.0.subject()
    }

    pub fn get_description(&self) -> Option<&str> {
        self.0.root_part().content_description()
    }

    /// In milliseconds since 1970.
    pub fn get_sent_time(&self) -> Option<i64> {
        self.0.date().filter(|date| date.is_valid()).map(|date| date.to_timestamp() * 1000)
    }

    pub fn format_senders(&self) -> Option<String> {
        format_addresses([self.0.from().or_else(|| self.0.sender())].into_iter().flatten())
    }

    /// Defaults to the senders.
    pub fn format_reply_addresses(&self) -> Option<String> {
        format_addresses(self.0.reply_to().into_iter()).or_else(|| self.format_senders())
    }

    pub fn format_to_addresses(&self) -> Option<String> {
        format_addresses(self.0.all_to())
    }

    /// Returns the addresses of To, Cc and Bcc.
    pub fn format_recipients(&self) -> Option<String> {
        format_addresses(self.0.all_to().chain(self.0.all_cc()).chain(self.0.all_bcc()))
    }

    /// Returns the undecoded values of all headers called `name`, separated by semicolons.
    pub fn format_header(&self, name: &str) -> String {
        list_header_values(self.0.root_part(), name).join(";")
    }

    pub fn get_content_type(&self) -> String {
        format_content_type(self.0.root_part())
    }

    pub fn decode_body(&self) -> Option<Cow<'_, str>> {
        self.find_body_part()?.text()
    }

    pub fn get_body_content_type(&self) -> Option<String> {
        self.find_body_part().map(format_content_type)
    }

    /// Returns the first text part. Among alternatives, plain text is preferred.
    fn find_body_part(&self) -> Option<MessagePart<'_>> {
        let first_part = self.0.root().parts().find(MessagePart::is_text)?;
        let alternatives = first_part.parent().filter(|parent| parent.is_content_type("multipart", "alternative"));
        let is_plain_text = |part: &MessagePart| part.content_type().is_none() || part.is_content_type("text", "plain");
        alternatives.and_then(|parent| parent.children().find(is_plain_text)).or(Some(first_part))
    }

    /// Decodes each text part.
    pub fn iter_texts(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.0.parts().filter(MessagePart::is_text).filter_map(|part| part.text())
    }

    /// Returns the parts that have a file name, at any depth. An attached message is one attachment.
    pub fn list_attachments(&self) -> Vec<Attachment<'_>> {
        let parts = self.0.root().parts().filter(|part| !part.is_multipart());
        parts
            .filter_map(|part| Some(Attachment { file_name: sanitize_file_name(part.attachment_name()?), part }))
            .collect()
    }
}

fn list_header_values(part: MessagePart, name: &str) -> Vec<String> {
    let headers = part.headers().iter().filter(|header| header.raw_name().eq_ignore_ascii_case(name));
    headers.map(|header| String::from_utf8_lossy(header.raw_value()).trim().to_owned()).collect()
}

fn format_content_type(part: MessagePart) -> String {
    let value = list_header_values(part, "Content-Type").into_iter().next();
    value.map_or_else(|| "text/plain".to_owned(), |value| value.lines().map(str::trim).collect::<Vec<_>>().join(" "))
}

fn format_addresses<'a>(lists: impl Iterator<Item = AddressList<'a>>) -> Option<String> {
    let addresses: Vec<_> = lists.flat_map(|list| list.mailboxes()).map(format_address).collect();
    (!addresses.is_empty()).then(|| addresses.join(";"))
}

fn format_address(mailbox: Mailbox) -> String {
    let address = mailbox.address().unwrap_or_default();
    match mailbox.name() {
        None => address.to_owned(),
        Some(name) if name.contains(|character| "()<>@,;:\\\".[]".contains(character)) => {
            format!("\"{}\" <{address}>", name.replace('\\', "\\\\").replace('"', "\\\""))
        }
        Some(name) => format!("{name} <{address}>"),
    }
}

/// Returns the last component of `name` as a file name that is valid, and not hidden, on every platform.
fn sanitize_file_name(name: &str) -> String {
    let name = name.rsplit(['/', '\\']).next().unwrap_or_default().trim_matches(['.', ' ']);
    let mut name = name.replace(|character: char| character.is_control() || "<>:\"|?*".contains(character), "_");
    if name.len() > MAX_FILE_NAME_BYTES {
        // The end is kept, since it has the extension.
        name.replace_range(..name.ceil_char_boundary(name.len() - MAX_FILE_NAME_BYTES), "_");
    }
    let stem =
        name.split('.').next().unwrap_or_default().trim_end_matches(|character: char| character.is_ascii_digit());
    match () {
        () if name.is_empty() => "attachment".to_owned(),
        () if DEVICE_NAMES.iter().any(|device_name| stem.eq_ignore_ascii_case(device_name)) => format!("_{name}"),
        () => name,
    }
}

/// Fails once `byte_count` exceeds the size limit of a message.
struct CountingReader {
    file: FileReader,
    byte_count: Arc<AtomicUsize>,
}

impl Read for CountingReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let byte_count = self.file.read(buffer)?;
        if self.byte_count.fetch_add(byte_count, Ordering::Relaxed) > MAX_MESSAGE_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        Ok(byte_count)
    }
}

pub struct MboxReader {
    messages: MessageIterator<BufReader<CountingReader>>,
    /// The bytes read since the previous message.
    byte_count: Arc<AtomicUsize>,
    message_count: u32,
}

impl MboxReader {
    pub fn new(file: FileReader) -> Self {
        let byte_count = Arc::<AtomicUsize>::default();
        let reader = BufReader::new(CountingReader { file, byte_count: byte_count.clone() });
        Self { messages: MessageIterator::new(reader), byte_count, message_count: 0 }
    }

    pub fn read_message(&mut self) -> StepResult<Option<StoredMessage>> {
        self.byte_count.store(0, Ordering::Relaxed);
        let message = match self.messages.next() {
            Some(Err(error)) if error.kind() == io::ErrorKind::FileTooLarge => return Err(create_message_size_error()),
            Some(message) => message?,
            None if self.message_count == 0 && self.byte_count.load(Ordering::Relaxed) > 0 => {
                fail!(MalformedInput, "it is not an mbox file: no line starts with \"From \"")
            }
            None => return Ok(None),
        };
        self.message_count += 1;
        Ok(Some(StoredMessage {
            number: self.message_count,
            id: self.message_count,
            size: message.contents().len() as u64,
            received_time: Some(message.internal_date() as i64 * 1000).filter(|time| *time != 0),
            flags: parse_status_flags(message.contents()),
            content: message.unwrap_contents(),
        }))
    }
}

/// Mail clients store an mbox message's flags as letters in its Status and X-Status headers.
fn parse_status_flags(content: &[u8]) -> MessageFlags {
    let Some(message) = MessageParser::default().parse_headers(content) else { return MessageFlags::default() };
    let letters = ["Status", "X-Status"].map(|name| list_header_values(message.root_part(), name).concat()).concat();
    MessageFlags {
        is_recent: !letters.contains('O'),
        is_seen: letters.contains('R'),
        is_answered: letters.contains('A'),
        is_flagged: letters.contains('F'),
        is_draft: letters.contains('T'),
        is_deleted: letters.contains('D'),
    }
}
