//! The routes that query git, tested on real repositories.

use std::path::Path;
use std::process::Command;

use samovar_api::{Route, decode_with_document};
use samovar_shared::api::review::{ChangedFile, ReviewTarget, Revision};
use samovar_shared::document::{Document, Edit, Kind, Point};

use crate::harness::Server;

pub fn run_git(directory: &Path, arguments: &[&str]) -> String {
    let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
    let output = Command::new("git").current_dir(directory).args(identity).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

pub fn commit_all(directory: &Path) {
    run_git(directory, &["add", "--all", "."]);
    run_git(directory, &["commit", "--message=A change"]);
}

fn build_transformation(step: &str) -> String {
    format!("<transformation><step><name>{step}</name><type>Dummy</type></step></transformation>")
}

/// Starts a server whose workspace is a subdirectory of a new repository.
fn start_in_repository() -> (Server, std::path::PathBuf) {
    let server = Server::start();
    run_git(server.home.path(), &["init", "--initial-branch=main"]);
    let directory = server.resolve_path("");
    (server, directory)
}

/// Returns each changed file as "old path > new path".
fn list_changed_files(server: &Server, target: ReviewTarget) -> Vec<String> {
    let get_path = |side: Option<Revision>| side.map(|side| side.path).unwrap_or_default();
    let files: Vec<ChangedFile> = server.post(Route::ChangedFiles, target).parse_json();
    files.into_iter().map(|file| format!("{} > {}", get_path(file.before), get_path(file.after))).collect()
}

fn list_revision_changes(server: &Server, text: &str) -> Vec<String> {
    list_changed_files(server, ReviewTarget::Revisions(text.into()))
}

#[test]
fn lists_the_work_tree_commits_ranges_and_a_history() {
    let (server, directory) = start_in_repository();
    for name in ["-a *.ktr", "gone.KJB", "订单.ktr", "notes.txt", "../outside.ktr"] {
        server.write_file(name, build_transformation(name));
    }
    let first_changes = [" > -a *.ktr", " > gone.KJB", " > 订单.ktr"];
    assert_eq!(list_revision_changes(&server, ""), first_changes);
    run_git(&directory, &["add", "../outside.ktr"]);
    commit_all(&directory);
    assert_eq!(list_revision_changes(&server, "HEAD"), first_changes);
    assert!(list_revision_changes(&server, "").is_empty());

    run_git(&directory, &["switch", "--create", "work"]);
    std::fs::rename(server.resolve_path("-a *.ktr"), server.resolve_path("b.ktr")).unwrap();
    std::fs::remove_file(server.resolve_path("gone.KJB")).unwrap();
    server.write_file("订单.ktr", build_transformation("edited"));
    let second_changes = ["-a *.ktr > b.ktr", "gone.KJB > ", "订单.ktr > 订单.ktr"];
    assert_eq!(list_revision_changes(&server, ""), second_changes);
    run_git(&directory, &["add", "--all", "."]);
    assert_eq!(list_revision_changes(&server, ""), second_changes);
    commit_all(&directory);
    assert_eq!(list_changed_files(&server, ReviewTarget::History("b.ktr".into())), ["-a *.ktr > b.ktr", " > -a *.ktr"]);

    run_git(&directory, &["switch", "main"]);
    server.write_file("main.ktr", "<transformation/>");
    commit_all(&directory);
    assert_eq!(list_revision_changes(&server, "work"), second_changes);
    assert_eq!(list_revision_changes(&server, "...work"), second_changes);
    assert_eq!(list_revision_changes(&server, "main..work"), second_changes);
    assert!(list_revision_changes(&server, "main work").contains(&"main.ktr > ".to_owned()));

    let commit_id = Some(run_git(&directory, &["rev-parse", "work~"]));
    let response = server.post(Route::ReadRevision, Revision { path: "-a *.ktr".into(), commit: commit_id.clone() });
    assert_eq!(decode_with_document::<()>(&response.body).unwrap().1, build_transformation("-a *.ktr").as_bytes());
    for (path, expected_status) in [("../outside.ktr", 403), ("notes.txt", 400)] {
        let revision = Revision { path: path.into(), commit: commit_id.clone() };
        assert_eq!(server.post(Route::ReadRevision, revision).status, expected_status);
    }
}

/// A file with all the tags that Spoon writes, and one query.
fn build_spoon_file(table: &str) -> Vec<u8> {
    let add_step = |id| Edit::AddStep {
        xml: samovar_shared::steps::find_step_type(id).unwrap().build_new_xml(),
        position: Point::default(),
    };
    let edits =
        vec![add_step("TableInput"), add_step("TextFileOutput"), Edit::set(0, "sql", format!("select * from {table}"))];
    Document::new(Kind::Transformation, "Transformation 1").apply(&Edit::Batch(edits)).unwrap().to_bytes()
}

fn list_history(server: &Server, path: &str) -> Vec<String> {
    list_changed_files(server, ReviewTarget::History(path.into()))
}

#[test]
fn file_identity_comes_from_steps_and_settings() {
    let (server, directory) = start_in_repository();
    run_git(&directory, &["config", "log.follow", "true"]);
    server.write_file("orders.ktr", build_spoon_file("orders"));
    let minimal = "<transformation><step><name>Table input</name><type>TableInput</type><sql>select * from stock</sql></step>\
        <step><name>Text file output</name><type>TextFileOutput</type></step></transformation>";
    server.write_file("stock.ktr", minimal);
    commit_all(&directory);

    // Git's similarity heuristic detects the first pair as a rename, and misses the second.
    run_git(&directory, &["rm", "orders.ktr", "stock.ktr"]);
    server.write_file("customers.ktr", build_spoon_file("customers"));
    server.write_file("inventory.ktr", build_spoon_file("stock"));
    run_git(&directory, &["add", "--all", "."]);
    let expected = [" > customers.ktr", "stock.ktr > inventory.ktr", "orders.ktr > "];
    assert_eq!(list_revision_changes(&server, ""), expected);
    assert_eq!(server.get(Route::GitStatus).parse_json::<Vec<ChangedFile>>().len(), expected.len());
    commit_all(&directory);
    assert_eq!(list_revision_changes(&server, "HEAD"), expected);
    assert_eq!(list_history(&server, "customers.ktr"), [" > customers.ktr"]);
    assert_eq!(list_history(&server, "inventory.ktr"), ["stock.ktr > inventory.ktr", " > stock.ktr"]);

    // Another file reuses a deleted file's path.
    server.write_file("orders.ktr", build_spoon_file("returns"));
    assert_eq!(list_history(&server, "orders.ktr"), [" > orders.ktr"]);
    commit_all(&directory);
    assert_eq!(list_history(&server, "orders.ktr"), [" > orders.ktr"]);

    // A deleted file is restored.
    run_git(&directory, &["rm", "customers.ktr"]);
    commit_all(&directory);
    run_git(&directory, &["revert", "--no-edit", "HEAD"]);
    assert_eq!(list_history(&server, "customers.ktr"), [" > customers.ktr", "customers.ktr > ", " > customers.ktr"]);
}

#[test]
fn a_history_follows_a_rename_on_a_merged_branch() {
    let (server, directory) = start_in_repository();
    server.write_file("a.ktr", build_spoon_file("orders"));
    commit_all(&directory);
    run_git(&directory, &["switch", "--create", "rename"]);
    run_git(&directory, &["mv", "a.ktr", "b.ktr"]);
    commit_all(&directory);
    run_git(&directory, &["switch", "main"]);
    server.write_file("a.ktr", build_spoon_file("orders limit 5"));
    commit_all(&directory);
    run_git(&directory, &["merge", "--no-edit", "rename"]);
    let mut history = list_history(&server, "b.ktr");
    history.sort();
    assert_eq!(history, [" > a.ktr", "a.ktr > a.ktr", "a.ktr > b.ktr", "a.ktr > b.ktr"]);
}

#[test]
fn a_revision_is_never_parsed_as_an_option() {
    let (server, directory) = start_in_repository();
    server.write_file("a.ktr", build_transformation("a"));
    commit_all(&directory);
    for text in ["--output=made", "--all", "HEAD..--output=made", "--output=made...HEAD", "^HEAD", "HEAD:a.ktr"] {
        let response = server.post(Route::ChangedFiles, ReviewTarget::Revisions(text.into()));
        assert!(
            response.status == 400 && response.to_text().contains("git has no commit"),
            "{text}: {}",
            response.to_text()
        );
    }
    let revision = Revision { path: "a.ktr".into(), commit: Some("--batch".into()) };
    assert!(server.post(Route::ReadRevision, revision).to_text().contains("is not the id of a commit"));
    assert!(!server.resolve_path("made").exists());
}

#[cfg(unix)]
#[test]
fn nothing_that_a_repository_configures_is_run() {
    use std::os::unix::fs::PermissionsExt;

    let (server, directory) = start_in_repository();
    server.write_file("a.ktr", build_transformation("a"));
    server.write_file("b.kjb", build_transformation("b"));
    commit_all(&directory);
    let marker_file = server.home.path().join("ran");
    let program = server.home.path().join(".git/hooks/post-index-change");
    std::fs::create_dir_all(program.parent().unwrap()).unwrap();
    std::fs::write(&program, format!("#!/bin/sh\ntouch '{}'\nexit 1\n", marker_file.display())).unwrap();
    std::fs::set_permissions(&program, PermissionsExt::from_mode(0o700)).unwrap();
    server.write_file(".gitattributes", "*.ktr filter=x=y diff=x\n*.kjb filter=long\n");
    let drivers = ["filter.x=y.clean", "filter.x=y.smudge", "filter.long.process", "diff.x.textconv", "diff.x.command"];
    for setting in drivers.into_iter().chain(["diff.external", "core.fsmonitor"]) {
        run_git(&directory, &["config", setting, program.to_str().unwrap()]);
    }
    run_git(&directory, &["config", "filter.x=y.required", "true"]);
    // With its size unchanged, git must read a file to determine whether it differs.
    server.write_file("a.ktr", build_transformation("c"));
    server.write_file("b.kjb", build_transformation("b"));

    assert_eq!(list_revision_changes(&server, ""), ["a.ktr > a.ktr"]);
    assert_eq!(list_revision_changes(&server, "HEAD").len(), 2);
    assert_eq!(list_changed_files(&server, ReviewTarget::History("a.ktr".into())).len(), 2);
    let revision = Revision { path: "a.ktr".into(), commit: Some(run_git(&directory, &["rev-parse", "HEAD"])) };
    assert_eq!(server.post(Route::ReadRevision, revision).status, 200);
    assert!(!marker_file.exists());

    Command::new("git").current_dir(&directory).arg("status").output().unwrap();
    assert!(marker_file.exists(), "plain git runs the configured programs");
}

#[test]
fn a_directory_outside_git_has_no_status_and_reports_the_cause() {
    let server = Server::start();
    assert_eq!(server.get(Route::GitStatus).parse_json::<Option<Vec<ChangedFile>>>(), None);
    let response = server.post(Route::ChangedFiles, ReviewTarget::Revisions("HEAD".into()));
    assert!(response.status == 400 && response.to_text().contains("git failed"), "{}", response.to_text());
}
