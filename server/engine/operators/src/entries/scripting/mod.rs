//! Actions of the entries that run JavaScript, shell scripts and SQL.

mod evaluate_script;
mod shell;
mod sql;

use samovar_shared::entries::scripting as declared;

use super::ActionRegistration;
use crate::action::register;

pub const ACTIONS: &[ActionRegistration] = &[
    register::<declared::evaluate_script::EvaluateScript>(),
    register::<declared::shell::Shell>(),
    register::<declared::sql::Sql>(),
];
