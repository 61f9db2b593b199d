//! Lists the objects of a database by kind, as JDBC's `DatabaseMetaData` does.

use crate::connection::Database;
use crate::driver::{DatabaseObject, ObjectKind};
use crate::error::DbResult;

impl Database {
    /// Lists the objects of `kind`. A `schema` selects among tables, views, synonyms and key columns, and is itself
    /// the only schema that is listed. It is ignored by a database without schemas.
    pub async fn list_objects(&self, kind: ObjectKind<'_>, schema: &str) -> DbResult<Vec<DatabaseObject>> {
        let schema = match kind {
            ObjectKind::Schema if !schema.is_empty() => {
                return Ok(vec![DatabaseObject { schema: String::new(), name: schema.to_owned() }]);
            }
            ObjectKind::Catalog | ObjectKind::Procedure => "",
            _ => schema,
        };
        let rows = self.acquire_connection().await?.list_objects(kind, schema).await?;
        let to_object =
            |row: Vec<String>| row.try_into().ok().map(|[schema, name]: [String; 2]| DatabaseObject { schema, name });
        let is_selected =
            |object: &DatabaseObject| schema.is_empty() || object.schema.is_empty() || object.schema == schema;
        Ok(rows.into_iter().filter_map(to_object).filter(is_selected).collect())
    }
}
