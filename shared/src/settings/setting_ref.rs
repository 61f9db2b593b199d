//! References to the settings of a step, through which generic code reads any declared step.

use std::borrow::Cow;
use std::sync::Arc;

use super::{ChoiceOption, MASKED_PASSWORD, RowStorage, SemanticType, Setting, SettingKind, SettingValue};
use crate::xml::{Element, join_path};

/// A settings table bound to its element: a step, a group or a row. Cloning copies a pointer.
#[derive(Clone)]
pub struct SettingScope(Arc<ScopeData>);

struct ScopeData {
    element: Option<Element>,
    table: &'static [Setting],
    /// The group or grid that contains this scope.
    parent: Option<SettingRef>,
    /// The index of this row in `parent`.
    row_index: Option<usize>,
    /// In a row of a parallel grid: the index of this row's occurrence of each repeated tag.
    parallel_index: Option<usize>,
}

/// One setting of one step, or one row or cell of a grid.
#[derive(Clone)]
pub struct SettingRef {
    pub setting: &'static Setting,
    scope: SettingScope,
}

impl SettingScope {
    pub fn new(element: &Element, table: &'static [Setting]) -> Self {
        Self(Arc::new(ScopeData {
            element: Some(element.clone()),
            table,
            parent: None,
            row_index: None,
            parallel_index: None,
        }))
    }

    fn create_ref(&self, setting: &'static Setting) -> SettingRef {
        SettingRef { setting, scope: self.clone() }
    }

    #[doc(hidden)]
    pub fn read<T: SettingValue>(&self, index: usize) -> T {
        T::read(&self.create_ref(&self.0.table[index]))
    }

    /// The settings in order, with each group replaced by its members.
    pub fn list_settings(&self) -> Vec<SettingRef> {
        self.iter_declared()
            .filter(|setting_ref| !setting_ref.setting.inert)
            .flat_map(|setting_ref| setting_ref.list_cells())
            .collect()
    }

    /// Iterates over the table entries as declared, including groups and inert tags.
    pub fn iter_declared(&self) -> impl Iterator<Item = SettingRef> {
        self.0.table.iter().map(|setting| self.create_ref(setting))
    }

    /// Finds the setting declared as `name` in this scope or in one of its groups.
    pub fn find(&self, name: &str) -> Option<SettingRef> {
        let groups = self.0.table.iter().filter(|setting| matches!(setting.kind, SettingKind::Group(_)));
        let direct_match = self.0.table.iter().find(|setting| setting.name == name);
        direct_match
            .map(|setting| self.create_ref(setting))
            .or_else(|| groups.into_iter().find_map(|group| self.create_ref(group).get_inner_scope().find(name)))
    }

    /// Calls `visit` for every setting, row and cell in pre-order, including inactive ones.
    pub fn walk(&self, visit: &mut dyn FnMut(&SettingRef)) {
        self.iter_declared()
            .filter(|setting_ref| !setting_ref.setting.inert)
            .for_each(|setting_ref| setting_ref.walk(visit));
    }

    /// Returns every active, non-empty value of type `semantic_type`.
    pub fn find_by_semantic_type(&self, semantic_type: SemanticType) -> Vec<SettingRef> {
        let mut matches = Vec::new();
        self.walk(&mut |setting_ref| {
            if setting_ref.setting.get_semantic_type() == Some(semantic_type)
                && !setting_ref.get_text().is_empty()
                && setting_ref.is_active()
            {
                matches.push(setting_ref.clone());
            }
        });
        matches
    }

    fn get_path(&self) -> String {
        let Some(parent) = &self.0.parent else { return String::new() };
        let path = parent.get_path();
        match (self.0.row_index, parent.setting.kind) {
            (Some(_), SettingKind::Grid(_, RowStorage::Parallel)) => get_parent_path(&path).into(),
            (Some(row_index), SettingKind::Grid(_, RowStorage::Numbered(_))) => format!("{path}{row_index}"),
            (Some(row_index), _) => format!("{path}[{row_index}]"),
            (None, _) => path,
        }
    }
}

pub(super) fn get_parent_path(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

impl SettingRef {
    /// The path within the scope: the declared one, or the legacy one that this file uses.
    fn resolve_local_path(&self) -> Cow<'static, str> {
        let build_path = |xml: &'static str| match self.scope.0.parallel_index {
            Some(row_index) if self.setting.is_value() => Cow::Owned(format!("{xml}[{row_index}]")),
            _ => Cow::Borrowed(xml),
        };
        let Some(scope) = self.scope.0.element.as_ref().filter(|_| !self.setting.legacy.is_empty()) else {
            return build_path(self.setting.xml);
        };
        let is_used = |path: &Cow<'_, str>| {
            if self.setting.is_value() { scope.find_text(path).is_some() } else { scope.find(path).is_some() }
        };
        let mut paths = std::iter::once(&self.setting.xml).chain(self.setting.legacy).map(|xml| build_path(xml));
        paths.find(is_used).unwrap_or_else(|| build_path(self.setting.xml))
    }

    /// Returns the path relative to the step's element, as used in edits and diagnostics.
    pub fn get_path(&self) -> String {
        join_path(&self.scope.get_path(), &self.resolve_local_path())
    }

    /// Returns the element of the step, group or row that contains the setting's tag.
    pub fn get_scope_element(&self) -> Option<&Element> {
        self.scope.0.element.as_ref()
    }

    /// Returns the path of the scope element.
    pub fn get_scope_path(&self) -> String {
        self.scope.get_path()
    }

    pub fn find_element(&self) -> Option<&Element> {
        self.scope.0.element.as_ref()?.find(&self.resolve_local_path())
    }

    /// The text in the file, unless the tag is missing or empty.
    pub fn get_stored_text(&self) -> Option<Cow<'_, str>> {
        self.find_element().map(Element::get_text).filter(|text| !text.is_empty())
    }

    /// The text that Kettle reads.
    pub fn get_text(&self) -> Cow<'_, str> {
        self.get_stored_text().unwrap_or(Cow::Borrowed(self.setting.absent))
    }

    /// Whether a flag is on, a number is not 0, a grid has rows, or a text is not empty.
    pub fn is_on(&self) -> bool {
        match self.setting.kind {
            SettingKind::Flag { yes, no, unknown } => {
                let text = self.get_text();
                // The steps that write "yes" also read "Y" and "true".
                let true_values: &[&str] = if yes == "yes" { &[yes, "Y", "true"] } else { &[yes] };
                true_values.iter().any(|true_value| text.eq_ignore_ascii_case(true_value))
                    || unknown && !text.is_empty() && !text.eq_ignore_ascii_case(no)
            }
            SettingKind::Integer | SettingKind::Decimal => !matches!(&*self.get_canonical_text(), "0" | ""),
            SettingKind::Grid(..) => !self.list_rows().is_empty(),
            SettingKind::Group(_) | SettingKind::Condition => self.find_element().is_some(),
            SettingKind::Text(_) | SettingKind::Choice(_) => !self.get_text().is_empty(),
        }
    }

    /// Whether the text is a valid value for this kind of setting.
    pub fn has_valid_value(&self) -> bool {
        match self.setting.kind {
            SettingKind::Choice(choices) => choices.find(&self.get_text()).is_some(),
            SettingKind::Integer => self.get_text().parse::<i64>().is_ok(),
            SettingKind::Decimal => self.get_text().parse::<f64>().is_ok(),
            SettingKind::Flag { .. } => !self.get_text().is_empty(),
            _ => self.is_on(),
        }
    }

    /// Returns the option that Kettle selects for a choice setting.
    pub fn get_choice(&self) -> Option<&'static ChoiceOption> {
        let SettingKind::Choice(choices) = self.setting.kind else { return None };
        let index = choices.find(&self.get_text()).or((!self.setting.optional).then_some(choices.fallback_index))?;
        Some(&choices.options[index])
    }

    /// Returns the canonical form of the text, which is the same for all texts that parse to the same value.
    pub fn get_canonical_text(&self) -> Cow<'_, str> {
        let text = self.get_text();
        let absent = self.setting.absent;
        match self.setting.kind {
            _ if self.setting.optional && !self.has_valid_value() => text,
            SettingKind::Flag { yes, no, .. } => if self.is_on() { yes } else { no }.into(),
            SettingKind::Integer => text.parse::<i64>().or(absent.parse()).unwrap_or(0).to_string().into(),
            SettingKind::Decimal => text.parse::<f64>().or(absent.parse()).unwrap_or(0.0).to_string().into(),
            SettingKind::Choice(_) => self.get_choice().map_or(text, |option| option.code.into()),
            _ => text,
        }
    }

    /// Whether the value equals the value of a missing tag.
    pub fn is_default(&self) -> bool {
        if !self.setting.is_value() {
            return !self.is_on();
        }
        self.get_stored_text().is_none()
            || self.get_canonical_text()
                == SettingScope::new(&Element::new("step"), &[]).create_ref(self.setting).get_canonical_text()
    }

    /// Formats the value as the form shows it. A password is masked.
    pub fn format_value(&self) -> String {
        match self.setting.kind {
            _ if self.setting.optional && !self.has_valid_value() && self.setting.get_semantic_type().is_none() => {
                self.get_text().into()
            }
            SettingKind::Flag { .. } => if self.is_on() { "yes" } else { "no" }.into(),
            SettingKind::Choice(_) => self.get_choice().map_or("", |option| option.label).into(),
            SettingKind::Text(SemanticType::Password) if self.is_on() => MASKED_PASSWORD.into(),
            SettingKind::Condition => <super::Condition as SettingValue>::read(self).to_string(),
            _ => self.get_canonical_text().into(),
        }
    }

    /// Describes the setting's location with form labels: "Sort by, row 2, Ascending".
    pub fn describe_location(&self) -> String {
        let parent = self.scope.0.parent.as_ref();
        if let Some(parent) = parent.filter(|parent| parent.is_in_condition()) {
            return parent.describe_location();
        }
        let row = self.scope.0.row_index.map(|row| format!("row {}", row + 1));
        let is_group = matches!(self.setting.kind, SettingKind::Group(_));
        let parts =
            [parent.map(SettingRef::describe_location), row, (!is_group).then(|| self.setting.label.to_owned())];
        parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
    }

    /// Whether this is a condition or a part of one.
    pub fn is_in_condition(&self) -> bool {
        matches!(self.setting.kind, SettingKind::Condition)
            || self.scope.0.parent.as_ref().is_some_and(SettingRef::is_in_condition)
    }

    /// Finds the setting declared as `name` in this scope or an enclosing one.
    pub fn resolve_name(&self, name: &str) -> Option<SettingRef> {
        self.scope.find(name).or_else(|| self.scope.0.parent.as_ref()?.resolve_name(name))
    }

    /// Whether the `when` rules of this setting and of all enclosing groups and grids are satisfied.
    pub fn is_active(&self) -> bool {
        self.evaluate_rule(self.setting.when) && self.scope.0.parent.as_ref().is_none_or(SettingRef::is_active)
    }

    /// Whether Kettle expands variables in this text, given the step's current settings.
    pub fn expands_variables(&self) -> bool {
        if self.setting.variables_if.is_empty() {
            self.setting.variables
        } else {
            self.evaluate_rule(self.setting.variables_if)
        }
    }

    fn evaluate_rule(&self, rule: &str) -> bool {
        parse_rule_terms(rule).all(|(name, is_negated, codes)| {
            self.resolve_name(name).is_some_and(|other| {
                let matches_code = |code: &str| other.get_canonical_text().eq_ignore_ascii_case(code.trim());
                is_negated != codes.map_or_else(|| other.is_on(), |codes| codes.split('|').any(matches_code))
            })
        })
    }

    /// Returns the names of the other settings that this setting's declaration references.
    pub fn list_dependencies(&self) -> Vec<&'static str> {
        let rules = [self.setting.when, self.setting.variables_if, self.setting.source];
        rules.into_iter().flat_map(parse_rule_terms).map(|(name, ..)| name).collect()
    }

    fn create_child_scope(
        &self,
        element: Option<&Element>,
        row_index: Option<usize>,
        parallel_index: Option<usize>,
    ) -> SettingScope {
        SettingScope(Arc::new(ScopeData {
            element: element.cloned(),
            table: self.setting.get_members(),
            parent: Some(self.clone()),
            row_index,
            parallel_index,
        }))
    }

    /// Returns the scope of the members of a group or a condition.
    pub fn get_inner_scope(&self) -> SettingScope {
        self.create_child_scope(self.find_element(), None, self.scope.0.parallel_index)
    }

    /// A group's or row's members, with nested groups flattened; any other setting by itself.
    pub fn list_cells(&self) -> Vec<SettingRef> {
        if matches!(self.setting.kind, SettingKind::Group(_)) {
            self.get_inner_scope().list_settings()
        } else {
            vec![self.clone()]
        }
    }

    /// A grid's rows.
    pub fn list_rows(&self) -> Vec<SettingRef> {
        let (SettingKind::Grid(row, storage), Some(scope)) = (self.setting.kind, &self.scope.0.element) else {
            return Vec::new();
        };
        let path = self.resolve_local_path();
        let elements: Vec<Option<&Element>> = match storage {
            RowStorage::Repeated => scope.find_all(&path).map(Some).collect(),
            RowStorage::Parallel => vec![scope.find(get_parent_path(&path)); scope.find_all(&path).count()],
            RowStorage::Numbered("") => {
                (0..).map_while(|index| scope.find(&format!("{path}{index}"))).map(Some).collect()
            }
            RowStorage::Numbered(count_path) => {
                let count = scope.get_string(count_path).parse().unwrap_or(0).min(scope.children().len());
                (0..count).map(|index| scope.find(&format!("{path}{index}"))).collect()
            }
        };
        let create_row_ref = |(index, element)| {
            self.create_child_scope(element, Some(index), (storage == RowStorage::Parallel).then_some(index))
                .create_ref(row)
        };
        elements.into_iter().enumerate().map(create_row_ref).collect()
    }

    /// Calls `visit` for this setting and all its descendants.
    pub fn walk(&self, visit: &mut dyn FnMut(&SettingRef)) {
        visit(self);
        match self.setting.kind {
            SettingKind::Group(_) | SettingKind::Condition => self.get_inner_scope().walk(visit),
            SettingKind::Grid(..) => self.list_rows().iter().for_each(|row| row.walk(visit)),
            _ => {}
        }
    }
}

/// The terms of a `when` rule: a setting's name, whether the term is negated, and the codes to compare with.
fn parse_rule_terms(rule: &str) -> impl Iterator<Item = (&str, bool, Option<&str>)> {
    rule.split('&').map(str::trim).filter(|term| !term.is_empty()).map(|term| {
        let (name, codes) = term.split_once('=').map_or((term, None), |(name, codes)| (name, Some(codes)));
        (name.trim_matches(['!', ' ']), name.contains('!'), codes)
    })
}
