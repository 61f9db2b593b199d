//! The arguments and the execution context that a built-in function receives.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::Hash;
use std::ops::Deref;
use std::rc::Rc;

use rquickjs::{Coerced, Ctx};
use samovar_compute::java_regex;
use samovar_compute::java_regex::JavaRegex;
use samovar_core::error::StepResult;
use samovar_io::FileUrl;
use samovar_runtime::ExecutionContext;
use samovar_shared::value::{
    Field, FormatSettings, Locale, TextFormat, Value, ValueType, Zone, quote_text, split_timestamp,
};
use samovar_shared::variables::Variables;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use crate::{JsValue, ScriptResult, conversions};

/// The greatest distance of a JavaScript date from 1970.
pub(crate) const MAX_DATE_MILLIS: u64 = 8_640_000_000_000_000;
pub(crate) const DEFAULT_NUMBER_MASK: &str = "#,##0.###";

/// Caches values that are expensive to build from a script's strings. It is cleared when it reaches `MAX_ENTRIES`.
struct Cache<K, V>(RefCell<HashMap<K, Rc<V>>>);

impl<K: Hash + Eq, V> Cache<K, V> {
    const MAX_ENTRIES: usize = 256;

    fn new() -> Self {
        Self(RefCell::default())
    }

    fn get_or_insert(&self, key: K, build: impl FnOnce(&K) -> StepResult<V>) -> StepResult<Rc<V>> {
        let mut entries = self.0.borrow_mut();
        if let Some(value) = entries.get(&key) {
            return Ok(value.clone());
        }
        if entries.len() == Self::MAX_ENTRIES {
            entries.clear();
        }
        let value = Rc::new(build(&key)?);
        entries.insert(key, value.clone());
        Ok(value)
    }
}

pub struct Host {
    pub execution_context: ExecutionContext,
    pub stop_token: CancellationToken,
    /// For the functions that block on an external process or a database.
    pub runtime: Handle,
    /// Includes the variables that the script has set.
    pub variables: RefCell<Variables>,
    date_formats: Cache<([String; 3], bool), TextFormat>,
    number_formats: Cache<[String; 5], TextFormat>,
    regexes: Cache<(String, bool), JavaRegex>,
    zones: Cache<String, Zone>,
}

impl Host {
    pub fn new(execution_context: ExecutionContext, stop_token: CancellationToken, runtime: Handle) -> Self {
        let variables = RefCell::new(execution_context.variables().clone());
        let date_formats = Cache::new();
        let number_formats = Cache::new();
        let regexes = Cache::new();
        let zones = Cache::new();
        Self { execution_context, stop_token, runtime, variables, date_formats, number_formats, regexes, zones }
    }
}

pub struct Call<'js> {
    ctx: Ctx<'js>,
    host: Rc<Host>,
    arguments: Vec<JsValue<'js>>,
}

impl Deref for Call<'_> {
    type Target = Host;

    fn deref(&self) -> &Host {
        &self.host
    }
}

impl<'js> Call<'js> {
    pub(super) fn new(ctx: Ctx<'js>, host: Rc<Host>, arguments: Vec<JsValue<'js>>) -> Self {
        Self { ctx, host, arguments }
    }

    pub fn ctx(&self) -> &Ctx<'js> {
        &self.ctx
    }

    pub fn arguments(&self) -> &[JsValue<'js>] {
        &self.arguments
    }

    pub fn get_argument(&self, index: usize) -> JsValue<'js> {
        self.arguments.get(index).cloned().unwrap_or_else(|| JsValue::new_undefined(self.ctx.clone()))
    }

    pub fn has_argument(&self, index: usize) -> bool {
        self.arguments.get(index).is_some_and(|value| !value.is_null() && !value.is_undefined())
    }

    pub fn to_js_value<'a>(&self, value: impl Into<Value<'a>>) -> ScriptResult<JsValue<'js>> {
        conversions::create_primitive(&self.ctx, &value.into())
    }

    pub fn get_text(&self, index: usize) -> ScriptResult<String> {
        conversions::coerce_to_string(&self.get_argument(index))
    }

    pub fn get_text_or(&self, index: usize, default: &str) -> ScriptResult<String> {
        if self.has_argument(index) { self.get_text(index) } else { Ok(default.to_owned()) }
    }

    pub fn get_number(&self, index: usize) -> ScriptResult<f64> {
        conversions::coerce_to_number(&self.get_argument(index))
    }

    /// Java's cast to `int`.
    pub fn get_int(&self, index: usize) -> ScriptResult<i64> {
        Ok(i64::from(self.get_number(index)? as i32))
    }

    pub fn get_boolean(&self, index: usize) -> ScriptResult<bool> {
        Ok(self.get_argument(index).get::<Coerced<bool>>()?.0)
    }

    pub fn get_value(&self, index: usize) -> ScriptResult<Value<'static>> {
        conversions::to_kettle_value(&self.get_argument(index), ValueType::None)
    }

    /// Milliseconds since 1970, within the range of JavaScript's dates.
    pub fn get_date(&self, index: usize) -> ScriptResult<i64> {
        let instant = match self.get_value(index)? {
            Value::Date(millis) => Some(millis),
            Value::Timestamp(nanos) => Some(split_timestamp(nanos).0),
            _ => None,
        };
        match instant.filter(|instant| instant.unsigned_abs() <= MAX_DATE_MILLIS) {
            Some(instant) => Ok(instant),
            None => Err(format!("{} is not a date", quote_text(&self.get_text(index)?)).into()),
        }
    }

    pub fn get_path(&self, index: usize) -> ScriptResult<FileUrl> {
        Ok(self.execution_context.files().resolve_url(&self.get_text_or(index, "")?)?)
    }

    /// Defaults to the run's time zone if the argument is missing. As in Java, an unknown zone ID means GMT.
    pub fn get_zone(&self, index: usize) -> ScriptResult<Rc<Zone>> {
        Ok(self.zones.get_or_insert(self.get_text_or(index, "")?, |id| {
            Ok(match id.as_str() {
                "" => self.execution_context.format_settings().zone().clone(),
                id => Zone::from_id(id).or_else(|| Zone::from_id("GMT")).unwrap_or_else(Zone::utc),
            })
        })?)
    }

    /// With `is_full_match`, the regex must match the whole text.
    pub fn get_regex(&self, index: usize, is_full_match: bool) -> ScriptResult<Rc<JavaRegex>> {
        let compile = if is_full_match { java_regex::compile_full_match } else { java_regex::compile_partial_match };
        Ok(self.regexes.get_or_insert((self.get_text(index)?, is_full_match), |(pattern, _)| compile(pattern))?)
    }

    /// Builds a format from the optional arguments mask, locale and time zone, which start at `index`.
    pub fn get_date_format(&self, index: usize, is_lenient: bool) -> ScriptResult<Rc<TextFormat>> {
        if !self.has_argument(index) && *self.execution_context.format_settings().locale() != Locale::US {
            return Err("the default date format is known only for the locale en_US: pass a mask".to_owned().into());
        }
        let key = [
            self.get_text_or(index, "M/d/yy h:mm a")?,
            self.get_text_or(index + 1, "")?,
            self.get_text_or(index + 2, "")?,
        ];
        Ok(self.date_formats.get_or_insert((key, is_lenient), |(key, _)| {
            build_date_format(key.clone(), is_lenient, self.execution_context.format_settings())
        })?)
    }

    /// Like [`Call::get_date_format`], from the arguments mask, locale, and decimal, grouping and currency symbols.
    pub fn get_number_format(&self, index: usize) -> ScriptResult<Rc<TextFormat>> {
        let get_optional = |offset: usize| self.get_text_or(index + offset, "");
        let key = [
            self.get_text_or(index, DEFAULT_NUMBER_MASK)?,
            get_optional(1)?,
            get_optional(2)?,
            get_optional(3)?,
            get_optional(4)?,
        ];
        Ok(self
            .number_formats
            .get_or_insert(key, |key| build_number_format(key, self.execution_context.format_settings()))?)
    }
}

pub(crate) fn build_date_format(
    [mask, date_locale, date_zone]: [String; 3],
    is_lenient: bool,
    format_settings: &FormatSettings,
) -> StepResult<TextFormat> {
    let field = Field { mask, date_locale, date_zone, lenient_date: is_lenient, ..Field::new("", ValueType::Date) };
    build_format(&field, format_settings)
}

/// An empty `locale` or symbol selects the default.
pub(crate) fn build_number_format(
    [mask, locale, decimal, grouping, currency]: &[String; 5],
    format_settings: &FormatSettings,
) -> StepResult<TextFormat> {
    let locale = if locale.is_empty() { format_settings.locale().clone() } else { Locale::from_code(locale) };
    let or_default = |symbol: &str, default: String| if symbol.is_empty() { default } else { symbol.to_owned() };
    let field = Field {
        mask: mask.clone(),
        decimal_symbol: or_default(decimal, locale.decimal.into()),
        grouping_symbol: or_default(grouping, locale.grouping.into()),
        currency_symbol: or_default(currency, locale.currency_symbol.into()),
        lenient_number: true,
        ..Field::new("", ValueType::Number)
    };
    build_format(&field, format_settings)
}

fn build_format(field: &Field, format_settings: &FormatSettings) -> StepResult<TextFormat> {
    let format = TextFormat::new(field, format_settings);
    format.validate()?;
    Ok(format)
}
