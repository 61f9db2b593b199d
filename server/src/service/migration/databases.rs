//! Checks the logins, tables, columns and queries of a project's files.
//!
//! Invariants: every session is read-only; each login is tried once, so that a wrong password locks no account; a table
//! that the project's own SQL creates is not reported.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::time::Duration;

use samovar_core::error::StepResult;
use samovar_core::log::Logger;
use samovar_database::{ConnectionConfig, Database};
use samovar_shared::api::migration::Cause;
use samovar_shared::api::run::LogLevel;
use samovar_shared::check::{Analysis, Environment};
use samovar_shared::names::fold_name;
use samovar_shared::settings::{SemanticType, SettingRef};
use samovar_shared::sql::tokenize;
use samovar_shared::variables::{Variables, has_variable, list_variable_names};

use super::finding::{Finding, RunningStep, SourceFile};
use super::test_cases::find_case_directory;
use crate::service::database::build_connection_config;
use crate::service::documents::open_document;
use crate::service::run_context::build_run_request;

const LOGIN_TIMEOUT: Duration = Duration::from_secs(15);
const STEP_TIMEOUT: Duration = Duration::from_secs(30);
/// The steps and entries whose purpose is to test whether a table or a column exists.
const EXISTENCE_TEST_TYPES: [&str; 4] = ["TableExists", "ColumnExists", "TABLE_EXISTS", "COLUMNS_EXIST"];

struct DatabaseChecker {
    /// By endpoint and credentials. An error is that of the login.
    sessions: HashMap<String, Result<Database, String>>,
    /// The case-folded names that follow CREATE or ALTER in the project's SQL.
    created_names: HashSet<String>,
    /// Collects the passwords, and redacts them from messages.
    logger: Logger,
}

/// `files` are absolute paths, each with the variables that it inherits.
pub(super) async fn check_databases(files: Vec<(PathBuf, Variables)>) -> Vec<Finding> {
    let open_file = |(path, variables): &(PathBuf, Variables)| {
        // The databases of a test case exist only while it runs.
        let document = open_document(path).ok().filter(|_| find_case_directory(path).is_none())?;
        Some((SourceFile::new(path, document, variables), variables.clone()))
    };
    let mut checker = DatabaseChecker {
        sessions: HashMap::new(),
        created_names: files.iter().filter_map(open_file).flat_map(|(file, _)| list_created_names(&file)).collect(),
        logger: Logger::new(LogLevel::Nothing, None),
    };
    let mut findings = Vec::new();
    for (file, variables) in files.iter().filter_map(open_file) {
        findings.extend(checker.check_file(&file, variables).await);
    }
    for database in checker.sessions.into_values().flatten() {
        database.close().await;
    }
    findings
}

fn list_created_names(file: &SourceFile) -> Vec<String> {
    let mut names = Vec::new();
    let settings = file.steps.iter().flat_map(|step| &step.settings);
    for script in settings.filter(|setting_ref| setting_ref.setting.language == "sql") {
        let sql = file.variables.substitute(&script.get_text());
        for statement in tokenize(&sql).split(|token| token.is_keyword(";")) {
            if statement.first().is_some_and(|token| token.is_keyword("create") || token.is_keyword("alter")) {
                let head =
                    statement.iter().take_while(|token| !["(", "as", "add"].iter().any(|end| token.is_keyword(end)));
                names.extend(head.last().map(|token| fold_name(token.text)));
            }
        }
    }
    names
}

/// Returns the setting's text with variables substituted, unless one of them has no value before the run.
fn resolve_text(file: &SourceFile, setting_ref: &SettingRef) -> Option<String> {
    let text = setting_ref.get_text();
    if !setting_ref.expands_variables() {
        return Some(text.into());
    }
    let has_value = |name: &String| file.variables.get(name).is_some_and(|value| !value.is_empty());
    Some(file.variables.substitute(&text))
        .filter(|value| !has_variable(value) && list_variable_names(&text).iter().all(has_value))
}

impl DatabaseChecker {
    async fn check_file(&mut self, file: &SourceFile, inherited_variables: Variables) -> Vec<Finding> {
        let request = build_run_request(file.document.clone(), file.path.clone(), Vec::new(), inherited_variables);
        let environment = Environment { variables: file.variables.clone(), ..Environment::default() };
        let analysis = Analysis::new(&file.document, &environment, None);
        let mut findings = Vec::new();
        for step in &file.steps {
            for setting_ref in step.iter_settings(SemanticType::Connection) {
                let Some(connection) = file.find_connection(setting_ref) else { continue };
                // The static checks report an unsupported type, and a variable that nothing sets.
                let variable_names =
                    list_variable_names(&file.variables.substitute_names(&connection.join_templates()));
                if connection.require_supported_type().is_err()
                    || !variable_names.iter().all(|name| file.variables.is_from_project(name))
                {
                    continue;
                }
                let config = build_connection_config(&request, &connection.name, false, &self.logger);
                let problems = match self.connect(config).await {
                    Ok(database) => {
                        tokio::time::timeout(STEP_TIMEOUT, self.check_step(&database, file, step, &analysis))
                            .await
                            .unwrap_or_else(|_| {
                                Ok(vec![(Cause::FailedQuery, "the database did not respond".to_owned())])
                            })
                            .unwrap_or_else(|error| vec![(Cause::FailedQuery, error.to_string())])
                    }
                    Err(message) => vec![(Cause::FailedLogin, message)],
                };
                for (cause, message) in problems {
                    let subject = self.logger.redact_secrets(&format!("{}: {message}", connection.name));
                    findings.push(file.create_finding(
                        cause,
                        (step.index, &setting_ref.get_path()),
                        &subject,
                        &subject,
                    ));
                }
            }
        }
        findings
    }

    async fn connect(&mut self, config: StepResult<ConnectionConfig>) -> Result<Database, String> {
        let config = config.map_err(|error| error.to_string())?;
        let key = config.format_login_key();
        if !self.sessions.contains_key(&key) {
            // A run creates a missing SQLite file, so it counts as an empty database.
            let config = if config.is_missing_file() { config.into_in_memory() } else { config };
            let session = match tokio::time::timeout(LOGIN_TIMEOUT, Database::connect(config)).await {
                Ok(result) => result.map_err(|error| error.to_string()),
                Err(_) => Err(format!("no response within {} seconds", LOGIN_TIMEOUT.as_secs())),
            };
            self.sessions.insert(key.clone(), session);
        }
        self.sessions[&key].clone()
    }

    fn is_created(&self, table: &str) -> bool {
        tokenize(table).last().is_some_and(|token| self.created_names.contains(&fold_name(token.text)))
    }

    async fn check_step(
        &self,
        database: &Database,
        file: &SourceFile,
        step: &RunningStep,
        analysis: &Analysis,
    ) -> StepResult<Vec<(Cause, String)>> {
        let mut problems = Vec::new();
        if EXISTENCE_TEST_TYPES.contains(&step.step_type.id()) {
            return Ok(problems);
        }
        for setting_ref in step.iter_settings(SemanticType::Table) {
            let schema =
                setting_ref.resolve_name("schema").map_or(Some(String::new()), |schema| resolve_text(file, &schema));
            let Some((schema, table)) = schema.zip(resolve_text(file, setting_ref)) else { continue };
            if self.is_created(&table) {
                continue;
            }
            let name = if schema.is_empty() { table.clone() } else { format!("{schema}.{table}") };
            if !database.table_exists(&schema, &table).await? {
                problems.push((Cause::MissingTable, name));
                continue;
            }
            for column in list_columns(file, step, analysis) {
                if !database.column_exists(&schema, &table, &column).await? {
                    problems.push((Cause::MissingColumn, format!("{name}.{column}")));
                }
            }
        }
        let queries =
            step.iter_settings(SemanticType::Code).filter(|_| ["TableInput", "DBJoin"].contains(&step.step_type.id()));
        for sql in queries.filter_map(|query| resolve_text(file, query)) {
            let tokens = tokenize(&sql);
            let is_query = tokens.first().is_some_and(|token| token.is_keyword("select") || token.is_keyword("with"));
            if is_query && !tokens.iter().any(|token| self.created_names.contains(&fold_name(token.text))) {
                database.describe_query_fields(&sql).await?;
            }
        }
        Ok(problems)
    }
}

/// Returns the columns of its table that `step` reads or writes.
fn list_columns(file: &SourceFile, step: &RunningStep, analysis: &Analysis) -> Vec<String> {
    let element = &file.document.steps()[step.index].element;
    let mut columns: Vec<String> =
        step.iter_settings(SemanticType::Column).filter_map(|column| resolve_text(file, column)).collect();
    match step.step_type.id() {
        "DBLookup" => columns.extend(element.find_all("lookup/value").map(|value| value.get_string("name"))),
        "TableOutput" if !element.get_flag("specify_fields", false) => {
            let input = analysis.get_input_fields(step.index);
            columns.extend(input.fields.iter_names().filter(|_| input.is_complete).map(str::to_owned));
        }
        _ => {}
    }
    // Database lookup accepts an expression as a column.
    columns.retain(|column| !column.is_empty() && !column.contains('('));
    columns.sort_unstable();
    columns.dedup();
    columns
}
