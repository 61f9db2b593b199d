//! Accepts connections, with or without TLS. Entry point: [`serve_connections`].
//!
//! Invariant: TLS handshakes are concurrent and time out, so a slow client delays no other.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use axum::Router;
use axum::serve::{Listener, ListenerExt};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use samovar_io::network::http::create_crypto_provider;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

/// A certificate chain and its key, which are loaded again when their files change.
pub struct TlsCertificate {
    /// The PEM files of the chain and of the key.
    paths: [PathBuf; 2],
    modified_times: [Option<SystemTime>; 2],
    acceptor: TlsAcceptor,
}

impl TlsCertificate {
    pub fn load(certificate_path: PathBuf, key_path: PathBuf) -> Result<Self> {
        let paths = [certificate_path, key_path];
        Ok(Self { modified_times: get_modified_times(&paths), acceptor: build_acceptor(&paths)?, paths })
    }

    fn reload_if_modified(&mut self) {
        let modified_times = get_modified_times(&self.paths);
        if std::mem::replace(&mut self.modified_times, modified_times) != modified_times {
            match build_acceptor(&self.paths) {
                Ok(acceptor) => self.acceptor = acceptor,
                Err(error) => eprintln!("The previous TLS certificate stays in use: {error:#}"),
            }
        }
    }
}

fn get_modified_times(paths: &[PathBuf; 2]) -> [Option<SystemTime>; 2] {
    paths.each_ref().map(|path| path.metadata().and_then(|metadata| metadata.modified()).ok())
}

fn build_acceptor([certificate_path, key_path]: &[PathBuf; 2]) -> Result<TlsAcceptor> {
    let (certificate_name, key_name) = (certificate_path.display(), key_path.display());
    let chain = CertificateDer::pem_file_iter(certificate_path)
        .and_then(|certificates| certificates.collect::<Result<Vec<_>, _>>())
        .with_context(|| format!("cannot read the certificate {certificate_name}"))?;
    ensure!(!chain.is_empty(), "{certificate_name} contains no certificate in PEM format");
    let key = PrivateKeyDer::from_pem_file(key_path)
        .with_context(|| format!("cannot read an unencrypted private key in PEM format from {key_name}"))?;
    let mut config = rustls::ServerConfig::builder_with_provider(create_crypto_provider())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, key)
        .with_context(|| format!("cannot use the key {key_name} with the certificate {certificate_name}"))?;
    config.alpn_protocols = vec![b"http/1.1".to_vec()];
    Ok(TlsAcceptor::from(Arc::new(config)))
}

struct TlsListener {
    listener: TcpListener,
    certificate: TlsCertificate,
    handshakes: JoinSet<Option<(TlsStream<TcpStream>, SocketAddr)>>,
}

impl Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            tokio::select! {
                (stream, address) = Listener::accept(&mut self.listener) => {
                    self.certificate.reload_if_modified();
                    let handshake = tokio::time::timeout(HANDSHAKE_TIMEOUT, self.certificate.acceptor.accept(stream));
                    self.handshakes.spawn(async move { Some((handshake.await.ok()?.ok()?, address)) });
                }
                Some(result) = self.handshakes.join_next() => {
                    if let Ok(Some(connection)) = result {
                        return connection;
                    }
                }
            }
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }
}

pub async fn serve_connections(
    listener: TcpListener,
    certificate: Option<TlsCertificate>,
    router: Router,
) -> io::Result<()> {
    let service = router.into_make_service_with_connect_info::<SocketAddr>();
    // Nagle's algorithm would delay the small counter and preview messages.
    match certificate {
        Some(certificate) => {
            let listener = TlsListener { listener, certificate, handshakes: JoinSet::new() };
            axum::serve(listener.tap_io(|stream| drop(stream.get_ref().0.set_nodelay(true))), service).await
        }
        None => axum::serve(listener.tap_io(|stream| drop(stream.set_nodelay(true))), service).await,
    }
}
