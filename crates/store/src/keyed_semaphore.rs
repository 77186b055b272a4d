use std::{collections::HashMap, hash::Hash, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// A semaphore for each key, such as a workspace. A key takes memory only while it is in use.
pub struct KeyedSemaphore<Key> {
    permits: usize,
    in_use: Arc<Mutex<HashMap<Key, Users>>>,
}

struct Users {
    semaphore: Arc<Semaphore>,
    /// Those that hold a permit, and those that wait for one.
    count: usize,
}

pub struct KeyedPermit<Key: Hash + Eq> {
    key: Key,
    in_use: Arc<Mutex<HashMap<Key, Users>>>,
    _permit: Option<OwnedSemaphorePermit>,
}

impl<Key: Hash + Eq + Clone> KeyedSemaphore<Key> {
    pub fn new(permits: usize) -> Self {
        Self { permits, in_use: Arc::default() }
    }

    /// How many hold one of the key's permits or wait for one.
    pub fn users(&self, key: &Key) -> usize {
        self.in_use.lock().get(key).map_or(0, |users| users.count)
    }

    /// Waits for one of the key's permits, first come first served. It is safe to drop this future.
    pub async fn acquire(&self, key: Key) -> KeyedPermit<Key> {
        let semaphore = {
            let (mut in_use, unused) = (self.in_use.lock(), || Semaphore::new(self.permits).into());
            let users = in_use.entry(key.clone()).or_insert_with(|| Users { semaphore: unused(), count: 0 });
            users.count += 1;
            users.semaphore.clone()
        };
        let mut held = KeyedPermit { key, in_use: self.in_use.clone(), _permit: None };
        // It fails only if the semaphore is closed, and none ever is.
        held._permit = semaphore.acquire_owned().await.ok();
        held
    }
}

impl<Key: Hash + Eq> Drop for KeyedPermit<Key> {
    fn drop(&mut self) {
        let mut in_use = self.in_use.lock();
        let Some(users) = in_use.get_mut(&self.key) else { return };
        users.count -= 1;
        if users.count == 0 {
            in_use.remove(&self.key);
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn a_key_waits_only_for_itself_and_is_forgotten_when_unused() {
        let semaphore = KeyedSemaphore::new(2);
        let take = |key| semaphore.acquire(key).now_or_never();
        let held = [take("a"), take("a"), take("a"), take("b")];
        assert_eq!(held.each_ref().map(Option::is_some), [true, true, false, true]);
        assert_eq!(semaphore.users(&"a"), 2);
        drop(held);
        assert!(semaphore.in_use.lock().is_empty());
    }
}
