//! Groups of interdependent settings. If both sides change such a group, a merge of its members would be
//! logic that neither side wrote, so the group conflicts as a whole.

use super::elements::hash_content;
use crate::diff::compute_digest;
use crate::names::is_same_name;
use crate::xml::{Element, Layout};

/// Sibling tags. The first identifies the group and labels its conflict; `#` stands for a number.
#[derive(Clone, Copy)]
pub(super) struct TagGroup(&'static [&'static str]);

const GROUPS: [TagGroup; 8] = [
    // Merge join pairs its keys by index, and Multiway merge join its steps and keys.
    TagGroup(&["keys_1", "keys_2"]),
    TagGroup(&["keys", "number_input", "step#"]),
    TagGroup(&["argument0", "argument#"]),
    HOP_CONDITION_GROUP,
    // The key comparison of a database step.
    TagGroup(&["condition", "name", "name2", "field"]),
    TagGroup(&["calc_type", "field_a", "field_b", "field_c"]),
    TagGroup(&[
        "successcondition",
        "successnumbercondition",
        "successbooleancondition",
        "comparevalue",
        "minvalue",
        "maxvalue",
    ]),
    TagGroup(&["success_condition", "limit"]),
];

/// The condition of a job's hop.
const HOP_CONDITION_GROUP: TagGroup = TagGroup(&["evaluation", "unconditional"]);

/// Swapping a filter's targets negates its condition.
const FILTER_GROUP: TagGroup = TagGroup(&["send_true_to", "send_false_to", "compare", "condition"]);

pub(super) const DATA_GRID_GROUP: TagGroup = TagGroup(&["data", "fields"]);

impl TagGroup {
    pub fn first_tag(self) -> &'static str {
        self.0[0]
    }

    fn contains(self, element: &Element) -> bool {
        let stem = element.name().trim_end_matches(|character: char| character.is_ascii_digit());
        let is_numbered = stem.len() < element.name().len();
        self.0.iter().any(|tag| match tag.strip_suffix('#') {
            Some(prefix) => is_numbered && stem.eq_ignore_ascii_case(prefix),
            None => element.has_name(tag),
        })
    }

    /// Ignores the order of the members, and whether an empty one is present.
    fn hash_members(self, parent: &Element) -> u64 {
        let empty_hash = hash_content(&Element::new("empty"));
        let members = parent.children().iter().filter(|child| self.contains(child));
        let mut hashes: Vec<_> =
            members.map(|child| (child.name().to_ascii_lowercase(), hash_content(child))).collect();
        hashes.retain(|(_, hash)| *hash != empty_hash);
        hashes.sort_unstable();
        compute_digest(hashes)
    }

    fn is_changed_differently(self, versions: [&Element; 3]) -> bool {
        are_distinct(versions.map(|version| self.hash_members(version)))
    }

    /// Makes the members in `target` equal to those in `source`.
    pub fn copy_members(self, source: &Element, target: &mut Element, layout: &Layout) {
        for index in (0..target.children().len()).rev() {
            let child = &target.children()[index];
            if self.contains(child) && source.find(child.name()).is_none() {
                target.remove_child(index);
            }
        }
        for member in source.children().iter().filter(|child| self.contains(child)) {
            target.edit(member.name(), layout, &mut |old| old.replace(member.clone(), layout));
        }
    }
}

pub(super) fn are_distinct([base, ours, theirs]: [u64; 3]) -> bool {
    ours != base && theirs != base && ours != theirs
}

/// The groups among the children of the base, our and their element that the two sides change differently.
pub(super) fn find_conflicting_groups(versions: [&Element; 3]) -> Vec<TagGroup> {
    let [base, ours, theirs] = versions;
    let swaps_targets = |side: &Element| {
        let is_swapped = |tag, other_tag| {
            let target = side.get_string(tag);
            !target.is_empty()
                && !is_same_name(&target, &base.get_string(tag))
                && is_same_name(&target, &base.get_string(other_tag))
        };
        is_swapped("send_true_to", "send_false_to") || is_swapped("send_false_to", "send_true_to")
    };
    let is_present = |group: &TagGroup| versions.iter().any(|version| version.find(group.first_tag()).is_some());
    // The `condition` of a step, or a compound one, is not a comparison operator.
    let is_operator = !ours.has_name("step") && ours.find("condition").is_some_and(|tag| tag.children().is_empty());
    let is_applicable = |group: &TagGroup| group.first_tag() != "condition" || is_operator;
    let filter = (swaps_targets(ours) || swaps_targets(theirs)).then_some(FILTER_GROUP);
    let groups = GROUPS.into_iter().filter(is_present).filter(is_applicable).chain(filter);
    groups.filter(|group| group.is_changed_differently(versions)).collect()
}

/// Whether two different edits of one `<condition>` interact. Edits to separate comparisons of a compound condition
/// do not, nor does one side's change of its structure with the other's change of a comparison.
pub(super) fn do_condition_edits_interact(versions: [&Element; 3]) -> bool {
    if !versions[1].has_name("condition") || !are_distinct(versions.map(hash_content)) {
        return false;
    }
    let [_, ours, theirs] = versions;
    let [base_structure, our_structure, their_structure] = versions.map(hash_boolean_structure);
    versions.iter().any(|version| version.find("conditions/condition").is_none())
        || ours.get_flag("negated", false) != theirs.get_flag("negated", false)
        || our_structure != base_structure && their_structure != base_structure
}

fn hash_boolean_structure(condition: &Element) -> u64 {
    let parts: Vec<u64> = condition.find_all("conditions/condition").map(hash_boolean_structure).collect();
    compute_digest((condition.get_flag("negated", false), condition.get_string("operator").trim_matches('-'), parts))
}

/// Whether rows are stored as several repeated tags side by side, which are paired by index.
pub(super) fn has_parallel_lists(parent: &Element) -> bool {
    let is_repeated = |tag: &str| parent.find_all(tag).nth(1).is_some();
    parent.has_name("file") && is_repeated("name") || is_repeated("filemask")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::registry::list_all_settings;
    use crate::settings::{RowStorage, SettingKind};

    #[test]
    fn groups_name_declared_tags() {
        let mut declared_tags = Vec::new();
        for (_, setting) in list_all_settings() {
            declared_tags.extend(setting.xml.split('/').map(str::to_owned));
            if let SettingKind::Grid(_, RowStorage::Numbered(count_tag)) = setting.kind {
                declared_tags.extend([count_tag.to_owned(), format!("{}#", setting.xml), format!("{}0", setting.xml)]);
            }
        }
        let tags = GROUPS.into_iter().chain([FILTER_GROUP, DATA_GRID_GROUP]).flat_map(|group| group.0);
        let undeclared: Vec<_> = tags
            .filter(|tag| {
                !HOP_CONDITION_GROUP.0.contains(tag) && !declared_tags.iter().any(|declared| declared == **tag)
            })
            .collect();
        assert!(undeclared.is_empty(), "{undeclared:?}");
    }
}
