//! Parses the URLs of archives and servers. No error message contains the URL, since it may hold a password.

use std::path::PathBuf;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use samovar_core::error::{StepResult, fail};
use samovar_core::log::Logger;
use samovar_shared::password;
use samovar_shared::secrets::find_url_password_range;
use samovar_shared::support::{FileScheme, Protocol, split_file_scheme};
use samovar_shared::variables::Variables;

use crate::network::http::{Credentials, HttpRequest, Method};
use crate::network::socket::Endpoint;

const USER_DELIMITERS: &AsciiSet = &CONTROLS.add(b'%').add(b'@').add(b':').add(b'/').add(b'\\').add(b'!').add(b' ');

/// Splits `ARCHIVE!/ENTRY` into the name of the archive and the absolute path of the entry.
pub fn split_archive_url(text: &str) -> (&str, PathBuf) {
    // Each nested archive has a separator of its own.
    let inner_names = std::iter::successors(Some(text), |name| match split_file_scheme(name) {
        Some((FileScheme::Archive(_), inner_name)) => Some(inner_name),
        _ => None,
    });
    let is_separator = |index: &usize| matches!(text.as_bytes().get(index + 1), None | Some(b'/' | b'\\'));
    let mut separator_indexes = text.match_indices('!').map(|(index, _)| index).filter(is_separator);
    match separator_indexes.nth(inner_names.count() - 1) {
        Some(index) => (&text[..index], decode_path(&text[index + 1..])),
        None => (text, "/".into()),
    }
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn decode_path(text: &str) -> PathBuf {
    path_clean::clean(format!("/{}", decode(&text.replace('\\', "/")).trim_start_matches('/')))
}

pub struct ServerAddress {
    pub protocol: Protocol,
    /// Has the user name, but no password and no default port.
    pub root_url: String,
    /// For S3, the host is the bucket.
    pub endpoint: Endpoint,
    pub user: String,
    /// `None` without a password.
    pub credentials: Option<Credentials>,
    /// Absolute. It stays percent-encoded for HTTP, where `%2F` differs from `/`.
    pub path: PathBuf,
    /// The query of an HTTP URL, including `?`.
    pub query: String,
}

impl ServerAddress {
    /// Registers the secrets of `url` with `logger`.
    pub fn parse(protocol: Protocol, url: &str, variables: &Variables, logger: &Logger) -> StepResult<Self> {
        let (scheme, default_port) = match protocol {
            Protocol::Http | Protocol::Https => return Self::parse_http(protocol, url, logger),
            Protocol::Sftp => ("sftp", 22),
            Protocol::Ftp => ("ftp", 21),
            Protocol::Ftps => ("ftps", 21),
            Protocol::S3 => ("s3", 0),
        };
        let Some((_, rest)) = url.split_once("://") else {
            fail!(InvalidSetting, "a {scheme}: URL must start with {scheme}://");
        };
        // The redaction rules decide where a password with an unescaped `/` or `@` ends.
        let user_info_length = find_url_password_range(url)
            .and_then(|range| range.end.checked_sub(url.len() - rest.len()))
            .filter(|length| rest[*length..].starts_with('@'))
            .or_else(|| rest.split('/').next()?.rfind('@'));
        let (user_info, location) =
            user_info_length.map_or(("", rest), |length| (&rest[..length], &rest[length + 1..]));
        let (user, encoded_password) = user_info.split_once(':').unwrap_or((user_info, ""));
        logger.register_secret(encoded_password);
        let user = decode(user);
        let mut credentials = (!encoded_password.is_empty())
            .then(|| (user.clone(), password::decode(&decode(encoded_password), variables)));
        let (mut authority, mut path) = location.split_once(['/', '\\']).unwrap_or((location, ""));
        if protocol == Protocol::S3 {
            // Spoon's dialogs write `s3n://s3n/BUCKET/KEY`.
            if ["s3", "s3a", "s3n"].contains(&authority) {
                (authority, path) = path.split_once('/').unwrap_or((path, ""));
            }
            if authority.is_empty()
                || !authority.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
            {
                fail!(
                    InvalidSetting,
                    "{authority:?} is not a bucket name; write s3://BUCKET/KEY, and set vfs.s3.endpoint for another server"
                );
            }
            let get_key =
                |name| variables.get(name).map(|key| password::resolve(key, variables)).filter(|key| !key.is_empty());
            credentials = credentials.or_else(|| get_key("vfs.s3.accessKey").zip(get_key("vfs.s3.secretKey")));
        }
        credentials.iter().for_each(|(_, password)| logger.register_secret(password));
        let (host, port) = authority.rsplit_once(':').filter(|_| !authority.ends_with(']')).unwrap_or((authority, ""));
        let mut endpoint = Endpoint::new(host.trim_matches(['[', ']']), port, default_port)?;
        let root_url = if protocol == Protocol::S3 {
            format!("s3://{authority}")
        } else {
            endpoint.host.make_ascii_lowercase();
            let authority = endpoint.to_string();
            format_root_url(scheme, &user, authority.strip_suffix(&format!(":{default_port}")).unwrap_or(&authority))
        };
        Ok(Self { protocol, root_url, endpoint, user, credentials, path: decode_path(path), query: String::new() })
    }

    fn parse_http(protocol: Protocol, url: &str, logger: &Logger) -> StepResult<Self> {
        let mut url = HttpRequest::new(Method::GET, url)?.url;
        let user = decode(url.username());
        let credentials = url.password().map(|password| (user.clone(), decode(password)));
        credentials.iter().for_each(|(_, password)| logger.register_secret(password));
        for (name, value) in url.query().unwrap_or_default().split('&').filter_map(|pair| pair.split_once('=')) {
            if name.to_ascii_lowercase().ends_with("signature") {
                logger.register_secret(value);
            }
        }
        _ = url.set_username("");
        _ = url.set_password(None);
        Ok(Self {
            protocol,
            root_url: format_root_url(url.scheme(), &user, url.authority()),
            endpoint: Endpoint {
                host: url.host_str().unwrap_or_default().trim_matches(['[', ']']).to_owned(),
                port: url.port_or_known_default().unwrap_or_default(),
            },
            user,
            credentials,
            path: url.path().into(),
            query: url.query().map(|query| format!("?{query}")).unwrap_or_default(),
        })
    }

    /// Returns the user name with an empty password if there are no credentials.
    pub fn get_login(&self) -> Credentials {
        self.credentials.clone().unwrap_or_else(|| (self.user.clone(), String::new()))
    }
}

fn format_root_url(scheme: &str, user: &str, authority: &str) -> String {
    let separator = if user.is_empty() { "" } else { "@" };
    format!("{scheme}://{}{separator}{authority}", utf8_percent_encode(user, USER_DELIMITERS))
}
