//! The page on which users change their password, and manage their sessions and API tokens.

use leptos::prelude::*;
use samovar_api::Route;
use samovar_api::accounts::{
    AccountDetails, CredentialSummary, DEFAULT_TOKEN_DAYS, PasswordChange, Role, TokenRequest,
};

use super::widgets::{
    RemoteData, RoleField, TextField, describe_role, draw_error, draw_table, format_optional_time, get_role_label,
};
use crate::ui::format::format_date_time;
use crate::ui::{Dialog, Icon, icons, show_toast};

type AccountData = RemoteData<AccountDetails>;

#[component]
pub fn AccountPage() -> impl IntoView {
    let data = AccountData::load(Route::ReadAccount);
    view! {
        <section class="page accounts" aria-label=tr!("Your account")>
            <header class="page-header"><h2>{tr!("Your account")}</h2></header>
            <div class="accounts-content">
                {draw_error(data.error)}
                {move || data.value.get().map(|details| draw_details(data, details))}
            </div>
        </section>
    }
}

fn draw_details(data: AccountData, details: AccountDetails) -> impl IntoView {
    let AccountDetails { account, credentials, current_session } = details;
    let role = account.role;
    let draw_row = move |credential: CredentialSummary| {
        let CredentialSummary { id, label, token_role, creation_time, last_use_time, expiry_time } = credential;
        let action = match id == current_session {
            true => view! { <span class="badge accent">{tr!("This session")}</span> }.into_any(),
            false => {
                let revoke = move |_| data.send_change(Route::RevokeCredential, id, |()| ());
                view! { <button class="button small danger" on:click=revoke>{tr!("Revoke")}</button> }.into_any()
            }
        };
        view! {
            <tr>
                <td class="ellipsis wide" title=label.clone()>{label.clone()}</td>
                {token_role.map(|role| view! { <td>{get_role_label(role)}</td> })}
                <td>{format_date_time(creation_time)}</td>
                <td>{format_optional_time(last_use_time)}</td>
                <td>{format_date_time(expiry_time)}</td>
                <td>{action}</td>
            </tr>
        }
    };
    let (tokens, sessions): (Vec<_>, Vec<_>) =
        credentials.into_iter().partition(|credential| credential.token_role.is_some());
    let [created, last_used, expires] = [tr!("Created"), tr!("Last used"), tr!("Expires")];
    let token_table = (!tokens.is_empty()).then(|| {
        let rows = tokens.into_iter().map(draw_row).collect_view();
        draw_table(tr!("API tokens"), &[tr!("Name"), tr!("Role"), created, last_used, expires], rows)
    });
    let session_rows = sessions.into_iter().map(draw_row).collect_view();
    view! {
        <div class="row">
            <div class="spacer">
                <h3>{account.name}" "<span class="badge">{get_role_label(role)}</span></h3>
                <p class="muted">{describe_role(role)}</p>
            </div>
            <button class="button" hidden=account.is_oidc on:click=move |_| open_password_dialog(data)>
                {tr!("Change password")}
            </button>
        </div>
        <h3>{tr!("Sessions")}</h3>
        {draw_table(tr!("Sessions"), &[tr!("Address and browser"), created, last_used, expires], session_rows)}
        <div class="row">
            <div class="spacer">
                <h3>{tr!("API tokens")}</h3>
                <p class="muted">{tr!("A token lets a program, such as Prometheus or Airflow, call this server under your name.")}</p>
            </div>
            <button class="button" on:click=move |_| open_token_dialog(data, role)>
                <Icon icon=icons::LuPlus />{tr!("New token")}
            </button>
        </div>
        {token_table}
    }
}

fn open_password_dialog(data: AccountData) {
    let [current_password, new_password] = [(); 2].map(|()| data.create_signal(String::new()));
    let change_password = move || {
        let change = PasswordChange {
            current_password: current_password.get_untracked(),
            new_password: new_password.get_untracked(),
        };
        data.send_change(Route::ChangePassword, change, |()| show_toast(tr!("Your password was changed.")));
    };
    Dialog::new(tr!("Change password")).with_button(tr!("Change"), "primary", change_password).open(move || {
        view! {
            <TextField label=tr!("Current password") value=current_password kind="password" autocomplete="current-password" />
            <TextField label=tr!("New password") value=new_password kind="password" autocomplete="new-password" />
            <p class="faint">{tr!("Your other sessions will end.")}</p>
        }
    });
}

fn open_token_dialog(data: AccountData, max_role: Role) {
    let name = data.create_signal(String::new());
    let role = data.create_signal(Role::Viewer);
    let lifetime_days = data.create_signal(DEFAULT_TOKEN_DAYS.to_string());
    let create_token = move || {
        let lifetime_days = lifetime_days.get_untracked().parse().unwrap_or_default();
        let request = TokenRequest { name: name.get_untracked(), role: role.get_untracked(), lifetime_days };
        data.send_change(Route::CreateToken, request, show_new_token);
    };
    Dialog::new(tr!("New token")).with_button(tr!("Create"), "primary", create_token).open(move || {
        view! {
            <TextField label=tr!("Name") value=name />
            <RoleField role max_role />
            <TextField label=tr!("Days until it expires") value=lifetime_days kind="number" />
        }
    });
}

fn show_new_token(token: String) {
    Dialog::new(tr!("Your new token")).open(move || {
        let select_all = |event: leptos::ev::FocusEvent| event_target::<web_sys::HtmlInputElement>(&event).select();
        view! {
            <p>{tr!("Copy it now. It cannot be shown again.")}</p>
            <input class="input mono" readonly size="70" aria-label=tr!("Token") value=token on:focus=select_all />
        }
    });
}
