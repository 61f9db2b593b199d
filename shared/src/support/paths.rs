//! Which file names are supported.

use super::{Blocker, BlockerKind};
use crate::steps::{Family, StepType};

/// The names of the path settings that are written, in any step or entry type.
const WRITTEN_PATH_SETTINGS: [&str; 9] = [
    "destination",
    "target",
    "target_directory",
    "destination_directory",
    "move_to",
    "move_to_directory",
    "log_file",
    "bad_file",
    "saved_file",
];
/// The entries that create, modify or delete the file in their main path setting.
const FILE_WRITING_ENTRIES: [&str; 7] =
    ["CREATE_FILE", "CREATE_FOLDER", "WRITE_TO_FILE", "DELETE_FILE", "DELETE_FILES", "DELETE_FOLDERS", "ZIP_FILE"];

/// The unsupported schemes of Kettle's virtual file system that need no `//` after the colon.
const OPAQUE_SCHEMES: [&str; 3] = ["ram", "res", "tmp"];

/// The supported schemes other than `file:`.
const SCHEMES: [(&str, FileScheme); 15] = [
    ("zip", FileScheme::Archive(ArchiveFormat::Zip)),
    ("jar", FileScheme::Archive(ArchiveFormat::Jar)),
    ("tar", FileScheme::Archive(ArchiveFormat::Tar)),
    ("tgz", FileScheme::Archive(ArchiveFormat::Tgz)),
    ("tbz2", FileScheme::Archive(ArchiveFormat::Tbz2)),
    ("gz", FileScheme::Archive(ArchiveFormat::Gz)),
    ("bz2", FileScheme::Archive(ArchiveFormat::Bz2)),
    ("sftp", FileScheme::Server(Protocol::Sftp)),
    ("ftp", FileScheme::Server(Protocol::Ftp)),
    ("ftps", FileScheme::Server(Protocol::Ftps)),
    ("http", FileScheme::Server(Protocol::Http)),
    ("https", FileScheme::Server(Protocol::Https)),
    ("s3", FileScheme::Server(Protocol::S3)),
    ("s3a", FileScheme::Server(Protocol::S3)),
    ("s3n", FileScheme::Server(Protocol::S3)),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileScheme {
    /// The name of the archive follows the scheme.
    Archive(ArchiveFormat),
    Server(Protocol),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArchiveFormat {
    Zip,
    Jar,
    Tar,
    Tgz,
    Tbz2,
    Gz,
    Bz2,
}

impl ArchiveFormat {
    pub fn get_scheme(self) -> &'static str {
        SCHEMES.iter().find(|(_, scheme)| *scheme == FileScheme::Archive(self)).map_or("", |(name, _)| name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    Sftp,
    Ftp,
    Ftps,
    Http,
    Https,
    S3,
}

/// Returns the scheme of a supported URL that is not local, and the text after its colon.
pub fn split_file_scheme(path: &str) -> Option<(FileScheme, &str)> {
    let (prefix, rest) = path.split_once(':')?;
    SCHEMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(prefix)).map(|(_, scheme)| (*scheme, rest))
}

/// Returns the name of the outermost archive if `path` is inside one, followed by the entry names. Otherwise `path`.
fn strip_archive_schemes(mut path: &str) -> &str {
    while let Some((FileScheme::Archive(_), inner_path)) = split_file_scheme(path) {
        path = inner_path;
    }
    path
}

/// Why no file can be opened under `path`. The message quotes `source_text`, in which variables are not expanded.
pub fn find_path_blocker(path: &str, source_text: &str, rejects_windows_paths: bool) -> Option<Blocker> {
    let path = strip_archive_schemes(path);
    match find_unsupported_scheme(path) {
        // The URL is left out, since it may hold a password.
        Some(scheme) => {
            let blocker = Blocker::new(BlockerKind::Setting, format!("files at {scheme}: URLs are not supported"));
            Some(blocker.with_detail("use a local path, or a URL for an archive, SFTP, FTP, HTTP or S3"))
        }
        None if rejects_windows_paths => find_windows_path_blocker(path, source_text),
        None => None,
    }
}

/// Whether `step_type` writes the path in the setting whose Rust name is `setting_name`.
pub(crate) fn is_written_path(step_type: &StepType, setting_name: &str) -> bool {
    WRITTEN_PATH_SETTINGS.contains(&setting_name)
        || step_type.family == Family::Output && !["template", "header_image"].contains(&setting_name)
        || FILE_WRITING_ENTRIES.contains(&step_type.id()) && setting_name != "source"
}

/// Why no file can be written at `path`, if its file system is read-only.
pub(super) fn find_write_blocker(path: &str) -> Option<Blocker> {
    let (location, remedy) = match split_file_scheme(path)?.0 {
        FileScheme::Archive(_) => ("inside an archive", "write a plain file and then zip it, or set Compression"),
        FileScheme::Server(Protocol::Http | Protocol::Https) => {
            ("at an HTTP URL", "use a local path, or a URL for SFTP, FTP or S3")
        }
        FileScheme::Server(_) => return None,
    };
    Some(Blocker::new(BlockerKind::Setting, format!("a file {location} is read-only")).with_detail(remedy))
}

pub(super) fn find_windows_path_blocker(path: &str, source_text: &str) -> Option<Blocker> {
    is_windows_path(path).then(|| {
        let remedy = "map it under [paths] in samovar.toml, which `samovar migrate --write` creates";
        Blocker::new(BlockerKind::WindowsPath, "a Windows path is not supported on this operating system")
            .with_detail(format!("\"{source_text}\"; {remedy}"))
    })
}

fn find_unsupported_scheme(path: &str) -> Option<&str> {
    let (scheme, rest) = path.split_once(':')?;
    // A single letter is a drive.
    let is_scheme =
        scheme.len() > 1 && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
    let has_authority = rest.starts_with("//") || rest.starts_with(r"\\");
    let is_url = is_scheme && has_authority || OPAQUE_SCHEMES.contains(&scheme);
    (is_url && !scheme.eq_ignore_ascii_case("file") && split_file_scheme(path).is_none()).then_some(scheme)
}

/// Whether `path` starts with a drive letter, also inside a `file:` URL, or is a UNC path.
fn is_windows_path(path: &str) -> bool {
    let local_path = match path.split_at_checked(5) {
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("file:") => rest.trim_start_matches(['/', '\\']),
        _ => path.strip_prefix('/').filter(|rest| rest.get(1..2) == Some(":")).unwrap_or(path),
    };
    matches!(
        local_path.as_bytes(),
        [b'a'..=b'z' | b'A'..=b'Z', b':'] | [b'a'..=b'z' | b'A'..=b'Z', b':', b'/' | b'\\', ..] | [b'\\', b'\\', ..]
    )
}
