use samovar_api::{Route, decode_with_document};
use samovar_shared::api::files::{ContentVersion, FileVersion, WorkspaceListing};
use serde_json::json;

use crate::harness::{HttpResponse, Server};

fn get_version(server: &Server, path: &str) -> ContentVersion {
    decode_with_document::<FileVersion>(&server.post(Route::ReadFile, json!({ "path": path })).body).unwrap().0.version
}

fn save_file(server: &Server, path: &str, base: Option<&ContentVersion>, content: &str) -> HttpResponse {
    server.post_with_document(Route::SaveFile, json!({ "path": path, "base_version": base }), content)
}

#[test]
fn lists_kettle_files_outside_hidden_directories() {
    let server = Server::start();
    for path in ["b.ktr", "jobs/夜间.KJB", "A.ktr", "data.csv", ".git/old.ktr"] {
        server.write_file(path, "");
    }
    assert_eq!(
        server.get(Route::Workspace).parse_json::<WorkspaceListing>().files,
        ["A.ktr", "b.ktr", "jobs/夜间.KJB"]
    );
}

#[test]
fn bytes_round_trip_unchanged() {
    let server = Server::start();
    let bytes = b"\xff\xfe<\0\r\n\xb6\xa9\n";
    server.post_with_document(Route::SaveFile, json!({ "path": "new/a.ktr" }), bytes).parse_json::<FileVersion>();
    assert_eq!(std::fs::read(server.resolve_path("new/a.ktr")).unwrap(), bytes);
    let response = server.post(Route::ReadFile, json!({ "path": "new/a.ktr" }));
    assert_eq!(decode_with_document::<FileVersion>(&response.body).unwrap().1, bytes);
}

#[test]
fn a_change_on_disk_is_never_overwritten_or_deleted() {
    let server = Server::start();
    server.write_file("a.ktr", "one");
    let first_version = get_version(&server, "a.ktr");
    let second_version = save_file(&server, "a.ktr", Some(&first_version), "two").parse_json::<FileVersion>().version;
    server.write_file("a.ktr", "owt");
    server.write_file("b.ktr", "other");

    assert_eq!(save_file(&server, "a.ktr", Some(&second_version), "three").status, 409);
    assert_eq!(save_file(&server, "a.ktr", None, "three").status, 409);
    assert_eq!(server.post(Route::DeleteFile, json!({ "path": "a.ktr", "base_version": second_version })).status, 409);
    assert_eq!(server.post(Route::RenameFile, json!({ "from": "b.ktr", "to": "a.ktr" })).status, 409);
    assert_eq!(server.read_file("a.ktr"), "owt");
}

#[test]
fn exactly_one_of_concurrent_saves_from_one_version_succeeds() {
    let server = Server::start();
    server.write_file("a.ktr", "base");
    let server = &server;
    let base = &get_version(server, "a.ktr");
    let saved_texts: Vec<String> = std::thread::scope(|scope| {
        let try_save = |text: String| (save_file(server, "a.ktr", Some(base), &text).status == 200).then_some(text);
        let handles: Vec<_> = (0..8).map(|n| scope.spawn(move || try_save(n.to_string()))).collect();
        handles.into_iter().filter_map(|handle| handle.join().unwrap()).collect()
    });
    assert_eq!(saved_texts, [server.read_file("a.ktr")]);
}

#[test]
fn renames_and_deletes_a_file() {
    let server = Server::start();
    server.write_file("a.ktr", "one");
    let base = get_version(&server, "a.ktr");
    server.post(Route::RenameFile, json!({ "from": "a.ktr", "to": "moved/b.ktr" })).parse_json::<()>();
    let versions =
        server.post(Route::FileVersions, ["a.ktr", "moved/b.ktr"]).parse_json::<Vec<Option<ContentVersion>>>();
    assert_eq!(versions, [None, Some(base.clone())]);
    server.post(Route::DeleteFile, json!({ "path": "moved/b.ktr", "base_version": base })).parse_json::<()>();
    assert!(!server.resolve_path("moved/b.ktr").exists());
}

#[cfg(unix)]
#[test]
fn no_path_outside_the_workspace_is_accessible() {
    use std::os::unix::fs::symlink;
    let server = Server::start();
    let outside_directory = server.home.path().join("outside");
    server.write_file("../outside/a.ktr", "private");
    server.write_file("own.ktr", "own");
    server.write_file("notes.txt", "notes");
    symlink(&outside_directory, server.resolve_path("directory")).unwrap();
    symlink(outside_directory.join("a.ktr"), server.resolve_path("link.ktr")).unwrap();
    symlink(outside_directory.join("new.ktr"), server.resolve_path("dangling.ktr")).unwrap();
    symlink(server.resolve_path("own.ktr"), outside_directory.join("back.ktr")).unwrap();

    let absolute_path = outside_directory.join("a.ktr").display().to_string();
    let symlinked_paths =
        ["directory/a.ktr", "directory/deep/new.ktr", "directory/back.ktr", "link.ktr", "dangling.ktr"];
    for path in symlinked_paths.into_iter().chain(["../outside/a.ktr", "x/../../outside/a.ktr", &absolute_path]) {
        assert_eq!(server.post(Route::ReadFile, json!({ "path": path })).status, 403, "{path}");
        assert_eq!(save_file(&server, path, None, "changed").status, 403, "{path}");
        assert_eq!(server.post(Route::DeleteFile, json!({ "path": path })).status, 403, "{path}");
        assert_eq!(server.post(Route::RenameFile, json!({ "from": path, "to": "in.ktr" })).status, 403, "{path}");
        assert_eq!(server.post(Route::RenameFile, json!({ "from": "own.ktr", "to": path })).status, 403, "{path}");
    }
    assert_eq!(server.post(Route::ReadFile, json!({ "path": "notes.txt" })).status, 400);
    assert_eq!(server.get(Route::Workspace).parse_json::<WorkspaceListing>().files, ["own.ktr"]);
    assert_eq!(std::fs::read_dir(outside_directory).unwrap().count(), 2);
    assert_eq!(server.read_file("../outside/a.ktr"), "private");
}

#[cfg(unix)]
#[test]
fn a_save_preserves_the_mode_and_follows_a_symlink() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let server = Server::start();
    server.write_file("real.ktr", "one");
    std::fs::set_permissions(server.resolve_path("real.ktr"), PermissionsExt::from_mode(0o640)).unwrap();
    symlink("real.ktr", server.resolve_path("link.ktr")).unwrap();
    save_file(&server, "link.ktr", Some(&get_version(&server, "link.ktr")), "two").parse_json::<FileVersion>();
    assert_eq!(server.read_file("real.ktr"), "two");
    assert!(server.resolve_path("link.ktr").is_symlink());
    assert_eq!(server.resolve_path("real.ktr").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn references_distinguish_callers_from_paths_that_a_rename_cannot_update() {
    let server = Server::start();
    let absolute_path = server.resolve_path("load.ktr").display().to_string();
    for (name, type_id, path) in [
        ("absolute", "TRANS", absolute_path.as_str()),
        ("mention", "SHELL", "run load.ktr"),
        ("relative", "TRANS", "${Internal.Entry.Current.Directory}/load.ktr"),
        ("unrelated", "TRANS", "other.ktr"),
        ("variable", "TRANS", "${ROOT}/load.ktr"),
    ] {
        let entry = format!("<entry><name>call</name><type>{type_id}</type><filename>{path}</filename></entry>");
        server.write_file(&format!("{name}.kjb"), format!("<job><name>{name}</name><entries>{entry}</entries></job>"));
    }
    let variable_warning = "\"call\" may call it as ${ROOT}/load.ktr, which depends on a variable";
    assert_eq!(
        server.post(Route::ListReferences, json!({ "path": "load.ktr" })).parse_json::<serde_json::Value>(),
        json!([
            { "path": "absolute.kjb", "is_caller": true, "warnings": [] },
            { "path": "mention.kjb", "is_caller": false, "warnings": ["\"call\" mentions load.ktr"] },
            { "path": "relative.kjb", "is_caller": true, "warnings": [] },
            { "path": "variable.kjb", "is_caller": false, "warnings": [variable_warning] },
        ])
    );
}
