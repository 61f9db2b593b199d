//! The operators of step types, in one directory for each palette family, like their declarations.

mod flow;
pub mod input;
mod joins;
mod lookup;
mod output;
mod scripting;
mod statistics;
mod transform;
mod utility;

use samovar_runtime::OperatorRegistration;

pub const OPERATORS: &[&[OperatorRegistration]] = &[
    input::OPERATORS,
    output::OPERATORS,
    transform::OPERATORS,
    flow::OPERATORS,
    lookup::OPERATORS,
    joins::OPERATORS,
    statistics::OPERATORS,
    scripting::OPERATORS,
    utility::OPERATORS,
];
