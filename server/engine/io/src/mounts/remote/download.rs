//! Reads a remote file. Entry point: [`open_download`].

use std::io::{self, Cursor, Read};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::server::Server;
use super::session::{Download, Session};
use crate::file_system::FileReader;
use crate::mounts::seekable::{ByteStream, SeekableReader};

const CHUNK_BYTES: usize = 256 << 10;

/// A seek fails if the file has changed since it was opened.
pub fn open_download<S: Session>(server: Arc<Server<S>>, path: String) -> io::Result<FileReader> {
    let first_version = OnceLock::new();
    SeekableReader::open(move |offset| {
        let (session, (download, info)) =
            server.start_transfer(async |session| session.start_download(&path, offset).await)?;
        let version = (info.size, info.version);
        if *first_version.get_or_init(|| version.clone()) != version {
            return Err(io::Error::other("the file has changed on the server while it was being read"));
        }
        let state = Mutex::new(DownloadState::Active(session, download));
        let reader = Box::new(DownloadReader { server: server.clone(), state, chunk: Cursor::default() });
        Ok(ByteStream { reader, size: info.size, supports_offsets: info.supports_offsets })
    })
}

enum DownloadState<S: Session> {
    Active(S, S::Download),
    Complete,
    Failed,
}

struct DownloadReader<S: Session> {
    server: Arc<Server<S>>,
    /// The mutex only makes the reader `Sync`.
    state: Mutex<DownloadState<S>>,
    chunk: Cursor<Vec<u8>>,
}

impl<S: Session> DownloadReader<S> {
    /// The last chunk is returned only once the server has confirmed the transfer.
    fn fetch_chunk(&mut self) -> io::Result<()> {
        let state = self.state.get_mut();
        let (session, mut download) = match std::mem::replace(state, DownloadState::Failed) {
            DownloadState::Active(session, download) => (session, download),
            DownloadState::Complete => {
                *state = DownloadState::Complete;
                return Ok(());
            }
            DownloadState::Failed => return Err(io::Error::other("the download was interrupted")),
        };
        let mut buffer = std::mem::take(&mut self.chunk).into_inner();
        buffer.clear();
        buffer.reserve(CHUNK_BYTES);
        *state = self.server.run_request(async {
            while buffer.len() < CHUNK_BYTES {
                if download.read_into(&mut buffer).await? == 0 {
                    download.confirm_end().await?;
                    self.server.release_session(session);
                    return Ok(DownloadState::Complete);
                }
            }
            Ok(DownloadState::Active(session, download))
        })?;
        self.chunk = Cursor::new(buffer);
        Ok(())
    }
}

impl<S: Session> Read for DownloadReader<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.position() == self.chunk.get_ref().len() as u64 {
            self.fetch_chunk()?;
        }
        self.chunk.read(buffer)
    }
}
