//! Asking the person at the terminal before a change.

use std::io::Write;

use anyhow::Result;
use rustix::termios::{QueueSelector, tcflush};

/// Only "y" or "yes" agrees.
pub fn is_confirmed(question: &str) -> Result<bool> {
    // Keys that were typed before the question was drawn must not answer it.
    let _ = tcflush(std::io::stdin(), QueueSelector::IFlush);
    write!(std::io::stdout(), "{question} [y/N] ")?;
    std::io::stdout().flush()?;
    let mut reply = String::new();
    std::io::stdin().read_line(&mut reply)?;
    Ok(matches!(reply.trim().to_lowercase().as_str(), "y" | "yes"))
}
