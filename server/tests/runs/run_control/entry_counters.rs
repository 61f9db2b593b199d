use super::*;
use crate::job_file::Kjb;

const CALL_SETTINGS: &str = "<filename>test.ktr</filename>";

/// Returns the cells of the final counter table's row for `entry`.
fn get_table_row<'a>(log: &'a str, entry: &str) -> Vec<&'a str> {
    log.lines().rfind(|line| line.starts_with(entry)).expect(log).split_whitespace().skip(1).collect()
}

#[test]
fn an_entry_reports_the_rows_of_its_transformation() {
    // The source copies its rows to two steps, which must not double the rows read.
    let ktr = build_writer(3, "TextFileOutput", &build_text_output("out", "")).step("other", "Dummy", "");
    let ktr = ktr.hops(&["in", "other"]);
    let job = Kjb::new().entry("load", "TRANS", CALL_SETTINGS).unconditional_hops(&["START", "load"]);
    let log = assert_succeeds(job.build_command(&ktr).args(["--level", "detailed"]));
    assert!(log.contains("load: Rows: read=3, written=6, input=0, output=3, updated=0, rejected=0"), "{log}");
    assert!(log.contains("write: Finished processing (I=0, O=3, R=3, W=3, U=0, E=0)"), "{log}");
    assert_eq!(get_table_row(&log, "load"), ["0", "3", "6", "3", "0", "0", "finished"]);
}

#[test]
fn counters_are_summed_over_executions_and_nested_jobs() {
    let inner = Kjb::new().entry("load", "TRANS", CALL_SETTINGS).entry("again", "TRANS", CALL_SETTINGS);
    let ktr =
        build_writer(3, "Dummy", "").file("inner.kjb", inner.unconditional_hops(&["START", "load", "again"]).to_xml());
    let job = Kjb::new().entry("inner", "JOB", "<filename>inner.kjb</filename>");
    let job = job
        .entry("detour", "SUCCESS", "")
        .unconditional_hops(&["START", "inner"])
        .unconditional_hops(&["START", "detour", "inner"]);
    let log = assert_succeeds(&mut job.build_command(&ktr));
    assert_eq!(log.matches("inner: Rows: read=6, written=6").count(), 2, "{log}");
    assert_eq!(get_table_row(&log, "inner")[1..3], ["12", "12"]);
}
