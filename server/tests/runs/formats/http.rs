//! Each test starts its own server on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use serde_json::json;

use super::build_fields;
use crate::certificates::create_certificates;
use crate::job_file::Kjb;
use crate::kettle::{Ktr, RunOutput, get_log};

const RESULT_SETTINGS: &str = "<result><name>body</name><code>status</code></result>";
const CREDENTIAL_SETTINGS: &str = "<httpLogin>ana</httpLogin><httpPassword>s3cret</httpPassword>";
const BASIC_AUTHORIZATION: &str = "Basic YW5hOnMzY3JldA==";

struct MockServer {
    port: u16,
    requests: Arc<Mutex<Vec<String>>>,
}

impl MockServer {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let requests = Arc::new(Mutex::new(Vec::new()));
        let server = Self { port: listener.local_addr().unwrap().port(), requests: requests.clone() };
        std::thread::spawn(move || {
            let mut stalled_streams = Vec::new();
            for stream in listener.incoming() {
                let mut stream = BufReader::new(stream.unwrap());
                let mut request = String::new();
                while !request.ends_with("\r\n\r\n") && stream.read_line(&mut request).unwrap() > 0 {}
                let length = request.lines().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
                stream.by_ref().take(length.unwrap_or(0)).read_to_string(&mut request).unwrap();
                let (head, body): (&str, &[u8]) = match request.split([' ', '?']).nth(1).unwrap() {
                    "/gbk" => ("200 OK\r\nContent-Type: text/plain; charset=GBK", b"\xb2\xe8"),
                    "/latin" => ("200 OK\r\nSet-Cookie: a\r\nSet-Cookie: b", b"caf\xe9"),
                    "/json" => ("200 OK", br#"{"a": [1, 2]}"#),
                    "/moved" => ("302 Found\r\nLocation: /gbk", b""),
                    "/locked" => ("401 Unauthorized", b"no"),
                    "/missing" => ("404 Not Found", b"gone"),
                    "/silent" => {
                        stalled_streams.push(stream);
                        continue;
                    }
                    _ => ("200 OK", "thé".as_bytes()),
                };
                requests.lock().unwrap().push(request);
                let head = format!("HTTP/1.1 {head}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len());
                stream.get_mut().write_all(&[head.as_bytes(), body].concat()).unwrap();
            }
        });
        server
    }

    /// Returns a transformation whose step `call` receives one row of `url`, `value` and `method` for each of `paths`.
    fn build_transformation(&self, kind: &str, paths: &[&str], settings: &str) -> Ktr {
        let urls: Vec<_> = paths.iter().map(|path| format!("http://127.0.0.1:{}{path}", self.port)).collect();
        let rows: Vec<_> = urls.iter().map(|url| [url.as_str(), "张 &=", "PUT"]).collect();
        Ktr::new()
            .grid("rows", &["url", "value", "method"], &rows.iter().map(|row| &row[..]).collect::<Vec<_>>())
            .step(
                "call",
                kind,
                &format!("{settings}<urlInField>Y</urlInField><urlField>url</urlField>{RESULT_SETTINGS}"),
            )
            .hops(&["rows", "call"])
    }

    #[track_caller]
    fn assert_last_request_contains(&self, parts: &[&str]) {
        let request = self.requests.lock().unwrap().last().unwrap().clone();
        assert!(parts.iter().all(|part| request.contains(part)), "{request}");
    }
}

/// Returns the fields that `step` appended to each row.
fn get_added_fields(output: &RunOutput, step: &str) -> serde_json::Value {
    output.get_rows(step).as_array().unwrap().iter().map(|row| json!(row.as_array().unwrap()[3..])).collect()
}

#[test]
fn get_sends_parameters_headers_and_credentials() {
    let server = MockServer::start();
    let lookup = "<lookup><arg><name>value</name><parameter>q</parameter></arg>\
        <header><name>method</name><parameter>X-Token</parameter></header></lookup>";
    server.build_transformation("HTTP", &["/a?k=1"], &format!("{lookup}{CREDENTIAL_SETTINGS}")).run().get_rows("call");
    server.assert_last_request_contains(&["GET /a?k=1&q=%E5%BC%A0+%26%3D HTTP", "X-Token: PUT\r", BASIC_AUTHORIZATION]);
}

#[test]
fn a_response_is_decoded_with_its_declared_charset() {
    let server = MockServer::start();
    let output = server.build_transformation("HTTP", &["/moved", "/plain", "/latin", "/missing"], "").run();
    assert_eq!(get_added_fields(&output, "call"), json!([["茶", 200], ["thé", 200], ["café", 200], ["gone", 404]]));
    server
        .build_transformation("HTTP", &["/latin"], "<encoding>UTF-8</encoding>")
        .run()
        .assert_failed("call", "E9 are not UTF-8");
    let output = server
        .build_transformation(
            "Rest",
            &["/latin"],
            "<method>GET</method><result><response_header>h</response_header></result>",
        )
        .run();
    assert_eq!(
        get_added_fields(&output, "call"),
        json!([[r#"{"Set-Cookie":["a","b"],"Connection":"close","Content-Length":"4"}"#]])
    );
}

#[test]
fn failed_requests_go_to_the_error_hop_without_their_secrets() {
    let server = MockServer::start();
    let ktr =
        server.build_transformation("HTTP", &["/locked?key=hush", "/silent"], "<socketTimeout>2000</socketTimeout>");
    let output = ktr.step("bad", "Dummy", "").on_error("call", "bad", "").run();
    let request_prefix = format!("GET http://127.0.0.1:{}", server.port);
    let unauthorized_message = format!(
        "{request_prefix}/locked: the server responded with 401 Unauthorized; check the user name and password"
    );
    assert_eq!(
        get_added_fields(&output, "bad"),
        json!([
            [unauthorized_message],
            [format!("{request_prefix}/silent: the server did not respond within the timeout")]
        ])
    );
}

#[test]
fn a_field_cannot_add_a_header() {
    let server = MockServer::start();
    let settings = format!(
        "<url>http://127.0.0.1:{}/</url><lookup><header><name>v</name><parameter>X</parameter></header></lookup>",
        server.port
    );
    let ktr = Ktr::new().grid("rows", &["v"], &[&["a\nAdmin: yes"]]).step("call", "HTTP", &settings);
    ktr.hops(&["rows", "call"]).run().assert_failed("call", "holds a line break");
    assert!(server.requests.lock().unwrap().is_empty());
}

#[test]
fn post_sends_a_form_a_text_or_a_file() {
    let server = MockServer::start();
    let run_post =
        |settings| server.build_transformation("HTTPPOST", &["/moved"], settings).file("PUT", "from a file").run();
    let output =
        run_post("<encoding>GBK</encoding><lookup><query><name>value</name><parameter>q</parameter></query></lookup>");
    assert_eq!(get_added_fields(&output, "call"), json!([["", 302]]));
    server.assert_last_request_contains(&["POST /moved", "Content-Type: text/xml; GBK\r", "\r\n\r\nq=%D5%C5+%26%3D"]);
    run_post(
        "<requestEntity>value</requestEntity><lookup><arg><name>method</name><parameter>content-type</parameter><header>Y</header></arg></lookup>",
    );
    server.assert_last_request_contains(&["Content-Type: PUT\r", "\r\n\r\n张 &="]);
    run_post("<requestEntity>method</requestEntity><postafile>Y</postafile>");
    server.assert_last_request_contains(&["\r\n\r\nfrom a file"]);
}

#[test]
fn rest_sends_any_method_and_keeps_any_status() {
    let server = MockServer::start();
    let settings = "<method>POST</method><dynamicMethod>Y</dynamicMethod><methodFieldName>method</methodFieldName>\
        <applicationType>JSON</applicationType><bodyField>value</bodyField>\
        <parameters><parameter><field>method</field><name>p</name></parameter></parameters>\
        <matrixParameters><matrixParameter><field>value</field><name>m</name></matrixParameter></matrixParameters>";
    server.build_transformation("Rest", &["/a"], settings).run().get_rows("call");
    server.assert_last_request_contains(&[
        "PUT /a;m=%E5%BC%A0%20%26%3D?p=PUT ",
        "Content-Type: application/json\r",
        "\r\n\r\n张 &=",
    ]);
    assert_eq!(
        get_added_fields(&server.build_transformation("Rest", &["/locked"], "<method>DELETE</method>").run(), "call"),
        json!([["no", 401]])
    );
}

#[test]
fn a_proxy_receives_the_request() {
    let server = MockServer::start();
    let proxy = MockServer::start();
    let settings = format!(
        "<method>GET</method><proxyHost>127.0.0.1</proxyHost><proxyPort>{}</proxyPort>{CREDENTIAL_SETTINGS}",
        proxy.port
    );
    server.build_transformation("Rest", &["/a"], &settings).run().get_rows("call");
    proxy.assert_last_request_contains(&[
        &format!("GET http://127.0.0.1:{}/a ", server.port),
        &format!("Proxy-Authorization: {BASIC_AUTHORIZATION}"),
    ]);
}

#[test]
fn a_preview_sends_only_get() {
    let server = MockServer::start();
    let run_preview = |kind, settings| {
        get_log(
            &server
                .build_transformation(kind, &["/a"], settings)
                .build_command("preview")
                .arg("call")
                .output()
                .unwrap(),
        )
    };
    assert!(run_preview("HTTPPOST", "").contains("a preview does not send POST requests"));
    assert!(run_preview("Rest", "<method>DELETE</method>").contains("a preview does not send DELETE requests"));
    assert!(server.requests.lock().unwrap().is_empty());
    run_preview("Rest", "<method>GET</method>");
    server.assert_last_request_contains(&["GET /a "]);
}

#[test]
fn json_input_fetches_a_url() {
    let server = MockServer::start();
    let source = "<IsInFields>Y</IsInFields><readurl>Y</readurl><valueField>url</valueField>";
    let settings = format!("{source}{}", build_fields(&[("a", "<path>$.a[*]</path>")]));
    assert_eq!(
        get_added_fields(&server.build_transformation("JsonInput", &["/json"], &settings).run(), "call"),
        json!([["1"], ["2"]])
    );
    server.build_transformation("JsonInput", &["/missing"], &settings).run().assert_failed("call", "404 Not Found");
}

#[test]
fn a_certificate_must_be_trusted_and_match_the_host() {
    let certificate_directory = create_certificates();
    let mut openssl = Command::new("openssl");
    openssl.args("s_server -accept 127.0.0.1:0 -www -key server.key -cert server.pem".split(' '));
    let mut server = openssl
        .current_dir(certificate_directory.directory())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let port = lines.find_map(|line| Some(line.unwrap().strip_prefix("ACCEPT 127.0.0.1:")?.to_owned())).unwrap();
    let send_request = |kind: &str, host: &str, ca_file: &str| {
        let settings =
            format!("<url>https://{host}:{port}/</url><method>GET</method><result><code>status</code></result>");
        let ktr = Ktr::new().grid("rows", &["a"], &[&["1"]]).step("call", kind, &settings).hops(&["rows", "call"]);
        let mut command = ktr.build_command("run");
        command.env("SSL_CERT_FILE", certificate_directory.resolve_path(ca_file));
        RunOutput::from_command(command, &[])
    };
    let trusted_outputs = ["HTTP", "Rest"].map(|kind| send_request(kind, "127.0.0.1", "authority.pem"));
    let untrusted_outputs = ["HTTP", "HTTPPOST", "Rest"].map(|kind| {
        [send_request(kind, "127.0.0.1", "stranger.pem"), send_request(kind, "localhost", "authority.pem")]
    });
    let [from_store, other_store] = ["authority.pem", "stranger.pem"].map(|file| {
        let settings = format!(
            "<url>https://127.0.0.1:{port}/</url><method>GET</method><result><code>status</code></result>\
             <trustStoreFile>{}</trustStoreFile>",
            certificate_directory.resolve_path(file).display()
        );
        Ktr::new().grid("rows", &["a"], &[&["1"]]).step("call", "Rest", &settings).hops(&["rows", "call"]).run()
    });
    server.kill().and_then(|()| server.wait()).unwrap();
    assert_eq!(from_store.get_rows("call"), &json!([["1", 200]]));
    other_store.assert_failed("call", "certificate");
    trusted_outputs.iter().for_each(|output| assert_eq!(output.get_rows("call"), &json!([["1", 200]])));
    untrusted_outputs.iter().flatten().for_each(|output| output.assert_failed("call", "certificate"));
}

#[test]
fn the_job_entry_saves_a_body_and_keeps_the_old_file_on_failure() {
    let server = MockServer::start();
    let directory = Ktr::new().file("upload", "a=1").file("kept", "earlier");
    let build_entry_settings = |path: &str, target: &str, extra_settings: &str| {
        let target = directory.resolve_path(target);
        format!(
            "<url>http://127.0.0.1:{}{path}</url><targetfilename>{}</targetfilename>{extra_settings}",
            server.port,
            target.display()
        )
    };
    let upload = format!("<uploadfilename>{}</uploadfilename>", directory.resolve_path("upload").display());
    let post_settings =
        build_entry_settings("/a", "saved", &(upload + "<username>ana</username><password>s3cret</password>"));
    let job = Kjb::new().entry("get", "HTTP", &build_entry_settings("/missing", "kept", "")).entry(
        "post",
        "HTTP",
        &post_settings,
    );
    job.unconditional_hops(&["START", "get", "post"]).run(&directory).assert_entries(&[
        ("START", true),
        ("get", false),
        ("post", true),
    ]);
    assert_eq!([directory.read_file("kept"), directory.read_file("saved")], ["earlier", "thé"]);
    server.assert_last_request_contains(&["POST /a HTTP", BASIC_AUTHORIZATION, "\r\n\r\na=1"]);
}
