//! What each role may do, on every route and through Carte's API.

use samovar_api::accounts::Role;
use samovar_api::runs::{RunId, RunOptions};
use samovar_api::{Method, Route};
use samovar_shared::api::files::WorkspaceListing;
use samovar_shared::api::run::RunStatus;
use serde_json::{Value, json};

use super::{PASSWORD, assert_error, start_team_server};
use crate::auth::collect_route_statuses;
use crate::carte::encode_basic_auth;
use crate::harness::{Server, build_idle_transformation};
use crate::kettle::Ktr;

#[test]
fn every_route_enforces_its_role() {
    let mut server = start_team_server("serve", &[]);
    let revoked_session = server.log_in("admin");
    server.post(Route::LogOut, ()).parse_json::<()>();
    let mut senders = vec![(None, "0".to_owned()), (None, revoked_session)];
    for role in Role::ALL {
        senders.push((Some(role), server.manage_accounts(&["create-token", "admin", "walk", "--role", role.as_str()])));
    }
    let is_own_account_route = |route: Route| route.path().starts_with("/api/account/");
    for (role, token) in senders {
        let (bearer, protocols) = (format!("Bearer {token}"), format!("samovar, token.{token}"));
        for header in [("authorization", &*bearer), ("sec-websocket-protocol", &*protocols)] {
            for (route, status) in collect_route_statuses(&server, &[header]) {
                let expected = match (route.role(), role) {
                    (Some(_), None) => Some(401),
                    (Some(required_role), Some(role)) if role < required_role || is_own_account_route(route) => {
                        Some(403)
                    }
                    _ => None,
                };
                let denial = [401, 403].contains(&status).then_some(status);
                assert!(denial == expected && ![0, 404, 405, 500].contains(&status), "{route:?} {role:?} {status}");
            }
        }
    }
    for role in Role::ALL {
        let bearer = format!("Bearer {}", server.log_in(role.as_str()));
        // The session ends last.
        let routes = Route::ALL.iter().filter(|route| **route != Route::LogOut).chain([&Route::LogOut]);
        for route in routes {
            let response = server.send_request(route.method(), route.path(), &[("authorization", &bearer)], b"");
            let is_denied = route.role().is_some_and(|required_role| role < required_role);
            assert!((response.status == 403) == is_denied && response.status != 401, "{route:?} {role}");
        }
    }
}

#[test]
fn every_socket_closes_when_its_session_is_revoked_or_its_role_changes() {
    let mut server = start_team_server("serve", &[]);
    server.log_in("admin");
    let run_id = server.start_run(&build_idle_transformation()).to_string();
    let socket_routes = Route::ALL.iter().filter(|route| route.method() == Method::Socket);
    for change in [&["revoke", "editor"][..], &["set-role", "editor", "viewer"]] {
        server.log_in("editor");
        let mut sockets: Vec<_> = socket_routes.clone().map(|route| server.open_socket(*route, &run_id)).collect();
        assert!(sockets.iter_mut().all(|socket| socket.read().unwrap().is_text()));
        server.manage_accounts(change);
        let start_time = std::time::Instant::now();
        for mut socket in sockets {
            while socket.read().is_ok() {
                assert!(start_time.elapsed().as_secs() < 15, "the socket is still open after {change:?}");
            }
        }
    }
}

/// Returns a transformation that writes the file that its parameter `NAME` names.
fn build_writer() -> String {
    Ktr::new()
        .info("<parameters><parameter><name>NAME</name><default_value>default</default_value></parameter></parameters>")
        .number_sequence("in", 1, "")
        .step("write", "TextFileOutput", "<file><name>${NAME}</name></file>")
        .hops(&["in", "write"])
        .to_xml()
}

#[test]
fn an_operator_runs_only_the_saved_file_with_its_declared_parameters() {
    let mut server = start_team_server("serve", &[]);
    server.write_file("a.ktr", build_writer());
    server.log_in("operator");
    let modified_document = build_writer().replace("${NAME}", "modified");
    let start_run = |request: Value| server.post_with_document(Route::StartRun, request, &modified_document);
    for (member, value, expected_text) in [
        ("parameters", json!([["OTHER", "1"]]), "declares no parameter"),
        ("parameters", json!([["NAME", "${DB_PASSWORD}"]]), "has a variable"),
        ("start_entry", json!("write"), "another entry"),
        ("log_level", json!("rowlevel"), "Rowlevel"),
        ("breakpoint", json!({ "step": "in", "condition_xml": "", "skip_count": 0 }), "breakpoint"),
    ] {
        assert_error(&start_run(json!({ "path": "a.ktr", member: value })), 403, expected_text);
    }
    assert_eq!(start_run(json!({ "path": "unsaved.ktr" })).status, 404);
    let id: RunId = start_run(json!({ "path": "a.ktr", "parameters": [["NAME", "chosen"]] })).parse_json();
    assert_eq!(server.wait_for_completion(id).status, RunStatus::Ok);
    assert!(server.resolve_path("chosen").exists() && !server.resolve_path("modified").exists());
}

#[test]
fn carte_accepts_only_api_tokens_and_applies_their_roles() {
    let mut server = start_team_server("carte", &[]);
    server.write_file("a.ktr", build_writer());
    let session = server.log_in("admin");
    let [viewer, operator, editor] =
        ["viewer", "operator", "editor"].map(|name| server.manage_accounts(&["create-token", name, "airflow"]));
    for (name, password, query, expected) in [
        ("cluster", "cluster", "", 401),
        ("admin", PASSWORD, "", 401),
        ("admin", &session, "", 401),
        ("admin", &operator, "", 401),
        ("viewer", &viewer, "", 403),
        ("operator", &operator, "&OTHER=1", 403),
        ("operator", &operator, "&NAME=by-operator", 200),
        ("editor", &editor, "&NAME=by-editor&OTHER=1", 200),
    ] {
        let authorization = encode_basic_auth(&format!("{name}:{password}"));
        let path = format!("/kettle/executeTrans?trans=a{query}");
        let response = server.send_request(Method::Get, &path, &[("authorization", &authorization)], b"");
        assert_eq!(response.status, expected, "{name} {query}: {}", response.to_text());
    }
    assert!(server.resolve_path("by-operator").exists() && !server.resolve_path("default").exists());
    assert!(server.manage_accounts(&["audit", "--user", "operator"]).contains("api=\"carte\""));
}

#[test]
fn autosaves_and_run_options_are_private_to_a_user() {
    let mut server = start_team_server("serve", &[]);
    let key = json!({ "session": "tab", "path": "a.ktr" });
    let read_state = |server: &Server| {
        let orphans = server.get(Route::Workspace).parse_json::<WorkspaceListing>().autosaves;
        let options: RunOptions = server.post(Route::ReadRunOptions, &key).parse_json();
        (server.post(Route::ReadAutosave, &key).status, orphans.len(), options.parameters.len())
    };
    let editor_session = server.log_in("editor");
    let autosave = json!({ "session": "tab", "path": "a.ktr", "foreign": false });
    server.post_with_document(Route::StoreAutosave, autosave, "draft").parse_json::<()>();
    let options = json!({ "parameters": [["NAME", "value"]], "log_level": "basic" });
    server.post(Route::WriteRunOptions, (&key, options)).parse_json::<()>();

    server.log_in("admin");
    assert_eq!(read_state(&server), (404, 0, 0));
    server.post(Route::DeleteAutosave, &key).parse_json::<()>();
    server.token = editor_session;
    assert_eq!(read_state(&server), (200, 1, 1));

    server.manage_accounts(&["remove", "editor"]);
    server.manage_accounts(&["add", "editor", "--role", "editor"]);
    assert_eq!(server.get(Route::Workspace).status, 401);
    server.log_in("editor");
    assert_eq!(server.post(Route::ReadAutosave, &key).status, 404);
}
