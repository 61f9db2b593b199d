//! Invariants of every step declaration.

use samovar_shared::diff::Diff;
use samovar_shared::document::{Document, Edit, Point};
use samovar_shared::registry::{find_type_by_kind, get_step_type};
use samovar_shared::settings::{SettingKind, SettingRef};
use samovar_shared::steps::{self, StepType};

fn iter_step_types() -> impl Iterator<Item = &'static StepType> {
    steps::list_step_types().chain(samovar_shared::entries::list_entry_types())
}

fn list_settings(document: &Document, step: usize) -> Vec<SettingRef> {
    let mut settings = Vec::new();
    get_step_type(document, step)
        .unwrap()
        .create_scope(&document.steps()[step].element)
        .walk(&mut |setting_ref| settings.push(setting_ref.clone()));
    settings
}

/// Builds a file whose last step is a new step of `step_type`, with a row in each grid.
fn build_filled_document(step_type: &StepType) -> (Document, usize) {
    let add = Edit::AddStep { xml: step_type.build_new_xml(), position: Point::default() };
    let mut document = Document::new(step_type.kind, "test").apply(&add).unwrap();
    let step = document.steps().len() - 1;
    let is_empty_grid = |setting_ref: &SettingRef| {
        matches!(setting_ref.setting.kind, SettingKind::Grid(..))
            && !setting_ref.is_in_condition()
            && !setting_ref.is_on()
    };
    for _ in 0..100 {
        let Some(grid) = list_settings(&document, step).into_iter().find(is_empty_grid) else {
            return (document, step);
        };
        document = document.apply(&grid.insert_row(step, 0, &[])).unwrap();
    }
    panic!("{step_type:?} has a grid that takes no row");
}

#[test]
fn ids_are_unique_and_rules_name_real_settings() {
    let mut failures = Vec::new();
    for step_type in iter_step_types() {
        assert!(
            step_type
                .ids
                .iter()
                .all(|id| std::ptr::eq(find_type_by_kind(step_type.kind, &id.to_uppercase()).unwrap(), step_type)),
            "{step_type:?}"
        );
        assert!(!step_type.help.is_empty(), "{step_type:?}");
        let (document, step) = build_filled_document(step_type);
        for setting_ref in list_settings(&document, step) {
            let unknown =
                setting_ref.list_dependencies().into_iter().filter(|name| setting_ref.resolve_name(name).is_none());
            failures.extend(
                unknown.map(|name| format!("{step_type:?}, {}: no setting {name}", setting_ref.describe_location())),
            );
            if let SettingKind::Choice(choices) = setting_ref.setting.kind {
                let codes = [setting_ref.setting.absent, setting_ref.setting.get_initial_text()]
                    .into_iter()
                    .filter(|code| !code.is_empty() && choices.find(code).is_none());
                failures.extend(
                    codes.map(|code| format!("{step_type:?}, {}: no choice {code}", setting_ref.describe_location())),
                );
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn every_setting_reads_back_and_shows_in_a_diff() {
    let mut failures = Vec::new();
    for step_type in iter_step_types() {
        let (document, step) = build_filled_document(step_type);
        for (index, setting_ref) in list_settings(&document, step)
            .iter()
            .enumerate()
            .filter(|(_, setting_ref)| setting_ref.setting.is_value() && setting_ref.is_active())
        {
            let edit = match setting_ref.setting.kind {
                SettingKind::Flag { .. } => setting_ref.set_flag(step, !setting_ref.is_on()),
                SettingKind::Choice(choices) => {
                    let Some(other) = choices
                        .options
                        .iter()
                        .find(|option| option.code != setting_ref.get_canonical_text() && !option.code.is_empty())
                    else {
                        continue;
                    };
                    setting_ref.set(step, other.code)
                }
                _ => setting_ref.set(step, "77"),
            };
            let edited = document.apply(&edit).unwrap();
            if list_settings(&edited, step)[index].get_canonical_text() == setting_ref.get_canonical_text()
                || Diff::from_versions(&document, &edited).is_logic_unchanged()
            {
                failures.push(format!("{step_type:?}, {}", setting_ref.describe_location()));
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn rows_of_every_grid_are_added_moved_and_removed_intact() {
    for step_type in iter_step_types() {
        let (document, step) = build_filled_document(step_type);
        for (index, grid) in list_settings(&document, step)
            .iter()
            .enumerate()
            .filter(|(_, setting_ref)| !setting_ref.list_rows().is_empty())
        {
            let read_rows = |document: &Document| -> Vec<Vec<String>> {
                list_settings(document, step)[index]
                    .list_rows()
                    .iter()
                    .map(|row| row.list_cells().iter().map(|cell| cell.get_text().into()).collect())
                    .collect()
            };
            let cells: Vec<_> = grid
                .setting
                .list_columns()
                .iter()
                .filter(|column| column.is_value())
                .map(|column| (column.name, "7"))
                .collect();
            let added = document.apply(&grid.insert_row(step, 1, &cells)).unwrap();
            let moved = added.apply(&list_settings(&added, step)[index].move_row(step, 1, 0)).unwrap();
            let removed = moved.apply(&list_settings(&moved, step)[index].remove_row(step, 0)).unwrap();
            assert_eq!(
                read_rows(&moved),
                [read_rows(&added)[1].clone(), read_rows(&document)[0].clone()],
                "{step_type:?}, {}",
                grid.describe_location()
            );
            assert_eq!(read_rows(&removed), read_rows(&document), "{step_type:?}, {}", grid.describe_location());
        }
    }
}
