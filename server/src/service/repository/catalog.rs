//! The repository's tables, apart from those of attributes, which are large and are read for one object at a time.

use std::collections::BTreeMap;

use anyhow::Result;
use samovar_shared::document::Kind;

use super::conditions::Conditions;
use super::shared_objects::SharedObjects;
use super::tables::{Row, RowGroups, RowIndex, TableReader, look_up_text};

pub struct Catalog {
    pub transformations: RowIndex,
    pub jobs: RowIndex,
    directories: RowIndex,
    pub step_types: RowIndex,
    pub entry_types: RowIndex,
    /// By transformation.
    pub steps: RowGroups,
    /// By step. A hop may name a shared step of another transformation.
    pub step_names: BTreeMap<i64, String>,
    pub transformation_hops: RowGroups,
    pub transformation_notes: RowGroups,
    pub dependencies: RowGroups,
    pub entries: RowIndex,
    /// By job.
    pub entry_copies: RowGroups,
    pub job_hops: RowGroups,
    pub job_notes: RowGroups,
    pub notes: RowIndex,
    pub conditions: Conditions,
    pub shared_objects: SharedObjects,
}

impl Catalog {
    pub async fn read(reader: &TableReader<'_>) -> Result<Self> {
        let steps = reader.read_groups("R_STEP", "id_transformation").await?;
        Ok(Self {
            transformations: reader.read_index("R_TRANSFORMATION").await?,
            jobs: reader.read_index("R_JOB").await?,
            directories: reader.read_index("R_DIRECTORY").await?,
            step_types: reader.read_index("R_STEP_TYPE").await?,
            entry_types: reader.read_index("R_JOBENTRY_TYPE").await?,
            step_names: steps
                .values()
                .flatten()
                .map(|step| (step.get_id(), step.get_text("name").to_owned()))
                .collect(),
            steps,
            transformation_hops: reader.read_groups("R_TRANS_HOP", "id_transformation").await?,
            transformation_notes: reader.read_groups("R_TRANS_NOTE", "id_transformation").await?,
            dependencies: reader.read_groups("R_DEPENDENCY", "id_transformation").await?,
            entries: reader.read_index("R_JOBENTRY").await?,
            entry_copies: reader.read_groups("R_JOBENTRY_COPY", "id_job").await?,
            job_hops: reader.read_groups("R_JOB_HOP", "id_job").await?,
            job_notes: reader.read_groups("R_JOB_NOTE", "id_job").await?,
            notes: reader.read_index("R_NOTE").await?,
            conditions: Conditions::read(reader).await?,
            shared_objects: SharedObjects::read(reader).await?,
        })
    }

    pub fn find_object(&self, kind: Kind, id: i64) -> Option<&Row> {
        if kind == Kind::Job { self.jobs.get(&id) } else { self.transformations.get(&id) }
    }

    /// Returns the directory of a transformation or job. `None` if it is missing, or is not connected to the root.
    pub fn find_directory(&self, object: &Row) -> Option<String> {
        let mut names = Vec::new();
        let mut id = object.get_integer("id_directory");
        while id != 0 {
            let directory = self.directories.get(&id).filter(|_| names.len() < self.directories.len())?;
            names.insert(0, directory.get_text("directory_name"));
            id = directory.get_integer("id_directory_parent");
        }
        Some(format!("/{}", names.join("/")))
    }

    /// Empty if there is no such connection.
    pub fn get_connection_name(&self, id: i64) -> &str {
        look_up_text(&self.shared_objects.connection_rows, id, "name")
    }
}
