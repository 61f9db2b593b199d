//! Static analysis: infers each step's input fields and reports a file's problems, without running it.
//!
//! Entry point: [`Analysis::new`]. Given the analysis of the previous version, it recomputes only the steps that an
//! edit affects, so it can run on each keystroke. Each rule is one file in `rules/`.

mod analysis;
mod context;
mod rules;
mod step_summary;

pub use analysis::{Analysis, Environment};
pub use rules::{MISSING_SETTING, RULES, Rule, STARTUP_ERROR_CODES, find_difference_subject, list_rules};
