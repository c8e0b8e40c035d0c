//! The bell and the desktop notification. Only one kind of notification is sent, since some terminals know several.

use std::process::{Command, Stdio};

use sayso_daemon::{Attach, NotifyWith};

use super::needs::Need;
use crate::job;

/// A word of a terminal's name, and the sequence that it takes. The first that fits counts.
const TERMINALS: [(&str, NotifyWith); 10] = [
    ("kitty", NotifyWith::Osc99),
    ("vscode", NotifyWith::Osc99),
    ("iterm", NotifyWith::Osc9),
    ("ghostty", NotifyWith::Osc777),
    ("wezterm", NotifyWith::Osc777),
    ("foot", NotifyWith::Osc777),
    ("rxvt", NotifyWith::Osc777),
    ("konsole", NotifyWith::Osc777),
    ("warp", NotifyWith::Osc777),
    ("vte", NotifyWith::Osc777),
];
/// These name the terminal in their values.
const NAMING_VARIABLES: [&str; 3] = ["TERM", "TERM_PROGRAM", "LC_TERMINAL"];
/// These name it by being set.
const TELLING_VARIABLES: [&str; 3] = ["KITTY_WINDOW_ID", "KONSOLE_VERSION", "VTE_VERSION"];

/// What is known of the terminal that the user sits at.
struct Terminal {
    /// In lower case, the most trustworthy first.
    names: Vec<String>,
    is_behind_tmux: bool,
}

/// Gives the sequences that tell of a need, as far as the config wants them.
pub fn signals(need: &Need, config: &Attach) -> String {
    let notification = config.notification.then(|| Terminal::find().notification(need, config.notify_with));
    notification.flatten().unwrap_or_default() + if config.bell { "\x07" } else { "" }
}

impl Terminal {
    fn find() -> Self {
        let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
        let term = variable("TERM").unwrap_or_default();
        let is_in_tmux = variable("TMUX").is_some();
        // The variables describe the terminal that tmux was started in, and it may be attached to another by now.
        let names = (is_in_tmux.then(tmux_client).flatten().into_iter())
            .chain(NAMING_VARIABLES.into_iter().filter_map(variable))
            .chain(TELLING_VARIABLES.into_iter().filter(|name| variable(name).is_some()).map(String::from));
        // Over ssh, only the terminal's type tells of tmux. GNU screen gives the same one.
        let has_its_type = term.starts_with("tmux") || term.starts_with("screen") && variable("STY").is_none();
        Self { names: names.map(|name| name.to_lowercase()).collect(), is_behind_tmux: is_in_tmux || has_its_type }
    }

    /// A terminal that is not known gets OSC 9, which most know and the others pass over. A console would print it.
    fn kind(&self) -> Option<NotifyWith> {
        let first_word = self.names.first().and_then(|name| name.split([' ', '-']).next());
        let known = self.names.iter().find_map(|name| TERMINALS.iter().find(|(word, _)| name.contains(word)));
        let is_console = matches!(first_word, None | Some("linux" | "dumb" | "vt100" | "vt220"));
        (!is_console).then(|| known.map_or(NotifyWith::Osc9, |(_, kind)| *kind))
    }

    fn notification(&self, need: &Need, chosen: Option<NotifyWith>) -> Option<String> {
        // OSC 9 has other meanings for a text that begins with a number.
        let (title, body) = (format!("sayso: {}", need.heading()), &need.wish);
        let sequence = match chosen.or_else(|| self.kind())? {
            NotifyWith::Osc9 => format!("\x1b]9;{title}: {body}\x1b\\"),
            NotifyWith::Osc99 => format!("\x1b]99;;{title}: {body}\x1b\\"),
            NotifyWith::Osc777 => {
                format!("\x1b]777;notify;{};{}\x1b\\", title.replace(';', ","), body.replace(';', ","))
            }
        };
        Some(match self.is_behind_tmux {
            true => format!("\x1bPtmux;{}\x1b\\", sequence.replace('\x1b', "\x1b\x1b")),
            false => sequence,
        })
    }
}

/// Asks tmux which terminal it is attached to.
fn tmux_client() -> Option<String> {
    let mut tmux = Command::new("tmux");
    tmux.args(["display-message", "-p", "#{client_termname} #{client_termtype}"]).stdin(Stdio::null());
    let output = job::run(tmux.stdout(Stdio::piped()).stderr(Stdio::null())).ok()?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_string()).filter(|name| !name.is_empty())
}

#[test]
fn each_terminal_gets_one_notification_of_its_own_kind() {
    let need = Need { ask: None, session: None, who: "7".into(), wish: "a;b".into(), since: 0, has_dialog: true };
    for (names, is_behind_tmux, sent) in [
        (&["xterm-kitty"][..], false, "\x1b]99;;sayso: 7 is blocked: a;b\x1b\\"),
        (&["xterm-256color", "vte_version"], false, "\x1b]777;notify;sayso: 7 is blocked;a,b\x1b\\"),
        (
            &["xterm-256color iterm2 3.5", "kitty_window_id"],
            true,
            "\x1bPtmux;\x1b\x1b]9;sayso: 7 is blocked: a;b\x1b\x1b\\\x1b\\",
        ),
        (&["xterm"], false, "\x1b]9;sayso: 7 is blocked: a;b\x1b\\"),
        (&["linux"], false, ""),
    ] {
        let terminal = Terminal { names: names.iter().map(|name| name.to_string()).collect(), is_behind_tmux };
        assert_eq!(terminal.notification(&need, None).unwrap_or_default(), sent);
    }
}
