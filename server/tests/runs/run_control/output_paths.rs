use std::io::Read;

use super::*;
use crate::job_file::Kjb;
use crate::kettle::RunOutput;

const APPEND: &str = "<append>Y</append>";
const JSON_OUTPUT: &str = "<operation_type>writetofile</operation_type><jsonBloc>data</jsonBloc>\
    <nrRowsInBloc>0</nrRowsInBloc><fields><field><name>n</name><element>n</element></field></fields>";
const BLOCK: &str = "<steps><step><name>write</name><CopyNr>0</CopyNr></step></steps>";

fn build_text_writer(row_count: u64, file_settings: &str) -> Ktr {
    build_writer(row_count, "TextFileOutput", &build_text_output("out.txt", file_settings))
}

#[track_caller]
fn assert_conflict(run: &RunOutput) {
    assert!(run.recording["status"] == "failed" && run.log.contains("also writes"), "{}", run.log);
}

/// Returns a job that calls `test.ktr` and `other.ktr` from one fork entry.
fn build_job(is_parallel: bool) -> Kjb {
    let job = Kjb::new().entry("fork", "SUCCESS", if is_parallel { "<parallel>Y</parallel>" } else { "" });
    let job =
        job.entry("a", "TRANS", "<filename>test.ktr</filename>").entry("b", "TRANS", "<filename>other.ktr</filename>");
    job.unconditional_hops(&["START", "fork", "a"]).unconditional_hops(&["fork", "b"])
}

#[test]
fn two_kinds_of_writer_conflict_on_equivalent_paths() {
    let xml_output = "<xml_main_element>rows</xml_main_element><xml_repeat_element>row</xml_repeat_element>";
    let properties_output = "<keyfield>n</keyfield><valuefield>n</valuefield>";
    for (kind, settings) in [
        ("TextFileOutput", build_text_output("out.txt", APPEND)),
        ("TextFileOutput", build_text_output("link.txt", "")),
        ("JsonOutput", format!("{JSON_OUTPUT}<file><name>sub/../out</name><extention>txt</extention></file>")),
        ("XMLOutput", format!("{xml_output}<file><name>out</name><extention>txt</extention></file>")),
        ("PropertyOutput", format!("{properties_output}<file><name>out</name><extention>txt</extention></file>")),
    ] {
        let ktr = build_text_writer(2, "").file("sub/empty", "").step("other", kind, &settings).hops(&["in", "other"]);
        std::os::unix::fs::symlink("out.txt", ktr.resolve_path("link.txt")).unwrap();
        assert_conflict(&ktr.run());
    }
}

#[test]
fn a_step_may_append_after_it_has_waited_for_the_writer() {
    let ktr = build_text_writer(2, "").file("out.txt", "old\n").step("block", "BlockUntilStepsFinish", BLOCK);
    let ktr = ktr.step("append", "TextFileOutput", &build_text_output("out.txt", APPEND));
    let ktr = ktr.hops(&["in", "block", "append"]);
    ktr.run().get_rows("append");
    assert_eq!(ktr.read_file("out.txt"), "1\n2\n1\n2\n");
}

#[test]
fn a_writer_without_rows_leaves_the_rows_of_an_appender() {
    let ktr = build_text_writer(0, "").number_sequence("rows", 2, "");
    let ktr = ktr.step("append", "TextFileOutput", &build_text_output("out.txt", APPEND)).hops(&["rows", "append"]);
    ktr.run().get_rows("append");
    assert_eq!(ktr.read_file("out.txt"), "1\n2\n");
}

#[test]
fn parallel_entries_may_append_to_one_file_but_not_replace_it() {
    let build_transformation =
        |settings| build_text_writer(2, settings).file("other.ktr", build_text_writer(1, settings).to_xml());
    assert_conflict(&build_job(true).run(&build_transformation("")));
    for (is_parallel, settings, line_count) in [(false, "", 1), (true, APPEND, 3)] {
        let ktr = build_transformation(settings);
        assert_succeeds(&mut build_job(is_parallel).build_command(&ktr));
        assert_eq!(ktr.read_file("out.txt").lines().count(), line_count);
    }
}

#[test]
fn parallel_entries_never_lose_a_sheet() {
    let build_transformation = |sheet: &str| {
        let file = format!(
            "<file><name>out</name><extention>xlsx</extention><sheetname>{sheet}</sheetname>\
             <if_file_exists>reuse</if_file_exists></file>"
        );
        build_writer(2000, "TypeExitExcelWriterStep", &file)
    };
    for is_parallel in [false, true] {
        let ktr = build_transformation("first").file("other.ktr", build_transformation("second").to_xml());
        let run = build_job(is_parallel).run(&ktr);
        if is_parallel && run.recording["status"] != "ok" {
            assert_conflict(&run);
            continue;
        }
        let mut archive = zip::ZipArchive::new(std::fs::File::open(ktr.resolve_path("out.xlsx")).unwrap()).unwrap();
        let workbook = std::io::read_to_string(archive.by_name("xl/workbook.xml").unwrap()).unwrap();
        assert!(workbook.contains("\"first\"") && workbook.contains("\"second\""), "{workbook}");
    }
}

#[test]
fn a_reader_does_not_read_what_its_run_appends() {
    let fields = "<separator>,</separator><fields><field><name>a</name><type>String</type></field></fields>";
    let content = "a line of the input file\n".repeat(20_000);
    let two_files = "<file><name>first.txt</name><name>out.txt</name><type>CSV</type></file><format>Unix</format>";
    for (kind, source, copy_count) in [("CsvInput", "<filename>out.txt</filename>", 2), ("TextFileInput", two_files, 3)]
    {
        let ktr = Ktr::new().file("first.txt", &content).file("out.txt", &content);
        let ktr = ktr.step("read", kind, &format!("{source}{fields}"));
        let ktr = ktr.step("write", "TextFileOutput", &build_text_output("out.txt", APPEND)).hops(&["read", "write"]);
        assert_succeeds(ktr.build_command("run").args(["--batch-rows", "100", "--timeout", "60"]));
        assert_eq!(ktr.read_file("out.txt").lines().count(), copy_count * 20_000);
    }
}

#[test]
fn compressed_files_beyond_the_open_file_limit_receive_all_their_rows() {
    let padding = "x".repeat(30_000);
    let format_line = |index: usize| format!("f{},{index}{padding}\n", index % 100);
    let read_settings = "<filename>in.csv</filename><separator>,</separator><fields><field><name>file</name><type>String</type>\
                </field><field><name>text</name><type>String</type></field></fields>";
    let write_settings =
        "<fileNameInField>Y</fileNameInField><fileNameField>file</fileNameField><compression>GZip</compression>";
    let ktr = Ktr::new().file("in.csv", (0..1000).map(format_line).collect::<String>()).step(
        "read",
        "CsvInput",
        read_settings,
    );
    let ktr =
        ktr.step("write", "TextFileOutput", &(build_text_output("", "") + write_settings)).hops(&["read", "write"]);
    assert_succeeds(&mut ktr.build_command("run"));
    for file_index in 0..100 {
        let mut actual = String::new();
        let file = std::fs::File::open(ktr.resolve_path(&format!("f{file_index}.gz"))).unwrap();
        flate2::read::GzDecoder::new(file).read_to_string(&mut actual).unwrap();
        assert!(actual == (file_index..1000).step_by(100).map(format_line).collect::<String>(), "file {file_index}");
    }
}
