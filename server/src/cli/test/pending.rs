//! The list of cases that are not expected to pass yet: one name on each line.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Context;

#[derive(Default)]
pub struct PendingList {
    path: Option<PathBuf>,
    names: BTreeSet<String>,
}

impl PendingList {
    pub fn read(path: Option<&Path>) -> anyhow::Result<Self> {
        let Some(path) = path else { return Ok(Self::default()) };
        let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { path: Some(path.to_owned()), names: text.lines().map(str::to_owned).collect() })
    }

    pub fn contains(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    pub fn remove(&mut self, name: &str) {
        self.names.remove(name);
    }

    pub fn save(&self) -> anyhow::Result<()> {
        let text: String = self.names.iter().flat_map(|name| [name, "\n"]).collect();
        self.path.iter().try_for_each(|path| Ok(samovar_io::replace_file(path, text.as_bytes())?))
    }
}
