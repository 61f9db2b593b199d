//! The page on which an admin adds users, assigns their roles and revokes their access.

use leptos::prelude::*;
use samovar_api::Route;
use samovar_api::accounts::{Account, AccountName, AccountPassword, NewAccount, Role, RoleAssignment};

use super::widgets::{RemoteData, RoleField, RoleSelect, TextField, draw_error, draw_table, format_optional_time};
use crate::ui::{Choice, Dialog, Icon, icons, open_menu_at, show_toast};

type AccountList = RemoteData<Vec<Account>>;

#[component]
pub fn UsersPage() -> impl IntoView {
    let accounts = AccountList::load(Route::ListAccounts);
    let rows =
        move || accounts.value.get().into_iter().flatten().map(|account| draw_row(accounts, account)).collect_view();
    view! {
        <section class="page accounts" aria-label=tr!("Users")>
            <header class="page-header">
                <h2 class="spacer">{tr!("Users")}</h2>
                <button class="button primary" on:click=move |_| open_add_dialog(accounts)><Icon icon=icons::LuPlus />{tr!("Add a user")}</button>
            </header>
            <div class="accounts-content">
                {draw_error(accounts.error)}
                {draw_table(tr!("Users"), &[tr!("User name"), tr!("Role"), tr!("Login"), tr!("Last login")], rows)}
            </div>
        </section>
    }
}

fn draw_row(accounts: AccountList, account: Account) -> impl IntoView + use<> {
    let Account { name, role, is_oidc, is_role_from_claim, last_login_time } = account;
    let stored_name = StoredValue::new(name.clone());
    let assign_role = move |role| {
        accounts.send_change(Route::AssignRole, RoleAssignment { name: stored_name.get_value(), role }, |()| ());
    };
    let open_menu = move |event| {
        let name = stored_name.get_value();
        let build_choice = |title, icon, action: fn(AccountList, String)| {
            let name = name.clone();
            Choice::new(title, icon, move || action(accounts, name.clone()))
        };
        let mut choices = vec![
            build_choice(tr!("Revoke sessions and tokens"), icons::LuBan, revoke_access),
            build_choice(tr!("Remove"), icons::LuTrash2, open_remove_dialog),
        ];
        if !is_oidc {
            choices.insert(0, build_choice(tr!("Reset the password"), icons::LuKeyRound, open_reset_dialog));
        }
        open_menu_at(&event, &name, choices);
    };
    let login = match (is_oidc, is_role_from_claim) {
        (false, _) => tr!("Password"),
        (true, false) => tr!("Single sign-on"),
        (true, true) => tr!("Single sign-on, with the provider's role"),
    };
    let (role_label, menu_label) = (tr!("Role of {name}", name), tr!("Actions for {name}", name));
    view! {
        <tr>
            <th scope="row" class="ellipsis wide">{name}</th>
            <td><RoleSelect label=role_label role on_change=assign_role /></td>
            <td>{login}</td>
            <td>{format_optional_time(last_login_time)}</td>
            <td><button class="icon-button" aria-label=menu_label on:click=open_menu><Icon icon=icons::LuEllipsis /></button></td>
        </tr>
    }
}

fn open_add_dialog(accounts: AccountList) {
    let [name, password] = [(); 2].map(|()| accounts.create_signal(String::new()));
    let (role, is_oidc) = (accounts.create_signal(Role::Viewer), accounts.create_signal(false));
    let add_account = move || {
        let account = NewAccount {
            name: name.get_untracked().trim().to_owned(),
            role: role.get_untracked(),
            password: (!is_oidc.get_untracked()).then(|| password.get_untracked()),
        };
        accounts.send_change(Route::AddAccount, account, |()| ());
    };
    Dialog::new(tr!("Add a user")).with_button(tr!("Add"), "primary", add_account).open(move || {
        view! {
            <TextField label=tr!("User name") value=name />
            <RoleField role />
            <label class="row">
                <input type="checkbox" on:change=move |event| is_oidc.set(event_target_checked(&event)) />
                {tr!("Logs in with single sign-on, under this name")}
            </label>
            <Show when=move || !is_oidc.get()>
                <TextField label=tr!("Password") value=password kind="password" autocomplete="new-password" />
            </Show>
        }
    });
}

fn open_reset_dialog(accounts: AccountList, name: String) {
    let password = accounts.create_signal(String::new());
    let dialog = Dialog::new(tr!("Reset the password of {name}", name));
    let reset_password = move || {
        let body = AccountPassword { name: name.clone(), password: password.get_untracked() };
        accounts.send_change(Route::ResetPassword, body, |()| show_toast(tr!("The password was reset.")));
    };
    dialog.with_button(tr!("Reset"), "primary", reset_password).open(move || {
        view! {
            <TextField label=tr!("New password") value=password kind="password" autocomplete="new-password" />
            <p class="faint">{tr!("The user's sessions will end.")}</p>
        }
    });
}

fn revoke_access(accounts: AccountList, name: String) {
    let message = tr!("The sessions and API tokens of {name} were revoked.", name);
    accounts.send_change(Route::RevokeAccess, AccountName { name }, |()| show_toast(message));
}

fn open_remove_dialog(accounts: AccountList, name: String) {
    let dialog = Dialog::new(tr!("Remove {name}?", name));
    let remove = move || accounts.send_change(Route::RemoveAccount, AccountName { name: name.clone() }, |()| ());
    dialog
        .with_button(tr!("Remove"), "danger", remove)
        .open(|| view! { <p>{tr!("The user's sessions, API tokens and unsaved changes are deleted.")}</p> });
}
