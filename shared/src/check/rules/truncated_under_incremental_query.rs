use super::prelude::*;
use crate::sql::{Token, tokenize};

pub(super) const RULE: Rule = Rule {
    code: "truncated-under-incremental-query",
    explanation: "A Table output truncates its table, but its upstream query reads only rows newer than a watermark. \
        Each run then loses the rows of previous runs.",
    check: Check::File(check_incremental_truncation),
};

fn check_incremental_truncation(cx: &mut FileContext<'_>) {
    for (index, output) in
        cx.iter_steps_by_type(&["TableOutput"]).filter(|(_, step)| step.element.get_flag("truncate", false))
    {
        let mut upstream_steps = cx.graph.list_upstream_steps(index).into_iter().map(|step| &cx.document.steps()[step]);
        if let Some(input) = upstream_steps
            .find(|step| has_type_id(step, &["TableInput"]) && is_incremental(&step.element.get_string("sql")))
        {
            let table = output.element.get_string("table");
            let message =
                format!("\"{}\" reads only newer rows, so emptying \"{table}\" loses the older ones", input.name);
            cx.report(Severity::Warning, RULE.code, Some(index), "truncate", message);
        }
    }
}

/// Whether a WHERE clause has a lower bound that changes between runs.
fn is_incremental(sql: &str) -> bool {
    const DYNAMIC_KEYWORDS: [&str; 9] =
        ["?", "max", "now", "sysdate", "getdate", "curdate", "current_date", "current_timestamp", "localtimestamp"];
    let tokens = tokenize(sql);
    let conditions = &tokens[tokens.iter().position(|token| token.is_keyword("where")).unwrap_or(tokens.len())..];
    let is_dynamic =
        |token: &Token<'_>| has_variable(token.text) || DYNAMIC_KEYWORDS.iter().any(|word| token.is_keyword(word));
    let is_terminator =
        |token: &Token<'_>| ["and", "or", "order", "group", "limit"].iter().any(|word| token.is_keyword(word));
    (1..conditions.len())
        .filter(|&index| {
            conditions[index].is_keyword(">")
                && !conditions[index - 1].is_keyword("<")
                && !conditions[index - 1].is_keyword("-")
                || conditions[index].is_keyword("between")
        })
        .any(|index| conditions[index..].iter().take_while(|token| !is_terminator(token)).any(is_dynamic))
}
