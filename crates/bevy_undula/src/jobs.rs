//! Work that runs off the main thread, once for all who ask for the same.

use std::sync::{Arc, OnceLock};

use bevy::tasks::AsyncComputeTaskPool;

use crate::assets::WeakCache;

/// A result, once it is there. It is kept for as long as anyone holds this.
pub(crate) type Job<T> = Arc<OnceLock<T>>;

/// Jobs by a digest of their inputs.
pub(crate) struct Jobs<T>(WeakCache<u64, OnceLock<T>>);

impl<T> Default for Jobs<T> {
    fn default() -> Self {
        Jobs(WeakCache::default())
    }
}

impl<T: Send + Sync + 'static> Jobs<T> {
    pub(crate) fn get(&self, key: u64) -> Option<Job<T>> {
        self.0.get(&key)
    }

    pub(crate) fn start(&mut self, key: u64, work: impl FnOnce() -> T + Send + 'static) -> Job<T> {
        let job = self.0.insert(key, OnceLock::new());
        let waiting = Arc::downgrade(&job);
        let run = async move {
            // Whoever asked may have gone while the job was queued.
            if let Some(job) = waiting.upgrade() {
                job.get_or_init(work);
            }
        };
        AsyncComputeTaskPool::get().spawn(run).detach();
        job
    }

    /// Keeps a result that was too quick to be worth a thread.
    pub(crate) fn insert_done(&mut self, key: u64, result: T) -> Job<T> {
        self.0.insert(key, OnceLock::from(result))
    }
}
