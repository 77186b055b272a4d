use carteiro_model::{WorkspaceId, profile::Profile};
use sha2::{Digest, Sha256};

/// The operator's switches. While a workspace's gate is closed, its events and deliveries are held.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gates {
    pub enabled: bool,
    /// The share of workspaces that need no flag of their own.
    pub rollout_percent: u8,
}

impl Gates {
    pub(crate) fn admit(self, workspace: &WorkspaceId, profile: &Profile, flag: bool) -> bool {
        self.enabled && (flag || !profile.needs_rollout || percentile(workspace) < self.rollout_percent)
    }
}

/// Depends on the id alone, so raising the percentage never drops a workspace from the cohort.
fn percentile(workspace: &WorkspaceId) -> u8 {
    let digest = Sha256::digest(workspace.as_str());
    (u32::from_be_bytes([digest[0], digest[1], digest[2], digest[3]]) % 100) as u8
}

#[cfg(test)]
mod tests {
    use carteiro_model::profile::Profiles;

    use super::*;

    fn cohort(rollout_percent: u8) -> Vec<WorkspaceId> {
        let (gates, profiles) = (Gates { enabled: true, rollout_percent }, Profiles::built_in());
        let workspaces = (0..2_000).map(|number| format!("ws{number}").parse().unwrap());
        workspaces.filter(|id| gates.admit(id, profiles.get("shortn").unwrap(), false)).collect()
    }

    #[test]
    fn the_cohort_only_grows_with_the_percentage() {
        let (quarter, half) = (cohort(25), cohort(50));
        assert_eq!((cohort(0).len(), cohort(100).len()), (0, 2_000));
        assert!((430..570).contains(&quarter.len()), "{}", quarter.len());
        assert!(quarter.iter().all(|id| half.contains(id)));
    }

    /// Another hash would move workspaces in and out of the cohort on an upgrade.
    #[test]
    fn a_workspaces_place_never_changes() {
        assert_eq!(u32::from(percentile(&"abc".parse().unwrap())), 0xba78_16bf_u32 % 100);
    }
}
