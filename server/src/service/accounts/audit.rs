//! The audit log: who logged in, saved, ran, stopped and changed what.
//!
//! Invariants: an entry holds no password, token, parameter value or document. Failed actions have a limit of their
//! own, so that a flood of them cannot fill the disk or displace other entries.

use std::net::IpAddr;

use samovar_api::accounts::{AuditEntry, AuditQuery};
use serde_json::Value;

use super::{AccountStore, MILLISECONDS_PER_DAY, get_current_time};
use crate::service::ServiceResult;

const RETENTION_DAYS: i64 = 400;
const MAX_FAILED_ENTRIES: i64 = 10_000;
const MAX_VALUE_BYTES: usize = 500;

pub struct AuditEvent {
    pub user: Option<String>,
    /// `None` for the command line.
    pub address: Option<IpAddr>,
    pub action: &'static str,
    /// The name and value of each object of the action.
    pub details: Vec<(&'static str, Value)>,
    pub error_status: Option<u16>,
}

impl AuditEvent {
    fn format_details(&self) -> String {
        let format_detail = |(name, value): &(&str, Value)| {
            let text = value.to_string();
            let end = text.floor_char_boundary(MAX_VALUE_BYTES);
            format!("{name}={}{}", &text[..end], if end < text.len() { "…" } else { "" })
        };
        self.details.iter().map(format_detail).collect::<Vec<_>>().join(" ")
    }
}

impl AccountStore {
    /// The action has already taken place, so an entry that cannot be stored is written to standard error.
    pub async fn record_event(&self, event: AuditEvent) {
        if let Err(error) = self.insert_event(&event).await {
            let AuditEvent { user, action, .. } = &event;
            eprintln!("Cannot write to the audit log ({error}): {user:?} {action} {}", event.format_details());
        }
    }

    async fn insert_event(&self, event: &AuditEvent) -> sqlx::Result<()> {
        let now = get_current_time();
        let mut transaction = self.begin_write().await?;
        let insert = sqlx::query(
            "INSERT INTO audit_log (time, user, address, action, details, error_status) VALUES (?, ?, ?, ?, ?, ?)",
        );
        let insert = insert.bind(now).bind(&event.user).bind(event.address.map(|address| address.to_string()));
        let insert = insert.bind(event.action).bind(event.format_details()).bind(event.error_status);
        insert.execute(&mut *transaction).await?;
        let delete = sqlx::query("DELETE FROM audit_log WHERE time < ?");
        delete.bind(now - RETENTION_DAYS * MILLISECONDS_PER_DAY).execute(&mut *transaction).await?;
        if event.error_status.is_some() {
            let delete = sqlx::query(
                "DELETE FROM audit_log WHERE id IN
                 (SELECT id FROM audit_log WHERE error_status IS NOT NULL ORDER BY id DESC LIMIT -1 OFFSET ?)",
            );
            delete.bind(MAX_FAILED_ENTRIES).execute(&mut *transaction).await?;
        }
        transaction.commit().await
    }

    /// Returns up to `max_count` entries, the latest first.
    pub async fn list_audit_entries(&self, query: &AuditQuery, max_count: u32) -> ServiceResult<Vec<AuditEntry>> {
        let select = sqlx::query_as::<_, (i64, i64, Option<String>, Option<String>, String, String, Option<u16>)>(
            "SELECT id, time, user, address, action, details, error_status FROM audit_log
             WHERE id < ?1 AND (?2 IS NULL OR user = ?2)
                 AND (?3 IS NULL OR instr(lower(action || ' ' || details), lower(?3)))
             ORDER BY id DESC LIMIT ?4",
        );
        let select = select.bind(query.before_id.unwrap_or(i64::MAX)).bind(&query.user).bind(&query.text);
        let rows = select.bind(max_count).fetch_all(&self.pool).await?.into_iter();
        Ok(rows
            .map(|(id, time, user, address, action, details, error_status)| AuditEntry {
                id,
                time,
                user,
                address,
                action,
                details,
                error_status,
            })
            .collect())
    }
}
