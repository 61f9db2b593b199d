//! User defined Java class: runs the step's classes in the JVM, and serves their callbacks.
//!
//! The class drives the step: it requests input batches and delivers output batches through callbacks.

mod calls;
mod environment;
mod streams;

use std::time::Duration;

use samovar_core::error::{StepError, StepResult, fail};
use samovar_jvm::user_class::{Callback, Phase, compile_classes, write_fields};
use samovar_jvm::{Channel, Decoder, Encoder, Event};
use samovar_runtime::StepContext;
use samovar_shared::error::{ErrorCode, Failure};
use samovar_shared::names::is_same_name;
use samovar_shared::steps::scripting::java_class::UserDefinedJavaClass;
use streams::Streams;

use crate::operator::Operator;

/// How long a failed step waits for its class to stop and run `dispose`.
const DISPOSE_TIMEOUT: Duration = Duration::from_secs(3);

impl Operator for UserDefinedJavaClass {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        if !self.has_transform_class() {
            fail!(InvalidSetting, "no class has the role \"Step\"; add a class, or change the role of one");
        }
        cx.require_java_consent()?;
        let compilation = compile_classes(cx.jvm(), cx.logger().clone(), &self.classes);
        let compilation = cx.stop_token().run_until_cancelled(compilation).await.ok_or(StepError::Stopped)??;
        let channel = compilation.map_err(|error| StepError::from_code(ErrorCode::Script, error))?;
        let mut instance = ClassInstance { channel, streams: Streams::new(cx) };

        if let Err(error) = instance.initialize_and_process(self, cx).await {
            instance.streams.close();
            tokio::time::timeout(DISPOSE_TIMEOUT, instance.run_phase(create_request(Phase::Dispose), cx)).await.ok();
            return Err(error);
        }
        instance.run_stoppable_phase(create_request(Phase::Dispose), cx).await
    }
}

struct ClassInstance {
    channel: Channel,
    streams: Streams,
}

impl ClassInstance {
    async fn initialize_and_process(&mut self, step: &UserDefinedJavaClass, cx: &mut StepContext) -> StepResult {
        self.run_stoppable_phase(build_initialization(step, cx), cx).await?;
        cx.wait_for_start().await?;
        self.run_stoppable_phase(create_request(Phase::Process), cx).await
    }

    async fn run_stoppable_phase(&mut self, request: Encoder, cx: &mut StepContext) -> StepResult {
        let stop_token = cx.stop_token().clone();
        stop_token.run_until_cancelled(self.run_phase(request, cx)).await.ok_or(StepError::Stopped)?
    }

    async fn run_phase(&mut self, request: Encoder, cx: &mut StepContext) -> StepResult {
        self.channel.send_request(request);
        let mut response = loop {
            match self.channel.receive().await? {
                Event::Response(response) => break response,
                Event::Callback(arguments) => self.serve_callback(arguments, cx).await?,
            }
        };
        let failure = response.read_string()?;
        let row_number = response.read_i64()?;
        if !failure.is_empty() {
            let failure = Failure::new(ErrorCode::Script, failure);
            return Err(if row_number > 0 { failure.at_row(row_number as u64) } else { failure }.into());
        }
        if response.read_bool()? {
            cx.stop_run();
            return Err(StepError::Stopped);
        }
        Ok(())
    }

    /// An error of the row streams ends the step. Any other becomes an exception, which the class may catch.
    async fn serve_callback(&mut self, mut arguments: Decoder, cx: &mut StepContext) -> StepResult {
        let arguments = &mut arguments;
        let mut reply = Encoder::new();
        let result = match Callback::read(arguments)? {
            Callback::ReadRows => Ok(self.streams.read_rows(arguments, &mut reply, cx).await?),
            Callback::ResolveFields => Ok(self.streams.resolve_fields(arguments, &mut reply, cx).await?),
            Callback::WriteRows => Ok(self.streams.write_rows(arguments, cx).await?),
            Callback::FindTarget => streams::find_target(arguments, &mut reply, cx),
            Callback::Convert => environment::convert_values(arguments, &mut reply, cx),
            Callback::Substitute => environment::substitute_variables(arguments, &mut reply, cx),
            Callback::SetJobVariable => environment::set_job_variable(arguments, cx),
            Callback::FindConnection => environment::find_connection(arguments, &mut reply, cx),
            Callback::ResolveConnection => environment::resolve_connection(arguments, &mut reply, cx),
            Callback::MapColumns => environment::map_columns(arguments, &mut reply, cx),
            Callback::AddResultFile => calls::add_result_file(arguments, cx),
            Callback::RunDocument => calls::run_document(arguments, &mut reply, cx).await,
        };
        match result {
            Ok(()) => self.channel.send_reply(reply),
            Err(error) => self.channel.send_error_reply(&error.to_string()),
        }
        Ok(())
    }
}

fn create_request(phase: Phase) -> Encoder {
    let mut request = Encoder::new();
    request.write_u8(phase as u8);
    request
}

/// Each paragraph is read by the Java class that its comment names.
fn build_initialization(step: &UserDefinedJavaClass, cx: &StepContext) -> Encoder {
    let mut request = create_request(Phase::Initialize);
    let to_pair = |name: &str, value: &str| (name.to_owned(), value.to_owned());

    // Host
    request.write_u8(cx.logger().level() as u8).write_bool(!cx.format_settings().empty_differs_from_null);
    request.write_properties(&cx.variables().iter().map(|(name, value, _)| to_pair(name, value)).collect::<Vec<_>>());

    // StepState
    request.write_str(cx.name()).write_count(cx.copy_count()).write_bool(cx.has_error_hop());
    request.write_count(cx.copy_index()).write_str(&cx.document().name());
    request.write_optional_str(cx.document_path().map(|path| path.to_string_lossy()).as_deref());
    request.write_count(cx.get_job_depth());

    // StepInput
    request.write_count(cx.iter_inputs().count());
    for (name, _) in cx.iter_inputs() {
        request.write_str(name).write_bool(step.sources.iter().any(|source| is_same_name(&source.step, name)));
    }

    // StepOutput
    request.write_count(cx.batch_rows()).write_count(cx.get_fan_out());
    request.write_bool(!cx.has_error_hop() || !cx.allows_unlimited_rejects());

    // UserClassService
    request.write_bool(step.drop_input_fields);
    write_fields(&mut request, &step.iter_added_fields().collect());
    let parameters = step.parameters.iter().filter(|parameter| !parameter.value.is_empty());
    let tag_tables: [Vec<_>; 3] = [
        parameters.map(|parameter| to_pair(&parameter.tag, &parameter.value)).collect(),
        step.sources.iter().map(|source| to_pair(&source.tagged.tag, &source.step)).collect(),
        step.targets.iter().map(|target| to_pair(&target.tagged.tag, &target.step)).collect(),
    ];
    tag_tables.iter().for_each(|tags| _ = request.write_properties(tags));
    write_fields(&mut request, &cx.predict_main_input_fields());
    request
}
