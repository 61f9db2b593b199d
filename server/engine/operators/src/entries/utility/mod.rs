//! Actions of the entries of Spoon's Utility category.

mod abort_job;
mod messages;
mod reachability;
mod truncate_tables;
mod wait_for_sql;

use samovar_shared::entries::utility as declared;

use super::ActionRegistration;
use crate::action::register;

pub const ACTIONS: &[ActionRegistration] = &[
    register::<declared::abort_job::AbortJob>(),
    register::<declared::messages::WriteToLog>(),
    register::<declared::messages::MessageBox>(),
    register::<declared::reachability::Ping>(),
    register::<declared::reachability::Telnet>(),
    register::<declared::truncate_tables::TruncateTables>(),
    register::<declared::wait_for_sql::WaitForSql>(),
];
