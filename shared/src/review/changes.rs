//! One change as markup: a value before and after, a row of a grid, or code line by line.

use icondata_lu::LuArrowRight;
use samovar_translation::translate_location;

use super::markup::{Tag, create_tag, render_icon};
use crate::diff::{Change, ChangeKind, Line, LineKind, Span};

/// The settings of a whole step or connection are collapsed when they exceed this number of lines.
const MAX_EXPANDED_LINES: usize = 14;

/// Renders `change`. `step_name` is set if the card's heading does not name the step.
pub fn render_change(change: &Change, step_name: Option<&str>) -> Option<Tag> {
    use ChangeKind::*;
    let item = create_tag("li", "change");
    let render_label = |text: &str| {
        let text = step_name.map_or_else(|| text.to_owned(), |step_name| format!("{step_name}: {text}"));
        create_tag("span", "change-label").text(text)
    };
    let setting = render_label(&translate_location(change.setting.as_deref().unwrap_or_default()));
    let before = change.before.as_deref();
    let after = change.after.as_deref();
    Some(match change.kind {
        StepAdded | StepRemoved => item.children(render_all_settings(change)).into_non_empty()?,
        ParameterAdded | ParameterRemoved | ConnectionAdded | ConnectionRemoved => item
            .child(render_signed_label(change, render_label(&change.format_summary())))
            .children(render_all_settings(change)),
        HopAdded | HopRemoved => item.child(render_signed_label(change, render_label(&change.format_summary()))),
        StepRenamed => item.child(render_label(tr!("Name"))).child(render_value_pair(before, after)),
        HopChanged => {
            let [before, after] = [before, after].map(|state| state.map(translate_location));
            item.child(setting).child(render_value_pair(before.as_deref(), after.as_deref()))
        }
        RowMoved | NoteMoved | StepMoved => item.child(render_label(&change.format_summary())),
        _ if !change.lines.is_empty() => item.child(setting).child(render_code(&change.lines)),
        _ if before.is_none() || after.is_none() => {
            let kind = if after.is_some() { LineKind::Added } else { LineKind::Removed };
            let build_line = |text: &str| Line { kind, spans: vec![Span { text: text.into(), is_changed: false }] };
            item.child(setting).child(render_code(&before.or(after)?.lines().map(build_line).collect::<Vec<_>>()))
        }
        _ if before == after => {
            item.child(setting).child(create_tag("span", "value-pair").text(tr!("Changed; its value is not shown")))
        }
        _ => item.child(setting).child(render_value_pair(before, after)),
    })
}

fn render_signed_label(change: &Change, label: Tag) -> Tag {
    create_tag("span", if change.after.is_some() { "signed is-added" } else { "signed is-removed" }).child(label)
}

fn render_value_pair(before: Option<&str>, after: Option<&str>) -> Tag {
    let render_value = |name, text: Option<&str>| match text.unwrap_or_default() {
        "" => create_tag(name, "nothing").text(tr!("nothing")),
        text => create_tag(name, "").text(text),
    };
    create_tag("span", "value-pair")
        .child(render_value("del", before))
        .child(render_icon(LuArrowRight))
        .child(render_value("ins", after))
}

/// All the settings of what was added or removed.
fn render_all_settings(change: &Change) -> Option<Tag> {
    let line_count = change.lines.len();
    match line_count {
        0 => None,
        1..=MAX_EXPANDED_LINES => Some(render_code(&change.lines)),
        _ => {
            let summary = create_tag("summary", "").text(tr!("Its settings, {line_count} lines", line_count));
            Some(create_tag("details", "").child(summary).child(render_code(&change.lines)))
        }
    }
}

fn render_code(lines: &[Line]) -> Tag {
    let render_line = |line: &Line| {
        let (class, tag_name) = match line.kind {
            LineKind::Same => ("", "span"),
            LineKind::Gap => ("gap", "span"),
            LineKind::Removed => ("is-removed", "del"),
            LineKind::Added => ("is-added", "ins"),
        };
        line.spans.iter().fold(create_tag("div", class), |line, span| {
            let text = span.text.replace('\t', "    ");
            if span.is_changed { line.child(create_tag(tag_name, "").text(text)) } else { line.text(text) }
        })
    };
    create_tag("div", "lines").children(lines.iter().map(render_line))
}
