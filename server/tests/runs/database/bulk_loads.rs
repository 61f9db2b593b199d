//! The Oracle, SQL Server and MonetDB bulk loaders, whose batch path is the same on every database.

use super::*;
use crate::job_file::Kjb;

const ORACLE_MAPPINGS: &str = "<connection>db</connection><table>t</table>\
    <mapping><stream_name>k</stream_name><field_name>code</field_name></mapping>\
    <mapping><stream_name>day</stream_name><field_name>at</field_name></mapping>\
    <mapping><stream_name>at</stream_name><date_mask>DATETIME</date_mask></mapping>\
    <mapping><stream_name>flag</stream_name></mapping>";

fn create_oracle_load(settings: &str, keys: &[&str]) -> (TestDatabase, Ktr) {
    let script =
        "create table t(k int primary key, day timestamp, at timestamp, flag text); insert into t(k) values (9)";
    let db = TestDatabase::new(POSTGRES, script);
    let rows: Vec<[&str; 3]> = keys.iter().map(|key| [*key, "2024-01-02 03", "Y"]).collect();
    let rows: Vec<&[&str]> = rows.iter().map(|row| &row[..]).collect();
    let fields = ["code:Integer", "at:Date:yyyy-MM-dd HH", "flag:Boolean"];
    let ktr = add_writer(db.create_ktr(), "OraBulkLoader", &format!("{ORACLE_MAPPINGS}{settings}"), &fields, &rows);
    (db, ktr)
}

#[test]
fn monetdb_loader_truncates_and_loads_its_null_text_as_null() {
    let db = TestDatabase::new(POSTGRES, "create table t(k int, name text); insert into t(k) values (9)");
    let settings = "<connection>db</connection><table>t</table><truncate>Y</truncate><buffer_size>1</buffer_size>\
        <mapping><stream_name>k</stream_name><field_name>code</field_name></mapping>\
        <mapping><stream_name>name</stream_name></mapping>";
    let rows: [&[&str]; 2] = [&["1", "a|\"b"], &["2", "null"]];
    let ktr = add_writer(db.create_ktr(), "MonetDBBulkLoader", settings, &["code:Integer", "name"], &rows);
    assert_eq!(ktr.run().get_rows("write").as_array().unwrap().len(), 2);
    assert_eq!(db.query_rows("select k, coalesce(name, 'none') from t order by k"), ["1|a|\"b", "2|none"]);
}

#[test]
fn oracle_loader_applies_each_load_action() {
    let loaded = "1|2024-01-02 00:00:00|2024-01-02 03:00:00|Y";
    for (action, keys, expected) in [
        ("APPEND", &["1"][..], &[loaded, "9|||"][..]),
        ("REPLACE", &["1"], &[loaded]),
        ("TRUNCATE", &["1"], &[loaded]),
        ("TRUNCATE", &[], &["9|||"]),
    ] {
        let (db, ktr) = create_oracle_load(&format!("<load_action>{action}</load_action>"), keys);
        assert_eq!(ktr.run().recording["status"], "ok", "{action}");
        assert_eq!(db.query_rows("select * from t"), expected, "{action}");
    }
    let (_db, ktr) = create_oracle_load("<load_action>INSERT</load_action>", &["1"]);
    ktr.run().assert_failed("write", "is not empty");
}

#[test]
fn oracle_loader_skips_rejected_rows_up_to_its_limit() {
    let (db, ktr) = create_oracle_load("<errors>1</errors><bad_file>rows.bad</bad_file>", &["1", "9", "2"]);
    assert_eq!(ktr.run().get_rows("write").as_array().unwrap().len(), 3);
    assert_eq!(db.query_rows("select k from t"), ["1", "2", "9"]);
    let bad_file = std::fs::read_to_string(ktr.resolve_path("rows.bad")).unwrap();
    assert_eq!(bad_file, "\"9\",\"2024-01-02\",\"2024-01-02 03:00:00.000\",\"Y\"\n");

    let (db, ktr) = create_oracle_load("<errors>1</errors>", &["1", "9", "9"]);
    ktr.run().assert_failed("write", "duplicate key");
    assert_eq!(db.query_rows("select k from t"), ["9"]);

    let (db, ktr) = create_oracle_load("<fail_on_warning>Y</fail_on_warning>", &["9", "1"]);
    ktr.run().assert_failed("write", "Fail on warning");
    assert_eq!(db.query_rows("select k from t"), ["1", "9"]);
}

#[test]
fn sql_server_load_applies_row_range_defaults_and_error_limit() {
    let data = "k;v\r\n1;é;x\r\n2;\r\nthree;c\r\nfour;d\r\n";
    let options = "<codepage>Specific</codepage><specificcodepage>65001</specificcodepage><startfile>2</startfile>";
    for (settings, is_success, expected) in [
        ("<endfile>3</endfile>", true, &["1|é;x", "2|none", "9|none"][..]),
        ("<endfile>3</endfile><keepnulls>Y</keepnulls><truncate>Y</truncate>", true, &["1|é;x", "2|"]),
        ("", false, &["1|é;x", "2|none", "9|none"]),
        ("<maxerrors>1</maxerrors><truncate>Y</truncate>", false, &["9|none"]),
    ] {
        let db =
            TestDatabase::new(POSTGRES, "create table t(k int, v text default 'none'); insert into t(k) values (9)");
        let file = db.directory.path().join("rows.txt");
        std::fs::write(&file, data).unwrap();
        let entry_settings = format!(
            "<connection>db</connection><tablename>t</tablename><filename>{}</filename>\
             <fieldterminator>;</fieldterminator>{options}{settings}",
            file.display()
        );
        let job = Kjb::new().section(&db.build_connection_xml(&[])).entry("load", "MSSQL_BULK_LOAD", &entry_settings);
        let run_output = job.unconditional_hops(&["START", "load"]).run(&Ktr::new());
        assert_eq!(run_output.recording["status"] == "ok", is_success, "{settings}: {}", run_output.log);
        assert_eq!(db.query_rows("select * from t"), expected, "{settings}");
    }
}
