//! The login, the user's own account, and the admin's pages. Entry point: [`LoginGate`].

mod audit;
mod login;
mod own_account;
mod users;
mod widgets;

use leptos::prelude::*;
use leptos::task::spawn_local;
use samovar_api::Route;

pub use self::audit::AuditPage;
pub use self::login::{LoginGate, load_login_state};
pub use self::own_account::AccountPage;
pub use self::users::UsersPage;
use self::widgets::get_role_label;
use crate::api;
use crate::current_user::CurrentUser;
use crate::ui::{Icon, IconButton, icons, show_error_toast};
use crate::workspace::page::{Page, Pages};

/// The user's name and role at the bottom of the sidebar, on a server with accounts.
#[component]
pub fn UserBar() -> impl IntoView {
    let pages = expect_context::<Pages>();
    let user = CurrentUser::get();
    let log_out = |_| {
        spawn_local(async {
            match api::send_json::<()>(Route::LogOut, &()).await {
                Ok(()) => {
                    api::store_token("");
                    _ = location().reload();
                }
                Err(error) => show_error_toast(error.message),
            }
        });
    };
    user.name().zip(user.identity()).map(|(name, identity)| {
        view! {
            <div class="user-bar">
                <button class="list-item" title=tr!("Your account") aria-current=move || pages.is_open(Page::Account).to_string()
                    on:click=move |_| pages.open(Page::Account)>
                    <Icon icon=icons::LuUserRound />
                    <span class="ellipsis spacer">{name}</span>
                    <span class="badge">{get_role_label(identity.role)}</span>
                </button>
                <IconButton icon=icons::LuLogOut label=tr!("Log out") on:click=log_out />
            </div>
        }
    })
}
