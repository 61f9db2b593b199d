//! Entries that send and receive mail.

pub mod get_mail;
pub mod send_mail;
pub mod validate_addresses;

use crate::steps::{DeclaredStep, StepType};

pub const ENTRIES: &[&StepType] =
    &[send_mail::SendMail::TYPE, get_mail::GetMail::TYPE, validate_addresses::ValidateAddresses::TYPE];
