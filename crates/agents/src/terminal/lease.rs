//! The input lease, which holds desk keys off while sayso answers or types.

use sayso_protocol::{Refusal, holder::Instruction};

use super::{Terminal, new_id, refusal};

/// Desk keys pass again when this is dropped, or when the holder's own limit on a lease runs out.
pub struct Lease {
    terminal: Terminal,
    /// When the last desk key before the lease came.
    pub last_key_ms: Option<u64>,
}

impl Terminal {
    /// Takes the lease, once the agent has acted on the desk keys that came earlier.
    pub async fn lease(&self) -> Result<Lease, Refusal> {
        // It exists before the holder replies, so that a lease which is granted too late is given back as well.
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
