use crate::steps::prelude::*;
use crate::steps::utility::mail_validator::SmtpCheck;

/// Succeeds if email addresses are valid. An invalid address is an error.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "MAIL_VALIDATOR", id = "JobCategory.Category.Mail_VALIDATOR", name = "Mail validator")]
#[step(name_zh = "邮件验证", family = Mail, icon = LuMailCheck)]
pub struct ValidateAddresses {
    /// The addresses, separated by spaces.
    #[setting(xml = "emailAddress", label = "Email addresses")]
    pub addresses: Templated,
    pub smtp: SmtpCheck,
}

impl StepLogic for ValidateAddresses {}
