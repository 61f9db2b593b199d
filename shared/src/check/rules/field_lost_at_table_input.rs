use std::collections::HashSet;

use super::prelude::*;
use crate::names::fold_name;
use crate::sql::{Token, TokenKind, tokenize};

pub(super) const RULE: Rule = Rule {
    code: "field-lost-at-table-input",
    explanation: "A Table input outputs only the columns of its query. Its input fields fill the query's ? \
        placeholders, and are not passed on.",
    check: Check::File(check_dropped_fields),
};

fn check_dropped_fields(cx: &mut FileContext<'_>) {
    for (index, step) in
        cx.iter_steps_by_type(&["TableInput"]).filter(|(index, _)| !cx.graph.get_incoming_edges(*index).is_empty())
    {
        let sql = step.element.get_string("sql");
        let tokens = tokenize(&sql);
        let select_tokens =
            &tokens[..tokens.iter().rposition(|token| token.is_keyword("from")).unwrap_or(tokens.len())];
        let input_names = cx
            .analysis
            .get_input_schemas(index)
            .iter()
            .flat_map(|input_schema| input_schema.fields.fields.iter_names());
        // Under `SELECT *`, a name that the query never mentions may still be one of the table's columns.
        let selects_all = select_tokens.windows(2).any(|pair| {
            pair[1].is_keyword("*") && ["select", "distinct", ".", ","].iter().any(|word| pair[0].is_keyword(word))
        });
        let is_name = |token: &&Token<'_>| matches!(token.kind, TokenKind::Word | TokenKind::Quoted);
        let column_names: HashSet<String> =
            select_tokens.iter().filter(is_name).map(|token| fold_name(token.text)).collect();
        let dropped_names: HashSet<String> =
            input_names.map(fold_name).filter(|name| !column_names.contains(name)).collect();
        for downstream_index in cx.graph.list_downstream_steps(index) {
            let input = cx.analysis.get_input_fields(downstream_index);
            for setting_ref in cx
                .analysis
                .get_summary(downstream_index)
                .active_settings
                .iter()
                .filter(|_| !input.is_complete && !dropped_names.is_empty())
            {
                let name = setting_ref.get_text();
                let is_main_field = setting_ref.setting.get_semantic_type() == Some(SemanticType::InputField)
                    && setting_ref.setting.source.is_empty();
                if is_main_field && dropped_names.contains(&fold_name(&name)) && input.fields.find(&name).is_none() {
                    let qualification = if selects_all { ", unless its table has a column of that name" } else { "" };
                    let message = format!(
                        "\"{name}\" arrives at \"{}\", but a Table input outputs only its query's columns{qualification}",
                        step.name
                    );
                    cx.report(Severity::Warning, RULE.code, Some(downstream_index), &setting_ref.get_path(), message);
                }
            }
        }
    }
}
