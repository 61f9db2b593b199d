//! One of the two compared tables.

use samovar_compute::relational::{KeyEncoder, KeyPart, Sorter};
use samovar_database::{Database, Decoder};
use samovar_runtime::Counter;
use samovar_shared::names::is_same_name;

use crate::common::cursor::Cursor;
use crate::prelude::*;

pub struct ComparedTable<'a> {
    database: &'a Database,
    /// The qualified name, as written in SQL.
    pub name: String,
    /// The columns to compare.
    pub fields: Fields,
}

impl<'a> ComparedTable<'a> {
    pub async fn load_metadata(
        database: &'a Database,
        (schema, table): &(String, String),
        excluded: &[&str],
    ) -> StepResult<Self> {
        let name = database.qualify_name(schema, table);
        let fields = database
            .describe_query_fields(&format!("SELECT * FROM {name}"))
            .await
            .with_context(|| format!("cannot read {name}"))?;
        let mut fields = Arc::unwrap_or_clone(fields);
        fields.retain(|field| !excluded.iter().any(|name| is_same_name(name, &field.name)));
        Ok(Self { database, name, fields })
    }

    /// Moves the named columns to the front, in that order.
    pub fn move_to_front<'n>(&mut self, names: impl Iterator<Item = &'n str>) {
        let names: Vec<&str> = names.collect();
        self.fields.sort_by_cached_key(|field| {
            names.iter().position(|name| is_same_name(name, &field.name)).unwrap_or(names.len())
        });
    }

    /// Reads all rows, sorted by their leading columns with the types and sort options of `order`.
    pub async fn read_sorted(&self, order: &[Field], cx: &mut StepContext) -> StepResult<Cursor> {
        let parts = order
            .iter()
            .enumerate()
            .map(|(index, sort_field)| KeyPart::new(index, &self.fields[index], sort_field, cx.format_settings()));
        let encoder = parts.collect::<StepResult<KeyEncoder>>()?;
        let mut sorter = Sorter::new(encoder.clone(), &cx.create_task_context());
        let has_rows =
            self.read_into(&mut sorter, cx.batch_rows()).await.with_context(|| format!("cannot read {}", self.name))?;
        // TableCompare counts only the first row of each table.
        cx.add_to_counter(Counter::Input, usize::from(has_rows));
        Cursor::from_sorter(sorter, Arc::new(self.fields.clone()), encoder).await
    }

    async fn read_into(&self, sorter: &mut Sorter, batch_rows: usize) -> StepResult<bool> {
        let columns: Vec<String> =
            self.fields.iter_names().map(|name| self.database.quote_identifier_verbatim(name)).collect();
        let sql = format!("SELECT {} FROM {}", columns.join(", "), self.name);
        let mut decoder = Decoder::new(&self.database.config, self.database.describe_query_columns(&sql).await?);
        let mut connection = self.database.acquire_connection().await?;
        let mut results = connection.send(sql).await?;
        let mut has_rows = false;
        while let Some(row) = results.next_row().await? {
            decoder.push(row)?;
            has_rows = true;
            if decoder.is_full(batch_rows) {
                sorter.add(&decoder.finish()?).await?;
            }
        }
        sorter.add(&decoder.finish()?).await?;
        Ok(has_rows)
    }
}
