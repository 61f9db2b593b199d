//! Starts sessions, from a password or through OpenID Connect. Every attempt passes through the throttle.

use std::net::IpAddr;
use std::time::Duration;

use samovar_api::accounts::{AccountPassword, NewSession, OidcCallback, OidcRedirect, PasswordChange};

use super::oidc::OidcUser;
use super::throttle::LoginThrottle;
use super::{AccountStore, Credential, OidcProvider};
use crate::service::{ErrorKind, ServiceError, ServiceResult};

/// The origin of a request.
#[derive(Clone)]
pub struct Client {
    pub address: IpAddr,
    pub user_agent: String,
}

/// The accounts of a server, and the state of its logins.
pub struct Authenticator {
    pub store: AccountStore,
    oidc: Option<OidcProvider>,
    session_lifetime: Duration,
    throttle: LoginThrottle,
}

impl Authenticator {
    pub fn new(store: AccountStore, oidc: Option<OidcProvider>, session_lifetime: Duration) -> Self {
        Self { store, oidc, session_lifetime, throttle: LoginThrottle::default() }
    }

    pub fn has_oidc(&self) -> bool {
        self.oidc.is_some()
    }

    pub async fn log_in(&self, login: AccountPassword, client: &Client) -> ServiceResult<NewSession> {
        let verified_hash = self.verify_password(&login.name, login.password, client).await?;
        let verified_hash = verified_hash
            .ok_or_else(|| ServiceError::new(ErrorKind::Unauthenticated, "Invalid user name or password."))?;
        self.create_session(&login.name, Some(&verified_hash), client).await
    }

    pub async fn change_password(
        &self,
        session: &Credential,
        change: PasswordChange,
        client: &Client,
    ) -> ServiceResult<()> {
        if self.verify_password(&session.user, change.current_password, client).await?.is_none() {
            return Err(ServiceError::invalid_input("The current password is incorrect."));
        }
        self.store.set_password(&session.user, change.new_password, Some(session.id)).await
    }

    pub async fn start_oidc_login(&self) -> ServiceResult<OidcRedirect> {
        self.get_provider()?.build_redirect().await
    }

    /// Returns the user whom the provider has authenticated, who may have no role.
    pub async fn verify_oidc_callback(&self, callback: OidcCallback, client: &Client) -> ServiceResult<OidcUser> {
        let provider = self.get_provider()?;
        let attempt = self.throttle.begin_attempt(client.address, None)?;
        let user = provider.exchange_code(callback).await?;
        self.throttle.record_success(attempt);
        Ok(user)
    }

    pub async fn log_in_oidc_user(&self, user: &OidcUser, client: &Client) -> ServiceResult<NewSession> {
        self.create_session(&self.store.resolve_oidc_account(user).await?, None, client).await
    }

    fn get_provider(&self) -> ServiceResult<&OidcProvider> {
        self.oidc.as_ref().ok_or_else(|| ServiceError::invalid_input("This server has no OpenID Connect provider."))
    }

    /// Returns the account's password hash if `password` matches it.
    async fn verify_password(&self, name: &str, password: String, client: &Client) -> ServiceResult<Option<String>> {
        let attempt = self.throttle.begin_attempt(client.address, Some(name))?;
        let stored_hash = self.store.find_password_hash(name).await?;
        if !self.store.hasher.verify_password(password, stored_hash.clone()).await? {
            return Ok(None);
        }
        self.throttle.record_success(attempt);
        Ok(stored_hash)
    }

    async fn create_session(&self, name: &str, hash: Option<&str>, client: &Client) -> ServiceResult<NewSession> {
        let label = format!("{} {}", client.address, client.user_agent);
        self.store.create_session(name, hash, label.trim_end(), self.session_lifetime).await
    }
}
