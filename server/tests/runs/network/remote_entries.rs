//! The FTPS entries, FTP delete, and the entries and the step that test reachability.

use std::net::TcpListener;

use serde_json::json;

use super::{Server, build_binary_data, create_certificate};
use crate::entries::{assert_entry_results, build_job_command, build_tags, list_file_names};
use crate::kettle::{Ktr, RunOutput};

/// The first tag with a given name takes precedence, so `settings` overrides the defaults that follow it.
fn build_settings(server: &Server, settings: &str) -> String {
    let defaults = "servername=127.0.0.1 username=ana password=s3cret binary=Y timeout=0 targetdirectory=local localDirectory=local";
    build_tags(&format!("{settings} {defaults} port={0} serverport={0}", server.port))
}

#[test]
fn ftps_transfers_and_deletes_only_with_a_trusted_server() {
    for (mode, connection_type) in
        [("explicit", "AUTH_TLS_FTP_CONNECTION"), ("implicit", "IMPLICIT_SSL_FTP_CONNECTION")]
    {
        let directory =
            Ktr::new().file("remote/in/数据", build_binary_data()).file("remote/up/old", "").file("local/empty", "");
        create_certificate(&directory);
        let server = Server::start("ftps", directory.directory(), mode);
        let get = build_settings(&server, &format!("connection_type={connection_type} FTPSdirectory=in remove=Y"));
        let put = build_settings(&server, &format!("connection_type={connection_type} remoteDirectory=up active=Y"));
        let delete = build_settings(
            &server,
            &format!("protocol=FTPS ftps_connection_type={connection_type} ftpdirectory=up wildcard=o.*"),
        );
        assert!(assert_entry_results(&directory, &[("FTPS_GET", &get)], &[false]).log.contains("certificate"));
        let mut command =
            build_job_command(&directory, &[("FTPS_GET", &get), ("FTPS_PUT", &put), ("FTP_DELETE", &delete)]);
        command.env("SSL_CERT_FILE", directory.resolve_path("cert.pem"));
        let log = RunOutput::from_command(command, &[]).log;
        assert_eq!(list_file_names(&directory, "remote/up"), ["empty", "数据"], "{log}");
        assert!(std::fs::read(directory.resolve_path("remote/up/数据")).unwrap() == build_binary_data());
        assert!(list_file_names(&directory, "remote/in").is_empty());
    }
}

#[test]
fn ftp_delete_removes_only_the_selected_files() {
    let cases = [
        ("ftp", "protocol=FTP"),
        ("sftp", "protocol=SSH password= publicpublickey=Y keyfilename=rsa keyfilepass=phrase"),
    ];
    for (kind, protocol) in cases.into_iter().filter(|(kind, _)| *kind == "ftp" || cfg!(feature = "sftp")) {
        let rows =
            Ktr::new().grid("names", &["name"], &[&["b"]]).step("keep", "RowsToResult", "").hops(&["names", "keep"]);
        let directory = ["a.csv", "b", "c", "d.csv/e.csv"]
            .iter()
            .fold(rows, |files, name| files.file(&format!("remote/in/{name}"), ""));
        let server = Server::start(kind, &directory.resolve_path("remote"), directory.directory());
        let build_delete = |settings: &str| build_settings(&server, &format!("{settings} {protocol} ftpdirectory=in"));
        let entries = [
            ("FTP_DELETE", &*build_delete("")),
            ("FTP_DELETE", &build_delete(r"wildcard=.*\.csv")),
            ("EVAL", "<script>files_retrieved == 1</script>"),
            ("TRANS", "<filename>test.ktr</filename>"),
            ("FTP_DELETE", &build_delete("copyprevious=Y wildcard=.*")),
            ("FTP_DELETE", &build_delete("ftpdirectory=missing wildcard=.*")),
        ];
        assert_entry_results(&directory, &entries, &[true, true, true, true, true, false]);
        assert_eq!(list_file_names(&directory, "remote/in"), ["c", "d.csv"]);
    }
}

#[test]
fn reachability_checks_report_each_outcome() {
    let directory = Ktr::new();
    let server = Server::start("soap", directory.directory(), "");
    let silent_listener = TcpListener::bind("127.0.0.1:0").unwrap();
    // A socket that is bound but does not listen refuses connections.
    let closed_socket = tokio::net::TcpSocket::new_v4().unwrap();
    closed_socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let closed_port = closed_socket.local_addr().unwrap().port();
    let urls = [
        (server.port, "wsdl"),
        (server.port, "missing"),
        (closed_port, ""),
        (silent_listener.local_addr().unwrap().port(), ""),
    ]
    .map(|(port, path)| format!("http://127.0.0.1:{port}/{path}"));
    let entries = [
        ("PING", "hostname=127.0.0.1 nbr_packets=1".to_owned()),
        ("PING", "hostname=127.0.0.1 pingtype=systemPing timeout=30000".to_owned()),
        ("PING", "hostname=-V".to_owned()),
        ("TELNET", format!("hostname=127.0.0.1 port={}", server.port)),
        ("TELNET", format!("hostname=127.0.0.1 port={closed_port}")),
        ("WEBSERVICE_AVAILABLE", format!("url={}", urls[0])),
        ("WEBSERVICE_AVAILABLE", format!("url={}", urls[1])),
        ("WEBSERVICE_AVAILABLE", format!("url={} readTimeOut=50", urls[3])),
    ]
    .map(|(kind, settings)| (kind, build_tags(&settings)));
    let entries = entries.each_ref().map(|(kind, settings)| (*kind, &**settings));
    let log = assert_entry_results(&directory, &entries, &[true, true, false, true, false, true, false, false]).log;
    for cause in ["not a valid host name", &format!("cannot connect to 127.0.0.1:{closed_port}"), "404", "timeout"] {
        assert!(log.contains(cause), "{log}");
    }
    let output = Ktr::new()
        .grid("urls", &["url"], &[&[&urls[0]], &[&urls[1]], &[&urls[2]], &["no URL"]])
        .step("check", "WebServiceAvailable", &build_tags("urlField=url resultfieldname=is_up"))
        .hops(&["urls", "check"])
        .run();
    assert_eq!(
        output.get_rows("check"),
        &json!([[urls[0], true], [urls[1], false], [urls[2], false], ["no URL", false]])
    );
}
