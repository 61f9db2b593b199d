//! Quotes table and column names for SQL (`DatabaseMeta.quoteField`).

use samovar_shared::connection::{KEEP_RESERVED_CASE, LOWER_CASE, QUOTE_ALL, UPPER_CASE};
use samovar_shared::sql::{TokenKind, is_word_character, scan};

use super::Database;
use crate::driver::CaseFolding;
use crate::driver::literals::write_quoted;

impl Database {
    /// An already quoted `name` is returned unchanged. Any other text yields exactly one identifier.
    pub fn quote_identifier(&self, name: &str) -> String {
        if let Some(generator) = self.config.dialect.get_generator() {
            return generator.quote_identifier(name);
        }
        let connection = &self.config.connection;
        let dialect = &self.config.dialect;
        let mut name = match (connection.get_flag(LOWER_CASE), connection.get_flag(UPPER_CASE)) {
            (true, _) => name.to_lowercase(),
            (_, true) => name.to_uppercase(),
            _ => name.to_owned(),
        };
        if name.contains(dialect.get_identifier_quote()) && self.parse_qualified_name(&name).is_some() {
            return name;
        }
        let is_reserved = dialect.is_reserved(&name);
        if is_reserved && !connection.get_flag(KEEP_RESERVED_CASE) && dialect.get_case_folding() == CaseFolding::Lower {
            name = name.to_lowercase();
        }
        if !is_reserved && !connection.get_flag(QUOTE_ALL) && name.chars().all(is_word_character) {
            return name;
        }
        self.quote_identifier_verbatim(&name)
    }

    pub fn quote_identifier_verbatim(&self, name: &str) -> String {
        let mut quoted = String::new();
        write_quoted(name, self.config.dialect.get_identifier_quote(), &mut quoted);
        quoted
    }

    /// Qualifies a table or sequence `name` with `schema`, or with the connection's preferred schema if that is empty.
    pub fn qualify_name(&self, schema: &str, name: &str) -> String {
        if let Some(generator) = self.config.dialect.get_generator() {
            return generator.qualify_name(schema, name);
        }
        match if schema.is_empty() { &self.config.preferred_schema } else { schema } {
            "" => self.quote_identifier(name),
            schema => format!("{}.{}", self.quote_identifier(schema), self.quote_identifier(name)),
        }
    }

    /// Splits a name such as `a."b"` into unquoted, case-folded identifiers. Returns None if it contains other tokens.
    pub(crate) fn parse_qualified_name(&self, qualified_name: &str) -> Option<Vec<String>> {
        let quote = self.config.dialect.get_identifier_quote();
        let mut parts = Vec::new();
        for (index, (token, text)) in scan(qualified_name, self.get_syntax()).enumerate() {
            match token {
                TokenKind::Symbol if index % 2 == 1 && text == "." => {}
                _ if index % 2 == 1 => return None,
                TokenKind::Word => parts.push(self.config.dialect.get_case_folding().fold_identifier(text)),
                _ => {
                    let name = text
                        .strip_prefix(quote)?
                        .strip_suffix(quote)?
                        .replace(&format!("{quote}{quote}"), &quote.to_string());
                    parts.push(Some(name).filter(|name| self.quote_identifier_verbatim(name) == text)?);
                }
            }
        }
        Some(parts)
    }
}
