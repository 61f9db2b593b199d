//! Get table names, and the entries that move rows between MySQL and files.

use serde_json::json;

use super::*;
use crate::job_file::Kjb;

#[test]
fn table_ddl_has_the_primary_key_and_recreates_the_table() {
    for kind in ALL_KINDS {
        let db = TestDatabase::new(
            kind,
            "create table items(x int, y int, z varchar(5), primary key (y, x)); create view v as select x from items",
        );
        let settings = "<connection>db</connection><tablenamefieldname>name</tablenamefieldname><sqlcreationfieldname>ddl</sqlcreationfieldname>\
            <includeTable>Y</includeTable><includeView>Y</includeView><includeSynonym>Y</includeSynonym>";
        let output = db
            .create_ktr()
            .step("list", "GetTableNames", settings)
            .step("end", "Dummy", "")
            .hops(&["list", "end"])
            .run();
        let rows = output.get_rows("list");
        let ddl = rows[0][1].as_str().unwrap();
        assert_eq!(*rows, json!([["items", ddl], ["v", null]]), "{kind}");
        assert!(ddl.ends_with("\n, PRIMARY KEY (y, x)\n)\n;"), "{ddl}");
        assert!(!ddl.contains("BLOB"), "{ddl}");
        db.execute(&format!("drop view v; drop table items; {ddl}"));
    }
}

#[test]
fn a_local_mysql_load_follows_the_rules_of_load_data() {
    let db = TestDatabase::new(
        MYSQL,
        "create table items(id int primary key, name varchar(9), size int); insert into items values (1, 'old', 0)",
    );
    let content = "id,name,size\r\n1,\"a,\"\"b\"\"\r\n\",2\r\n2,NULL,\\N\r\n3,\"NULL\",x,excess\r\n4,é\\,'\\\\";
    let settings = "<connection>db</connection><tablename>items</tablename><filename>a.csv</filename><separator>,</separator>\
        <enclosed>\"</enclosed><lineterminated>\\r\\n</lineterminated><ignorelines>1</ignorelines><replacedata>Y</replacedata>\
        <localinfile>Y</localinfile>";
    db.execute("alter database character set utf8mb4");
    let job = Kjb::new()
        .section(&db.build_connection_xml(&[]))
        .entry("load", "MYSQL_BULK_LOAD", settings)
        .unconditional_hops(&["START", "load"]);
    let output = job.run(&db.create_ktr().file("a.csv", content));
    assert!(output.log.contains("2 of 4 rows do not have 3 fields"), "{}", output.log);
    assert!(output.log.contains("starts at row 1: Incorrect integer value: 'x'"), "{}", output.log);
    let query = "select id, coalesce(name, '-'), coalesce(size, '-') from items";
    let expected = ["1|a,\"b\"\r\n|2", "2|-|-", "3|NULL|0", "4|é,'\\|-"];
    assert_eq!(db.query_rows(query), expected);
    let output = job.run(&db.create_ktr().file("a.csv", "\r\n5,e,5\r\n6,\"open"));
    assert!(output.log.contains("a.csv: row 2: the file ends inside an enclosed field"), "{}", output.log);
    assert_eq!(db.query_rows(query), expected);
}
