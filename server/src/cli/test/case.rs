//! Runs one test case in a temporary copy of its directory.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};
use samovar_core::platform::canonicalize_path;
use samovar_io::FileUrl;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use walkdir::WalkDir;

use super::compare::{self, Differences};
use super::databases::{Databases, Servers};
use super::snapshot::Snapshot;
use crate::service::project_file::find_project_path;
use crate::service::recording::{EXPECTED_FILE, RECORDING_VERSION, SETTINGS_FILE};
use crate::service::step_tests::PINS_FILE;

const TIMEOUT_SECONDS: &str = "60";
const MAIN_FILES: [&str; 2] = ["case.ktr", "case.kjb"];
const CASE_VARIABLE: &str = "${CASE}";

pub struct Case {
    directory: PathBuf,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    params: BTreeMap<String, String>,
    variables: HashMap<String, String>,
    timezone: Option<String>,
    /// With `step`: the file to preview on the case's pinned rows, relative to the case's directory.
    file: Option<PathBuf>,
    step: Option<String>,
}

impl Case {
    /// Finds the directories that have a recording or, with `includes_unrecorded`, a file to run.
    pub fn find_all(paths: &[PathBuf], includes_unrecorded: bool) -> anyhow::Result<Vec<Self>> {
        let mut cases = Vec::new();
        for entry in paths.iter().flat_map(|path| WalkDir::new(path).sort_by_file_name()) {
            let path = entry?.into_path();
            let has_file = |name: &&str| path.join(name).is_file();
            if has_file(&EXPECTED_FILE) || includes_unrecorded && MAIN_FILES.iter().chain([&PINS_FILE]).any(has_file) {
                cases.push(Self { directory: canonicalize_path(&path)? });
            }
        }
        Ok(cases)
    }

    /// Returns `family/case`, from the last two components of the directory.
    pub fn get_name(&self) -> String {
        let get_file_name =
            |path: Option<&Path>| path.and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned();
        format!("{}/{}", get_file_name(self.directory.parent()), get_file_name(Some(&self.directory)))
    }

    pub fn get_expected_path(&self) -> PathBuf {
        self.directory.join(EXPECTED_FILE)
    }

    pub fn check(&self, run_options: &[String], servers: &Servers) -> anyhow::Result<Differences> {
        let expected: Json = serde_json::from_slice(&fs::read(self.get_expected_path())?).context(EXPECTED_FILE)?;
        let version = expected["version"].as_u64().unwrap_or(1);
        ensure!(version <= RECORDING_VERSION, "{EXPECTED_FILE} has the version {version}, which needs a later Samovar");
        let expected = serde_json::from_value(expected).context(EXPECTED_FILE)?;
        let (actual, log) = self.run_in_sandbox(run_options, servers, version)?;
        Ok(compare::find_differences(&expected, &serde_json::from_value(actual)?, &log))
    }

    /// Runs the case. Returns its results, as a recording of `version` has them, and its error log.
    pub fn run_in_sandbox(
        &self,
        run_options: &[String],
        servers: &Servers,
        version: u64,
    ) -> anyhow::Result<(Json, String)> {
        let settings_path = self.directory.join(SETTINGS_FILE);
        let mut settings: Settings = match settings_path.exists() {
            true => serde_json::from_slice(&fs::read(settings_path)?).context(SETTINGS_FILE)?,
            false => Settings::default(),
        };
        let temp_directory = tempfile::tempdir()?;
        let home = canonicalize_path(temp_directory.path())?;
        let work_directory = home.join("case");
        self.copy_to(&work_directory)?;
        // A backslash would be an escape in a script or a regular expression.
        settings.variables.insert("CASE".to_owned(), work_directory.to_string_lossy().replace(MAIN_SEPARATOR, "/"));
        let databases = Databases::prepare(servers, &work_directory, &mut settings.variables)?;
        fs::create_dir(home.join(".kettle"))?;
        java_properties::write(fs::File::create(home.join(".kettle/kettle.properties"))?, &settings.variables)?;

        let read_snapshot = || Snapshot::read(&work_directory, version > 1);
        let before = read_snapshot()?;
        // Without a step, the file would run with write access outside the copy.
        ensure!(settings.file.is_some() == settings.step.is_some(), "{SETTINGS_FILE} needs both \"file\" and \"step\"");
        let tested_file = settings.file.as_ref().map(|file| path_clean::clean(self.directory.join(file)));
        let case_file = MAIN_FILES.map(|name| work_directory.join(name)).into_iter().find(|path| path.exists());
        let main_file = tested_file.clone().or(case_file);
        let pins_path = self.directory.join(PINS_FILE);
        let list_step_options = |step: &String| {
            [format!("--case-step={step}").into(), "--case-pins".into(), pins_path.clone().into_os_string()]
        };
        let recording_path = home.join("record.json");
        let project_directories = tested_file.as_deref().and_then(Path::parent).into_iter();
        let project_path =
            project_directories.chain([work_directory.as_path(), &self.directory]).find_map(find_project_path);
        // Runs in a subprocess, because the time zone is process-wide.
        let output = Command::new(std::env::current_exe()?)
            .arg("run")
            .arg(main_file.context("there is no case.ktr or case.kjb")?)
            .args(["--timeout", TIMEOUT_SECONDS, "--level", "error", "--record"])
            .arg(&recording_path)
            .args(settings.params.iter().map(|(name, value)| format!("--param={name}={value}")))
            .args(project_path.iter().flat_map(|path| [Path::new("--case-project"), path]))
            .args(settings.step.iter().flat_map(list_step_options))
            .args(run_options)
            .envs([("KETTLE_HOME", home.as_os_str()), ("TZ", settings.timezone.as_deref().unwrap_or("UTC").as_ref())])
            .envs([("LC_ALL", "C.UTF-8"), ("SAMOVAR_HISTORY", "off")])
            .current_dir(&home)
            .stdin(Stdio::null())
            .output()?;
        let log = String::from_utf8_lossy(&output.stderr).trim().to_owned();
        ensure!(recording_path.exists() && !log.contains("panicked at"), "the run crashed: {log}");

        let mut actual: Json = serde_json::from_slice(&fs::read(recording_path)?)?;
        actual["files"] = before.list_changes(&read_snapshot()?);
        actual["tables"] = json!(databases.dump_tables()?);
        replace_case_directory(&mut actual, &work_directory);
        Ok((actual, log))
    }

    fn copy_to(&self, work_directory: &Path) -> anyhow::Result<()> {
        for entry in WalkDir::new(&self.directory).follow_links(true) {
            let entry = entry?;
            let destination = work_directory.join(entry.path().strip_prefix(&self.directory)?);
            if entry.file_type().is_dir() {
                fs::create_dir_all(destination)?;
            } else if ![EXPECTED_FILE, SETTINGS_FILE].iter().any(|name| entry.file_name() == *name) {
                // Not `fs::copy`, which would keep a read-only mode.
                fs::write(destination, fs::read(entry.path())?)?;
            }
        }
        Ok(())
    }
}

/// Replaces `directory` with `${CASE}` in every string of `value`. Paths below it get forward slashes, and its root
/// loses the drive letter, so that a recording is the same on every system.
fn replace_case_directory(value: &mut Json, directory: &Path) {
    match value {
        Json::String(text) => {
            let native_path = directory.to_string_lossy();
            let url = FileUrl::from_local_path(directory).format_url();
            *text = text.replace(&url, &format!("file://{CASE_VARIABLE}")).replace(&*native_path, CASE_VARIABLE);
            if MAIN_SEPARATOR != '/' {
                if directory.ancestors().last().is_some_and(|root| FileUrl::from_local_path(root).format_url() == *text)
                {
                    *text = "file:///".to_owned();
                }
                *text = text.replace(&native_path.replace(MAIN_SEPARATOR, "/"), CASE_VARIABLE);
                let normalize_line = |line: &str| match line.split_once(CASE_VARIABLE) {
                    Some((before, path)) => format!("{before}{CASE_VARIABLE}{}", path.replace(MAIN_SEPARATOR, "/")),
                    None => line.to_owned(),
                };
                *text = text.split_inclusive('\n').map(normalize_line).collect();
            }
        }
        Json::Array(items) => items.iter_mut().for_each(|item| replace_case_directory(item, directory)),
        Json::Object(members) => members.values_mut().for_each(|member| replace_case_directory(member, directory)),
        _ => {}
    }
}
