//! Groups the changes, their impact and the new problems into one card for each step.

use std::collections::{BTreeMap, HashSet};

use icondata_lu::{LuCircleCheck, LuFileCog, LuMove, LuTriangleAlert};
use samovar_translation::{translate, translate_location, translate_message};

use super::Review;
use super::changes::render_change;
use super::diagram::render_status_label;
use super::markup::{Tag, create_tag, render_icon};
use crate::canvas::Glyph;
use crate::canvas::layout::arrange_steps;
use crate::diagnostic::{Diagnostic, Severity};
use crate::diff::{Change, ChangeKind, OutputImpact, Status, StepImpact};
use crate::document::Kind;

/// Further names are collapsed.
const MAX_VISIBLE_CHIPS: usize = 8;

pub struct Card {
    /// The step that it is about, by its index in the scene.
    pub step: Option<usize>,
    /// The other steps that its changes affect.
    pub affected_steps: Vec<usize>,
    pub markup: Tag,
}

#[derive(Default)]
struct CardContents<'a> {
    changes: Vec<&'a Change>,
    problems: Vec<&'a Diagnostic>,
    step_impacts: Vec<&'a StepImpact>,
}

pub fn build_cards(review: &Review) -> Vec<Card> {
    let mut contents_by_step: BTreeMap<Option<usize>, CardContents> = BTreeMap::new();
    for change in &review.diff.changes {
        contents_by_step.entry(change.step_pair).or_default().changes.push(change);
    }
    let changed_steps: HashSet<usize> = contents_by_step.keys().flatten().copied().collect();
    for step_impact in &review.impact.step_impacts {
        // A step with no change of its own is affected by a changed hop, or else by a connection or a parameter.
        let is_hop_changed = |hop: usize| review.diff.hops[hop].status != Status::Same;
        let find_changed_incoming_hop =
            || review.scene.links.iter().find(|link| link.to == step_impact.step_pair && is_hop_changed(link.index));
        let cause_step = Some(step_impact.step_pair).filter(|step| changed_steps.contains(step));
        contents_by_step
            .entry(cause_step.or_else(|| find_changed_incoming_hop().map(|link| link.from)))
            .or_default()
            .step_impacts
            .push(step_impact);
    }
    for problem in &review.impact.new_problems {
        contents_by_step.entry(problem.step_index).or_default().problems.push(problem);
    }
    let mut cards: Vec<Card> =
        contents_by_step.iter().map(|(step, contents)| build_card(review, *step, contents)).collect();
    // Sort by the column that the automatic layout would assign, which follows the data flow.
    let hops: Vec<_> = review.scene.links.iter().map(|link| (link.from, link.to)).collect();
    let positions = arrange_steps(review.scene.nodes.len(), &hops);
    let get_sort_key = |step: usize| (positions[step].x as i64, review.scene.nodes[step].centre.y as i64);
    cards.sort_by_key(|card| card.step.map_or((i64::MAX, 0), get_sort_key));
    cards.extend(build_layout_card(&review.diff.layout));
    cards
}

fn render_heading(class: &str, glyph: Glyph, title: &str) -> Tag {
    let tile = create_tag("span", format!("card-icon {class}")).child(render_icon(glyph));
    create_tag("header", "").child(tile).child(create_tag("h3", "").text(title))
}

fn build_card(review: &Review, step: Option<usize>, contents: &CardContents) -> Card {
    let heading = match step.map(|step| (&review.scene.nodes[step], review.diff.steps[step].status)) {
        None => render_heading("family-utility", LuFileCog, tr!("The file")),
        Some((node, status)) => render_heading(node.appearance.css_class(), node.appearance.icon, &node.name)
            .child(create_tag("span", "card-type").text(translate(&node.appearance.title)))
            .children((status != Status::Same).then(|| render_status_label(status))),
    };
    let mut seen = HashSet::new();
    let affected_steps = contents
        .step_impacts
        .iter()
        .flat_map(|step_impact| std::iter::once(&step_impact.step_pair).chain(&step_impact.downstream_steps));
    let affected_steps: Vec<usize> =
        affected_steps.copied().filter(|&other| Some(other) != step && seen.insert(other)).collect();
    let changes = contents
        .changes
        .iter()
        .filter_map(|step_change| render_change(step_change, step_change.step.as_deref().filter(|_| step.is_none())));
    let markup = create_tag("div", "card")
        .child(heading)
        .children(contents.problems.iter().copied().map(render_problem))
        .children(create_tag("ul", "").children(changes).into_non_empty())
        .children(render_impact(review, &contents.step_impacts, &affected_steps));
    Card { step, affected_steps, markup }
}

fn render_problem(problem: &Diagnostic) -> Tag {
    let location = translate_location(&problem.setting);
    let title = match (problem.severity, location.is_empty()) {
        (Severity::Error, true) => tr!("New error:").to_owned(),
        (Severity::Error, false) => tr!("New error in {location}:", location),
        (Severity::Warning, true) => tr!("New warning:").to_owned(),
        (Severity::Warning, false) => tr!("New warning in {location}:", location),
    };
    let label = create_tag("span", "").child(create_tag("strong", "").text(title + " "));
    create_tag("p", format!("notice {}", problem.severity.name()))
        .child(render_icon(LuTriangleAlert))
        .child(label.text(translate_message(&problem.message)))
}

/// Renders one chip for each distinct name.
fn render_chips<'a>(class: &str, names: impl Iterator<Item = &'a String>) -> Option<Tag> {
    let mut seen = HashSet::new();
    let names: Vec<&String> = names.filter(|name| seen.insert(*name)).collect();
    let render_chip_list =
        |names: &[&String]| names.iter().map(|name| create_tag("span", "chip").text(name)).collect::<Vec<_>>();
    let (visible_names, collapsed_names) =
        names.split_at(if names.len() > MAX_VISIBLE_CHIPS + 2 { MAX_VISIBLE_CHIPS } else { names.len() });
    let collapsed_chips = (!collapsed_names.is_empty()).then(|| {
        let summary = create_tag("summary", "").text(tr!("{count} more", count = collapsed_names.len()));
        create_tag("details", "")
            .child(summary)
            .child(create_tag("div", "chips").children(render_chip_list(collapsed_names)))
    });
    create_tag("div", format!("chips {class}"))
        .children(render_chip_list(visible_names))
        .children(collapsed_chips)
        .into_non_empty()
}

fn render_impact(review: &Review, step_impacts: &[&StepImpact], affected_steps: &[usize]) -> Option<Tag> {
    let is_job = review.after.kind() == Kind::Job;
    let fields = match step_impacts.iter().any(|step_impact| step_impact.affects_all_fields) {
        _ if is_job => None,
        true => {
            (!affected_steps.is_empty()).then(|| create_tag("div", "muted").text(tr!("Any field, or the set of rows")))
        }
        false => render_chips("mono", step_impacts.iter().flat_map(|step_impact| &step_impact.fields)),
    };
    let steps = render_chips("", affected_steps.iter().map(|&step| &review.scene.nodes[step].name));
    let mut targets: BTreeMap<&String, Vec<&OutputImpact>> = BTreeMap::new();
    for target in step_impacts.iter().flat_map(|step_impact| &step_impact.outputs) {
        targets.entry(&target.step).or_default().push(target);
    }
    let written_columns = targets.into_values().map(|step_outputs| {
        let columns = render_chips("mono", step_outputs.iter().flat_map(|target| &target.columns));
        create_tag("div", "written")
            .child(
                create_tag("div", "")
                    .child(create_tag("strong", "").text(&step_outputs[0].target))
                    .text(" ")
                    .text(tr!("written by {step}", step = step_outputs[0].step)),
            )
            .child(columns.unwrap_or_else(|| create_tag("div", "muted").text(tr!("Any column"))))
    });
    let written_columns = create_tag("div", "").children(written_columns).into_non_empty();
    let rows = [
        (tr!("Fields"), fields),
        (if is_job { tr!("Entries") } else { tr!("Steps") }, steps),
        (tr!("Columns"), written_columns),
    ];
    let rows = rows
        .into_iter()
        .filter_map(|(term, names)| Some([create_tag("dt", "").text(term), create_tag("dd", "").child(names?)]));
    let list = create_tag("dl", "").children(rows.flatten()).into_non_empty()?;
    Some(create_tag("footer", "").child(create_tag("h4", "").text(tr!("Affects"))).child(list))
}

fn build_layout_card(changes: &[Change]) -> Option<Card> {
    let (moves, other_changes): (Vec<&Change>, Vec<&Change>) =
        changes.iter().partition(|change| change.kind == ChangeKind::StepMoved);
    let moved_steps = render_chips("", moves.iter().filter_map(|change| change.step.as_ref()));
    let moved_steps = moved_steps.map(|names| {
        create_tag("li", "change").child(create_tag("span", "change-label").text(tr!("Moved"))).child(names)
    });
    let list = create_tag("ul", "").children(moved_steps).children(
        other_changes.iter().filter_map(|step_change| render_change(step_change, step_change.step.as_deref())),
    );
    let heading = render_heading("family-utility", LuMove, tr!("Layout and notes"))
        .child(create_tag("span", "card-type").text(tr!("No effect on a run")));
    Some(Card {
        step: None,
        affected_steps: Vec::new(),
        markup: create_tag("div", "card apart").child(heading).child(list.into_non_empty()?),
    })
}

impl Review {
    /// Renders the counts of changes, new problems and resolved problems.
    pub fn render_summary(&self) -> Tag {
        let problems = &self.impact.new_problems;
        let resolved_count = self.impact.resolved_problem_count;
        let render_badge = |class: &str, text: String| create_tag("span", format!("badge {class}")).text(text);
        let highest_severity = problems.iter().map(|problem| problem.severity).min();
        create_tag("div", "summary")
            .children(self.diff.is_logic_unchanged().then(|| render_icon(LuCircleCheck)))
            .child(create_tag("h2", "").text(self.diff.format_headline()))
            .children(highest_severity.map(Severity::name).map(|class| {
                render_badge(class, tr_plural!("{count} new problem", "{count} new problems", problems.len()))
            }))
            .children((resolved_count > 0).then(|| {
                render_badge(
                    "success",
                    tr_plural!("{count} problem resolved", "{count} problems resolved", resolved_count),
                )
            }))
    }

    /// Renders the placeholder that is shown when there are no cards.
    pub fn render_empty_state(&self) -> Option<Tag> {
        let message = tr!("Any differences, such as modification dates or tag order, have no effect on a run.");
        self.cards.is_empty().then(|| create_tag("p", "empty").text(message))
    }
}
