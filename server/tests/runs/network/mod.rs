//! HTTP, mail, FTP and SSH. Each test starts its own servers, from `e2e/servers`, on loopback.

mod ftp;
mod http;
mod mail;
mod mailbox;
mod mongodb;
mod remote_entries;
mod servers;
mod sftp;
mod soap;
mod ssh;

pub use self::servers::Server;
use self::servers::create_certificate;
use crate::entries::{assert_entry_results, list_file_names};
use crate::kettle::Ktr;

/// Returns binary data that spans several transfer chunks and contains every kind of line ending.
fn build_binary_data() -> Vec<u8> {
    b"\0\r\n\n\r\xff1".repeat(50_000)
}

fn build_upload_files() -> Ktr {
    let local_files = Ktr::new()
        .file("local/full", build_binary_data())
        .file("local/disconnects", build_binary_data())
        .file("local/data", "new");
    let remote_paths = ["usual/full", "usual/data", "no-rename/data", "no-overwrite/data"];
    remote_paths.iter().fold(local_files, |files, path| files.file(&format!("remote/{path}"), "old"))
}

/// `build_settings` takes a remote directory and the name of a local file.
fn check_uploads(directory: &Ktr, entry_type: &str, build_settings: impl Fn(&str, &str) -> String) {
    let uploads = [
        ("usual", "full"),
        ("usual", "disconnects"),
        ("usual", "data"),
        ("no-rename", "data"),
        ("no-overwrite", "data"),
    ];
    let settings = uploads.map(|(remote_directory, name)| build_settings(remote_directory, name));
    assert_entry_results(
        directory,
        &settings.each_ref().map(|settings| (entry_type, &**settings)),
        &[false, false, true, true, true],
    );
    assert_eq!(directory.read_file("remote/usual/full"), "old");
    assert_eq!(list_file_names(directory, "remote/usual"), ["data", "full"]);
    for remote_directory in ["remote/no-rename", "remote/no-overwrite"] {
        assert_eq!(list_file_names(directory, remote_directory), ["data"]);
    }
    for remote_directory in ["usual", "no-rename", "no-overwrite"] {
        assert_eq!(directory.read_file(&format!("remote/{remote_directory}/data")), "new");
    }
}
