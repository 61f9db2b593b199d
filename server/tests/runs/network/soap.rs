//! Web services lookup.

use serde_json::json;

use super::Server;
use crate::entries::build_tags;
use crate::kettle::Ktr;

/// `parameters` and `results` are lists of `name:xsdType`, in which each name is that of both the field and the element.
fn build_lookup(server: &Server, input: Ktr, settings: &str, parameters: &str, results: &str) -> Ktr {
    let build_fields = |list: &str| -> String {
        let pairs = list.split_whitespace().map(|pair| pair.split_once(':').unwrap());
        pairs
            .map(|(name, kind)| {
                format!("<field>{}</field>", build_tags(&format!("name={name} wsName={name} xsdType={kind}")))
            })
            .collect()
    };
    let tags = build_tags(&format!("{settings} wsURL=http://127.0.0.1:{}/wsdl callStep=1", server.port));
    let xml = format!(
        "{tags}<fieldsIn>{}</fieldsIn><fieldsOut>{}</fieldsOut>",
        build_fields(parameters),
        build_fields(results)
    );
    input.step("call", "WebServiceLookup", &xml).hops(&["rows", "call"])
}

#[test]
fn each_response_mode_finds_its_rows_and_a_fault_fails_the_step() {
    let directory = Ktr::new();
    let server = Server::start("soap", directory.directory(), "");
    let build_double = |settings: &str, number: &str| {
        let input = Ktr::new().grid("rows", &["n:Integer"], &[&["1"], &[number]]);
        build_lookup(
            &server,
            input,
            &format!("{settings} wsOperation=Double passingInputData=Y"),
            "n:int",
            "DoubleResult:decimal",
        )
    };
    for mode in ["wsOutFieldArgument=DoubleResult", "wsOutFieldContainer=DoubleResponse", "compatible=N"] {
        assert_eq!(build_double(mode, "21").run().get_rows("call"), &json!([[1, "2"], [21, "42"]]), "{mode}");
    }
    build_double("", "-1").run().assert_failed("call", "s:Client: n is negative");
    build_double("wsOperation=Triple", "1").run().assert_failed("call", "its operations are Double, Echo, Stall");
    assert!(build_double("", "1").capture_output("preview test.ktr call").contains("does not send POST requests"));
    assert!(
        build_double("wsOperation=Stall", "1")
            .capture_output("run test.ktr --timeout 0.5")
            .contains("the time limit has passed")
    );

    // The last request has fewer rows than the others.
    let rows: [&[&str]; 3] =
        [&["<a>&数", "Y", "2024-02-29", "t1"], &["", "N", "", "t2"], &["c", "", "2024-03-01", "t3"]];
    let input = Ktr::new().grid("rows", &["text", "flag:Boolean", "day:Date:yyyy-MM-dd", "token"], &rows);
    let settings = "wsOperation=Echo compatible=N wsInFieldContainer=list wsInFieldArgument=item callStep=2";
    let parameters = "text:string flag:boolean day:date token:string";
    let output =
        build_lookup(&server, input, settings, parameters, "text:string flag:boolean day:string token:string").run();
    let expected_rows =
        json!([["<a>&数", true, "2024-02-29", "t1"], [null, false, null, "t1"], ["c", null, "2024-03-01", "t3"]]);
    assert_eq!(output.get_rows("call"), &expected_rows);
}
