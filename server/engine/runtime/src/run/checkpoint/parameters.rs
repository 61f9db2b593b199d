//! The parameter values that a job did not receive from its caller. A resumed job keeps them, even if its file or the
//! project file has changed. Entry point: [`ParameterSnapshot::capture`].

use std::collections::BTreeMap;

use samovar_shared::document::Document;
use samovar_shared::variables::{Origin, Variables};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct ParameterSnapshot {
    /// The declared default of each parameter, which a Job entry may pass on even if it is overridden.
    defaults: BTreeMap<String, String>,
    /// The initial value of each parameter that has its default or a value of the project file.
    values: BTreeMap<String, (String, Origin)>,
}

impl ParameterSnapshot {
    /// `variables` are the initial variables of `document`.
    pub fn capture(document: &Document, variables: &Variables) -> Self {
        let mut snapshot = Self::default();
        for parameter in document.parameters() {
            let value = variables.get(&parameter.name).zip(variables.get_origin(&parameter.name));
            if let Some((value, origin @ (Origin::Default | Origin::Project))) = value {
                snapshot.values.insert(parameter.name.clone(), (value.to_owned(), origin));
            }
            snapshot.defaults.insert(parameter.name, parameter.default);
        }
        snapshot
    }

    pub fn is_empty(&self) -> bool {
        self.defaults.is_empty() && self.values.is_empty()
    }

    /// Removes each name and value for which `is_secret` is true. A resumed job reads those from its files again.
    pub fn without_secrets(mut self, is_secret: impl Fn(&str, &str) -> bool) -> Self {
        self.defaults.retain(|name, default| !is_secret(name, default));
        self.values.retain(|name, (value, _)| !is_secret(name, value));
        self
    }

    pub fn get_default(&self, name: &str) -> Option<&str> {
        self.defaults.get(name).map(String::as_str)
    }

    /// Sets each parameter in `variables`, unless it has a non-empty value in `passed_parameters`.
    pub fn restore_values(&self, variables: &mut Variables, passed_parameters: &[(String, String)]) {
        for (name, (value, origin)) in &self.values {
            let passed_parameter = passed_parameters.iter().rfind(|(passed_name, _)| passed_name == name);
            if passed_parameter.is_none_or(|(_, passed_value)| passed_value.is_empty()) {
                variables.set(name, value, *origin);
            }
        }
    }
}
