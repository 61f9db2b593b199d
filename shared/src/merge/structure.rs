//! Resolves changes that span several elements (removed steps, renames and rerouted hops) before elements are merged.

use std::collections::{HashMap, HashSet};

use super::conflict::{ConflictRecorder, Side, format_hop_label};
use crate::diff::{Diff, Pair, Status};
use crate::document::{Document, Edit, EditError, Hop, Kind, Step, Target};
use crate::graph::StepGraph;
use crate::names::fold_name;
use crate::registry::get_step_type;

/// The three versions, edited so that they name each step alike and do not contradict each other's structure.
pub(super) struct Versions {
    pub base: Document,
    /// Indexed by [`Side`].
    pub sides: [Document; 2],
    /// Each side with only the renames applied.
    pub renamed_sides: [Document; 2],
}

pub(super) fn reconcile_structure(
    base: &Document,
    sides: [&Document; 2],
    diffs: &[Diff; 2],
    recorder: &mut ConflictRecorder<'_>,
) -> Result<Versions, EditError> {
    let pairs: [Vec<Pair>; 2] = diffs.each_ref().map(|diff| {
        let mut pairs: Vec<Pair> = diff.steps.iter().copied().filter(|pair| pair.before.is_some()).collect();
        pairs.sort_by_key(|pair| pair.before);
        pairs
    });
    let steps_with_new_hops: [HashSet<usize>; 2] = Side::ALL.map(|side| {
        let added_hops =
            diffs[side as usize].hops.iter().filter(|pair| pair.status == Status::Added).filter_map(|pair| pair.after);
        added_hops
            .filter_map(|hop| sides[side as usize].hops()[hop].get_endpoints())
            .flat_map(<[usize; 2]>::from)
            .collect()
    });

    // The base, ours and theirs.
    let mut renamed_versions = [base, sides[0], sides[1]].map(Document::clone);
    let mut removals: [Vec<usize>; 3] = Default::default();
    for (index, step) in base.steps().iter().enumerate() {
        let side_indexes = Side::ALL.map(|side| pairs[side as usize][index].after);
        if let [Some(ours), Some(theirs)] = side_indexes {
            let names = [&sides[0].steps()[ours].name, &sides[1].steps()[theirs].name];
            let side = match names.map(|name| *name != step.name) {
                [false, false] => continue,
                [true, true] if names[0] != names[1] => {
                    let reason = format!("ours renames it \"{}\", and theirs \"{}\"", names[0], names[1]);
                    recorder.choose_side(Some(&step.name), "Name", &reason)
                }
                [true, _] => Side::Ours,
                [false, true] => Side::Theirs,
            };
            // If one version rejects the name, the steps conflict when their elements are merged.
            let rename = |(document, step): (&Document, usize)| {
                document.apply(&Edit::Rename { step, name: names[side as usize].clone() })
            };
            let results: Result<Vec<_>, _> = renamed_versions.iter().zip([index, ours, theirs]).map(rename).collect();
            if let Ok(results) = results {
                renamed_versions.clone_from_slice(&results);
            }
        } else if let Some((side, side_index)) =
            Side::ALL.into_iter().find_map(|side| Some((side, side_indexes[side as usize]?)))
        {
            let action = match pairs[side as usize][index].status {
                Status::Same => steps_with_new_hops[side as usize].contains(&side_index).then_some("adds a hop to it"),
                Status::Renamed => Some("renames it"),
                _ => Some("changes it"),
            };
            let is_retained = action.is_some_and(|action| {
                recorder.choose_side(Some(&step.name), "", &side.describe_removal(action)) == side
            });
            // Without it in the base, the step and its hops count as added by the side that still has them.
            removals[0].push(index);
            removals[side as usize + 1].extend((!is_retained).then_some(side_index));
        }
    }
    let remove_steps = |version: usize| renamed_versions[version].apply(&Edit::RemoveSteps(removals[version].clone()));
    let mut versions = Versions {
        base: remove_steps(0)?,
        sides: [remove_steps(1)?, remove_steps(2)?],
        renamed_sides: [renamed_versions[1].clone(), renamed_versions[2].clone()],
    };
    resolve_rerouted_hops(&mut versions, recorder)?;
    resolve_added_branches(&mut versions, recorder)?;
    Ok(versions)
}

type HopKey = (String, String);

fn get_hop_key(hop: &Hop) -> HopKey {
    (fold_name(&hop.from), fold_name(&hop.to))
}

/// One side's replacement for a base hop that it removed. The other side does not have it.
#[derive(Default)]
struct Replacement {
    /// The indexes of new hops that leave the base hop's source.
    outgoing_hops: Vec<usize>,
    /// The indexes of new hops that reach its target.
    incoming_hops: Vec<usize>,
    /// The steps on a path of new hops from the source to the target.
    inserted_steps: Vec<usize>,
}

impl Replacement {
    fn from_new_hops(document: &Document, new_hops: &[usize], (from, to): &HopKey) -> Self {
        let filter_hops = |predicate: &dyn Fn(HopKey) -> bool| -> Vec<usize> {
            new_hops.iter().copied().filter(|index| predicate(get_hop_key(&document.hops()[*index]))).collect()
        };
        let edges: Vec<(usize, usize)> =
            new_hops.iter().filter_map(|index| document.hops()[*index].get_endpoints()).collect();
        let reversed_edges: Vec<(usize, usize)> = edges.iter().map(|(from, to)| (*to, *from)).collect();
        let find_reachable = |name: &str, edges: &[(usize, usize)]| {
            let mut reachable = HashSet::new();
            let mut pending: Vec<usize> = document.find_step_index(name).into_iter().collect();
            while let Some(step) = pending.pop() {
                pending
                    .extend(edges.iter().filter(|edge| edge.0 == step && reachable.insert(edge.1)).map(|edge| edge.1));
            }
            reachable
        };
        Self {
            outgoing_hops: filter_hops(&|key| key.0 == *from),
            incoming_hops: filter_hops(&|key| key.1 == *to),
            inserted_steps: (&find_reachable(from, &edges) & &find_reachable(to, &reversed_edges))
                .into_iter()
                .collect(),
        }
    }
}

/// A step inserted into a hop replaces that hop, so it conflicts with whatever else the other side does to the hop.
fn resolve_rerouted_hops(versions: &mut Versions, recorder: &mut ConflictRecorder<'_>) -> Result<(), EditError> {
    let collect_keys = |document: &Document| document.hops().iter().map(get_hop_key).collect::<HashSet<_>>();
    let base_keys = collect_keys(&versions.base);
    let side_keys = versions.sides.each_ref().map(collect_keys);
    let new_hops = Side::ALL.map(|side| {
        let is_new = |key: &HopKey| !base_keys.contains(key) && !side_keys[side.opposite() as usize].contains(key);
        let hops = versions.sides[side as usize].hops().iter().enumerate();
        hops.filter(|(_, hop)| is_new(&get_hop_key(hop))).map(|(index, _)| index).collect::<Vec<_>>()
    });
    let mut discarded_changes: [Replacement; 2] = Default::default();
    for hop in versions.base.hops() {
        let key = get_hop_key(hop);
        if side_keys.iter().all(|keys| keys.contains(&key)) {
            continue;
        }
        let retained_hops =
            versions.sides.each_ref().map(|side| side.hops().iter().find(|other| get_hop_key(other) == key));
        let replacements = Side::ALL.map(|side| match retained_hops[side as usize] {
            Some(_) => Replacement::default(),
            None => Replacement::from_new_hops(&versions.sides[side as usize], &new_hops[side as usize], &key),
        });
        let inserting_side = Side::ALL.into_iter().find(|side| !replacements[*side as usize].inserted_steps.is_empty());
        let reason = if replacements.iter().all(|replacement| !replacement.outgoing_hops.is_empty()) {
            "the two sides reconnect it to different target steps".into()
        } else if replacements.iter().all(|replacement| !replacement.incoming_hops.is_empty()) {
            "the two sides reconnect it to different source steps".into()
        } else if let Some(side) = inserting_side {
            match retained_hops[side.opposite() as usize] {
                None => side.describe_removal("inserts a step into it"),
                Some(other) if (other.enabled, other.condition) == (hop.enabled, hop.condition) => continue,
                // The list merge raises this same conflict for the hop's element, so one choice decides both.
                Some(_) => side.opposite().describe_removal("changes it"),
            }
        } else {
            continue;
        };
        let rejected_side = recorder.choose_side(Some(&hop.from), &format_hop_label(&hop.to), &reason).opposite();
        let replacement = &replacements[rejected_side as usize];
        let is_new_step = |step: &&usize| {
            let name = &versions.sides[rejected_side as usize].steps()[**step].name;
            versions.base.find_step(name).is_none()
                && versions.sides[rejected_side.opposite() as usize].find_step(name).is_none()
        };
        let discarded_changes = &mut discarded_changes[rejected_side as usize];
        discarded_changes.outgoing_hops.extend(&replacement.outgoing_hops);
        discarded_changes.incoming_hops.extend(&replacement.incoming_hops);
        discarded_changes.inserted_steps.extend(replacement.inserted_steps.iter().filter(is_new_step));
    }
    for (side, discarded_changes) in versions.sides.iter_mut().zip(discarded_changes) {
        let mut hops = [discarded_changes.outgoing_hops, discarded_changes.incoming_hops].concat();
        hops.sort_unstable();
        hops.dedup();
        let removals = hops.into_iter().rev().map(|hop| Edit::Remove { target: Target::Hop(hop), path: String::new() });
        *side =
            side.apply(&Edit::Batch(removals.chain([Edit::RemoveSteps(discarded_changes.inserted_steps)]).collect()))?;
    }
    Ok(())
}

/// The folded names of the steps among which each step distributes its rows round-robin, by its folded name.
fn list_distribution_targets(document: &Document) -> HashMap<String, HashSet<String>> {
    let graph = StepGraph::from_document(document);
    let list_targets = |(index, step): (usize, &Step)| {
        let named_targets = get_step_type(document, index).map(|step_type| step_type.list_target_steps(&step.element));
        let is_distributing = step.distributes() && named_targets.is_none_or(|targets| targets.is_empty());
        let edges = graph.get_outgoing_edges(index).iter().filter(|edge| is_distributing && !edge.is_error);
        (fold_name(&step.name), edges.map(|edge| fold_name(&document.steps()[edge.to].name)).collect())
    };
    document.steps().iter().enumerate().map(list_targets).collect()
}

/// If each side adds a branch to a step that distributes its rows, both branches would lose rows to the other.
fn resolve_added_branches(versions: &mut Versions, recorder: &mut ConflictRecorder<'_>) -> Result<(), EditError> {
    if versions.base.kind() == Kind::Job {
        return Ok(());
    }
    let base_graph = StepGraph::from_document(&versions.base);
    let targets = versions.sides.each_ref().map(list_distribution_targets);
    for (index, step) in versions.base.steps().iter().enumerate() {
        let name = fold_name(&step.name);
        let [Some(ours), Some(theirs)] = targets.each_ref().map(|targets| targets.get(&name)) else { continue };
        let base_count = base_graph.get_outgoing_edges(index).iter().filter(|edge| !edge.is_error).count();
        if ours.len().min(theirs.len()) <= base_count || ours.is_subset(theirs) || theirs.is_subset(ours) {
            continue;
        }
        let reason = "both sides add a hop from it, and it would distribute its rows between them";
        let rejected_side = recorder.choose_side(Some(&step.name), "Hops", reason).opposite();
        let document = &versions.sides[rejected_side as usize];
        let chosen_document = &versions.sides[rejected_side.opposite() as usize];
        let is_rejected_branch = |hop: &Hop| {
            let key = get_hop_key(hop);
            key.0 == name
                && versions.base.hops().iter().chain(chosen_document.hops()).all(|other| get_hop_key(other) != key)
        };
        let hops: Vec<usize> =
            (0..document.hops().len()).filter(|hop| is_rejected_branch(&document.hops()[*hop])).collect();
        let graph = StepGraph::from_document(document);
        let branch_steps = hops.iter().filter_map(|hop| document.hops()[*hop].to_step);
        let is_new_step = |index: &usize| {
            let name = &document.steps()[*index].name;
            versions.base.find_step(name).is_none() && chosen_document.find_step(name).is_none()
        };
        let new_steps = branch_steps
            .flat_map(|step| graph.list_downstream_steps(step).into_iter().chain([step]))
            .filter(is_new_step);
        let removals = hops.iter().rev().map(|hop| Edit::Remove { target: Target::Hop(*hop), path: String::new() });
        let edit = Edit::Batch(removals.chain([Edit::RemoveSteps(new_steps.collect())]).collect());
        versions.sides[rejected_side as usize] = document.apply(&edit)?;
    }
    Ok(())
}
