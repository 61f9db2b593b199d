use samovar_api::{Method, Route};

use crate::harness::{Server, build_server_command};

pub fn collect_route_statuses(server: &Server, headers: &[(&str, &str)]) -> Vec<(Route, u16)> {
    let upgrade_headers = [
        ("connection", "upgrade"),
        ("upgrade", "websocket"),
        ("sec-websocket-version", "13"),
        ("sec-websocket-key", "dGhlIHNhbXBsZSBub25jZQ=="),
    ];
    let get_status = |route: Route| {
        let extra_headers = if route.method() == Method::Socket { &upgrade_headers[..] } else { &[] };
        let response = server.send_request(route.method(), route.path(), &[headers, extra_headers].concat(), b"");
        assert!(response.headers.contains_key("content-security-policy"), "{route:?}");
        response.status
    };
    Route::ALL.iter().map(|&route| (route, get_status(route))).collect()
}

#[track_caller]
fn assert_every_route_returns(server: &Server, headers: &[(&str, &str)], expected: u16) {
    for (route, status) in collect_route_statuses(server, headers) {
        assert_eq!(status, expected, "{route:?} with {headers:?}");
    }
}

#[test]
fn every_route_requires_the_token() {
    let server = Server::start();
    let server_origin = format!("http://{}", server.host);
    let truncated_bearer = format!("Bearer {}", &server.token[..32]);
    let cookie = format!("token={}", server.token);
    assert_every_route_returns(&server, &[], 401);
    assert_every_route_returns(&server, &[("origin", &server_origin)], 401);
    assert_every_route_returns(&server, &[("authorization", "Bearer ")], 401);
    assert_every_route_returns(&server, &[("authorization", &truncated_bearer)], 401);
    assert_every_route_returns(&server, &[("sec-websocket-protocol", "samovar, token.0")], 401);
    assert_every_route_returns(&server, &[("cookie", &cookie)], 401);
    assert_eq!(server.send_request(Method::Get, "/api/unknown", &[], b"").status, 401);
}

#[test]
fn every_route_rejects_a_foreign_host_or_origin_even_with_the_token() {
    let server = Server::start();
    let bearer = format!("Bearer {}", server.token);
    let port = server.host.rsplit_once(':').unwrap().1;
    let rebound_host = format!("other.example:{port}");
    for untrusted_header in [
        ("host", rebound_host.as_str()),
        ("host", "127.0.0.1:1"),
        ("origin", "https://other.example"),
        ("origin", "http://127.0.0.1:1"),
        ("origin", "null"),
    ] {
        assert_every_route_returns(&server, &[("authorization", &bearer), untrusted_header], 403);
        assert_eq!(server.send_request(Method::Get, "/", &[untrusted_header], b"").status, 403);
    }
}

#[test]
fn every_route_accepts_the_web_ui() {
    let server = Server::start();
    let bearer = format!("Bearer {}", server.token);
    let origin = format!("http://{}", server.host);
    for (route, status) in collect_route_statuses(&server, &[("authorization", &bearer), ("origin", &origin)]) {
        assert!(![401, 403, 404, 405].contains(&status), "{route:?} returned {status}");
    }
}

/// The match is exhaustive, so a new route does not compile until it declares here how it accepts a path.
#[cfg(unix)]
#[test]
fn no_route_follows_a_path_out_of_the_workspace() {
    use serde_json::json;
    let server = Server::start();
    let xml = crate::harness::build_idle_transformation();
    server.write_file("../outside/a.ktr", "private");
    server.write_file("own.ktr", "own");
    std::os::unix::fs::symlink(server.home.path().join("outside"), server.resolve_path("link")).unwrap();
    let absolute_path = server.home.path().join("outside/a.ktr").display().to_string();
    for (path, &route) in ["../outside/a.ktr", "link/a.ktr", &absolute_path]
        .into_iter()
        .flat_map(|path| Route::ALL.iter().map(move |route| (path, route)))
    {
        let file = json!({ "path": path });
        let response = match route {
            Route::ReadFile | Route::DeleteFile | Route::RunHistory | Route::ListReferences => server.post(route, file),
            Route::ProjectSummary => server.post(route, file),
            Route::ReadRunTrend => server.post(route, file),
            // These routes find only the runs of the workspace's files.
            Route::ListRuns | Route::ListRunFilterValues | Route::ReadRunDetail | Route::ReadRunLog => continue,
            Route::ReadResumePlan | Route::ResumeRun => continue,
            Route::ListDirectory => server.post(route, json!({ "path": path.trim_end_matches("/a.ktr") })),
            Route::LoginState | Route::LogIn | Route::StartOidcLogin | Route::FinishOidcLogin | Route::LogOut => {
                continue;
            }
            Route::ReadAccount | Route::ChangePassword | Route::CreateToken | Route::RevokeCredential => continue,
            Route::ListAccounts | Route::AddAccount | Route::AssignRole | Route::ResetPassword => continue,
            Route::RevokeAccess | Route::RemoveAccount | Route::ListAuditEntries => continue,
            // The server selects the paths of these routes.
            Route::ReadSettingsFile | Route::SaveSettingsFile | Route::MigrationReport | Route::CreateProjectFile => {
                continue;
            }
            Route::ProjectImpact => server.post_with_document(route, json!({ "path": path, "before_length": 0 }), &xml),
            Route::PlanRename | Route::ApplyRename => {
                let rename = json!({ "kind": "file", "from": "own.ktr", "to": path });
                let is_plan = route == Route::PlanRename;
                server.post(route, if is_plan { rename } else { json!({ "rename": rename, "versions": [] }) })
            }
            Route::IndexRevision | Route::Search | Route::ProjectGraph | Route::Lineage | Route::ProjectProblems => {
                continue;
            }
            // A schedule's file is relative to the project file, and is tested with the schedules.
            Route::ListSchedules | Route::ListNextTimes | Route::ChangeSchedule | Route::RunSchedule => continue,
            Route::ChangeAlertTarget | Route::SendTestAlert => continue,
            // These name rows in the server's memory.
            Route::QueryRows | Route::ExportRows | Route::TraceRow => continue,
            Route::ListPins => server.post(route, file),
            Route::ChangePin => server.post(route, json!({ "path": path, "change": { "Remove": "in" } })),
            Route::SaveTest => {
                let request =
                    json!({ "context": { "path": "own.ktr" }, "step": "in", "directory": path, "allows_java": false });
                server.post_with_document(route, request, &xml)
            }
            Route::ReadMergeStage => server.post(route, json!({ "path": path, "stage": "Base" })),
            Route::SaveFile | Route::Variables | Route::HostInfo | Route::StartRun => {
                server.post_with_document(route, file, &xml)
            }
            Route::RenameFile => server.post(route, json!({ "from": "own.ktr", "to": path })),
            Route::InferFields | Route::CompileJava => {
                server.post_with_document(route, json!({ "context": file, "step_index": 0 }), &xml)
            }
            Route::Database => server.post_with_document(
                route,
                json!({ "context": file, "connection": "", "operation": "Test" }),
                &xml,
            ),
            Route::Preview => {
                server.post_with_document(route, json!({ "path": path, "step": "in", "should_refresh": true }), &xml)
            }
            Route::ListResources | Route::PreviewRevision => {
                let revision = json!({ "path": path, "commit": "0".repeat(40) });
                server.post_with_document(route, json!({ "path": "own.ktr", "revision": revision, "step": "in" }), &xml)
            }
            Route::ChangedFiles => server.post(route, json!({ "History": path })),
            Route::ReadRevision => server.post(route, json!({ "path": path, "commit": "0".repeat(40) })),
            Route::FileVersions => {
                assert_eq!(server.post(route, [path]).to_text(), "[null]");
                continue;
            }
            // These routes use a path only as a key.
            Route::StoreAutosave => {
                server.post_with_document(route, json!({ "path": path, "foreign": false }), "draft").parse_json::<()>();
                continue;
            }
            Route::ReadAutosave | Route::DeleteAutosave | Route::CopyExample => {
                assert!(!server.post(route, file).to_text().contains("private"));
                continue;
            }
            Route::ConnectSession | Route::ReadRunOptions | Route::WriteRunOptions | Route::RunDocument => continue,
            Route::Workspace | Route::GitStatus | Route::ControlRun | Route::RunRows | Route::WatchRun => continue,
        };
        assert_eq!(response.status, 403, "{route:?} of {path}: {}", response.to_text());
    }
    assert_eq!(server.read_file("../outside/a.ktr"), "private");
    let bearer = format!("Bearer {}", server.token);
    for path in ["/../outside/a.ktr", "/%2e%2e/outside/a.ktr", "/own.ktr", &format!("/{absolute_path}")] {
        assert_eq!(server.send_request(Method::Get, path, &[("authorization", &bearer)], b"").status, 404, "{path}");
    }
}

#[test]
fn the_web_ui_has_a_strict_csp_and_leaks_no_token() {
    let server = Server::start();
    let response = server.send_request(Method::Get, "/", &[], b"");
    assert_eq!(response.status, 200);
    assert!(!response.to_text().contains(&server.token));
    assert!(!response.headers.contains_key("set-cookie"));
    let policy = response.headers["content-security-policy"].to_str().unwrap();
    assert!(policy.contains("default-src 'none'") && policy.contains("frame-ancestors 'none'"));
    let etag = response.headers["etag"].to_str().unwrap();
    assert_eq!(server.send_request(Method::Get, "/", &[("if-none-match", etag)], b"").status, 304);
}

#[test]
fn each_start_has_a_new_token() {
    let server = Server::start();
    let old_bearer = format!("Bearer {}", server.token);
    assert_every_route_returns(&server.restart(), &[("authorization", &old_bearer)], 401);
}

#[test]
fn a_request_through_the_configured_proxy_requires_only_the_token() {
    let server = Server::start().restart_behind_proxy(&[]);
    let get_status = |origin: &str, token: &str| {
        let bearer = format!("Bearer {token}");
        let headers = [("host", "etl.example"), ("origin", origin), ("authorization", &bearer)];
        server.send_request(Method::Get, Route::Workspace.path(), &headers, b"").status
    };
    assert_eq!(get_status("https://etl.example", &server.token), 200);
    assert_eq!(get_status("https://etl.example", "0"), 401);
    assert_eq!(get_status("http://etl.example", &server.token), 403);
}

#[test]
fn a_non_loopback_address_requires_a_tls_proxy() {
    let home = tempfile::tempdir().unwrap();
    for (flags, expected_message) in
        [(["--listen", "0.0.0.0"], "--proxy"), (["--proxy", "http://samovar.example"], "https://")]
    {
        let output = build_server_command(&home).args(flags).output().unwrap();
        assert!(!output.status.success());
        assert!(String::from_utf8_lossy(&output.stderr).contains(expected_message));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_browser_gets_the_token_through_a_private_file() {
    use std::os::unix::fs::{MetadataExt, symlink};

    use crate::harness::{build_server_command_with_browser, spawn_server};
    let home = tempfile::tempdir().unwrap();
    let workspace = home.path().join("workspace");
    let mut command = build_server_command_with_browser(&home);
    // With `ln` substituted for xdg-open, `ln FILE` creates a link to its argument in the current directory.
    symlink("/bin/ln", home.path().join("xdg-open")).unwrap();
    command.env("PATH", home.path()).env("TMPDIR", home.path()).current_dir(&workspace);
    let (_process, _, token) = spawn_server(command);
    let opened_file = (0..3000).find_map(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        std::fs::read_dir(&workspace).unwrap().next()
    });
    let opened_file = opened_file.unwrap().unwrap().path();
    assert!(!opened_file.to_string_lossy().contains(&token));
    assert!(std::fs::read_to_string(&opened_file).unwrap().contains(&token));
    assert_eq!(opened_file.metadata().unwrap().mode() & 0o077, 0);
}
