//! Starts an engine on its own thread, and loads the files in `js` into it.

use std::rc::Rc;

use rquickjs::{Ctx, Function, Object, Runtime};
use samovar_core::error::{StepError, StepResult};
use samovar_runtime::ExecutionContext;
use samovar_shared::error::ErrorCode;
use tokio::sync::oneshot;

use crate::builtins;
use crate::call::Host;
use crate::engine::{BUILT_IN_SCRIPT_NAME, Engine, MEMORY_LIMIT};
use crate::error::ScriptResult;
use crate::globals::{CORE, JsValue};
use crate::program::Program;

const STACK_LIMIT: usize = 8 << 20;

macro_rules! modules {
    ($($name:literal),+) => {
        &[$(($name, concat!("(function (host, core, moduleData) {", include_str!(concat!("js/", $name, ".js")), "})"))),+]
    };
}
const MODULES: &[(&str, &str)] = modules![
    "calendar",
    "collation",
    "collections",
    "compatibility",
    "core",
    "dates",
    "digests",
    "encoders",
    "formatter",
    "java",
    "job",
    "key-order",
    "last-match",
    "local-time",
    "numbers",
    "packages",
    "remote",
    "rhino",
    "rows",
    "step",
    "text"
];

/// Runs `task` on a new thread with a new engine. A stop signal, or dropping the future, interrupts the script.
pub fn spawn<T, F>(
    execution_context: &ExecutionContext,
    task: F,
) -> StepResult<impl Future<Output = StepResult<T>> + use<T, F>>
where
    T: Send + 'static,
    F: for<'js> FnOnce(&Engine<'js>) -> ScriptResult<T> + Send + 'static,
{
    let (execution_context, stop_token) = (execution_context.clone(), execution_context.stop_token().child_token());
    let guard = stop_token.clone().drop_guard();
    let (sender, receiver) = oneshot::channel();
    let thread = std::thread::Builder::new().name("script".into()).stack_size(2 * STACK_LIMIT);
    let runtime = tokio::runtime::Handle::current();
    thread.spawn(move || _ = sender.send(run_engine(Host::new(execution_context, stop_token, runtime), task)))?;
    Ok(async move {
        let _guard = guard;
        receiver.await.map_err(|_| StepError::from_code(ErrorCode::Internal, "the script engine ended unexpectedly"))?
    })
}

fn run_engine<T>(host: Host, task: impl for<'js> FnOnce(&Engine<'js>) -> ScriptResult<T>) -> StepResult<T> {
    let runtime = Runtime::new().map_err(StepError::new)?;
    runtime.set_memory_limit(MEMORY_LIMIT);
    runtime.set_max_stack_size(STACK_LIMIT);
    let stop_token = host.stop_token.clone();
    let host = Rc::new(host);
    runtime.set_interrupt_handler(Some(Box::new(move || stop_token.is_cancelled())));
    rquickjs::Context::full(&runtime).map_err(StepError::new)?.with(|ctx| {
        let engine = Engine { ctx, host };
        initialize_engine(&engine).and_then(|()| task(&engine)).map_err(|error| engine.to_step_error(error))
    })
}

fn initialize_engine(engine: &Engine<'_>) -> ScriptResult {
    let host = Object::new(engine.ctx().clone())?;
    let core = Object::new(engine.ctx().clone())?;
    builtins::add_primitives(engine, &host)?;
    engine.define_function(&host, "module", |call| evaluate_module(call.ctx(), &call.get_text(0)?))?;
    engine.define_function(&host, "run", |call| {
        Program::compile(call.ctx(), &call.get_text(0)?, &call.get_text(1)?)?.run()
    })?;
    Ok(Function::from_value(evaluate_module(engine.ctx(), "core")?)?.call((host, core, CORE))?)
}

fn evaluate_module<'js>(ctx: &Ctx<'js>, name: &str) -> ScriptResult<JsValue<'js>> {
    let (_, source) =
        MODULES.iter().find(|(module_name, _)| *module_name == name).ok_or_else(|| format!("{name} is unknown"))?;
    Program::compile_native(ctx, BUILT_IN_SCRIPT_NAME, source)?.run()
}
