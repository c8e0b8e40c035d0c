//! The files that a message names with `@`. Some agents read those at once, with no call for the gate to see.

use std::{collections::BTreeSet, path::Path};

use sayso_policy::Stance;
use sayso_protocol::{Action, Class, Refusal, Session, ToolCall};

use super::Gate;

impl Gate {
    /// Refuses a message that would hand the model a secret, or a file that the config denies.
    pub(super) fn refuse_mentions(&self, session: &Session, text: &str) -> Result<(), Refusal> {
        let (config, folder) = (self.settings.now(), Path::new(&session.cwd));
        let whole = |name: &str| match (name.strip_prefix("~/"), std::env::home_dir()) {
            (Some(rest), Some(home)) => home.join(rest),
            _ => folder.join(name),
        };
        let existing = mentions(text).into_iter().filter(|name| session.agent.is_some() && whole(name).exists());
        for name in existing {
            let read = Action::Read { paths: vec![whole(name)] };
            let call = ToolCall { folder: Some(folder.into()), ..ToolCall::new("message", read) };
            let decision = config.policy().decide(&call, self.around(Some(session)));
            let why = match (decision.stance, decision.class) {
                (Stance::Deny, _) => format!("is denied by your {}", decision.decider()),
                (Stance::Agent | Stance::Judge | Stance::Ask, Class::Secret) => "is a secret".into(),
                _ => continue,
            };
            let message = format!("the agent may read @{name} without asking, and that {why}; leave the @ out");
            return Err(Refusal::bad_request(message));
        }
        Ok(())
    }
}

/// Gives what may be a path after each `@` that starts a word.
fn mentions(text: &str) -> BTreeSet<&str> {
    let starts = text.match_indices('@').filter(|(at, _)| !text[..*at].ends_with(char::is_alphanumeric));
    let names = starts.flat_map(|(at, _)| match text[at + 1..].strip_prefix('"') {
        Some(quoted) => [quoted.split('"').next(), None],
        None => {
            // A range of lines or a sentence's end may follow the name.
            let word = text[at + 1..].split(|next: char| next.is_whitespace() || next == '@').next();
            [
                word,
                word.and_then(|word| word.split(['#', ',', ';', '?', '!', ')', ':']).next())
                    .map(|name| name.trim_end_matches('.')),
            ]
        }
    });
    // A lone slash or tilde is no file's name.
    names.flatten().filter(|name| name.contains(char::is_alphanumeric)).collect()
}

#[test]
fn a_mention_is_found_with_or_without_what_follows_it() {
    let found = mentions("is @.env right? See @\"a b\" (@src/a.rs#L2), me@example.com and @/");
    assert_eq!(Vec::from_iter(found), [".env", "a b", "src/a.rs", "src/a.rs#L2),"]);
}
