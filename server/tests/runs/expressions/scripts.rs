//! Column evaluation of scripts, against QuickJS.

use std::collections::BTreeSet;
use std::path::Path;

use regex::Regex;
use samovar_script::{compile_script, is_blank_script};
use samovar_shared::steps::scripting::tokens::Tokens;
use samovar_shared::value::{Field, FormatSettings, ValueType};
use samovar_shared::variables::Variables;

use super::grammar::{FIELDS, Generator, Grammar};
use crate::kettle::{Ktr, RunOutput};
use crate::scripts::build_script_settings;

const SCRIPTS: &Grammar = &[
    (
        "T",
        "s ¦ t ¦ s ¦ 'a' ¦ ''",
        r"(«T» + «N» + «B») ¦ («N» + «T» + null) ¦ («B» ? «T» : «T») ¦ («T» || «T») ¦ «T».toUpperCase() ¦ «T».toLowerCase()
        ¦ «T».trim() ¦ «T».charAt(«N») ¦ «T».substring(«N», «N») ¦ «T».substr(«N», «N») ¦ «T».slice(«N») ¦ «T».concat(«N»)
        ¦ «T».replace(«T», «T») ¦ «T».replace(/[^a-c\d]+|\s/gi, '_') ¦ «T».replace(/a*.$/, '') ¦ («N»).toFixed(2)
        ¦ («N»).toString() ¦ String(«N») ¦ upper(«T») ¦ lower(«T») ¦ initCap(«T») ¦ trim(«T») ¦ ltrim(«T») ¦ rtrim(«T»)
        ¦ getDigitsOnly(«T») ¦ lpad(«N», '0', 5) ¦ rpad(«T», '.', 3) ¦ substr(«T», «N», «N») ¦ replace(«T», '(a)', '$1$1')
        ¦ num2str(«N», '0.0') ¦ date2str(«D», 'yyyy-MM-dd HH:mm z') ¦ getVariable('UNSET', «T») ¦ getVariable('os.name', '')",
    ),
    (
        "N",
        "i ¦ j ¦ j ¦ x ¦ m ¦ 2 ¦ 0.1",
        "(«N» + «N» * «N») ¦ («N» - «T») ¦ («N» / «N») ¦ («N» % «N») ¦ (- «N») ¦ («B» + «N») ¦ («D» - «D») ¦ («B» ? «N» : null)
        ¦ Math.round(«N») ¦ Math.floor(«N») ¦ Math.min(«N», «N») ¦ Math.max(«N», «N», 0) ¦ Math.pow(«N», «N») ¦ Math.sqrt(«N»)
        ¦ abs(«N») ¦ ceil(«N») ¦ trunc(«N») ¦ parseInt(«T») ¦ parseInt(«N») ¦ parseFloat(«T») ¦ Number(«T») ¦ str2num(«T»)
        ¦ str2num(«T», '#') ¦ «T».length ¦ «T».indexOf(«T») ¦ «T».lastIndexOf(«T») ¦ indexOf(«T», «T») ¦ year(«D») ¦ month(«D»)
        ¦ quarter(«D») ¦ «D».getYear() ¦ «D».getDay() ¦ «D».getHours() ¦ «D».getTime() ¦ dateDiff(«D», «D», 'wd')",
    ),
    (
        "B",
        "b ¦ true ¦ (j > 2)",
        "(«N» == «N») ¦ («N» === «N») ¦ («T» != «T») ¦ («T» !== 'a') ¦ («T» == 0) ¦ («B» == true) ¦ («D» == null)
        ¦ («T» != undefined) ¦ («N» <= «N») ¦ («T» < «T») ¦ («T» > «N») ¦ («D» >= «D») ¦ (!(«T» && «N» || «B»)) ¦ (!«N»)
        ¦ «T».equals(«T») ¦ «T».equalsIgnoreCase(«T») ¦ «T».startsWith(«T») ¦ isEmpty(«T») ¦ isNum(«T») ¦ isNaN(«N»)",
    ),
    ("D", "d ¦ e", "dateAdd(«D», 'M', «N») ¦ dateAdd(«D», 'd', «N») ¦ truncDate(«D», 3) ¦ str2date(«T», 'yyyy-MM-dd')"),
    (
        "S",
        "out = «T»",
        "var out = «T»; if («B») out += «N»; else if («N») { out = null } ¦ if (!s) s = t\n var out = s
        ¦ var out; switch (j + 0) { case 1: case 3: out = «T»; break; case null: out = 'x'; break; default: out = «T» }
        ¦ j++; j *= «N»; var a = j, out = 'v' + a ¦ trans_Status = «B» ? SKIP_TRANSFORMATION : CONTINUE_TRANSFORMATION; out = «T»",
    ),
];

/// Adds each of `steps`, which are JavaScript settings, after the grid `in`, with an error hop.
fn add_scripts(ktr: Ktr, steps: &[String]) -> Ktr {
    let ktr = ktr.step("copy", "Dummy", "<distribute>N</distribute>").hops(&["in", "copy"]);
    steps.iter().enumerate().fold(ktr, |ktr, (index, settings)| {
        let (name, error_name) = (format!("script {index}"), format!("errors {index}"));
        let ktr = ktr.step(&name, "ScriptValueMod", settings).step(&error_name, "Dummy", "");
        ktr.hops(&["copy", &name, &error_name]).on_error(&name, &error_name, "")
    })
}

/// Asserts that `steps` have the same rows and error rows by column as on QuickJS. Returns how many of them compiled.
fn compare_with_quickjs(grid: Ktr, steps: &[String]) -> usize {
    let ktr = add_scripts(grid, steps);
    let [actual, expected] = ["columns", "rows"].map(|mode| {
        let mut command = ktr.build_command("run");
        command.env("SAMOVAR_EXPRESSIONS", mode).env("TZ", "America/New_York");
        RunOutput::from_command(command, &["--level", "debug"])
    });
    let mut differences = Vec::new();
    for (index, settings) in steps.iter().enumerate() {
        for name in [format!("script {index}"), format!("errors {index}")] {
            let [actual_rows, expected_rows] = [&actual, &expected].map(|output| {
                let rows = output.get_rows(&name).as_array().into_iter().flatten();
                rows.map(ToString::to_string).chain(["no row".into()]).collect::<Vec<_>>()
            });
            let difference = actual_rows.iter().zip(&expected_rows).find(|(actual, expected)| actual != expected);
            differences
                .extend(difference.map(|(actual, expected)| format!("{settings}\n  {actual}\n  expected {expected}")));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(!expected.log.contains("by column"));
    actual.log.matches("The script is evaluated by column").count()
}

fn build_grid(fields: &[&str], rows: &[Vec<&str>]) -> Ktr {
    Ktr::new().grid("in", fields, &rows.iter().map(Vec::as_slice).collect::<Vec<_>>())
}

fn build_random_grid(generator: &mut Generator) -> Ktr {
    build_grid(&FIELDS.iter().map(|(field, _)| *field).collect::<Vec<_>>(), &generator.generate_rows(60))
}

#[test]
fn random_scripts_have_the_same_results_by_column() {
    let mut generator = Generator(20);
    let mut steps = Vec::new();
    let outputs: [(&str, &[&str]); 5] = [
        ("T", &["String"]),
        ("N", &["Number", "Number", "String", "Integer", "BigNumber"]),
        ("B", &["Boolean"]),
        ("D", &["Date"]),
        ("S", &["String"]),
    ];
    for (symbol, kinds) in outputs {
        for code in generator.cover_productions(SCRIPTS, symbol, 3) {
            let code = if symbol == "S" { code } else { format!("var out = {code};") };
            steps.push(build_script_settings(&code, generator.choose(kinds)));
        }
    }
    let compiled_count = compare_with_quickjs(build_random_grid(&mut generator), &steps);
    assert!(compiled_count * 10 > steps.len() * 8, "{compiled_count} of {} scripts compile", steps.len());
}

#[test]
fn scripts_with_state_or_side_effects_do_not_compile() {
    let field = Field::new("n", ValueType::Integer);
    let is_compiled = |code: &str| {
        compile_script(
            code,
            &[(0, &field)],
            &[("out", ValueType::Number)],
            &Variables::new(),
            &FormatSettings::default(),
        )
        .is_some()
    };
    assert!(is_compiled("var out; if (n > 1) out = 1\n else out = 2"));
    for code in [
        "var out; if (n > 1) out = 1",
        "var previous; var out = previous; previous = n",
        "var sum; if (n == 1) sum = 0; sum += n; var out = sum",
        "var out = 1; if (n > 1) trans_Status = SKIP_TRANSFORMATION",
        "var out = 1; trans_Status = ABORT_TRANSFORMATION",
        "var out = abs(n); var abs = 1",
        "var out = 1; String = 2",
        "var out = 1; switch (n + 0) { case 1: out = 2; case 2: out += 3 }",
        "var out = 1; writeToLog('m', 'text')",
        "var out = 010",
        "var out = 1 /* unterminated",
        "var out = 1 var other = 2",
    ] {
        assert!(!is_compiled(code), "{code}");
    }
}

/// Returns the identifiers that are not called, declared or assigned before they are read, which are presumably fields.
fn guess_field_names(code: &str) -> BTreeSet<&str> {
    let tokens = Tokens::new(code);
    let mut seen_names = BTreeSet::from(["null", "true", "false", "undefined", "Math"]);
    let is_field = |index: &usize| {
        tokens.is_identifier(*index)
            && seen_names.insert(tokens.get_text(*index))
            && !matches!(tokens.get_text(index + 1), "(" | "=")
            && tokens.get_previous_text(*index) != "var"
            && !tokens.get_text(*index).ends_with("_TRANSFORMATION")
    };
    (0..tokens.len()).filter(is_field).map(|index| tokens.get_text(index)).collect()
}

/// Most corpus files read databases, so the fields are guessed. Only scripts that compile are run: they have no effect.
#[test]
fn corpus_scripts_have_the_same_results_by_column() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/corpus/files");
    if !directory.exists() {
        return eprintln!("skipped: requires the corpus of third-party files");
    }
    let step_pattern = Regex::new(r"(?s)<type>ScriptValueMod</type>(.*?</fields>|.*?<fields ?/>)").unwrap();
    let script_pattern =
        Regex::new(r"(?s)<jsScript_type>([012])</jsScript_type>.*?<jsScript_script>(.*?)</jsScript_script>").unwrap();
    let output_pattern = Regex::new(r"(?s)<field>\s*<name>(.*?)</name>.*?<type>(\w+)</type>").unwrap();
    let decode_text = |escaped: &str| {
        let xml = format!("<transformation><info><name>{escaped}</name></info></transformation>");
        samovar_shared::document::Document::parse(xml.as_bytes()).unwrap().get_info("name")
    };
    let mut scripts = BTreeSet::new();
    for entry in
        walkdir::WalkDir::new(directory).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file())
    {
        let xml = String::from_utf8_lossy(&std::fs::read(entry.path()).unwrap()).into_owned();
        for settings in step_pattern.find_iter(&xml).map(|step| step.as_str()) {
            let phases: Vec<_> = script_pattern
                .captures_iter(settings)
                .map(|script| (&script[1] == "0", decode_text(&script[2])))
                .collect();
            let is_eligible = settings.contains("<compatible>N")
                && phases.iter().all(|(is_row_script, code)| *is_row_script || is_blank_script(code));
            let outputs: Vec<_> = output_pattern
                .captures_iter(settings)
                .map(|field| (field[1].to_owned(), field[2].to_owned()))
                .collect();
            scripts.extend(
                phases
                    .into_iter()
                    .rfind(|(is_row_script, _)| *is_row_script)
                    .map(|(_, code)| (code, outputs, is_eligible)),
            );
        }
    }
    let mut generator = Generator(20);
    let mut compiled_count = 0;
    for (code, outputs, _) in scripts.iter().filter(|(.., is_eligible)| *is_eligible) {
        let names = guess_field_names(code);
        let output_types: Vec<_> =
            outputs.iter().map(|(name, kind)| (name.as_str(), ValueType::from_name(kind))).collect();
        let compiles = |(declaration, _): &&(&str, &[&str])| {
            let kind = ValueType::from_name(declaration.split(':').nth(1).unwrap_or("String"));
            let fields: Vec<_> = names.iter().map(|name| Field::new(*name, kind)).collect();
            let inputs: Vec<_> = fields.iter().enumerate().collect();
            compile_script(code, &inputs, &output_types, &Variables::new(), &FormatSettings::default()).is_some()
        };
        let Some((declaration, values)) = FIELDS.iter().find(compiles) else { continue };
        let fields: Vec<_> =
            names.iter().chain([&"row id"]).map(|name| format!("{name}{}", &declaration[1..])).collect();
        let rows: Vec<_> = (0..30).map(|_| fields.iter().map(|_| generator.choose(values)).collect()).collect();
        let output_fields: String = outputs
            .iter()
            .map(|(name, kind)| format!("<field><name>{name}</name><type>{kind}</type></field>"))
            .collect();
        let settings = build_script_settings(code, "None")
            .replace("<field><name>out</name><type>None</type></field>", &output_fields);
        compiled_count += compare_with_quickjs(
            build_grid(&fields.iter().map(String::as_str).collect::<Vec<_>>(), &rows),
            &[settings],
        );
    }
    println!("{compiled_count} of {} distinct corpus scripts compile", scripts.len());
    assert!(compiled_count * 8 > scripts.len(), "{compiled_count} of {} scripts compile", scripts.len());
}
