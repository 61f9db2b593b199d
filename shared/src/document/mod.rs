//! Holds a `.ktr` or `.kjb` file so that saving changes only what the user edited.
//!
//! Entry point: [`Document::parse`]. [`Edit`] describes a change as data, and [`crate::editing`] applies it.
//! This module knows no step types.
//!
//! Steps, hops and notes are views of the XML tree, and are named by their index in [`Document::steps`] and its
//! siblings. A job's entries are steps too. A step of an unknown type is an element like any other, so it survives.

mod edit;
mod views;

use std::collections::HashMap;
use std::sync::Arc;

pub use edit::{Edit, EditError, Target};
use serde::{Deserialize, Serialize};
pub(crate) use views::format_flag;
pub use views::{ErrorHandling, Hop, HopCondition, Note, Parameter, Partitioning, Point, Step};

use crate::names::fold_name;
pub use crate::xml::{self, OpenError, OpenErrorKind};
use crate::xml::{Element, Layout, Tree};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Transformation,
    Job,
}

impl Kind {
    pub(crate) fn select_by_kind(self, transformation: &'static str, job: &'static str) -> &'static str {
        if self == Self::Transformation { transformation } else { job }
    }

    /// The path from the root to the file's own properties.
    pub fn info_path(self) -> &'static str {
        self.select_by_kind("info", "")
    }

    pub fn step_path(self) -> &'static str {
        self.select_by_kind("step", "entries/entry")
    }

    pub fn hop_path(self) -> &'static str {
        self.select_by_kind("order/hop", "hops/hop")
    }

    pub fn parameter_path(self) -> &'static str {
        self.select_by_kind("info/parameters/parameter", "parameters/parameter")
    }

    /// The paths from a step to its coordinates.
    pub(crate) fn position_paths(self) -> [&'static str; 2] {
        [self.select_by_kind("GUI/xloc", "xloc"), self.select_by_kind("GUI/yloc", "yloc")]
    }

    pub(crate) fn drawn_path(self) -> &'static str {
        self.select_by_kind("GUI/draw", "draw")
    }
}

/// Whether a name ends in `.ktr` or `.kjb`, in any letter case.
pub fn is_kettle_file(name: &str) -> bool {
    name.rsplit_once('.')
        .is_some_and(|(_, extension)| ["ktr", "kjb"].iter().any(|candidate| extension.eq_ignore_ascii_case(candidate)))
}

pub const NOTE_PATH: &str = "notepads/notepad";
pub const ERROR_HANDLING_PATH: &str = "step_error_handling/error";

/// A transformation or a job. Cloning copies a pointer.
#[derive(Clone, Debug)]
pub struct Document(Arc<Model>);

#[derive(Debug)]
struct Model {
    tree: Tree,
    kind: Kind,
    steps: Vec<Step>,
    /// By folded name and copy number.
    step_indexes: Arc<HashMap<(String, i32), usize>>,
    hops: Arc<[Hop]>,
    error_handling: Vec<ErrorHandling>,
    notes: Vec<Note>,
}

impl Document {
    pub fn parse(bytes: &[u8]) -> Result<Self, OpenError> {
        Self::from_tree(Tree::parse(bytes)?)
    }

    pub fn from_tree(tree: Tree) -> Result<Self, OpenError> {
        Self::build_views(tree, None)
    }

    /// Returns the version of this document whose root element is `root`.
    pub(crate) fn with_root(&self, root: Element) -> Result<Self, OpenError> {
        let mut tree = self.tree().clone();
        tree.root = root;
        Self::build_views(tree, Some(&self.0))
    }

    /// Builds the views of `tree`, reusing those of `previous` that are unchanged.
    fn build_views(tree: Tree, previous: Option<&Model>) -> Result<Self, OpenError> {
        let root = &tree.root;
        let kind = match () {
            () if root.has_name("transformation") => Kind::Transformation,
            () if root.has_name("job") => Kind::Job,
            () => {
                return Err(OpenError {
                    line: 1 + root.count_leading_newlines(),
                    kind: OpenErrorKind::NotKettle(root.name().into()),
                });
            }
        };
        for (path, max_count, item_name) in
            [(kind.step_path(), xml::MAX_STEPS, "steps"), (kind.hop_path(), xml::MAX_HOPS, "hops")]
        {
            if root.find_all(path).nth(max_count).is_some() {
                return Err(OpenError { line: 1, kind: OpenErrorKind::TooMany(max_count, item_name) });
            }
        }
        let read_step = |(index, element): (usize, &Element)| {
            let unchanged_step =
                previous.and_then(|previous| previous.steps.get(index)).filter(|step| step.element.ptr_eq(element));
            unchanged_step.cloned().unwrap_or_else(|| Step::read(element, kind))
        };
        let steps: Vec<Step> = root.find_all(kind.step_path()).enumerate().map(read_step).collect();
        let same_named_model = previous.filter(|previous| {
            previous.steps.iter().map(|step| (&step.name, step.nr)).eq(steps.iter().map(|step| (&step.name, step.nr)))
        });
        // Of two steps with the same name the later one is used, as in `TransMeta.addOrReplaceStep`.
        let build_indexes =
            || steps.iter().enumerate().map(|(index, step)| ((fold_name(&step.name), step.nr), index)).collect();
        let step_indexes =
            same_named_model.map_or_else(|| Arc::new(build_indexes()), |previous| previous.step_indexes.clone());
        let iter_hop_elements = |root| Element::find_all(root, kind.hop_path());
        let hops = match same_named_model {
            Some(previous) if iter_hop_elements(&previous.tree.root).eq(iter_hop_elements(root)) => {
                previous.hops.clone()
            }
            _ => iter_hop_elements(root)
                .map(|hop| Hop::read(hop, kind, &|name, nr| step_indexes.get(&(fold_name(name), nr)).copied()))
                .collect(),
        };
        let error_handling = root.find_all(ERROR_HANDLING_PATH).map(ErrorHandling::read).collect();
        let notes = root.find_all(NOTE_PATH).map(Note::read).collect();
        Ok(Self(Arc::new(Model { tree, kind, steps, step_indexes, hops, error_handling, notes })))
    }

    /// Creates an empty transformation, or a job with only a Start entry.
    pub fn new(kind: Kind, name: &str) -> Self {
        let template = kind.select_by_kind(include_str!("new.ktr"), include_str!("new.kjb"));
        let name: String = name.chars().filter(|c| !c.is_control()).collect();
        let text = template.replacen("NAME", &crate::xml::escape_text(&name), 1);
        Self::parse(text.as_bytes()).expect("the templates are Kettle files")
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.tree.to_bytes()
    }

    pub fn to_text(&self) -> String {
        self.0.tree.to_text()
    }

    /// Whether both have the same root element by identity, as after an edit and its undo.
    pub fn is_same_version(&self, other: &Self) -> bool {
        self.root().ptr_eq(other.root())
    }

    pub fn tree(&self) -> &Tree {
        &self.0.tree
    }

    pub fn root(&self) -> &Element {
        &self.0.tree.root
    }

    pub(crate) fn layout(&self) -> &Layout {
        self.0.tree.layout()
    }

    pub fn kind(&self) -> Kind {
        self.0.kind
    }

    pub fn name(&self) -> String {
        self.get_info("name")
    }

    /// One of the file's own properties, such as `description`.
    pub fn get_info(&self, path: &str) -> String {
        self.root().get_string(&crate::xml::join_path(self.kind().info_path(), path))
    }

    pub fn parameters(&self) -> Vec<Parameter> {
        self.root().find_all(self.kind().parameter_path()).map(Parameter::read).collect()
    }

    pub fn steps(&self) -> &[Step] {
        &self.0.steps
    }

    /// Finds a step as Kettle does: case-insensitively, without trimming.
    pub fn find_step_index(&self, name: &str) -> Option<usize> {
        self.0.step_indexes.get(&(fold_name(name), 0)).copied()
    }

    pub fn find_step(&self, name: &str) -> Option<&Step> {
        self.find_step_index(name).map(|index| &self.steps()[index])
    }

    /// Returns `base_name`, or `base_name 2` and so on if a step has that name.
    pub fn generate_unique_name(&self, base_name: &str) -> String {
        generate_unique_name(base_name, &|name| self.find_step_index(name).is_some())
    }

    pub fn hops(&self) -> &[Hop] {
        &self.0.hops
    }

    pub fn error_handling(&self) -> &[ErrorHandling] {
        &self.0.error_handling
    }

    /// The error handling of the named step, enabled or not.
    pub fn find_error_handling(&self, step_name: &str) -> Option<&ErrorHandling> {
        self.error_handling()
            .iter()
            .rfind(|error_handling| crate::names::is_same_name(&error_handling.source, step_name))
    }

    pub fn notes(&self) -> &[Note] {
        &self.0.notes
    }

    pub fn connections(&self) -> impl Iterator<Item = &Element> {
        self.root().find_all("connection")
    }

    /// The line that each step starts on.
    pub fn list_step_lines(&self) -> Vec<usize> {
        let (parent, tag) = self.kind().step_path().rsplit_once('/').unwrap_or(("", self.kind().step_path()));
        let Some(element) = self.root().find(parent) else { return Vec::new() };
        let first_line = self.find_line(parent);
        element
            .children()
            .iter()
            .zip(element.iter_child_line_offsets())
            .filter(|(child, _)| child.has_name(tag))
            .map(|(_, line_offset)| first_line + line_offset)
            .collect()
    }

    /// Returns the 1-based line of the element at `path` from the root, or of its nearest existing ancestor.
    pub fn find_line(&self, path: &str) -> usize {
        1 + self.root().count_leading_newlines() + self.root().get_line_offset(path)
    }
}

pub(crate) fn generate_unique_name(base_name: &str, is_used: &dyn Fn(&str) -> bool) -> String {
    let numbered_names = (2..).map(|number| format!("{base_name} {number}"));
    std::iter::once(base_name.to_owned()).chain(numbered_names).find(|name| !is_used(name)).unwrap_or_default()
}
