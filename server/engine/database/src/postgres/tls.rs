//! PostgreSQL's `sslmode`, and the TLS configuration for each of its values.

use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use samovar_core::error::{ErrorContext, StepError, StepResult, fail};
use samovar_io::network::http::create_crypto_provider;
use samovar_shared::connection::JdbcUrl;

use crate::driver::ConnectionConfig;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum SslMode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

impl SslMode {
    pub fn from_url(jdbc_url: &JdbcUrl) -> StepResult<Self> {
        let should_validate =
            jdbc_url.get_option("sslfactory").is_none_or(|factory| !factory.ends_with("NonValidatingFactory"));
        Ok(match (jdbc_url.get_option("sslmode").map(str::to_ascii_lowercase).as_deref(), jdbc_url.get_option("ssl")) {
            (Some("disable"), _) => Self::Disable,
            (Some("allow"), _) => Self::Allow,
            (Some("require"), _) => Self::Require,
            (Some("verify-ca"), _) => Self::VerifyCa,
            (Some("verify-full"), _) => Self::VerifyFull,
            (None, Some("true" | "")) if should_validate => Self::VerifyFull,
            (None, Some("true" | "")) => Self::Require,
            (Some("prefer") | None, _) => Self::Prefer,
            (Some(mode), _) => {
                fail!(
                    InvalidSetting,
                    "sslmode {mode:?} is not disable, allow, prefer, require, verify-ca or verify-full"
                )
            }
        })
    }
}

pub fn build_client_config(config: &ConnectionConfig, mode: SslMode) -> StepResult<ClientConfig> {
    let read_file = |option: &str| {
        let content = config
            .jdbc_url
            .get_option(option)
            .map(|name| config.io.files().read(&config.io.files().resolve_url(name)?));
        content.transpose().with_context(|| option)
    };
    let provider = create_crypto_provider();
    let mut verifier = Verifier { mode, chain_verifier: None };
    if mode >= SslMode::VerifyCa {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        let root_file = read_file("sslrootcert")?.unwrap_or_default();
        roots.add_parsable_certificates(CertificateDer::pem_slice_iter(&root_file).flatten());
        let builder = WebPkiServerVerifier::builder_with_provider(roots.into(), provider.clone());
        verifier.chain_verifier = Some(builder.build().map_err(StepError::new)?);
    }
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let builder = builder.map_err(StepError::new)?.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    match (read_file("sslcert")?, read_file("sslkey")?) {
        (None, None) => Ok(builder.with_no_client_auth()),
        (Some(certificates), Some(key)) => {
            let key = PrivateKeyDer::from_pem_slice(&key).map_err(StepError::new).with_context(|| "sslkey")?;
            let certificates = CertificateDer::pem_slice_iter(&certificates).flatten().collect();
            builder.with_client_auth_cert(certificates, key).map_err(StepError::new).with_context(|| "sslcert")
        }
        _ => fail!(InvalidSetting, "the options sslcert and sslkey must be set together"),
    }
}

/// Below `verify-ca` it accepts any certificate without parsing it, so X.509 version 1 works too. A handshake
/// signature proves nothing about a certificate that is not verified.
#[derive(Debug)]
struct Verifier {
    mode: SslMode,
    chain_verifier: Option<Arc<WebPkiServerVerifier>>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(verifier) = &self.chain_verifier else { return Ok(ServerCertVerified::assertion()) };
        match verifier.verify_server_cert(certificate, intermediates, host, ocsp_response, now) {
            Err(Error::InvalidCertificate(
                CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. },
            )) if self.mode == SslMode::VerifyCa => Ok(ServerCertVerified::assertion()),
            result => result,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let Some(verifier) = &self.chain_verifier else { return Ok(HandshakeSignatureValid::assertion()) };
        verifier.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let Some(verifier) = &self.chain_verifier else { return Ok(HandshakeSignatureValid::assertion()) };
        verifier.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        create_crypto_provider().signature_verification_algorithms.supported_schemes()
    }
}
