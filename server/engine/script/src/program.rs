//! A script that is compiled once and run many times, which rquickjs offers only through its raw bindings.

use std::ffi::CString;

use rquickjs::{Ctx, Function, qjs};

use crate::globals::get_core_object;
use crate::rhino_syntax::translate_script;
use crate::{JsValue, ScriptResult};

pub struct Program<'js>(JsValue<'js>);

impl<'js> Program<'js> {
    /// Compiles a script that is written for Rhino. `name` identifies it in error messages.
    pub fn compile(ctx: &Ctx<'js>, name: &str, source: &str) -> ScriptResult<Self> {
        if source.contains("RegExp.") || source.contains("RegExp[") {
            get_core_object(ctx)?.get::<_, Function>("load")?.call::<_, JsValue>(("last-match",))?;
        }
        Self::compile_native(ctx, name, &translate_script(source))
    }

    pub(super) fn compile_native(ctx: &Ctx<'js>, name: &str, source: &str) -> ScriptResult<Self> {
        let name = CString::new(if name.is_empty() { "script" } else { name }).map_err(|error| error.to_string())?;
        let terminated = [source.as_bytes(), &[0]].concat();
        let flags = (qjs::JS_EVAL_TYPE_GLOBAL | qjs::JS_EVAL_FLAG_COMPILE_ONLY) as i32;
        // SAFETY: both strings are NUL-terminated and outlive the call, and the caller of JS_Eval owns its result.
        let compiled = unsafe {
            let text = terminated.as_ptr().cast();
            JsValue::from_raw(
                ctx.clone(),
                qjs::JS_Eval(ctx.as_raw().as_ptr(), text, source.len() as _, name.as_ptr(), flags),
            )
        };
        check_exception(compiled).map(Self)
    }

    /// Runs the script in the global scope, and returns its completion value.
    pub fn run(&self) -> ScriptResult<JsValue<'js>> {
        let ctx = self.0.ctx();
        let raw = self.0.ctx().as_raw().as_ptr();
        // SAFETY: JS_EvalFunction frees its bytecode argument, so the reference is duplicated first. The caller owns
        // the result.
        check_exception(unsafe {
            JsValue::from_raw(ctx.clone(), qjs::JS_EvalFunction(raw, qjs::JS_DupValue(raw, self.0.as_raw())))
        })
    }
}

/// JavaScript's `Object(value)`.
pub fn wrap_in_object<'js>(value: &JsValue<'js>) -> ScriptResult<JsValue<'js>> {
    let ctx = value.ctx();
    // SAFETY: JS_ToObject only borrows its argument, and the caller owns its result.
    check_exception(unsafe { JsValue::from_raw(ctx.clone(), qjs::JS_ToObject(ctx.as_raw().as_ptr(), value.as_raw())) })
}

/// QuickJS's binary form of `value`, the only output in which an object's integer keys are in insertion order.
pub fn serialize_value(value: &JsValue) -> ScriptResult<Vec<u8>> {
    let context = value.ctx().as_raw().as_ptr();
    let mut length = 0;
    // SAFETY: JS_WriteObject only borrows the value. It returns null with an exception pending, or a buffer of
    // `length` bytes that the caller frees with js_free.
    unsafe {
        let buffer = qjs::JS_WriteObject(context, &raw mut length, value.as_raw(), 0);
        if buffer.is_null() {
            return Err(rquickjs::Error::Exception.into());
        }
        let bytes = std::slice::from_raw_parts(buffer, length as _).to_vec();
        qjs::js_free(context, buffer.cast());
        Ok(bytes)
    }
}

fn check_exception(value: JsValue<'_>) -> ScriptResult<JsValue<'_>> {
    // SAFETY: this reads only the tag of a live value.
    if unsafe { qjs::JS_IsException(value.as_raw()) } { Err(rquickjs::Error::Exception.into()) } else { Ok(value) }
}
