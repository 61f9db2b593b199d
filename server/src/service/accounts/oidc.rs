//! OpenID Connect's authorization code flow, with PKCE, a state and a nonce. Entry point: [`OidcProvider`].
//!
//! Invariant: a login in progress uses no server memory and no cookie. The browser holds a random ticket, from which
//! the state, the nonce and the PKCE verifier are derived with a key of this process.

use std::net::IpAddr;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use base64::prelude::*;
use futures_util::future::BoxFuture;
use openidconnect::core::{CoreAuthenticationFlow, CoreClient, CoreGenderClaim, CoreIdToken, CoreProviderMetadata};
use openidconnect::url::Url;
use openidconnect::{
    AdditionalClaims, AsyncHttpClient, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet,
    EndpointNotSet, EndpointSet, HttpRequest, HttpResponse, IssuerUrl, Nonce, OAuth2TokenResponse, PkceCodeChallenge,
    PkceCodeVerifier, RedirectUrl, Scope, TokenResponse, UserInfoClaims,
};
use samovar_api::accounts::{OidcCallback, OidcRedirect, Role};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use tokio::sync::Mutex;

use super::get_current_time;
use crate::service::{ErrorKind, ServiceError, ServiceResult, generate_secret};

const TICKET_LIFETIME_MS: i64 = 10 * 60 * 1000;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(15);
/// How long the result of a discovery is reused. It limits the requests that anonymous clients can cause, and it is
/// short because the provider's keys rotate.
const DISCOVERY_LIFETIME: Duration = Duration::from_secs(10);

type DiscoveredClient =
    CoreClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointMaybeSet, EndpointMaybeSet>;

pub struct OidcSettings {
    pub issuer: String,
    pub client_id: String,
    /// `None` for a public client.
    pub client_secret: Option<String>,
    /// The scopes besides `openid`.
    pub scopes: Vec<String>,
    pub name_claim: String,
    pub role_claim: String,
    /// Each value of `role_claim` that grants a role.
    pub role_mappings: Vec<(String, Role)>,
}

/// A user whom the provider has authenticated.
pub struct OidcUser {
    /// The issuer and the `sub` claim.
    pub subject: String,
    pub name: String,
    /// The highest role that the claims grant.
    pub role: Option<Role>,
}

#[derive(Debug, Serialize, Deserialize)]
struct OtherClaims {
    #[serde(flatten)]
    claims: Map<String, Value>,
}

impl AdditionalClaims for OtherClaims {}

struct ProviderConnection(reqwest::Client);

impl<'c> AsyncHttpClient<'c> for ProviderConnection {
    type Error = reqwest::Error;
    type Future = BoxFuture<'c, reqwest::Result<HttpResponse>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        Box::pin(async move {
            let response = self.0.execute(request.try_into()?).await?;
            let mut result = HttpResponse::default();
            *result.status_mut() = response.status();
            *result.headers_mut() = response.headers().clone();
            *result.body_mut() = response.bytes().await?.into();
            Ok(result)
        })
    }
}

pub struct OidcProvider {
    settings: OidcSettings,
    issuer: IssuerUrl,
    redirect_url: RedirectUrl,
    connection: ProviderConnection,
    ticket_key: String,
    last_discovery: Mutex<Option<(Instant, Result<CoreProviderMetadata, String>)>>,
}

impl OidcProvider {
    /// Sends no request, so that password logins work while the provider is down.
    pub fn new(settings: OidcSettings, public_url: &str) -> Result<Self> {
        let issuer = IssuerUrl::new(settings.issuer.clone())
            .with_context(|| format!("the issuer {:?} is not a URL", settings.issuer))?;
        ensure!(is_confidential(issuer.url()), "the issuer {:?} must be an https:// URL", settings.issuer);
        _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
        let builder = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(REQUEST_TIMEOUT);
        let builder = if issuer.url().scheme() == "https" { builder.https_only(true) } else { builder.no_proxy() };
        Ok(Self {
            settings,
            issuer,
            redirect_url: RedirectUrl::new(format!("{public_url}/"))?,
            connection: ProviderConnection(builder.build()?),
            ticket_key: generate_secret()?,
            last_discovery: Mutex::default(),
        })
    }

    pub(super) async fn build_redirect(&self) -> ServiceResult<OidcRedirect> {
        let client = self.discover_client().await?;
        let ticket = format!("{}.{}", get_current_time(), generate_secret()?);
        let [state, nonce, verifier] = self.derive_secrets(&ticket);
        let (url, _, _) = client
            .authorize_url(CoreAuthenticationFlow::AuthorizationCode, || CsrfToken::new(state), || Nonce::new(nonce))
            .add_scopes(self.settings.scopes.iter().cloned().map(Scope::new))
            .set_pkce_challenge(PkceCodeChallenge::from_code_verifier_sha256(&PkceCodeVerifier::new(verifier)))
            .url();
        if !is_confidential(&url) {
            return Err(anyhow::anyhow!("The provider's authorization endpoint is not an https:// URL.").into());
        }
        Ok(OidcRedirect { url: url.into(), ticket })
    }

    pub(super) async fn exchange_code(&self, callback: OidcCallback) -> ServiceResult<OidcUser> {
        let [state, nonce, verifier] = self.derive_secrets(&callback.ticket);
        let start_time = callback.ticket.split('.').next().and_then(|time| time.parse::<i64>().ok());
        let is_expired = start_time.is_none_or(|time| get_current_time().saturating_sub(time) > TICKET_LIFETIME_MS);
        if is_expired || !bool::from(state.as_bytes().ct_eq(callback.state.as_bytes())) {
            let message = "The login has expired, or was started in another browser tab. Log in again.";
            return Err(ServiceError::new(ErrorKind::Unauthenticated, message));
        }
        let client = self.discover_client().await?;
        let claims = self.fetch_claims(&client, callback.code, nonce, verifier).await;
        claims.and_then(|claims| self.read_user(&claims)).map_err(|error| {
            ServiceError::new(ErrorKind::Unauthenticated, format!("The OpenID Connect login failed: {error:#}"))
        })
    }

    /// Returns the state, the nonce and the PKCE verifier of `ticket`.
    fn derive_secrets(&self, ticket: &str) -> [String; 3] {
        ["state", "nonce", "verifier"]
            .map(|purpose| hex::encode(Sha256::digest(format!("{purpose} {ticket} {}", self.ticket_key))))
    }

    async fn discover_client(&self) -> ServiceResult<DiscoveredClient> {
        let mut last_discovery = self.last_discovery.lock().await;
        let metadata = match last_discovery.as_ref().filter(|(time, _)| time.elapsed() < DISCOVERY_LIFETIME) {
            Some((_, metadata)) => metadata.clone(),
            None => {
                let metadata = CoreProviderMetadata::discover_async(self.issuer.clone(), &self.connection).await;
                let metadata = metadata.map_err(|error| format!("{:#}", anyhow::Error::from(error)));
                last_discovery.insert((Instant::now(), metadata)).1.clone()
            }
        };
        let metadata = metadata.map_err(|cause| {
            let message = format!("The OpenID Connect provider {} is unavailable: {cause}", self.settings.issuer);
            ServiceError::new(ErrorKind::Unavailable, message)
        })?;
        let client_id = ClientId::new(self.settings.client_id.clone());
        let client_secret = self.settings.client_secret.clone().map(ClientSecret::new);
        let client = CoreClient::from_provider_metadata(metadata, client_id, client_secret);
        Ok(client.set_redirect_uri(self.redirect_url.clone()))
    }

    /// Returns the claims of the verified ID token, or with those of the UserInfo endpoint if it lacks a required one.
    async fn fetch_claims(
        &self,
        client: &DiscoveredClient,
        code: String,
        nonce: String,
        verifier: String,
    ) -> Result<Map<String, Value>> {
        let request = client.exchange_code(AuthorizationCode::new(code))?;
        let request = request.set_pkce_verifier(PkceCodeVerifier::new(verifier));
        let tokens = request.request_async(&self.connection).await?;
        let id_token = tokens.id_token().context("the provider returned no ID token")?;
        let subject = id_token.claims(&client.id_token_verifier(), &Nonce::new(nonce))?.subject().clone();
        let mut claims = decode_claims(id_token)?;
        let has_claim = |name: &str| find_claim(&claims, name).is_some();
        let is_complete = has_claim(&self.settings.name_claim)
            && (self.settings.role_mappings.is_empty() || has_claim(&self.settings.role_claim));
        if !is_complete && let Ok(request) = client.user_info(tokens.access_token().clone(), Some(subject)) {
            let user_info: UserInfoClaims<OtherClaims, CoreGenderClaim> =
                request.request_async(&self.connection).await?;
            let user_info: Map<String, Value> = serde_json::from_value(serde_json::to_value(user_info)?)?;
            claims.extend(user_info);
        }
        Ok(claims)
    }

    fn read_user(&self, claims: &Map<String, Value>) -> Result<OidcUser> {
        let OidcSettings { issuer, name_claim, role_claim, role_mappings, .. } = &self.settings;
        let get_text = |name: &str| {
            find_claim(claims, name).and_then(Value::as_str).with_context(|| format!("there is no claim {name:?}"))
        };
        let name = get_text(name_claim)?;
        let is_email_verified = claims.get("email_verified") == Some(&Value::Bool(true));
        ensure!(name_claim != "email" || is_email_verified, "the provider has not verified the address {name:?}");
        let role_values = match find_claim(claims, role_claim) {
            Some(Value::Array(values)) => values.iter().collect(),
            value => Vec::from_iter(value),
        };
        let is_granted = |expected: &str| role_values.iter().any(|value| value.as_str() == Some(expected));
        let role = role_mappings.iter().filter(|(value, _)| is_granted(value)).map(|(_, role)| *role).max();
        Ok(OidcUser { subject: format!("{issuer} {}", get_text("sub")?), name: name.to_owned(), role })
    }
}

/// Returns every claim of `id_token`, without verifying it. The library's type has only the standard ones.
fn decode_claims(id_token: &CoreIdToken) -> Result<Map<String, Value>> {
    let text = id_token.to_string();
    let payload = text.split('.').nth(1).context("the ID token has no payload")?;
    Ok(serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(payload.trim_end_matches('='))?)?)
}

/// `name` is the name of a claim, or a path such as `realm_access.roles`.
fn find_claim<'a>(claims: &'a Map<String, Value>, name: &str) -> Option<&'a Value> {
    claims.get(name).or_else(|| {
        let (parent, rest) = name.split_once('.')?;
        find_claim(claims.get(parent)?.as_object()?, rest)
    })
}

/// Whether traffic to `url` is encrypted, or stays on this machine.
fn is_confidential(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let is_loopback = host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
    url.scheme() == "https" || url.scheme() == "http" && is_loopback
}
