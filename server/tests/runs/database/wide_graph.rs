use super::{MYSQL, SQLITE, TestDatabase, build_output_settings, build_sql_settings};

const INPUT_COUNT: usize = 120;

/// PostgreSQL is excluded, since its default limit is 100 connections.
#[test]
fn a_hundred_and_twenty_table_inputs_join_ahead_of_a_slow_writer() {
    for kind in [SQLITE, MYSQL] {
        let rows: Vec<_> = (1..=200).map(|k| format!("({k})")).collect();
        let script = format!(
            "create table t (k bigint); create table joined (k bigint); insert into t values {}",
            rows.join(",")
        );
        let db = TestDatabase::new(kind, &script);
        let mut ktr = db.create_ktr().step("0", "TableInput", &build_sql_settings("select k from t order by k"));
        for input_index in 1..INPUT_COUNT {
            let previous_step = (input_index - 1).to_string();
            let read_step = format!("read {input_index}");
            let join_step = input_index.to_string();
            let keys = format!(
                "<join_type>INNER</join_type><step1>{previous_step}</step1><step2>{read_step}</step2>\
                 <keys_1><key>k</key></keys_1><keys_2><key>k{input_index}</key></keys_2>"
            );
            ktr = ktr.step(
                &read_step,
                "TableInput",
                &build_sql_settings(&format!("select k as k{input_index} from t order by k")),
            );
            ktr = ktr
                .step(&join_step, "MergeJoin", &keys)
                .hops(&[&previous_step, &join_step])
                .hops(&[&read_step, &join_step]);
        }
        let key_mapping = "<specify_fields>Y</specify_fields><fields><field><column_name>k</column_name><stream_name>k</stream_name></field></fields>";
        let ktr = ktr.step("slow", "Delay", "<timeout>2</timeout><scaletime>milliseconds</scaletime>");
        let ktr = ktr.step("write", "TableOutput", &(build_output_settings("joined", 50) + key_mapping));
        let ktr = ktr.hops(&[&(INPUT_COUNT - 1).to_string(), "slow", "write"]);
        let mut command = ktr.build_command("run");
        let process_output = command
            .args(["--batch-rows", "20", "--memory", "1MB", "--timeout", "240", "--level", "error"])
            .output()
            .unwrap();
        assert!(process_output.status.success(), "{}", crate::kettle::get_log(&process_output));
        assert_eq!(db.query_rows("select count(*), sum(k) from joined"), ["200|20100"]);
    }
}
