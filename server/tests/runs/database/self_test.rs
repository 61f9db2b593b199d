//! `samovar test-connection`.

use super::*;

#[test]
fn self_test_passes_and_leaves_no_table() {
    for kind in SERVER_KINDS {
        let db = TestDatabase::new(kind, "");
        let output = db.create_ktr().capture_output("test-connection db test.ktr");
        assert_eq!(output.lines().filter(|line| line.starts_with("ok ")).count(), 15, "{kind}: {output}");
        let tables = get_runtime().block_on(db.session.as_ref().unwrap().list_tables()).unwrap();
        assert!(tables.iter().all(|table| !table.name.starts_with("samovar_test_")), "{kind}");
    }
}

#[test]
fn self_test_reports_a_failed_login_without_the_password() {
    let db = TestDatabase::new(MYSQL, "");
    let xml = db.build_connection_xml(&[]).replace("<password/>", "<password>tiger-lily</password>");
    let xml = xml.replace("</username>", "-tiger-lily</username>");
    let output = Ktr::new().section(&xml).capture_output("test-connection db test.ktr");
    assert!(output.contains("FAILED  connect") && !output.contains("tiger-lily"), "{output}");
}

#[test]
fn self_test_continues_after_a_rejected_sample() {
    let db = TestDatabase::new(MYSQL, "");
    db.execute(&format!("alter database {} character set ascii", db.name));
    let output = db.create_ktr().capture_output("test-connection db test.ktr");
    let failures: Vec<_> = output.lines().filter(|line| line.starts_with("FAILED")).collect();
    assert!(matches!(failures[..], [line] if line.contains("Unicode String")), "{output}");
}
