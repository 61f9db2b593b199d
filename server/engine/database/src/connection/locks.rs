//! Reports which sessions wait for a response, and whose locks block them.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};
use std::time::Duration;

use super::Database;
use super::handle::ConnectionHandle;
use crate::driver::{Command, ConnectionConfig, Session, collect_text_rows};

/// Observes a connection without keeping it open.
pub struct SessionWatcher(Weak<ConnectionHandle>);

pub struct SessionState {
    pub config: Arc<ConnectionConfig>,
    /// The session's ID on the server. None behind a pooler.
    pub server_id: Option<String>,
    /// How long the current response has been outstanding.
    pub wait_duration: Option<Duration>,
    /// The number of other steps that wait to use the connection.
    pub queued_step_count: usize,
    /// It has an open transaction or a partly read result, and is not waiting for the server.
    pub may_hold_locks: bool,
}

impl Database {
    pub fn create_watcher(&self) -> SessionWatcher {
        SessionWatcher(Arc::downgrade(&self.handle))
    }
}

impl SessionWatcher {
    pub fn is_same_session(&self, other: &Self) -> bool {
        self.0.ptr_eq(&other.0)
    }

    /// Returns None once the connection has closed.
    pub fn get_state(&self) -> Option<SessionState> {
        let handle = self.0.upgrade()?;
        let wait_duration = handle.wait_start.lock().map(|start_time| start_time.elapsed());
        let is_in_use = handle.connection.try_lock().ok().is_none_or(|connection| connection.state.in_transaction);
        Some(SessionState {
            config: handle.config.clone(),
            server_id: handle.server_id.clone(),
            wait_duration,
            queued_step_count: handle.queued_step_count.load(Ordering::Relaxed),
            may_hold_locks: is_in_use && wait_duration.is_none(),
        })
    }
}

/// A separate connection that reads the server's lock tables. It connects on first use.
#[derive(Default)]
pub struct LockProbe {
    session: Option<Box<dyn Session>>,
    /// The number of the dialect's queries that have failed on this server.
    failed_query_count: usize,
}

impl LockProbe {
    /// Returns the IDs of the sessions that block `waiter`, with an empty ID for one that the server does not identify.
    /// Returns None if the lock tables cannot be read.
    pub async fn list_blockers(&mut self, waiter: &SessionState) -> Option<Vec<String>> {
        let waiter_id = waiter.server_id.as_ref()?;
        let config = &waiter.config;
        for query in config.dialect.list_lock_wait_queries().into_iter().skip(self.failed_query_count) {
            if self.session.is_none() {
                self.session = config.driver.connect(config).await.ok();
            }
            if let Some(session) = &mut self.session
                && let Ok(rows) = collect_text_rows(session.send(vec![Command::Generated(query)], config)).await
            {
                return Some(rows.into_iter().filter(|row| row[0] == *waiter_id).map(|row| row[1].clone()).collect());
            }
            self.failed_query_count += 1;
        }
        None
    }

    pub async fn close(self) {
        if let Some(session) = self.session {
            session.close().await;
        }
    }
}
