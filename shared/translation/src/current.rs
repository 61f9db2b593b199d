//! The catalog of the current process. Only the web UI sets one, so the server and the command line stay in English.

use std::fmt::Display;
use std::sync::OnceLock;

use crate::{Catalog, Template};

static CATALOG: OnceLock<Catalog> = OnceLock::new();

/// Translates a literal. With named arguments, it is a format string, and the result is a `String`. The arguments are
/// not translated.
#[macro_export]
macro_rules! tr {
    ($key:literal) => {
        $crate::translate($key)
    };
    ($key:literal, $($name:ident $(= $value:expr)?),+ $(,)?) => {
        $crate::format_translation($key, &[$((stringify!($name), &$crate::tr!(@value $name $($value)?))),+])
    };
    (@value $name:ident) => {
        $name
    };
    (@value $name:ident $value:expr) => {
        $value
    };
}

/// Translates the singular if the count is 1, and else the plural. Both name the count `{count}`.
#[macro_export]
macro_rules! tr_plural {
    ($singular:literal, $plural:literal, $count:expr) => {
        match $count {
            count => $crate::format_translation(if count == 1 { $singular } else { $plural }, &[("count", &count)]),
        }
    };
}

/// Marks a literal as a key of the catalogs, without translating it.
#[macro_export]
macro_rules! tr_key {
    ($key:literal) => {
        $key
    };
}

/// Only the first call has an effect.
pub fn set_catalog(catalog: Catalog) {
    _ = CATALOG.set(catalog);
}

pub fn translate(key: &str) -> &str {
    CATALOG.get().map_or(key, |catalog| catalog.translate(key))
}

pub fn format_translation(key: &str, values: &[(&str, &dyn Display)]) -> String {
    Template::parse(translate(key)).format(values)
}

/// See [`Catalog::translate_message`].
pub fn translate_message(message: &str) -> String {
    CATALOG.get().map_or_else(|| message.to_owned(), |catalog| catalog.translate_message(message))
}

/// See [`Catalog::translate_location`].
pub fn translate_location(location: &str) -> String {
    CATALOG.get().map_or_else(|| location.to_owned(), |catalog| catalog.translate_location(location))
}
