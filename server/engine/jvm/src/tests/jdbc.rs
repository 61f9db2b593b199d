use std::time::Duration;

use samovar_shared::value::{Decimal, Value, ValueType};

use super::{Fixture, collect_rows, create_batch, create_fields, open_cursor, query_text};
use crate::JavaError;
use crate::jdbc::{
    Accessor, CallParameter, Connection, GeneratedKey, Listing, ListingFilter, Parameters, Query, RowLayout, RowStatus,
};

const SLOW_QUERY: &str = "SELECT SUM(MOD(X, 7)) FROM SYSTEM_RANGE(1, 100000000000)";

#[tokio::test]
async fn round_trips_every_type() {
    let kinds = &ValueType::ALL;
    let small_decimal = Decimal::new(-12_345, 3);
    let large_decimal = Decimal::from_bytes(&[[0x85; 21].as_slice(), &3_i32.to_le_bytes()].concat());
    let create_row = |decimal: Decimal, nanos: i128| {
        vec![
            Value::String("żółć 🙂".into()),
            Value::Integer(i64::MIN),
            Value::Number(-0.1),
            Value::BigNumber(decimal),
            Value::Date(-86_400_001),
            Value::Timestamp(nanos),
            Value::Boolean(false),
            Value::Binary(vec![0, 255].into()),
            Value::String("10.0.0.1".into()),
        ]
    };
    let rows = vec![
        create_row(small_decimal, -1),
        vec![Value::Null; kinds.len()],
        create_row(large_decimal, 253_402_300_799_999_999_999),
    ];
    let mut connection = Fixture::new().connect_h2().await;
    let columns = "a VARCHAR, b BIGINT, c DOUBLE, d NUMERIC(80, 3), e TIMESTAMP, f TIMESTAMP(9), g BOOLEAN, \
                   h VARBINARY, i VARCHAR";
    connection.execute(&format!("CREATE TABLE t ({columns})"), None).await.unwrap();
    let layout = RowLayout::new(create_fields(kinds));
    let parameters = Parameters { rows: &create_batch(kinds, &rows), setters: &layout.getters, time_zones: &[] };
    let result = connection.execute_batch("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", parameters).await;
    assert_eq!(result.unwrap().statuses, [RowStatus::Updated(1); 3]);

    let mut cursor = open_cursor(&mut connection, Query { sql: "SELECT * FROM t", ..Query::default() }).await.unwrap();
    assert_eq!((cursor.columns[3].precision, cursor.columns[3].scale), (80, 3));
    assert_eq!(connection.describe("SELECT * FROM t").await.unwrap().as_ref(), Some(&cursor.columns));
    assert_eq!(collect_rows(&connection.fetch(&mut cursor, &layout, 10).await.unwrap().unwrap()), rows);
    assert!(connection.fetch(&mut cursor, &layout, 10).await.unwrap().is_none());
}

#[tokio::test]
async fn streams_a_result_larger_than_the_heap_while_another_channel_is_stalled() {
    let fixture = Fixture::with_settings("-Xmx48m", Default::default());
    let layout = RowLayout::new(create_fields(&[ValueType::String]));
    let limit = create_batch(&[ValueType::Integer], &[vec![Value::Integer(100_000)]]);
    let query = Query {
        sql: "SELECT REPEAT('x', 1000) || X FROM SYSTEM_RANGE(1, ?)",
        parameters: Some(Parameters { rows: &limit, setters: &[Accessor::Long], time_zones: &[] }),
        ..Query::default()
    };
    let url = "jdbc:h2:mem:;LAZY_QUERY_EXECUTION=TRUE";
    let mut stalled_connection = fixture.connect("org.h2.Driver", url).await.unwrap();
    let mut stalled_cursor = open_cursor(&mut stalled_connection, query).await.unwrap();
    stalled_connection.fetch(&mut stalled_cursor, &layout, 1000).await.unwrap();

    let mut connection = fixture.connect("org.h2.Driver", url).await.unwrap();
    let mut cursor = open_cursor(&mut connection, query).await.unwrap();
    let mut row_count = 0;
    while let Some(batch) = connection.fetch(&mut cursor, &layout, 1000).await.unwrap() {
        row_count += batch.len();
    }
    assert_eq!(row_count, 100_000);
    stalled_connection.close_cursor(stalled_cursor).await.unwrap();
}

#[tokio::test]
async fn returns_the_rows_that_precede_an_error() {
    let mut connection = Fixture::new().connect_h2().await;
    let sql = "SELECT 0, v FROM (VALUES ('1'), ('2'), ('three')) t(v)";
    let mut cursor = open_cursor(&mut connection, Query { sql, ..Query::default() }).await.unwrap();
    let layout = RowLayout::new(create_fields(&[ValueType::Integer; 2]));
    assert_eq!(connection.fetch(&mut cursor, &layout, 10).await.unwrap().unwrap().len(), 2);
    let Err(JavaError::Exception(error)) = connection.fetch(&mut cursor, &layout, 10).await else { panic!() };
    assert_eq!((error.sql_state.as_str(), error.vendor_code), ("22018", 22018));
}

async fn insert_duplicate_key(mut connection: Connection) -> Vec<RowStatus> {
    connection.execute("CREATE TABLE t (id INT PRIMARY KEY)", None).await.unwrap();
    let rows = create_batch(&[ValueType::Integer], &[1, 1, 2].map(|id| vec![Value::Integer(id)]));
    let parameters = Parameters { rows: &rows, setters: &[Accessor::Long], time_zones: &[] };
    let result = connection.execute_batch("INSERT INTO t VALUES (?)", parameters).await.unwrap();
    assert_eq!(result.failure.unwrap().sql_state, "23505");
    result.statuses
}

#[tokio::test]
async fn reports_a_failed_batch_whether_the_driver_continues_or_stops() {
    let fixture = Fixture::new();
    let inserted = RowStatus::Updated(1);
    assert_eq!(insert_duplicate_key(fixture.connect_h2().await).await, [inserted, RowStatus::Failed, inserted]);
    assert_eq!(insert_duplicate_key(fixture.connect_hsqldb().await).await, [inserted]);
}

#[tokio::test]
async fn returns_generated_keys_up_to_the_first_failure() {
    let mut connection = Fixture::new().connect_h2().await;
    connection.execute("CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, v INT UNIQUE)", None).await.unwrap();
    let rows = create_batch(&[ValueType::Integer], &[7, 8, 8, 9].map(|id| vec![Value::Integer(id)]));
    let parameters = Parameters { rows: &rows, setters: &[Accessor::Long], time_zones: &[] };
    let result = connection.execute_each("INSERT INTO t (v) VALUES (?)", parameters, GeneratedKey::Column("ID")).await;
    let result = result.unwrap();
    assert_eq!(collect_rows(&result.results), [[1, 1], [1, 2]].map(|row| row.map(Value::Integer)));
    assert_eq!(result.failure.unwrap().sql_state, "23505");
}

#[tokio::test]
async fn keeps_only_committed_work() {
    let fixture = Fixture::new();
    let mut observer = fixture.connect_h2().await;
    let mut connection = fixture.connect_h2().await;
    connection.execute("CREATE TABLE t (id INT)", None).await.unwrap();
    connection.set_auto_commit(false).await.unwrap();
    assert_eq!(connection.execute("INSERT INTO t VALUES (1), (2)", None).await.unwrap(), 2);
    let savepoint = connection.set_savepoint().await.unwrap();
    connection.execute("INSERT INTO t VALUES (4)", None).await.unwrap();
    connection.rollback_to_savepoint(savepoint).await.unwrap();
    connection.commit().await.unwrap();
    connection.execute("INSERT INTO t VALUES (8)", None).await.unwrap();
    connection.close().await.unwrap();
    assert_eq!(query_text(&mut observer, "SELECT SUM(id) FROM t").await.unwrap(), "3");
}

#[tokio::test]
async fn calls_and_lists_a_procedure() {
    let mut connection = Fixture::new().connect_hsqldb().await;
    let definition = "CREATE PROCEDURE twice(INOUT n INT, OUT s VARCHAR(9)) BEGIN ATOMIC SET n = n * 2; END";
    connection.execute(definition, None).await.unwrap();
    let parameters = [
        CallParameter { accessor: Accessor::Long, input: Some(Value::Integer(21)), output_type: Some(4) },
        CallParameter { accessor: Accessor::String, input: None, output_type: Some(12) },
    ];
    assert_eq!(connection.call("{call twice(?, ?)}", &parameters).await.unwrap(), [Value::Integer(42), Value::Null]);

    let filter = ListingFilter { schema: Some("PUBLIC"), ..ListingFilter::default() };
    let mut cursor = connection.list(Listing::Procedures, filter).await.unwrap();
    let layout = RowLayout::new(create_fields(&[ValueType::String; 3]));
    let batch = connection.fetch(&mut cursor, &layout, 10).await.unwrap().unwrap();
    assert_eq!(batch.column(2).get(0).as_str(), Some("TWICE"));
}

#[tokio::test]
async fn cancels_a_statement_and_keeps_the_connection() {
    let mut connection = Fixture::new().connect_h2().await;
    let handle = connection.get_cancel_handle();
    let cancel = async {
        tokio::time::sleep(Duration::from_millis(500)).await;
        handle.cancel();
    };
    let (result, ()) = tokio::join!(query_text(&mut connection, SLOW_QUERY), cancel);
    assert!(matches!(result, Err(JavaError::Exception(_))), "{result:?}");

    let abandoned = tokio::time::timeout(Duration::from_millis(200), query_text(&mut connection, SLOW_QUERY)).await;
    assert!(abandoned.is_err());
    assert_eq!(query_text(&mut connection, "SELECT 'usable'").await.unwrap(), "usable");
}

#[tokio::test]
async fn does_not_quote_a_rejected_url() {
    let error = Fixture::new().connect("org.h2.Driver", "jdbc:other:password=secret").await.err().unwrap();
    assert_eq!(error.to_string(), "org.h2.Driver does not accept the connection's URL");
}
