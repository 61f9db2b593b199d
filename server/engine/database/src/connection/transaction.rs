//! Begins, commits and rolls back transactions.
//!
//! The steps that share a SQLite connection share its transaction. It is committed only when each of them has reached
//! a commit of its own, so no step commits another's rows early.

use std::time::Duration;

use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;

use super::ConnectionGuard;
use super::handle::Participation;
use crate::driver::Control;
use crate::error::{DbError, DbResult};

const COMMIT_GRACE_PERIOD: Duration = Duration::from_millis(300);

impl ConnectionGuard<'_> {
    /// Starts a transaction, unless one is open.
    pub async fn begin(&mut self) -> DbResult {
        self.check_not_rolled_back()?;
        if !self.connection.state.in_transaction {
            self.execute_controls(&[Control::Begin]).await?;
            self.connection.state.in_transaction = true;
        }
        self.set_participation(Participation::Writing);
        Ok(())
    }

    /// Does nothing while the whole run is one transaction, and is deferred while another step has uncommitted writes.
    pub async fn commit(&mut self) -> DbResult {
        self.check_not_rolled_back()?;
        if !self.connection.state.in_transaction || self.is_run_transaction() {
            return Ok(());
        }
        self.set_participation(Participation::AwaitingCommit);
        if self.connection.state.participants.values().all(|state| *state != Participation::Writing) {
            self.execute_controls(&[Control::Commit]).await?;
            self.connection.state.in_transaction = false;
            self.connection.state.participants.retain(|_, state| *state == Participation::RolledBack);
        }
        Ok(())
    }

    /// Commits, waiting at most `COMMIT_GRACE_PERIOD` after `stop_token` is cancelled, so that the step can report the
    /// unknown commit state before it is dropped.
    pub async fn commit_with_grace_period(&mut self, stop_token: &CancellationToken) -> DbResult {
        tokio::select! {
            result = self.commit() => result,
            () = stop_token.cancelled().then(|()| tokio::time::sleep(COMMIT_GRACE_PERIOD)) => Err(DbError::Stopped),
        }
    }

    /// Schedules a rollback of this step's uncommitted writes for the connection's next use or its close. Other steps
    /// with writes in the same transaction lose them, and stop.
    pub fn schedule_rollback(&mut self) {
        if self.is_run_transaction() || matches!(self.get_participation(), None | Some(Participation::RolledBack)) {
            return;
        }
        let database = self.database;
        let state = &mut self.connection.state;
        state.pending_controls = &[Control::Rollback];
        state.in_transaction = false;
        for (participant, participation) in &mut state.participants {
            let previous_participation = std::mem::replace(participation, Participation::RolledBack);
            if previous_participation == Participation::AwaitingCommit && *participant != database.participant {
                let cause = "which share this step's SQLite transaction";
                database.config.logger.notice(format!("also rolled back the latest writes of {participant}, {cause}"));
            }
        }
    }

    /// While `is_run_transaction` is true, commits are deferred until the end of the run.
    pub fn set_run_transaction(&mut self, is_run_transaction: bool) {
        self.connection.state.is_run_transaction = is_run_transaction;
        self.connection.state.participants.clear();
    }

    pub fn is_run_transaction(&self) -> bool {
        self.connection.state.is_run_transaction
    }

    pub(crate) fn is_in_transaction(&self) -> bool {
        self.connection.state.in_transaction
    }

    /// Whether all writes of this step have been committed.
    pub(crate) fn is_committed(&self) -> bool {
        !self.is_run_transaction() && self.get_participation().is_none()
    }

    pub(super) fn check_not_rolled_back(&self) -> DbResult {
        if self.get_participation() == Some(Participation::RolledBack) { Err(DbError::RolledBack) } else { Ok(()) }
    }

    fn get_participation(&self) -> Option<Participation> {
        self.connection.state.participants.get(&self.database.participant).copied()
    }

    fn set_participation(&mut self, participation: Participation) {
        self.connection.state.participants.insert(self.database.participant.clone(), participation);
    }
}
