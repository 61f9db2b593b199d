//! Tests that need dedicated servers: TLS certificates and server crashes.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::json;

use super::*;
use crate::certificates::create_certificates;
use crate::kettle::send_signal;

/// A PostgreSQL and a MariaDB server with TLS. They exit when the script's standard input closes.
struct DedicatedServers {
    script: Child,
    certificate_files: Ktr,
    endpoints: String,
}

impl DedicatedServers {
    fn start() -> Self {
        Self::start_with_certificates(create_certificates())
    }

    fn start_with_certificates(certificate_files: Ktr) -> Self {
        let mut script = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/with-databases.sh"));
        script
            .env_remove("SAMOVAR_TEST_POSTGRES")
            .env_remove("SAMOVAR_TEST_MYSQL")
            .env("SAMOVAR_TEST_TLS", certificate_files.directory());
        script.args(["sh", "-c", "echo $SAMOVAR_TEST_POSTGRES $SAMOVAR_TEST_MYSQL; cat"]);
        let mut script = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let endpoints = BufReader::new(script.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        Self { script, certificate_files, endpoints }
    }

    /// The database is leaked instead of dropped, since its server may have exited by the end of the test.
    fn create_database(&self, kind: &'static str, script: &str) -> &'static TestDatabase {
        Box::leak(Box::new(TestDatabase::create_on_server(
            kind,
            self.endpoints.split(' ').nth(usize::from(kind == MYSQL)).unwrap(),
            script,
        )))
    }
}

impl Drop for DedicatedServers {
    fn drop(&mut self) {
        self.script.wait().unwrap();
    }
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Verification {
    Disabled,
    Issuer,
    Host,
}

#[test]
fn certificate_verification_matches_each_jdbc_driver() {
    let servers = DedicatedServers::start();
    let postgres = servers.create_database(POSTGRES, "");
    let mysql = servers.create_database(MYSQL, "");
    for (db, driver, options, verification) in [
        (postgres, "postgresql", "sslmode=require", Verification::Disabled),
        (postgres, "postgresql", "sslmode=verify-ca", Verification::Issuer),
        (postgres, "postgresql", "sslmode=verify-full", Verification::Host),
        (postgres, "postgresql", "ssl=true", Verification::Host),
        (mysql, "mysql", "sslMode=REQUIRED", Verification::Disabled),
        (mysql, "mysql", "useSSL=true&verifyServerCertificate=true", Verification::Issuer),
        (mysql, "mysql", "sslMode=VERIFY_IDENTITY", Verification::Host),
        (mysql, "mariadb", "useSSL=true&trustServerCertificate=true", Verification::Disabled),
        (mysql, "mariadb", "useSSL=true&disableSslHostnameVerification=true", Verification::Issuer),
        (mysql, "mariadb", "useSSL=true", Verification::Host),
    ] {
        let (trust_option, encryption_query) = match db.kind {
            POSTGRES => ("sslrootcert", "select count(*) from pg_stat_ssl where ssl and pid = pg_backend_pid()"),
            _ => (
                "serverSslCert",
                "select count(*) from information_schema.session_status where variable_name = 'SSL_CIPHER' and variable_value > ''",
            ),
        };
        for (host, issuer, should_connect) in [
            ("127.0.0.1", "authority.pem", true),
            ("localhost", "authority.pem", verification < Verification::Host),
            ("127.0.0.1", "stranger.pem", verification < Verification::Issuer),
        ] {
            let issuer = servers.certificate_files.resolve_path(issuer);
            let url =
                format!("jdbc:{driver}://{host}:{}/{}?{options}&{trust_option}={}", db.port, db.name, issuer.display());
            let ktr = Ktr::new().section(&db.build_connection_xml(&[("CUSTOM_URL", &url)]).replace(db.kind, "GENERIC"));
            let run_output = ktr
                .step("read", "TableInput", &build_sql_settings(encryption_query))
                .step("next", "Dummy", "")
                .hops(&["read", "next"])
                .run();
            assert_eq!(run_output.recording["status"] == "ok", should_connect, "{url}\n{}", run_output.log);
            match should_connect {
                true => assert_eq!(run_output.get_rows("read"), &json!([[1]]), "{url}"),
                false => run_output.assert_failed("read", "certificate"),
            }
        }
    }
}

#[test]
fn the_default_mode_connects_despite_an_old_certificate_or_hostnossl() {
    let certificate_files = create_certificates();
    // Without extensions the certificate has X.509 version 1. OpenSSL 3.2 and later need -x509v1 for that.
    let request = "req -config /dev/null -key server.key -subj /CN=old -out server.pem";
    let create_certificate = |format: &str| {
        Command::new("openssl")
            .current_dir(certificate_files.directory())
            .args(request.split(' '))
            .arg(format)
            .output()
            .unwrap()
    };
    assert!(create_certificate("-x509v1").status.success() || create_certificate("-x509").status.success());
    let servers = DedicatedServers::start_with_certificates(certificate_files);
    let run_query = |db: &TestDatabase, query: &str| {
        db.create_ktr()
            .step("read", "TableInput", &build_sql_settings(query))
            .step("next", "Dummy", "")
            .hops(&["read", "next"])
            .run()
    };
    let run_output = run_query(servers.create_database(MYSQL, ""), "select 1");
    assert_eq!(run_output.get_rows("read"), &json!([[1]]));
    assert!(run_output.log.contains("connected without TLS"), "{}", run_output.log);

    let postgres = servers.create_database(POSTGRES, "");
    let is_encrypted = || {
        run_query(postgres, "select ssl from pg_stat_ssl where pid = pg_backend_pid()").get_rows("read")[0][0] == true
    };
    assert!(is_encrypted());
    std::fs::write(&postgres.query_rows("show hba_file")[0], "hostnossl all all 127.0.0.1/32 trust\n").unwrap();
    postgres.execute("select pg_reload_conf()");
    wait_until(|| (!is_encrypted()).then_some(()));
}

#[test]
fn a_server_that_crashes_during_a_load_fails_the_run() {
    let servers = DedicatedServers::start();
    for kind in SERVER_KINDS {
        let db = servers.create_database(kind, "create table t(n int)");
        let ktr = db.create_ktr().number_sequence("in", u64::MAX, "").step(
            "write",
            "TableOutput",
            &build_output_settings("t", 1000),
        );
        let ktr = with_error_hop(ktr.hops(&["in", "write"]), "");
        let run_output = std::thread::scope(|scope| {
            let run = scope.spawn(|| ktr.run());
            wait_until(|| db.query_rows("select 1 from t limit 1").pop());
            // When one PostgreSQL process is killed, the server terminates all of them and recovers from the WAL.
            let process_id = match kind {
                POSTGRES => db.query_rows("select pg_backend_pid()").remove(0),
                _ => std::fs::read_to_string(&db.query_rows("select @@pid_file")[0]).unwrap(),
            };
            send_signal("KILL", process_id.trim());
            run.join().unwrap()
        });
        run_output.assert_failed("write", "rows had been committed");
        if kind == POSTGRES {
            let query_row_count = || {
                db.create_ktr()
                    .step("read", "TableInput", &build_sql_settings("select count(*), max(n) from t"))
                    .step("next", "Dummy", "")
                    .hops(&["read", "next"])
                    .run()
            };
            let recovered =
                wait_until(|| Some(query_row_count()).filter(|run_output| run_output.recording["status"] == "ok"));
            let actual = &recovered.get_rows("read")[0];
            let reported_range = super::interruptions::parse_committed_range(&run_output.log).unwrap();
            let stored_count = actual[0].as_u64().unwrap() as usize;
            assert!(
                actual[0] == actual[1] && stored_count.is_multiple_of(1000) && reported_range.contains(&stored_count),
                "{actual}\n{}",
                run_output.log
            );
        }
    }
}
