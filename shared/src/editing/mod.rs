//! Applies an [`Edit`](crate::document::Edit) to a document, and keeps the references to steps valid.
//!
//! Entry points: [`Document::apply`](crate::document::Document::apply), or [`History::apply`] for an undoable edit.
//! An edit changes only its own elements. The declarations in [`crate::steps`] say which settings name a step.

mod clipboard;
mod editor;
mod history;
pub mod injection;
mod references;

pub use history::History;
pub(crate) use references::find_step_references;
