//! How a step is partitioned, and which partitionings are supported.

use std::sync::Arc;

use crate::document::{Document, Step};
use crate::names::is_same_name;

#[derive(Clone)]
pub struct Partitions {
    schema: String,
    pub ids: Arc<[String]>,
    /// None if every partition gets every row.
    pub field: Option<Arc<str>>,
}

impl Partitions {
    /// The error says which feature of the step's partitioning is not supported.
    pub fn from_step(document: &Document, step: &Step) -> Result<Option<Self>, String> {
        let Some(partitioning) = step.partitioning() else { return Ok(None) };
        let field = match partitioning.method.to_ascii_lowercase().as_str() {
            "modpartitioner" => Some(step.element.get_string("partitioning/field_name").into()),
            "mirror" | "mirror to all partitions" => None,
            _ => return Err(format!("partitioning by {:?} is not supported", partitioning.method)),
        };
        let mut schemas = document.root().find_all("info/partitionschemas/partitionschema");
        let schema = schemas.find(|schema| is_same_name(&schema.get_string("name"), &partitioning.schema));
        let ids: Arc<[String]> = schema
            .iter()
            .flat_map(|schema| schema.find_all("partition"))
            .map(|partition| partition.get_string("id"))
            .collect();
        if ids.is_empty() {
            return Err(format!("the file lists no partitions for the schema {:?}", partitioning.schema));
        }
        if step.element.get_flag("file/haspartno", false)
            && !crate::steps::has_type_id(step, &["TextFileOutput", "TextFileOutputLegacy", "S3FileOutputPlugin"])
        {
            return Err("a partition's name in a file's name is supported only in Text file output".to_owned());
        }
        Ok(Some(Self { schema: partitioning.schema, ids, field }))
    }

    /// Rows that are partitioned by a schema stay in their partition, whichever field a later step names.
    pub fn has_same_schema(&self, upstream: Option<&Self>) -> bool {
        upstream.is_some_and(|upstream| is_same_name(&upstream.schema, &self.schema))
    }

    fn is_equivalent(&self, other: &Self) -> bool {
        self.has_same_schema(Some(other)) && self.field == other.field
    }
}

/// Returns why a step cannot run with its own partitioning, or with that of its downstream steps.
pub(super) fn explain_unsupported(document: &Document, index: usize) -> Option<String> {
    let partitions = match Partitions::from_step(document, &document.steps()[index]) {
        Ok(partitions) => partitions,
        Err(reason) => return Some(reason),
    };
    // Kettle distributes rows to all downstream steps by the partitioning of the first.
    let hops = document.hops().iter().filter(|hop| hop.enabled && hop.from_step == Some(index));
    let downstream_partitions =
        hops.filter_map(|hop| Partitions::from_step(document, &document.steps()[hop.to_step?]).ok());
    let repartitionings: Vec<_> = downstream_partitions
        .map(|downstream| downstream.filter(|downstream| !downstream.has_same_schema(partitions.as_ref())))
        .collect();
    let first = repartitionings.iter().flatten().next()?;
    let are_consistent =
        repartitionings.iter().all(|other| other.as_ref().is_some_and(|other| other.is_equivalent(first)));
    (!are_consistent)
        .then(|| "sending rows to steps that are partitioned in different ways is not supported".to_owned())
}
