//! Digests of the logic of files and entries. Layout, notes, descriptions and passwords do not affect them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use samovar_shared::diff::render_canonical_text;
use samovar_shared::document::{Document, Kind};
use samovar_shared::registry::get_step_type;
use sha2::{Digest, Sha256};

/// The digests of the latest version of each file. A file that is called for every row is normalized only once.
#[derive(Default)]
pub(crate) struct DigestCache(Mutex<HashMap<PathBuf, Arc<DocumentDigests>>>);

pub(crate) struct DocumentDigests {
    document: Document,
    file: OnceLock<Arc<str>>,
    entries: Vec<OnceLock<Arc<str>>>,
}

impl DigestCache {
    pub fn get_digests(&self, path: &Path, document: &Document) -> Arc<DocumentDigests> {
        let mut cache = self.0.lock();
        if let Some(cached) = cache.get(path).filter(|cached| cached.document.is_same_version(document)) {
            return cached.clone();
        }
        let entries = vec![OnceLock::new(); document.steps().len()];
        let digests = Arc::new(DocumentDigests { document: document.clone(), file: OnceLock::new(), entries });
        cache.insert(path.to_owned(), digests.clone());
        digests
    }
}

impl DocumentDigests {
    pub fn get_file_digest(&self) -> Arc<str> {
        self.file.get_or_init(|| compute_digest(&render_canonical_text(&self.document))).clone()
    }

    pub fn get_entry_digest(&self, index: usize) -> Arc<str> {
        let compute = || {
            let xml = format!("<job><entries>{}</entries></job>", self.document.steps()[index].element.to_xml());
            compute_digest(&Document::parse(xml.as_bytes()).map_or(xml, |job| render_canonical_text(&job)))
        };
        self.entries[index].get_or_init(compute).clone()
    }
}

/// Returns a digest of the settings of the entry at `index` that decide which of its calls a resumed run skips: whether
/// it runs for each row, and the job that it calls.
pub(crate) fn compute_call_digest(job: &Document, index: usize) -> Arc<str> {
    let element = &job.steps()[index].element;
    let callee = get_step_type(job, index).and_then(|entry_type| entry_type.read(element).get_callee());
    let job_path = callee.map(|callee| if callee.kind == Kind::Job { callee.path } else { String::new() });
    compute_digest(&format!("{} {job_path:?}", element.get_flag("exec_per_row", false)))
}

fn compute_digest(text: &str) -> Arc<str> {
    hex::encode(&Sha256::digest(text)[..16]).into()
}
