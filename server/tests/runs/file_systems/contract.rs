//! The behaviour that every file system must have, tested against real servers. Entry point: [`test_contract`].

use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use samovar_core::error::{StepError, StepResult};
use samovar_io::{AccessMode, FileAccess, FileUrl, OutputFile};
use samovar_shared::error::ErrorCode;
use tokio_util::sync::CancellationToken;

use super::relay::{Relay, RelayMode};
use super::{build_content, create_file_access};
use crate::certificates::create_certificates;
use crate::kettle::Ktr;
use crate::network::Server;

/// Exceeds the socket buffers and an S3 part, so that a transfer is still in progress when its connection is cut.
const LARGE_FILE_BYTES: usize = 24 << 20;
/// Set in the child process that runs the cases, to the directory with the certificates.
const CHILD_VARIABLE: &str = "CONTRACT_CERTIFICATE_DIRECTORY";

type Case = (&'static str, fn(&Fixture));

macro_rules! list_cases {
    ($($case:ident),*) => { &[$((stringify!($case), $case)),*] };
}

const READ_CASES: &[Case] =
    list_cases![missing_file_is_not_found, metadata_has_type_size_and_time, reader_streams_and_seeks];
const WRITE_CASES: &[Case] = list_cases![
    replacement_appears_at_commit,
    dropped_replacement_changes_nothing,
    writer_seeks,
    append_creates_and_then_extends,
    empty_file_is_created_once,
    directories_are_created_listed_and_removed,
    rename_replaces_the_target,
    canonical_path_ignores_spelling_and_existence,
    preview_reads_and_modifies_nothing
];
const REMOTE_READ_CASES: &[Case] = list_cases![cut_read_is_an_error, stop_ends_a_stalled_read];
const REMOTE_WRITE_CASES: &[Case] = list_cases![cut_write_leaves_the_old_file, stop_ends_a_stalled_write];

/// One run, and an empty directory on the file system under test.
struct Fixture {
    files: FileAccess,
    stop_token: CancellationToken,
    directory_name: String,
    /// The same directory, through which a read-only file system gets its files.
    writable_directory_name: String,
    relay: Arc<Relay>,
}

impl Fixture {
    fn resolve_url(&self, name: &str) -> FileUrl {
        self.files.resolve_url(&self.directory_name).unwrap().join(name).normalize()
    }

    fn start_write(&self, name: &str, append: bool, content: &[u8]) -> OutputFile {
        let url = self.files.resolve_url(&self.writable_directory_name).unwrap().join(name);
        let mut file = self.files.write(&url, append).unwrap();
        file.write_all(content).unwrap();
        file
    }

    fn write_file(&self, name: &str, content: impl AsRef<[u8]>) {
        self.start_write(name, false, content.as_ref()).close().unwrap();
    }

    /// Reads through a new run, so that no cache or connection is reused.
    fn read_file(&self, name: &str) -> String {
        let files = create_file_access("/".as_ref(), AccessMode::ReadOnly, &CancellationToken::new());
        let url = files.resolve_url(&self.directory_name).unwrap().join(name);
        String::from_utf8(files.read(&url).unwrap()).unwrap()
    }

    /// Omits the partial output that the local file system keeps.
    fn list_names(&self) -> Vec<String> {
        let urls = self.files.list_directory(&self.resolve_url(".")).unwrap();
        let urls = urls.iter().filter(|url| !(url.is_local() && url.get_file_name().ends_with(".partial")));
        let mut names: Vec<_> = urls.map(FileUrl::get_file_name).collect();
        names.sort();
        names
    }

    /// Stalls the server, stops the run during `transfer`, and asserts that it ends within a second.
    fn assert_stops(&self, transfer: impl FnOnce() -> StepResult) {
        self.relay.set_mode(RelayMode::Stall);
        let stop_token = self.stop_token.clone();
        let stopper = std::thread::spawn(move || {
            std::thread::sleep(Duration::from_millis(300));
            stop_token.cancel();
            Instant::now()
        });
        assert_eq!(transfer(), Err(StepError::Stopped));
        let stop_duration = stopper.join().unwrap().elapsed();
        assert!(stop_duration < Duration::from_secs(1), "{stop_duration:?}");
        self.relay.set_mode(RelayMode::Cut);
        self.relay.set_mode(RelayMode::Forward);
    }
}

fn get_error_code<T>(result: StepResult<T>) -> Option<ErrorCode> {
    match result {
        Err(StepError::Failed(failure)) => Some(failure.code),
        _ => None,
    }
}

fn missing_file_is_not_found(fixture: &Fixture) {
    let url = fixture.resolve_url("missing");
    assert_eq!(url.get_metadata().unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(get_error_code(fixture.files.open(&url)), Some(ErrorCode::FileNotFound));
    assert!(!url.try_exists().unwrap() && !url.is_readable());
}

fn metadata_has_type_size_and_time(fixture: &Fixture) {
    fixture.write_file("a b%20é+.txt", "12345");
    let url = fixture.files.resolve_url(&format!("{}/a b%2520é+.txt", fixture.directory_name)).unwrap();
    let metadata = url.get_metadata().unwrap();
    assert!(metadata.is_file() && metadata.size == 5 && !url.is_stream(), "{metadata:?}");
    assert!(metadata.modified.unwrap() > SystemTime::now() - Duration::from_secs(300));
    assert!(!url.format_url().contains("s3cret"), "{url}");
    assert_eq!(fixture.files.read(&fixture.files.resolve_url(&url.format_url()).unwrap()).unwrap(), b"12345");
}

fn reader_streams_and_seeks(fixture: &Fixture) {
    let content = build_content(12 << 20);
    fixture.write_file("file", &content);
    assert!(fixture.files.read(&fixture.resolve_url("file")).unwrap() == content);
    let mut reader = fixture.files.open(&fixture.resolve_url("file")).unwrap();
    assert_eq!(reader.get_size().unwrap(), Some(content.len() as u64));
    for target in [SeekFrom::Current(70), SeekFrom::End(-100), SeekFrom::Start(3), SeekFrom::Start(5 << 20)] {
        let offset = reader.seek(target).unwrap() as usize;
        let mut bytes = [0; 100];
        reader.read_exact(&mut bytes).unwrap();
        assert_eq!(bytes, content[offset..offset + 100], "{target:?}");
    }
    reader.seek(SeekFrom::End(5)).unwrap();
    assert_eq!(reader.read(&mut [0]).unwrap(), 0);
}

fn replacement_appears_at_commit(fixture: &Fixture) {
    fixture.write_file("file", "old");
    let text = "new".repeat(200_000);
    let file = fixture.start_write("file", false, text.as_bytes());
    assert_eq!(fixture.read_file("file"), "old");
    file.close().unwrap();
    assert!(fixture.read_file("file") == text);
    assert_eq!(fixture.list_names(), ["file"]);
}

fn dropped_replacement_changes_nothing(fixture: &Fixture) {
    fixture.write_file("old", "old");
    drop(fixture.start_write("old", false, &build_content(1 << 20)));
    drop(fixture.start_write("new", false, b"new"));
    assert_eq!(fixture.read_file("old"), "old");
    assert_eq!(fixture.list_names(), ["old"]);
}

fn writer_seeks(fixture: &Fixture) {
    let mut file = fixture.start_write("file", false, b"");
    assert_eq!(file.stream_position().unwrap(), 0);
    file.write_all(&[b'-'; 300_000]).unwrap();
    file.rewind().unwrap();
    file.write_all(b"head").unwrap();
    file.close().unwrap();
    assert!(fixture.read_file("file") == "head".to_owned() + &"-".repeat(299_996));
}

fn append_creates_and_then_extends(fixture: &Fixture) {
    fixture.start_write("file", true, b"one ").close_synced().unwrap();
    let files = [b"two ", b"two "].map(|text| fixture.start_write("file", true, text));
    std::thread::scope(|scope| files.into_iter().for_each(|file| _ = scope.spawn(|| file.close().unwrap())));
    assert_eq!(fixture.read_file("file"), "one two two ");
}

fn empty_file_is_created_once(fixture: &Fixture) {
    fixture.write_file("existing", "content");
    let results = ["new", "new", "existing"].map(|name| fixture.files.create_empty_file(&fixture.resolve_url(name)));
    assert_eq!(results, [Ok(true), Ok(false), Ok(false)]);
    assert_eq!([fixture.read_file("new"), fixture.read_file("existing")], ["", "content"]);
}

fn directories_are_created_listed_and_removed(fixture: &Fixture) {
    let files = &fixture.files;
    for name in ["a/b é+", "a/b é+", "empty"] {
        files.create_directory(&fixture.resolve_url(name)).unwrap();
    }
    fixture.write_file("a/b é+/file", "content");
    assert_eq!(fixture.list_names(), ["a", "empty"]);
    assert!(fixture.resolve_url("empty").is_dir());
    assert_eq!(files.list_directory(&fixture.resolve_url("empty")).unwrap(), []);
    assert_eq!(get_error_code(files.list_directory(&fixture.resolve_url("missing"))), Some(ErrorCode::FileNotFound));
    assert!(files.remove_empty_directory(&fixture.resolve_url("a")).is_err());
    assert_eq!(fixture.read_file("a/b é+/file"), "content");
    files.remove_empty_directory(&fixture.resolve_url("empty")).unwrap();
    assert_eq!(fixture.list_names(), ["a"]);
    files.remove_directory_recursively(&fixture.resolve_url("a")).unwrap();
    assert_eq!(fixture.list_names(), [""; 0]);
}

fn rename_replaces_the_target(fixture: &Fixture) {
    let [source, target] = ["source", "target"].map(|name| fixture.resolve_url(name));
    fixture.write_file("source", "new");
    fixture.write_file("target", "old");
    fixture.files.rename(&source, &target).unwrap();
    assert_eq!(get_error_code(fixture.files.rename(&source, &target)), Some(ErrorCode::FileNotFound));
    assert_eq!(get_error_code(fixture.files.remove(&source)), Some(ErrorCode::FileNotFound));
    assert_eq!(fixture.read_file("target"), "new");
    assert_eq!(fixture.list_names(), ["target"]);
    fixture.files.remove(&target).unwrap();
    assert!(!target.exists());
}

fn canonical_path_ignores_spelling_and_existence(fixture: &Fixture) {
    let canonicalize = |name| fixture.resolve_url(".").join(name).canonicalize();
    fixture.files.create_directory(&fixture.resolve_url("directory")).unwrap();
    let url_before_creation = canonicalize("directory/../file");
    fixture.write_file("file", "");
    assert_eq!(canonicalize("./file"), url_before_creation);
    assert_ne!(canonicalize("directory/file"), url_before_creation);
}

fn preview_reads_and_modifies_nothing(fixture: &Fixture) {
    fixture.write_file("old", "old");
    let files = create_file_access("/".as_ref(), AccessMode::ReadOnly, &fixture.stop_token);
    let [old, new] = ["old", "new"].map(|name| files.resolve_url(&fixture.directory_name).unwrap().join(name));
    files.write_atomically(&old, |output| Ok(output.write_all(b"new")?)).unwrap();
    files.rename(&old, &new).unwrap();
    files.create_directory(&new).unwrap();
    files.remove(&old).unwrap();
    assert_eq!(files.read(&old).unwrap(), b"old");
    assert_eq!(fixture.list_names(), ["old"]);
}

fn cut_read_is_an_error(fixture: &Fixture) {
    fixture.write_file("file", build_content(LARGE_FILE_BYTES));
    // A snapshot, as the text steps read, ends at the file's size and not at the end of the stream.
    let mut reader = fixture.files.open_snapshot(&fixture.resolve_url("file")).unwrap();
    reader.read_exact(&mut [0; 1000]).unwrap();
    fixture.relay.set_mode(RelayMode::Cut);
    assert!(io::copy(&mut reader, &mut io::sink()).is_err());
    assert!(reader.read(&mut [0]).is_err());
    assert!(fixture.resolve_url("other").try_exists().is_err());
}

fn stop_ends_a_stalled_read(fixture: &Fixture) {
    fixture.write_file("file", build_content(LARGE_FILE_BYTES));
    let mut reader = fixture.files.open(&fixture.resolve_url("file")).unwrap();
    fixture.assert_stops(|| Ok(io::copy(&mut reader, &mut io::sink()).map(drop)?));
}

fn cut_write_leaves_the_old_file(fixture: &Fixture) {
    fixture.write_file("file", "old");
    let content = build_content(LARGE_FILE_BYTES / 2);
    let mut file = fixture.start_write("file", false, &content);
    fixture.relay.set_mode(RelayMode::Cut);
    _ = file.write_all(&content);
    assert!(file.close().is_err());
    fixture.relay.set_mode(RelayMode::Forward);
    assert_eq!(fixture.read_file("file"), "old");
}

fn stop_ends_a_stalled_write(fixture: &Fixture) {
    fixture.write_file("file", "old");
    let file = fixture.start_write("file", false, &build_content(1 << 20));
    fixture.assert_stops(|| file.close());
    assert_eq!(fixture.read_file("file"), "old");
}

/// Runs `case_groups` below `url_template`, in which `PORT` is the port of a server of `server_kind`.
///
/// The trust store, the host keys and the S3 endpoint come from the environment, so the test runs again in a child
/// process that has its own.
fn test_contract(server_kind: &str, url_template: &str, case_groups: &[&[Case]]) {
    let directory = Ktr::new();
    let Some(certificate_directory) = std::env::var_os(CHILD_VARIABLE).map(PathBuf::from) else {
        let certificates = create_certificates();
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["--exact", "--nocapture", std::thread::current().name().unwrap()]).env_clear();
        child.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", directory.directory());
        child
            .env(CHILD_VARIABLE, certificates.directory())
            .env("SSL_CERT_FILE", certificates.resolve_path("authority.pem"));
        let output = child.output().unwrap();
        let log = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
        return assert!(output.status.success() && log.contains("1 passed"), "{log}");
    };
    // The FTPS server needs these files, and the SFTP server a directory for its client keys.
    let read_pem = |name| std::fs::read(certificate_directory.join(name)).unwrap();
    let directory = directory.file("cert.pem", read_pem("server.pem")).file("key.pem", read_pem("server.key"));
    std::fs::create_dir(directory.resolve_path("remote")).unwrap();
    let server_argument = if server_kind == "ftps" { "explicit" } else { "." };
    let server = (!server_kind.is_empty()).then(|| Server::start(server_kind, directory.directory(), server_argument));
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let relay = server.as_ref().map_or_else(Arc::default, |server| Relay::start(listener, server.port));
    let aws_config = format!("[default]\nendpoint_url = http://127.0.0.1:{port}\n");
    let aws_directory = std::env::home_dir().unwrap().join(".aws");
    std::fs::create_dir_all(&aws_directory).unwrap();
    std::fs::write(aws_directory.join("config"), aws_config).unwrap();
    std::fs::write(aws_directory.join("credentials"), "[default]\naws_access_key_id=ana\naws_secret_access_key=s3cret")
        .unwrap();
    let local_url = FileUrl::from_local_path(directory.directory()).format_url();
    let root_url = url_template.replace("PORT", &port.to_string()).replace("LOCAL", &local_url);
    for (name, run_case) in case_groups.iter().copied().flatten() {
        let start_time = Instant::now();
        relay.set_mode(RelayMode::Forward);
        let stop_token = CancellationToken::new();
        let fixture = Fixture {
            files: create_file_access(directory.directory(), AccessMode::ReadWrite, &stop_token),
            stop_token,
            directory_name: format!("{root_url}/{name}"),
            writable_directory_name: format!("{}/{name}", if server_kind == "static" { &local_url } else { &root_url }),
            relay: relay.clone(),
        };
        print!("{name}: ");
        fixture.files.create_directory(&fixture.files.resolve_url(&fixture.writable_directory_name).unwrap()).unwrap();
        run_case(&fixture);
        println!("{:?}", start_time.elapsed());
    }
}

const ALL_CASES: &[&[Case]] = &[READ_CASES, WRITE_CASES, REMOTE_READ_CASES, REMOTE_WRITE_CASES];

#[test]
fn local() {
    test_contract("", "LOCAL", &[READ_CASES, WRITE_CASES]);
}

#[test]
#[cfg(feature = "sftp")]
fn sftp() {
    test_contract("sftp", "sftp://ana:s3cret@127.0.0.1:PORT", ALL_CASES);
}

#[test]
fn ftp() {
    test_contract("ftp", "ftp://ana:s3cret@127.0.0.1:PORT", ALL_CASES);
}

#[test]
fn ftps() {
    test_contract("ftps", "ftps://ana:s3cret@127.0.0.1:PORT", ALL_CASES);
}

#[test]
fn s3() {
    test_contract("s3", "s3://bucket", ALL_CASES);
}

#[test]
fn http() {
    test_contract("static", "http://ana:s3cret@127.0.0.1:PORT", &[READ_CASES, REMOTE_READ_CASES]);
}
