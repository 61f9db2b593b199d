//! Orders the truncation of a table before every insert that the run's steps make into it.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use samovar_database::{Database, TableIdentity};
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

use crate::prelude::*;

const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// How long a run is stalled before the truncating step is known to depend on a waiting writer.
const STALL_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Default)]
struct Registry(Mutex<Vec<Arc<TruncationState>>>);

/// Shared by the copies of the truncating step.
struct TruncationState {
    step: String,
    table: TableIdentity,
    result: OnceCell<()>,
    running_copy_count: AtomicUsize,
    /// Cancelled once the table is truncated, or every copy has ended without truncating it.
    completion_token: CancellationToken,
}

/// One step copy's registration to truncate a table.
pub struct Truncation {
    state: Arc<TruncationState>,
    schema: String,
    table: String,
}

impl Truncation {
    /// Must be called during start-up, so that every writer sees it.
    pub async fn register(cx: &StepContext, database: &Database, schema: &str, table: &str) -> StepResult<Self> {
        let identity = database.identify_table(schema, table).await?;
        let registry = cx.get_or_create_shared("", Registry::default);
        let mut states = registry.0.lock();
        let existing_state = states.iter().find(|state| state.step == cx.name() && state.table == identity).cloned();
        let state = existing_state.unwrap_or_else(|| {
            let state = TruncationState {
                step: cx.name().to_owned(),
                table: identity,
                result: OnceCell::new(),
                running_copy_count: AtomicUsize::new(0),
                completion_token: CancellationToken::new(),
            };
            states.push_mut(Arc::new(state)).clone()
        });
        state.running_copy_count.fetch_add(1, Ordering::SeqCst);
        Ok(Self { state, schema: schema.to_owned(), table: table.to_owned() })
    }

    /// Truncates the table in the step's first transaction. If other copies or steps truncate it too, that transaction
    /// would block them, so the truncation is committed at once.
    pub async fn execute(&self, cx: &StepContext, database: &Database) -> StepResult {
        let is_only_truncation =
            cx.copy_count() == 1 && !list_other_truncations(cx).iter().any(|other| other.table == self.state.table);
        let truncate = async {
            if is_only_truncation {
                database.acquire_connection().await?.begin().await?;
            }
            let result = database.truncate_table(&self.schema, &self.table).await;
            result.with_context(|| format!("cannot truncate {}", database.qualify_name(&self.schema, &self.table)))
        };
        self.state.result.get_or_try_init(|| truncate).await?;
        self.state.completion_token.cancel();
        Ok(())
    }

    /// For a copy that ends successfully without truncating. After a failure, waiting writers are stopped instead.
    pub fn skip(self) {
        if self.state.running_copy_count.fetch_sub(1, Ordering::SeqCst) == 1 {
            self.state.completion_token.cancel();
        }
    }
}

fn list_other_truncations(cx: &StepContext) -> Vec<Arc<TruncationState>> {
    let registry = cx.get_or_create_shared("", Registry::default);
    let states = registry.0.lock();
    states.iter().filter(|state| state.step != cx.name()).cloned().collect()
}

/// Waits until every other step that truncates `table` has done so.
pub async fn wait_for_truncations(cx: &mut StepContext, database: &Database, schema: &str, table: &str) -> StepResult {
    let mut truncations = list_other_truncations(cx);
    truncations.retain(|truncation| !truncation.completion_token.is_cancelled());
    if !truncations.is_empty() {
        let identity = database.identify_table(schema, table).await?;
        truncations.retain(|truncation| truncation.table == identity);
    }
    for truncation in truncations {
        let mut stall_detector = cx.create_stall_detector();
        let detect_stall = async move {
            while stall_detector.measure_stall(0) < STALL_TIMEOUT {
                tokio::time::sleep(POLL_INTERVAL).await;
            }
        };
        if cx.wait_with_spilling(truncation.completion_token.run_until_cancelled(detect_stall)).await?.is_some() {
            fail!(
                "the step {:?} would truncate {} after this step has written to it, and delete those rows; truncate in \
                 the first step that writes the table, or move the later step to another transformation",
                truncation.step,
                database.qualify_name(schema, table)
            );
        }
    }
    Ok(())
}
