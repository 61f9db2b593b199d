use crate::steps::output::files_to_result::FileKind;
use crate::steps::prelude::*;
use crate::steps::utility::mail::{Encryption, Image, MessageOptions};

/// Sends an email, optionally with a report on the job and with the result files attached.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "MAIL", name = "Mail", name_zh = "发送邮件", family = Mail, icon = LuMail)]
pub struct SendMail {
    /// The recipients, separated by spaces. If the server rejects one, the email is not sent to any.
    #[setting(xml = "destination", required)]
    pub to: Templated,
    /// The Cc recipients.
    #[setting(xml = "destinationCc")]
    pub cc: Templated,
    /// The Bcc recipients.
    #[setting(xml = "destinationBCc")]
    pub bcc: Templated,
    /// The email address of the sender.
    #[setting(xml = "replyto", required)]
    pub sender_address: Templated,
    /// The display name of the sender.
    #[setting(xml = "replytoname")]
    pub sender_name: Templated,
    /// The Reply-To addresses. If empty, replies go to the sender.
    #[setting(xml = "replyToAddresses")]
    pub reply_to: Templated,

    /// The subject. Line breaks are replaced by spaces.
    #[setting(section = "Message")]
    pub subject: Templated,
    /// The text at the start of the message body.
    #[setting(xml = "comment", language = "text", variables)]
    pub text: Code,
    /// Omit the report: the job's name, the last result, the person to contact, and the entries that have run.
    #[setting(xml = "only_comment", label = "Only send comment in mail body")]
    pub only_text: bool,
    /// The name of the contact person.
    #[setting(when = "!only_text")]
    pub contact_person: Templated,
    /// The phone number of the contact person.
    #[setting(when = "!only_text")]
    pub contact_phone: Templated,
    pub style: MessageOptions,

    /// The host name of the SMTP server.
    #[setting(section = "Server", required)]
    pub server: Templated,
    /// The port. If empty, 25, or 465 with SSL.
    #[setting(integer)]
    pub port: Templated,
    pub encryption: Encryption,
    /// Authenticate with a user name and a password.
    #[setting(xml = "use_auth")]
    pub use_authentication: bool,
    /// The user name for authentication.
    #[setting(xml = "auth_user", when = "use_authentication")]
    pub user: Templated,
    /// The password for authentication.
    #[setting(xml = "auth_password", when = "use_authentication")]
    pub password: Password,

    /// Attach the result files.
    #[setting(section = "Attachments", xml = "include_files")]
    pub attach_files: bool,
    /// Only files of these types are attached.
    #[setting(
        xml = "filetypes/filetype",
        label = "File types",
        item_label = "File type",
        when = "attach_files",
        unordered
    )]
    pub kinds: Vec<FileKind>,
    /// Attach the files as one zip archive.
    #[setting(when = "attach_files")]
    pub zip_files: bool,
    /// The archive's name.
    #[setting(when = "attach_files & zip_files", required)]
    pub zip_name: Templated,
    /// Inline images that an HTML body references with `<img src="cid:ID">`. Unreferenced images are omitted.
    #[setting(xml = "embeddedimages/embeddedimage")]
    pub images: Vec<Image>,
}

impl StepLogic for SendMail {
    fn check(&self, cx: &mut CheckContext<'_>) {
        self.encryption.check_authentication(self.use_authentication, cx);
        if self.attach_files && self.kinds.is_empty() {
            cx.report_warning("ignored-setting", "include_files", "no file type is selected, so nothing is attached");
        }
    }
}
