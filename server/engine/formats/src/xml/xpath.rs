//! XPath 1.0.

use samovar_core::error::{StepError, StepResult, fail};
use samovar_shared::error::ErrorCode;
use samovar_shared::value::{double_to_string, quote_text};
use xmloxide::xpath::ast::{Axis, Expr, NodeTest, Step};
use xmloxide::xpath::eval::XPathContext;
use xmloxide::xpath::lexer::{Lexer, Token};
use xmloxide::xpath::types::XPathValue;

use super::hoist::{Invariant, hoist_invariants};
use super::{Node, Tree};

/// The library recurses for each operator, and uses much more stack for each open bracket.
const MAX_TOKENS: usize = 1000;
const MAX_NESTING_DEPTH: usize = 32;

pub struct XPath {
    text: String,
    /// The expression in which unprefixed names match in any default namespace.
    lenient: Expr,
    /// The `lenient` expression and its strict-name variant, each with its invariant parts hoisted.
    plans: [(Expr, Vec<Invariant>); 2],
}

/// For each invariant part of one XPath, the anchor nodes of its last evaluation and the result. It is valid only
/// while the tree is unchanged.
#[derive(Clone, Default)]
pub struct XPathCache(Vec<Option<(Vec<Vec<Node>>, XPathValue)>>);

impl XPath {
    pub fn parse(text: &str) -> StepResult<Self> {
        check_size(text)?;
        let mut lenient = xmloxide::xpath::parser::parse(text).map_err(|cause| {
            StepError::from_code(ErrorCode::InvalidSetting, format!("{text:?} is not a valid XPath: {cause}"))
        })?;
        for_each_path(&mut lenient, &fix_descendant_predicates);
        let mut strict = lenient.clone();
        for_each_path(&mut strict, &require_no_namespace);
        let plans = [lenient.clone(), strict].map(|mut expression| {
            let mut invariants = Vec::new();
            hoist_invariants(&mut expression, &mut invariants);
            (expression, invariants)
        });
        Ok(Self { text: text.to_owned(), lenient, plans })
    }

    /// For a simple path such as `/shop/order`, returns its names, innermost first.
    pub fn get_simple_path_names(&self) -> Option<Vec<String>> {
        let Expr::RootPath { steps } = &self.lenient else { return None };
        let get_name = |step: &Step| match (&step.node_test, step.axis, step.predicates.len()) {
            (NodeTest::Name(name), Axis::Child, 0) if !name.contains(':') => Some(name.clone()),
            _ => None,
        };
        steps.iter().rev().map(get_name).collect::<Option<Vec<_>>>().filter(|names| !names.is_empty())
    }

    /// Whether the expression reads only the context node's subtree and the attributes of its ancestors.
    pub fn is_local(&self) -> bool {
        is_local(&self.lenient)
    }

    fn evaluate(&self, tree: &Tree, context_node: Node, cache: &mut XPathCache) -> StepResult<XPathValue> {
        let (expression, invariants) = &self.plans[usize::from(tree.hides_default_namespace())];
        let evaluate_in = |context: &XPathContext, expression: &Expr| {
            context.evaluate(expression).map_err(|cause| StepError::new(format!("the XPath {:?}: {cause}", self.text)))
        };
        let mut context = XPathContext::new_at(&tree.document, context_node);
        cache.0.resize(invariants.len(), None);
        for (invariant, cached) in invariants.iter().zip(&mut cache.0) {
            let mut key = Vec::with_capacity(invariant.anchors.len());
            for anchor in &invariant.anchors {
                if let XPathValue::NodeSet(nodes) = evaluate_in(&context, anchor)? {
                    key.push(nodes);
                }
            }
            let (key, value) = match cached.take().filter(|(cached_key, _)| *cached_key == key) {
                Some(entry) => entry,
                None => (key, evaluate_in(&context, &invariant.expression)?),
            };
            context.set_variable(&invariant.variable, value.clone());
            *cached = Some((key, value));
        }
        evaluate_in(&context, expression)
    }

    /// Returns the matching nodes in document order.
    pub fn find_nodes_uncached(&self, tree: &Tree, context_node: Node) -> StepResult<Vec<Node>> {
        self.find_nodes(tree, context_node, &mut XPathCache::default())
    }

    /// Like [`Self::find_nodes_uncached`], but reuses `cache` across context nodes.
    pub fn find_nodes(&self, tree: &Tree, context_node: Node, cache: &mut XPathCache) -> StepResult<Vec<Node>> {
        let XPathValue::NodeSet(mut nodes) = self.evaluate(tree, context_node, cache)? else {
            fail!("the XPath {:?} evaluates to a scalar value, expected nodes", self.text);
        };
        nodes.sort_unstable();
        Ok(nodes)
    }

    /// Returns the text of the first match, or of a function's result. `None` if nothing matches.
    pub fn evaluate_text(&self, tree: &Tree, context_node: Node, cache: &mut XPathCache) -> StepResult<Option<String>> {
        Ok(match self.evaluate(tree, context_node, cache)? {
            XPathValue::NodeSet(nodes) => nodes.into_iter().min().map(|node| tree.get_text(node)),
            XPathValue::Number(number) if number.is_finite() => Some((number + 0.0).to_string()),
            XPathValue::Number(number) => Some(double_to_string(number)),
            value => Some(value.to_xpath_string()),
        })
    }
}

fn is_local(expression: &Expr) -> bool {
    let is_downward_step = |step: &Step| {
        matches!(step.axis, Axis::Child | Axis::Attribute | Axis::Self_ | Axis::Descendant | Axis::DescendantOrSelf)
            && step.predicates.iter().all(is_local)
    };
    match expression {
        Expr::Number(_) | Expr::String(_) => true,
        Expr::BinaryOp { left, right, .. } | Expr::Union(left, right) => is_local(left) && is_local(right),
        Expr::FunctionCall { name, args } => name != "id" && args.iter().all(is_local),
        Expr::Path { steps } => match &steps[..] {
            [leading_steps @ .., last] if last.axis == Axis::Attribute && last.predicates.is_empty() => {
                leading_steps.iter().all(|step| step.axis == Axis::Parent && step.predicates.is_empty())
                    || leading_steps.iter().all(is_downward_step)
            }
            _ => steps.iter().all(is_downward_step),
        },
        _ => false,
    }
}

fn check_size(text: &str) -> StepResult {
    let tokens = Lexer::new(text).tokenize().unwrap_or_default();
    let mut depths = tokens.iter().scan(0usize, |depth, token| {
        match token {
            Token::LeftParen | Token::LeftBracket => *depth += 1,
            Token::RightParen | Token::RightBracket => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    if tokens.len() > MAX_TOKENS || depths.any(|depth| depth > MAX_NESTING_DEPTH) {
        fail!(
            ResourceLimit,
            "the XPath {} exceeds the limit of {MAX_TOKENS} tokens or {MAX_NESTING_DEPTH} nested brackets",
            quote_text(text)
        );
    }
    Ok(())
}

/// Returns `text` as an XPath string expression, even if it contains quotes.
pub fn quote_literal(text: &str) -> String {
    if text.contains('\'') { format!("concat('{}')", text.replace('\'', "', \"'\", '")) } else { format!("'{text}'") }
}

/// The library evaluates `//a[1]` as the first `a` of the document, unless the `//` has a predicate. The standard
/// selects the first `a` of each parent.
fn fix_descendant_predicates(steps: &mut [Step]) {
    for index in 1..steps.len() {
        if steps[index - 1].axis == Axis::DescendantOrSelf && !steps[index].predicates.is_empty() {
            steps[index - 1].predicates.push(build_function_call("true", Vec::new()));
        }
    }
}

fn require_no_namespace(steps: &mut [Step]) {
    for step in steps.iter_mut().filter(|step| step.axis != Axis::Attribute) {
        if matches!(&step.node_test, NodeTest::Name(name) if !name.contains(':')) {
            step.predicates
                .insert(0, build_function_call("not", vec![build_function_call("namespace-uri", Vec::new())]));
        }
    }
}

fn build_function_call(name: &str, args: Vec<Expr>) -> Expr {
    Expr::FunctionCall { name: name.to_owned(), args }
}

/// Returns the subexpressions that are evaluated with the context node of `expression`, which excludes predicates.
pub(super) fn list_operands(expression: &mut Expr) -> Vec<&mut Expr> {
    match expression {
        Expr::Number(_) | Expr::String(_) | Expr::Variable(_) | Expr::Path { .. } | Expr::RootPath { .. } => Vec::new(),
        Expr::BinaryOp { left, right, .. } | Expr::Union(left, right) => vec![left, right],
        Expr::UnaryNeg(expr) | Expr::Filter { expr, .. } | Expr::FilterPath { expr, .. } => vec![expr],
        Expr::FunctionCall { args, .. } => args.iter_mut().collect(),
    }
}

fn for_each_path(expression: &mut Expr, transform: &dyn Fn(&mut [Step])) {
    list_operands(expression).into_iter().for_each(|operand| for_each_path(operand, transform));
    match expression {
        Expr::Filter { predicates, .. } => {
            predicates.iter_mut().for_each(|predicate| for_each_path(predicate, transform))
        }
        Expr::Path { steps } | Expr::RootPath { steps } | Expr::FilterPath { steps, .. } => {
            let predicates = steps.iter_mut().flat_map(|step| &mut step.predicates);
            predicates.for_each(|predicate| for_each_path(predicate, transform));
            transform(steps);
        }
        _ => {}
    }
}
