//! SQL as text: its tokens, the statements of a script, and the tables and columns that it names.
//!
//! [`scan`] is the only tokenizer. A run uses the [`Syntax`] of its database; checks and refactorings, which may not
//! know the database, use [`tokenize`].

mod changes;
pub mod escapes;
mod lexer;
mod query;
pub mod read_only;
pub mod script;
mod tables;
mod tokens;
mod usage;

pub use changes::list_changed_columns;
pub use lexer::{Syntax, TokenKind, is_word_character, scan};
pub use query::{ColumnSource, QualifiedTable, Resolution, ResultColumn, STAR};
pub use tables::find_table_references;
pub use tokens::{Token, tokenize};
pub use usage::SqlUsage;
