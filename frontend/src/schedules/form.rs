//! The panel that edits one table of the project file, and its fields. Entry point: [`Form`].
//!
//! Invariant: a field writes to the settings only when the user changes it, so other keys keep their exact values.

use leptos::prelude::*;
use leptos::task::spawn_local;
use samovar_api::Route;
use samovar_api::schedules::TableChange;
use serde::Serialize;

use super::PageState;
use crate::api;
use crate::translation::format_sentence;
use crate::ui::{Dialog, IconButton, focus_after_render, icons};

pub(super) struct Form<T: 'static> {
    pub settings: RwSignal<T>,
    /// The name and the settings of an existing table.
    original: StoredValue<Option<(String, T)>>,
}

impl<T> Clone for Form<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Form<T> {}

/// Returns `None` for a blank `text`.
pub(super) fn to_optional_text(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

pub(super) fn draw_field(label: &'static str, control: AnyView) -> AnyView {
    view! { <label class="schedule-field"><span>{label}</span>{control}</label> }.into_any()
}

impl<T: Clone + Serialize + Send + Sync + 'static> Form<T> {
    /// A new table starts with the settings that `create_settings` returns.
    pub fn new(original: Option<(String, T)>, create_settings: impl FnOnce() -> T) -> Self {
        let settings = original.as_ref().map_or_else(create_settings, |(_, settings)| settings.clone());
        Self { settings: RwSignal::new(settings), original: StoredValue::new(original) }
    }

    pub fn draw_text_field(
        self,
        label: &'static str,
        placeholder: &'static str,
        read: impl FnOnce(T) -> Option<String>,
        write: impl Fn(&mut T, Option<String>) + Send + 'static,
    ) -> AnyView {
        let value = read(self.settings.get_untracked()).unwrap_or_default();
        let handle_input =
            move |event| write(&mut self.settings.write(), to_optional_text(&event_target_value(&event)));
        let input = view! { <input class="input" spellcheck="false" placeholder=placeholder value=value on:input=handle_input /> };
        draw_field(label, input.into_any())
    }

    /// The browser refuses to submit a number outside `0..=max`.
    pub fn draw_number_field(
        self,
        label: &'static str,
        max: u16,
        read: impl FnOnce(T) -> Option<u16>,
        write: impl Fn(&mut T, Option<u16>) + Send + 'static,
    ) -> AnyView {
        let value = read(self.settings.get_untracked()).map(|number| number.to_string());
        let handle_input = move |event| write(&mut self.settings.write(), event_target_value(&event).parse().ok());
        let input = view! { <input class="input" type="number" min="0" max=max value=value on:input=handle_input /> };
        draw_field(label, input.into_any())
    }

    pub fn draw_select<V: Clone + PartialEq + Send + 'static>(
        self,
        label: &'static str,
        choices: Vec<(V, String)>,
        read: impl FnOnce(T) -> V,
        write: impl Fn(&mut T, V) + Send + 'static,
    ) -> AnyView {
        let selected_value = read(self.settings.get_untracked());
        let draw_option = |(index, (value, text)): (usize, &(V, String))| {
            let is_selected = *value == selected_value;
            let text = text.clone();
            view! { <option value=index.to_string() selected=is_selected>{text}</option> }
        };
        let options = choices.iter().enumerate().map(draw_option).collect_view();
        let handle_change = move |event| {
            if let Some((value, _)) =
                event_target_value(&event).parse().ok().and_then(|index: usize| choices.get(index))
            {
                write(&mut self.settings.write(), value.clone());
            }
        };
        draw_field(label, view! { <select class="input" on:change=handle_change>{options}</select> }.into_any())
    }

    /// Edits a list whose default, `None`, selects all `choices`.
    pub fn draw_subset<V: Clone + PartialEq + Send + Sync + 'static>(
        self,
        label: &'static str,
        choices: Vec<(V, String)>,
        select_list: fn(&mut T) -> &mut Option<Vec<V>>,
    ) -> AnyView {
        let all_values: Vec<V> = choices.iter().map(|(value, _)| value.clone()).collect();
        let initial_values = select_list(&mut self.settings.get_untracked()).clone().unwrap_or(all_values.clone());
        let draw_choice = |(value, text): (V, String)| {
            let is_checked = initial_values.contains(&value);
            let all_values = all_values.clone();
            let handle_change = move |event| {
                let mut settings = self.settings.write();
                let list = select_list(&mut settings);
                let mut values = list.take().unwrap_or_else(|| all_values.clone());
                values.retain(|other_value| *other_value != value);
                values.extend(event_target_checked(&event).then(|| value.clone()));
                *list = Some(values).filter(|values| !all_values.iter().all(|value| values.contains(value)));
            };
            view! { <label class="row"><input type="checkbox" checked=is_checked on:change=handle_change />{text}</label> }
        };
        let checkboxes = choices.into_iter().map(draw_choice).collect_view();
        view! { <fieldset><legend>{label}</legend><div class="schedule-choices">{checkboxes}</div></fieldset> }
            .into_any()
    }

    /// `route` takes a [`TableChange`]. `new_title` is the heading for a new table.
    pub fn draw_panel(self, state: PageState, route: Route, new_title: &'static str, fields: AnyView) -> AnyView {
        let original_name = self.original.get_value().map(|(name, _)| name);
        let is_new = original_name.is_none();
        let title = original_name.clone().unwrap_or_else(|| new_title.to_owned());
        let name = RwSignal::new(original_name.unwrap_or_default());
        let error_message = RwSignal::new(None::<String>);
        let close = move || _ = state.edited_table.try_set(None);
        let send_change = move |settings: Option<T>| {
            let previous = self.original.get_value().map(|(_, settings)| settings);
            let change = TableChange { name: name.get_untracked().trim().to_owned(), previous, settings };
            spawn_local(async move {
                match api::send_json::<()>(route, &change).await {
                    Ok(()) => {
                        close();
                        state.refresh();
                    }
                    Err(error) => _ = error_message.try_set(Some(format_sentence(&error.message))),
                }
            });
        };
        let save = move |event: leptos::ev::SubmitEvent| {
            event.prevent_default();
            send_change(Some(self.settings.get_untracked()));
        };
        let confirm_deletion = move |_| {
            Dialog::new(tr!("Delete {name}?", name = name.get_untracked()))
                .with_button(tr!("Delete"), "danger", move || send_change(None))
                .open(|| view! { <p>{tr!("Its table is removed from samovar.toml.")}</p> });
        };
        let name_field = is_new.then(|| {
            let handle_input = move |event| name.set(event_target_value(&event));
            draw_field(
                tr!("Name"),
                view! { <input class="input" required spellcheck="false" on:input=handle_input /> }.into_any(),
            )
        });
        let delete_button = (!is_new).then(
            || view! { <button type="button" class="button danger" on:click=confirm_deletion>{tr!("Delete")}</button> },
        );
        let heading = title.clone();
        focus_after_render(".schedule-panel .input");
        view! {
            <form class="schedule-panel" aria-label=title on:submit=save>
                <header class="row">
                    <h3 class="spacer ellipsis">{heading}</h3>
                    <IconButton icon=icons::LuX label=tr!("Close") on:click=move |_| close() />
                </header>
                <div class="schedule-fields">{name_field}{fields}</div>
                <footer>
                    {move || error_message.get().map(|message| view! { <p class="notice error" role="alert">{message}</p> })}
                    <div class="row">
                        {delete_button}
                        <span class="spacer"></span>
                        <button type="button" class="button quiet" on:click=move |_| close()>{tr!("Cancel")}</button>
                        <button type="submit" class="button primary">{tr!("Save")}</button>
                    </div>
                </footer>
            </form>
        }
        .into_any()
    }
}
