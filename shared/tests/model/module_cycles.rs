//! The top-level modules of each crate in the workspace must form no import cycle.
//!
//! A name that the crate root imports counts as its module of origin. The root's own items count as the module `crate`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use proc_macro2::TokenTree;
use walkdir::WalkDir;

const ROOT: &str = "crate";

fn list_tokens(stream: proc_macro2::TokenStream) -> Vec<TokenTree> {
    stream.into_iter().collect()
}

fn read_tokens(path: &Path) -> Vec<TokenTree> {
    list_tokens(std::fs::read_to_string(path).unwrap().parse().unwrap())
}

fn is_token(token: Option<&TokenTree>, text: &str) -> bool {
    token.is_some_and(|token| !matches!(token, TokenTree::Group(_)) && token.to_string() == text)
}

/// Adds the first segment of each path that starts at the crate root. `depth` is the nesting depth of the module.
fn collect_root_paths(tokens: &[TokenTree], depth: usize, names: &mut Vec<String>) {
    for (index, token) in tokens.iter().enumerate() {
        if let TokenTree::Group(group) = token {
            let is_module = index >= 2 && is_token(tokens.get(index - 2), "mod");
            collect_root_paths(&list_tokens(group.stream()), depth + usize::from(is_module), names);
        }
        let is_segment = |offset: usize, name| {
            is_token(tokens.get(index + 3 * offset), name) && is_token(tokens.get(index + 3 * offset + 1), ":")
        };
        let prefix_length = match () {
            () if is_segment(0, "crate") => 1,
            () if depth > 0 && (0..depth).all(|offset| is_segment(offset, "super")) => depth,
            () => continue,
        };
        match &tokens[index + 3 * prefix_length] {
            TokenTree::Group(group) => {
                let tokens = list_tokens(group.stream());
                let paths = tokens.split(|token| is_token(Some(token), ","));
                names.extend(paths.filter_map(|path| path.first()).map(TokenTree::to_string));
            }
            segment => names.push(segment.to_string()),
        }
    }
}

fn list_identifiers(tokens: &[TokenTree]) -> Vec<String> {
    let list_nested = |token: &TokenTree| match token {
        TokenTree::Group(group) => list_identifiers(&list_tokens(group.stream())),
        TokenTree::Ident(identifier) => vec![identifier.to_string()],
        _ => Vec::new(),
    };
    tokens.iter().flat_map(list_nested).collect()
}

/// Maps each top-level module under `source_directory` to the modules that it imports.
fn build_import_graph(source_directory: &Path) -> BTreeMap<String, BTreeSet<String>> {
    let mut used_names: BTreeMap<String, Vec<String>> = BTreeMap::new();
    let mut root_tokens = Vec::new();
    let paths = WalkDir::new(source_directory).into_iter().map(|entry| entry.unwrap().into_path());
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "rs")) {
        let module_path = path.strip_prefix(source_directory).unwrap().with_extension("");
        let segments: Vec<_> =
            module_path.iter().filter_map(|name| name.to_str().filter(|name| *name != "mod")).collect();
        match segments[..] {
            ["lib" | "main"] => root_tokens.extend(read_tokens(&path)),
            _ => collect_root_paths(
                &read_tokens(&path),
                segments.len(),
                used_names.entry(segments[0].into()).or_default(),
            ),
        }
    }
    let mut origins: BTreeMap<String, String> = used_names.keys().map(|name| (name.clone(), name.clone())).collect();
    let mut root_names = Vec::new();
    for statement in root_tokens.split(|token| is_token(Some(token), ";")) {
        let end = statement.iter().position(|token| is_token(Some(token), "use") || is_token(Some(token), "mod"));
        let (items, declaration) = statement.split_at(end.unwrap_or(statement.len()));
        root_names.extend(list_identifiers(items));
        let mut names =
            list_identifiers(declaration).into_iter().skip(1).filter(|name| name != "crate" && name != "self");
        if let Some(module) = names.next().filter(|module| used_names.contains_key(module)) {
            names.for_each(|name| _ = origins.entry(name).or_insert_with(|| module.clone()));
        }
    }
    root_names.retain(|name| origins.contains_key(name));
    used_names.insert(ROOT.into(), root_names);
    let resolve_imports = |(module, names): (String, Vec<String>)| {
        let imports = names.iter().map(|name| origins.get(name).map_or(ROOT, String::as_str));
        let imports = imports.filter(|import| *import != module).map(str::to_owned).collect();
        (module, imports)
    };
    used_names.into_iter().map(resolve_imports).collect()
}

/// Returns the imports that lie on or between cycles.
fn find_cyclic_imports(source_directory: &Path) -> BTreeMap<String, BTreeSet<String>> {
    let mut graph = build_import_graph(source_directory);
    loop {
        let previous = graph.clone();
        graph.retain(|module, imports| {
            imports.retain(|import| previous.contains_key(import));
            !imports.is_empty() && previous.values().any(|imports| imports.contains(module))
        });
        if graph == previous {
            return graph;
        }
    }
}

#[test]
fn top_level_modules_form_no_import_cycle() {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let engine_crates = std::fs::read_dir(workspace.join("server/engine")).unwrap().map(|entry| entry.unwrap().path());
    let crates = ["shared", "shared/api", "frontend", "server"]
        .map(|name| workspace.join(name))
        .into_iter()
        .chain(engine_crates);
    let mut report = String::new();
    for directory in crates.filter(|directory: &PathBuf| directory.join("Cargo.toml").exists()) {
        for (module, imports) in find_cyclic_imports(&directory.join("src")) {
            report += &format!("{}: {module} imports {imports:?}\n", directory.file_name().unwrap().display());
        }
    }
    assert!(report.is_empty(), "modules on import cycles:\n{report}");
}

#[test]
fn cycle_through_a_reexport_and_a_relative_path_is_found() {
    let directory = tempfile::tempdir().unwrap();
    let files = [
        ("lib.rs", "mod a; mod b; mod c; mod d; pub use b::{Item, Other};"),
        ("a.rs", "use crate::{Item, d::Leaf};"),
        ("b.rs", "mod tests { use super::super::c::run; }"),
        ("c.rs", "fn run() { crate::a::start() }"),
        ("d.rs", "// crate::a\npub(crate) struct Leaf; mod tests { use super::*; }"),
    ];
    files.iter().for_each(|(name, text)| std::fs::write(directory.path().join(name), text).unwrap());
    assert!(find_cyclic_imports(directory.path()).keys().eq(["a", "b", "c"]));
}
