//! The options of a server that control who can reach it: TLS, its public URL, and accounts.

use std::net::{IpAddr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use axum::http::Uri;
use samovar_api::accounts::Role;

use crate::http::{AllowedOrigins, AuthMiddleware, AuthMode, TlsCertificate};
use crate::service::accounts::{AccountStore, Authenticator, OidcProvider, OidcSettings};
use crate::service::generate_secret;

#[derive(clap::Args, Debug)]
pub struct AccessOptions {
    /// The https:// URL of a reverse proxy in front of Samovar
    #[arg(long, value_name = "URL", value_parser = parse_https_url)]
    proxy: Option<Uri>,
    /// Serve HTTPS with this certificate chain, in PEM format; it is reloaded when it changes
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The private key of --tls-cert, in PEM format
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// The https:// URL at which users reach a server that has --tls-cert
    #[arg(long, value_name = "URL", value_parser = parse_https_url, requires = "tls_cert", conflicts_with = "proxy")]
    public_url: Option<Uri>,
    /// Require logins instead of the token; see `samovar accounts`
    #[arg(long)]
    pub accounts: bool,
    /// The time from a login until its session expires
    #[arg(long, value_name = "HOURS", default_value_t = 12, requires = "accounts")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    session_hours: u16,
    /// Accept logins through the OpenID Connect provider with this issuer URL
    #[arg(long, value_name = "URL", requires_all = ["accounts", "oidc_client_id"])]
    oidc_issuer: Option<String>,
    /// Samovar's client ID at the provider
    #[arg(long, value_name = "ID", requires = "oidc_issuer")]
    oidc_client_id: Option<String>,
    /// A file containing the client secret [default: none, as for a public client]
    #[arg(long, value_name = "FILE", requires = "oidc_issuer")]
    oidc_client_secret_file: Option<PathBuf>,
    /// The scopes to request besides openid
    #[arg(
        long,
        value_name = "SCOPES",
        value_delimiter = ',',
        default_value = "email,profile",
        requires = "oidc_issuer"
    )]
    oidc_scopes: Vec<String>,
    /// The claim that holds the user name
    #[arg(long, value_name = "CLAIM", default_value = "email", requires = "oidc_issuer")]
    oidc_name_claim: String,
    /// The claim whose values --oidc-role maps to roles
    #[arg(long, value_name = "CLAIM", default_value = "groups", requires = "oidc_role")]
    oidc_role_claim: String,
    /// Grant ROLE to each user whose role claim has VALUE; repeatable
    #[arg(long, value_name = "VALUE=ROLE", value_parser = parse_role_mapping, requires = "oidc_issuer")]
    oidc_role: Vec<(String, Role)>,
}

fn parse_https_url(text: &str) -> Result<Uri> {
    let url: Uri = text.parse()?;
    if url.scheme_str() != Some("https") || url.path() != "/" || url.query().is_some() || text.contains('@') {
        bail!("expected an https:// URL with no path, such as https://samovar.example.com");
    }
    Ok(url)
}

fn parse_role_mapping(text: &str) -> Result<(String, Role), String> {
    let (value, role) = text.rsplit_once('=').ok_or("expected VALUE=ROLE, such as etl-developers=editor")?;
    Ok((value.to_owned(), role.parse()?))
}

/// Reads a password or another secret from `path`, without its final line ending.
pub fn read_secret_file(path: &Path) -> Result<String> {
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(text.trim_end_matches(['\r', '\n']).to_owned())
}

impl AccessOptions {
    /// Whether users know the server's URL in advance, so that another port is no substitute for the default one.
    pub fn has_fixed_url(&self) -> bool {
        self.accounts || self.proxy.is_some() || self.public_url.is_some()
    }

    pub fn validate_listen_address(&self, address: IpAddr) -> Result<()> {
        if address.is_loopback() || self.proxy.is_some() {
            return Ok(());
        }
        ensure!(
            self.tls_cert.is_some(),
            "listening on {address} would send tokens and passwords over the network unencrypted: \
             pass --tls-cert and --tls-key, name a TLS proxy with --proxy, or use an SSH tunnel"
        );
        ensure!(
            !address.is_unspecified() || self.public_url.is_some(),
            "listening on {address} needs --public-url, the URL at which users reach the server"
        );
        Ok(())
    }

    pub fn load_certificate(&self) -> Result<Option<TlsCertificate>> {
        let paths = self.tls_cert.clone().zip(self.tls_key.clone());
        paths.map(|(certificate_path, key_path)| TlsCertificate::load(certificate_path, key_path)).transpose()
    }

    pub async fn build_middleware(&self, socket_address: SocketAddr, data_directory: &Path) -> Result<AuthMiddleware> {
        let public_url = self.proxy.as_ref().or(self.public_url.as_ref());
        let origins = AllowedOrigins::new(socket_address, self.tls_cert.is_some(), public_url);
        let mode = if self.accounts {
            AuthMode::Accounts(Arc::new(self.build_authenticator(origins.get_public_url(), data_directory).await?))
        } else {
            AuthMode::Token(generate_secret()?)
        };
        Ok(AuthMiddleware { origins, mode, is_behind_proxy: self.proxy.is_some() })
    }

    async fn build_authenticator(&self, public_url: &str, data_directory: &Path) -> Result<Authenticator> {
        let provider =
            self.read_oidc_settings()?.map(|settings| OidcProvider::new(settings, public_url)).transpose()?;
        let store = AccountStore::open(data_directory).await?;
        if self.oidc_role.is_empty() && store.list_accounts().await?.is_empty() {
            eprintln!(
                "Nobody can log in yet. Add the first account with: samovar accounts add NAME --role admin --data-dir {}",
                data_directory.display()
            );
        }
        Ok(Authenticator::new(store, provider, Duration::from_hours(self.session_hours.into())))
    }

    fn read_oidc_settings(&self) -> Result<Option<OidcSettings>> {
        let Some((issuer, client_id)) = self.oidc_issuer.clone().zip(self.oidc_client_id.clone()) else {
            return Ok(None);
        };
        Ok(Some(OidcSettings {
            issuer,
            client_id,
            client_secret: self.oidc_client_secret_file.as_deref().map(read_secret_file).transpose()?,
            scopes: self.oidc_scopes.iter().filter(|scope| *scope != "openid").cloned().collect(),
            name_claim: self.oidc_name_claim.clone(),
            role_claim: self.oidc_role_claim.clone(),
            role_mappings: self.oidc_role.clone(),
        }))
    }
}
