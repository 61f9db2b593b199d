//! Conversions between Kettle values and JavaScript values.

use rquickjs::{Array, Coerced, Ctx, Function, IntoJs};
use samovar_core::batch::Batch;
use samovar_shared::value::{Decimal, Field, Fields, NANOS_PER_MILLI, Value, ValueType, quote_text, split_timestamp};
use serde_json::json;

use crate::globals::get_core_object;
use crate::program::wrap_in_object;
use crate::{JsValue, ScriptResult};

/// JavaScript's `String(value)`.
pub fn coerce_to_string(value: &JsValue) -> ScriptResult<String> {
    let string = match value.as_string() {
        Some(string) => string.clone(),
        None => value.get::<Coerced<rquickjs::String>>()?.0,
    };
    Ok(string.to_string_lossy()?)
}

/// JavaScript's `Number(value)`.
pub fn coerce_to_number(value: &JsValue) -> ScriptResult<f64> {
    Ok(value.get::<Coerced<f64>>()?.0)
}

/// Converts strings, numbers and booleans to JavaScript primitives, and other values to Java objects.
pub fn create_primitive<'js>(ctx: &Ctx<'js>, value: &Value) -> ScriptResult<JsValue<'js>> {
    Ok(match value {
        Value::Null => JsValue::new_null(ctx.clone()),
        Value::String(text) => text.as_ref().into_js(ctx)?,
        Value::Integer(number) => JsValue::new_number(ctx.clone(), *number as f64),
        Value::Number(number) if *number == 0.0 => JsValue::new_float(ctx.clone(), *number),
        Value::Number(number) => JsValue::new_number(ctx.clone(), *number),
        Value::BigNumber(number) => JsValue::new_number(ctx.clone(), number.to_f64()),
        Value::Boolean(flag) => JsValue::new_bool(ctx.clone(), *flag),
        Value::Date(_) | Value::Timestamp(_) | Value::Binary(_) => create_java_object(ctx, value)?,
    })
}

/// Creates the value of a field's variable. Rhino's `Context.toObject` wraps it in an object unless it is null.
pub fn create_field_object<'js>(ctx: &Ctx<'js>, value: &Value) -> ScriptResult<JsValue<'js>> {
    let js_value = create_primitive(ctx, value)?;
    if value.is_null() { Ok(js_value) } else { wrap_in_object(&js_value) }
}

/// Converts `value` to the Java object that a row holds, without loss of precision.
pub fn create_java_object<'js>(ctx: &Ctx<'js>, value: &Value) -> ScriptResult<JsValue<'js>> {
    let content = match value {
        Value::Null | Value::Boolean(_) => return create_primitive(ctx, value),
        Value::String(_) | Value::Number(_) => create_primitive(ctx, value)?,
        Value::Integer(number) => JsValue::new_big_int(ctx.clone(), *number)?,
        Value::BigNumber(number) => number.to_string().into_js(ctx)?,
        Value::Date(millis) => (*millis as f64).into_js(ctx)?,
        Value::Timestamp(nanos) => return create_date(ctx, "Timestamp", *nanos),
        Value::Binary(bytes) => bytes.iter().map(|byte| *byte as i8).collect::<Vec<_>>().into_js(ctx)?,
    };
    Ok(get_core_object(ctx)?.get::<_, Function>("box")?.call((value.kind().name(), content))?)
}

/// The instant `nanos` as an object of a subclass of `java.util.Date`, named by its key in `boxes` of `js/core.js`.
pub fn create_date<'js>(ctx: &Ctx<'js>, box_name: &str, nanos: i128) -> ScriptResult<JsValue<'js>> {
    let arguments = (box_name, split_timestamp(nanos).0 as f64, nanos.rem_euclid(NANOS_PER_MILLI) as i32);
    Ok(get_core_object(ctx)?.get::<_, Function>("box")?.call(arguments)?)
}

/// A cell, with the type of the Java object that Kettle holds for it.
pub fn get_java_value(batch: &Batch, column_index: usize, row_index: usize) -> Value<'_> {
    batch.fields()[column_index].to_java_value(batch.column(column_index).get(row_index))
}

/// Creates a sparse array in which each of `column_indexes` holds that column's value in the row.
pub fn create_java_row<'js>(
    ctx: &Ctx<'js>,
    batch: &Batch,
    row_index: usize,
    column_indexes: impl Iterator<Item = usize>,
) -> ScriptResult<Array<'js>> {
    let array = Array::new(ctx.clone())?;
    for column_index in column_indexes {
        array.set(column_index, create_java_object(ctx, &get_java_value(batch, column_index, row_index))?)?;
    }
    Ok(array)
}

pub fn describe_fields(fields: &Fields) -> serde_json::Value {
    let describe_field = |field: &Field| {
        let Field { name, length, precision, mask, lazy, .. } = field;
        let type_name = field.kind.name();
        json!({ "name": name, "type": type_name, "length": length, "precision": precision, "mask": mask, "lazy": lazy })
    };
    fields.iter().map(describe_field).collect()
}

/// Converts a JavaScript value. `target_type` affects only compatibility-mode objects, which convert themselves.
pub fn to_kettle_value(js_value: &JsValue, target_type: ValueType) -> ScriptResult<Value<'static>> {
    if let Some(number) = js_value.as_number() {
        return Ok(Value::Number(number));
    } else if let Some(flag) = js_value.as_bool() {
        return Ok(Value::Boolean(flag));
    } else if js_value.is_null() || js_value.is_undefined() {
        return Ok(Value::Null);
    } else if !js_value.is_object() {
        return Ok(coerce_to_string(js_value)?.into());
    }
    let unboxed: JsValue =
        get_core_object(js_value.ctx())?.get::<_, Function>("unbox")?.call((js_value.clone(), target_type.name()))?;
    let Some(parts) = unboxed.as_array() else {
        return if unboxed.is_object() {
            Ok(coerce_to_string(js_value)?.into())
        } else {
            crate::conversions::to_kettle_value(&unboxed, target_type)
        };
    };
    let content: JsValue = parts.get(1)?;
    Ok(match ValueType::from_name(&parts.get::<String>(0)?) {
        ValueType::Integer => {
            Value::Integer(coerce_to_string(&content)?.parse().map_err(|_| "the number is too large".to_owned())?)
        }
        ValueType::BigNumber => Value::BigNumber(coerce_to_string(&content)?.parse()?),
        ValueType::Binary => content.get::<Vec<i32>>()?.into_iter().map(|byte| byte as u8).collect::<Vec<_>>().into(),
        ValueType::Timestamp => {
            let millis = i128::from(coerce_to_number(&content)? as i64);
            Value::Timestamp(millis * NANOS_PER_MILLI + i128::from(parts.get::<i32>(2)?))
        }
        _ => Value::Date(coerce_to_number(&content)? as i64),
    })
}

/// Converts a JavaScript value to the type of `field` (JavaScriptUtils.convertFromJs).
pub fn to_field_value(js_value: &JsValue, field: &Field) -> ScriptResult<Value<'static>> {
    use ValueType as Kind;
    if matches!(field.kind, Kind::String | Kind::InternetAddress) {
        return Ok(if js_value.is_null() { Value::Null } else { coerce_to_string(js_value)?.into() });
    }
    let converted = match (to_kettle_value(js_value, field.kind)?, field.kind) {
        (value, kind) if value.is_null() || value.kind() == kind => Some(value),
        (Value::Number(number), Kind::Integer) => Some(Value::Integer(number as i64)),
        (Value::Number(number), Kind::BigNumber) => Decimal::from_f64(number).map(Value::BigNumber),
        (Value::Number(millis), Kind::Date) => Some(Value::Date(millis.round() as i64)),
        (Value::Integer(number), Kind::Number) => Some(Value::Number(number as f64)),
        (Value::Integer(number), Kind::BigNumber) => Some(Value::BigNumber(number.into())),
        (Value::BigNumber(number), Kind::Number) => Some(Value::Number(number.to_f64())),
        (Value::BigNumber(number), Kind::Integer) => number.to_i64().map(Value::Integer),
        (Value::Date(millis), Kind::Timestamp) => Some(Value::Timestamp(i128::from(millis) * NANOS_PER_MILLI)),
        (Value::Timestamp(nanos), Kind::Date) => Some(Value::Date(split_timestamp(nanos).0)),
        (Value::String(text), Kind::Integer) => text.parse().ok().map(Value::Integer),
        (Value::String(text), Kind::Number) if js_value.is_object() => text.trim().parse().ok().map(Value::Number),
        (Value::String(text), Kind::BigNumber) => text.parse().ok().map(Value::BigNumber),
        (Value::String(text), Kind::Date) => text.parse().ok().map(Value::Date),
        _ => None,
    };
    let Some(value) = converted else {
        let name = &field.name;
        let kind = field.kind.name();
        let description = if js_value.is_string() { "text" } else { "value" };
        return Err(format!(
            "the {kind} field {name:?} cannot take the {description} {}",
            quote_text(&coerce_to_string(js_value)?)
        )
        .into());
    };
    Ok(value)
}
