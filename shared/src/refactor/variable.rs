//! Renames a variable or parameter where it is used, declared, set and passed.

use std::ops::Range;

use super::{Rewrite, replace_ranges};
use crate::document::{Document, Edit, Target};
use crate::registry::get_step_type;
use crate::variables::list_variable_names;
use crate::xml::Element;

/// The script functions whose first argument is the name of a variable, and whether each sets it.
const SCRIPT_FUNCTIONS: [(&str, bool); 3] = [("getVariable", false), ("getParameter", false), ("setVariable", true)];

/// Whether the tag at `path` in a step holds the bare name of a variable that the step sets, or passes to its callee.
pub(crate) fn is_variable_declaration(path: &str, has_callee: bool) -> bool {
    let mut tags = path.rsplit('/').map(|tag| tag.split('[').next().unwrap_or(tag));
    match (tags.next(), tags.next()) {
        (Some("variable_name"), Some("field")) => true,
        (Some("name"), Some("parameter")) | (Some("variable"), Some("variablemapping")) => has_callee,
        _ => false,
    }
}

/// Returns the range of each variable name that `script` passes as a literal to a variable function, in order, and
/// whether the function sets it.
pub(crate) fn find_script_variables(script: &str) -> Vec<(Range<usize>, bool)> {
    let mut variables = Vec::new();
    for (function, is_setter) in SCRIPT_FUNCTIONS {
        variables.extend(script.match_indices(function).filter_map(|(offset, _)| {
            let arguments = script[offset + function.len()..].trim_start().strip_prefix('(')?.trim_start();
            let quote = arguments.chars().next().filter(|first| matches!(first, '"' | '\''))?;
            let (name, rest) = arguments[1..].split_once(quote)?;
            let start = script.len() - arguments.len() + 1;
            let is_whole_argument = rest.trim_start().starts_with([',', ')']) && !name.contains('(');
            is_whole_argument.then_some((start..start + name.len(), is_setter))
        }));
    }
    variables.sort_by_key(|(range, _)| range.start);
    variables
}

/// Renames `old_name`, which is case-sensitive, to `new_name`.
pub fn rename_variable(document: &Document, old_name: &str, new_name: &str) -> Rewrite {
    let mut rewrite = Rewrite::default();
    let mentions_name = |leaf: &Element| leaf.get_text().contains(old_name);
    document.root().visit_leaves(&mentions_name, &mut |path, leaf| {
        let text = leaf.get_text();
        let calls = find_script_variables(&text).into_iter().filter(|(range, _)| text[range.clone()] == *old_name);
        let value = replace_ranges(&text, calls.map(|(range, _)| (range, new_name.to_owned())))
            .replace(&format!("${{{old_name}}}"), &format!("${{{new_name}}}"))
            .replace(&format!("%%{old_name}%%"), &format!("%%{new_name}%%"));
        rewrite.edits.extend((value != text).then(|| Edit::Set { target: Target::Root, path: path.into(), value }));
    });
    let parameters = document.parameters();
    for (index, _) in parameters.iter().enumerate().filter(|(_, parameter)| parameter.name == old_name) {
        let path = format!("{}[{index}]/name", document.kind().parameter_path());
        rewrite.edits.push(Edit::Set { target: Target::Root, path, value: new_name.to_owned() });
    }
    for (index, step) in document.steps().iter().enumerate() {
        let step_type = get_step_type(document, index);
        let mut is_unresolved = false;
        step.element.visit_leaves(&mentions_name, &mut |path, leaf| {
            let text = leaf.get_text();
            if text != old_name {
                let call_count =
                    find_script_variables(&text).iter().filter(|(range, _)| text[range.clone()] == *old_name).count();
                let count_literals = |quote: char| text.matches(&format!("{quote}{old_name}{quote}")).count();
                is_unresolved |= text.contains("Variable") && count_literals('"') + count_literals('\'') > call_count;
                return;
            }
            let has_callee = step_type.is_some_and(|step_type| step_type.read(&step.element).get_callee().is_some());
            // Simple evaluation accepts a name without delimiters.
            if is_variable_declaration(path, has_callee) || path == "variablename" {
                rewrite.edits.push(Edit::set(index, path, new_name));
            } else {
                is_unresolved |= step_type.is_none() && path != "name";
            }
        });
        if is_unresolved {
            rewrite.warnings.push(format!("\"{}\" may name the variable in a text that was left as it is", step.name));
        }
    }
    let is_new_name_used = || {
        parameters.iter().any(|parameter| parameter.name == new_name)
            || list_variable_names(&document.to_text()).iter().any(|name| name == new_name)
    };
    if !rewrite.edits.is_empty() && is_new_name_used() {
        rewrite.warnings.push(format!("another variable is already named \"{new_name}\""));
    }
    rewrite
}
