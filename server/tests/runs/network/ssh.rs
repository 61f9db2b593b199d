//! The steps Run SSH commands and SFTP put.

use serde_json::json;

use super::Server;
use crate::entries::{build_tags, list_file_names};
use crate::kettle::Ktr;

/// Returns a transformation in which `rows` sends its rows to `step`, whose rejected rows go to `rejected`.
fn build_transformation(server: &Server, step_type: &str, settings: &str, fields: &[&str], rows: &[&[&str]]) -> Ktr {
    let account = format!("servername=127.0.0.1 port={0} serverport={0} username=ana password=s3cret", server.port);
    Ktr::new()
        .grid("rows", fields, rows)
        .step("step", step_type, &build_tags(&format!("{settings} {account}")))
        .step("end", "Dummy", "")
        .step("rejected", "Dummy", "")
        .hops(&["rows", "step", "end"])
        .hops(&["step", "rejected"])
        .on_error("step", "rejected", "")
}

#[test]
fn commands_run_once_or_for_each_row_and_never_in_a_preview() {
    let remote = Ktr::new().file("home/kept", "");
    let server = Server::start("sftp", &remote.resolve_path("home"), remote.directory());
    let outputs = "stdOutFieldName=out stdErrFieldName=has_errors";
    let commands: [&[&str]; 3] = [&["echo 数据; echo b; touch made"], &[""], &["echo a; echo bad >&2; exit 3"]];
    let settings = format!("{outputs} dynamicCommandField=Y commandfieldname=command");
    let transformation = build_transformation(&server, "SSH", &settings, &["command"], &commands);
    assert!(transformation.capture_output("preview test.ktr step").contains("a preview does not run programs"));
    assert_eq!(list_file_names(&remote, "home"), ["kept"]);
    let output = transformation.run();
    assert_eq!(output.get_rows("end"), &json!([[commands[0][0], "数据\nb", false], [commands[2][0], "abad", true]]));
    assert_eq!(output.get_rows("rejected")[0][1], "the command is empty");

    let key_file = remote.resolve_path("ed25519");
    let settings = format!(
        "stdOutFieldName=out command=ls password= usePrivateKey=Y keyFileName={} passPhrase=phrase",
        key_file.display()
    );
    assert_eq!(
        build_transformation(&server, "SSH", &settings, &["unused"], &[]).run().get_rows("end"),
        &json!([["kept\nmade"]])
    );
    let rejected_login =
        build_transformation(&server, "SSH", &format!("{outputs} command=ls password=mistaken"), &["unused"], &[]);
    rejected_login.run().assert_failed("step", "rejected the credentials of ana");
}

#[test]
fn sftp_put_uploads_files_and_field_contents_and_keeps_the_source_of_a_failed_upload() {
    let remote = Ktr::new().file("home/kept", "");
    let server = Server::start("sftp", &remote.resolve_path("home"), remote.directory());
    let fields = ["source", "directory", "target"];
    let common_settings = "sourceFileFieldName=source remoteDirectoryFieldName=directory createRemoteFolder=Y";
    let settings =
        format!("{common_settings} aftersftpput=move destinationfolderFieldName=target createdestinationfolder=Y");
    let rows: [&[&str]; 3] =
        [&["in/full", "up/a", "sent"], &["in/missing", "up/a", "sent"], &["in/data", "up/a", "sent"]];
    let transformation = build_transformation(&server, "SFTPPut", &settings, &fields, &rows)
        .file("in/data", "content")
        .file("in/full", super::build_binary_data());
    assert!(transformation.capture_output("preview test.ktr step").contains("in/data"));
    assert_eq!(list_file_names(&remote, "home"), ["kept"]);
    let output = transformation.run();
    assert_eq!(output.get_rows("end"), &json!([rows[2]]));
    assert_eq!(list_file_names(&remote, "home/up/a"), ["data"]);
    assert_eq!(["in", "sent"].map(|name| list_file_names(&transformation, name)), [["full"], ["data"]]);

    let settings = format!("{common_settings} inputIsStream=Y remoteFilenameFieldName=target");
    let output = build_transformation(&server, "SFTPPut", &settings, &fields, &[&["数据", "", "text"]]).run();
    assert_eq!(output.get_rows("end")[0][0], remote.read_file("home/text"));
}
