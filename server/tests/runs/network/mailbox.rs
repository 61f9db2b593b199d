//! Email messages input and the Get mails entry, against Dovecot and mbox files.

use std::net::TcpListener;
use std::time::{Duration, SystemTime};

use serde_json::{Value as Json, json};

use super::{Server, create_certificate};
use crate::entries::{assert_entry_results, build_tags, list_file_names};
use crate::kettle::{Ktr, RunOutput};

const PLAIN_MESSAGE: &str = "From: \"Lee, Ann\" <ann@a.test>\r\nTo: bo@b.test\r\nCc: cy@c.test\r\nSubject: Report\r\n\
    Date: Mon, 01 Jan 2024 10:00:00 +0100\r\nX-Tag: one\r\nX-Tag: two\r\n\r\n.dot\r\n";
const MULTIPART_MESSAGE: &str = "From: dee@d.test\r\nTo: ed@e.test\r\nSubject: =?UTF-8?B?5oql6KGo?=\r\n\
    Content-Type: multipart/mixed; boundary=outer\r\n\r\n\
    --outer\r\nContent-Type: multipart/alternative; boundary=inner\r\n\r\n\
    --inner\r\nContent-Type: text/html\r\n\r\n<p>html</p>\r\n\
    --inner\r\nContent-Type: text/plain; charset=ISO-8859-1\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\ncaf=E9\r\n\
    --inner--\r\n\
    --outer\r\nContent-Type: application/octet-stream\r\nContent-Disposition: attachment; filename=\"../data.csv\"\r\n\
    Content-Transfer-Encoding: base64\r\n\r\nYSxi\r\n\
    --outer\r\nContent-Type: application/octet-stream; name=\"/tmp/data.csv\"\r\n\r\nsecond\r\n\
    --outer\r\nContent-Type: application/octet-stream; name=\"..\"\r\n\r\nthird\r\n\
    --outer--\r\n";
/// 2024-01-01 00:00 UTC, in seconds since 1970.
const FIRST_DAY: u64 = 1_704_067_200;

struct MailServer {
    directory: Ktr,
    imap_settings: String,
    pop3_settings: String,
    _server: Server,
}

impl MailServer {
    /// INBOX has an unread, a read and an unread message from consecutive days. `Archive/报表` has one more.
    fn start(argument: &str) -> Self {
        let messages = [
            ("mail/cur/1.a:2,", PLAIN_MESSAGE),
            ("mail/cur/2.a:2,S", MULTIPART_MESSAGE),
            ("mail/cur/3.a:2,", "Subject: Last\r\n\r\nend\r\n"),
            ("mail/.Archive.&YqWIaA-/cur/4.a:2,", "Subject: Archived\r\n\r\nold\r\n"),
        ];
        let mut directory = Ktr::new();
        for (day, (path, content)) in (0..).zip(messages) {
            directory = directory.file(path, content);
            let time = SystemTime::UNIX_EPOCH + Duration::from_secs(FIRST_DAY + day * 86_400 + 43_200);
            std::fs::File::open(directory.resolve_path(path)).unwrap().set_modified(time).unwrap();
        }
        create_certificate(&directory);
        let mut server = Server::start("mailbox", directory.directory(), argument);
        let pop3_port = server.output.next().unwrap().unwrap();
        let account = "servername=127.0.0.1 username=ana password=s3cret";
        let imap_settings = format!("protocol=IMAP sslport={} {account}", server.port);
        Self {
            directory,
            imap_settings,
            pop3_settings: format!("protocol=POP3 sslport={pop3_port} {account}"),
            _server: server,
        }
    }

    /// A Maildir file name ends in the message's flags.
    fn list_inbox(&self) -> Vec<String> {
        list_file_names(&self.directory, "mail/cur")
    }
}

/// The first tag with a given name takes precedence. `columns` also names the fields.
fn build_input(settings: &str, columns: &str) -> Ktr {
    let build_field = |column| match column {
        "X-Tag" => "<field><name>X-Tag</name><column>header</column></field>".to_owned(),
        _ => format!("<field><name>{column}</name><column>{column}</column></field>"),
    };
    let fields: String = columns.split(' ').map(build_field).collect();
    Ktr::new()
        .step("mail", "MailInput", &format!("{}<fields>{fields}</fields>", build_tags(settings)))
        .step("end", "Dummy", "")
        .hops(&["mail", "end"])
}

fn read_subjects(settings: &str) -> Json {
    let output = build_input(settings, "subject").run();
    output.get_rows("mail").as_array().unwrap().iter().map(|row| row[0].clone()).collect()
}

#[test]
fn the_step_reads_and_filters_alike_with_each_protocol_and_changes_nothing() {
    let server = MailServer::start("");
    let mbox_text = format!(
        "From a Mon Jan  1 12:00:00 2024\n{PLAIN_MESSAGE}From a Tue Jan  2 12:00:00 2024\nStatus: RO\r\n{MULTIPART_MESSAGE}\
         From a Wed Jan  3 12:00:00 2024\nSubject: Last\r\n\r\nend\r\n"
    );
    let mbox_directory = Ktr::new().file("box", mbox_text);
    let mbox = &format!("protocol=MBOX servername={}", mbox_directory.resolve_path("box").display());
    let imap = &server.imap_settings;
    let inbox = server.list_inbox();
    for account in [imap, &server.pop3_settings, mbox] {
        let columns = "messagenumber subject sender recipients body attached_files_count X-Tag";
        let output = build_input(&format!("rowlimit=2 {account}"), columns).run();
        let expected_rows = json!([
            [1, "Report", "\"Lee, Ann\" <ann@a.test>", "bo@b.test;cy@c.test", ".dot\r\n", 0, "one;two"],
            [2, "报表", "dee@d.test", "ed@e.test", "café", 3, ""]
        ]);
        assert_eq!(output.get_rows("mail"), &expected_rows, "{account}");
        assert_eq!(read_subjects(&format!("subjectsearch=报 recipientsearch=ED@ {account}")), json!(["报表"]));
        let negated_range = "sendersearch=dee nottermsendersearch=Y useBatch=Y startMsg=2 endMsg=9";
        assert_eq!(read_subjects(&format!("{negated_range} {account}")), json!(["Last"]));
        assert!(build_input(account, "body").capture_output("preview test.ktr mail").contains("café"));
    }
    for account in [imap, mbox] {
        assert_eq!(read_subjects(&format!("valueimaplist=imaplistunread {account}")), json!(["Report", "Last"]));
        let same_day = "conditionreceiveddate=equal receiveddate1=2024-01-02&#32;01:00:00";
        assert_eq!(read_subjects(&format!("{same_day} {account}")), json!(["报表"]));
    }
    let archive = build_input(&format!("imapfolder=Archive includesubfolders=Y {imap}"), "folder subject").run();
    assert_eq!(archive.get_rows("mail"), &json!([["报表", "Archived"]]));
    let delegated = build_input(
        &format!("username=admin useproxy=Y proxyusername=ana usedynamicfolder=Y folderfield=path {imap}"),
        "subject",
    );
    let delegated = delegated.grid("paths", &["path"], &[&["Archive/报表"]]).hops(&["paths", "mail"]).run();
    assert_eq!(delegated.get_rows("mail"), &json!([["Archive/报表", "Archived"]]));
    build_input(&format!("imapfolder=Missing {imap}"), "subject")
        .run()
        .assert_failed("mail", "cannot open the mailbox \"Missing\"");
    build_input(&format!("password=mistaken {}", server.pop3_settings), "subject")
        .run()
        .assert_failed("mail", "cannot log in to 127.0.0.1");
    assert_eq!(server.list_inbox(), inbox);
}

#[test]
fn the_entry_removes_a_message_only_after_saving_it_inside_the_directory() {
    let server = MailServer::start("");
    let directory = Ktr::new().file("out/data.csv", "earlier").file("out/blocked", "");
    let build_settings = |settings: &str, account: &str| {
        build_tags(&format!("{settings} {account} outputdirectory=out filenamepattern=#IdFile#.eml"))
    };
    let imap = &server.imap_settings;
    let failing_entries = [
        build_settings("filenamepattern=blocked/x aftergetimap=delete", imap),
        build_settings("filenamepattern=blocked/x delete=Y", &server.pop3_settings),
        build_settings("aftergetimap=move movetoimapfolder=Missing", imap),
    ];
    let inbox = server.list_inbox();
    assert_entry_results(&directory, &failing_entries.each_ref().map(|settings| ("GET_POP", &**settings)), &[false; 3]);
    assert_eq!(server.list_inbox(), inbox);

    let entries = [
        (
            "GET_POP",
            &*build_settings("bodysearch=café aftergetimap=move movetoimapfolder=Done/New createmovetofolder=Y", imap),
        ),
        ("EVAL", "<script>files_retrieved == 3</script>"),
        ("GET_POP", &build_settings("retrievemails=2 firstmails=1 delete=Y", &server.pop3_settings)),
        ("GET_POP", &build_settings("actiontype=delete imapfolder=Archive includesubfolders=Y", imap)),
        ("GET_POP", &build_settings("savemessage=N", imap)),
    ];
    assert_entry_results(&directory, &entries, &[true; 5]);
    assert_eq!(
        list_file_names(&directory, "out"),
        ["1.eml", "11.eml", "attachment", "blocked", "data.csv", "data1.csv", "data2.csv"]
    );
    let contents = ["1.eml", "11.eml", "data.csv", "data1.csv"].map(|name| directory.read_file(&format!("out/{name}")));
    assert_eq!(contents, [MULTIPART_MESSAGE, PLAIN_MESSAGE, "earlier", "a,b"]);
    assert_eq!(server.list_inbox(), ["3.a:2,S"]);
    assert_eq!(read_subjects(&format!("includesubfolders=Y {imap}")), json!(["Last", "报表"]));
}

#[test]
fn tls_requires_a_trusted_certificate_and_a_silent_server_does_not_delay_a_stop() {
    let server = MailServer::start("tls");
    let silent_listener = TcpListener::bind("127.0.0.1:0").unwrap();
    for account in [&server.imap_settings, &server.pop3_settings] {
        let transformation = build_input(&format!("usessl=Y firstmails=1 {account}"), "subject");
        transformation.run().assert_failed("mail", "certificate");
        let mut command = transformation.build_command("run");
        command.env("SSL_CERT_FILE", server.directory.resolve_path("cert.pem"));
        let output = RunOutput::from_command(command, &["--level", "debug"]);
        assert_eq!(output.get_rows("mail"), &json!([["Report"]]));
        assert!(!output.log.contains("s3cret"));
        let stalled =
            build_input(&format!("sslport={} {account}", silent_listener.local_addr().unwrap().port()), "subject");
        assert!(stalled.capture_output("run test.ktr --timeout 0.2").contains("the time limit has passed"));
    }
}
