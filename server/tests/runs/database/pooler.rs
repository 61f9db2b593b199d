//! Runs behind PgBouncer in transaction mode, where a backend serves one client after another.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};

use super::*;
use crate::kettle::send_signal;

struct PgBouncer {
    process: Child,
    /// The XML of a connection through it.
    connection: String,
    _config_directory: tempfile::TempDir,
}

impl PgBouncer {
    fn start(db: &TestDatabase) -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let config_directory = tempfile::tempdir().unwrap();
        let config_path = config_directory.path().join("pgbouncer.ini");
        let TestDatabase { name, host, port: server_port, user, .. } = db;
        let config = format!(
            "[databases]\n{name} = host={host} port={server_port} user={user}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n\
             listen_port = {port}\nunix_socket_dir =\nauth_type = any\npool_mode = transaction\ndefault_pool_size = 1\n"
        );
        std::fs::write(&config_path, config).unwrap();
        let mut command = Command::new("pgbouncer");
        command.env("PATH", std::env::var("PATH").unwrap() + ":/usr/sbin").arg(&config_path).stderr(Stdio::null());
        // It refuses to run as root.
        if std::os::unix::fs::MetadataExt::uid(&config_path.metadata().unwrap()) == 0 {
            command.args(["--user", "nobody"]);
        }
        let process = command.spawn().expect("run scripts/setup.sh test to install pgbouncer");
        let connection = db.build_connection_xml(&[]).replace(&format!(">{server_port}<"), &format!(">{port}<"));
        let pgbouncer = Self { process, connection, _config_directory: config_directory };
        wait_until(|| TcpStream::connect(("127.0.0.1", port)).ok());
        pgbouncer
    }

    fn build_reader(&self, query: &str) -> Ktr {
        let ktr = Ktr::new().section(&self.connection).step("read", "TableInput", &build_sql_settings(query));
        ktr.step("next", "Dummy", "").hops(&["read", "next"])
    }
}

impl Drop for PgBouncer {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

/// The pool has one backend, so no second session could cancel the query by its process ID.
#[test]
fn a_stop_cancels_the_query_through_the_pooler() {
    let db = TestDatabase::new(POSTGRES, "");
    let pgbouncer = PgBouncer::start(&db);
    let find_query = || {
        db.query_rows("select 1 from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'")
            .pop()
    };
    let ktr = pgbouncer.build_reader("select pg_sleep(600)");
    let mut run = ktr.build_command("run").stderr(Stdio::null()).spawn().unwrap();
    wait_until(find_query);
    send_signal("INT", run.id());
    assert!(!run.wait().unwrap().success());
    wait_until(|| find_query().is_none().then_some(()));
}

#[test]
fn a_preview_leaves_the_backend_writable_for_the_next_client() {
    let db = TestDatabase::new(POSTGRES, "create table t(k int)");
    let pgbouncer = PgBouncer::start(&db);
    assert!(pgbouncer.build_reader("select 1").build_command("preview").arg("read").output().unwrap().status.success());
    let ktr = Ktr::new().section(&pgbouncer.connection);
    add_writer(ktr, "TableOutput", &build_output_settings("t", 1), &["k:Integer"], &[&["1"], &["2"]])
        .run()
        .get_rows("write");
    assert_eq!(db.query_rows("select k from t"), ["1", "2"]);
}
