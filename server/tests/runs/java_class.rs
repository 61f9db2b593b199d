//! User defined Java class, in a real JVM. `SAMOVAR_CLASSPATH` must be that of `scripts/test-jars.sh`.

use std::path::Path;
use std::process::Stdio;

use samovar_shared::xml::escape_text;
use serde_json::json;

use crate::job_file::Kjb;
use crate::kettle::{Ktr, RunOutput, get_log, send_signal, wait_until};

/// Returns the settings of a step whose class is `source`, and that adds the String field `text`.
fn build_settings(source: &str) -> String {
    format!(
        "<definitions><definition><class_type>TRANSFORM_CLASS</class_type><class_name>Processor</class_name>\
         <class_source>{}</class_source></definition></definitions><clear_result_fields>N</clear_result_fields>\
         <fields><field><field_name>text</field_name><field_type>String</field_type></field></fields>",
        escape_text(source)
    )
}

/// Returns a class that starts with `members`, and runs `statements` on its second line for each `row`.
fn build_source(members: &str, statements: &str) -> String {
    format!(
        "{members} public boolean processRow(StepMetaInterface smi, StepDataInterface sdi) throws KettleException {{\
         Object[] row = getRow(); if (row == null) return false;\n{statements}\n\
         putRow(data.outputRowMeta, row); return true; }}"
    )
}

/// Sends `row_count` rows with the field `n` through the step `java`.
fn build_transformation(row_count: u64, members: &str, statements: &str) -> Ktr {
    Ktr::new()
        .number_sequence("in", row_count, "")
        .step("java", "UserDefinedJavaClass", &build_settings(&build_source(members, statements)))
        .step("out", "Dummy", "")
        .hops(&["in", "java", "out"])
}

const TOUCH_METHOD: &str = "void touch(String name) {\
    try { new java.io.File(name).createNewFile(); } catch (java.io.IOException error) { throw new Error(error); } }";

#[test]
fn errors_name_the_class_and_the_line() {
    let cases = [
        ("int count = missing;", "class Processor, line 2: "),
        ("Long.parseLong(\"x\");", "row 1: class Processor, line 2: java.lang.NumberFormatException"),
        ("get(Fields.In, \"absent\");", "line 2: Fields.In: there is no field named \"absent\" in [n]"),
        ("row[0] = Integer.valueOf(1);", "line 3: the Integer field \"n\" holds a java.lang.Integer"),
        ("logError(\"no stock\"); stopAll(); setErrors(2);", "setErrors(2) after it logged: no stock"),
        ("putError(getInputRowMeta(), row, 1, \"too small\", null, null);", "row 1: too small"),
        ("System.exit(3);", "the JVM exited unexpectedly with status 3"),
        ("row[1] = new long[1 << 30];", "the JVM ran out of memory"),
    ];
    for (statements, cause) in cases {
        build_transformation(1, "", statements).run().assert_failed("java", cause);
    }
}

#[test]
fn converts_each_row_by_its_field_and_isolates_invalid_values() {
    let statements = "try { row[2] = get(Fields.In, \"code\").getInteger(row) + get(Fields.In, \"day\").getString(row); } \
                      catch (KettleValueException error) { row[2] = \"invalid\"; }";
    let rows: [&[&str]; 5] =
        [&["1", "01.02.2024"], &["2", "02.02.2024"], &["x", "03.02.2024"], &["", ""], &["5", "01.02.2024"]];
    let ktr = Ktr::new()
        .grid("in", &["code", "day:Date:dd.MM.yyyy"], &rows)
        .step("java", "UserDefinedJavaClass", &build_settings(&build_source("", statements)))
        .hops(&["in", "java"]);
    let output = ktr.run();
    let texts: Vec<_> = output.get_rows("java").as_array().unwrap().iter().map(|row| row[2].clone()).collect();
    assert_eq!(texts, ["101.02.2024", "202.02.2024", "invalid", "nullnull", "501.02.2024"]);
}

#[test]
fn changed_and_unchanged_cells_survive_filtering_and_reordering() {
    // It drops row 2, holds row 3 back, and changes the Date of row 4 in place and the text of row 5.
    let statements = "long number = getLinesRead(); if (number == 2) return true;\
        if (number == 3) { heldRow = row; return true; }\
        if (number == 4) ((java.util.Date) row[1]).setTime(0);\
        if (number == 5) { row[0] = \"changed\"; putRow(data.outputRowMeta, heldRow); }\
        row[2] = get(Fields.In, \"day\").getString(row);";
    let rows: [&[&str]; 6] =
        [&["a", "2001"], &["b", "2002"], &["c", "2003"], &["d", "2004"], &["e", "2005"], &["", ""]];
    let ktr = Ktr::new()
        .grid("in", &["code", "day:Date:yyyy"], &rows)
        .step("java", "UserDefinedJavaClass", &build_settings(&build_source("Object[] heldRow;", statements)))
        .hops(&["in", "java"]);
    for batch_rows in ["2", "100"] {
        let output = ktr.run_with(&["--batch-rows", batch_rows]);
        let summarize = |row: &serde_json::Value| json!([row[0], row[1].as_str().map(|date| &date[..4]), row[2]]);
        let actual: Vec<_> = output.get_rows("java").as_array().unwrap().iter().map(summarize).collect();
        let expected = json!([
            ["a", "2001", "2001"],
            ["d", "1970", "1970"],
            ["c", "2003", null],
            ["changed", "2005", "2005"],
            [null, null, null]
        ]);
        assert_eq!(json!(actual), expected);
    }
}

#[test]
fn a_class_parses_xml_runs_documents_and_adds_result_files() {
    let imports = "import org.pentaho.di.core.vfs.KettleVFS; import org.pentaho.di.core.xml.XMLHandler;\
                   import org.pentaho.di.job.*; import org.pentaho.di.trans.*;";
    let statements = "org.w3c.dom.Node root = XMLHandler.getSubNode(XMLHandler.loadXMLFile(\"child.ktr\"), TransMeta.XML_TAG);\
        Trans child = new Trans(new TransMeta(root, getTrans().getRepository()), getTrans());\
        child.setVariable(\"COUNT\", \"x\"); child.execute(null);\
        Job job = new Job(null, new JobMeta(\"child.kjb\", null), getTrans());\
        job.setVariable(\"COUNT\", \"3\"); job.start(); job.waitUntilFinished();\
        logBasic(\"steps \" + XMLHandler.countNodes(root, \"STEP\") + \", \" + child.getResult().getResult() + \", \" + job.getResult().getResult());\
        addResultFile(new ResultFile(ResultFile.FILE_TYPE_GENERAL, KettleVFS.getFileObject(\"child.kjb\"), \"\", \"\"));";
    let child = Ktr::new().step("rows", "RowGenerator", "<limit>${COUNT}</limit>");
    let child_job =
        Kjb::new().entry("child", "TRANS", "<filename>child.ktr</filename>").unconditional_hops(&["START", "child"]);
    let ktr = build_transformation(1, imports, statements)
        .file("child.ktr", child.to_xml())
        .file("child.kjb", child_job.to_xml());
    let output = Kjb::new()
        .entry("java", "TRANS", "<filename>test.ktr</filename>")
        .entry("list", "EVAL", "<script>/child.kjb/.test(previous_result.getResultFiles().keySet())</script>")
        .unconditional_hops(&["START", "java", "list"])
        .run(&ktr);
    assert!(output.log.contains("steps 1, false, true"), "{}", output.log);
    output.assert_entries(&[("START", true), ("java", true), ("list", true)]);
}

#[test]
fn an_invalid_java_home_and_a_missing_compiler_are_known_before_the_run() {
    let ktr = build_transformation(1, "", "for (Object value : row) logBasic(\"\" + value);").file("jre/bin/java", "");
    let report_support = |home: &str| {
        let mut command = ktr.build_command("support");
        String::from_utf8(command.env("PENTAHO_JAVA_HOME", ktr.resolve_path(home)).output().unwrap().stdout).unwrap()
    };
    assert!(report_support("absent").contains("absent, which has no bin/java"));
    assert!(report_support("jre").contains("syntax that Janino 2 lacks"));
    assert_eq!(ktr.run().get_rows("out"), &json!([[1, null]]));
}

#[test]
fn the_error_limit_fails_the_step_at_its_row_and_dispose_still_runs() {
    let members = format!(
        "{TOUCH_METHOD} public void dispose(StepMetaInterface m, StepDataInterface d) {{ touch(\"disposed\"); }}"
    );
    let statements = "if (getLinesRead() % 3 == 0) putError(getInputRowMeta(), row, 1, \"a multiple\", \"n\", \"E1\");";
    let ktr = build_transformation(100, &members, statements).step("rejected", "Dummy", "");
    let ktr = ktr.on_error("java", "rejected", "<max_errors>2</max_errors>");
    ktr.run().assert_failed("java", "the last was row 9: a multiple");
    assert!(ktr.resolve_path("disposed").exists());
}

#[test]
fn a_job_shares_one_jvm_and_receives_variables() {
    let statements = "getTrans().getParentJob().setVariable(\"SEEN\", getVariable(\"SEEN\", \"\") + ++runCount);\
                      logBasic(\"seen \" + getTrans().getParentJob().getVariable(\"SEEN\"));";
    let job = Kjb::new()
        .entry("first", "TRANS", "<filename>test.ktr</filename>")
        .entry("second", "TRANS", "<filename>test.ktr</filename>")
        .unconditional_hops(&["START", "first", "second"]);
    let output = job.run(&build_transformation(1, "static int runCount;", statements));
    assert!(output.log.contains("seen 12"), "{}", output.log);
}

#[test]
fn a_missing_runtime_or_jar_is_known_before_the_run() {
    let members = "import com.example.Unused; import com.example.Parser; Parser parser;";
    let ktr = build_transformation(1, members, "");
    let report = ktr.capture_output("support test.ktr");
    assert!(report.contains("com.example.Parser is not on the class path") && !report.contains("Unused"), "{report}");

    let ktr = build_transformation(1, "import com.example.Unused;", "");
    assert_eq!(ktr.run().get_rows("out"), &json!([[1, null]]));
    let cases: [(&[&str], &str); 2] =
        [(&["SAMOVAR_CLASSPATH"], "janino.jar"), (&["PATH", "JAVA_HOME", "PENTAHO_JAVA_HOME"], "no Java runtime")];
    for (cleared_variables, expected) in cases {
        let mut command = ktr.build_command("run");
        command.envs(cleared_variables.iter().map(|name| (name, "")));
        let output = RunOutput::from_command(command, &[]);
        assert_eq!(output.recording["status"], "unsupported", "{}", output.log);
        assert!(output.log.contains(expected), "{}", output.log);
    }
}

#[test]
fn a_preview_runs_java_only_with_the_flag() {
    let ktr = build_transformation(1, TOUCH_METHOD, "touch(\"written\");");
    let refused = ktr.build_command("preview").arg("out").output().unwrap();
    assert!(!refused.status.success() && get_log(&refused).contains("--allow-java"), "{refused:?}");
    assert!(!ktr.resolve_path("written").exists());
    assert!(ktr.build_command("preview").args(["out", "--allow-java"]).output().unwrap().status.success());
    assert!(ktr.resolve_path("written").exists());
}

#[test]
fn the_jvm_ends_with_samovar_even_if_the_class_never_returns() {
    let statements = "touch(\"jvm-\" + java.lang.management.ManagementFactory.getRuntimeMXBean().getName());\
                      while (row != null) try { Thread.sleep(1000); } catch (InterruptedException ignored) {}";
    for signal in ["TERM", "KILL"] {
        let ktr = build_transformation(1, TOUCH_METHOD, statements);
        let mut samovar =
            ktr.build_command("run").env("TMPDIR", ktr.directory()).stderr(Stdio::null()).spawn().unwrap();
        let find_file = |prefix: &str| {
            let mut files = std::fs::read_dir(ktr.directory()).unwrap().flatten();
            files.find_map(|file| Some(file.file_name().to_str()?.strip_prefix(prefix)?.to_owned()))
        };
        let jvm_name = wait_until(|| find_file("jvm-"));
        assert!(find_file("samovar-java-").is_some());
        send_signal(signal, samovar.id());
        samovar.wait().unwrap();

        // A zombie has no executable.
        let executable = Path::new("/proc").join(jvm_name.split('@').next().unwrap()).join("exe");
        wait_until(|| (!executable.exists()).then_some(()));
        assert_eq!(find_file("samovar-java-"), None);
    }
}

#[test]
fn database_binds_parameters_and_rolls_back_what_the_class_leaves_open() {
    let statements = "Database db = new Database(parent, getTransMeta().findDatabase(\"db\")); db.connect();\
        db.execStatement(\"create table if not exists t (n integer)\"); db.setCommit(10);\
        db.execStatement(\"insert into t values (?)\", getInputRowMeta(), row);\
        row[1] = db.getOneRow(\"select group_concat(n) as all_n from t\").getString(\"all_n\", null);\
        if (getLinesRead() == 1) db.disconnect();";
    let ktr = build_transformation(2, "import org.pentaho.di.core.database.Database;", statements)
        .section("<connection><name>db</name><type>SQLITE</type><database>db.sqlite</database></connection>");
    assert_eq!(ktr.run().get_rows("out"), &json!([[1, "1"], [2, "1,2"]]));
    assert_eq!(ktr.run().get_rows("out"), &json!([[1, "1,1"], [2, "1,1,2"]]));
}
