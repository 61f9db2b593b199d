//! The values that Kettle 9.2 uses for missing tags that no declaration describes. Adding such a value explicitly is
//! not a change.

use crate::document::Kind;

/// Each line has a type id and then its tags: a bare name for a flag that defaults to off, or `tag=value`.
const STEPS: &str = include_str!("absent_in_steps.txt");
const ENTRIES: &str = include_str!("absent_in_entries.txt");

pub(super) fn list_absent_values(type_id: &str, kind: Kind) -> Vec<(&'static str, &'static str)> {
    let lines = if kind == Kind::Job { ENTRIES } else { STEPS }.lines().filter_map(|line| line.split_once(' '));
    let tags = lines.filter(|(id, _)| id.eq_ignore_ascii_case(type_id)).flat_map(|(_, tags)| tags.split(' '));
    tags.map(|tag| tag.split_once('=').unwrap_or((tag, "N"))).collect()
}
