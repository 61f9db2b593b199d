//! Settings and helpers that steps of several families share.

pub mod expressions;
pub mod fields;
pub mod files;
pub mod formats;
pub mod mailbox;
pub mod mongodb;
pub mod ssh;
pub mod text;
pub mod xslt;
