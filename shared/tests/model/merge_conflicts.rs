//! A merge without conflicts equals applying both sides' edits, and edits that interact conflict.

use std::collections::HashSet;

use proptest::prelude::*;
use proptest::sample::Index;
use samovar_shared::check::Analysis;
use samovar_shared::diagnostic::Severity;
use samovar_shared::diff::{ChangeKind, Diff};
use samovar_shared::document::{Document, Edit, Point};
use samovar_shared::merge::{Side, ThreeWayMerge, merge_files, split_conflict_markers};
use samovar_shared::registry::get_step_type;

use crate::document::{build_edit, generate_edit_seed};
use crate::files::{SAMPLES, build_fields_xml, build_ktr, build_proptest_config, with_setting};
use crate::merge::resolve_markers;

fn build_grid_settings<Cell: AsRef<str>>(columns: &str, rows: &[Vec<Cell>]) -> String {
    let build_line = |row: &Vec<Cell>| {
        format!("<line>{}</line>", row.iter().map(|cell| format!("<item>{}</item>", cell.as_ref())).collect::<String>())
    };
    format!("{}<data>{}</data>", build_fields_xml(columns), rows.iter().map(build_line).collect::<String>())
}

/// `rows` is `a,b c,d`.
fn build_grid(columns: &str, rows: &str) -> Document {
    let rows: Vec<Vec<&str>> = rows.split(' ').map(|row| row.split(',').collect()).collect();
    build_ktr(&[("grid", "DataGrid", &build_grid_settings(columns, &rows))], &[])
}

/// Asserts that the merge has the logic of `expected`, in either argument order.
fn assert_merges_to([base, ours, theirs]: [&Document; 3], expected: &Document) {
    for merged in [merge_files(Some(base), ours, theirs).unwrap(), merge_files(Some(base), theirs, ours).unwrap()] {
        assert_eq!(merged.conflicts, []);
        let diff = Diff::from_versions(expected, &Document::parse(&merged.bytes).unwrap());
        assert!(diff.is_logic_unchanged(), "{}", diff.to_text(false));
    }
}

/// Asserts that there is one conflict, and that each side of its markers has that side's logic.
fn assert_conflicts([base, ours, theirs]: [&Document; 3], expected: &str) {
    let merged = merge_files(Some(base), ours, theirs).unwrap();
    assert!(
        matches!(&merged.conflicts[..], [only] if only.to_string().starts_with(expected)),
        "{:?}",
        merged.conflicts
    );
    for (side, document) in [("ours", ours), ("theirs", theirs)] {
        let diff = Diff::from_versions(document, &resolve_markers(side, &merged));
        assert!(diff.is_logic_unchanged(), "{expected}, {side}: {}", diff.to_text(false));
    }
}

#[test]
fn grid_rows_follow_the_other_sides_columns() {
    let base = build_grid("first last", "Al,Ng Bo,Li");
    let swapped = build_grid("last first", "Ng,Al Li,Bo");
    let with_row = build_grid("first last", "Al,Ng Bo,Li Cy,Wu");
    let with_column = build_grid("id first last", "1,Al,Ng 2,Bo,Li");
    let with_edit = build_grid("first last", "Al,Ng Bo,Xu");
    assert_merges_to([&base, &swapped, &with_row], &build_grid("last first", "Ng,Al Li,Bo Wu,Cy"));
    assert_merges_to([&base, &with_column, &with_edit], &build_grid("id first last", "1,Al,Ng 2,Bo,Xu"));
    assert_merges_to([&base, &build_grid("last", "Ng Li"), &with_row], &build_grid("last", "Ng Li Wu"));

    let conflict = "step \"grid\", Data: one side changes its columns";
    assert_conflicts([&base, &with_column, &with_row], conflict);
    assert_conflicts([&base, &build_grid("last first", "Al,Ng Bo,Li"), &with_row], conflict);
    assert_conflicts([&base, &build_grid("first", "Al Bo"), &with_edit], conflict);
    assert_conflicts(
        [&base, &build_grid("first last", "Al,Ng Bo,Ma"), &with_edit],
        "step \"grid\", Data, row 2, last:",
    );
}

fn build_comparison(operator: &str, field: &str, function: &str, text: &str) -> String {
    format!(
        "<condition><negated>N</negated><operator>{operator}</operator><leftvalue>{field}</leftvalue>\
         <function>{function}</function><value><type>String</type><text>{text}</text></value></condition>"
    )
}

fn build_compound(parts: &[&str]) -> String {
    format!("<condition><negated>N</negated><conditions>{}</conditions></condition>", parts.concat())
}

fn build_filter(condition: &str) -> Document {
    let filter =
        format!("<send_true_to>yes</send_true_to><send_false_to>no</send_false_to><compare>{condition}</compare>");
    let steps = [
        ("in", "DataGrid", &*build_fields_xml("a b c")),
        ("filter", "FilterRows", &filter),
        ("yes", "Dummy", ""),
        ("no", "Dummy", ""),
    ];
    build_ktr(&steps, &["in>filter>yes", "filter>no"])
}

#[test]
fn edits_of_one_comparison_or_of_the_boolean_structure_conflict() {
    let conflict = "step \"filter\", ";
    let paid = build_comparison("-", "a", "=", "paid");
    let open = build_comparison("-", "a", "=", "open");
    let [second, other_second] = ["1", "2"].map(|text| build_comparison("AND", "b", "=", text));
    let third = build_comparison("AND", "c", "=", "3");
    let negate = |document: &Document| with_setting(document, "filter", "compare/condition/negated", "Y");

    let base = build_filter(&paid);
    assert_conflicts(
        [&base, &build_filter(&build_comparison("-", "a", "&lt;&gt;", "paid")), &build_filter(&open)],
        conflict,
    );
    assert_conflicts([&base, &negate(&base), &build_filter(&build_compound(&[&paid, &second]))], conflict);
    let swapped = with_setting(&with_setting(&base, "filter", "send_true_to", "no"), "filter", "send_false_to", "yes");
    assert_conflicts([&base, &negate(&base), &swapped], conflict);

    let build_parts = |parts: &[&str]| build_filter(&build_compound(parts));
    let base = build_parts(&[&paid, &second]);
    let extended = build_parts(&[&paid, &second, &third]);
    let edited = build_parts(&[&open, &second]);
    assert_conflicts([&base, &negate(&base), &extended], conflict);
    let without_first = build_parts(&[&build_comparison("-", "b", "=", "1"), &third]);
    assert_conflicts([&extended, &build_parts(&[&paid, &third]), &without_first], conflict);
    assert_merges_to([&base, &edited, &extended], &build_parts(&[&open, &second, &third]));
    assert_merges_to([&base, &edited, &build_parts(&[&paid, &other_second])], &build_parts(&[&open, &other_second]));
}

#[test]
fn a_step_inserted_into_a_hop_conflicts_with_its_removal_or_disabling() {
    let base = build_ktr(&[("in", "DataGrid", &build_fields_xml("a")), ("out", "Dummy", "")], &["in>out"]);
    let insertion = [
        Edit::RemoveHop(0),
        Edit::AddStep { xml: "<step><name>log</name><type>Dummy</type></step>".into(), position: Point::default() },
        Edit::AddHop { from: 0, to: 2 },
        Edit::AddHop { from: 2, to: 1 },
    ];
    let theirs = base.apply(&Edit::Batch(insertion.into())).unwrap();
    for edit in [Edit::RemoveHop(0), Edit::EnableHop { hop: 0, enabled: false }] {
        assert_conflicts([&base, &base.apply(&edit).unwrap(), &theirs], "step \"in\", Hop to \"out\":");
    }
}

#[test]
fn an_edit_of_a_row_conflicts_with_renumbering_the_rows() {
    let build_version = |rows: &str| build_grid("id name active", rows);
    let base = build_version("1,Ann,Y 2,Bob,Y 3,Cy,Y");
    let edited = build_version("1,Ann,Y 2,Bob,N 3,Cy,Y");
    for renumbered in ["1,Di,Y 2,Ann,Y 3,Bob,Y 4,Cy,Y", "1,Bob,Y 2,Cy,Y"] {
        assert_conflicts([&base, &build_version(renumbered), &edited], "step \"grid\", Data: one side moves values");
    }
}

#[test]
fn two_new_branches_conflict_unless_each_gets_a_copy_of_the_rows() {
    let build_file = |distribute: &str, targets: &[&str]| {
        let source = format!("{}<distribute>{distribute}</distribute>", build_fields_xml("a"));
        let mut steps = vec![("in", "DataGrid", source.as_str())];
        steps.extend(targets.iter().map(|name| (*name, if *name == "b" { "Dummy" } else { "WriteToLog" }, "")));
        let chains: Vec<String> = targets.iter().map(|name| format!("in>{name}")).collect();
        build_ktr(&steps, &chains.iter().map(String::as_str).collect::<Vec<_>>())
    };
    let build_versions = |distribute| [&[][..], &["b"], &["c"]].map(|targets| build_file(distribute, targets));
    assert_conflicts(build_versions("Y").each_ref(), "step \"in\", Hops: both sides add a hop");
    let [base, ours, theirs] = build_versions("N");
    let merged = merge_files(Some(&base), &ours, &theirs).unwrap();
    assert_eq!((Document::parse(&merged.bytes).unwrap().hops().len(), merged.conflicts), (2, Vec::new()));
}

#[test]
fn a_renamed_field_conflicts_with_a_new_use_of_it() {
    let query = ("in", "TableInput", "<connection>db</connection><sql>select * from t</sql>");
    for source in [("in", "DataGrid", &*build_fields_xml("a")), query] {
        let build_file = |name: &str, chain: &str| {
            let steps = [
                source,
                ("add", "Constant", &*build_fields_xml(&format!("{name}:String"))),
                ("out", "Dummy", ""),
                ("sort", "SortRows", &*build_fields_xml("id")),
            ];
            build_ktr(&steps[..if chain.contains("sort") { 4 } else { 3 }], &[chain])
        };
        let versions =
            [build_file("id", "in>add>out"), build_file("key", "in>add>out"), build_file("id", "in>add>sort>out")];
        assert_conflicts(
            versions.each_ref(),
            "step \"sort\", Sort by, row 1, Field: the changes of the two sides together",
        );
    }
}

#[test]
fn each_conflict_resolves_independently_with_or_without_a_base() {
    let [base, ours, theirs] = ["1,1,1", "2,2,1", "3,3,4"].map(|row| build_grid("a b c", row));
    let marked = merge_files(Some(&base), &ours, &theirs).unwrap().bytes;
    let [ours, theirs] = split_conflict_markers(&marked).unwrap().map(|bytes| Document::parse(&bytes).unwrap());
    for three_way in [ThreeWayMerge::new(Some(&base), &ours, &theirs), ThreeWayMerge::without_base(&ours, &theirs)] {
        let three_way = three_way.unwrap();
        let conflicts = three_way.resolve(&[], Side::Ours).unwrap().conflicts;
        assert_eq!(
            conflicts.iter().map(|conflict| &conflict.setting).collect::<Vec<_>>(),
            ["Data, row 1, a", "Data, row 1, b"]
        );
        let [our_lines, their_lines] = three_way.describe_sides(&conflicts[0], &[]).unwrap();
        assert!(
            our_lines.concat().ends_with('2') && their_lines.concat().ends_with('3'),
            "{our_lines:?} {their_lines:?}"
        );
        let resolved = three_way.resolve(&[(conflicts[1].clone(), Side::Theirs)], Side::Ours).unwrap().document;
        assert_eq!(resolved.to_text(), build_grid("a b c", "2,3,4").to_text());
    }
}

fn list_errors(document: &Document) -> HashSet<String> {
    let analysis = Analysis::from_document(document);
    let errors = analysis.diagnostics().iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
    errors.map(|error| error.code.clone()).collect()
}

proptest! {
    #![proptest_config(build_proptest_config(40))]

    #[test]
    fn edits_of_different_grid_cells_both_apply(
        cells in prop::collection::vec(prop::collection::vec("[12]", 4), 1..4),
        positions in prop::sample::subsequence((0..12usize).collect::<Vec<_>>(), 2).prop_shuffle(),
    ) {
        let positions: Vec<usize> = positions.iter().map(|position| position % (4 * cells.len())).collect();
        prop_assume!(positions[0] != positions[1]);
        let build_version = |positions: &[usize]| {
            let mut rows = cells.clone();
            for position in positions {
                let cell = &mut rows[position / 4][position % 4];
                *cell = if cell == "1" { "2" } else { "1" }.into();
            }
            build_ktr(&[("grid", "DataGrid", &build_grid_settings("a b c d", &rows))], &[])
        };
        let versions = [&[], &positions[..1], &positions[1..]].map(build_version);
        assert_merges_to(versions.each_ref(), &build_version(&positions));
    }

    #[test]
    fn edits_of_different_steps_merge_to_both_unless_they_cause_an_error(file: Index, selections: [(Index, Index); 2]) {
        let base = &file.get(&SAMPLES).1;
        let step_indexes = selections.map(|(step, _)| step.index(base.steps().len()));
        prop_assume!(step_indexes[0] != step_indexes[1]);
        let edits: Vec<Edit> = step_indexes.iter().zip(selections).filter_map(|(&step, (_, selection))| {
            let mut settings = Vec::new();
            get_step_type(base, step)?.create_scope(&base.steps()[step].element).walk(&mut |setting_ref| {
                settings.extend(setting_ref.setting.get_semantic_type().and(setting_ref.get_stored_text()).map(|_| setting_ref.clone()));
            });
            (!settings.is_empty()).then(|| selection.get(&settings).set(step, "edited"))
        }).collect();
        prop_assume!(edits.len() == 2);
        let [ours, theirs] = [0, 1].map(|side| base.apply(&edits[side]).unwrap());
        let merged = merge_files(Some(base), &ours, &theirs).unwrap();
        if merged.conflicts.is_empty() {
            prop_assert_eq!(Document::parse(&merged.bytes).unwrap().to_text(), base.apply(&Edit::Batch(edits)).unwrap().to_text());
        } else {
            prop_assert!(merged.conflicts.iter().all(|conflict| conflict.reason.contains("cause an error")), "{:?}", merged.conflicts);
        }
    }

    #[test]
    fn no_resolution_has_an_error_that_neither_side_had(file: Index, seeds in prop::array::uniform2(prop::collection::vec(generate_edit_seed(), 1..4))) {
        let base = &file.get(&SAMPLES).1;
        let [ours, theirs] = seeds.map(|seeds| {
            seeds.into_iter().fold(base.clone(), |document, seed| document.apply(&build_edit(&document, seed)).unwrap_or(document))
        });
        let existing = &list_errors(&ours) | &list_errors(&theirs);
        let three_way = ThreeWayMerge::new(Some(base), &ours, &theirs).unwrap();
        for side in Side::ALL {
            let errors = list_errors(&three_way.resolve(&[], side).unwrap().document);
            prop_assert!(errors.is_subset(&existing), "{errors:?}");
        }
    }

    #[test]
    fn without_a_base_resolving_to_one_side_reproduces_it(file: Index, seeds in prop::collection::vec(generate_edit_seed(), 1..3)) {
        let ours = &file.get(&SAMPLES).1;
        let theirs = seeds.into_iter().fold(ours.clone(), |document, seed| document.apply(&build_edit(&document, seed)).unwrap_or(document));
        let three_way = ThreeWayMerge::without_base(ours, &theirs).unwrap();
        for side in Side::ALL {
            let diff = Diff::from_versions(side.select(ours, &theirs), &three_way.resolve(&[], side).unwrap().document);
            prop_assert!(diff.changes.iter().all(|change| change.kind == ChangeKind::HopsReordered), "{side:?}: {}", diff.to_text(false));
        }
    }
}
