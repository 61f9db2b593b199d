use crate::steps::prelude::*;

/// Tests the syntax of an email address, and optionally whether a mail server accepts it as a recipient.
#[derive(Clone, Debug, Step)]
#[step(id = "MailValidator", name = "Mail validator", name_zh = "检验邮件地址", family = Utility, icon = LuMailCheck, error_hop)]
pub struct MailValidator {
    /// The field that contains the address.
    #[setting(xml = "emailfield", required)]
    pub email_field: InputField,
    /// The output field for the result.
    #[setting(xml = "resultfieldname", new = "result", variables, required)]
    pub result_field: NewField,
    /// Output one of two texts instead of a Boolean.
    #[setting(xml = "ResultAsString", label = "Result is a string")]
    pub is_result_text: bool,
    /// The result for a valid address.
    #[setting(xml = "emailValideMsg", new = "email address is valid", when = "is_result_text", required)]
    pub valid_text: Templated,
    /// The result for an invalid address.
    #[setting(xml = "emailNotValideMsg", new = "email address is not valid", when = "is_result_text", required)]
    pub invalid_text: Templated,
    /// The output field for the reason why an address is not valid.
    #[setting(xml = "errorsFieldName", new = "Error message", variables)]
    pub message_field: NewField,
    #[setting(section = "SMTP check")]
    pub smtp: SmtpCheck,
    /// Read each row's SMTP server from a field.
    #[setting(xml = "isdynamicDefaultSMTP", label = "SMTP server from a field")]
    pub server_in_field: bool,
    /// The field that contains the server. If empty, the field that "SMTP server" names.
    #[setting(xml = "defaultSMTPField", label = "SMTP server field", when = "server_in_field")]
    pub server_field: InputField,
}

/// The settings that the Mail validator step and entry share.
#[derive(Clone, Debug, Settings)]
pub struct SmtpCheck {
    /// Also test whether a mail server accepts the address as a recipient. No message is sent.
    #[setting(xml = "smtpCheck", label = "SMTP check")]
    pub is_enabled: bool,
    /// The timeout of each check in milliseconds. 0 means 10 minutes.
    #[setting(new = "0", when = "is_enabled", integer)]
    pub timeout: Templated,
    /// The sender address that the server receives.
    #[setting(xml = "emailSender", new = "noreply@domain.com", when = "is_enabled")]
    pub sender: Templated,
    /// The server, as `host` or `host:port`. If empty, the MX servers of the address's domain.
    #[setting(xml = "defaultSMTP", label = "SMTP server", when = "is_enabled")]
    pub server: Templated,
}

impl StepLogic for MailValidator {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        let build_text_field = |name: String| Field::new(name, ValueType::String).with_size(100, -1);
        let name = self.result_field.resolve(cx.variables);
        row.push(if self.is_result_text { build_text_field(name) } else { Field::new(name, ValueType::Boolean) });
        row.extend(
            Some(self.message_field.resolve(cx.variables)).filter(|name| !name.is_empty()).map(build_text_field),
        );
    }
}
