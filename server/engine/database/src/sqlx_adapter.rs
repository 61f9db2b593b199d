//! Converts the results and errors of sqlx, which carries the MySQL and SQLite drivers.

use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use sqlx::Either;
use sqlx::error::DatabaseError;
use sqlx::mysql::MySqlDatabaseError;

use crate::driver::{Dialect, QueryEvent, QueryEventStream, Row, StatementComplete};
use crate::error::{ConnectError, DbError, ServerError};

pub fn convert_stream<'a, D: 'a, R: Row + 'static>(
    stream: BoxStream<'a, sqlx::Result<Either<D, R>>>,
    dialect: &'static dyn Dialect,
    to_completion: fn(D) -> StatementComplete,
) -> QueryEventStream<'a> {
    let convert_event = move |event| match event {
        Ok(Either::Left(result)) => Ok(QueryEvent::StatementComplete(to_completion(result))),
        Ok(Either::Right(row)) => Ok(QueryEvent::Row(Box::new(row))),
        Err(error) => Err(convert_error(error, dialect)),
    };
    stream.map(convert_event).boxed()
}

pub fn convert_error(error: sqlx::Error, dialect: &dyn Dialect) -> DbError {
    match error {
        sqlx::Error::Database(error) => dialect.classify_error(to_server_error(&*error)),
        sqlx::Error::Io(cause) => cause.into(),
        other => DbError::Fatal(other.to_string()),
    }
}

pub fn convert_connect_error(error: sqlx::Error) -> ConnectError {
    match error {
        sqlx::Error::Io(cause) => cause.into(),
        sqlx::Error::Tls(cause) => ConnectError::Tls(cause.to_string()),
        sqlx::Error::Protocol(message) => ConnectError::Protocol(message),
        sqlx::Error::Database(error) => ConnectError::Server(to_server_error(&*error)),
        other => ConnectError::Other(other.to_string()),
    }
}

fn to_server_error(error: &(dyn DatabaseError + 'static)) -> ServerError {
    let message = error.message().to_owned();
    let state_or_code = error.code().unwrap_or_default().into_owned();
    match error.try_downcast_ref::<MySqlDatabaseError>() {
        Some(error) => ServerError { sql_state: state_or_code, code: error.number().into(), message },
        None => ServerError { sql_state: String::new(), code: state_or_code.parse().unwrap_or(0), message },
    }
}
