//! The control for one value: a text input, a checkbox, a select or a code editor.

use leptos::html;
use leptos::prelude::*;
use samovar_shared::diagnostic::Severity;
use samovar_shared::document::Edit;
use samovar_shared::password;
use samovar_shared::refactor::make_path_portable;
use samovar_shared::settings::{SemanticType, Setting, SettingKind};
use samovar_shared::variables::has_variable;

use super::completions::{has_completions, list_field_completions, list_variable_completions};
use super::form::Form;
use super::help::FocusState;
use super::path_picker::draw_browse_button;
use super::text_box::{InputAttributes, TextBox};
use super::value::Value;
use super::{completions, field_renames};
use crate::current_user::can_edit;
use crate::translation::{format_sentence, translate};
use crate::ui::{CodeEditor, show_error_toast};

pub enum ControlLabel {
    /// The ID that the control's `<label>` refers to.
    ElementId(String),
    /// The `aria-label` of a control in a grid cell.
    AriaLabel(String),
}

pub fn draw_control(
    form: Form,
    setting: &'static Setting,
    value: Memo<Option<Value>>,
    control_label: ControlLabel,
) -> AnyView {
    let (id, label) = match control_label {
        ControlLabel::ElementId(id) => (Some(id), None),
        ControlLabel::AriaLabel(label) => (None, Some(label)),
    };
    let is_in_grid = id.is_none();
    let text = Signal::derive(move || value.read().as_ref().map(|value| value.text.clone()).unwrap_or_default());
    let path = move || value.read().as_ref().map(|value| value.path.clone()).unwrap_or_default();
    let build_edit = move |text: &str| Edit::set(0, untrack(path), text);
    let focus_state: FocusState = expect_context();
    let update_focus = move || focus_state.set_focused(value.get_untracked(), is_in_grid);
    let is_invalid = Memo::new(move |_| {
        form.problems.read().iter().any(|problem| problem.severity == Severity::Error && problem.path == path())
    });
    let attributes = InputAttributes {
        id,
        label,
        help: Some(translate(setting.help)), // Kettle uses a negative default to mean unset, so it is not shown.
        placeholder: if setting.absent.starts_with('-') { "" } else { setting.absent }.into(),
        is_invalid: is_invalid.into(),
    };
    let on_select = move |code: String| _ = form.apply(build_edit(&code));
    let apply_input = Callback::new(move |text: String| {
        form.apply_typing(build_edit(&text)).map_err(|error| format_sentence(&error))?;
        update_focus();
        Ok(())
    });
    let unset_option = setting.optional.then(|| ("", tr!("Not set").to_owned()));
    let typed_text = RwSignal::new(None::<String>);
    let input_view = match setting.kind {
        SettingKind::Flag { yes, no, .. } if setting.optional => draw_select(
            unset_option.into_iter().chain([(yes, tr!("Yes").into()), (no, tr!("No").into())]).collect(),
            text,
            attributes,
            on_select,
        ),
        SettingKind::Flag { yes, no, .. } => view! {
            <input
                disabled=!can_edit()
                type="checkbox"
                id=attributes.id
                aria-label=attributes.label
                aria-description=attributes.help
                prop:checked=move || text.get() == yes
                on:change=move |event| on_select(if event_target_checked(&event) { yes } else { no }.to_owned())
            />
        }
        .into_any(),
        SettingKind::Choice(choices) => {
            let options = choices.options.iter().map(|option| {
                (
                    option.code,
                    if option.unsupported {
                        tr!("{label} (Kettle only)", label = translate(option.label))
                    } else {
                        translate(option.label).to_owned()
                    },
                )
            });
            draw_select(unset_option.into_iter().chain(options).collect(), text, attributes, on_select)
        }
        SettingKind::Text(SemanticType::Code) if !is_in_grid => {
            let takes_variables = move || value.read().as_ref().is_some_and(|value| value.takes_variables);
            let variables = move || if takes_variables() { list_variable_completions(form.editor) } else { Vec::new() };
            let completions = Memo::new(move |_| [list_field_completions(form, None), variables()].concat());
            let on_change = move |text| _ = apply_input.run(text).map_err(show_error_toast);
            view! { <CodeEditor text language=setting.language label=translate(setting.label) completions on_change /> }
                .into_any()
        }
        SettingKind::Text(SemanticType::Password) => draw_password_input(text, attributes, move |entered_text| {
            let encoded = password::encode(&entered_text, form.editor.analysis.read_untracked().variables());
            _ = apply_input.run(if entered_text.is_empty() { entered_text } else { encoded }).map_err(show_error_toast);
        }),
        // A single-line input would remove the line breaks at the first keystroke.
        _ if setting.language == "text" || text.get_untracked().contains(['\n', '\r']) => view! {
            <textarea
                readonly=!can_edit()
                class="input"
                rows=if is_in_grid { 1 } else { 3 }
                id=attributes.id
                aria-label=attributes.label
                prop:value=text
                on:input=move |event| _ = apply_input.run(event_target_value(&event)).map_err(show_error_toast)
            ></textarea>
        }
        .into_any(),
        kind => {
            let list_completions = move |()| {
                value
                    .read_untracked()
                    .as_ref()
                    .map(|value| completions::list_completions(form, value))
                    .unwrap_or_default()
            };
            let completions =
                setting.get_semantic_type().is_some_and(has_completions).then(|| Callback::new(list_completions));
            let variables = (setting.variables || !setting.variables_if.is_empty())
                .then(|| Callback::new(move |()| list_variable_completions(form.editor)));
            // While the user types a relative path, the input omits the variable prefix of the stored value.
            let get_displayed_text = move || {
                let stored = text.get();
                typed_text
                    .get()
                    .filter(|entered_text| make_path_portable(setting, entered_text) == stored)
                    .unwrap_or(stored)
            };
            let on_input = Callback::new(move |text: String| {
                let unsigned_text = text.trim_start_matches('-');
                match kind {
                    SettingKind::Integer if !unsigned_text.bytes().all(|byte| byte.is_ascii_digit()) => {
                        Err(tr!("Enter an integer.").into())
                    }
                    SettingKind::Decimal if format!("{unsigned_text}0").parse::<f64>().is_err() => {
                        Err(tr!("Enter a number.").into())
                    }
                    SettingKind::Text(SemanticType::FilePath) => {
                        typed_text.set(Some(text.clone()));
                        apply_input.run(make_path_portable(setting, &text))
                    }
                    _ => apply_input.run(text),
                }
            });
            view! { <TextBox text=Signal::derive(get_displayed_text) on_input completions variables is_in_grid attributes /> }.into_any()
        }
    };
    let text_at_focus = StoredValue::new(String::new());
    let handle_change = move |_| {
        let renamed =
            value.try_get_untracked().flatten().filter(|_| setting.get_semantic_type() == Some(SemanticType::NewField));
        if let Some(value) = renamed {
            let old = std::mem::replace(&mut *text_at_focus.write_value(), value.text.clone());
            field_renames::offer_renames(form, vec![(old, value)]);
        }
    };
    view! {
        <div
            class="control"
            data-path=path
            on:focusin=move |_| {
                update_focus();
                text_at_focus.set_value(text.get_untracked());
            }
            on:focusout=move |_| _ = typed_text.try_set(None)
            on:change=handle_change
        >
            {input_view}
            {(setting.get_semantic_type() == Some(SemanticType::FilePath)).then(|| draw_browse_button(form, value))}
        </div>
    }
    .into_any()
}

pub fn draw_select(
    options: Vec<(&'static str, String)>,
    selected_code: Signal<String>,
    attributes: InputAttributes,
    on_select: impl Fn(String) + 'static,
) -> AnyView {
    let select_element = NodeRef::<html::Select>::new();
    Effect::new(move || {
        _ = select_element.get().inspect(|select_element| select_element.set_value(&selected_code.get()))
    });
    view! {
        <select
            disabled=!can_edit()
            class="input"
            id=attributes.id
            aria-label=attributes.label
            aria-description=attributes.help
            aria-invalid=move || attributes.is_invalid.get().then_some("true")
            node_ref=select_element
            on:change=move |event| on_select(event_target_value(&event))
        >
            {options.into_iter().map(|(code, label)| view! { <option value=code>{label}</option> }).collect_view()}
        </select>
    }
    .into_any()
}

/// The `stored` password is never written to the DOM, and typing replaces it. A variable reference is displayed.
fn draw_password_input(
    stored: Signal<String>,
    attributes: InputAttributes,
    store: impl Fn(String) + 'static,
) -> AnyView {
    let is_variable = Memo::new(move |_| has_variable(&stored.read()));
    let input = NodeRef::<html::Input>::new();
    let last_entered = StoredValue::new(None);
    // After an undo the entered text is stale. Clear it, so that it is not revealed if the input becomes plain text.
    Effect::new(move || {
        let stored = stored.get();
        if let Some(input) = input.get().filter(|_| last_entered.read_value().as_ref() != Some(&stored)) {
            input.set_value(if is_variable.get_untracked() { &stored } else { "" });
        }
    });
    view! {
        <input
            readonly=!can_edit()
            class="input"
            type=move || if is_variable.get() { "text" } else { "password" }
            id=attributes.id
            aria-label=attributes.label
            autocomplete="new-password"
            placeholder=move || if matches!(stored.read().as_str(), "" | "Encrypted ") { "" } else { tr!("Stored; type to replace") }
            node_ref=input
            on:input=move |event| {
                store(event_target_value(&event));
                last_entered.set_value(Some(stored.get_untracked()));
            }
        />
    }
    .into_any()
}
