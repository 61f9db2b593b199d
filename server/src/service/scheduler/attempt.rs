//! Makes one claimed attempt: starts its run, waits for it, and stores the result.

use std::sync::Arc;
use std::time::Duration;

use samovar_api::runs::{RunId, RunOrigin, Trigger};
use samovar_api::schedules::{AttemptResult, Outcome};
use samovar_shared::api::run::{RunCompletion, RunStatus};
use samovar_shared::error::Failure;
use samovar_shared::secrets::redact_text;
use tokio::sync::oneshot;

use super::catalog::Catalog;
use super::state::{Claim, build_interrupted_result};
use super::{TICK_INTERVAL, get_current_time};
use crate::service::project_file::Schedule;
use crate::service::runs::{RunSpec, start_run};
use crate::service::{ServiceResult, Services};

pub struct Attempt {
    pub catalog: Catalog,
    pub schedule: Arc<Schedule>,
    pub claim: Claim,
    /// The user who requested it.
    pub user: Option<String>,
}

impl Attempt {
    /// The receiver yields the id of the run once it is queued. It may be dropped.
    pub fn spawn(self, services: &Arc<Services>) -> oneshot::Receiver<ServiceResult<RunId>> {
        let (sender, receiver) = oneshot::channel();
        let task_services = services.clone();
        services.scheduler.tasks.spawn(async move {
            let result = self.execute_run(&task_services, sender).await;
            self.store_result(&task_services, result).await;
        });
        receiver
    }

    fn build_spec(&self) -> RunSpec {
        let settings = &self.schedule.settings;
        let origin =
            RunOrigin { trigger: Trigger::Schedule(self.claim.schedule_name.clone()), user: self.user.clone() };
        let mut spec = RunSpec::new(self.catalog.set.resolve_file(settings), origin);
        spec.parameters = settings.parameters.clone().into_iter().collect();
        spec.environment.clone_from(&settings.environment);
        spec.timeout = self.schedule.timeout_ms.map(|timeout_ms| Duration::from_millis(timeout_ms.unsigned_abs()));
        spec.project = self.catalog.project.as_ref().map(|project| project.create_snapshot());
        spec
    }

    async fn execute_run(
        &self,
        services: &Arc<Services>,
        start_sender: oneshot::Sender<ServiceResult<RunId>>,
    ) -> AttemptResult {
        let scheduler = &services.scheduler;
        let live_run = match start_run(services.clone(), self.build_spec()).await {
            Ok(live_run) => live_run,
            Err(error) => {
                let message = redact_text(&error.message);
                _ = start_sender.send(Err(error));
                return AttemptResult {
                    outcome: Outcome::Failed,
                    run_id: None,
                    end_time: get_current_time(),
                    duration_ms: None,
                    step: None,
                    error: Some(message),
                };
            }
        };
        let run_id = live_run.get_id();
        if let Ok(session) = scheduler.open_session().await {
            // The result has the id too, so a failure here loses only the link of an overdue alert.
            let observation = session.observe(&self.catalog.set);
            _ = session.store.record_run_id(observation, &self.schedule, &self.claim, run_id).await;
        }
        _ = start_sender.send(Ok(run_id));
        let completion = live_run.wait_for_completion().await;
        if completion.status == RunStatus::Stopped && scheduler.stop_token.is_cancelled() {
            return build_interrupted_result(Some(run_id), get_current_time());
        }
        build_result(run_id, &completion)
    }

    /// Until the result is stored, the schedule counts as running. So this retries until the server stops.
    async fn store_result(&self, services: &Arc<Services>, result: AttemptResult) {
        let scheduler = &services.scheduler;
        loop {
            // The retries and the targets are those that apply now.
            let set = scheduler.catalog.lock().set.clone();
            let set = if set.path == self.catalog.set.path { set } else { self.catalog.set.clone() };
            let schedule = set.find_schedule(&self.claim.schedule_name).unwrap_or(&self.schedule);
            let Ok(session) = scheduler.open_session().await else { return };
            match session.store.finish_attempt(session.observe(&set), schedule, &self.claim, result.clone()).await {
                Ok(()) => return,
                Err(error) => eprintln!("Cannot store the result of {}: {error:#}", self.claim.schedule_name),
            }
            if scheduler.stop_token.run_until_cancelled(tokio::time::sleep(10 * TICK_INTERVAL)).await.is_none() {
                return;
            }
        }
    }
}

fn build_result(run_id: RunId, completion: &RunCompletion) -> AttemptResult {
    let outcome = match completion.status {
        RunStatus::Ok => Outcome::Succeeded,
        RunStatus::Failed | RunStatus::Unsupported => Outcome::Failed,
        RunStatus::Stopped => Outcome::Stopped,
    };
    let failure = completion.failures.first().filter(|_| outcome == Outcome::Failed);
    // The message would repeat the chain of called files, which the step has.
    let format_error =
        |failure: &Failure| Failure { callees: Vec::new(), ..failure.clone() }.without_row_data().message;
    AttemptResult {
        outcome,
        run_id: Some(run_id),
        end_time: get_current_time(),
        duration_ms: Some(completion.elapsed_ms),
        step: failure.and_then(format_step),
        error: (outcome == Outcome::Failed).then(|| failure.map_or_else(|| "The run failed".to_owned(), format_error)),
    }
}

/// Returns a path such as `Load > orders > Parse`: the job entry, the file that it called, and the step in that file.
fn format_step(failure: &Failure) -> Option<String> {
    let callees = failure.callees.iter().flat_map(|callee| [Some(callee.name.as_str()), callee.step.as_deref()]);
    let names: Vec<&str> = [failure.step.as_deref()].into_iter().chain(callees).flatten().collect();
    (!names.is_empty()).then(|| names.join(" > "))
}
