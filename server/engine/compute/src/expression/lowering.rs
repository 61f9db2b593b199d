//! The state with which a formula or a Java expression is lowered to column kernels.

use samovar_shared::expression::{Literal, Node};
use samovar_shared::value::{Field, Fields, FormatSettings, TextFormat, ValueType};

use super::cache::EvaluationCache;
use super::columnar::{Builder, Register, TextRegister, Vector};
use super::text::has_dotless_i;
use crate::text_edits::{convert_to_lowercase, convert_to_uppercase};

/// Each method of a language returns `None` for a construct that has no kernel with exactly its meaning.
pub struct Lowering<'a> {
    pub(super) builder: Builder,
    pub(super) fields: &'a Fields,
    pub(super) column_indices: &'a [usize],
    pub(super) format_settings: &'a FormatSettings,
}

impl<'a> Lowering<'a> {
    /// `field_index` is that of a [`Node::Field`].
    pub(super) fn load_field(&mut self, field_index: usize) -> Option<(Vector, &'a Field)> {
        let column_index = self.column_indices[field_index];
        let fields = self.fields;
        let field = &fields[column_index];
        Some((self.builder.load_column(column_index, field.kind)?, field))
    }

    /// Calls `lower` for the rows in which `condition` is `expected`.
    pub(super) fn lower_branch<T>(
        &mut self,
        condition: Register<bool>,
        expected: bool,
        lower: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.builder.enter_branch(condition, expected);
        let result = lower(self);
        self.builder.leave_branch(outer);
        result
    }

    pub(super) fn change_case(&mut self, text: TextRegister, is_uppercase: bool) -> Option<TextRegister> {
        (!has_dotless_i(self.format_settings)).then(|| match is_uppercase {
            true => self.builder.edit_text(text, convert_to_uppercase),
            false => self.builder.edit_text(text, convert_to_lowercase),
        })
    }

    /// Returns the format of `mask`, if that is a literal and valid.
    pub(super) fn build_format<F>(&self, kind: ValueType, mask: &Node<F>) -> Option<TextFormat> {
        EvaluationCache::new(self.format_settings).get_format(kind, get_literal_text(mask)?).ok().cloned()
    }
}

pub fn get_literal_text<F>(node: &Node<F>) -> Option<&str> {
    if let Node::Literal(Literal::Text(text)) = node { Some(text) } else { None }
}
