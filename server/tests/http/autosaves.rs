use samovar_api::Route;
use samovar_shared::api::files::{OrphanedAutosave, WorkspaceListing};
use serde_json::json;

use crate::harness::Server;
use crate::kettle::wait_until;

fn store_autosave(server: &Server, session: &str, stamp: u32, document: &str) {
    let autosave = json!({ "session": session, "path": "a.ktr", "foreign": false, "stamp": stamp });
    server.post_with_document(Route::StoreAutosave, autosave, document).parse_json()
}

fn read_autosave(server: &Server, session: &str) -> Option<String> {
    let response = server.post(Route::ReadAutosave, json!({ "session": session, "path": "a.ktr" }));
    Some(response.to_text().split_once('\n')?.1.to_owned())
}

fn list_orphans(server: &Server) -> Vec<OrphanedAutosave> {
    server.get(Route::Workspace).parse_json::<WorkspaceListing>().autosaves
}

#[test]
fn each_session_has_a_separate_autosave_that_survives_a_restart() {
    let server = Server::start();
    store_autosave(&server, "one", 1, "first");
    store_autosave(&server, "two", 1, "second");
    let server = server.restart();
    assert_eq!(list_orphans(&server).len(), 2);
    server.post(Route::DeleteAutosave, json!({ "session": "two", "path": "a.ktr" })).parse_json::<()>();
    assert_eq!(read_autosave(&server, "one").as_deref(), Some("first"));
    assert_eq!(read_autosave(&server, "two"), None);
}

#[test]
fn an_autosave_is_an_orphan_only_while_its_session_is_disconnected() {
    let server = Server::start();
    store_autosave(&server, "one", 1, "first");
    let socket = server.open_socket(Route::ConnectSession, "one");
    assert_eq!(list_orphans(&server), []);
    drop(socket);
    wait_until(|| list_orphans(&server).pop());

    let _socket = server.open_socket(Route::ConnectSession, "one");
    assert_eq!(list_orphans(&server.restart()).len(), 1);
}

#[test]
fn discarding_an_orphan_preserves_a_later_autosave_of_its_session() {
    let server = Server::start();
    store_autosave(&server, "one", 1, "first");
    let listed_key = list_orphans(&server).remove(0).key;
    store_autosave(&server, "one", 2, "second");
    server.post(Route::DeleteAutosave, listed_key).parse_json::<()>();
    assert_eq!(read_autosave(&server, "one").as_deref(), Some("second"));
}

#[test]
fn a_save_outdates_an_orphan_and_removes_one_that_equals_it() {
    let server = Server::start();
    store_autosave(&server, "one", 1, "first");
    assert!(!list_orphans(&server)[0].is_outdated);
    server.write_file("a.ktr", "other");
    assert!(list_orphans(&server)[0].is_outdated);
    server.write_file("a.ktr", "first");
    assert_eq!(list_orphans(&server), []);
    assert_eq!(read_autosave(&server, "one"), None);
}
