//! Compiles the classes of a User defined Java class step for the web UI.

use samovar_core::log::Logger;
use samovar_jvm::user_class::compile_classes;
use samovar_jvm::{JavaInstallation, Jvm, JvmConfig};
use samovar_runtime::RunRequest;
use samovar_shared::api::java::CompileError;
use samovar_shared::api::run::LogLevel;
use samovar_shared::registry::get_step_type;
use samovar_shared::settings::Settings;
use samovar_shared::steps::DeclaredStep;
use samovar_shared::steps::scripting::java_class::UserDefinedJavaClass;

use super::{ServiceError, ServiceResult};

/// Returns the first compile error of the step at `step_index`. The JVM exits when the future completes or is dropped.
pub async fn compile_step(request: &RunRequest, step_index: usize) -> ServiceResult<Option<CompileError>> {
    let document = &request.document;
    let element = document.steps().get(step_index).map(|step| &step.element);
    let element = element.filter(|_| get_step_type(document, step_index) == Some(UserDefinedJavaClass::TYPE));
    let step = element.map(UserDefinedJavaClass::from_element).ok_or_else(|| {
        ServiceError::invalid_input(format!("the step at index {step_index} is not a User defined Java class"))
    })?;
    let logger = Logger::new(LogLevel::Nothing, None);
    let jvm = Jvm::new(JvmConfig {
        installation: JavaInstallation::discover(&request.variables),
        variables: request.variables.clone(),
        working_directory: Default::default(),
        logger: logger.clone(),
    });
    let compilation = compile_classes(&jvm, logger, &step.classes).await;
    Ok(compilation.map_err(|error| ServiceError::invalid_input(error.to_string()))?.err())
}
