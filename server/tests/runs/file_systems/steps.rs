//! Steps and entries on remote files, through the binary.

use std::process::Command;

use serde_json::json;

use super::archives::build_zip;
use crate::entries::{assert_entry_results, build_tags, list_file_names};
use crate::kettle::{Ktr, RunOutput};
use crate::network::Server;

const FIELDS: &str = "<fields><field><name>id</name><type>Integer</type></field></fields>";

fn build_transfer(source: &str, destination: &str) -> String {
    let row = build_tags(&format!("source_filefolder={source} destination_filefolder={destination}"));
    let options = build_tags("include_subfolders=Y create_destination_folder=Y move_empty_folders=Y");
    format!("{options}<fields><field>{row}</field></fields>")
}

/// Returns the command to run `ktr` without the user's AWS settings.
fn build_isolated_command(ktr: &Ktr) -> Command {
    let mut command = ktr.build_command("run");
    std::env::vars().filter(|(name, _)| name.starts_with("AWS_")).for_each(|(name, _)| _ = command.env_remove(name));
    command.env("HOME", ktr.directory());
    command
}

#[test]
fn s3_steps_write_and_read_with_each_kind_of_credentials() {
    let data_directory = Ktr::new();
    let server = Server::start("s3", data_directory.directory(), "");
    let properties = format!("vfs.s3.endpoint=http://127.0.0.1:{}\n", server.port);
    let create_ktr = |variables: &str| Ktr::new().file(".kettle/kettle.properties", format!("{properties}{variables}"));
    let output_settings = "<file><name>s3n://s3n/bucket/out/a 1</name><extention>csv</extention></file>\
        <separator>,</separator><header>Y</header><access_key>ana</access_key><secret_key>${KEY}</secret_key>";
    let writer = create_ktr("KEY=s3cret")
        .grid("rows", &["n", "id"], &[&["1", "8"], &["2", "9"]])
        .step("write", "S3FileOutputPlugin", output_settings)
        .hops(&["rows", "write"]);
    RunOutput::from_command(build_isolated_command(&writer), &[]).get_rows("write");

    let run_reader = |variables: &str, keys: &str, environment: &[(&str, &str)]| {
        let settings = build_tags(&format!("bucket=bucket separator=, header=Y {keys}"));
        let ktr = create_ktr(variables).step(
            "read",
            "S3CSVINPUT",
            &format!("<filename>out/a 1.csv</filename>{settings}{FIELDS}"),
        );
        let ktr = ktr.file(".aws/credentials", "[etl]\naws_access_key_id = ana\naws_secret_access_key = s3cret\n");
        let mut command = build_isolated_command(&ktr);
        command.envs(environment.iter().copied());
        RunOutput::from_command(command, &[])
    };
    for output in [
        run_reader("", "aws_access_key=ana aws_secret_key=s3cret", &[]),
        run_reader("aws.accessKeyId=ana\naws.secretKey=s3cret", "", &[]),
        run_reader("", "", &[("AWS_ACCESS_KEY_ID", "ana"), ("AWS_SECRET_ACCESS_KEY", "s3cret")]),
        run_reader("", "", &[("AWS_PROFILE", "etl")]),
    ] {
        // Unlike CSV file input, the step reads the columns in order.
        assert_eq!(output.get_rows("read"), &json!([[1], [2]]));
    }
    run_reader("", "", &[]).assert_failed("read", "with no credentials");
    let output = run_reader("", "aws_access_key=ana aws_secret_key=mistaken", &[]);
    output.assert_failed("read", "SignatureDoesNotMatch");
    assert!(!output.log.contains("mistaken"), "{}", output.log);
}

#[test]
fn entries_move_zip_and_call_remote_files() {
    let child = Ktr::new().step(
        "read",
        "CsvInput",
        &format!("<filename>zip:${{Internal.Entry.Current.Directory}}/a.zip!/a.csv</filename><separator>,</separator>{FIELDS}"),
    );
    let directory = Ktr::new()
        .file("remote/etl/child.ktr", child.to_xml())
        .file("remote/etl/a.zip", build_zip(&[("a.csv", b"1\n2\n")]))
        .file("remote/no-rename/a.csv", "old")
        .file("in/sub/a.csv", "a");
    let server = Server::start("ftp", &directory.resolve_path("remote"), "");
    let url = format!("ftp://ana:s3cret@127.0.0.1:{}", server.port);
    let entries = [
        ("MOVE_FILES", build_transfer("in", &format!("{url}/up"))),
        ("ZIP_FILE", build_tags(&format!("zipfilename={url}/all.zip sourcedirectory={url}/up/sub"))),
        ("COPY_FILES", build_transfer(&format!("zip:{url}/all.zip!/"), "back")),
        ("WRITE_TO_FILE", build_tags(&format!("filename={url}/no-rename/a.csv content=new"))),
        ("TRANS", build_tags(&format!("specification_method=filename filename={url}/etl/child.ktr"))),
        ("DELETE_FILE", build_tags(&format!("filename={}/all.zip", url.replace("s3cret", "mis/t@ken")))),
    ];
    let entries = entries.each_ref().map(|(entry_type, settings)| (*entry_type, &**settings));
    let output = assert_entry_results(&directory, &entries, &[true, true, true, true, true, false]);
    assert_eq!(
        ["remote/up/sub/a.csv", "back/a.csv", "remote/no-rename/a.csv"].map(|name| directory.read_file(name)),
        ["a", "a", "new"]
    );
    assert_eq!(list_file_names(&directory, "remote/no-rename"), ["a.csv"]);
    assert!(
        output.log.contains("cannot log in") && !output.log.contains("s3cret") && !output.log.contains("t@ken"),
        "{}",
        output.log
    );
}

#[test]
#[cfg(feature = "sftp")]
fn sftp_variables_select_the_key_and_a_preview_records_no_host_key() {
    let keys = Ktr::new().file("remote/in/a.csv", "7\n").file("remote/in/b.txt", "8\n");
    let server = Server::start("sftp", &keys.resolve_path("remote"), keys.directory());
    let file = build_tags(&format!("name=sftp://ana@127.0.0.1:{}/in filemask=.*csv", server.port));
    let properties = format!(
        "vfs.sftp.identity=missing\nvfs.sftp.identity.127.0.0.1={}\nvfs.sftp.authKeyPassphrase=phrase\n",
        keys.resolve_path("ed25519").display()
    );
    let ktr = Ktr::new()
        .file(".kettle/kettle.properties", &properties)
        .step("list", "GetFileNames", &format!("<file>{file}</file>"))
        .step("read", "CsvInput", &format!("<filename_field>filename</filename_field><separator>,</separator>{FIELDS}"))
        .hops(&["list", "read"]);
    let log = ktr.capture_output("preview test.ktr read");
    assert!(log.lines().any(|line| line.trim() == "7") && !ktr.resolve_path(".kettle/known_hosts").exists(), "{log}");
    let ktr = ktr.file(".kettle/kettle.properties", format!("{properties}vfs.sftp.StrictHostKeyChecking=yes"));
    ktr.run().assert_failed("list", "is in no known_hosts file");
    assert_eq!(ktr.file(".kettle/kettle.properties", properties).run().get_rows("read"), &json!([[7]]));
}
