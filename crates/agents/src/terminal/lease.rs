//! The input lease, which holds desk keys off while sayso answers or types.

use sayso_protocol::{
    Refusal,
    holder::{GuardedKeys, Instruction, Written},
};

use super::{Terminal, new_id, refusal};

/// A guard that holds desk keys off. They pass again when it is dropped, or when the holder's own limit runs out.
pub struct Lease {
    terminal: Terminal,
    /// The time of the last desk key before the lease.
    pub last_key_ms: Option<u64>,
}

impl Terminal {
    /// Takes the lease, once the agent has acted on the desk keys that came earlier.
    pub async fn lease(&self) -> Result<Lease, Refusal> {
        let (lease, written) = self.write_and_hold(&new_id(), Vec::new()).await?;
        written.failure.map_or(Ok(lease), |failure| Err(refusal(failure)))
    }

    /// Runs a guarded write, and keeps its lease if it succeeds.
    pub(super) async fn write_and_hold(&self, id: &str, stages: Vec<GuardedKeys>) -> Result<(Lease, Written), Refusal> {
        // The guard is made before the holder replies, so that a lease which is granted too late is given back as well.
        let mut lease = Lease { terminal: self.clone(), last_key_ms: None };
        let written = self.write(id, stages, true).await?;
        lease.last_key_ms = written.last_key_ms;
        Ok((lease, written))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.terminal.instruct(Instruction::Release);
    }
}
