//! A conformance case produces the same rows after `samovar edit` renames any of its fields or steps.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value as Json;
use walkdir::WalkDir;

/// Steps and settings that put the names of fields or steps into their rows.
const NAME_REPORTING_TAGS: [&str; 4] =
    [">StepMetastructure<", "<descriptions_valuename>", "<fields_valuename>", "Internal.Step."];

/// The successful transformation cases that need no database or variables, and whose rows are deterministic.
fn list_cases() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../e2e/conformance/cases");
    let directories = WalkDir::new(root).min_depth(2).max_depth(2).sort_by_file_name().into_iter().flatten();
    let is_suitable = |directory: &PathBuf| {
        let read_file = |name| fs::read_to_string(directory.join(name)).unwrap_or_default();
        let expected = read_file("expected.json");
        let transformation = read_file("case.ktr");
        expected.contains("\"steps\"")
            && !["any_order", "unchecked"].iter().any(|key| expected.contains(key))
            && !["case.json", "postgres.sql", "mysql.sql", "sqlite.sql"]
                .iter()
                .any(|name| directory.join(name).exists())
            && !NAME_REPORTING_TAGS.iter().any(|tag| transformation.contains(tag))
    };
    directories.map(|entry| entry.into_path()).filter(is_suitable).collect()
}

fn copy_case(case: &Path, target: &Path) {
    _ = fs::remove_dir_all(target);
    for entry in WalkDir::new(case).into_iter().flatten() {
        let destination = target.join(entry.path().strip_prefix(case).unwrap());
        if entry.file_type().is_dir() {
            fs::create_dir(destination)
        } else {
            fs::copy(entry.path(), destination).map(drop)
        }
        .unwrap();
    }
}

fn run_samovar(directory: &Path, arguments: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_samovar"));
    command.args(arguments).current_dir(directory).env("KETTLE_HOME", directory).env("TZ", "UTC").output().unwrap()
}

fn record_steps(directory: &Path) -> Json {
    let parameter = format!("--param=CASE={}", directory.display());
    run_samovar(directory, &["run", "case.ktr", &parameter, "--record", "../record.json"]);
    serde_json::from_slice::<Json>(&fs::read(directory.join("../record.json")).unwrap()).unwrap()["steps"].take()
}

proptest! {
    #![proptest_config(Config { cases: 60, rng_seed: RngSeed::Fixed(12), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn a_rename_without_warnings_changes_no_row(case: Index, step: Index, field: Option<Index>) {
        let case = case.get(&list_cases()).clone();
        let temp_directory = tempfile::tempdir().unwrap();
        let directory = temp_directory.path().join("case");
        copy_case(&case, &directory);
        let expected = record_steps(&directory);
        let steps: Vec<(&String, &Json)> = expected.as_object().unwrap().iter().collect();
        let (step_name, recorded) = *step.get(&steps);
        let fields = recorded["fields"].as_array().unwrap();
        let field_name = field.filter(|_| !fields.is_empty()).map(|field| field.get(fields)["name"].as_str().unwrap());
        let (command, old) = field_name.map_or(("rename-step", step_name.as_str()), |name| ("rename-field", name));

        copy_case(&case, &directory);
        prop_assume!(run_samovar(&directory, &["edit", command, "--", old, "renamed", "case.ktr"]).status.success());
        let actual = record_steps(&directory);
        for (name, recorded) in steps {
            let name = if field_name.is_none() && name == old { "renamed" } else { name };
            prop_assert_eq!(&actual[name]["rows"], &recorded["rows"], "{} {} {:?}, step {:?}", case.display(), command, old, name);
        }
    }
}
