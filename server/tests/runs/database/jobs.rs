use super::{MYSQL, POSTGRES, SQLITE, TestDatabase};
use crate::job_file::Kjb;

#[test]
fn a_job_is_recorded_in_its_log_tables() {
    for (kind, timestamp_type) in [(POSTGRES, "timestamp"), (MYSQL, "datetime(3)"), (SQLITE, "datetime")] {
        let declare_columns =
            |names: &str, kind: &str| names.split(' ').map(|name| format!("{name} {kind}, ")).collect::<String>();
        let counter_columns = declare_columns(
            "lines_read lines_written lines_updated lines_input lines_output lines_rejected errors",
            "int",
        );
        let timestamp_columns = declare_columns("startdate enddate logdate depdate replaydate", timestamp_type);
        // Kettle treats `result` as a reserved word on PostgreSQL, and quotes it.
        let result = if kind == POSTGRES { "\"RESULT\"" } else { "result" };
        let tables = format!(
            "create table jobs({counter_columns}{timestamp_columns} id_job int, channel_id text, jobname text, status text, log_field text); \
             create table entries({counter_columns} id_batch int, channel_id text, log_date {timestamp_type}, transname text, stepname text, \
             {result} text, nr_result_rows int, nr_result_files int)"
        );
        let db = TestDatabase::new(kind, &tables);
        let logs = "<job-log-table><connection>db</connection><table>jobs</table></job-log-table>\
            <jobentry-log-table><connection>db</connection><table>entries</table></jobentry-log-table>";
        for (column, status) in [("status", "ok"), ("absent", "failed")] {
            let query = "<is_custom_sql>Y</is_custom_sql><custom_sql>select id_job from jobs;</custom_sql>\
                <add_rows_result>Y</add_rows_result><success_condition>rows_count_greater</success_condition>";
            let check = format!("<tablename>jobs</tablename><fields><field><name>{column}</name></field></fields>");
            let job = Kjb::new().section(&db.build_connection_xml(&[])).section(logs);
            let job = job.entry("count", "EVAL_TABLE_CONTENT", &format!("<connection>db</connection>{query}"));
            let job = job.entry("check", "COLUMNS_EXIST", &format!("<connection>db</connection>{check}"));
            let run_output = job.unconditional_hops(&["START", "count", "check"]).run(&db.create_ktr());
            assert_eq!(run_output.recording["status"], status, "{kind}: {}", run_output.log);
        }
        let jobs = db.query_rows("select id_job, jobname, status, errors from jobs order by 1");
        assert_eq!(jobs, ["0|job|end|0", "1|job|end|1"], "{kind}");
        let entries =
            db.query_rows("select id_batch, errors, nr_result_rows from entries where stepname = 'check' order by 1");
        assert_eq!(entries, ["0|0|1", "1|1|2"], "{kind}");
    }
}
