//! The tables and values of `samovar.toml`. Each type validates itself as it is deserialized, so that an error has the
//! position of its value.

use std::collections::BTreeMap;

use samovar_api::project::{EnvironmentColor, SecretReference};
use samovar_shared::dialect::DatabaseType;
use samovar_shared::project_settings::split_path;
use samovar_shared::value::Charset;
use serde::Deserialize;
use serde::de::{self, Deserializer, IgnoredAny, MapAccess, Visitor};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProjectTable {
    pub encoding: Option<EncodingName>,
    pub ignore_case: bool,
    pub class_path: Vec<String>,
    pub repository: Option<String>,
    pub base_directory: Option<String>,
    pub shared_xml: Option<String>,
    pub kettle_properties: Option<String>,
    pub default_environment: Option<String>,
    pub paths: PathTable,
    pub variables: BTreeMap<String, TextOrSecret>,
    pub connections: BTreeMap<String, ConnectionTable>,
    pub environments: BTreeMap<String, EnvironmentTable>,
    /// These two are read by `ProjectFile::read_schedules`, so that an invalid table stops no run.
    pub schedules: BTreeMap<String, IgnoredAny>,
    pub alerts: BTreeMap<String, IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EnvironmentTable {
    pub color: Option<EnvironmentColor>,
    pub shared_xml: Option<String>,
    pub kettle_properties: Option<String>,
    pub paths: PathTable,
    pub variables: BTreeMap<String, TextOrSecret>,
    pub connections: BTreeMap<String, ConnectionTable>,
}

pub type PathTable = BTreeMap<PathPrefix, PathTarget>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ConnectionTable {
    #[serde(rename = "type")]
    pub database_type: Option<DatabaseTypeCode>,
    pub host: Option<TextOrSecret>,
    pub port: Option<TextOrSecret>,
    pub database: Option<TextOrSecret>,
    pub user: Option<TextOrSecret>,
    pub password: Option<TextOrSecret>,
    pub url: Option<TextOrSecret>,
    pub driver: Option<String>,
}

/// Declares a string type that is valid if `$validate` returns `Ok`.
macro_rules! validated_string {
    ($name:ident, $validate:expr) => {
        #[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
        #[serde(try_from = "String")]
        pub struct $name(pub String);

        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                $validate(&text).map(|()| Self(text))
            }
        }
    };
}

validated_string!(EncodingName, validate_encoding);
validated_string!(PathPrefix, validate_prefix);
validated_string!(PathTarget, validate_target);
validated_string!(DatabaseTypeCode, validate_database_type);

fn validate_encoding(name: &str) -> Result<(), String> {
    let charset = Charset::from_name(name).ok().filter(|_| !name.is_empty());
    charset
        .map(drop)
        .ok_or_else(|| format!("the encoding {name:?} is not supported; use a name such as \"windows-1252\""))
}

fn validate_prefix(prefix: &str) -> Result<(), String> {
    if prefix.contains(char::is_control) {
        return Err(format!(
            "the path {prefix:?} has a control character; write a path with backslashes in single quotes"
        ));
    }
    let message =
        || format!(r"the path '{prefix}' is not absolute; use a form such as 'C:\etl', '\\server\share' or '/etl'");
    split_path(prefix).map(drop).ok_or_else(message)
}

fn validate_target(target: &str) -> Result<(), String> {
    if target.is_empty() {
        Err("the target of a path is empty; use \".\" for the project's directory".into())
    } else {
        Ok(())
    }
}

fn validate_database_type(code: &str) -> Result<(), String> {
    let message = || format!("the database type {code:?} is unknown; use Kettle's code, such as \"POSTGRESQL\"");
    DatabaseType::find(code).map(drop).ok_or_else(message)
}

pub enum TextOrSecret {
    Text(String),
    Secret(SecretReference),
}

impl<'de> Deserialize<'de> for TextOrSecret {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextOrSecretVisitor)
    }
}

struct TextOrSecretVisitor;

impl<'de> Visitor<'de> for TextOrSecretVisitor {
    type Value = TextOrSecret;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(r#"a string, an integer, { env = "NAME" } or { file = "path" }"#)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<TextOrSecret, E> {
        Ok(TextOrSecret::Text(text.to_owned()))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<TextOrSecret, E> {
        Ok(TextOrSecret::Text(number.to_string()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut table: A) -> Result<TextOrSecret, A::Error> {
        let entry = table.next_entry::<String, String>()?;
        match (entry, table.next_key::<String>()?) {
            (Some((key, name)), None) if key == "env" => {
                Ok(TextOrSecret::Secret(SecretReference::ProcessVariable(name)))
            }
            (Some((key, path)), None) if key == "file" => Ok(TextOrSecret::Secret(SecretReference::File(path))),
            _ => Err(de::Error::custom(
                r#"a secret is { env = "NAME" } or { file = "path" }; a name that contains a dot must be in quotes"#,
            )),
        }
    }
}
