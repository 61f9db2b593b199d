//! Infers path mappings, by matching the ends of another machine's paths with the files of the project.
//!
//! Invariant: a mapping is proposed only if exactly one file or directory matches best, and its target is in the project.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use samovar_shared::names::{fold_name, is_same_name};
use samovar_shared::project_settings::split_local_name;
use walkdir::WalkDir;

use super::paths::format_prefix;

const MAX_ENTRIES: usize = 200_000;

/// The files and directories of a project, as components relative to its directory, by their case-folded names.
pub(super) struct DirectoryIndex(HashMap<String, Vec<Vec<String>>>);

#[derive(Default)]
pub(super) struct InferredMappings {
    /// Each prefix, and its target relative to the project's directory.
    mappings: Vec<(Vec<String>, Vec<String>)>,
    /// The prefixes of `mappings` for which only a directory's name matches.
    pub unconfirmed_prefixes: BTreeSet<String>,
    /// The directories of the paths that nothing in the project matches.
    unmatched_directories: BTreeSet<Vec<String>>,
}

/// The entry of the project that the first `length` components of a path end with.
struct PathMatch<'a> {
    length: usize,
    common_length: usize,
    entry: &'a [String],
}

fn starts_with(path: &[String], prefix: &[String]) -> bool {
    path.len() >= prefix.len() && path.iter().zip(prefix).all(|(a, b)| is_same_name(a, b))
}

impl DirectoryIndex {
    pub fn new(directory: &Path) -> Self {
        let mut entries: HashMap<String, Vec<Vec<String>>> = HashMap::new();
        let walker = WalkDir::new(directory).sort_by_file_name().into_iter().filter_entry(|entry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0 || name == ".kettle" || !name.starts_with('.') && name != "node_modules"
        });
        for entry in walker.flatten().take(MAX_ENTRIES) {
            let components = entry.path().strip_prefix(directory).into_iter().flat_map(Path::iter);
            let components = components.map(|component| component.to_string_lossy().into_owned()).collect();
            entries.entry(fold_name(&entry.file_name().to_string_lossy())).or_default().push(components);
        }
        Self(entries)
    }

    /// Returns the relative path of the entry `name`, if exactly one is nearest to the project's directory.
    pub fn find_nearest(&self, name: &str) -> Option<String> {
        let entries = self.0.get(&fold_name(name))?;
        let depth = entries.iter().map(Vec::len).min()?;
        let mut nearest_entries = entries.iter().filter(|entry| entry.len() == depth);
        nearest_entries.next().filter(|_| nearest_entries.next().is_none()).map(|entry| entry.join("/"))
    }

    /// Matches the longest part of `path` that it can, since an output file does not exist yet.
    fn find_match(&self, path: &[String]) -> Option<PathMatch<'_>> {
        (2..=path.len()).rev().find_map(|length| {
            let count_common = |entry: &Vec<String>| {
                let pairs = entry.iter().rev().zip(path[1..length].iter().rev());
                pairs.take_while(|(a, b)| is_same_name(a, b)).count()
            };
            let entries = self.0.get(&fold_name(&path[length - 1]))?;
            let common_length = entries.iter().map(count_common).max()?;
            let mut best_entries = entries.iter().filter(|entry| count_common(entry) == common_length);
            let entry = best_entries.next().filter(|_| best_entries.next().is_none())?;
            Some(PathMatch { length, common_length, entry })
        })
    }

    /// Returns the relative directory in which the most of `names`, which are paths in a repository, exist.
    pub fn infer_repository<'a>(&self, names: impl Iterator<Item = &'a str>) -> Option<String> {
        let file_names = names.flat_map(|name| [".ktr", ".kjb"].map(|extension| format!("{name}{extension}")));
        let directories = file_names.filter_map(|name| {
            let path = split_local_name(&name)?;
            let PathMatch { length, common_length, entry } = self.find_match(&path)?;
            (length == path.len() && common_length == length - 1)
                .then(|| format_target(&entry[..entry.len() - common_length]))
        });
        find_most_frequent(directories)
    }

    pub fn infer_mappings(&self, names: &BTreeSet<&str>) -> InferredMappings {
        let paths: Vec<_> = names.iter().filter_map(|name| split_local_name(name)).collect();
        let mut matches: Vec<_> = paths.iter().filter_map(|path| Some((path, self.find_match(path)?))).collect();
        matches.sort_by_key(|(path, path_match)| {
            (path.len() - path_match.length, std::cmp::Reverse(path_match.common_length))
        });
        let mut inferred = InferredMappings::default();
        matches.iter().for_each(|(path, path_match)| inferred.add_match(path, path_match));
        for path in &paths {
            if inferred.map_path(path).is_none() {
                inferred.unmatched_directories.insert(path[..(path.len() - 1).max(1)].to_vec());
            }
        }
        inferred
    }
}

impl InferredMappings {
    fn map_path(&self, path: &[String]) -> Option<Vec<String>> {
        let mappings = self.mappings.iter().filter(|(prefix, _)| starts_with(path, prefix));
        let (prefix, target) = mappings.max_by_key(|(prefix, _)| prefix.len())?;
        Some([target, &path[prefix.len()..]].concat())
    }

    fn add_match(&mut self, path: &[String], &PathMatch { length, common_length, entry }: &PathMatch<'_>) {
        let is_mapped = self
            .map_path(&path[..length])
            .is_some_and(|mapped| mapped.len() == entry.len() && starts_with(&mapped, entry));
        // A directory's name alone is weak evidence, so it does not override a mapping that a file has confirmed.
        if is_mapped || length < path.len() && self.map_path(path).is_some() {
            return;
        }
        // A whole drive or server is mapped only for a file that is directly in it.
        let min_length = if path[0] == "//" { 3 } else { 2 }.min(path.len() - 1).min(length);
        let is_unused = |prefix: &[String]| {
            !self.mappings.iter().any(|(other, _)| other.len() == prefix.len() && starts_with(prefix, other))
        };
        if let Some(prefix_length) =
            ((length - common_length).max(min_length)..=length).find(|length| is_unused(&path[..*length]))
        {
            self.unconfirmed_prefixes.extend((length < path.len()).then(|| format_prefix(&path[..prefix_length])));
            self.mappings
                .push((path[..prefix_length].to_vec(), entry[..entry.len() - (length - prefix_length)].to_vec()));
        }
    }

    /// Returns each prefix and its target, in the order of the prefixes.
    pub fn list_mappings(&self) -> BTreeSet<(String, String)> {
        self.mappings.iter().map(|(prefix, target)| (format_prefix(prefix), format_target(target))).collect()
    }

    /// Omits a directory that is inside another.
    pub fn list_unmatched_prefixes(&self) -> Vec<String> {
        let directories = &self.unmatched_directories;
        let is_nested =
            |directory: &Vec<String>| directories.range(..directory.clone()).any(|other| starts_with(directory, other));
        directories.iter().filter(|directory| !is_nested(directory)).map(|directory| format_prefix(directory)).collect()
    }
}

fn format_target(components: &[String]) -> String {
    if components.is_empty() { ".".to_owned() } else { components.join("/") }
}

/// Of several that are equally frequent, returns the greatest.
pub(super) fn find_most_frequent(values: impl Iterator<Item = String>) -> Option<String> {
    let mut counts = HashMap::new();
    values.for_each(|value| *counts.entry(value).or_insert(0_usize) += 1);
    counts.into_iter().map(|(value, count)| (count, value)).max().map(|(_, value)| value)
}
