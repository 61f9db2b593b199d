//! Shared support for the entries that operate on files. Each runs on a blocking thread, as a [`FileAction`].

use std::ops::Deref;

use samovar_compute::java_regex;
use samovar_compute::java_regex::JavaRegex;
use samovar_shared::steps::DeclaredStep;
use samovar_shared::steps::common::files::FileTypeFilter;
use samovar_shared::steps::output::files_to_result::FileKind;
use samovar_shared::variables::has_variable;

use super::prelude::*;
use crate::common::file_list::{FileList, FileSearch};

pub trait FileAction: DeclaredStep + Clone + Send + Sync + 'static {
    /// As [`Action::run`].
    fn run_blocking(&self, cx: &mut FileActionContext) -> StepResult<bool>;
}

impl<A: FileAction> Action for A {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        let entry = self.clone();
        let mut file_context = FileActionContext {
            context: ExecutionContext::clone(cx),
            result: cx.result.clone(),
            counters: ItemCounters::default(),
        };
        let (action_result, result) =
            cx.run_blocking(move || Ok((entry.run_blocking(&mut file_context), file_context.result))).await?;
        cx.result = result;
        action_result
    }
}

pub struct FileActionContext {
    context: ExecutionContext,
    pub result: RunResult,
    pub counters: ItemCounters,
}

impl Deref for FileActionContext {
    type Target = ExecutionContext;

    fn deref(&self) -> &ExecutionContext {
        &self.context
    }
}

impl FileActionContext {
    pub fn check_not_stopped(&self) -> StepResult {
        if self.stop_token().is_cancelled() { Err(StepError::Stopped) } else { Ok(()) }
    }

    /// Runs `operation` for one item, unless the error limit is reached. A failure is counted; only a stop is
    /// propagated.
    pub fn process_item(&mut self, operation: impl FnOnce(&mut Self) -> StepResult) -> StepResult {
        self.check_not_stopped()?;
        if self.counters.should_abort() {
            return Ok(());
        }
        let item_result = operation(self);
        self.counters.record_result(item_result, &self.context)
    }

    pub fn evaluate_success(&mut self) -> StepResult<bool> {
        self.counters.evaluate_success(&mut self.result)
    }

    pub fn collect_argument_rows<'a, const N: usize>(
        &self,
        from_rows: bool,
        configured_rows: impl Iterator<Item = [&'a str; N]>,
    ) -> StepResult<Vec<[String; N]>> {
        super::arguments::collect_argument_rows(self, from_rows.then_some(&self.result), configured_rows)
    }

    pub fn add_to_result(&mut self, path: &FileUrl) {
        let file = self.create_result_file(FileKind::General, "");
        Arc::make_mut(&mut self.result.files).insert(path.clone(), file);
    }

    pub fn remove_from_result(&mut self, path: &FileUrl) {
        Arc::make_mut(&mut self.result.files).remove(path);
    }

    /// Resolves a path to delete or move. Fails if an unset variable would turn `${DIR}/${DAY}` into all of `${DIR}`.
    pub fn resolve_removal_url(&self, setting: &str) -> StepResult<FileUrl> {
        let path = resolve_url(self, setting)?;
        let is_unresolved = |segment: &&str| {
            let value = self.substitute(segment);
            has_variable(segment) && (value.trim().is_empty() || has_variable(&value))
        };
        if let Some(segment) = setting.split(['/', '\\']).find(is_unresolved).filter(|_| path.is_dir()) {
            fail!(
                InvalidSetting,
                "{segment} has no value, so {setting} would resolve to the directory {path}; it is left unchanged"
            );
        }
        Ok(path)
    }

    pub fn resolve_directory(&self, setting: &str, should_create: bool) -> StepResult<FileUrl> {
        resolve_directory(self, setting, should_create)
    }

    pub fn require_directory(&self, directory: &FileUrl, should_create: bool) -> StepResult {
        require_directory(self, directory, should_create)
    }

    /// Returns `source` if it is a file, or else its files that match `wildcard`. Fails if `source` does not exist.
    pub fn list_files(&self, source: &FileUrl, wildcard: &str, is_recursive: bool) -> StepResult<Vec<FileUrl>> {
        self.search_files(
            source,
            FileSearch { wildcard: &self.substitute(wildcard), is_recursive, ..FileSearch::from_name("") },
        )
    }

    /// Returns all directories below `source`, children before parents.
    pub fn list_subdirectories(&self, source: &FileUrl) -> StepResult<Vec<FileUrl>> {
        let directories = self.search_files(
            source,
            FileSearch { is_recursive: true, kinds: FileTypeFilter::Directories, ..FileSearch::from_name("") },
        )?;
        Ok(directories.into_iter().rev().collect())
    }

    /// Searches `source`, which replaces the name in `options`. Fails if it does not exist.
    pub fn search_files(&self, source: &FileUrl, options: FileSearch) -> StepResult<Vec<FileUrl>> {
        if !source.try_exists()? {
            fail!(FileNotFound, "{source} does not exist");
        }
        let mut list = FileList::default();
        list.add(self, FileSearch { name: &source.format_url(), ..options })?;
        Ok(list.files)
    }
}

pub fn resolve_url(cx: &ExecutionContext, setting: &str) -> StepResult<FileUrl> {
    Ok(cx.files().resolve_url(&cx.substitute(setting))?.to_absolute())
}

/// Resolves `setting` to a directory, which must exist unless `should_create` is set.
pub fn resolve_directory(cx: &ExecutionContext, setting: &str, should_create: bool) -> StepResult<FileUrl> {
    let directory = resolve_url(cx, setting)?;
    require_directory(cx, &directory, should_create).map(|()| directory)
}

fn require_directory(cx: &ExecutionContext, directory: &FileUrl, should_create: bool) -> StepResult {
    match directory.find_metadata()? {
        Some(metadata) if metadata.is_dir() => Ok(()),
        Some(_) => fail!(FileUnreadable, "{directory} is not a directory"),
        None if should_create => cx.files().create_directory(directory),
        None => fail!(FileNotFound, "the directory {directory} does not exist"),
    }
}

/// Whether an ancestor of `path` below `directory` is a symbolic link.
pub fn has_symlink_ancestor(path: &FileUrl, directory: &FileUrl) -> bool {
    path.iter_ancestors()
        .skip(1)
        .take_while(|ancestor| ancestor.starts_with(directory) && ancestor != directory)
        .any(|ancestor| ancestor.is_symlink())
}

/// The include and exclude regular expressions. An empty one has no effect.
pub struct Wildcards([Option<JavaRegex>; 2]);

impl Wildcards {
    pub fn new(cx: &ExecutionContext, include: &str, exclude: &str) -> StepResult<Self> {
        let compile = |setting| {
            Some(cx.substitute(setting))
                .filter(|text| !text.is_empty())
                .map(|text| java_regex::compile_full_match(&text))
        };
        Ok(Self([compile(include).transpose()?, compile(exclude).transpose()?]))
    }

    pub fn is_match(&self, text: &str) -> bool {
        let [include, exclude] = &self.0;
        let matches_text = |regex: &JavaRegex| regex.is_match(text).unwrap_or(false);
        include.as_ref().is_none_or(matches_text) && !exclude.as_ref().is_some_and(matches_text)
    }
}
