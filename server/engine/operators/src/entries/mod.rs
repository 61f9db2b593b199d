//! The actions of job entry types, in the same directory layout as their declarations.
//!
//! [`crate::action`] describes how to write one.

mod arguments;
mod bulk_loading;
mod conditions;
mod connect;
mod file_action;
mod file_management;
mod file_transfer;
mod general;
mod item_counters;
mod mail;
mod polling;
mod repository;
mod scripting;
mod utility;
mod xml;

use samovar_runtime::ActionRegistration;

/// The imports that most actions use.
pub(crate) mod prelude {
    pub use samovar_core::error::StepError;
    pub use samovar_runtime::{EntryContext, ExecutionContext, RunResult};
    pub use samovar_shared::api::run::LogLevel;

    pub use super::arguments::parse_integer_setting;
    pub use super::item_counters::ItemCounters;
    pub use crate::action::Action;
    pub use crate::prelude::*;
}

pub const ACTIONS: &[&[ActionRegistration]] = &[
    general::ACTIONS,
    bulk_loading::ACTIONS,
    conditions::ACTIONS,
    file_management::ACTIONS,
    file_transfer::ACTIONS,
    mail::ACTIONS,
    repository::ACTIONS,
    scripting::ACTIONS,
    utility::ACTIONS,
    xml::ACTIONS,
];
