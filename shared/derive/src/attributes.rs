//! Reads `#[name(key, key = value)]` attributes and doc comments.

use quote::ToTokens;
use syn::{Attribute, Error, Expr, Ident, Lit, Meta, Result, Token, parse_quote};

/// The attribute keys that have not been consumed yet. A key without a value has the value `true`.
pub struct AttributeKeys(Vec<(Ident, Expr)>);

impl AttributeKeys {
    pub fn parse(attributes: &[Attribute], name: &str) -> Result<Self> {
        let mut keys = Vec::new();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident(name)) {
            attribute.parse_nested_meta(|meta| {
                let value = if meta.input.peek(Token![=]) { meta.value()?.parse()? } else { parse_quote!(true) };
                keys.push((meta.path.require_ident()?.clone(), value));
                Ok(())
            })?;
        }
        Ok(Self(keys))
    }

    pub fn take(&mut self, key: &str) -> Option<Expr> {
        self.0.iter().position(|(name, _)| name == key).map(|index| self.0.remove(index).1)
    }

    /// Removes and returns all values of a repeatable `key`.
    pub fn take_all(&mut self, key: &str) -> Vec<Expr> {
        std::iter::from_fn(|| self.take(key)).collect()
    }

    pub fn take_string(&mut self, key: &str) -> Option<String> {
        self.take(key).as_ref().map(expr_to_string)
    }

    /// Removes `keys` and returns them as `key: value,` struct field initializers.
    pub fn take_field_initializers(&mut self, keys: &[&str]) -> proc_macro2::TokenStream {
        let removed_keys = self.0.extract_if(.., |(name, _)| keys.iter().any(|key| name == key));
        removed_keys.map(|(name, value)| quote::quote!(#name: #value,)).collect()
    }

    pub fn finish(self) -> Result<()> {
        self.0.first().map_or(Ok(()), |(name, _)| Err(Error::new(name.span(), "unknown or repeated key")))
    }
}

/// Returns the content of a string literal, or the source text of any other expression.
pub fn expr_to_string(value: &Expr) -> String {
    match value {
        Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => text.value(),
        other => other.to_token_stream().to_string().replace(' ', ""),
    }
}

pub fn extract_doc_comment(attributes: &[Attribute]) -> String {
    let lines = attributes.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => Some(expr_to_string(&pair.value).trim().to_owned()),
        _ => None,
    });
    lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}

/// Converts both `case_sensitive` and `CaseSensitive` to "Case sensitive".
pub fn name_to_label(name: &str) -> String {
    let mut label = String::new();
    for character in name.chars() {
        match character {
            _ if label.is_empty() => label.push(character.to_ascii_uppercase()),
            '_' => label.push(' '),
            'A'..='Z' => label.extend([' ', character.to_ascii_lowercase()]),
            _ => label.push(character),
        }
    }
    label
}
