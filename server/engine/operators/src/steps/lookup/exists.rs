use std::collections::HashMap;

use samovar_shared::steps::StepLogic;
use samovar_shared::steps::lookup::exists::{ColumnExists, ExistenceCheck, TableExists};

use crate::common::connect::connect;
use crate::prelude::*;

impl Operator for TableExists {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        check_existence(self, &self.existence_check, Err(&self.table_field), None, cx).await
    }
}

impl Operator for ColumnExists {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let table_name = cx.substitute(&self.table);
        let table = if self.table_in_field { Err(&*self.table_field) } else { Ok(table_name.as_str()) };
        check_existence(self, &self.existence_check, table, Some(&self.column_field), cx).await
    }
}

/// `table` is `Ok` with a table name, or `Err` with the name of the field that holds it.
async fn check_existence(
    step: &dyn StepLogic,
    settings: &ExistenceCheck,
    table: Result<&str, &str>,
    column_field: Option<&str>,
    cx: &mut StepContext,
) -> StepResult {
    let database = connect(cx, &settings.connection).await?;
    let schema = cx.substitute(&settings.schema);
    let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
    let fields = cx.build_output_fields(step, &input);
    let formats = cx.build_text_formats(&input);
    let [table_field, column_field] =
        [table.err(), column_field].map(|name| name.map(|name| find_column_index(&input, name)).transpose());
    let table_field = table_field?;
    let column_field = column_field?;
    while let Some(batch) = cx.next().await? {
        let mut results = Vec::with_capacity(batch.len());
        let mut cache = HashMap::new();
        for row in 0..batch.len() {
            let format_field = |column_index: usize| {
                formats[column_index].format(&batch.column(column_index).get(row)).unwrap_or_default()
            };
            let names = (
                table_field.map_or_else(|| table.unwrap_or_default().to_owned(), format_field),
                column_field.map(format_field),
            );
            let exists = match (cache.get(&names), &names) {
                (Some(exists), _) => *exists,
                (None, (table, Some(column))) => database.column_exists(&schema, table, column).await?,
                (None, (table, None)) => database.table_exists(&schema, table).await?,
            };
            cache.insert(names, exists);
            results.push(exists);
        }
        cx.emit(batch.extend(&fields, (fields.len() > input.len()).then(|| Values::Boolean(results.into()).into())))
            .await?;
    }
    Ok(())
}
