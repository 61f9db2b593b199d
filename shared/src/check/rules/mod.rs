//! The rules, one per file.
//!
//! A rule about a particular type reads that type's tags, not its declaration, so it also holds where Samovar cannot run the step.

mod called_file;
mod dangling_hop;
mod differs_from_kettle;
mod duplicate_output_file;
mod duplicate_step;
mod external;
mod field_lost_at_table_input;
mod hop_loop;
mod integer_arithmetic;
mod invalid_constant;
mod invalid_copies;
mod minutes_for_month;
mod misplaced_constant;
mod misplaced_section;
mod misplaced_tag;
mod missing_setting;
mod no_input;
mod overridden_connection;
mod parameter_without_value;
mod sql_variables_off;
mod start_entry;
mod stored_password;
mod swapped_key;
mod table_input_copies;
mod too_many_fields;
mod truncated_under_incremental_query;
mod truncated_while_read;
mod undefined_connection;
mod unknown_field;
mod unknown_step;
mod unknown_value;
mod unlike_layouts;
mod unreachable_entry;
mod unsorted_input;
mod unsupported;
mod variable_not_expanded;
mod variable_set_and_used;

pub use self::differs_from_kettle::find_difference_subject;
use super::context::FileContext;
use super::step_summary::StepSummary;
use crate::steps::CheckContext;

pub struct Rule {
    /// Stable: scripts and CI rely on it.
    pub code: &'static str,
    pub explanation: &'static str,
    pub(super) check: Check,
}

pub(super) enum Check {
    /// Runs for a transformation's step when the step or its input schemas have changed.
    Step(fn(&mut CheckContext<'_>, &StepSummary)),
    /// Like `Step`, but also runs for job entries.
    StepOrEntry(fn(&mut CheckContext<'_>, &StepSummary)),
    /// Runs for a step or a job entry when its settings have changed, so it must not read the input schemas.
    Settings(fn(&mut CheckContext<'_>, &StepSummary)),
    /// Runs after every change.
    File(fn(&mut FileContext<'_>)),
    /// Another rule's check, a step's declaration or the code that opens a file reports this code.
    ReportedElsewhere,
}

pub const RULES: &[Rule] = &[
    duplicate_step::RULE,
    dangling_hop::RULE,
    unknown_step::RULE,
    hop_loop::RULE,
    start_entry::RULE,
    unreachable_entry::RULE,
    duplicate_output_file::RULE,
    invalid_copies::RULE,
    called_file::RULE,
    called_file::UNNAMED_RULE,
    too_many_fields::RULE,
    undefined_connection::RULE,
    overridden_connection::RULE,
    stored_password::RULE,
    parameter_without_value::RULE,
    variable_set_and_used::RULE,
    truncated_while_read::RULE,
    truncated_under_incremental_query::RULE,
    unsorted_input::RULE,
    field_lost_at_table_input::RULE,
    misplaced_section::RULE,
    misplaced_tag::RULE,
    misplaced_constant::RULE,
    no_input::RULE,
    unlike_layouts::RULE,
    swapped_key::RULE,
    unknown_field::RULE,
    missing_setting::RULE,
    unknown_value::RULE,
    sql_variables_off::RULE,
    variable_not_expanded::RULE,
    table_input_copies::RULE,
    integer_arithmetic::RULE,
    minutes_for_month::RULE,
    invalid_constant::RULE,
    differs_from_kettle::RULE,
    unsupported::STEP_RULE,
    unsupported::SETTING_RULE,
    unsupported::CONNECTION_RULE,
    unsupported::WINDOWS_PATH_RULE,
    called_file::UNSUPPORTED_RULE,
];

/// Returns a rule for every code that a diagnostic can have.
pub fn list_rules() -> impl Iterator<Item = &'static Rule> {
    RULES.iter().chain(external::RULES)
}

pub(super) const DUPLICATE_STEP: &str = duplicate_step::RULE.code;
pub(super) const UNKNOWN_FIELD: &str = unknown_field::RULE.code;

/// The code of an empty setting that a step cannot run without.
pub const MISSING_SETTING: &str = missing_setting::RULE.code;

/// The codes whose errors keep a file from starting, whatever its data.
pub const STARTUP_ERROR_CODES: [&str; 6] = [
    called_file::UNNAMED_RULE.code,
    dangling_hop::RULE.code,
    hop_loop::RULE.code,
    start_entry::RULE.code,
    invalid_copies::RULE.code,
    undefined_connection::RULE.code,
];

mod prelude {
    pub(super) use super::{Check, Rule};
    pub(super) use crate::check::context::FileContext;
    pub(super) use crate::check::step_summary::StepSummary;
    pub(super) use crate::diagnostic::Severity;
    pub(super) use crate::document::{Document, Edit, Step, Target};
    pub(super) use crate::names::{find_nearest_name, is_same_name};
    pub(super) use crate::settings::{SemanticType, SettingRef};
    pub(super) use crate::steps::{CheckContext, has_type_id};
    pub(super) use crate::value::{Field, ValueType};
    pub(super) use crate::variables::has_variable;
    pub(super) use crate::xml::Element;

    /// Each suggestion scans every name, so only this many diagnostics get one.
    pub(super) const MAX_SUGGESTIONS: usize = 100;

    pub(super) fn get_severity(is_fatal: bool) -> Severity {
        if is_fatal { Severity::Error } else { Severity::Warning }
    }

    pub(super) fn find_nearest_step_name<'a>(document: &'a Document, name: &str) -> Option<&'a str> {
        find_nearest_name(name, document.steps().iter().map(|step| step.name.as_str()))
    }

    /// Joins the first 8 `names` with commas, and counts the rest.
    pub(super) fn format_name_list<'a>(mut names: impl Iterator<Item = &'a str>) -> String {
        let joined_names = names.by_ref().take(8).collect::<Vec<_>>().join(", ");
        match names.count() {
            0 => joined_names,
            remaining_count => format!("{joined_names} and {remaining_count} more"),
        }
    }

    /// Formats `path` as start tags: `<order><hop>`.
    pub(super) fn format_tag_path(path: &str) -> String {
        format!("<{}>", path.replace('/', "><"))
    }

    /// Returns the name in the first `${NAME}` of `text`. `%%NAME%%` is ignored, since patterns often contain percent
    /// signs.
    pub(super) fn find_unix_variable(text: &str) -> Option<&str> {
        text.split_once("${")?.1.split_once('}').map(|(name, _)| name)
    }
}
