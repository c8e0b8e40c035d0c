//! Answering a session's asks from the attach client, for those that have no dialog of their own.

use anyhow::Result;
use sayso_protocol::{Answer, Ask, Session, keys::Key, text::visible_line};

use super::menu::{Input, Keyboard};
use crate::{
    api::Api,
    output::{self, wrap},
};

const PROMPT: &str = "Number, any message, Enter (Esc goes back): ";

pub fn show(keyboard: &mut Keyboard, session: &Session) {
    let trouble = match answer_each(keyboard, session) {
        Ok(0) => "This session has no open ask".into(),
        Ok(_) => return,
        Err(error) => visible_line(&format!("{error:#}")),
    };
    tell(keyboard, &[trouble]);
}

/// Fills the screen with the lines until a key is pressed.
pub fn tell(keyboard: &mut Keyboard, lines: &[String]) {
    draw(keyboard, lines, "Press any key", 0);
    keyboard.next();
}

/// Returns how many cards it showed.
fn answer_each(keyboard: &mut Keyboard, session: &Session) -> Result<usize> {
    let api = Api::connect()?;
    let mut asks: Vec<Ask> = api.get(&["asks"])?;
    asks.retain(|ask| ask.session.as_ref() == Some(&session.id));
    asks.sort_by_key(|ask| ask.card.desk_dialog);
    for ask in &asks {
        let Some(answer) = choose(keyboard, ask) else { break };
        api.post_with::<Ask>(&["asks", &ask.id.0, "answer"], &[("desk", "true".into())], &answer)?;
    }
    Ok(asks.len())
}

fn choose(keyboard: &mut Keyboard, ask: &Ask) -> Option<Answer> {
    let mut lines = output::card_body(ask);
    lines.push(String::new());
    lines.extend(output::card_options(ask, (1..).map(|number: u32| number.to_string()), "a message"));
    let (mut typed, mut scrolled) = (Vec::new(), 0);
    keyboard.discard();
    loop {
        let text = String::from_utf8_lossy(&typed).into_owned();
        scrolled = draw(keyboard, &lines, &format!("{PROMPT}{}", visible_line(&text)), scrolled);
        let Input::Key(key, bytes) = keyboard.next()? else { continue };
        match (key, bytes.as_slice()) {
            (Key::Byte(0x1b | 0x03), _) => return None,
            (Key::Byte(b'\r'), _) => match parse(&text, ask) {
                Some(answer) => return Some(answer),
                None => typed.clear(),
            },
            (Key::Byte(0x7f | 0x08), _) => typed.truncate(text.char_indices().last().map_or(0, |(at, _)| at)),
            (Key::Byte(byte @ 0x20..), _) => typed.push(byte),
            (_, b"\x1b[A") => scrolled = scrolled.saturating_sub(1),
            (_, b"\x1b[B") => scrolled += 1,
            _ => {}
        }
    }
}

fn parse(typed: &str, ask: &Ask) -> Option<Answer> {
    let (number, message) = typed.trim().split_once(' ').unwrap_or((typed.trim(), ""));
    let option = ask.card.options.get(number.parse::<usize>().ok()?.checked_sub(1)?)?;
    Some(Answer { option: option.id.clone(), message: Some(message.into()), answers: Vec::new() })
}

/// Fills the screen without scrolling it, and returns how far the lines are really scrolled.
fn draw(keyboard: &Keyboard, lines: &[String], prompt: &str, scrolled: usize) -> usize {
    let size = keyboard.desk.size();
    let (columns, height) = (usize::from(size.columns), usize::from(size.rows));
    let rows: Vec<_> = lines.iter().flat_map(|line| wrap(line, columns)).collect();
    let prompt = wrap(prompt, columns);
    let room = height.saturating_sub(prompt.len() + 1);
    let scrolled = scrolled.min(rows.len().saturating_sub(room));
    let more = if rows.len() > room { "(there is more: Up and Down scroll)" } else { "" };
    let shown = rows.into_iter().skip(scrolled).take(room).chain(wrap(more, columns).into_iter().take(1)).chain(prompt);
    let blank: String = (1..=height).map(|row| format!("\x1b[{row};1H\x1b[2K")).collect();
    let text: String = (1..=height).zip(shown).map(|(row, text)| format!("\x1b[{row};1H{text}")).collect();
    keyboard.desk.write((blank + &text).as_bytes());
    scrolled
}
