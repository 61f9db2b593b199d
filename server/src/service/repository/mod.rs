//! Reads a Kettle database repository (the `R_*` tables) into the XML that Kettle's own export has.
//!
//! Entry point: [`read_repository`].
//!
//! Invariants: it sends only queries. No stored attribute is dropped: one that has no known tag is retained in the
//! `<attributes>` of its step or file, and is reported.

mod attributes;
mod catalog;
mod conditions;
mod load_defaults;
mod mapping;
mod node;
mod objects;
mod shared_objects;
mod tables;

use anyhow::{Context, Result};
use catalog::Catalog;
use samovar_database::Database;
use samovar_shared::document::Kind;
use tables::TableReader;

/// A transformation or a job of a repository.
pub struct RepositoryObject {
    pub kind: Kind,
    /// The path from the repository's root, such as `/etl/daily`.
    pub directory: String,
    pub name: String,
    /// The root element.
    pub xml: String,
    pub warnings: Vec<String>,
}

pub async fn read_repository(database: &Database) -> Result<Vec<RepositoryObject>> {
    let reader = TableReader::open(database).await?;
    let catalog = Catalog::read(&reader).await?;
    let mut objects = Vec::new();
    for (kind, rows) in [(Kind::Transformation, &catalog.transformations), (Kind::Job, &catalog.jobs)] {
        for row in rows.values() {
            let object = objects::read_object(&reader, &catalog, kind, row).await;
            objects.push(object.with_context(|| format!("cannot read {:?}", row.get_text("name")))?);
        }
    }
    Ok(objects)
}
