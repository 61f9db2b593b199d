//! Keeps a preview from sending anything but a query, and from calling functions whose effects a read-only
//! transaction does not prevent.
//!
//! The identifiers in a query are looked up in the catalog, recursively through each view and routine they reference.

use std::collections::HashMap;

use samovar_shared::sql::read_only::is_read_only_query;
use samovar_shared::sql::{Syntax, TokenKind, is_word_character, scan, script};

use super::{ConnectionGuard, Database};
use crate::driver::{Statement, inline_parameters};
use crate::error::{DbError, DbResult};

/// PostgreSQL truncates longer identifiers.
const MAX_POSTGRES_NAME_BYTES: usize = 63;

/// How an identifier is used. Each variant can also refer to the object kinds of the preceding variants.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    /// It can be a view.
    Plain,
    /// After a dot it can be a function of one argument, as in `(argument).function`.
    Qualified,
    Call,
}

impl Database {
    /// In a preview, returns the text of `statement` as the server will see it.
    fn render_previewed_sql(&self, statement: &Statement) -> Option<String> {
        match self.config.driver.is_jdbc() {
            _ if self.allows_writes() => None,
            true => Some(statement.sql.to_string()),
            // A statement whose values have no literal is never sent.
            false => inline_parameters(statement, &self.config).ok(),
        }
    }

    /// In a preview, fails unless `statement` is one plain query. A read-only transaction alone would allow
    /// `INTO OUTFILE`, `COPY TO`, `VACUUM INTO`, and statements after a `COMMIT`.
    pub(crate) fn validate_read_only_query(&self, statement: &Statement) -> DbResult {
        if self.render_previewed_sql(statement).is_some_and(|sql| !is_read_only_query(&sql, self.get_syntax())) {
            let message = "this SQL cannot be previewed: a preview sends only one plain query, with no INTO";
            return Err(DbError::Fatal(message.to_owned()));
        }
        Ok(())
    }
}

impl ConnectionGuard<'_> {
    /// In a preview, fails if `statement` can reach a function that acts outside the transaction.
    pub(super) async fn reject_side_effects(&mut self, statement: &Statement<'_>) -> DbResult {
        let database = self.database;
        let Some(sql) = database.render_previewed_sql(statement) else { return Ok(()) };
        let dialect = &database.config.dialect;
        let is_unsafe_function = |name: &str| {
            let name = name.to_ascii_lowercase();
            dialect.list_unsafe_function_prefixes().split_whitespace().any(|prefix| name.starts_with(prefix))
        };
        if database.get_syntax() == Syntax::Postgres && sql.to_ascii_uppercase().contains("U&\"") {
            return Err(DbError::Fatal("this SQL cannot be previewed: it has a U&\"...\" identifier".to_owned()));
        }
        let mut inspected_names = self.connection.state.inspected_names.clone();
        let mut sources = vec![sql];
        while !sources.is_empty() {
            let mut usages = HashMap::new();
            let mut literals = Vec::new();
            for (name, usage) in sources.drain(..).flat_map(|source| list_names(&source, database.get_syntax())) {
                if usage == Usage::Call && is_unsafe_function(&name) {
                    return Err(build_side_effect_error(&name));
                }
                if inspected_names.get(&name).is_none_or(|inspected_usage| *inspected_usage < usage) {
                    literals.push(database.config.quote_literal(&name)?);
                    usages.entry(name.to_lowercase()).and_modify(|other| *other = usage.max(*other)).or_insert(usage);
                    inspected_names.insert(name, usage);
                }
            }
            if literals.is_empty() {
                break;
            }
            for query in dialect.build_definition_queries(&literals.join(",")) {
                // The user may lack the privilege to read a catalog table.
                let rows = async { self.send_unchecked(&query.into()).await?.collect_text_rows().await }
                    .await
                    .or_else(|error| error.into_statement_message().map(|_| Vec::new()))?;
                for [name, kind, is_opaque, definition] in rows.into_iter().flat_map(<[String; 4]>::try_from) {
                    let min_usage = match kind.as_str() {
                        "view" => Usage::Plain,
                        "unary" => Usage::Qualified,
                        _ => Usage::Call,
                    };
                    if usages.get(&name.to_lowercase()).is_some_and(|usage| *usage < min_usage) {
                        continue;
                    }
                    let is_unsafe =
                        || is_unsafe_function(&name) || has_unsafe_statement(&definition, database.get_syntax());
                    if kind != "view" && (is_opaque == "1" || is_unsafe()) {
                        return Err(build_side_effect_error(&name));
                    }
                    sources.push(definition);
                }
            }
        }
        self.connection.state.inspected_names = inspected_names;
        Ok(())
    }
}

fn build_side_effect_error(function: &str) -> DbError {
    DbError::Fatal(format!(
        "this SQL cannot be previewed: it calls {function}, which can act outside a read-only transaction; run the file instead"
    ))
}

/// Whether the body of a routine runs dynamic SQL, writes a file or changes the server.
fn has_unsafe_statement(body: &str, syntax: Syntax) -> bool {
    let words: Vec<_> = script::iter_words(body, syntax).map(str::to_ascii_uppercase).collect();
    let keywords: &[&str] = match syntax {
        Syntax::Postgres => &["EXECUTE", "COPY", "DO", "CHECKPOINT"],
        _ => &["OUTFILE", "DUMPFILE", "KILL"],
    };
    words.iter().any(|word| keywords.contains(&word.as_str()))
        || words.windows(2).any(|pair| pair[0] == "SET" && matches!(pair[1].as_str(), "GLOBAL" | "PERSIST"))
}

/// Returns each identifier of `sql`, spelled as in the catalog.
fn list_names(sql: &str, syntax: Syntax) -> Vec<(String, Usage)> {
    let normalize = |name: &str, is_quoted: bool| match syntax {
        Syntax::Postgres => {
            let name = &name[..name.floor_char_boundary(MAX_POSTGRES_NAME_BYTES)];
            if is_quoted { name.to_owned() } else { name.to_ascii_lowercase() }
        }
        _ => name.to_owned(),
    };
    let tokens: Vec<_> = scan(sql, syntax).filter(|(token, _)| token.is_code()).collect();
    let mut names = Vec::new();
    for (index, (token, text)) in tokens.iter().enumerate() {
        let name = match (token, text.chars().next()) {
            (TokenKind::Word, Some(first)) if !first.is_ascii_digit() => normalize(text, false),
            (TokenKind::Quoted, Some(quote @ ('"' | '`'))) => {
                normalize(&text.trim_matches(quote).replace(&format!("{quote}{quote}"), &quote.to_string()), true)
            }
            _ => continue,
        };
        let previous = index.checked_sub(1).map_or("", |index| tokens[index].1);
        let is_call =
            tokens.get(index + 1).is_some_and(|(_, next)| *next == "(") || previous.eq_ignore_ascii_case("CALL");
        // As in `utl_http.request(url)`.
        let is_package = syntax == Syntax::Oracle && tokens.get(index + 1).is_some_and(|(_, next)| *next == ".");
        let usage = match previous {
            _ if is_package => Usage::Call,
            _ if is_call => Usage::Call,
            "." => Usage::Qualified,
            _ => Usage::Plain,
        };
        names.push((name, usage));
    }
    // The server may parse as code what the tokenizer classified as a string or a comment.
    if script::is_tokenization_ambiguous(sql, syntax) {
        let words = sql.split(|c| !is_word_character(c)).filter(|word| !word.is_empty());
        names.extend(words.flat_map(|word| [true, false].map(|is_quoted| (normalize(word, is_quoted), Usage::Call))));
    }
    names
}
