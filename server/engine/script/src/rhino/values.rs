//! The encoding of JavaScript values, which Java's `Bridge` mirrors: a tag, and then a value, a list or a handle.

use rquickjs::{Array, Function, Object};
use samovar_jvm::{Decoder, Encoder, JavaError};
use samovar_shared::value::ValueType;
use serde_json::json;

use crate::{JsValue, ScriptResult, conversions};

const UNDEFINED: u8 = 0;
const PRIMITIVE: u8 = 1;
/// A `String`, `Number` or `Boolean` object. Rhino also sends the text of any other object this way.
const WRAPPER: u8 = 2;
/// A Java object of a class that fields hold.
const JAVA_VALUE: u8 = 3;
const ARRAY: u8 = 4;
const OBJECT: u8 = 5;
const FUNCTION: u8 = 6;
const DATE: u8 = 7;

/// The module data of `js/remote.js`.
pub fn describe_tags() -> serde_json::Value {
    json!({ "WRAPPER": WRAPPER, "JAVA_VALUE": JAVA_VALUE, "OBJECT": OBJECT, "FUNCTION": FUNCTION })
}

/// `remote` is the export of `js/remote.js`.
pub fn read_js_value<'js>(remote: &Object<'js>, input: &mut Decoder) -> ScriptResult<JsValue<'js>> {
    let ctx = remote.ctx();
    match input.read_u8()? {
        UNDEFINED => Ok(JsValue::new_undefined(ctx.clone())),
        PRIMITIVE => conversions::create_primitive(ctx, &input.read_value()?),
        WRAPPER => conversions::create_field_object(ctx, &input.read_value()?),
        JAVA_VALUE => conversions::create_java_object(ctx, &input.read_value()?),
        ARRAY => {
            let array = Array::new(ctx.clone())?;
            for index in 0..input.read_count()? {
                array.set(index, read_js_value(remote, input)?)?;
            }
            Ok(array.into_value())
        }
        OBJECT => Ok(remote.get::<_, Function>("getObject")?.call((input.read_i32()?,))?),
        DATE => {
            let millis = conversions::create_primitive(ctx, &input.read_value()?)?;
            Ok(remote.get::<_, Function>("createDate")?.call((millis,))?)
        }
        _ => Err(JavaError::Protocol("a script value has an unknown tag").into()),
    }
}

pub fn write_js_value<'js>(remote: &Object<'js>, output: &mut Encoder, value: &JsValue<'js>) -> ScriptResult {
    if value.is_undefined() {
        output.write_u8(UNDEFINED);
    } else if let Some(array) = value.as_array() {
        output.write_u8(ARRAY).write_count(array.len());
        for index in 0..array.len() {
            write_js_value(remote, output, &array.get::<JsValue>(index)?)?;
        }
    } else if value.is_object() {
        let exported: Array = remote.get::<_, Function>("exportObject")?.call((value.clone(),))?;
        output.write_u8(exported.get(0)?);
        match exported.get::<Option<i32>>(1)? {
            Some(handle) => output.write_i32(handle),
            None => output.write_value(&conversions::to_kettle_value(value, ValueType::None)?),
        };
    } else {
        output.write_u8(PRIMITIVE).write_value(&conversions::to_kettle_value(value, ValueType::None)?);
    }
    Ok(())
}
