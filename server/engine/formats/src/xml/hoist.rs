//! Hoists the parts of an XPath that are the same for many loop nodes, such as `../batch` or `count(/shop/order)`.
//!
//! Such a part scans all siblings of the loop node, so evaluating it for each row would be quadratic.

use xmloxide::xpath::ast::{Axis, Expr};

use super::xpath::list_operands;

/// An expression whose value depends on the context node only through some of its ancestors.
pub struct Invariant {
    /// The XPath variable that replaces `expression`.
    pub variable: String,
    pub expression: Expr,
    /// The paths from the context node to those ancestors.
    pub anchors: Vec<Expr>,
}

/// Replaces each maximal invariant part of `expression` by a variable.
pub fn hoist_invariants(expression: &mut Expr, invariants: &mut Vec<Invariant>) {
    match find_anchors(expression) {
        Some(_) if matches!(expression, Expr::Number(_) | Expr::String(_)) => {}
        Some(anchors) => {
            let variable = format!("invariant {}", invariants.len());
            let expression = std::mem::replace(expression, Expr::Variable(variable.clone()));
            invariants.push(Invariant { variable, expression, anchors });
        }
        None => list_operands(expression).into_iter().for_each(|operand| hoist_invariants(operand, invariants)),
    }
}

/// Returns `None` if `expression` depends on the context node itself.
fn find_anchors(expression: &mut Expr) -> Option<Vec<Expr>> {
    match expression {
        Expr::Variable(_) => None,
        // These default to the context node.
        Expr::FunctionCall { name, args } if args.is_empty() || name == "lang" => None,
        Expr::Path { steps } => {
            let ancestor_steps = steps.iter().take_while(|step| matches!(step.axis, Axis::Parent | Axis::Ancestor));
            let steps: Vec<_> = ancestor_steps.cloned().collect();
            (!steps.is_empty()).then(|| vec![Expr::Path { steps }])
        }
        _ => list_operands(expression)
            .into_iter()
            .map(find_anchors)
            .collect::<Option<Vec<_>>>()
            .map(|anchors| anchors.concat()),
    }
}
