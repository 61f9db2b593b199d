//! The login form. It precedes the app, and covers it when the session ends.
//!
//! Invariant: the URL survives a login, and so do unsaved edits if the same user logs in again.

use leptos::prelude::*;
use leptos::task::spawn_local;
use leptos::{ev, html};
use samovar_api::Route;
use samovar_api::accounts::{AccountPassword, Identity, LoginState, NewSession, OidcCallback, OidcRedirect, Role};
use web_sys::UrlSearchParams;

use super::widgets::{TextField, draw_error};
use crate::api::{self, ApiResult};
use crate::current_user::CurrentUser;
use crate::workspace::get_session_storage;

/// Holds the ticket and the page's query string during a visit to the OpenID Connect provider.
const OIDC_STORAGE_KEY: &str = "samovar.oidc";

/// Completes a login from which the provider has redirected. Returns the state after it, and its error.
pub async fn load_login_state() -> (LoginState, Option<String>) {
    api::take_token();
    let error = finish_oidc_login().await.and_then(Result::err);
    // Only a server without accounts rejects this request, and the app then shows the cause.
    let state = api::send_json(Route::LoginState, &()).await;
    (state.unwrap_or(LoginState { identity: Some(Identity { user: None, role: Role::Admin }), has_oidc: false }), error)
}

/// `None` unless the URL is the provider's response to a login of this browser tab.
async fn finish_oidc_login() -> Option<Result<(), String>> {
    let storage = get_session_storage()?;
    let stored_login = storage.get_item(OIDC_STORAGE_KEY).ok()??;
    _ = storage.remove_item(OIDC_STORAGE_KEY);
    let (ticket, original_query): (String, String) = serde_json::from_str(&stored_login).ok()?;
    let response = UrlSearchParams::new_with_str(&location().search().ok()?).ok()?;
    let state = response.get("state")?;
    api::replace_url_query(&original_query);
    let Some(code) = response.get("code") else {
        let cause = response.get("error_description").or_else(|| response.get("error")).unwrap_or_default();
        return Some(Err(tr!("The provider refused the login: {cause}", cause)));
    };
    let session = api::send_json::<NewSession>(Route::FinishOidcLogin, &OidcCallback { ticket, state, code }).await;
    Some(session.map(|session| api::store_token(&session.token)).map_err(|error| error.message))
}

async fn start_oidc_login() -> ApiResult<()> {
    let OidcRedirect { url, ticket } = api::send_json(Route::StartOidcLogin, &()).await?;
    let stored_login = serde_json::to_string(&(ticket, location().search().unwrap_or_default()))?;
    _ = get_session_storage().map(|storage| storage.set_item(OIDC_STORAGE_KEY, &stored_login));
    _ = location().assign(&url);
    Ok(())
}

/// Renders `app` once the user is known.
#[component]
pub fn LoginGate(state: LoginState, error: Option<String>, #[prop(into)] app: ViewFn) -> impl IntoView {
    let LoginState { identity, has_oidc } = state;
    let is_started = RwSignal::new(false);
    let start_app = move |identity: Identity| {
        // Requests stay blocked, so that nothing of the previous user is sent under the new session.
        if CurrentUser::get().identity().is_some_and(|previous_identity| *previous_identity != identity) {
            _ = location().reload();
            return;
        }
        if identity.user.is_some() {
            api::begin_session();
        }
        if !is_started.get_untracked() {
            CurrentUser::initialize(identity);
            is_started.set(true);
        }
    };
    identity.into_iter().for_each(start_app);
    let error = RwSignal::new(error);
    view! {
        {move || is_started.get().then(|| untrack(|| app.run()))}
        <Show when=move || !is_started.get() || api::is_session_ended()>
            <LoginForm has_oidc error on_login=Callback::new(start_app) />
        </Show>
    }
}

#[component]
fn LoginForm(has_oidc: bool, error: RwSignal<Option<String>>, on_login: Callback<Identity>) -> impl IntoView {
    let previous_name = CurrentUser::get().name();
    let name = RwSignal::new(previous_name.unwrap_or_default().to_owned());
    let password = RwSignal::new(String::new());
    let is_busy = RwSignal::new(false);
    let log_in = move |event: ev::SubmitEvent| {
        event.prevent_default();
        is_busy.set(true);
        error.set(None);
        let login =
            AccountPassword { name: name.get_untracked().trim().to_owned(), password: password.get_untracked() };
        spawn_local(async move {
            let session = api::send_json::<NewSession>(Route::LogIn, &login).await;
            is_busy.set(false);
            match session {
                Ok(session) => {
                    api::store_token(&session.token);
                    on_login.run(session.identity);
                }
                Err(cause) => error.set(Some(cause.message)),
            }
        });
    };
    let log_in_with_provider =
        move |_| spawn_local(async move { error.set(start_oidc_login().await.err().map(|cause| cause.message)) });
    let dialog = NodeRef::<html::Dialog>::new();
    dialog.on_load(|dialog| _ = dialog.show_modal());
    // A browser closes a dialog on a repeated Escape, even if its `cancel` event is prevented.
    let reopen = move |_| _ = dialog.try_get_untracked().flatten().map(|dialog| dialog.show_modal());
    view! {
        <dialog class="login" aria-label=tr!("Log in") node_ref=dialog on:close=reopen>
            <form on:submit=log_in>
                <header class="row"><img src="favicon.svg" alt="" /><h2>{tr!("Log in to Samovar")}</h2></header>
                {previous_name.map(|_| view! { <p class="muted">{tr!("Your session has ended. Log in to continue.")}</p> })}
                {draw_error(error)}
                <TextField label=tr!("User name") value=name autocomplete="username" />
                <TextField label=tr!("Password") value=password kind="password" autocomplete="current-password" />
                <button class="button primary" type="submit" disabled=move || is_busy.get()>{tr!("Log in")}</button>
                <button class="button" type="button" hidden=!has_oidc on:click=log_in_with_provider>{tr!("Use single sign-on")}</button>
            </form>
        </dialog>
    }
}
