//! Generates the DDL that makes a table fit a step's fields.

use samovar_shared::dialect::KeyColumns;
use samovar_shared::value::{Field, Fields};

use crate::connection::Database;
use crate::error::{DbError, DbResult};

impl Database {
    /// Returns the DDL that creates `table`, or adds the columns that it lacks for `fields`. Existing columns are never
    /// dropped or altered.
    pub async fn build_table_ddl(
        &self,
        schema: &str,
        table: &str,
        fields: &Fields,
        key_columns: &[String],
    ) -> DbResult<Vec<String>> {
        let table = self.describe_table(schema, table).await?;
        if table.columns.is_ok() {
            let is_missing = |field: &&Field| table.find_column(&self.quote_identifier(&field.name), self).is_none();
            return fields.iter().filter(is_missing).map(|field| self.build_add_column(&table.name, field)).collect();
        }
        let dialect = &self.config.dialect;
        let is_indexable = |name: &String| {
            fields
                .find(name)
                .is_some_and(|field| dialect.is_indexable(&dialect.format_column_type(field, &self.config)))
        };
        let mut statements = vec![self.build_create_table(&table.name, fields)];
        if !key_columns.is_empty() && key_columns.iter().all(is_indexable) {
            statements.extend(self.build_create_index(&table.name, key_columns));
        }
        Ok(statements)
    }

    fn format_column_definition(&self, field: &Field) -> String {
        format!(
            "{} {}",
            self.quote_identifier(&field.name),
            self.config.dialect.format_column_type(field, &self.config)
        )
    }

    fn build_add_column(&self, table: &str, field: &Field) -> DbResult<String> {
        let column = self.quote_identifier(&field.name);
        let statement = self.config.dialect.build_add_column_statement(table, &column, field, &self.config);
        statement
            .ok_or_else(|| DbError::Fatal(format!("this database cannot add the column {:?} to {table}", field.name)))
    }

    fn build_create_table(&self, table: &str, fields: &Fields) -> String {
        if let Some(generator) = self.config.dialect.get_generator() {
            return generator.build_create_table(table, fields, KeyColumns::default());
        }
        let columns: Vec<_> = fields.iter().map(|field| self.format_column_definition(field)).collect();
        format!("CREATE TABLE {table} (\n  {}\n)", columns.join(",\n  "))
    }

    fn build_create_index(&self, table: &str, columns: &[String]) -> Option<String> {
        let name = self.parse_qualified_name(table).and_then(|mut parts| parts.pop()).unwrap_or_default() + "_lookup";
        if let Some(generator) = self.config.dialect.get_generator() {
            return generator.build_create_index(
                table,
                &name,
                &Vec::from_iter(columns.iter().map(String::as_str)),
                false,
            );
        }
        let columns: Vec<_> = columns.iter().map(|column| self.quote_identifier(column)).collect();
        Some(format!("CREATE INDEX {} ON {table} ({})", self.quote_identifier(&name), columns.join(", ")))
    }
}
