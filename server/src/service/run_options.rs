//! The values of the Run form, for each user, browser session and file.

use std::collections::VecDeque;

use parking_lot::Mutex;
use samovar_api::runs::{RunOptions, SessionFile};

const MAX_STORED_RUN_OPTIONS: usize = 256;

/// The user, who is `None` on a server without accounts, and the file.
type RunOptionsKey = (Option<String>, SessionFile);

/// Ordered from most to least recently written. Parameters can be passwords, so they are stored only in memory.
#[derive(Default)]
pub struct RunOptionsCache(Mutex<VecDeque<(RunOptionsKey, RunOptions)>>);

impl RunOptionsCache {
    pub fn get(&self, key: &RunOptionsKey) -> RunOptions {
        let entries = self.0.lock();
        entries.iter().find(|(entry_key, _)| entry_key == key).map(|(_, options)| options.clone()).unwrap_or_default()
    }

    pub fn insert(&self, key: RunOptionsKey, options: RunOptions) {
        let mut entries = self.0.lock();
        entries.retain(|(entry_key, _)| *entry_key != key);
        if options != RunOptions::default() {
            entries.push_front((key, options));
            entries.truncate(MAX_STORED_RUN_OPTIONS);
        }
    }
}
