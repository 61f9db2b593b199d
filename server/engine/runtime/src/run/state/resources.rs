//! The memory, JVM, task permits and shared objects that the steps of a run use.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use samovar_core::error::StepResult;
use samovar_core::executor::get_core_count;
use samovar_core::log::Logger;
use samovar_core::memory::MemoryPool;
use samovar_io::MountTable;
use samovar_jvm::{JavaInstallation, Jvm, JvmConfig};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::config::RunConfig;

const TASK_PERMITS_PER_CORE: usize = 4;

/// Runs after every step has ended. Its argument is whether the run has succeeded so far.
pub type CompletionHook = Box<dyn FnOnce(bool) -> BoxFuture<'static, StepResult> + Send>;

/// Values by type and key.
#[derive(Default)]
pub struct SharedObjects(Mutex<HashMap<(TypeId, String), Arc<dyn Any + Send + Sync>>>);

impl SharedObjects {
    pub(crate) fn get_or_create<T: Any + Send + Sync>(&self, key: &str, create: impl FnOnce() -> T) -> Arc<T> {
        let mut objects = self.0.lock();
        let value = objects.entry((TypeId::of::<T>(), key.to_owned())).or_insert_with(|| Arc::new(create()));
        value.clone().downcast().expect("the map key includes the TypeId")
    }

    pub(crate) fn clear(&self) {
        self.0.lock().clear();
    }
}

pub(crate) struct RunResources {
    pub memory_pool: MemoryPool,
    pub jvm: Jvm,
    pub mount_table: Arc<MountTable>,
    pub task_permits: Arc<Semaphore>,
    pub completion_hooks: Mutex<Vec<CompletionHook>>,
    /// Objects such as database connections, by type and key.
    pub shared_objects: SharedObjects,
}

impl RunResources {
    pub(super) fn new(memory_limit: usize, config: &RunConfig, logger: &Logger, stop: &CancellationToken) -> Self {
        let jvm = Jvm::new(JvmConfig {
            installation: JavaInstallation::discover(&config.variables),
            variables: config.variables.clone(),
            working_directory: config.base_directory.clone(),
            logger: logger.clone(),
        });
        Self::from_shared(MemoryPool::new(memory_limit), jvm, Arc::new(MountTable::new(stop.clone())))
    }

    /// Returns the resources of a called run, which shares this run's memory pool, JVM and file systems.
    pub(super) fn create_child(&self) -> Self {
        Self::from_shared(self.memory_pool.clone(), self.jvm.clone(), self.mount_table.clone())
    }

    fn from_shared(memory_pool: MemoryPool, jvm: Jvm, mount_table: Arc<MountTable>) -> Self {
        Self {
            memory_pool,
            jvm,
            mount_table,
            task_permits: Arc::new(Semaphore::new(TASK_PERMITS_PER_CORE * get_core_count())),
            completion_hooks: Mutex::default(),
            shared_objects: SharedObjects::default(),
        }
    }
}
