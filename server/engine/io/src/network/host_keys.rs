//! Verifies an SSH server's host key against `known_hosts`.
//!
//! Kettle accepts any key, so its files specify none. A server's key is therefore recorded on the first connection, as
//! with OpenSSH's `StrictHostKeyChecking accept-new`.

use std::path::PathBuf;

use russh::client::Handler;
use russh::keys::known_hosts::{known_host_keys_path, learn_known_hosts_path};
use russh::keys::{Algorithm, HashAlg, PublicKey, PublicKeyOrCertificate};
use samovar_core::error::{StepError, StepResult, fail};

use super::Network;
use super::socket::Endpoint;
use crate::environment::get_kettle_directory;

pub(crate) struct HostKeyVerifier {
    server: Endpoint,
    /// The `known_hosts` file that lists the server, or else the one in which to record it.
    file: PathBuf,
    known_keys: Vec<PublicKey>,
    network: Network,
}

impl HostKeyVerifier {
    /// The user's `~/.ssh/known_hosts` takes precedence, and is never written.
    pub fn load(server: &Endpoint, network: &Network) -> StepResult<Self> {
        let server = Endpoint { host: server.host.to_lowercase(), port: server.port };
        let kettle_known_hosts = get_kettle_directory().join("known_hosts");
        for file in std::env::home_dir()
            .map(|home| home.join(".ssh/known_hosts"))
            .into_iter()
            .chain([kettle_known_hosts.clone()])
        {
            let known_keys = known_host_keys_path(&server.host, server.port, &file)
                .map_err(|cause| format!("cannot read {}: {cause}", file.display()))?;
            if !known_keys.is_empty() {
                return Ok(Self {
                    server,
                    file,
                    known_keys: known_keys.into_iter().map(|(_, key)| key).collect(),
                    network: network.clone(),
                });
            }
        }
        Ok(Self { server, file: kettle_known_hosts, known_keys: Vec::new(), network: network.clone() })
    }

    pub fn is_server_known(&self) -> bool {
        !self.known_keys.is_empty()
    }

    /// A server has one key per algorithm, so the client must prefer an algorithm whose key is recorded.
    pub fn has_key_for(&self, algorithm: &Algorithm) -> bool {
        let key_type = if algorithm.clone().is_rsa() { &Algorithm::Rsa { hash: None } } else { algorithm };
        self.known_keys.iter().any(|key| key.algorithm() == *key_type)
    }
}

/// The error type of an SSH session, which the library requires to be convertible from its own.
#[derive(Debug)]
pub struct SshError(StepError);

impl From<russh::Error> for SshError {
    fn from(error: russh::Error) -> Self {
        Self(StepError::new(error))
    }
}

impl super::socket::ClientError for SshError {
    fn into_step_error(self) -> StepError {
        self.0
    }
}

impl HostKeyVerifier {
    fn verify_key(&self, server_key: &PublicKeyOrCertificate) -> StepResult<bool> {
        let PublicKeyOrCertificate::PublicKey { key, .. } = server_key else { return Ok(false) };
        let server = &self.server;
        let file = self.file.display();
        let fingerprint = key.fingerprint(HashAlg::Sha256);
        if !self.is_server_known() && !self.network.access_mode.allows_writes() {
            self.network
                .logger
                .notice(format!("The key {fingerprint} of {server} is unknown, and a preview does not record it"));
        } else if !self.is_server_known() {
            self.network.logger.notice(match learn_known_hosts_path(&server.host, server.port, key, &self.file) {
                Ok(()) => format!("First connection to {server}: its key {fingerprint} is recorded in {file}"),
                Err(cause) => {
                    format!("The key {fingerprint} of {server} is unknown, and cannot be recorded in {file}: {cause}")
                }
            });
        } else if !self.known_keys.iter().any(|known_key| known_key.key_data() == key.key_data()) {
            fail!(
                "the server's key {fingerprint} is not the one in {file}, so no credentials were sent. \
                 If its owner has changed the key, delete the server's line from that file"
            );
        }
        Ok(true)
    }
}

impl Handler for HostKeyVerifier {
    type Error = SshError;

    async fn check_server_key(&mut self, server_key: &PublicKeyOrCertificate) -> Result<bool, SshError> {
        self.verify_key(server_key).map_err(SshError)
    }
}
