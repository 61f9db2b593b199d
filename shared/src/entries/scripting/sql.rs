use crate::steps::prelude::*;

/// Runs SQL statements in auto-commit mode, and stops at the first failure.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "SQL", name = "SQL", name_zh = "SQL", family = Scripting, icon = LuDatabaseZap)]
pub struct Sql {
    /// The database connection.
    #[setting(required)]
    pub connection: ConnectionName,
    /// Read the statements from a file.
    #[setting(xml = "sqlfromfile", label = "SQL from file", spelling = "T/F")]
    pub from_file: bool,
    /// The file, in UTF-8.
    #[setting(xml = "sqlfilename", when = "from_file", required)]
    pub file: FilePath,
    /// Statements, separated by semicolons.
    #[setting(label = "SQL", language = "sql", variables_if = "substitute", when = "!from_file")]
    pub sql: Code,
    /// Expand variables in the SQL.
    #[setting(xml = "useVariableSubstitution", label = "Substitute variables", spelling = "T/F")]
    pub substitute: bool,
    /// Send the SQL as one statement instead of splitting it at semicolons.
    #[setting(xml = "sendOneStatement", label = "Send SQL as single statement", spelling = "T/F")]
    pub is_one_statement: bool,
}

impl StepLogic for Sql {}
