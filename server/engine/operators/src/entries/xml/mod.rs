//! Actions of the entries that work on XML files.

mod validators;
mod well_formed;
mod xslt;

use samovar_shared::entries::xml as declared;

use super::ActionRegistration;
use crate::action::register;

pub const ACTIONS: &[ActionRegistration] = &[
    register::<declared::validators::DtdValidator>(),
    register::<declared::validators::XsdValidatorEntry>(),
    register::<declared::well_formed::XmlWellFormed>(),
    register::<declared::xslt::XsltEntry>(),
];
