//! Edits a condition as nested groups of comparisons, each with a field, an operator and a value.

use leptos::prelude::*;
use samovar_shared::document::{Edit, Target};
use samovar_shared::names::is_same_name;
use samovar_shared::settings::{Choice, Choices, Condition, Constant, Function, Operator, SettingValue, VALUE_TYPES};
use samovar_shared::value::ValueType;

use super::completions::{list_field_completions, list_input_fields};
use super::control::draw_select;
use super::form::{Form, SettingResolver};
use super::text_box::{InputAttributes, TextBox};
use crate::current_user::can_edit;
use crate::translation::{format_sentence, translate};
use crate::ui::{Icon, IconButton, icons};

/// A node of the condition tree, identified by its path of child indexes.
#[derive(Clone, Copy)]
struct ConditionNode {
    form: Form,
    resolver: SettingResolver,
    root_condition: Memo<Condition>,
    index_path: StoredValue<Vec<usize>>,
}

impl ConditionNode {
    fn with_condition<T: Default>(self, read: impl FnOnce(&Condition) -> T) -> T {
        let root_condition = self.root_condition.read();
        self.index_path
            .read_value()
            .iter()
            .try_fold(&*root_condition, |part, &index| part.parts.get(index))
            .map(read)
            .unwrap_or_default()
    }

    fn derive_text(self, read: fn(&Condition) -> &str) -> Signal<String> {
        Memo::new(move |_| self.with_condition(|part| read(part).to_owned())).into()
    }

    fn build_edit(self, change: impl FnOnce(&mut Condition)) -> Edit {
        let mut root_condition = self.root_condition.get_untracked();
        self.index_path
            .read_value()
            .iter()
            .try_fold(&mut root_condition, |part, &index| part.parts.get_mut(index))
            .map(change);
        let path =
            untrack(|| self.form.resolve_setting(self.resolver)).map(|setting| setting.get_path()).unwrap_or_default();
        Edit::SetXml { target: Target::Root, path, xml: root_condition.to_element().to_xml() }
    }

    fn apply_change(self, mutate: impl FnOnce(&mut Condition)) {
        self.form.apply(self.build_edit(mutate));
    }

    fn build_input_handler(
        self,
        change: impl Fn(&mut Condition, String) + Send + Sync + 'static,
    ) -> Callback<String, Result<(), String>> {
        Callback::new(move |text| {
            self.form.apply_typing(self.build_edit(|part| change(part, text))).map_err(|error| format_sentence(&error))
        })
    }

    fn get_child(self, index: usize) -> ConditionNode {
        ConditionNode { index_path: StoredValue::new([&self.index_path.get_value()[..], &[index]].concat()), ..self }
    }

    /// Returns the type that a constant must have to be compared with the field of `part`.
    fn get_required_type(self, part: &Condition) -> Option<ValueType> {
        if part.function.compares_text() {
            return Some(ValueType::String);
        }
        untrack(|| list_input_fields(self.form, None))
            .iter()
            .find(|field| is_same_name(&field.name, &part.left))
            // Kettle reads a Timestamp constant as null, and converts a Date for the comparison.
            .map(|field| if field.kind == ValueType::Timestamp { ValueType::Date } else { field.kind })
    }

    fn coerce_constant(self, part: &mut Condition) {
        if let Some((kind, old)) =
            self.get_required_type(part).zip(part.constant.as_ref()).filter(|(kind, old)| *kind != old.kind)
        {
            part.constant = Some(Constant::from_user_input(kind, &old.text));
        }
    }
}

/// Appends `part` to `group`. If `group` is a single comparison, it becomes the first of two.
fn add_condition(group: &mut Condition, part: Condition) {
    if group.parts.is_empty() {
        let operator = std::mem::take(&mut group.operator);
        *group = Condition { operator, parts: vec![std::mem::take(group)], ..Condition::default() };
    }
    group.parts.push(Condition { operator: Operator::And, ..part });
}

/// Removes the child at `index`. A group with one remaining child is replaced by that child.
fn remove_condition(group: &mut Condition, index: usize) {
    group.parts.remove(index);
    if let Some(first) = group.parts.first_mut() {
        first.operator = Operator::None;
    }
    if let [only] = &group.parts[..] {
        *group = Condition { operator: group.operator, negated: group.negated != only.negated, ..only.clone() };
    }
}

fn list_options(choices: &Choices, predicate: impl Fn(&str) -> bool) -> Vec<(&'static str, String)> {
    choices
        .options
        .iter()
        .filter(|option| predicate(option.code))
        .map(|option| (option.code, translate(option.label).to_owned()))
        .collect()
}

#[component]
pub fn ConditionBuilder(form: Form, resolver: SettingResolver) -> impl IntoView {
    let root_condition = Memo::new(move |_| {
        form.resolve_setting(resolver).map(|setting| <Condition as SettingValue>::read(&setting)).unwrap_or_default()
    });
    let root = ConditionNode { form, resolver, root_condition, index_path: StoredValue::default() };
    let path = move || form.resolve_setting(resolver).map(|setting| setting.get_path());
    view! { <div class="condition" role="group" aria-label=tr!("Condition") data-path=path>{draw_node(root, None)} {draw_add_buttons(root)}</div> }
}

fn draw_add_buttons(group: ConditionNode) -> impl IntoView {
    let create_group = || Condition {
        parts: vec![Condition::default(), Condition { operator: Operator::Or, ..Condition::default() }],
        ..Condition::default()
    };
    view! {
        <div class="row">
            <button type="button" class="button quiet small" on:click=move |_| group.apply_change(|group| add_condition(group, Condition::default()))>
                <Icon icon=icons::LuPlus />{tr!("Add a condition")}
            </button>
            <button type="button" class="button quiet small" on:click=move |_| group.apply_change(|group| add_condition(group, create_group()))>
                <Icon icon=icons::LuParentheses />{tr!("Add a group")}
            </button>
        </div>
    }
}

/// `parent` is the group that contains `part`, and the index of `part` in it.
fn draw_node(part: ConditionNode, parent: Option<(ConditionNode, usize)>) -> AnyView {
    let child_count = Memo::new(move |_| part.with_condition(|part| part.parts.len()));
    let is_group = Memo::new(move |_| child_count.get() > 0);
    let is_negated = move || part.with_condition(|part| part.negated);
    let operator = parent.filter(|(_, index)| *index > 0).map(|_| {
        let on_select = move |code: String| part.apply_change(|part| part.operator = Operator::from_code(&code));
        let selected_code = part.derive_text(|part| part.operator.code());
        draw_select(
            list_options(Operator::CHOICES, |code| code != "-"),
            selected_code,
            InputAttributes::with_label(tr!("Joined by")),
            on_select,
        )
    });
    let draw_toolbar = move || {
        view! {
            <button type="button" class="not" disabled=!can_edit() title=tr!("Negate this condition") aria-pressed=move || is_negated().to_string() on:click=move |_| part.apply_change(|part| part.negated ^= true)>{tr!("not")}</button>
            {parent.map(|(group, index)| view! { <IconButton icon=icons::LuX label=tr!("Remove this condition") on:click=move |_| group.apply_change(|group| remove_condition(group, index)) /> })}
        }
    };
    let draw_body = move || {
        match is_group.get() {
        false => untrack(|| draw_comparison(part, draw_toolbar().into_any())),
        true => view! {
            <div class="condition-group" class:nested=move || parent.is_some() || is_negated()>
                <div class="row" hidden=move || parent.is_none() && !is_negated()><span class="spacer faint">{tr!("Group")}</span>{draw_toolbar()}</div>
                <For each=move || 0..child_count.get() key=|index| *index children=move |index| draw_node(part.get_child(index), Some((part, index))) />
                {parent.map(|_| draw_add_buttons(part))}
            </div>
        }
        .into_any(),
    }
    };
    view! { {operator} {draw_body} }.into_any()
}

/// The entered text of a constant, and its normalized form in the document.
#[derive(Clone)]
struct TypedValue {
    text: String,
    stored_text: String,
}

fn draw_comparison(part: ConditionNode, toolbar: AnyView) -> AnyView {
    let completions = Some(Callback::new(move |()| list_field_completions(part.form, None)));
    let set_left = part.build_input_handler(move |condition, name| {
        condition.left.0 = name;
        part.coerce_constant(condition);
    });
    let set_function = move |code: String| {
        part.apply_change(|condition| {
            condition.function = Function::from_code(&code);
            part.coerce_constant(condition);
            if !condition.function.has_right_side() {
                (condition.right, condition.constant) = Default::default();
            }
        });
    };
    let is_field_requested = RwSignal::new(false);
    let is_field =
        Memo::new(move |_| is_field_requested.get() || part.with_condition(|condition| !condition.right.is_empty()));
    let get_constant_type = move |condition: &Condition| {
        condition.constant.as_ref().map(|value| value.kind).or_else(|| part.get_required_type(condition))
    };
    let kind = Memo::new(move |_| part.with_condition(get_constant_type).unwrap_or(ValueType::String));
    let operand_kind = Signal::derive(move || if is_field.get() { "field" } else { kind.get().name() }.to_owned());
    let stored_text = part.derive_text(|condition| {
        condition.constant.as_ref().filter(|value| !value.is_null).map_or("", |value| &value.text)
    });
    // Each keystroke stores Kettle's format in the document, while the input shows the entered text.
    let typed_value = RwSignal::new(None::<TypedValue>);
    let displayed_text = Memo::new(move |_| {
        let stored_text = stored_text.get();
        let typed_value = typed_value.get().filter(|value| value.stored_text == stored_text);
        typed_value.map_or(stored_text, |value| value.text)
    });
    let set_operand_kind = move |code: String| {
        is_field_requested.set(code == "field");
        let text = displayed_text.get_untracked();
        part.apply_change(|condition| {
            condition.constant =
                (code != "field").then(|| Constant::from_user_input(ValueType::from_name(&code), &text));
            condition.right.0.clear();
        });
    };
    let draw_right_operand = move || {
        if is_field.get() {
            let on_input = part.build_input_handler(move |condition, name| {
                is_field_requested.set(true);
                condition.right.0 = name;
                condition.constant = None;
            });
            return view! { <TextBox text=part.derive_text(|condition| &condition.right) on_input completions attributes=InputAttributes::with_label(tr!("Other field")) /> }.into_any();
        }
        let on_input = part.build_input_handler(move |condition, text| {
            let constant = Constant::from_user_input(kind.get_untracked(), &text);
            typed_value.set(Some(TypedValue { text, stored_text: constant.text.clone() }));
            condition.constant = Some(match condition.constant.take() {
                Some(old) if old.kind == constant.kind => {
                    Constant { text: constant.text, is_null: constant.is_null, ..old }
                }
                _ => constant,
            });
        });
        let placeholder = Signal::derive(move || match kind.get() {
            _ if part.with_condition(|condition| condition.function == Function::InList) => "a;b;c",
            ValueType::Date | ValueType::Timestamp => "2026-01-31 14:30",
            ValueType::Boolean => tr!("Y or N"),
            _ => tr!("Value"),
        });
        let text = Signal::from(displayed_text);
        view! { <TextBox text on_input attributes=InputAttributes { placeholder, ..InputAttributes::with_label(tr!("Value")) } /> }.into_any()
    };
    let operand_kinds =
        [vec![("field", tr!("A field").to_owned())], list_options(&VALUE_TYPES, |code| code != "None")].concat();
    let left_attributes =
        InputAttributes { placeholder: tr!("Field").into(), ..InputAttributes::with_label(tr!("Field")) };
    view! {
        <div class="comparison">
            <div class="row">
                <TextBox text=part.derive_text(|condition| &condition.left) on_input=set_left completions attributes=left_attributes />
                {draw_select(list_options(Function::CHOICES, |_| true), part.derive_text(|condition| condition.function.code()), InputAttributes::with_label(tr!("Comparison")), set_function)}
            </div>
            <div class="row" hidden=move || !part.with_condition(|condition| condition.function.has_right_side())>
                {draw_right_operand}
                {draw_select(operand_kinds, operand_kind, InputAttributes::with_label(tr!("Compare with")), set_operand_kind)}
            </div>
            <Show when=move || displayed_text.get() != stored_text.get()>
                <div class="row faint">{move || tr!("Stored as {text}", text = stored_text.get())}</div>
            </Show>
            <div class="comparison-tools">{toolbar}</div>
        </div>
    }
    .into_any()
}

#[cfg(test)]
mod tests {
    use samovar_shared::settings::InputField;

    use super::*;

    fn build_null_check(field: &str) -> Condition {
        Condition { left: InputField(field.into()), function: Function::IsNull, ..Condition::default() }
    }

    #[test]
    fn adding_and_removing_a_comparison_restores_the_original_condition() {
        let first = Condition { negated: true, ..build_null_check("a") };
        let mut root_condition = first.clone();
        add_condition(&mut root_condition, build_null_check("b"));
        assert_eq!(root_condition.to_string(), "NOT (a IS NULL) AND b IS NULL");
        remove_condition(&mut root_condition, 1);
        assert_eq!(root_condition, first);
    }

    #[test]
    fn the_first_part_has_no_operator() {
        let mut root_condition = build_null_check("a");
        add_condition(&mut root_condition, build_null_check("b"));
        add_condition(&mut root_condition, build_null_check("c"));
        remove_condition(&mut root_condition, 0);
        assert_eq!(root_condition.parts[0].operator, Operator::None);
    }
}
