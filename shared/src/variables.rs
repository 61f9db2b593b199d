//! Kettle's variables, and their substitution in text.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::document::{Kind, Parameter};
use crate::project_settings::ProjectSettings;

/// Where a variable's value came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    /// The process's environment, or the equivalent of Java's system properties.
    Environment,
    /// `kettle.properties`.
    Properties,
    /// The project file.
    Project,
    /// A secret of the project file.
    Secret,
    /// One of the `Internal.*` variables.
    Internal,
    /// The default of a parameter.
    Default,
    /// A value supplied for this run.
    Supplied,
    /// Set by a step or a job entry.
    Set,
}

/// A set of variables, and the settings of the project that they belong to. Cloning copies two pointers; names are case sensitive.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct Variables {
    values: Arc<HashMap<String, (String, Origin)>>,
    #[serde(skip)]
    project: Arc<ProjectSettings>,
}

/// Values are left out, since some are passwords.
impl std::fmt::Debug for Variables {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_set().entries(self.values.keys()).finish()
    }
}

const WINDOWS_DELIMITERS: (&str, &str) = ("%%", "%%");
const UNIX_DELIMITERS: (&str, &str) = ("${", "}");
/// The maximum bytes substituted into one text. Values that each reference the next twice grow exponentially.
const MAX_EXPANSION_BYTES: usize = 64 << 20;
/// The maximum number of substitutions in one text, plus one for each of its bytes.
const MAX_SUBSTITUTIONS: usize = 10_000;
/// The maximum depth of nested variable references, as in `StringUtil.substitute`.
const MAX_NESTING_DEPTH: usize = 50;

struct ExpansionLimits {
    remaining_bytes: usize,
    remaining_substitutions: usize,
}

impl Variables {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn with_project(self, project: ProjectSettings) -> Self {
        Self { project: project.into(), ..self }
    }

    pub fn project(&self) -> &Arc<ProjectSettings> {
        &self.project
    }

    /// Whether the project file supplies `name`. Such a value takes precedence over the default of a parameter.
    pub fn is_from_project(&self, name: &str) -> bool {
        match self.get_origin(name) {
            Some(origin) => matches!(origin, Origin::Project | Origin::Secret),
            None => self.project.secrets.contains_key(name),
        }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(|(value, _)| value.as_str())
    }

    /// Whether the variable `name` is set to Y, yes, true or 1.
    pub fn is_enabled(&self, name: &str) -> bool {
        self.get(name).and_then(crate::value::parse_boolean).unwrap_or(false)
    }

    pub fn get_origin(&self, name: &str) -> Option<Origin> {
        self.values.get(name).map(|(_, origin)| *origin)
    }

    pub fn set(&mut self, name: impl Into<String>, value: impl Into<String>, origin: Origin) {
        Arc::make_mut(&mut self.values).insert(name.into(), (value.into(), origin));
    }

    pub fn remove(&mut self, name: &str) {
        Arc::make_mut(&mut self.values).remove(name);
    }

    /// Every name with its value and origin, in no order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str, Origin)> {
        self.values.iter().map(|(name, (value, origin))| (name.as_str(), value.as_str(), *origin))
    }

    /// Sets the `Internal.*.Directory` variables of a file of the type `kind` to its `directory`.
    pub fn set_directory_variables(&mut self, kind: Kind, directory: &str) {
        let prefix = kind.select_by_kind("Internal.Transformation", "Internal.Job");
        self.set(format!("{prefix}.Filename.Directory"), directory, Origin::Internal);
        self.set(format!("{prefix}.Repository.Directory"), directory, Origin::Internal);
        self.set("Internal.Entry.Current.Directory", directory, Origin::Internal);
    }

    /// Sets each parameter to its value in `supplied_values`, or to its default if that is missing or empty. Either
    /// overrides a variable, except that a default does not override the project file.
    pub fn set_parameters(&mut self, parameters: &[Parameter], supplied_values: &[(String, String)]) {
        for parameter in parameters {
            match supplied_values
                .iter()
                .rfind(|(name, _)| *name == parameter.name)
                .filter(|(_, value)| !value.is_empty())
            {
                Some((name, value)) => self.set(name, value, Origin::Supplied),
                None if self.is_from_project(&parameter.name) => {}
                None => self.set(&parameter.name, &parameter.default, Origin::Default),
            }
        }
    }

    /// Replaces `%%NAME%%`, then `${NAME}`, then `$[41,42]`. Values are expanded recursively. An unknown or
    /// self-referencing variable is left unchanged.
    pub fn substitute(&self, text: &str) -> String {
        if !text.contains(['$', '%']) {
            return text.to_owned();
        }
        decode_hex(&self.substitute_names(text))
    }

    /// [`Self::substitute`], but `$[41,42]` stays as written.
    pub fn substitute_names(&self, text: &str) -> String {
        let mut limits = ExpansionLimits {
            remaining_bytes: MAX_EXPANSION_BYTES,
            remaining_substitutions: MAX_SUBSTITUTIONS + text.len(),
        };
        let text = self.expand(text, WINDOWS_DELIMITERS, &mut Vec::new(), &mut limits);
        self.expand(&text, UNIX_DELIMITERS, &mut Vec::new(), &mut limits)
    }

    fn expand<'a>(
        &'a self,
        text: &str,
        delimiters: (&str, &str),
        expansion_stack: &mut Vec<&'a str>,
        limits: &mut ExpansionLimits,
    ) -> String {
        replace_delimited(text, delimiters, &mut |name| {
            let (name, (value, _)) = self
                .values
                .get_key_value(name)
                .filter(|_| expansion_stack.len() <= MAX_NESTING_DEPTH && !expansion_stack.contains(&name))?;
            *limits = ExpansionLimits {
                remaining_bytes: limits.remaining_bytes.checked_sub(value.len())?,
                remaining_substitutions: limits.remaining_substitutions.checked_sub(1)?,
            };
            expansion_stack.push(name);
            let value = self.expand(value, delimiters, expansion_stack, limits);
            expansion_stack.pop();
            Some(value)
        })
    }
}

/// The names of the variables that a text uses, in order.
pub fn list_variable_names(text: &str) -> Vec<String> {
    let mut names = Vec::new();
    for delimiters in [WINDOWS_DELIMITERS, UNIX_DELIMITERS].into_iter().filter(|(open, _)| text.contains(open)) {
        replace_delimited(text, delimiters, &mut |name| {
            names.push(name.to_owned());
            None
        });
    }
    names
}

/// Whether a text names a variable.
pub fn has_variable(text: &str) -> bool {
    !list_variable_names(text).is_empty()
}

fn replace_delimited(
    text: &str,
    (open, close): (&str, &str),
    replace: &mut dyn FnMut(&str) -> Option<String>,
) -> String {
    let mut output = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once(open)
        && let Some((content, after)) = after.split_once(close)
    {
        match replace(content) {
            Some(value) => output.extend([before, &value]),
            None => output.extend([before, open, content, close]),
        }
        rest = after;
    }
    output + rest
}

/// `StringUtil.substituteHex` decodes each byte alone, reads a bad number as 0, and stops at an empty `$[]`.
fn decode_hex(text: &str) -> String {
    let mut is_stopped = false;
    replace_delimited(text, ("$[", "]"), &mut |list| {
        is_stopped |= list.is_empty();
        let bytes =
            list.trim_end_matches(',').split(',').map(|number| i32::from_str_radix(number, 16).unwrap_or(0) as u8);
        (!is_stopped).then(|| {
            bytes.map(|byte| if byte.is_ascii() { byte.into() } else { char::REPLACEMENT_CHARACTER }).collect()
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_variables(pairs: &[(&str, &str)]) -> Variables {
        let mut variables = Variables::new();
        pairs.iter().for_each(|(name, value)| variables.set(*name, *value, Origin::Set));
        variables
    }

    #[test]
    fn substitutes_as_kettle_does() {
        let variables = build_variables(&[("A", "${B}!"), ("B", "b"), ("TAB", "$[09]")]);
        assert_eq!(
            variables.substitute("${A} %%B%% %%A%% ${a} ${X} $[41,42]${TAB} ${open"),
            "b! b b! ${a} ${X} AB\t ${open"
        );
        assert_eq!(variables.substitute("100%% $[] $[41]"), "100%% $[] $[41]");
    }

    #[test]
    fn recursive_variable_is_not_expanded() {
        let variables = build_variables(&[("A", "x${A}"), ("B", "${C}"), ("C", "${B}")]);
        assert_eq!(variables.substitute("${A} ${B}"), "x${A} ${B}");
    }

    #[test]
    fn empty_parameter_value_uses_default() {
        let mut variables = build_variables(&[("P", "variable")]);
        let parameter = Parameter { name: "P".into(), default: "default".into(), ..Parameter::default() };
        variables.set_parameters(&[parameter], &[("P".into(), String::new())]);
        assert_eq!((variables.get("P"), variables.get_origin("P")), (Some("default"), Some(Origin::Default)));
    }
}
