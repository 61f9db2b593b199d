//! HTTPS with the server's own certificate.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::sync::Arc;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use crate::certificates::create_certificates;
use crate::harness::{Server, build_server_command};

/// Returns the response to a GET request, or an error unless `authority` has signed the server's certificate.
fn send_https_request(server: &Server, authority: &Path, origin: &str) -> std::io::Result<String> {
    let mut roots = rustls::RootCertStore::empty();
    roots.add(CertificateDer::from_pem_file(authority).unwrap()).unwrap();
    let config = rustls::ClientConfig::builder_with_provider(samovar_io::network::http::create_crypto_provider());
    let config = config.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots);
    let connection =
        rustls::ClientConnection::new(Arc::new(config.with_no_client_auth()), "127.0.0.1".try_into().unwrap());
    let socket = TcpStream::connect(&server.host)?;
    // Shorter than the server's handshake timeout.
    socket.set_read_timeout(Some(std::time::Duration::from_secs(8)))?;
    let mut stream = rustls::StreamOwned::new(connection.unwrap(), socket);
    let Server { host, token, .. } = server;
    write!(
        stream,
        "GET /api/workspace HTTP/1.1\r\nHost: {host}\r\nOrigin: {origin}\r\nAuthorization: Bearer {token}\r\n\r\n"
    )?;
    let mut status_line = [0; 12];
    stream.read_exact(&mut status_line)?;
    Ok(String::from_utf8_lossy(&status_line).into_owned())
}

#[test]
fn the_server_speaks_tls_beside_a_stalled_handshake_and_reloads_its_certificate() {
    let (certificates, renewed_certificates) = (create_certificates(), create_certificates());
    let get_path = |name: &str| certificates.resolve_path(name).display().to_string();
    let (certificate, key) = (get_path("server.pem"), get_path("server.key"));
    let server = Server::start_with(&["--tls-cert", &certificate, "--tls-key", &key]);
    let mut stalled_connection = TcpStream::connect(&server.host).unwrap();
    stalled_connection.write_all(&[0x16, 3, 1]).unwrap();
    let (authority, origin) = (certificates.resolve_path("authority.pem"), format!("https://{}", server.host));
    assert_eq!(send_https_request(&server, &authority, &origin).unwrap(), "HTTP/1.1 200");
    assert_eq!(send_https_request(&server, &authority, &origin.replace("https", "http")).unwrap(), "HTTP/1.1 403");

    // The new certificate is used only once its key is there too.
    std::fs::copy(renewed_certificates.resolve_path("server.pem"), &certificate).unwrap();
    assert!(send_https_request(&server, &authority, &origin).is_ok());
    std::fs::copy(renewed_certificates.resolve_path("server.key"), &key).unwrap();
    assert!(send_https_request(&server, &renewed_certificates.resolve_path("authority.pem"), &origin).is_ok());

    for (flags, expected_message) in [
        (&["--tls-cert", &certificate, "--tls-key", &get_path("stranger.key")][..], "cannot use the key"),
        (&["--tls-cert", &key, "--tls-key", &key], "contains no certificate"),
        (&["--tls-cert", &certificate, "--tls-key", &key, "--listen", "0.0.0.0"], "needs --public-url"),
    ] {
        let output = build_server_command(&server.home).args(flags).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains(expected_message), "{output:?}");
    }
}
