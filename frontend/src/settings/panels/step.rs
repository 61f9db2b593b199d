//! The panel of a step or job entry: its name, its form or XML, and its common options.

use leptos::prelude::*;
use leptos::{ev, html};
use samovar_shared::api::files::WorkspaceListing;
use samovar_shared::canvas::appearance::StepAppearance;
use samovar_shared::canvas::catalogue;
use samovar_shared::document::{Edit, EditError, Kind, Step, Target};
use samovar_shared::names::is_same_name;
use samovar_shared::registry::get_step_type;
use samovar_shared::settings::{Setting, SettingKind};

use super::error_handling::draw_error_handling;
use super::{create_text_setting, create_variable_setting, draw_heading};
use crate::commands::format_event_keys;
use crate::current_user::can_edit;
use crate::editor::invalid_xml::find_invalid_xml;
use crate::editor::{Editor, XmlEditor};
use crate::project::Files;
use crate::settings::deferred_input::DeferredInput;
use crate::settings::form::{Form, Section};
use crate::settings::help::draw_help_text;
use crate::settings::problems::ProblemList;
use crate::translation::{format_sentence, translate};
use crate::ui::{Icon, focus_element, icons, is_ime_event, run_after_render};
use crate::workspace::get_file_name;

const fn create_flag_setting(xml: &'static str, label: &'static str, help: &'static str) -> Setting {
    Setting { kind: SettingKind::Flag { yes: "Y", no: "N", unknown: false }, ..create_text_setting(xml, label, help) }
}

const DESCRIPTION: Setting =
    create_text_setting("description", tr_key!("Description"), tr_key!("Free-form documentation."));

static STEP_OPTIONS: [Setting; 3] = [
    Setting {
        absent: "1",
        ..create_variable_setting(
            "copies",
            tr_key!("Copies"),
            tr_key!("How many copies share the rows. Samovar uses every core without them."),
        )
    },
    Setting {
        absent: "Y",
        ..create_flag_setting(
            "distribute",
            tr_key!("Distribute rows (round-robin)"),
            tr_key!("When off, every hop gets a copy of every row."),
        )
    },
    DESCRIPTION,
];

static ENTRY_OPTIONS: [Setting; 2] = [
    create_flag_setting(
        "parallel",
        tr_key!("Run next entries in parallel"),
        tr_key!("The entries after this one run at the same time."),
    ),
    DESCRIPTION,
];

fn read_step<T: Default>(editor: Editor, step: usize, getter: impl FnOnce(&Step) -> T) -> T {
    editor.document.read().steps().get(step).map(getter).unwrap_or_default()
}

pub fn draw_step_panel(editor: Editor, step_index: usize) -> Option<impl IntoView> {
    let document = editor.get_document();
    let kind = document.kind();
    let element = &document.steps().get(step_index)?.element;
    let appearance = StepAppearance::from_element(kind, element);
    let declaration = get_step_type(&document, step_index);
    let form = Form::new(editor, Target::Step(step_index), declaration.map_or(&[], |declaration| declaration.settings));
    let invalid_xml = find_invalid_xml(editor, Some(document.steps()[step_index].name.as_str()));
    let is_xml_visible = RwSignal::new(declaration.is_none() || invalid_xml.is_some());
    let problems =
        Memo::new(move |_| if is_xml_visible.get() { form.problems.get() } else { form.list_unattached_problems() });
    focus_requested_setting(editor);
    let draw_body = move || match is_xml_visible.get() {
        false => untrack(|| form.draw().into_any()),
        true => {
            let text = move || read_step(editor, step_index, |step| step.element.to_xml());
            view! { <div class="settings step-xml"><XmlEditor label=tr!("XML of the step") step_index text edit=move |xml| Edit::ReplaceStep { step: step_index, xml } /></div> }.into_any()
        }
    };
    let description = match declaration {
        Some(declaration) => draw_help_text(translate(declaration.help)).into_any(),
        None => tr!("Samovar has no form for this type. Its XML is saved unchanged.").into_any(),
    };
    let options: &[Setting] = if kind == Kind::Job { &ENTRY_OPTIONS } else { &STEP_OPTIONS };
    let can_reject = catalogue::find_by_element(kind, element).is_some_and(|entry| entry.supports_error_hop)
        || document.find_error_handling(&document.steps()[step_index].name).is_some();
    Some(view! {
        {draw_heading(appearance.icon, appearance.css_class(), draw_name_input(editor, step_index).into_any())}
        <div class="panel-body">
            <div class="settings">
                <div class="about">
                    <p><strong>{translate(&appearance.title).to_owned()}</strong> " " {description}</p>
                    {declaration.map(|_| view! {
                        <button class="button quiet small" aria-pressed=move || is_xml_visible.get().to_string() on:click=move |_| is_xml_visible.update(|is_visible| *is_visible ^= true)>"XML"</button>
                    })}
                </div>
                {draw_open_button(editor, step_index)}
                <ProblemList editor problems />
            </div>
            {draw_body}
            {can_reject.then(|| draw_error_handling(editor, step_index))}
            <Section title=if kind == Kind::Job { tr!("Entry") } else { tr!("Copies and description") } open=false>
                {Form::new(editor, Target::Step(step_index), options).draw()}
            </Section>
        </div>
    })
}

/// Draws a button that opens the workspace file that the step calls, if any.
fn draw_open_button(editor: Editor, step: usize) -> Option<impl IntoView> {
    let files = use_context::<Files>()?;
    let callee_path = Memo::new(move |_| {
        let document = editor.document.read();
        let listing = files.workspace.listing.read();
        let callee = get_step_type(&document, step)?.read(&document.steps()[step].element).get_callee()?;
        let (WorkspaceListing { files: workspace_files, root, .. }, caller) =
            (listing.as_ref()?, files.workspace.get_active_tab()?.path.get());
        callee.find_in_files(workspace_files, root, &caller, &editor.variables.read()).cloned()
    });
    let draw_button = move |path: String| {
        let label = tr!("Open {path}", path = get_file_name(&path));
        view! {
            <div class="row">
                <button class="button small navigation" on:click=move |_| files.open(path.clone())><Icon icon=icons::LuExternalLink />{label}</button>
            </div>
        }
    };
    Some(move || callee_path.get().map(draw_button))
}

/// Focuses the setting in `editor.setting_to_reveal`, or its nearest ancestor that has a control.
fn focus_requested_setting(editor: Editor) {
    Effect::new(move || {
        let Some(requested_path) = editor.setting_to_reveal.get() else { return };
        run_after_render(move || {
            let ancestor_paths = requested_path.rmatch_indices(['/', '[']).map(|(end, _)| &requested_path[..end]);
            let selectors = [requested_path.as_str()]
                .into_iter()
                .chain(ancestor_paths)
                .map(|path| format!(".panel [data-path='{path}']"));
            let target = selectors
                .into_iter()
                .find_map(|selector| Some((document().query_selector(&selector).ok()??, selector)));
            if let Some((element, selector)) = target {
                element.closest("details").ok().flatten().map(|section| section.set_attribute("open", ""));
                focus_element(&format!("{selector} :is(input, select, textarea, code-editor)"));
            }
            editor.setting_to_reveal.try_set(None);
        });
    });
}

/// The name is applied when editing ends, since a rename changes every step that refers to this one.
fn draw_name_input(editor: Editor, step: usize) -> impl IntoView {
    let name = Memo::new(move |_| read_step(editor, step, |step| step.name.clone()));
    let error = RwSignal::new(None::<String>);
    let input = NodeRef::<html::Input>::new();
    let deferred = DeferredInput::new(editor, name, move |name| {
        editor.apply(Edit::Rename { step, name });
        error.set(None);
    });
    let validate_name = move |event: ev::Event| {
        deferred.handle_input(&event);
        let entered_name = event_target_value(&event);
        let is_duplicate = !is_same_name(&entered_name, &name.read())
            && editor.get_document().find_step_index(&entered_name).is_some();
        error.set(is_duplicate.then(|| format_sentence(&EditError::DuplicateName(entered_name))));
    };
    let on_key = move |event: ev::KeyboardEvent| match format_event_keys(&event).as_str() {
        _ if is_ime_event(&event) => {}
        "Enter" => _ = focus_element(".canvas"),
        "Escape" => {
            editor.cancel_input();
            input.get_untracked().inspect(|input| input.set_value(&name.read_untracked()));
            error.set(None);
        }
        _ => {}
    };
    view! {
        <input
            readonly=!can_edit()
            class="input name"
            aria-label=tr!("Name")
            aria-invalid=move || error.read().is_some().then_some("true")
            autocomplete="off"
            spellcheck="false"
            prop:value=name
            node_ref=input
            on:input=validate_name
            on:blur=move |_| editor.commit_input()
            on:keydown=on_key
        />
        {move || error.get().map(|error| view! { <div class="name-error popover"><p class="notice error" role="alert"><Icon icon=icons::LuCircleAlert />{error}</p></div> })}
    }
}
