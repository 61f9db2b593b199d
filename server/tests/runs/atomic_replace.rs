//! Output files are replaced atomically: a file is either complete or unchanged.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::kettle::Ktr;

const WRITER_SETTINGS: &str = "<format>UNIX</format><file><name>out.txt</name></file>";

fn build_writer(row_count: u64, middle_step: (&str, &str)) -> Ktr {
    let ktr = Ktr::new().number_sequence("in", row_count, "").step("between", middle_step.0, middle_step.1);
    ktr.step("write", "TextFileOutput", WRITER_SETTINGS).hops(&["in", "between", "write"])
}

fn list_temp_files(ktr: &Ktr) -> Vec<std::path::PathBuf> {
    let paths = fs::read_dir(ktr.directory()).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "partial")).collect()
}

#[test]
fn a_failed_run_leaves_the_old_file_and_names_its_partial_output() {
    let ktr = build_writer(100_000, ("Abort", "<row_threshold>99000</row_threshold>")).file("out.txt", "old");
    let output = ktr.run();
    output.assert_failed("between", "row 99001");
    assert_eq!(ktr.read_file("out.txt"), "old");
    let [temp_file] = &list_temp_files(&ktr)[..] else { panic!("{}", output.log) };
    assert!(output.log.contains(temp_file.to_str().unwrap()), "{}", output.log);
    assert!(fs::read_to_string(temp_file).unwrap().starts_with("1\n2\n"));
}

#[test]
fn a_killed_run_leaves_the_old_file() {
    let ktr = build_writer(u64::MAX, ("Dummy", "")).file("out.txt", "old");
    let mut process = ktr.build_command("run").args(["--timeout", "60"]).spawn().unwrap();
    while !list_temp_files(&ktr).iter().any(|temp_file| temp_file.metadata().is_ok_and(|metadata| metadata.len() > 0)) {
        assert!(process.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    process.kill().unwrap();
    process.wait().unwrap();
    assert_eq!(ktr.read_file("out.txt"), "old");
}

#[test]
fn a_replaced_file_preserves_its_mode_and_its_links() {
    let ktr = build_writer(2, ("Dummy", "")).file("real/data.txt", "old");
    fs::set_permissions(ktr.resolve_path("real/data.txt"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real/data.txt", ktr.resolve_path("out.txt")).unwrap();
    ktr.run().get_rows("write");
    assert!(ktr.resolve_path("out.txt").is_symlink());
    assert_eq!(ktr.read_file("real/data.txt"), "1\n2\n");
    assert_eq!(ktr.resolve_path("real/data.txt").metadata().unwrap().permissions().mode() & 0o777, 0o640);

    fs::write(ktr.resolve_path("real/data.txt"), "old").unwrap();
    fs::hard_link(ktr.resolve_path("real/data.txt"), ktr.resolve_path("twin.txt")).unwrap();
    ktr.run().get_rows("write");
    assert_eq!(ktr.read_file("twin.txt"), "1\n2\n");
}

#[test]
fn a_preview_of_a_writer_writes_nothing() {
    let ktr = build_writer(2, ("Dummy", "")).file("out.txt", "old");
    let output = ktr.build_command("preview").arg("write").output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "n\n1\n2\n");
    assert_eq!((ktr.read_file("out.txt").as_str(), list_temp_files(&ktr).len()), ("old", 0));
}
