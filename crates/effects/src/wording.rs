//! What a card says of a call's effects.

use std::path::Path;

use sayso_protocol::{Class, text::shortened};

use crate::{Access, Effect, Effects, Target};

const MAX_SENTENCES: usize = 6;
const MAX_NAMES: usize = 3;
const MAX_NAME_CHARS: usize = 160;

impl Effects {
    /// Says what the call does beyond reading, the gravest first, as in "Writes outside the project: ~/.bashrc".
    pub fn sentences(&self) -> Vec<String> {
        let mut graver: Vec<&Effect> = self.list.iter().filter(|effect| is_worth_saying(effect)).collect();
        graver.sort_by_key(|effect| std::cmp::Reverse(effect.class));
        let mut groups: Vec<(String, Vec<String>)> = Vec::new();
        for (opening, name) in graver.into_iter().map(|effect| self.words(effect)) {
            match groups.iter().position(|(other, _)| *other == opening) {
                Some(at) => groups[at].1.extend(name),
                None if groups.len() < MAX_SENTENCES => groups.push((opening, name.into_iter().collect())),
                None => {}
            }
        }
        groups.into_iter().map(|(opening, names)| sentence(opening, &names)).collect()
    }

    /// Says what one effect is.
    pub fn sentence(&self, effect: &Effect) -> String {
        let (opening, name) = self.words(effect);
        sentence(opening, name.as_slice())
    }

    fn words(&self, effect: &Effect) -> (String, Option<String>) {
        let (opening, name) = match &effect.target {
            Target::Path(touch) => {
                let (first, real) = (touch.trail.first().map_or(touch.real(), |it| it), touch.real());
                let via = (first != real && effect.class > Class::Write && self.short(first) != self.short(real))
                    .then(|| format!(" (through {})", self.short(first)));
                (of_path(touch.access, effect.class), Some(self.short(real) + &via.unwrap_or_default()))
            }
            Target::UnknownPath { access, text } => {
                let opening = match (access, effect.class) {
                    (_, Class::Secret) => of_path(*access, Class::Secret),
                    (Access::WorkIn, _) => "Works where sayso cannot tell",
                    (access, _) if access.changes() => "Writes where sayso cannot tell",
                    _ => "Reads where sayso cannot tell",
                };
                (opening, Some(text.clone()).filter(|text| !text.is_empty() && text != "."))
            }
            Target::Host { name: None, .. } => ("Reaches a host that sayso cannot tell", None),
            Target::Host { name, sends: true } => ("Sends data to a host", name.clone()),
            Target::Host { name, sends: false } => ("Fetches from a host", name.clone()),
            Target::Branch { name: None, .. } => ("Pushes tags, or refs that sayso cannot tell", None),
            Target::Branch { name, is_default: true } => ("Pushes a default or release branch", name.clone()),
            Target::Branch { name, is_default: false } => ("Pushes a branch", name.clone()),
            Target::Comment(command) if command.contains("discussion") => ("Comments on a discussion", None),
            Target::Comment(_) => ("Comments on a pull request", None),
            Target::Mcp { server, tool } => ("Uses an MCP tool", Some(format!("{tool} of {server}"))),
            Target::Deed(words) => match words.split_once(": ") {
                Some((opening, name)) => (opening, Some(name.to_owned())),
                None => (&**words, None),
            },
            Target::Doubt(why) => ("Is not fully understood", Some(why.to_string())),
        };
        let readable =
            |name: String| name.replace(sayso_shell::SUBSTITUTED, "$(…)").replace("./$_", "{}").replace("$_", "{}");
        (opening.to_owned(), name.map(|name| shortened(&readable(name), MAX_NAME_CHARS)))
    }

    /// Writes a path from the project or from the home folder, where it is in one.
    pub fn short(&self, path: &Path) -> String {
        let below =
            |root: &Option<std::path::PathBuf>| path.strip_prefix(root.as_ref()?).ok().map(Path::to_string_lossy);
        match (below(&self.project), below(&self.home)) {
            (Some(rest), _) if rest.is_empty() => ".".into(),
            (Some(rest), _) => rest.into(),
            (None, Some(rest)) if rest.is_empty() => "~".into(),
            (None, Some(rest)) => format!("~/{rest}"),
            (None, None) => path.to_string_lossy().into(),
        }
    }
}

fn is_worth_saying(effect: &Effect) -> bool {
    match &effect.target {
        Target::Deed(words) if words.is_empty() => false,
        Target::Path(touch) if touch.access == Access::WorkIn => effect.class > Class::Write,
        _ => effect.class > Class::Read,
    }
}

fn of_path(access: Access, class: Class) -> &'static str {
    match (access, class) {
        (Access::Search, Class::Secret) => "May read secrets",
        (Access::List | Access::Read, Class::Secret) => "Reads a secret",
        (Access::Delete, Class::Secret) => "Removes a secret or a protected setting",
        (Access::WorkIn, Class::Secret) => "Works on a secret or a protected setting",
        (_, Class::Secret) => "Writes a secret or a protected setting",
        (Access::List | Access::Read | Access::Search, _) => "Reads",
        (_, Class::Irreversible) => "Overwrites a disk",
        (Access::Delete, Class::Outside) => "Removes outside the project",
        (Access::WorkIn, _) => "Works outside the project",
        (_, Class::Outside) => "Writes outside the project",
        (Access::Delete, Class::Run) => "May move or delete the whole project",
        (Access::Delete, _) => "Removes",
        (_, Class::Run) => "May overwrite any file in the project",
        _ => "Writes",
    }
}

fn sentence(opening: String, names: &[String]) -> String {
    let mut seen = std::collections::HashSet::new();
    let names: Vec<&str> = names.iter().map(String::as_str).filter(|name| seen.insert(*name)).collect();
    match names.split_at(names.len().min(MAX_NAMES)) {
        ([], _) => opening,
        (first, []) => format!("{opening}: {}", first.join(", ")),
        (first, rest) => format!("{opening}: {} and {} more", first.join(", "), rest.len()),
    }
}
