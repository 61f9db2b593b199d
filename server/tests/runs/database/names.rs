//! Identifiers and values are escaped correctly in the SQL that Samovar generates.

use samovar_shared::value::{Field, Fields, ValueType};
use serde_json::json;

use super::*;

const NAMES: [&str; 4] = ["a\"; drop table kept; --", "b`); drop table kept; #", r"c\' or ?=$1 /*", "<b>=1+1</b>"];

#[test]
fn a_generated_table_accepts_any_identifier_and_any_text() {
    for kind in ALL_KINDS {
        let db = TestDatabase::new(kind, "create table kept(k int)");
        let table = "t\"`'); drop table kept; --";
        let session = db.session.as_ref().unwrap();
        let fields: Fields = NAMES.iter().map(|name| Field::new(*name, ValueType::String).with_size(50, -1)).collect();
        // First a table with an index, and then more columns.
        for fields in [fields.iter().take(2).cloned().collect(), fields.clone()] {
            let statements =
                get_runtime().block_on(session.build_table_ddl("", table, &fields, &[NAMES[0].to_owned()]));
            let script = statements.unwrap().join(";\n");
            get_runtime()
                .block_on(async { session.acquire_connection().await?.run_script(&script, false).await })
                .expect(&script);
        }
        let names = NAMES.map(|name| escape_text(name).to_string());
        let names = names.each_ref().map(String::as_str);
        // Enough rows for a bulk load, and few enough for single statements.
        for row_count in [40, 2] {
            let rows = vec![&NAMES[..]; row_count];
            add_writer(db.create_ktr(), "TableOutput", &build_output_settings(&escape_text(table), 100), &names, &rows)
                .run()
                .get_rows("write");
        }
        let ktr = db.create_ktr().step(
            "read",
            "TableInput",
            &build_sql_settings(&format!("select * from {}", session.quote_identifier(table))),
        );
        let run_output = ktr.step("next", "Dummy", "").hops(&["read", "next"]).run();
        assert_eq!(run_output.get_rows("read"), &json!(vec![NAMES; 42]), "{kind}");
        assert_eq!(list_column_names(&run_output.recording["steps"]["read"]["fields"]), NAMES, "{kind}");
        assert_eq!(db.query_rows("select count(*) from kept"), ["0"]);
    }
}

fn list_column_names(fields: &serde_json::Value) -> Vec<&str> {
    fields.as_array().unwrap().iter().map(|field| field["name"].as_str().unwrap()).collect()
}
