//! Resolves a step's list of file names and wildcards to paths (FileInputList).

use std::io::ErrorKind;

use samovar_compute::java_regex;
use samovar_compute::java_regex::JavaRegex;
use samovar_core::error::{ErrorContext, StepResult, fail};
use samovar_core::log::Logger;
use samovar_io::{FileAccess, FileUrl, add_missing_file_hint};
use samovar_runtime::ExecutionContext;
use samovar_shared::error::{ErrorCode, Failure};
use samovar_shared::steps::common::files::{FileEntry, FileTypeFilter};
use samovar_shared::variables::Variables;

/// One file, or one directory and the patterns to match in it. Variables are already substituted.
#[derive(Clone, Copy)]
pub struct FileSearch<'a> {
    pub name: &'a str,
    pub wildcard: &'a str,
    pub exclude: &'a str,
    pub is_required: bool,
    pub is_recursive: bool,
    pub kinds: FileTypeFilter,
}

impl<'a> FileSearch<'a> {
    /// Matches the file `name`, or the files directly inside the directory `name`.
    pub fn from_name(name: &'a str) -> Self {
        Self { name, wildcard: "", exclude: "", is_required: false, is_recursive: false, kinds: FileTypeFilter::Files }
    }
}

#[derive(Default, Debug)]
pub struct FileList {
    pub files: Vec<FileUrl>,
    /// Required files that do not exist.
    pub missing: Vec<FileUrl>,
    /// Required directories in which nothing matched.
    pub unmatched: Vec<FileUrl>,
}

impl FileList {
    pub fn from_entries(cx: &ExecutionContext, entries: &[FileEntry], kinds: FileTypeFilter) -> StepResult<Self> {
        Self::from_entries_with_access((cx.files(), cx.logger()), cx.variables(), entries, kinds)
    }

    /// Like [`Self::from_entries`], for use outside a run.
    pub fn from_entries_with_access(
        access_and_log: (&FileAccess, &Logger),
        variables: &Variables,
        entries: &[FileEntry],
        kinds: FileTypeFilter,
    ) -> StepResult<Self> {
        let mut list = Self::default();
        for entry in entries {
            let [name, wildcard, exclude] =
                [&*entry.name, &entry.wildcard, &entry.exclude].map(|text| variables.substitute(text));
            let is_required = entry.required;
            let is_recursive = entry.include_subdirectories;
            list.add_matches(
                access_and_log,
                FileSearch { name: &name, wildcard: &wildcard, exclude: &exclude, is_required, is_recursive, kinds },
            )?;
        }
        Ok(list)
    }

    /// Returns the files, or an error if a required one was not found.
    pub fn into_checked_paths(self) -> StepResult<Vec<FileUrl>> {
        if let Some(path) = self.missing.first() {
            let message = format!("the required file {path} does not exist");
            return Err(add_missing_file_hint(Failure::new(ErrorCode::FileNotFound, message).with_path(path)).into());
        }
        if let Some(path) = self.unmatched.first() {
            fail!(FileNotFound, "nothing in {path} matches; a wildcard is a regular expression, such as .*\\.csv");
        }
        Ok(self.files)
    }

    pub fn add(&mut self, cx: &ExecutionContext, search: FileSearch) -> StepResult {
        self.add_matches((cx.files(), cx.logger()), search)
    }

    /// Explicitly named files keep their order, but searching a directory sorts all files found so far, as in Kettle.
    pub fn add_matches(&mut self, (file_access, log): (&FileAccess, &Logger), search: FileSearch) -> StepResult {
        if search.name.is_empty() {
            return Ok(());
        }
        let path = file_access.resolve_url(search.name)?.normalize();
        if path.find_metadata()?.is_some_and(|metadata| metadata.is_dir()) {
            let compile =
                |pattern: &str| (!pattern.is_empty()).then(|| java_regex::compile_full_match(pattern)).transpose();
            let patterns = (
                compile(search.wildcard).with_context(|| "Wildcard")?,
                compile(search.exclude).with_context(|| "Exclude")?,
            );
            let initial_count = self.files.len();
            self.walk_directory(file_access, &path, &search, &patterns, &mut Vec::new())?;
            if search.is_required && self.files.len() == initial_count {
                self.unmatched.push(path);
            }
            self.files.sort_by_cached_key(|file| file.to_string().encode_utf16().collect::<Vec<_>>());
        } else if check_exists(&path)? {
            self.files.push(path);
        } else if search.is_required {
            self.missing.push(path);
        } else {
            log.info(format!("{path} does not exist, and is not required"));
        }
        Ok(())
    }

    /// `ancestors` contains the directories being searched, so that a symbolic link cycle is not followed.
    fn walk_directory(
        &mut self,
        file_access: &FileAccess,
        directory: &FileUrl,
        search: &FileSearch,
        patterns: &(Option<JavaRegex>, Option<JavaRegex>),
        ancestors: &mut Vec<FileUrl>,
    ) -> StepResult {
        let canonical_path = directory.canonicalize();
        if ancestors.contains(&canonical_path) {
            return Ok(());
        }
        ancestors.push(canonical_path);
        for path in file_access.list_directory(directory)? {
            let name = path.get_file_name();
            let Some(metadata) = path.find_metadata()? else { continue };
            let is_match = |pattern: &JavaRegex| pattern.is_match(&name).unwrap_or(false);
            let is_requested_kind =
                search.kinds != if metadata.is_dir() { FileTypeFilter::Files } else { FileTypeFilter::Directories };
            // The temporary file of an output that is still being written is excluded.
            let is_temp_file = name.starts_with('.') && name.ends_with(".partial");
            if metadata.is_dir() && search.is_recursive {
                self.walk_directory(file_access, &path, search, patterns, ancestors)?;
            }
            if is_requested_kind
                && !is_temp_file
                && patterns.0.as_ref().is_none_or(is_match)
                && !patterns.1.as_ref().is_some_and(is_match)
            {
                self.files.push(path);
            }
        }
        ancestors.pop();
        Ok(())
    }
}

/// Fails if existence cannot be determined, as in a directory that this user cannot enter.
fn check_exists(path: &FileUrl) -> StepResult<bool> {
    match path.get_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        Err(_) if path.iter_ancestors().any(|ancestor| ancestor.is_file()) => Ok(false),
        result => result.map(|_| true).with_context(|| format!("cannot read {path}")),
    }
}
