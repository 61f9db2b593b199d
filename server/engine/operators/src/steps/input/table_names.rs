use samovar_database::{Database, DatabaseObject, Definitions, ObjectKind};
use samovar_shared::dialect::{KeyColumns, SqlGenerator};
use samovar_shared::sql::Syntax;
use samovar_shared::steps::input::table_names::GetTableNames;

use super::file_rows::{FileRows, get_field_text};
use crate::common::columns::select_named_values;
use crate::common::connect::connect_with_definition;
use crate::prelude::*;

impl Operator for GetTableNames {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let kinds = [
            (self.include_catalogs, ObjectKind::Catalog, "CATALOG"),
            (self.include_schemas, ObjectKind::Schema, "SCHEMA"),
            (self.include_tables, ObjectKind::Table, "TABLE"),
            (self.include_views, ObjectKind::View, "VIEW"),
            (self.include_procedures, ObjectKind::Procedure, "PROCEDURE"),
            (self.include_synonyms, ObjectKind::Synonym, "SYNONYM"),
        ];
        let kinds: Vec<_> =
            kinds.into_iter().filter_map(|(is_included, kind, label)| is_included.then_some((kind, label))).collect();
        if kinds.is_empty() {
            fail!(InvalidSetting, "include at least one type of object");
        }
        let object_fields = self.build_object_fields(cx.variables());
        let [name_field, .., ddl_field] = &object_fields;
        if name_field.name.is_empty() {
            fail!(InvalidSetting, "Object name field is empty");
        }
        let definition = Definitions::read(cx.document(), cx.variables())?.get_by_name(&self.connection)?;
        let catalog = Catalog {
            database: connect_with_definition(cx, &definition).await?,
            generator: definition.connection.create_sql_generator(cx.variables()),
            qualifies_names: self.qualifies_names,
            builds_ddl: !ddl_field.name.is_empty(),
        };
        let Some(mut rows) = FileRows::start(cx, self, (!self.schema_in_field).then(Vec::new)).await? else {
            return Ok(());
        };
        let result = async {
            while !self.schema_in_field || rows.next_row(cx).await? {
                let schema = match self.schema_in_field {
                    true => get_field_text(cx, &rows.row, &self.schema_field)?,
                    false => cx.substitute(&self.schema),
                };
                for &(kind, label) in &kinds {
                    for object in catalog.database.list_objects(kind, &schema).await? {
                        let values = catalog.describe_object(&object, kind, label).await?;
                        let values: Vec<_> = select_named_values(&object_fields, values).collect();
                        rows.push(cx, &values).await?;
                    }
                }
                if !self.schema_in_field {
                    break;
                }
            }
            Ok(())
        };
        let result = result.await;
        rows.finish(cx, result).await
    }
}

struct Catalog {
    database: Database,
    generator: SqlGenerator,
    qualifies_names: bool,
    builds_ddl: bool,
}

impl Catalog {
    /// Returns the values for [`GetTableNames::build_object_fields`].
    async fn describe_object(
        &self,
        object: &DatabaseObject,
        kind: ObjectKind<'_>,
        label: &'static str,
    ) -> StepResult<[Value<'static>; 4]> {
        let name = match kind {
            ObjectKind::Table | ObjectKind::View | ObjectKind::Synonym if self.qualifies_names => {
                self.generator.qualify_name(&object.schema, &object.name)
            }
            ObjectKind::Table => self.generator.qualify_name("", &object.name),
            _ => object.name.clone(),
        };
        // Kettle recognizes system objects only on MySQL.
        let is_system = self.database.get_syntax() == Syntax::MySql
            && (object.name.starts_with("sys") || object.name == "dtproperties");
        let ddl = if self.builds_ddl && kind == ObjectKind::Table {
            Some(self.build_ddl(object, &name).await?)
        } else {
            None
        };
        Ok([name.into(), label.into(), is_system.into(), ddl.into()])
    }

    async fn build_ddl(&self, table: &DatabaseObject, output_name: &str) -> StepResult<String> {
        let database = &self.database;
        let schema =
            if table.schema.is_empty() { String::new() } else { database.quote_identifier_verbatim(&table.schema) };
        let fields = database
            .describe_table(&schema, &database.quote_identifier_verbatim(&table.name))
            .await?
            .get_fields(database)?;
        // SQLite reports every text column as unbounded, and its dialect would declare such a field as BLOB.
        let is_sqlite = database.get_syntax() == Syntax::Sqlite;
        let remove_text_length = |field: &Field| match field.kind {
            ValueType::String if is_sqlite => field.clone().with_size(-1, -1),
            _ => field.clone(),
        };
        let fields: Fields = fields.iter().map(remove_text_length).collect();
        let key_columns =
            database.list_objects(ObjectKind::PrimaryKeyColumn { table: &table.name }, &table.schema).await?;
        let primary = if let [column] = &key_columns[..] { Some(column.name.as_str()) } else { None };
        let ddl =
            self.generator.build_create_table(output_name, &fields, KeyColumns { primary, ..KeyColumns::default() });
        let key_names: Vec<_> =
            key_columns.iter().map(|column| self.generator.quote_identifier(&column.name)).collect();
        // Some dialects have already declared a key of one column.
        Ok(match ddl.rsplit_once("\n)").filter(|_| !key_names.is_empty() && !ddl.contains("PRIMARY KEY")) {
            Some((columns, options)) => format!("{columns}\n, PRIMARY KEY ({})\n){options}\n;", key_names.join(", ")),
            None => format!("{ddl}\n;"),
        })
    }
}
