//! What Aider asks, and what each answer does.

use sayso_protocol::{AskOption, MessageUse, option};

/// What Aider prints above a question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    None,
    /// A file or a URL.
    Name,
    Command,
    Commands,
}

impl Subject {
    pub fn runs(self) -> bool {
        matches!(self, Self::Command | Self::Commands)
    }
}

pub const RUN_COMMAND: &str = "Run shell command?";
pub const RUN_COMMANDS: &str = "Run shell commands?";
pub const ADD_FILE: &str = "Add file to the chat?";
pub const CREATE_FILE: &str = "Create new file?";
pub const EDIT_FILE: &str = "Allow edits to file that has not been added to the chat?";

/// Every question of Aider's. A `*` stands for a name or a number.
pub const QUESTIONS: &[(&str, Subject)] = &[
    (RUN_COMMAND, Subject::Command),
    (RUN_COMMANDS, Subject::Commands),
    ("Run pip install?", Subject::Name),
    (ADD_FILE, Subject::Name),
    ("Add URL to the chat?", Subject::Name),
    (CREATE_FILE, Subject::Name),
    (EDIT_FILE, Subject::Name),
    ("Open URL for more info?", Subject::Name),
    ("Open documentation url for more info?", Subject::Name),
    ("Open documentation URL for more info?", Subject::Name),
    ("Open documentation about edit formats?", Subject::Name),
    ("Would you like to see what's new in this version?", Subject::Name),
    ("Add command output to the chat?", Subject::None),
    ("Add * tokens of command output to the chat?", Subject::None),
    ("Add * to .gitignore (recommended)?", Subject::None),
    ("Allow collection of anonymous analytics to help improve aider?", Subject::None),
    ("Attempt to fix lint errors?", Subject::None),
    ("Attempt to fix test errors?", Subject::None),
    ("Edit the files?", Subject::None),
    ("Fix lint errors in *?", Subject::None),
    ("Install playwright?", Subject::None),
    ("Login to OpenRouter or create a free account?", Subject::None),
    ("No files matched '*?", Subject::None),
    ("No git repo found, create one to track aider's changes (recommended)?", Subject::None),
    ("Try to proceed anyway?", Subject::None),
];

pub const YES_OR_NO: &str = "(Y)es/(N)o";
pub const RETRY: &str = "Please answer with one of:";

/// Whether a line is one that Aider itself prints between a reply and a question.
pub fn is_report(line: &str) -> bool {
    let starts = ["Tokens: ", "Cost: ", "Running ", "Added ", "Applied edit to ", "Commit "];
    line.contains(YES_OR_NO) || starts.iter().any(|start| line.starts_with(start))
}

pub struct Choice {
    /// As the question shows it.
    pub drawn: &'static str,
    pub letter: char,
    id: &'static str,
    detail: &'static str,
}

/// In Aider's order. Only the first two are always there.
pub const CHOICES: &[Choice] = &[
    Choice { drawn: "(Y)es", letter: 'y', id: option::ONCE, detail: "Only this request" },
    Choice { drawn: "(N)o", letter: 'n', id: option::DENY, detail: "Refuses this request" },
    Choice { drawn: "(A)ll", letter: 'a', id: "all", detail: "Allows this and the rest of its batch, unseen" },
    Choice { drawn: "(S)kip all", letter: 's', id: "skip-all", detail: "Refuses this and the rest of its batch" },
    Choice {
        drawn: "(D)on't ask again",
        letter: 'd',
        id: "never",
        detail: "Refuses this, and the same request again until Aider exits",
    },
];

impl Choice {
    pub fn option(&self) -> AskOption {
        let label = self.drawn.replace(['(', ')'], "");
        let message = if self.id == option::DENY { MessageUse::Optional } else { MessageUse::None };
        AskOption { id: self.id.into(), label, detail: Some(self.detail.into()), message }
    }
}
