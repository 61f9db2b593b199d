//! Access control for Carte's API: HTTP basic authentication, and rejection of cross-site browser requests.

use axum::http::{HeaderMap, StatusCode, header};
use base64::prelude::*;
use samovar_api::accounts::{Identity, Role};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::http::{ApiError, ApiResult, AuthMode};

#[derive(Clone, Debug)]
pub enum CarteCredentials {
    /// A digest of the one user and password, so that comparison time does not depend on their length.
    Password([u8; 32]),
    /// The name of an account, with one of its API tokens as the password.
    ApiTokens,
}

impl CarteCredentials {
    pub fn from_password(user: &str, password: &str) -> Self {
        Self::Password(Sha256::digest(format!("{user}:{password}")).into())
    }

    pub(super) async fn authenticate(&self, headers: &HeaderMap, mode: &AuthMode) -> ApiResult<Identity> {
        // A browser resends cached credentials, and Carte starts runs on a plain GET.
        let is_from_web_page =
            headers.contains_key(header::ORIGIN) || headers.get("sec-fetch-site").is_some_and(|site| site != "none");
        if is_from_web_page {
            return Err(ApiError::new(StatusCode::FORBIDDEN, "Carte's API does not accept requests from web pages."));
        }
        let encoded_credentials =
            headers.get(header::AUTHORIZATION).and_then(|value| value.as_bytes().strip_prefix(b"Basic "));
        let bytes = encoded_credentials.and_then(|encoded| BASE64_STANDARD.decode(encoded).ok()).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let (user, password) = text.split_once(':').unwrap_or_default();
        match (mode, self) {
            (AuthMode::Accounts(authenticator), _) => match authenticator.store.find_credential(password).await? {
                Some(token) if !token.is_session && token.user.eq_ignore_ascii_case(user) => Ok(token.to_identity()),
                _ => Err(ApiError::new(StatusCode::UNAUTHORIZED, "Invalid user name or API token.")),
            },
            (_, Self::Password(digest)) if bool::from(Sha256::digest(&bytes)[..].ct_eq(digest)) => {
                Ok(Identity { user: Some(user.to_owned()), role: Role::Admin })
            }
            _ => Err(ApiError::new(StatusCode::UNAUTHORIZED, "Invalid user name or password.")),
        }
    }
}
