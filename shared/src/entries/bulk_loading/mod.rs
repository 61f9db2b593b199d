//! Entries of Spoon's Bulk loading category.

pub mod mysql;
pub mod sql_server;

use crate::steps::{DeclaredStep, StepType};

pub const ENTRIES: &[&StepType] =
    &[mysql::MySqlBulkFile::TYPE, mysql::MySqlBulkLoad::TYPE, sql_server::SqlServerBulkLoad::TYPE];
