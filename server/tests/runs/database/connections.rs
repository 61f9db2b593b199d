use serde_json::json;

use super::*;
use crate::kettle::RunOutput;

fn add_reader(ktr: Ktr, query: &str) -> Ktr {
    ktr.step("read", "TableInput", &build_sql_settings(query)).step("next", "Dummy", "").hops(&["read", "next"])
}

fn run_query(connection: &str, query: &str) -> RunOutput {
    add_reader(Ktr::new().section(connection), query).run()
}

#[test]
fn shared_xml_takes_precedence_and_errors_name_it() {
    let db = TestDatabase::new(POSTGRES, "");
    let build_shared_xml = |connection: String| format!("<sharedobjects>{connection}</sharedobjects>");
    let invalid_connection = db.build_connection_xml(&[]).replace(&db.name, "gone");
    assert_eq!(
        add_reader(
            Ktr::new()
                .section(&invalid_connection)
                .file(".kettle/shared.xml", build_shared_xml(db.build_connection_xml(&[]))),
            "select 1"
        )
        .run()
        .get_rows("read"),
        &json!([[1]])
    );
    let run_output =
        add_reader(db.create_ktr().file(".kettle/shared.xml", build_shared_xml(invalid_connection)), "select 1").run();
    run_output.assert_failed("read", "shared.xml): ");
    run_output.assert_failed("read", "refused the database \"gone\"");
}

#[test]
fn jndi_names_and_jdbc_urls_resolve_to_the_database() {
    for (kind, driver) in [(POSTGRES, "postgresql"), (MYSQL, "mariadb")] {
        let db = TestDatabase::new(kind, "create table t(k int); insert into t values (7)");
        let url = format!("jdbc:{driver}://{}:{}/{}", db.host, db.port, db.name);
        let generic = db.build_connection_xml(&[("CUSTOM_URL", &url)]).replace(kind, "GENERIC");
        assert_eq!(run_query(&generic, "select * from t").get_rows("read"), &json!([[7]]));

        let jndi = format!(
            "<connection><name>db</name><type>{kind}</type><access>JNDI</access><database>Shop</database></connection>"
        );
        let properties = format!("Shop/type=javax.sql.DataSource\nShop/url={url}\nShop/user={}\n", db.user);
        assert_eq!(
            add_reader(Ktr::new().section(&jndi).file("simple-jndi/jdbc.properties", properties), "select * from t")
                .run()
                .get_rows("read"),
            &json!([[7]])
        );
        run_query(&jndi, "select 1").assert_failed("read", "the JNDI name \"Shop\" is not in");
    }
}

#[test]
fn a_password_may_be_encoded_in_a_variable_and_is_never_shown() {
    for kind in SERVER_KINDS {
        let db = TestDatabase::new(kind, "");
        db.execute(&match kind {
            POSTGRES => "drop role if exists with_password; create role with_password login password 'pässword-1'".to_owned(),
            _ => format!("create user if not exists with_password@localhost, with_password@'127.0.0.1'; \
                alter user with_password@localhost identified by 'pässword-1', with_password@'127.0.0.1' identified by 'pässword-1'; \
                grant all on {}.* to with_password@localhost, with_password@'127.0.0.1'", db.name),
        });
        let connection = db
            .build_connection_xml(&[])
            .replace(&format!(">{}<", db.user), ">with_password<")
            .replace("<password/>", "<password>${SECRET}</password>");
        let run = |password: &str, query: &str| {
            let properties = format!("SECRET={}", samovar_shared::password::encode(password, &Variables::new()));
            add_reader(Ktr::new().section(&connection).file(".kettle/kettle.properties", properties), query).run()
        };
        assert_eq!(run("pässword-1", "select 1").get_rows("read"), &json!([[1]]));
        for run_output in [run("pässword-2", "select 1"), run("pässword-1", "select * from 'pässword-1'")] {
            assert!(
                run_output.recording["status"] == "failed" && !run_output.log.contains("pässword"),
                "{}",
                run_output.log
            );
        }
        run("wrong", "select 1").assert_failed("read", "refused the user \"with_password\" or the password");
    }
}

#[test]
fn a_connection_error_names_the_invalid_setting() {
    for kind in SERVER_KINDS {
        let db = TestDatabase::new(kind, "");
        let closed_port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let run_with_replacement = |old: &str, new: &str| {
            run_query(&db.build_connection_xml(&[]).replace(&format!(">{old}<"), &format!(">{new}<")), "select 1")
        };
        run_with_replacement(&db.port, &closed_port.to_string())
            .assert_failed("read", &format!("(defined in this file): nothing listens on port {closed_port}"));
        run_with_replacement(&db.port, "x1").assert_failed("read", "its port \"x1\"");
        run_with_replacement(&db.host, "${DB_HOST}")
            .assert_failed("read", "its host is \"${DB_HOST}\", which names a variable that is not set");
        run_with_replacement(&db.name, "gone").assert_failed("read", "refused the database \"gone\"");
        run_query(&db.build_connection_xml(&[]), "select * from lost").assert_failed("read", "lost");
        add_writer(
            db.create_ktr(),
            "TableOutput",
            &(build_output_settings("t", 1) + "<schema>nowhere</schema>"),
            &["k"],
            &[&["a"]],
        )
        .run()
        .assert_failed("write", "nowhere");
    }
}

#[test]
fn required_tls_does_not_fall_back_to_plaintext() {
    let db = TestDatabase::new(POSTGRES, "");
    run_query(&db.build_connection_xml(&[("option.sslmode", "require")]), "select 1")
        .assert_failed("read", "cannot set up TLS");
}

#[test]
fn a_missing_jdbc_driver_is_reported_before_any_step_runs() {
    let db = TestDatabase::new(SQLITE, "");
    let oracle = "<connection><name>old</name><type>ORACLE</type></connection>";
    let ktr = db.create_ktr().section(oracle).step("make", "ExecSQL", &build_sql_settings("create table t(k int)"));
    let run_output = ktr
        .step("read", "TableInput", &build_sql_settings("select 1").replace(">db<", ">old<"))
        .hops(&["make", "read"])
        .run();
    assert!(
        run_output.recording["status"] == "unsupported"
            && ["oracle.jdbc.driver.OracleDriver", "ojdbc8.jar", "SAMOVAR_CLASSPATH"]
                .iter()
                .all(|text| run_output.log.contains(text)),
        "{}",
        run_output.log
    );
    assert!(db.query_rows("select name from sqlite_master").is_empty());
}

#[test]
fn options_and_connect_sql_configure_the_session() {
    let db = TestDatabase::new(MYSQL, "set sql_mode = ''; create table t(d date); insert into t values ('0000-00-00')");
    run_query(&db.build_connection_xml(&[]), "select * from t").assert_failed("read", "zeroDateTimeBehavior");
    let attributes = [
        ("option.zeroDateTimeBehavior", "CONVERT_TO_NULL"),
        ("option.useTurbo", "true"),
        ("SQL_CONNECT", "set names gbk; set @n = 5"),
    ];
    let run_output = run_query(
        &db.build_connection_xml(&attributes),
        "select d, cast(@n as signed) n, 1 || 0 as either, '中' as text from t",
    );
    assert_eq!(run_output.get_rows("read"), &json!([[null, 5, 1, "中"]]));
    assert!(run_output.log.contains("the option \"useTurbo\" is unknown"), "{}", run_output.log);
}

#[test]
fn every_listed_option_is_in_the_manual() {
    let manual = include_str!("../../../../docs/reference/databases.md");
    for option in samovar_shared::connection::OPTIONS.iter().flat_map(|(.., names)| names.split(' ')) {
        assert!(manual.contains(&format!("`{option}`")), "{option}");
    }
}

#[test]
fn a_transactional_run_is_atomic() {
    for kind in ALL_KINDS {
        let db = TestDatabase::new(
            kind,
            "create table a(k int); create table t(k int); create table b(k int check (k < 3)); insert into a values (1), (2); insert into t values (0)",
        );
        let run = || {
            let ktr = db.create_ktr().info("<unique_connections>Y</unique_connections>").step(
                "read",
                "TableInput",
                &build_sql_settings("select k from a"),
            );
            let ktr = ktr
                .step("first", "TableOutput", &(build_output_settings("t", 1) + "<truncate>Y</truncate>"))
                .step("second", "TableOutput", &build_output_settings("b", 1));
            ktr.hops(&["read", "first", "second"]).run_with(&["--batch-rows", "1"])
        };
        run().get_rows("second");
        db.execute("insert into a values (3)");
        run().assert_failed("second", "0 rows had been committed");
        assert_eq!([db.query_rows("select * from t"), db.query_rows("select * from b")], [["1", "2"]; 2], "{kind}");
    }
}

#[test]
fn log_tables_provide_batch_ids_and_the_date_range() {
    for (kind, timestamp_type) in [(POSTGRES, "timestamp"), (MYSQL, "datetime(3)"), (SQLITE, "datetime")] {
        let counter_columns = "id_batch int, channel_id text, transname text, lines_read int, lines_written int, lines_updated int, \
                      lines_input int, lines_output int, lines_rejected int, errors int";
        let db = TestDatabase::new(
            kind,
            &format!(
                "create table runs({counter_columns}, status text, startdate {timestamp_type}, enddate {timestamp_type}, logdate {timestamp_type}, depdate {timestamp_type}, replaydate {timestamp_type}, log_field text); \
             create table steps({counter_columns}, log_date {timestamp_type}, stepname text, step_copy int)"
            ),
        );
        let tables = "<log><trans-log-table><connection>db</connection><table>runs</table>\
            <field><id>LINES_WRITTEN</id><enabled>Y</enabled><name>LINES_WRITTEN</name><subject>info</subject></field></trans-log-table>\
            <step-log-table><connection>db</connection><table>steps</table></step-log-table></log>";
        let info_fields = ["batch ID", "start date range", "end date range"]
            .map(|info_type| format!("<field><name>{info_type}</name><type>{info_type}</type></field>"));
        let run = |last_step_type: &str| {
            db.create_ktr()
                .info(tables)
                .step("info", "SystemInfo", &format!("<fields>{}</fields>", info_fields.concat()))
                .step("last", last_step_type, "")
                .hops(&["info", "last"])
                .run()
        };
        let first = run("Dummy");
        let _ = run("Abort");
        let third = run("Dummy");
        assert_eq!((&first.get_rows("info")[0][0], &third.get_rows("info")[0][0]), (&json!(0), &json!(2)), "{kind}");
        assert_eq!(third.get_rows("info")[0][1], first.get_rows("info")[0][2]);
        assert_eq!(
            db.query_rows("select id_batch, status, errors, lines_written from runs"),
            ["0|end|0|1", "1|stop|1|1", "2|end|0|1"]
        );
        assert_eq!(db.query_rows("select stepname, lines_read from steps where id_batch = 2"), ["info|1", "last|1"]);
    }
}
