//! What the prefix key opens.

use std::time::Duration;

use anyhow::{Context, Result};
use sayso_holder::PLAIN_OUTPUT;
use sayso_protocol::{Session, SessionId, keys::Key};

use super::{
    keyboard::{Input, Keyboard},
    needs,
    place::{Place, Step},
    recap,
};
use crate::{api::Api, autostart, board, overview::Overview};

/// A daemon that hangs must not keep the terminal.
const PATIENCE: Duration = Duration::from_secs(5);
const LINE: &str = " a answer  j jump  l last  n next  p previous  s board  r recap  d detach  ? help ";
const NARROW_LINE: &str = " a answer  j jump  l last  n/p next  s board  d detach  ? help ";

pub enum Choice {
    Detach,
    Board,
    /// With the keys that were typed for it.
    Switch(Box<Session>, Vec<u8>),
    /// With keys for the agent.
    Resume(Vec<u8>),
    /// Resumes, and says why nothing else happened.
    Remark(String),
}

pub fn show(mut keyboard: Keyboard, place: &mut Place, last: Option<&SessionId>) -> Choice {
    let (size, prefix) = (keyboard.desk.size(), keyboard.desk.config.prefix);
    let line = if LINE.len() <= usize::from(size.columns) { LINE } else { NARROW_LINE };
    let line: String = line.chars().take(size.columns.into()).collect();
    keyboard
        .desk
        .write(&[PLAIN_OUTPUT, format!("\x1b[{};1H\x1b[2K\x1b[7m{line}\x1b[0m", size.rows).as_bytes()].concat());
    match keyboard.next() {
        Some(Input::Key(Key::Byte(byte))) if byte == prefix.0 => Choice::Resume(vec![byte]),
        // Ctrl may still be held, though Enter is no Ctrl+J.
        Some(Input::Key(Key::Byte(byte))) if byte != b'\n' => {
            let letter = if byte < 0x1b { byte | 0x60 } else { byte.to_ascii_lowercase() };
            choose(letter, &mut keyboard, place, last).unwrap_or_else(|error| Choice::Remark(format!("{error:#}")))
        }
        _ => Choice::Resume(Vec::new()),
    }
}

fn choose(letter: u8, keyboard: &mut Keyboard, place: &mut Place, last: Option<&SessionId>) -> Result<Choice> {
    let mut go = |step: Step| {
        let overview = look(place)?;
        Ok(match step.target(&overview, place.id(), last) {
            Ok(session) => Choice::Switch(Box::new(session.clone()), keyboard.take_unread()),
            Err(why) => Choice::Remark(why.into()),
        })
    };
    match letter {
        b'j' => return go(Step::LongestWait),
        b'l' => return go(Step::Last),
        b'n' => return go(Step::Next),
        b'p' => return go(Step::Previous),
        b'd' => return Ok(Choice::Detach),
        b's' => return look(place).map(|_| Choice::Board),
        b'a' => match needs::ask_to_answer(&needs::all(&look(place)?), place.id()) {
            Some(ask) => board::answer_in_place(&ask)?,
            None => return Ok(Choice::Remark("No ask is open".into())),
        },
        b'r' => {
            look(place)?;
            recap::show(keyboard, place.session().context("the host has not started the session yet")?);
        }
        b'?' => keyboard.tell(&help(keyboard)),
        _ => {}
    }
    Ok(Choice::Resume(Vec::new()))
}

/// Asks the daemon how things stand now, and starts one if need be.
fn look(place: &mut Place) -> Result<Overview> {
    let (paths, mut overview) = (autostart::paths()?, Overview::default());
    autostart::ensure_daemon(&paths)?;
    let snapshot = Api::within(&paths.daemon_socket(), Some(PATIENCE)).events()?.next();
    overview.apply(snapshot.context("the daemon does not answer; see \"sayso doctor\"")?);
    place.identify(&overview);
    Ok(overview)
}

fn help(keyboard: &Keyboard) -> Vec<String> {
    let prefix = keyboard.desk.config.prefix.to_string();
    let keys = [
        ("a", "Answer the oldest open ask, without leaving this session"),
        ("j", "Jump to the session that has waited longest"),
        ("l", "Go back to the last session"),
        ("n, p", "Go to the next or the previous session"),
        ("s", "Open the board of all sessions"),
        ("r", "See what has happened here since you last looked"),
        ("d", "Detach. The sessions go on"),
        (&prefix, "Send that key to the agent"),
    ];
    let rows = keys.map(|(key, does)| format!("  {key:8}{does}"));
    [format!("Press {prefix} and then:"), String::new()].into_iter().chain(rows).collect()
}
