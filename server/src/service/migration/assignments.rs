//! The variables that a project's own steps, entries and parameters set.

use std::collections::{BTreeMap, HashSet};

use samovar_io::properties::parse_properties;
use samovar_shared::settings::SemanticType;
use samovar_shared::variables::{Origin, Variables, has_variable};
use samovar_shared::xml::Element;

use super::finding::{RunningStep, SourceFile, is_local_name};

/// The rows that assign a variable, or pass one to a called file, with the tags of the name and of a constant value.
const ASSIGNMENT_ROWS: [(&str, &str, &str); 5] = [
    ("fields/field", "variable_name", "variable_value"),
    ("parameters/parameter", "name", "value"),
    ("parameters/variablemapping", "variable", "input"),
    ("mappings/parameters/variablemapping", "variable", "input"),
    ("mappings/parameters/mapping", "variable", "input"),
];
/// The functions of JavaScript and Java whose first argument is the name of a variable that they set.
const SETTER_CALLS: [&str; 4] = ["setVariable", "setEnvironmentVar", "setProperty", "setParameterValue"];

#[derive(Default)]
pub(super) struct Assignments {
    names: HashSet<String>,
    /// The first constant that is assigned to each name.
    constant_values: BTreeMap<String, String>,
    /// A step sets variables whose names are known only at run time.
    pub has_unknown_names: bool,
}

impl FromIterator<Self> for Assignments {
    fn from_iter<T: IntoIterator<Item = Self>>(files: T) -> Self {
        let mut all = Self::default();
        for file in files {
            all.names.extend(file.names);
            all.has_unknown_names |= file.has_unknown_names;
            file.constant_values.into_iter().for_each(|(name, value)| all.add(&name, &value));
        }
        all
    }
}

impl Assignments {
    pub fn from_file(file: &SourceFile) -> Self {
        let mut assignments = Self::default();
        // The variables have the defaults with passwords masked.
        for parameter in file.document.parameters() {
            assignments.add(&parameter.name, file.variables.get(&parameter.name).unwrap_or_default());
        }
        for step in &file.steps {
            assignments.add_rows(&file.document.steps()[step.index].element);
            let scripts = step.settings.iter().filter(|setting_ref| setting_ref.setting.is_script());
            scripts.for_each(|script| assignments.add_script(&script.get_text()));
            if step.step_type.id() == "SET_VARIABLES" {
                assignments.add_properties_file(file, step);
            }
        }
        assignments
    }

    pub fn contains(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// Returns `variables` with a value that the project assigns for each one that is unset or empty.
    pub fn add_constant_values(&self, variables: &Variables) -> Variables {
        let mut variables = variables.clone();
        for (name, value) in &self.constant_values {
            if variables.get(name).is_none_or(str::is_empty) && !variables.is_from_project(name) {
                variables.set(name, value, Origin::Set);
            }
        }
        variables
    }

    fn add(&mut self, name: &str, value: &str) {
        self.has_unknown_names |= has_variable(name);
        self.names.insert(name.to_owned());
        // The internal variables of the assigning file differ from those of the file that uses the value.
        if !value.is_empty() && !has_variable(value) {
            self.constant_values.entry(name.to_owned()).or_insert_with(|| value.to_owned());
        }
    }

    fn add_rows(&mut self, step: &Element) {
        for (path, name_tag, value_tag) in ASSIGNMENT_ROWS {
            for row in step.find_all(path) {
                if let Some(name) = row.find_text(name_tag) {
                    self.add(&name, &row.get_string(value_tag));
                }
            }
        }
    }

    fn add_script(&mut self, script: &str) {
        let calls = SETTER_CALLS.iter().flat_map(|function| script.split(function).skip(1));
        for arguments in calls.filter_map(|rest| rest.trim_start().strip_prefix('(')) {
            let literal =
                arguments.trim_start().strip_prefix(['"', '\'']).and_then(|text| text.split_once(['"', '\'']));
            match literal.filter(|(_, rest)| rest.trim_start().starts_with(',')) {
                Some((name, _)) => self.add(name, ""),
                None => self.has_unknown_names = true,
            }
        }
    }

    fn add_properties_file(&mut self, file: &SourceFile, step: &RunningStep) {
        for setting_ref in step.iter_settings(SemanticType::FilePath) {
            let name = file.variables.substitute(&setting_ref.get_text());
            let files = file.io.files();
            let is_local = is_local_name(&file.variables.project().path_mappings.apply(&name));
            let url = is_local.then(|| files.resolve_url(&name).ok()).flatten().filter(|url| url.is_file());
            match url.and_then(|url| parse_properties(&files.read(&url).ok()?).ok()) {
                Some(properties) => properties.iter().for_each(|(name, value)| self.add(name, value)),
                None => self.has_unknown_names = true,
            }
        }
    }
}
