//! Copies and pastes steps as the XML that Spoon puts on the clipboard.

use std::collections::{HashMap, HashSet};

use super::editor::{EditResult, Editor, parse_element};
use super::references::find_step_references;
use crate::document::{Document, ERROR_HANDLING_PATH, Kind, NOTE_PATH, Note, Point, Step, generate_unique_name};
use crate::names::{fold_name, is_same_connection};
use crate::xml::{Element, Layout};

/// The clipboard's root tag, and the path from there to its steps.
fn get_clipboard_paths(kind: Kind) -> (&'static str, &'static str) {
    (kind.select_by_kind("transformation-steps", "job-jobentries"), kind.select_by_kind("steps/step", "entry"))
}

/// The path of each kind of definition that steps refer to by name, and the suffix of the tags that hold such a name.
/// Spoon ignores these elements on the clipboard.
const DEFINITIONS: [(&str, &str); 2] =
    [("connection", "connection"), ("info/partitionschemas/partitionschema", "schema_name")];

impl Document {
    /// Returns clipboard XML for the selected steps and notes, with the hops and error handling between those steps,
    /// and the connections and partition schemas that they use.
    pub fn copy_selection(&self, step_indexes: &[usize], note_indexes: &[usize]) -> String {
        let (tag, step_path) = get_clipboard_paths(self.kind());
        let mut clipboard = Element::new(tag);
        let layout = Layout::default();
        let mut add_element = |path: &str, element: &Element| clipboard.insert_row(path, usize::MAX, element, &layout);
        let is_selected = |step: Option<usize>| step.is_some_and(|step| step_indexes.contains(&step));
        for step in step_indexes.iter().filter_map(|&index| self.steps().get(index)) {
            add_element(step_path, &step.element);
        }
        for (element, hop) in self.root().find_all(self.kind().hop_path()).zip(self.hops()) {
            if is_selected(hop.from_step) && is_selected(hop.to_step) {
                add_element(self.kind().hop_path(), element);
            }
        }
        for note in note_indexes.iter().filter_map(|&index| self.notes().get(index)) {
            add_element(NOTE_PATH, &note.element);
        }
        for (element, error_handling) in self.root().find_all(ERROR_HANDLING_PATH).zip(self.error_handling()) {
            if is_selected(self.find_step_index(&error_handling.source))
                && is_selected(self.find_step_index(&error_handling.target))
            {
                add_element(ERROR_HANDLING_PATH, element);
            }
        }
        for (path, tag_suffix) in DEFINITIONS {
            let mut names = Vec::new();
            for step in step_indexes.iter().filter_map(|&index| self.steps().get(index)) {
                let is_reference = |leaf: &Element| leaf.name().to_ascii_lowercase().ends_with(tag_suffix);
                step.element.visit_leaves(&is_reference, &mut |_, leaf| names.push(leaf.get_text()));
            }
            for definition in self.root().find_all(path) {
                if names.iter().any(|name| is_same_connection(name, &definition.get_string("name"))) {
                    add_element(path, definition);
                }
            }
        }
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}\n", clipboard.to_xml())
    }
}

/// Whether two connections point to the same database. Partition schemas have none of these tags, and so compare equal.
fn have_same_endpoint(definition: &Element, other: &Element) -> bool {
    ["type", "server", "port", "database"].iter().all(|tag| definition.get_string(tag) == other.get_string(tag))
}

impl Editor<'_> {
    /// Adds the definitions in `clipboard` that the file lacks. One whose name is used by a connection to another
    /// database is renamed, in the steps of `clipboard` too.
    fn paste_definitions(&mut self, clipboard: &mut Element) -> EditResult {
        for (path, tag_suffix) in DEFINITIONS {
            for mut definition in clipboard.find_all(path).cloned().collect::<Vec<_>>() {
                let old_name = definition.get_string("name");
                let find_existing = |name: &str| {
                    self.root.find_all(path).find(|existing| is_same_connection(&existing.get_string("name"), name))
                };
                let name = generate_unique_name(&old_name, &|name| {
                    find_existing(name).is_some_and(|existing| !have_same_endpoint(existing, &definition))
                });
                let is_missing = find_existing(&name).is_none();
                if name != old_name {
                    let mut paths = Vec::new();
                    let is_reference = |leaf: &Element| {
                        leaf.name().to_ascii_lowercase().ends_with(tag_suffix)
                            && is_same_connection(&leaf.get_text(), &old_name)
                    };
                    clipboard.visit_leaves(&is_reference, &mut |path, _| paths.push(path.to_owned()));
                    for path in paths {
                        clipboard.set(&path, &name, self.layout);
                    }
                    definition.set("name", &name, self.layout);
                }
                if is_missing {
                    self.append_element(path, &definition)?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn paste_selection(&mut self, xml: &str, position: Option<Point>) -> EditResult {
        let kind = self.original.kind();
        let (tag, step_path) = get_clipboard_paths(kind);
        let mut clipboard = parse_element(tag, xml.trim())?;
        self.paste_definitions(&mut clipboard)?;
        let steps: Vec<Step> = clipboard.find_all(step_path).map(|element| Step::read(element, kind)).collect();
        let notes: Vec<Note> = clipboard.find_all(NOTE_PATH).map(Note::read).collect();

        let positions = steps.iter().map(|step| step.position).chain(notes.iter().map(|note| note.position));
        let top_left = positions.reduce(|a, b| Point { x: a.x.min(b.x), y: a.y.min(b.y) }).unwrap_or_default();
        let position = position.unwrap_or(Point { x: top_left.x.saturating_add(32), y: top_left.y.saturating_add(32) });
        let translate_point = |point: Point| Point {
            x: point.x.saturating_sub(top_left.x).saturating_add(position.x),
            y: point.y.saturating_sub(top_left.y).saturating_add(position.y),
        };

        let mut used_names: HashSet<String> = self.original.steps().iter().map(|step| fold_name(&step.name)).collect();
        let mut names = Vec::new();
        for step in &steps {
            let name = generate_unique_name(&step.name, &|name| used_names.contains(&fold_name(name)));
            used_names.insert(fold_name(&name));
            names.push(name);
        }
        let new_names: HashMap<_, _> =
            steps.iter().zip(&names).map(|(step, name)| ((fold_name(&step.name), step.nr), name)).collect();
        let find_new_name = |name: &str, nr: i32| new_names.get(&(fold_name(name), nr));

        for (step, name) in steps.iter().zip(&names) {
            let mut element = step.element.clone();
            for path in find_step_references(&step.element, &|name| {
                kind == Kind::Transformation && find_new_name(name, 0).is_some()
            }) {
                element.set(
                    &path,
                    find_new_name(&step.element.get_string(&path), 0).map_or("", |name| name),
                    self.layout,
                );
            }
            self.add_step(element, name, translate_point(step.position))?;
        }
        for (path, endpoint_tags) in
            [(kind.hop_path(), ["from", "to"]), (ERROR_HANDLING_PATH, ["source_step", "target_step"])]
        {
            for link in clipboard.find_all(path) {
                let mut link = link.clone();
                let are_endpoints_pasted = endpoint_tags.iter().all(|endpoint_tag| {
                    let nr_path = format!("{endpoint_tag}_nr");
                    let nr = link.get_string(&nr_path).parse().unwrap_or(0);
                    let Some(name) = find_new_name(&link.get_string(endpoint_tag), nr) else { return false };
                    link.set(endpoint_tag, name, self.layout) && (nr == 0 || link.set(&nr_path, "0", self.layout))
                });
                if are_endpoints_pasted {
                    self.append_element(path, &link)?;
                }
            }
        }
        for Note { mut element, position: note_position, .. } in notes {
            let Point { x, y } = translate_point(note_position);
            for (path, value) in Note::POSITION_PATHS.into_iter().zip([x, y]) {
                element.set(path, &value.to_string(), self.layout);
            }
            self.append_element(NOTE_PATH, &element)?;
        }
        Ok(())
    }
}
