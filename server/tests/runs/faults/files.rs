//! Each run here replaces one file in the directory `disk`, which also contains its input and its temporary files.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Read};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::process::{Command, Output};

use super::injector::FaultKind::{self, FillDisk, Kill, Refuse, Stop};
use super::injector::{Fault, sweep_faults};
use crate::job_file::Kjb;
use crate::kettle::{Ktr, get_log};

const OLD_CONTENT: &[u8] = b"old\n";
const IO_ERROR_KINDS: [FaultKind; 2] = [Refuse, FillDisk];
const ALL_FAULT_KINDS: [FaultKind; 4] = [Refuse, FillDisk, Kill, Stop];

fn build_writer_transformation(kind: &str, extension: &str, settings: &str) -> Ktr {
    let file = format!("<file><name>disk/out</name><extention>{extension}</extention></file>");
    Ktr::new().number_sequence("in", 50, "").step("write", kind, &(file + settings)).hops(&["in", "write"])
}

/// Returns the content that must be equal between two successful runs: for an archive, its entries without timestamps.
fn normalize_content(bytes: Vec<u8>) -> Vec<u8> {
    let Ok(mut archive) = zip::ZipArchive::new(Cursor::new(&bytes)) else { return bytes };
    let mut contents = Vec::new();
    for index in 0..archive.len() {
        let mut part = Vec::new();
        archive.by_index(index).unwrap().read_to_end(&mut part).unwrap();
        contents.extend(Some(part).filter(|part| !String::from_utf8_lossy(part).contains("dcterms:created")));
    }
    contents.concat()
}

struct FaultScenario<'a> {
    directory: &'a Ktr,
    target: &'a str,
    build_command: &'a dyn Fn() -> Command,
}

impl FaultScenario<'_> {
    fn list_files(&self) -> Vec<PathBuf> {
        fs::read_dir(self.directory.resolve_path("disk")).unwrap().map(|entry| entry.unwrap().path()).collect()
    }

    /// Runs the command, and returns its output, the target's content, and any leftover files, which it then deletes.
    fn run_with_fault(&self, fault: Option<&Fault>) -> (Output, Vec<u8>, BTreeMap<String, Vec<u8>>) {
        let disk_directory = self.directory.resolve_path("disk");
        let target = self.directory.resolve_path("disk").join(self.target);
        fs::create_dir_all(&disk_directory).unwrap();
        fs::write(&target, OLD_CONTENT).unwrap();
        let initial_files = self.list_files();
        let mut command = (self.build_command)();
        fault.inspect(|fault| fault.inject_into(&mut command, &disk_directory));
        let output = command.env("TMPDIR", &disk_directory).output().unwrap();
        let read_and_remove = |path: PathBuf| {
            let bytes = fs::read(&path).unwrap();
            fs::remove_file(&path).unwrap();
            (path.to_str().unwrap().to_owned(), bytes)
        };
        let leftover_files =
            self.list_files().into_iter().filter(|path| !initial_files.contains(path)).map(read_and_remove).collect();
        (output, normalize_content(fs::read(target).unwrap()), leftover_files)
    }

    #[track_caller]
    fn assert_atomic(&self, kinds: &[FaultKind]) {
        let (output, new_content, _) = self.run_with_fault(None);
        assert!(output.status.success() && new_content != OLD_CONTENT, "{}", get_log(&output));
        let is_linked = self.directory.resolve_path("disk").join(self.target).metadata().unwrap().nlink() > 1;
        sweep_faults(kinds, |fault| {
            let (output, actual_content, leftover_files) = self.run_with_fault(Some(fault));
            let log = String::from_utf8_lossy(&output.stderr);
            let context = format!("{}, {fault}: {:?}\n{log}", self.target, output.status);
            assert!(!log.contains("panicked"), "{context}");
            let is_in_temp_file = is_linked && leftover_files.values().any(|temp_content| *temp_content == new_content);
            assert!(
                actual_content == OLD_CONTENT || actual_content == new_content || is_in_temp_file,
                "the file is neither old nor new after {context}"
            );
            assert!(actual_content == new_content || !output.status.success(), "a false success after {context}");
            assert!(actual_content == OLD_CONTENT || !log.contains("is unchanged"), "{context}");
            if fault.kind == Kill {
                return assert!(leftover_files.keys().all(|path| path.ends_with(".partial")), "{context}");
            }
            assert!(
                leftover_files.keys().all(|path| log.contains(path)),
                "a leftover file is not named in the log after {context}"
            );
            if !output.status.success() && fault.kind != Stop {
                let cause = if fault.kind == Refuse { "Permission denied" } else { "No space left" };
                assert!(output.status.code() == Some(1) && log.contains(cause), "no cause is reported after {context}");
            }
        });
    }
}

#[track_caller]
fn assert_transformation_is_atomic(ktr: &Ktr, target: &str, kinds: &[FaultKind]) {
    FaultScenario { directory: ktr, target, build_command: &|| ktr.build_command("run") }.assert_atomic(kinds);
}

#[track_caller]
fn assert_entry_is_atomic(directory: &Ktr, (kind, settings): (&str, &str), target: &str) {
    let job = Kjb::new().entry("work", kind, settings).unconditional_hops(&["START", "work"]);
    FaultScenario { directory, target, build_command: &|| job.build_command(directory) }
        .assert_atomic(&[Refuse, FillDisk, Kill]);
}

#[test]
fn text_output_is_atomic_under_every_fault() {
    assert_transformation_is_atomic(
        &build_writer_transformation("TextFileOutput", "txt", ""),
        "out.txt",
        &ALL_FAULT_KINDS,
    );
    assert_transformation_is_atomic(
        &build_writer_transformation("TextFileOutput", "txt", "<compression>GZip</compression>"),
        "out.txt.gz",
        &IO_ERROR_KINDS,
    );
    assert_transformation_is_atomic(
        &build_writer_transformation("TextFileOutput", "txt", "<compression>Zip</compression>"),
        "out.zip",
        &IO_ERROR_KINDS,
    );
}

#[test]
fn output_is_synced_before_its_rename_and_its_directory_after() {
    let ktr = build_writer_transformation("TextFileOutput", "txt", "");
    let scenario = FaultScenario { directory: &ktr, target: "out.txt", build_command: &|| ktr.build_command("run") };
    let mut operations = Vec::new();
    sweep_faults(&[Refuse], |fault| {
        scenario.run_with_fault(Some(fault));
        operations.push(fault.read_faulted_operation());
    });
    operations.retain(|operation| operation.starts_with("sync") || operation.starts_with("rename"));
    let suffixes = [".partial", "/disk/out.txt", "/disk"];
    let is_expected = operations.iter().zip(suffixes).all(|(operation, suffix)| operation.ends_with(suffix));
    assert!(operations.len() == 3 && is_expected, "{operations:?}");
}

#[test]
fn json_and_xml_output_are_atomic_under_every_fault() {
    let json = "<operation_type>writetofile</operation_type><jsonBloc>data</jsonBloc><nrRowsInBloc>0</nrRowsInBloc>\
                <fields><field><name>n</name><element>n</element></field></fields>";
    let xml = "<xml_main_element>rows</xml_main_element><xml_repeat_element>row</xml_repeat_element>";
    assert_transformation_is_atomic(
        &build_writer_transformation("JsonOutput", "json", json),
        "out.json",
        &IO_ERROR_KINDS,
    );
    assert_transformation_is_atomic(&build_writer_transformation("XMLOutput", "xml", xml), "out.xml", &IO_ERROR_KINDS);
}

#[test]
fn workbook_output_is_atomic_under_every_fault() {
    let sheet = "<if_file_exists>new</if_file_exists><sheetname>rows</sheetname></file>";
    for (kind, extension) in [("TypeExitExcelWriterStep", "xlsx"), ("ExcelOutput", "xls")] {
        let ktr = build_writer_transformation(kind, extension, "");
        let xml = ktr.to_xml().replace("</file>", sheet);
        let ktr = ktr.file("book.ktr", xml);
        let target = format!("out.{extension}");
        FaultScenario {
            directory: &ktr,
            target: &target,
            build_command: &|| ktr.build_command_for_file("run", "book.ktr"),
        }
        .assert_atomic(&IO_ERROR_KINDS);
    }
}

#[test]
fn a_file_with_hard_links_is_intact_or_its_new_content_remains_in_a_temp_file() {
    let ktr = build_writer_transformation("TextFileOutput", "txt", "").file("disk/twin.txt", "");
    fs::hard_link(ktr.resolve_path("disk/twin.txt"), ktr.resolve_path("disk/out.txt")).unwrap();
    assert_transformation_is_atomic(&ktr, "out.txt", &ALL_FAULT_KINDS);
}

#[test]
fn no_row_is_lost_to_a_fault_in_reading_or_spilling() {
    let csv_settings = "<filename>disk/in.csv</filename><separator>,</separator><header>N</header>\
                <fields><field><name>n</name><type>String</type></field></fields>";
    let ktr = Ktr::new().file("disk/in.csv", "f\ne\nd\nc\nb\na\n").step("read", "CsvInput", csv_settings);
    let ktr = ktr.step("sort", "SortRows", "<fields><field><name>n</name><ascending>Y</ascending></field></fields>");
    let ktr = ktr.step("hold", "BlockingStep", "<pass_all_rows>Y</pass_all_rows>");
    let ktr = ktr.step("write", "TextFileOutput", "<file><name>disk/out.txt</name></file>");
    let ktr = ktr.hops(&["read", "sort", "hold", "write"]);
    let build_command = || {
        let mut command = ktr.build_command("run");
        command.args(["--memory", "0", "--batch-rows", "3"]);
        command
    };
    FaultScenario { directory: &ktr, target: "out.txt", build_command: &build_command }.assert_atomic(&ALL_FAULT_KINDS);
    let mut command_without_temp_directory = build_command();
    let log = get_log(&command_without_temp_directory.env("TMPDIR", ktr.resolve_path("missing")).output().unwrap());
    assert!(log.contains("cannot spill rows"), "{log}");
}

#[test]
fn job_entries_are_atomic_under_every_fault() {
    let directory = Ktr::new().file("disk/in.txt", "new text\n");
    let copy = "<overwrite_files>Y</overwrite_files><destination_is_a_file>Y</destination_is_a_file><fields><field>\
        <source_filefolder>disk/in.txt</source_filefolder><destination_filefolder>disk/out.txt</destination_filefolder>\
        </field></fields>";
    assert_entry_is_atomic(&directory, ("COPY_FILES", copy), "out.txt");
    assert_entry_is_atomic(
        &directory,
        ("WRITE_TO_FILE", "<filename>disk/out.txt</filename><content>new</content>"),
        "out.txt",
    );
    let zip = "<sourcedirectory>disk/in.txt</sourcedirectory><zipfilename>disk/out.zip</zipfilename>";
    assert_entry_is_atomic(&directory, ("ZIP_FILE", zip), "out.zip");
    let unzip = "<zipfilename>disk/out.zip</zipfilename><targetdirectory>disk</targetdirectory>\
                 <iffileexists>OVERWRITE</iffileexists>";
    assert_entry_is_atomic(&directory, ("UNZIP", unzip), "in.txt");
}

/// Runs `samovar run` at the end of the shell `script`, asserts that it fails with the old file intact, and returns the
/// log.
fn run_after_script(script: &str, ktr: &Ktr) -> String {
    let run_command = ktr.build_command("run");
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{script} \"$@\""), "sh"]).arg(run_command.get_program()).args(run_command.get_args());
    let output = shell.env("KETTLE_HOME", ktr.directory()).output().unwrap();
    assert_eq!(
        (output.status.code(), ktr.read_file("disk/out.txt").as_bytes()),
        (Some(1), OLD_CONTENT),
        "{}",
        get_log(&output)
    );
    get_log(&output)
}

#[test]
fn real_kernel_errors_preserve_the_old_file() {
    let ktr = Ktr::new().number_sequence("in", 5000, "").step(
        "write",
        "TextFileOutput",
        "<file><name>disk/out.txt</name></file>",
    );
    let ktr = ktr.hops(&["in", "write"]).file("disk/out.txt", OLD_CONTENT);
    assert!(run_after_script("trap '' XFSZ; ulimit -f 1; exec", &ktr).contains("File too large"));

    // File modes apply to root only without CAP_DAC_OVERRIDE.
    let is_root = ktr.directory().metadata().unwrap().uid() == 0;
    let unprivileged_exec = if is_root { "exec setpriv --bounding-set -dac_override" } else { "exec" };
    for (path, mode) in [("disk/out.txt", 0o444), ("disk", 0o555)] {
        fs::set_permissions(ktr.resolve_path(path), PermissionsExt::from_mode(mode)).unwrap();
        assert!(run_after_script(unprivileged_exec, &ktr).contains("Permission denied"));
        fs::set_permissions(ktr.resolve_path(path), PermissionsExt::from_mode(0o755)).unwrap();
    }
}
