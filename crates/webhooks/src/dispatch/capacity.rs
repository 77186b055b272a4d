//! A number of sockets or bytes that endpoints share.
//!
//! An endpoint can start to hang at any moment, and then keeps what it holds. So it may take only from what is free
//! beyond its *weight*: what it holds, plus a multiple of what its workspace holds, plus a quarter of what its host
//! holds. Those that take all they can thus leave as much free as each weighs. A newcomer weighs less, and finds room.
//! Hosts count for less than workspaces, since many healthy endpoints can share one.

use std::{
    collections::HashMap,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    sync::Arc,
};

use carteiro_model::{EndpointId, WorkspaceId};
use parking_lot::Mutex;

/// An endpoint, its workspace and its host, as hashes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Owner([u64; 3]);

impl Owner {
    /// `url` is as it is stored, with its host and port between the second slash and the third.
    pub fn new(endpoint: EndpointId, workspace: &WorkspaceId, url: &str) -> Self {
        let hasher = BuildHasherDefault::<DefaultHasher>::new();
        Self([hasher.hash_one(endpoint), hasher.hash_one(workspace), hasher.hash_one(url.split('/').nth(2))])
    }

    pub fn host(self) -> u64 {
        self.0[2]
    }
}

#[derive(Clone)]
pub(super) struct Capacity(Arc<Mutex<Usage>>);

struct Usage {
    free: usize,
    workspace_factor: usize,
    held: HashMap<u64, usize>,
}

/// What was taken from a capacity. Dropping it gives that back.
pub(super) struct Permit {
    capacity: Capacity,
    owner: Owner,
    count: usize,
}

impl Usage {
    fn room(&self, Owner(keys): Owner) -> usize {
        let [endpoint, workspace, host] = keys.map(|key| self.held.get(&key).copied().unwrap_or(0));
        self.free.saturating_sub(endpoint + workspace * self.workspace_factor + host / 4)
    }
}

impl Capacity {
    /// A workspace can take about one part of what is free for each `workspace_factor` parts that it leaves.
    pub fn new(size: usize, workspace_factor: usize) -> Self {
        Self(Arc::new(Mutex::new(Usage { free: size, workspace_factor, held: HashMap::new() })))
    }

    /// How much `owner` may take now.
    pub fn room(&self, owner: Owner) -> usize {
        self.0.lock().room(owner)
    }

    pub fn try_take(&self, owner: Owner, count: usize) -> Option<Permit> {
        let mut usage = self.0.lock();
        if count > usage.room(owner) {
            return None;
        }
        usage.free -= count;
        owner.0.into_iter().for_each(|key| *usage.held.entry(key).or_default() += count);
        Some(Permit { capacity: self.clone(), owner, count })
    }
}

impl Permit {
    /// Moves up to `count` of it to a permit of its own.
    pub fn split(&mut self, count: usize) -> Self {
        let count = count.min(self.count);
        self.count -= count;
        Self { capacity: self.capacity.clone(), owner: self.owner, count }
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let mut usage = self.capacity.0.lock();
        usage.free += self.count;
        for key in self.owner.0 {
            match usage.held.get_mut(&key) {
                Some(held) if *held > self.count => *held -= self.count,
                _ => drop(usage.held.remove(&key)),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn owner(endpoint: u128, workspace: u128, host: &str) -> Owner {
        let (endpoint, workspace) = (EndpointId::from_bytes(endpoint.to_be_bytes()), format!("w{workspace}"));
        Owner::new(endpoint, &workspace.parse().unwrap(), &format!("https://{host}/{endpoint}"))
    }

    /// Has each of `owners` in turn take one, `rounds` times over, and give nothing back.
    fn fill(capacity: &Capacity, owners: &[Owner], rounds: usize) -> Vec<Permit> {
        (0..rounds).flat_map(|_| owners).filter_map(|owner| capacity.try_take(*owner, 1)).collect()
    }

    #[test]
    fn endpoints_that_never_give_back_leave_room_for_another_of_their_workspace() {
        let capacity = Capacity::new(2_048, 1);
        let slow = fill(&capacity, &Vec::from_iter((0..8).map(|endpoint| owner(endpoint, 0, "slow.test"))), 256);
        assert!(slow.len() >= 8 * 100, "{}", slow.len());
        assert_eq!(fill(&capacity, &[owner(8, 0, "healthy.test")], 32).len(), 32);
    }

    #[test]
    fn workspaces_that_never_give_back_leave_room_for_another_on_their_host() {
        let capacity = Capacity::new(4_096, 8);
        let dead = fill(&capacity, &Vec::from_iter((0..5_000).map(|at| owner(at, at % 50, "shared.test"))), 1);
        assert!((2_800..3_000).contains(&dead.len()), "{}", dead.len());
        assert_eq!(
            fill(&capacity, &Vec::from_iter((50..90).map(|at| owner(at + 5_000, at, "shared.test"))), 1).len(),
            40
        );
    }

    #[test]
    fn twenty_five_workspaces_that_each_take_all_they_can_before_the_next_comes_leave_room() {
        let capacity = Capacity::new(128, 8);
        let of_workspace =
            |at: u128| Vec::from_iter((0..100).map(|it| owner(at * 100 + it, at, &format!("{at}.test"))));
        let held: Vec<_> = (0..25).map(|workspace| fill(&capacity, &of_workspace(workspace), 1)).collect();
        assert_eq!(held[0].len(), 14);
        assert!(capacity.room(owner(9_999, 99, "healthy.test")) > 0);
    }

    #[test]
    fn a_host_that_never_gives_back_leaves_a_fifth_however_many_workspaces_use_it() {
        let capacity = Capacity::new(4_096, 8);
        let dead = fill(&capacity, &Vec::from_iter((0..5_000).map(|at| owner(at, at, "dead.test"))), 1);
        assert_eq!(capacity.room(owner(5_000, 5_000, "dead.test:8443")), 4_096 / 5);

        drop(dead);
        let mut whole = capacity.try_take(owner(0, 0, "dead.test"), 4_096).unwrap();
        drop((whole.split(4_000), whole.split(4_000), whole));
        let usage = capacity.0.lock();
        assert_eq!((usage.free, usage.held.len()), (4_096, 0));
    }
}
