use samovar_shared::variables::Variables;
use serde_json::{Value as Json, json};

use super::{Server, create_certificate};
use crate::entries::{assert_entry_results, build_job_command, build_tags};
use crate::kettle::{Ktr, RunOutput, get_log};

fn collect_mails(server: Server) -> Vec<Json> {
    server.finish().iter().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The first tag with a given name takes precedence, so `settings` overrides the defaults that follow it.
fn build_entry_settings(server: &Server, settings: &str) -> String {
    build_tags(&format!("{settings} server=127.0.0.1 port={} destination=to@a.test replyto=from@a.test", server.port))
}

#[test]
fn the_entry_reports_on_the_job_and_attaches_the_files_of_its_result() {
    let directory = Ktr::new().file("out/报表.csv", "a\nb\r\n").file("logo.png", "picture");
    let server = Server::start("smtp", directory.directory(), "plain");
    let addresses =
        "destination=a@a.test&#32;b@a.test destinationCc=c@a.test destinationBCc=d@a.test replytoname=Lée,Ann";
    let files = "include_files=Y filetypes=<filetype>GENERAL</filetype>";
    let build_image =
        |id| format!("<embeddedimage><image_name>logo.png</image_name><content_id>{id}</content_id></embeddedimage>");
    let report_settings = format!(
        "{addresses} {files} subject=失败${{EMPTY}} comment=Look use_Priority=Y priority=high contact_person=Bo"
    );
    let html_settings = format!(
        "{files} zip_files=Y zip_name=all.zip use_HTML=Y only_comment=Y comment=cid:logo embeddedimages={}{}",
        build_image("logo"),
        build_image("unused")
    );
    let entries = [
        ("ADD_RESULT_FILENAMES", "<fields><field><name>out</name></field></fields>"),
        ("FILE_EXISTS", "<filename>missing</filename>"),
        ("MAIL", &build_entry_settings(&server, &report_settings)),
        ("MAIL", &build_entry_settings(&server, &html_settings)),
        ("MAIL", &build_entry_settings(&server, "destinationCc=nobody@a.test")),
    ];
    assert!(assert_entry_results(&directory, &entries, &[true, false, true, true, false]).log.contains("no such user"));
    let [report, html_mail] = &collect_mails(server)[..] else { panic!("two mails are sent") };

    assert_eq!(report["recipients"], json!(["a@a.test", "b@a.test", "c@a.test", "d@a.test"]));
    let headers = ["From", "Subject", "Cc", "Bcc", "X-Priority"].map(|name| report["headers"][name].as_str());
    assert_eq!(headers, [Some("\"Lée,Ann\" <from@a.test>"), Some("失败"), Some("c@a.test"), None, Some("1")]);
    let text = report["parts"][0]["content"].as_str().unwrap();
    for line in [
        "Look",
        "JobEntry   : e2",
        "Result               : false",
        "Person to contact : Bo",
        "job : e1 : result=[false]",
    ] {
        assert!(text.lines().any(|actual_line| actual_line == line), "{line}: {text}");
    }
    assert_eq!(report["parts"][1], json!({"type": "text/csv", "name": "报表.csv", "id": null, "content": "a\nb\r\n"}));

    assert_eq!(html_mail["parts"][0]["type"], "text/html");
    assert_eq!(html_mail["parts"][1], json!({"type": "image/png", "name": null, "id": "<logo>", "content": "picture"}));
    assert_eq!(html_mail["parts"][2]["content"], json!({"报表.csv": "a\nb\r\n"}));
}

#[test]
fn credentials_are_sent_over_tls_only_to_a_trusted_server() {
    let directory = Ktr::new();
    create_certificate(&directory);
    for (mode, kind) in [("starttls", "TLS"), ("ssl", "SSL"), ("plain", "TLS")] {
        let server = Server::start("smtp", directory.directory(), mode);
        let build_auth_settings = |password: &str| {
            let secure = format!("use_secure_auth=Y secureconnectiontype={kind}");
            build_entry_settings(&server, &format!("{secure} use_auth=Y auth_user=ana auth_password={password}"))
        };
        let log = assert_entry_results(&directory, &[("MAIL", &build_auth_settings("s3cret"))], &[false]).log;
        assert!(log.contains(if mode == "plain" { "does not offer STARTTLS" } else { "certificate" }), "{log}");
        if mode != "plain" {
            let mut trusting_command = build_job_command(
                &directory,
                &[("MAIL", &build_auth_settings("mistaken")), ("MAIL", &build_auth_settings("s3cret"))],
            );
            trusting_command.env("SSL_CERT_FILE", directory.resolve_path("cert.pem"));
            let output = RunOutput::from_command(trusting_command, &["--level", "debug"]);
            output.assert_entries(&[("START", true), ("e0", false), ("e1", true)]);
            assert!(!output.log.contains("mistaken") && !output.log.contains("s3cret"), "{}", output.log);
        }
        let logins: Vec<_> = collect_mails(server).iter().map(|mail| mail["logged_in"] == true).collect();
        assert_eq!(logins, vec![true; usize::from(mode != "plain")]);
    }
}

#[test]
fn the_step_sends_a_mail_for_each_row_without_header_injection() {
    let directory = Ktr::new().file("files/a.csv", "1").file("files/b.txt", "2").file("files/inner/c.csv", "3");
    let server = Server::start("smtp", directory.directory(), "plain");
    let port = server.port.to_string();
    let lines = "Hi\nBcc: other@a.test";
    let build_row = |to| ["127.0.0.1", &port, "from@a.test", to, lines, "one\n.\ntwo"];
    let rows = [build_row("a@a.test"), build_row("nobody@a.test"), build_row("a@a.test\nBcc: other@a.test")];
    let password = samovar_shared::password::encode("body", &Variables::new()).replace(' ', "&#32;");
    let common_settings = format!(
        "server=host port=port replyto=from destination=to subject=lines replytoname=lines comment=body \
         use_auth=Y auth_user=from auth_password={password}"
    );
    let from_field = "attachContentFromField=Y attachContentField=body attachContentFileNameField=lines";
    let zip_settings =
        r"sourcefilefoldername=files sourcewildcard=.*\.csv include_subfolders=Y zip_files=Y zip_name=a.zip";
    let ktr = directory
        .grid("rows", &["host", "port:Integer", "from", "to", "lines", "body"], &rows.each_ref().map(|row| &row[..]))
        .step("first", "Mail", &build_tags(&format!("{common_settings} {from_field}")))
        .step("second", "Mail", &build_tags(&format!("{common_settings} {zip_settings}")))
        .step("third", "Mail", &build_tags(&format!("{common_settings} {zip_settings} zip_limit_size=1")))
        .step("refused", "Dummy", "")
        .hops(&["rows", "first", "second", "third"])
        .on_error("first", "refused", "");
    let preview = ktr.build_command("preview").arg("third").output().unwrap();
    assert!(get_log(&preview).contains("a preview does not send mail"));
    let output = ktr.run();
    assert_eq!(["third", "refused"].map(|step| output.get_rows(step).as_array().unwrap().len()), [1, 2]);

    let [first, second, third] = &collect_mails(server)[..] else { panic!("three mails are sent") };
    assert_eq!(first["recipients"], json!(["a@a.test"]));
    assert_eq!([&first["headers"]["Subject"], &first["parts"][1]["name"]], ["Hi Bcc: other@a.test"; 2]);
    assert!(first["headers"]["Bcc"].is_null());
    assert_eq!(first["parts"][0]["content"].as_str().unwrap().trim_end(), "one\r\n.\r\ntwo");
    assert_eq!(first["parts"][1]["content"], "one\n.\ntwo");
    assert_eq!(second["parts"][1]["content"], json!({"a.csv": "1", "c.csv": "3"}));
    assert_eq!([&third["parts"][1]["name"], &third["parts"][2]["name"]], ["a.csv", "c.csv"]);
}

#[test]
fn a_script_sends_mail() {
    let directory = Ktr::new();
    let server = Server::start("smtp", directory.directory(), "plain");
    let call = format!("sendMail('127.0.0.1:{}', 'from@a.test', 'a@a.test,b@a.test', 'Done', 'All well')", server.port);
    let script = format!(
        "<jsScripts><jsScript><jsScript_type>0</jsScript_type><jsScript_script>{call}</jsScript_script></jsScript></jsScripts>"
    );
    Ktr::new()
        .number_sequence("in", 1, "")
        .step("send", "ScriptValueMod", &script)
        .hops(&["in", "send"])
        .run()
        .get_rows("send");
    let mail = &collect_mails(server)[0];
    assert_eq!((&mail["recipients"], &mail["headers"]["Subject"]), (&json!(["a@a.test", "b@a.test"]), &json!("Done")));
    assert_eq!(mail["parts"][0]["content"].as_str().unwrap().trim_end(), "All well");
}

#[test]
fn legacy_servers_receive_the_mail() {
    for (mode, expects_login) in [("helo", false), ("legacy-auth", true)] {
        let directory = Ktr::new();
        let server = Server::start("smtp", directory.directory(), mode);
        let settings = "use_auth=Y auth_user=ana auth_password=s3cret only_comment=Y comment=a&#10;.&#10;..b";
        assert_entry_results(&directory, &[("MAIL", &build_entry_settings(&server, settings))], &[true]);
        let [mail] = &collect_mails(server)[..] else { panic!("expected one mail in mode {mode}") };
        assert_eq!(mail["logged_in"], expects_login);
        assert!(mail["parts"][0]["content"].as_str().unwrap().lines().take(3).eq(["a", ".", "..b"]), "{mail}");
    }
}
