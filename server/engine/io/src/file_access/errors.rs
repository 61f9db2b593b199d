//! Adds the code, the path and the operation to the error of a file system.

use samovar_shared::error::{ErrorCode, Failure};

use crate::file_system::FileUrl;

/// Returns an argument for `map_failure`. `action` is a verb, such as "list".
pub(super) fn explain_read_failure(action: &str, url: &FileUrl) -> impl FnOnce(Failure) -> Failure {
    move |cause| add_operation(cause.with_default_code(ErrorCode::FileUnreadable), action, url)
}

/// Like [`explain_read_failure`], for an `action` that modifies `url`.
pub(super) fn explain_write_failure(action: &str, url: &FileUrl) -> impl FnOnce(Failure) -> Failure {
    move |cause| add_operation(cause.with_default_code(ErrorCode::FileUnwritable), action, url)
}

fn add_operation(cause: Failure, action: &str, url: &FileUrl) -> Failure {
    add_missing_file_hint(cause.with_path(url).with_context(format_args!("cannot {action} {url}")))
}

/// Appends the likely cause to a `FileNotFound` failure whose path contains `${`, `~` or `*`.
pub fn add_missing_file_hint(failure: Failure) -> Failure {
    let hint = failure.path.as_deref().and_then(find_unexpanded_syntax_hint);
    match hint {
        Some(hint) if failure.code == ErrorCode::FileNotFound => {
            failure.map_message(|message| format!("{message}; {hint}"))
        }
        _ => failure,
    }
}

/// `path` is already resolved against the base directory, so a leading `~` follows a separator.
fn find_unexpanded_syntax_hint(path: &str) -> Option<&'static str> {
    if path.contains("${") {
        Some("a variable in the path is not set")
    } else if path.split(['/', '\\']).any(|component| component == "~") {
        Some("~ is not expanded to the home directory")
    } else if path.contains('*') {
        Some("wildcards are not expanded in a file name")
    } else {
        None
    }
}
