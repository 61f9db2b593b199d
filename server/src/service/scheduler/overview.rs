//! Describes the schedules and alert targets for the web UI.

use std::sync::Arc;

use samovar_api::accounts::Role;
use samovar_api::alerts::{AlertSettings, AlertTargetSummary};
use samovar_api::schedules::{ActiveExecution, NextTimesRequest, ScheduleOverview, ScheduleSummary, ZonedTime};
use samovar_shared::settings::MASKED_PASSWORD;

use super::resumes::apply_resumes;
use super::state::{Decision, Execution};
use super::{get_current_time, reload_catalog};
use crate::service::project_file::Timing;
use crate::service::{ServiceError, ServiceResult, Services, run_blocking};

const NEXT_TIME_COUNT: usize = 5;

pub fn list_next_times(request: &NextTimesRequest) -> ServiceResult<Vec<ZonedTime>> {
    let timing = Timing::parse(&request.cron, &request.time_zone).map_err(ServiceError::invalid_input)?;
    Ok(timing.iter_times_after(get_current_time()).take(NEXT_TIME_COUNT).map(|time| timing.format_time(time)).collect())
}

pub async fn build_overview(services: &Arc<Services>, role: Role) -> ServiceResult<ScheduleOverview> {
    let catalog = reload_catalog(services).await?;
    let set = &catalog.set;
    let session = services.scheduler.open_session().await?;
    let observation = session.observe(set);
    let may_edit = role >= Role::Editor;

    // No scheduler may be running to do this. If the history is unreadable, the stored state is still shown.
    _ = apply_resumes(services, set).await;
    let mut states = session.store.list_states(set).await?;
    let mut schedules = Vec::new();
    for (name, schedule) in set.iter_valid_schedules() {
        let mut state = states.remove(name).unwrap_or_default();
        // Without a scheduler, the stored state still has the attempts of a server that has exited.
        let mut decision = Decision { name, schedule, now: observation.now, alerts: Vec::new() };
        state.interrupt_orphans(&mut decision, observation.is_server_running);
        let mut settings = schedule.settings.clone();
        if !may_edit {
            settings.parameters.values_mut().for_each(|value| *value = MASKED_PASSWORD.to_owned());
        }
        let next_time = schedule.timing.find_next_time(observation.now).filter(|_| settings.enabled);
        schedules.push(ScheduleSummary {
            name: name.clone(),
            settings,
            next_time: next_time.map(|time| schedule.timing.format_time(time)),
            executions: state.executions.iter().map(describe_execution).collect(),
            last_result: state.last_result,
            skipped_count: state.skipped_count,
            missed_count: state.missed_count,
        });
    }

    let queue = session.store.get_delivery_queue(set);
    let mut alert_targets = Vec::new();
    for (name, target) in &set.alert_targets {
        let Some(target) = target else { continue };
        let mut settings = target.settings.clone();
        if !may_edit {
            settings = AlertSettings { kind: settings.kind, events: settings.events, ..AlertSettings::default() };
        }
        let (pending_count, deliveries) = queue.describe_target(name).await?;
        alert_targets.push(AlertTargetSummary { name: name.clone(), settings, pending_count, deliveries });
    }

    let task_catalog = catalog.clone();
    let problems = run_blocking(move || {
        let missing_files =
            task_catalog.project.iter().flat_map(|project| project.list_missing_files(&task_catalog.set));
        Ok(task_catalog.list_errors().into_iter().chain(missing_files.map(|file| file.describe_with_line())).collect())
    });
    let subdirectory = services.workspace.root().strip_prefix(set.get_directory()).ok().into_iter().flatten();
    let path_prefix = subdirectory.map(|name| format!("{}/", name.to_string_lossy())).collect();
    Ok(ScheduleOverview {
        has_scheduler: session.store.has_scheduler(observation).await?,
        problems: problems.await?,
        schedules,
        alert_targets,
        path_prefix,
    })
}

fn describe_execution(execution: &Execution) -> ActiveExecution {
    ActiveExecution {
        is_running: execution.server.is_some(),
        run_id: execution.run_id,
        retry_time: execution.retry_time,
        is_overdue: execution.is_overdue,
    }
}
