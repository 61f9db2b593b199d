//! The queue of alerts in the scheduler's database, with one row for each alert and target.
//!
//! Invariants: a target receives its alerts in order; a server leases a delivery for the time of an attempt, so a
//! delivery is repeated only if its server exits before it records the result.

use anyhow::Result;
use samovar_api::alerts::{Delivery, DeliveryStatus};
use sqlx::{SqliteConnection, SqlitePool};

use super::state::{Decision, compute_backoff};
use crate::service::alerts::{Alert, SEND_TIMEOUT};
use crate::service::project_file::ScheduleSet;

const LEASE_MS: i64 = 2 * SEND_TIMEOUT.as_millis() as i64;
const INITIAL_RETRY_DELAY_MS: i64 = 2000;
const MAX_RETRY_DELAY_MS: i64 = 10 * 60_000;
/// It covers a weekend.
const MAX_PENDING_MS: i64 = 3 * 24 * 3_600_000;
/// For each target and status. Older pending deliveries fail, and other older ones are deleted.
const MAX_STORED_DELIVERIES: i64 = 1000;
const MAX_LISTED_DELIVERIES: i64 = 5;

/// A delivery that this server has leased.
pub struct LeasedDelivery {
    pub id: i64,
    pub target_name: String,
    pub alert: Alert,
    attempt_count: u32,
}

/// The deliveries of one project. Times are Unix times in milliseconds.
pub struct DeliveryQueue {
    pub(super) pool: SqlitePool,
    pub(super) project: String,
}

pub(super) async fn queue_alerts(
    connection: &mut SqliteConnection,
    project: &str,
    set: &ScheduleSet,
    decision: &Decision<'_>,
) -> Result<()> {
    for alert in &decision.alerts {
        for target_name in set.list_recipients(decision.schedule, alert.event) {
            insert_delivery(connection, project, target_name, alert, "pending").await?;
        }
    }
    Ok(())
}

async fn insert_delivery(
    connection: &mut SqliteConnection,
    project: &str,
    target_name: &str,
    alert: &Alert,
    status: &str,
) -> Result<i64> {
    let insert = sqlx::query(
        "INSERT INTO deliveries (project, target, alert, status, creation_time, next_attempt_time)
         VALUES (?1, ?2, ?3, ?4, ?5, ?5)",
    );
    let insert = insert.bind(project).bind(target_name).bind(serde_json::to_string(alert)?).bind(status);
    Ok(insert.bind(alert.creation_time).execute(connection).await?.last_insert_rowid())
}

impl DeliveryQueue {
    /// Leases the oldest pending delivery of each target, if it is due.
    pub async fn lease_due_deliveries(&self, now: i64) -> Result<Vec<LeasedDelivery>> {
        let update = sqlx::query_as(
            "UPDATE deliveries SET next_attempt_time = ?3, attempt_count = attempt_count + 1
             WHERE next_attempt_time <= ?2
               AND id IN (SELECT min(id) FROM deliveries WHERE project = ?1 AND status = 'pending' GROUP BY target)
             RETURNING id, target, alert, attempt_count",
        );
        let rows: Vec<(i64, String, String, u32)> =
            update.bind(&self.project).bind(now).bind(now + LEASE_MS).fetch_all(&self.pool).await?;
        let parse_row = |(id, target_name, json, attempt_count): (i64, String, String, u32)| {
            Ok(LeasedDelivery { id, target_name, alert: serde_json::from_str(&json)?, attempt_count })
        };
        rows.into_iter().map(parse_row).collect()
    }

    /// Stores a delivery that bypasses the queue, and has one attempt.
    pub async fn insert_single_attempt(&self, target_name: &str, alert: Alert) -> Result<LeasedDelivery> {
        let mut connection = self.pool.acquire().await?;
        let id = insert_delivery(&mut connection, &self.project, target_name, &alert, "sending").await?;
        Ok(LeasedDelivery { id, target_name: target_name.to_owned(), alert, attempt_count: 1 })
    }

    pub async fn record_attempt(&self, delivery: &LeasedDelivery, error: Option<&str>, now: i64) -> Result<()> {
        let update = sqlx::query(
            "UPDATE deliveries SET error = ?2, next_attempt_time = ?3, attempt_count = ?4,
               status = CASE WHEN ?2 IS NULL THEN 'delivered' WHEN status = 'pending' THEN status ELSE 'failed' END
             WHERE id = ?1",
        );
        let retry_time = now + compute_backoff(INITIAL_RETRY_DELAY_MS, delivery.attempt_count, MAX_RETRY_DELAY_MS);
        update.bind(delivery.id).bind(error).bind(retry_time).bind(delivery.attempt_count).execute(&self.pool).await?;
        Ok(())
    }

    /// Abandons the deliveries that have been pending for too long, and bounds the size of the table.
    pub async fn prune_deliveries(&self, now: i64) -> Result<()> {
        let abandon = sqlx::query(
            "UPDATE deliveries SET status = 'failed', error = coalesce(error, 'it expired in the queue')
             WHERE id IN (
               SELECT id FROM (
                 SELECT id, creation_time, row_number() OVER (PARTITION BY target ORDER BY id DESC) AS position
                 FROM deliveries WHERE project = ?1 AND status = 'pending'
               ) WHERE position > ?2 OR creation_time < ?3)",
        );
        abandon.bind(&self.project).bind(MAX_STORED_DELIVERIES).bind(now - MAX_PENDING_MS).execute(&self.pool).await?;
        let delete = sqlx::query(
            "DELETE FROM deliveries WHERE id IN (
               SELECT id FROM (
                 SELECT id, row_number() OVER (PARTITION BY target, status ORDER BY id DESC) AS position
                 FROM deliveries WHERE project = ?1 AND status <> 'pending'
               ) WHERE position > ?2)",
        );
        delete.bind(&self.project).bind(MAX_STORED_DELIVERIES).execute(&self.pool).await?;
        Ok(())
    }

    /// Returns the number of pending deliveries to a target. Also returns the first of them, and the latest deliveries.
    pub async fn describe_target(&self, target_name: &str) -> Result<(u64, Vec<Delivery>)> {
        let select = sqlx::query_as(
            "SELECT count(*), min(id) FROM deliveries WHERE project = ? AND status = 'pending' AND target = ?",
        );
        let (pending_count, first_pending_id): (u64, Option<i64>) =
            select.bind(&self.project).bind(target_name).fetch_one(&self.pool).await?;
        let select = sqlx::query_as(
            "SELECT alert, status, attempt_count, next_attempt_time, error FROM deliveries
             WHERE project = ?1 AND target = ?2 AND status <> 'sending' ORDER BY id IS ?3 DESC, id DESC LIMIT ?4",
        );
        let select = select.bind(&self.project).bind(target_name).bind(first_pending_id).bind(MAX_LISTED_DELIVERIES);
        let rows: Vec<(String, String, u32, i64, Option<String>)> = select.fetch_all(&self.pool).await?;
        let mut deliveries = Vec::new();
        for (json, status, attempt_count, next_attempt_time, error) in rows {
            let Alert { event, schedule, creation_time, .. } = serde_json::from_str(&json)?;
            let status: DeliveryStatus = serde_json::from_value(status.into())?;
            deliveries.push(Delivery {
                event,
                schedule,
                creation_time,
                status,
                attempt_count,
                next_attempt_time,
                error,
            });
        }
        Ok((pending_count, deliveries))
    }
}
