//! The committed OpenAPI document. `make test-docs` checks that it is current.

use samovar_api::carte::CarteEndpoint;
use samovar_api::{Method, Route};
use serde_json::Value;

use crate::harness::Server;

fn read_document_text() -> String {
    std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/reference/openapi.json")).unwrap()
}

fn read_document() -> Value {
    serde_json::from_str(&read_document_text()).unwrap()
}

#[test]
fn the_document_has_exactly_the_routes_and_the_carte_endpoints() {
    let document = read_document();
    let paths = document["paths"].as_object().unwrap();
    assert_eq!(paths.len(), Route::ALL.len() + CarteEndpoint::ALL.len());
    for route in Route::ALL {
        let operation = &paths[route.path()][if route.method() == Method::Post { "post" } else { "get" }];
        let success_status = if route.method() == Method::Socket { "101" } else { "200" };
        assert!(operation["responses"][success_status].is_object(), "{route:?}");
        assert_eq!(operation["requestBody"].is_object(), route.method() == Method::Post, "{route:?}");
    }
    for endpoint in CarteEndpoint::ALL {
        assert!(paths[&format!("/kettle/{}", endpoint.name())]["get"].is_object(), "{endpoint:?}");
    }
}

#[test]
fn every_reference_resolves() {
    let document = read_document();
    let text = read_document_text();
    let pointers: Vec<&str> = text.split("\"$ref\": \"#").skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    assert!(pointers.len() > Route::ALL.len());
    for pointer in pointers {
        assert!(document.pointer(pointer).is_some(), "{pointer}");
    }
}

#[test]
fn a_response_has_the_keys_of_its_schema() {
    let document = read_document();
    let content = &document["paths"][Route::Workspace.path()]["get"]["responses"]["200"]["content"];
    let pointer = content["application/json"]["schema"]["$ref"].as_str().unwrap().trim_start_matches('#');
    let list_keys = |object: &Value| object.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    let response: Value = Server::start().get(Route::Workspace).parse_json();
    assert_eq!(list_keys(&response), list_keys(&document.pointer(pointer).unwrap()["properties"]));
}
