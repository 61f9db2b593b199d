//! Argon2id hashing, with bounded memory and CPU use.

use std::sync::Arc;

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher as _, PasswordVerifier as _};
use samovar_api::accounts::MIN_PASSWORD_CHARACTERS;
use tokio::sync::Semaphore;

use crate::service::{ErrorKind, ServiceError, ServiceResult, run_blocking};

const MAX_PASSWORD_CHARACTERS: usize = 256;
/// The number of hashes that may be running or queued.
const MAX_PENDING_HASHES: usize = 64;

/// Computes one hash at a time, which takes 19 MB and one core.
pub struct PasswordHasher {
    hash_permit: Arc<Semaphore>,
    queue_permits: Semaphore,
}

impl Default for PasswordHasher {
    fn default() -> Self {
        Self { hash_permit: Arc::new(Semaphore::new(1)), queue_permits: Semaphore::new(MAX_PENDING_HASHES) }
    }
}

impl PasswordHasher {
    /// Validates the length of a new `password`, and returns its hash as a PHC string.
    pub async fn hash_password(&self, password: String) -> ServiceResult<String> {
        let character_count = password.chars().count();
        if !(MIN_PASSWORD_CHARACTERS..=MAX_PASSWORD_CHARACTERS).contains(&character_count) {
            return Err(ServiceError::invalid_input(format!(
                "A password must have {MIN_PASSWORD_CHARACTERS} to {MAX_PASSWORD_CHARACTERS} characters, but this one has {character_count}."
            )));
        }
        self.run_exclusively(move || compute_hash(&password)).await
    }

    /// Takes as long without a `stored_hash` as with one, so that the time does not reveal which accounts exist.
    pub async fn verify_password(&self, password: String, stored_hash: Option<String>) -> ServiceResult<bool> {
        self.run_exclusively(move || match stored_hash.and_then(|hash| PasswordHash::new(&hash).ok()) {
            Some(hash) => Ok(Argon2::default().verify_password(password.as_bytes(), &hash).is_ok()),
            None => compute_hash(&password).map(|_| false),
        })
        .await
    }

    async fn run_exclusively<T: Send + 'static>(
        &self,
        task: impl FnOnce() -> ServiceResult<T> + Send + 'static,
    ) -> ServiceResult<T> {
        let _queue_permit = self.queue_permits.try_acquire().map_err(|_| {
            ServiceError::new(ErrorKind::Throttled, "Too many logins are in progress. Try again in a few seconds.")
        })?;
        let hash_permit = self.hash_permit.clone().acquire_owned().await.map_err(anyhow::Error::from)?;
        // The task owns the permit, because it continues if this future is dropped.
        run_blocking(move || {
            let _hash_permit = hash_permit;
            task()
        })
        .await
    }
}

fn compute_hash(password: &str) -> ServiceResult<String> {
    let hash = Argon2::default().hash_password(password.as_bytes());
    Ok(hash.map_err(|error| anyhow::anyhow!("cannot hash the password: {error}"))?.to_string())
}
