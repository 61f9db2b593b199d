//! Applies each [`Edit`] as a minimal patch to the tree.

use crate::document::{
    Document, ERROR_HANDLING_PATH, Edit, EditError, ErrorHandling, HopCondition, Kind, NOTE_PATH, Note, Parameter,
    Point, Step, Target, format_flag,
};
use crate::names::is_same_name;
use crate::xml;
use crate::xml::{Element, Layout};

pub(super) type EditResult<T = ()> = Result<T, EditError>;

/// The order in which Kettle writes the children of the root that edits can add.
const SECTIONS: [&str; 7] =
    ["connection", "order", "step", "step_error_handling", "slave-step-copy-partition-distribution", "entries", "hops"];

impl Document {
    /// Returns the document with `edit` applied. It shares every unchanged element with this one.
    pub fn apply(&self, edit: &Edit) -> EditResult<Document> {
        let mut editor = Editor::new(self);
        match edit {
            Edit::ReplaceSource(text) if *text == self.to_text() => {}
            Edit::ReplaceSource(text) => {
                return Ok(Document::from_tree(self.tree().reparse(validate_characters(text)?)?)?);
            }
            Edit::Batch(edits) if !edits.iter().all(preserves_indexes) => {
                return edits.iter().try_fold(self.clone(), |document, edit| document.apply(edit));
            }
            _ => editor.apply(edit)?,
        }
        editor.finish()
    }

    /// The element that an edit's path starts from.
    pub fn find_element(&self, target: Target) -> Option<&Element> {
        self.root().find(&self.get_path(target))
    }

    /// The path from the root to a target.
    pub fn get_path(&self, target: Target) -> String {
        match target {
            Target::Root => String::new(),
            Target::Info => self.kind().info_path().into(),
            Target::Step(index) => format!("{}[{index}]", self.kind().step_path()),
            Target::Hop(index) => format!("{}[{index}]", self.kind().hop_path()),
            Target::Note(index) => format!("{NOTE_PATH}[{index}]"),
            Target::Connection(index) => format!("connection[{index}]"),
        }
    }
}

/// Whether later edits can reuse the current views, so that moving 1,000 steps rebuilds them once.
fn preserves_indexes(edit: &Edit) -> bool {
    match edit {
        Edit::Batch(edits) => edits.iter().all(preserves_indexes),
        Edit::InsertRow { target, .. } => matches!(target, Target::Step(_)),
        _ => matches!(edit, Edit::Move { .. } | Edit::MoveNote { .. } | Edit::Set { .. } | Edit::EnableHop { .. }),
    }
}

fn validate_characters(text: &str) -> EditResult<&str> {
    xml::find_invalid_character(text)
        .map_or(Ok(text), |character| Err(EditError::UnwritableCharacter(character.into())))
}

/// Parses `text` as an element whose tag must be the last component of `path`.
pub(super) fn parse_element(path: &str, text: &str) -> EditResult<Element> {
    let element = Element::parse(validate_characters(text)?)?;
    let expected = path.rsplit('/').next().and_then(|part| part.split('[').next()).unwrap_or(path);
    if !element.has_name(expected) {
        return Err(EditError::WrongElement { expected: expected.into(), actual: element.name().into() });
    }
    Ok(element)
}

fn require_path(exists: bool, path: &str) -> EditResult {
    if exists { Ok(()) } else { Err(EditError::PathNotFound(path.into())) }
}

/// A document being edited: `root` changes, while `original` keeps the views that indexes refer to.
pub(super) struct Editor<'a> {
    pub original: &'a Document,
    pub root: Element,
    pub layout: &'a Layout,
}

impl<'a> Editor<'a> {
    pub fn new(original: &'a Document) -> Self {
        Self { original, root: original.root().clone(), layout: original.layout() }
    }

    fn finish(self) -> EditResult<Document> {
        if self.root == *self.original.root() {
            return Ok(self.original.clone());
        }
        Ok(self.original.with_root(self.root)?)
    }

    fn apply(&mut self, edit: &Edit) -> EditResult {
        let kind = self.original.kind();
        match edit {
            Edit::Batch(edits) => edits.iter().try_for_each(|edit| self.apply(edit)),
            Edit::Move { step, to } => self.move_step(*step, *to),
            Edit::AddStep { xml, position } => {
                let step = parse_element(kind.step_path(), xml)?;
                let name = self.original.generate_unique_name(
                    &step.find_text("name").or(step.find_text("type")).ok_or(EditError::EmptyName)?,
                );
                self.add_step(step, &name, *position)
            }
            Edit::RemoveSteps(steps) => self.remove_steps(steps),
            Edit::Rename { step, name } => self.rename_step(*step, validate_characters(name)?),
            Edit::ReplaceStep { step, xml } => {
                let element = parse_element(kind.step_path(), xml)?;
                self.rename_step(*step, &element.get_string("name"))?;
                let path = self.resolve_path(Target::Step(*step), "")?;
                require_path(
                    self.root.edit(&path, self.layout, &mut |old| old.replace_verbatim(element.clone())),
                    &path,
                )
            }
            Edit::SetCopies { step, copies } if self.get_step(*step)?.copies() == *copies => Ok(()),
            Edit::SetCopies { step, copies } => self.set_value(Target::Step(*step), "copies", copies),
            Edit::SetDistributes { step, distributes } if self.get_step(*step)?.distributes() == *distributes => Ok(()),
            Edit::SetDistributes { step, distributes } => {
                self.set_value(Target::Step(*step), "distribute", format_flag(*distributes))
            }
            Edit::SetErrorHandling { step, error_handling } => self.set_error_handling(*step, error_handling.as_ref()),
            Edit::AddHop { from, to } => self.add_hop(*from, *to),
            Edit::RemoveHop(hop) => self.remove_hop(*hop),
            Edit::EnableHop { hop, enabled } => self.set_value(Target::Hop(*hop), "enabled", format_flag(*enabled)),
            Edit::SetHopCondition { .. } if kind == Kind::Transformation => Ok(()),
            Edit::SetHopCondition { hop, condition } => {
                if *condition != HopCondition::Always {
                    self.set_value(Target::Hop(*hop), "evaluation", format_flag(*condition == HopCondition::Success))?;
                }
                self.set_value(Target::Hop(*hop), "unconditional", format_flag(*condition == HopCondition::Always))
            }
            Edit::AddNote { text, position } => {
                let x = position.x.to_string();
                let y = position.y.to_string();
                let values = [
                    ("note", validate_characters(text)?),
                    ("xloc", &x),
                    ("yloc", &y),
                    ("width", "160"),
                    ("heigth", "48"),
                ];
                self.append_element(NOTE_PATH, &Element::with_values("notepad", &values))
            }
            Edit::MoveNote { note, to } => self.set_position(Target::Note(*note), Note::POSITION_PATHS, *to),
            Edit::RemoveNote(note) => self.remove_element(Target::Note(*note), ""),
            Edit::SetParameters(parameters) => self.set_parameters(parameters),
            Edit::AddConnection { xml } => self.append_element("connection", &parse_element("connection", xml)?),
            Edit::Set { target, path, value } => self.set_value(*target, path, value),
            Edit::SetXml { target, path, xml } => {
                let path = self.resolve_path(*target, path)?;
                let layout = self.layout;
                let element = parse_element(&path, xml)?;
                require_path(self.root.edit(&path, layout, &mut |old| old.replace(element.clone(), layout)), &path)
            }
            Edit::Remove { target, path } => self.remove_element(*target, path),
            Edit::InsertRow { target, path, index, xml } => {
                let path = self.resolve_path(*target, path)?;
                require_path(self.root.insert_row(&path, *index, &parse_element(&path, xml)?, self.layout), &path)
            }
            Edit::MoveRow { target, path, from, to } => {
                let path = self.resolve_path(*target, path)?;
                require_path(self.root.move_row(&path, *from, *to), &path)
            }
            Edit::Paste { xml, position } => self.paste_selection(xml, *position),
            Edit::ReplaceSource(_) => unreachable!("`Document::apply` replaces the source"),
        }
    }

    pub fn get_step(&self, index: usize) -> EditResult<&'a Step> {
        self.original
            .steps()
            .get(index)
            .ok_or_else(|| EditError::PathNotFound(self.original.get_path(Target::Step(index))))
    }

    /// The path from the root, for a target that exists.
    fn resolve_path(&self, target: Target, resolve_path: &str) -> EditResult<String> {
        let base_path = self.original.get_path(target);
        require_path(target == Target::Info || self.root.find(&base_path).is_some(), &base_path)?;
        Ok(xml::join_path(&base_path, resolve_path))
    }

    pub fn set_value(&mut self, target: Target, path: &str, value: &str) -> EditResult {
        let path = self.resolve_path(target, path)?;
        require_path(self.root.set(&path, validate_characters(value)?, self.layout), &path)
    }

    pub fn remove_element(&mut self, target: Target, path: &str) -> EditResult {
        let path = self.resolve_path(target, path)?;
        require_path(self.root.remove(&path), &path)
    }

    /// A hand-written step may have no position tags, and so be at 0, 0. Moving it back there removes the added tags.
    fn move_step(&mut self, index: usize, to: Point) -> EditResult {
        let target = Target::Step(index);
        let kind = self.original.kind();
        let step = self.root.find(&self.resolve_path(target, "")?).cloned().unwrap_or_else(|| Element::new("step"));
        if Point::read(&step, kind.position_paths()) == to {
            return Ok(());
        }
        self.set_position(target, kind.position_paths(), to)?;
        match step.find("GUI") {
            _ if to != Point::default() || step.find(kind.drawn_path()).is_some() => Ok(()),
            Some(gui) if gui.children().len() == 2 => self.remove_element(target, "GUI"),
            _ => kind.position_paths().iter().try_for_each(|path| self.remove_element(target, path)),
        }
    }

    fn set_position(&mut self, target: Target, [x, y]: [&str; 2], to: Point) -> EditResult {
        self.set_value(target, x, &to.x.to_string())?;
        self.set_value(target, y, &to.y.to_string())
    }

    /// Adds an element after the others at `path`, in the section of the file where Kettle writes it.
    pub fn append_element(&mut self, path: &str, element: &Element) -> EditResult {
        let section = path.split('/').next().unwrap_or(path);
        if self.root.find(section).is_none() {
            let later_sections: Vec<&str> = SECTIONS.into_iter().skip_while(|tag| *tag != section).collect();
            let insert_index =
                self.root.children().iter().position(|child| later_sections.iter().any(|tag| child.has_name(tag)));
            let insert_index = insert_index.unwrap_or_else(|| self.root.find_insertion_index(section));
            if section == path {
                self.root.insert(insert_index, element.clone(), self.layout);
                return Ok(());
            }
            self.root.insert(insert_index, Element::new(section), self.layout);
        }
        require_path(self.root.insert_row(path, usize::MAX, element, self.layout), path)
    }

    pub fn add_step(&mut self, mut step: Element, name: &str, position: Point) -> EditResult {
        let kind = self.original.kind();
        let [x, y] = kind.position_paths();
        for (path, value) in
            [("name", name), (x, &position.x.to_string()), (y, &position.y.to_string()), (kind.drawn_path(), "Y")]
        {
            step.set(path, value, self.layout);
        }
        if kind == Kind::Job && step.find_text("nr").is_some() {
            step.set("nr", "0", self.layout);
        }
        self.append_element(kind.step_path(), &step)
    }

    fn add_hop(&mut self, from: usize, to: usize) -> EditResult {
        if from == to {
            return Err(EditError::SelfLoop);
        }
        if self.original.hops().iter().any(|hop| hop.get_endpoints() == Some((from, to))) {
            return Err(EditError::HopExists);
        }
        let from = self.get_step(from)?;
        let to = self.get_step(to)?;
        let kind = self.original.kind();
        let from_nr = from.nr.to_string();
        let to_nr = to.nr.to_string();
        let mut values = vec![("from", from.name.as_str()), ("to", &to.name)];
        if kind == Kind::Job {
            let unconditional_flag = format_flag(from.element.get_flag("start", false));
            values.extend([
                ("from_nr", from_nr.as_str()),
                ("to_nr", &to_nr),
                ("enabled", "Y"),
                ("evaluation", "Y"),
                ("unconditional", unconditional_flag),
            ]);
        } else {
            values.push(("enabled", "Y"));
        }
        self.append_element(kind.hop_path(), &Element::with_values("hop", &values))
    }

    fn set_error_handling(&mut self, index: usize, error_handling: Option<&ErrorHandling>) -> EditResult {
        let source = &self.get_step(index)?.name;
        let Some(error_handling) = error_handling else {
            self.remove_error_handling(&|error_handling| is_same_name(&error_handling.source, source));
            return Ok(());
        };
        let error_handling = ErrorHandling { source: source.clone(), ..error_handling.clone() };
        let existing_index = self.original.error_handling().iter().rposition(|old| is_same_name(&old.source, source));
        self.set_row(ERROR_HANDLING_PATH, existing_index, &error_handling.to_tag_values())?;
        match self
            .original
            .find_step_index(&error_handling.target)
            .filter(|_| error_handling.enabled)
            .map(|target| self.add_hop(index, target))
        {
            None | Some(Err(EditError::HopExists)) => Ok(()),
            Some(result) => result,
        }
    }

    /// Sets the values of one of the elements at `path`, or adds one that has them.
    fn set_row(&mut self, path: &str, index: Option<usize>, values: &[(&str, &str)]) -> EditResult {
        values.iter().try_for_each(|(_, value)| validate_characters(value).map(drop))?;
        match index {
            Some(index) => values
                .iter()
                .try_for_each(|(tag, value)| self.set_value(Target::Root, &format!("{path}[{index}]/{tag}"), value)),
            None => self.append_element(path, &Element::with_values(path.rsplit('/').next().unwrap_or(path), values)),
        }
    }

    fn set_parameters(&mut self, parameters: &[Parameter]) -> EditResult {
        let path = self.original.kind().parameter_path();
        let mut old_parameters = self.original.parameters();
        while old_parameters.len() > parameters.len() {
            let removed_index = old_parameters.iter().zip(parameters).take_while(|(old, new)| old == new).count();
            old_parameters.remove(removed_index);
            self.remove_element(Target::Root, &format!("{path}[{removed_index}]"))?;
        }
        let mut rows = parameters.iter().enumerate();
        rows.try_for_each(|(index, parameter)| {
            self.set_row(path, (index < old_parameters.len()).then_some(index), &parameter.to_tag_values())
        })
    }
}
