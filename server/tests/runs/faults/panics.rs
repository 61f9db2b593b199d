//! The log listener is called from steps, entries and the runner, so a panicking listener simulates a panic in each.

use std::sync::atomic::{AtomicUsize, Ordering};

use samovar_core::executor::get_runtime;
use samovar_runtime::{Run, RunRequest};
use samovar_shared::api::run::{RunCompletion, RunStatus};
use samovar_shared::document::Document;
use samovar_shared::error::INTERNAL_ERROR_MESSAGE;
use samovar_shared::variables::Variables;

use crate::job_file::Kjb;
use crate::kettle::Ktr;

/// Returns the results of runs that panic at the first log line, the second and so on, ending with one that does not
/// panic.
fn run_with_each_panic(xml: &str, directory: &Ktr) -> Vec<RunCompletion> {
    let mut completions = Vec::new();
    for panic_line_index in 0.. {
        let mut request =
            RunRequest::new(Document::parse(xml.as_bytes()).unwrap(), Variables::new(), &samovar_operators::REGISTRY);
        let line_count = std::sync::Arc::new(AtomicUsize::new(0));
        let listener_line_count = line_count.clone();
        request.log_listener =
            Some(Box::new(move |_| assert_ne!(listener_line_count.fetch_add(1, Ordering::Relaxed), panic_line_index)));
        request.path = Some(directory.resolve_path("test"));
        request.logs_as_kettle = true;
        completions.push(get_runtime().block_on(Run::start(request).wait()));
        if line_count.load(Ordering::Relaxed) <= panic_line_index {
            break;
        }
    }
    completions
}

#[test]
fn a_panic_fails_its_own_run_and_the_next_succeeds() {
    let ktr = Ktr::new().number_sequence("in", 2, "").step("say", "WriteToLog", "").hops(&["in", "say"]);
    let xml = ktr.to_xml();
    let ktr = ktr.file("called.ktr", &xml);
    let job =
        Kjb::new().entry("call", "TRANS", "<filename>called.ktr</filename>").unconditional_hops(&["START", "call"]);
    for (xml, step) in [(xml, "say"), (job.to_xml(), "call")] {
        let mut completions = run_with_each_panic(&xml, &ktr);
        assert_eq!(completions.pop().unwrap().status, RunStatus::Ok);
        for completion in &completions {
            assert!(
                completion.status == RunStatus::Failed
                    && completion.failures[0].message.contains(INTERNAL_ERROR_MESSAGE),
                "{completion:?}"
            );
        }
        assert!(completions.iter().any(|completion| completion.failures[0].step.as_deref() == Some(step)));
    }
}
