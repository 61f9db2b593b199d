use std::net::TcpListener;

use super::{Server, build_binary_data};
use crate::entries::{assert_entry_results, build_tags, list_file_names};
use crate::kettle::Ktr;

/// Starts an FTP server on the `remote` subdirectory, and writes one file in `local`.
fn start_ftp_server(directory: Ktr) -> (Ktr, Server) {
    let directory = directory.file("local/own.txt", "own").file("remote/up/earlier", "");
    let server = Server::start("ftp", &directory.resolve_path("remote"), "");
    (directory, server)
}

/// The first tag with a given name takes precedence, so `settings` overrides the defaults that follow it.
fn build_entry_settings(port: u16, settings: &str) -> String {
    build_tags(&format!(
        "{settings} servername=127.0.0.1 port={port} serverport={port} username=ana password=s3cret binary=Y timeout=0 \
         targetdirectory=local localDirectory=local control_encoding=UTF-8"
    ))
}

#[test]
fn files_transfer_in_both_directions_in_each_mode_and_through_proxies() {
    let (directory, server) =
        start_ftp_server(Ktr::new().file("remote/数据 1.bin", build_binary_data()).file("remote/other.txt", "other"));
    let proxy = Server::start("proxy", directory.directory(), "");
    let socks = format!(
        "servername=inner socksproxy_host=127.0.0.1 socksproxy_port={} socksproxy_username=gate socksproxy_password=open",
        proxy.port
    );
    for mode in ["active=N", "active=Y", "binary=N", &socks] {
        let get = build_entry_settings(server.port, &format!(r"{mode} wildcard=.*\.bin"));
        let put = build_entry_settings(server.port, &format!(r"{mode} wildcard=.*\.bin remoteDirectory=up remove=Y"));
        assert_entry_results(
            &directory,
            &[("FTP", &get), ("EVAL", "<script>files_retrieved == 1</script>"), ("FTP_PUT", &put)],
            &[true; 3],
        );
        assert!(
            std::fs::read(directory.resolve_path("remote/up/数据 1.bin")).unwrap() == build_binary_data(),
            "{mode}"
        );
        assert_eq!(list_file_names(&directory, "local"), ["own.txt"]);
        std::fs::remove_file(directory.resolve_path("remote/up/数据 1.bin")).unwrap();
    }
    let gateway = format!("servername=inner proxy_host=127.0.0.1 proxy_port={}", server.port);
    let get = build_entry_settings(
        server.port,
        &format!("{gateway} proxy_username=gate proxy_password=open wildcard=other.*"),
    );
    assert_entry_results(&directory, &[("FTP", &get)], &[true]);
    assert_eq!(directory.read_file("local/other.txt"), "other");
}

#[test]
fn text_mode_converts_line_endings_across_chunk_boundaries() {
    let (directory, server) = start_ftp_server(Ktr::new().file("remote/lines", "a\r\n".repeat(70_000) + "\r"));
    let get = build_entry_settings(server.port, "binary=N");
    let put = build_entry_settings(server.port, "binary=N remoteDirectory=up");
    assert_entry_results(&directory, &[("FTP", &get), ("FTP_PUT", &put)], &[true; 2]);
    assert!(directory.read_file("local/lines") == "a\n".repeat(70_000) + "\r");
    // This server drops a carriage return that ends an upload.
    assert!(directory.read_file("remote/up/lines") == "a\n".repeat(70_000));
}

#[test]
fn existing_files_are_preserved_and_downloaded_ones_moved_or_deleted() {
    let (directory, server) =
        start_ftp_server(Ktr::new().file("remote/own.txt", "theirs").file("remote/unusual/a b.txt", "a"));
    let build_only_new_settings =
        |extra_settings: &str| build_entry_settings(server.port, &format!("only_new=Y {extra_settings}"));
    let preserving_entries = [
        ("FTP", &*build_only_new_settings("remove=Y")),
        ("FTP", &build_only_new_settings("ifFileExists=ifFileExistsFail")),
        ("FTP_PUT", &build_only_new_settings("remove=Y")),
    ];
    assert_entry_results(&directory, &preserving_entries, &[true, false, true]);
    assert_eq!([directory.read_file("local/own.txt"), directory.read_file("remote/own.txt")], ["own", "theirs"]);

    let move_settings = "ifFileExists=ifFileExistsCreateUniq movefiles=Y movetodirectory=done";
    let date_settings = "ftpdirectory=unusual remove=Y SpecifyFormat=Y date_time_format='_x' AddDateBeforeExtension=Y";
    let min_count_settings = "success_condition=success_when_at_least nr_limit=1";
    let entries = [
        build_only_new_settings(move_settings),
        build_only_new_settings(&format!("{move_settings} createmovefolder=Y")),
        build_only_new_settings(date_settings),
        build_only_new_settings(min_count_settings),
    ];
    assert_entry_results(&directory, &entries.each_ref().map(|entry| ("FTP", &**entry)), &[false, true, true, false]);
    let local_names = list_file_names(&directory, "local");
    assert_eq!(local_names[..2], ["a b_x.txt", "own.txt"]);
    assert_eq!(
        [directory.read_file(&format!("local/{}", local_names[2])), directory.read_file("remote/done/own.txt")],
        ["theirs"; 2]
    );
    assert!(list_file_names(&directory, "remote/unusual").is_empty());
}

#[test]
fn a_failed_download_changes_nothing_and_no_name_escapes_the_directory() {
    let files =
        Ktr::new().file("remote/breaks", build_binary_data()).file("local/breaks", "old").file("remote/escapes", "x");
    let (directory, server) = start_ftp_server(files.file("local/é", ""));
    let build_settings = |settings: &str| build_entry_settings(server.port, settings);
    let unresponsive_listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let entries = [
        ("FTP", &*build_settings("remove=Y wildcard=breaks")),
        ("FTP", &build_settings("wildcard=.*escapes")),
        ("FTP", &build_settings("password=mistaken")),
        ("FTP", &build_settings("ftpdirectory=up&#13;&#10;DELE&#32;escapes")),
        ("FTP_PUT", &build_settings("control_encoding=US-ASCII wildcard=é remove=Y")),
        ("FTP", &build_entry_settings(unresponsive_listener.local_addr().unwrap().port(), "timeout=100")),
    ];
    let log = assert_entry_results(&directory, &entries, &[false; 6]).log;
    for cause in ["cannot fetch breaks", "not a plain file name", "cannot log in", "Control encoding", "within 100ms"] {
        assert!(log.contains(cause), "{cause}: {log}");
    }
    assert!(
        !log.contains("mistaken") && !log.contains("s3cret") && !directory.resolve_path("escapes").exists(),
        "{log}"
    );
    assert_eq!(list_file_names(&directory, "local"), ["breaks", "own.txt", "é"]);
    assert_eq!(list_file_names(&directory, "remote"), ["breaks", "escapes", "up"]);
    assert_eq!(directory.read_file("local/breaks"), "old");
}

#[test]
fn an_upload_is_complete_or_absent() {
    let (directory, server) = start_ftp_server(super::build_upload_files());
    super::check_uploads(&directory, "FTP_PUT", |remote_directory, name| {
        build_entry_settings(server.port, &format!("remoteDirectory={remote_directory} wildcard={name}"))
    });
}
