//! Streams the content of an S3 object.

use std::io;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::TryStreamExt;
use futures_util::stream::BoxStream;
use object_store::path::Path as Key;
use object_store::{ObjectStoreExt, WriteMultipart};

use super::config::BucketClient;
use crate::mounts::remote::session::{Download, Upload};

/// An upload holds this many parts in memory, and the one that it is filling.
const MAX_CONCURRENT_PARTS: usize = 3;
/// S3's limit.
const MAX_PART_COUNT: u64 = 10_000;

pub struct ObjectDownload {
    pub client: Arc<BucketClient>,
    pub chunks: BoxStream<'static, object_store::Result<Bytes>>,
}

impl Download for ObjectDownload {
    async fn read_into(&mut self, buffer: &mut Vec<u8>) -> io::Result<usize> {
        while let Some(chunk) = self.chunks.try_next().await.map_err(|error| self.client.convert_error(error))? {
            if !chunk.is_empty() {
                buffer.extend_from_slice(&chunk);
                return Ok(chunk.len());
            }
        }
        Ok(0)
    }
}

/// An object that fits in one part is sent with a single request.
pub struct ObjectUpload {
    client: Arc<BucketClient>,
    key: Key,
    first_part: Vec<u8>,
    multipart: Option<WriteMultipart>,
    byte_count: u64,
}

impl ObjectUpload {
    pub fn new(client: Arc<BucketClient>, key: Key) -> Self {
        Self { client, key, first_part: Vec::new(), multipart: None, byte_count: 0 }
    }
}

impl Upload for ObjectUpload {
    async fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        let client = &self.client;
        self.byte_count += bytes.len() as u64;
        if self.byte_count > client.part_bytes as u64 * MAX_PART_COUNT {
            let message = format!("the object exceeds {MAX_PART_COUNT} parts; increase the variable s3.vfs.partSize");
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        if let Some(multipart) = &mut self.multipart {
            multipart.write(bytes);
            return multipart
                .wait_for_capacity(MAX_CONCURRENT_PARTS)
                .await
                .map_err(|error| client.convert_error(error));
        }
        self.first_part.extend_from_slice(bytes);
        if self.first_part.len() > client.part_bytes {
            let upload = client.store.put_multipart(&self.key).await.map_err(|error| client.convert_error(error))?;
            let multipart = self.multipart.insert(WriteMultipart::new_with_chunk_size(upload, client.part_bytes));
            multipart.put(std::mem::take(&mut self.first_part).into());
        }
        Ok(())
    }

    async fn complete(self) -> io::Result<()> {
        let result = match self.multipart {
            Some(multipart) => multipart.finish().await,
            None => self.client.store.put(&self.key, self.first_part.into()).await,
        };
        result.map(drop).map_err(|error| self.client.convert_error(error))
    }

    async fn abort(self) {
        if let Some(multipart) = self.multipart {
            _ = multipart.abort().await;
        }
    }
}
