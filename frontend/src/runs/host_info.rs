//! Fetches the server-side inputs of a tab's checks: the platform, `shared.xml` and the called files.

use std::sync::Arc;

use leptos::prelude::*;
use samovar_api::Route;
use samovar_shared::support::HostInfo;

use super::{VARIABLES_DEBOUNCE_MS, build_document_context, spawn_restarting_task};
use crate::api;
use crate::ui::time::sleep;
use crate::workspace::{Tab, Workspace};

/// Requests [`HostInfo`] again when the connections, calls, Java imports or parameters change, when a workspace file is
/// added or removed, and when the tab is reactivated, since a called file may have been edited.
pub(super) fn watch_host_info(tab: Tab) {
    let editor = tab.editor;
    let workspace = use_context::<Workspace>();
    let requirements = Memo::new(move |_| {
        let analysis = editor.is_analysis_enabled.get().then(|| editor.analysis.read())?;
        Some((analysis.list_callees(), analysis.list_java_classes()))
    });
    let dependencies = Memo::new(move |_| {
        let parameters = editor.document.read().parameters();
        let connections: Vec<_> = editor.document.read().connections().cloned().collect();
        let is_active = workspace.is_some_and(|workspace| workspace.active_editor.get() == Some(editor));
        (requirements.get(), parameters, connections, is_active)
    });
    let workspace_files = Memo::new(move |_| Some(workspace?.listing.read().as_ref()?.files.clone()));
    spawn_restarting_task(tab, move || {
        // A memo that is tracked but never read does not subscribe to its own sources.
        dependencies.with(|_| ());
        workspace_files.with(|_| ());
        let context = build_document_context(tab);
        Some(async move {
            sleep(VARIABLES_DEBOUNCE_MS).await;
            let response: api::ApiResult<HostInfo> =
                api::upload_document(Route::HostInfo, &context, &editor.get_document().to_bytes()).await;
            if let Ok(host) = response
                && **editor.host.read_untracked() != host
            {
                let names = host.shared_connections.iter().map(|connection| connection.name.clone());
                editor.shared_connections.set(names.collect());
                editor.host.set(Arc::new(host));
            }
        })
    });
}
