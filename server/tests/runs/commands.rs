//! The commands that read and change files without running them.

use std::process::Command;

use serde_json::{Value as Json, json};

use crate::kettle::Ktr;

/// Returns a directory with `a.ktr`, which sorts by `key`.
fn create_project(key: &str) -> Ktr {
    let sort = format!("\n<prefix>out</prefix><fields><field><name>{key}</name></field></fields>\n");
    let ktr = Ktr::new().grid("rows", &["id", "name"], &[]).step("sort", "SortRows", &sort).hops(&["rows", "sort"]);
    let xml = ktr.to_xml();
    ktr.file("a.ktr", xml)
}

/// Runs `program` in the directory of `ktr`, and returns its exit code and combined output.
fn run_program(ktr: &Ktr, program: &str, arguments: &[&str]) -> (i32, String) {
    let mut command = Command::new(program);
    command.args(arguments).current_dir(ktr.directory()).env("KETTLE_HOME", ktr.directory());
    let output = command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1").output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn run_samovar(ktr: &Ktr, command_line: &str) -> (i32, String) {
    run_program(ktr, env!("CARGO_BIN_EXE_samovar"), &command_line.split(' ').collect::<Vec<_>>())
}

fn run_samovar_json(ktr: &Ktr, command_line: &str) -> (i32, Json) {
    let (code, text) = run_samovar(ktr, command_line);
    (code, serde_json::from_str(&text).unwrap())
}

fn run_git(ktr: &Ktr, command_line: &str) -> (i32, String) {
    let identity = "-c user.name=test -c user.email=test@example.invalid";
    run_program(ktr, "git", &identity.split(' ').chain(command_line.split(' ')).collect::<Vec<_>>())
}

#[test]
fn check_fails_on_an_error_in_every_format() {
    let ktr = create_project("nmae").file("sub dir/b.KJB", "<job>\n<entries>");
    let (code, text) = run_samovar(&ktr, "check .");
    assert_eq!(code, 1);
    assert!(
        text.contains("a.ktr:4 > step \"sort\" > Sort by, row 1, Field\n  fix (changes results): use \"name\""),
        "{text}"
    );

    let (_, report) = run_samovar_json(&ktr, "check . --format json");
    let diagnostic = &report["files"][0]["diagnostics"][0];
    assert_eq!([&diagnostic["severity"], &diagnostic["code"], &diagnostic["step"]], ["error", "unknown-field", "sort"]);
    let (_, sarif) = run_samovar_json(&ktr, "check . --format sarif");
    let expected_location = json!({ "artifactLocation": { "uri": "sub%20dir/b.KJB" }, "region": { "startLine": 2 } });
    assert_eq!(sarif["runs"][0]["results"][1]["locations"][0]["physicalLocation"], expected_location);

    assert_eq!(run_samovar(&ktr, "check a.ktr --allow unknown-field").0, 0);
    assert_eq!(run_samovar(&ktr, "check missing.ktr").0, 2);
}

#[test]
fn check_reads_shared_xml() {
    let connection = "<connection><name>db</name></connection>";
    let ktr = Ktr::new().file("a.ktr", format!("<transformation>{connection}</transformation>"));
    let ktr = ktr.file(".kettle/shared.xml", format!("<sharedobjects>{connection}</sharedobjects>"));
    assert!(run_samovar(&ktr, "check a.ktr").1.starts_with("warning[overridden-connection]"));
}

#[test]
fn diff_exit_code_reflects_logic_changes_only() {
    let ktr = create_project("id")
        .file("b.ktr", create_project("name").read_file("a.ktr"))
        .file("moved.ktr", create_project("id").read_file("a.ktr"))
        .file("c.ktr", "id,name");
    assert_eq!(run_samovar(&ktr, "edit move sort -5 70 moved.ktr").0, 0);
    assert_eq!(["moved", "b", "c"].map(|name| run_samovar(&ktr, &format!("diff a.ktr {name}.ktr")).0), [0, 1, 2]);
    let change = &run_samovar_json(&ktr, "diff a.ktr b.ktr --format json").1["changes"][0];
    assert_eq!(["kind", "step", "before", "after"].map(|key| &change[key]), ["setting-changed", "sort", "id", "name"]);
    assert_eq!(run_samovar(&ktr, "edit move sort 0 0 moved.ktr").0, 0);
    assert_eq!(
        ktr.read_file("moved.ktr"),
        ktr.read_file("a.ktr")
            .replace("</draw></GUI></step>\n<step_e", "</draw><xloc>0</xloc><yloc>0</yloc></GUI></step>\n<step_e")
    );
}

#[test]
fn edit_writes_all_files_or_none() {
    let ktr = create_project("id").file("z.ktr", "<transformation>");
    let original = ktr.read_file("a.ktr");
    let (code, text) = run_samovar(&ktr, "edit rename-step sort order .");
    assert!(code == 2 && text.contains("z.ktr: line 1: the file is truncated"), "{text}");
    let (code, text) = run_samovar(&ktr, "edit rename-field id nr a.ktr --dry-run");
    assert!(code == 0 && text.contains("\"id\" → \"nr\"") && text.ends_with("Would change 1 of 1 file.\n"), "{text}");
    assert_eq!(run_samovar(&ktr, "edit rename-field id name a.ktr").0, 2);
    assert_eq!(run_samovar(&ktr, "edit rename-step nothing order a.ktr").0, 2);
    assert_eq!(ktr.read_file("a.ktr"), original);

    assert_eq!(run_samovar(&ktr, "edit rename-step sort order a.ktr").0, 0);
    assert_eq!(ktr.read_file("a.ktr"), original.replace(">sort<", ">order<"));
}

#[test]
fn a_repointed_connection_never_prints_its_password() {
    let ktr = Ktr::new().file("a.ktr", "<transformation><connection><name>db</name></connection></transformation>");
    let (code, text) = run_samovar(&ktr, "edit connection db --host new --password hunter2 a.ktr --dry-run");
    assert!(
        code == 0 && text.contains("\"new\"") && !text.contains("hunter2") && !text.contains("Encrypted"),
        "{text}"
    );
}

#[test]
fn support_follows_a_job_into_its_files_and_ranks_the_blockers() {
    let build_entry = |name: &str, settings: &str| format!("<entry><name>{name}</name>{settings}</entry>");
    let build_call_entry = |file: &str| {
        build_entry(
            file,
            &format!("<type>TRANS</type><filename>${{Internal.Entry.Current.Directory}}/{file}.ktr</filename>"),
        )
    };
    let build_hop = |to: &str| format!("<hop><from>start</from><to>{to}</to><unconditional>Y</unconditional></hop>");
    let start = build_entry("start", "<type>SPECIAL</type><start>Y</start>");
    let job = format!(
        "<job><entries>{start}{}{}</entries><hops>{}{}</hops></job>",
        build_call_entry("b"),
        build_call_entry("gone"),
        build_hop("b"),
        build_hop("gone")
    );
    let ktr =
        create_project("id").file("b.ktr", Ktr::new().step("plugin", "Unknown", "").to_xml()).file("job.kjb", job);

    let (code, report) = run_samovar_json(&ktr, "support . --format json");
    let [supported_file, _, job] = &report["files"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!((code, &supported_file["runs"], &job["runs"]), (0, &json!(true), &json!(false)));
    assert_eq!([&job["blockers"][0]["step"], &job["blockers"][0]["type"]], ["plugin", "Unknown"]);
    assert_eq!(job["unread"], json!(["${Internal.Entry.Current.Directory}/gone.ktr"]));
    assert_eq!([&report["ranking"][0]["files"], &report["ranking"][0]["alone"]], [2, 1]);
    assert_eq!(report["ranking"][1]["reason"], "the called file does not exist");
}

#[test]
fn git_compares_and_merges_by_setting_once_it_is_set_up() {
    let ktr = create_project("id").file(".gitattributes", "*.sh text");
    let commit_replacement = |old: &str, new: &str| {
        std::fs::write(ktr.resolve_path("a.ktr"), ktr.read_file("a.ktr").replace(old, new)).unwrap();
        assert_eq!(run_git(&ktr, "commit -qam edit").0, 0);
    };
    run_git(&ktr, "init -qb main");
    assert_eq!([run_samovar(&ktr, "git-setup").0, run_samovar(&ktr, "git-setup").0], [0, 0]);
    assert_eq!(ktr.read_file(".gitattributes").lines().count(), 3);
    for command_line in ["add .", "commit -qm start", "branch other"] {
        run_git(&ktr, command_line);
    }

    // Both edits are on one line, which git alone cannot merge.
    commit_replacement("<name>id</name></field></fields>\n", "<name>name</name></field></fields>\n");
    assert!(
        run_git(&ktr, "show").1.contains("-  Sort by: Field: id\n+  Sort by: Field: name\n"),
        "{}",
        run_git(&ktr, "show").1
    );
    run_git(&ktr, "switch -q other");
    commit_replacement(">out<", ">theirs<");
    assert_eq!(run_git(&ktr, "merge main -m merge").0, 0);
    assert!(ktr.read_file("a.ktr").contains("<prefix>theirs</prefix><fields><field><name>name</name>"));

    run_git(&ktr, "switch -q main");
    commit_replacement(">out<", ">ours<");
    let (code, text) = run_git(&ktr, "merge other -m merge");
    assert!(
        code == 1 && text.contains("conflict in a.ktr: step \"sort\", File prefix: both sides change it"),
        "{text}"
    );
    assert!(
        ["<<<<<<< ours\n<prefix>ours<", "=======\n<prefix>theirs<"]
            .iter()
            .all(|part| ktr.read_file("a.ktr").contains(part))
    );
    assert_eq!(run_git(&ktr, "diff").0, 0);
}
