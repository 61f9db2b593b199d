//! Lists database objects through `DatabaseMetaData`.

use std::sync::Arc;

use samovar_jvm::JavaResult;
use samovar_jvm::jdbc::{Connection, Listing, ListingFilter, RowLayout};
use samovar_shared::value::{Field, ValueType};

use crate::driver::{Cell, ObjectKind};

const ROWS_PER_FETCH: usize = 1000;

/// Returns the first `column_count` columns of `listing`, with empty text for null.
pub async fn read_listing(
    connection: &mut Connection,
    listing: Listing,
    filter: ListingFilter<'_>,
    column_count: usize,
) -> JavaResult<Vec<Vec<String>>> {
    let fields = (0..column_count).map(|index| Field::new(index.to_string(), ValueType::String));
    let layout = RowLayout::new(Arc::new(fields.collect()));
    let mut cursor = connection.list(listing, filter).await?;
    let mut rows = Vec::new();
    while let Some(batch) = connection.fetch(&mut cursor, &layout, ROWS_PER_FETCH).await? {
        let read_row = |row| batch.columns().iter().map(|column| Cell::Decoded(column, row).to_text()).collect();
        rows.extend((0..batch.len()).map(read_row));
    }
    Ok(rows)
}

/// Returns the schema and name of each object. An empty `schema` selects all schemas.
pub async fn read_objects(
    connection: &mut Connection,
    kind: ObjectKind<'_>,
    schema: &str,
) -> JavaResult<Vec<Vec<String>>> {
    let (listing, column_count, name) = match kind {
        ObjectKind::Catalog => (Listing::Catalogs, 1, None),
        ObjectKind::Schema => (Listing::Schemas, 1, None),
        ObjectKind::Table | ObjectKind::View | ObjectKind::Synonym => (Listing::Tables, 4, None),
        ObjectKind::Procedure => (Listing::Procedures, 3, None),
        ObjectKind::PrimaryKeyColumn { table } => (Listing::PrimaryKeys, 5, Some(table)),
    };
    let filter = ListingFilter { catalog: None, schema: Some(schema).filter(|schema| !schema.is_empty()), name };
    let mut rows = read_listing(connection, listing, filter, column_count).await?;
    // The fifth column is the position in the key. Other listings keep their order.
    rows.sort_by_key(|row| row.get(4).and_then(|position| position.parse::<u32>().ok()));
    let to_object = |row: Vec<String>| match (kind, &row[..]) {
        (_, [name]) => Some(vec![String::new(), name.clone()]),
        (ObjectKind::Procedure, parts) => {
            let parts: Vec<&str> = parts.iter().map(String::as_str).filter(|part| !part.is_empty()).collect();
            Some(vec![String::new(), parts.join(".")])
        }
        (_, [_, schema, _, column, _]) => Some(vec![schema.clone(), column.clone()]),
        (_, [_, schema, name, table_type]) => {
            let is_match = matches!(
                (kind, table_type.as_str()),
                (ObjectKind::Table, "TABLE" | "BASE TABLE")
                    | (ObjectKind::View, "VIEW")
                    | (ObjectKind::Synonym, "SYNONYM")
            );
            is_match.then(|| vec![schema.clone(), name.clone()])
        }
        _ => None,
    };
    Ok(rows.into_iter().filter_map(to_object).collect())
}
