//! A rename across a project, as the web UI and the command line apply it to each file.

use super::{ProjectFile, Rewrite, rename_connection, rename_table, rename_variable};
use crate::api::index::{ProjectRename, RenameKind};
use crate::document::is_kettle_file;

impl ProjectRename {
    /// Returns an error message if `from` or `to` is not a valid name for its kind.
    pub fn validate(&self) -> Result<(), String> {
        let Self { from, to, .. } = self;
        let get_extension = |path: &str| path.rsplit('.').next().map(str::to_ascii_lowercase);
        let is_identifier = |name: &str| {
            !name.is_empty() && name.chars().all(|character| character.is_alphanumeric() || "_$#{}".contains(character))
        };
        Err(match self.kind {
            _ if from.trim().is_empty() || to.trim().is_empty() => "the old and the new name must not be empty".into(),
            _ if from == to => format!("the new name \"{to}\" is the same as the old name"),
            RenameKind::File if !is_kettle_file(from) || get_extension(from) != get_extension(to) => {
                format!("\"{from}\" and \"{to}\" must both end in .ktr, or both in .kjb")
            }
            RenameKind::Table if !is_identifier(self.get_new_table_name()) => {
                "the new name is used unquoted in SQL, in the old table's schema: use letters, digits and _".into()
            }
            RenameKind::Variable if from.starts_with("Internal.") => format!("\"{from}\" is a built-in variable"),
            RenameKind::Variable
                if [from, to].iter().any(|name| name.contains(['$', '{', '}', '%', '"', '\'', '\\'])) =>
            {
                "write the variable names without $, %, braces, quotes and backslashes".into()
            }
            _ => return Ok(()),
        })
    }

    /// Returns `to` without the schema of `from`.
    fn get_new_table_name(&self) -> &str {
        let schema = self.from.rsplit_once('.').map(|(schema, _)| format!("{schema}."));
        schema.and_then(|schema| self.to.strip_prefix(&schema)).unwrap_or(&self.to)
    }

    /// Returns the edits to `file`, whose path is the one before the rename.
    pub fn build_rewrite(&self, file: ProjectFile<'_>) -> Rewrite {
        let Self { from, to, .. } = self;
        match self.kind {
            RenameKind::File => file.update_paths_after_rename(from, to),
            RenameKind::Variable => rename_variable(file.document, from, to),
            RenameKind::Connection => rename_connection(file.document, from, to),
            RenameKind::Table => {
                rename_table(file.document, from, self.get_new_table_name(), self.connection.as_deref())
            }
        }
    }
}
