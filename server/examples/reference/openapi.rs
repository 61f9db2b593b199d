//! The OpenAPI 3.1 document of the route table and of Carte's endpoints.

use regex::Regex;
use samovar_api::carte::CarteEndpoint;
use samovar_api::{BodySchema, ErrorResponse, MAX_REQUEST_BYTES, Method, Route, SOCKET_PROTOCOL, SOCKET_TOKEN_PREFIX};
use samovar_shared::document::Kind;
use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

pub fn render_document() -> anyhow::Result<String> {
    let mut generator = SchemaSettings::draft2020_12()
        .with(|settings| settings.definitions_path = "/components/schemas".into())
        .into_generator();
    let mut paths = Map::new();
    for &route in Route::ALL {
        let method = if route.method() == Method::Post { "post" } else { "get" };
        paths.insert(route.path().to_owned(), json!({ method: build_operation(route, &mut generator) }));
    }
    for endpoint in CarteEndpoint::ALL {
        paths.insert(format!("/kettle/{}", endpoint.name()), build_carte_path(endpoint));
    }
    let error_schema = generator.subschema_for::<ErrorResponse>();
    let document = json!({
        "openapi": "3.1.0",
        "info": { "title": "Samovar", "version": env!("CARGO_PKG_VERSION"), "description": describe_api() },
        "servers": [{ "url": "http://127.0.0.1:7267" }],
        "security": [{ "token": [] }],
        "paths": paths,
        "components": {
            "schemas": generator.take_definitions(true),
            "responses": {
                "Error": {
                    "description": "An error. A request that is malformed, or that does not match its schema, may get plain text instead.",
                    "content": { "application/json": { "schema": error_schema } },
                },
                "CarteError": build_xml_response("`<webresult>`, with the `result` ERROR and a `message`."),
            },
            "securitySchemes": {
                "token": { "type": "http", "scheme": "bearer", "description": "The token in the URL that Samovar prints or, with accounts, a session or an API token. `x-role` is the least role of an operation." },
                "carte": { "type": "http", "scheme": "basic", "description": "The user and password of `samovar carte` or, with accounts, a user and an API token." },
            },
        },
    });
    // The descriptions are doc comments, whose links to Rust items have no target here.
    let rustdoc_link = Regex::new(r"\[(`[^`]+`)\](\([\w:]+\))?")?;
    Ok(rustdoc_link.replace_all(&serde_json::to_string_pretty(&document)?, "$1").into_owned() + "\n")
}

fn describe_api() -> String {
    format!(
        "The routes under `/api` serve the web UI, and may change in any release. The endpoints under `/kettle` are \
        those of Carte, and only `samovar carte` serves them.\n\n\
        A request body is limited to {} MB. A body of type `application/octet-stream` is one line of JSON, a line feed, \
        and then the bytes of a Kettle file; `x-json-header` is the schema of that line.\n\n\
        A WebSocket uses the subprotocol `{SOCKET_PROTOCOL}`, and can send the token as a second subprotocol, \
        `{SOCKET_TOKEN_PREFIX}TOKEN`; `x-message` is the schema of its messages.",
        MAX_REQUEST_BYTES >> 20
    )
}

fn build_operation(route: Route, generator: &mut SchemaGenerator) -> Value {
    let schema = route.build_schema(generator);
    let mut operation = json!({
        "operationId": format!("{route:?}"),
        "tags": ["Web UI"],
        "description": schema.description,
        "x-role": route.role(),
        "responses": { "default": { "$ref": "#/components/responses/Error" } },
    });
    match schema.request {
        Some(BodySchema::QueryId(schema)) => {
            operation["parameters"] = json!([{ "name": "id", "in": "query", "required": true, "schema": schema }]);
        }
        Some(body) => operation["requestBody"] = json!({ "required": true, "content": build_content(body) }),
        None => {}
    }
    match schema.response {
        BodySchema::Messages(schema) => {
            operation["responses"]["101"] = json!({ "description": "A WebSocket.", "x-message": schema });
        }
        body => operation["responses"]["200"] = json!({ "description": "Success.", "content": build_content(body) }),
    }
    operation
}

fn build_content(body: BodySchema) -> Value {
    match body {
        BodySchema::Json(schema) => json!({ "application/json": { "schema": schema } }),
        BodySchema::JsonWithDocument(schema) => json!({ "application/octet-stream": { "x-json-header": schema } }),
        BodySchema::Messages(_) | BodySchema::QueryId(_) => unreachable!("only a WebSocket has this encoding"),
    }
}

fn build_xml_response(description: &str) -> Value {
    json!({ "description": description, "content": { "text/xml": { "schema": { "type": "string" } } } })
}

/// Returns the description of `endpoint`, and that of its response.
fn describe_carte_endpoint(endpoint: CarteEndpoint) -> (&'static str, &'static str) {
    const WEB_RESULT: &str = "`<webresult>`, with the `result` OK, a `message` and the run's `id`.";
    match endpoint {
        CarteEndpoint::Execute(Kind::Job) => {
            ("Queues a job. Any other key sets a parameter or a variable.", WEB_RESULT)
        }
        CarteEndpoint::Execute(Kind::Transformation) => (
            "Runs a transformation, and responds when it has ended. Any other key sets a parameter or a variable.",
            "The output of the steps with \"Pass output to servlet\", as plain text. Without such a step, `<webresult>`.",
        ),
        CarteEndpoint::RunStatus(Kind::Job) => (
            "Returns the status and the log of a job.",
            "`<jobstatus>`, with `status_desc`, `error_desc`, the gzipped log in Base64 as `logging_string`, and the \
            `result` of a run that has ended.",
        ),
        CarteEndpoint::RunStatus(Kind::Transformation) => (
            "Returns the status and the log of a transformation.",
            "`<transstatus>`, with the elements of `<jobstatus>`, `paused`, and each step's counters in `stepstatuslist`.",
        ),
        CarteEndpoint::Stop(_) => ("Requests that a run stops.", WEB_RESULT),
        CarteEndpoint::ServerStatus => (
            "Lists the active runs and the most recent finished ones.",
            "`<serverstatus>`, with `transstatuslist` and `jobstatuslist`.",
        ),
    }
}

/// Returns the name and the description of each parameter of `endpoint`, and whether it is required.
fn list_carte_parameters(endpoint: CarteEndpoint) -> Vec<(&'static str, &'static str, bool)> {
    let id = ("id", "The id of the run.", false);
    let name = ("name", "Without `id`, selects the latest run whose document name or file stem is this.", false);
    match endpoint {
        CarteEndpoint::Execute(kind) => vec![
            (
                if kind == Kind::Job { "job" } else { "trans" },
                "The file's path in the served directory. The extension is optional.",
                true,
            ),
            ("level", "The log level: Nothing, Error, Minimal, Basic, Detailed, Debug or Rowlevel.", false),
        ],
        CarteEndpoint::RunStatus(_) => vec![id, name, ("from", "The number of the first log line to return.", false)],
        CarteEndpoint::Stop(_) => vec![id, name],
        CarteEndpoint::ServerStatus => Vec::new(),
    }
}

/// Each endpoint takes its parameters from the query string, or from the form of a POST request.
fn build_carte_path(endpoint: CarteEndpoint) -> Value {
    let (description, response_description) = describe_carte_endpoint(endpoint);
    let mut response = build_xml_response(response_description);
    if endpoint == CarteEndpoint::Execute(Kind::Transformation) {
        response["content"]["text/plain"] = json!({ "schema": { "type": "string" } });
    }
    let mut query_parameters = Vec::new();
    let mut form_fields = Map::new();
    for (name, description, is_required) in list_carte_parameters(endpoint) {
        query_parameters.push(json!({
            "name": name, "in": "query", "description": description, "required": is_required, "schema": { "type": "string" },
        }));
        form_fields.insert(name.to_owned(), json!({ "type": "string", "description": description }));
    }
    let build_operation = |id: String| {
        json!({
            "operationId": id,
            "tags": ["Carte"],
            "description": description,
            "security": [{ "carte": [] }],
            "responses": { "200": response, "default": { "$ref": "#/components/responses/CarteError" } },
        })
    };
    let mut get_operation = build_operation(endpoint.name().to_owned());
    get_operation["parameters"] = query_parameters.into();
    let mut post_operation = build_operation(format!("{}Form", endpoint.name()));
    let form_schema = json!({ "type": "object", "properties": form_fields });
    post_operation["requestBody"] =
        json!({ "content": { "application/x-www-form-urlencoded": { "schema": form_schema } } });
    json!({ "get": get_operation, "post": post_operation })
}
