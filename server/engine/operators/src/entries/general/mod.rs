//! Actions of the entries that start and end a job, call other files, and set variables.

pub mod call;
mod run_job;
mod run_transformation;
mod set_variables;
mod special;
mod success;

use samovar_shared::entries::general as declared;

use super::ActionRegistration;
use crate::action::register;

pub const ACTIONS: &[ActionRegistration] = &[
    register::<declared::run_job::RunJob>(),
    register::<declared::run_transformation::RunTransformation>(),
    register::<declared::set_variables::SetVariables>(),
    register::<declared::special::Special>(),
    register::<declared::success::Success>(),
];
