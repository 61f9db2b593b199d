//! Loads called files, and finds what blocks a file and its call tree. Nothing here runs a step.

pub(crate) mod call_tree;
pub(crate) mod loader;
pub(crate) mod support;
