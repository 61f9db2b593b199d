//! The content of the files in a case's directory, as a recording holds it.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::Path;

use samovar_formats::workbook::WorkbookReader;
use serde_json::{Value as Json, json};
use walkdir::WalkDir;

use super::databases::{SQLITE_FILE, dump_sqlite_file};
use crate::service::worksheets::{has_workbook_extension, visit_text_rows};

/// Extensions of files whose bytes depend on the writing library.
const CONTAINER_EXTENSIONS: [&str; 4] = ["xls", "xlsx", "zip", "sqlite"];
/// The content of such a file in a recording that does not decode it.
const OPAQUE_CONTENT: &str = "(present)";

/// The content of every file, and every empty subdirectory, by relative path.
pub struct Snapshot(BTreeMap<String, Json>);

impl Snapshot {
    /// With `decodes_containers`, a workbook's content is its cells, an archive's its files, and a database's its rows.
    pub fn read(directory: &Path, decodes_containers: bool) -> anyhow::Result<Self> {
        let mut files = BTreeMap::new();
        for entry in WalkDir::new(directory).min_depth(1) {
            let path = entry?.into_path();
            let name = path.strip_prefix(directory)?.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
            if !path.is_dir() {
                // The case's own database is recorded with the tables.
                let content = read_content(&path, decodes_containers && name != SQLITE_FILE)?;
                files.insert(name, content);
            } else if fs::read_dir(&path)?.next().is_none() {
                files.insert(name + "/", "".into());
            }
        }
        Ok(Self(files))
    }

    /// Returns the files that differ in `later`, with null for a deleted file.
    pub fn list_changes(&self, later: &Self) -> Json {
        let changed = self.0.keys().chain(later.0.keys()).filter(|name| self.0.get(*name) != later.0.get(*name));
        changed.map(|name| (name.clone(), later.0.get(name).cloned().unwrap_or_default())).collect()
    }
}

fn read_content(path: &Path, decodes_containers: bool) -> anyhow::Result<Json> {
    let extension = path.extension().unwrap_or_default();
    if decodes_containers {
        let content = match extension.to_str() {
            Some("zip") => Some(read_archive(path)),
            Some("sqlite") => Some(dump_sqlite_file(path).map(|tables| json!({ "tables": tables }))),
            _ => has_workbook_extension(path).then(|| read_workbook(path)),
        };
        // A file that is not what its extension says, such as text named .xls, is recorded as any other.
        if let Some(Ok(content)) = content {
            return Ok(content);
        }
    } else if CONTAINER_EXTENSIONS.iter().any(|container| extension == *container) {
        return Ok(OPAQUE_CONTENT.into());
    }
    let mut bytes = fs::read(path)?;
    if extension == "gz" && !bytes.is_empty() {
        let compressed = std::mem::take(&mut bytes);
        flate2::read::MultiGzDecoder::new(&compressed[..]).read_to_end(&mut bytes)?;
    }
    Ok(encode_bytes(bytes))
}

fn encode_bytes(bytes: Vec<u8>) -> Json {
    String::from_utf8(bytes).map_or_else(|binary| json!({ "hex": hex::encode(binary.as_bytes()) }), Json::from)
}

fn read_archive(path: &Path) -> anyhow::Result<Json> {
    let mut archive = zip::ZipArchive::new(fs::File::open(path)?)?;
    let mut files = BTreeMap::new();
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index)?;
        let mut bytes = Vec::new();
        entry.read_to_end(&mut bytes)?;
        files.insert(String::from_utf8_lossy(entry.name_raw()).into_owned(), encode_bytes(bytes));
    }
    Ok(json!({ "files": files }))
}

fn read_workbook(path: &Path) -> anyhow::Result<Json> {
    let mut workbook = WorkbookReader::open(Box::new(fs::File::open(path)?))?;
    let mut sheets = BTreeMap::new();
    for sheet in workbook.list_sheet_names() {
        let mut rows = Vec::new();
        visit_text_rows(&mut workbook, &sheet, &mut |row_number, cells| {
            rows.resize(row_number as usize - 1, Vec::new());
            rows.push(cells);
            Ok(true)
        })?;
        sheets.insert(sheet, rows);
    }
    Ok(json!({ "sheets": sheets }))
}
