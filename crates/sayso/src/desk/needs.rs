//! Who waits for the user, and the words that say so. Nothing here does I/O.

use sayso_daemon::Prefix;
use sayso_protocol::{
    Ask, AskId, Channel, Session, SessionId, SessionState,
    holder::Banner,
    text::{shortened, visible_line},
};

use crate::{output::short_title, overview::Overview};

/// More than a banner or a notification has room for.
const MAX_WISH_CHARS: usize = 200;
const MAX_NAMES: usize = 3;

/// An open ask, or a session that is blocked. Its texts are safe to show anywhere.
#[derive(Clone, Debug, PartialEq)]
pub struct Need {
    /// A blocked session has none.
    pub ask: Option<AskId>,
    pub session: Option<SessionId>,
    pub who: String,
    pub wish: String,
    /// In milliseconds since the Unix epoch.
    pub since: i64,
    /// The session's own screen shows it.
    pub has_dialog: bool,
}

/// What tells one need from another.
pub type NeedKey = (Option<AskId>, Option<SessionId>);

/// Gives every need that can be met now, the oldest first.
pub fn all(overview: &Overview) -> Vec<Need> {
    let asks = overview.asks.iter().filter(|ask| !ask.stale).map(|ask| Need::of_ask(ask, overview));
    let blocked = overview.sessions.iter().filter(|it| it.state == SessionState::Blocked && !it.stale);
    let mut needs: Vec<_> = asks.chain(blocked.map(Need::of_block)).collect();
    needs.sort_by_key(|need| need.since);
    needs
}

/// Gives the oldest ask. One whose dialog is before the user's eyes comes last, since no banner names it.
pub fn ask_to_answer(needs: &[Need], here: Option<&SessionId>) -> Option<AskId> {
    needs.iter().filter(|need| need.ask.is_some()).min_by_key(|need| need.is_in_sight(here))?.ask.clone()
}

/// Names whoever waits out of sight, and what the first of them wants. A remark of the desk's own comes before that.
pub fn banner(needs: &[Need], remark: Option<&str>, here: Option<&SessionId>, prefix: Prefix) -> Option<Banner> {
    let (in_sight, unseen): (Vec<_>, Vec<_>) = needs.iter().partition(|need| need.is_in_sight(here));
    let first = unseen.first();
    let is_here = |need: &Need| here.is_some() && need.session.as_ref() == here;
    let (wish, keys) = match first {
        None => (None, String::new()),
        Some(need) if is_here(need) => (Some(format!("{prefix} then a to answer: {}", need.wish)), String::new()),
        Some(need) => {
            let keys = match (&need.ask, &need.session) {
                (Some(_), Some(_)) => "a answers, j jumps",
                (Some(_), None) => "a answers",
                (None, _) => "j jumps",
            };
            (Some(format!("{}: {}", need.heading(), need.wish)), format!("{prefix} {keys}"))
        }
    };
    let parts: Vec<_> = [remark.map(visible_line), roll_call(&unseen), wish].into_iter().flatten().collect();
    (!parts.is_empty()).then(|| Banner { text: parts.join(". "), keys, spares_text: !in_sight.is_empty() })
}

/// Says who waits, when more than one need does.
fn roll_call(needs: &[&Need]) -> Option<String> {
    let (first, others) = needs.split_first().filter(|(_, others)| !others.is_empty())?;
    let mut names = vec![first.who.as_str()];
    for need in others {
        names.extend((!names.contains(&need.who.as_str())).then_some(need.who.as_str()));
    }
    let more = if names.len() > MAX_NAMES { ", …" } else { "" };
    Some(format!("{} waiting ({}{more})", needs.len(), names[..names.len().min(MAX_NAMES)].join(", ")))
}

impl Need {
    fn of_ask(ask: &Ask, overview: &Overview) -> Self {
        let program = || ask.host.as_ref().map_or("A program".into(), |host| format!("A program on {host}"));
        let session = ask.session.as_ref().and_then(|id| overview.session(id));
        let card = &ask.card;
        let wish = match (&card.command, card.questions.first()) {
            // An agent's title for a command is always the same, but a script's says what the command is for.
            (Some(command), _) if ask.channel == Channel::External => format!("{} ({command})", card.title),
            (Some(command), _) => command.clone(),
            (None, Some(question)) => question.text.clone(),
            (None, None) => short_title(card),
        };
        Self {
            ask: Some(ask.id.clone()),
            session: ask.session.clone(),
            who: harmless(&session.map_or_else(program, Session::full_name)),
            wish: harmless(&wish),
            since: ask.asked_at,
            has_dialog: card.desk_dialog,
        }
    }

    fn of_block(session: &Session) -> Self {
        Self {
            ask: None,
            session: Some(session.id.clone()),
            who: harmless(&session.full_name()),
            wish: harmless(session.note.as_deref().unwrap_or("it waits for an answer in its terminal")),
            since: session.state_since,
            has_dialog: true,
        }
    }

    pub fn key(&self) -> NeedKey {
        (self.ask.clone(), self.session.clone())
    }

    pub fn heading(&self) -> String {
        format!("{} {}", self.who, if self.ask.is_some() { "asks" } else { "is blocked" })
    }

    pub fn is_in_sight(&self, here: Option<&SessionId>) -> bool {
        self.has_dialog && here.is_some() && self.session.as_ref() == here
    }
}

/// Makes an agent's text fit for one line that others may see, as on a lock screen.
fn harmless(text: &str) -> String {
    let masked = sayso_shell::mask_secrets(text);
    shortened(&visible_line(&masked.split_whitespace().collect::<Vec<_>>().join(" ")), MAX_WISH_CHARS)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn need(who: &str, is_ask: bool) -> Need {
        let (ask, session) = (is_ask.then(|| AskId(who.into())), Some(SessionId(who.into())));
        Need { ask, session, who: who.into(), wish: "make".into(), since: 0, has_dialog: true }
    }

    #[test]
    fn the_key_answers_what_the_banner_names() {
        let (needs, here) = ([need("shop", true), need("tax", true), need("web", false)], SessionId("shop".into()));
        let shown = banner(&needs, None, Some(&here), Prefix::default()).unwrap();
        assert_eq!((shown.text.as_str(), shown.spares_text), ("2 waiting (tax, web). tax asks: make", true));
        assert_eq!(ask_to_answer(&needs, Some(&here)), needs[1].ask);
        assert_eq!(banner(&needs[..1], None, Some(&here), Prefix::default()), None);
        assert_eq!(ask_to_answer(&needs[..1], Some(&here)), needs[0].ask);
    }

    #[test]
    fn a_blocked_session_can_only_be_jumped_to() {
        let shown = banner(&[need("web", false)], Some("Now in tax"), None, Prefix::default()).unwrap();
        assert_eq!((shown.text.as_str(), shown.keys.as_str()), ("Now in tax. web is blocked: make", "Ctrl+\\ j jumps"));
    }
}
