//! Undo and redo. Versions share their unchanged elements, so each costs only the memory of its changes.

use std::collections::VecDeque;

use crate::document::{Document, Edit, EditError};

/// The maximum number of undo entries.
const MAX_UNDO_DEPTH: usize = 500;

/// A document with its undo and redo stacks.
#[derive(Clone, Debug)]
pub struct History {
    current: Document,
    undo_stack: VecDeque<Document>,
    redo_stack: Vec<Document>,
    /// The last edit, while further keystrokes may be coalesced with it.
    last_typed_edit: Option<Edit>,
}

impl History {
    pub fn new(document: Document) -> Self {
        Self { current: document, undo_stack: VecDeque::new(), redo_stack: Vec::new(), last_typed_edit: None }
    }

    pub fn document(&self) -> &Document {
        &self.current
    }

    /// Applies `edit` as one undo entry. An edit that changes nothing adds no entry.
    pub fn apply(&mut self, edit: &Edit) -> Result<(), EditError> {
        self.end_typing();
        self.push_version(self.current.apply(edit)?);
        Ok(())
    }

    /// Applies `edit`, coalescing it with the last entry if that was typed into the same input.
    pub fn apply_typing(&mut self, edit: &Edit) -> Result<(), EditError> {
        let next = self.current.apply(edit)?;
        if next.is_same_version(&self.current) {
            return Ok(());
        }
        if self.last_typed_edit.as_ref().is_some_and(|previous| edit.can_coalesce_with(previous)) {
            self.current = next;
        } else {
            self.push_version(next);
        }
        self.last_typed_edit = Some(edit.clone());
        Ok(())
    }

    /// Makes the next keystroke start a new entry, as after the focus moves or the file is saved.
    pub fn end_typing(&mut self) {
        self.last_typed_edit = None;
    }

    fn push_version(&mut self, next: Document) {
        if !next.is_same_version(&self.current) {
            if self.undo_stack.len() == MAX_UNDO_DEPTH {
                self.undo_stack.pop_front();
            }
            self.undo_stack.push_back(std::mem::replace(&mut self.current, next));
            self.redo_stack.clear();
        }
    }

    /// Changes every version, for an edit that must not be undone, such as paths that follow a moved file.
    pub fn rewrite_versions(&mut self, rewrite: &dyn Fn(&Document) -> Document) {
        for version in self.undo_stack.iter_mut().chain(&mut self.redo_stack).chain([&mut self.current]) {
            *version = rewrite(version);
        }
    }

    pub fn can_undo(&self) -> bool {
        !self.undo_stack.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.redo_stack.is_empty()
    }

    /// Returns false if there is nothing to undo.
    pub fn undo(&mut self) -> bool {
        self.end_typing();
        self.undo_stack
            .pop_back()
            .map(|previous| self.redo_stack.push(std::mem::replace(&mut self.current, previous)))
            .is_some()
    }

    /// Returns false if there is nothing to redo.
    pub fn redo(&mut self) -> bool {
        self.end_typing();
        self.redo_stack
            .pop()
            .map(|next| self.undo_stack.push_back(std::mem::replace(&mut self.current, next)))
            .is_some()
    }
}
