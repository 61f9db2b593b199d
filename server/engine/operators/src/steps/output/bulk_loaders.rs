use samovar_database::{Assignment, BulkLoader, Change, Database, Parameter, Writer};
use samovar_shared::steps::output::bulk_loaders::{
    ColumnMapping, DateFormat, LoadFormat, MonetDbBulkLoader, MySqlBulkLoader, PostgresBulkLoader, TargetTable,
};

use super::truncation::{Truncation, wait_for_truncations};
use super::write_executor::{WriteExecutor, WritePlan};
use crate::common::connect::{connect, connect_with_database_override, convert_column, pass_rows_through};
use crate::prelude::*;

impl Operator for PostgresBulkLoader {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        if !cx.io().allows_writes() {
            return pass_rows_through(cx).await;
        }
        let database = connect_with_database_override(cx, &self.target.connection, &self.database).await?;
        let columns = self.columns.iter().map(|column| match column.date_mask {
            DateFormat::PassThrough => (&column.value, Some("")),
            DateFormat::Date => (&column.value, Some("yyyy/MM/dd")),
            DateFormat::DateTime => (&column.value, Some("yyyy/MM/dd HH:mm:ss.SSS")),
        });
        let should_truncate = cx.substitute(&self.load_action).eq_ignore_ascii_case("truncate");
        let load = BulkLoadTask {
            target: &self.target,
            loader: Some(BulkLoader::Postgres),
            null_text: None,
            verb: "INSERT",
            should_truncate,
            columns: columns.collect(),
        };
        load.run(cx, &database, u64::MAX).await
    }
}

impl Operator for MySqlBulkLoader {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        if !cx.io().allows_writes() {
            return pass_rows_through(cx).await;
        }
        let database = connect(cx, &self.target.connection).await?;
        let columns = self.columns.iter().map(|column| match column.format {
            LoadFormat::Date => (&column.value, Some("yyyy-MM-dd")),
            LoadFormat::Timestamp => (&column.value, Some("yyyy-MM-dd HH:mm:ss")),
            _ => (&column.value, None),
        });
        let verb = if self.replace {
            "REPLACE"
        } else if self.ignore || self.local {
            "INSERT IGNORE"
        } else {
            "INSERT"
        };
        let commit_size = parse_commit_size(cx, &self.bulk_size);
        let load = BulkLoadTask {
            target: &self.target,
            loader: Some(BulkLoader::MySql),
            null_text: None,
            verb,
            should_truncate: false,
            columns: columns.collect(),
        };
        load.run(cx, &database, commit_size).await
    }
}

impl Operator for MonetDbBulkLoader {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        if !cx.io().allows_writes() {
            return pass_rows_through(cx).await;
        }
        let database = connect(cx, &self.target.connection).await?;
        let load = BulkLoadTask {
            target: &self.target,
            loader: None,
            null_text: Some(cx.substitute(&self.null_representation)),
            verb: "INSERT",
            should_truncate: self.truncate,
            columns: self.columns.iter().map(|column| (&column.value, None)).collect(),
        };
        load.run(cx, &database, parse_commit_size(cx, &self.buffer_size)).await
    }
}

/// Without a positive number in `setting`, there is one commit at the end.
fn parse_commit_size(cx: &StepContext, setting: &str) -> u64 {
    cx.substitute(setting).parse().ok().filter(|size| *size > 0).unwrap_or(u64::MAX)
}

struct BulkLoadTask<'a> {
    target: &'a TargetTable,
    /// The database type that the step requires, if it depends on one.
    loader: Option<BulkLoader>,
    /// The String that is loaded as null.
    null_text: Option<String>,
    verb: &'static str,
    should_truncate: bool,
    /// Each column, with the format mask if its dates are sent as text. An empty mask means the field's own.
    columns: Vec<(&'a ColumnMapping, Option<&'static str>)>,
}

impl BulkLoadTask<'_> {
    async fn run(&self, cx: &mut StepContext, database: &Database, commit_size: u64) -> StepResult {
        if self.loader.is_some() && database.get_capabilities().bulk_loader != self.loader {
            fail!("the connection {:?} is for a different database type; use Table output", self.target.connection);
        }
        if self.columns.is_empty() {
            fail!(InvalidSetting, "no columns are selected");
        }
        let mut executor = WriteExecutor::new(Writer::new(database, commit_size), "");
        let result = self.insert_all_rows(cx, database, &mut executor).await;
        executor.finish(cx, result).await
    }

    fn replace_null_text(&self, column: Column) -> Column {
        match (column.values(), &self.null_text) {
            (Values::String(texts), Some(null_text)) => {
                Values::String(texts.iter().map(|text| text.filter(|text| text != null_text)).collect()).into()
            }
            _ => column,
        }
    }

    async fn insert_all_rows(
        &self,
        cx: &mut StepContext,
        database: &Database,
        executor: &mut WriteExecutor,
    ) -> StepResult {
        let schema = cx.substitute(&self.target.schema);
        let name = cx.substitute(&self.target.table);
        let truncation =
            if self.should_truncate { Some(Truncation::register(cx, database, &schema, &name).await?) } else { None };
        let Some(input) = cx.peek_input_fields().await? else {
            truncation.into_iter().for_each(Truncation::skip);
            return Ok(());
        };
        if let Some(truncation) = truncation {
            truncation.execute(cx, database).await?;
        }
        wait_for_truncations(cx, database, &schema, &name).await?;
        let table = database.describe_table(&schema, &name).await?;
        let sends_text = self.loader == Some(BulkLoader::Postgres);
        let mut sources = Vec::new();
        let mut fields = Vec::new();
        let mut assignments = Vec::new();
        for (column, date_mask) in &self.columns {
            let column_index = find_column_index(&input, &column.field)?;
            let (source_field, kind) = match (input[column_index].clone(), date_mask) {
                (field, Some("")) if field.kind.is_temporal() => (field, ValueType::String),
                (field, Some(mask)) if field.kind.is_temporal() => (field.with_mask(*mask), ValueType::String),
                (field, _) if sends_text && field.kind == ValueType::Boolean => (field, ValueType::Integer),
                (field, _) => (field, input[column_index].kind),
            };
            let target_field = source_field.clone_with_type(kind).with_size(-1, -1);
            let parameter = Parameter::new(assignments.len(), &target_field, &database.config);
            assignments.push(Assignment::new(
                &table,
                &column.column,
                if sends_text { parameter.into_untyped() } else { parameter },
                database,
            ));
            sources.push((column_index, Converter::new(&source_field, &target_field, cx.format_settings())));
            fields.push(target_field);
        }
        let insert_index = executor.add_change(Change::insert(&table, assignments).with_verb(self.verb));
        let fields = Arc::new(Fields::from(fields));
        let mut row_count = 0;
        while let Some(batch) = cx.next().await? {
            let mut plan = WritePlan::new(&batch, true);
            let columns = sources.iter().map(|(column_index, converter)| {
                convert_column(batch.column(*column_index), converter, "", &mut Rejects::default())
                    .map(|column| self.replace_null_text(column))
            });
            plan.parameter_values = Batch::new(fields.clone(), columns.collect::<StepResult<_>>()?, batch.len());
            (0..batch.len()).for_each(|row| plan.add_write(row, insert_index));
            executor.execute_plan(cx, plan).await?;
            row_count += batch.len() as u64;
        }
        if let skipped_count @ 1.. = row_count.saturating_sub(executor.writer.affected_row_count) {
            cx.logger().notice(format!("the database skipped {skipped_count} of {row_count} rows"));
        }
        Ok(())
    }
}
