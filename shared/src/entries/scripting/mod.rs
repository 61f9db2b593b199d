//! Entries that run JavaScript, shell scripts and SQL.

pub mod evaluate_script;
pub mod shell;
pub mod sql;

use crate::steps::{DeclaredStep, StepType};

pub const ENTRIES: &[&StepType] = &[evaluate_script::EvaluateScript::TYPE, shell::Shell::TYPE, sql::Sql::TYPE];
