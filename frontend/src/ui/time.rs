//! Async sleep.

use std::time::Duration;

use leptos::prelude::set_timeout;

pub async fn sleep(milliseconds: u64) {
    let (sender, receiver) = futures_channel::oneshot::channel();
    set_timeout(move || _ = sender.send(()), Duration::from_millis(milliseconds));
    _ = receiver.await;
}
