use samovar_formats::text::{MalformedInput, decode_leniently};
use samovar_shared::entries::scripting::sql::Sql;
use samovar_shared::sql::{Syntax, TokenKind, scan};

use crate::entries::connect::with_database;
use crate::entries::file_action::resolve_url;
use crate::entries::prelude::*;

impl Action for Sql {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        let mut malformed_file = None;
        let sql = if self.from_file {
            let path = resolve_url(cx, &self.file)?;
            let (text, malformed) = decode_leniently(cx.files().read(&path)?, cx.resolve_charset("")?);
            malformed_file = malformed.map(|malformed| (malformed, path));
            text.replace("\r\n", "\n")
        } else if self.sql.is_empty() {
            return Ok(cx.result.success);
        } else {
            self.sql.to_string()
        };
        let sql = if self.substitute { cx.substitute(&sql) } else { sql };
        with_database(&self.connection, cx, |database| async move {
            let sql = match malformed_file {
                Some((malformed, path)) => {
                    check_outside_comments(&sql, malformed, database.get_syntax()).in_file(&path)?;
                    malformed.to_lossy(&sql)
                }
                None => sql,
            };
            database.acquire_connection().await?.run_script(&sql, self.is_one_statement).await?;
            Ok(true)
        })
        .await
    }
}

/// Fails if `sql` has malformed input anywhere but in a comment.
fn check_outside_comments(sql: &str, malformed: MalformedInput, syntax: Syntax) -> StepResult {
    let mut offset = 0;
    for (token, text) in scan(sql, syntax) {
        // MySQL executes the text of `/*! … */`.
        let is_comment = token == TokenKind::Comment && !text.starts_with("/*!");
        if !is_comment && malformed.find_error(text).is_some() {
            let hint = "the variable file.encoding is the encoding of a SQL file";
            return malformed.check_from(sql, offset).map_err(|error| StepError::new(format!("{error} ({hint})")));
        }
        offset += text.len();
    }
    Ok(())
}
