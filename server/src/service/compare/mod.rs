//! Compares two tables, queries or files by a key. Entry point: [`compare_sources`].
//!
//! Each source is read on its own thread. The workers rewrite its rows in one notation and pack them as bytes, so that
//! equal rows have equal bytes. Both sides are then sorted, spilling as a run does, and merged.
//!
//! Invariants: sources are opened read-only. The report does not depend on row order, column order or the memory limit.

mod columns;
mod files;
mod matching;
mod messages;
mod notation;
mod packing;
mod sources;

use std::sync::Arc;

use anyhow::Result;
use columns::ColumnPlan;
pub use files::FileSource;
pub use matching::{Difference, NamedCells, Summary};
use packing::RowPacker;
use samovar_compute::relational::{RunMerger, Sorter};
use samovar_core::executor::get_core_count;
use samovar_core::memory::MemoryPool;
use samovar_core::parallel::TaskContext;
use samovar_runtime::{DEFAULT_BATCH_ROWS, RunRequest};
use samovar_shared::value::{Decimal, FormatSettings};
pub use sources::Source;
use sources::SourceReader;
use tokio::sync::Semaphore;

use super::run_context::resolve_variables;

const TASKS_PER_CORE: usize = 4;

pub struct CompareOptions {
    pub key: Vec<String>,
    pub ignored_columns: Vec<String>,
    /// The greatest difference between two numbers that are equal.
    pub tolerance: Option<Decimal>,
    pub ignores_case: bool,
    /// Also makes an empty string equal to null.
    pub trims: bool,
    /// Compares the text of files as it is written.
    pub is_exact: bool,
    /// The mask of dates that inference cannot resolve.
    pub date_mask: Option<String>,
    /// How many differences to report. The summary counts all of them.
    pub max_differences: u64,
}

/// Calls `report` for each difference in key order. `request` supplies connections, variables and the memory limit.
pub async fn compare_sources(
    left_source: Source,
    right_source: Source,
    options: &CompareOptions,
    request: RunRequest,
    report: &mut dyn FnMut(Difference) -> Result<()>,
) -> Result<Summary> {
    let variables = resolve_variables(&request);
    let format_settings = FormatSettings::new(&|name| variables.get(name).map(str::to_owned));
    let context = TaskContext {
        memory_pool: MemoryPool::new(request.memory_limit),
        batch_rows: DEFAULT_BATCH_ROWS,
        semaphore: Arc::new(Semaphore::new(TASKS_PER_CORE * get_core_count())),
        busy_nanos: Arc::default(),
        batch_size: Arc::default(),
    };
    let (left, right) = tokio::try_join!(
        SourceReader::open(left_source, &request, &format_settings, &context),
        SourceReader::open(right_source, &request, &format_settings, &context)
    )?;
    let plan = ColumnPlan::new(&left, &right, options, &format_settings)?;
    let (left_rows, right_rows) = tokio::try_join!(
        sort_rows(left, plan.left_packer.clone(), &context),
        sort_rows(right, plan.right_packer.clone(), &context)
    )?;
    matching::match_rows(left_rows, right_rows, &plan, options, report).await
}

async fn sort_rows(mut reader: SourceReader, packer: Arc<RowPacker>, context: &TaskContext) -> Result<RunMerger> {
    let mut sorter = Sorter::new(packing::create_sort_encoder(), context);
    let mut tasks = context.create_task_set();
    let mut has_ended = false;
    loop {
        while !has_ended && tasks.has_capacity() {
            match reader.next_block().await? {
                Some(block) => {
                    let packer = packer.clone();
                    tasks.push(move || packer.pack_block(&block));
                }
                None => has_ended = true,
            }
        }
        let Some(batch) = tasks.pop().await? else { return Ok(sorter.finish().await?) };
        sorter.add(&batch?).await?;
    }
}
