//! The connection settings and the document paths of MongoDB input and MongoDB output.

use crate::steps::prelude::*;

/// The largest array index in a path. Writing an element pads the array up to it.
const MAX_ARRAY_INDEX: usize = 100_000;

/// The connection settings for which both steps have the same tags.
#[derive(Clone, Debug, Settings)]
pub struct MongoOptions {
    /// The authentication mechanism.
    #[setting(xml = "auth_mech", label = "Authentication mechanism")]
    pub mechanism: AuthMechanism,
    /// Authenticate with Kerberos.
    #[setting(xml = "auth_kerberos", label = "Kerberos authentication", unsupported)]
    pub use_kerberos: bool,
    /// Encrypt the connection, and verify the server's certificate.
    #[setting(xml = "use_ssl_socket_factory", label = "Use TLS")]
    pub use_tls: bool,
    /// Discover the other members of the replica set, even if only one host is listed.
    #[setting(xml = "use_all_replica_members", label = "Use all replica set members")]
    pub discover_members: bool,
    /// The milliseconds to wait for a usable server. Default: 10000.
    #[setting(label = "Connection timeout", integer)]
    pub connect_timeout: Templated,
    /// The milliseconds to wait for each response. Empty or 0 means no limit.
    #[setting(integer)]
    pub socket_timeout: Templated,
    /// The members of a replica set that are read from.
    #[setting(new = "primary")]
    pub read_preference: ReadPreference,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum AuthMechanism {
    #[choice(code = "", label = "Negotiated")]
    Negotiated,
    #[choice(code = "SCRAM-SHA-1", label = "SCRAM-SHA-1")]
    ScramSha1,
    #[choice(code = "SCRAM-SHA-256", label = "SCRAM-SHA-256")]
    ScramSha256,
    #[choice(code = "PLAIN", label = "PLAIN (LDAP)")]
    Plain,
    #[choice(code = "MONGODB-CR", label = "MONGODB-CR", unsupported)]
    ChallengeResponse,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum ReadPreference {
    #[choice(code = "primary")]
    Primary,
    #[choice(code = "primaryPreferred")]
    PrimaryPreferred,
    #[choice(code = "secondary")]
    Secondary,
    #[choice(code = "secondaryPreferred")]
    SecondaryPreferred,
    #[choice(code = "nearest")]
    Nearest,
}

/// A step's connection settings, before variables are expanded.
#[derive(Clone, Copy)]
pub struct MongoEndpoint<'a> {
    pub hosts: &'a str,
    pub port: &'a str,
    pub database: &'a str,
    pub collection: &'a str,
    pub auth_database: &'a str,
    pub user_name: &'a str,
    pub password: &'a str,
    pub tag_sets: &'a str,
    pub options: &'a MongoOptions,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PathSegment {
    Key(String),
    Index(usize),
    /// `[*]`: each element of an array.
    Wildcard,
}

/// Parses a path such as `$.items[0].name`. The leading `$` is optional.
pub fn parse_path(path: &str) -> Result<Vec<PathSegment>, String> {
    let relative_path = if path == "$" { "" } else { path.strip_prefix("$.").unwrap_or(path) };
    let mut segments = Vec::new();
    for part in relative_path.split_terminator('.') {
        let (key, mut indexes) = part.split_at(part.find('[').unwrap_or(part.len()));
        if part.is_empty() {
            return Err(format!("the path {path:?} has an empty name"));
        }
        segments.extend((!key.is_empty()).then(|| PathSegment::Key(key.to_owned())));
        while !indexes.is_empty() {
            let create_error =
                || format!("the path {path:?} has an index that is not [*] or a number from 0 to {MAX_ARRAY_INDEX}");
            let (index, rest) =
                indexes.strip_prefix('[').and_then(|text| text.split_once(']')).ok_or_else(create_error)?;
            segments.push(match index.trim() {
                "*" => PathSegment::Wildcard,
                digits => PathSegment::Index(
                    digits.parse().ok().filter(|index| *index <= MAX_ARRAY_INDEX).ok_or_else(create_error)?,
                ),
            });
            indexes = rest;
        }
    }
    Ok(segments)
}
