//! Declarative settings: a struct is compiled to a static table, which generic code reads.
//!
//! The table drives the typed reader, the form, the diff labels, the reference, renames and the field checks.
//! [`SettingRef`] is the entry point for generic code. `steps/transform/sort_rows.rs` is a short example of a
//! declaration.
//!
//! # Types
//! | Type | Setting |
//! |---|---|
//! | `String` | Plain text, in which Kettle expands no variable |
//! | [`Templated`], [`InputField`], [`Code`] and the rest of `types.rs` | Text with a [`SemanticType`]. `.resolve(&variables)` expands it |
//! | `bool`, `i32`, `i64`, `f64` | A flag or a number. Non-numeric text reads as `absent` |
//! | An enum with `#[derive(Clone, Copy, PartialEq, Choice)]`, `ValueType`, `Trim` | One of a list |
//! | A struct with `#[derive(Settings)]` | A group. Its tags are siblings of its parent's tags, unless `xml` names their parent |
//! | `Vec<T>` | A grid with a row for each repeated element |
//! | `Option<T>` | `None` when the tag is missing or empty, or is not a valid choice or number |
//!
//! # `#[setting(...)]`
//! The doc comment is the help text.
//!
//! | Key | Meaning |
//! |---|---|
//! | `xml = "a/b"` | The path of the tag. Default: the field's name |
//! | `legacy = "old"` | A fallback path for an empty `xml` path. May be repeated |
//! | `label = "..."` | Default: the field's name in words |
//! | `section = "..."` | Starts a section of the form, which lasts until the next |
//! | `absent = true`, `-1`, `"CODE"` | How Kettle reads a missing or empty tag. Default: off, 0, empty, or the unknown choice |
//! | `new = ...` | The value in a new step or row. Default: `absent` |
//! | `when = "a & !b & mode=X\|Y & kind!=Z"` | Visibility rule. Names are fields of this or an enclosing struct |
//! | `spelling = "true/false"` | How a flag is written. Default: `Y/N` |
//! | `unknown = true` | A flag is on unless it has the value for off |
//! | `variables`, `variables = false` | Whether Kettle expands variables in it. Each type has a default |
//! | `variables_if = "flag"` | Kettle expands variables only while `flag` is on |
//! | `language = "sql"` | Of [`Code`]: `sql`, `javascript`, `java`, `java-class`, `xml`, `json`, `regex`, `formula` or `text` |
//! | `source = "step"` | An [`InputField`] of the step that this [`SourceStep`] setting names, not of the main input |
//! | `allow_new_field` | An [`InputField`] that may also be a [`NewField`] of the same step |
//! | `lenient` | An [`InputField`] whose absence does not fail Kettle's run: a warning, not an error |
//! | `integer` | A [`Templated`] that must be an integer once its variables are expanded |
//! | `callee_step` | The name of a step of the called transformation |
//! | `native_path` | A [`FilePath`] that Kettle opens with `java.io.File`, which accepts no `file://` URL |
//! | `required` | The run fails while it is empty |
//! | `hop = "true"` | The label of the hop to this [`TargetStep`] or from this [`SourceStep`] |
//! | `tuning` | Only tunes Kettle's speed or memory, and has no effect in Samovar |
//! | `hidden` | Not on the form |
//! | `unsupported` | Samovar refuses to run while it differs from `absent` |
//! | `item = "name"`, `item_label` | For a `Vec` of plain values: the tag inside each row. Default: the row's own text |
//! | `parallel` | A `Vec` whose columns are repeated side by side, as `file/name` is with `filemask`. `xml` is the first column |
//! | `numbered = "count"` | A `Vec` of the tags `step0`, `step1` and so on, with the tag that contains their count, or `""` for none |
//! | `unordered` | A `Vec` whose order has no effect |
//!
//! On the struct, `#[settings(inert = "tag")]` declares a tag that has no effect, so that diffs ignore it. It may be
//! repeated.
//!
//! # `#[choice(...)]`
//! On a variant: `code` (default: its name), `alias` (may be repeated), `label`, `unsupported`, and `unknown` for the one
//! that Kettle falls back to (default: the first). On the enum: `exact` if case matters, `trimmed` if spaces do not.

mod condition;
mod field_format;
mod literal;
mod log_level;
mod setting_edits;
mod setting_ref;
mod table;
mod types;

pub use condition::{Condition, Constant, Function, Operator, split_list_items};
pub use field_format::{FieldFormat, FieldSpec};
pub use literal::{ParseLiteral, is_exact_conversion, normalize_literal};
pub use log_level::LogLevel;
pub use samovar_derive::{Choice, Settings};
pub use setting_edits::write_default_settings;
pub use setting_ref::{SettingRef, SettingScope};
pub use table::{
    Choice, ChoiceOption, Choices, RowStorage, SemanticType, Setting, SettingKind, SettingValue, Settings,
};
pub use types::*;
