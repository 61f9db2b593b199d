//! Extracts the keys that a catalog must have.
//!
//! They are the marked literals, the names in the palette, the text of the step declarations, and the prose literals of
//! the code whose messages the web UI shows.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use regex::Regex;
use samovar_shared::canvas::catalogue::list_entries;
use samovar_shared::document::{Document, Kind, is_kettle_file};
use samovar_shared::entries::list_entry_types;
use samovar_shared::settings::{Setting, SettingKind};
use samovar_shared::steps::list_step_types;
use samovar_translation::Template;
use walkdir::WalkDir;

const MARKED_DIRECTORIES: [&str; 3] = ["frontend/src", "shared/translation/src", "shared/src"];
const MESSAGE_DIRECTORIES: [&str; 4] = ["shared/src", "server/engine", "server/src/service", "server/src/http/routes"];
/// Joins a message to its context. It has no words, so it is not extracted as prose. It is the first key, because the
/// first of two equally good matches wins, and `row {row}` also matches `row 2: ...`.
const CONTEXT_KEY: &str = "{context}: {message}";
/// The macros and functions whose arguments reach no user, or only the log, which keeps Kettle's English.
const IGNORED_CALLS: &[&str] = &[
    "assert",
    "assert_eq",
    "debug_assert",
    "expect",
    "panic",
    "unreachable",
    "matches",
    "starts_with",
    "ends_with",
    "contains",
    "strip_prefix",
    "strip_suffix",
    "split_once",
    "eq_ignore_ascii_case",
    "minimal",
    "basic",
    "detailed",
    "debug",
    "log_minimal",
    "log_basic",
    "log_detailed",
    "log_debug",
    "info",
    "warn",
    "eprintln",
];

pub struct Key {
    pub text: String,
    /// The file or the step type where it first occurs.
    pub source: String,
}

pub fn get_project_root() -> PathBuf {
    Path::new(&std::env::var("CARGO_MANIFEST_DIR").unwrap()).join("../..")
}

/// Returns each key once, in the order of the source code.
pub fn list_keys() -> Vec<Key> {
    let mut keys = vec![Key { text: CONTEXT_KEY.to_owned(), source: "shared/src/error/mod.rs".to_owned() }];
    for directory in MARKED_DIRECTORIES {
        extract_from_directory(directory, collect_marked_literals, &mut keys);
    }
    for entry in [Kind::Transformation, Kind::Job].into_iter().flat_map(list_entries) {
        keys.extend([entry.group, entry.name()].map(|text| Key { text: text.to_owned(), source: entry.id.to_owned() }));
    }
    extract_from_examples(&mut keys);
    for step_type in list_step_types().chain(list_entry_types()) {
        let mut texts = vec![step_type.name, step_type.help];
        collect_setting_texts(step_type.settings, &mut texts, true);
        keys.extend(texts.into_iter().map(|text| Key { text: text.to_owned(), source: step_type.id().to_owned() }));
    }
    for directory in MESSAGE_DIRECTORIES {
        extract_from_directory(directory, collect_prose_literals, &mut keys);
    }
    let mut seen_texts = HashSet::new();
    keys.retain(|key| !key.text.is_empty() && seen_texts.insert(key.text.clone()));
    keys
}

/// The start screen lists the title and the description of each example.
fn extract_from_examples(keys: &mut Vec<Key>) {
    for entry in WalkDir::new(get_project_root().join("assets/examples")).max_depth(1).sort_by_file_name() {
        let entry = entry.unwrap();
        let source = entry.file_name().to_str().unwrap();
        if is_kettle_file(source) {
            let document = Document::parse(&std::fs::read(entry.path()).unwrap()).unwrap();
            let texts = [document.name(), document.get_info("description")];
            keys.extend(texts.map(|text| Key { text, source: source.to_owned() }));
        }
    }
}

fn collect_setting_texts(settings: &'static [Setting], texts: &mut Vec<&'static str>, enters_conditions: bool) {
    for setting in settings.iter().filter(|setting| !setting.inert) {
        texts.extend([setting.section, setting.label, setting.hop]);
        texts.extend((!setting.hidden).then_some(setting.help));
        match setting.kind {
            SettingKind::Choice(choices) => texts.extend(choices.options.iter().map(|option| option.label)),
            // A condition contains itself.
            SettingKind::Condition if enters_conditions => collect_setting_texts(setting.get_members(), texts, false),
            SettingKind::Condition => {}
            _ => collect_setting_texts(setting.get_members(), texts, enters_conditions),
        }
    }
}

fn extract_from_directory(directory: &str, collect: fn(TokenStream, &mut Vec<String>), keys: &mut Vec<Key>) {
    let root = get_project_root();
    for entry in WalkDir::new(root.join(directory)).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        let source = path.strip_prefix(&root).unwrap().to_str().unwrap();
        let is_test_code = source.split(['/', '_', '.']).any(|word| ["tests", "testing", "fuzzing"].contains(&word));
        if source.ends_with(".rs") && !is_test_code {
            let mut texts = Vec::new();
            collect(std::fs::read_to_string(&path).unwrap().parse().unwrap(), &mut texts);
            keys.extend(texts.into_iter().map(|text| Key { text, source: source.to_owned() }));
        }
    }
}

fn parse_string_literal(token: &TokenTree) -> Option<String> {
    let TokenTree::Literal(literal) = token else { return None };
    Some(litrs::StringLit::parse(literal.to_string()).ok()?.value().to_owned())
}

/// Collects the first argument of each `tr!` and `tr_key!`, and both forms of each `tr_plural!`. Asserts that `tr!`
/// supplies every placeholder.
fn collect_marked_literals(stream: TokenStream, texts: &mut Vec<String>) {
    let tokens: Vec<_> = stream.into_iter().collect();
    for (index, token) in tokens.iter().enumerate() {
        let TokenTree::Group(group) = token else { continue };
        let arguments: Vec<_> = group.stream().into_iter().collect();
        if let [.., TokenTree::Ident(name), TokenTree::Punct(_)] = &tokens[..index]
            && (name == "tr" || name == "tr_key" || name == "tr_plural")
            && let Some(text) = arguments.first().and_then(parse_string_literal)
        {
            for placeholder in Template::parse(&text).list_placeholders().filter(|_| name == "tr") {
                let is_supplied =
                    arguments.iter().any(|token| matches!(token, TokenTree::Ident(name) if name == placeholder));
                assert!(is_supplied, "tr!({text:?}) has no argument named {placeholder}");
            }
            texts.push(text);
            texts.extend(arguments.get(2).filter(|_| name == "tr_plural").and_then(parse_string_literal));
        }
        collect_marked_literals(group.stream(), texts);
    }
}

fn collect_prose_literals(stream: TokenStream, texts: &mut Vec<String>) {
    let mut tokens = stream.into_iter();
    let mut last_identifier = String::new();
    while let Some(token) = tokens.next() {
        match &token {
            TokenTree::Ident(identifier) => last_identifier = identifier.to_string(),
            TokenTree::Punct(punctuation) if punctuation.as_char() == '#' => {
                let attribute = tokens.find(|token| matches!(token, TokenTree::Group(_))).unwrap().to_string();
                if attribute.starts_with("[error") {
                    collect_prose_literals(attribute.parse().unwrap(), texts);
                } else if attribute.starts_with("[cfg") && attribute.contains("test") {
                    tokens.find(is_end_of_item);
                }
            }
            TokenTree::Group(group) => {
                if group.delimiter() != Delimiter::Parenthesis || !IGNORED_CALLS.contains(&last_identifier.as_str()) {
                    collect_prose_literals(group.stream(), texts);
                }
                last_identifier.clear();
            }
            _ => texts.extend(parse_string_literal(&token).filter(|text| is_prose(text))),
        }
    }
}

fn is_end_of_item(token: &TokenTree) -> bool {
    match token {
        TokenTree::Group(group) => group.delimiter() == Delimiter::Brace,
        TokenTree::Punct(punctuation) => punctuation.as_char() == ';',
        _ => false,
    }
}

/// Whether `text` has a lowercase word next to another word or a placeholder, and is not SQL, XML or a mask.
fn is_prose(text: &str) -> bool {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(^|[ (])[A-Za-z][a-z]+,? ["(]?[A-Za-z{]|[A-Za-z0-9}"] [a-z]{2,}([ .,:;{]|$)"#).unwrap()
    });
    static CODE: LazyLock<Regex> = LazyLock::new(|| {
        let sql =
            "SELECT|INSERT|UPDATE|DELETE|CREATE|ALTER|DROP|WITH|SET|SHOW|PRAGMA|COPY|select|insert into|create table";
        Regex::new(&format!(r"^\s*(<|\(?({sql}) )|\b(FROM|WHERE|JOIN|VALUES) [a-z_(]+[ .(_]|yyyy|HH:mm|\r\n")).unwrap()
    });
    WORDS.is_match(text) && !CODE.is_match(text)
}
