//! `agents/NAME.toml`: how to launch an agent and, for one with no code of its own, how to read it.

use std::collections::BTreeMap;

use regex_lite::Regex;
use serde::Deserialize;

use super::command_line::CommandLine;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub id: Id,
    pub label: String,
    pub executable: String,
    /// The command that installs it.
    pub install: Option<String>,
    /// The version that it was tested with.
    pub tested: Option<String>,
    /// The starts of the names of what the agent keeps in a project for itself. No timeline lists writing them.
    #[serde(default, rename = "own-files")]
    pub own_files: Vec<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    #[serde(default)]
    pub modes: Modes,
    #[serde(default)]
    pub flags: Flags,
    #[serde(default, rename = "command-line")]
    pub command_line: CommandLine,
    #[serde(default)]
    pub state: State,
    #[serde(default)]
    pub dialogs: Vec<DialogPattern>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Id(pub String);

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Modes {
    pub interactive: Mode,
    #[serde(alias = "one_shot")]
    pub one_shot: Option<Mode>,
    pub resume: Option<Mode>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mode {
    pub args: Vec<String>,
    /// These arguments go last on the command line, and only if there is a prompt.
    pub prompt: Vec<String>,
    /// The prompt goes to standard input.
    pub stdin: bool,
    /// These flags replace the manifest's own in this mode.
    pub flags: Option<Flags>,
}

/// The agent's arguments for each of sayso's flags. Using a flag that has none is an error.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Flags {
    pub model: Option<Vec<String>>,
    pub provider: Option<Vec<String>>,
    pub tui: Option<Vec<String>>,
    pub yolo: Option<Vec<String>>,
    pub ask: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct State {
    /// The agent is idle if the cursor's row matches this.
    pub idle: Option<Pattern>,
    /// The agent is working if this matches anywhere on the screen. `blocked` is sought in the same way.
    pub working: Option<Pattern>,
    pub blocked: Option<Pattern>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DialogPattern {
    /// This matches the dialog's text, which must end at the cursor. The groups `command` and `reason` go on the card.
    pub pattern: Pattern,
    pub title: Option<String>,
    pub keys: Keys,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Keys {
    pub once: Keystrokes,
    pub session: Option<Keystrokes>,
    pub always: Option<Keystrokes>,
    pub deny: Keystrokes,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Keystrokes(pub String);

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(pub Regex);

impl Flags {
    /// Gives the names of the flags that the agent honours.
    pub fn names(&self) -> Vec<String> {
        let Self { model, provider, tui, yolo, ask } = self;
        let flags = [("model", model), ("provider", provider), ("tui", tui), ("yolo", yolo), ("ask", ask)];
        flags.into_iter().filter(|(_, args)| args.is_some()).map(|(name, _)| name.into()).collect()
    }
}

impl TryFrom<String> for Keystrokes {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.as_str() {
            "" => Err("give the keys to press; Enter is \"\\r\""),
            _ if text.ends_with("\\r") || text.ends_with("\\n") => {
                Err("write these keys in double quotes, where \\r is Enter")
            }
            _ => Ok(Self(text)),
        }
    }
}

impl TryFrom<String> for Id {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let fits = text.starts_with(|c: char| c.is_alphanumeric())
            && text.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_' | '.'));
        fits.then(|| Self(text.to_lowercase())).ok_or("an id has only letters, digits, \"-\", \"_\" and \".\"")
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let regex = regex_lite::RegexBuilder::new(&text.replace("\r\n", "\n")).multi_line(true).build();
        regex.map(Self).map_err(|error| format!("this is no regular expression: {error}"))
    }
}
