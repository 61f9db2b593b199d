//! Test fixtures and document builders.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use proptest::test_runner::{Config, RngSeed};
use samovar_shared::document::{Document, Edit};

pub fn build_proptest_config(case_count: u32) -> Config {
    Config { cases: case_count, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

pub fn parse_document(text: &str) -> Document {
    Document::parse(text.as_bytes()).unwrap()
}

/// Builds a transformation with one tag per line. A step is its name, type and settings; a chain of hops is `a>b>c`.
pub fn build_ktr(steps: &[(&str, &str, &str)], chains: &[&str]) -> Document {
    build_ktr_with("", steps, chains)
}

/// Like [`build_ktr`], with `root_xml` as extra children of the root, such as connections.
pub fn build_ktr_with(root_xml: &str, steps: &[(&str, &str, &str)], chains: &[&str]) -> Document {
    let mut xml = format!("<transformation>{root_xml}<order>");
    for chain in chains {
        for endpoints in chain.split('>').collect::<Vec<_>>().windows(2) {
            xml += &format!("<hop><from>{}</from><to>{}</to><enabled>Y</enabled></hop>", endpoints[0], endpoints[1]);
        }
    }
    xml += "</order>";
    for (index, (name, kind, settings)) in steps.iter().enumerate() {
        let gui_xml = format!("<GUI><xloc>{}</xloc><yloc>64</yloc><draw>Y</draw></GUI>", 64 + 128 * index);
        xml += &format!("<step><name>{name}</name><type>{kind}</type>{settings}{gui_xml}</step>");
    }
    parse_document(&(parse_document(&(xml + "</transformation>")).root().to_indented_xml() + "\n"))
}

/// Builds the settings of a Data grid, Add constants or Sort rows step. `field_specs` are space-separated, each `name`
/// or `name:Type`.
pub fn build_fields_xml(field_specs: &str) -> String {
    let build_field = |spec: &str| {
        let (name, kind) = spec.split_once(':').unwrap_or((spec, ""));
        format!(
            "<field><name>{name}</name>{}</field>",
            if kind.is_empty() { String::new() } else { format!("<type>{kind}</type>") }
        )
    };
    format!("<fields>{}</fields>", field_specs.split(' ').map(build_field).collect::<String>())
}

/// Returns `document` with the setting at `path` of `step` set to `value`.
pub fn with_setting(document: &Document, step: &str, path: &str, value: &str) -> Document {
    document.apply(&Edit::set(document.find_step_index(step).unwrap(), path, value)).unwrap()
}

pub fn open_document(path: &Path) -> Document {
    Document::parse(&std::fs::read(path).unwrap()).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

pub fn list_kettle_files(directory: &Path) -> Vec<PathBuf> {
    let paths =
        walkdir::WalkDir::new(directory).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "ktr" || extension == "kjb")).collect()
}

pub fn get_project_directory() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Returns the directory of a `part` of the external corpus of real files. It exists only under `cfg(corpus)`.
pub fn get_corpus_directory(part: &str) -> PathBuf {
    get_project_directory().join("../shared/corpus").join(part)
}

/// The conformance cases, and every seventh real file.
pub static SAMPLES: LazyLock<Vec<(PathBuf, Document)>> = LazyLock::new(|| {
    let corpus_paths = if cfg!(corpus) { list_kettle_files(&get_corpus_directory("files")) } else { Vec::new() };
    let paths = list_kettle_files(&get_project_directory().join("e2e/conformance/cases"))
        .into_iter()
        .chain(corpus_paths.into_iter().step_by(7));
    let documents = paths.filter_map(|path| Some((path.clone(), Document::parse(&std::fs::read(path).unwrap()).ok()?)));
    documents.filter(|(_, document)| !document.steps().is_empty()).collect()
});
