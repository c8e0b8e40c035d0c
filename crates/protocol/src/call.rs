//! A tool call in the one form that the gate knows, whichever agent made it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Card;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolCall {
    /// The agent's own id for the call, where it gives one.
    pub id: Option<String>,
    /// The agent's name for the tool.
    pub tool: String,
    /// The absolute folder that the call runs in. It is `None` when the agent does not say, and is never guessed.
    pub folder: Option<PathBuf>,
    pub action: Action,
    pub reach: Reach,
}

/// What a call does. A relative path counts from the call's folder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Action {
    Shell(Shell),
    /// Writes, moves or deletes files. The diff is a unified one, where the adapter can work it out.
    Edit {
        paths: Vec<PathBuf>,
        diff: Option<String>,
    },
    /// Reads, lists or searches files.
    Read {
        paths: Vec<PathBuf>,
    },
    Fetch {
        urls: Vec<String>,
    },
    /// The arguments here and below are lines of `name: value`.
    Mcp {
        server: String,
        tool: String,
        arguments: String,
    },
    /// Changes nothing outside the conversation, as a question, a plan, a web search or the start of a subagent.
    Converse {
        arguments: String,
    },
    /// A tool that sayso does not know, and so takes for one that writes.
    Other {
        arguments: String,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shell {
    pub text: String,
    pub form: Form,
    /// The agent runs the command in the background.
    pub background: bool,
    /// The agent is told when the background command ends.
    pub notify: bool,
}

/// How a command's text relates to what will run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    /// A POSIX shell gets exactly this text.
    #[default]
    Script,
    /// The text is exact, but the agent may run each line by itself, so no line is another's here-document.
    Lines,
    /// The text was read from a screen, which may have cut or wrapped it.
    Screen,
    /// The text is for a shell whose language sayso cannot read, such as PowerShell.
    Foreign,
}

/// How far beyond the agent's own sandbox a call wants to go.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    /// It stays inside, or the agent has no sandbox.
    #[default]
    Inside,
    /// It runs with no sandbox at all.
    Unsandboxed,
    /// It wants the sandbox opened for something, which the text names, such as `/srv/data/*` or `the network`.
    Wider(String),
}

impl ToolCall {
    /// Makes a call with no id, in an unknown folder, that stays in the sandbox.
    pub fn new(tool: impl Into<String>, action: Action) -> Self {
        Self { id: None, tool: tool.into(), folder: None, action, reach: Reach::Inside }
    }

    /// Gives the call that a card shows, for an asker that sends nothing but the card.
    pub fn shown_on(card: &Card) -> Option<Self> {
        let action = match (&card.command, &card.diff, &card.tool) {
            _ if card.kind != crate::AskKind::Approval => return None,
            (Some(text), ..) => Action::shell(text, if card.exact { Form::Script } else { Form::Screen }),
            (None, _, None) => return None,
            (None, Some(diff), _) => Action::Edit { paths: Vec::new(), diff: Some(diff.clone()) },
            (None, None, _) => Action::Other { arguments: card.details.clone().unwrap_or_default() },
        };
        let folder = card.cwd.as_ref().map(PathBuf::from).filter(|folder| folder.is_absolute());
        Some(Self { folder, ..Self::new(card.tool.clone().unwrap_or_default(), action) })
    }

    /// Gives a card that says what the call does. The gate adds its folder, its diff and its reach.
    pub fn card(&self) -> Card {
        let paths = |paths: &[PathBuf]| paths.iter().map(|path| path.to_string_lossy().into()).collect::<Vec<_>>();
        let (title, details) = match &self.action {
            Action::Shell(_) => ("Run a command".into(), None),
            Action::Edit { paths: edited, .. } => listing("Edit", "files", paths(edited), self),
            Action::Read { paths: read } if read.len() > 1 && paths(read).iter().any(|path| path.contains('*')) => {
                ("Search files".into(), Some(paths(read).join("\n")))
            }
            Action::Read { paths: read } => listing("Read", "files", paths(read), self),
            Action::Fetch { urls } => listing("Fetch", "addresses", urls.clone(), self),
            Action::Mcp { server, tool, .. } => {
                (format!("Use {tool} of {server}"), self.action.arguments().map(Into::into))
            }
            Action::Converse { .. } | Action::Other { .. } => {
                (format!("Use {}", self.tool), self.action.arguments().map(Into::into))
            }
        };
        let exact = self.shell().is_none_or(|shell| shell.form != Form::Screen);
        let command = self.command().map(Into::into);
        Card { tool: Some(self.tool.clone()), command, exact, details, ..Card::approval(title) }
    }

    pub fn leaves_sandbox(&self) -> bool {
        self.reach != Reach::Inside
    }

    pub fn shell(&self) -> Option<&Shell> {
        if let Action::Shell(shell) = &self.action { Some(shell) } else { None }
    }

    pub fn command(&self) -> Option<&str> {
        self.shell().map(|shell| shell.text.as_str())
    }
}

/// Gives a title that names one thing, or a title that counts several and the details that list them.
fn listing(verb: &str, plural: &str, things: Vec<String>, call: &ToolCall) -> (String, Option<String>) {
    match things.as_slice() {
        [] => (format!("Use {}", call.tool), None),
        [only] => (format!("{verb} {only}"), None),
        several => (format!("{verb} {} {plural}", several.len()), Some(several.join("\n"))),
    }
}

impl Action {
    pub fn shell(text: impl Into<String>, form: Form) -> Self {
        Self::Shell(Shell { text: text.into(), form, ..Shell::default() })
    }

    pub fn paths(&self) -> &[PathBuf] {
        if let Self::Edit { paths, .. } | Self::Read { paths } = self { paths } else { &[] }
    }

    pub fn urls(&self) -> &[String] {
        if let Self::Fetch { urls } = self { urls } else { &[] }
    }

    pub fn arguments(&self) -> Option<&str> {
        match self {
            Self::Mcp { arguments, .. } | Self::Converse { arguments } | Self::Other { arguments } => {
                Some(arguments.as_str()).filter(|arguments| !arguments.is_empty())
            }
            Self::Shell(_) | Self::Edit { .. } | Self::Read { .. } | Self::Fetch { .. } => None,
        }
    }
}

/// Gives the server and the tool of a name such as `mcp__tracker__get_issue`.
pub fn mcp_names(name: &str) -> Option<(&str, &str)> {
    name.strip_prefix("mcp__")?.split_once("__")
}
