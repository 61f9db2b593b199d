//! The checkpoint file: a header line, and then one line of `ID JSON` for each record.
//!
//! A save appends its new records and a commit line, usually with one system call and never with a sync. A reader uses
//! the last complete commit, so the process may be killed at any time. The file is locked while a run uses it.
#![expect(clippy::disallowed_methods, reason = "a checkpoint is in the data directory, and is not a file of the run")]

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use samovar_core::error::{StepError, StepResult, fail};
use samovar_core::platform;
use samovar_shared::error::ErrorCode;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::format::{Header, ListNode, RecordId, RunSettings, VERSION};

/// The limit on the bytes that one save writes.
const MAX_SAVE_BYTES: u64 = 256 << 20;
/// A file is rewritten once it exceeds twice its largest save by this much.
const COMPACTION_SLACK_BYTES: u64 = 4 << 20;
const BUFFER_BYTES: usize = 64 << 10;
const SETTINGS_ID: RecordId = 1;
/// In place of an ID. The line holds the ID of the outermost job's record.
const COMMIT_PREFIX: &str = "commit";
/// A process that only inspects a checkpoint holds its lock briefly.
const LOCK_ATTEMPT_COUNT: u32 = 10;
const LOCK_RETRY_DELAY: Duration = Duration::from_millis(30);

pub(super) struct RecordWriter {
    path: PathBuf,
    output: BufWriter<File>,
    last_id: RecordId,
    byte_count: u64,
    committed_byte_count: u64,
    largest_save_bytes: u64,
}

fn get_temporary_path(path: &Path) -> PathBuf {
    path.with_added_extension("tmp")
}

pub(super) fn delete_checkpoint(path: &Path) {
    _ = std::fs::remove_file(get_temporary_path(path));
    _ = std::fs::remove_file(path);
}

fn format_header(resumed_by: Option<String>) -> io::Result<String> {
    Ok(serde_json::to_string(&Header { version: VERSION, resumed_by })? + "\n")
}

impl RecordWriter {
    /// Starts a temporary file, which [`Self::publish`] moves to `path`.
    pub fn create(path: &Path, settings: &RunSettings) -> io::Result<Self> {
        platform::create_private_directory(path.parent().unwrap_or(Path::new(".")))?;
        let file = platform::restrict_to_owner(File::options().write(true).create(true).truncate(true))
            .open(get_temporary_path(path))?;
        // A file system without locks still gets a checkpoint.
        _ = file.try_lock();
        let mut writer = Self {
            path: path.to_owned(),
            output: BufWriter::with_capacity(BUFFER_BYTES, file),
            last_id: SETTINGS_ID - 1,
            byte_count: 0,
            committed_byte_count: 0,
            largest_save_bytes: 0,
        };
        writer.write_all(format_header(None)?.as_bytes())?;
        writer.append(settings)?;
        Ok(writer)
    }

    /// Empties the `replaced` file, in case a reader has opened it and is waiting for its lock.
    pub fn publish(&self, replaced: Option<Self>) -> io::Result<()> {
        platform::rename_file(&get_temporary_path(&self.path), &self.path)?;
        replaced.map_or(Ok(()), |replaced| replaced.output.get_ref().set_len(0))
    }

    pub fn append(&mut self, record: &impl Serialize) -> io::Result<RecordId> {
        self.last_id += 1;
        let id = self.last_id;
        write!(self, "{id} ")?;
        serde_json::to_writer(&mut *self, record)?;
        self.write_all(b"\n")?;
        Ok(id)
    }

    pub fn commit(&mut self, job_id: RecordId) -> io::Result<()> {
        writeln!(self, "{COMMIT_PREFIX} {job_id}")?;
        self.largest_save_bytes = self.largest_save_bytes.max(self.byte_count - self.committed_byte_count);
        self.committed_byte_count = self.byte_count;
        self.flush()
    }

    pub fn needs_compaction(&self) -> bool {
        self.byte_count > 2 * self.largest_save_bytes + COMPACTION_SLACK_BYTES
    }
}

impl Write for RecordWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.byte_count += bytes.len() as u64;
        if self.byte_count - self.committed_byte_count > MAX_SAVE_BYTES {
            let message = format!("the result rows and variables are larger than {} MB", MAX_SAVE_BYTES >> 20);
            return Err(io::Error::other(message));
        }
        self.output.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}

/// Reads records on demand. It holds the file's lock.
pub(super) struct RecordReader {
    file: File,
    /// The offset and length of each record's JSON.
    locations: HashMap<RecordId, (u64, usize)>,
    /// The outermost job in the last commit.
    pub job_id: RecordId,
}

pub(super) fn create_damage_error(cause: impl std::fmt::Display) -> StepError {
    StepError::from_code(ErrorCode::MalformedInput, format!("its checkpoint is damaged: {cause}"))
}

fn lock_file(file: &File) -> StepResult {
    for _ in 0..LOCK_ATTEMPT_COUNT {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_RETRY_DELAY),
            Ok(()) | Err(TryLockError::Error(_)) => return Ok(()),
        }
    }
    fail!(InvalidSetting, "it is still running, or another run is resuming it")
}

impl RecordReader {
    pub fn open(path: &Path) -> StepResult<Self> {
        let file = match File::options().read(true).write(true).open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                fail!(FileNotFound, "it has no checkpoint; only a job that started and did not succeed has one")
            }
            Err(error) => fail!(FileUnreadable, "cannot open its checkpoint {}: {error}", path.display()),
            Ok(file) => file,
        };
        lock_file(&file)?;
        let mut input = BufReader::new(&file);
        let mut line = Vec::new();
        let mut offset = input.read_until(b'\n', &mut line)? as u64;
        let header: Header = serde_json::from_slice(&line).map_err(create_damage_error)?;
        if header.version != VERSION {
            fail!(Unsupported, "its checkpoint has format version {}, expected {VERSION}", header.version);
        }
        match header.resumed_by.as_deref() {
            Some("") => fail!(InvalidSetting, "it has already been resumed"),
            Some(successor) => fail!(InvalidSetting, "it has already been resumed by run {successor}"),
            None => {}
        }
        let mut locations = HashMap::new();
        let mut job_id = None;
        loop {
            line.clear();
            let length = input.read_until(b'\n', &mut line)?;
            let Some(text) = line.strip_suffix(b"\n") else { break };
            let parts = std::str::from_utf8(text).ok().and_then(|text| text.split_once(' '));
            let (prefix, json) =
                parts.ok_or_else(|| create_damage_error(format_args!("no record at byte {offset}")))?;
            if prefix == COMMIT_PREFIX {
                job_id = Some(json.parse().map_err(create_damage_error)?);
            } else {
                let id = prefix.parse().map_err(create_damage_error)?;
                locations.insert(id, (offset + prefix.len() as u64 + 1, json.len()));
            }
            offset += length as u64;
        }
        let job_id = job_id.ok_or_else(|| create_damage_error("it has no complete state"))?;
        Ok(Self { file, locations, job_id })
    }

    pub fn read_settings(&self) -> StepResult<RunSettings> {
        self.read(SETTINGS_ID)
    }

    pub fn read<T: DeserializeOwned>(&self, id: RecordId) -> StepResult<T> {
        let missing = || create_damage_error(format_args!("record {id} is missing"));
        let &(offset, length) = self.locations.get(&id).ok_or_else(missing)?;
        let mut bytes = vec![0; length];
        (&self.file).seek(SeekFrom::Start(offset))?;
        (&self.file).read_exact(&mut bytes)?;
        serde_json::from_slice(&bytes).map_err(|error| create_damage_error(format_args!("record {id}: {error}")))
    }

    /// Returns the items of the linked list that starts at `head`, the last one first.
    pub fn read_list_reversed<T: DeserializeOwned>(&self, mut head: Option<RecordId>) -> StepResult<Vec<T>> {
        let mut items = Vec::new();
        while let Some(id) = head {
            let node: ListNode<T> = self.read(id)?;
            items.push(node.item);
            head = node.next.map(|next| validate_reference(next, id)).transpose()?;
        }
        items.reverse();
        Ok(items)
    }

    /// Replaces the records with a header that names the `successor`.
    pub fn mark_resumed(&self, successor: String) -> io::Result<()> {
        self.file.set_len(0)?;
        (&self.file).rewind()?;
        // An empty file cannot be resumed either.
        _ = (&self.file).write_all(format_header(Some(successor))?.as_bytes());
        Ok(())
    }
}

/// Returns `id`, which the record `referrer_id` contains, unless following it could lead to a cycle.
pub(super) fn validate_reference(id: RecordId, referrer_id: RecordId) -> StepResult<RecordId> {
    if id < referrer_id { Ok(id) } else { Err(create_damage_error(format_args!("record {referrer_id} is cyclic"))) }
}
