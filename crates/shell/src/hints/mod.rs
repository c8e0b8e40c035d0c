//! Short warnings about the shell mistakes that agents repeat. One file detects each.

mod buffered_pipe;
mod ci_poller;
mod clobbered_input;
mod endless;
mod foreground_server;
mod masked_exit;
mod needs_terminal;
mod purpose;
mod self_matching_pgrep;
mod sequel;
mod settings;
mod silent_background;
mod waiting;

use sayso_protocol::Hint;
pub use settings::HintSettings;

use crate::rules::Fit;
use crate::script::Script;

/// How the agent started the command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Start {
    pub background: bool,
    /// The agent will be told when it ends.
    pub notify: bool,
}

/// What a detector looks at.
struct Run<'a> {
    script: &'a Script,
    start: Start,
}

/// Gives the hint's text if it applies.
type Detector = fn(&Run) -> Option<String>;

const BUILT_IN: [(&str, Detector); 8] = [
    ("ci-poller", ci_poller::detect),
    ("silent-background", silent_background::detect),
    ("buffered-pipe", buffered_pipe::detect),
    ("self-matching-pgrep", self_matching_pgrep::detect),
    ("needs-terminal", needs_terminal::detect),
    ("foreground-server", foreground_server::detect),
    ("masked-exit", masked_exit::detect),
    ("clobbered-input", clobbered_input::detect),
];

impl Script {
    /// The hints that apply, each at most once: the built-in ones, then the user's.
    pub fn hints(&self, start: Start, settings: &HintSettings) -> Vec<Hint> {
        let run = Run { script: self, start };
        let built_in = BUILT_IN
            .iter()
            .filter(|(id, _)| settings.off.iter().all(|off| off.0 != *id))
            .filter_map(|(id, detect)| Some(Hint { id: (*id).to_owned(), text: detect(&run)? }));
        let custom = settings
            .custom
            .iter()
            .filter(|hint| self.calls.iter().any(|call| hint.command.fit(call) == Fit::Yes))
            .map(|hint| Hint { id: hint.id.0.clone(), text: hint.text.0.clone() });
        built_in.chain(custom).collect()
    }
}
