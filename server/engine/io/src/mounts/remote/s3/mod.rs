//! Files at `s3://` URLs. A directory is a key prefix, or an empty marker object whose key ends with `/`.

mod config;
mod transfer;

use std::error::Error;
use std::io::{self, ErrorKind};
use std::sync::Arc;

use object_store::aws::AwsAuthorizer;
use object_store::client::{HttpRequest, HttpRequestBody};
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::path::Path as Key;
use object_store::{GetOptions, GetRange, ObjectMeta, ObjectStore, ObjectStoreExt, PutMode, PutPayload};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;
use reqwest::header::CONTENT_LENGTH;
use samovar_core::error::StepResult;

use self::config::{BucketClient, S3Config};
use self::transfer::{ObjectDownload, ObjectUpload};
use super::session::{DirectoryEntry, DownloadInfo, MountRequest, Session, create_not_found_error, create_refusal};
use crate::file_system::{FileMetadata, OpenMode};

/// The limit of S3's CopyObject.
const MAX_COPIED_BYTES: u64 = 5 << 30;
const KEY_ESCAPES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');

/// All sessions share one client, which has its own connection pool.
pub struct Bucket(Arc<BucketClient>);

fn parse_key(path: &str) -> io::Result<Key> {
    Key::parse(path).map_err(|error| io::Error::new(ErrorKind::InvalidFilename, error))
}

fn convert_metadata(object: &ObjectMeta) -> FileMetadata {
    FileMetadata::new_file(object.size, Some(object.last_modified.into()))
}

impl BucketClient {
    /// The library's messages nest every cause and the XML of the response. This keeps the innermost cause.
    fn convert_error(&self, error: object_store::Error) -> io::Error {
        let causes = std::iter::successors(Some(&error as &dyn Error), |error| (*error).source());
        let cause = causes.last().unwrap_or(&error).to_string();
        let find_element = |tag| Some(cause.split_once(&format!("<{tag}>"))?.1.split_once('<')?.0);
        let details =
            find_element("Code").map(|code| format!("{code}: {}", find_element("Message").unwrap_or_default()));
        let message = format!("{}: {}", self.url, details.as_deref().unwrap_or(&cause).trim_end_matches([':', ' ']));
        match error {
            object_store::Error::NotFound { .. } if find_element("Code") != Some("NoSuchBucket") => {
                create_not_found_error()
            }
            object_store::Error::AlreadyExists { .. } => ErrorKind::AlreadyExists.into(),
            _ if cause.contains("403 Forbidden") => {
                create_refusal(format!("{message} (with {})", self.credential_source))
            }
            _ => io::Error::other(message),
        }
    }
}

impl Bucket {
    /// Returns the first two keys below `directory`, of which one may be its marker.
    async fn list_first_keys(&self, directory: &Key) -> io::Result<Vec<Key>> {
        let prefix = (!directory.is_root()).then(|| format!("{directory}/"));
        let options = PaginatedListOptions { max_keys: Some(2), delimiter: Some("/".into()), ..Default::default() };
        let page = self.0.store.list_paginated(prefix.as_deref(), options).await;
        let listing = page.map_err(|error| self.0.convert_error(error))?.result;
        Ok(listing.objects.into_iter().map(|object| object.location).chain(listing.common_prefixes).collect())
    }

    async fn get_object_metadata(&self, key: &Key) -> io::Result<ObjectMeta> {
        self.0.store.head(key).await.map_err(|error| self.0.convert_error(error))
    }

    /// Creates or deletes the marker of `directory`. The library's paths cannot end with a slash.
    async fn send_marker_request(&self, method: Method, directory: &str) -> io::Result<()> {
        let client = &self.0;
        let mut request = HttpRequest::new(HttpRequestBody::empty());
        let url = format!("{}{}/", client.url, utf8_percent_encode(directory, KEY_ESCAPES));
        *request.uri_mut() = url.parse().map_err(io::Error::other)?;
        *request.method_mut() = method;
        if !client.is_anonymous {
            let credential =
                client.store.credentials().get_credential().await.map_err(|error| client.convert_error(error))?;
            AwsAuthorizer::new(&credential, "s3", &client.region).try_authorize(&mut request, None)?;
        }
        request.headers_mut().insert(CONTENT_LENGTH, 0.into());
        let status = client.http_client.execute(request).await.map_err(io::Error::other)?.status();
        if status.is_success() || status == reqwest::StatusCode::NOT_FOUND {
            return Ok(());
        }
        Err(create_refusal(format!("{} responded with {status} (with {})", client.url, client.credential_source)))
    }
}

impl Session for Bucket {
    type Config = S3Config;
    type Download = ObjectDownload;
    type Upload = ObjectUpload;
    const IS_OBJECT_STORE: bool = true;
    const OPTION_NAMES: &[&str] = config::OPTION_NAMES;

    fn read_config(request: &MountRequest) -> StepResult<S3Config> {
        S3Config::read(request)
    }

    async fn connect(config: &S3Config) -> StepResult<Self> {
        config.get_client().await.map(Self)
    }

    async fn get_metadata(&mut self, path: &str) -> io::Result<FileMetadata> {
        let key = parse_key(path)?;
        if !key.is_root() {
            match self.get_object_metadata(&key).await {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                object => return Ok(convert_metadata(&object?)),
            }
        }
        let is_directory = !self.list_first_keys(&key).await?.is_empty() || key.is_root();
        if is_directory { Ok(FileMetadata::new_directory(None)) } else { Err(create_not_found_error()) }
    }

    async fn start_download(&mut self, path: &str, offset: u64) -> io::Result<(ObjectDownload, DownloadInfo)> {
        let key = parse_key(path)?;
        // A GET of the bucket would return its listing.
        if key.is_root() {
            return Err(ErrorKind::IsADirectory.into());
        }
        let options = GetOptions { range: (offset > 0).then_some(GetRange::Offset(offset)), ..GetOptions::default() };
        let response = self.0.store.get_opts(&key, options).await.map_err(|error| self.0.convert_error(error))?;
        let ObjectMeta { size, e_tag: version, .. } = response.meta.clone();
        let download = ObjectDownload { client: self.0.clone(), chunks: response.into_stream() };
        Ok((download, DownloadInfo { size: Some(size), supports_offsets: true, version }))
    }

    async fn list_directory(&mut self, directory: &str) -> io::Result<Vec<DirectoryEntry>> {
        let key = parse_key(directory)?;
        let listing =
            self.0.store.list_with_delimiter(Some(&key)).await.map_err(|error| self.0.convert_error(error))?;
        if listing.objects.is_empty() && listing.common_prefixes.is_empty() && !key.is_root() {
            return Err(create_not_found_error());
        }
        let files = listing.objects.iter().map(|object| (&object.location, convert_metadata(object)));
        let directories = listing.common_prefixes.iter().map(|prefix| (prefix, FileMetadata::new_directory(None)));
        let children = files.chain(directories).filter(|(child, _)| **child != key);
        Ok(children.filter_map(|(child, metadata)| Some((child.filename()?.to_owned(), Some(metadata)))).collect())
    }

    async fn start_upload(&mut self, path: &str, _mode: OpenMode, _replaced_path: &str) -> io::Result<ObjectUpload> {
        Ok(ObjectUpload::new(self.0.clone(), parse_key(path)?))
    }

    async fn create_empty_file(&mut self, path: &str) -> io::Result<()> {
        let result = self.0.store.put_opts(&parse_key(path)?, PutPayload::new(), PutMode::Create.into()).await;
        result.map(drop).map_err(|error| self.0.convert_error(error))
    }

    async fn create_directory(&mut self, directory: &str) -> io::Result<()> {
        self.send_marker_request(Method::PUT, directory).await
    }

    async fn rename(&mut self, source: &str, target: &str) -> io::Result<()> {
        let (source, target) = (parse_key(source)?, parse_key(target)?);
        if self.get_object_metadata(&source).await?.size > MAX_COPIED_BYTES {
            return Err(ErrorKind::CrossesDevices.into());
        }
        if source == target {
            return Ok(());
        }
        self.0.store.rename(&source, &target).await.map_err(|error| self.0.convert_error(error))
    }

    async fn remove_file(&mut self, path: &str) -> io::Result<()> {
        let key = parse_key(path)?;
        if key.is_root() {
            return Err(create_refusal("a bucket is not a file"));
        }
        // S3 deletes a missing key without an error.
        self.get_object_metadata(&key).await?;
        self.0.store.delete(&key).await.map_err(|error| self.0.convert_error(error))
    }

    async fn remove_empty_directory(&mut self, directory: &str) -> io::Result<()> {
        let key = parse_key(directory)?;
        if self.list_first_keys(&key).await?.iter().any(|child| *child != key) {
            return Err(ErrorKind::DirectoryNotEmpty.into());
        }
        // The bucket itself is never deleted.
        if key.is_root() { Ok(()) } else { self.send_marker_request(Method::DELETE, directory).await }
    }
}
