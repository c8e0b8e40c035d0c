//! Whether the user's settings let Aider ask. They are only read.

use std::path::Path;

use crate::{Run, catalogue::flags};

/// With `--ask`, sayso itself turns the variable off.
pub fn where_yes_always(run: &Run) -> Option<String> {
    if flags::has(run.args, &["--yes", "--yes-always"]) {
        return Some("its command line".into());
    }
    if run.has_on("AIDER_YES_ALWAYS") && !run.options.ask {
        return Some("the environment".into());
    }
    let (cwd, home) = (run.places.cwd.as_path(), run.home_folder("HOME", ""));
    let repository = cwd.ancestors().find(|folder| folder.join(".git").exists());
    let within = |name| [cwd, &home].into_iter().chain(repository).map(move |folder| folder.join(name));
    let configs: Vec<_> = match flags::value(run.args, &["-c", "--config"]) {
        Some(file) => vec![cwd.join(file)],
        None => within(".aider.conf.yml").collect(),
    };
    configs.into_iter().chain(within(".env")).find(|file| turns_it_on(file)).map(|file| file.display().to_string())
}

fn turns_it_on(file: &Path) -> bool {
    let is_on = |line: &str| {
        let line = line.to_lowercase();
        let mut words = line.split([':', '=', ' ', '\t', '"', '\'']).filter(|word| !matches!(*word, "" | "export"));
        matches!(words.next(), Some("yes-always" | "aider_yes_always"))
            && matches!(words.next(), Some("true" | "yes" | "on" | "1"))
    };
    file.is_file() && std::fs::read_to_string(file).is_ok_and(|text| text.lines().any(is_on))
}
