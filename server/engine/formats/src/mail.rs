//! Builds email messages. No input text can inject a header or a MIME part.

use std::io::{Cursor, Read, Write};
use std::path::Path;

use lettre::message::header::{ContentTransferEncoding, ContentType, HeaderName, HeaderValue};
use lettre::message::{Attachment, Body, Mailbox, MessageBuilder, MultiPart, SinglePart};
use lettre::{Address, Message};
use samovar_core::error::{ErrorContext, StepError, StepResult, fail};
use samovar_io::{FileAccess, FileUrl};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

/// A message is built in memory, and mail servers commonly accept at most a quarter of this size.
const MAX_ATTACHMENT_BYTES: usize = 150 << 20;

#[derive(Default)]
pub struct EmailMessage {
    pub sender_name: String,
    pub sender: String,
    /// Lists of addresses.
    pub to: String,
    pub cc: String,
    pub bcc: String,
    pub reply_to: String,
    pub subject: String,
    pub text: String,
    pub attachments: Attachments,
}

#[derive(Default)]
pub struct MessageStyle {
    pub is_html: bool,
    /// The names and values of additional headers.
    pub headers: Vec<(&'static str, &'static str)>,
}

impl EmailMessage {
    pub fn build_message(self, style: &MessageStyle) -> StepResult<Message> {
        let Ok([mut sender]) = <[Mailbox; 1]>::try_from(parse_mailboxes(&self.sender).with_context(|| "the sender")?)
        else {
            fail!(InvalidSetting, "the sender must be exactly one email address, found {:?}", self.sender);
        };
        sender.name = Some(to_single_line(&self.sender_name)).filter(|name| !name.is_empty()).or(sender.name);
        let mut builder = Message::builder().from(sender).subject(to_single_line(&self.subject)).message_id(None);
        if parse_mailboxes(&self.to).with_context(|| "To")?.is_empty() {
            fail!(InvalidSetting, "the mail has no recipient");
        }
        type AddRecipient = fn(MessageBuilder, Mailbox) -> MessageBuilder;
        for (label, list, add_recipient) in [
            ("To", &self.to, MessageBuilder::to as AddRecipient),
            ("Cc", &self.cc, MessageBuilder::cc),
            ("Bcc", &self.bcc, MessageBuilder::bcc),
            ("Reply to", &self.reply_to, MessageBuilder::reply_to),
        ] {
            builder = parse_mailboxes(list).with_context(|| label)?.into_iter().fold(builder, add_recipient);
        }
        for &(name, value) in &style.headers {
            builder = builder.raw_header(HeaderValue::new(HeaderName::new_from_ascii_str(name), value.to_owned()));
        }
        let text = if style.is_html { SinglePart::html(self.text) } else { SinglePart::plain(self.text) };
        let Attachments { files, images, .. } = self.attachments;
        let append_parts =
            |first: MultiPart, parts: Vec<SinglePart>| parts.into_iter().fold(first, MultiPart::singlepart);
        let message = match (images.is_empty(), files.is_empty()) {
            (true, true) => builder.singlepart(text),
            (true, false) => builder.multipart(append_parts(MultiPart::mixed().singlepart(text), files)),
            (false, has_no_files) => {
                let related_parts = append_parts(MultiPart::related().singlepart(text), images);
                builder.multipart(if has_no_files {
                    related_parts
                } else {
                    append_parts(MultiPart::mixed().multipart(related_parts), files)
                })
            }
        };
        message.map_err(StepError::new)
    }
}

fn to_single_line(text: &str) -> String {
    text.split(char::is_control).filter(|segment| !segment.is_empty()).collect::<Vec<_>>().join(" ")
}

/// Parses addresses separated by spaces, commas or semicolons. An address in angle brackets may follow a display name.
fn parse_mailboxes(list: &str) -> StepResult<Vec<Mailbox>> {
    let normalized = list.replace('<', " <");
    let mut name = Vec::new();
    let mut mailboxes = Vec::new();
    for word in normalized.split(|c: char| c.is_whitespace() || c == ',' || c == ';').filter(|word| !word.is_empty()) {
        let bracketed = word.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
        if bracketed.is_none() && !word.contains('@') {
            name.push(word.trim_matches('"'));
            continue;
        }
        if bracketed.is_none() && !name.is_empty() {
            break;
        }
        let Ok(address) = bracketed.unwrap_or(word).parse::<Address>() else {
            fail!(InvalidValue, "{word:?} is not a mail address")
        };
        mailboxes.push(Mailbox::new((!name.is_empty()).then(|| to_single_line(&name.join(" "))), address));
        name.clear();
    }
    match name.first() {
        Some(word) => fail!(InvalidValue, "{word:?} is not a mail address"),
        None => Ok(mailboxes),
    }
}

/// The methods that read files are blocking.
#[derive(Default)]
pub struct Attachments {
    files: Vec<SinglePart>,
    images: Vec<SinglePart>,
    total_bytes: usize,
}

impl Attachments {
    pub fn add(&mut self, name: &str, content: Vec<u8>) -> StepResult {
        let part = self.build_part(Attachment::new(to_single_line(name)), Path::new(name), content)?;
        self.files.push(part);
        Ok(())
    }

    /// Attaches each of `files` separately, or all in a zip archive named `archive_name`.
    pub fn add_files(&mut self, files: &[FileUrl], archive_name: Option<&str>, file_access: &FileAccess) -> StepResult {
        let Some(archive_name) = archive_name.filter(|_| !files.is_empty()) else {
            return files
                .iter()
                .try_for_each(|path| self.add(&path.get_file_name(), read_attachment(path, file_access)?));
        };
        let mut zip = ZipWriter::new(SizeLimitedBuffer(Cursor::new(Vec::new())));
        for path in files {
            let result = zip.start_file(path.get_file_name(), SimpleFileOptions::default());
            result.map_err(StepError::new).with_context(|| format!("cannot add {path} to {archive_name}"))?;
            std::io::copy(&mut file_access.open(path)?, &mut zip)?;
        }
        self.add(archive_name, zip.finish().map_err(StepError::new)?.0.into_inner())
    }

    pub fn add_image(&mut self, content_id: &str, path: &FileUrl, file_access: &FileAccess) -> StepResult {
        let content = read_attachment(path, file_access)?;
        let part = self.build_part(Attachment::new_inline(to_single_line(content_id)), path.path(), content)?;
        self.images.push(part);
        Ok(())
    }

    fn build_part(&mut self, attachment: Attachment, name: &Path, content: Vec<u8>) -> StepResult<SinglePart> {
        self.total_bytes += content.len();
        check_size(self.total_bytes)?;
        let content_type = mime_guess::from_path(name).first_raw().unwrap_or("application/octet-stream");
        // Any other encoding would change the line endings of a text file.
        let body =
            Body::new_with_encoding(content, ContentTransferEncoding::Base64).expect("base64 can encode any bytes");
        Ok(attachment.body(body, ContentType::parse(content_type).map_err(StepError::new)?))
    }
}

fn read_attachment(path: &FileUrl, file_access: &FileAccess) -> StepResult<Vec<u8>> {
    let mut content = Vec::new();
    file_access.open(path)?.take(MAX_ATTACHMENT_BYTES as u64 + 1).read_to_end(&mut content)?;
    Ok(content)
}

fn check_size(total_bytes: usize) -> std::io::Result<()> {
    if total_bytes > MAX_ATTACHMENT_BYTES {
        let limit = MAX_ATTACHMENT_BYTES >> 20;
        return Err(std::io::Error::other(format!("the attachments are larger than the limit of {limit} MB")));
    }
    Ok(())
}

/// An in-memory archive buffer that fails writes beyond `MAX_ATTACHMENT_BYTES`.
struct SizeLimitedBuffer(Cursor<Vec<u8>>);

impl Write for SizeLimitedBuffer {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        check_size(self.0.get_ref().len()).and_then(|()| self.0.write(bytes))
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

impl std::io::Seek for SizeLimitedBuffer {
    fn seek(&mut self, position: std::io::SeekFrom) -> std::io::Result<u64> {
        self.0.seek(position)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_every_address_and_rejects_invalid_lists() {
        let actual = parse_mailboxes("a@x.test  Ann Lee<b@x.test>, c@x.test;<d@x.test>").unwrap();
        let actual: Vec<_> = actual.iter().map(ToString::to_string).collect();
        assert_eq!(actual, ["a@x.test", "Ann Lee <b@x.test>", "c@x.test", "d@x.test"]);
        for list in ["a@x.test root", "root a@x.test", "a@x.test\r\nBcc: b@x.test", "a@@x.test", "<>"] {
            assert!(parse_mailboxes(list).is_err(), "{list}");
        }
    }
}
