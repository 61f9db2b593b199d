use proptest::prelude::*;
use proptest::sample::Index;
use samovar_shared::diff::{ChangeKind, Diff};
use samovar_shared::document::{Document, Edit, Point, Target};
use samovar_shared::merge::{MergeOutput, merge_files};

use crate::document::{build_edit, generate_edit_seed};
use crate::files::{SAMPLES, build_fields_xml, build_ktr, build_proptest_config, parse_document};

fn build_base() -> Document {
    let query = "<sql>select a,\n b,\n c,\n d\nfrom t</sql>";
    build_ktr(
        &[("read", "TableInput", query), ("sort", "SortRows", &build_fields_xml("a b")), ("end", "Dummy", "")],
        &["read>sort>end"],
    )
}

fn apply_to_base(edits: &[Edit]) -> Document {
    build_base().apply(&Edit::Batch(edits.to_vec())).unwrap()
}

fn merge_edits(ours: &[Edit], theirs: &[Edit]) -> MergeOutput {
    merge_files(Some(&build_base()), &apply_to_base(ours), &apply_to_base(theirs)).unwrap()
}

/// Returns the document that results from resolving every conflict marker to `side`.
pub fn resolve_markers(side: &str, merged: &MergeOutput) -> Document {
    let text = String::from_utf8(merged.bytes.clone()).unwrap();
    let mut current_side = side;
    let is_retained = |line: &&str| {
        let marker = [("<<<<<<< ours", "ours"), ("=======", "theirs"), (">>>>>>> theirs", side)]
            .into_iter()
            .find(|(marker, _)| line.trim_end() == *marker);
        current_side = marker.map_or(current_side, |(_, next)| next);
        marker.is_none() && current_side == side
    };
    parse_document(&text.split_inclusive('\n').filter(is_retained).collect::<String>())
}

fn build_row_insertion(index: usize, name: &str) -> Edit {
    Edit::InsertRow {
        target: Target::Step(1),
        path: "fields/field".into(),
        index,
        xml: format!("<field><name>{name}</name></field>"),
    }
}

fn build_step_insertion(name: &str) -> Edit {
    Edit::AddStep { xml: format!("<step><name>{name}</name><type>Dummy</type></step>"), position: Point::default() }
}

#[test]
fn edits_to_different_settings_merge_byte_for_byte() {
    let rename = Edit::Rename { step: 1, name: "order".into() };
    let set_sql = |text: &str| Edit::set(0, "sql", text);
    let ours = [
        rename,
        Edit::set(1, "fields/field[1]/ascending", "Y"),
        build_row_insertion(0, "x"),
        set_sql("select A,\n b,\n c,\n d\nfrom t"),
    ];
    let theirs = [
        build_row_insertion(2, "y"),
        build_step_insertion("log"),
        Edit::AddHop { from: 1, to: 3 },
        set_sql("select a,\n b,\n c,\n d\nfrom u"),
    ];
    let both =
        [&ours[..3], &[build_row_insertion(3, "y")], &theirs[1..3], &[set_sql("select A,\n b,\n c,\n d\nfrom u")]]
            .concat();
    for result in [merge_edits(&ours, &theirs), merge_edits(&theirs, &ours)] {
        assert_eq!(
            (String::from_utf8(result.bytes).unwrap(), result.conflicts),
            (apply_to_base(&both).to_text(), Vec::new())
        );
    }
}

#[test]
fn layout_never_conflicts() {
    let move_step = |x| Edit::Move { step: 1, to: Point { x, y: 5 } };
    assert_eq!(merge_edits(&[move_step(1)], &[move_step(2)]).bytes, apply_to_base(&[move_step(1)]).to_bytes());
    assert_eq!(
        merge_edits(&[move_step(1)], &[Edit::RemoveSteps(vec![1])]).bytes,
        apply_to_base(&[Edit::RemoveSteps(vec![1])]).to_bytes()
    );
}

#[test]
fn a_true_conflict_is_named_and_keeps_both_sides() {
    let insert = |name| {
        vec![
            Edit::RemoveHop(1),
            build_step_insertion(name),
            Edit::AddHop { from: 1, to: 3 },
            Edit::AddHop { from: 3, to: 2 },
        ]
    };
    let rename = |name: &str| vec![Edit::Rename { step: 1, name: name.into() }];
    let set_key = |name| vec![Edit::set(1, "fields/field[1]/name", name)];
    let cases = [
        (set_key("x"), set_key("y"), "step \"sort\", Sort by, row 2, Field: both sides change it"),
        (
            vec![build_row_insertion(2, "x")],
            vec![build_row_insertion(2, "y")],
            "step \"sort\", Sort by: both sides add rows at the same position",
        ),
        (vec![Edit::RemoveSteps(vec![1])], set_key("y"), "step \"sort\": ours removes it, and theirs changes it"),
        (
            vec![Edit::AddHop { from: 0, to: 2 }],
            vec![Edit::RemoveSteps(vec![2])],
            "step \"end\": theirs removes it, and ours adds a hop to it",
        ),
        (rename("x"), rename("y"), "step \"sort\", Name: ours renames it \"x\", and theirs \"y\""),
        (
            insert("x"),
            insert("y"),
            "step \"sort\", Hop to \"end\": the two sides reconnect it to different target steps",
        ),
    ];
    for (ours, theirs, expected) in cases {
        let result = merge_edits(&ours, &theirs);
        assert_eq!(result.conflicts.iter().map(ToString::to_string).collect::<Vec<_>>(), [expected]);
        for (side, edits) in [("ours", ours), ("theirs", theirs)] {
            let diff = Diff::from_versions(&apply_to_base(&edits), &resolve_markers(side, &result));
            assert!(
                diff.changes.iter().all(|change| change.format_summary() == "Added (Dummy)"
                    || change.format_summary().starts_with("Added (Dummy ")),
                "{expected}: {}",
                diff.to_text(false)
            );
        }
    }
}

proptest! {
    #![proptest_config(build_proptest_config(50))]

    #[test]
    fn nothing_is_lost_without_a_conflict(file: Index, our_seeds in prop::collection::vec(generate_edit_seed(), 0..3), their_seeds in prop::collection::vec(generate_edit_seed(), 1..3)) {
        let base = &file.get(&SAMPLES).1;
        let [ours, theirs] = [our_seeds, their_seeds].map(|seeds| {
            seeds.into_iter().fold(base.clone(), |document, seed| document.apply(&build_edit(&document, seed)).unwrap_or(document))
        });
        let one_sided = Diff::from_versions(&theirs, &Document::parse(&merge_files(Some(base), base, &theirs).unwrap().bytes).unwrap());
        prop_assert!(one_sided.is_logic_unchanged(), "{}", one_sided.to_text(false));
        prop_assert_eq!(merge_files(Some(base), &ours, &ours).unwrap().bytes, ours.to_bytes());
        prop_assert_eq!(merge_files(Some(base), &ours, base).unwrap().bytes, ours.to_bytes());

        let [result, mirrored] = [(&ours, &theirs), (&theirs, &ours)].map(|(ours, theirs)| merge_files(Some(base), ours, theirs).unwrap());
        prop_assert_eq!(result.conflicts.is_empty(), mirrored.conflicts.is_empty());
        resolve_markers("theirs", &result);
        let difference = Diff::from_versions(&resolve_markers("ours", &result), &resolve_markers("theirs", &mirrored));
        prop_assert!(difference.changes.iter().all(|change| change.kind == ChangeKind::HopsReordered), "{}", difference.to_text(false));
    }
}
