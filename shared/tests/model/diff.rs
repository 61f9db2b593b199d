use proptest::prelude::*;
use proptest::sample::Index;
use samovar_shared::check::Analysis;
use samovar_shared::diff::{Diff, Impact, render_canonical_text};
use samovar_shared::document::{Document, Edit, Point, Target};
use samovar_shared::registry::get_step_type;
use samovar_shared::settings::{Setting, SettingKind};
use samovar_shared::xml::normalize_path;

use crate::files::{
    SAMPLES, build_fields_xml, build_ktr, build_ktr_with, build_proptest_config, parse_document, with_setting,
};

fn list_change_descriptions(before: &Document, after: &Document) -> Vec<String> {
    Diff::from_versions(before, after).changes.iter().map(|change| change.format_summary()).collect()
}

fn build_pipeline() -> Document {
    let query = "<sql>select id,\n  name\nfrom customers\nwhere id > 1</sql>";
    build_ktr(
        &[("read", "TableInput", query), ("sort", "SortRows", &build_fields_xml("id name city")), ("end", "Dummy", "")],
        &["read>sort>end"],
    )
}

#[test]
fn encoding_order_layout_and_explicit_defaults_are_not_changes() {
    let before = build_pipeline();
    let edits = vec![
        Edit::Move { step: 0, to: Point { x: 1, y: 2 } },
        Edit::set(1, "fields/field/case_sensitive", "Y"),
        Edit::set(1, "copies", "1"),
        Edit::set(0, "cached_row_meta_active", "N"),
        Edit::Set { target: Target::Info, path: "modified_date".into(), value: "2024/01/01".into() },
        Edit::AddNote { text: "why".into(), position: Point::default() },
        Edit::MoveRow { target: Target::Root, path: "step".into(), from: 0, to: 2 },
        Edit::MoveRow { target: Target::Root, path: "order/hop".into(), from: 0, to: 1 },
    ];
    let after = parse_document(
        &before.apply(&Edit::Batch(edits)).unwrap().to_text().replace('\n', "\r\n").replace("id > 1", "id&#x20;&gt; 1"),
    );
    let diff = Diff::from_versions(&before, &after);
    assert_eq!((diff.changes.len(), diff.layout.len()), (0, 2), "{}", diff.to_text(false));
    assert_eq!(render_canonical_text(&before), render_canonical_text(&after));
}

#[test]
fn grid_changes_are_reported_per_row_with_form_labels() {
    let after = build_pipeline()
        .apply(&Edit::SetXml {
            target: Target::Step(1),
            path: "fields".into(),
            xml: build_fields_xml("city id zip name"),
        })
        .unwrap();
    assert_eq!(
        list_change_descriptions(&build_pipeline(), &with_setting(&after, "sort", "fields/field[1]/ascending", "Y")),
        [
            "Sort by, row 1 (city): moved from row 3 to row 1",
            "Sort by, row 2 (id), Ascending: \"no\" → \"yes\"",
            "Sort by, row 3: added (Field: zip)"
        ]
    );
}

#[test]
fn a_changed_data_grid_cell_is_named_by_its_column() {
    let build_grid = |columns: &str, cells: &str| {
        let items: String = cells.split(' ').map(|cell| format!("<item>{cell}</item>")).collect();
        build_ktr(
            &[("grid", "DataGrid", &format!("{}<data><line>{items}</line></data>", build_fields_xml(columns)))],
            &[],
        )
    };
    let before = build_grid("key a b c", "k 1 1 2");
    assert_eq!(
        list_change_descriptions(&before, &build_grid("key a b c", "k 1 2 2")),
        ["Data, row 1 (k), b: \"1\" → \"2\""]
    );
    // A renamed or moved column changes no cell.
    assert_eq!(list_change_descriptions(&before, &build_grid("key a x c", "k 1 1 2")).len(), 1);
    assert_eq!(list_change_descriptions(&before, &build_grid("key c a b", "k 2 1 1")).len(), 1);
}

#[test]
fn a_renamed_and_edited_step_is_one_step_with_a_word_diff() {
    let edited = with_setting(&build_pipeline(), "read", "sql", "select id,\n  name\nfrom customers\nwhere id > 20");
    let after = edited.apply(&Edit::Rename { step: 0, name: "Kunden".into() }).unwrap();
    let text = Diff::from_versions(&build_pipeline(), &after).to_text(false);
    assert!(text.starts_with("Step \"Kunden\"\n  Renamed from \"read\"\n"), "{text}");
    assert!(text.ends_with("    - where id > [-1-]\n    + where id > {+20+}\n\n2 changes of logic.\n"), "{text}");
}

#[test]
fn hop_order_is_a_change_only_if_rows_are_distributed() {
    let build_fan_out = |distribute: &str, chains: &[&str]| {
        build_ktr(
            &[
                ("a", "Dummy", &format!("<distribute>{distribute}</distribute>")),
                ("b", "Dummy", ""),
                ("c", "Dummy", ""),
            ],
            chains,
        )
    };
    assert_eq!(
        list_change_descriptions(&build_fan_out("Y", &["a>b", "a>c"]), &build_fan_out("Y", &["a>c", "a>b"])),
        ["Order of outgoing hops: \"b, c\" → \"c, b\""]
    );
    assert!(
        list_change_descriptions(&build_fan_out("N", &["a>b", "a>c"]), &build_fan_out("N", &["a>c", "a>b"])).is_empty()
    );
}

#[test]
fn a_changed_password_shows_as_changed_and_never_its_value() {
    let build_file = |secret: &str| {
        let parameter = format!(
            "<info><parameters><parameter><name>P</name><default_value>{secret}</default_value></parameter></parameters></info>"
        );
        let connections = format!(
            "<connection><name>a</name><password>{secret}</password></connection><connection><name>b</name><password>${{P}}</password></connection>"
        );
        let plugin = format!(
            "<httpPassword>{secret}</httpPassword><url>ftp://u:{secret}@host</url><headers><header><name>Authorization</name><value>{secret}</value></header></headers>"
        );
        build_ktr_with(&(parameter + &connections), &[("plugin", "Unknown", &plugin)], &[])
    };
    let before = build_file("hunter1");
    let after = build_file("hunter2");
    assert_eq!(
        list_change_descriptions(&before, &after).iter().filter(|sentence| sentence.ends_with(": changed")).count(),
        5
    );
    for diff in [
        Diff::from_versions(&before, &after),
        Diff::from_versions(&build_ktr(&[], &[]), &after),
        Diff::from_versions(&before, &build_ktr(&[], &[])),
    ] {
        let serialized = serde_json::to_string(&diff).unwrap() + &render_canonical_text(&after);
        assert!(!serialized.contains("hunter"), "{serialized}");
    }
}

#[test]
fn markdown_and_text_output_escape_names() {
    let after =
        build_pipeline().apply(&Edit::Rename { step: 2, name: "&lt;b>*x*\u{9b}".replace("&lt;", "<") }).unwrap();
    let diff = Diff::from_versions(&build_pipeline(), &with_setting(&after, "read", "sql", "```\nselect 1"));
    assert!(
        diff.to_markdown().contains("#### \\<b\\>\\*x\\*") && diff.to_markdown().contains("````diff"),
        "{}",
        diff.to_markdown()
    );
    assert!(!diff.to_text(false).contains('\u{9b}'));
}

#[test]
fn impact_includes_derived_fields_and_new_diagnostics() {
    let sum = "<calculation><field_name>total</field_name><calc_type>ADD</calc_type><field_a>net</field_a><field_b>tax</field_b></calculation>";
    let output = format!("<file><name>out</name></file>{}", build_fields_xml("id total"));
    let grid = build_fields_xml("id:Integer net:Number");
    let constant = build_fields_xml("tax:Number");
    let steps = [
        ("rows", "DataGrid", &*grid),
        ("tax", "Constant", &constant),
        ("sum", "Calculator", sum),
        ("out", "TextFileOutput", &output),
    ];
    let before = build_ktr(&steps, &["rows>tax>sum>out"]);
    let compute_impact = |after: &Document| {
        Impact::from_diff(
            &Diff::from_versions(&before, after),
            &Analysis::from_document(&before),
            &Analysis::from_document(after),
        )
    };

    let value_impact = compute_impact(&with_setting(&before, "tax", "fields/field/nullif", "7"));
    let [step_impact] = &value_impact.step_impacts[..] else { panic!("{value_impact:?}") };
    assert_eq!(
        (&step_impact.fields[..], step_impact.affects_all_fields),
        (&["tax".to_owned(), "total".into()][..], false)
    );
    assert_eq!(
        (&*step_impact.outputs[0].target, &step_impact.outputs[0].columns[..]),
        ("out", &["total".to_owned()][..])
    );
    assert!(value_impact.new_problems.is_empty());

    let rename_impact = compute_impact(&with_setting(&before, "tax", "fields/field/name", "vat"));
    assert_eq!(
        rename_impact
            .new_problems
            .iter()
            .map(|diagnostic| (&*diagnostic.code, diagnostic.step_index))
            .collect::<Vec<_>>(),
        [("unknown-field", Some(2))]
    );
}

#[test]
fn a_changed_parameter_affects_the_steps_whose_connection_uses_it() {
    let build_file = |host: &str| {
        let parameter = format!(
            "<info><parameters><parameter><name>H</name><default_value>{host}</default_value></parameter></parameters></info>"
        );
        let connection = "<connection><name>db</name><server>${H}</server></connection>";
        let steps = [("a", "Dummy", ""), ("read", "TableInput", "<connection>db</connection>"), ("b", "Dummy", "")];
        build_ktr_with(&(parameter + connection), &steps, &["read>b"])
    };
    let before = build_file("test");
    let after = build_file("live");
    let impact = Impact::from_diff(
        &Diff::from_versions(&before, &after),
        &Analysis::from_document(&before),
        &Analysis::from_document(&after),
    );
    assert_eq!(
        impact
            .step_impacts
            .iter()
            .map(|step_impact| (step_impact.step_pair, &step_impact.downstream_steps[..]))
            .collect::<Vec<_>>(),
        [(1, &[2][..])]
    );
}

/// Appends to `tags` the last path segment of each inert setting in `table`, recursively.
fn collect_inert_tags(table: &[Setting], tags: &mut Vec<&'static str>) {
    for setting in table.iter().filter(|setting| !matches!(setting.kind, SettingKind::Condition)) {
        tags.extend(setting.xml.rsplit('/').next().filter(|_| setting.inert));
        collect_inert_tags(setting.get_members(), tags);
    }
}

proptest! {
    #![proptest_config(build_proptest_config(1000))]

    #[test]
    fn any_changed_value_is_reported_unless_both_parse_equal(file: Index, step: Index, leaf: Index, value in "Y|N|0|7|x| |") {
        let (name, before) = file.get(&SAMPLES);
        let step = step.index(before.steps().len());
        let mut leaves = Vec::new();
        before.steps()[step].element.visit_leaves(&|leaf| !leaf.get_text().trim().is_empty(), &mut |path, _| leaves.push(path.to_owned()));
        leaves.retain(|path| !["GUI/", "xloc", "yloc", "draw", "nr", "description"].iter().any(|layout| path.starts_with(layout)));
        let path = leaf.get(&leaves);
        let after = before.apply(&Edit::set(step, path, &value)).unwrap();
        if !after.is_same_version(before) && Diff::from_versions(before, &after).is_logic_unchanged() {
            let [old, new] = [before, &after].map(|document| &document.steps()[step].element);
            let read_declared_texts = |element| {
                let step_type = get_step_type(before, step)?;
                let mut setting_texts = Vec::new();
                let mut inert_tags = Vec::new();
                let normalized_setting = step_type.read(element).list_normalized_settings().into_iter().find(|(tag, _)| tag == path);
                step_type.create_scope(element).walk(&mut |setting_ref| {
                    setting_texts.extend(normalize_path(&setting_ref.get_path()).eq_ignore_ascii_case(&normalize_path(path)).then(|| setting_ref.get_canonical_text().into_owned()));
                });
                collect_inert_tags(step_type.settings, &mut inert_tags);
                let is_inert = normalize_path(path).split('/').any(|tag| inert_tags.contains(&tag)) || path.ends_with("value/name");
                if is_inert { Some(Vec::new()) } else { normalized_setting.map(|(_, text)| vec![text]).or(Some(setting_texts).filter(|texts| !texts.is_empty())) }
            };
            let is_common_flag = ["distribute", "parallel"].contains(&path.as_str()) && old.get_flag(path, path == "distribute") == new.get_flag(path, path == "distribute");
            let is_default = value.is_empty() && ["1", "none", "N", "F", "Y", "Encrypted "].contains(&&*old.get_string(path));
            prop_assert!(read_declared_texts(old).is_some() && read_declared_texts(old) == read_declared_texts(new) || is_common_flag || is_default, "{name:?}, step {step}: {path} = {value:?}");
        }
    }
}
