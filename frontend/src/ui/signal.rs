//! Signal helpers.

use leptos::prelude::*;

/// Sets `signal` unless it already has `value`, so that its subscribers do not rerun.
pub fn set_if_changed<T: PartialEq + Send + Sync + 'static>(signal: RwSignal<T>, value: T) {
    if signal.try_with_untracked(|current| *current != value) == Some(true) {
        signal.set(value);
    }
}
