//! Finding the ask that a session's name stands for.
//!
//! The name does not say which card the user read. So an ask that has only just taken another's place is not answered.

use anyhow::{Result, bail};
use sayso_protocol::{Ask, AskId, ErrorCode, Refusal, Session};

use crate::{api::Api, output::card_body};

/// An ask counts as unseen for about as long as it takes to type the command.
const UNSEEN_FOR_MS: i64 = 10_000;
/// That is shorter after the user's own answer at the command line, where only a repeated command can miss.
const UNSEEN_AFTER_OWN_ANSWER_MS: i64 = 2_000;
/// An ask that closed longer ago than this is no longer what the user has in mind.
const IN_MIND_FOR_MS: i64 = 60_000;
const RECENT_ASKS: u32 = 200;

/// `word` is what the user typed for the session.
pub fn only_ask(api: &Api, session: &Session, word: &str, option: &str) -> Result<AskId> {
    let (name, now) = (session.full_name(), sayso_system::clock::unix_ms());
    let (own, others): (Vec<Ask>, Vec<Ask>) =
        api.get::<Vec<Ask>>(&["asks"])?.into_iter().partition(|ask| ask.session.as_ref() == Some(&session.id));
    if let Some(other) = others.iter().find(|ask| ask.id.0.starts_with(word)) {
        bail!(Refusal::bad_request(format!(
            "\"{word}\" is a session and also begins ask {}; give a whole id",
            other.id
        )));
    }
    let show = |ask: &Ask| format!("\n\n  {}\n  sayso answer {} {option}", card_body(ask).join("\n  "), ask.id);
    let only = match own.as_slice() {
        [] => bail!(Refusal::new(ErrorCode::NotFound, format!("{name} has no open ask; \"sayso asks\" lists all"))),
        [only] => only,
        several => {
            let cards: String = several.iter().map(show).collect();
            bail!(Refusal::bad_request(format!("{name} has {} open asks; choose one:{cards}", several.len())))
        }
    };
    let query = [("all", "true".into()), ("limit", RECENT_ASKS.to_string()), ("session", session.id.to_string())];
    let past: Vec<Ask> = api.get_with(&["asks"], &query)?;
    if past.iter().any(|earlier| may_be_taken_for(earlier, only, now)) {
        let message = format!("nothing was sent, because {name} has only just gone on to another ask:{}", show(only));
        bail!(Refusal::new(ErrorCode::PromptChanged, message));
    }
    Ok(only.id.clone())
}

/// Says whether the user may still mean `earlier`, and not have seen `open`.
fn may_be_taken_for(earlier: &Ask, open: &Ask, now: i64) -> bool {
    let Some(closed_at) = earlier.settled_at.filter(|at| now - at < IN_MIND_FOR_MS) else { return false };
    let age = now - open.asked_at;
    match earlier.decided_by.as_deref() {
        // Nobody was shown an ask that sayso settled at once.
        _ if earlier.id == open.id || closed_at == earlier.asked_at => false,
        // An answer is recorded once it has arrived, so the next ask may seem to have come first.
        Some("cli") => age < UNSEEN_AFTER_OWN_ANSWER_MS,
        _ => age < UNSEEN_FOR_MS,
    }
}
