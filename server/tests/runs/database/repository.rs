//! `samovar unpack` on a database repository. Kettle 9.2 created the repository in `postgres.sql.gz` from conformance
//! cases, and exported it to `export.xml.gz`.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use regex::Regex;
use samovar_shared::diff::Diff;
use samovar_shared::document::Document;

use super::{POSTGRES, SQLITE, TestDatabase};
use crate::kettle::Ktr;

fn decompress_text(bytes: &[u8]) -> String {
    let mut text = String::new();
    flate2::read::GzDecoder::new(bytes).read_to_string(&mut text).unwrap();
    text
}

fn read_dump() -> String {
    decompress_text(include_bytes!("repository/postgres.sql.gz"))
}

/// Loads the dump's tables and rows into SQLite, and then runs `changes`.
fn create_sqlite_repository(changes: &str) -> TestDatabase {
    let postgres_only =
        r"(?m)^(CREATE SEQUENCE|ALTER (TABLE ONLY|SEQUENCE) public|SELECT pg_catalog|CREATE (UNIQUE )?INDEX)[^;]*;";
    let dump = read_dump();
    let script = Regex::new(postgres_only).unwrap().replace_all(&dump[dump.find("CREATE TABLE").unwrap()..], "");
    TestDatabase::new(SQLITE, &format!("BEGIN; {} {changes} COMMIT;", script.replace("public.", "")))
}

fn read_documents(directory: &Path) -> BTreeMap<String, Document> {
    let paths = walkdir::WalkDir::new(directory).into_iter().map(|entry| entry.unwrap().into_path());
    let read_document = |path: std::path::PathBuf| {
        let name = path.strip_prefix(directory).unwrap().to_string_lossy().into_owned();
        (name, Document::parse(&std::fs::read(&path).unwrap()).unwrap())
    };
    paths.filter(|path| path.is_file()).map(read_document).collect()
}

#[test]
fn a_repository_unpacks_equal_to_kettles_export() {
    let postgres = TestDatabase::new(POSTGRES, &read_dump());
    let sqlite = create_sqlite_repository("");
    let connection = postgres.build_connection_xml(&[]);
    let repositories = format!(
        "<repositories>{connection}<repository><id>KettleDatabaseRepository</id><name>main</name>\
         <connection>db</connection></repository></repositories>"
    );
    let directory = Ktr::new()
        .file("export.xml", decompress_text(include_bytes!("repository/export.xml.gz")))
        .file(".kettle/repositories.xml", repositories)
        .file(".kettle/shared.xml", format!("<sharedobjects>{}</sharedobjects>", sqlite.build_connection_xml(&[])));
    assert_eq!(directory.run_arguments(&["unpack", "export.xml", "expected"]).0, 0);
    let expected = read_documents(&directory.resolve_path("expected"));

    let url = format!("postgresql://{}@{}:{}/{}", postgres.user, postgres.host, postgres.port, postgres.name);
    for (source, output) in [("main", "by-repository"), ("db", "by-connection"), (url.as_str(), "by-url")] {
        assert_eq!(directory.run_arguments(&["unpack", source, output]), (0, format!("Wrote 28 files to {output}\n")));
        let actual = read_documents(&directory.resolve_path(output));
        assert!(actual.keys().eq(expected.keys()));
        for (name, document) in &actual {
            let diff = Diff::from_versions(&expected[name], document);
            assert!(diff.changes.is_empty() && diff.layout.is_empty(), "{source}: {name}: {}", diff.to_text(false));
        }
    }
}

#[test]
fn unmapped_attributes_are_reported_and_retained_and_unsafe_names_are_refused() {
    let database = create_sqlite_repository(
        "INSERT INTO r_step_type VALUES (900, 'SomePlugin', NULL, NULL);
         INSERT INTO r_step VALUES (900, 1, 'plugin', NULL, 900, true, 1, 0, 0, true, '1');
         INSERT INTO r_step_attribute VALUES (90001, 1, 900, 1, 'endpoint', 0, 'a <b>'),
             (90002, 1, 1, 0, 'later_option', 7, NULL), (90003, 1, 2, 2000000000, 'field_name', 0, 'damaged');",
    );
    let directory = Ktr::new();
    let url = format!("jdbc:sqlite:{}", database.name);
    let (code, output) = directory.run_arguments(&["unpack", &url, "out"]);
    assert_eq!((code, output.matches("warning: ").count()), (0, 3), "{output}");
    for text in ["\"plugin\" (SomePlugin)", "endpoint", "\"lookup\" (DBLookup)", "later_option"] {
        assert!(output.contains(text), "{output}");
    }
    let xml = directory.read_file("out/database/database-lookup-pg-defaults.ktr");
    for text in ["<key>endpoint[1]</key>", "<value>a &lt;b&gt;</value>", "<value>7</value>", "<value>damaged</value>"] {
        assert!(xml.contains(text), "{text}");
    }

    let refusals = [
        ("UPDATE r_job SET name = '../../../../x' WHERE id_job = 1", "outside the output directory"),
        ("UPDATE r_job SET name = 'sub' WHERE id_job = 1", "sub.kjb twice"),
        ("DROP TABLE r_version", "has no readable Kettle repository"),
    ];
    for (change, message) in refusals {
        database.execute(change);
        let (code, output) = directory.run_arguments(&["unpack", &url, "refused"]);
        assert!(code == 2 && output.contains(message), "{output}");
        assert!(!directory.resolve_path("refused").exists());
    }
}
