//! Filters and pages the list of runs.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use samovar_api::history::{DEFAULT_PAGE_RUNS, MAX_PAGE_RUNS, RunFilter, RunFilterValues, RunPage, RunQuery};
use sqlx::{QueryBuilder, Sqlite};

use super::reader::RecordRow;
use super::{HistoryReader, normalize_path};
use crate::service::{ServiceError, ServiceResult};

const MAX_FILTER_TEXT_BYTES: usize = 500;

impl HistoryReader {
    /// The filter's path is relative to the reader's root, or absolute if there is none.
    pub async fn list_runs(&self, query: &RunQuery) -> ServiceResult<RunPage> {
        let limit = query.limit.unwrap_or(DEFAULT_PAGE_RUNS);
        if !(1..=MAX_PAGE_RUNS).contains(&limit) {
            return Err(ServiceError::invalid_input(format!("The limit is {limit}: expected 1 to {MAX_PAGE_RUNS}.")));
        }
        if query.filter.text.as_ref().is_some_and(|text| text.len() > MAX_FILTER_TEXT_BYTES) {
            let message = format!("The text to search for is longer than {MAX_FILTER_TEXT_BYTES} bytes.");
            return Err(ServiceError::invalid_input(message));
        }
        Ok(self.read_page(query, limit as usize).await?)
    }

    async fn read_page(&self, query: &RunQuery, limit: usize) -> Result<RunPage> {
        let mut select =
            QueryBuilder::new("SELECT id, file, status, record FROM runs INDEXED BY runs_for_listing WHERE TRUE");
        if let Some(id) = query.before {
            select.push(" AND (started, id) < (SELECT started, id FROM runs WHERE id = ").push_bind(id).push(")");
        }
        self.push_conditions(&mut select, &query.filter).await?;
        select.push(" ORDER BY started DESC, id DESC LIMIT ").push_bind(limit as i64 + 1);
        let rows: Vec<RecordRow> = select.build_query_as().fetch_all(&self.pool).await?;
        let next_before = (rows.len() > limit).then(|| rows[limit - 1].0);
        let runs = rows.into_iter().take(limit).map(|row| self.parse_record(row)).collect::<Result<_>>()?;
        Ok(RunPage { runs, next_before })
    }

    /// SQLite evaluates the conditions in this order, so those that most runs meet are last.
    async fn push_conditions(&self, select: &mut QueryBuilder<Sqlite>, filter: &RunFilter) -> Result<()> {
        for (condition, time) in [(" AND started >= ", filter.since), (" AND started < ", filter.until)] {
            if let Some(time) = time {
                select.push(condition).push_bind(time);
            }
        }
        let file = filter.path.as_ref().map(|path| normalize_path(&Path::new(&self.path_prefix).join(path)));
        let expected_values = [
            ("status", filter.status.map(|status| status.as_str())),
            ("trigger_kind", filter.trigger.map(|trigger| trigger.as_str())),
            ("schedule", filter.schedule.as_deref()),
            ("user", filter.user.as_deref()),
            ("environment", filter.environment.as_deref()),
            ("file", file.as_deref()),
        ];
        for (column, value) in expected_values {
            if let Some(value) = value {
                select.push(format_args!(" AND {column} = ")).push_bind(value.to_owned());
            }
        }
        if let Some(text) = filter.text.as_deref().map(str::trim).filter(|text| !text.is_empty()) {
            let text = text.to_lowercase();
            let pattern = format!("*{}*", text.replace('[', "[[]").replace('*', "[*]").replace('?', "[?]"));
            select.push(" AND (search_text GLOB ").push_bind(pattern);
            let mut files = self.list_files().await?;
            files.retain(|file| self.locate_file(file).path.to_lowercase().contains(&text));
            if !files.is_empty() {
                select.push(" OR file IN (SELECT value FROM json_each(");
                select.push_bind(serde_json::to_string(&files)?).push("))");
            }
            select.push(")");
        }
        select.push(" AND file >= ").push_bind(self.path_prefix.clone());
        select.push(" AND file < ").push_bind(self.get_path_upper_bound());
        Ok(())
    }

    pub async fn list_filter_values(&self) -> Result<RunFilterValues> {
        let select =
            "SELECT DISTINCT user, environment FROM runs INDEXED BY runs_for_listing WHERE file >= ? AND file < ?";
        let select = sqlx::query_as(select).bind(&self.path_prefix).bind(self.get_path_upper_bound());
        let rows: Vec<(Option<String>, Option<String>)> = select.fetch_all(&self.pool).await?;
        let (users, environments): (BTreeSet<_>, BTreeSet<_>) = rows.into_iter().unzip();
        Ok(RunFilterValues {
            paths: self.list_files().await?.iter().map(|file| self.locate_file(file).path).collect(),
            users: users.into_iter().flatten().collect(),
            environments: environments.into_iter().flatten().collect(),
        })
    }

    /// Returns the stored paths of the files that have runs, sorted. It reads one index entry for each.
    async fn list_files(&self) -> Result<Vec<String>> {
        let select = "
            WITH RECURSIVE files (path) AS (
                SELECT min(file) FROM runs WHERE file >= ?1
                UNION ALL
                SELECT (SELECT min(file) FROM runs WHERE file > path) FROM files WHERE path < ?2)
            SELECT path FROM files WHERE path < ?2";
        let select = sqlx::query_scalar(select).bind(&self.path_prefix).bind(self.get_path_upper_bound());
        Ok(select.fetch_all(&self.pool).await?)
    }

    /// Returns a text that sorts after every path with the reader's prefix, and before any other later path.
    fn get_path_upper_bound(&self) -> String {
        format!("{}{}", self.path_prefix, char::MAX)
    }
}
