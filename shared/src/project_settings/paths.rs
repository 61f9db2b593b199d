//! Replaces the prefix of a path that was written for another machine. Entry point: [`PathMappings::map_path`].
//!
//! Invariants: a prefix matches whole components, in any letter case and with either separator; the longest prefix takes
//! precedence; mapping a mapped path again leaves it unchanged.

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

use crate::names::is_same_name;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PathMapping {
    /// An absolute path, as the Kettle files spell it.
    pub prefix: String,
    /// An absolute path or a URL.
    pub target: String,
}

/// Of two mappings with the same prefix, the later takes precedence.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PathMappings(pub Vec<PathMapping>);

/// Splits an absolute path into its components, of which the first is its root: `/`, `//` or a drive such as `C:`.
/// Returns `None` for a relative path or a URL.
pub fn split_path(path: &str) -> Option<Vec<&str>> {
    let (root, rest) = match path.as_bytes() {
        [b'/' | b'\\', b'/' | b'\\', ..] => ("//", path),
        // Java accepts a slash before a drive.
        [b'/', letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic() => path[1..].split_at(2),
        [b'/' | b'\\', ..] => ("/", path),
        [letter, b':'] | [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic() => path.split_at(2),
        _ => return None,
    };
    Some([root].into_iter().chain(rest.split(['/', '\\']).filter(|component| !component.is_empty())).collect())
}

/// As [`split_path`], but `name` may also be a `file:` URL, whose components are decoded.
pub fn split_local_name(name: &str) -> Option<Vec<String>> {
    let LocalName { is_url, components, .. } = LocalName::parse(name)?;
    let decode = |component: &str| match is_url {
        true => percent_decode_str(component).decode_utf8_lossy().into_owned(),
        false => component.to_owned(),
    };
    Some(components.into_iter().map(decode).collect())
}

/// A file name whose innermost location is local.
struct LocalName<'a> {
    /// The schemes of the enclosing archives, as in `gz:zip:`.
    archive_schemes: &'a str,
    /// The components are percent-encoded.
    is_url: bool,
    components: Vec<&'a str>,
}

impl<'a> LocalName<'a> {
    fn parse(name: &'a str) -> Option<Self> {
        let mut rest = name;
        loop {
            let archive_schemes = &name[..name.len() - rest.len()];
            if let Some(components) = split_path(rest) {
                let has_host = !archive_schemes.is_empty() && rest.starts_with("//");
                return (!has_host).then_some(Self { archive_schemes, is_url: false, components });
            }
            let (scheme, location) = rest.split_once(':')?;
            if scheme.eq_ignore_ascii_case("file") {
                return Some(Self { archive_schemes, is_url: true, components: split_file_url(location)? });
            }
            rest = scheme.bytes().all(|byte| byte.is_ascii_alphanumeric()).then_some(location)?;
        }
    }

    fn starts_with(&self, prefix: &[&str], is_equal: fn(&str, &str) -> bool) -> bool {
        let is_match = |(component, expected): (&&str, &&str)| {
            is_equal(component, expected)
                || self.is_url && is_equal(&percent_decode_str(component).decode_utf8_lossy(), expected)
        };
        self.components.len() >= prefix.len() && self.components.iter().zip(prefix).all(is_match)
    }
}

/// `location` follows `file:`. Kettle writes a UNC path with four or five slashes.
fn split_file_url(location: &str) -> Option<Vec<&str>> {
    let path = location.trim_start_matches(['/', '\\']);
    let slash_count = location.len() - path.len();
    let root_length = if slash_count > 3 { 2 } else { 1 };
    split_path(path).or_else(|| split_path(&location[slash_count.checked_sub(root_length)?..]))
}

impl PathMappings {
    /// Returns `name` with its prefix replaced, or `None` if no mapping applies. `name` is a path or a URL, with its
    /// variables substituted.
    pub fn map_path(&self, name: &str) -> Option<String> {
        if self.0.is_empty() {
            return None;
        }
        let local_name = LocalName::parse(name)?;
        let matches = self.0.iter().filter_map(|mapping| {
            let prefix = split_path(&mapping.prefix)?;
            local_name.starts_with(&prefix, is_same_name).then_some((prefix.len(), mapping))
        });
        let (prefix_length, mapping) = matches.max_by_key(|(prefix_length, _)| *prefix_length)?;
        // A step may read the names that another has listed, and a target may be below a prefix.
        let mut targets = self.0.iter().filter_map(|mapping| split_path(&mapping.target));
        if targets.any(|target| target.len() >= prefix_length && local_name.starts_with(&target, |a, b| a == b)) {
            return Some(name.to_owned());
        }
        let mut path = mapping.target.trim_end_matches('/').to_owned();
        if local_name.is_url && split_path(&mapping.target).is_some() {
            path = format!("file:///{}", path.strip_prefix('/').unwrap_or(&path).replace('%', "%25"));
        }
        path.extend(local_name.components[prefix_length..].iter().flat_map(|component| ["/", *component]));
        if name.ends_with(['/', '\\']) || path.is_empty() {
            path.push('/');
        }
        Some(format!("{}{path}", local_name.archive_schemes))
    }

    /// As [`Self::map_path`], but returns `name` if no mapping applies.
    pub fn apply(&self, name: &str) -> String {
        self.map_path(name).unwrap_or_else(|| name.to_owned())
    }
}
