//! Bulk load into and from MySQL.
//!
//! A local file is parsed here and sent as multi-row statements, so the server never gets to request a client's file.

use std::io::Read;

use samovar_database::{BulkLoader, Database};
use samovar_shared::entries::bulk_loading::mysql::{
    DelimitedFormat, ExportType, IfExportExists, LoadPriority, MySqlBulkFile, MySqlBulkLoad,
};
use samovar_shared::entries::conditions::database::Table;
use samovar_shared::steps::output::files_to_result::FileKind;

use super::data_file::parse_terminator;
use super::load_data_file::{LoadDataFormat, LoadDataReader, Record};
use crate::entries::connect::{require_table, with_database};
use crate::entries::file_action::resolve_url;
use crate::entries::file_management::names::{UNIQUE_MASK, find_unique_path};
use crate::entries::prelude::*;

/// Well below the smallest `max_allowed_packet` that MySQL has shipped with.
const STATEMENT_BYTES: usize = 256 << 10;
/// Like `LOAD DATA LOCAL`, a load adjusts invalid values instead of failing.
const DISABLE_STRICT_MODE: &str =
    "SET SESSION sql_mode = REPLACE(REPLACE(@@sql_mode, 'STRICT_TRANS_TABLES', ''), 'STRICT_ALL_TABLES', '')";
/// The code of the warning for a row that `IGNORE` skips.
const DUPLICATE_KEY_CODE: &str = "1062";

impl Action for MySqlBulkLoad {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        cx.io().require_writes("load a table")?;
        let context = &ExecutionContext::clone(cx);
        let path = &resolve_url(context, &self.file)?;
        with_database(&self.table.connection, context, |database| async move {
            let table = resolve_table(&self.table, &database, context).await?;
            if self.is_local {
                load_local_file(self, path, &table, &database, context).await
            } else {
                let statement = build_load_statement(self, path, &table, &database, context)?;
                Ok(database.acquire_connection().await?.execute(statement).await.map(drop)?)
            }
        })
        .await?;
        if self.adds_to_result {
            cx.add_result_file(path, FileKind::General);
        }
        Ok(true)
    }
}

impl Action for MySqlBulkFile {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        cx.io().require_writes("export a table")?;
        let context = &ExecutionContext::clone(cx);
        let mut path = resolve_url(context, &self.file)?;
        if path.exists() {
            path = match self.if_exists {
                IfExportExists::Skip => return Ok(true),
                IfExportExists::Fail => fail!(FileUnwritable, "{path} already exists"),
                IfExportExists::UseUniqueName => find_unique_path(&path, &format!("_{UNIQUE_MASK}"), true, context)?,
            };
        }
        let path = &path;
        with_database(&self.table.connection, context, |database| async move {
            let table = resolve_table(&self.table, &database, context).await?;
            let statement = build_export_statement(self, path, &table, &database, context)?;
            Ok(database.acquire_connection().await?.query_text_rows(statement).await.map(drop)?)
        })
        .await?;
        if self.adds_to_result {
            cx.add_result_file(path, FileKind::General);
        }
        Ok(true)
    }
}

/// Returns the qualified name of `table`, which must exist in a MySQL database.
async fn resolve_table(table: &Table, database: &Database, cx: &ExecutionContext) -> StepResult<String> {
    if database.get_capabilities().bulk_loader != Some(BulkLoader::MySql) {
        fail!(InvalidSetting, "the connection {:?} is not for MySQL or MariaDB", table.connection);
    }
    let (schema, name) = (cx.substitute(&table.schema), cx.substitute(&table.table));
    require_table(database, &schema, &name).await?;
    Ok(database.qualify_name(&schema, &name))
}

fn quote_columns(setting: &str, database: &Database, cx: &ExecutionContext) -> Vec<String> {
    let names = cx.substitute(setting);
    let names = names.split(',').map(str::trim).filter(|name| !name.is_empty());
    names.map(|name| database.quote_identifier_verbatim(name)).collect()
}

/// Expands the variables and escape sequences of `setting`. An empty one means `default`.
fn resolve_delimiter(setting: &str, default: &str, cx: &ExecutionContext) -> String {
    match cx.substitute(setting).as_str() {
        "" => default.to_owned(),
        text @ (r#"\""# | r"\'") => text[1..].to_owned(),
        text => parse_terminator(text),
    }
}

fn resolve_format(
    format: &DelimitedFormat,
    escape: &str,
    line_prefix: &str,
    cx: &ExecutionContext,
) -> StepResult<LoadDataFormat> {
    let resolve_character = |label: &str, setting: &str| match resolve_delimiter(setting, "", cx) {
        text if text.len() <= 1 => StepResult::Ok(text.bytes().next()),
        text => fail!(InvalidSetting, "{label}: {text:?} is not one ASCII character"),
    };
    Ok(LoadDataFormat {
        separator: resolve_delimiter(&format.separator, "\t", cx),
        enclosure: resolve_character("Fields enclosed by", &format.enclosure)?,
        escape: resolve_character("Fields escaped by", escape)?.unwrap_or(b'\\'),
        line_prefix: resolve_delimiter(line_prefix, "", cx),
        line_terminator: resolve_delimiter(&format.line_terminator, "\n", cx),
    })
}

/// Returns the FIELDS and LINES clauses. The delimiters are hexadecimal, which no SQL mode reinterprets.
fn format_delimiter_clauses(format: &LoadDataFormat, encloses_only_strings: bool) -> String {
    format!(
        "FIELDS TERMINATED BY X'{}' {}ENCLOSED BY X'{}' ESCAPED BY X'{:02x}' LINES STARTING BY X'{}' TERMINATED BY X'{}'",
        hex::encode(&format.separator),
        if encloses_only_strings { "OPTIONALLY " } else { "" },
        hex::encode(format.enclosure.as_slice()),
        format.escape,
        hex::encode(&format.line_prefix),
        hex::encode(&format.line_terminator),
    )
}

fn quote_server_path(path: &FileUrl, database: &Database) -> StepResult<String> {
    let path = path.clone().into_local_path()?;
    Ok(database.config.quote_literal(&path.to_string_lossy().replace('\\', "/"))?)
}

fn format_column_list(columns: &[String]) -> String {
    if columns.is_empty() { String::new() } else { format!("({})", columns.join(", ")) }
}

fn build_load_statement(
    entry: &MySqlBulkLoad,
    path: &FileUrl,
    table: &str,
    database: &Database,
    cx: &ExecutionContext,
) -> StepResult<String> {
    let priority = match entry.priority {
        LoadPriority::Normal => "",
        LoadPriority::Low => "LOW_PRIORITY",
        LoadPriority::Concurrent => "CONCURRENT",
    };
    Ok(format!(
        "LOAD DATA {priority} INFILE {} {} INTO TABLE {table} {} IGNORE {} LINES {}",
        quote_server_path(path, database)?,
        if entry.replaces_rows { "REPLACE" } else { "IGNORE" },
        format_delimiter_clauses(&resolve_format(&entry.format, &entry.escape, &entry.line_prefix, cx)?, false),
        parse_integer_setting(cx, &entry.skipped_line_count, 0).max(0),
        format_column_list(&quote_columns(&entry.columns, database, cx)),
    ))
}

fn build_export_statement(
    entry: &MySqlBulkFile,
    path: &FileUrl,
    table: &str,
    database: &Database,
    cx: &ExecutionContext,
) -> StepResult<String> {
    let columns = quote_columns(&entry.columns, database, cx);
    let path = quote_server_path(path, database)?;
    let destination = match entry.file_type {
        ExportType::Dump => format!("DUMPFILE {path}"),
        ExportType::Delimited => {
            let format = resolve_format(&entry.format, "", "", cx)?;
            format!("OUTFILE {path} {}", format_delimiter_clauses(&format, entry.encloses_only_strings))
        }
    };
    let limit = parse_integer_setting(cx, &entry.limit, 0);
    Ok(format!(
        "SELECT {} {} INTO {destination} FROM {table} {} LOCK IN SHARE MODE",
        if entry.high_priority { "HIGH_PRIORITY" } else { "" },
        if columns.is_empty() { "*".to_owned() } else { columns.join(", ") },
        if limit > 0 { format!("LIMIT {limit}") } else { String::new() },
    ))
}

/// Loads all rows in one transaction.
async fn load_local_file(
    entry: &MySqlBulkLoad,
    path: &FileUrl,
    table: &str,
    database: &Database,
    cx: &ExecutionContext,
) -> StepResult {
    let format = resolve_format(&entry.format, &entry.escape, &entry.line_prefix, cx)?;
    let reader = LoadDataReader::new(cx.files().open(path)?, format);
    let columns = quote_columns(&entry.columns, database, cx);
    let column_count = match columns.len() {
        0 => database.describe_query_fields(&format!("SELECT * FROM {table}")).await?.len(),
        column_count => column_count,
    };
    let mut connection = database.acquire_connection().await?;
    let charset = connection.query_text_rows("SELECT @@character_set_database").await?.concat().concat();
    connection.execute(DISABLE_STRICT_MODE).await?;
    let priority = if entry.priority == LoadPriority::Low { "LOW_PRIORITY" } else { "" };
    let verb = if entry.replaces_rows { format!("REPLACE {priority}") } else { format!("INSERT {priority} IGNORE") };
    let mut builder = InsertBuilder {
        reader,
        prefix: format!("{verb} INTO {table} {} VALUES ", format_column_list(&columns)),
        charset,
        column_count,
        lines_to_skip: parse_integer_setting(cx, &entry.skipped_line_count, 0),
        row_count: 0,
        irregular_row_count: 0,
    };
    connection.begin().await?;
    let mut affected_row_count = 0;
    let mut first_warning = None;
    loop {
        let first_row_number = builder.row_count + 1;
        let statement;
        (statement, builder) =
            cx.run_blocking(move || Ok((builder.build_next_statement()?, builder))).await.in_file(path)?;
        let Some(statement) = statement else { break };
        affected_row_count += connection.execute(statement).await.in_file(path)?;
        if first_warning.is_none() {
            let warnings = connection.query_text_rows("SHOW WARNINGS").await?;
            first_warning = warnings.iter().find_map(|warning| match &warning[..] {
                [level, code, message] if level != "Note" && code != DUPLICATE_KEY_CODE => {
                    Some(format!("in the statement that starts at row {first_row_number}: {message}"))
                }
                _ => None,
            });
        }
    }
    connection.commit().await?;
    if let Some(warning) = first_warning {
        cx.logger().notice(format!("{path}: the database adjusted or skipped invalid values, first {warning}"));
    }
    let InsertBuilder { row_count, irregular_row_count, .. } = builder;
    if irregular_row_count > 0 {
        cx.logger()
            .notice(format!("{path}: {irregular_row_count} of {row_count} rows do not have {column_count} fields"));
    }
    if affected_row_count < row_count {
        cx.logger()
            .notice(format!("{path}: the database skipped {} of {row_count} rows", row_count - affected_row_count));
    }
    Ok(())
}

struct InsertBuilder<R> {
    reader: LoadDataReader<R>,
    /// The statement up to its first row.
    prefix: String,
    /// The server's name for the character set of the file.
    charset: String,
    column_count: usize,
    lines_to_skip: i64,
    row_count: u64,
    /// The number of rows with missing or excess fields.
    irregular_row_count: u64,
}

impl<R: Read> InsertBuilder<R> {
    /// Returns `None` at the end of the file.
    fn build_next_statement(&mut self) -> StepResult<Option<String>> {
        while self.lines_to_skip > 0 && self.reader.skip_line()? {
            self.lines_to_skip -= 1;
        }
        let mut statement = self.prefix.clone();
        while statement.len() - self.prefix.len() < STATEMENT_BYTES
            && let Some(record) = self.reader.read_record().with_context(|| format!("row {}", self.row_count + 1))?
        {
            self.row_count += 1;
            self.irregular_row_count += u64::from(record.len() != self.column_count);
            self.write_row(&record, &mut statement);
        }
        Ok((statement.len() > self.prefix.len()).then_some(statement))
    }

    /// Excess fields are dropped, and a column without a field gets its default.
    fn write_row(&self, record: &Record, statement: &mut String) {
        statement.push_str(if statement.len() > self.prefix.len() { ",(" } else { "(" });
        for index in 0..self.column_count {
            statement.push_str(if index > 0 { "," } else { "" });
            let is_plain =
                |text: &&str| text.bytes().all(|byte| matches!(byte, b' '..=b'~') && !b"'\\".contains(&byte));
            match record.get(index) {
                None => statement.push_str("DEFAULT"),
                Some(None) => statement.push_str("NULL"),
                Some(Some(bytes)) => match str::from_utf8(bytes) {
                    Ok(text) if is_plain(&text) => statement.extend(["'", text, "'"]),
                    // Bytes that are not UTF-8 may be for a binary column, and an introducer would reject them.
                    Err(_) if self.charset.starts_with("utf8") => {
                        statement.extend(["_binary X'", &hex::encode(bytes), "'"])
                    }
                    _ => statement.extend(["_", &self.charset, " X'", &hex::encode(bytes), "'"]),
                },
            }
        }
        statement.push(')');
    }
}
