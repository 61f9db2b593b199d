use super::*;

const SORT_DESCENDING: &str = "<fields><field><name>id</name><ascending>N</ascending></field></fields>";

fn build_body(ids: std::ops::Range<usize>, padding_length: usize) -> String {
    format!("{{\"padding\":\"{}\",\"ids\":{:?}}}", "é".repeat(padding_length / 2), ids.collect::<Vec<_>>())
}

/// The step `parse` outputs a row for each id in each of `bodies`, which includes that body.
fn build_parser(bodies: &[String]) -> Ktr {
    let read_settings = "<filename>in.txt</filename><separator>|</separator>\
                <fields><field><name>body</name><type>String</type></field></fields>";
    let parse_settings = "<IsInFields>Y</IsInFields><valueField>body</valueField>\
                 <fields><field><name>id</name><path>$.ids[*]</path><type>Integer</type></field></fields>";
    let ktr = Ktr::new().file("in.txt", bodies.join("\n")).step("read", "CsvInput", read_settings);
    ktr.step("parse", "JsonInput", parse_settings).hops(&["read", "parse"])
}

#[test]
fn a_shared_value_is_not_copied_for_each_row() {
    // Copies would use 10 GB.
    let bodies = [build_body(0..10_000, 1 << 20)];
    let group = "<all_rows>Y</all_rows><fields><field><aggregate>sum</aggregate><subject>id</subject><type>SUM</type></field></fields>";
    let join = "<join_type>INNER</join_type><step1>parse</step1><step2>right</step2>\
                <keys_1><key>id</key></keys_1><keys_2><key>n</key></keys_2>";
    for (kind, settings, row_count) in [
        ("SortRows", SORT_DESCENDING, 10_000),
        ("BlockingStep", "<pass_all_rows>Y</pass_all_rows>", 10_000),
        ("GroupBy", group, 10_000),
        ("MergeJoin", join, 9_999),
        ("RowsToResult", "", 0),
    ] {
        let write_settings = build_text_output("out", "") + "<fields><field><name>id</name></field></fields>";
        let mut ktr =
            build_parser(&bodies).step("step", kind, settings).step("write", "TextFileOutput", &write_settings);
        if kind == "MergeJoin" {
            ktr = ktr.number_sequence("right", 10_000, "").hops(&["right", "step"]);
        }
        let ktr = ktr.hops(&["parse", "step", "write"]);
        for memory in ["0", "64MB"] {
            // The limits are 600 MB of data and 50 MB for a spill file.
            let mut command = wrap_in_shell("ulimit -d 600000; ulimit -f 100000; exec", &ktr.build_command("run"));
            assert_succeeds(command.args(["--memory", memory]));
            assert!(row_count == 0 || ktr.read_file("out").lines().count() == row_count, "{kind}");
        }
    }
}

#[test]
fn shared_values_stay_with_their_rows_through_spill_files() {
    let bodies: Vec<_> = (0..12).map(|page| build_body(page * 50..(page + 1) * 50, page * page * 300)).collect();
    let expected: String = (0..600).rev().map(|id| format!("{},{id}\n", bodies[id / 50])).collect();
    let write_settings = build_text_output("out", "") + "<enclosure_fix_disabled>Y</enclosure_fix_disabled>";
    let ktr = build_parser(&bodies).step("sort", "SortRows", SORT_DESCENDING).step(
        "write",
        "TextFileOutput",
        &write_settings,
    );
    let ktr =
        ktr.step("hold", "BlockingStep", "<pass_all_rows>Y</pass_all_rows>").hops(&["parse", "sort", "hold", "write"]);
    for options in [&[][..], &["--memory", "0"], &["--memory", "1MB", "--batch-rows", "70"]] {
        assert_succeeds(ktr.build_command("run").args(options));
        assert!(ktr.read_file("out") == expected, "{options:?}");
    }
    assert_succeeds(ktr.build_command("run").env("TMPDIR", ktr.resolve_path("missing")));
    assert!(ktr.read_file("out") == expected, "without a temporary directory");
}

#[test]
fn the_default_memory_limit_follows_the_process_data_limit() {
    let ktr = Ktr::new().number_sequence("in", 100_000, "");
    let constant = format!(
        "<fields><field><name>text</name><type>String</type><nullif>{}</nullif></field></fields>",
        "x".repeat(900)
    );
    let ktr = ktr.step("add", "Constant", &constant).step("sort", "SortRows", &SORT_DESCENDING.replace(">id<", ">n<"));
    // The last step may read any field, so `text` is not pruned.
    let ktr = ktr.step("last", "DetectLastRow", "<resultfieldname>is_last</resultfieldname>");
    let ktr = ktr.hops(&["in", "add", "sort", "last"]);
    // With no temporary directory, a run fails if and only if it spills.
    let mut command = wrap_in_shell("ulimit -d 600000; exec", &ktr.build_command("run"));
    let log = get_log(&command.env("TMPDIR", ktr.resolve_path("missing")).output().unwrap());
    assert!(log.contains("cannot spill rows"), "{log}");
    assert_succeeds(command.args(["--memory", "512MB"]));
}

#[test]
fn the_retained_log_is_bounded_in_bytes() {
    use samovar_core::log::Logger;
    let logger = Logger::new(samovar_shared::api::run::LogLevel::Basic, None);
    (0..200).for_each(|_| logger.info("x".repeat(100_000)));
    logger.info("€".repeat(4 << 20));
    let lines = logger.get_lines_since(0);
    assert!(lines.iter().map(|line| line.text.len()).sum::<usize>() <= 8 << 20);
    assert!(
        lines.len() > 50
            && lines.last().is_some_and(|line| line.sequence_number == 200 && line.text.ends_with("truncated)"))
    );
}
