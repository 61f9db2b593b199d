//! The controls and the state that the account pages share.

use leptos::prelude::*;
use leptos::task::spawn_local;
use samovar_api::Route;
use samovar_api::accounts::{MIN_PASSWORD_CHARACTERS, Role};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::api;
use crate::ui::format::format_date_time;
use crate::ui::{Icon, icons, show_error_toast};

/// The response of a GET route, which is loaded again after each change.
pub struct RemoteData<T> {
    pub value: RwSignal<Option<T>>,
    pub error: RwSignal<Option<String>>,
    reload: Trigger,
    owner: StoredValue<Owner>,
}

impl<T> Clone for RemoteData<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for RemoteData<T> {}

impl<T: DeserializeOwned + Send + Sync + 'static> RemoteData<T> {
    pub fn load(route: Route) -> Self {
        let owner = StoredValue::new(Owner::current().unwrap_or_default());
        let data = Self { value: RwSignal::new(None), error: RwSignal::new(None), reload: Trigger::new(), owner };
        api::load_latest(
            move || {
                data.reload.track();
                api::send_json::<T>(route, &())
            },
            move |response| {
                data.error.set(response.as_ref().err().map(|error| error.message.clone()));
                data.value.set(response.ok());
            },
        );
        data
    }

    /// Creates the state of a dialog, which outlives the row or the menu that opens it.
    pub fn create_signal<V: Send + Sync + 'static>(self, value: V) -> RwSignal<V> {
        self.owner.read_value().with(|| RwSignal::new(value))
    }

    /// Sends `body` to `route`, and then calls `on_success` or shows the error.
    pub fn send_change<R: DeserializeOwned>(
        self,
        route: Route,
        body: impl Serialize + 'static,
        on_success: impl FnOnce(R) + 'static,
    ) {
        spawn_local(async move {
            match api::send_json(route, &body).await {
                Ok(response) => on_success(response),
                Err(error) => show_error_toast(error.message),
            }
            self.reload.notify();
        });
    }
}

pub fn get_role_label(role: Role) -> &'static str {
    match role {
        Role::Viewer => tr!("Viewer"),
        Role::Operator => tr!("Operator"),
        Role::Editor => tr!("Editor"),
        Role::Admin => tr!("Admin"),
    }
}

pub fn describe_role(role: Role) -> &'static str {
    match role {
        Role::Viewer => tr!("Reads files, reviews and run status, without passwords."),
        Role::Operator => tr!("Reads files and logs without passwords, and starts and stops saved files."),
        Role::Editor => tr!("Saves, previews and runs any document. This equals a shell on the server."),
        Role::Admin => tr!("Does what an editor does, manages users, and reads the audit log."),
    }
}

pub fn format_optional_time(time: Option<i64>) -> String {
    time.map_or_else(|| tr!("Never").to_owned(), format_date_time)
}

pub fn draw_error(error: RwSignal<Option<String>>) -> impl IntoView {
    move || {
        error
            .get()
            .map(|text| view! { <p class="notice error" role="alert"><Icon icon=icons::LuCircleAlert />{text}</p> })
    }
}

/// A required input. A new password also shows and enforces its minimum length.
#[component]
pub fn TextField(
    label: &'static str,
    value: RwSignal<String>,
    #[prop(default = "text")] kind: &'static str,
    #[prop(default = "off")] autocomplete: &'static str,
) -> impl IntoView {
    let min_length = (autocomplete == "new-password").then_some(MIN_PASSWORD_CHARACTERS);
    view! {
        <label class="account-field">
            {label}
            <input class="input" type=kind required autocomplete=autocomplete autocapitalize="off" spellcheck="false"
                minlength=min_length placeholder=min_length.map(|count| tr!("At least {count} characters", count))
                prop:value=move || value.get() on:input=move |event| value.set(event_target_value(&event)) />
        </label>
    }
}

/// Offers the roles up to `max_role`.
#[component]
pub fn RoleSelect(
    #[prop(into)] label: String,
    role: Role,
    #[prop(default = Role::Admin)] max_role: Role,
    on_change: impl Fn(Role) + 'static,
) -> impl IntoView {
    let draw_option = move |option: Role| {
        view! { <option value=option.as_str() selected={option == role}>{get_role_label(option)}</option> }
    };
    let options = Role::ALL.into_iter().filter(|option| *option <= max_role).map(draw_option).collect_view();
    let handle_change = move |event| event_target_value(&event).parse::<Role>().into_iter().for_each(&on_change);
    view! { <select class="input" aria-label=label on:change=handle_change>{options}</select> }
}

/// A [`RoleSelect`] for a form, with the description of the selected role.
#[component]
pub fn RoleField(role: RwSignal<Role>, #[prop(default = Role::Admin)] max_role: Role) -> impl IntoView {
    view! {
        <label class="account-field">
            {tr!("Role")}
            <RoleSelect label=tr!("Role") role=role.get_untracked() max_role on_change=move |selected| role.set(selected) />
            <span class="faint">{move || describe_role(role.get())}</span>
        </label>
    }
}

/// Draws a table whose last column, of buttons, has no visible title.
pub fn draw_table(label: &'static str, titles: &[&'static str], rows: impl IntoView + 'static) -> AnyView {
    let titles = titles.iter().map(|title| view! { <th scope="col">{*title}</th> }).collect_view();
    view! {
        <table class="listing" aria-label=label>
            <thead><tr>{titles}<th scope="col"><span class="visually-hidden">{tr!("Actions")}</span></th></tr></thead>
            <tbody>{rows}</tbody>
        </table>
    }
    .into_any()
}
