//! Scripts on Rhino and expressions on Janino. `SAMOVAR_CLASSPATH` must be that of `scripts/test-jars.sh`.

use std::process::Stdio;

use samovar_shared::xml::escape_text;
use serde_json::json;

use crate::job_file::Kjb;
use crate::kettle::{Ktr, get_log, send_signal, wait_until};
use crate::scripts::{build_script_settings, build_script_transformation, collect_outputs};

const LEFT_PAD: &str = "org.apache.commons.lang.StringUtils.leftPad";

fn build_expression_transformation(values: &[&str], expression: &str) -> Ktr {
    let rows: Vec<_> = values.iter().map(std::slice::from_ref).collect();
    let settings = format!(
        "<formula><field_name>out</field_name><formula_string>{}</formula_string><value_type>String</value_type></formula>",
        escape_text(expression)
    );
    Ktr::new().grid("in", &["f"], &rows).step("js", "Janino", &settings).hops(&["in", "js"])
}

/// Returns a script and an expression that both need a class from a jar.
fn build_library_users() -> [Ktr; 2] {
    [
        build_script_transformation("f", &["a"], &format!("var out = {LEFT_PAD}(upper(f), 3, '0');"), "String"),
        build_expression_transformation(&["a"], &format!("{LEFT_PAD}(f.toUpperCase(), 3, \"0\")")),
    ]
}

#[test]
fn a_script_that_checks_the_repository_for_null_runs() {
    let code = "var store = _step_.getTrans().getRepository(); var out = store == null ? 'none' : store.getName();";
    assert_eq!(collect_outputs(&build_script_transformation("f", &["a"], code, "String")), json!(["none"]));
}

#[test]
fn scripts_use_kettle_utilities_and_connection_metadata() {
    let connection = "<connection><name>db</name><type>POSTGRESQL</type><access>Native</access>\
                      <server>localhost</server><port>1</port><database>sales</database></connection>";
    let metadata = "var trans = _step_.getTransMeta(); trans.getServletPrintWriter().println('text');\
        var out = [trans.findDatabase('db').getURL(), trans.findDatabase('absent'), trans.getRepository() || trans.getMetaStore()].join();";
    let utilities = "var core = Packages.org.pentaho.di.core;\
        out += Packages.org.pentaho.di.core.encryption.Encr.encryptPassword('password');\
        out += /^X[A-Z]{3}$/.test(core.util.StringUtil.generateRandomString(3, 'x', '', true));";
    for (code, suffix) in [("", ""), (utilities, "2be98afc86aa7f2e4bb18bd63c99dbddetrue")] {
        let ktr = build_script_transformation("f", &["a"], &format!("{metadata}{code}"), "String").section(connection);
        assert_eq!(collect_outputs(&ktr), json!([format!("jdbc:postgresql://localhost:1/sales,,{suffix}")]));
    }
}

#[test]
fn a_class_from_a_jar_runs_and_a_missing_jar_is_named() {
    for ktr in build_library_users() {
        assert_eq!(collect_outputs(&ktr), json!(["00A"]));
        let output = ktr.build_command("run").env("SAMOVAR_CLASSPATH", "").output().unwrap();
        let log = get_log(&output);
        assert!(!output.status.success() && log.contains("is not on the class path"), "{log}");
    }
}

#[test]
fn a_preview_runs_java_only_with_the_flag() {
    for ktr in build_library_users() {
        let refused = ktr.build_command("preview").arg("js").output().unwrap();
        assert!(!refused.status.success() && get_log(&refused).contains("--allow-java"), "{refused:?}");
        assert!(ktr.build_command("preview").args(["js", "--allow-java"]).output().unwrap().status.success());
    }
}

#[test]
fn errors_name_the_row_and_the_line() {
    let code = "var out = <a>{f}</a>.toString();\nout = str2num(out);";
    build_script_transformation("f", &["1", "x"], code, "Number")
        .run()
        .assert_failed("js", "row 2: main, line 2: Error: str2num");
    build_script_transformation("f", &["1"], "\n\nnew java.io.FileReader('absent');", "Number")
        .run()
        .assert_failed("js", "main, line 3: java.io.FileNotFoundException");
    build_expression_transformation(&["1", "x"], "\"\" + Short.parseShort(f)")
        .run()
        .assert_failed("js", "row 2: field \"out\": java.lang.NumberFormatException");
    build_expression_transformation(&["1"], "f.absent()").run().assert_failed("js", "the expression for \"out\"");
}

#[test]
fn a_jvm_that_exits_fails_a_step_that_has_an_error_hop() {
    let ktr = build_script_transformation("f", &["1", "2"], "java.lang.System.exit(3); var out;", "String");
    ktr.step("rejected", "Dummy", "").on_error("js", "rejected", "").run().assert_failed("js", "status 3");
}

#[test]
fn a_callback_sees_its_own_row_in_every_batch() {
    let code = "'use rhino'; var out = n % 1000 == 0 ? getProcessCount('r') + ' ' + createRowCopy(1)[0] : null;\
                var trans_Status = out ? CONTINUE_TRANSFORMATION : SKIP_TRANSFORMATION;";
    let ktr = Ktr::new().number_sequence("in", 20_000, "");
    let ktr = ktr.step("js", "ScriptValueMod", &build_script_settings(code, "String")).hops(&["in", "js"]);
    let expected: Vec<_> = (1..=20).map(|index| format!("{index}000 {index}000")).collect();
    assert_eq!(collect_outputs(&ktr), json!(expected));
}

#[test]
fn a_stop_ends_an_infinite_loop() {
    let code = "new java.io.File('started').createNewFile(); for (;;) try { for (;;); } catch (error) {}";
    let ktr = build_script_transformation("f", &["x"], code, "String");
    let mut samovar = ktr.build_command("run").stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| ktr.resolve_path("started").exists().then_some(()));
    send_signal("TERM", samovar.id());
    assert!(!wait_until(|| samovar.try_wait().unwrap()).success());
}

#[test]
fn a_job_entry_uses_java_and_the_job() {
    let script = "<script>parent_job.logBasic('name ' + new java.io.File('a/b.txt').getName()); errors == 0</script>";
    let job = Kjb::new().entry("test", "EVAL", script);
    let log = job.unconditional_hops(&["START", "test"]).run(&Ktr::new()).log;
    assert!(log.contains("name b.txt"), "{log}");
}

#[test]
fn a_filter_uses_a_class_from_a_jar() {
    let settings = "<condition>org.apache.commons.lang.StringUtils.isNumeric(f)</condition>";
    let ktr = Ktr::new().grid("in", &["f"], &[&["12"], &["x"], &[""]]).step("filter", "JavaFilter", settings);
    assert_eq!(ktr.hops(&["in", "filter"]).run().get_rows("filter"), &json!([["12"]]));
}

#[test]
fn native_digests_encoders_and_date_styles_match_the_jdk() {
    let code = "var bytes = new java.lang.String(f).getBytes('UTF-8'), B = java.util.Base64, parts = [];
        for each (var name in ['MD5', 'sha-1', 'SHA-224', 'SHA-256', 'SHA-384', 'SHA-512']) {
          var digest = java.security.MessageDigest.getInstance(name);
          digest.update(bytes, 1, 2);
          parts.push(java.lang.String.format('%0130x', new java.math.BigInteger(1, digest.digest(bytes))));
        }
        parts.push(org.apache.commons.codec.digest.DigestUtils.sha1Hex(f + ''), B.getEncoder().encodeToString(bytes));
        parts.push(B.getUrlEncoder().withoutPadding().encodeToString(bytes));
        for each (var text in ['', 'QQ', 'QQ==', 'QQ=', 'Q', 'QUI=', 'QR', '-_8', 'QUJD=', 'QQ==QQ==', 'QQ\\n'])
          try { parts.push(B.getDecoder().decode(text).length); } catch (error) { parts.push('invalid'); }
        for each (var locale in [java.util.Locale.GERMANY, java.util.Locale.JAPAN, java.util.Locale.UK])
          parts.push(java.text.DateFormat.getDateTimeInstance(0, 3, locale).format(new java.util.Date(1e12)));
        var out = parts.join();";
    let ktr = build_script_transformation("f", &["Zoë??>~"], code, "String");
    assert!(ktr.build_command("run").env("SAMOVAR_CLASSPATH", "").output().unwrap().status.success());
    let rhino_ktr = build_script_transformation("f", &["Zoë??>~"], &format!("'use rhino'; {code}"), "String");
    assert_eq!(collect_outputs(&ktr), collect_outputs(&rhino_ktr));
}
