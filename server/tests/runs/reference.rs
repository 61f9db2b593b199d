//! The generated reference pages list everything that the source code uses.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use regex::Regex;
use walkdir::WalkDir;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// Returns the first capture group of each match of `pattern` in the Rust sources.
fn search_sources(pattern: &str) -> BTreeSet<String> {
    let pattern = Regex::new(pattern).unwrap();
    let mut matches = BTreeSet::new();
    for directory in ["shared/src", "server/src", "server/engine"] {
        for entry in WalkDir::new(Path::new(ROOT).join(directory)) {
            let path = entry.unwrap().into_path();
            if path.extension().is_some_and(|extension| extension == "rs") {
                let source = std::fs::read_to_string(path).unwrap();
                matches.extend(pattern.captures_iter(&source).map(|captures| captures[1].to_owned()));
            }
        }
    }
    matches
}

fn read_page(name: &str) -> String {
    std::fs::read_to_string(format!("{ROOT}/docs/reference/{name}")).unwrap()
}

#[test]
fn every_variable_that_the_code_reads_is_documented() {
    let mut names = search_sources(r#""((?:SAMOVAR|KETTLE)_[A-Z0-9_]+)"#);
    assert!(names.contains("KETTLE_HOME"));
    // Samovar sets this one for git, and does not read it.
    names.remove("SAMOVAR_EMPTY");
    let page = read_page("environment-variables.md");
    // The code builds some names from a prefix.
    let is_documented = |name: &str| {
        page.contains(&format!("`{name}`"))
            || page.contains(&format!("`{name}_*`"))
            || name.ends_with('_') && page.contains(&format!("`{name}"))
    };
    names.retain(|name| !is_documented(name));
    assert!(names.is_empty(), "add {names:?} to server/examples/reference/environment.rs, and run `make docs`");
}

#[test]
fn every_diagnostic_code_is_documented() {
    let codes = search_sources(r#"(?:\.report_(?:error|warning)\(|Severity::(?:Error|Warning),)\s*"([a-z-]+)""#);
    assert!(codes.contains("bad-expression") && codes.contains("unknown-field"));
    let output = Command::new(env!("CARGO_BIN_EXE_samovar")).args(["check", "--rules"]).output().unwrap();
    let listing = String::from_utf8(output.stdout).unwrap();
    let page = read_page("check-rules.md");
    for code in codes.iter().map(String::as_str).chain(samovar_shared::check::list_rules().map(|rule| rule.code)) {
        assert!(listing.lines().any(|line| line == code), "`samovar check --rules` omits {code}");
        assert!(page.contains(&format!("`{code}`")), "check-rules.md omits {code}");
    }
}
