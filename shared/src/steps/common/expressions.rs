//! Checks that the steps with Formula or Java expressions share.

use std::collections::{BTreeSet, HashSet};

use crate::expression::{Expression, ParseError, java};
use crate::steps::CheckContext;
use crate::steps::scripting::java_class::JANINO_CLASS;
use crate::steps::scripting::java_imports::list_qualified_classes;

pub(crate) type ParseResult<F> = Result<Expression<F>, ParseError>;

pub(crate) fn find_unsupported_reason<F>(parsed: ParseResult<F>) -> Option<String> {
    parsed.err().filter(|error| matches!(error, ParseError::Unsupported(_))).map(|error| error.to_string())
}

/// Returns Janino's class and the library classes that the Java expressions name. Empty if all of them run natively.
pub(crate) fn list_expression_classes(sources: &[&str]) -> Vec<String> {
    if !sources.iter().any(|source| java::needs_jvm(source)) {
        return Vec::new();
    }
    let library_classes: BTreeSet<String> = sources.iter().flat_map(|source| list_qualified_classes(source)).collect();
    [JANINO_CLASS.to_owned()].into_iter().chain(library_classes).collect()
}

/// Reports syntax errors, and fields that are neither in the input nor in `new_field_names`, which is case-folded.
pub(crate) fn check_expression<F>(
    parsed: ParseResult<F>,
    path: &str,
    new_field_names: &HashSet<String>,
    cx: &mut CheckContext<'_>,
) {
    match parsed {
        Err(error @ ParseError::Syntax { .. }) => drop(cx.report_error("bad-expression", path, error.to_string())),
        Ok(expression) if cx.input.is_complete && cx.has_main_input() => {
            for name in &expression.fields {
                if cx.input.fields.find(name).is_none() && !new_field_names.contains(&crate::names::fold_name(name)) {
                    cx.report_error("unknown-field", path, format!("no field named {name:?} reaches this step"));
                }
            }
        }
        _ => {}
    }
}
