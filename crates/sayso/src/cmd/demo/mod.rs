//! A daemon, a session and a folder of its own, all of which end with it.

pub mod agent;
mod brief_writer;

use std::{
    io::{Read, Write},
    os::unix::{net::UnixStream, process::CommandExt},
    path::Path,
    process::{Command, ExitCode},
};

use anyhow::{Context, Result};
use sayso_protocol::{
    Event, NewSession, RunOptions, Session, SessionState, SignInLink,
    holder::{self, Instruction},
    text::visible,
};
use sayso_system::Paths;
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM},
    iterator::Signals,
};

use crate::{api::Api, output};

const CONFIG: &str = r#"
web.listen = "127.0.0.1:0"
rules.allow = ["ls"]
briefs = { url = "{url}", model = "the demo's script" }
prices.scripted = { input = 3, output = 15 }
"#;

#[derive(clap::Args)]
pub struct Demo {
    /// Print the page's link and open no browser
    #[arg(long)]
    print: bool,
}

impl Demo {
    pub fn run(self) -> Result<ExitCode> {
        let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT])?;
        let home = tempfile::Builder::new().prefix("sayso-demo-").tempdir().context("cannot make a scratch folder")?;
        let (paths, folder) = (Paths::under(home.path())?, home.path().join("shop"));
        std::fs::write(paths.config_file(), CONFIG.replace("{url}", &brief_writer::start()?))?;
        agent::furnish(&folder)?;
        let daemon = sayso_daemon::listen(paths.clone())?.context("the demo's daemon did not start")?;
        std::thread::spawn(|| daemon.serve());
        let api = Api::of(&paths);
        let link: SignInLink = api.post(&["sign-ins"], &())?;
        let events = api.events()?;
        let agent = Some(sayso_agents::DEMO_AGENT.into());
        let env = crate::start::environment();
        let options = RunOptions { max_steps: Some(10), max_usd: Some(0.25), ..RunOptions::default() };
        let new = NewSession { agent, cwd: folder.to_string_lossy().into(), env, options, ..NewSession::default() };
        let session: Session = api.post(&["sessions"], &new)?;
        say(&format!(
            "This is a scripted agent, with no model behind it. What you allow really happens, in {}.\n\n\
             Answer on the page:      {}\n\
             Or in another terminal:  SAYSO_HOME={} sayso asks\n\n\
             Ctrl+C ends the demo and removes all of it.\n",
            folder.display(),
            link.url,
            home.path().display(),
        ));
        if !self.print {
            let _ = open::that_detached(&link.url);
        }
        let (mut told, scratch) = (String::new(), home.path().to_path_buf());
        std::thread::spawn(move || {
            for line in events.filter_map(|event| narration(&event, &folder, &scratch)) {
                if std::mem::replace(&mut told, line) != told {
                    say(&told);
                }
            }
        });
        signals.forever().next();
        // Straight to the holder, since the same signal has stopped the daemon.
        if let Ok(mut holder) = UnixStream::connect(paths.holder_socket(&session.id.0)) {
            holder.write_all(&holder::line(&Instruction::Kill))?;
            holder.read_to_end(&mut Vec::new())?;
        }
        // The daemon's threads may still be writing there. They end with this process, which becomes the removal.
        let error = Command::new("/bin/rm").arg("-rf").arg(home.path()).exec();
        Err(error).with_context(|| format!("cannot remove {}", home.path().display()))
    }
}

fn narration(event: &Event, folder: &Path, home: &Path) -> Option<String> {
    match event {
        Event::Ask { ask } if ask.outcome.is_none() => {
            let loss = ask.assessment.loss.iter().flat_map(output::loss_lines).map(|line| format!("\n  {line}"));
            Some(format!("The agent asks: {}{}", ask.card.subject(), loss.collect::<String>()))
        }
        Event::Ask { ask } => Some(format!("  {}: {}", output::outcome(ask), ask.card.subject())),
        Event::Session { session } if session.state == SessionState::Idle => {
            let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
            let mut names: Vec<_> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
            names.retain(|name| !name.starts_with('.'));
            names.sort();
            Some(format!(
                "\nThe script is over, and the folder holds: {}.\n\
                 What you allowed can be taken back.\n\n\
                 On the page:             open the session, then Timeline, and press Undo\n\
                 Or in another terminal:  SAYSO_HOME={} sayso undo {}\n\n\
                 Press Ctrl+C to end.",
                names.join(", "),
                home.display(),
                session.name,
            ))
        }
        _ => None,
    }
}

/// A closed output must not keep the demo from cleaning up.
fn say(text: &str) {
    let _ = writeln!(std::io::stdout(), "{}", visible(text));
}
