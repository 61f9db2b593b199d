//! Actions of the entries that send and receive mail.

mod get_mail;
mod send_mail;
mod validate_addresses;

use samovar_shared::entries::mail as declared;

use super::ActionRegistration;
use crate::action::register;

pub const ACTIONS: &[ActionRegistration] = &[
    register::<declared::send_mail::SendMail>(),
    register::<declared::get_mail::GetMail>(),
    register::<declared::validate_addresses::ValidateAddresses>(),
];
