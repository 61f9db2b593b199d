//! A short notification at the bottom of the window. A newer one replaces it.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use leptos::prelude::*;

use super::{Icon, IconButton, icons};

type Action = Arc<dyn Fn() + Send + Sync>;

#[derive(Clone, Default)]
struct Toast {
    text: String,
    is_error: bool,
    /// A button label and its callback.
    action: Option<(&'static str, Action)>,
}

thread_local! {
    // Not a context, so that a task which outlives its component can still report.
    static CURRENT_TOAST: ArcRwSignal<Option<Toast>> = ArcRwSignal::new(None);
    static TIMER: Cell<Option<TimeoutHandle>> = const { Cell::new(None) };
}

pub fn show_toast(text: impl Into<String>) {
    display_toast(Toast { text: text.into(), ..Toast::default() }, Duration::from_secs(4));
}

pub fn show_error_toast(text: impl Into<String>) {
    display_toast(Toast { text: text.into(), is_error: true, action: None }, Duration::from_secs(12));
}

pub fn show_action_toast(text: String, button_label: &'static str, on_click: impl Fn() + Send + Sync + 'static) {
    display_toast(
        Toast { text, is_error: false, action: Some((button_label, Arc::new(on_click))) },
        Duration::from_secs(30),
    );
}

fn display_toast(toast: Toast, duration: Duration) {
    CURRENT_TOAST.with(|current_toast| current_toast.set(Some(toast)));
    if let Some(previous_timer) = TIMER.replace(set_timeout_with_handle(dismiss_toast, duration).ok()) {
        previous_timer.clear();
    }
}

fn dismiss_toast() {
    CURRENT_TOAST.with(|current_toast| current_toast.set(None));
}

#[component]
pub fn Toasts() -> impl IntoView {
    let current_toast = move || {
        let Toast { text, is_error, action } = CURRENT_TOAST.with(|current_toast| current_toast.get())?;
        let action = action.map(|(label, on_click)| {
            let on_click = move |_| {
                dismiss_toast();
                on_click();
            };
            view! { <button class="button small primary" on:click=on_click>{label}</button> }
        });
        Some(view! {
            <div class="toast popover" class:error=is_error>
                <Icon icon=if is_error { icons::LuCircleAlert } else { icons::LuInfo } />
                <span>{text}</span>
                {action}
                <IconButton icon=icons::LuX label=tr!("Dismiss") on:click=|_| dismiss_toast() />
            </div>
        })
    };
    view! { <div class="toasts" role="status">{current_toast}</div> }
}
