use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    code: "duplicate-step",
    explanation: "Two steps have the same name, in any letter case. Kettle keeps the later one and drops the other \
        silently.",
    check: Check::File(check_step_names),
};

fn check_step_names(cx: &mut FileContext<'_>) {
    let steps = cx.document.steps();
    let mut seen = std::collections::HashSet::new();
    for (index, step) in
        steps.iter().enumerate().rev().filter(|(_, step)| !seen.insert((crate::names::fold_name(&step.name), step.nr)))
    {
        let unique_name = cx.document.generate_unique_name(&step.name);
        let message = format!("a later step is also named \"{}\", so this one is lost", step.name);
        let diagnostic = cx.report(Severity::Error, RULE.code, Some(index), "name", message);
        diagnostic.suggest_fix(format!("rename it \"{unique_name}\""), Edit::set(index, "name", unique_name));
    }
}
