//! The routes that log in, manage the sender's own account, and let an admin manage the others.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::{Extension, Json};
use samovar_api::accounts::{
    AUDIT_PAGE_SIZE, Account, AccountDetails, AccountName, AccountPassword, AuditEntry, AuditQuery, CredentialId,
    Identity, LoginState, NewAccount, NewSession, OidcCallback, OidcRedirect, PasswordChange, RoleAssignment,
    TokenRequest,
};

use crate::http::audit::LoginUser;
use crate::http::{ApiError, ApiResult};
use crate::service::accounts::{Authenticator, Client, Credential};

/// Rejects the request on a server without accounts.
pub struct Accounts(Arc<Authenticator>);

/// Rejects an API token, which could otherwise create another with a higher role or a later expiry.
pub struct Session(Credential);

type LoginResponse = (Extension<LoginUser>, ApiResult<Json<NewSession>>);

impl<S: Send + Sync> FromRequestParts<S> for Accounts {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> ApiResult<Self> {
        let accounts = parts.extensions.get().cloned().map(Self);
        accounts.ok_or_else(|| ApiError::bad_request("This server has no accounts. Start it with --accounts."))
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Session {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> ApiResult<Self> {
        let session = parts.extensions.get::<Credential>().filter(|credential| credential.is_session);
        let message = "An API token cannot manage its own account. Log in instead.";
        session.cloned().map(Self).ok_or_else(|| ApiError::new(StatusCode::FORBIDDEN, message))
    }
}

pub async fn get_login_state(
    identity: Option<Extension<Identity>>,
    authenticator: Option<Extension<Arc<Authenticator>>>,
) -> Json<LoginState> {
    Json(LoginState {
        identity: identity.map(|Extension(identity)| identity),
        has_oidc: authenticator.is_some_and(|authenticator| authenticator.has_oidc()),
    })
}

pub async fn log_in(
    Accounts(accounts): Accounts,
    Extension(client): Extension<Client>,
    Json(login): Json<AccountPassword>,
) -> LoginResponse {
    // An unknown name is not recorded: it may be a password that was typed into the wrong field.
    let user = accounts.store.get_account(&login.name).await.ok().map(|account| account.name);
    (Extension(LoginUser(user)), accounts.log_in(login, &client).await.map(Json).map_err(ApiError::from))
}

pub async fn start_oidc_login(Accounts(accounts): Accounts) -> ApiResult<Json<OidcRedirect>> {
    Ok(Json(accounts.start_oidc_login().await?))
}

pub async fn finish_oidc_login(
    Accounts(accounts): Accounts,
    Extension(client): Extension<Client>,
    Json(callback): Json<OidcCallback>,
) -> ApiResult<LoginResponse> {
    let user = accounts.verify_oidc_callback(callback, &client).await?;
    let session = accounts.log_in_oidc_user(&user, &client).await;
    let name = session.as_ref().map_or(Some(user.name), |session| session.identity.user.clone());
    Ok((Extension(LoginUser(name)), session.map(Json).map_err(ApiError::from)))
}

pub async fn log_out(Accounts(accounts): Accounts, Session(session): Session) -> ApiResult<Json<()>> {
    Ok(Json(accounts.store.revoke_credentials(&session.user, Some(session.id)).await?))
}

pub async fn read_account(Accounts(accounts): Accounts, Session(session): Session) -> ApiResult<Json<AccountDetails>> {
    Ok(Json(AccountDetails {
        account: accounts.store.get_account(&session.user).await?,
        credentials: accounts.store.list_credentials(&session.user).await?,
        current_session: session.id,
    }))
}

pub async fn change_password(
    Accounts(accounts): Accounts,
    Session(session): Session,
    Extension(client): Extension<Client>,
    Json(change): Json<PasswordChange>,
) -> ApiResult<Json<()>> {
    Ok(Json(accounts.change_password(&session, change, &client).await?))
}

pub async fn create_token(
    Accounts(accounts): Accounts,
    Session(session): Session,
    Json(request): Json<TokenRequest>,
) -> ApiResult<Json<String>> {
    Ok(Json(accounts.store.create_token(&session.user, &request).await?))
}

pub async fn revoke_credential(
    Accounts(accounts): Accounts,
    Session(session): Session,
    Json(id): Json<CredentialId>,
) -> ApiResult<Json<()>> {
    Ok(Json(accounts.store.revoke_credentials(&session.user, Some(id)).await?))
}

pub async fn list_accounts(Accounts(accounts): Accounts) -> ApiResult<Json<Vec<Account>>> {
    Ok(Json(accounts.store.list_accounts().await?))
}

pub async fn add_account(Accounts(accounts): Accounts, Json(account): Json<NewAccount>) -> ApiResult<Json<()>> {
    Ok(Json(accounts.store.add_account(account).await?))
}

pub async fn assign_role(Accounts(accounts): Accounts, Json(body): Json<RoleAssignment>) -> ApiResult<Json<()>> {
    Ok(Json(accounts.store.assign_role(&body.name, body.role).await?))
}

pub async fn reset_password(Accounts(accounts): Accounts, Json(body): Json<AccountPassword>) -> ApiResult<Json<()>> {
    Ok(Json(accounts.store.set_password(&body.name, body.password, None).await?))
}

pub async fn revoke_access(Accounts(accounts): Accounts, Json(account): Json<AccountName>) -> ApiResult<Json<()>> {
    Ok(Json(accounts.store.revoke_credentials(&account.name, None).await?))
}

pub async fn remove_account(Accounts(accounts): Accounts, Json(account): Json<AccountName>) -> ApiResult<Json<()>> {
    Ok(Json(accounts.store.remove_account(&account.name).await?))
}

pub async fn list_audit_entries(
    Accounts(accounts): Accounts,
    Json(query): Json<AuditQuery>,
) -> ApiResult<Json<Vec<AuditEntry>>> {
    Ok(Json(accounts.store.list_audit_entries(&query, AUDIT_PAGE_SIZE).await?))
}
