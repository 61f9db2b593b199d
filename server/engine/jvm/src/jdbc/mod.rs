//! A JDBC client that knows no SQL dialect. Entry point: [`Connection::connect`].
//!
//! A database error is a [`JavaError::Exception`](crate::JavaError::Exception) with an SQLState and a vendor code.
//! Dropping a connection cancels its statement, rolls back and closes it.

mod types;

use std::sync::Arc;

use samovar_core::batch::Batch;
use samovar_core::log::Logger;
use samovar_shared::value::{Field, Value, ValueType};
pub use types::{
    Accessor, BatchResult, CallParameter, ColumnDescription, Cursor, GeneratedKey, Listing, ListingFilter, Parameters,
    ProductInfo, Query, QueryResult, RowByRowQueryResult, RowByRowResult, RowLayout, RowStatus, Savepoint,
};

use crate::{CancelHandle, Channel, Decoder, Encoder, JavaException, JavaResult, Jvm};

/// `Statement.SUCCESS_NO_INFO`.
const SUCCESS_NO_INFO: i32 = -2;

/// In the order of Java's `JdbcService.Operation`.
enum Operation {
    Connect,
    Close,
    SetAutoCommit,
    SetReadOnly,
    Commit,
    Rollback,
    SetSavepoint,
    RollbackToSavepoint,
    ReleaseSavepoint,
    Describe,
    Query,
    QueryEach,
    List,
    Fetch,
    CloseCursor,
    Execute,
    ExecuteBatch,
    ExecuteEach,
    Call,
}

fn build_request(operation: Operation, write_arguments: impl FnOnce(&mut Encoder) -> &mut Encoder) -> Encoder {
    let mut request = Encoder::new();
    write_arguments(request.write_u8(operation as u8));
    request
}

pub struct Connection {
    channel: Channel,
    product: ProductInfo,
}

impl Connection {
    /// Connects in auto-commit mode. The user and password are the properties `user` and `password`.
    pub async fn connect(
        jvm: &Jvm,
        logger: Logger,
        driver_class: &str,
        url: &str,
        properties: &[(String, String)],
    ) -> JavaResult<Self> {
        let mut channel = jvm.open_channel("samovar.jdbc.JdbcService", logger)?;
        let request = build_request(Operation::Connect, |request| {
            request.write_str(driver_class).write_str(url).write_properties(properties)
        });
        let mut response = channel.call(request).await?;
        let product = ProductInfo {
            database_name: response.read_string()?,
            database_version: response.read_string()?,
            driver: response.read_string()?,
            default_schema: response.read_string()?,
            supports_transactions: response.read_bool()?,
            supports_savepoints: response.read_bool()?,
            supports_batches: response.read_bool()?,
        };
        Ok(Self { channel, product })
    }

    pub fn product(&self) -> &ProductInfo {
        &self.product
    }

    /// The handle calls `Statement.cancel` on the running statement.
    pub fn get_cancel_handle(&self) -> CancelHandle {
        self.channel.get_cancel_handle()
    }

    async fn send(
        &mut self,
        operation: Operation,
        write_arguments: impl FnOnce(&mut Encoder) -> &mut Encoder,
    ) -> JavaResult<Decoder> {
        self.channel.call(build_request(operation, write_arguments)).await
    }

    /// Rolls back any open transaction.
    pub async fn close(mut self) -> JavaResult {
        self.send(Operation::Close, |request| request).await.map(drop)
    }

    pub async fn set_auto_commit(&mut self, is_enabled: bool) -> JavaResult {
        self.send(Operation::SetAutoCommit, |request| request.write_bool(is_enabled)).await.map(drop)
    }

    /// Some drivers treat this only as a hint.
    pub async fn set_read_only(&mut self, is_read_only: bool) -> JavaResult {
        self.send(Operation::SetReadOnly, |request| request.write_bool(is_read_only)).await.map(drop)
    }

    pub async fn commit(&mut self) -> JavaResult {
        self.send(Operation::Commit, |request| request).await.map(drop)
    }

    pub async fn rollback(&mut self) -> JavaResult {
        self.send(Operation::Rollback, |request| request).await.map(drop)
    }

    pub async fn set_savepoint(&mut self) -> JavaResult<Savepoint> {
        self.send(Operation::SetSavepoint, |request| request).await?.read_i32().map(Savepoint)
    }

    pub async fn rollback_to_savepoint(&mut self, savepoint: Savepoint) -> JavaResult {
        self.send(Operation::RollbackToSavepoint, |request| request.write_i32(savepoint.0)).await.map(drop)
    }

    pub async fn release_savepoint(&mut self, savepoint: Savepoint) -> JavaResult {
        self.send(Operation::ReleaseSavepoint, |request| request.write_i32(savepoint.0)).await.map(drop)
    }

    /// Returns the columns of `sql` without executing it, or `None` if it has none or the driver cannot tell.
    pub async fn describe(&mut self, sql: &str) -> JavaResult<Option<Vec<ColumnDescription>>> {
        let mut response = self.send(Operation::Describe, |request| request.write_str(sql)).await?;
        response.read_bool()?.then(|| response.read_list(ColumnDescription::read)).transpose()
    }

    /// Executes a statement of any kind.
    pub async fn query(&mut self, query: Query<'_>) -> JavaResult<QueryResult> {
        let response = self.send(Operation::Query, |request| {
            request.write_str(query.sql).write_i32(query.fetch_size).write_count(query.max_rows);
            write_optional_parameters(request, query.parameters)
        });
        let mut response = response.await?;
        Ok(match response.read_bool()? {
            true => QueryResult::Rows(read_cursor(response)?),
            false => QueryResult::UpdateCount(response.read_i64()?.cast_unsigned()),
        })
    }

    /// Executes the query `sql` for each row of `parameters` until one fails, and reads up to `max_rows` of each result.
    pub async fn query_each(
        &mut self,
        sql: &str,
        parameters: Parameters<'_>,
        layout: &RowLayout,
        max_rows: usize,
    ) -> JavaResult<RowByRowQueryResult> {
        let response = self.send(Operation::QueryEach, |request| {
            parameters.write(layout.write(request.write_str(sql).write_count(max_rows)));
            request
        });
        let mut response = response.await?;
        Ok(RowByRowQueryResult {
            rows: response.read_batch(&layout.fields)?,
            row_counts: response.read_list(Decoder::read_count)?,
            failure: read_failure(&mut response)?,
        })
    }

    pub async fn list(&mut self, listing: Listing, filter: ListingFilter<'_>) -> JavaResult<Cursor> {
        let response = self.send(Operation::List, |request| {
            request.write_u8(listing as u8).write_optional_str(filter.catalog);
            request.write_optional_str(filter.schema).write_optional_str(filter.name)
        });
        read_cursor(response.await?)
    }

    /// Returns the next rows, or `None` after the last. The rows that precede an error are returned before it.
    ///
    /// The JVM reads the next batch ahead, so `layout` and `max_rows` must be the same in every call for `cursor`.
    pub async fn fetch(
        &mut self,
        cursor: &mut Cursor,
        layout: &RowLayout,
        max_rows: usize,
    ) -> JavaResult<Option<Batch>> {
        if cursor.is_closed {
            return Ok(None);
        }
        let response = self
            .send(Operation::Fetch, |request| layout.write(request.write_i32(cursor.id).write_count(max_rows.max(1))));
        let mut response = response.await?;
        let batch = response.read_batch(&layout.fields)?;
        cursor.is_closed = response.read_bool()?;
        Ok((!batch.is_empty()).then_some(batch))
    }

    /// Closes `cursor` before its last row.
    pub async fn close_cursor(&mut self, cursor: Cursor) -> JavaResult {
        if !cursor.is_closed {
            self.send(Operation::CloseCursor, |request| request.write_i32(cursor.id)).await?;
        }
        Ok(())
    }

    /// Executes `sql` with at most one row of `parameters`, discards any rows, and returns the sum of the update counts.
    pub async fn execute(&mut self, sql: &str, parameters: Option<Parameters<'_>>) -> JavaResult<u64> {
        let response =
            self.send(Operation::Execute, |request| write_optional_parameters(request.write_str(sql), parameters));
        Ok(response.await?.read_i64()?.cast_unsigned())
    }

    /// Executes `sql` for each row of `parameters` with `executeBatch`.
    pub async fn execute_batch(&mut self, sql: &str, parameters: Parameters<'_>) -> JavaResult<BatchResult> {
        let response = self.send(Operation::ExecuteBatch, |request| {
            parameters.write(request.write_str(sql));
            request
        });
        let mut response = response.await?;
        let statuses = response.read_list(|response| {
            Ok(match response.read_i32()? {
                SUCCESS_NO_INFO => RowStatus::Succeeded,
                count => u64::try_from(count).map_or(RowStatus::Failed, RowStatus::Updated),
            })
        })?;
        Ok(BatchResult { statuses, failure: read_failure(&mut response)? })
    }

    /// Executes `sql` for each row of `parameters` with `executeUpdate`, until one fails.
    pub async fn execute_each(
        &mut self,
        sql: &str,
        parameters: Parameters<'_>,
        generated_key: GeneratedKey<'_>,
    ) -> JavaResult<RowByRowResult> {
        let key_column = match generated_key {
            GeneratedKey::None => None,
            GeneratedKey::Default => Some(""),
            GeneratedKey::Column(name) => Some(name),
        };
        let response = self.send(Operation::ExecuteEach, |request| {
            parameters.write(request.write_str(sql).write_optional_str(key_column));
            request
        });
        let mut response = response.await?;
        let fields = ["update_count", "generated_key"].map(|name| Field::new(name, ValueType::Integer));
        let results = response.read_batch(&Arc::new(fields.into_iter().collect()))?;
        Ok(RowByRowResult { results, failure: read_failure(&mut response)? })
    }

    /// Executes `sql` as a `CallableStatement`, and returns the values of the OUT and INOUT parameters.
    pub async fn call(&mut self, sql: &str, parameters: &[CallParameter<'_>]) -> JavaResult<Vec<Value<'static>>> {
        let response = self.send(Operation::Call, |request| {
            request.write_str(sql).write_count(parameters.len());
            for parameter in parameters {
                request.write_u8(parameter.accessor as u8).write_bool(parameter.input.is_some());
                if let Some(value) = &parameter.input {
                    request.write_value(value);
                }
                request.write_bool(parameter.output_type.is_some());
                if let Some(sql_type) = parameter.output_type {
                    request.write_i32(sql_type);
                }
            }
            request
        });
        let mut response = response.await?;
        parameters.iter().filter(|parameter| parameter.output_type.is_some()).map(|_| response.read_value()).collect()
    }
}

fn write_optional_parameters<'a>(request: &'a mut Encoder, parameters: Option<Parameters>) -> &'a mut Encoder {
    request.write_bool(parameters.is_some());
    if let Some(parameters) = parameters {
        parameters.write(request);
    }
    request
}

fn read_cursor(mut response: Decoder) -> JavaResult<Cursor> {
    let columns = response.read_list(ColumnDescription::read)?;
    Ok(Cursor { id: response.read_i32()?, is_closed: false, columns })
}

fn read_failure(response: &mut Decoder) -> JavaResult<Option<JavaException>> {
    response.read_bool()?.then(|| JavaException::read(response)).transpose()
}
