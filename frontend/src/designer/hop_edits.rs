//! Edits that connect, split and reconnect hops while preserving their roles.

use samovar_shared::canvas::catalogue;
use samovar_shared::canvas::hop_bindings::{HopBinding, is_error_hop, list_active_settings, list_hop_bindings};
use samovar_shared::canvas::scene::HopKind;
use samovar_shared::document::{Document, Edit, ErrorHandling, Hop, HopCondition, Kind, Target};
use samovar_shared::registry::get_step_type;
use samovar_shared::settings::{SemanticType, SettingKind};
use samovar_shared::steps::InputMode;

use crate::translation::{translate, translate_location};

/// A role that a hop can have, such as main output or error output.
#[derive(Clone, Debug, PartialEq)]
pub struct HopRole {
    pub title: String,
    pub kind: HopKind,
    pub is_current: bool,
    /// Another hop has this role, and would lose it.
    pub is_in_use: bool,
    pub edit: Edit,
}

fn create_role(title: &str, kind: HopKind, is_current: bool, edits: Vec<Edit>) -> HopRole {
    HopRole { title: title.to_owned(), kind, is_current, is_in_use: false, edit: Edit::Batch(edits) }
}

fn filter_hop_bindings(document: &Document, step: usize, is_target: bool) -> Vec<HopBinding> {
    list_hop_bindings(document, step).into_iter().filter(|binding| binding.is_target() == is_target).collect()
}

/// Returns edits that replace `old_name` with `new_name` in the target or source settings of `step`.
fn replace_step_references(
    document: &Document,
    step: usize,
    is_target: bool,
    old_name: &str,
    new_name: &str,
) -> Vec<Edit> {
    let matching_bindings =
        filter_hop_bindings(document, step, is_target).into_iter().filter(|binding| binding.refers_to(old_name));
    matching_bindings.map(|binding| binding.setting_ref.set(step, new_name)).collect()
}

/// Returns the roles that the settings of `step` define for a hop to or from `other_step`.
fn list_setting_roles(
    document: &Document,
    step: usize,
    is_target: bool,
    other_step: &str,
    clear_edits: &[Edit],
) -> Vec<HopRole> {
    let after_clearing = |edit: Edit| [clear_edits, &[edit]].concat();
    let existing_roles = filter_hop_bindings(document, step, is_target).into_iter().map(|binding| {
        let title = match binding.setting_ref.get_path().contains('[') {
            true if is_target => tr!("Case {label}", label = binding.label),
            _ if binding.setting_ref.setting.label.ends_with(" to") => {
                format!("{} {other_step}", translate_location(&binding.setting_ref.describe_location()))
            }
            _ => translate_location(&binding.setting_ref.describe_location()),
        };
        let edits = after_clearing(Edit::set(step, binding.setting_ref.get_path(), other_step));
        HopRole {
            is_in_use: binding.setting_ref.is_on() && !binding.refers_to(other_step),
            ..create_role(&title, binding.kind, binding.refers_to(other_step), edits)
        }
    });
    let (semantic_type, kind) =
        if is_target { (SemanticType::TargetStep, HopKind::Case) } else { (SemanticType::SourceStep, HopKind::Lookup) };
    let grids = list_active_settings(document, step)
        .into_iter()
        .filter(|setting| matches!(setting.setting.kind, SettingKind::Grid(..)));
    let new_row_roles = grids.filter_map(|grid| {
        let column =
            grid.setting.list_columns().into_iter().find(|column| column.get_semantic_type() == Some(semantic_type))?;
        let edits = after_clearing(grid.insert_row(step, grid.list_rows().len(), &[(column.name, other_step)]));
        Some(create_role(&tr!("A new row of {label}", label = translate(grid.setting.label)), kind, false, edits))
    });
    new_row_roles.chain(existing_roles).collect()
}

/// Returns the possible roles of `hop` as an output of its source step.
pub fn list_output_roles(document: &Document, hop: usize) -> Vec<HopRole> {
    let link = &document.hops()[hop];
    let Some((from, _)) = link.get_endpoints() else { return Vec::new() };
    let step = &document.steps()[from];
    if document.kind() == Kind::Job {
        return if step.element.get_flag("start", false) { Vec::new() } else { list_job_roles(hop, link.condition) };
    }
    let handling = document.find_error_handling(&link.from).cloned().unwrap_or_default();
    let is_error = is_error_hop(document, &link.from, &link.to);
    let mut clear_edits = replace_step_references(document, from, true, &link.to, "");
    let mut error_hop_edits = clear_edits.clone();
    clear_edits.extend(is_error.then_some(Edit::SetErrorHandling { step: from, error_handling: None }));

    let mut roles = list_setting_roles(document, from, true, &link.to, &clear_edits);
    let is_plain = !is_error && roles.iter().all(|role| !role.is_current);
    let is_sibling = |other: &&Hop| other.from_step == Some(from) && other.enabled && other.to_step != link.to_step;
    let has_other_outputs =
        document.hops().iter().filter(is_sibling).any(|other| !is_error_hop(document, &other.from, &other.to));
    if has_other_outputs && roles.is_empty() {
        for (title, kind, distributes) in [
            (tr!("Copy rows to all hops"), HopKind::Copy, false),
            (tr!("Distribute rows (round-robin)"), HopKind::Plain, true),
        ] {
            let edits = [clear_edits.as_slice(), &[Edit::SetDistributes { step: from, distributes }]].concat();
            roles.push(create_role(title, kind, is_plain && step.distributes() == distributes, edits));
        }
    } else {
        roles.push(create_role(tr!("Main output"), HopKind::Plain, is_plain, clear_edits));
    }
    if is_error
        || catalogue::find_by_element(document.kind(), &step.element)
            .is_some_and(|step_type| step_type.supports_error_hop)
    {
        let is_in_use = handling.enabled && !is_error;
        let handling = ErrorHandling { target: link.to.clone(), enabled: true, ..handling };
        error_hop_edits.push(Edit::SetErrorHandling { step: from, error_handling: Some(handling) });
        roles.push(HopRole {
            is_in_use,
            ..create_role(tr!("Rejected rows"), HopKind::Error, is_error, error_hop_edits)
        });
    }
    roles
}

fn list_job_roles(hop: usize, current_condition: HopCondition) -> Vec<HopRole> {
    let conditions = [
        (tr!("On success"), HopKind::True, HopCondition::Success),
        (tr!("On failure"), HopKind::Error, HopCondition::Failure),
        (tr!("Always"), HopKind::Plain, HopCondition::Always),
    ];
    let build_role = |(title, kind, condition)| {
        create_role(title, kind, condition == current_condition, vec![Edit::SetHopCondition { hop, condition }])
    };
    conditions.map(build_role).into()
}

/// Returns the possible roles of `hop` as an input of its target step.
pub fn list_input_roles(document: &Document, hop: usize) -> Vec<HopRole> {
    let link = &document.hops()[hop];
    let Some((_, to)) = link.get_endpoints() else { return Vec::new() };
    let clear_edits = replace_step_references(document, to, false, &link.from, "");
    let mut roles = list_setting_roles(document, to, false, &link.from, &clear_edits);
    let has_main_input = get_step_type(document, to)
        .is_some_and(|step_type| matches!(step_type.input, InputMode::Required | InputMode::Optional));
    if has_main_input && !roles.is_empty() {
        let is_in_use = list_main_inputs(document, to).iter().any(|&other| other != hop);
        roles.insert(
            0,
            HopRole {
                is_in_use,
                ..create_role(tr!("Main input"), HopKind::Plain, clear_edits.is_empty(), clear_edits)
            },
        );
    }
    roles
}

fn list_main_inputs(document: &Document, step: usize) -> Vec<usize> {
    let sources = filter_hop_bindings(document, step, false);
    let is_main = |hop: &Hop| {
        hop.to_step == Some(step)
            && hop.from_step.is_some()
            && !sources.iter().any(|binding| binding.refers_to(&hop.from))
    };
    (0..document.hops().len()).filter(|&hop| is_main(&document.hops()[hop])).collect()
}

/// Changes the target of `hop` to `to`. Its index is preserved, since that determines the round-robin order.
fn redirect_hop(document: &Document, hop: usize, to: usize) -> Vec<Edit> {
    let link = &document.hops()[hop];
    let step = &document.steps()[to];
    let Some(from) = link.from_step else { return Vec::new() };
    let build_set_edit =
        |path: &str, value: String| Edit::Set { target: Target::Hop(hop), path: path.to_owned(), value };
    let mut edits = vec![build_set_edit("to", step.name.clone())];
    edits.extend((document.kind() == Kind::Job).then(|| build_set_edit("to_nr", step.nr.to_string())));
    edits.extend(replace_step_references(document, from, true, &link.to, &step.name));
    if let Some(handling) =
        document.find_error_handling(&link.from).filter(|_| is_error_hop(document, &link.from, &link.to))
    {
        let handling = Some(ErrorHandling { target: step.name.clone(), ..handling.clone() });
        edits.push(Edit::SetErrorHandling { step: from, error_handling: handling });
    }
    edits
}

/// Inserts the unconnected `step` into `hop`.
pub fn insert_step(document: &Document, step: usize, hop: usize) -> Edit {
    let link = &document.hops()[hop];
    let Some((_, to)) = link.get_endpoints() else { return Edit::Batch(Vec::new()) };
    let mut edits = redirect_hop(document, hop, step);
    edits.extend(replace_step_references(document, to, false, &link.from, &document.steps()[step].name));
    edits.push(Edit::AddHop { from: step, to });
    edits.push(Edit::EnableHop { hop: document.hops().len(), enabled: link.enabled });
    Edit::Batch(edits)
}

/// Returns the edit that routes rows around `step`, if it has exactly one main input and one output.
fn bypass_step(document: &Document, step: usize) -> Option<Edit> {
    let is_output = |hop: &&Hop| {
        hop.from_step == Some(step)
            && hop.condition != HopCondition::Failure
            && !is_error_hop(document, &hop.from, &hop.to)
    };
    let outputs: Vec<&Hop> = document.hops().iter().filter(is_output).collect();
    let (&[input], &[output]) = (&list_main_inputs(document, step)[..], &outputs[..]) else { return None };
    let from = document.hops()[input].from_step?;
    let to = output.to_step?;
    if from == to || document.hops().iter().any(|hop| hop.get_endpoints() == Some((from, to))) {
        return None;
    }
    let mut edits = redirect_hop(document, input, to);
    edits.extend(replace_step_references(document, to, false, &output.from, &document.steps()[from].name));
    // If the output hop was disabled, the combined hop must be disabled too.
    edits.extend((!output.enabled).then_some(Edit::EnableHop { hop: input, enabled: false }));
    Some(Edit::Batch(edits))
}

/// Removes `hops` and `steps`, and connects the predecessor of consecutive removed steps to their successor.
pub fn remove_items(document: &Document, steps: &[usize], hops: &[usize]) -> Edit {
    let mut edits: Vec<Edit> = hops.iter().rev().copied().map(Edit::RemoveHop).collect();
    let mut current = document.apply(&Edit::Batch(edits.clone())).unwrap_or_else(|_| document.clone());
    let is_removed = |step: Option<usize>| step.is_some_and(|step| steps.binary_search(&step).is_ok());
    // Each bypass advances the hop's target by one step, so repeat until the target is not a removed step.
    for hop in 0..current.hops().len() {
        for _ in steps {
            let link = &current.hops()[hop];
            let removed_target = link.to_step.filter(|_| is_removed(link.to_step) && !is_removed(link.from_step));
            let Some(step) = removed_target else { break };
            let is_stale = |&other: &usize| {
                current.hops()[other].to_step == Some(step) && is_removed(current.hops()[other].from_step)
            };
            let detach_edits: Vec<Edit> = (0..current.hops().len()).filter(is_stale).map(detach_hop).collect();
            let Ok(cleared) = current.apply(&Edit::Batch(detach_edits)) else { break };
            let Some(edit) = bypass_step(&cleared, step) else { break };
            let Ok(next) = cleared.apply(&edit) else { break };
            current = next;
            edits.push(edit);
        }
    }
    edits.push(Edit::RemoveSteps(steps.to_vec()));
    Edit::Batch(edits)
}

/// Disconnects `hop` in a working copy without changing the indexes of later hops.
fn detach_hop(hop: usize) -> Edit {
    Edit::Set { target: Target::Hop(hop), path: "to".to_owned(), value: String::new() }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Builds steps named `a`, `b` and so on with `types`, and `hops` such as `"ab"`.
    fn build_transformation(types: &[&str], hops: &[&str]) -> Document {
        let format_step = |(kind, name)| format!("<step><name>{name}</name><type>{kind}</type></step>");
        let format_hop = |endpoints: &&str| {
            format!("<hop><from>{}</from><to>{}</to><enabled>Y</enabled></hop>", &endpoints[..1], &endpoints[1..])
        };
        let steps: String = types.iter().zip('a'..).map(format_step).collect();
        let hops: String = hops.iter().map(format_hop).collect();
        Document::parse(format!("<transformation><order>{hops}</order>{steps}</transformation>").as_bytes()).unwrap()
    }

    fn format_hops(document: &Document) -> Vec<String> {
        document.hops().iter().map(|hop| format!("{}{}", hop.from, hop.to)).collect()
    }

    fn apply_role(document: &Document, hop: usize, title: &str) -> Document {
        let role = list_output_roles(document, hop).into_iter().find(|role| role.title.starts_with(title)).unwrap();
        document.apply(&role.edit).unwrap()
    }

    #[test]
    fn a_hop_has_one_role_at_a_time() {
        let filter = build_transformation(&["FilterRows", "Dummy"], &["ab"]);
        let changed = apply_role(&apply_role(&filter, 0, "Send true rows to"), 0, "Send false rows to");
        let targets = ["send_true_to", "send_false_to"].map(|path| changed.steps()[0].element.get_string(path));
        assert_eq!(targets, ["", "b"]);
    }

    #[test]
    fn an_inserted_step_becomes_the_target_of_settings_and_error_hops() {
        for (kind, title) in [("FilterRows", "Send false rows to"), ("CsvInput", "Rejected rows")] {
            let before = apply_role(&build_transformation(&[kind, "Dummy", "Dummy"], &["ab"]), 0, title);
            let after = before.apply(&insert_step(&before, 2, 0)).unwrap();
            assert_eq!(format_hops(&after), ["ac", "cb"]);
            assert!(list_output_roles(&after, 0).iter().any(|role| role.title.starts_with(title) && role.is_current));
        }
    }

    #[test]
    fn removing_consecutive_steps_reconnects_their_neighbours() {
        let before = apply_role(
            &build_transformation(&["FilterRows", "Dummy", "Dummy", "Dummy"], &["cd", "ac", "bb"]),
            1,
            "Send true rows to",
        );
        assert_eq!(
            before.apply(&remove_items(&before, &[2], &[])).unwrap().steps()[0].element.get_string("send_true_to"),
            "d"
        );
        let chain = build_transformation(&["Dummy"; 4], &["cd", "ab", "bc"]);
        assert_eq!(format_hops(&chain.apply(&remove_items(&chain, &[1, 2], &[])).unwrap()), ["ad"]);
    }

    #[test]
    fn a_fork_is_not_rejoined_and_a_disabled_hop_stays_disabled() {
        let fork = build_transformation(&["Dummy"; 4], &["ab", "bc", "bd"]);
        assert!(fork.apply(&remove_items(&fork, &[1], &[])).unwrap().hops().is_empty());
        let with_disabled_hop = build_transformation(&["Dummy"; 3], &["ab", "bc"])
            .apply(&Edit::EnableHop { hop: 1, enabled: false })
            .unwrap();
        assert!(!with_disabled_hop.apply(&remove_items(&with_disabled_hop, &[1], &[])).unwrap().hops()[0].enabled);
    }
}
