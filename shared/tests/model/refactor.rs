use samovar_shared::diff::Diff;
use samovar_shared::document::{Document, Edit, Target};
use samovar_shared::refactor::{ConnectionChanges, Rewrite, normalize_document, rename_table, update_connection};
use samovar_shared::variables::Variables;

use crate::files::{SAMPLES, build_ktr, build_ktr_with, parse_document};

pub fn apply_rewrite(document: &Document, rewrite: &Rewrite) -> String {
    document.apply(&rewrite.to_batch_edit()).unwrap().to_text()
}

#[test]
fn a_table_is_renamed_by_whole_identifier() {
    let build_file = |table: &str| {
        let query = format!(
            "<sql>select t_order, {table}.id from {table} join t_order_err e on e.id = {table}.id -- t_order</sql>"
        );
        let output = format!("<table>{table}</table>");
        let plugin = format!("<tablename>sales.\"{table}\"</tablename><label>t_order</label>");
        build_ktr(
            &[
                ("t_order", "TableInput", &query),
                ("out", "TableOutput", &output),
                ("errors", "TableOutput", "<table>t_order_err</table>"),
                ("bulk", "Unknown", &plugin),
            ],
            &[],
        )
    };
    let rewrite = rename_table(&build_file("t_order"), "t_order", "orders", None);
    assert_eq!(
        (apply_rewrite(&build_file("t_order"), &rewrite), rewrite.warnings),
        (build_file("orders").to_text(), Vec::new())
    );
    assert!(rename_table(&build_file("t_order"), "t_order", "orders", Some("another")).edits.is_empty());
}

#[test]
fn a_connection_gets_both_its_ports_and_an_encoded_password() {
    let build_file = |port: &str, password: &str| {
        let attribute = format!(
            "<attributes><attribute><code>PORT_NUMBER</code><attribute>{port}</attribute></attribute></attributes>"
        );
        build_ktr_with(
            &format!(
                "<connection><name>DB</name><port>{port}</port><password>{password}</password>{attribute}</connection>"
            ),
            &[],
            &[],
        )
    };
    let changes =
        ConnectionChanges { port: Some("2".into()), password: Some("password".into()), ..ConnectionChanges::default() };
    let rewrite = update_connection(&build_file("1", "x"), "db", &changes, &Variables::new());
    assert_eq!(
        apply_rewrite(&build_file("1", "x"), &rewrite),
        build_file("2", "Encrypted 2be98afc86aa7f2e4bb18bd63c99dbdde").to_text()
    );
}

#[test]
fn two_saves_of_one_file_normalize_to_the_same_bytes() {
    let first = build_ktr_with(
        "<info><modified_date>1</modified_date></info>",
        &[("b", "Unknown", "<x>a/b</x>"), ("a", "Dummy", ""), ("c", "Dummy", "")],
        &["a>b>c"],
    );
    let reorder = |path: &str| Edit::MoveRow { target: Target::Root, path: path.into(), from: 0, to: 1 };
    let second = first.apply(&Edit::Batch(vec![reorder("step"), reorder("order/hop")])).unwrap().to_text();
    let second =
        parse_document(&second.replace("a/b", "a&#x2f;b").replace(">1</mod", ">2</mod").replace("\n  ", "\r\n\t"));
    assert_eq!(normalize_document(&first).unwrap().to_text(), normalize_document(&second).unwrap().to_text());
}

#[test]
fn normalizing_preserves_the_logic_and_is_idempotent() {
    for (path, document) in SAMPLES.iter().step_by(9) {
        let normalized = normalize_document(document).unwrap();
        let diff = Diff::from_versions(document, &normalized);
        assert!(diff.is_logic_unchanged() && diff.layout.is_empty(), "{path:?}: {}", diff.to_text(false));
        assert!(normalize_document(&normalized).unwrap().is_same_version(&normalized), "{path:?}");
    }
}
