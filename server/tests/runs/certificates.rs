//! Certificates for servers on loopback.

use std::process::Command;

use crate::kettle::Ktr;

/// Returns a directory in which `authority.pem` has signed `server.pem` for 127.0.0.1, and `stranger.pem` is an
/// unrelated CA.
pub fn create_certificates() -> Ktr {
    let directory = Ktr::new();
    let signing_options = "-CA authority.pem -CAkey authority.key -addext subjectAltName=IP:127.0.0.1 \
                  -addext basicConstraints=CA:FALSE";
    for (name, extra_options) in [("authority", ""), ("stranger", ""), ("server", signing_options)] {
        let request = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key -out {name}.pem \
             -subj /CN={name} {extra_options}"
        );
        let output = Command::new("openssl")
            .current_dir(directory.directory())
            .args(request.split_whitespace())
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    directory
}
