//! Writes a remote file. Entry point: [`UploadWriter`].
//!
//! A replacement streams to the server once it exceeds a chunk. It is spooled locally until the commit instead if the
//! caller seeks, or if the limit of streaming uploads is reached. Appended bytes are always spooled.
//!
//! Invariant: the target is unchanged before the commit.

use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use tempfile::SpooledTempFile;
use tokio::sync::OwnedSemaphorePermit;

use super::download::open_download;
use super::server::Server;
use super::session::{Session, Upload};
use crate::file_system::{OpenMode, WritableFile};

const CHUNK_BYTES: usize = 256 << 10;
/// Spooled output beyond this size moves to a temporary file.
const MAX_BUFFERED_BYTES: usize = 64 << 10;

pub struct UploadWriter<S: Session> {
    server: Arc<Server<S>>,
    path: String,
    mode: OpenMode,
    spool: SpooledTempFile,
    has_seeked: bool,
    streaming_permit: Option<OwnedSemaphorePermit>,
    /// The bytes that a streaming upload has yet to send.
    chunk: Vec<u8>,
    /// The mutex only makes the writer `Sync`.
    transfer: Mutex<Option<(S, S::Upload)>>,
    /// The temporary file on the server, from its creation until it is renamed.
    temp_path: Option<String>,
}

impl<S: Session> UploadWriter<S> {
    pub fn new(server: Arc<Server<S>>, path: String, mode: OpenMode) -> Self {
        Self {
            server,
            path,
            mode,
            spool: SpooledTempFile::new(MAX_BUFFERED_BYTES),
            has_seeked: false,
            streaming_permit: None,
            chunk: Vec::new(),
            transfer: Mutex::default(),
            temp_path: None,
        }
    }

    /// Starts the upload, and sends the spooled bytes.
    fn start_upload(&mut self) -> io::Result<()> {
        if self.mode == OpenMode::Replace && !S::IS_OBJECT_STORE {
            let (directory, name) = self.path.rsplit_once('/').unwrap_or_default();
            self.temp_path = Some(format!("{directory}/.{name}.{:08x}.partial", rand::random::<u32>()));
        }
        self.open_transfer(&self.temp_path.as_ref().unwrap_or(&self.path).clone())?;
        if self.mode == OpenMode::Append && S::IS_OBJECT_STORE {
            match open_download(self.server.clone(), self.path.clone()) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                old_content => self.send_all(old_content?)?,
            }
        }
        let mut spool = std::mem::replace(&mut self.spool, SpooledTempFile::new(0));
        spool.rewind()?;
        self.send_all(spool)
    }

    fn open_transfer(&mut self, upload_path: &str) -> io::Result<()> {
        let transfer = self
            .server
            .start_transfer(async |session| session.start_upload(upload_path, self.mode, &self.path).await)?;
        *self.transfer.get_mut() = Some(transfer);
        Ok(())
    }

    fn send_all(&mut self, mut source: impl Read) -> io::Result<()> {
        while source.by_ref().take(CHUNK_BYTES as u64).read_to_end(&mut self.chunk)? > 0 {
            self.send_chunk()?;
        }
        Ok(())
    }

    fn send_chunk(&mut self) -> io::Result<()> {
        let (_, upload) = self.transfer.get_mut().as_mut().ok_or(ErrorKind::NotConnected)?;
        self.server.run_request(upload.send(&self.chunk))?;
        self.chunk.clear();
        Ok(())
    }

    fn complete_transfer(&mut self) -> io::Result<()> {
        self.send_chunk()?;
        let (session, upload) = self.transfer.get_mut().take().ok_or(ErrorKind::NotConnected)?;
        let result = self.server.run_request(upload.complete());
        self.server.metadata_cache.clear();
        result.map(|()| self.server.release_session(session))
    }

    /// If the server refuses the rename, copies the temporary file over the target. The drop then deletes it.
    fn publish_temp_file(&mut self, temp_path: String) -> io::Result<()> {
        match self.server.modify(async |session| session.rename(&temp_path, &self.path).await) {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                let content = open_download(self.server.clone(), temp_path)?;
                self.open_transfer(&self.path.clone())?;
                self.send_all(content)?;
                self.complete_transfer()
            }
            result => result.map(|()| self.temp_path = None),
        }
    }
}

impl<S: Session> Write for UploadWriter<S> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let bytes = &bytes[..bytes.len().min(CHUNK_BYTES)];
        let may_stream = self.mode == OpenMode::Replace && !self.has_seeked && self.streaming_permit.is_none();
        if may_stream
            && self.spool.stream_position()? + bytes.len() as u64 > MAX_BUFFERED_BYTES as u64
            && let Ok(permit) = self.server.streaming_permits.clone().try_acquire_owned()
        {
            self.streaming_permit = Some(permit);
            self.start_upload()?;
        }
        if self.streaming_permit.is_none() {
            return self.spool.write(bytes);
        }
        self.chunk.extend_from_slice(bytes);
        if self.chunk.len() >= CHUNK_BYTES {
            self.send_chunk()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<S: Session> Seek for UploadWriter<S> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        if self.streaming_permit.is_some() {
            return Err(ErrorKind::NotSeekable.into());
        }
        self.has_seeked = true;
        self.spool.seek(target)
    }
}

impl<S: Session> WritableFile for UploadWriter<S> {
    fn commit(&mut self) -> io::Result<()> {
        let server = self.server.clone();
        let permits = if self.mode == OpenMode::Append { &server.append_permit } else { &server.commit_permits };
        let _permit = server.wait_for(permits.acquire())?;
        if self.streaming_permit.is_none() {
            self.start_upload()?;
        }
        self.complete_transfer()?;
        self.temp_path.clone().map_or(Ok(()), |temp_path| self.publish_temp_file(temp_path))
    }

    /// The commit that follows is the only durability that a server offers.
    fn sync_appended_bytes(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn keep_partial_output(&mut self) -> Option<PathBuf> {
        None
    }
}

impl<S: Session> Drop for UploadWriter<S> {
    fn drop(&mut self) {
        let transfer = self.transfer.get_mut().take();
        if transfer.is_none() && self.temp_path.is_none() {
            return;
        }
        let cleanup_result = self.server.run_cleanup(async {
            if let Some((_, upload)) = transfer {
                upload.abort().await;
            }
            let Some(temp_path) = &self.temp_path else { return Ok(()) };
            let mut session = self.server.acquire_session().await?;
            // The metadata request fails if the temporary file was never created.
            match session.get_metadata(temp_path).await {
                Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
                _ => session.remove_file(temp_path).await,
            }
        });
        if let Some(temp_path) = self.temp_path.as_ref().filter(|_| !matches!(cleanup_result, Some(Ok(())))) {
            self.server.logger.notice(format!("Cannot delete the partial file {}{temp_path}", self.server.root_url));
        }
    }
}
