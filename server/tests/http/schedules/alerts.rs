//! The content of alerts, and their delivery to a real SMTP server and to webhooks.

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use samovar_api::Route;
use samovar_api::alerts::DeliveryStatus;
use samovar_api::runs::RunId;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::receiver::{Receiver, URL_SECRET};
use super::{
    build_scheduler_command, get_overview, restart_scheduler, start_scheduler, wait_until, write_project_file,
};
use crate::harness::Server;
use crate::job_file::Kjb;
use crate::kettle::Ktr;
use crate::test_servers::{self, create_certificate};

const SCHEDULE: &str =
    "[schedules.nightly]\nfile = 'a.kjb'\ncron = '0 0 1 1 *'\nparameters = { PASSWORD = 'hunter2' }\n";
const STEP_NAME: &str = "Parse <!channel> <@all> *age*";

/// Writes a job that calls a transformation, which converts `value` to an Integer.
fn write_job(server: &Server, value: &str) {
    let step_name = samovar_shared::xml::escape_text(STEP_NAME);
    let conversion = "<fields><meta><name>age</name><type>Integer</type></meta></fields>";
    let ktr = Ktr::new().grid("in", &["age"], &[&[value]]).step(&step_name, "SelectValues", conversion);
    server.write_file("b.ktr", ktr.hops(&["in", &step_name]).to_xml());
    let job = Kjb::new().entry("Load", "TRANS", "<filename>b.ktr</filename>").unconditional_hops(&["START", "Load"]);
    server.write_file("a.kjb", job.to_xml());
}

fn run_schedule(server: &Server) -> RunId {
    let run_id = server.post(Route::RunSchedule, json!({ "name": "nightly" })).parse_json();
    wait_until(|| get_overview(server).schedules[0].executions.is_empty().then_some(run_id))
}

fn compute_hmac(key: &str, message: &str) -> Vec<u8> {
    let mac = Hmac::<sha2::Sha256>::new_from_slice(key.as_bytes()).unwrap();
    mac.chain_update(message).finalize().into_bytes().to_vec()
}

#[test]
fn each_kind_of_target_receives_the_step_the_error_and_the_link() {
    let certificates = Ktr::new();
    create_certificate(&certificates);
    let smtp_server = test_servers::Server::start("smtp", certificates.directory(), "starttls");
    let receiver = Receiver::start();
    let home = TempDir::new().unwrap();
    let mut command = build_scheduler_command(&home);
    command.env("SSL_CERT_FILE", certificates.directory().join("cert.pem"));
    command.env("SMTP_PASSWORD", "s3cret").env("SIGNING_SECRET", "SECkey");
    let server = Server::from_command(home, command);
    let mut project = format!(
        "{SCHEDULE}[alerts.mail]\ntype = 'mail'\nhost = '127.0.0.1'\nport = {}\nuser = 'ana'\n\
         password = {{ env = 'SMTP_PASSWORD' }}\nfrom = 'Samovar <etl@a.test>'\nto = ['a@a.test', 'b@a.test']\n",
        smtp_server.port
    );
    for kind in ["webhook", "slack", "teams", "dingtalk", "wecom", "feishu"] {
        server.write_file(kind, format!("{}/{kind}?key=1\n", receiver.url));
        project += &format!("[alerts.{kind}]\ntype = '{kind}'\nurl = {{ file = '{kind}' }}\nevents = ['failure']\n");
        if ["webhook", "dingtalk", "feishu"].contains(&kind) {
            project += "signing_secret = { env = 'SIGNING_SECRET' }\n";
        }
    }
    write_project_file(&server, &project);
    write_job(&server, "RowData");
    let link = format!("http://{}/?run={}", server.host, run_schedule(&server));
    write_job(&server, "1");
    run_schedule(&server);
    wait_until(|| get_overview(&server).alert_targets.iter().all(|target| target.pending_count == 0).then_some(()));

    let mails: Vec<Value> = smtp_server.finish().iter().map(|line| serde_json::from_str(line).unwrap()).collect();
    let subjects: Vec<&Value> = mails.iter().map(|mail| &mail["headers"]["Subject"]).collect();
    assert_eq!(subjects, ["Samovar: nightly failed", "Samovar: nightly recovered"]);
    assert_eq!(mails[0]["recipients"], json!(["a@a.test", "b@a.test"]));
    assert_eq!(mails[0]["logged_in"], true);
    let requests = receiver.requests.lock().clone();
    assert_eq!(requests.len(), 6);
    for text in requests.iter().map(|request| request.body.clone()).chain([mails[0]["parts"].to_string()]) {
        assert!(["Load > ", "*age*", "row 1: field", &link].iter().all(|part| text.contains(part)), "{text}");
        assert!(!["RowData", "hunter2", "SECkey", &server.token].iter().any(|part| text.contains(part)), "{text}");
    }

    let find_request = |kind: &str| requests.iter().find(|request| request.uri.path().ends_with(kind)).unwrap();
    let parse_body = |kind: &str| serde_json::from_str::<Value>(&find_request(kind).body).unwrap();
    assert_eq!(parse_body("slack")["blocks"][1]["text"]["type"], "plain_text");
    assert_eq!(find_request("slack").body.matches("<!channel>").count(), 1);
    assert!(!find_request("teams").body.contains("\"TextBlock\""));
    assert!(["dingtalk", "wecom", "feishu"].iter().all(|kind| !find_request(kind).body.contains(['<', '@'])));

    let webhook = find_request("webhook");
    assert_eq!(
        webhook.headers["x-samovar-signature"],
        format!("sha256={}", hex::encode(compute_hmac("SECkey", &webhook.body)))
    );
    let feishu = parse_body("feishu");
    let key = format!("{}\nSECkey", feishu["timestamp"].as_str().unwrap());
    assert_eq!(feishu["sign"], BASE64_STANDARD.encode(compute_hmac(&key, "")));
    let query = find_request("dingtalk").uri.query().unwrap();
    let (timestamp, signature) = query.strip_prefix("key=1&timestamp=").unwrap().split_once("&sign=").unwrap();
    let signature = percent_encoding::percent_decode_str(signature).decode_utf8().unwrap();
    assert_eq!(signature, BASE64_STANDARD.encode(compute_hmac("SECkey", &format!("{timestamp}\nSECkey"))));

    for (name, status, body, expected_error) in [
        ("dingtalk", 200, r#"{"errcode":310000,"errmsg":"sign not match"}"#, "310000: sign not match"),
        ("wecom", 200, &format!(r#"{{"errcode":93000,"errmsg":"invalid {URL_SECRET}"}}"#), "93000"),
        ("wecom", 200, "<html>", "no result code"),
        ("feishu", 200, r#"{"code":19021,"msg":"sign match fail"}"#, "19021"),
        ("teams", 200, "Microsoft Teams endpoint returned HTTP error 429", "429"),
        ("slack", 410, "channel_is_archived", "410: channel_is_archived"),
        ("mail", 200, "", "cannot send mail"),
    ] {
        *receiver.response.lock() = (status, body.to_owned());
        let response = server.post(Route::SendTestAlert, json!({ "name": name }));
        assert!(response.status == 503 && response.to_text().contains(expected_error), "{}", response.to_text());
    }
    drop(receiver);
    assert_eq!(server.post(Route::SendTestAlert, json!({ "name": "webhook" })).status, 503);
    let overview = server.get(Route::ListSchedules).to_text();
    assert!(overview.contains("cannot connect") && !overview.contains(URL_SECRET) && !overview.contains("s3cret"));
}

#[test]
fn a_failed_delivery_is_shown_and_retried_after_a_restart() {
    let receiver = Receiver::start();
    receiver.response.lock().0 = 500;
    let server = start_scheduler();
    server.write_file("url.txt", &receiver.url);
    write_project_file(&server, &format!("{SCHEDULE}[alerts.hook]\ntype = 'wecom'\nurl = {{ file = 'url.txt' }}\n"));
    let long_name = "失败".repeat(2000);
    let job = Kjb::new().entry(&long_name, "FILE_EXISTS", &format!("<filename>{long_name}</filename>"));
    server.write_file("a.kjb", job.unconditional_hops(&["START", &long_name]).to_xml());
    let run_id = run_schedule(&server);
    let get_delivery = |server: &Server| get_overview(server).alert_targets.remove(0).deliveries.remove(0);
    assert_eq!(wait_until(|| get_delivery(&server).error), "the server responded with status 500");
    assert_eq!(get_delivery(&server).status, DeliveryStatus::Pending);

    let server = restart_scheduler(server);
    receiver.response.lock().0 = 200;
    wait_until(|| (get_delivery(&server).status == DeliveryStatus::Delivered).then_some(()));
    let [request] = &receiver.requests.lock().clone()[..] else { panic!("one request is accepted") };
    let body: Value = serde_json::from_str(&request.body).unwrap();
    let text = body["text"]["content"].as_str().unwrap();
    assert!(text.len() <= 2048 && text.ends_with(&format!("/?run={run_id}")), "{text}");
}
