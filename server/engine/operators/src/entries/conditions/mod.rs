//! Actions of the entries that evaluate a condition.

pub mod database;
mod delay;
mod existence;
mod files_locked;
mod files_metrics;
mod simple_eval;
mod web_service_available;

use samovar_shared::entries::conditions as declared;

use super::ActionRegistration;
use crate::action::register;

pub const ACTIONS: &[ActionRegistration] = &[
    register::<declared::database::TableExists>(),
    register::<declared::database::ColumnsExist>(),
    register::<declared::database::CountRows>(),
    register::<declared::database::CheckConnections>(),
    register::<declared::delay::Delay>(),
    register::<declared::existence::FileExists>(),
    register::<declared::existence::FilesExist>(),
    register::<declared::existence::FolderIsEmpty>(),
    register::<declared::files_locked::CheckFilesLocked>(),
    register::<declared::files_metrics::FilesMetrics>(),
    register::<declared::simple_eval::SimpleEval>(),
    register::<declared::web_service_available::WebServiceAvailable>(),
];
