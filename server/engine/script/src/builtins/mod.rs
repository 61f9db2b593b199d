//! Built-in functions implemented in Rust. Each file defines functions that Kettle exposes to scripts
//! (ScriptValuesAddedFunctions), and the primitives with which the files in `js` implement Java's classes.

mod database;
pub(crate) mod dates;
mod files;
mod numbers;
mod run;
mod text;

use rquickjs::Object;
use samovar_shared::value::Value;
pub(crate) use text::JAVA_WHITESPACE;

use crate::{Call, Engine, JsValue, ScriptResult};

type BuiltinResult = ScriptResult<Value<'static>>;
type BuiltinFn = fn(&Call) -> BuiltinResult;
/// The name, the minimum and maximum argument counts, the handling of null arguments, and the implementation.
type Builtin = (&'static str, (usize, usize), NullHandling, BuiltinFn);
type Primitive = (&'static str, BuiltinFn);

const VARIADIC: usize = usize::MAX;

/// Where a null argument short-circuits the call, an `undefined` argument does too, and the result is `undefined`.
#[derive(Clone, Copy)]
enum NullHandling {
    /// Null arguments are passed to the implementation.
    PassThrough,
    /// The result is null if one of the first `n` arguments is null.
    Null(usize),
    NaN(usize),
}

fn return_value(value: impl Into<Value<'static>>) -> BuiltinResult {
    Ok(value.into())
}

/// Defines the functions of the JavaScript step, which are not available to a job entry's script.
pub fn add_kettle_functions<'js>(engine: &Engine<'js>) -> ScriptResult {
    let globals = engine.ctx().globals();
    let tables = [dates::FUNCTIONS, files::FUNCTIONS, numbers::FUNCTIONS, run::FUNCTIONS, text::FUNCTIONS];
    for &(name, (min_count, max_count), null_handling, implementation) in tables.into_iter().flatten() {
        engine.define_function(&globals, name, move |call| {
            let argument_count = call.arguments().len();
            if !(min_count..=max_count).contains(&argument_count) {
                let expected = if argument_count < min_count {
                    format!("at least {min_count}")
                } else {
                    format!("at most {max_count}")
                };
                return Err(format!("expected {expected} arguments, but found {argument_count}").into());
            }
            let (checked_count, null_result) = match null_handling {
                NullHandling::PassThrough => (0, Value::Null),
                NullHandling::Null(checked_count) => (checked_count, Value::Null),
                NullHandling::NaN(checked_count) => (checked_count, Value::Number(f64::NAN)),
            };
            let checked_arguments = &call.arguments()[..checked_count.min(argument_count)];
            if checked_arguments.iter().any(|value| value.is_null()) {
                call.to_js_value(null_result)
            } else if checked_arguments.iter().any(|value| value.is_undefined()) {
                Ok(JsValue::new_undefined(call.ctx().clone()))
            } else {
                call.to_js_value(implementation(call)?)
            }
        })?;
    }
    engine.define_function(&globals, "fireToDB", database::run_query)
}

pub fn add_primitives<'js>(engine: &Engine<'js>, host: &Object<'js>) -> ScriptResult {
    let tables = [dates::PRIMITIVES, numbers::PRIMITIVES, run::PRIMITIVES, text::PRIMITIVES];
    tables.into_iter().flatten().try_for_each(|&(name, implementation)| {
        engine.define_function(host, name, move |call| call.to_js_value(implementation(call)?))
    })
}
