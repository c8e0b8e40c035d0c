//! The flags that add sayso's hooks for one run, and trust those alone.

use anyhow::Result;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::Places;

/// A call may be held until a person answers.
const TIMEOUT_SECONDS: u32 = 2_000_000;
const EVENTS: [(&str, &str); 2] = [("PreToolUse", "pre_tool_use"), ("PostToolUse", "post_tool_use")];

pub fn flags(places: &Places) -> Result<Vec<String>> {
    // A JSON string is also a TOML string.
    let command = json!(places.hook_command("codex")?);
    let (mut settings, mut trusted) = (Vec::new(), Vec::new());
    for (event, name) in EVENTS {
        settings.push(format!(
            r#"hooks.{event}=[{{hooks=[{{type="command",command={command},timeout={TIMEOUT_SECONDS}}}]}}]"#
        ));
        let hashed = format!(
            r#"{{"event_name":"{name}","hooks":[{{"async":false,"command":{command},"timeout":{TIMEOUT_SECONDS},"type":"command"}}]}}"#
        );
        let hash = hex::encode(Sha256::digest(hashed));
        trusted.push(format!(r#""/<session-flags>/config.toml:{name}:0:0"={{trusted_hash="sha256:{hash}"}}"#));
    }
    settings.push(format!("hooks.state={{{}}}", trusted.join(",")));
    Ok(settings.into_iter().flat_map(|setting| ["--config".into(), setting]).collect())
}
