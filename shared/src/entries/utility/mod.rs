//! Entries of Spoon's Utility category.

pub mod abort_job;
pub mod messages;
pub mod reachability;
pub mod truncate_tables;
pub mod wait_for_sql;

use crate::steps::{DeclaredStep, StepType};

pub const ENTRIES: &[&StepType] = &[
    abort_job::AbortJob::TYPE,
    messages::WriteToLog::TYPE,
    messages::MessageBox::TYPE,
    reachability::Ping::TYPE,
    reachability::Telnet::TYPE,
    truncate_tables::TruncateTables::TYPE,
    wait_for_sql::WaitForSql::TYPE,
];
