//! Text with `{name}` placeholders.

/// A statement or clause. It is empty if the database has no such statement.
#[derive(Clone, Copy, Debug)]
pub struct Template(pub(super) &'static str);

impl Template {
    /// Replaces each placeholder with its value in `arguments`, verbatim. Returns None if the template is empty.
    pub fn expand(self, arguments: &[(&str, &str)]) -> Option<String> {
        let get_argument = |name: &str| {
            let argument = arguments.iter().find(|(argument_name, _)| *argument_name == name);
            argument.map_or_else(|| format!("{{{name}}}"), |(_, value)| (*value).to_owned())
        };
        (!self.0.is_empty()).then(|| expand_placeholders(self.0, &get_argument))
    }
}

/// Replaces the placeholders of `template` in one pass, so braces in a value are not expanded.
pub(super) fn expand_placeholders(template: &str, get_value: &dyn Fn(&str) -> String) -> String {
    let mut text = String::new();
    let mut rest = template;
    while let Some((prefix, placeholder)) = rest.split_once('{')
        && let Some((name, suffix)) = placeholder.split_once('}')
    {
        text.push_str(prefix);
        text.push_str(&get_value(name));
        rest = suffix;
    }
    text + rest
}
