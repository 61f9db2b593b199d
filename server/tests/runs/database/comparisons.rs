//! `samovar compare` on tables and queries.

use super::{ALL_KINDS, TestDatabase};
use crate::kettle::Ktr;

#[test]
fn a_table_equals_its_csv_file_and_is_never_modified() {
    for kind in ALL_KINDS {
        let database = TestDatabase::new(
            kind,
            "create table t (id integer, amount decimal(10, 2), due date, code varchar(9), paid boolean);
             insert into t values (1, 1.50, '2024-02-29', '1.10', true), (2, null, null, '', false);",
        );
        let directory =
            Ktr::new().file("t.csv", "Paid;ID;Amount;Due;Code\nN;002;;;\nY;001;1,5;29.02.2024;1.10\n").file(
                ".kettle/shared.xml",
                format!("<sharedobjects>{}</sharedobjects>", database.build_connection_xml(&[])),
            );
        let compare = |left: &str, right: &str| {
            directory.run_arguments(&["compare", left, right, "--key", "id", "--connection", "db"])
        };
        let (code, output) = compare("t", "t.csv");
        assert_eq!(code, 0, "{kind}: {output}");

        let (code, output) = compare("select id, code from t", "select id, nullif(code, '') as code from t;");
        assert!(code == 1 && output.starts_with("~ id=\"2\"\n    code: \"\" -> null\n"), "{kind}: {output}");
        let (code, output) = compare("t", "select * from t where id < 0");
        assert!(code == 1 && output.contains("2 only on the left"), "{kind}: {output}");
        for statement in ["delete from t", "select * from t; delete from t", "t; delete from t"] {
            assert_eq!(compare("t", statement).0, 2, "{kind}: {statement}");
        }
        assert_eq!(database.query_rows("select count(*) from t"), ["2"]);
    }
}
