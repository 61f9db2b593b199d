//! The Mail step, and the settings that it shares with the Mail entry.

use crate::password;
use crate::steps::prelude::*;

/// Sends an email for each row. The addresses, texts and server are all read from fields.
#[derive(Clone, Debug, Step)]
#[step(id = "Mail", name = "Mail", name_zh = "发送邮件", family = Utility, icon = LuMail, error_hop)]
#[settings(inert = "include_files")]
pub struct Mail {
    /// The field that contains the recipients, separated by spaces.
    #[setting(xml = "destination", required)]
    pub to: InputField,
    /// The field that contains the Cc recipients.
    #[setting(xml = "destinationCc")]
    pub cc: InputField,
    /// The field that contains the Bcc recipients.
    #[setting(xml = "destinationBCc")]
    pub bcc: InputField,
    /// The field that contains the sender's address.
    #[setting(xml = "replyto", required)]
    pub sender_address: InputField,
    /// The field that contains the sender's name.
    #[setting(xml = "replytoname")]
    pub sender_name: InputField,
    /// The field that contains the Reply-To addresses.
    #[setting(xml = "replyToAddresses")]
    pub reply_to: InputField,

    /// The field that contains the subject.
    #[setting(section = "Message")]
    pub subject: InputField,
    /// The field that contains the text.
    #[setting(xml = "comment")]
    pub text: InputField,
    /// Omit the contact person from the message body.
    #[setting(xml = "only_comment", label = "Only send comment in mail body")]
    pub only_text: bool,
    /// The field that contains the name of the contact person.
    #[setting(when = "!only_text")]
    pub contact_person: InputField,
    /// The field that contains the phone number of the contact person.
    #[setting(when = "!only_text")]
    pub contact_phone: InputField,
    pub style: MessageOptions,

    /// The field that contains the host name of the SMTP server.
    #[setting(section = "Server", required)]
    pub server: InputField,
    /// The field that contains the port. If not set, 25, or 465 with SSL.
    pub port: InputField,
    pub encryption: Encryption,
    /// Authenticate with a user name and a password.
    #[setting(xml = "use_auth")]
    pub use_authentication: bool,
    /// The field that contains the user name.
    #[setting(xml = "auth_user", when = "use_authentication", required)]
    pub user: InputField,
    /// The name of the field that contains the password. Kettle stores this name as it would a password.
    #[setting(xml = "auth_password", when = "use_authentication", variables = false, required)]
    pub password_field: Password,

    /// Attach the content of a field, rather than files.
    #[setting(section = "Attachments", xml = "attachContentFromField")]
    pub attach_field: bool,
    /// The field that contains the attachment's content.
    #[setting(xml = "attachContentField", when = "attach_field", required)]
    pub content_field: InputField,
    /// The field that contains the attachment's name.
    #[setting(xml = "attachContentFileNameField", when = "attach_field", required)]
    pub content_name_field: InputField,
    /// Read the paths of the attachments from fields.
    #[setting(xml = "isFilenameDynamic", when = "!attach_field")]
    pub files_in_fields: bool,
    /// The field that contains a file, or a directory to search.
    #[setting(xml = "dynamicFieldname", when = "!attach_field & files_in_fields")]
    pub source_field: InputField,
    /// The field that contains the wildcard.
    #[setting(xml = "dynamicWildcard", when = "!attach_field & files_in_fields")]
    pub wildcard_field: InputField,
    /// A file, or a directory to search. If it does not exist, that is logged and the email is sent without it.
    #[setting(xml = "sourcefilefoldername", label = "File or directory", when = "!attach_field & !files_in_fields")]
    pub source: FilePath,
    /// In a directory: a regular expression for the whole name of a file. If empty, all files.
    #[setting(xml = "sourcewildcard", when = "!attach_field & !files_in_fields")]
    pub wildcard: Templated,
    /// Include the files in subdirectories.
    #[setting(xml = "include_subfolders", label = "Include subfolders", when = "!attach_field")]
    pub include_subdirectories: bool,
    /// Attach the files as one zip archive.
    #[setting(when = "!attach_field")]
    pub zip_files: bool,
    /// Read the archive's name from a field.
    #[setting(xml = "zipFilenameDynamic", when = "!attach_field & zip_files")]
    pub zip_name_in_field: bool,
    /// The field that contains the archive's name.
    #[setting(xml = "dynamicZipFilename", when = "!attach_field & zip_files & zip_name_in_field", required)]
    pub zip_name_field: InputField,
    /// The archive's name.
    #[setting(when = "!attach_field & zip_files & !zip_name_in_field", required)]
    pub zip_name: Templated,
    /// Create the archive only if the total file size exceeds this many MB. If 0, always.
    #[setting(
        xml = "zip_limit_size",
        label = "Zip above (MB)",
        new = "0",
        when = "!attach_field & zip_files",
        integer
    )]
    pub zip_above: Templated,
    /// Inline images that an HTML body references with `<img src="cid:ID">`.
    #[setting(xml = "embeddedimages/embeddedimage")]
    pub images: Vec<Image>,
}

#[derive(Clone, Debug, Settings)]
pub struct MessageOptions {
    /// Add the time of sending to the text.
    pub include_date: bool,
    /// The text is HTML.
    #[setting(xml = "use_HTML", label = "HTML")]
    pub html: bool,
    /// The encoding that Kettle uses for an HTML body. Samovar always sends UTF-8, which is lossless.
    #[setting(new = "UTF-8", tuning)]
    pub encoding: EncodingName,
    /// Mark the mail with a priority, an importance and a sensitivity.
    #[setting(xml = "use_Priority")]
    pub set_priority: bool,
    /// The `X-Priority` header.
    #[setting(when = "set_priority")]
    pub priority: Priority,
    /// The `Importance` header.
    #[setting(when = "set_priority")]
    pub importance: Priority,
    /// The `Sensitivity` header.
    #[setting(when = "set_priority")]
    pub sensitivity: Sensitivity,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum Priority {
    #[choice(code = "normal")]
    Normal,
    #[choice(code = "high")]
    High,
    #[choice(code = "low")]
    Low,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum Sensitivity {
    #[choice(code = "normal")]
    Normal,
    #[choice(code = "personal")]
    Personal,
    #[choice(code = "private")]
    Private,
    #[choice(code = "company-confidential")]
    Confidential,
}

#[derive(Clone, Debug, Settings)]
pub struct Encryption {
    /// Encrypt the connection, and check the server's certificate.
    #[setting(xml = "use_secure_auth")]
    pub encrypt: bool,
    /// Whether TLS starts on connection or after STARTTLS.
    #[setting(xml = "secureconnectiontype", label = "Encryption", when = "encrypt")]
    pub tls_mode: TlsMode,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
#[choice(exact)]
pub enum TlsMode {
    #[choice(code = "SSL", label = "SSL (implicit TLS)")]
    Implicit,
    #[choice(code = "TLS", label = "TLS (STARTTLS)")]
    StartTls,
}

impl Encryption {
    pub fn get_tls_mode(&self) -> Option<TlsMode> {
        self.encrypt.then_some(self.tls_mode)
    }

    pub fn check_authentication(&self, uses_authentication: bool, cx: &mut CheckContext<'_>) {
        if uses_authentication && !self.encrypt {
            let message = "the password is sent unencrypted; turn on \"Encrypt\" if the server offers it";
            cx.report_warning("unencrypted-login", "use_secure_auth", message);
        }
    }
}

#[derive(Clone, Debug, Settings)]
pub struct Image {
    /// The image file.
    #[setting(xml = "image_name")]
    pub file: FilePath,
    /// The ID that follows `cid:` in the message body.
    #[setting(label = "Content ID")]
    pub content_id: Templated,
}

impl StepLogic for Mail {
    fn check(&self, cx: &mut CheckContext<'_>) {
        self.encryption.check_authentication(self.use_authentication, cx);
        let name = password::decode(&self.password_field, cx.variables);
        // The message omits the name, because it may be a password that was entered here by mistake.
        if self.use_authentication && !name.is_empty() && cx.input.is_complete && cx.input.fields.find(&name).is_none()
        {
            cx.report_error("unknown-field", "auth_password", "no field of this name reaches this step");
        }
    }
}
