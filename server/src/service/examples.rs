//! The bundled examples, listed on a first visit. They are copied into the workspace, where they can be edited and run.

use include_dir::{Dir, include_dir};
use samovar_shared::api::files::Example;
use samovar_shared::document::{Document, is_kettle_file};

use super::workspace::Workspace;
use super::{ServiceError, ServiceResult};

static EXAMPLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../assets/examples");
const EXAMPLES_DIRECTORY: &str = "samovar-examples";

pub fn list_examples() -> Vec<Example> {
    let parse_example = |file: &include_dir::File| {
        let path = file.path().to_str().filter(|path| is_kettle_file(path))?.to_owned();
        let document = Document::parse(file.contents()).ok()?;
        Some(Example { path, title: document.name(), description: document.get_info("description") })
    };
    EXAMPLES.files().filter_map(parse_example).collect()
}

/// Copies every example file that is missing from `workspace`, and returns the workspace path of the example `path`.
pub fn copy_example(workspace: &Workspace, path: &str) -> ServiceResult<String> {
    let example = EXAMPLES.get_file(path).ok_or_else(|| ServiceError::not_found("There is no such example."))?;
    // The workspace may be a copy of the examples already.
    if workspace.read(path).is_ok_and(|bytes| bytes == example.contents()) {
        return Ok(path.to_owned());
    }
    // The files that the jobs call are in subdirectories, and are not listed as examples.
    for file in EXAMPLES.files().chain(EXAMPLES.dirs().flat_map(Dir::files)) {
        workspace.add_if_absent(&format!("{EXAMPLES_DIRECTORY}/{}", file.path().display()), file.contents())?;
    }
    Ok(format!("{EXAMPLES_DIRECTORY}/{path}"))
}
