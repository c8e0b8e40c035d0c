//! Reading an agent's own command line, by the table `[command-line]` of its manifest.
//!
//! Only housekeeping runs without the gate, so a word that could be a flag's value never counts as housekeeping.

use serde::Deserialize;

/// Every agent is taken to have these.
const ALWAYS_HOUSEKEEPING: [&str; 2] = ["--help", "--version"];
/// As `opening` flags with no value, these choose the folder's newest conversation.
const NEWEST: [&str; 3] = ["-c", "--continue", "--last"];
/// These open a copy of a conversation.
const FORKING: [&str; 3] = ["fork", "--fork", "--fork-session"];

/// An entry of `housekeeping`, `scripted` or `ungated` is a flag, a subcommand's words, or those words and a flag.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct CommandLine {
    /// These run no model.
    pub housekeeping: Vec<String>,
    /// A word is a subcommand only as the first argument. After a flag, it is a prompt.
    pub subcommand_leads: bool,
    /// These answer one prompt and exit.
    pub scripted: Vec<String>,
    /// These run a model where sayso's hooks cannot follow.
    pub ungated: Vec<String>,
    /// These flags take no value.
    pub switches: Vec<String>,
    /// These flags take one value. A flag that is in neither list may take any number.
    pub valued: Vec<String>,
    /// These flags choose or open a conversation, so a session leaves them out when it resumes.
    pub opening: Vec<String>,
    pub operands: Operands,
}

/// What the words that belong to no flag are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operands {
    /// They hold for every run, as a list of files does.
    #[default]
    Lasting,
    /// They are the first prompt, or say which conversation to open.
    Opening,
    /// They are a prompt that is answered without an interface.
    Scripted,
}

/// What a command line asks of an agent.
#[derive(Clone, Debug, PartialEq)]
pub enum Purpose {
    Housekeeping,
    Scripted,
    /// It holds the entry of the manifest that says so.
    Ungated(String),
    Interactive,
}

/// What one argument is.
#[derive(Debug, PartialEq)]
enum Role {
    /// It has several names if it is a cluster, such as `-cp`. A flag that `may_be_value` follows one that may take one.
    Flags {
        names: Vec<String>,
        may_be_value: bool,
    },
    Value,
    /// It follows a flag that the manifest does not list, so it may be a value or an operand.
    Unclear,
    Operand,
    /// It is `--`, or comes after that.
    Escaped,
}

impl CommandLine {
    pub fn purpose(&self, args: &[String]) -> Purpose {
        let roles = self.roles(args);
        let words = |role: Role| args.iter().zip(&roles).filter(move |it| *it.1 == role).map(|it| it.0.as_str());
        let has_flag = |flag: &str, must_be_sure: bool| {
            roles.iter().any(|role| match role {
                Role::Flags { names, may_be_value } => {
                    names.iter().any(|name| name == flag) && !(must_be_sure && *may_be_value)
                }
                _ => false,
            })
        };
        let fits = |entry: &str, must_be_sure: bool| {
            let (flags, path): (Vec<_>, Vec<_>) = entry.split(' ').partition(|word| word.starts_with('-'));
            let may_lead = !must_be_sure && path.iter().all(|word| words(Role::Unclear).any(|it| it == *word));
            let is_in_place = !self.subcommand_leads || args.iter().take(path.len()).eq(&path);
            is_in_place
                && (may_lead || words(Role::Operand).take(path.len()).eq(path))
                && flags.iter().all(|flag| has_flag(flag, must_be_sure))
        };
        let housekeeping = self.housekeeping.iter().map(String::as_str).chain(ALWAYS_HOUSEKEEPING);
        let fitting = (self.scripted.iter().filter(|it| fits(it, false)).map(|it| (it.as_str(), Purpose::Scripted)))
            .chain(
                self.ungated.iter().filter(|it| fits(it, false)).map(|it| (it.as_str(), Purpose::Ungated(it.clone()))),
            )
            .chain(housekeeping.clone().filter(|it| fits(it, true)).map(|it| (it, Purpose::Housekeeping)));
        // A flag outranks a subcommand, and a longer subcommand a shorter one. Of two equals, the later is taken.
        let best = fitting.max_by_key(|(entry, _)| (entry.starts_with('-'), entry.split(' ').count()));
        let has_prompt = roles.iter().any(|role| matches!(role, Role::Operand | Role::Escaped));
        let opens_interface = self.opening.iter().any(|flag| has_flag(flag, false));
        let may_be_housekeeping = housekeeping.into_iter().any(|entry| has_flag(entry, false));
        match best {
            Some((_, purpose)) => purpose,
            // It most likely prints and exits, so it gets no session. In case it does not, it gets the hooks.
            None if may_be_housekeeping => Purpose::Scripted,
            None if self.operands == Operands::Scripted && has_prompt && !opens_interface => Purpose::Scripted,
            None => Purpose::Interactive,
        }
    }

    /// Gives the arguments that a session keeps when it resumes, which must not repeat its first prompt.
    pub fn lasting(&self, args: &[String]) -> Vec<String> {
        let mut is_opening = false;
        let lasts = |(arg, role): (&String, Role)| {
            match role {
                Role::Flags { names, .. } => is_opening = names.iter().any(|name| self.opening.contains(name)),
                Role::Operand | Role::Escaped => is_opening = self.operands != Operands::Lasting,
                Role::Value | Role::Unclear => {}
            }
            (!is_opening).then(|| arg.clone())
        };
        args.iter().zip(self.roles(args)).filter_map(lasts).collect()
    }

    /// Says whether the arguments open this conversation again, by its id or as the newest. If they do, it gives those
    /// that ask for more than that.
    pub fn beyond_reopening(&self, args: &[String], id: &str, is_newest: bool) -> Option<Vec<String>> {
        let (roles, mut reopens, mut beyond) = (self.roles(args), false, Vec::new());
        for (at, (arg, role)) in args.iter().zip(&roles).enumerate() {
            let value = arg.split_once('=').map(|(_, value)| value);
            match role {
                Role::Flags { .. } | Role::Operand if FORKING.contains(&arg.as_str()) => return None,
                Role::Flags { names, .. } if names.iter().all(|name| self.opening.contains(name)) => {
                    let stands_alone =
                        value.is_none() && !matches!(roles.get(at + 1), Some(Role::Value | Role::Unclear));
                    let is_for_newest = stands_alone && names.iter().any(|name| NEWEST.contains(&name.as_str()));
                    reopens |= value == Some(id) || (is_newest && is_for_newest);
                    beyond.extend(value.filter(|value| *value != id).map(|_| arg.clone()));
                }
                Role::Operand if arg == "resume" && !reopens => {}
                _ if arg == id => reopens = true,
                _ => beyond.push(arg.clone()),
            }
        }
        reopens.then_some(beyond)
    }

    fn roles(&self, args: &[String]) -> Vec<Role> {
        // This is the role of the next argument, unless that is a flag.
        let mut next = Role::Operand;
        let mut awaits_value = false;
        let role = |arg: &String| match next {
            _ if next == Role::Escaped || arg == "--" => {
                next = Role::Escaped;
                Role::Escaped
            }
            _ if arg.len() > 1 && arg.starts_with('-') => {
                let (may_be_value, (names, has_value)) = (awaits_value, self.names_in(arg));
                next = match names.last() {
                    Some(name) if !has_value && self.valued.contains(name) => Role::Value,
                    Some(name) if !has_value && !self.switches.contains(name) => Role::Unclear,
                    _ => Role::Operand,
                };
                awaits_value = next != Role::Operand;
                Role::Flags { names, may_be_value }
            }
            _ => {
                awaits_value = false;
                if next == Role::Unclear { Role::Unclear } else { std::mem::replace(&mut next, Role::Operand) }
            }
        };
        args.iter().map(role).collect()
    }

    /// Gives the flags that one argument names, and says whether it also holds the last one's value.
    fn names_in(&self, arg: &str) -> (Vec<String>, bool) {
        // A listed flag such as `-xt` is no cluster.
        if arg.starts_with("--") || self.switches.iter().chain(&self.valued).any(|name| name == arg) {
            return (arg.split('=').take(1).map(String::from).collect(), arg.contains('='));
        }
        let mut names: Vec<_> = arg.chars().skip(1).map(|letter| format!("-{letter}")).collect();
        let count = names.iter().take_while(|name| self.switches.contains(name)).count() + 1;
        let has_value = names.len() > count;
        names.truncate(count);
        (names, has_value)
    }
}

#[cfg(test)]
mod tests {
    use super::{Purpose::*, *};
    use crate::Catalogue;

    fn read<T>(catalogue: &Catalogue, line: &str, read: impl Fn(&CommandLine, &[String]) -> T) -> T {
        let words = shlex::split(line).unwrap();
        read(&catalogue.get(&words[0]).unwrap().manifest.command_line, &words[1..])
    }

    #[test]
    fn only_what_surely_runs_no_model_is_housekeeping() {
        let (catalogue, ungated) = (Catalogue::built_in(), |entry: &str| Ungated(entry.into()));
        for (line, purpose) in [
            ("claude", Interactive),
            ("claude 'update the docs'", Interactive),
            ("claude --model opus --verbose mcp list", Housekeeping),
            ("claude -p hi --help", Housekeeping),
            ("claude -v", Housekeeping),
            ("claude --agent doctor", Interactive),
            ("claude --add-dir ../lib plugins", Interactive),
            ("claude --newer-flag update", Interactive),
            ("claude -- doctor", Interactive),
            ("claude update -p", Scripted),
            ("claude -cp more", Scripted),
            ("claude -p -- --help", Scripted),
            ("claude -p hi --append-system-prompt --help", Scripted),
            ("claude -p hi --add-dir -v", Scripted),
            ("claude --add-dir -v", Scripted),
            ("claude --add-dir ../lib -v", Housekeeping),
            ("claude -r --help", Scripted),
            ("claude mcp serve", ungated("mcp serve")),
            ("claude -p hi --cloud", ungated("--cloud")),
            ("codex -c a=1 -mgpt e hi", Scripted),
            ("codex --newer-flag exec hi", Scripted),
            ("codex exec --version", Housekeeping),
            ("codex -p work login", Housekeeping),
            ("codex resume --last", Interactive),
            ("gemini --prompt=hi", Scripted),
            ("opencode run hi", Scripted),
            ("hermes chat -Q -q hi", Scripted),
            ("hermes gateway status", Housekeeping),
            ("hermes gateway", ungated("gateway")),
            ("aider --version --no-git", Housekeeping),
            ("aider -mhi", Scripted),
            ("cline 'fix it'", Scripted),
            ("cline -i 'fix it'", Interactive),
        ] {
            assert_eq!(read(&catalogue, line, CommandLine::purpose), purpose, "{line}");
        }
    }

    #[test]
    fn a_subcommand_may_have_to_lead_and_a_short_flag_may_have_several_letters() {
        let (housekeeping, valued) = (vec!["list".into()], vec!["-xt".into()]);
        let known = CommandLine {
            housekeeping,
            valued,
            subcommand_leads: true,
            operands: Operands::Opening,
            ..CommandLine::default()
        };
        let args = ["-xt", "bash", "list"].map(String::from);
        assert_eq!([known.purpose(&args[2..]), known.purpose(&args)], [Housekeeping, Interactive]);
        assert_eq!(known.lasting(&args), args[..2]);
    }

    #[test]
    fn a_conversation_is_reopened_by_its_id_or_as_the_newest_and_not_by_a_fork() {
        let catalogue = Catalogue::built_in();
        for (line, is_newest, beyond) in [
            ("claude -c", true, Some("")),
            ("claude -c", false, None),
            ("claude --continue --model opus 'fix it'", true, Some("--model opus fix it")),
            ("claude -c resume", true, Some("resume")),
            ("claude -r 12ab", false, Some("")),
            ("claude --resume=12ab", false, Some("")),
            ("claude --resume 99cd", true, None),
            ("claude --resume", true, None),
            ("claude -c --fork-session", true, None),
            ("codex resume --last", true, Some("")),
            ("codex resume 12ab", false, Some("")),
            ("codex fork --last", true, None),
            ("codex -c a=1", true, None),
            ("hermes -c taxes", true, None),
            ("opencode -c --prompt=hi", true, Some("--prompt=hi")),
        ] {
            let found = read(&catalogue, line, |it, args| it.beyond_reopening(args, "12ab", is_newest));
            assert_eq!(found.map(|args| args.join(" ")).as_deref(), beyond, "{line}");
        }
    }

    #[test]
    fn a_resumed_session_keeps_its_settings_and_not_its_first_prompt() {
        let catalogue = Catalogue::built_in();
        for (line, kept) in [
            ("claude --model opus 'fix it' --verbose", "--model opus --verbose"),
            ("claude -c --add-dir a b", "--add-dir a b"),
            ("claude --resume 12ab --fork-session --permission-mode=plan -- 'fix it'", "--permission-mode=plan"),
            ("codex -s read-only resume --last", "-s read-only"),
            ("gemini -i 'fix it' -m pro", "-m pro"),
            ("opencode ../shop --prompt hi", "../shop"),
            ("aider a.py --read b.py", "a.py --read b.py"),
        ] {
            assert_eq!(read(&catalogue, line, CommandLine::lasting).join(" "), kept, "{line}");
        }
    }
}
