//! Builds small transformations, and runs them through the binary as a user would.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value as Json;

/// A transformation in a temporary directory, which is also its `KETTLE_HOME`.
pub struct Ktr {
    directory: tempfile::TempDir,
    info: String,
    steps: String,
    hops: String,
    error_handling: String,
}

impl Ktr {
    pub fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        Self {
            directory,
            info: String::new(),
            steps: String::new(),
            hops: String::new(),
            error_handling: String::new(),
        }
    }

    /// `settings` is the XML inside the step.
    pub fn step(mut self, name: &str, step_type: &str, settings: &str) -> Self {
        self.steps +=
            &format!("<step><name>{name}</name><type>{step_type}</type>{settings}<GUI><draw>Y</draw></GUI></step>\n");
        self
    }

    /// Adds a top-level element, such as a connection.
    pub fn section(mut self, xml: &str) -> Self {
        self.steps += xml;
        self
    }

    /// Appends `xml` to the transformation's `<info>` element.
    pub fn info(mut self, xml: &str) -> Self {
        self.info += xml;
        self
    }

    /// Adds a Data grid. Each field is `name`, `name:Type` or `name:Type:mask`, and an empty cell is null.
    pub fn grid(self, name: &str, fields: &[&str], rows: &[&[&str]]) -> Self {
        let format_field = |field: &&str| {
            let mut parts = field.splitn(3, ':');
            let [name, kind, mask] = ["", "String", ""].map(|default| parts.next().unwrap_or(default));
            format!("<field><name>{name}</name><type>{kind}</type><format>{mask}</format></field>")
        };
        let format_item = |cell: &&str| format!("<item>{}</item>", samovar_shared::xml::escape_text(cell));
        let format_line = |row: &&[&str]| format!("<line>{}</line>", row.iter().map(format_item).collect::<String>());
        let fields: String = fields.iter().map(format_field).collect();
        let lines: String = rows.iter().map(format_line).collect();
        self.step(name, "DataGrid", &format!("<fields>{fields}</fields><data>{lines}</data>"))
    }

    /// Adds the step `name`, which outputs the field `n` from 1 to `count`. `settings` is appended to that step's XML.
    pub fn number_sequence(self, name: &str, count: u64, settings: &str) -> Self {
        let generator_name = format!("{name} rows");
        let sequence_settings = format!(
            "<valuename>n</valuename><use_counter>Y</use_counter><counter_name>{name}</counter_name>\
             <start_at>1</start_at><increment_by>1</increment_by><max_value>0</max_value>{settings}"
        );
        self.step(&generator_name, "RowGenerator", &format!("<limit>{count}</limit>"))
            .step(name, "Sequence", &sequence_settings)
            .hops(&[&generator_name, name])
    }

    /// Connects each step in `chain` to the next.
    pub fn hops(mut self, chain: &[&str]) -> Self {
        for pair in chain.windows(2) {
            self.hops += &format!("<hop><from>{}</from><to>{}</to><enabled>Y</enabled></hop>\n", pair[0], pair[1]);
        }
        self
    }

    pub fn disabled_hop(mut self, from: &str, to: &str) -> Self {
        self.hops += &format!("<hop><from>{from}</from><to>{to}</to><enabled>N</enabled></hop>\n");
        self
    }

    /// Adds error handling that appends the field `error`. It requires no hop.
    pub fn on_error(mut self, source: &str, target: &str, settings: &str) -> Self {
        self.error_handling += &format!(
            "<error><source_step>{source}</source_step><target_step>{target}</target_step><is_enabled>Y</is_enabled>\
             <descriptions_valuename>error</descriptions_valuename>{settings}</error>"
        );
        self
    }

    /// Writes a file in the transformation's directory, against which relative paths are resolved.
    pub fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        std::fs::create_dir_all(self.resolve_path(name).parent().unwrap()).unwrap();
        std::fs::write(self.resolve_path(name), content).unwrap();
        self
    }

    pub fn directory(&self) -> &Path {
        self.directory.path()
    }

    pub fn resolve_path(&self, name: &str) -> PathBuf {
        self.directory().join(name)
    }

    pub fn read_file(&self, name: &str) -> String {
        std::fs::read_to_string(self.resolve_path(name)).unwrap()
    }

    pub fn to_xml(&self) -> String {
        let Self { info, steps, hops, error_handling, .. } = self;
        format!(
            "<transformation><info><name>test</name>{info}</info><order>{hops}</order>{steps}\
             <step_error_handling>{error_handling}</step_error_handling></transformation>"
        )
    }

    /// Saves the file, and returns the command `samovar <subcommand> test.ktr`.
    pub fn build_command(&self, subcommand: &str) -> Command {
        self.build_command_for_file(subcommand, "test.ktr")
    }

    /// Saves the file, and returns the command `samovar <subcommand> <file>` for a `file` in the same directory.
    pub fn build_command_for_file(&self, subcommand: &str, file: &str) -> Command {
        std::fs::write(self.resolve_path("test.ktr"), self.to_xml()).unwrap();
        let mut samovar = Command::new(env!("CARGO_BIN_EXE_samovar"));
        samovar.arg(subcommand).arg(self.resolve_path(file)).env("KETTLE_HOME", self.directory()).env("TZ", "UTC");
        samovar.env("LC_ALL", "C.UTF-8");
        samovar
    }

    /// Saves the file, runs `samovar <arguments>` in its directory, and returns the combined output.
    pub fn capture_output(&self, arguments: &str) -> String {
        let mut samovar = Command::new(self.build_command("").get_program());
        samovar.args(arguments.split(' ')).current_dir(self.directory()).env("KETTLE_HOME", self.directory());
        let output = samovar.output().unwrap();
        String::from_utf8_lossy(&output.stdout).into_owned() + &get_log(&output)
    }

    /// Runs a Python `script` in the transformation's directory, and asserts that it succeeds. It can import the modules
    /// of `e2e/bench`.
    #[track_caller]
    pub fn run_python(&self, script: &str) {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
        let mut python = Command::new(root.join("target/python/bin/python"));
        python.args(["-c", script]).current_dir(self.directory()).env("PYTHONPATH", root.join("e2e/bench"));
        let output = python.output().expect("`scripts/setup.sh test` installs Python's packages");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    /// Applies Get fields to the first step, and runs the result. Also returns the notes of Get fields.
    pub fn run_with_inferred_fields(&self) -> (RunOutput, Vec<String>) {
        let document = samovar_shared::document::Document::parse(self.to_xml().as_bytes()).unwrap();
        let variables = samovar_shared::variables::Variables::new();
        let mut request = samovar_runtime::RunRequest::new(document, variables, &samovar_operators::REGISTRY);
        request.path = Some(self.resolve_path("test.ktr"));
        let proposal = samovar_operators::schema_inference::infer_step_settings(&request, 0).unwrap();
        std::fs::write(self.resolve_path("inferred.ktr"), request.document.apply(&proposal.edit).unwrap().to_bytes())
            .unwrap();
        (
            RunOutput::from_command(self.build_command_for_file("run", "inferred.ktr"), &[]),
            proposal.inferred_schema.notes,
        )
    }

    /// Runs the transformation, and records every row.
    /// Runs the binary in the directory, which is also `KETTLE_HOME`. Returns its exit code and all of its output.
    pub fn run_arguments(&self, arguments: &[&str]) -> (i32, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_samovar"));
        command.args(arguments).current_dir(self.directory()).env("KETTLE_HOME", self.directory()).env("TZ", "UTC");
        let output = command.output().unwrap();
        (output.status.code().unwrap(), String::from_utf8_lossy(&output.stdout).into_owned() + &get_log(&output))
    }

    pub fn run(&self) -> RunOutput {
        self.run_with(&[])
    }

    pub fn run_with(&self, options: &[&str]) -> RunOutput {
        RunOutput::from_command(self.build_command("run"), options)
    }
}

#[track_caller]
pub fn wait_until<T>(mut poll: impl FnMut() -> Option<T>) -> T {
    for _ in 0..3000 {
        if let Some(value) = poll() {
            return value;
        }
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    panic!("the condition was not met within 60 s");
}

/// Sends a signal to a process that the test has started.
#[track_caller]
pub fn send_signal(name: &str, process_id: impl ToString) {
    assert!(Command::new("kill").args([format!("-{name}"), process_id.to_string()]).status().unwrap().success());
}

pub fn get_log(output: &Output) -> String {
    let log = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(!log.contains("panicked at"), "{log}");
    log
}

pub struct RunOutput {
    pub recording: Json,
    pub log: String,
}

impl RunOutput {
    /// Executes the `samovar run` in `command` with `--record` and `options`.
    pub fn from_command(mut command: Command, options: &[&str]) -> Self {
        let recording_file = tempfile::NamedTempFile::new().unwrap();
        let output =
            command.args(["--timeout", "300", "--record"]).arg(recording_file.path()).args(options).output().unwrap();
        let log = get_log(&output);
        let recording = serde_json::from_slice(&std::fs::read(recording_file.path()).unwrap()).expect(&log);
        Self { recording, log }
    }

    /// Returns the rows that `step` wrote, to compare with `json!([[...], ...])`. Asserts that the run succeeded.
    #[track_caller]
    pub fn get_rows(&self, step: &str) -> &Json {
        assert_eq!(self.recording["status"], "ok", "{}", self.log);
        &self.recording["steps"][step]["rows"]
    }

    /// Asserts that the run failed first at `step`, and that its log contains `cause`.
    #[track_caller]
    pub fn assert_failed(&self, step: &str, cause: &str) {
        assert_eq!(self.recording["status"], "failed", "{}", self.log);
        assert_eq!(self.recording["failed_steps"][0], step, "{}", self.log);
        assert!(self.log.contains(cause), "{}", self.log);
    }
}
