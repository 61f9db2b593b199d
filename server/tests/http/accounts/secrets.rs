//! Plants secrets in a workspace, and searches for them in every response that a viewer or an operator can get.

use samovar_api::accounts::Role;
use samovar_api::runs::RunId;
use samovar_api::{Method, Route, decode_with_document};
use samovar_shared::api::files::FileVersion;
use samovar_shared::document::Document;
use samovar_shared::password;
use samovar_shared::variables::Variables;
use serde_json::{Value, json};

use super::{assert_error, start_team_server};
use crate::harness::{HttpResponse, Server};
use crate::kettle::Ktr;
use crate::review::{commit_all, run_git};

/// Every planted secret contains it.
const MARKER: &str = "planted";
const ROW_VALUE: &str = "confidential-row";

fn encode_password() -> String {
    password::encode("planted-encoded", &Variables::new())
}

/// Returns a transformation that logs the secrets of its variables, and fails on a row.
fn build_transformation(connection_password: &str) -> String {
    let parameter = |name: &str, default: &str| {
        format!("<parameter><name>{name}</name><default_value>{default}</default_value></parameter>")
    };
    let connection = |name: &str, password: &str| {
        format!("<connection><name>{name}</name><type>POSTGRESQL</type><password>{password}</password></connection>")
    };
    let url = "postgres://etl:planted-url@127.0.0.1/db";
    let parameters = [("API_TOKEN", "planted-default"), ("ALIAS", "planted-alias"), ("SOURCE", url)];
    let parameters: String = parameters.iter().map(|(name, default)| parameter(name, default)).collect();
    let encoded_password = encode_password();
    let connections = [connection_password, &encoded_password, "${ALIAS}", "${K1}"].into_iter().enumerate();
    let connections: String =
        connections.map(|(index, password)| connection(&format!("db{index}"), password)).collect();
    let log_settings = "<loglevel>log_level_basic</loglevel><logmessage>${K1} ${ALIAS} ${SOURCE} ${DB_PASSWORD}</logmessage>\
                        <fields><field><name>amount</name></field></fields>";
    Ktr::new()
        .info(&format!("<parameters>{parameters}</parameters>"))
        .section(&connections)
        .section("<!-- <password>planted-comment</password> -->")
        .section("<plugin><option property=\"password\" value=\"planted-attribute\"/></plugin>")
        .section("<notepads><notepad><note>Copy of planted-default</note></notepad></notepads>")
        .step("in", "CsvInput", "<filename>rows.csv</filename><separator>,</separator><header>N</header><fields><field><name>amount</name><type>String</type></field></fields>")
        .step("log", "WriteToLog", log_settings)
        .step("convert", "SelectValues", "<fields><meta><name>amount</name><type>Integer</type></meta></fields>")
        .hops(&["in", "log", "convert"])
        .to_xml()
}

/// Returns the commit before the last.
fn plant_secrets(server: &Server) -> String {
    let workspace = server.resolve_path("");
    run_git(&workspace, &["init", "--initial-branch=main"]);
    let properties = "K1=planted-property\nK2=planted-elsewhere\nDB_PASSWORD=planted-named\n";
    server.write_file("../.kettle/kettle.properties", properties);
    server.write_file("kettle.properties", properties);
    server.write_file("rows.csv", ROW_VALUE);
    let connection =
        "<connection><name>shared</name><type>MYSQL</type><password>planted-shared</password></connection>";
    server.write_file("../.kettle/shared.xml", format!("<sharedobjects>{connection}</sharedobjects>"));
    // The server itself rejects the alert.
    server.write_file("webhook-url", format!("http://{}/planted-webhook", server.host));
    let project_file = r#"
        variables = { K3 = "planted-project" }
        schedules.nightly = { file = "a.ktr", cron = "0 0 1 1 *", parameters = { ALIAS = "planted-schedule" } }
        alerts.chat = { type = "slack", url = { file = "webhook-url" } }"#;
    server.write_file("samovar.toml", project_file);
    server.write_file("broken/samovar.toml", "variables = \"ftp://etl:planted-error@127.0.0.1/\"\n");
    server.write_file("truncated.ktr", "<transformation><connection><password>planted-truncated</pass");
    server.write_file("properties.ktr", properties);
    let call = "<url>http://etl:planted-step@127.0.0.1/${K1}</url><httpPassword>planted-http</httpPassword>";
    server.write_file("b.ktr", Ktr::new().step("call", "HTTP", call).to_xml());
    server.write_file("a.ktr", build_transformation("planted-old"));
    commit_all(&workspace);
    let first_commit = run_git(&workspace, &["rev-parse", "HEAD"]);
    server.write_file("a.ktr", build_transformation("planted-new"));
    run_git(&workspace, &["commit", "--all", "--message=Use sftp://etl:planted-commit@127.0.0.1/"]);
    first_commit
}

/// Returns the responses of `route` to requests that could reveal a secret.
fn collect_responses(server: &Server, route: Route, commit: &str, run_id: RunId) -> Vec<HttpResponse> {
    let paths =
        ["a.ktr", "b.ktr", "truncated.ktr", "properties.ktr", "broken/a.ktr", "kettle.properties", ".git/config"];
    let post_all = |bodies: Vec<Value>| bodies.into_iter().map(|body| server.post(route, body)).collect();
    let list_files = || paths.iter().map(|path| json!({ "path": path }));
    let probe = Ktr::new().step("probe", "Mapping", "<filename>${K1}${K2}${K3}</filename>").to_xml();
    match route {
        _ if route.method() == Method::Get => vec![server.get(route)],
        Route::ReadFile | Route::RunHistory | Route::ReadRunTrend | Route::ProjectSummary => {
            post_all(list_files().collect())
        }
        Route::FileVersions => post_all(vec![json!(paths)]),
        Route::Search => {
            post_all(["e", MARKER].map(|text| json!({ "text": text, "kinds": [], "is_exact": false })).into())
        }
        Route::Lineage => {
            post_all(vec![json!({ "resource": { "kind": "file", "name": "rows.csv" }, "column": "amount" })])
        }
        Route::ProjectImpact => {
            let request = json!({ "path": "a.ktr", "before_length": probe.len() });
            vec![server.post_with_document(route, request, probe.repeat(2))]
        }
        Route::Variables | Route::HostInfo | Route::StartRun => {
            list_files().map(|file| server.post_with_document(route, file, &probe)).collect()
        }
        Route::ChangedFiles => {
            post_all(vec![json!({ "History": "a.ktr" }), json!({ "Revisions": "HEAD:kettle.properties" })])
        }
        Route::ReadRevision => post_all(
            paths
                .iter()
                .flat_map(|path| [Some(commit), None].map(|commit| json!({ "path": path, "commit": commit })))
                .collect(),
        ),
        Route::ListRuns => post_all(vec![json!({})]),
        Route::ReadRunLog | Route::ResumeRun => post_all(vec![json!({ "id": run_id })]),
        Route::ListNextTimes => post_all(vec![json!({ "cron": "0 0 * * *", "time_zone": "UTC" })]),
        Route::RunSchedule => post_all(vec![json!({ "name": "nightly" })]),
        Route::SendTestAlert => post_all(vec![json!({ "name": "chat" })]),
        Route::RunDocument | Route::ReadRunDetail | Route::ReadResumePlan => post_all(vec![json!(run_id)]),
        Route::ControlRun => post_all(vec![json!({ "id": run_id, "action": "Stop" })]),
        Route::ReadRunOptions => post_all(vec![json!({ "session": "tab", "path": "a.ktr" })]),
        _ => panic!("{route:?} is available below the role editor, so it needs requests here"),
    }
}

#[test]
fn no_route_sends_a_secret_to_a_viewer_or_an_operator() {
    let mut server = start_team_server("serve", &["--scheduler"]);
    let commit = plant_secrets(&server);
    server.log_in("editor");
    let original = server.post(Route::ReadFile, json!({ "path": "a.ktr" }));
    let (FileVersion { version }, bytes) = decode_with_document(&original.body).unwrap();
    let run_request = json!({ "path": "a.ktr", "parameters": [["API_TOKEN", "planted-supplied"]] });
    let run_id: RunId = server.post_with_document(Route::StartRun, run_request, bytes).parse_json();
    assert!(server.wait_for_completion(run_id).failures[0].message.contains(ROW_VALUE));
    let options = json!({ "parameters": [["API_TOKEN", "planted-form"]], "log_level": "basic" });
    server.post(Route::WriteRunOptions, (json!({ "session": "tab", "path": "a.ktr" }), options)).parse_json::<()>();

    let encoded_password = encode_password();
    for role in [Role::Viewer, Role::Operator] {
        server.log_in(role.as_str());
        let mut secrets = vec![MARKER, encoded_password.trim_start_matches("Encrypted "), &version.0];
        secrets.extend((role == Role::Viewer).then_some(ROW_VALUE));
        let mut texts = Vec::new();
        for &route in Route::ALL.iter().filter(|route| route.role().is_some_and(|required_role| required_role <= role))
        {
            if route == Route::WatchRun {
                let updates: Vec<_> = server.watch_run(run_id).collect();
                assert_eq!(updates[0].log.is_empty(), role == Role::Viewer);
                texts.push((route, serde_json::to_string(&updates).unwrap()));
            } else if route != Route::WriteRunOptions && !route.path().starts_with("/api/account/") {
                let responses = collect_responses(&server, route, &commit, run_id);
                let expected_status = match route {
                    Route::SendTestAlert => 503,
                    // The run is not a job.
                    Route::ResumeRun => 409,
                    _ => 200,
                };
                assert_eq!(responses[0].status, expected_status, "{route:?}: {}", responses[0].to_text());
                texts.extend(responses.iter().map(|response| (route, response.to_text())));
            }
        }
        let bearer = format!("Bearer {}", server.token);
        let metrics = server.send_request(Method::Get, "/metrics", &[("authorization", &bearer)], b"");
        assert!(metrics.status == 200 && !metrics.to_text().contains(MARKER));
        texts.retain(|(_, text)| secrets.iter().any(|secret| text.contains(secret)));
        assert_eq!(texts, [], "{role}");
    }

    let read_password = |commit: Option<&str>| {
        let response = server.post(Route::ReadRevision, json!({ "path": "a.ktr", "commit": commit }));
        let document = Document::parse(decode_with_document::<()>(&response.body).unwrap().1).unwrap();
        assert_eq!((document.steps().len(), document.hops().len()), (3, 2));
        document.connections().map(|connection| connection.get_string("password")).collect::<Vec<_>>()
    };
    let (old_passwords, new_passwords) = (read_password(Some(&commit)), read_password(None));
    assert!(old_passwords[0] != new_passwords[0] && old_passwords[1..] == new_passwords[1..]);
    assert_eq!(new_passwords[2], "${ALIAS}");
    assert_error(&server.post(Route::ReadFile, json!({ "path": "truncated.ktr" })), 400, "only an editor");
}
