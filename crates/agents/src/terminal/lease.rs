//! The input lease, which holds desk keys off while sayso answers or types.

use sayso_protocol::{Refusal, holder::Instruction};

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
        // The guard is made before the holder replies, so that a lease which is granted too late is given back as well.
        let mut lease = Lease { terminal: self.clone(), last_key_ms: None };
        let written = self.write(&new_id(), Vec::new(), true).await?;
        lease.last_key_ms = written.last_key_ms;
        written.failure.map_or(Ok(lease), |failure| Err(refusal(failure)))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.terminal.instruct(Instruction::Release);
    }
}
