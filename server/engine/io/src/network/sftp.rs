//! The SFTP client.

use std::io::{Read, Write};
use std::sync::Arc;
use std::time::Duration;

use russh::client::{AuthResult, Config, Handle, KeyboardInteractiveAuthResponse};
use russh::keys::{Algorithm, PrivateKey, PrivateKeyWithHashAlg};
use russh::{Disconnect, MethodKind, Preferred, cipher, compression, kex, mac};
use russh_sftp::client::SftpSession;
use russh_sftp::client::error::Error as SftpError;
use russh_sftp::client::fs::File;
use russh_sftp::protocol::{FileAttributes, OpenFlags};
use samovar_core::error::{ErrorContext, StepError, StepResult, fail};
use samovar_core::log::Logger;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_util::sync::CancellationToken;

use super::Network;
use super::host_keys::HostKeyVerifier;
use super::http::Credentials;
use super::private_key::decode_private_key;
use super::socket::{CHUNK_BYTES, ClientError, DEFAULT_TIMEOUT, Endpoint, Proxy, TimeoutPolicy, connect_tcp};
use super::upload::{CLEANUP_TIMEOUT, RemoteFileSystem, upload_file};
use crate::blocking::run_blocking_in_place;
use crate::file_system::FileReader;

/// A server that sends more keyboard-interactive prompts requires more than a password.
const MAX_PROMPT_ROUNDS: usize = 3;

#[derive(Clone)]
pub struct SftpOptions {
    pub server: Endpoint,
    pub proxy: Option<Proxy>,
    pub credentials: Credentials,
    pub key: Option<KeyFile>,
    pub uses_compression: bool,
}

/// A private key, possibly encrypted.
#[derive(Clone)]
pub struct KeyFile {
    /// Identifies the file in error messages.
    pub name: String,
    pub content: Vec<u8>,
    pub passphrase: String,
}

pub struct SftpClient {
    ssh: Handle<HostKeyVerifier>,
    pub(crate) session: SftpSession,
    timeout_policy: TimeoutPolicy,
    network: Network,
    options: SftpOptions,
    uploads_in_place: bool,
}

impl ClientError for russh::Error {
    fn into_step_error(self) -> StepError {
        StepError::new(self)
    }
}

impl ClientError for SftpError {
    fn into_step_error(self) -> StepError {
        StepError::new(self)
    }
}

impl KeyFile {
    fn decode_key(&self, logger: &Logger) -> StepResult<PrivateKey> {
        logger.register_secret(&self.passphrase);
        let key = decode_private_key(&String::from_utf8_lossy(&self.content), &self.passphrase);
        Ok(key.map_err(|cause| format!("cannot read the key {}; is the passphrase right? ({cause})", self.name))?)
    }
}

/// Returns the library's default algorithms, followed by the legacy ones that Kettle supports for older servers.
fn build_preferred_algorithms(host_keys: &HostKeyVerifier, uses_compression: bool) -> Preferred {
    let mut preferred = Preferred::DEFAULT;
    let legacy_key_exchanges = [
        kex::ECDH_SHA2_NISTP256,
        kex::ECDH_SHA2_NISTP384,
        kex::ECDH_SHA2_NISTP521,
        kex::DH_G16_SHA512,
        kex::DH_G14_SHA1,
        kex::DH_GEX_SHA1,
    ];
    preferred.kex.to_mut().extend(legacy_key_exchanges);
    preferred.cipher.to_mut().extend([
        cipher::AES_128_GCM,
        cipher::AES_256_CBC,
        cipher::AES_192_CBC,
        cipher::AES_128_CBC,
    ]);
    preferred.key.to_mut().push(Algorithm::Dsa);
    preferred.mac.to_mut().push(mac::HMAC_SHA1);
    preferred.key.to_mut().sort_by_key(|algorithm| !host_keys.has_key_for(algorithm));
    if uses_compression {
        preferred.compression = vec![compression::ZLIB_LEGACY, compression::ZLIB, compression::NONE].into();
    }
    preferred
}

/// Tries `key`, and then the password through the password or keyboard-interactive method.
async fn authenticate(
    ssh: &mut Handle<HostKeyVerifier>,
    (user, password): &Credentials,
    key: Option<PrivateKey>,
) -> StepResult<bool> {
    let first_result = match key {
        Some(key) => {
            let hash = if key.algorithm().is_rsa() {
                ssh.best_supported_rsa_hash().await.map_err(StepError::new)?.flatten()
            } else {
                None
            };
            ssh.authenticate_publickey(user, PrivateKeyWithHashAlg::new(Arc::new(key), hash))
                .await
                .map_err(StepError::new)?
        }
        None => ssh.authenticate_none(user).await.map_err(StepError::new)?,
    };
    let AuthResult::Failure { remaining_methods, .. } = first_result else { return Ok(true) };
    if remaining_methods.contains(&MethodKind::Password)
        && ssh.authenticate_password(user, password).await.map_err(StepError::new)?.success()
    {
        return Ok(true);
    }
    if !remaining_methods.contains(&MethodKind::KeyboardInteractive) {
        return Ok(false);
    }
    let mut auth_response = ssh.authenticate_keyboard_interactive_start(user, None).await.map_err(StepError::new)?;
    for _ in 0..MAX_PROMPT_ROUNDS {
        let KeyboardInteractiveAuthResponse::InfoRequest { prompts, .. } = &auth_response else { break };
        let prompt_responses =
            prompts.iter().map(|prompt| if prompt.echo { String::new() } else { password.clone() }).collect();
        auth_response =
            ssh.authenticate_keyboard_interactive_respond(prompt_responses).await.map_err(StepError::new)?;
    }
    Ok(matches!(auth_response, KeyboardInteractiveAuthResponse::Success))
}

/// Connects, verifies the host key and authenticates.
pub(super) async fn connect_ssh(
    network: &Network,
    options: &SftpOptions,
    keepalive_interval: Option<Duration>,
    timeout_policy: &TimeoutPolicy,
) -> StepResult<Handle<HostKeyVerifier>> {
    let SftpOptions { server, proxy, credentials, key, uses_compression } = options.clone();
    network.logger.register_secret(&credentials.1);
    let key = key.map(|key_file| key_file.decode_key(&network.logger)).transpose()?;
    let host_keys = HostKeyVerifier::load(&server, network)?;
    let mut config = Config::default();
    config.preferred = build_preferred_algorithms(&host_keys, uses_compression);
    config.keepalive_interval = keepalive_interval;
    let socket = timeout_policy.run(connect_tcp(network, &server, proxy.as_ref())).await?;
    let mut ssh = timeout_policy
        .run(russh::client::connect_stream(config.into(), socket, host_keys))
        .await
        .with_context(|| &server)?;
    if !timeout_policy.run(authenticate(&mut ssh, &credentials, key)).await.with_context(|| &server)? {
        fail!(Connection, "{server} rejected the credentials of {}", credentials.0);
    }
    Ok(ssh)
}

async fn start_session(ssh: &Handle<HostKeyVerifier>) -> StepResult<SftpSession> {
    let channel = ssh.channel_open_session().await.map_err(StepError::new)?;
    channel.request_subsystem(true, "sftp").await.map_err(StepError::new)?;
    let config = russh_sftp::client::Config { request_timeout_secs: DEFAULT_TIMEOUT.as_secs(), ..Default::default() };
    SftpSession::new_with_config(channel.into_stream(), config).await.map_err(StepError::new)
}

impl SftpClient {
    pub async fn connect(
        network: &Network,
        options: SftpOptions,
        stop_token: &CancellationToken,
    ) -> StepResult<SftpClient> {
        let timeout_policy = TimeoutPolicy { timeout: DEFAULT_TIMEOUT, stop_token: stop_token.clone() };
        let ssh = connect_ssh(network, &options, None, &timeout_policy).await?;
        let server = &options.server;
        let session =
            timeout_policy.run(start_session(&ssh)).await.with_context(|| format!("cannot start SFTP on {server}"))?;
        Ok(Self { ssh, session, timeout_policy, network: network.clone(), options, uploads_in_place: false })
    }

    /// With `should_create`, creates `directory` and any missing ancestors.
    pub async fn require_directory(&self, directory: &str, should_create: bool) -> StepResult {
        if self
            .timeout_policy
            .run(self.session.try_exists(directory))
            .await
            .with_context(|| format!("the remote directory {directory}"))?
        {
            return Ok(());
        }
        if !should_create {
            fail!(Request, "the remote directory {directory} does not exist");
        }
        let prefix_lengths = directory.match_indices('/').map(|(end, _)| end).chain([directory.len()]);
        for prefix in prefix_lengths.map(|end| &directory[..end]).filter(|prefix| !prefix.is_empty()) {
            if !self.timeout_policy.run(self.session.try_exists(prefix)).await? {
                let result = self.timeout_policy.run(self.session.create_dir(prefix)).await;
                result.with_context(|| format!("cannot create the remote directory {prefix}"))?;
            }
        }
        Ok(())
    }

    /// Returns the sorted names of all entries that are not directories.
    pub async fn list_files(&self, directory: &str) -> StepResult<Vec<String>> {
        let listing = self.timeout_policy.run(self.session.read_dir(directory)).await;
        let entries = listing.with_context(|| format!("cannot list the remote directory {directory}"))?;
        let mut names: Vec<_> =
            entries.filter(|entry| !entry.file_type().is_dir()).map(|entry| entry.file_name()).collect();
        names.sort();
        Ok(names)
    }

    pub async fn download(&self, path: &str, file: &mut (impl Write + Send)) -> StepResult {
        let mut remote_file = self.timeout_policy.run(self.session.open(path)).await?;
        let mut chunk = Vec::new();
        while self.timeout_policy.run((&mut remote_file).take(CHUNK_BYTES).read_to_end(&mut chunk)).await? > 0 {
            file.write_all(&chunk)?;
            chunk.clear();
        }
        self.timeout_policy.run(remote_file.close()).await
    }

    /// Returns once the server has confirmed the whole file.
    pub async fn upload(&mut self, path: &str, file: FileReader) -> StepResult {
        // A rename would replace a symbolic link instead of its target.
        let metadata = self.timeout_policy.run(ignore_status_error(self.session.symlink_metadata(path))).await?;
        let path = match metadata.is_some_and(|metadata| metadata.file_type().is_symlink()) {
            true => self.timeout_policy.run(self.session.canonicalize(path)).await?,
            false => path.to_owned(),
        };
        let logger = self.network.logger.clone();
        upload_file(self, &path, file, &logger).await
    }

    /// Creates or truncates `path`. If it is to replace another file, it gets the permissions of `replaced_path`.
    pub(crate) async fn create_file(&self, path: &str, replaced_path: &str) -> Result<File, SftpError> {
        let metadata = ignore_status_error(self.session.metadata(replaced_path)).await?;
        let permissions = metadata.and_then(|metadata| metadata.permissions);
        let permissions = permissions.filter(|_| path != replaced_path).map(|mode| mode & 0o777);
        let attributes = FileAttributes { permissions, ..FileAttributes::empty() };
        let flags = OpenFlags::CREATE | OpenFlags::TRUNCATE | OpenFlags::WRITE;
        let file = self.session.open_with_flags_and_attributes(path, flags, attributes.clone()).await?;
        if permissions.is_some() {
            // The server's umask applies to the attributes of an open request.
            _ = file.set_metadata(attributes).await;
        }
        Ok(file)
    }

    async fn find_metadata(&self, path: &str) -> StepResult<Option<FileAttributes>> {
        self.timeout_policy.run(ignore_status_error(self.session.metadata(path))).await
    }

    pub async fn delete(&self, path: &str) -> StepResult {
        self.timeout_policy
            .run(self.session.remove_file(path))
            .await
            .with_context(|| format!("cannot delete {path} from the server"))
    }

    /// A disconnect error is ignored, since all transfers are complete.
    pub async fn close(self) {
        _ = self.timeout_policy.run(self.ssh.disconnect(Disconnect::ByApplication, "", "")).await;
    }
}

impl RemoteFileSystem for SftpClient {
    async fn try_store(&mut self, path: &str, file: &mut FileReader, replaced_path: &str) -> StepResult<StepResult> {
        let mut remote_file = match self.timeout_policy.run(self.create_file(path, replaced_path)).await {
            Ok(remote_file) => remote_file,
            Err(error) => return Ok(Err(error)),
        };
        let mut chunk = Vec::new();
        while run_blocking_in_place(|| file.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk))? > 0 {
            self.timeout_policy.run(remote_file.write_all(&chunk)).await?;
            chunk.clear();
        }
        self.timeout_policy.run(remote_file.close()).await.map(Ok)
    }

    async fn try_rename(&mut self, source: &str, target: &str) -> StepResult<bool> {
        Ok(self.timeout_policy.run(ignore_status_error(self.session.posix_rename(source, target))).await? == Some(true)
            || self.timeout_policy.run(ignore_status_error(self.session.rename(source, target))).await?.is_some())
    }

    async fn try_delete(&mut self, path: &str) -> StepResult<bool> {
        Ok(self.timeout_policy.run(ignore_status_error(self.session.remove_file(path))).await?.is_some())
    }

    async fn is_regular_file(&mut self, path: &str) -> StepResult<bool> {
        Ok(self.find_metadata(path).await?.is_some_and(|metadata| !metadata.file_type().is_dir()))
    }

    fn get_in_place_flag_mut(&mut self) -> &mut bool {
        &mut self.uploads_in_place
    }

    fn start_cleanup(&mut self) {
        self.timeout_policy = TimeoutPolicy { timeout: CLEANUP_TIMEOUT, stop_token: CancellationToken::new() };
    }

    async fn reconnect(&mut self) -> StepResult {
        let Self { ssh, session, .. } = self
            .timeout_policy
            .run(Self::connect(&self.network, self.options.clone(), &self.timeout_policy.stop_token))
            .await?;
        self.ssh = ssh;
        self.session = session;
        Ok(())
    }
}

/// Returns `None` if the server rejects `request`. A connection error is propagated.
async fn ignore_status_error<T>(request: impl Future<Output = Result<T, SftpError>>) -> Result<Option<T>, SftpError> {
    match request.await {
        Err(SftpError::Status(_)) => Ok(None),
        response => response.map(Some),
    }
}
