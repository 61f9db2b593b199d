//! Entries that evaluate a condition.

pub mod database;
pub mod delay;
pub mod existence;
pub mod files_locked;
pub mod files_metrics;
pub mod simple_eval;
pub mod web_service_available;

use crate::steps::{DeclaredStep, StepType};

pub const ENTRIES: &[&StepType] = &[
    database::TableExists::TYPE,
    database::ColumnsExist::TYPE,
    database::CountRows::TYPE,
    database::CheckConnections::TYPE,
    delay::Delay::TYPE,
    existence::FileExists::TYPE,
    existence::FilesExist::TYPE,
    existence::FolderIsEmpty::TYPE,
    files_locked::CheckFilesLocked::TYPE,
    files_metrics::FilesMetrics::TYPE,
    simple_eval::SimpleEval::TYPE,
    web_service_available::WebServiceAvailable::TYPE,
];
