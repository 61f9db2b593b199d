use super::Server;
use crate::kettle::{Ktr, RunOutput};

/// Sends one request for each of `paths`, from one step.
fn send_requests(step_type: &str, settings: &str, paths: &[&str]) -> RunOutput {
    let directory = Ktr::new();
    let server = Server::start("http", directory.directory(), "");
    let urls: Vec<_> = paths.iter().map(|path| format!("http://127.0.0.1:{}{path}", server.port)).collect();
    let rows: Vec<_> = urls.iter().map(|url| [url.as_str()]).collect();
    let settings =
        format!("{settings}<urlInField>Y</urlInField><urlField>url</urlField><result><name>body</name></result>");
    let grid = directory.grid("urls", &["url"], &rows.iter().map(|row| &row[..]).collect::<Vec<_>>());
    grid.step("call", step_type, &settings).hops(&["urls", "call"]).run()
}

fn get_bodies(output: &RunOutput) -> Vec<String> {
    output.get_rows("call").as_array().unwrap().iter().map(|row| row[1].as_str().unwrap().to_owned()).collect()
}

#[test]
fn cookies_last_for_one_row_and_a_get_is_retried_on_a_closed_connection() {
    let output = send_requests("HTTP", "", &["/login", "/cookie", "/headers"]);
    assert_eq!(get_bodies(&output), ["token=7", "no cookie", "read"]);
}

#[test]
fn an_empty_post_has_a_content_length_and_is_never_retried() {
    assert_eq!(get_bodies(&send_requests("Rest", "<method>POST</method>", &["/length"])), ["0"]);
    send_requests("Rest", "<method>POST</method>", &["/length"; 20]).assert_failed("call", "POST http://");
}

#[test]
fn deflate_is_decoded_with_or_without_the_zlib_header() {
    assert!(get_bodies(&send_requests("HTTP", "", &["/zlib", "/raw"])) == vec!["content ".repeat(20_000); 2]);
    send_requests("HTTP", "", &["/truncated"]).assert_failed("call", "the deflate body is truncated");
}

#[test]
fn a_digest_challenge_is_authenticated_with_the_credentials() {
    let build_credentials = |password| format!("<httpLogin>ana</httpLogin><httpPassword>{password}</httpPassword>");
    assert_eq!(get_bodies(&send_requests("HTTP", &build_credentials("s3cret"), &["/digest?a=1"])), ["authenticated"]);
    send_requests("HTTP", &build_credentials("mistaken"), &["/digest"]).assert_failed("call", "401 Unauthorized");
}
