use crate::steps::common::mailbox::{DateCondition, FlagFilter, MailAccount, MailProtocol, MessageFilters};
use crate::steps::prelude::*;

/// Saves messages and their attachments from an IMAP or POP3 mailbox or an mbox file, or moves or deletes messages.
/// A saved message is removed from the server only after its files are on disk.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "GET_POP", name = "Get mails (POP3/IMAP)", name_zh = "POP 收信", family = Mail, icon = LuInbox)]
pub struct GetMail {
    pub account: MailAccount,

    /// What is done with each selected message.
    #[setting(section = "Messages", xml = "actiontype")]
    pub action: MailAction,
    /// The path of the mailbox, such as `Archive/2024`. If empty, INBOX.
    #[setting(xml = "imapfolder", label = "IMAP folder", when = "protocol=IMAP")]
    pub mailbox: Templated,
    /// Also process all mailboxes below it, except the one that messages are moved to.
    #[setting(xml = "includesubfolders", label = "Include subfolders", when = "protocol=IMAP")]
    pub includes_descendants: bool,
    /// The maximum number of messages from each mailbox. If empty or 0, no limit.
    #[setting(xml = "imapfirstmails", label = "Limit", new = "0", when = "protocol!=POP3", integer)]
    pub limit: Templated,
    /// Whether the number of messages is limited.
    #[setting(xml = "retrievemails", label = "Retrieve from POP3", when = "protocol=POP3")]
    pub pop3_selection: Pop3Selection,
    /// The maximum number of messages. If empty or 0, no limit.
    #[setting(xml = "firstmails", label = "POP3 limit", when = "protocol=POP3 & pop3_selection=2", integer)]
    pub pop3_limit: Templated,
    /// Delete each message from the server after it has been saved.
    #[setting(xml = "delete", label = "Delete after retrieval", when = "protocol=POP3 & action=get")]
    pub deletes: bool,
    /// The action on each message after it has been saved and marked as read.
    #[setting(xml = "aftergetimap", label = "After retrieval", when = "protocol!=POP3 & action=get")]
    pub post_retrieval_action: PostRetrievalAction,
    /// The path of the mailbox to move messages to, if an action moves them.
    #[setting(xml = "movetoimapfolder", label = "Move to folder", when = "protocol=IMAP & action!=delete")]
    pub target_mailbox: Templated,
    /// Create that mailbox if it does not exist.
    #[setting(xml = "createmovetofolder", when = "protocol=IMAP & action!=delete & target_mailbox")]
    pub create_target_mailbox: bool,

    /// The directory for the messages and attachments. No file in it is overwritten: a number is added to the new name.
    #[setting(section = "Local files", xml = "outputdirectory", when = "action=get", required)]
    pub output_directory: FilePath,
    /// Create the directories if they do not exist.
    #[setting(xml = "createlocalfolder", when = "action=get")]
    pub create_directory: bool,
    /// Save each whole message, with its headers and attachments, as one file.
    #[setting(xml = "savemessage", label = "Save messages", when = "action=get", absent = true)]
    pub saves_messages: bool,
    /// The name of a message's file. `#IdFile#` is a counter, and `{SYS|mask|}` is the current time in that date format.
    #[setting(
        xml = "filenamepattern",
        when = "action=get & saves_messages",
        absent = "name_{SYS|hhmmss_MMddyyyy|}_#IdFile#.mail"
    )]
    pub file_name_pattern: Templated,
    /// Save each attachment as a file. Directories in its name are ignored.
    #[setting(xml = "saveattachment", label = "Save attachments", when = "action=get", absent = true)]
    pub saves_attachments: bool,
    /// A regular expression that must match the whole name of an attachment. If empty, all attachments.
    #[setting(xml = "attachmentwildcard", when = "action=get & saves_attachments")]
    pub attachment_wildcard: Templated,
    /// Save attachments in another directory than messages.
    #[setting(
        xml = "usedifferentfolderforattachment",
        label = "Separate attachments",
        when = "action=get & saves_attachments"
    )]
    pub separates_attachments: bool,
    /// The directory for the attachments.
    #[setting(xml = "attachmentfolder", when = "action=get & saves_attachments & separates_attachments", required)]
    pub attachment_directory: FilePath,

    #[setting(section = "Filters")]
    pub filters: MessageFilters,
    /// Text that a name or address in the To header must contain, in any letter case.
    #[setting(xml = "receipientsearch", label = "Recipient (To)")]
    pub recipient: Templated,
    /// Select the messages whose To header does not contain the text.
    #[setting(xml = "nottermreceipientsearch", label = "Negate recipient", when = "recipient")]
    pub negates_recipient: bool,
    /// Text that the body must contain, in any letter case.
    #[setting(xml = "bodysearch")]
    pub body: Templated,
    /// Select the messages whose body does not contain the text.
    #[setting(xml = "nottermbodysearch", label = "Negate body", when = "body")]
    pub negates_body: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum MailAction {
    #[choice(code = "get")]
    Save,
    #[choice(code = "move")]
    Move,
    #[choice(code = "delete")]
    Delete,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum Pop3Selection {
    /// `1` selects unread messages, which in POP3 are all of them.
    #[choice(code = "0", alias = "1")]
    All,
    #[choice(code = "2", label = "The first messages")]
    First,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum PostRetrievalAction {
    #[choice(code = "nothing")]
    Keep,
    #[choice(code = "delete")]
    Delete,
    #[choice(code = "move")]
    Move,
}

impl GetMail {
    /// Returns the action on each message in its mailbox, after any saving.
    pub fn get_source_action(&self) -> PostRetrievalAction {
        match self.action {
            MailAction::Move => PostRetrievalAction::Move,
            MailAction::Delete => PostRetrievalAction::Delete,
            MailAction::Save if self.account.protocol != MailProtocol::Pop3 => self.post_retrieval_action,
            MailAction::Save if self.deletes => PostRetrievalAction::Delete,
            MailAction::Save => PostRetrievalAction::Keep,
        }
    }
}

impl StepLogic for GetMail {
    fn list_unsupported_features(&self) -> Vec<String> {
        let protocol = self.account.protocol;
        match (self.get_source_action(), protocol) {
            (PostRetrievalAction::Keep, _) => return Vec::new(),
            (_, MailProtocol::Mbox) => {
                return vec!["moving or deleting messages in an mbox file is not supported".into()];
            }
            (PostRetrievalAction::Move, MailProtocol::Pop3) => {
                return vec!["the action \"Move\" is not supported with POP3, which has only one mailbox".into()];
            }
            _ => {}
        }
        // Kettle ignores these, so applying them would remove other messages than Kettle does.
        let filters = &self.filters;
        let is_imap = protocol == MailProtocol::Imap;
        let settings = [
            ("Negate recipient", self.negates_recipient && !self.recipient.is_empty()),
            ("Retrieve: Answered", is_imap && filters.flag == FlagFilter::Answered),
            ("Retrieve: Not answered", is_imap && filters.flag == FlagFilter::NotAnswered),
            ("Negate date", is_imap && filters.negates_date && filters.date_condition != DateCondition::Any),
        ];
        let labels = settings.into_iter().filter(|(_, is_enabled)| *is_enabled).map(|(label, _)| label);
        labels
            .map(|label| {
                format!("\"{label}\", which Kettle ignores, is not supported when messages are moved or deleted")
            })
            .collect()
    }

    fn check(&self, cx: &mut CheckContext<'_>) {
        self.account.check_encryption(cx);
    }
}
