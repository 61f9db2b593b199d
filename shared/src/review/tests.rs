use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::api::review::RevisionStream;
use crate::api::rows::{Column, ColumnProfile, RowSample, StreamRole};
use crate::canvas::geometry::Rect;
use crate::diff::Status;
use crate::value::ValueType;
use crate::xml::escape_text;

/// Builds a chain of steps of undeclared types, each with its own XML, followed by `root_xml`.
fn build_chain(steps: &[(&str, &str)], root_xml: &str) -> Document {
    let format_hop = |pair: &[(&str, &str)]| {
        format!(
            "<hop><from>{}</from><to>{}</to><enabled>Y</enabled></hop>",
            escape_text(pair[0].0),
            escape_text(pair[1].0)
        )
    };
    let format_step = |(index, (name, xml)): (usize, &(&str, &str))| {
        let gui_xml = format!("<GUI><xloc>{}</xloc><yloc>96</yloc><draw>Y</draw></GUI>", 160 * index);
        format!("<step><name>{}</name>{xml}{gui_xml}</step>", escape_text(name))
    };
    let hops: String = steps.windows(2).map(format_hop).collect();
    let steps: String = steps.iter().enumerate().map(format_step).collect();
    Document::parse(format!("<transformation><order>{hops}</order>{steps}{root_xml}</transformation>").as_bytes())
        .unwrap()
}

fn render_html(review: &Review) -> String {
    review.to_html(["a.ktr", "b.ktr"], "")
}

#[test]
fn removed_step_is_drawn_beside_its_replacement_with_its_hops() {
    let build_version = |middle| build_chain(&[("in", "<type>A</type>"), middle, ("out", "<type>C</type>")], "");
    let review = Review::new(build_version(("old", "<type>Old</type>")), build_version(("new", "<type>New</type>")));
    let statuses: Vec<_> =
        review.scene.nodes.iter().map(|node| (&*node.name, review.diff.steps[node.index].status)).collect();
    assert_eq!(
        statuses,
        [("in", Status::Same), ("new", Status::Added), ("out", Status::Same), ("old", Status::Removed)]
    );
    assert!(!review.scene.nodes[3].bounds().intersects(review.scene.nodes[1].bounds()));
    let hops: Vec<_> = review.scene.links.iter().map(|link| (link.from, link.to)).collect();
    assert_eq!(hops, [(0, 1), (1, 2), (0, 3), (3, 2)]);
}

#[test]
fn removed_hop_is_routed_around_inserted_step() {
    let [first, new, last] = [("in", "<type>A</type>"), ("new", "<type>B</type>"), ("out", "<type>C</type>")];
    let scene = Review::new(build_chain(&[first, last], ""), build_chain(&[first, new, last], "")).scene;
    assert!(scene.find_link(2).unwrap().curve.distance_to(scene.nodes[1].centre) > 32.0);
}

#[test]
fn names_are_escaped_and_secrets_are_redacted() {
    let name = "<b title=\"'\">&amp;";
    let build_version = |word: &str| {
        let xml = format!("<type>{0}</type><password>pw-{word}</password><value>{0} {word}</value>", escape_text(name));
        let root_xml = format!(
            "<connection><name>db</name><password>pw-{word}</password></connection>
             <notepads><notepad><note>log in with pw-kept</note></notepad></notepads>"
        );
        build_chain(&[(name, &xml), (&format!("{name}{word}"), &format!("<type>{word}</type>"))], &root_xml)
    };
    let html = Review::new(build_version("one"), build_version("two")).to_html([name, name], "");
    assert!(html.contains("&lt;b title=&quot;&apos;&quot;&gt;&amp;amp; two"), "{html}");
    assert!(!html.contains("<b ") && !html.contains("pw-"), "{html}");
    assert_eq!(html.matches("its value is not shown").count(), 2);
}

#[test]
fn a_new_file_shows_every_step_as_added() {
    let (before, after) =
        fill_missing_version(None, Some(build_chain(&[("a", "<type>A</type>"), ("b", "<type>B</type>")], ""))).unwrap();
    let review = Review::new(before, after);
    assert!(review.diff.steps.iter().all(|pair| pair.status == Status::Added));
    assert_eq!(review.cards.iter().map(|card| card.step).collect::<Vec<_>>(), [Some(0), Some(1)]);
}

#[test]
#[cfg_attr(not(corpus), ignore = "requires the corpus of third-party files")]
fn every_change_of_real_revisions_is_on_a_card() {
    // The third-party corpus is in a sibling directory of the project.
    let directories = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/corpus/revisions").read_dir().unwrap();
    for directory in directories.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()) {
        let read_document = |side: &str| {
            let bytes = ["ktr", "kjb"]
                .iter()
                .find_map(|extension| std::fs::read(directory.join(side).with_extension(extension)).ok());
            Document::parse(&bytes.unwrap()).unwrap()
        };
        let review = Review::new(read_document("before"), read_document("after"));
        let html = render_html(&review);
        for change in &review.diff.changes {
            assert!(change.step_pair.is_none_or(|step| review.find_card_index(step).is_some()), "{directory:?}");
            let setting = crate::diff::escape_control_characters(change.setting.as_deref().unwrap_or_default());
            assert!(html.contains(&*quick_xml::escape::escape(&setting)), "{directory:?}: {setting}");
        }
        for removed in &review.scene.nodes[review.after.steps().len()..] {
            let overlaps = |other: Rect| other.intersects(removed.get_tile_bounds());
            assert_eq!(
                review.scene.nodes.iter().filter(|node| overlaps(node.get_tile_bounds())).count(),
                1,
                "{directory:?}"
            );
        }
    }
}

fn build_stream(names: &[&str], rows: &[Vec<String>], total_row_count: usize) -> [RevisionStream; 1] {
    let build_column = |(index, name): (usize, &&str)| Column {
        name: name.to_string(),
        kind: ValueType::String,
        mask: String::new(),
        origin: String::new(),
        change: None,
        cells: rows.iter().map(|row| Some(row[index].clone())).collect(),
        profile: ColumnProfile::default(),
    };
    let columns = names.iter().enumerate().map(build_column).collect();
    let rows = RowSample {
        role: StreamRole::Output,
        row_count: total_row_count.max(rows.len()) as u64,
        sample_row_count: rows.len(),
        columns,
    };
    [RevisionStream { rows, written_columns: None }]
}

/// Rows such as "1a 2b", in which each character is a cell.
fn build_table(names: &[&str], rows: &str, total_row_count: usize) -> [RevisionStream; 1] {
    build_stream(
        names,
        &rows.split_whitespace().map(|row| row.chars().map(String::from).collect()).collect::<Vec<_>>(),
        total_row_count,
    )
}

#[test]
fn rows_are_matched_by_their_key_and_only_differing_cells_are_marked() {
    let before = build_table(&["id", "v"], "1a 2a 3a 4a", 0);
    let after = build_table(&["id", "v"], "1a 3b 4a 5a", 0);
    let rows_diff = &rows::compare_streams(&before, &after)[0];
    assert_eq!(rows_diff.format_summary(), "1 row changed, 1 added, 1 removed, 2 the same");
    assert!(rows_diff.render_markup().to_string().contains("<td><span>3</span></td><td><del>a</del><ins>b</ins></td>"));
}

#[test]
fn a_new_field_or_a_new_order_is_a_difference() {
    let before = build_table(&["id"], "1 2 3", 0);
    assert_eq!(
        rows::compare_streams(&before, &build_table(&["id", "v"], "1a 2a 3a", 0))[0].format_summary(),
        "3 rows changed"
    );
    assert_eq!(
        rows::compare_streams(&before, &build_table(&["id"], "3 1 2", 0))[0].format_summary(),
        "3 rows the same, 1 reordered"
    );
}

#[test]
fn rows_past_truncated_sample_are_not_reported_as_added() {
    let summary =
        rows::compare_streams(&build_table(&["id"], "1 2 3", 9), &build_table(&["id"], "2 3 4", 8))[0].format_summary();
    assert_eq!(summary, "1 row removed, 2 the same, among the first of 9 rows before and 8 after");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(5), ..ProptestConfig::default() })]

    #[test]
    fn rows_are_reported_unchanged_only_if_equal(
        before in prop::collection::vec(prop::collection::vec("[ab]", 2), 1..4),
        after in prop::collection::vec(prop::collection::vec("[ab]", 2), 1..4),
    ) {
        let [old, new] = [&before, &after].map(|rows| build_stream(&["x", "y"], rows, 0));
        let all_same = format!("{} the same", format_count(after.len(), "row"));
        prop_assert_eq!(rows::compare_streams(&old, &new)[0].format_summary() == all_same, before == after);
    }
}
