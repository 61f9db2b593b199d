//! The catalogs in assets/translations against the source code, and the translation of formatted messages.

mod completeness;
mod keys;
mod messages;
