use base64::prelude::*;
use samovar_api::Method;
use samovar_api::carte::CarteEndpoint;

use crate::harness::{HttpResponse, Server, build_idle_transformation};
use crate::job_file::Kjb;
use crate::kettle::{Ktr, wait_until};

fn start_carte() -> Server {
    let home = tempfile::tempdir().unwrap();
    let serve_command = crate::harness::build_server_command(&home);
    let mut carte_command = std::process::Command::new(env!("CARGO_BIN_EXE_samovar"));
    carte_command.arg("carte").args(serve_command.get_args()).args(["--max-runs", "1"]);
    carte_command.env("KETTLE_HOME", home.path()).env("SAMOVAR_CARTE_PASSWORD", "swordfish");
    Server::from_command(home, carte_command)
}

pub fn encode_basic_auth(credentials: &str) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(credentials))
}

fn send_request(server: &Server, request: &str) -> HttpResponse {
    server.send_request(
        Method::Get,
        &format!("/kettle/{request}"),
        &[("authorization", &encode_basic_auth("cluster:swordfish"))],
        b"",
    )
}

fn build_writer_transformation() -> String {
    Ktr::new()
        .number_sequence("in", 1, "")
        .step("write", "TextFileOutput", "<file><name>made</name></file>")
        .hops(&["in", "write"])
        .to_xml()
}

#[test]
fn every_endpoint_requires_credentials_and_rejects_web_pages() {
    let server = start_carte();
    server.write_file("a.ktr", build_writer_transformation());
    let valid_auth = encode_basic_auth("cluster:swordfish");
    let invalid_auth = encode_basic_auth("cluster:cluster");
    let bearer_auth = format!("Bearer {}", server.token);
    let server_origin = format!("http://{}", server.host);
    let rebound_host = server.host.replace("127.0.0.1", "other.example");
    for (headers, expected) in [
        (vec![], 401),
        (vec![("authorization", &*invalid_auth)], 401),
        (vec![("authorization", &bearer_auth)], 401),
        (vec![("authorization", &valid_auth), ("host", &rebound_host)], 403),
        (vec![("authorization", &valid_auth), ("origin", &server_origin)], 403),
        (vec![("authorization", &valid_auth), ("sec-fetch-site", "same-site")], 403),
    ] {
        for (endpoint, method) in CarteEndpoint::ALL
            .map(CarteEndpoint::name)
            .iter()
            .chain(&["unknown"])
            .flat_map(|endpoint| [(endpoint, Method::Get), (endpoint, Method::Post)])
        {
            let response = server.send_request(method, &format!("/kettle/{endpoint}/?trans=a"), &headers, b"");
            assert_eq!(response.status, expected, "{endpoint} with {headers:?}");
            assert!(response.headers.contains_key("content-security-policy"));
        }
    }
    assert_eq!(server.send_request(Method::Get, "/api/workspace", &[("authorization", &valid_auth)], b"").status, 401);
    assert!(!server.resolve_path("made").exists());
    assert!(send_request(&server, "executeTrans/?trans=a").status == 200 && server.resolve_path("made").exists());
}

#[cfg(unix)]
#[test]
fn no_file_outside_the_workspace_runs() {
    let server = start_carte();
    server.write_file("../outside/a.ktr", build_writer_transformation());
    let outside = server.home.path().join("outside");
    std::os::unix::fs::symlink(&outside, server.resolve_path("link")).unwrap();
    let outside = outside.display();
    let root = server.resolve_path("").display().to_string();
    for path in [
        "../outside/a",
        "/../outside/a",
        "..%5Coutside%5Ca",
        "link/a",
        &format!("{outside}/a.ktr"),
        &format!("file://{outside}/a"),
        &format!("file://{root}%252E%252E/outside/a"),
    ] {
        let response = send_request(&server, &format!("executeTrans/?trans={path}"));
        assert!([403, 404].contains(&response.status), "{path}: {}", response.to_text());
    }
    assert!(!server.resolve_path("../outside/made").exists());
}

#[test]
fn carte_runs_share_the_web_ui_queue_and_responses_escape_names() {
    let server = start_carte();
    let job =
        Kjb::new().entry("make", "CREATE_FILE", "<filename>made</filename>").unconditional_hops(&["START", "make"]);
    server.write_file("a.kjb", job.to_xml().replace("<name>job<", "<name>&lt;b>]]&gt;<"));
    let first_id = server.start_run(&build_idle_transformation());
    let [stopped_id, queued_id] = [first_id + 1, first_id + 2].map(|id| {
        assert!(send_request(&server, "executeJob/?job=a").to_text().contains(&format!("<id>{id}</id>")));
        id
    });
    let get_status = |id: i64| {
        samovar_shared::xml::Tree::parse(&send_request(&server, &format!("jobStatus/?id={id}")).body).unwrap().root
    };
    assert_eq!(
        [get_status(queued_id).get_string("status_desc"), get_status(queued_id).get_string("jobname")],
        ["Waiting", "<b>]]>"]
    );
    send_request(&server, &format!("stopJob/?id={stopped_id}"));
    wait_until(|| (get_status(stopped_id).get_string("status_desc") == "Stopped").then_some(()));
    assert!(get_status(stopped_id).get_string("result/result") == "N" && !server.resolve_path("made").exists());
    server.control_run(first_id, "Stop");
    wait_until(|| (get_status(queued_id).get_string("status_desc") == "Finished").then_some(()));
    assert!(server.resolve_path("made").exists());
}

#[test]
fn execute_trans_responds_with_the_servlet_output() {
    let server = start_carte();
    let writers = [
        ("TextFileOutput", "<separator>;</separator><header>N</header><format>UNIX</format>", "thé\n"),
        (
            "JsonOutput",
            "<operation_type>writetofile</operation_type><jsonBloc>data</jsonBloc>",
            r#"{"data":[{"note":"thé"}]}"#,
        ),
    ];
    for (step_type, settings, expected) in writers {
        let settings = format!(
            "{settings}<file><name>out</name><servlet_output>Y</servlet_output></file>\
             <fields><field><name>note</name><element>note</element></field></fields>"
        );
        let transformation = Ktr::new().grid("in", &["note"], &[&["thé"]]).step("out", step_type, &settings);
        server.write_file("a.ktr", transformation.hops(&["in", "out"]).to_xml());
        let response = send_request(&server, "executeTrans/?trans=a");
        assert_eq!((response.status, response.to_text().as_str()), (200, expected));
    }
}

#[test]
fn only_a_form_body_is_parsed_for_parameters() {
    let server = start_carte();
    server.write_file("a.ktr", build_writer_transformation());
    let authorization = encode_basic_auth("cluster:swordfish");
    let post_body = |query: &str, content_type: &str, body: &str| {
        let headers = [("authorization", &*authorization), ("content-type", content_type)];
        server.send_request(Method::Post, &format!("/kettle/executeTrans/{query}"), &headers, body.as_bytes()).status
    };
    assert_eq!(post_body("?trans=a", "application/json", "{}"), 200);
    assert_eq!(post_body("", "application/x-www-form-urlencoded; charset=UTF-8", "trans=a"), 200);
    assert_eq!(post_body("", "text/plain", "trans=a"), 400);
}
