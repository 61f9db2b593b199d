//! The declarations of job entries, in one directory per family. The families are Spoon's categories. Declarations have
//! the same form as those of [`crate::steps`], with `#[step(entry)]`.

pub mod bulk_loading;
pub mod common;
pub mod conditions;
pub mod file_management;
pub mod file_transfer;
pub mod general;
pub mod mail;
pub mod repository;
pub mod scripting;
pub mod utility;
pub mod xml;

use crate::steps::StepType;

/// Every declared entry type.
pub fn list_entry_types() -> impl Iterator<Item = &'static StepType> {
    let families = [
        general::ENTRIES,
        bulk_loading::ENTRIES,
        conditions::ENTRIES,
        file_management::ENTRIES,
        file_transfer::ENTRIES,
        mail::ENTRIES,
        repository::ENTRIES,
        scripting::ENTRIES,
        utility::ENTRIES,
        xml::ENTRIES,
    ];
    families.into_iter().flatten().copied()
}
