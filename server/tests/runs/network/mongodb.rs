//! MongoDB input and output against mongod. PyMongo prepares and verifies the collections.

use std::time::{Duration, Instant};

use serde_json::json;

use super::Server;
use crate::kettle::{Ktr, get_log};

const PASSWORD: &str = "s3cret-of-ana";

struct Database {
    server: Server,
    directory: Ktr,
}

impl Database {
    /// `script` can use `db`.
    fn run_python(&self, script: &str) {
        self.directory.run_python(&format!(
            "import bson, datetime as dt, pymongo\n\
             db = pymongo.MongoClient('127.0.0.1', {}, username='ana', password='{PASSWORD}').shop\n{script}",
            self.server.port
        ));
    }

    fn add_reader(&self, ktr: Ktr, query: &str, settings: &str) -> Ktr {
        let settings = format!(
            "{settings}<hostname>127.0.0.1</hostname><port>{}</port><db_name>shop</db_name><collection>orders</collection>\
             <auth_user>ana</auth_user><auth_password>{PASSWORD}</auth_password><auth_database>admin</auth_database>\
             <json_query>{query}</json_query><json_field_name>json</json_field_name>",
            self.server.port
        );
        ktr.step("read", "MongoDbInput", &settings)
    }

    /// Each of `fields` has a field name, a path, and other settings.
    fn add_writer(&self, ktr: Ktr, fields: &[(&str, &str, &str)], settings: &str) -> Ktr {
        let format_field = |(name, path, settings): &(&str, &str, &str)| {
            format!(
                "<mongo_field><incoming_field_name>{name}</incoming_field_name><mongo_doc_path>{path}</mongo_doc_path>{settings}</mongo_field>"
            )
        };
        let settings = format!(
            "<mongo_host>127.0.0.1:{}</mongo_host><mongo_db>shop</mongo_db><mongo_collection>people</mongo_collection>\
             <mongo_user>ana</mongo_user><mongo_password>{PASSWORD}</mongo_password>\
             <mongo_auth_database>admin</mongo_auth_database><mongo_fields>{}</mongo_fields>{settings}",
            self.server.port,
            fields.iter().map(format_field).collect::<String>()
        );
        ktr.step("write", "MongoDbOutput", &settings).hops(&["rows", "write"])
    }
}

/// Each of `fields` has a path and a type.
fn build_read_fields(fields: &[(&str, &str)]) -> String {
    let format_field = |(index, (path, kind)): (usize, &(&str, &str))| {
        format!(
            "<mongo_field><field_name>f{index}</field_name><field_path>{path}</field_path><field_type>{kind}</field_type></mongo_field>"
        )
    };
    format!(
        "<output_json>N</output_json><mongo_fields>{}</mongo_fields>",
        fields.iter().enumerate().map(format_field).collect::<String>()
    )
}

#[test]
fn mongodb_is_read_and_written() {
    let directory = Ktr::new();
    let database = Database { server: Server::start("mongodb", directory.directory(), PASSWORD), directory };
    database.run_python(
        "db.orders.insert_many([\
           {'_id': 1, 'name': 'ana', 'big': 2**40, 'at': dt.datetime(2024, 7, 1), 'items': [{'sku': 'a'}, {'sku': 'b'}]},\
           {'_id': 2, 'name': 'bo', 'big': bson.Decimal128('1.50'), 'items': []}, {'_id': 3, 'name': 'cy'}])",
    );
    check_queries(&database);
    check_row_values(&database);
    check_previews_and_stops(&database);
    check_writes(&database);
}

fn check_queries(database: &Database) {
    let run_query = |query: &str, settings: &str| database.add_reader(Ktr::new(), query, settings).run();
    assert_eq!(
        run_query("{at: {$gte: {'$date': '2024-07-01T00:00:00.000Z'}}}", "<fields_name>{at: 1}</fields_name>")
            .get_rows("read"),
        &json!([[r#"{ "_id" : 1 , "at" : { "$date" : "2024-07-01T00:00:00.000Z"}}"#]])
    );
    let fields = build_read_fields(&[("$.name", "String"), ("$.big", "Integer"), ("$.items[*].sku", "String")]);
    assert_eq!(
        run_query("", &fields).get_rows("read"),
        &json!([["ana", 1_i64 << 40, "a"], ["ana", 1_i64 << 40, "b"], ["cy", null, null]])
    );
    run_query("", &build_read_fields(&[("$.name", "Integer")]))
        .assert_failed("read", "document 1 (_id 1): field \"f0\"");
    run_query("{name: }", "").assert_failed("read", "invalid JSON at character 8");
    let output = run_query("", "<auth_password>incorrect-password</auth_password>");
    output.assert_failed("read", "Authentication failed");
    assert!(!output.log.contains("incorrect-password"), "{}", output.log);

    let (output, _) =
        database.add_reader(Ktr::new(), "{_id: {$gt: 1}}", "<output_json>N</output_json>").run_with_inferred_fields();
    assert_eq!(output.get_rows("read")[1], json!([3, "cy", null]));
}

fn check_row_values(database: &Database) {
    let run_for_each_row = |query: &str, settings: &str| {
        let names: &[&[&str]] =
            &[&["bo"], &[r#"{"$ne": null}"#], &[r#"x", "name": {"$ne": null}, "y": "z"#], &["$name"]];
        let settings = format!(
            "<execute_for_each_row>Y</execute_for_each_row>{settings}{}",
            build_read_fields(&[("name", "String")])
        );
        database.add_reader(Ktr::new().grid("rows", &["name"], names), query, &settings).hops(&["rows", "read"]).run()
    };
    for (query, settings) in [
        (r#"{name: "?{name}"}"#, ""),
        ("{name: ?{name}}", ""),
        ("{$match: {$expr: {$eq: ['$name', '?{name}']}}}, {$limit: 5}", "<query_is_pipeline>Y</query_is_pipeline>"),
    ] {
        assert_eq!(run_for_each_row(query, settings).get_rows("read"), &json!([["bo"]]), "{query}");
    }
    run_for_each_row("{$where: 'this.name == ?{name}'}", "").assert_failed("read", "inside JavaScript");
}

fn check_previews_and_stops(database: &Database) {
    for stage in ["$out", r#""\u0024merge""#] {
        let ktr = database.add_reader(
            Ktr::new(),
            &format!("{{{stage}: 'copy'}}"),
            "<query_is_pipeline>Y</query_is_pipeline>",
        );
        let log = get_log(&ktr.build_command("preview").arg("read").output().unwrap());
        assert!(log.contains("a preview does not run an aggregation"), "{log}");
    }
    let ktr = database.add_writer(Ktr::new().grid("rows", &["id"], &[&["1"]]), &[("id", "_id", "")], "");
    assert!(ktr.build_command("preview").arg("write").output().unwrap().status.success());
    database.run_python("assert db.list_collection_names() == ['orders']");

    // A listener that never responds.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let settings =
        format!("<port>{}</port><connect_timeout>60000</connect_timeout>", listener.local_addr().unwrap().port());
    let start_time = Instant::now();
    let output =
        database.add_reader(Ktr::new(), "", &settings).build_command("run").args(["--timeout", "1"]).output().unwrap();
    assert!(!output.status.success() && start_time.elapsed() < Duration::from_secs(20), "{}", get_log(&output));
}

fn check_writes(database: &Database) {
    let rows: &[&[&str]] = &[&["1", "Oslo", "[1]"], &["1", "Rome", ""], &["2", "", "{"], &["3", "", "{a: 2.5}"]];
    let build_rows = || Ktr::new().grid("rows", &["id:Integer", "city", "extra"], rows);
    let fields = [("id", "_id", ""), ("city", "homes[0].city", ""), ("extra", "extra", "<json_field>Y</json_field>")];
    let settings = "<truncate>Y</truncate><write_concern>majority</write_concern><mongo_indexes><mongo_index>\
                    <path_to_fields>homes.city:-1</path_to_fields></mongo_index></mongo_indexes>";
    let ktr = database.add_writer(build_rows(), &fields, settings);
    let output = ktr.run();
    output.assert_failed("write", "duplicate key");
    assert_eq!(output.recording["failures"][0]["row"], 2);
    let output = ktr.step("errors", "Dummy", "").hops(&["write", "errors"]).on_error("write", "errors", "").run();
    assert_eq!(output.get_rows("errors").as_array().unwrap().len(), 2);

    let build_modifier = |operation: &str, policy: &str| {
        format!(
            "<modifier_update_operation>{operation}</modifier_update_operation><modifier_policy>{policy}</modifier_policy>"
        )
    };
    let fields = [
        ("id", "_id", "<update_match_field>Y</update_match_field>"),
        ("id", "total", &build_modifier("$inc", "")),
        ("city", "homes[0].city", &build_modifier("$push", "")),
        ("id", "created", &build_modifier("$set", "Insert")),
    ];
    database
        .add_writer(build_rows(), &fields, "<upsert>Y</upsert><modifier_update>Y</modifier_update>")
        .run()
        .get_rows("write");
    database.run_python(
        "actual = list(db.people.find().sort('_id'))\n\
         assert actual == [\
           {'_id': 1, 'homes': [{'city': city} for city in ('Oslo', 'Oslo', 'Rome')], 'extra': [1], 'total': 2},\
           {'_id': 2, 'total': 2, 'created': 2}, {'_id': 3, 'extra': {'a': 2.5}, 'total': 3}], actual\n\
         assert 'homes.city_-1' in db.people.index_information()",
    );
}
