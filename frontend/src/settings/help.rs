//! Shows the help of the hovered or focused setting, and the values of its variables.

use leptos::prelude::*;
use samovar_shared::settings::{MASKED_PASSWORD, SemanticType, Setting};
use samovar_shared::variables::{Origin, list_variable_names};

use super::value::Value;
use crate::editor::Editor;
use crate::translation::translate;

/// The setting under the pointer, and the value that has the focus.
#[derive(Clone, Copy, Default)]
pub struct FocusState {
    hovered: RwSignal<Option<&'static Setting>>,
    /// The second element is true for a grid cell, which has no space to show its variables.
    focused: RwSignal<Option<(Value, bool)>>,
}

impl FocusState {
    pub fn set_hovered(self, setting: Option<&'static Setting>) {
        self.hovered.try_set(setting);
    }

    pub fn set_focused(self, value: Option<Value>, is_in_grid: bool) {
        self.set_hovered(None);
        self.focused.set(value.map(|value| (value, is_in_grid)));
    }

    pub fn clear(self) {
        self.set_focused(None, false);
    }
}

/// Draws `text`, with spans between backticks formatted as code.
pub fn draw_help_text(text: &'static str) -> impl IntoView {
    let draw_part = |(index, part): (usize, &'static str)| {
        if index % 2 == 1 { view! { <code>{part}</code> }.into_any() } else { part.into_any() }
    };
    text.split('`').enumerate().map(draw_part).collect_view()
}

#[component]
pub fn HelpBar(editor: Editor, focus_state: FocusState) -> impl IntoView {
    let draw_help = move || {
        let focused = focus_state.focused.get();
        let hovered = focus_state.hovered.get().filter(|setting| !setting.help.is_empty());
        let setting =
            hovered.or(focused.as_ref().map(|(value, _)| value.setting)).filter(|setting| !setting.help.is_empty())?;
        let cell = focused.filter(|(_, is_in_grid)| *is_in_grid && hovered.is_none());
        Some(view! {
            <p><strong>{translate(setting.label)}</strong> " " {draw_help_text(translate(setting.help))}</p>
            {cell.map(|(value, _)| draw_variable_values(editor, &value))}
        })
    };
    view! { <footer class="help-bar">{draw_help}</footer> }
}

fn describe_origin(origin: Origin) -> &'static str {
    match origin {
        Origin::Environment => tr!("from the environment"),
        Origin::Properties => tr!("from kettle.properties"),
        Origin::Internal => tr!("built in"),
        Origin::Default => tr!("the parameter's default"),
        Origin::Supplied => tr!("run parameter"),
        Origin::Project => tr!("from samovar.toml"),
        Origin::Secret => tr!("secret from samovar.toml"),
        Origin::Set => tr!("set by a step"),
    }
}

/// Draws a line for each variable in `value`, with its value and origin.
pub fn draw_variable_values(editor: Editor, value: &Value) -> impl IntoView + use<> {
    let mut names = if value.takes_variables { list_variable_names(&value.text) } else { Vec::new() };
    names.sort();
    names.dedup();
    let is_secret = value.setting.get_semantic_type() == Some(SemanticType::Password);
    let draw_line = |name: String| {
        let variables = editor.analysis.read().variables().clone();
        let (text, origin) = match variables.get(&name).zip(variables.get_origin(&name)) {
            Some((_, origin)) if is_secret => (MASKED_PASSWORD, describe_origin(origin)),
            Some((text, origin)) => (text, describe_origin(origin)),
            None => ("", tr!("undefined")),
        };
        view! {
            <p class="variable">
                <code>{format!("${{{name}}}")}</code> " " {text.to_owned()} " " <span class="faint">{origin}</span>
            </p>
        }
    };
    names.into_iter().map(draw_line).collect_view()
}
