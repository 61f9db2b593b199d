//! Saves a change to one schedule or alert target in the project file.

use samovar_api::alerts::AlertSettings;
use samovar_api::schedules::{ScheduleSettings, TableChange};
use samovar_api::settings_files::{SaveSettingsFile, SettingsFileKey, SettingsFileKind};

use crate::service::project_file::{
    AlertTarget, Definition, Definitions, ProjectFile, Schedule, ScheduleSet, edit_table, validate_name,
};
use crate::service::settings_files::{read_settings_file, save_settings_file};
use crate::service::workspace::Workspace;
use crate::service::{ServiceError, ServiceResult};

pub fn change_schedule(workspace: &Workspace, change: &TableChange<ScheduleSettings>) -> ServiceResult<()> {
    change_table::<Schedule>(workspace, change, |set| {
        let previous_file = change.previous.as_ref().map(|previous| &previous.file);
        // A schedule whose file has disappeared can still be disabled.
        if let Some(settings) = change.settings.as_ref().filter(|settings| Some(&settings.file) != previous_file) {
            let path = set.resolve_file(settings);
            if !path.starts_with(workspace.root()) || !path.is_file() {
                return Err(ServiceError::invalid_input(format!("The workspace has no file {:?}.", settings.file)));
            }
        }
        Ok(set.schedules)
    })
}

pub fn change_alert_target(workspace: &Workspace, change: &TableChange<AlertSettings>) -> ServiceResult<()> {
    change_table::<AlertTarget>(workspace, change, |set| Ok(set.alert_targets))
}

/// `select_section` may also reject the change. A concurrent change to another table is kept.
fn change_table<T: Definition>(
    workspace: &Workspace,
    change: &TableChange<T::Settings>,
    select_section: impl FnOnce(ScheduleSet) -> ServiceResult<Definitions<T>>,
) -> ServiceResult<()> {
    let TableChange { name, previous, settings } = change;
    validate_name(name).map_err(ServiceError::invalid_input)?;
    settings.clone().map(T::from_settings).transpose().map_err(ServiceError::invalid_input)?;

    let key = SettingsFileKey { kind: SettingsFileKind::ProjectFile, environment: None };
    let file = read_settings_file(workspace, &key)?;
    let project = ProjectFile::parse(file.path.into(), &file.text).map_err(ServiceError::invalid_input)?;
    let conflict = match (previous, select_section(project.read_schedules())?.get(name)) {
        (None, Some(_)) => Some(format!("The name {name:?} is already in use.")),
        (Some(_), None) => Some(format!("{name:?} was deleted from the project file.")),
        (Some(previous), Some(Some(current))) if previous != current.settings() => {
            Some(format!("{name:?} was changed in the project file. Open it again."))
        }
        _ => None,
    };
    if let Some(message) = conflict {
        return Err(ServiceError::conflict(message));
    }
    let text = edit_table::<T>(&file.text, name, settings.as_ref()).map_err(ServiceError::invalid_input)?;
    save_settings_file(workspace, &SaveSettingsFile { key, base_version: file.version, text }).map(drop)
}
