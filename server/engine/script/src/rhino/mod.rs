//! Runs scripts on Rhino in the JVM, for those that need Java classes or E4X. Entry point: [`Rhino::start`].
//!
//! The QuickJS engine runs no user code then. It holds Kettle's functions and objects, which Rhino calls back.
//!
//! Invariant: Rhino runs a whole batch, and each of its messages starts with the results of the rows that have ended.
//! A callback is served only after those results have been taken, so it sees the state of its own row.

mod values;

use std::collections::VecDeque;

use rquickjs::{Function, Object};
use samovar_core::batch::Batch;
use samovar_core::error::{StepError, StepResult};
use samovar_jvm::{Channel, Decoder, Encoder, Event, JavaError, Library};
use samovar_shared::error::ErrorCode;
use values::{describe_tags, read_js_value, write_js_value};

use crate::{Engine, JsValue, ScriptResult, conversions};

/// The requests of Java's `ScriptService`.
const DECLARE_ROWS: u8 = 0;
const RUN_SCRIPT: u8 = 1;
const RUN_ROWS: u8 = 2;

/// The mapping of a step's input columns to variables, and the variables that become fields.
#[derive(Default)]
pub struct RowLayout {
    pub is_compatible: bool,
    pub uses_row: bool,
    pub continues_after_error: bool,
    pub column_count: usize,
    /// The columns whose values are sent.
    pub sent_columns: Vec<usize>,
    /// The column index and name of each field that is a variable.
    pub variables: Vec<(usize, String)>,
    /// The name of each variable that is read after a row, and whether it is read as text.
    pub results: Vec<(String, bool)>,
}

pub struct Rhino<'a, 'js> {
    engine: &'a Engine<'js>,
    /// The export of `js/remote.js`.
    remote: Object<'js>,
    channel: Channel,
    layout: RowLayout,
    has_running_request: bool,
    row_results: VecDeque<Decoder>,
    /// The callback that follows `row_results`.
    pending_callback: Option<Decoder>,
    channel_error: Option<JavaError>,
}

/// Returns whether `SAMOVAR_RHINO` is `always`.
pub(crate) fn is_forced() -> bool {
    std::env::var_os("SAMOVAR_RHINO").is_some_and(|value| value == "always")
}

impl<'a, 'js> Rhino<'a, 'js> {
    /// Returns `None` if the scripts can run on QuickJS: they need no `java_classes`, and `SAMOVAR_RHINO` is not `always`.
    ///
    /// The globals that `engine` has when the first script runs are also defined in Rhino.
    pub fn start(engine: &'a Engine<'js>, java_classes: &[String]) -> ScriptResult<Option<Self>> {
        if java_classes.is_empty() && !is_forced() {
            return Ok(None);
        }
        let cx = &engine.host.execution_context;
        cx.require_java_consent()?;
        cx.jvm().installation().require(&[Library::RHINO]).map_err(JavaError::from)?;
        let _runtime_guard = engine.host.runtime.enter();
        Ok(Some(Self {
            engine,
            remote: engine.load_module("remote", &describe_tags())?.get("remote")?,
            channel: cx.jvm().open_channel("samovar.script.ScriptService", cx.logger().clone())?,
            layout: RowLayout::default(),
            has_running_request: false,
            row_results: VecDeque::new(),
            pending_callback: None,
            channel_error: None,
        }))
    }

    /// Compiles the script that [`Self::run_row`] runs.
    pub fn declare_rows(&mut self, layout: RowLayout, name: &str, source: &str) -> ScriptResult {
        let mut request = Encoder::new();
        request.write_u8(DECLARE_ROWS).write_bool(layout.is_compatible).write_bool(layout.uses_row);
        request.write_bool(layout.continues_after_error).write_count(layout.column_count);
        request.write_count(layout.sent_columns.len());
        for column_index in &layout.sent_columns {
            request.write_count(*column_index);
        }
        request.write_count(layout.variables.len());
        for (column_index, name) in &layout.variables {
            request.write_count(*column_index).write_str(name);
        }
        request.write_count(layout.results.len());
        for (name, is_text) in &layout.results {
            request.write_str(name).write_bool(*is_text);
        }
        request.write_str(name).write_str(source);
        self.layout = layout;
        self.send_request(request);
        self.take_row_result().map(drop)
    }

    /// Runs a script once, after binding the first row of `batch`. Returns whether its completion value is truthy.
    pub fn run_script(&mut self, name: &str, source: &str, batch: Option<&Batch>) -> ScriptResult<bool> {
        let mut request = Encoder::new();
        request.write_u8(RUN_SCRIPT).write_str(name).write_str(source).write_bool(batch.is_some());
        if let Some(batch) = batch {
            self.write_row(&mut request, batch, 0);
        }
        self.send_request(request);
        Ok(self.take_row_result()?.read_bool()?)
    }

    /// Returns the row's `trans_Status`. If that is 0, `variables` receives the results. Call it for each row in order.
    pub fn run_row(&mut self, batch: &Batch, row_index: usize, variables: &Object<'js>) -> ScriptResult<i32> {
        if !self.has_running_request && self.row_results.is_empty() {
            let mut request = Encoder::new();
            request.write_u8(RUN_ROWS).write_count(batch.len() - row_index);
            (row_index..batch.len()).for_each(|row_index| self.write_row(&mut request, batch, row_index));
            self.send_request(request);
        }
        let mut row_result = self.take_row_result()?;
        let status = row_result.read_i32()?;
        for (name, _) in self.layout.results.iter().filter(|_| status == 0) {
            if row_result.read_bool()? {
                variables.set(name.as_str(), read_js_value(&self.remote, &mut row_result)?)?;
            } else {
                variables.remove(name.as_str())?;
            }
        }
        Ok(status)
    }

    /// Fails if the last error came from the JVM and not from the script, so that no other row can run.
    pub fn check_channel(&self) -> StepResult {
        self.channel_error.clone().map_or(Ok(()), |error| Err(error.into()))
    }

    fn write_row(&self, request: &mut Encoder, batch: &Batch, row_index: usize) {
        for column_index in &self.layout.sent_columns {
            request.write_value(&conversions::get_java_value(batch, *column_index, row_index));
        }
    }

    fn send_request(&mut self, request: Encoder) {
        self.channel.send_request(request);
        self.has_running_request = true;
    }

    /// Serves callbacks until the next script run has ended, and returns its output.
    fn take_row_result(&mut self) -> ScriptResult<Decoder> {
        loop {
            if let Some(mut row_result) = self.row_results.pop_front() {
                return if row_result.read_bool()? {
                    Ok(row_result)
                } else {
                    Err(StepError::from_code(ErrorCode::Script, row_result.read_string()?).into())
                };
            }
            if let Some(callback) = self.pending_callback.take() {
                match self.serve_callback(callback) {
                    Ok(reply) => self.channel.send_reply(reply),
                    Err(error) => {
                        let message = self.engine.to_step_error(error).to_string();
                        self.engine.check_stop()?;
                        self.channel.send_error_reply(message.strip_prefix("Error: ").unwrap_or(&message));
                    }
                }
            }
            self.receive_message().inspect_err(|error| self.channel_error = Some(error.clone()))?;
        }
    }

    fn receive_message(&mut self) -> Result<(), JavaError> {
        let host = &self.engine.host;
        let event = host.runtime.block_on(host.stop_token.run_until_cancelled(self.channel.receive()));
        let (mut message, is_callback) = match event.ok_or(JavaError::Stopped)?? {
            Event::Response(response) => (response, false),
            Event::Callback(callback) => (callback, true),
        };
        self.row_results.extend(message.read_list(Decoder::read_section)?);
        self.has_running_request = is_callback;
        self.pending_callback = is_callback.then_some(message);
        Ok(())
    }

    fn serve_callback(&self, mut callback: Decoder) -> ScriptResult<Encoder> {
        let operation_index = callback.read_u8()?;
        let arguments = read_js_value(&self.remote, &mut callback)?;
        let released_handles = read_js_value(&self.remote, &mut callback)?;
        let run_operation: Function = self.remote.get("runOperation")?;
        let result: JsValue = run_operation.call((operation_index, arguments, released_handles))?;
        let loaded_scripts: Vec<Vec<String>> = self.remote.get::<_, Function>("takeLoadedScripts")?.call(())?;
        let mut reply = Encoder::new();
        write_js_value(&self.remote, &mut reply, &result)?;
        reply.write_count(loaded_scripts.len());
        for text in loaded_scripts.iter().flatten() {
            reply.write_str(text);
        }
        Ok(reply)
    }
}
