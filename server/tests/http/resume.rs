use samovar_api::Route;
use samovar_api::history::RunDetail;
use samovar_api::runs::{ResumePlan, RunId};
use samovar_shared::api::run::RunStatus;
use serde_json::json;

use crate::harness::Server;
use crate::job_file::Kjb;

#[test]
fn a_failed_job_is_resumed_once_from_its_saved_file() {
    let server = Server::start();
    let build_job = |created_file: &str| {
        let create = format!("<filename>{created_file}</filename><fail_if_file_exists>Y</fail_if_file_exists>");
        let job = Kjb::new().section("<parameters><parameter><name>DB_PASSWORD</name></parameter></parameters>");
        let job =
            job.entry("create", "CREATE_FILE", &create).entry("check", "FILE_EXISTS", "<filename>input</filename>");
        job.unconditional_hops(&["START", "create"]).on_success("create", "check").to_xml()
    };
    server.write_file("a.kjb", build_job("marker"));
    let start_run = |request| server.post_with_document(Route::StartRun, request, build_job("marker"));
    let id: RunId = start_run(json!({ "path": "a.kjb", "parameters": [["DB_PASSWORD", "hunter22"]] })).parse_json();
    assert_eq!(server.wait_for_completion(id).status, RunStatus::Failed);
    let read_plan = || server.post(Route::ReadResumePlan, id).parse_json::<Option<ResumePlan>>();
    assert_eq!(read_plan().unwrap().required_parameters, ["DB_PASSWORD"]);

    let resume = |name: &str| server.post(Route::ResumeRun, json!({ "id": id, "parameters": [[name, "hunter22"]] }));
    assert_eq!(resume("OTHER").status, 400);
    assert_eq!(server.post(Route::ResumeRun, json!({ "id": id })).status, 409);
    assert_eq!(server.post(Route::ResumeRun, json!({ "id": id + 1 })).status, 404);
    server.write_file("a.kjb", build_job("other"));
    let refusal = resume("DB_PASSWORD");
    assert_eq!(refusal.status, 409);
    assert!(refusal.to_text().contains("create"), "{}", refusal.to_text());

    server.write_file("a.kjb", build_job("marker"));
    server.write_file("input", "");
    let resumed_id: RunId = resume("DB_PASSWORD").parse_json();
    assert_eq!(server.wait_for_completion(resumed_id).status, RunStatus::Ok);
    assert_eq!(server.post(Route::ReadRunDetail, resumed_id).parse_json::<RunDetail>().run.resumed_run, Some(id));
    assert_eq!((read_plan(), resume("DB_PASSWORD").status), (None, 409));

    let started_id = start_run(json!({ "path": "a.kjb", "start_entry": "check" })).parse_json();
    assert_eq!(server.wait_for_completion(started_id).status, RunStatus::Ok);
    assert_eq!(start_run(json!({ "path": "a.kjb", "start_entry": "chek" })).status, 400);
}
