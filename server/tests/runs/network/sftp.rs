use std::process::{Command, Stdio};

use super::{Server, build_binary_data};
use crate::entries::{assert_entry_results, build_job_command, build_tags, list_file_names};
use crate::kettle::Ktr;

fn start_sftp_server(directory: &Ktr) -> Server {
    Server::start("sftp", &directory.resolve_path("remote"), directory.directory())
}

/// The first tag with a given name takes precedence, so `settings` overrides the defaults that follow it.
fn build_entry_settings(server: &Server, settings: &str) -> String {
    let defaults = "servername=127.0.0.1 username=ana password=s3cret targetdirectory=local localdirectory=local";
    build_tags(&format!("{settings} {defaults} serverport={} createtargetfolder=Y", server.port))
}

#[test]
fn files_transfer_in_both_directions_with_each_auth_method_and_proxy() {
    let directory = Ktr::new()
        .file("remote/in/数据 1.bin", build_binary_data())
        .file("remote/in/other", "")
        .file("remote/in/a.bin/b", "");
    let server = start_sftp_server(&directory);
    let proxy = Server::start("proxy", directory.directory(), "");
    let proxy_settings =
        format!("servername=inner proxyHost=127.0.0.1 proxyPort={} proxyUsername=gate proxyPassword=open", proxy.port);
    let key_settings = "password= usekeyfilename=Y keyfilepass=phrase";
    let variants = [
        format!("{proxy_settings} proxyType=HTTP compression=zlib"),
        format!("{proxy_settings} proxyType=SOCKS5 username=ben"),
        format!("{key_settings} keyfilename=ed25519"),
        format!("{key_settings} keyfilename=rsa"),
    ];
    for (index, variant) in variants.iter().enumerate() {
        let get = build_entry_settings(&server, &format!(r"{variant} sftpdirectory=in wildcard=.*\.bin"));
        let put = build_entry_settings(
            &server,
            &format!("{variant} sftpdirectory=/out/{index} createRemoteFolder=Y copypreviousfiles=Y remove=Y"),
        );
        assert_entry_results(&directory, &[("SFTP", &get), ("SFTPPUT", &put)], &[true; 2]);
        assert_eq!(list_file_names(&directory, &format!("remote/out/{index}")), ["数据 1.bin"]);
        assert!(
            std::fs::read(directory.resolve_path(&format!("remote/out/{index}/数据 1.bin"))).unwrap()
                == build_binary_data(),
            "{variant}"
        );
        assert!(list_file_names(&directory, "local").is_empty());
    }
}

#[test]
fn rows_select_files_and_sources_are_removed_only_after_a_successful_transfer() {
    let rows = Ktr::new().grid("names", &["name"], &[&["a"]]).step("keep", "RowsToResult", "").hops(&["names", "keep"]);
    let directory = rows
        .file("remote/a", "1")
        .file("remote/b", "2")
        .file("remote/breaks", build_binary_data())
        .file("local/breaks", "old");
    let server = start_sftp_server(&directory);
    let build_settings = |settings: &str| build_entry_settings(&server, settings);
    let move_settings =
        "wildcard=a aftersftpput=move destinationfolder=sent createdestinationfolder=Y sftpdirectory=up";
    let entries = [
        ("TRANS", "<filename>test.ktr</filename>"),
        ("SFTP", &build_settings("copyprevious=Y remove=Y")),
        ("SFTP", &build_settings("wildcard=breaks remove=Y")),
        ("SFTP", &build_settings("password=mistaken")),
        ("SFTP", &build_settings("usekeyfilename=Y keyfilename=rsa keyfilepass=mistaken")),
        ("SFTPPUT", &build_settings(move_settings)),
        ("SFTPPUT", &build_settings(&format!("{move_settings} createRemoteFolder=Y"))),
        ("SFTPPUT", &build_settings("localdirectory=remote/up/a")),
    ];
    let log = assert_entry_results(&directory, &entries, &[true, true, false, false, false, false, true, false]).log;
    for cause in
        ["cannot fetch breaks", "rejected the credentials of ana", "cannot read the key", "directory up does not exist"]
    {
        assert!(log.contains(cause), "{cause}: {log}");
    }
    assert!(!log.contains("mistaken") && !log.contains("s3cret"), "{log}");
    assert_eq!(list_file_names(&directory, "remote"), ["b", "breaks", "up"]);
    assert_eq!(list_file_names(&directory, "local"), ["breaks"]);
    assert_eq!(["local/breaks", "sent/a", "remote/up/a"].map(|name| directory.read_file(name)), ["old", "1", "1"]);
}

#[test]
fn a_host_key_is_pinned_on_first_use() {
    let directory = Ktr::new().file("remote/a", "1");
    let first = start_sftp_server(&directory);
    let second = start_sftp_server(&directory);
    let log = assert_entry_results(&directory, &[("SFTP", &*build_entry_settings(&first, "")); 2], &[true; 2]).log;
    assert_eq!(log.matches("First connection").count(), 1, "{log}");

    // The second server simulates the first with a changed host key.
    let known_hosts =
        directory.read_file(".kettle/known_hosts").replace(&format!("]:{}", first.port), &format!("]:{}", second.port));
    for file in [".kettle/known_hosts", ".ssh/known_hosts"] {
        let other_home = Ktr::new().file(file, &known_hosts);
        let log = assert_entry_results(&other_home, &[("SFTP", &build_entry_settings(&second, ""))], &[false]).log;
        assert!(log.contains(&format!("is not the one in {}", other_home.resolve_path(file).display())), "{log}");
        assert!(list_file_names(&other_home, "local").is_empty());
    }
}

#[test]
fn a_stop_aborts_a_download_and_leaves_no_partial_file() {
    let directory = Ktr::new().file("remote/stalls", build_binary_data());
    let mut server = start_sftp_server(&directory);
    let mut job = build_job_command(&directory, &[("SFTP", &build_entry_settings(&server, "remove=Y"))])
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    assert_eq!(server.output.next().unwrap().unwrap(), "stalled");
    assert!(Command::new("kill").arg(job.id().to_string()).status().unwrap().success());
    assert!(!job.wait().unwrap().success());
    assert!(list_file_names(&directory, "local").is_empty());
    assert_eq!(list_file_names(&directory, "remote"), ["stalls"]);
}

#[test]
fn legacy_pem_keys_log_in() {
    let directory = Ktr::new().file("remote/a", "1");
    let server = start_sftp_server(&directory);
    let key_names = ["rsa-plain", "rsa-des3-cbc", "rsa-aes256-cbc", "ec-aes128-cbc", "ec-des-cbc", "dsa-aes192-cbc"];
    let settings = key_names.map(|name| {
        build_entry_settings(&server, &format!("password= usekeyfilename=Y keyfilepass=phrase keyfilename={name}"))
    });
    assert_entry_results(&directory, &settings.each_ref().map(|settings| ("SFTP", &**settings)), &[true; 6]);
}

#[test]
fn an_upload_is_complete_or_absent() {
    let directory = super::build_upload_files();
    let server = start_sftp_server(&directory);
    super::check_uploads(&directory, "SFTPPUT", |remote_directory, name| {
        build_entry_settings(&server, &format!("sftpdirectory={remote_directory} wildcard={name}"))
    });
}

#[cfg(unix)]
#[test]
fn an_upload_keeps_the_mode_and_symbolic_link_of_the_file_that_it_replaces() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let directory = Ktr::new().file("remote/target", "old").file("local/link", "new");
    std::fs::set_permissions(directory.resolve_path("remote/target"), PermissionsExt::from_mode(0o660)).unwrap();
    symlink("target", directory.resolve_path("remote/link")).unwrap();
    let server = start_sftp_server(&directory);
    assert_entry_results(&directory, &[("SFTPPUT", &build_entry_settings(&server, ""))], &[true]);
    assert_eq!(directory.read_file("remote/target"), "new");
    assert_eq!(directory.resolve_path("remote/target").metadata().unwrap().permissions().mode() & 0o777, 0o660);
}
