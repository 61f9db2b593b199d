//! Renders a diff, or a whole file, as human-readable text.

use std::fmt::Write;

use samovar_translation::translate_location;

use super::file_normalization::{
    normalize_connection, normalize_error_handling, normalize_parameter, normalize_properties,
};
use super::graph_changes::{format_hop_state, get_type_name};
use super::normalization::{Node, Normalizer};
use super::{Change, ChangeKind, Diff, Line, LineKind};
use crate::document::{Document, Kind};

/// Quotes `text`, with control characters escaped so that a terminal does not interpret them.
fn quote_text(text: &str) -> String {
    if text.is_empty() { "nothing".into() } else { format!("\"{}\"", escape_control_characters(text)) }
}

/// Escapes control characters and bidirectional overrides.
pub fn escape_control_characters(text: &str) -> String {
    let is_hidden = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().fold(String::new(), |mut output, c| {
        if is_hidden(c) {
            output.extend(c.escape_default())
        } else {
            output.push(c)
        }
        output
    })
}

impl Change {
    /// The change in one line, without its step's name and its [`lines`](Self::lines).
    pub fn format_summary(&self) -> String {
        use ChangeKind::*;
        let [setting, before, after] = [&self.setting, &self.before, &self.after]
            .map(|text| escape_control_characters(text.as_deref().unwrap_or_default()));
        let setting = translate_location(&setting);
        let [old_value, new_value] =
            [&self.before, &self.after].map(|text| quote_text(text.as_deref().unwrap_or_default()));
        match self.kind {
            StepAdded => format!("Added ({after})"),
            StepRemoved => format!("Removed ({before})"),
            StepRenamed => format!("Renamed from {old_value}"),
            StepMoved => format!("Moved from {before} to {after}"),
            RowMoved | NoteMoved => {
                let [before, after] = [before, after].map(|position| translate_location(&position));
                tr!("{setting}: moved from {before} to {after}", setting, before, after)
            }
            HopAdded if after == "enabled" => tr!("{setting}: added", setting),
            HopAdded => tr!("{setting}: added ({after})", setting, after = translate_location(&after)),
            ParameterAdded | ConnectionAdded => tr!("{setting}: added", setting),
            HopRemoved | ParameterRemoved | ConnectionRemoved => tr!("{setting}: removed", setting),
            HopChanged => format!("{setting}: {before} → {after}"),
            _ if self.before.is_none() => tr!("{setting}: added ({after})", setting, after),
            _ if self.after.is_none() => tr!("{setting}: removed ({before})", setting, before),
            _ if !self.lines.is_empty() || before == after => tr!("{setting}: changed", setting),
            _ => format!("{setting}: {old_value} → {new_value}"),
        }
    }
}

impl Line {
    /// Renders the line after its sign, with `delimiters` around each run of changed words.
    fn render_line(&self, delimiters: [&str; 2]) -> String {
        let sign = ["  ", "- ", "+ ", "… "][self.kind as usize];
        let render_span = |span: &super::Span| {
            let text = escape_control_characters(&span.text.replace('\t', "    "));
            if span.is_changed { [delimiters[0], &text, delimiters[1]].concat() } else { text }
        };
        std::iter::once(sign.to_owned()).chain(self.spans.iter().map(render_span)).collect()
    }
}

/// Groups `changes` by step.
fn group_by_step(changes: &[Change]) -> Vec<Vec<&Change>> {
    let mut sorted_changes: Vec<&Change> = changes.iter().collect();
    sorted_changes.sort_by_key(|change| (change.step.is_none(), change.step_pair.unwrap_or(usize::MAX)));
    sorted_changes.chunk_by(|a, b| a.step == b.step).map(<[_]>::to_vec).collect()
}

impl Diff {
    /// "3 changes of logic".
    pub fn format_headline(&self) -> String {
        match self.changes.len() {
            0 => tr!("No change of logic").into(),
            change_count => tr_plural!("{count} change of logic", "{count} changes of logic", change_count),
        }
    }

    /// Summarizes the changes in `layout`, with all moves on one line.
    fn list_layout_summaries(&self) -> Vec<String> {
        let (moves, other_changes): (Vec<&Change>, Vec<&Change>) =
            self.layout.iter().partition(|change| matches!(change.kind, ChangeKind::StepMoved | ChangeKind::NoteMoved));
        let moved_names: Vec<String> =
            moves.iter().map(|change| change.step.as_deref().map_or_else(|| "a note".into(), quote_text)).collect();
        let format_change = |change: &&Change| {
            let summary = Change { lines: Vec::new(), ..(*change).clone() }.format_summary();
            change.step.as_ref().map_or_else(|| summary.clone(), |step| format!("{}, {summary}", quote_text(step)))
        };
        (!moved_names.is_empty())
            .then(|| format!("Moved: {}", moved_names.join(", ")))
            .into_iter()
            .chain(other_changes.iter().map(format_change))
            .collect()
    }

    /// Renders the diff for a terminal. Without colour, changed words are enclosed in `[-` and `-]`, or `{+` and `+}`,
    /// as in git.
    pub fn to_text(&self, use_colour: bool) -> String {
        let apply_style =
            |sgr_code: &str, text: String| if use_colour { format!("\x1b[{sgr_code}m{text}\x1b[0m") } else { text };
        let mut output = String::new();
        for changes in group_by_step(&self.changes) {
            let _ = writeln!(
                output,
                "{}",
                apply_style(
                    "1",
                    changes[0]
                        .step
                        .as_deref()
                        .map_or_else(|| "The file".into(), |step| format!("Step {}", quote_text(step)))
                )
            );
            for change in changes {
                let _ = writeln!(output, "  {}", change.format_summary());
                for line in &change.lines {
                    let (sgr_code, delimiters) = match line.kind {
                        LineKind::Removed => ("31", ["[-", "-]"]),
                        LineKind::Added => ("32", ["{+", "+}"]),
                        _ => ("2", ["", ""]),
                    };
                    let _ = writeln!(
                        output,
                        "    {}",
                        apply_style(
                            sgr_code,
                            line.render_line(if use_colour { ["\x1b[7m", "\x1b[27m"] } else { delimiters })
                        )
                    );
                }
            }
            output.push('\n');
        }
        if !self.layout.is_empty() {
            let _ = writeln!(
                output,
                "{}\n  {}\n",
                apply_style("1", "Layout and notes".into()),
                self.list_layout_summaries().join("\n  ")
            );
        }
        format!("{output}{}.\n", self.format_headline())
    }

    /// For a comment on a pull request.
    pub fn to_markdown(&self) -> String {
        let mut output = format!("**{}.**\n", self.format_headline());
        for changes in group_by_step(&self.changes) {
            let title = changes[0]
                .step
                .as_deref()
                .map_or_else(|| "The file".into(), |step| escape_markdown(&escape_control_characters(step)));
            let _ = writeln!(output, "\n#### {title}\n");
            for change in changes {
                let _ = writeln!(output, "- {}", escape_markdown(&change.format_summary()));
                if !change.lines.is_empty() {
                    let lines: Vec<String> = change.lines.iter().map(|line| line.render_line(["", ""])).collect();
                    let longest_run =
                        lines.iter().flat_map(|line| line.split(|c| c != '`')).map(str::len).max().unwrap_or(0);
                    let fence = "`".repeat(3.max(longest_run + 1));
                    let _ = writeln!(output, "  {fence}diff\n  {}\n  {fence}", lines.join("\n  "));
                }
            }
        }
        if !self.layout.is_empty() {
            let items: Vec<String> =
                self.list_layout_summaries().iter().map(|summary| escape_markdown(summary)).collect();
            let _ = writeln!(
                output,
                "\n<details><summary>Layout and notes</summary>\n\n- {}\n\n</details>",
                items.join("\n- ")
            );
        }
        output
    }
}

/// Escapes `text` so that Markdown renders it literally, with no mentions or links.
pub fn escape_markdown(text: &str) -> String {
    text.chars().fold(String::new(), |mut output, c| {
        match c {
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '#' | '|' | '~' | '&' | '$' | '!' => {
                output.extend(['\\', c])
            }
            '/' if output.ends_with(':') => output.push_str("&#8203;/"),
            '.' if output.ends_with("www") => output.push_str("&#8203;."),
            '@' => output.push_str("@&#8203;"),
            _ => output.push(c),
        }
        output
    })
}

/// Renders a file's logic in a fixed order, so that a line diff of two such texts is readable. Passwords are redacted.
pub fn render_canonical_text(document: &Document) -> String {
    let normalizer = Normalizer::new(&[document]);
    let mut sections: Vec<(String, Vec<String>)> = Vec::new();
    let list_sorted_settings = |node: &Node, location: &str| {
        let mut node = node.clone();
        sort_undeclared(&mut node);
        node.list_settings(location)
    };
    for parameter in document.parameters() {
        sections.push((
            format!("Parameter {}", quote_text(&parameter.name)),
            list_sorted_settings(&normalize_parameter(&parameter, &normalizer), ""),
        ));
    }
    for connection in document.connections() {
        sections.push((
            format!("Connection {}", quote_text(&connection.get_string("name"))),
            list_sorted_settings(&normalize_connection(connection, &normalizer), ""),
        ));
    }
    let mut hops: Vec<Vec<String>> = vec![Vec::new(); document.steps().len() + 1];
    for hop in document.hops() {
        let source_text =
            if hop.from_step.is_some() { String::new() } else { format!(" from {}", quote_text(&hop.from)) };
        let state = Some(format_hop_state(hop, document.kind()))
            .filter(|state| state != "enabled")
            .map_or_else(String::new, |state| format!(" ({state})"));
        hops[hop.from_step.map_or(0, |step| step + 1)]
            .push(format!("Hop{source_text} to {}{state}", quote_text(&hop.to)));
    }
    for (index, step) in document.steps().iter().enumerate() {
        let mut lines = list_sorted_settings(&normalizer.normalize_step(&step.element, document.kind()), "");
        let error_handling = document.find_error_handling(&step.name);
        lines.extend(
            normalize_error_handling(
                error_handling,
                error_handling.map_or("", |error_handling| &error_handling.target),
            )
            .list_settings("Error handling"),
        );
        if document.kind() == Kind::Transformation && !step.distributes() {
            hops[index + 1].sort();
        }
        lines.append(&mut hops[index + 1]);
        lines.extend((!step.is_drawn).then(|| "Not on the canvas".into()));
        sections.push((
            format!("Step {} ({})", quote_text(&step.name), escape_control_characters(&get_type_name(document, index))),
            lines,
        ));
    }
    sections.sort();
    let mut properties = list_sorted_settings(&normalize_properties(document, &normalizer), "");
    properties.append(&mut hops[0]);
    sections.insert(0, (if document.kind() == Kind::Job { "Job" } else { "Transformation" }.into(), properties));
    let render_section = |(title, lines): (String, Vec<String>)| {
        lines.iter().fold(title + "\n", |output, line| {
            output + "  " + &escape_control_characters(&line.replace('\t', "    ")) + "\n"
        })
    };
    sections.into_iter().map(render_section).collect::<Vec<_>>().join("\n")
}

/// Declared settings keep the form's order. Other tags are sorted by name, since their order in the file has no effect.
fn sort_undeclared(node: &mut Node) {
    node.children
        .sort_by_cached_key(|child| (!child.key.starts_with(':')).then(|| (child.key != "name", child.key.clone())));
    node.children.iter_mut().for_each(sort_undeclared);
}
