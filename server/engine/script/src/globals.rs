//! The JavaScript value type, and the global object that Rust shares with the files in `js`.

use rquickjs::{Ctx, Object};

use crate::error::ScriptResult;

pub type JsValue<'js> = rquickjs::Value<'js>;

/// The name of the global through which Rust accesses the state that the files in `js` share.
pub(crate) const CORE: &str = "__samovar";

pub(crate) fn get_core_object<'js>(ctx: &Ctx<'js>) -> ScriptResult<Object<'js>> {
    Ok(ctx.globals().get(CORE)?)
}
