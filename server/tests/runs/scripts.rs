use samovar_shared::steps::scripting::java_api::list_classes;
use samovar_shared::steps::scripting::requirements::{RHINO_CLASS, analyze_scripts};
use serde_json::{Value, json};

use crate::kettle::Ktr;

/// Returns the settings of a step whose script sets the output variable `out`.
pub fn build_script_settings(code: &str, kind: &str) -> String {
    format!(
        "<compatible>N</compatible><jsScripts><jsScript><jsScript_type>0</jsScript_type>\
         <jsScript_name>main</jsScript_name><jsScript_script><![CDATA[{code}]]></jsScript_script></jsScript>\
         </jsScripts><fields><field><name>out</name><type>{kind}</type></field></fields>"
    )
}

pub fn build_script_transformation(field: &str, values: &[&str], code: &str, kind: &str) -> Ktr {
    let rows: Vec<_> = values.iter().map(std::slice::from_ref).collect();
    Ktr::new()
        .grid("in", &[field], &rows)
        .step("js", "ScriptValueMod", &build_script_settings(code, kind))
        .hops(&["in", "js"])
}

pub fn collect_outputs(ktr: &Ktr) -> Value {
    ktr.run().get_rows("js").as_array().unwrap().iter().map(|row| row[1].clone()).collect()
}

fn assert_runs_natively(code: &str) {
    let requirements = analyze_scripts(&[code]);
    assert_eq!([requirements.unsupported_features, requirements.java_classes].concat(), [""; 0], "{code}");
}

/// Asserts the string value of each expression, for one row whose field `f` is `value`.
fn assert_texts(field: &str, value: &str, expected: &[(&str, &str)]) {
    let expressions: Vec<_> = expected.iter().map(|(expression, _)| format!("String({expression})")).collect();
    let actual = collect_outputs(&build_script_transformation(
        field,
        &[value],
        &format!("var out = [{}].join('|');", expressions.join(",\n")),
        "String",
    ));
    let actual: Vec<_> = expected.iter().map(|(code, _)| *code).zip(actual[0].as_str().unwrap().split('|')).collect();
    assert_eq!(actual, expected);
}

#[test]
fn a_null_field_is_empty() {
    assert_eq!(
        collect_outputs(&build_script_transformation("f", &["", "x"], "var out = isEmpty(f);", "Boolean")),
        json!([true, false])
    );
}

#[test]
fn trunc_accepts_a_field_and_rounds_towards_zero() {
    assert_eq!(
        collect_outputs(&build_script_transformation("f:Number", &["-2.5", "2.5"], "var out = trunc(f);", "Integer")),
        json!([-2, 2])
    );
}

#[test]
fn working_days_can_be_subtracted() {
    let code = "var out = date2str(dateAdd(str2date('2024-03-04', 'yyyy-MM-dd'), 'wd', f), 'MM-dd');";
    let days =
        collect_outputs(&build_script_transformation("f:Integer", &["-3", "-5", "-11", "0", "10"], code, "String"));
    assert_eq!(days, json!(["02-28", "02-26", "02-16", "03-04", "03-18"]));
}

#[test]
fn the_difference_from_a_null_date_is_null() {
    assert_eq!(
        collect_outputs(&build_script_transformation(
            "f:Date",
            &[""],
            "var out = dateDiff(f, new Date(), 'd');",
            "Integer"
        )),
        json!([null])
    );
}

#[test]
fn java_methods_accept_fields() {
    let text = [("new java.lang.String('tea').contains(f)", "true"), ("java.lang.String('eb').compareTo(f)", "1")];
    assert_texts("f", "ea", &text);
    assert_texts("f:Integer", "5000", &[("new java.util.Date(f).getTime()", "5000")]);
}

#[test]
fn java_dates_are_compared_by_time() {
    assert_texts("f", "", &[("str2date('2024-03-04', 'yyyy-MM-dd') < str2date('2024-03-08', 'yyyy-MM-dd')", "true")]);
}

#[test]
fn the_last_match_keeps_its_groups() {
    assert_texts("f", "ab-12", &[("/-(\\d+)/.test(f) && RegExp.$1", "12"), ("(f.match(/(a)(x)?/), RegExp.$2)", "")]);
}

#[test]
fn every_listed_java_class_exists() {
    // Loading a class fails if it lacks a listed member.
    let class_names = list_classes().iter().map(|class| class.name).filter(|name| name.contains('.'));
    let checks: Vec<_> = class_names.map(|name| format!("Packages.{name} != null")).collect();
    assert_texts("f", "", &checks.iter().map(|check| (check.as_str(), "true")).collect::<Vec<_>>());
}

#[test]
fn java_classes_return_the_documented_results() {
    assert_texts(
        "f",
        "Zoë",
        &[
            ("java.lang.String.format('%06.2f %-3s.', 2.345, 'a')", "002.35 a  ."),
            ("java.lang.String('a,b,,').split(',').length", "2"),
            ("java.lang.String('a1b22').replaceFirst('(\\\\d+)', '<$1>')", "a<1>b22"),
            ("org.apache.commons.codec.binary.Base64.encodeBase64String(java.lang.String(f).getBytes())", "Wm/Dqw=="),
            ("java.net.URLDecoder.decode('Zo%C3%AB+1', 'UTF-8')", "Zoë 1"),
            ("new java.math.BigDecimal(0.5).movePointRight(2)", "50"),
            ("java.lang.Long.valueOf('9007199254740993')", "9007199254740993"),
            ("new java.util.GregorianCalendar(2023, 13, 29).get(java.util.Calendar.DAY_OF_YEAR)", "60"),
            ("(m = new java.util.HashMap(), m.put('b', 1), m.put('a', f), m)", "{a=Zoë, b=1.0}"),
            ("getInputRowMeta().getString(row, 0).length()", "3"),
        ],
    );
}

#[test]
fn native_dates_are_in_the_zone_of_the_run() {
    let code = "var d = new Date(2024, 2, 9, 12); d.setDate(10); var out = d.toISOString() + ' ' + d.getHours();";
    let ktr = build_script_transformation("f", &["x"], code, "String");
    let ktr = ktr.file(".kettle/kettle.properties", "user.timezone=America/New_York");
    assert_eq!(collect_outputs(&ktr), json!(["2024-03-10T16:00:00.000Z 12"]));
}

#[test]
fn an_error_reports_the_row_and_the_line() {
    let ktr = build_script_transformation("f", &["1", "x"], "var out;\nout = str2num(f);", "Number");
    ktr.run().assert_failed("js", "row 2: main, line 2: Error: str2num");
    build_script_transformation("f", &["1"], "\n\nvar out = (;", "Number")
        .run()
        .assert_failed("js", "main, line 3: SyntaxError");
    build_script_transformation("f", &["1"], "var other;", "String").run().assert_failed("js", "no variable \"out\"");
}

#[test]
fn a_script_cannot_exhaust_the_stack_or_the_memory() {
    build_script_transformation("f", &["x"], "function g() { return g() + 1; } g();", "String")
        .run()
        .assert_failed("js", "stack");
    build_script_transformation("f", &["x"], "new ArrayBuffer(1500000000);", "String")
        .run()
        .assert_failed("js", "1024 MB");
}

#[test]
fn an_infinite_script_is_interrupted_when_its_run_ends() {
    let ktr = build_script_transformation("f", &["x"], "while (true) { try { for (;;); } catch (e) {} }", "String");
    let ktr = ktr.grid("other", &["f"], &[&["x"]]).step(
        "wait",
        "Delay",
        "<timeout>200</timeout><scaletime>milliseconds</scaletime>",
    );
    let ktr = ktr.step("throws", "ScriptValueMod", &build_script_settings("throw 'enough';", "String"));
    ktr.hops(&["other", "wait", "throws"]).run().assert_failed("throws", "enough");
}

#[test]
fn rows_from_put_row_survive_an_error_and_keep_their_order() {
    let code = "var out = 'own', copy = createRowCopy(2); copy[1] = 'put'; putRow(copy); if (f == 2) throw 'bad';";
    let ktr = build_script_transformation("f:Integer", &["9007199254740993", "2", "3"], code, "String");
    let ktr = ktr.step("bad", "Dummy", "").on_error("js", "bad", "");
    for batch_rows in ["1", "2", "100"] {
        let output = ktr.run_with(&["--batch-rows", batch_rows]);
        let large = 9_007_199_254_740_993_i64;
        assert_eq!(output.get_rows("js"), &json!([[large, "put"], [large, "own"], [2, "put"], [3, "put"], [3, "own"]]));
        assert_eq!(output.get_rows("bad"), &json!([[2, "bad"]]));
    }
}

#[test]
fn a_script_can_access_files_programs_and_databases() {
    let code = "createFolder('a/b'); appendToFile('a/b/x.txt', f); copyFile('a/b/x.txt', 'c/y.txt', false); \
                deleteFile('a/b/x.txt'); touch('t'); \
                var out = [loadFileContent('c/y.txt'), fileExists('a/b/x.txt'), getFileSize('t'), \
                execProcess('echo  one two'), fireToDB('db', 'select 6 * 7')[0][0]].join();";
    let connection = "<connection><name>db</name><type>SQLITE</type><database>test.db</database></connection>";
    assert_eq!(
        collect_outputs(&build_script_transformation("f", &["Zoë"], code, "String").section(connection)),
        json!(["Zoë,false,0,one two,42"])
    );
}

#[test]
fn script_results_match_rhino() {
    let lines = include_str!("rhino.tsv").lines().filter(|line| !line.starts_with('#'));
    let cases: Vec<_> = lines.map(|line| line.split_once('\t').unwrap()).collect();
    let code = "var out; /* RegExp. text count price */ \
                try { out = String((function () { return eval(String(source)); })()); } catch (e) { out = 'error'; }";
    let rows: Vec<_> = cases.iter().map(|(source, _)| [*source, "Zoë", "42", "2.675"]).collect();
    let rows: Vec<_> = rows.iter().map(|row| &row[..]).collect();
    let ktr = Ktr::new().grid("in", &["source", "text", "count:Integer", "price:Number"], &rows);
    let ktr =
        ktr.file(".kettle/kettle.properties", "user.timezone=America/New_York\nuser.language=en\nuser.country=US");
    let output = ktr.step("js", "ScriptValueMod", &build_script_settings(code, "String")).hops(&["in", "js"]).run();
    for (index, (source, expected)) in cases.into_iter().enumerate() {
        let actual = output.get_rows("js")[index][4].as_str().unwrap().replace('\r', "\\r").replace('\n', "\\n");
        assert_eq!((source, actual.as_str()), (source, expected));
        assert_runs_natively(source);
    }
}

#[test]
fn a_class_member_or_syntax_with_no_native_version_selects_rhino() {
    for code in [
        "new java.io.File('x')",
        "java.lang.Integer.decode('0x1')",
        "c.get(java.util.Calendar.DST_OFFSET)",
        "new java.lang.String(bytes, 0, f(1, 2))",
        "new java.math.BigDecimal('1').add(a).round(b)",
        "var C = java.util.Calendar\nvar c = C.getInstance()\nc.roll(1, 1)",
        "var f = null; f = new java.text.SimpleDateFormat('y'); f.parse(a, b)",
        "java.lang.String.format('%5.2e', x)",
        "java.security.MessageDigest.getInstance('MD2')",
        "new java.util.Date('1 Jan 2024')",
        "var x = new XML(text);",
        "var x = <a>1</a>;",
        "try {} catch (e if e.name) {}",
        "'use rhino';",
    ] {
        let requirements = analyze_scripts(&[code]);
        assert_eq!(requirements.java_classes, [RHINO_CLASS], "{code}");
        assert_eq!(requirements.unsupported_features, [""; 0], "{code}");
    }
}

#[test]
fn a_missing_member_of_a_kettle_object_is_rejected_before_the_run() {
    for (code, expected) in
        [("_step_.getTrans().stopAll()", "stopAll is not"), ("previous_result.setRows(null)", "setRows is not")]
    {
        assert!(analyze_scripts(&[code]).unsupported_features.concat().contains(expected), "{code}");
    }
}

#[test]
fn a_name_whose_class_is_ambiguous_is_not_rejected() {
    for code in [
        "price = new java.math.BigDecimal(price.toFixed(2));",
        "var d = new java.util.Date(); d = new Date(); d.getFullYear();",
        "var d = new java.util.Date(); function f(d) { return d.getFullYear(); }",
        "var d = new java.util.Date() + ''; d.slice(1);",
        "var java = {util: {Helper: 1}}; java.util.Helper; /java.io.File/.test(a / b / c); function XML() {} XML();",
    ] {
        assert_runs_natively(code);
    }
}

#[test]
fn an_overload_that_static_analysis_misses_is_rejected_when_it_is_called() {
    let code = "function parse(format) { return format.parse(f, 0); } parse(new java.text.DecimalFormat('0'));";
    build_script_transformation("f", &["1"], code, "String")
        .run()
        .assert_failed("js", "DecimalFormat.parse with 2 arguments needs Java");
}

#[test]
fn a_boxed_number_is_a_number_in_a_sum_and_keeps_its_digits_in_text() {
    let code = "var m = new java.util.HashMap(), total = 1, label = 'n='\nm.put('a', 2)\ntotal += m.get('a')\n\
                label += m.get('a')\nvar out = [m.get('a') + 2 * total - 1 + -m.get('a'), label, f + m.get('a')].join()";
    assert_eq!(collect_outputs(&build_script_transformation("f", &["x"], code, "String")), json!(["5,n=2.0,x2.0"]));
}

#[test]
fn a_long_keeps_its_digits_in_an_integer_field() {
    let ktr =
        build_script_transformation("f", &["9007199254740993"], "var out = java.lang.Long.parseLong(f);", "Integer");
    assert_eq!(collect_outputs(&ktr), json!([9_007_199_254_740_993_i64]));
}

#[test]
fn a_field_can_be_called_class() {
    assert_eq!(
        collect_outputs(&build_script_transformation("class", &["a"], "var out = upper(class);", "String")),
        json!(["A"])
    );
}

#[test]
fn kettle_functions_treat_their_arguments_as_kettle_does() {
    let expected = [
        ("getOcuranceString('a1b22', '[0-9]+')", "2"),
        ("isNum(new Date())", "true"),
        ("isNum(new java.sql.Timestamp(0))", "false"),
        ("str2num('null', '#')", "null"),
        ("decode('a', null, 1, 2)", "null"),
        ("getOutputRowMeta()", "[f String], [out String]"),
    ];
    assert_texts("f", "", &expected);
}

#[test]
fn compatibility_mode_calculates_in_the_types_of_kettle() {
    let calls = ["multiply(1.5)", "divide(2)", "mod(-2)", "plus(0.6)", "lpad(3, 'ab')"];
    let texts = calls.map(|call| format!("f.Clone().{call}.getString()"));
    let settings =
        build_script_settings(&format!("var out = [{}].join();", texts.join(",")), "String").replacen(">N<", ">Y<", 1);
    let ktr = Ktr::new().grid("in", &["f:Integer"], &[&["7"]]).step("js", "ScriptValueMod", &settings);
    assert_eq!(collect_outputs(&ktr.hops(&["in", "js"])), json!(["10.5,3,-1.0,8,ab7"]));
}

#[test]
fn large_results_are_sent_in_several_batches_and_keep_their_order() {
    let code = "var out = f + new Array(3000000).join('x');";
    let length_settings = "<fields><field><name>out</name><type>String</type><replace>Y</replace></field></fields>\
                  <compatible>N</compatible><script>out = out.charAt(0) + out.length</script>";
    let ktr = build_script_transformation("f", &["a", "b", "c"], code, "String").step(
        "measure",
        "ScriptValueMod",
        length_settings,
    );
    let expected = json!([["a", "a3000000"], ["b", "b3000000"], ["c", "c3000000"]]);
    assert_eq!(ktr.hops(&["js", "measure"]).run().get_rows("measure"), &expected);
}

#[cfg(target_os = "linux")]
#[test]
fn java_system_properties_are_variables() {
    let code = "var out = ['os.name', 'user.name', 'user.language', 'user.country', 'user.timezone']\
                .map(function (name) { return getVariable(name, 'unset'); }).join();";
    let ktr = build_script_transformation("f", &["x"], code, "String");
    let mut command = ktr.build_command("run");
    command.env_remove("USER").env_remove("USERNAME").env("LC_ALL", "de_CH.UTF-8");
    let user_name = String::from_utf8(std::process::Command::new("id").arg("-un").output().unwrap().stdout).unwrap();
    let expected = format!("Linux,{},de,CH,UTC", user_name.trim());
    assert_eq!(crate::kettle::RunOutput::from_command(command, &[]).get_rows("js")[0][1], json!(expected));
}
