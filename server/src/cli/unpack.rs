//! `samovar unpack`: writes a database repository, or a repository's XML export, as a file repository.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use samovar_core::executor::get_runtime;
use samovar_database::Database;
use samovar_shared::document::Kind;
use samovar_shared::xml::{Tree, join_path};

use super::environment_option::EnvironmentOption;
use super::kettle::repository::find_database_connection;
use super::table::escape_control_characters;
use crate::service::database_source::{connect_by_name, connect_to_element, is_database_url};
use crate::service::documents;
use crate::service::repository::{RepositoryObject, read_repository};
use crate::service::run_context::build_connection_request;

#[derive(clap::Args)]
pub struct Args {
    /// The file written by Spoon's "Export repository"; or a database repository, as its name in repositories.xml, a
    /// connection of shared.xml, or a URL
    source: PathBuf,
    /// The output directory. Existing files are never overwritten
    #[arg(value_name = "DIRECTORY")]
    output_directory: PathBuf,
    #[command(flatten)]
    environment: EnvironmentOption,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let is_export = args.source.exists() && !args.source.is_dir();
    let objects = if is_export {
        read_export(&args.source)?
    } else {
        get_runtime().block_on(async {
            let database = connect_to_repository(&args.source.to_string_lossy(), &args.environment).await?;
            let objects = read_repository(&database).await;
            database.close().await;
            objects
        })?
    };
    let paths = assign_paths(&objects, &args.output_directory)?;
    for (object, path) in objects.iter().zip(&paths) {
        // On a file system that ignores case, an earlier object may have this path.
        ensure!(path.symlink_metadata().is_err(), "{} exists already; rename one of the objects", path.display());
        let text = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}\n", object.xml.trim());
        path.parent()
            .map_or(Ok(()), std::fs::create_dir_all)
            .and_then(|()| samovar_io::replace_file(path, text.as_bytes()))
            .with_context(|| format!("cannot write {}", path.display()))?;
        object.warnings.iter().for_each(|warning| print_warning(path, warning));
    }
    let file_count = super::format_count(paths.len(), "file");
    super::print_text(&format!("Wrote {file_count} to {}\n", args.output_directory.display()))?;
    Ok(ExitCode::SUCCESS)
}

fn print_warning(path: &Path, warning: &str) {
    eprintln!("{}", escape_control_characters(&format!("warning: {}: {warning}", path.display())));
}

async fn connect_to_repository(source: &str, environment: &EnvironmentOption) -> Result<Database> {
    let request = build_connection_request(None, Vec::new(), environment.name.as_deref())?;
    if is_database_url(source) {
        return connect_by_name(&request, source).await;
    }
    match find_database_connection(source)? {
        Some((element, origin)) => connect_to_element(&request, &element, &origin).await,
        None => connect_by_name(&request, source)
            .await
            .with_context(|| format!("{source:?} is neither a file nor a repository of repositories.xml")),
    }
}

fn read_export(path: &Path) -> Result<Vec<RepositoryObject>> {
    let bytes = documents::read_file(path).with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(!bytes.starts_with(b"SQLite format"), "{0} is a database; name it as jdbc:sqlite:{0}", path.display());
    let tree = Tree::parse(&bytes).with_context(|| format!("cannot open {}", path.display()))?;
    ensure!(tree.root.has_name("repository"), "{} is not the export of a repository", path.display());
    let mut objects = Vec::new();
    for (kind, element_path) in [(Kind::Transformation, "transformations/transformation"), (Kind::Job, "jobs/job")] {
        for element in tree.root.find_all(element_path) {
            let [directory, name] =
                ["directory", "name"].map(|tag| element.get_string(&join_path(kind.info_path(), tag)));
            objects.push(RepositoryObject { kind, directory, name, xml: element.to_xml(), warnings: Vec::new() });
        }
    }
    Ok(objects)
}

/// Returns the path of each object. Fails unless all are new, distinct, and inside `output_directory`.
fn assign_paths(objects: &[RepositoryObject], output_directory: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    let mut paths_by_lowercase: HashMap<PathBuf, Vec<PathBuf>> = HashMap::new();
    for object in objects {
        let path = output_directory.join(build_relative_path(object)?);
        ensure!(path.symlink_metadata().is_err(), "{} exists already; nothing was written", path.display());
        let similar_paths = paths_by_lowercase.entry(path.to_string_lossy().to_lowercase().into()).or_default();
        ensure!(
            !similar_paths.contains(&path),
            "the repository contains {} twice; nothing was written",
            path.display()
        );
        if let Some(similar_path) = similar_paths.first() {
            print_warning(&path, &format!("on Windows and macOS, {} is the same file", similar_path.display()));
        }
        similar_paths.push(path.clone());
        paths.push(path);
    }
    Ok(paths)
}

fn build_relative_path(object: &RepositoryObject) -> Result<PathBuf> {
    let RepositoryObject { directory, name, .. } = object;
    let extension = if object.kind == Kind::Job { "kjb" } else { "ktr" };
    let path = Path::new(directory.trim_start_matches('/')).join(format!("{name}.{extension}"));
    for component in path.components() {
        ensure!(
            matches!(component, Component::Normal(_)),
            "{name:?} in {directory:?} resolves outside the output directory; nothing was written"
        );
        ensure!(
            samovar_core::platform::is_valid_file_name(&component.as_os_str().to_string_lossy()),
            "{name:?} in {directory:?} is not a valid path on this system; nothing was written"
        );
    }
    Ok(path)
}
