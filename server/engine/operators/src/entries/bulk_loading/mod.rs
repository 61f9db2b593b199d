//! Actions of the entries of Spoon's Bulk loading category.

mod data_file;
mod load_data_file;
mod mysql;
mod sql_server;

use samovar_shared::entries::bulk_loading as declared;

use super::ActionRegistration;
use crate::action::register;

pub const ACTIONS: &[ActionRegistration] = &[
    register::<declared::mysql::MySqlBulkFile>(),
    register::<declared::mysql::MySqlBulkLoad>(),
    register::<declared::sql_server::SqlServerBulkLoad>(),
];
