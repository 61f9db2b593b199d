//! A job that is interrupted and resumed has the same effects as one that is not. The runs are in this process.

use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use samovar_core::executor::get_runtime;
use samovar_runtime::{Checkpoint, CheckpointTarget, Run, RunRequest};
use samovar_shared::api::run::RunStatus;
use samovar_shared::document::Document;
use samovar_shared::variables::{Origin, Variables};

use super::{build_inequality, build_log_message, build_per_row_call, declare_parameters};
use crate::job_file::Kjb;
use crate::jobs::build_set_variable;
use crate::kettle::Ktr;

const EFFECT_PREFIX: &str = "effect ";
const MAX_DEPTH: usize = 2;

/// Builds jobs from a sequence of random bytes.
struct JobGenerator<'a> {
    choices: std::vec::IntoIter<u8>,
    directory: &'a Path,
    entry_count: usize,
    has_parallel_branches: bool,
}

#[derive(Clone, Copy)]
struct Nesting {
    depth: usize,
    /// A parallel branch assigns no shared variable, since its effects would depend on timing.
    is_parallel: bool,
}

impl JobGenerator<'_> {
    fn choose(&mut self, option_count: u8) -> u8 {
        self.choices.next().unwrap_or(0) % option_count
    }

    /// Adds an entry after a successful `previous`, and makes it the new `previous`.
    fn append(&mut self, job: Kjb, previous: &mut String, entry_type: &str, settings: &str) -> Kjb {
        self.entry_count += 1;
        let name = format!("e{}", self.entry_count);
        let job = job.entry(&name, entry_type, settings);
        let previous = std::mem::replace(previous, name.clone());
        if previous == "START" { job.unconditional_hops(&["START", &name]) } else { job.on_success(&previous, &name) }
    }

    /// Like [`Self::append`], with a failure hop to Abort job, directly or through a shared handler.
    fn append_fallible(&mut self, job: Kjb, previous: &mut String, entry_type: &str, settings: &str) -> Kjb {
        let handler = ["abort", "alert"][usize::from(self.choose(2))];
        self.append(job, previous, entry_type, settings).on_failure(previous, handler)
    }

    /// Adds an entry that logs the job's state, after one that fails if `${FAIL_AT}` is that text.
    fn append_effect(&mut self, job: Kjb, previous: &mut String) -> Kjb {
        let effect = format!("{EFFECT_PREFIX}{} ${{ROW}} ${{COUNTER}} ${{V}}", self.entry_count);
        let job = self.append_fallible(job, previous, "SIMPLE_EVAL", &build_inequality("FAIL_AT", &effect));
        self.append(job, previous, "WRITE_TO_LOG", &build_log_message(&effect))
    }

    fn append_sequence(&mut self, mut job: Kjb, previous: &mut String, nesting: Nesting) -> Kjb {
        let inner = Nesting { depth: nesting.depth + 1, ..nesting };
        for _ in 0..=self.choose(3) {
            job = match self.choose(if nesting.depth < MAX_DEPTH { 8 } else { 2 }) {
                1 | 2 if !nesting.is_parallel => {
                    let scope = ["CURRENT_JOB", "ROOT_JOB", "JVM"][usize::from(self.choose(3))];
                    let settings = build_set_variable("V", &format!("${{V}}.{}", self.entry_count));
                    self.append(job, previous, "SET_VARIABLES", &settings.replace("CURRENT_JOB", scope))
                }
                3 => {
                    let settings = format!("<filename>{}</filename>", self.write_job(inner));
                    self.append_fallible(job, previous, "JOB", &settings)
                }
                4 => {
                    let job = self.append_fallible(job, previous, "TRANS", "<filename>rows.ktr</filename>");
                    let job = self.append_effect(job, previous);
                    let settings = build_per_row_call(&self.write_job(inner));
                    self.append_fallible(job, previous, "JOB", &settings)
                }
                // The first branch leaves the rest of the sequence pending.
                5 => self.append_sequence(job, &mut previous.clone(), inner),
                6 if !nesting.is_parallel => self.append_loop(job, previous, inner),
                7 => {
                    self.has_parallel_branches = true;
                    let mut launcher = previous.clone();
                    let job = self.append(job, &mut launcher, "WRITE_TO_LOG", "<parallel>Y</parallel>");
                    let nesting = Nesting { is_parallel: true, ..inner };
                    (0..2).fold(job, |job, _| self.append_sequence(job, &mut launcher.clone(), nesting))
                }
                _ => job,
            };
            job = self.append_effect(job, previous);
        }
        job
    }

    /// Adds a loop of hops with two iterations.
    fn append_loop(&mut self, job: Kjb, previous: &mut String, nesting: Nesting) -> Kjb {
        let counter = format!("C{}", self.entry_count);
        let job = self.append(job, previous, "SET_VARIABLES", &build_set_variable(&counter, "i"));
        let job =
            self.append(job, previous, "SET_VARIABLES", &build_set_variable(&counter, &format!("${{{counter}}}i")));
        let head = previous.clone();
        let job =
            self.append(job, previous, "SET_VARIABLES", &build_set_variable("COUNTER", &format!("${{{counter}}}")));
        let job = self.append_sequence(job, previous, nesting);
        self.append(job, previous, "SIMPLE_EVAL", &build_inequality(&counter, "ii")).on_failure(previous, &head)
    }

    /// Returns the name of the new file.
    fn write_job(&mut self, nesting: Nesting) -> String {
        let job = Kjb::new().section(&declare_parameters(&["ROW"])).entry("alert", "WRITE_TO_LOG", "");
        let job = job.entry("abort", "ABORT", "").unconditional_hops(&["alert", "abort"]);
        let file = format!("job{}-{}.kjb", self.entry_count, nesting.depth);
        let job = self.append_sequence(job, &mut "START".to_owned(), nesting);
        std::fs::write(self.directory.join(&file), job.to_xml()).unwrap();
        file
    }
}

enum Interruption<'a> {
    None,
    FailBefore(&'a str),
    StopAfter(&'a str),
}

/// Runs the job at `path`, from the checkpoint of the previous `attempt` unless it is the first.
fn run_job(path: &Path, attempt: usize, interruption: Interruption) -> (RunStatus, Vec<String>) {
    let mut variables = Variables::new();
    variables.set("V", "v", Origin::Properties);
    variables.set("COUNTER", "0", Origin::Properties);
    let failing_effect = if let Interruption::FailBefore(effect) = interruption { effect } else { "none" };
    variables.set("FAIL_AT", failing_effect, Origin::Properties);
    let document = Document::parse(&std::fs::read(path).unwrap()).unwrap();
    let mut request = RunRequest::new(document, variables, &samovar_operators::REGISTRY);
    request.path = Some(path.to_owned());
    let get_checkpoint_path = |attempt: usize| path.with_file_name(attempt.to_string());
    request.checkpoint_target = CheckpointTarget::Path(get_checkpoint_path(attempt));
    if attempt > 0 {
        Checkpoint::open(&get_checkpoint_path(attempt - 1)).unwrap().apply_to(&mut request).unwrap();
    }
    let effects = Arc::new(Mutex::new(Vec::new()));
    let run = Arc::new(OnceLock::<Run>::new());
    let last_effect = if let Interruption::StopAfter(effect) = interruption { Some(effect.to_owned()) } else { None };
    let (logged_effects, weak_run) = (effects.clone(), Arc::downgrade(&run));
    request.log_listener = Some(Box::new(move |line| {
        if line.text.starts_with(EFFECT_PREFIX) {
            logged_effects.lock().unwrap().push(line.text.clone());
        }
        if last_effect.as_ref() == Some(&line.text) {
            weak_run.upgrade().unwrap().wait().stop();
        }
    }));
    let status = get_runtime().block_on(run.get_or_init(|| Run::start(request)).wait()).status;
    assert_eq!(get_checkpoint_path(attempt).exists(), status != RunStatus::Ok);
    (status, std::mem::take(&mut *effects.lock().unwrap()))
}

#[test]
fn a_resumed_job_has_the_effects_of_an_uninterrupted_one() {
    let config = Config { cases: 40, failure_persistence: None, max_shrink_iters: 0, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let interruptions = prop::collection::vec((any::<prop::sample::Index>(), any::<bool>()), 1..4);
    let result = runner.run(&(prop::collection::vec(any::<u8>(), 200), interruptions), |(choices, interruptions)| {
        let ktr = Ktr::new().grid("rows", &["n"], &[&["a"], &["b"]]).step("result", "RowsToResult", "");
        let ktr = ktr.hops(&["rows", "result"]);
        let directory = ktr.directory();
        std::fs::write(directory.join("rows.ktr"), ktr.to_xml()).unwrap();
        let mut generator =
            JobGenerator { choices: choices.into_iter(), directory, entry_count: 0, has_parallel_branches: false };
        let path = directory.join(generator.write_job(Nesting { depth: 0, is_parallel: false }));
        let (status, mut expected) = run_job(&path, 0, Interruption::None);
        prop_assert_eq!(status, RunStatus::Ok);

        let mut actual = Vec::new();
        for attempt in 0.. {
            let remaining = &expected[actual.len().min(expected.len())..];
            let interruption = match interruptions.get(attempt).filter(|_| !remaining.is_empty()) {
                Some((index, true)) => Interruption::FailBefore(index.get::<String>(remaining)),
                Some((index, false)) => Interruption::StopAfter(index.get::<String>(remaining)),
                None => Interruption::None,
            };
            let is_uninterrupted = matches!(interruption, Interruption::None);
            let (status, effects) = run_job(&path, attempt, interruption);
            actual.extend(effects);
            if status == RunStatus::Ok {
                prop_assert!(attempt > 0, "the first attempt was not interrupted");
                break;
            }
            prop_assert!(!is_uninterrupted, "attempt {attempt} ended with {status:?}");
        }
        if generator.has_parallel_branches {
            actual.sort();
            expected.sort();
        }
        prop_assert_eq!(actual, expected);
        Ok(())
    });
    result.unwrap();
}
