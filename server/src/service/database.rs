//! Executes the web UI's database operations. The session is read-only, unless the user runs a statement.

use samovar_core::error::{StepError, StepResult};
use samovar_core::log::Logger;
use samovar_database::{ConnectionConfig, Database, Definitions};
use samovar_io::{AccessMode, IoContext};
use samovar_runtime::RunRequest;
use samovar_shared::api::database::{DatabaseOperation, DatabaseResponse};
use samovar_shared::api::run::LogLevel;
use samovar_shared::steps::SchemaRequest;

use super::run_context::resolve_variables;
use super::{ServiceError, ServiceResult};

/// Executes `operation` on the connection named `connection`, as the run of `request` would define it.
pub async fn run_operation(
    request: &RunRequest,
    connection: &str,
    operation: DatabaseOperation,
) -> ServiceResult<DatabaseResponse> {
    let logger = Logger::new(LogLevel::Nothing, None);
    let result = connect_and_execute(request, connection, operation, &logger).await;
    result.map_err(|error| ServiceError::invalid_input(logger.redact_secrets(&error.to_string())))
}

pub(super) fn build_connection_config(
    request: &RunRequest,
    connection: &str,
    allows_writes: bool,
    logger: &Logger,
) -> StepResult<ConnectionConfig> {
    let variables = resolve_variables(request);
    let directory = request.base_directory.as_deref().or_else(|| request.path.as_deref()?.parent());
    let io = IoContext::new(
        directory.unwrap_or(".".as_ref()),
        if allows_writes { AccessMode::ReadWrite } else { AccessMode::ReadOnly },
        logger.clone(),
    )
    .with_project(&variables);
    ConnectionConfig::new(
        &Definitions::read(&request.document, &variables)?.get_by_name(connection)?,
        &variables,
        &io,
        logger,
    )
}

async fn connect_and_execute(
    request: &RunRequest,
    connection: &str,
    operation: DatabaseOperation,
    logger: &Logger,
) -> StepResult<DatabaseResponse> {
    let allows_writes = matches!(operation, DatabaseOperation::Execute(_));
    let config = build_connection_config(request, connection, allows_writes, logger)?;
    if config.is_missing_file() && !allows_writes {
        return match operation {
            DatabaseOperation::Test => Ok(DatabaseResponse::Messages(vec![format!(
                "{} does not exist yet; a run creates it",
                config.format_endpoint()
            )])),
            DatabaseOperation::ListTables => Ok(DatabaseResponse::Tables(Vec::new())),
            _ => execute_operation(&Database::connect(config.into_in_memory()).await?, operation).await,
        };
    }
    execute_operation(&Database::connect(config).await?, operation).await
}

async fn execute_operation(database: &Database, operation: DatabaseOperation) -> StepResult<DatabaseResponse> {
    Ok(match operation {
        DatabaseOperation::Test => DatabaseResponse::Messages(
            [format!("connected to {}", database.config.format_endpoint())]
                .into_iter()
                .chain(database.config.list_warnings())
                .collect(),
        ),
        DatabaseOperation::ListTables => DatabaseResponse::Tables(database.list_tables().await?),
        DatabaseOperation::Describe(SchemaRequest::Query { sql, .. }) => {
            DatabaseResponse::Fields(database.describe_query_fields(&sql).await?)
        }
        DatabaseOperation::Describe(SchemaRequest::Table { schema, table, .. }) => {
            DatabaseResponse::Fields(database.describe_table(&schema, &table).await?.get_fields(database)?.into())
        }
        DatabaseOperation::Describe(SchemaRequest::File { .. }) => {
            return Err(StepError::new("a database cannot describe a file"));
        }
        DatabaseOperation::GenerateDdl { schema, table, fields, key } => {
            DatabaseResponse::Statements(database.build_table_ddl(&schema, &table, &fields, &key).await?)
        }
        DatabaseOperation::Execute(script) => {
            database.acquire_connection().await?.run_script(&script, false).await.map(|_| DatabaseResponse::Executed)?
        }
    })
}
