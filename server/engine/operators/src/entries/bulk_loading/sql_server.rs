use std::collections::HashMap;

use samovar_database::{Assignment, Change, Database, Parameter, RowWrite, Table, Writer};
use samovar_shared::entries::bulk_loading::sql_server::{CodePage, DataFileType, SqlServerBulkLoad};
use samovar_shared::steps::output::files_to_result::FileKind;
use samovar_shared::value::Charset;

use super::data_file::{RecordReader, parse_terminator};
use crate::entries::connect::{require_table, with_database};
use crate::entries::file_action::resolve_url;
use crate::entries::prelude::*;

/// The default of `BULK INSERT`.
const DEFAULT_MAX_ERRORS: usize = 10;

impl Action for SqlServerBulkLoad {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        cx.io().require_writes("load a table")?;
        let context = &ExecutionContext::clone(cx);
        let field_terminator = parse_terminator(&cx.substitute(&self.field_terminator));
        if field_terminator.is_empty() {
            fail!(InvalidSetting, "the field terminator is empty");
        }
        let path = resolve_url(context, &self.file)?;
        let row_terminator = parse_terminator(&cx.substitute(&self.row_terminator));
        let reader = RecordReader::new(cx.files().open(&path)?, select_charset(self, context)?, &row_terminator)?;
        let load = with_database(&self.connection, context, |database| async move {
            let mut load = Load::prepare(self, field_terminator, context, &database).await?;
            let result = load.insert_all_records(reader, context).await;
            load.writer.finish(result).await?;
            Ok(load.rejected_count)
        });
        if let rejected_count @ 1.. = load.await? {
            fail!(Sql, "{rejected_count} of the rows were rejected; all other rows are stored");
        }
        if self.adds_to_result {
            let file = cx.create_result_file(FileKind::General, "");
            Arc::make_mut(&mut cx.result.files).insert(path, file);
        }
        Ok(true)
    }
}

fn select_charset(entry: &SqlServerBulkLoad, cx: &ExecutionContext) -> StepResult<Charset> {
    let number = cx.substitute(&entry.specific_code_page);
    let name = match (entry.file_type, entry.code_page, number.trim()) {
        (DataFileType::WideChar, ..) => "UTF-16LE",
        (_, CodePage::Oem, _) => "IBM437",
        (_, CodePage::Ansi | CodePage::Raw, _) => "windows-1252",
        (_, CodePage::Specific, "65001") => "UTF-8",
        (_, CodePage::Specific, number) => {
            let mut charsets =
                ["windows-", "MS", "IBM"].iter().map(|prefix| Charset::from_name(&format!("{prefix}{number}")));
            let Some(charset) = charsets.find_map(Result::ok) else {
                fail!(InvalidSetting, "the code page {number:?} is not supported")
            };
            return Ok(charset);
        }
    };
    Ok(Charset::from_name(name)?)
}

/// When a column is omitted from an insert, so that the server supplies its value.
#[derive(Clone, Copy, PartialEq)]
enum Omission {
    Never,
    IfEmpty,
    Always,
}

struct Load<'a> {
    entry: &'a SqlServerBulkLoad,
    field_terminator: String,
    table: Arc<Table>,
    /// A String field for each column of the table.
    fields: Arc<Fields>,
    omissions: Vec<Omission>,
    writer: Writer,
    rejected_count: usize,
}

impl<'a> Load<'a> {
    async fn prepare(
        entry: &'a SqlServerBulkLoad,
        field_terminator: String,
        cx: &ExecutionContext,
        database: &Database,
    ) -> StepResult<Self> {
        let (schema, name) = (cx.substitute(&entry.schema), cx.substitute(&entry.table));
        require_table(database, &schema, &name).await?;
        let table = database.describe_table(&schema, &name).await?;
        let columns = table.get_fields(database)?;
        let dialect = database.config.get_sql_dialect();
        let mut connection = database.acquire_connection().await?;
        let properties =
            match dialect.list_load_properties.expand(&[("name", &dialect.format_string_literal(&table.name))]) {
                Some(query) => Some(connection.query_text_rows(query).await?),
                None => None,
            };
        let has_property = |property: &str, column: Option<&str>| {
            let mut rows = properties.iter().flatten();
            rows.any(|row| row[0] == property && column.is_none_or(|column| row[1] == column))
        };
        if !entry.fires_triggers && has_property("trigger", None) {
            fail!(
                Unsupported,
                "{} has an insert trigger, which this load cannot bypass; enable \"Fire triggers\"",
                table.name
            );
        }
        if entry.keeps_identity
            && has_property("identity", None)
            && let Some(statement) = dialect.allow_identity_insert.expand(&[("table", &table.name)])
        {
            connection.execute(statement).await?;
        }
        connection.begin().await?;
        drop(connection);
        if entry.truncate {
            database.truncate_table(&schema, &name).await?;
        }
        let select_omission = |column: &Field| {
            let has_property = |property| has_property(property, Some(&column.name));
            if has_property("generated") || !entry.keeps_identity && has_property("identity") {
                Omission::Always
            } else if !entry.keeps_nulls && (properties.is_none() || has_property("default")) {
                Omission::IfEmpty
            } else {
                Omission::Never
            }
        };
        Ok(Self {
            entry,
            field_terminator,
            fields: Arc::new(columns.iter().map(|column| Field::new(&column.name, ValueType::String)).collect()),
            omissions: columns.iter().map(select_omission).collect(),
            writer: Writer::new(database, if entry.batch_size > 0 { entry.batch_size as u64 } else { u64::MAX }),
            rejected_count: 0,
            table,
        })
    }

    async fn insert_all_records(&mut self, mut reader: RecordReader, cx: &ExecutionContext) -> StepResult {
        let first_row = self.entry.first_row.max(1) as usize;
        let last_row = if self.entry.last_row > 0 { self.entry.last_row as usize } else { usize::MAX };
        let mut read_count = 0;
        while read_count < last_row {
            let records;
            (records, reader) = cx.run_blocking(move || Ok((reader.read_chunk()?, reader))).await?;
            if records.is_empty() {
                break;
            }
            let numbered_records = (read_count + 1..).zip(records.iter().map(String::as_str));
            let selected: Vec<_> =
                numbered_records.filter(|(number, _)| (first_row..=last_row).contains(number)).collect();
            self.insert_records(&selected, cx).await?;
            read_count += records.len();
        }
        Ok(())
    }

    /// `records` have their row numbers in the file.
    async fn insert_records(&mut self, records: &[(usize, &str)], cx: &ExecutionContext) -> StepResult {
        let column_count = self.fields.len();
        let mut rows = BatchBuilder::new(self.fields.clone());
        let mut changes = Vec::new();
        let mut change_indexes = HashMap::new();
        let mut writes = Vec::new();
        for (number, record) in records {
            let cells: Vec<&str> = record.splitn(column_count, &self.field_terminator).collect();
            if cells.len() < column_count {
                fail!(
                    MalformedInput,
                    "row {number} has {} fields, but {} has {column_count} columns",
                    cells.len(),
                    self.table.name
                );
            }
            let is_included = |(cell, omission): (&&str, &Omission)| {
                *omission == Omission::Never || *omission == Omission::IfEmpty && !cell.is_empty()
            };
            let included: Vec<bool> = cells.iter().zip(&self.omissions).map(is_included).collect();
            let change_index = *change_indexes.entry(included).or_insert_with_key(|included| {
                changes.push(self.build_insert(included));
                changes.len() - 1
            });
            writes.push(RowWrite { row: rows.len() as u32, change_index });
            rows.push(
                cells.iter().map(|cell| if cell.is_empty() { Value::Null } else { Value::String((*cell).into()) }),
            )?;
        }
        let batch = rows.finish();
        let max_errors = if self.entry.max_errors > 0 { self.entry.max_errors as usize } else { DEFAULT_MAX_ERRORS };
        let mut index = 0;
        while index < writes.len() {
            let result = self.writer.apply_writes(&changes, &batch, &writes[index..], true).await?;
            index += result.applied_count;
            if let Some(message) = result.error_message {
                self.rejected_count += 1;
                if self.rejected_count > max_errors {
                    fail!(Sql, "more than {max_errors} rows were rejected; row {}: {message}", records[index].0);
                }
                cx.logger().notice(format!("row {} was rejected: {message}", records[index].0));
                index += 1;
            }
        }
        Ok(())
    }

    /// The server converts each value from its text.
    fn build_insert(&self, included: &[bool]) -> Change {
        let database = &self.writer.database;
        let columns = self.fields.iter().enumerate().filter(|(index, _)| included[*index]);
        let assignments = columns.map(|(index, field)| {
            let parameter = Parameter::new(index, field, &database.config).into_untyped();
            Assignment::new(&self.table, &database.quote_identifier_verbatim(&field.name), parameter, database)
        });
        Change::insert(&self.table, assignments.collect())
    }
}
