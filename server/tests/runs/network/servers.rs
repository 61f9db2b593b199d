//! Starts the servers of `e2e/servers` on loopback.

use std::io::{BufRead, BufReader, Lines};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::kettle::Ktr;

pub struct Server {
    process: Child,
    pub output: Lines<BufReader<ChildStdout>>,
    pub port: u16,
}

impl Server {
    pub fn start(kind: &str, directory: &Path, argument: impl AsRef<std::ffi::OsStr>) -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
        let mut python = Command::new(root.join("target/python/bin/python"));
        python.arg(root.join(format!("e2e/servers/{kind}_server.py"))).arg(argument).current_dir(directory);
        let mut process = python.stdout(Stdio::piped()).spawn().expect("`scripts/setup.sh test` installs the servers");
        let mut output = BufReader::new(process.stdout.take().unwrap()).lines();
        let port = output.next().expect("the server starts").unwrap().parse().unwrap();
        Self { process, output, port }
    }

    /// Kills the server, and returns the lines that it printed.
    pub fn finish(mut self) -> Vec<String> {
        self.process.kill().unwrap();
        self.output.by_ref().map(Result::unwrap).collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

/// Writes cert.pem and key.pem, a self-signed certificate for 127.0.0.1 and its key.
pub fn create_certificate(directory: &Ktr) {
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=test \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    let output = Command::new("openssl").args(request.split(' ')).current_dir(directory.directory()).output().unwrap();
    assert!(output.status.success());
}
