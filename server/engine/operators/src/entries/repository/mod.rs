//! Actions of the entries that concern the repository.

mod connected;

use samovar_shared::entries::repository as declared;

use super::ActionRegistration;
use crate::action::register;

pub const ACTIONS: &[ActionRegistration] = &[register::<declared::connected::ConnectedToRepository>()];
