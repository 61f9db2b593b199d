//! The QuickJS context of one script.

use std::rc::Rc;

use rquickjs::function::Rest;
use rquickjs::{Ctx, Exception, Function, Object};
use samovar_core::error::{StepError, StepResult};
use samovar_shared::error::ErrorCode;

use crate::call::{Call, Host};
use crate::conversions;
use crate::error::{ScriptError, ScriptResult};
use crate::globals::{JsValue, get_core_object};

pub(crate) const MEMORY_LIMIT: usize = 1 << 30;
/// The script name of the files in `js` in stack traces.
pub(crate) const BUILT_IN_SCRIPT_NAME: &str = "<built-in>";

pub struct Engine<'js> {
    pub(crate) ctx: Ctx<'js>,
    pub(crate) host: Rc<Host>,
}

impl<'js> Engine<'js> {
    pub fn ctx(&self) -> &Ctx<'js> {
        &self.ctx
    }

    /// The object whose functions the files in `js` call.
    pub fn host_object(&self) -> ScriptResult<Object<'js>> {
        Ok(get_core_object(&self.ctx)?.get("host")?)
    }

    /// Runs the module `name` in `js` with `module_data`, and returns the object that the modules share.
    pub fn load_module(&self, name: &str, module_data: &serde_json::Value) -> ScriptResult<Object<'js>> {
        let load: Function = get_core_object(&self.ctx)?.get("load")?;
        Ok(load.call((name, self.ctx.json_parse(module_data.to_string())?))?)
    }

    /// Defines a function on `owner`. `implementation` must capture no JavaScript value, as the garbage collector
    /// cannot trace it.
    pub fn define_function(
        &self,
        owner: &Object<'js>,
        name: &'static str,
        implementation: impl Fn(&Call<'js>) -> ScriptResult<JsValue<'js>> + 'static,
    ) -> ScriptResult {
        let host = self.host.clone();
        let function = move |ctx: Ctx<'js>, arguments: Rest<JsValue<'js>>| -> rquickjs::Result<JsValue<'js>> {
            let call = Call::new(ctx, host.clone(), arguments.0);
            implementation(&call).map_err(|error| match error {
                ScriptError::Thrown(error) => error,
                ScriptError::Failed(error) => Exception::throw_message(call.ctx(), &format!("{name}: {error}")),
            })
        };
        Ok(owner.set(name, Function::new(self.ctx.clone(), function)?)?)
    }

    pub fn check_stop(&self) -> StepResult {
        if self.host.stop_token.is_cancelled() { Err(StepError::Stopped) } else { Ok(()) }
    }

    /// Converts `error` to a step error, with the script name and line number if the engine has them.
    pub fn to_step_error(&self, error: ScriptError) -> StepError {
        let error = match error {
            ScriptError::Failed(error) => error,
            ScriptError::Thrown(error) if error.is_exception() => {
                StepError::from_code(ErrorCode::Script, self.describe_exception(&self.ctx.catch()))
            }
            ScriptError::Thrown(error) => StepError::from_code(ErrorCode::Script, error),
        };
        self.check_stop().err().unwrap_or(error)
    }

    fn describe_exception(&self, thrown: &JsValue<'js>) -> String {
        let text = conversions::coerce_to_string(thrown).unwrap_or_else(|_| {
            self.ctx.catch();
            "null".to_owned()
        });
        let cause = match text.as_str() {
            // With no memory left for an error, the engine throws null.
            "null" | "InternalError: out of memory" => {
                format!("the script threw null, or needs more than its {} MB of memory", MEMORY_LIMIT >> 20)
            }
            _ if text.contains("redeclaration of") => format!("{text}: outside functions and blocks, declare with var"),
            _ => text,
        };
        let stack = thrown.as_exception().and_then(Exception::stack).unwrap_or_default();
        match stack.lines().find_map(parse_frame_location) {
            Some((script, line)) => format!("{script}, line {line}: {cause}"),
            None => cause,
        }
    }
}

/// Parses the script name and line of a stack frame, `at f (script:3:7)` or `at script:3:7`. `None` if it is built in.
fn parse_frame_location(frame: &str) -> Option<(&str, u32)> {
    let frame = frame.trim().strip_prefix("at ")?;
    let location =
        frame.strip_suffix(')').and_then(|frame| frame.split_once(" (")).map_or(frame, |(_, location)| location);
    let (script, line) = location.rsplit_once(':')?.0.rsplit_once(':')?;
    (script != BUILT_IN_SCRIPT_NAME).then_some((script, line.parse().ok()?))
}
