//! Finds the workspace files that a rename of one file affects.

use samovar_shared::api::files::FileReference;
use samovar_shared::document::Document;
use samovar_shared::refactor::ProjectFile;

use super::ServiceResult;
use super::workspace::Workspace;

pub fn list_references(workspace: &Workspace, target: &str) -> ServiceResult<Vec<FileReference>> {
    workspace.resolve(target)?;
    let root = workspace.root().to_string_lossy();
    let find_reference = |path: String| {
        let document = Document::parse(&workspace.read(&path).ok()?).ok()?;
        ProjectFile { document: &document, root: &root, path: &path }.find_reference(target)
    };
    Ok(workspace.list_files().0.into_iter().filter_map(find_reference).collect())
}
