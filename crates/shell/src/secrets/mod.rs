//! Takes secrets out of text before it is sent to a model or shown in a notification.

mod patterns;

use std::{
    ops::Range,
    sync::{LazyLock, OnceLock},
};

use patterns::{ANYWHERE, HEREDOCS, IN_COMMANDS, PARTS};
use regex::bytes::{Regex, RegexBuilder};

use crate::script::{Role, Script};

const MASK: &[u8] = b"[masked]";
const MAX_PROGRAM_NAME_BYTES: usize = 32;

fn compile(pattern: &str) -> Regex {
    let pattern = PARTS.iter().fold(pattern.to_owned(), |pattern, (name, part)| pattern.replace(name, part));
    RegexBuilder::new(&pattern).unicode(false).build().expect("the built-in patterns are valid")
}

/// Replaces what looks like a key, token or password with `[masked]`, and leaves the rest as it was.
pub fn mask_secrets(text: &str) -> String {
    static PLAIN: LazyLock<[Regex; ANYWHERE.len()]> = LazyLock::new(|| ANYWHERE.map(compile));
    static COMMANDS: LazyLock<[(Regex, &str, OnceLock<Regex>); IN_COMMANDS.len()]> =
        LazyLock::new(|| IN_COMMANDS.map(|(command, secret)| (compile(command), secret, OnceLock::new())));
    static OPENINGS: LazyLock<[Regex; HEREDOCS.len()]> = LazyLock::new(|| HEREDOCS.map(compile));
    let mut text = OPENINGS.iter().fold(text.as_bytes().to_vec(), |text, opening| mask_heredocs(&text, opening));
    for (command, secret, compiled) in COMMANDS.iter() {
        if command.is_match(&text) {
            let commands = command.find_iter(&text).map(|found| found.range());
            text = mask(&text, commands, compiled.get_or_init(|| compile(secret)));
        }
    }
    let masked = PLAIN.iter().fold(text, |text, pattern| mask(&text, std::iter::once(0..text.len()), pattern));
    String::from_utf8_lossy(&masked).into_owned()
}

impl Script {
    /// Whether masking would hide something that runs, as in `eval TOKEN='a; make'`.
    pub fn masking_hides_a_command(&self) -> bool {
        let masked = Self::parse(&mask_secrets(&self.text));
        let outline = |script: &Self| -> Vec<_> {
            script.calls.iter().map(|call| (call.program.clone(), call.redirects.len())).collect()
        };
        outline(self) != outline(&masked)
    }

    /// Gives the name of each program that it runs, once, for a reader who must see no argument.
    pub fn program_names(&self) -> Vec<&str> {
        let is_plain = |name: &&str| {
            (1..=MAX_PROGRAM_NAME_BYTES).contains(&name.len())
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._+-".contains(&byte))
        };
        // In a script that cannot be read whole, an argument may pass for a program.
        let calls = self.calls.iter().take(if self.doubt.is_some() { 1 } else { usize::MAX });
        let programs = calls.filter(|call| call.role == Role::Program && call.doubt().is_none());
        programs.map(|call| call.program.as_str()).filter(is_plain).fold(Vec::new(), |mut names, name| {
            names.extend((!names.contains(&name)).then_some(name));
            names
        })
    }
}

/// Masks each line of the heredocs that `opening` finds, but for those that may hold a substitution.
fn mask_heredocs(text: &[u8], opening: &Regex) -> Vec<u8> {
    let (mut masked, mut delimiter) = (Vec::new(), None);
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        match delimiter {
            Some(end) if line.trim_ascii() == end => delimiter = None,
            Some(_) if line.contains(&b'`') || line.windows(2).any(|pair| pair == b"$(") => {}
            Some(_) => {
                masked.extend(MASK.iter().chain(line.last().filter(|&&byte| byte == b'\n')));
                continue;
            }
            None => delimiter = opening.captures(line).and_then(|found| Some(found.get(1)?.as_bytes())),
        }
        masked.extend_from_slice(line);
    }
    masked
}

/// Masks what `pattern` finds within the `stretches`, which are in order.
fn mask(text: &[u8], stretches: impl Iterator<Item = Range<usize>>, pattern: &Regex) -> Vec<u8> {
    let mut masked = Vec::new();
    let mut quoting = Quoting::default();
    let mut done = 0;
    let matches = stretches.flat_map(|at| pattern.captures_iter(&text[at.clone()]).map(move |it| (at.start, it)));
    for (offset, found) in matches {
        let Some(secret) = found.iter().skip(1).flatten().next() else { continue };
        let start = offset + secret.start();
        quoting.advance(&text[done..start]);
        let mut hidden = secret.as_bytes().strip_suffix(b"-----END").unwrap_or(secret.as_bytes());
        // In `echo 'KEY='; make` the quote closes a string, and what follows it is live.
        let closes = |name, quote| found.name(name).is_some() && quoting.open != Some(quote);
        if closes("single", b'\'') || closes("double", b'"') {
            hidden = hidden.split(|byte| b" \t;&|<>()$`'\"".contains(byte)).next().unwrap_or_default();
        }
        quoting.advance(hidden);
        masked.extend_from_slice(&text[done..start]);
        masked.extend_from_slice(if hidden.is_empty() { b"" } else { MASK });
        done = start + hidden.len();
    }
    masked.extend_from_slice(&text[done..]);
    masked
}

#[derive(Default)]
struct Quoting {
    open: Option<u8>,
    escaped: bool,
}

impl Quoting {
    fn advance(&mut self, text: &[u8]) {
        for &byte in text {
            match (self.open, byte) {
                _ if self.escaped => self.escaped = false,
                (None | Some(b'"'), b'\\') => self.escaped = true,
                (None, b'\'' | b'"') => self.open = Some(byte),
                (Some(quote), _) if quote == byte => self.open = None,
                _ => {}
            }
        }
    }
}
