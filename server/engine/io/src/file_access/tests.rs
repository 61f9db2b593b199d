use std::io::Write;

use samovar_core::log::Logger;
use samovar_shared::api::run::LogLevel;
use tempfile::TempDir;

use super::{FileAccess, Fork, WriterId};
use crate::access_mode::AccessMode;
use crate::file_system::FileUrl;

fn create_file_access(directory: &TempDir, access_mode: AccessMode) -> FileAccess {
    FileAccess::new(FileUrl::from_local_path(directory.path()), access_mode, Logger::new(LogLevel::Nothing, None))
}

#[test]
fn url_spelling_resolves_to_the_same_file() {
    let directory = tempfile::tempdir().unwrap();
    let files = create_file_access(&directory, AccessMode::ReadOnly);
    let url = files.resolve_url("100%20 a.csv").unwrap();
    assert_eq!(url.to_string(), directory.path().join("100%20 a.csv").display().to_string());
    assert!(url.format_url().starts_with("file:///") && url.format_url().ends_with("/100%2520 a.csv"));
    assert_eq!(files.resolve_url(&url.format_url().replacen("file", "FILE", 1)).unwrap(), url);
}

#[test]
fn read_only_mode_modifies_nothing() {
    let directory = tempfile::tempdir().unwrap();
    let files = create_file_access(&directory, AccessMode::ReadOnly);
    let [root, old, new] = [".", "old", "new"].map(|name| files.resolve_url(name).unwrap().normalize());
    std::fs::write(old.path(), "old").unwrap();
    files.write_atomically(&old, |output| Ok(output.write_all(b"new")?)).unwrap();
    files.copy(&old, &new).unwrap();
    files.rename(&old, &new).unwrap();
    files.create_empty_file(&new).unwrap();
    files.create_directory(&new).unwrap();
    files.remove(&old).unwrap();
    files.remove_directory_recursively(&root).unwrap();
    assert_eq!(files.read(&old).unwrap(), b"old");
    assert_eq!(files.list_directory(&root).unwrap(), [old]);
}

#[test]
fn rename_onto_a_concurrent_output_is_rejected() {
    let directory = tempfile::tempdir().unwrap();
    let files = create_file_access(&directory, AccessMode::ReadWrite);
    let fork = Fork::new(&WriterId::default());
    let [writer, mover] = ["writer", "mover"].map(|name| files.with_writer(fork.add_branch().with_name(name)));
    let [source, target] = ["source", "target"].map(|name| files.resolve_url(name).unwrap());
    files.create_empty_file(&source).unwrap();
    writer.write_atomically(&target, |output| Ok(output.write_all(b"rows")?)).unwrap();
    let error = mover.rename(&source, &target).unwrap_err().to_string();
    assert!(error.contains(&format!("also writes {target}: writer")), "{error}");
    assert_eq!(files.read(&target).unwrap(), b"rows");
}
