//! `fireToDB`, whose values are those of JDBC's `ResultSet.getObject`, not of Kettle's types.

use rquickjs::{Ctx, IntoJs};
use samovar_core::error::StepError;
use samovar_database::{ColumnMetadata, SqlType};
use samovar_shared::value::{Decimal, Rounding, Value};

use crate::{Call, JsValue, ScriptResult, conversions};

/// Runs a query and returns its rows, each as an array.
pub fn run_query<'js>(call: &Call<'js>) -> ScriptResult<JsValue<'js>> {
    let cx = &call.execution_context;
    let connection_name = call.get_text(0)?;
    let sql = call.get_text(1)?;
    let (_, columns, batches) = call.runtime.block_on(async {
        let open_future = cx.open_database(&connection_name);
        let database = call
            .stop_token
            .run_until_cancelled(open_future)
            .await
            .ok_or(StepError::Stopped)??
            .with_stop_token(&call.stop_token);
        let result = database.query_with_columns(&sql, true, cx.batch_rows()).await;
        database.close().await;
        result
    })?;
    let mut rows = Vec::new();
    for batch in &batches {
        for row_index in 0..batch.len() {
            let values = columns.iter().enumerate().map(|(index, column)| {
                create_jdbc_object(call.ctx(), conversions::get_java_value(batch, index, row_index), column)
            });
            rows.push(values.collect::<ScriptResult<Vec<_>>>()?);
        }
    }
    Ok(rows.into_js(call.ctx())?)
}

fn create_jdbc_object<'js>(ctx: &Ctx<'js>, value: Value, column: &ColumnMetadata) -> ScriptResult<JsValue<'js>> {
    let value = match (value, column.sql_type) {
        (Value::Timestamp(nanos), SqlType::Date | SqlType::Year) => {
            return conversions::create_date(ctx, "SqlDate", nanos);
        }
        (Value::Timestamp(nanos), SqlType::Time) => return conversions::create_date(ctx, "SqlTime", nanos),
        (Value::Integer(number), SqlType::Decimal) => Value::BigNumber(number.into()),
        (Value::Number(number), SqlType::Decimal) => match Decimal::from_f64(number) {
            Some(decimal) => Value::BigNumber(decimal.round(column.scale, Rounding::HalfEven)),
            None => Value::Number(number),
        },
        (value, _) => value,
    };
    conversions::create_java_object(ctx, &value)
}
