//! Reports the resources that would outlive this process if it were killed, so that its parent can remove them.
//!
//! Entry point: [`Resource::track`], which has no effect unless [`set_resource_observer`] has been called.

use std::path::PathBuf;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::platform;

type ResourceObserver = Box<dyn Fn(ResourceEvent) + Send + Sync>;

static OBSERVER: OnceLock<ResourceObserver> = OnceLock::new();

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Resource {
    TempFile(PathBuf),
    TempDirectory(PathBuf),
    /// The process ID of the group's leader.
    ProcessGroup(u32),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ResourceEvent {
    Acquired(Resource),
    Released(Resource),
}

/// Sets the observer of this process. Only the first call has an effect.
pub fn set_resource_observer(observer: impl Fn(ResourceEvent) + Send + Sync + 'static) {
    _ = OBSERVER.set(Box::new(observer));
}

impl Resource {
    /// Reports the resource as acquired until the result is dropped. Its owner must still remove it.
    #[must_use]
    pub fn track(self) -> TrackedResource {
        if let Some(observer) = OBSERVER.get() {
            observer(ResourceEvent::Acquired(self.clone()));
        }
        TrackedResource(self)
    }

    /// Deletes or kills the resource, if it still exists.
    #[expect(clippy::disallowed_methods, reason = "it deletes temporary files, not files of the run")]
    pub fn remove(&self) {
        match self {
            Self::TempFile(path) => _ = std::fs::remove_file(path),
            Self::TempDirectory(path) => _ = std::fs::remove_dir_all(path),
            Self::ProcessGroup(leader) => platform::kill_process_group(*leader),
        }
    }
}

pub struct TrackedResource(Resource);

impl Drop for TrackedResource {
    fn drop(&mut self) {
        if let Some(observer) = OBSERVER.get() {
            observer(ResourceEvent::Released(self.0.clone()));
        }
    }
}
