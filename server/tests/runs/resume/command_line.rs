//! `samovar run --resume` and `--from`.

use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use super::{build_inequality, build_log_message, build_per_row_call, declare_parameters};
use crate::job_file::Kjb;
use crate::jobs::build_set_variable;
use crate::kettle::{Ktr, get_log, wait_until};

/// A directory with `main.kjb`, `test.ktr` and its own history.
struct Project(Ktr);

impl Project {
    fn new(ktr: Ktr, job: &Kjb) -> Self {
        let xml = ktr.to_xml();
        Self(ktr.file("test.ktr", xml).file("main.kjb", job.to_xml()))
    }

    fn write_file(&self, name: &str, content: &str) {
        std::fs::write(self.0.resolve_path(name), content).unwrap();
    }

    fn build_command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_samovar"));
        command.args(arguments.split(' ')).current_dir(self.0.directory()).env("KETTLE_HOME", self.0.directory());
        command.env("SAMOVAR_DATA_DIR", self.0.resolve_path("data")).env_remove("SAMOVAR_HISTORY");
        command.env("TZ", "UTC").env("VAULT_VALUE", "project-secret");
        command
    }

    /// Asserts whether the command succeeds, and returns its output.
    #[track_caller]
    fn run(&self, arguments: &str, should_succeed: bool) -> String {
        let output = self.build_command(arguments).output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout).into_owned() + &get_log(&output);
        assert_eq!(output.status.success(), should_succeed, "{text}");
        text
    }

    #[track_caller]
    fn assert_refused(&self, arguments: &str, cause: &str) {
        let log = self.run(arguments, false);
        assert!(log.contains(cause) && !log.contains("Starting entry"), "expected {cause:?} in {log}");
    }

    /// Returns the lines that the entries of [`build_effect`] have written since the last call.
    fn take_effects(&self) -> String {
        let effects = std::fs::read_to_string(self.0.resolve_path("effects")).unwrap_or_default();
        self.write_file("effects", "");
        effects.lines().collect::<Vec<_>>().join(", ")
    }
}

fn build_script(script: &str) -> String {
    format!("<insertScript>Y</insertScript><script><![CDATA[{script}]]></script>")
}

/// The settings of a Shell entry that records `text`, unless the file `blocker` exists, in which case it fails.
fn build_effect(text: &str, blocker: &str) -> String {
    build_script(&format!("test ! -e '{blocker}' && echo '{text}' >> effects"))
}

fn build_row_source() -> Ktr {
    let ktr = Ktr::new().grid("rows", &["n"], &[&["1"], &["2"], &["3"]]);
    ktr.step("result", "RowsToResult", "").hops(&["rows", "result"])
}

fn list_started_entries(log: &str) -> Vec<&str> {
    log.lines().filter_map(|line| line.split_once("Starting entry [")?.1.strip_suffix(']')).collect()
}

#[test]
fn a_job_resumes_inside_a_loop_unless_a_skipped_entry_has_changed() {
    let inner = Kjb::new().section(&declare_parameters(&["ROW"]));
    let inner = inner.entry("extract", "SHELL", &build_effect("extract ${ROW}", "none"));
    let inner = inner.entry("load", "SHELL", &build_effect("load ${ROW} ${BATCH}", "blocker${ROW}"));
    let inner = inner.unconditional_hops(&["START", "extract"]).on_success("extract", "load");
    let job = Kjb::new().section(&declare_parameters(&["DAY"]));
    let job = job.entry("set", "SET_VARIABLES", &build_set_variable("BATCH", "b-${DAY}"));
    let job = job.entry("list", "TRANS", "<filename>test.ktr</filename><xloc>1</xloc>");
    let job = job.entry("each", "JOB", &build_per_row_call("inner.kjb")).entry("abort", "ABORT", "");
    let job = job.entry("alert", "SHELL", &build_effect("alert", "none"));
    let job = job.entry("pending", "SHELL", &build_effect("pending ${DAY}", "none"));
    let job = job.unconditional_hops(&["START", "set"]).on_success("set", "list").on_success("list", "each");
    let job = job.on_failure("each", "alert").unconditional_hops(&["alert", "abort"]).on_success("set", "pending");
    let ktr = build_row_source().file("inner.kjb", inner.to_xml()).file("blocker2", "");
    let project = Project::new(ktr, &job);

    assert!(project.run("kitchen -file:main.kjb -param:DAY=mon", false).contains("samovar run --resume 1"));
    assert_eq!(project.take_effects(), "extract 1, load 1 b-mon, extract 2, alert");
    let checkpoint_path = project.0.resolve_path("data/checkpoints/1");
    assert_eq!(checkpoint_path.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    for (file, old_text, new_text, cause) in [
        ("main.kjb", "b-${DAY}", "c", "the settings of the completed entry \"set\""),
        ("main.kjb", "<to>list</to>", "<to>each</to>", "the hops from the completed entry \"set\""),
        ("main.kjb", "<exec_per_row>Y", "<exec_per_row>N", "the partly completed entry \"each\""),
        ("inner.kjb", "extract ${ROW}", "other", "the settings of the completed entry \"extract\""),
        ("inner.kjb", ">load<", ">store<", "the entry \"load\""),
        ("test.ktr", "<item>3<", "<item>4<", "test.ktr, which the completed entry \"list\" called, has changed"),
        ("data/checkpoints/1", "\"version\":1", "\"version\":9", "format version 9"),
        ("data/checkpoints/1", "\"position\"", "\"damaged\"", "its checkpoint is damaged"),
    ] {
        let original = project.0.read_file(file);
        project.write_file(file, &original.replace(old_text, new_text));
        project.assert_refused("run --resume 1", cause);
        project.write_file(file, &original);
    }
    project.assert_refused("run inner.kjb --resume 1", "main.kjb, not");
    project.assert_refused("run --resume 7", "cannot resume run 7: it has no checkpoint");

    // Layout, the failed entry and what follows it may change.
    let edited_job =
        job.to_xml().replace("<xloc>1", "<description>d</description><xloc>2").replace("'pending", "'later");
    project.write_file("main.kjb", &edited_job);
    project.write_file("inner.kjb", &inner.to_xml().replace("blocker${ROW}", "blocker${ROW}x"));
    project.write_file("blocker3x", "");
    assert!(project.run("run --resume 1", false).contains("Resuming at [each] #2 > [load]"));
    assert_eq!(project.take_effects(), "load 2 b-mon, extract 3, alert");
    project.assert_refused("run --resume 1", "it has already been resumed by run 2");

    std::fs::remove_file(project.0.resolve_path("blocker3x")).unwrap();
    project.run("run main.kjb --resume 2", true);
    assert_eq!(project.take_effects(), "load 3 b-mon, later mon");
    project.assert_refused("run --resume 3", "it has no checkpoint");
    assert!(project.run("runs show 3", true).contains("run 2"));
}

#[test]
fn a_failure_that_is_only_reported_is_resumed_at_its_cause() {
    let build_job = || {
        let job = Kjb::new().entry("ignored", "SHELL", &build_script("false"));
        let job = job.entry("load", "SHELL", &build_effect("load", "blocker")).entry("abort", "ABORT", "");
        let job = job.entry("log", "WRITE_TO_LOG", &build_log_message("failed"));
        job.entry("next", "SHELL", &build_script("true"))
            .unconditional_hops(&["START", "ignored", "load"])
            .on_success("load", "next")
    };
    let shared_handler = build_job().on_failure("load", "log").on_failure("next", "log");
    let retries = build_job().entry("count", "SET_VARIABLES", &build_set_variable("RETRIED", "${RETRIED}x"));
    let retries =
        retries.entry("retry", "SIMPLE_EVAL", &build_inequality("RETRIED", "0xx")).on_failure("load", "count");
    let retries = retries.on_success("count", "retry").on_success("retry", "load").on_failure("retry", "abort");
    let failing_handler = build_job().entry("mail", "SHELL", &build_script("false")).on_failure("load", "mail");
    for job in [build_job(), shared_handler, retries, failing_handler.unconditional_hops(&["mail", "abort"])] {
        let project = Project::new(Ktr::new().file("blocker", ""), &job);
        project.run("run main.kjb --param RETRIED=0", false);
        std::fs::remove_file(project.0.resolve_path("blocker")).unwrap();
        assert_eq!(list_started_entries(&project.run("run --resume 1", true)), ["load", "next"]);
    }
}

#[test]
fn a_killed_run_resumes_its_unfinished_parallel_branches() {
    let wait = "touch started; while test -e blocker; do sleep 0.05; done";
    let job = Kjb::new().entry("fork", "WRITE_TO_LOG", "<parallel>Y</parallel>");
    let job = job.entry("quick", "SET_VARIABLES", &build_set_variable("X", "set"));
    let job = job.entry("delay", "SHELL", &build_script("until test -e quick; do sleep 0.05; done"));
    let job = job.entry("touch", "SHELL", &build_script("echo quick >> effects"));
    let job = job.entry("signal", "SHELL", &build_script("touch quick")).entry("slow", "SHELL", &build_script(wait));
    let job = job.unconditional_hops(&["START", "fork", "quick", "touch", "signal"]);
    let project = Project::new(Ktr::new().file("blocker", ""), &job.unconditional_hops(&["fork", "delay", "slow"]));
    let mut child = project.build_command("run main.kjb").stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| {
        ["started", "data/checkpoints/1"].iter().all(|name| project.0.resolve_path(name).exists()).then_some(())
    });
    project.assert_refused("run --resume 1", "it is still running");
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(project.take_effects(), "quick");

    let fixed_job = project.0.read_file("main.kjb").replace(wait, "echo 'slow ${X}' >> effects");
    project.write_file("main.kjb", &fixed_job);
    std::fs::remove_file(project.0.resolve_path("blocker")).unwrap();
    project.run("run --resume 1", true);
    assert_eq!(project.take_effects(), "slow set");
}

#[test]
fn rows_and_files_are_restored_exactly_and_secrets_are_loaded_again() {
    let fields = ["s", "i:Integer", "n:Number", "b:BigNumber", "f:Boolean", "x:Binary"];
    let rows: [&[&str]; 2] = [&["é \u{fdd0}\"", "-9223372036854775807", "0.1", "1.500", "Y", "bytes"], &[""; 6]];
    let variable = "<fields><field><name>copy</name><variable>${COPY}</variable><type>String</type></field></fields>";
    let ktr = Ktr::new().grid("rows", &fields, &rows).step("get", "GetVariable", variable);
    let ktr = ktr.step("result", "RowsToResult", "").hops(&["rows", "get", "result"]);
    let script = "var text = ''; for (var i = 0; i < rows.length; i++) for (var j = 0; j < 7; j++) \
        text += rows[i].getString(j, 'null') + '|'; \
        parent_job.setVariable('STATE', text + previous_result.getResultFilesList().size()); true";
    let job = Kjb::new().section(&declare_parameters(&["API_TOKEN"]));
    let job = job.entry("copy", "SET_VARIABLES", &build_set_variable("COPY", "${DB_PASSWORD}/${VAULT}/${API_TOKEN}"));
    let log_file = "<set_logfile>Y</set_logfile><logfile>list</logfile><logext>log</logext><loglevel>Basic</loglevel>";
    let job = job.entry("list", "TRANS", &format!("<filename>test.ktr</filename>{log_file}"));
    let job = job.entry("load", "SHELL", &build_script("test ! -e blocker"));
    let job = job.entry("read", "EVAL", &format!("<script><![CDATA[{script}]]></script>"));
    let job = job.entry("write", "SHELL", &build_effect("${STATE} ${STAGE}", "none"));
    let job = job
        .unconditional_hops(&["START", "copy", "list", "load"])
        .on_success("load", "read")
        .on_success("read", "write");
    let settings = "[variables]\nVAULT = { env = \"VAULT_VALUE\" }\n[environments.prod.variables]\nSTAGE = \"prod\"\n";
    let ktr = ktr.file("samovar.toml", settings).file(".kettle/kettle.properties", "DB_PASSWORD=old-password");
    let project = Project::new(ktr, &job);
    let arguments = "run main.kjb --env prod --param API_TOKEN=passed-token";
    project.run(arguments, true);
    let expected = project.take_effects();
    assert!(expected.contains("|old-password/project-secret/passed-token|1 prod"), "{expected}");

    project.write_file("blocker", "");
    project.run(arguments, false);
    let checkpoint = project.0.read_file("data/checkpoints/2");
    for secret in ["old-password", "project-secret", "passed-token"] {
        assert!(!checkpoint.contains(secret), "{checkpoint}");
    }
    project.assert_refused("run --resume 2", "the secret parameter \"API_TOKEN\" was not stored");
    project.run("run --resume 2 --param API_TOKEN=passed-token", false);
    assert!(!project.0.read_file("data/checkpoints/3").contains("passed-token"));

    std::fs::remove_file(project.0.resolve_path("blocker")).unwrap();
    project.write_file(".kettle/kettle.properties", "DB_PASSWORD=new-password");
    project.run("run --resume 3 --param API_TOKEN=passed-token", true);
    assert_eq!(project.take_effects(), expected.replace("old-password", "new-password"));
}

#[test]
fn a_job_starts_at_any_entry_and_runs_without_a_writable_checkpoint() {
    let job = Kjb::new().entry("extract", "SHELL", &build_effect("extract", "none"));
    let job = job.entry("transform", "SHELL", &build_effect("transform", "none"));
    let job = job.entry("load", "SHELL", &build_effect("load", "blocker"));
    let job = job.unconditional_hops(&["START", "extract"]).on_success("transform", "load");
    let project = Project::new(Ktr::new().file("blocker", ""), &job);
    project.run("run main.kjb --from transform", false);
    project.assert_refused("run main.kjb --from transfrom", "no entry \"transfrom\"; did you mean \"transform\"?");
    project.assert_refused("run test.ktr --from load", "only a job can start at an entry");
    std::fs::remove_file(project.0.resolve_path("blocker")).unwrap();
    project.run("run --resume 1", true);
    assert_eq!(project.take_effects(), "transform, load");

    std::fs::remove_dir_all(project.0.resolve_path("data/checkpoints")).unwrap();
    project.write_file("data/checkpoints", "not a directory");
    project.run("run main.kjb --from transform", true);
    project.write_file("blocker", "");
    let log = project.run("run main.kjb --from transform", false);
    assert!(log.contains("This run cannot be resumed: cannot write") && !log.contains("--resume"), "{log}");
}

#[test]
fn a_resumed_job_keeps_the_parameter_values_of_its_first_run() {
    let declare_defaults = |defaults: &[(&str, &str)]| {
        let format_parameter = |(name, default): &(&str, &str)| {
            format!("<parameter><name>{name}</name><default_value>{default}</default_value></parameter>")
        };
        format!("<parameters>{}</parameters>", defaults.iter().map(format_parameter).collect::<String>())
    };
    let inner = Kjb::new().section(&declare_defaults(&[("DAY", "unused"), ("PART", "part-old")]));
    let inner = inner.entry("load", "SHELL", &build_effect("${DAY} ${PART}", "blocker"));
    let defaults = [("DAY", "day-old"), ("ZONE", ""), ("MODE", "mode-old"), ("DB_PASSWORD", "password-old")];
    let job = Kjb::new().section(&declare_defaults(&defaults));
    let call = "<filename>inner.kjb</filename><parameters><pass_all_parameters>Y</pass_all_parameters></parameters>";
    let job = job.entry("call", "JOB", call);
    let job = job.entry("write", "SHELL", &build_effect("${DAY} ${ZONE} ${MODE} ${DB_PASSWORD}", "none"));
    let job = job.unconditional_hops(&["START", "call"]).on_success("call", "write");
    let ktr = Ktr::new().file("inner.kjb", inner.unconditional_hops(&["START", "load"]).to_xml()).file("blocker", "");
    let project = Project::new(ktr.file("samovar.toml", "[variables]\nZONE = \"zone-old\"\n"), &job);
    project.run("run main.kjb", false);
    assert!(!project.0.read_file("data/checkpoints/1").contains("password-old"));

    for file in ["main.kjb", "inner.kjb", "samovar.toml"] {
        project.write_file(file, &project.0.read_file(file).replace("-old", "-new"));
    }
    project.run("run --resume 1", false);
    std::fs::remove_file(project.0.resolve_path("blocker")).unwrap();
    project.run("run --resume 2 --param MODE=passed", true);
    assert_eq!(project.take_effects(), "day-old part-old, day-old zone-old passed password-new");
}

#[test]
fn a_parameter_that_refers_to_a_secret_is_resolved_again() {
    let job = Kjb::new().section(&declare_parameters(&["DB_PASSWORD"]));
    let job = job.entry("copy", "SET_VARIABLES", &build_set_variable("COPY", "${DB_PASSWORD}"));
    let job = job.entry("load", "SHELL", &build_effect("${DB_PASSWORD} ${COPY}", "blocker"));
    let ktr = Ktr::new().file("samovar.toml", "[variables]\nTOK = { file = \"token\" }\n").file("token", "old-secret");
    let project = Project::new(ktr.file("blocker", ""), &job.unconditional_hops(&["START", "copy", "load"]));
    project.run("run main.kjb --param DB_PASSWORD=${TOK}", false);
    assert!(!project.0.read_file("data/checkpoints/1").contains("old-secret"));

    project.write_file("token", "new-secret");
    std::fs::remove_file(project.0.resolve_path("blocker")).unwrap();
    project.run("run --resume 1", true);
    assert_eq!(project.take_effects(), "new-secret new-secret");
}

#[test]
fn sigkill_ends_the_running_script_but_not_the_daemon_of_a_completed_one() {
    // Both loops also end when the test's directory is deleted.
    let daemon = "(while test -e blocker; do sleep 0.05; done; touch daemon_ended) > /dev/null 2>&1 &";
    let script = "(while test -e blocker; do sleep 0.05; done) & echo $$ $! > ids.tmp; mv ids.tmp ids; wait";
    let job = Kjb::new().entry("daemon", "SHELL", &build_script(daemon)).entry("slow", "SHELL", &build_script(script));
    let project = Project::new(Ktr::new().file("blocker", ""), &job.unconditional_hops(&["START", "daemon", "slow"]));
    let mut child = project.build_command("run main.kjb").stderr(Stdio::null()).spawn().unwrap();
    let process_ids = wait_until(|| std::fs::read_to_string(project.0.resolve_path("ids")).ok());
    let is_running = |process_id: &str| {
        std::fs::read_to_string(format!("/proc/{process_id}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
    };
    assert!(process_ids.split_whitespace().all(is_running), "{process_ids}");
    child.kill().unwrap();
    child.wait().unwrap();
    wait_until(|| (!process_ids.split_whitespace().any(is_running)).then_some(()));

    std::fs::remove_file(project.0.resolve_path("blocker")).unwrap();
    wait_until(|| project.0.resolve_path("daemon_ended").exists().then_some(()));
}

#[test]
fn a_job_cannot_start_at_an_entry_that_executes_for_every_row() {
    let job = Kjb::new().entry("each", "JOB", &build_per_row_call("inner.kjb"));
    let project = Project::new(Ktr::new(), &job.unconditional_hops(&["START", "each"]));
    project.assert_refused("run main.kjb --from each", "would receive no rows; start at the entry that produces them");
}

#[test]
fn a_parameter_that_is_neither_declared_nor_used_causes_a_warning() {
    let inner = Kjb::new().entry("write", "SHELL", &build_effect("${REGION}", "none"));
    let job = Kjb::new().section(&declare_parameters(&["DAY"])).entry("call", "JOB", "<filename>inner.kjb</filename>");
    let settings = "[schedules.nightly]\nfile = \"main.kjb\"\ncron = \"0 0 * * *\"\nparameters = { DYA = \"3\" }\n";
    let ktr = Ktr::new().file("inner.kjb", inner.unconditional_hops(&["START", "write"]).to_xml());
    let project = Project::new(ktr.file("samovar.toml", settings), &job.unconditional_hops(&["START", "call"]));
    let message = "the file does not declare or use the parameter \"DYA\"; did you mean \"DAY\"?";
    let log = project.run("run main.kjb --param DYA=3 --param DAY=1 --param REGION=north", true);
    assert!(log.contains(message) && log.matches("warning:").count() == 1, "{log}");
    assert_eq!(project.take_effects(), "north");
    assert!(!project.run("kitchen -file:main.kjb -param:DYA=3", true).contains(message));
    let report = project.run("check main.kjb", true);
    assert!(report.contains(&format!("[schedules.nightly]: {message}\n  samovar.toml:4")), "{report}");
}
