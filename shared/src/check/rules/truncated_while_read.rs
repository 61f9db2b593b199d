use super::prelude::*;
use crate::sql::find_table_references;

pub(super) const RULE: Rule = Rule {
    code: "truncated-while-read",
    explanation: "A Table output truncates a table that a Table input of the same transformation reads. The query may \
        find no rows, or the two may deadlock.",
    check: Check::File(check_concurrent_truncation),
};

fn check_concurrent_truncation(cx: &mut FileContext<'_>) {
    for (index, output) in
        cx.iter_steps_by_type(&["TableOutput"]).filter(|(_, step)| step.element.get_flag("truncate", false))
    {
        let table = output.element.get_string("table");
        let schema = output.element.get_string("schema");
        let reads_table = |input: &Step| {
            let sql = input.element.get_string("sql");
            let is_in_other_schema = |start: usize| {
                let qualifier = sql[..start].trim_end_matches(['"', '`', '[']).strip_suffix('.');
                qualifier.is_some_and(|prefix| {
                    !schema.is_empty()
                        && !crate::sql::tokenize(prefix)
                            .last()
                            .is_some_and(|last_token| last_token.matches_name(&schema))
                })
            };
            is_same_name(&input.element.get_string("connection"), &output.element.get_string("connection"))
                && find_table_references(&sql, &table).iter().any(|mention| !is_in_other_schema(mention.range.start))
        };
        if let Some((_, input)) = cx.iter_steps_by_type(&["TableInput"]).find(|(_, input)| reads_table(input)) {
            let message = format!("the table \"{table}\" is emptied while \"{}\" reads it", input.name);
            cx.report(Severity::Warning, RULE.code, Some(index), "truncate", message);
        }
    }
}
