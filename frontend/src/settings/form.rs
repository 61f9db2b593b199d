//! A form over one element of the document, generated from a table of settings.

use leptos::prelude::*;
use samovar_shared::diagnostic::Diagnostic;
use samovar_shared::document::{Document, Edit, EditError, Target};
use samovar_shared::settings::{SemanticType, Setting, SettingKind, SettingRef, SettingScope};
use samovar_shared::xml::join_path;

use super::condition::ConditionBuilder;
use super::control::{ControlLabel, draw_control};
use super::grid::Grid;
use super::help::{FocusState, draw_variable_values};
use super::problems::{ProblemList, belongs_to};
use super::value::Value;
use crate::editor::Editor;
use crate::translation::translate;
use crate::ui::{Icon, generate_element_id, icons};

/// Resolves one setting of a form in any version of the document.
pub type SettingResolver = Callback<SettingScope, Option<SettingRef>>;

/// `Form::new(editor, target, table).draw()` renders a complete form.
#[derive(Clone, Copy)]
pub struct Form {
    pub editor: Editor,
    target: Target,
    /// The path from `target` to the element that `table` describes.
    base_path: Signal<String>,
    table: &'static [Setting],
    scope: Memo<Option<SettingScope>>,
    /// Problem paths are relative to the element that `table` describes.
    pub problems: Memo<Vec<Diagnostic>>,
}

impl Form {
    pub fn new(editor: Editor, target: Target, table: &'static [Setting]) -> Form {
        Form::with_base_path(editor, target, Signal::default(), table)
    }

    pub fn with_base_path(
        editor: Editor,
        target: Target,
        base_path: Signal<String>,
        table: &'static [Setting],
    ) -> Form {
        let element = Memo::new(move |_| editor.document.read().find_element(target)?.find(&base_path.read()).cloned());
        let scope =
            Memo::new_with_compare(move |_| Some(SettingScope::new(element.read().as_ref()?, table)), |_, _| true);
        let problems = Memo::new(move |_| {
            let prefix =
                format!("{}/", join_path(&editor.document.read_untracked().get_path(target), &base_path.read()));
            let filter_problem = |problem: &Diagnostic| match (target, problem.step_index) {
                (Target::Step(step), index) => (index == Some(step)).then(|| problem.clone()),
                (_, None) => {
                    Some(Diagnostic { path: problem.path.strip_prefix(&prefix)?.to_owned(), ..problem.clone() })
                }
                _ => None,
            };
            editor.problems.read().iter().filter_map(filter_problem).collect()
        });
        Form { editor, target, base_path, table, scope, problems }
    }

    pub fn get_step_index(self) -> Option<usize> {
        if let Target::Step(step) = self.target { Some(step) } else { None }
    }

    pub fn resolve_setting(self, resolver: SettingResolver) -> Option<SettingRef> {
        resolver.run(self.scope.get()?)
    }

    pub fn list_settings(self) -> Vec<SettingRef> {
        self.scope.read().as_ref().map(SettingScope::list_settings).unwrap_or_default()
    }

    pub fn get_scope_in(self, document: &Document) -> Option<SettingScope> {
        Some(SettingScope::new(document.find_element(self.target)?.find(&self.base_path.read_untracked())?, self.table))
    }

    /// Retargets `edit` to this form's element. A [`SettingRef`] builds edits for a step index, which is overwritten
    /// here.
    pub fn retarget_edit(self, mut edit: Edit) -> Edit {
        match &mut edit {
            Edit::Batch(edits) => *edits = edits.drain(..).map(|edit| self.retarget_edit(edit)).collect(),
            Edit::Set { target, path, .. }
            | Edit::SetXml { target, path, .. }
            | Edit::Remove { target, path }
            | Edit::InsertRow { target, path, .. }
            | Edit::MoveRow { target, path, .. } => {
                *target = self.target;
                *path = join_path(&self.base_path.read_untracked(), path);
            }
            _ => {}
        }
        edit
    }

    pub fn apply(self, edit: Edit) -> bool {
        self.editor.apply(self.retarget_edit(edit))
    }

    pub fn apply_typing(self, edit: Edit) -> Result<(), EditError> {
        self.editor.apply_typing(self.retarget_edit(edit))
    }

    /// Returns the problems that belong to none of the form's visible settings.
    pub fn list_unattached_problems(self) -> Vec<Diagnostic> {
        let settings: Vec<SettingRef> = self
            .list_settings()
            .into_iter()
            .filter(|setting_ref| setting_ref.is_active() && !setting_ref.setting.hidden)
            .collect();
        let is_visible =
            |problem: &Diagnostic| settings.iter().any(|setting_ref| belongs_to(setting_ref, &problem.path));
        self.problems.read().iter().filter(|problem| !is_visible(problem)).cloned().collect()
    }

    pub fn draw(self) -> impl IntoView {
        group_sections(self.table).into_iter().map(|(title, members)| self.draw_section(title, members)).collect_view()
    }

    fn draw_section(self, title: &'static str, members: Vec<(usize, &'static Setting)>) -> AnyView {
        let create_resolver =
            |index: usize| Callback::new(move |scope: SettingScope| scope.list_settings().into_iter().nth(index));
        let rows = members
            .iter()
            .map(|&(index, setting)| draw_setting_row(self, setting, create_resolver(index)))
            .collect_view();
        if title.is_empty() {
            return view! { <div class="settings">{rows}</div> }.into_any();
        }
        let state = Memo::new(move |_| {
            let settings = self.list_settings();
            let visible_settings: Vec<&SettingRef> = members
                .iter()
                .filter_map(|(index, _)| settings.get(*index))
                .filter(|setting_ref| setting_ref.is_active())
                .collect();
            let has_problem = self
                .problems
                .read()
                .iter()
                .any(|problem| visible_settings.iter().any(|setting_ref| belongs_to(setting_ref, &problem.path)));
            (visible_settings.is_empty(), has_problem)
        });
        let is_open = Memo::new(move |was_open: Option<&bool>| {
            was_open.copied().unwrap_or(is_initially_open(title)) || state.get().1
        });
        view! { <Section title=translate(title) open=is_open attr:hidden=move || state.get().0>{rows}</Section> }
            .into_any()
    }
}

const TUNING_SECTION_TITLE: &str = tr_key!("Tuning for Kettle only");

fn is_initially_open(section_title: &str) -> bool {
    !matches!(section_title, "More" | "Advanced" | TUNING_SECTION_TITLE)
}

/// Lists the settings of `table` that are neither hidden nor in a collapsed section.
pub fn list_prominent_settings(table: &'static [Setting]) -> impl Iterator<Item = &'static Setting> {
    let open_sections = group_sections(table).into_iter().filter(|(title, _)| is_initially_open(title));
    open_sections.flat_map(|(_, members)| members).map(|(_, setting)| setting)
}

/// Returns each section's title, and its settings with their indexes in the flattened `table`.
fn group_sections(table: &'static [Setting]) -> Vec<(&'static str, Vec<(usize, &'static Setting)>)> {
    fn flatten_settings(
        table: &'static [Setting],
        title: &mut &'static str,
        is_hidden: bool,
        flattened: &mut Vec<(Option<&'static str>, &'static Setting)>,
    ) {
        for setting in table.iter().filter(|setting| !setting.inert) {
            *title = if setting.section.is_empty() { title } else { setting.section };
            match setting.kind {
                SettingKind::Group(members) => flatten_settings(members, title, is_hidden || setting.hidden, flattened),
                _ if is_hidden || setting.hidden => flattened.push((None, setting)),
                _ => flattened.push((Some(if setting.tuning { TUNING_SECTION_TITLE } else { title }), setting)),
            }
        }
    }
    let mut flattened = Vec::new();
    let mut sections = Vec::<(&str, Vec<_>)>::new();
    flatten_settings(table, &mut "", false, &mut flattened);
    for (index, (title, setting)) in flattened.into_iter().enumerate() {
        let Some(title) = title else { continue };
        match sections.iter_mut().find(|(other, _)| *other == title) {
            Some((_, members)) => members.push((index, setting)),
            None => sections.push((title, vec![(index, setting)])),
        }
    }
    sections.sort_by_key(|(title, _)| *title == TUNING_SECTION_TITLE);
    sections
}

#[component]
pub fn Section(title: &'static str, #[prop(into)] open: Signal<bool>, children: Children) -> impl IntoView {
    view! {
        <details class="section" open=open>
            <summary><Icon icon=icons::LuChevronRight />{title}</summary>
            <div class="settings">{children()}</div>
        </details>
    }
}

/// Draws `setting` with its label and its problems, while it is active.
pub fn draw_setting_row(form: Form, setting: &'static Setting, resolver: SettingResolver) -> AnyView {
    let value = Memo::new(move |_| form.resolve_setting(resolver).map(|setting_ref| Value::from_setting(&setting_ref)));
    let is_visible = Memo::new(move |_| value.read().as_ref().is_some_and(|value| value.is_visible));
    let problems = Memo::new(move |_| {
        let problems = form.problems.read();
        let setting_ref = (!problems.is_empty()).then(|| form.resolve_setting(resolver)).flatten();
        problems
            .iter()
            .filter(|problem| setting_ref.as_ref().is_some_and(|setting_ref| belongs_to(setting_ref, &problem.path)))
            .cloned()
            .collect::<Vec<_>>()
    });
    let focus_state: FocusState = expect_context();
    let draw_row = move || {
        let id = generate_element_id();
        let label = view! { <label for=id.clone()>{translate(setting.label)}</label> };
        let (layout, body) = match setting.kind {
            SettingKind::Grid(..) => ("stacked", view! { <Grid form setting resolver /> }.into_any()),
            SettingKind::Condition => ("stacked", view! { {label} <ConditionBuilder form resolver /> }.into_any()),
            SettingKind::Flag { .. } if !setting.optional => {
                ("flag", view! { {draw_control(form, setting, value, ControlLabel::ElementId(id))} {label} }.into_any())
            }
            kind => {
                let is_long = matches!(kind, SettingKind::Text(SemanticType::Code | SemanticType::FilePath))
                    || setting.language == "text"
                    || setting.label.len() > 36;
                let draw_variables =
                    move || value.read().as_ref().map(|value| draw_variable_values(form.editor, value));
                (
                    if is_long { "stacked" } else { "" },
                    view! { {label} {draw_control(form, setting, value, ControlLabel::ElementId(id))} {draw_variables} }
                        .into_any(),
                )
            }
        };
        view! {
            <div class=format!("setting {layout}") on:pointerenter=move |_| focus_state.set_hovered(Some(setting)) on:pointerleave=move |_| focus_state.set_hovered(None)>
                {body}
                {super::database::draw_tools(form, setting)}
                {super::java_class::draw_compile_tools(form, setting)}
                <ProblemList editor=form.editor problems />
            </div>
        }
    };
    (move || is_visible.get().then(|| untrack(draw_row))).into_any()
}
