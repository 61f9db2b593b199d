//! Entries that start and end a job, call other files, and set variables.

pub mod call;
pub mod run_job;
pub mod run_transformation;
pub mod set_variables;
pub mod special;
pub mod success;

use crate::steps::{DeclaredStep, StepType};

pub const ENTRIES: &[&StepType] = &[
    run_job::RunJob::TYPE,
    run_transformation::RunTransformation::TYPE,
    set_variables::SetVariables::TYPE,
    special::Special::TYPE,
    success::Success::TYPE,
];
