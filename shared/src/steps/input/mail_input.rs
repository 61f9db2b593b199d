use crate::steps::common::mailbox::{MailAccount, MessageFilters};
use crate::steps::prelude::*;

/// Reads one row for each message in an IMAP or POP3 mailbox or an mbox file. It never changes a message or its flags.
#[derive(Clone, Debug, Step)]
#[step(id = "MailInput", name = "Email messages input", name_zh = "邮件信息输入", family = Input, icon = LuInbox)]
#[step(input = Optional, new_xml = "<retrievemails>0</retrievemails><delete>N</delete>")]
#[settings(inert = "retrievemails", inert = "delete")]
pub struct MailInput {
    pub account: MailAccount,

    /// Read the IMAP mailbox that each input row names.
    #[setting(section = "Messages", xml = "usedynamicfolder", label = "Mailbox from a field")]
    pub mailbox_from_rows: bool,
    /// The field that contains the path of the mailbox.
    #[setting(xml = "folderfield", when = "mailbox_from_rows", required)]
    pub mailbox_field: InputField,
    /// The path of the mailbox, such as `Archive/2024`. If empty, INBOX.
    #[setting(xml = "imapfolder", label = "IMAP folder", when = "protocol=IMAP & !mailbox_from_rows")]
    pub mailbox: Templated,
    /// Also read all mailboxes below it. With an empty path, read every mailbox of the account.
    #[setting(xml = "includesubfolders", label = "Include subfolders", when = "protocol=IMAP")]
    pub includes_descendants: bool,
    /// Read only a range of message numbers in each mailbox.
    #[setting(xml = "useBatch", label = "Fetch in batches")]
    pub uses_range: bool,
    /// The number of messages that Kettle fetches at a time.
    #[setting(xml = "batchSize", when = "uses_range", absent = 500, tuning)]
    pub batch_size: i64,
    /// The number of the first message. If empty, 1.
    #[setting(xml = "startMsg", when = "uses_range", integer)]
    pub start_number: Templated,
    /// The number of the last message. If empty, the last one in the mailbox.
    #[setting(xml = "endMsg", when = "uses_range", integer)]
    pub end_number: Templated,
    /// Read only this many messages at the start of each mailbox, before the filters apply. If empty or 0, all.
    #[setting(xml = "firstmails", label = "Retrieve the first", when = "!uses_range", integer)]
    pub first_message_count: Templated,
    /// The maximum number of rows. If empty or 0, no limit.
    #[setting(xml = "rowlimit", new = "0", when = "!mailbox_from_rows", integer)]
    pub limit: Templated,
    /// The maximum number of rows from an IMAP server, if the limit is empty or 0.
    #[setting(
        xml = "imapfirstmails",
        label = "IMAP limit",
        new = "0",
        when = "protocol=IMAP & !mailbox_from_rows",
        integer
    )]
    pub imap_limit: Templated,
    /// Fail at a message that cannot be parsed. Otherwise the error is logged, and the fields of its content are null.
    #[setting(xml = "stopOnError", label = "Stop on error", new = true)]
    pub stops_on_error: bool,

    #[setting(section = "Filters")]
    pub filters: MessageFilters,
    /// Text that a name or address in the To header must contain, in any letter case.
    #[setting(xml = "recipientsearch", label = "Recipient (To)")]
    pub recipient: Templated,
    /// Select the messages whose To header does not contain the text.
    #[setting(xml = "notTermRecipientSearch", label = "Negate recipient", when = "recipient")]
    pub negates_recipient: bool,

    /// The output fields. Message bodies are downloaded only if a field needs them.
    #[setting(section = "Fields", xml = "fields/field")]
    pub fields: Vec<MessageField>,
}

#[derive(Clone, Debug, Settings)]
pub struct MessageField {
    /// The output field. For a header, it is also the header's name.
    #[setting(variables, required)]
    pub name: NewField,
    /// The part of the message that it contains.
    pub column: MessageColumn,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum MessageColumn {
    #[choice(code = "messagenumber")]
    MessageNumber,
    #[choice(code = "subject")]
    Subject,
    #[choice(code = "sender")]
    Sender,
    #[choice(code = "replyto")]
    ReplyTo,
    #[choice(code = "recipients")]
    Recipients,
    #[choice(code = "description")]
    Description,
    #[choice(code = "body")]
    Body,
    #[choice(code = "receiveddate")]
    ReceivedDate,
    #[choice(code = "sendeddate")]
    SentDate,
    #[choice(code = "contenttype")]
    ContentType,
    #[choice(code = "folder")]
    MailboxName,
    #[choice(code = "size")]
    Size,
    #[choice(code = "flag_new")]
    IsNew,
    #[choice(code = "flag_read")]
    IsRead,
    #[choice(code = "flag_flagged")]
    IsFlagged,
    #[choice(code = "flag_draft")]
    IsDraft,
    #[choice(code = "flag_deleted")]
    IsDeleted,
    #[choice(code = "attached_files_count")]
    AttachmentCount,
    #[choice(code = "header")]
    Header,
    #[choice(code = "body_contenttype")]
    BodyContentType,
}

impl StepLogic for MailInput {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        use MessageColumn::*;
        if !self.mailbox_from_rows {
            cx.clear_fields(row);
        }
        for field in &self.fields {
            let name = field.name.resolve(cx.variables);
            row.push(match field.column {
                MessageNumber | Size | AttachmentCount => Field::new(name, ValueType::Integer).with_size(10, 0),
                ReceivedDate | SentDate => Field::new(name, ValueType::Date),
                IsNew | IsRead | IsFlagged | IsDraft | IsDeleted => Field::new(name, ValueType::Boolean),
                _ => Field::new(name, ValueType::String).with_size(250, -1),
            });
        }
    }

    fn check(&self, cx: &mut CheckContext<'_>) {
        self.account.check_encryption(cx);
    }
}
