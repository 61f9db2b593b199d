//! The project index follows the disk, and a rename changes every file or none.

use samovar_api::Route;
use samovar_shared::api::index::{RenamePlan, SearchResults};
use serde_json::{Value, json};

use crate::harness::{HttpResponse, Server};

fn build_job(path: &str) -> String {
    format!(
        "<job><entries><entry><name>call</name><type>TRANS</type><filename>{path}</filename></entry></entries></job>"
    )
}

fn apply_plan(server: &Server, rename: &Value, plan: &RenamePlan) -> HttpResponse {
    let versions: Vec<_> = plan.files.iter().map(|file| (&file.path, &file.version)).collect();
    server.post(Route::ApplyRename, json!({ "rename": rename, "versions": versions }))
}

#[test]
fn search_follows_changes_on_disk_that_keep_the_size() {
    let server = Server::start();
    let is_found =
        |text| !server.post(Route::Search, json!({ "text": text })).parse_json::<SearchResults>().matches.is_empty();
    server.write_file("a.kjb", build_job("one.ktr"));
    assert!(!is_found("two.ktr"));
    server.write_file("a.kjb", build_job("two.ktr"));
    assert!(is_found("two.ktr"));
    std::fs::remove_file(server.resolve_path("a.kjb")).unwrap();
    assert!(!is_found("two.ktr"));
}

#[test]
fn a_rename_is_refused_after_a_change_on_disk_and_rolled_back_after_a_failure() {
    let server = Server::start();
    server.write_file("load.ktr", "<transformation/>");
    server.write_file("a.kjb", build_job("load.ktr"));
    let rename = json!({ "kind": "file", "from": "load.ktr", "to": "new/load.ktr" });
    let plan_rename = || server.post(Route::PlanRename, &rename).parse_json::<RenamePlan>();

    let outdated_plan = plan_rename();
    server.write_file("b.kjb", build_job("load.ktr"));
    let response = apply_plan(&server, &rename, &outdated_plan);
    assert_eq!((response.status, response.to_text().contains("b.kjb was changed on disk")), (409, true));

    // The move is the last write, and fails because its target now exists.
    let plan = plan_rename();
    server.write_file("new/load.ktr", "<transformation/>");
    assert!(apply_plan(&server, &rename, &plan).to_text().contains("already exists. No file was changed."));
    assert_eq!([server.read_file("a.kjb"), server.read_file("b.kjb")], [build_job("load.ktr"), build_job("load.ktr")]);

    std::fs::remove_file(server.resolve_path("new/load.ktr")).unwrap();
    apply_plan(&server, &rename, &plan).parse_json::<()>();
    assert_eq!(server.read_file("b.kjb"), build_job("new/load.ktr"));
    assert!(!server.resolve_path("load.ktr").exists());
}
