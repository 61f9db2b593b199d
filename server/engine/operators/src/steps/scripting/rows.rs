//! Runs the step's scripts over its rows, on the script thread.

use std::cell::RefCell;
use std::rc::Rc;

use rquickjs::{Array, Atom, Function, Object};
use samovar_compute::expression::columnar::ColumnProgram;
use samovar_core::batch::ColumnBuilder;
use samovar_script::{Engine, JsValue, Program, Rhino, RowLayout, ScriptResult, conversions};
use samovar_shared::steps::StepLogic;
use samovar_shared::steps::scripting::javascript::{JavaScript, ScriptPhase};
use serde_json::json;
use tokio::sync::mpsc::Receiver;

use super::sink::{Event, Sink};
use super::stateless::Request;
use crate::prelude::*;

/// The values of `trans_Status`.
const CONTINUE: i32 = 0;
const ABORT: i32 = -1;
const ERROR: i32 = -2;
const SCRIPT_ERROR_CODE: &str = "SCR-001";

/// The mapping of input columns to script variables, and of script variables to output columns.
pub struct ScriptPlan {
    step: JavaScript,
    input: Arc<Fields>,
    pub output: Arc<Fields>,
    /// The input columns whose names occur in the per-row script (ScriptValuesMod.determineUsedFields).
    used_columns: Vec<usize>,
    /// Whether a script may read the variable `row`, which is expensive to populate.
    uses_row: bool,
    pub results: Vec<ResultColumn>,
    has_error_hop: bool,
}

pub struct ResultColumn {
    pub column_index: usize,
    /// If `None`, the column's value comes from the compatibility-mode object of the input field.
    variable: Option<String>,
}

impl ScriptPlan {
    pub fn new(step: &JavaScript, input: &Arc<Fields>, output: Arc<Fields>, has_error_hop: bool) -> StepResult<Self> {
        let code = step.find_script(ScriptPhase::EachRow).map_or("", |(_, code)| code);
        let used_columns: Vec<_> = (0..input.len()).filter(|column| code.contains(&input[*column].name)).collect();
        let sources = step.list_sources();
        let mut words = sources.iter().flat_map(|code| code.split(|c: char| !c.is_alphanumeric() && c != '_'));
        let uses_row = words.any(|word| matches!(word, "row" | "LoadScriptFile"));
        let mut results = Vec::new();
        let mut new_column_indexes = input.len()..;
        let mut set_result = |column: usize, variable: Option<String>| {
            results.retain(|result: &ResultColumn| result.column_index != column);
            results.push(ResultColumn { column_index: column, variable });
        };
        for line in &step.fields {
            if line.variable.is_empty() || line.kind == ValueType::None {
                fail!(InvalidSetting, "the field {:?} needs both a variable and a type", line.variable);
            }
            let Some(column) = (if line.replace { line.find_replaced_index(input) } else { new_column_indexes.next() })
            else {
                fail!(MissingField, "no field named {:?} reaches this step, so it cannot be replaced", line.variable);
            };
            set_result(column, Some(line.variable.clone()));
        }
        if step.compatible {
            let mutable_columns = (0..input.len()).filter(|column| output[*column].kind == input[*column].kind);
            let is_replaced = |column| step.fields.iter().any(|line| line.find_replaced_index(input) == Some(column));
            let changed_columns =
                mutable_columns.filter(|column| used_columns.contains(column) || uses_row && !is_replaced(*column));
            changed_columns.for_each(|column| set_result(column, None));
        }
        Ok(Self { step: step.clone(), input: input.clone(), output, used_columns, uses_row, results, has_error_hop })
    }

    /// Returns the column program of a stateless script. It has a column for each result, then the forwarding mask.
    pub fn compile_columns(&self, cx: &StepContext) -> Option<ColumnProgram> {
        let get_source = |phase| self.step.find_script(phase).map_or("", |(_, source)| source);
        let is_blank = |phase| samovar_script::is_blank_script(get_source(phase));
        if self.step.compatible || !is_blank(ScriptPhase::Start) || !is_blank(ScriptPhase::End) {
            return None;
        }
        let inputs: Vec<_> = self.used_columns.iter().map(|column| (*column, &self.input[*column])).collect();
        let outputs = self
            .results
            .iter()
            .map(|result| Some((result.variable.as_deref()?, self.output[result.column_index].kind)));
        let outputs: Vec<_> = outputs.collect::<Option<_>>()?;
        samovar_script::compile_script(
            get_source(ScriptPhase::EachRow),
            &inputs,
            &outputs,
            cx.variables(),
            cx.format_settings(),
        )
        .filter(|_| self.step.list_java_classes().is_empty())
    }

    fn iter_read_columns(&self) -> impl Iterator<Item = usize> {
        (0..self.input.len()).filter(|column| self.uses_row || self.used_columns.contains(column))
    }

    fn build_row_layout(&self) -> RowLayout {
        let describe_result = |result: &ResultColumn| {
            let is_text =
                matches!(self.output[result.column_index].kind, ValueType::String | ValueType::InternetAddress);
            Some((result.variable.clone()?, is_text))
        };
        RowLayout {
            is_compatible: self.step.compatible,
            uses_row: self.uses_row,
            continues_after_error: self.has_error_hop,
            column_count: self.input.len(),
            sent_columns: self.iter_read_columns().filter(|_| !self.step.compatible).collect(),
            variables: self.used_columns.iter().map(|column| (*column, self.input[*column].name.clone())).collect(),
            results: self.results.iter().filter_map(describe_result).collect(),
        }
    }

    pub fn list_read_fields(&self) -> Vec<String> {
        self.iter_read_columns().map(|column| self.input[column].name.clone()).collect()
    }
}

pub fn run_rows(engine: &Engine, plan: &ScriptPlan, mut batch_receiver: Receiver<Batch>, sink: Sink) -> ScriptResult {
    let sink = Rc::new(RefCell::new(sink));
    let mut runner = RowRunner::new(engine, plan, &sink)?;
    let mut has_started = false;
    let mut values = Vec::new();
    loop {
        sink.borrow().send_event(Event::RequestBatch)?;
        let Some(batch) = batch_receiver.blocking_recv() else { break };
        sink.borrow_mut().begin_batch(batch.clone());
        for row_index in 0..batch.len() {
            sink.borrow_mut().read_count += 1;
            if !has_started {
                runner.run_start_script(&batch)?;
                has_started = true;
            }
            let status = runner.run_row(&batch, row_index, &mut values);
            let status = status.map_err(|error| engine.to_step_error(error));
            let mut sink = sink.borrow_mut();
            let is_last = match status {
                Ok(CONTINUE) => sink.forward_row(&values).map(|()| false)?,
                Ok(ABORT) => return Ok(sink.flush().and_then(|()| sink.send_event(Event::Abort))?),
                Ok(ERROR) => {
                    sink.reject_row(build_status_error())?;
                    true
                }
                Ok(_) => false,
                Err(error) => {
                    engine.check_stop()?;
                    runner.rhino.as_ref().map_or(Ok(()), Rhino::check_channel)?;
                    sink.reject_row(RowError::new(SCRIPT_ERROR_CODE, error))?;
                    !plan.has_error_hop
                }
            };
            sink.advance()?;
            if is_last {
                return Ok(sink.flush()?);
            }
        }
        sink.borrow_mut().flush()?;
    }
    engine.check_stop()?;
    if has_started {
        runner.run_script(ScriptPhase::End, None)?;
        sink.borrow_mut().flush()?;
    }
    Ok(())
}

fn build_status_error() -> RowError {
    RowError::fatal(Failure::new_data_free(ErrorCode::Abort, "the script set trans_Status to ERROR_TRANSFORMATION"))
}

/// The results of the rows that a column program deferred.
pub struct RowResults {
    /// The columns that [`ScriptPlan::compile_columns`] describes.
    pub columns: Vec<Column>,
    pub errors: Vec<(usize, RowError)>,
}

/// Answers each request for a stateless script, until the senders are dropped.
pub fn evaluate_requests(
    engine: &Engine,
    plan: &ScriptPlan,
    request_receiver: std::sync::mpsc::Receiver<Request>,
    sink: Sink,
) -> ScriptResult {
    let sink = Rc::new(RefCell::new(sink));
    let mut runner = None;
    for (rows, result_sender) in request_receiver {
        let mut evaluate = || -> ScriptResult<RowResults> {
            let runner = match &mut runner {
                Some(runner) => runner,
                unset => {
                    let mut runner = RowRunner::new(engine, plan, &sink)?;
                    runner.run_start_script(&rows)?;
                    unset.insert(runner)
                }
            };
            runner.evaluate_rows(&rows)
        };
        _ = result_sender.send(evaluate().map_err(|error| engine.to_step_error(error)));
    }
    Ok(())
}

/// Binds each row to script variables, runs the script, and reads the results.
struct RowRunner<'a, 'js> {
    engine: &'a Engine<'js>,
    plan: &'a ScriptPlan,
    /// Runs the scripts if they need the JVM.
    rhino: Option<Rhino<'a, 'js>>,
    /// The per-row script otherwise.
    program: Option<Program<'js>>,
    /// The scripts' variables. With Rhino, copies of those that become fields.
    globals: Object<'js>,
    inputs: Vec<(usize, Atom<'js>)>,
    outputs: Vec<Option<Atom<'js>>>,
    status_atom: Atom<'js>,
    /// Whether `trans_Status` is defined. Determined after the first row that completes without an error.
    has_status: Option<bool>,
    /// In compatibility mode: the function that creates the objects for a row's values, and its last result.
    compatibility_state: Option<(Function<'js>, Array<'js>)>,
}

impl<'a, 'js> RowRunner<'a, 'js> {
    fn new(engine: &'a Engine<'js>, plan: &'a ScriptPlan, sink: &Rc<RefCell<Sink>>) -> ScriptResult<Self> {
        samovar_script::add_kettle_functions(engine)?;
        add_row_functions(engine, sink)?;
        let tabs = plan.step.scripts.iter().map(|script| (script.name.as_str(), script.code.as_str()));
        let module_data = json!({
            "input": conversions::describe_fields(&plan.input),
            "output": conversions::describe_fields(&plan.output),
            "tabs": tabs.collect::<Vec<_>>(),
        });
        engine.load_module("step", &module_data)?;
        let ctx = engine.ctx();
        let compatibility_state = if plan.step.compatible {
            Some((engine.load_module("compatibility", &module_data)?.get("createRowValues")?, Array::new(ctx.clone())?))
        } else {
            None
        };
        let create_atom = |name: &str| Atom::from_str(ctx.clone(), name);
        let inputs = plan.used_columns.iter().map(|column| Ok((*column, create_atom(&plan.input[*column].name)?)));
        let outputs = plan.results.iter().map(|result| result.variable.as_deref().map(create_atom).transpose());
        let rhino = Rhino::start(engine, &plan.step.list_java_classes())?;
        Ok(Self {
            engine,
            plan,
            globals: if rhino.is_some() { Object::new(ctx.clone())? } else { ctx.globals() },
            rhino,
            program: None,
            inputs: inputs.collect::<ScriptResult<_>>()?,
            outputs: outputs.collect::<Result<_, _>>()?,
            status_atom: create_atom("trans_Status")?,
            has_status: None,
            compatibility_state,
        })
    }

    /// Runs the script of `phase` once. Rhino first binds the first row of `batch`.
    fn run_script(&mut self, phase: ScriptPhase, batch: Option<&Batch>) -> ScriptResult {
        let (name, code) = self.plan.step.find_script(phase).unwrap_or_default();
        match &mut self.rhino {
            Some(rhino) => rhino.run_script(name, code, batch).map(drop),
            None => Program::compile(self.engine.ctx(), name, code)?.run().map(drop),
        }
    }

    /// Runs the start script with the first row bound, and compiles the per-row script.
    fn run_start_script(&mut self, batch: &Batch) -> ScriptResult {
        let plan = self.plan;
        let (name, code) = plan.step.find_script(ScriptPhase::EachRow).unwrap_or_default();
        if let Some(rhino) = &mut self.rhino {
            rhino.declare_rows(plan.build_row_layout(), name, code)?;
        }
        // Kettle defines its functions after binding the first row, so in the start script they shadow the fields.
        self.bind_row(batch, 0, |globals, name| {
            !globals.get::<_, JsValue>(name.clone()).is_ok_and(|existing| existing.is_function())
        })?;
        self.run_script(ScriptPhase::Start, Some(batch))?;
        if self.rhino.is_none() {
            self.program = Some(Program::compile(self.engine.ctx(), name, code)?);
        }
        Ok(())
    }

    fn bind_row(
        &mut self,
        batch: &Batch,
        row_index: usize,
        should_bind: impl Fn(&Object<'js>, &Atom<'js>) -> bool,
    ) -> ScriptResult {
        let ctx = self.engine.ctx();
        if let Some((create_value_objects, values)) = &mut self.compatibility_state {
            let java_row = conversions::create_java_row(ctx, batch, row_index, self.plan.iter_read_columns())?;
            *values = create_value_objects.call((java_row,))?;
        } else if self.rhino.is_some() {
            // Rhino receives the values with the batch.
            return Ok(());
        } else if self.plan.uses_row {
            self.globals
                .set("row", conversions::create_java_row(ctx, batch, row_index, self.plan.iter_read_columns())?)?;
        }
        for (column, name) in self.inputs.iter().filter(|(_, name)| should_bind(&self.globals, name)) {
            let value: JsValue = match &self.compatibility_state {
                Some((_, values)) => values.get(*column)?,
                None => conversions::create_field_object(ctx, &conversions::get_java_value(batch, *column, row_index))?,
            };
            self.globals.set(name.clone(), value)?;
        }
        Ok(())
    }

    /// Returns the row's `trans_Status`, and fills `values` if it is `CONTINUE`.
    fn run_row(&mut self, batch: &Batch, row_index: usize, values: &mut Vec<Value<'static>>) -> ScriptResult<i32> {
        self.bind_row(batch, row_index, |_, _| true)?;
        let status = match &mut self.rhino {
            Some(rhino) => rhino.run_row(batch, row_index, &self.globals)?,
            None => self.run_program()?,
        };
        if status != CONTINUE {
            return Ok(status);
        }
        values.clear();
        for (result, name) in self.plan.results.iter().zip(&self.outputs) {
            let field = &self.plan.output[result.column_index];
            values.push(match (name, &self.compatibility_state) {
                (Some(name), _) => conversions::to_field_value(&self.get_variable(name)?, field)?,
                (None, Some((_, objects))) => {
                    let object: Object = objects.get(result.column_index)?;
                    if object.get("isChanged")? {
                        let convert_method: Function = object.get("convertTo")?;
                        let value = convert_method.call((rquickjs::function::This(object), field.kind.name()))?;
                        conversions::to_field_value(&value, field)?
                    } else {
                        batch.column(result.column_index).get(row_index).into_owned()
                    }
                }
                (None, None) => Value::Null,
            });
        }
        Ok(CONTINUE)
    }

    fn evaluate_rows(&mut self, rows: &Batch) -> ScriptResult<RowResults> {
        let kinds = self.plan.results.iter().map(|result| self.plan.output[result.column_index].kind);
        let mut builders: Vec<_> =
            kinds.chain([ValueType::Boolean]).map(|kind| ColumnBuilder::new(kind, rows.len())).collect();
        let mut errors = Vec::new();
        let mut values = Vec::new();
        for row_index in 0..rows.len() {
            let status = self.run_row(rows, row_index, &mut values).map_err(|error| self.engine.to_step_error(error));
            let is_forwarded = matches!(status, Ok(CONTINUE));
            match status {
                Ok(ERROR) => errors.push((row_index, build_status_error())),
                Ok(_) => {}
                Err(error) => {
                    self.engine.check_stop()?;
                    errors.push((row_index, RowError::new(SCRIPT_ERROR_CODE, error)));
                }
            }
            if !is_forwarded {
                values.clear();
                values.resize(self.plan.results.len(), Value::Null);
            }
            values.push(is_forwarded.into());
            builders.iter_mut().zip(&values).try_for_each(|(builder, value)| builder.push(value))?;
        }
        Ok(RowResults { columns: builders.iter_mut().map(ColumnBuilder::finish).collect(), errors })
    }

    /// Runs the per-row script on QuickJS, and returns its `trans_Status`.
    fn run_program(&mut self) -> ScriptResult<i32> {
        self.program.as_ref().map(Program::run).transpose()?;
        let has_status = match self.has_status {
            Some(has_status) => has_status,
            None => *self.has_status.insert(self.globals.contains_key(self.status_atom.clone())?),
        };
        if !has_status {
            return Ok(CONTINUE);
        }
        Ok(conversions::coerce_to_number(&self.globals.get(self.status_atom.clone())?)? as i32)
    }

    fn get_variable(&self, name: &Atom<'js>) -> ScriptResult<JsValue<'js>> {
        let value: JsValue = self.globals.get(name.clone())?;
        if value.is_undefined() && !self.globals.contains_key(name.clone())? {
            return Err(format!("the script has no variable {:?}: declare it with var", name.to_string()?).into());
        }
        Ok(value)
    }
}

fn add_row_functions<'js>(engine: &Engine<'js>, sink: &Rc<RefCell<Sink>>) -> ScriptResult {
    let host = engine.host_object()?;
    let shared_sink = sink.clone();
    engine.define_function(&host, "currentRow", move |call| {
        let current_row = shared_sink.borrow().get_current_row();
        Ok(conversions::create_java_row(call.ctx(), &current_row, 0, 0..current_row.fields().len())?.into_value())
    })?;
    let shared_sink = sink.clone();
    engine.define_function(&host, "count", move |call| {
        let counter = call.get_text(0)?;
        let shared_sink = shared_sink.borrow();
        call.to_js_value(match counter.as_str() {
            "r" => shared_sink.read_count as f64,
            "w" => shared_sink.written_count as f64,
            "e" => shared_sink.rejected_count as f64,
            _ => 0.0,
        })
    })?;
    let shared_sink = sink.clone();
    let fields = sink.borrow().fields.clone();
    engine.define_function(&engine.ctx().globals(), "putRow", move |call| {
        let Some(row) = call.get_argument(0).into_array() else {
            return Err("expected a row array, such as the result of createRowCopy".to_owned().into());
        };
        let values = fields.iter().enumerate().map(|(column, field)| match row.get::<JsValue>(column)? {
            value if value.is_undefined() => Ok(Value::Null),
            value => conversions::to_field_value(&value, field),
        });
        let values = values.collect::<ScriptResult<_>>()?;
        shared_sink.borrow_mut().put_row(values)?;
        call.to_js_value(Value::Null)
    })
}
