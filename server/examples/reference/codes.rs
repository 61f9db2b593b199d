//! The pages of diagnostic codes and run error codes.

use samovar_shared::check::list_rules;
use samovar_shared::error::ErrorCode;

use crate::markdown::{escape_text, render_table, render_title};

pub fn render_check_rules() -> String {
    let mut rules: Vec<_> = list_rules().collect();
    rules.sort_by_key(|rule| rule.code);
    let rows = rules.into_iter().map(|rule| [format!("`{}`", rule.code), escape_text(rule.explanation)]);
    render_title("Check rules", "shared/src/check/rules")
        + "\nEvery diagnostic of `samovar check` and of the editor has one of these codes. `samovar check --allow CODE` \
           suppresses one.\nSee [Checking](../guides/checking.md).\n"
        + &render_table(["Code", "Description"], rows)
}

pub fn render_error_codes() -> String {
    let mut codes = ErrorCode::ALL.to_vec();
    codes.sort_by_key(|code| code.as_str());
    let rows = codes.into_iter().map(|code| {
        [format!("`{}`", code.as_str()), escape_text(code.get_description()), escape_text(code.get_remedy())]
    });
    render_title("Error codes", "shared/src/error/code.rs")
        + "\nEvery error of a run or a preview has one of these codes. Problems that are found without a run have the codes of\n\
           the [check rules](check-rules.md).\n\n\
           A code appears in `failures[].code` of the file that `samovar run --record` writes, and of the HTTP API's run and\n\
           preview results. The log and standard error show only the message.\n"
        + &render_table(["Code", "Cause", "Remedy"], rows)
}
