//! The user's settings for Aider, looked up in Aider's own order. They are only read.

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
    rc::Rc,
};

use regex_lite::{Captures, Regex};
use sayso_system::settings;
use yaml_rust2::{Event, Yaml, parser::Parser};

/// Aider takes any start of a flag for the flag. This start is a flag of its own.
const WHOLE_FLAG: &str = "--analytics";
const YES_ALWAYS: &str = "yes-always";

pub struct Settings<'a> {
    pub cwd: &'a Path,
    pub home: PathBuf,
    pub args: &'a [String],
    pub env: &'a BTreeMap<String, String>,
}

struct Setting {
    value: String,
    /// Where it was found, in words for the user.
    place: String,
}

impl Settings<'_> {
    /// Gives the root of the repository that Aider starts in, or else the folder itself.
    pub fn root(&self) -> &Path {
        let is_root = |folder: &&Path| [".git", ".git/HEAD"].iter().any(|name| folder.join(name).is_file());
        self.cwd.ancestors().find(is_root).unwrap_or(self.cwd)
    }

    /// Gives the file that a setting such as `chat-history-file` names.
    pub fn file(&self, name: &str) -> Option<PathBuf> {
        let value = self.flag(name).map(String::from).or_else(|| Some(self.saved(name)?.value));
        value.filter(|it| !it.is_empty()).map(|file| self.cwd.join(file))
    }

    /// Says whether a switch that has a `--no-` form, such as `restore-chat-history`, is on.
    pub fn is_on(&self, name: &str) -> bool {
        let given = self.args.iter().rfind(|arg| is_flag(arg, name) || is_flag(arg, &format!("no-{name}")));
        given.map_or_else(|| self.saved(name).is_some_and(|it| is_true(&it.value)), |arg| is_flag(arg, name))
    }

    /// Gives a place that turns `yes-always` on. It has no `--no-` form, so no config file can be overruled.
    pub fn where_yes_always(&self) -> Option<String> {
        if self.args.iter().any(|arg| is_flag(arg, YES_ALWAYS)) {
            return Some("its command line".into());
        }
        let in_config = || search(self.configs(), |text| yaml_value(text, YES_ALWAYS).filter(|it| is_true(it)));
        self.saved(YES_ALWAYS).filter(|it| is_true(&it.value)).or_else(in_config).map(|setting| setting.place)
    }

    fn flag(&self, name: &str) -> Option<&str> {
        self.args.iter().enumerate().rev().find_map(|(at, arg)| match arg.split_once('=') {
            Some((flag, value)) => is_flag(flag, name).then_some(value),
            None => self.args.get(at + 1).filter(|_| is_flag(arg, name)).map(String::as_str),
        })
    }

    /// A `.env` file outranks the environment, and that outranks a config file.
    fn saved(&self, name: &str) -> Option<Setting> {
        let named = self.flag("env-file").map(String::from).or_else(|| Some(self.before_dotenv("env-file")?.value));
        let first = named.map_or_else(|| self.root().join(".env"), |file| self.cwd.join(file));
        let others = [self.cwd, self.root(), &self.home].map(|folder| folder.join(".env"));
        let in_dotenv = |text: &str| dotenv_value(text, &variable(name), self.env);
        search([first].into_iter().chain(others), in_dotenv).or_else(|| self.before_dotenv(name))
    }

    fn before_dotenv(&self, name: &str) -> Option<Setting> {
        let set =
            self.env.get(&variable(name)).map(|it| Setting { value: it.clone(), place: "the environment".into() });
        set.or_else(|| search(self.configs(), |text| yaml_value(text, name)))
    }

    fn configs(&self) -> impl Iterator<Item = PathBuf> {
        let usual = [self.cwd, self.root(), &self.home].map(|folder| folder.join(".aider.conf.yml"));
        self.flag("config").map(|file| self.cwd.join(file)).into_iter().chain(usual)
    }
}

fn is_true(value: &str) -> bool {
    matches!(&*value.to_lowercase(), "true" | "yes" | "on" | "1")
}

fn is_flag(arg: &str, name: &str) -> bool {
    let is_start = |start: &str| !start.is_empty() && name.starts_with(start) && arg != WHOLE_FLAG;
    arg.strip_prefix("--").is_some_and(is_start) || (arg, name) == ("-c", "config")
}

fn variable(name: &str) -> String {
    format!("AIDER_{}", name.to_uppercase().replace('-', "_"))
}

fn search(mut files: impl Iterator<Item = PathBuf>, find: impl Fn(&str) -> Option<String>) -> Option<Setting> {
    files.find_map(|file| {
        Some(Setting { value: find(&settings::read(&file).ok()?)?, place: file.display().to_string() })
    })
}

/// Reads the file's events and builds no tree, because a repository's aliases could unfold without end.
fn yaml_value(text: &str, name: &str) -> Option<String> {
    let (mut parser, mut anchors) = (Parser::new_from_str(text), HashMap::new());
    let (mut depth, mut is_value, mut is_wanted, mut found) = (0usize, false, false, None);
    loop {
        let scalar = match parser.next_token().ok()?.0 {
            Event::StreamEnd | Event::DocumentEnd => break,
            Event::MappingStart(..) | Event::SequenceStart(..) => {
                depth += 1;
                continue;
            }
            Event::MappingEnd | Event::SequenceEnd => {
                depth = depth.saturating_sub(1);
                None
            }
            Event::Scalar(text, _, anchor, _) => {
                Some(Rc::clone(anchors.entry(anchor).insert_entry(Rc::<str>::from(text)).get()))
            }
            Event::Alias(anchor) => anchors.get(&anchor).cloned(),
            _ => continue,
        };
        if depth == 1 {
            if is_value && is_wanted {
                found.clone_from(&scalar);
            }
            (is_wanted, is_value) = (scalar.as_deref() == Some(name), !is_value);
        }
    }
    found.and_then(|text| match Yaml::from_str(&text) {
        Yaml::Null => None,
        Yaml::Boolean(is_on) => Some(is_on.to_string()),
        _ => Some(text.to_string()),
    })
}

#[test]
fn a_setting_is_read_without_unfolding_aliases() {
    let lists: String = (1..40).map(|n| format!("l{n}: &l{n} [*l{0}, *l{0}]\n", n - 1)).collect();
    let text = format!("l0: &l0 True\n{lists}other: {{ name: inner }}\nname: *l0\n");
    assert_eq!(["name", "l9", "inner"].map(|name| yaml_value(&text, name)), [Some("true".into()), None, None]);
}

/// Reads a variable as python-dotenv does. `${NAME}` and `${NAME:-default}` stand for an earlier line or one of `env`.
fn dotenv_value(text: &str, sought: &str, env: &BTreeMap<String, String>) -> Option<String> {
    let line = Regex::new(
        r#"(?m)^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|(.*?)(?:[ \t]+#.*)?[ \t\r]*$)"#,
    );
    let (line, reference) = (line.ok()?, Regex::new(r"\$\{([^}:]*)(?::-([^}]*))?\}").ok()?);
    let mut values = BTreeMap::new();
    for parts in line.captures_iter(text) {
        let written = parts.iter().skip(2).flatten().next().map_or("", |value| value.as_str());
        let value = reference.replace_all(written, |named: &Captures| {
            let known = values.get(&named[1]).or(env.get(&named[1])).map(String::as_str);
            known.or(named.get(2).map(|default| default.as_str())).unwrap_or_default().to_string()
        });
        values.insert(parts[1].to_string(), value.into_owned());
    }
    values.remove(sought)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_place_outranks_the_ones_before_it() {
        let top = tempfile::tempdir().unwrap();
        let (home, cwd) = (top.path().join("home"), top.path().join("shop/src"));
        [&home, &cwd].iter().for_each(|it| std::fs::create_dir_all(it).unwrap());
        std::fs::write(top.path().join("shop/.git"), "").unwrap();
        let (mut args, mut env) = (Vec::new(), BTreeMap::from([("LOGS".to_string(), "logs".to_string())]));
        for (place, text, expected) in [
            ("home/.aider.conf.yml", "model: a\nchat-history-file: a # mine", "a"),
            ("shop/.aider.conf.yml", r#"{"chat-history-file": "b #1"}"#, "b #1"),
            ("shop/src/.aider.conf.yml", "# chat-history-file: c\nread:\n  - chat-history-file", "b #1"),
            ("variable", "d", "d"),
            ("home/.env", "export AIDER_CHAT_HISTORY_FILE = 'e' # mine\r\n", "e"),
            ("shop/src/.env", "A=f\nAIDER_CHAT_HISTORY_FILE=${LOGS}/${A}${B:-.md} # mine\nC=1", "logs/f.md"),
            ("shop/.env", "AIDER_CHAT_HISTORY_FILE=\"/g h\"", "/g h"),
            ("arguments", "--chat-history-file i", "i"),
            ("arguments", "--chat-hist=j --chat-mode ask", "j"),
        ] {
            match place {
                "variable" => drop(env.insert(variable("chat-history-file"), text.into())),
                "arguments" => args.extend(text.split(' ').map(String::from)),
                file => std::fs::write(top.path().join(file), text).unwrap(),
            }
            let settings = Settings { cwd: &cwd, home: home.clone(), args: &args, env: &env };
            assert_eq!(settings.file("chat-history-file"), Some(cwd.join(expected)), "{place}");
        }
    }

    #[test]
    fn the_last_flag_of_a_switch_counts() {
        let env = BTreeMap::from([("AIDER_RESTORE_CHAT_HISTORY".into(), "Yes".into())]);
        for (args, is_on) in [("", true), ("--no-restore", false), ("--no-restore-chat-history --restore", true)] {
            let args: Vec<_> = args.split(' ').map(String::from).collect();
            let settings = Settings { cwd: Path::new("/nowhere"), home: "/nowhere".into(), args: &args, env: &env };
            assert_eq!(settings.is_on("restore-chat-history"), is_on, "{args:?}");
        }
    }
}
