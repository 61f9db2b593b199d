use samovar_compute::java_regex;
use samovar_runtime::ExecutionContext;
use samovar_shared::steps::common::files::FileAttribute;
use samovar_shared::steps::input::get_repository_names::{GetRepositoryNames, ObjectTypeFilter, RepositoryDirectory};

use super::file_rows::FileRows;
use crate::common::file_attributes::get_file_attribute;
use crate::common::file_list::{FileList, FileSearch};
use crate::prelude::*;

/// The filter that selects each object type, its file extension and Kettle's name for it.
const OBJECT_TYPES: [(ObjectTypeFilter, &str, &str); 2] =
    [(ObjectTypeFilter::Transformations, ".ktr", "transformation"), (ObjectTypeFilter::Jobs, ".kjb", "job")];

struct RepositoryObject {
    /// The levels of its directory below the root. Objects are sorted by this, then by type, then by name.
    directory_names: Vec<String>,
    type_index: usize,
    name: String,
    file: FileUrl,
}

impl Operator for GetRepositoryNames {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let Some(root) = cx.get_repository().map(|path| FileUrl::from_local_path(path).to_absolute()) else {
            fail!(
                InvalidSetting,
                "the run has no repository; set `repository` in the project file, or pass -rep to Pan or Kitchen"
            );
        };
        let step = self.clone();
        let context = ExecutionContext::clone(cx);
        let list_all_objects = move || {
            let lists =
                step.directories.iter().map(|directory| list_objects(&root, directory, step.object_type, &context));
            lists.collect::<StepResult<Vec<_>>>()
        };
        let objects = cx.run_blocking(list_all_objects).await?;
        let Some(mut rows) = FileRows::start(cx, self, Some(Vec::new())).await? else { return Ok(()) };
        for (index, object) in objects.into_iter().flatten().enumerate() {
            let (_, extension, type_name) = OBJECT_TYPES[object.type_index];
            let directory = format!("/{}", object.directory_names.join("/"));
            let path = format!("{}/{}", directory.trim_end_matches('/'), object.name);
            let object_id = format!("{path}{extension}");
            // A file repository records neither a user nor a description.
            let texts = [&*path, &*directory, &*object.name, type_name, &*object_id, "-"];
            let mut values: Vec<Value> = texts.map(Value::from).into();
            values.extend([get_file_attribute(&object.file, FileAttribute::Modified), "".into()]);
            values.extend(self.add_row_number.then_some(Value::Integer(index as i64 + 1)));
            rows.push(cx, &values).await?;
        }
        rows.flush(cx).await
    }
}

fn list_objects(
    root: &FileUrl,
    settings: &RepositoryDirectory,
    type_filter: ObjectTypeFilter,
    cx: &ExecutionContext,
) -> StepResult<Vec<RepositoryObject>> {
    let compile_mask = |label: &str, setting: &str| {
        let mask = cx.substitute(setting);
        (!mask.is_empty()).then(|| java_regex::compile_full_match(&mask)).transpose().with_context(|| label)
    };
    let name_mask = compile_mask("Name mask", &settings.name_mask)?;
    let exclude_mask = compile_mask("Exclude name mask", &settings.exclude_name_mask)?;
    let directory = root.join(cx.substitute(&settings.directory).trim_start_matches('/')).normalize();
    let mut list = FileList::default();
    if directory.starts_with(root) && directory.is_dir() {
        let url = directory.format_url();
        list.add(cx, FileSearch { is_recursive: settings.include_subdirectories, ..FileSearch::from_name(&url) })?;
    }
    let build_object = |file: FileUrl| {
        let file_name = file.get_file_name();
        let type_index = OBJECT_TYPES.iter().position(|(filter, extension, _)| {
            file_name.ends_with(extension) && [*filter, ObjectTypeFilter::All].contains(&type_filter)
        })?;
        let name = file_name.strip_suffix(OBJECT_TYPES[type_index].1)?.to_owned();
        let matches_name = |mask: &java_regex::JavaRegex| mask.is_match(&name).unwrap_or(false);
        let is_selected =
            name_mask.as_ref().is_none_or(matches_name) && !exclude_mask.as_ref().is_some_and(matches_name);
        let parent = file.get_parent();
        let directory_names =
            parent.strip_prefix(root)?.iter().map(|level| level.to_string_lossy().into_owned()).collect();
        is_selected.then_some(RepositoryObject { directory_names, type_index, name, file })
    };
    let mut objects: Vec<_> = list.files.into_iter().filter_map(build_object).collect();
    objects.sort_by_cached_key(|object| (object.directory_names.clone(), object.type_index, object.name.clone()));
    Ok(objects)
}
