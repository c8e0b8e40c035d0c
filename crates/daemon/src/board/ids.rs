//! Writing a host's ids as `NAME:ID`. The name is always this machine's word, so a host speaks only of its own.

use sayso_protocol::{Ask, Session, limits::MAX_NAME_CHARS};
use serde_json::Value;

/// The end of the year 9999, after which dates cannot be printed.
const LATEST_MS: i64 = 253_402_300_799_000;

/// `None` for anything but a plain id, which leaves out the hosts of a host.
pub fn claim(host: &str, id: &str) -> Option<String> {
    let plain = (1..=MAX_NAME_CHARS).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
    plain.then(|| format!("{host}:{id}"))
}

pub fn claim_session(host: &str, mut session: Session) -> Option<Session> {
    session.id.0 = claim(host, &session.id.0)?;
    session.date_state();
    clamp_times([Some(&mut session.started_at), Some(&mut session.state_since), session.ended_at.as_mut()]);
    session.plan_limits.iter_mut().for_each(|limit| clamp_times([limit.resets_at.as_mut()]));
    Some(Session { host: Some(host.into()), stale: false, ..session })
}

pub fn claim_ask(host: &str, mut ask: Ask) -> Option<Ask> {
    ask.id.0 = claim(host, &ask.id.0)?;
    if let Some(session) = &mut ask.session {
        session.0 = claim(host, &session.0)?;
    }
    for other in [&mut ask.settled_with, &mut ask.replaces].into_iter().flatten() {
        other.0 = claim(host, &other.0)?;
    }
    clamp_times([Some(&mut ask.asked_at), ask.settled_at.as_mut(), ask.card.expires_at.as_mut()]);
    Some(Ask { host: Some(host.into()), stale: false, ..ask })
}

/// For a reply of any shape: its own `id`, and the `session` that it or each of its entries names.
pub fn claim_reply(host: &str, mut reply: Value) -> Option<Value> {
    let claim_field = |object: &mut Value, field: &str| {
        if let Some(Value::String(id)) = object.get_mut(field) {
            *id = claim(host, id)?;
        }
        Some(())
    };
    if let Value::Array(entries) = &mut reply {
        entries.iter_mut().try_for_each(|entry| claim_field(entry, "session"))?;
    } else if reply.get("id").is_some() {
        claim_field(&mut reply, "id")?;
        (reply["host"], reply["stale"]) = (host.into(), false.into());
    }
    ["session", "settled_with", "replaces"].into_iter().try_for_each(|field| claim_field(&mut reply, field))?;
    Some(reply)
}

fn clamp_times<const N: usize>(times: [Option<&mut i64>; N]) {
    times.into_iter().flatten().for_each(|time| *time = (*time).clamp(0, LATEST_MS));
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_reply_names_only_its_own_hosts_ids() {
        let posing = json!({"id": "a1", "session": "b2", "host": null});
        let claimed = json!({"id": "box:a1", "session": "box:b2", "host": "box", "stale": false});
        assert_eq!(claim_reply("box", posing), Some(claimed));
        assert_eq!(claim_reply("box", json!([{"session": "b2"}])), Some(json!([{"session": "box:b2"}])));
        for id in ["other:a1", "../a1", ""] {
            assert_eq!(claim_reply("box", json!({"id": id})), None);
        }
    }
}
