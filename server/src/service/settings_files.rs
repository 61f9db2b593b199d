//! Reads and saves `samovar.toml`, `kettle.properties` and `shared.xml` as text, for the web UI.
//!
//! Invariants: a save keeps the file's encoding, its byte-order mark and the ending of each unchanged line; it is refused
//! if the text is invalid or the file has changed on disk; the server, never the request, selects the path.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use samovar_api::settings_files::{SaveSettingsFile, SettingsFile, SettingsFileKey, SettingsFileKind};
use samovar_database::get_shared_objects_path;
use samovar_io::environment::find_settings_file;
use samovar_io::properties::parse_properties;
use samovar_shared::value::Charset;
use samovar_shared::xml::Tree;

use super::project_file::{ProjectFile, find_project_path, load_variables};
use super::workspace::{Workspace, compute_version};
use super::{ServiceError, ServiceResult, documents};

const EMPTY_SHARED_XML: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<sharedobjects>\n</sharedobjects>\n";

/// Held from the version check until the file is written.
static SAVE_LOCK: Mutex<()> = Mutex::new(());

pub fn read_settings_file(workspace: &Workspace, key: &SettingsFileKey) -> ServiceResult<SettingsFile> {
    let path = find_path(workspace, key).map_err(ServiceError::invalid_input)?;
    let bytes = read_if_exists(&path)?;
    let text = match (&bytes, key.kind) {
        (None, SettingsFileKind::SharedXml) => EMPTY_SHARED_XML.to_owned(),
        (bytes, kind) => decode_text(kind, bytes.as_deref().unwrap_or_default()).replace("\r\n", "\n"),
    };
    Ok(SettingsFile { path: path.display().to_string(), text, version: bytes.as_deref().map(compute_version) })
}

pub fn save_settings_file(workspace: &Workspace, request: &SaveSettingsFile) -> ServiceResult<SettingsFile> {
    let kind = request.key.kind;
    let path = find_path(workspace, &request.key).map_err(ServiceError::invalid_input)?;
    let _guard = SAVE_LOCK.lock();
    let old_bytes = read_if_exists(&path)?;
    if old_bytes.as_deref().map(compute_version) != request.base_version {
        return Err(ServiceError::conflict(format!("{} was changed on disk.", path.display())));
    }
    let old_bytes = old_bytes.unwrap_or_default();
    let text = restore_line_endings(&decode_text(kind, &old_bytes), &request.text);
    let bytes = encode_valid_text(kind, &path, &old_bytes, text).map_err(ServiceError::invalid_input)?;
    path.parent()
        .map_or(Ok(()), std::fs::create_dir_all)
        .and_then(|()| samovar_io::replace_file(&path, &bytes))
        .map_err(|error| ServiceError::from_io_error("save", &path.to_string_lossy(), error))?;
    read_settings_file(workspace, &request.key)
}

/// Returns `bytes`, the content of the file at `path`, after `edit`. That receives and returns text with LF line endings.
pub(super) fn edit_settings_text(
    kind: SettingsFileKind,
    path: &Path,
    bytes: &[u8],
    edit: impl FnOnce(&str) -> Result<String>,
) -> Result<Vec<u8>> {
    let old_text = decode_text(kind, bytes);
    let normalized_text = old_text.replace("\r\n", "\n");
    let new_text = edit(&normalized_text)?;
    if new_text == normalized_text {
        return Ok(bytes.to_vec());
    }
    encode_valid_text(kind, path, bytes, restore_line_endings(&old_text, &new_text))
}

fn find_path(workspace: &Workspace, key: &SettingsFileKey) -> Result<PathBuf> {
    let file_name = key.kind.get_file_name();
    let root = workspace.root();
    let load_variables = || load_variables(root, workspace.select_environment(key.environment.as_deref()));
    Ok(documents::to_absolute_path(&match key.kind {
        SettingsFileKind::ProjectFile => find_project_path(root).unwrap_or_else(|| root.join(file_name)),
        SettingsFileKind::KettleProperties => {
            load_variables()?.project().kettle_properties.clone().unwrap_or_else(|| find_settings_file(file_name))
        }
        SettingsFileKind::SharedXml => get_shared_objects_path(None, &load_variables()?),
    }))
}

fn read_if_exists(path: &Path) -> ServiceResult<Option<Vec<u8>>> {
    let bytes = path.is_file().then(|| documents::read_file(path)).transpose();
    bytes.map_err(|error| ServiceError::from_io_error("open", &path.to_string_lossy(), error))
}

/// Returns the encoding of a file that declares none, and the length of its byte-order mark.
fn detect_charset(bytes: &[u8]) -> (Charset, usize) {
    let latin1 = Charset::ByteRange(0xff);
    Charset::from_bom(bytes).unwrap_or((if str::from_utf8(bytes).is_ok() { Charset::UTF_8 } else { latin1 }, 0))
}

fn parse_xml(kind: SettingsFileKind, bytes: &[u8]) -> Option<Tree> {
    (kind == SettingsFileKind::SharedXml).then(|| Tree::parse(bytes).ok()).flatten()
}

fn decode_text(kind: SettingsFileKind, bytes: &[u8]) -> String {
    let (charset, bom_length) = detect_charset(bytes);
    parse_xml(kind, bytes).map_or_else(|| charset.decode(&bytes[bom_length..]).into_owned(), |tree| tree.to_text())
}

fn encode_valid_text(kind: SettingsFileKind, path: &Path, old_bytes: &[u8], text: String) -> Result<Vec<u8>> {
    let describe_file = || format!("{} was not saved", kind.get_file_name());
    match kind {
        SettingsFileKind::ProjectFile => {
            let problems = ProjectFile::parse(path.to_owned(), &text)?.read_schedules().problems;
            // A table that was already invalid does not prevent a change to another.
            let old_project = ProjectFile::parse(path.to_owned(), &String::from_utf8_lossy(old_bytes));
            let old_problems = old_project.map(|project| project.read_schedules().problems).unwrap_or_default();
            for problem in problems {
                let is_old = old_problems.iter().any(|old_problem| old_problem.describe() == problem.describe());
                ensure!(is_old, problem.describe_with_line());
            }
            Ok(text.into_bytes())
        }
        SettingsFileKind::KettleProperties => {
            parse_properties(text.as_bytes()).with_context(describe_file)?;
            Ok(encode_properties(old_bytes, &text))
        }
        SettingsFileKind::SharedXml => {
            let old_tree = parse_xml(kind, old_bytes).map_or_else(|| Tree::parse(EMPTY_SHARED_XML.as_bytes()), Ok)?;
            Ok(old_tree.reparse(&text).with_context(describe_file)?.to_bytes())
        }
    }
}

/// Kettle reads the file as ISO 8859-1, so a new character that the file's encoding lacks is written as `\uXXXX`.
fn encode_properties(old_bytes: &[u8], text: &str) -> Vec<u8> {
    let (charset, bom_length) = detect_charset(old_bytes);
    let max_character = match charset {
        _ if old_bytes.is_ascii() => '\x7f',
        Charset::ByteRange(_) => '\u{ff}',
        _ => char::MAX,
    };
    let escape = |character: char| match character <= max_character {
        true => character.to_string(),
        false => character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04X}")).collect(),
    };
    [&old_bytes[..bom_length], &*charset.encode(&text.chars().map(escape).collect::<String>())].concat()
}

/// Returns `new_text` with the endings that its lines have in `old_text`. A new line gets the more frequent ending.
fn restore_line_endings(old_text: &str, new_text: &str) -> String {
    fn split_ending(line: &str) -> (&str, &str) {
        line.split_at(line.strip_suffix("\r\n").or_else(|| line.strip_suffix('\n')).unwrap_or(line).len())
    }
    let is_mostly_crlf = old_text.matches("\r\n").count() * 2 > old_text.matches('\n').count();
    let mut old_endings: HashMap<&str, VecDeque<&str>> = HashMap::new();
    for (content, ending) in old_text.split_inclusive('\n').map(split_ending).filter(|(_, ending)| !ending.is_empty()) {
        old_endings.entry(content).or_default().push_back(ending);
    }
    let mut text = String::new();
    for (content, ending) in new_text.split_inclusive('\n').map(split_ending) {
        text.push_str(content);
        if !ending.is_empty() {
            let old_ending = old_endings.get_mut(content).and_then(VecDeque::pop_front);
            text.push_str(old_ending.unwrap_or(if is_mostly_crlf { "\r\n" } else { "\n" }));
        }
    }
    text
}
