//! The settings that Email messages input and the Get mails entry share.

use crate::steps::prelude::*;

#[derive(Clone, Debug, Settings)]
pub struct MailAccount {
    /// How the mail is read. An mbox is a file with one message after another.
    #[setting(absent = "POP3")]
    pub protocol: MailProtocol,
    /// The host name of the server, or the path of the mbox file.
    #[setting(xml = "servername", label = "Source host", required)]
    pub server: Templated,
    /// Encrypt the connection with TLS from its start. The server's certificate is verified.
    #[setting(xml = "usessl", label = "Use SSL", when = "protocol!=MBOX")]
    pub uses_tls: bool,
    /// The port. If empty, 110 for POP3 and 143 for IMAP, or 995 and 993 with SSL.
    #[setting(xml = "sslport", when = "protocol!=MBOX", integer)]
    pub port: Templated,
    /// The user name for authentication.
    #[setting(xml = "username", when = "protocol!=MBOX")]
    pub user: Templated,
    /// The password for authentication.
    #[setting(when = "protocol!=MBOX")]
    pub password: Password,
    /// Read another user's mail after authenticating, as an administrator or a delegate.
    #[setting(xml = "useproxy", label = "Use proxy", when = "protocol=IMAP")]
    pub uses_proxy: bool,
    /// The user whose mail is read: the SASL authorization identity.
    #[setting(xml = "proxyusername", when = "protocol=IMAP & uses_proxy", required)]
    pub proxy_user: Templated,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum MailProtocol {
    #[choice(code = "POP3", label = "POP3")]
    Pop3,
    #[choice(code = "IMAP", label = "IMAP", unknown)]
    Imap,
    #[choice(code = "MBOX", label = "mbox file")]
    Mbox,
}

/// Its visibility rules refer to the [`MailAccount`] of the same step.
#[derive(Clone, Debug, Settings)]
pub struct MessageFilters {
    /// Select the messages with or without an IMAP flag.
    #[setting(xml = "valueimaplist", label = "Retrieve", when = "protocol!=POP3")]
    pub flag: FlagFilter,
    /// Text that the sender's name or address must contain, in any letter case.
    #[setting(xml = "sendersearch", label = "Sender (From)")]
    pub sender: Templated,
    /// Select the messages whose sender does not contain the text.
    #[setting(xml = "nottermsendersearch", label = "Negate sender", when = "sender")]
    pub negates_sender: bool,
    /// Text that the subject must contain, in any letter case.
    #[setting(xml = "subjectsearch")]
    pub subject: Templated,
    /// Select the messages whose subject does not contain the text.
    #[setting(xml = "nottermsubjectsearch", label = "Negate subject", when = "subject")]
    pub negates_subject: bool,
    /// The condition on the time at which a message was received. POP3 does not report that time.
    #[setting(xml = "conditionreceiveddate", label = "Received date", when = "protocol!=POP3")]
    pub date_condition: DateCondition,
    /// A time in the format `yyyy-MM-dd HH:mm:ss`.
    #[setting(xml = "receiveddate1", label = "Date", when = "protocol!=POP3 & date_condition!=ignore", required)]
    pub first_date: Templated,
    /// The end of the period, in the format `yyyy-MM-dd HH:mm:ss`.
    #[setting(xml = "receiveddate2", when = "protocol!=POP3 & date_condition=between", required)]
    pub end_date: Templated,
    /// Select the messages that do not meet the date condition.
    #[setting(
        xml = "nottermreceiveddatesearch",
        label = "Negate date",
        when = "protocol!=POP3 & date_condition!=ignore"
    )]
    pub negates_date: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum FlagFilter {
    #[choice(code = "imaplistall")]
    All,
    #[choice(code = "imaplistnew")]
    New,
    #[choice(code = "imaplistold")]
    Old,
    #[choice(code = "imaplistread")]
    Read,
    #[choice(code = "imaplistunread")]
    Unread,
    #[choice(code = "imaplistflagged")]
    Flagged,
    #[choice(code = "imaplistnotflagged")]
    NotFlagged,
    #[choice(code = "imaplistdraft")]
    Draft,
    #[choice(code = "imaplistnotdraft")]
    NotDraft,
    #[choice(code = "imaplistanswered")]
    Answered,
    #[choice(code = "imaplistnotanswered")]
    NotAnswered,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum DateCondition {
    #[choice(code = "ignore")]
    Any,
    #[choice(code = "equal", label = "On the day of")]
    SameDay,
    #[choice(code = "smaller")]
    Before,
    #[choice(code = "greater")]
    After,
    #[choice(code = "between")]
    Between,
}

impl MailAccount {
    pub fn check_encryption(&self, cx: &mut CheckContext<'_>) {
        if self.protocol != MailProtocol::Mbox && !self.uses_tls && !self.user.is_empty() {
            let message = "the password is sent unencrypted; turn on \"Use SSL\" if the server offers it";
            cx.report_warning("unencrypted-login", "usessl", message);
        }
    }
}
