//! Resolves the names of local files.

use std::path::{MAIN_SEPARATOR, MAIN_SEPARATOR_STR, Path, PathBuf};

use percent_encoding::percent_decode_str;
use samovar_core::error::{StepResult, fail};
use samovar_shared::support::{find_path_blocker, split_file_scheme};

use crate::file_system::FileUrl;

/// Resolves a local file name or a `file:` URL. A relative `name` is resolved against `base_directory`.
pub fn resolve_url(base_directory: &FileUrl, name: &str) -> StepResult<FileUrl> {
    if name.is_empty() {
        fail!(InvalidSetting, "no file name is given");
    }
    if let Some(blocker) = find_path_blocker(name, name, !cfg!(windows)) {
        fail!(Unsupported, "{}", blocker.format_message());
    }
    if split_file_scheme(name).is_some() {
        fail!(Unsupported, "this file must be local, and not at a {}: URL", name.split(':').next().unwrap_or_default());
    }
    // Kettle's VFS treats a backslash as a separator on every system.
    let name = if cfg!(windows) { name.to_owned() } else { name.replace('\\', "/") };
    if let Some((scheme, rest)) = name.split_once(':')
        && scheme.eq_ignore_ascii_case("file")
    {
        return Ok(parse_local_url(rest));
    }
    Ok(base_directory.join(name))
}

/// As [`resolve_url`], for a file that must be local.
pub fn resolve_path(base_directory: &Path, name: &str) -> StepResult<PathBuf> {
    resolve_url(&FileUrl::from_local_path(base_directory), name)?.into_local_path()
}

fn parse_local_url(text: &str) -> FileUrl {
    const LOCAL_AUTHORITY: &str = "//localhost/";
    let encoded_path = match text.split_at_checked(LOCAL_AUTHORITY.len()) {
        Some((authority, path)) if authority.eq_ignore_ascii_case(LOCAL_AUTHORITY) => path,
        _ => text,
    };
    let path = percent_decode_str(encoded_path).decode_utf8_lossy();
    let path = path.replace(MAIN_SEPARATOR, "/");
    let relative_path = path.trim_start_matches('/');
    let prefix = match path.len() - relative_path.len() {
        _ if cfg!(windows) && relative_path.get(1..2) == Some(":") => "",
        // `file://///server/share` is Kettle's spelling of a UNC path.
        4.. if cfg!(windows) => "//",
        _ => "/",
    };
    FileUrl::from_local_path(format!("{prefix}{relative_path}").replace('/', MAIN_SEPARATOR_STR))
}
