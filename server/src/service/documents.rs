//! Reads Kettle files by their path on disk. The web UI's paths must pass through the workspace first.

use std::path::{Path, PathBuf};

use anyhow::Context;
use samovar_shared::document::Document;

/// Reads at most one byte more than the maximum size of a document.
pub fn read_file(path: &Path) -> std::io::Result<Vec<u8>> {
    samovar_shared::xml::read_bounded(std::fs::File::open(path)?)
}

/// Reads and parses the Kettle file at `path`.
pub fn open_document(path: &Path) -> anyhow::Result<Document> {
    let bytes = read_file(path).with_context(|| format!("cannot read {}", path.display()))?;
    Document::parse(&bytes).with_context(|| format!("cannot open {}", path.display()))
}

pub fn to_absolute_path(path: &Path) -> PathBuf {
    path_clean::clean(std::path::absolute(path).as_deref().unwrap_or(path))
}
