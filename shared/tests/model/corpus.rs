//! Real files, revisions and merges.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use samovar_shared::diff::Diff;
use samovar_shared::document::{Document, Edit, Kind, Point};
use samovar_shared::merge::merge_files;
use samovar_shared::registry::{find_type_by_kind, get_step_type};

use crate::files::{get_corpus_directory, get_project_directory, list_kettle_files, open_document};
use crate::merge::resolve_markers;

/// Returns the rows of the `index.tsv` of the corpus `part`, each with its directory.
fn read_corpus_index(part: &str) -> Vec<(PathBuf, Vec<String>)> {
    let directory = get_corpus_directory(part);
    let index = std::fs::read_to_string(directory.join("index.tsv")).unwrap();
    let rows = index.lines().skip(1).map(|line| line.split('\t').map(str::to_owned).collect::<Vec<_>>());
    rows.map(|row| (directory.join(&row[0]), row)).collect()
}

fn open_version(directory: &Path, name: &str) -> Document {
    open_document(list_kettle_files(directory).iter().find(|path| path.file_stem().unwrap() == name).unwrap())
}

#[test]
#[cfg_attr(not(corpus), ignore = "requires the corpus of third-party files")]
fn every_file_round_trips_byte_for_byte_also_after_a_reverted_move() {
    for path in list_kettle_files(&get_corpus_directory("files")) {
        let bytes = std::fs::read(&path).unwrap();
        let document = open_document(&path);
        assert!(document.to_bytes() == bytes, "{path:?}");
        let Some(step) = document.steps().first() else { continue };
        let moved = document.apply(&Edit::Move { step: 0, to: Point { x: 12345, y: -6 } }).unwrap();
        let restored =
            Document::parse(&moved.to_bytes()).unwrap().apply(&Edit::Move { step: 0, to: step.position }).unwrap();
        assert!(restored.to_bytes() == bytes, "{path:?}");
    }
}

#[test]
#[cfg_attr(not(corpus), ignore = "requires the corpus of third-party files")]
fn real_revisions_show_their_edits_and_nothing_else() {
    for (directory, row) in read_corpus_index("revisions") {
        let diff = Diff::from_versions(&open_version(&directory, "before"), &open_version(&directory, "after"));
        match row[1].as_str() {
            "layout-or-timestamp" | "line-ends-only" => {
                assert!(diff.is_logic_unchanged(), "{directory:?}: {}", diff.to_text(false))
            }
            "logic-edit" | "resaved-plus-edit" => assert!(!diff.is_logic_unchanged(), "{directory:?}"),
            "step-rename" => assert!(diff.to_text(false).contains("Renamed from"), "{directory:?}"),
            _ => {}
        }
    }
}

#[test]
#[cfg_attr(not(corpus), ignore = "requires the corpus of third-party files")]
fn saving_with_kettle_changes_no_declared_step() {
    let [resaved, files] = ["resaved", "files"].map(get_corpus_directory);
    let mut failures = Vec::new();
    for path in list_kettle_files(&resaved) {
        let before = open_document(&files.join(path.strip_prefix(&resaved).unwrap()));
        let diff = Diff::from_versions(&before, &open_document(&path));
        let is_declared =
            |pair: usize| diff.steps[pair].before.is_none_or(|step| get_step_type(&before, step).is_some());
        let changes = diff.changes.iter().filter(|change| change.step_pair.is_none_or(is_declared));
        failures.extend(
            changes.map(|change| format!("{:?}, {:?}: {}", path.file_name(), change.step, change.format_summary())),
        );
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
#[cfg_attr(not(corpus), ignore = "requires the corpus of third-party files")]
fn real_merges_give_valid_files_and_agree_with_git_where_it_succeeded() {
    for (directory, row) in read_corpus_index("merges") {
        let [base, ours, theirs] = ["base", "ours", "theirs"].map(|name| open_version(&directory, name));
        let merged = merge_files(Some(&base), &ours, &theirs).unwrap();
        let [ours_resolution, _] = ["ours", "theirs"].map(|side| resolve_markers(side, &merged));
        if row[6] == "clean text merge" {
            assert!(
                merged.conflicts.is_empty()
                    && Diff::from_versions(&ours_resolution, &open_version(&directory, "result")).is_logic_unchanged(),
                "{directory:?}"
            );
        }
    }
}

#[test]
#[cfg_attr(not(corpus), ignore = "requires the corpus of third-party files")]
fn the_manual_lists_the_unsupported_types() {
    let page = std::fs::read_to_string(get_project_directory().join("docs/reference/unsupported.md")).unwrap();
    let (type_tables, _) = page.split_once("## Settings and APIs").unwrap();
    let listed_ids: BTreeSet<&str> = type_tables.split('`').skip(1).step_by(2).collect();
    let is_supported = |type_id: &&&str| {
        [Kind::Transformation, Kind::Job].iter().any(|kind| find_type_by_kind(*kind, type_id).is_some())
    };
    assert_eq!(listed_ids.iter().find(is_supported), None, "the page lists a supported type");

    let mut unlisted_ids = BTreeSet::new();
    for path in list_kettle_files(&get_corpus_directory("files")) {
        let document = open_document(&path);
        let steps = document.steps().iter().enumerate().filter(|(index, _)| get_step_type(&document, *index).is_none());
        unlisted_ids.extend(steps.map(|(_, step)| step.type_id.clone()).filter(|id| !listed_ids.contains(id.as_str())));
    }
    assert!(unlisted_ids.is_empty(), "docs/reference/unsupported.md lacks {unlisted_ids:?}");
}
