//! Reads the settings of one Kettle log table, and sends its SQL.

use samovar_core::error::StepResult;
use samovar_database::{BoundValue, Database, Statement};
use samovar_shared::value::{Value, ValueType};
use samovar_shared::xml::Element;

use crate::run::context::ExecutionContext;

const MILLIS_PER_DAY: f64 = 86_400_000.0;

pub struct LogColumn {
    /// Kettle's log field ID, such as `LINES_READ`.
    pub id: String,
    /// The step whose counter the column stores.
    pub step_name: String,
    name: String,
}

/// Returns a column's value for the row being written.
pub type ColumnValueFn<'a> = dyn Fn(&LogColumn) -> Value<'static> + Send + Sync + 'a;

pub struct LogTable {
    connection: String,
    schema: String,
    table: String,
    columns: Vec<LogColumn>,
    retention_days: Option<f64>,
    /// The maximum number of log lines to store. 0 means no limit.
    pub max_log_lines: usize,
}

impl LogTable {
    /// Reads the table configuration from the document's element `tag`, falling back to the variables that start with
    /// `prefix`, such as `KETTLE_TRANS_LOG`. `default_columns` lists the columns that are enabled unless the document
    /// overrides them, each as `id` or `id=name`.
    pub fn read(tag: &str, prefix: &str, default_columns: &str, cx: &ExecutionContext) -> Option<Self> {
        let element = ["info/log/", ""].iter().find_map(|base| cx.document().root().find(&format!("{base}{tag}")));
        let get_setting =
            |path: &str| cx.substitute(&element.map(|element| element.get_string(path)).unwrap_or_default());
        let get_setting_or_variable = |path, variable| match get_setting(path) {
            text if text.is_empty() => {
                cx.variables().get(&format!("{prefix}_{variable}")).unwrap_or_default().to_owned()
            }
            text => text,
        };
        let declared_fields: Vec<&Element> = element.iter().flat_map(|element| element.find_all("field")).collect();
        let undeclared_columns =
            default_columns.split(' ').map(|column| column.split_once('=').unwrap_or((column, column)));
        let undeclared_columns =
            undeclared_columns.filter(|(id, _)| declared_fields.iter().all(|field| field.get_string("id") != *id));
        let columns = declared_fields.iter().filter(|field| field.get_flag("enabled", false));
        let columns = columns.map(|field| LogColumn {
            id: field.get_string("id"),
            step_name: field.get_string("subject"),
            name: field.get_string("name"),
        });
        let undeclared_columns = undeclared_columns.map(|(id, name)| LogColumn {
            id: id.to_owned(),
            step_name: String::new(),
            name: name.to_owned(),
        });
        let table = Self {
            connection: get_setting_or_variable("connection", "DB"),
            schema: get_setting_or_variable("schema", "SCHEMA"),
            table: get_setting_or_variable("table", "TABLE"),
            columns: columns.chain(undeclared_columns).collect(),
            retention_days: get_setting("timeout_days").trim().parse().ok().filter(|days| *days > 0.0),
            max_log_lines: get_setting("size_limit_lines").trim().parse().unwrap_or(0),
        };
        (!table.connection.is_empty() && !table.table.is_empty()).then_some(table)
    }

    /// Opens a dedicated connection, outside any transaction of the run.
    pub async fn open(&self, cx: &ExecutionContext) -> StepResult<OpenLogTable<'_>> {
        let database = cx.open_database(&self.connection).await?;
        Ok(OpenLogTable { name: database.qualify_name(&self.schema, &self.table), table: self, database })
    }

    pub fn format_title(&self) -> String {
        format!("the log table {:?}", self.table)
    }
}

pub struct OpenLogTable<'a> {
    table: &'a LogTable,
    name: String,
    pub database: Database,
}

impl OpenLogTable<'_> {
    /// Returns the quoted name of the column `id`, if it is enabled.
    fn find_quoted_column(&self, id: &str) -> Option<String> {
        self.table
            .columns
            .iter()
            .find(|column| column.id == id)
            .map(|column| self.database.quote_identifier(&column.name))
    }

    fn build_statement(&self, sql: String, values: Vec<Value>) -> StepResult<Statement<'static>> {
        let parameters = values.into_iter().map(|value| BoundValue::from_value(value, &self.database.config));
        Ok(Statement::new(sql, parameters.collect::<StepResult<_>>()?))
    }

    /// Returns the next batch ID in the column `key`, if that column is enabled. Locks the table against other runs
    /// until this connection closes or has inserted a row.
    pub async fn allocate_batch_id(&self, key: &str) -> StepResult<Option<i64>> {
        let Some(column) = self.find_quoted_column(key) else { return Ok(None) };
        if self.database.allows_writes() {
            self.database.lock_table(&self.name).await?;
        }
        let max_id = self
            .database
            .query_first_value(format!("SELECT MAX({column}) FROM {}", self.name), ValueType::Integer)
            .await?;
        Ok(Some(if let Value::Integer(max_id) = max_id { max_id + 1 } else { 0 }))
    }

    /// Returns the end of the date range of the last successful run named `name`.
    pub async fn query_last_range_end(&self, name_id: &str, name: &str) -> StepResult<Option<i64>> {
        let [Some(name_column), Some(end), Some(errors), Some(status), Some(log_date)] =
            [name_id, "ENDDATE", "ERRORS", "STATUS", "LOGDATE"].map(|id| self.find_quoted_column(id))
        else {
            return Ok(None);
        };
        let table = &self.name;
        let query = format!(
            "SELECT {end} FROM {table} WHERE {errors} = 0 AND {status} = 'end' AND {name_column} = ? ORDER BY {log_date} DESC, {end} DESC"
        );
        let query = self.build_statement(self.database.add_row_limit(&query, 1), vec![name.into()])?;
        Ok(if let Value::Date(end) = self.database.query_first_value(query, ValueType::Date).await? {
            Some(end)
        } else {
            None
        })
    }

    /// Returns the quoted name and the value of each column.
    fn list_columns(&self, get_value: &ColumnValueFn) -> (Vec<String>, Vec<Value<'static>>) {
        self.table
            .columns
            .iter()
            .map(|column| (self.database.quote_identifier(&column.name), get_value(column)))
            .unzip()
    }

    async fn execute_and_commit(&self, sql: String, values: Vec<Value<'_>>) -> StepResult {
        let statement = self.build_statement(sql, values)?;
        let mut connection = self.database.acquire_connection().await?;
        if self.database.allows_writes() {
            connection.execute(statement).await?;
        }
        Ok(connection.commit().await?)
    }

    pub async fn insert(&self, get_value: &ColumnValueFn<'_>) -> StepResult {
        let (columns, values) = self.list_columns(get_value);
        let placeholders = vec!["?"; columns.len()].join(", ");
        let sql = format!("INSERT INTO {} ({}) VALUES ({placeholders})", self.name, columns.join(", "));
        self.execute_and_commit(sql, values).await
    }

    /// Updates the row whose column `key` holds `batch_id`. Inserts a row if that column is disabled.
    pub async fn update(&self, key: &str, batch_id: i64, get_value: &ColumnValueFn<'_>) -> StepResult {
        let Some(key) = self.find_quoted_column(key) else { return self.insert(get_value).await };
        let (columns, values) = self.list_columns(get_value);
        let sql = format!("UPDATE {} SET {} = ? WHERE {key} = {batch_id}", self.name, columns.join(" = ?, "));
        self.execute_and_commit(sql, values).await
    }

    /// Deletes the rows for `name` that are older than `retention_days`.
    pub async fn delete_expired_rows(&self, date_id: &str, name_id: &str, name: &str) -> StepResult {
        let (Some(days), Some(date), Some(name_column)) =
            (self.table.retention_days, self.find_quoted_column(date_id), self.find_quoted_column(name_id))
        else {
            return Ok(());
        };
        let cutoff = Value::Date(jiff::Timestamp::now().as_millisecond() - (days * MILLIS_PER_DAY) as i64);
        let sql = format!("DELETE FROM {} WHERE {date} < ? AND {name_column} = ?", self.name);
        self.execute_and_commit(sql, vec![cutoff, name.into()]).await
    }
}
