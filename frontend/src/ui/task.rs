//! Tasks that end with their component.

use leptos::prelude::on_cleanup;
use leptos::task::spawn_local;

/// Spawns `task`, and aborts it when the current reactive owner is disposed.
pub fn spawn_owned(task: impl Future<Output = ()> + 'static) {
    let (task, handle) = futures_util::future::abortable(task);
    on_cleanup(move || handle.abort());
    spawn_local(async move { _ = task.await });
}
