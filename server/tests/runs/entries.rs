//! Job entries that operate on files, programs and tables. A job runs in its own directory, so paths here are relative.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::symlink;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::job_file::Kjb;
use crate::kettle::{Ktr, RunOutput};

/// Builds XML elements from whitespace-separated `tag=value` pairs.
pub fn build_tags(pairs_text: &str) -> String {
    let pairs = pairs_text.split_whitespace().map(|pair| pair.split_once('=').unwrap());
    pairs.map(|(tag, value)| format!("<{tag}>{value}</{tag}>")).collect()
}

fn build_file_list_settings(settings: &str, row: &str) -> String {
    format!("{}<fields><field>{}</field></fields>", build_tags(settings), build_tags(row))
}

/// Builds the command for a job that runs `entries` in sequence, named `e0`, `e1` and so on. `${EMPTY}` is set to the
/// empty string.
pub fn build_job_command(directory: &Ktr, entries: &[(&str, &str)]) -> Command {
    let mut job = Kjb::new();
    let mut previous_name = "START".to_owned();
    for (index, (kind, settings)) in entries.iter().enumerate() {
        let name = format!("e{index}");
        job = job.entry(&name, kind, settings).unconditional_hops(&[&previous_name, &name]);
        previous_name = name;
    }
    std::fs::create_dir_all(directory.resolve_path(".kettle")).unwrap();
    std::fs::write(directory.resolve_path(".kettle/kettle.properties"), "EMPTY=\n").unwrap();
    let mut command = job.build_command(directory);
    command.current_dir(directory.directory()).env("HOME", directory.directory());
    command
}

#[track_caller]
pub fn assert_entry_results(directory: &Ktr, entries: &[(&str, &str)], expected_results: &[bool]) -> RunOutput {
    let output = RunOutput::from_command(build_job_command(directory, entries), &[]);
    let finished_entries = output.recording["entries"].as_array().expect(&output.log).iter().skip(1);
    assert_eq!(
        finished_entries.map(|entry| entry["success"] == true).collect::<Vec<_>>(),
        expected_results,
        "{}",
        output.log
    );
    output
}

pub fn list_file_names(directory: &Ktr, subdirectory: &str) -> Vec<String> {
    let entries = std::fs::read_dir(directory.resolve_path(subdirectory)).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn create_input_files() -> Ktr {
    Ktr::new().file("in/a.csv", "a").file("in/old/b.csv", "b").file("in/notes/c.txt", "c")
}

const IN_TO_OUT: &str = "source_filefolder=in destination_filefolder=out";
const ZIP_IN: &str = "sourcedirectory=in zipfilename=all.zip include_subfolders=Y compressionrate=0";
const UNZIP: &str = "zipfilename=all.zip targetdirectory=out createfolder=Y";

#[test]
fn moving_skips_a_file_that_exists_and_succeeds() {
    let directory = create_input_files().file("out/a.csv", "earlier");
    let row = "source_filefolder=in/a.csv destination_filefolder=out";
    assert_entry_results(
        &directory,
        &[("MOVE_FILES", &build_file_list_settings("iffileexists=do_nothing", row))],
        &[true],
    );
    assert_eq!([directory.read_file("in/a.csv"), directory.read_file("out/a.csv")], ["a", "earlier"]);
}

#[test]
fn moving_by_wildcard_creates_subdirectories() {
    let directory = create_input_files();
    let row = format!(r"{IN_TO_OUT} wildcard=.*\.csv");
    assert_entry_results(
        &directory,
        &[("MOVE_FILES", &build_file_list_settings("include_subfolders=Y create_destination_folder=Y", &row))],
        &[true],
    );
    assert_eq!(list_file_names(&directory, "out"), ["a.csv", "old"]);
    assert_eq!(directory.read_file("out/old/b.csv"), "b");
    assert!(list_file_names(&directory, "in/old").is_empty());
}

#[test]
fn a_destination_inside_the_source_is_not_moved_into_itself() {
    let directory = create_input_files();
    let row = "source_filefolder=in destination_filefolder=in/old";
    assert_entry_results(
        &directory,
        &[("MOVE_FILES", &build_file_list_settings("include_subfolders=Y move_empty_folders=Y", row))],
        &[true],
    );
    assert_eq!(list_file_names(&directory, "in"), ["old"]);
    assert_eq!(list_file_names(&directory, "in/old"), ["a.csv", "b.csv", "notes"]);
}

#[test]
fn a_file_is_not_lost_by_being_moved_onto_itself() {
    let directory = create_input_files();
    let row = "source_filefolder=in destination_filefolder=in";
    let move_settings = build_file_list_settings("iffileexists=delete_file", row);
    let copy_settings = build_file_list_settings("overwrite_files=Y remove_source_files=Y", row);
    assert_entry_results(
        &directory,
        &[("MOVE_FILES", &move_settings), ("COPY_FILES", &copy_settings)],
        &[false, false],
    );
    assert_eq!(directory.read_file("in/a.csv"), "a");
}

#[test]
fn deletes_and_moves_do_not_follow_links() {
    let entries = [
        ("DELETE_FILES", build_file_list_settings("include_subfolders=Y", "name=in")),
        ("DELETE_FOLDERS", build_file_list_settings("", "name=in")),
        (
            "MOVE_FILES",
            build_file_list_settings(
                "include_subfolders=Y move_empty_folders=Y create_destination_folder=Y",
                IN_TO_OUT,
            ),
        ),
        ("ZIP_FILE", build_tags(ZIP_IN) + &build_tags("afterzip=1")),
    ];
    for (kind, settings) in entries {
        let directory = create_input_files().file("elsewhere/keep.csv", "keep");
        symlink(directory.resolve_path("elsewhere"), directory.resolve_path("in/link")).unwrap();
        assert_entry_results(&directory, &[(kind, &settings)], &[true]);
        assert!(!directory.resolve_path("in/old/b.csv").exists(), "{kind}");
        assert_eq!(directory.read_file("elsewhere/keep.csv"), "keep", "{kind}");
    }
}

#[test]
fn a_variable_with_no_value_does_not_widen_a_delete() {
    let directory = create_input_files();
    let row_settings = ["name=in/${EMPTY}", "name=in/${UNSET}/..", "name=${EMPTY}", "name=in filemask=${EMPTY}"]
        .map(|row| build_file_list_settings("", row));
    let mut entries: Vec<_> = row_settings.iter().map(|row| ("DELETE_FILES", row.as_str())).collect();
    entries.extend(row_settings[..3].iter().map(|row| ("DELETE_FOLDERS", row.as_str())));
    assert_entry_results(&directory, &entries, &[false, false, true, false, false, false, true]);
    assert_eq!(list_file_names(&directory, "in"), ["a.csv", "notes", "old"]);
}

#[test]
fn unzipping_by_wildcard_leaves_no_empty_directories() {
    let directory = create_input_files();
    let unzip = build_tags(UNZIP) + &build_tags(r"wildcard=.*\.csv");
    assert_entry_results(&directory, &[("ZIP_FILE", &build_tags(ZIP_IN)), ("UNZIP", &unzip)], &[true, true]);
    assert_eq!(list_file_names(&directory, "out"), ["a.csv", "old"]);
}

#[test]
fn unzipping_under_a_unique_name_preserves_the_existing_file() {
    let directory = create_input_files().file("out/a.csv", "earlier");
    let unzip = build_tags(UNZIP) + &build_tags("iffileexists=UNIQ");
    assert_entry_results(&directory, &[("ZIP_FILE", &build_tags(ZIP_IN)), ("UNZIP", &unzip)], &[true, true]);
    assert_eq!(directory.read_file("out/a.csv"), "earlier");
    assert_eq!(directory.read_file(&format!("out/{}", list_file_names(&directory, "out")[1])), "a");
}

#[test]
fn appending_to_a_zip_file_preserves_its_entries_even_on_failure() {
    let build_append_settings =
        |source: &str| build_tags(&format!("sourcedirectory={source} zipfilename=all.zip ifzipfileexists=1"));
    let directory = create_input_files();
    let first = build_append_settings("in/old");
    let second = build_append_settings("in/notes");
    let entries = [("ZIP_FILE", &*first), ("ZIP_FILE", &second), ("ZIP_FILE", &first), ("UNZIP", &build_tags(UNZIP))];
    assert_entry_results(&directory, &entries, &[true, true, false, true]);
    assert_eq!(list_file_names(&directory, "out"), ["b.csv", "c.txt"]);
}

/// Zips the input files, applies `corrupt` to the bytes, and asserts that Unzip fails with `cause` and preserves the
/// zip file.
#[track_caller]
fn assert_unzip_fails(corrupt: impl Fn(&Ktr, &mut [u8]), cause: &str) -> Ktr {
    let directory = create_input_files().file("out/earlier", "");
    assert_entry_results(&directory, &[("ZIP_FILE", &build_tags(ZIP_IN))], &[true]);
    let mut bytes = std::fs::read(directory.resolve_path("all.zip")).unwrap();
    corrupt(&directory, &mut bytes);
    let directory = directory.file("all.zip", bytes);
    assert_entry_results(&directory, &[("UNZIP", &(build_tags(UNZIP) + &build_tags("afterunzip=1")))], &[false])
        .assert_failed("e0", cause);
    assert!(directory.resolve_path("all.zip").exists() && !directory.resolve_path("out/a.csv").exists());
    directory
}

fn find_offsets(bytes: &[u8], pattern: &[u8]) -> Vec<usize> {
    (0..bytes.len()).filter(|offset| bytes[*offset..].starts_with(pattern)).collect()
}

#[test]
fn unzipping_stays_inside_the_target_directory() {
    let rename_entry = |_: &Ktr, bytes: &mut [u8]| {
        find_offsets(bytes, b"old/").into_iter().for_each(|offset| bytes[offset..offset + 4].copy_from_slice(b"..//"));
    };
    assert!(!assert_unzip_fails(rename_entry, "outside the target directory").resolve_path("b.csv").exists());
    let create_symlink = |directory: &Ktr, _: &mut [u8]| {
        symlink(directory.resolve_path("in/notes"), directory.resolve_path("out/old")).unwrap()
    };
    assert_eq!(list_file_names(&assert_unzip_fails(create_symlink, "symbolic link"), "in/notes"), ["c.txt"]);
}

#[test]
fn unzipping_limits_expansion_and_enforces_declared_sizes() {
    let set_declared_size = |size: u32| {
        move |_: &Ktr, bytes: &mut [u8]| {
            let offset = find_offsets(bytes, b"PK\x01\x02")[0] + 24;
            bytes[offset..offset + 4].copy_from_slice(&size.to_le_bytes());
        }
    };
    assert_unzip_fails(set_declared_size(2 << 30), "times its own size");
    assert_eq!(list_file_names(&assert_unzip_fails(set_declared_size(0), "cannot unpack"), "out"), ["earlier"]);
}

fn build_script_settings(text: &str) -> String {
    format!("<insertScript>Y</insertScript><script>{text}</script>")
}

#[test]
fn row_values_are_passed_to_a_script_verbatim() {
    let directory = Ktr::new().grid("rows", &["a", "b"], &[&["x y; touch made", "$(touch made)"], &["*", "'"]]);
    let directory = directory.step("result", "RowsToResult", "").hops(&["rows", "result"]);
    let shell =
        build_script_settings(r#"printf '%s|' "$@" >> seen; echo >> seen"#) + &build_tags("arg_from_previous=Y");
    let per_row_shell = shell.clone() + &build_tags("exec_per_row=Y");
    assert_entry_results(
        &directory,
        &[("TRANS", &build_tags("filename=test.ktr")), ("SHELL", &shell), ("SHELL", &per_row_shell)],
        &[true; 3],
    );
    assert_eq!(
        directory.read_file("seen"),
        "x y; touch made|$(touch made)|*|'|\nx y; touch made|$(touch made)|\n*|'|\n"
    );
    assert!(!directory.resolve_path("made").exists());
}

#[test]
fn a_script_file_may_have_a_shebang_and_windows_line_endings() {
    let directory = Ktr::new().file("run.sh", "#!/bin/sh -e\r\necho \"got $1\"\r\nfalse\r\necho late\r\n");
    let shell = build_tags("filename=run.sh argument0=it set_logfile=Y logfile=shell logext=log loglevel=Basic");
    assert_entry_results(&directory, &[("SHELL", &shell)], &[false]).assert_failed("e0", "status 1");
    assert!(
        directory.read_file("shell.log").contains("got it\n") && !directory.read_file("shell.log").contains("late")
    );
}

#[test]
fn a_stop_kills_all_child_processes_of_a_script() {
    let directory = Ktr::new();
    assert!(Command::new("mkfifo").arg(directory.resolve_path("pipe")).status().unwrap().success());
    let shell = build_script_settings("(echo began; sleep 20; echo survived) > pipe &amp; wait");
    let mut job = build_job_command(&directory, &[("SHELL", &shell)])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut lines =
        BufReader::new(std::fs::File::open(directory.resolve_path("pipe")).unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().as_deref(), Some("began"));
    assert!(Command::new("kill").arg(job.id().to_string()).status().unwrap().success());
    assert!(!job.wait().unwrap().success());
    assert_eq!(lines.next(), None);
}

#[test]
fn the_process_step_adds_output_and_status_without_a_shell() {
    let settings =
        build_tags("processfield=command resultfieldname=out exitvaluefieldname=status outputlinedelimiter=+");
    let commands: [&[&str]; 4] = [&["echo a  $HOME;b"], &["seq 3"], &["false"], &["/no/such/program"]];
    let build_ktr = |extra_settings: &str| {
        let rows = Ktr::new().grid("rows", &["command"], &commands);
        rows.step("run", "ExecProcess", &(settings.clone() + extra_settings)).hops(&["rows", "run"])
    };
    let output = build_ktr("").run();
    assert_eq!(output.get_rows("run")[0], json!(["echo a  $HOME;b", "a $HOME;b", 0]));
    assert_eq!(output.get_rows("run")[1], json!(["seq 3", "1+2+3", 0]));
    assert_eq!([&output.get_rows("run")[2][2], &output.get_rows("run")[3][2]], [1, 1]);
    build_ktr(&build_tags("failwhennotsuccess=Y")).run().assert_failed("run", "false ended with status 1");
}

#[test]
fn a_date_is_compared_with_every_list_item() {
    let set_settings =
        build_file_list_settings("", "variable_name=DAY variable_value=2024-05-03 variable_type=CURRENT_JOB");
    let eval_settings =
        "valuetype=variable variablename=DAY fieldtype=datetime mask=yyyy-MM-dd successnumbercondition=inlist";
    let eval_settings = build_tags(eval_settings) + &build_tags("comparevalue=2024-05-01,2024-05-03");
    assert_entry_results(
        &Ktr::new(),
        &[("SET_VARIABLES", &set_settings), ("SIMPLE_EVAL", &eval_settings)],
        &[true, true],
    );
}

#[test]
fn file_conditions_return_the_expected_results() {
    let directory = create_input_files()
        .file("same", "a")
        .file("longer", "ab")
        .file("xml/good.xml", "<a/>")
        .file("xml/bad.xml", "<a>");
    let build_metrics_settings =
        |settings: &str| build_file_list_settings(settings, "source_filefolder=in include_subFolders=Y");
    let checks = [
        ("FOLDER_IS_EMPTY", build_tags("foldername=in"), false),
        ("FOLDER_IS_EMPTY", build_tags("foldername=in specify_wildcard=Y wildcard=.*txt"), true),
        ("FOLDER_IS_EMPTY", build_tags("foldername=in specify_wildcard=Y wildcard=.*txt include_subfolders=Y"), false),
        ("FILE_COMPARE", build_tags("filename1=in/a.csv filename2=same"), true),
        ("FILE_COMPARE", build_tags("filename1=in/a.csv filename2=longer"), false),
        ("EVAL_FILES_METRICS", build_metrics_settings("evaluation_type=count comparevalue=3"), true),
        (
            "EVAL_FILES_METRICS",
            build_metrics_settings("scale=kbytes successnumbercondition=greater comparevalue=1"),
            false,
        ),
        ("XML_WELL_FORMED", build_file_list_settings("", "source_filefolder=xml"), false),
        ("XML_WELL_FORMED", build_file_list_settings("", "source_filefolder=xml wildcard=.*good.xml"), true),
        (
            "XML_WELL_FORMED",
            build_file_list_settings(
                "success_condition=success_when_at_least nr_errors_less_than=1",
                "source_filefolder=xml",
            ),
            true,
        ),
        ("WAIT_FOR_FILE", build_tags("filename=same"), true),
        ("WAIT_FOR_FILE", build_tags("filename=never maximum_timeout=1"), false),
    ];
    let entries = checks.each_ref().map(|(kind, settings, _)| (*kind, settings.as_str()));
    assert_entry_results(&directory, &entries, &checks.each_ref().map(|(_, _, expected)| *expected));
}

#[test]
fn result_files_are_copied_and_then_deleted() {
    let copy_settings = "action=copy destination_folder=out CreateDestinationFolder=Y specify_wildcard=Y wildcard=.*csv \
        SpecifyFormat=Y date_time_format='_old' AddDateBeforeExtension=Y";
    let directory = create_input_files();
    let add_settings = build_file_list_settings("include_subfolders=Y", "name=in");
    let entry_type = "COPY_MOVE_RESULT_FILENAMES";
    assert_entry_results(
        &directory,
        &[
            ("ADD_RESULT_FILENAMES", &add_settings),
            (entry_type, &build_tags(copy_settings)),
            (entry_type, &build_tags("action=delete")),
        ],
        &[true; 3],
    );
    assert_eq!(list_file_names(&directory, "out"), ["a_old.csv", "b_old.csv"]);
    assert_eq!(list_file_names(&directory, "in"), ["notes", "old"]);
}
