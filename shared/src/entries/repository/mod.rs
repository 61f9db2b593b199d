//! Entries that concern the repository.

pub mod connected;

use crate::steps::{DeclaredStep, StepType};

pub const ENTRIES: &[&StepType] = &[connected::ConnectedToRepository::TYPE];
