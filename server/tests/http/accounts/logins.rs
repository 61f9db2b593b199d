//! Passwords, throttling, sessions, API tokens, account management and the audit log.

use samovar_api::accounts::{AccountDetails, AuditEntry, LoginState, Role};
use samovar_api::{Method, Route};
use serde_json::json;

use super::{PASSWORD, assert_error, start_team_server};
use crate::harness::{Server, build_idle_transformation, execute_sql};

fn get_role(server: &mut Server, token: &str) -> Option<Role> {
    server.token = token.to_owned();
    server.get(Route::LoginState).parse_json::<LoginState>().identity.map(|identity| identity.role)
}

#[test]
fn failed_logins_are_throttled_by_address_and_name_without_locking_the_user_out_elsewhere() {
    let mut server = start_team_server("serve", &[]);
    assert_eq!(server.token, "");
    assert_eq!(server.send_login("admin", "wrong").to_text(), server.send_login("nobody", "wrong").to_text());
    assert_error(&server.send_login("editor", &"x".repeat(20_000)), 413, "16 kB");
    for _ in 0..7 {
        server.log_in("viewer");
    }
    let statuses = [(); 5].map(|()| server.send_login("ADMIN", "wrong").status);
    assert_eq!(statuses, [401, 401, 401, 401, 429]);
    assert_error(&server.send_login("admin", PASSWORD), 429, "Try again in");

    let log_in_from = |server: &Server, forwarded_for: &str, name: &str, password: &str| {
        let headers = [("x-forwarded-for", forwarded_for), ("content-type", "application/json")];
        let body = json!({ "name": name, "password": password }).to_string();
        server.send_request(Method::Post, Route::LogIn.path(), &headers, body.as_bytes()).status
    };
    assert_eq!(log_in_from(&server, "192.0.2.1", "admin", PASSWORD), 429);

    let server = server.restart_behind_proxy(&["--accounts"]);
    let statuses: Vec<u16> = (0..7)
        .map(|index| log_in_from(&server, &format!("192.0.2.{index}, 2001:db8::{index}"), "admin", "wrong"))
        .collect();
    assert_eq!(statuses, [401, 401, 401, 401, 401, 429, 429]);
    assert_eq!(log_in_from(&server, "192.0.2.1", "admin", PASSWORD), 200);
    let is_throttled = |index| log_in_from(&server, "192.0.2.2", &format!("user{index}"), "wrong") == 429;
    assert!((0..100).position(is_throttled).is_some_and(|attempt_count| attempt_count >= 30));
}

#[test]
fn sessions_and_tokens_expire_are_revoked_and_are_stored_only_as_digests() {
    let mut server = start_team_server("serve", &[]);
    let [first_session, second_session] = [(); 2].map(|()| server.log_in("editor"));
    let create_token = |server: &Server, role: &str, days: u16| {
        server.post(Route::CreateToken, json!({ "name": "ci", "role": role, "lifetime_days": days }))
    };
    assert_error(&create_token(&server, "admin", 1), 400, "its account has the role editor");
    assert_error(&create_token(&server, "viewer", 0), 400, "not 0");
    let token: String = create_token(&server, "operator", 1).parse_json();
    let details = server.get(Route::ReadAccount);
    assert!(!details.to_text().contains(&token));
    let credentials = details.parse_json::<AccountDetails>().credentials;
    assert_eq!(
        credentials.iter().map(|entry| entry.token_role).collect::<Vec<_>>(),
        [Some(Role::Operator), None, None]
    );

    let change_password = |server: &Server, current: &str, new: &str| {
        server.post(Route::ChangePassword, json!({ "current_password": current, "new_password": new }))
    };
    assert_error(&change_password(&server, "wrong", "another long password"), 400, "incorrect");
    assert_error(&change_password(&server, PASSWORD, "short"), 400, "has 5");
    change_password(&server, PASSWORD, "another long password").parse_json::<()>();
    assert_eq!(server.send_login("editor", PASSWORD).status, 401);
    assert_eq!(get_role(&mut server, &first_session), None);

    let mut server = server.restart_with(|command| _ = command.arg("--accounts"));
    assert_eq!(get_role(&mut server, &second_session), Some(Role::Editor));
    assert_eq!(get_role(&mut server, &token), Some(Role::Operator));
    assert_error(&create_token(&server, "editor", 1), 403, "API token");
    server.manage_accounts(&["set-role", "editor", "viewer"]);
    assert_eq!(get_role(&mut server, &token), Some(Role::Viewer));

    server.log_in("admin");
    assert_eq!(server.post(Route::RevokeCredential, credentials[0].id).status, 404);
    let database = server.home.path().join("data/accounts.sqlite");
    let stored_bytes = [&database, &database.with_extension("sqlite-wal")].map(|path| std::fs::read(path).unwrap());
    let stored_text = String::from_utf8_lossy(&stored_bytes.concat()).into_owned();
    assert!(stored_text.contains("$argon2id$"));
    assert!([&token[4..], &second_session[4..], PASSWORD].iter().all(|secret| !stored_text.contains(secret)));

    execute_sql(&database, "UPDATE credentials SET expiry_time = expiry_time - 13 * 3600 * 1000");
    assert_eq!(get_role(&mut server, &second_session), None);
    assert_eq!(get_role(&mut server, &token), Some(Role::Viewer));
    server.manage_accounts(&["revoke", "editor", "--id", &credentials[0].id.to_string()]);
    assert_eq!(get_role(&mut server, &token), None);
}

#[test]
fn the_last_admin_remains_and_the_audit_log_has_each_action_without_its_secrets() {
    let mut server = start_team_server("serve", &[]);
    server.log_in("admin");
    assert_error(&server.post(Route::RemoveAccount, json!({ "name": "admin" })), 409, "last admin");
    assert_error(&server.post(Route::AssignRole, json!({ "name": "Admin", "role": "editor" })), 409, "last admin");
    assert_eq!(server.run_accounts_command(&["remove", "admin"]).status.code(), Some(2));
    let add_account = |name: &str| json!({ "name": name, "role": "viewer", "password": PASSWORD });
    assert_error(&server.post(Route::AddAccount, add_account("Editor")), 409, "already exists");
    assert_error(&server.post(Route::AddAccount, add_account("a\nb")), 400, "is invalid");
    server.post(Route::AddAccount, json!({ "name": "sso@example.com", "role": "admin" })).parse_json::<()>();
    assert_eq!(server.send_login("sso@example.com", "").status, 401);
    assert_eq!(server.send_login(PASSWORD, "").status, 401);

    server.log_in("editor");
    let xml = build_idle_transformation();
    assert_eq!(server.post_with_document(Route::SaveFile, json!({ "path": "a.ktr" }), &xml).status, 200);
    assert_eq!(server.post_with_document(Route::SaveFile, json!(["b.ktr", null]), &xml).status, 400);
    let id = server.start_run(&xml);
    server.log_in("operator");
    server.control_run(id, "Stop");
    assert_eq!(server.post(Route::DeleteFile, json!({ "path": "a.ktr" })).status, 403);
    server.post(Route::LogOut, ()).parse_json::<()>();

    let json = server.manage_accounts(&["audit", "--format", "json"]);
    assert!(!json.contains(PASSWORD));
    let entries: Vec<AuditEntry> = serde_json::from_str(&json).unwrap();
    let format_entry = |entry: &AuditEntry| {
        let (user, status) = (entry.user.as_deref().unwrap_or("-"), entry.error_status.unwrap_or(200));
        format!("{user} {status} {} {}", entry.action, entry.details).trim_end().to_owned()
    };
    let expected = [
        "operator 200 logout",
        "operator 403 file.delete path=\"a.ktr\"",
        &format!("operator 200 run.control run={id} action=\"Stop\""),
        "operator 200 login.password",
        &format!("editor 200 run.start path=\"a.ktr\" run={id}"),
        "editor 200 file.save path=\"a.ktr\"",
        "editor 200 login.password",
        "- 401 login.password",
        "sso@example.com 401 login.password",
        "admin 200 account.add name=\"sso@example.com\" role=\"admin\"",
    ];
    assert_eq!(entries.iter().take(expected.len()).map(format_entry).collect::<Vec<_>>(), expected);
    assert_eq!((entries[0].address.as_deref(), &entries.last().unwrap().address), (Some("127.0.0.1"), &None));

    server.log_in("admin");
    let query = json!({ "user": "EDITOR", "text": "A.ktr", "before_id": entries[4].id });
    assert_eq!(server.post(Route::ListAuditEntries, query).parse_json::<Vec<AuditEntry>>(), entries[5..6]);
}
