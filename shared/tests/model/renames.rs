//! Renames of fields, steps and files update every reference.

use samovar_shared::check::Analysis;
use samovar_shared::document::{Document, Edit, EditError, Kind};
use samovar_shared::refactor::{FieldRename, ProjectFile, RenameScope, propagate_field_renames, rename_field};

use crate::files::{build_fields_xml, build_ktr, build_ktr_with, parse_document};
use crate::refactor::apply_rewrite;

fn rename_without_warnings(document: &Document, scope: RenameScope, old: &str, new: &str) -> String {
    let rewrite = rename_field(&Analysis::from_document(document), scope, old, new);
    assert_eq!(rewrite.warnings, Vec::<String>::new());
    apply_rewrite(document, &rewrite)
}

#[test]
fn a_field_rename_updates_only_downstream_references() {
    let build_file = |created: &str, used: &str| {
        let [created, used, other] = [created, used, "id"].map(build_fields_xml);
        let select = used.replace("</name>", "</name><rename>key</rename>");
        let steps = [
            ("a", "DataGrid", &created),
            ("sort", "SortRows", &used),
            ("select", "SelectValues", &select),
            ("new", "Constant", &other),
            ("later", "SortRows", &other),
            ("b", "DataGrid", &other),
            ("apart", "SortRows", &other),
        ];
        build_ktr(
            &steps.map(|(name, kind, settings)| (name, kind, settings.as_str())),
            &["a>sort>select>new>later", "b>apart"],
        )
    };
    let document = build_file("id", "ID");
    let analysis = Analysis::from_document(&build_file("id", "ID"));
    let edited = build_file("nr", "ID");
    let renames = [FieldRename { step: 0, old: "id".into(), new: "nr".into() }];
    assert_eq!(
        apply_rewrite(&edited, &propagate_field_renames(&analysis, &edited, &renames)),
        build_file("nr", "nr").to_text()
    );
    assert_eq!(
        apply_rewrite(&document, &rename_field(&analysis, RenameScope::Step(0), "id", "nr")),
        build_file("nr", "nr").to_text()
    );
}

#[test]
fn a_field_from_a_query_gets_an_alias_and_an_unknown_step_a_warning() {
    let build_file = |sql: &str, name: &str| {
        build_ktr(
            &[
                ("in", "TableInput", &format!("<sql>{sql}</sql>")),
                ("sort", "SortRows", &build_fields_xml(name)),
                ("plugin", "Unknown", "<x>id</x>"),
            ],
            &["in>sort>plugin"],
        )
    };
    for (before, after) in [
        ("select t.id, b from t where id = 1", "select t.id AS nr, b from t where id = 1"),
        ("select max(a) id from t order by id", "select max(a) nr from t order by nr"),
    ] {
        let rewrite = rename_field(&Analysis::from_document(&build_file(before, "id")), RenameScope::File, "id", "nr");
        assert_eq!(apply_rewrite(&build_file(before, "id"), &rewrite), build_file(after, "nr").to_text());
        assert!(
            matches!(&rewrite.warnings[..], [warning] if warning.starts_with("\"plugin\" mentions")),
            "{:?}",
            rewrite.warnings
        );
    }
}

#[test]
fn renaming_a_field_to_an_existing_name_is_a_warning() {
    let document = build_ktr(
        &[("a", "DataGrid", &build_fields_xml("id nr")), ("sort", "SortRows", &build_fields_xml("id"))],
        &["a>sort"],
    );
    assert_eq!(
        rename_field(&Analysis::from_document(&document), RenameScope::File, "id", "nr").warnings,
        ["\"a\" outputs both \"id\" and \"nr\""]
    );
}

#[test]
fn a_rename_updates_the_suffixed_duplicate_after_a_join() {
    let build_file = |left: &str, right: &str, sorted: &str| {
        let join = format!(
            "<step1>left</step1><step2>right</step2><join_type>INNER</join_type>\
             <keys_1><key>{left}</key></keys_1><keys_2><key>{right}</key></keys_2>"
        );
        let steps = [
            ("left", "DataGrid", &*build_fields_xml(left)),
            ("right", "DataGrid", &build_fields_xml(right)),
            ("join", "MergeJoin", &join),
            ("sort", "SortRows", &build_fields_xml(sorted)),
        ];
        build_ktr(&steps, &["left>join>sort", "right>join"])
    };
    let document = build_file("id", "id", "id id_1");
    for (scope, expected) in [
        (RenameScope::File, build_file("key", "key", "key key_1")),
        (RenameScope::Step(0), build_file("key", "id", "key id")),
        (RenameScope::Step(1), build_file("id", "key", "id key")),
    ] {
        assert_eq!(rename_without_warnings(&document, scope, "id", "key"), expected.to_text(), "{scope:?}");
    }
}

#[test]
fn a_script_output_field_is_renamed_with_its_variable() {
    let build_file = |variable: &str, rename: &str, sorted: &str| {
        let script = format!(
            "<jsScripts><jsScript><jsScript_type>0</jsScript_type>\
             <jsScript_script>var {variable} = ({{total: 1}}).total + a.replace(/total/, '')</jsScript_script></jsScript></jsScripts>\
             <fields><field><name>{variable}</name>{rename}<type>String</type></field></fields>"
        );
        let sort = format!("<fields><field><name>{sorted}</name></field></fields>");
        let steps = [
            ("in", "DataGrid", &*build_fields_xml("a")),
            ("script", "ScriptValueMod", &script),
            ("sort", "SortRows", &sort),
        ];
        build_ktr(&steps, &["in>script>sort"])
    };
    let document = build_file("total", "<rename/>", "total");
    for scope in [RenameScope::File, RenameScope::Step(1)] {
        assert_eq!(
            rename_without_warnings(&document, scope, "total", "sum"),
            build_file("sum", "<rename/>", "sum").to_text()
        );
        let expected = build_file("total", "<rename>net (EUR)</rename>", "net (EUR)");
        assert_eq!(rename_without_warnings(&document, scope, "total", "net (EUR)"), expected.to_text());
    }
}

#[test]
fn a_name_that_no_script_variable_can_have_is_a_warning() {
    let script = "<jsScripts><jsScript><jsScript_script>var r = amount</jsScript_script></jsScript></jsScripts>";
    let document = build_ktr(
        &[("in", "DataGrid", &build_fields_xml("amount")), ("script", "ScriptValueMod", script)],
        &["in>script"],
    );
    let rewrite = rename_field(&Analysis::from_document(&document), RenameScope::File, "amount", "net amount");
    assert_eq!(rewrite.warnings, ["\"script\" has a script in which \"amount\" cannot safely be renamed everywhere"]);
}

#[test]
fn two_fields_can_swap_names() {
    let build_file = |created: &str, sorted: &str| {
        build_ktr(
            &[("in", "DataGrid", &build_fields_xml(created)), ("sort", "SortRows", &build_fields_xml(sorted))],
            &["in>sort"],
        )
    };
    let renames = [("a", "b"), ("b", "a")].map(|(old, new)| FieldRename { step: 0, old: old.into(), new: new.into() });
    let edited = build_file("b a", "a b");
    let rewrite = propagate_field_renames(&Analysis::from_document(&build_file("a b", "a b")), &edited, &renames);
    assert_eq!(apply_rewrite(&edited, &rewrite), build_file("b a", "b a").to_text());
}

#[test]
fn renaming_a_field_from_select_star_is_a_warning() {
    let steps = [
        ("in", "TableInput", "<connection>db</connection><sql>select * from t</sql>"),
        ("sort", "SortRows", &build_fields_xml("id")),
    ];
    let rewrite =
        rename_field(&Analysis::from_document(&build_ktr(&steps, &["in>sort"])), RenameScope::File, "id", "key");
    assert_eq!(rewrite.warnings, ["\"sort\" gets \"id\" from a query or file in which it keeps that name"]);
}

#[test]
fn the_start_entry_keeps_the_name_that_kettle_looks_for() {
    let job = Document::new(Kind::Job, "job");
    assert_eq!(job.apply(&Edit::Rename { step: 0, name: "Begin".into() }).unwrap_err(), EditError::StartRenamed);
    assert_eq!(job.apply(&Edit::Rename { step: 0, name: "start".into() }).unwrap().steps()[0].name, "start");
}

fn build_caller(settings: &str) -> Document {
    parse_document(&format!(
        "<job><entries><entry><name>load</name><type>TRANS</type>{settings}</entry></entries></job>"
    ))
}

#[test]
fn moving_a_called_file_preserves_the_reference_style() {
    let current_directory = "${Internal.Entry.Current.Directory}";
    let by_file = |path: &str| format!("<filename>{path}</filename>");
    let by_name =
        |directory: &str, name: &str| format!("<transname>{name}</transname><directory>{directory}</directory>");
    for (before, after) in [
        (
            by_file(&format!("{current_directory}/../steps/load.ktr")),
            by_file(&format!("{current_directory}/sales/orders.ktr")),
        ),
        (by_file("../steps/load"), by_file("sales/orders")),
        (by_file("/project/steps/load.ktr"), by_file("/project/jobs/sales/orders.ktr")),
        (by_name("/steps", "load"), by_name("/jobs/sales", "orders")),
        (by_file(&format!("{current_directory}/load.ktr")), by_file(&format!("{current_directory}/load.ktr"))),
    ] {
        let document = build_caller(&before);
        let file = ProjectFile { document: &document, root: "/project", path: "jobs/main.kjb" };
        let rewrite = file.update_paths_after_rename("steps/load.ktr", "jobs/sales/orders.ktr");
        assert_eq!(apply_rewrite(&document, &rewrite), build_caller(&after).to_text());
        assert_eq!(rewrite.warnings, Vec::<String>::new());
    }
    let document = build_caller(&by_file("${ETL_HOME}/load.ktr"));
    let file = ProjectFile { document: &document, root: "/project", path: "main.kjb" };
    let rewrite = file.update_paths_after_rename("load.ktr", "orders.ktr");
    assert!(matches!(&rewrite.warnings[..], [warning] if warning.contains("${ETL_HOME}/load.ktr")), "{rewrite:?}");
}

#[test]
fn moving_a_file_updates_its_relative_data_paths() {
    let build_file = |prefix: &str| {
        let connection = format!(
            "<connection><name>db</name><type>SQLITE</type><database>{prefix}shop.sqlite</database></connection>"
        );
        let input = format!("<filename>${{Internal.Entry.Current.Directory}}/{prefix}in/${{DAY}}.csv</filename>");
        build_ktr_with(
            &connection,
            &[("in", "CsvInput", &input), ("other", "CsvInput", "<filename>/data/a.csv</filename>")],
            &[],
        )
    };
    let document = build_file("");
    let file = ProjectFile { document: &document, root: "/project", path: "load.ktr" };
    assert_eq!(
        apply_rewrite(&document, &file.update_paths_after_rename("load.ktr", "sales/load.ktr")),
        build_file("../").to_text()
    );
    assert!(file.update_paths_after_rename("load.ktr", "orders.ktr").edits.is_empty());
}
