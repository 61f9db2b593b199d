//! Entries that work on XML files.

pub mod validators;
pub mod well_formed;
pub mod xslt;

use crate::steps::{DeclaredStep, StepType};

pub const ENTRIES: &[&StepType] = &[
    validators::DtdValidator::TYPE,
    validators::XsdValidatorEntry::TYPE,
    well_formed::XmlWellFormed::TYPE,
    xslt::XsltEntry::TYPE,
];
