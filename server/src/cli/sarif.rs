//! Formats diagnostics as SARIF 2.1.0, which code hosts show as pull request annotations.

use std::collections::BTreeSet;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use samovar_shared::check::list_rules;
use serde_json::{Value, json};

use samovar_shared::api::index::FileDiagnostics;

const URI_ESCAPE_SET: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub fn build_report(files: &[FileDiagnostics]) -> Value {
    let iter_diagnostics =
        || files.iter().flat_map(|file| file.diagnostics.iter().map(move |diagnostic| (file, diagnostic)));
    let codes: BTreeSet<&str> = iter_diagnostics().map(|(_, diagnostic)| diagnostic.code.as_str()).collect();
    let rules = codes.into_iter().map(|code| match list_rules().find(|rule| rule.code == code) {
        Some(rule) => json!({ "id": code, "fullDescription": { "text": rule.explanation } }),
        None => json!({ "id": code }),
    });
    let results = iter_diagnostics().map(|(file, diagnostic)| {
        let text = diagnostic.format_location().into_iter().chain([diagnostic.message.clone()]).collect::<Vec<_>>().join(": ");
        let location =
            json!({ "artifactLocation": { "uri": path_to_uri(&file.path) }, "region": { "startLine": diagnostic.line } });
        json!({
            "ruleId": diagnostic.code,
            "level": diagnostic.severity.name(),
            "message": { "text": text },
            "locations": [{ "physicalLocation": location }],
        })
    });
    let driver = json!({ "name": "Samovar", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Vec<_>>() });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{ "tool": { "driver": driver }, "results": results.collect::<Vec<_>>() }],
    })
}

fn path_to_uri(path: &str) -> String {
    let normalized_path = path_clean::clean(path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let scheme = if Path::new(path).is_absolute() { "file:///" } else { "" };
    format!("{scheme}{}", utf8_percent_encode(normalized_path.trim_start_matches('/'), URI_ESCAPE_SET))
}
