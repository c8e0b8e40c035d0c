//! The steps that add to the startup file of the user's shell.

use std::{
    io::ErrorKind,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use super::{
    Proposal, indented,
    startup_file::{Lines, Shell, with_block},
};

pub fn aliases(shell: Option<Shell>, agents: &[String]) -> Result<Proposal> {
    let Some(first) = agents.first() else { return Ok(Proposal::Unavailable("No agent was found.".into())) };
    let purpose = format!("Have \"{first}\" run under sayso when you type it. An alias of your own stays as it is.");
    propose(shell, "aliases", &purpose, |lines| lines.aliases(agents))
}

pub fn completions(shell: Option<Shell>) -> Result<Proposal> {
    propose(shell, "completions", "Have Tab complete commands, sessions and asks.", Lines::completions)
}

fn propose(
    shell: Option<Shell>,
    name: &'static str,
    purpose: &str,
    body: impl Fn(&Lines) -> String,
) -> Result<Proposal> {
    let Some(shell) = shell.or_else(login_shell) else {
        return Ok(Proposal::Unavailable("SHELL names none of bash, zsh and fish; choose one with --shell.".into()));
    };
    let Some(folder) = which::which("sayso").ok().and_then(|sayso| Some(sayso.parent()?.to_str()?.to_owned())) else {
        return Ok(Proposal::Unavailable("sayso is not on your PATH; add its folder, and run this again.".into()));
    };
    let (file, body) = (startup_file(shell)?, body(&Lines { shell, folder: shlex::try_quote(&folder)?.into() }));
    if edited(&file, name, &body)?.is_none() {
        return Ok(Proposal::Settled(format!("{} has them.", file.display())));
    }
    let shown = format!("{purpose}\nPut this in {}:{}", file.display(), indented(&body));
    // The file is read again, since the user may have edited it while the question stood.
    let make = move || {
        let is_writable = file.metadata().map_or(!file.is_symlink(), |it| !it.permissions().readonly());
        ensure!(is_writable, "{} is read-only or a broken link; add the lines yourself", file.display());
        edited(&file, name, &body)?.iter().try_for_each(|text| sayso_daemon::replace_file(&file, text))?;
        Ok("Saved. It holds in each new terminal.".into())
    };
    Ok(Proposal::Change { shown, make: Box::new(make) })
}

/// Gives the file's new text, unless it has the block already.
fn edited(file: &Path, name: &str, body: &str) -> Result<Option<String>> {
    let edit = || -> Result<_> {
        let old = match std::fs::read_to_string(file) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            read => read?,
        };
        Ok(Some(with_block(&old, name, body)?).filter(|new| *new != old))
    };
    edit().with_context(|| format!("cannot edit {}", file.display()))
}

fn login_shell() -> Option<Shell> {
    Shell::from_str(Path::new(&std::env::var_os("SHELL")?).file_name()?.to_str()?, false).ok()
}

fn startup_file(shell: Shell) -> Result<PathBuf> {
    let home = std::env::home_dir().context("no home folder is known; set HOME")?;
    let folder = |variable| std::env::var_os(variable).map(PathBuf::from).filter(|it| it.is_absolute());
    Ok(match shell {
        Shell::Zsh => folder("ZDOTDIR").unwrap_or(home).join(".zshrc"),
        Shell::Fish => folder("XDG_CONFIG_HOME").unwrap_or(home.join(".config")).join("fish/config.fish"),
        Shell::Bash => {
            let files = sayso_system::BASH_STARTUP_FILES.iter().map(|name| home.join(name));
            files.clone().find(|file| file.exists()).or(files.clone().next()).context("bash has no startup file")?
        }
    })
}
