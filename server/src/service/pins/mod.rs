//! Pinned rows: a step's stored output, which replaces that step and its upstream steps in previews.
//!
//! Each user has their own. Invariant: pins live in the data directory, never in a Kettle file, and only a preview request can carry them.

pub mod format;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;
use std::{fs, io};

use anyhow::Context;
use format::{Pin, compute_settings_digest, format_pins};
use parking_lot::Mutex;
use samovar_api::snapshots::PinSummary;
use samovar_core::platform::create_private_directory;
use samovar_runtime::PinnedOutput;
use samovar_shared::api::rows::Notice;
use samovar_shared::document::Document;
use samovar_shared::preview::pins::partition_previewed_steps;

use super::{ErrorKind, ServiceError, ServiceResult, compute_digest, read_file_version};

const MAX_BYTES_PER_FILE: usize = 64 << 20;
/// It has a subdirectory for each account.
const ACCOUNTS_DIRECTORY: &str = "users";

/// The pins of one file.
#[derive(Default)]
pub struct FilePins {
    pub pins: Vec<Pin>,
    pub outputs: Vec<PinnedOutput>,
}

impl FilePins {
    pub fn new(pins: Vec<Pin>) -> anyhow::Result<Self> {
        Ok(Self { outputs: pins.iter().map(Pin::decode).collect::<anyhow::Result<_>>()?, pins })
    }

    /// A missing file has no pins.
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let parse_pins = |bytes: io::Result<Vec<u8>>| Self::new(serde_json::from_slice(&bytes?)?);
        match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            bytes => parse_pins(bytes).with_context(|| format!("cannot read {}", path.display())),
        }
    }

    pub fn find_pin(&self, step: &str) -> Option<&Pin> {
        self.pins.iter().find(|pin| pin.step == step)
    }

    pub fn summarize(&self) -> Vec<PinSummary> {
        let summarize_pin =
            |pin: &Pin| PinSummary { step: pin.step.clone(), row_count: pin.count_rows(), pin_time: pin.pin_time };
        self.pins.iter().map(summarize_pin).collect()
    }

    /// Returns a warning for each pin that a preview of `step` uses, and whose step has been edited since.
    pub fn list_outdated_notices(&self, document: &Document, step: &str) -> Vec<Notice> {
        let Some(step_index) = document.find_step_index(step).filter(|_| !self.pins.is_empty()) else {
            return Vec::new();
        };
        let find_pin = |index: usize| self.find_pin(&document.steps()[index].name);
        let (_, pinned_steps) = partition_previewed_steps(document, step_index, |index| find_pin(index).is_some());
        let build_notice = |index: usize| {
            let pin = find_pin(index)
                .filter(|pin| pin.settings_digest != compute_settings_digest(&document.steps()[index]))?;
            let message = "its pinned rows predate an edit of its settings. Unpin it to see the effect".to_owned();
            Some(Notice { step: Some(pin.step.clone()), message })
        };
        pinned_steps.into_iter().filter_map(build_notice).collect()
    }
}

pub struct PinStore {
    directory: PathBuf,
    /// The pins that were used last. Locked while any are modified.
    cache: Mutex<Option<(StorageVersion, Arc<FilePins>)>>,
}

/// A storage path, with the size and modification time of its file, which another process may replace.
type StorageVersion = (PathBuf, Option<(u64, SystemTime)>);

impl PinStore {
    pub fn new(data_directory: &Path) -> Self {
        Self { directory: data_directory.join("pins"), cache: Mutex::default() }
    }

    fn get_user_directory(&self, user: Option<&str>) -> PathBuf {
        let get_account_directory =
            |user: &str| self.directory.join(ACCOUNTS_DIRECTORY).join(compute_digest(user.as_bytes()));
        user.map_or_else(|| self.directory.clone(), get_account_directory)
    }

    /// Returns the pins that `user` has for the Kettle file at the absolute `path`.
    pub fn load_pins(&self, user: Option<&str>, path: &Path) -> ServiceResult<Arc<FilePins>> {
        let storage_path = self.get_user_directory(user).join(get_storage_name(path));
        let mut cache = self.cache.lock();
        let version = (storage_path.clone(), read_file_version(&storage_path));
        if let Some((_, pins)) = cache.as_ref().filter(|(cached_version, _)| *cached_version == version) {
            return Ok(pins.clone());
        }
        let pins = Arc::new(FilePins::read(&storage_path)?);
        *cache = Some((version, pins.clone()));
        Ok(pins)
    }

    /// Replaces the pin of `step`, or removes it if `pin` is `None`. Returns the file's new pins.
    pub fn set_pin(&self, user: Option<&str>, path: &Path, step: &str, pin: Option<Pin>) -> ServiceResult<FilePins> {
        let directory = self.get_user_directory(user);
        let storage_path = directory.join(get_storage_name(path));
        let mut cache = self.cache.lock();
        let mut pins = FilePins::read(&storage_path)?.pins;
        pins.retain(|other| other.step != step);
        pins.extend(pin);
        let text = format_pins(&pins)?;
        if text.len() > MAX_BYTES_PER_FILE {
            let message = format!("The pinned rows of one file are limited to {} MB.", MAX_BYTES_PER_FILE >> 20);
            return Err(ServiceError::new(ErrorKind::TooLarge, message));
        }
        let pins = FilePins::new(pins).map_err(ServiceError::invalid_input)?;
        let result = create_private_directory(&directory)
            .and_then(|()| samovar_io::replace_file(&storage_path, text.as_bytes()));
        result.map_err(|error| ServiceError::from_io_error("write", &storage_path.to_string_lossy(), error))?;
        *cache = None;
        Ok(pins)
    }

    /// Moves every user's pins of the file at `source_path` to `target_path`, or deletes them if that is `None`.
    pub fn move_pins(&self, source_path: &Path, target_path: Option<&Path>) {
        let mut cache = self.cache.lock();
        *cache = None;
        let accounts = fs::read_dir(self.directory.join(ACCOUNTS_DIRECTORY)).into_iter().flatten().flatten();
        for directory in accounts.map(|entry| entry.path()).chain([self.directory.clone()]) {
            let storage_path = directory.join(get_storage_name(source_path));
            // Most files have no pins.
            _ = match target_path {
                Some(target_path) => fs::rename(storage_path, directory.join(get_storage_name(target_path))),
                None => fs::remove_file(storage_path),
            };
        }
    }
}

fn get_storage_name(path: &Path) -> String {
    format!("{}.json", compute_digest(path.as_os_str().as_encoded_bytes()))
}
