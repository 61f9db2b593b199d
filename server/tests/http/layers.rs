//! Response headers, the size limit, compression and the request log.

use std::io::{Read, Write};
use std::net::TcpStream;

use samovar_api::{ErrorResponse, MAX_REQUEST_BYTES, Method, Route};
use serde_json::json;

use crate::harness::{HttpResponse, Server, build_server_command};

fn read_file(server: &Server, path: &str, accept_encoding: &str) -> HttpResponse {
    let bearer = format!("Bearer {}", server.token);
    let headers =
        [("authorization", &*bearer), ("content-type", "application/json"), ("accept-encoding", accept_encoding)];
    server.send_request(Method::Post, Route::ReadFile.path(), &headers, json!({ "path": path }).to_string().as_bytes())
}

/// Opens a connection, and sends the head of an authorized request that has the additional `headers`.
fn send_head(server: &Server, request_line: &str, headers: &str) -> TcpStream {
    let mut stream = TcpStream::connect(&server.host).unwrap();
    let head = format!("{request_line} HTTP/1.1\r\nhost: {}\r\nauthorization: Bearer {}", server.host, server.token);
    write!(stream, "{head}\r\n{headers}\r\n\r\n").unwrap();
    stream
}

#[track_caller]
fn assert_size_limit_response(mut stream: TcpStream) {
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    let (head, body) = response.split_once("\r\n\r\n").unwrap();
    assert!(head.starts_with("HTTP/1.1 413") && head.contains("content-security-policy"), "{response}");
    let error: ErrorResponse = serde_json::from_str(body).unwrap();
    assert_eq!(error.message, "The request exceeds the size limit of 64 MB.");
}

#[test]
fn every_response_has_the_security_headers_and_only_static_files_are_cached() {
    let server = Server::start();
    for (response, expected_status, expected_cache_control) in [
        (server.get(Route::Workspace), 200, "no-store"),
        (read_file(&server, "absent.ktr", "identity"), 404, "no-store"),
        (server.send_request(Method::Get, Route::Workspace.path(), &[], b""), 401, "no-store"),
        (server.send_request(Method::Get, "/", &[], b""), 200, "no-cache"),
    ] {
        assert_eq!(response.status, expected_status);
        assert_eq!(response.headers["cache-control"], expected_cache_control);
        assert_eq!(response.headers["x-content-type-options"], "nosniff");
        for name in ["referrer-policy", "cross-origin-opener-policy", "cross-origin-resource-policy"] {
            assert_eq!(response.headers[name], "same-origin");
        }
    }
}

#[test]
fn an_oversized_request_is_rejected_before_its_body_is_sent() {
    let server = Server::start();
    let headers = format!("content-length: {}\r\nconnection: close", MAX_REQUEST_BYTES + 1);
    assert_size_limit_response(send_head(&server, &format!("POST {}", Route::SaveFile.path()), &headers));
}

#[test]
fn an_oversized_chunked_request_is_rejected() {
    let server = Server::start();
    for route in [Route::SaveFile, Route::ReadFile] {
        let headers = "content-type: application/json\r\ntransfer-encoding: chunked\r\nconnection: close";
        let mut stream = send_head(&server, &format!("POST {}", route.path()), headers);
        write!(stream, "{:x}\r\n", MAX_REQUEST_BYTES + 1).unwrap();
        stream.write_all(&vec![b' '; MAX_REQUEST_BYTES + 1]).unwrap();
        assert_size_limit_response(stream);
    }
}

#[test]
fn a_large_response_is_compressed_if_the_client_accepts_gzip() {
    let server = Server::start();
    server.write_file("large.ktr", "<step/>".repeat(10_000));
    server.write_file("small.ktr", "<step/>");
    let uncompressed = read_file(&server, "large.ktr", "identity");
    assert!(!uncompressed.headers.contains_key("content-encoding"));

    let compressed = read_file(&server, "large.ktr", "gzip, br");
    assert_eq!(compressed.headers["content-encoding"], "gzip");
    assert!(compressed.body.len() < uncompressed.body.len() / 10);
    let mut decompressed = Vec::new();
    flate2::read::GzDecoder::new(&compressed.body[..]).read_to_end(&mut decompressed).unwrap();
    assert_eq!(decompressed, uncompressed.body);

    assert!(!read_file(&server, "small.ktr", "gzip").headers.contains_key("content-encoding"));
}

#[test]
fn a_web_socket_is_not_compressed() {
    let server = Server::start();
    let url = format!("ws://{}{}?id=one", server.host, Route::ConnectSession.path());
    let request = tungstenite::ClientRequestBuilder::new(url.parse().unwrap())
        .with_header("authorization", format!("Bearer {}", server.token))
        .with_header("accept-encoding", "gzip");
    let (mut socket, response) = tungstenite::connect(request).unwrap();
    assert!(!response.headers().contains_key("content-encoding"));
    assert_eq!(socket.read().unwrap().to_text().unwrap(), "connected");
}

/// Sends requests that have secrets in each part, and returns the server's standard error.
fn capture_request_log(flags: &[&str]) -> String {
    let home = tempfile::tempdir().unwrap();
    let log_path = home.path().join("stderr.log");
    let mut command = build_server_command(&home);
    command.args(flags).stderr(std::fs::File::create(&log_path).unwrap());
    let server = Server::from_command(home, command);
    let token = &server.token;
    server.get(Route::Workspace);
    server.post(Route::RunHistory, json!({ "path": "swordfish.ktr" }));
    server.open_socket(Route::ConnectSession, "swordfish");
    for path in ["/?password=swordfish".to_owned(), "/%23password=swordfish".to_owned(), format!("/a/{token}")] {
        server.send_request(Method::Get, &path, &[("authorization", "Basic swordfish")], b"");
    }
    let log = std::fs::read_to_string(log_path).unwrap();
    assert!(!log.contains(token) && !log.contains("swordfish"), "{log}");
    log
}

#[test]
fn the_request_log_has_one_line_for_each_request_and_no_secret() {
    let log = capture_request_log(&["--log-requests"]);
    assert_eq!(log.lines().count(), 6, "{log}");
    assert!(log.contains("request{method=GET path=/api/workspace}: status=200 duration_ms="), "{log}");
    assert!(log.contains("path=/a/TOKEN}: status=401"), "{log}");
}

#[test]
fn requests_are_not_logged_by_default() {
    assert_eq!(capture_request_log(&[]), "");
}
