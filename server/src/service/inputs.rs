//! Expands a command's file and directory arguments into a list of files.

use std::collections::HashSet;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, ensure};
use walkdir::{DirEntry, WalkDir};

/// Returns each file in `paths` and each `.ktr` and `.kjb` file under each directory in `paths`, deduplicated and in
/// order. Skips hidden directories.
pub fn find_files(paths: &[PathBuf]) -> anyhow::Result<Vec<PathBuf>> {
    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut files = Vec::new();
    let mut seen_paths = HashSet::new();
    for path in paths {
        for entry in WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_visible) {
            let entry = entry.map_err(|error| {
                let failed_path = error.path().unwrap_or(path).display().to_string();
                anyhow::Error::from(error.into_io_error().unwrap_or(std::io::ErrorKind::Other.into()))
                    .context(format!("cannot read {failed_path}"))
            })?;
            let is_kettle_file = entry.path().extension().is_some_and(|extension| {
                extension.eq_ignore_ascii_case("ktr") || extension.eq_ignore_ascii_case("kjb")
            });
            if (entry.depth() == 0 || is_kettle_file) && !entry.path().is_dir() {
                let canonical_path =
                    entry.path().canonicalize().with_context(|| format!("cannot read {}", entry.path().display()))?;
                files.extend(seen_paths.insert(canonical_path).then(|| entry.into_path()));
            }
        }
    }
    ensure!(
        !files.is_empty(),
        "there is no .ktr or .kjb file in {}",
        paths.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join(", ")
    );
    Ok(files)
}

/// Applies `task` to each file in parallel on all cores, and returns the results in the order of `files`.
pub fn map_parallel<F: Deref + Sync, T: Send>(files: &[F], task: impl Fn(&F::Target) -> T + Sync) -> Vec<T> {
    let next_index = AtomicUsize::new(0);
    let worker = || {
        let take_next_index = || Some(next_index.fetch_add(1, Ordering::Relaxed)).filter(|index| *index < files.len());
        std::iter::from_fn(take_next_index).map(|index| (index, task(&files[index]))).collect::<Vec<_>>()
    };
    let mut results: Vec<(usize, T)> = std::thread::scope(|scope| {
        let workers: Vec<_> =
            (0..samovar_core::executor::get_core_count().min(files.len())).map(|_| scope.spawn(worker)).collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
