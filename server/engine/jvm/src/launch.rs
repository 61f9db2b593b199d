//! Extracts the embedded jar, and starts the JVM.
#![expect(clippy::disallowed_methods, reason = "the callers of this crate decide whether Java may run")]

use std::path::{Path, PathBuf};
use std::process::Stdio;

use samovar_core::log::Logger;
use samovar_core::platform;
use samovar_shared::value::FormatSettings;
use samovar_shared::variables::{Origin, Variables};
use tempfile::TempDir;
use tokio::process::{Child, Command};

use crate::installation::SIDECAR_JAR;
use crate::{JavaError, JavaInstallation, JavaResult};

/// The user's options follow these, and so override them.
const DEFAULT_OPTIONS: [&str; 10] = [
    "-XX:+IgnoreUnrecognizedVMOptions",
    "-Xms32m",
    "-Xmx1g",
    "-XX:+ExitOnOutOfMemoryError",
    "-XX:+DisplayVMOutputToStderr",
    "-XX:-UsePerfData",
    // The default, 325, inlines a row's whole path into several methods, which more than doubles the JIT's work.
    "-XX:FreqInlineSize=100",
    "-Djava.awt.headless=true",
    "-Dfile.encoding=UTF-8",
    // Java 8's locale data, with which Kettle 9.2 formats numbers and dates.
    "-Djava.locale.providers=JRE,SPI,CLDR",
];
/// The serial collector starts fastest, and grows the heap only for live objects.
const DEFAULT_COLLECTOR_OPTION: &str = "-XX:+UseSerialGC";
/// Properties that the JVM reads before the sidecar can set them. Others stay off the command line, which is public.
const STARTUP_PROPERTY_PREFIXES: [&str; 5] = ["java.", "jdk.", "sun.", "file.", "user."];

pub struct JvmConfig {
    pub installation: JavaInstallation,
    /// Selects the time zone and locale. Those from `kettle.properties` and `-D` options become system properties.
    pub variables: Variables,
    /// Empty for that of this process.
    pub working_directory: PathBuf,
    /// Receives what Java code prints.
    pub logger: Logger,
}

pub(crate) struct LaunchedJvm {
    pub child: Child,
    pub jar_directory: TempDir,
    /// The system properties to send through the pipe, in the order of precedence.
    pub properties: Vec<(String, String)>,
}

/// Must be called within a Tokio runtime.
pub(crate) fn launch_jvm(config: &JvmConfig) -> JavaResult<LaunchedJvm> {
    let program = config.installation.program.as_ref().map_err(Clone::clone)?;
    let create_error =
        |cause: &dyn std::fmt::Display| JavaError::Terminated(format!("cannot start {}: {cause}", program.display()));
    let user_options = shlex::split(&platform::escape_path_separators(&config.installation.options))
        .ok_or_else(|| create_error(&"SAMOVAR_JAVA_OPTIONS has an unclosed quotation mark"))?;
    let (jar_directory, jar) = extract_jar()
        .map_err(|error| create_error(&format_args!("cannot write to {}: {error}", std::env::temp_dir().display())))?;

    let mut command = Command::new(program);
    command.args(DEFAULT_OPTIONS).args(build_regional_options(&config.variables));
    if !is_collector_selected(&config.installation.options) {
        command.arg(DEFAULT_COLLECTOR_OPTION);
    }
    let mut properties = Vec::new();
    for option in user_options {
        match option.strip_prefix("-D").map(|setting| setting.split_once('=').unwrap_or((setting, ""))) {
            Some((name, value)) if !STARTUP_PROPERTY_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) => {
                properties.insert(0, (name.to_owned(), value.to_owned()));
            }
            _ => _ = command.arg(option),
        }
    }
    let system_variables = config
        .variables
        .iter()
        .filter(|(.., origin)| matches!(origin, Origin::Environment | Origin::Properties | Origin::Project));
    properties.extend(system_variables.map(|(name, value, _)| (name.to_owned(), value.to_owned())));

    // The sidecar comes first, so that its Kettle API hides Kettle's own.
    let mut class_path = vec![jar.clone()];
    for path in &config.installation.class_path {
        class_path.push(path.clone());
        class_path.extend(path.is_dir().then(|| path.join("*")));
    }
    let class_path = std::env::join_paths(class_path).map_err(|error| create_error(&error))?;
    command.arg("-cp").arg(class_path).arg("samovar.sidecar.Main").arg(jar);
    command.current_dir(Path::new(".").join(&config.working_directory));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    // Ctrl+C must reach only Samovar, which cancels statements before it ends the JVM.
    platform::set_new_process_group(&mut command);
    let child = command.spawn().map_err(|error| create_error(&error))?;
    // With the default size, each batch would need a dozen context switches to cross a pipe.
    platform::enlarge_pipes(&child);
    Ok(LaunchedJvm { child, jar_directory, properties })
}

/// Returns a new directory that only this user can access, and the path of the jar in it.
fn extract_jar() -> std::io::Result<(TempDir, PathBuf)> {
    let parent_directory = std::path::absolute(std::env::temp_dir())?;
    let directory = tempfile::Builder::new().prefix("samovar-java-").tempdir_in(parent_directory)?;
    platform::make_directory_private(directory.path())?;
    let jar = directory.path().join("sidecar.jar");
    std::io::Write::write_all(&mut std::fs::File::create_new(&jar)?, SIDECAR_JAR)?;
    Ok((directory, jar))
}

fn build_regional_options(variables: &Variables) -> Vec<String> {
    let settings = FormatSettings::new(&|name| variables.get(name).map(str::to_owned));
    let country = settings.locale_code().split('_').nth(1).unwrap_or_default();
    let mut options = vec![format!("-Duser.language={}", settings.get_language()), format!("-Duser.country={country}")];
    options.extend(variables.get("file.encoding").map(|encoding| format!("-Dfile.encoding={encoding}")));
    if !settings.zone().id().is_empty() {
        options.push(format!("-Duser.timezone={}", settings.zone().id()));
    }
    options
}

/// A JVM refuses to start with two garbage collectors.
fn is_collector_selected(user_options: &str) -> bool {
    let has_collector = |options: &str| {
        options.split_whitespace().any(|option| option.starts_with("-XX:+Use") && option.ends_with("GC"))
    };
    let mut inherited_options = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"]
        .into_iter()
        .filter_map(|name| std::env::var(name).ok());
    has_collector(user_options) || inherited_options.any(|options| has_collector(&options))
}
